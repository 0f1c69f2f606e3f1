//! Mouse events as plain values.

use crate::geometry::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    /// xterm's button number with its modifier (4, 8, 16), motion (32) and wheel (64) bits.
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
        match self.code & !0b11100 {
            64 => Gesture::WheelUp,
            65 => Gesture::WheelDown,
            66 | 67 => Gesture::WheelSideways,
            35 => Gesture::Move,
            code if code & 32 != 0 => Gesture::Drag,
            _ if self.released => Gesture::Release,
            _ => Gesture::Press,
        }
    }

    pub fn is_left(self) -> bool {
        self.code & 0b1100_0011 == 0
    }

    pub fn has_shift(self) -> bool {
        self.code & 4 != 0
    }
}
