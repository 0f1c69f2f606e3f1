//! The switches that a program sets on its terminal.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Mode: u32 {
        const INSERT = 1;
        const NEWLINE = 1 << 1;
        const APP_CURSOR = 1 << 2;
        const APP_KEYPAD = 1 << 3;
        const ORIGIN = 1 << 4;
        const AUTOWRAP = 1 << 5;
        const SHOW_CURSOR = 1 << 6;
        const REVERSE_WRAP = 1 << 7;
        const REVERSE_VIDEO = 1 << 8;
        const FOCUS = 1 << 9;
        const PASTE = 1 << 10;
        const WHEEL_AS_ARROWS = 1 << 11;
        const MOUSE_PRESS = 1 << 12;
        const MOUSE_CLICK = 1 << 13;
        const MOUSE_DRAG = 1 << 14;
        const MOUSE_MOTION = 1 << 15;
        const MOUSE = 0b1111 << 12;
        const MOUSE_UTF8 = 1 << 16;
        const MOUSE_SGR = 1 << 17;
        const MOUSE_URXVT = 1 << 18;
        const MOUSE_ENCODING = 0b111 << 16;
        const MARGINS = 1 << 19;
        /// The program is told when the window turns dark or light.
        const THEME_REPORTS = 1 << 20;
    }
}

impl Mode {
    /// The mode that `CSI number h`, or with `private` `CSI ? number h`, sets.
    pub(super) fn numbered(private: bool, number: u16) -> Option<Self> {
        Some(match (private, number) {
            (false, 4) => Self::INSERT,
            (false, 20) => Self::NEWLINE,
            (true, 1) => Self::APP_CURSOR,
            (true, 5) => Self::REVERSE_VIDEO,
            (true, 6) => Self::ORIGIN,
            (true, 7) => Self::AUTOWRAP,
            (true, 9) => Self::MOUSE_PRESS,
            (true, 25) => Self::SHOW_CURSOR,
            (true, 45) => Self::REVERSE_WRAP,
            (true, 66) => Self::APP_KEYPAD,
            (true, 69) => Self::MARGINS,
            (true, 1000) => Self::MOUSE_CLICK,
            (true, 1002) => Self::MOUSE_DRAG,
            (true, 1003) => Self::MOUSE_MOTION,
            (true, 1004) => Self::FOCUS,
            (true, 1005) => Self::MOUSE_UTF8,
            (true, 1006) => Self::MOUSE_SGR,
            (true, 1007) => Self::WHEEL_AS_ARROWS,
            (true, 1015) => Self::MOUSE_URXVT,
            (true, 2004) => Self::PASTE,
            (true, 2031) => Self::THEME_REPORTS,
            _ => return None,
        })
    }
}

const KITTY_STACK_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub struct Modes {
    pub set: Mode,
    /// The parameter of DECSCUSR; 0 is the window's own shape.
    pub cursor_shape: u8,
    pub modify_other_keys: u8,
    /// The kitty keyboard flags of the screen in use, newest last.
    kitty: Vec<u8>,
    other_screen_kitty: Vec<u8>,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            set: Mode::AUTOWRAP | Mode::SHOW_CURSOR | Mode::WHEEL_AS_ARROWS,
            cursor_shape: 0,
            modify_other_keys: 0,
            kitty: Vec::new(),
            other_screen_kitty: Vec::new(),
        }
    }
}

impl Modes {
    /// Whether any of `mode` is on.
    #[inline]
    pub fn has(&self, mode: Mode) -> bool {
        self.set.intersects(mode)
    }

    pub(super) fn switch(&mut self, mode: Mode, on: bool) {
        if Mode::MOUSE.contains(mode) {
            self.set -= Mode::MOUSE;
        }
        self.set.set(mode, on);
    }

    pub fn kitty(&self) -> u8 {
        self.kitty.last().copied().unwrap_or(0)
    }

    pub(super) fn push_kitty(&mut self, flags: u16) {
        if self.kitty.len() == KITTY_STACK_DEPTH {
            self.kitty.remove(0);
        }
        self.kitty.push(flags as u8 & 31);
    }

    pub(super) fn pop_kitty(&mut self, count: usize) {
        self.kitty.truncate(self.kitty.len().saturating_sub(count));
    }

    pub(super) fn change_kitty(&mut self, flags: u16, how: usize) {
        let old = u16::from(self.kitty.pop().unwrap_or(0));
        self.push_kitty(match how {
            2 => old | flags,
            3 => old & !flags,
            _ => flags,
        });
    }

    /// Each screen has its own kitty flags, and the alternate one starts with none.
    pub(super) fn switch_screen(&mut self, to_alternate: bool) {
        std::mem::swap(&mut self.kitty, &mut self.other_screen_kitty);
        if to_alternate {
            self.kitty.clear();
        }
    }
}
