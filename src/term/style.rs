//! How a cell looks, and the SGR sequences that change it.

use super::scan::Params;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const BOLD = 1;
        const DIM = 1 << 1;
        const ITALIC = 1 << 2;
        const BLINK = 1 << 3;
        const INVERSE = 1 << 4;
        const CONCEAL = 1 << 5;
        const STRIKE = 1 << 6;
        const OVERLINE = 1 << 7;
        /// Three bits that hold the `n` of `SGR 4:n`.
        const UNDERLINE = 7 << 8;
        /// Shown while the terminal was private: the person sees it and no agent does.
        const PRIVATE = 1 << 11;
        /// Four bits that hold the width of the tab that left this blank, or 0.
        const TAB = 15 << 12;
        const UNREADABLE = Self::CONCEAL.bits() | Self::PRIVATE.bits();
    }
}

/// Each flag with the SGR parameters that set and clear it.
pub const SGR_FLAGS: [(Flags, u16, u16); 8] = [
    (Flags::BOLD, 1, 22),
    (Flags::DIM, 2, 22),
    (Flags::ITALIC, 3, 23),
    (Flags::BLINK, 5, 25),
    (Flags::INVERSE, 7, 27),
    (Flags::CONCEAL, 8, 28),
    (Flags::STRIKE, 9, 29),
    (Flags::OVERLINE, 53, 55),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    pub underline_color: Color,
    pub flags: Flags,
    /// A number from `Links`, or 0.
    pub link: u32,
}

impl Style {
    pub const PLAIN: Self = Self {
        fg: Color::Default,
        bg: Color::Default,
        underline_color: Color::Default,
        flags: Flags::empty(),
        link: 0,
    };

    /// What erasing with this pen leaves: its background and nothing else.
    pub fn blank(self) -> Self {
        Self {
            bg: self.bg,
            ..Self::PLAIN
        }
    }

    /// 0 for none, then single, double, curly, dotted and dashed.
    pub fn underline(self) -> u16 {
        (self.flags & Flags::UNDERLINE).bits() >> 8
    }

    pub fn set_underline(&mut self, kind: u16) {
        let bits = if kind > 5 { 1 } else { kind } << 8;
        self.flags = (self.flags - Flags::UNDERLINE) | Flags::from_bits_retain(bits);
    }

    /// The style of the blanks that a tab of `width` columns leaves, unless it is too wide to record.
    pub(super) fn of_tab(width: usize) -> Option<Self> {
        (1..16).contains(&width).then(|| Self {
            flags: Flags::from_bits_retain((width as u16) << 12),
            ..Self::PLAIN
        })
    }

    pub(super) fn tab_width(self) -> usize {
        ((self.flags & Flags::TAB).bits() >> 12).into()
    }

    /// Whether text in this style is concealed or private, and so kept from agents.
    #[inline]
    pub(super) fn is_unreadable(self) -> bool {
        self.flags.intersects(Flags::UNREADABLE)
    }

    /// Whether shells and prompts would use this style for a suggestion.
    pub fn is_faint(self) -> bool {
        self.flags.contains(Flags::DIM)
            || match self.fg {
                Color::Indexed(index) => matches!(index, 8 | 59 | 102 | 236..=247),
                Color::Rgb(r, g, b) => r == g && g == b && (0x30..=0xa0).contains(&r),
                Color::Default => false,
            }
    }

    pub(super) fn apply(&mut self, params: &Params) {
        let mut groups = params.groups();
        while let Some(group) = groups.next() {
            match group[0] {
                0 => {
                    *self = Self {
                        link: self.link,
                        ..Self::PLAIN
                    }
                }
                4 => self.set_underline(group.get(1).copied().unwrap_or(1)),
                21 => self.set_underline(2),
                24 => self.set_underline(0),
                n @ 30..=37 => self.fg = Color::Indexed(n as u8 - 30),
                n @ 40..=47 => self.bg = Color::Indexed(n as u8 - 40),
                n @ 90..=97 => self.fg = Color::Indexed(n as u8 - 82),
                n @ 100..=107 => self.bg = Color::Indexed(n as u8 - 92),
                38 => self.fg = extended(group, &mut groups).unwrap_or(self.fg),
                48 => self.bg = extended(group, &mut groups).unwrap_or(self.bg),
                58 => {
                    let color = extended(group, &mut groups);
                    self.underline_color = color.unwrap_or(self.underline_color);
                }
                39 => self.fg = Color::Default,
                49 => self.bg = Color::Default,
                59 => self.underline_color = Color::Default,
                n => {
                    for &(flag, on, off) in &SGR_FLAGS {
                        if n == on || n == off {
                            self.flags.set(flag, n == on);
                        }
                    }
                }
            }
        }
    }
}

/// The colour after 38, 48 or 58, given with colons in `group` or with semicolons in `rest`.
fn extended<'a>(group: &[u16], rest: &mut impl Iterator<Item = &'a [u16]>) -> Option<Color> {
    let byte = |value: u16| u8::try_from(value).ok();
    let mut next = || byte(rest.next()?[0]);
    match *group {
        [_, 5, index, ..] => Some(Color::Indexed(byte(index)?)),
        [_, 2, r, g, b] | [_, 2, _, r, g, b, ..] => Some(Color::Rgb(byte(r)?, byte(g)?, byte(b)?)),
        [_] => match next()? {
            5 => Some(Color::Indexed(next()?)),
            2 => Some(Color::Rgb(next()?, next()?, next()?)),
            _ => None,
        },
        _ => None,
    }
}
