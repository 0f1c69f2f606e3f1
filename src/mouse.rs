//! Mouse events as plain values.

use crate::geometry::Point;

const SHIFT: u8 = 4;
/// Shift, Alt and Ctrl.
const MODIFIERS: u8 = SHIFT | 8 | 16;
const MOTION: u8 = 32;
const WHEEL: u8 = 64;
const NO_BUTTON: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    /// xterm's button number, with the bits above.
    pub code: u8,
    pub released: bool,
    pub at: Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Press,
    Release,
    Drag,
    Move,
    WheelUp,
    WheelDown,
    WheelSideways,
}

impl Mouse {
    pub fn gesture(self) -> Gesture {
        match self.code & !MODIFIERS {
            WHEEL => Gesture::WheelUp,
            code if code == WHEEL + 1 => Gesture::WheelDown,
            code if code == WHEEL + 2 || code == WHEEL + 3 => Gesture::WheelSideways,
            code if code == MOTION | NO_BUTTON => Gesture::Move,
            code if code & MOTION != 0 => Gesture::Drag,
            _ if self.released => Gesture::Release,
            _ => Gesture::Press,
        }
    }

    pub fn is_left(self) -> bool {
        self.code & !(MODIFIERS | MOTION) == 0
    }

    pub fn has_shift(self) -> bool {
        self.code & SHIFT != 0
    }
}
