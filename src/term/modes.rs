//! The switches that a program sets on its terminal.

use super::state::format;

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

/// The number in `CSI number h` of each mode that has one.
const ANSI: [(u16, Mode); 2] = [(4, Mode::INSERT), (20, Mode::NEWLINE)];
/// The same for `CSI ? number h`.
const PRIVATE: [(u16, Mode); 19] = [
    (1, Mode::APP_CURSOR),
    (5, Mode::REVERSE_VIDEO),
    (6, Mode::ORIGIN),
    (7, Mode::AUTOWRAP),
    (9, Mode::MOUSE_PRESS),
    (25, Mode::SHOW_CURSOR),
    (45, Mode::REVERSE_WRAP),
    (66, Mode::APP_KEYPAD),
    (69, Mode::MARGINS),
    (1000, Mode::MOUSE_CLICK),
    (1002, Mode::MOUSE_DRAG),
    (1003, Mode::MOUSE_MOTION),
    (1004, Mode::FOCUS),
    (1005, Mode::MOUSE_UTF8),
    (1006, Mode::MOUSE_SGR),
    (1007, Mode::WHEEL_AS_ARROWS),
    (1015, Mode::MOUSE_URXVT),
    (2004, Mode::PASTE),
    (2031, Mode::THEME_REPORTS),
];

impl Mode {
    pub(super) fn numbered(private: bool, number: u16) -> Option<Self> {
        let table: &[(u16, Self)] = if private { &PRIVATE } else { &ANSI };
        table.iter().find(|row| row.0 == number).map(|row| row.1)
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

impl From<&Modes> for format::Modes {
    fn from(modes: &Modes) -> Self {
        let numbers = |table: &[(u16, Mode)]| {
            table
                .iter()
                .filter(|row| modes.has(row.1))
                .map(|row| row.0)
                .collect()
        };
        Self {
            ansi: numbers(&ANSI),
            private: numbers(&PRIVATE),
            cursor_shape: modes.cursor_shape,
            modify_other_keys: modes.modify_other_keys,
            kitty: modes.kitty.clone(),
            other_screen_kitty: modes.other_screen_kitty.clone(),
        }
    }
}

impl From<format::Modes> for Modes {
    fn from(stored: format::Modes) -> Self {
        let set = |private: bool, numbers: Vec<u16>| -> Mode {
            numbers
                .into_iter()
                .filter_map(|number| Mode::numbered(private, number))
                .collect()
        };
        let stack = |flags: Vec<u8>| flags.into_iter().take(KITTY_STACK_DEPTH).collect();
        Self {
            set: set(false, stored.ansi) | set(true, stored.private),
            cursor_shape: stored.cursor_shape.min(6),
            modify_other_keys: stored.modify_other_keys.min(2),
            kitty: stack(stored.kitty),
            other_screen_kitty: stack(stored.other_screen_kitty),
        }
    }
}
