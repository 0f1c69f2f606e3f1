//! The window's colours and cell size where it has told them, and xterm's where it has not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::state::format;

const BASIC: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, //
    0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "format::Palette", from = "format::Palette")]
pub struct Palette {
    known: BTreeMap<usize, [u16; 3]>,
    pub cell_size: Option<(u16, u16)>,
}

impl Palette {
    /// The indexes after the 256 colours.
    pub const FOREGROUND: usize = 256;
    pub const BACKGROUND: usize = 257;
    pub const CURSOR: usize = 258;

    /// Reads `rgb:R/G/B` or `#RGB`, with one to four hexadecimal digits to a channel.
    pub fn parse(text: &str) -> Option<[u16; 3]> {
        if let Some(digits) = text.strip_prefix('#') {
            return parse_packed(digits);
        }
        let scale = |hex: &str| {
            let most = (1..=4)
                .contains(&hex.len())
                .then(|| (1 << (4 * hex.len())) - 1)?;
            Some((u32::from_str_radix(hex, 16).ok()? * 0xffff / most) as u16)
        };
        let mut channels = text
            .strip_prefix("rgb")?
            .split_once(':')?
            .1
            .split('/')
            .map(scale);
        Some([channels.next()??, channels.next()??, channels.next()??])
    }

    pub fn set(&mut self, index: usize, color: [u16; 3]) {
        self.known.insert(index, color);
    }

    pub(super) fn color(&self, index: usize) -> [u16; 3] {
        let standard = match index {
            Self::CURSOR => return self.color(Self::FOREGROUND),
            Self::FOREGROUND => 7,
            Self::BACKGROUND => 0,
            _ => index as u8,
        };
        let known = self.known.get(&index).copied();
        known.unwrap_or_else(|| rgb(standard).map(|byte| u16::from(byte) * 0x101))
    }

    /// Whether the background is nearer to black than to white, by its luma.
    pub(super) fn is_dark(&self) -> bool {
        let [r, g, b] = self.color(Self::BACKGROUND).map(u32::from);
        (299 * r + 587 * g + 114 * b) / 1000 < 0x8000
    }

    pub(super) fn cell_pixels(&self) -> (usize, usize) {
        let (width, height) = self.cell_size.unwrap_or((8, 16));
        (width.into(), height.into())
    }
}

impl From<Palette> for format::Palette {
    fn from(palette: Palette) -> Self {
        Self {
            colors: palette.known,
            cell_size: palette.cell_size,
        }
    }
}

impl From<format::Palette> for Palette {
    fn from(stored: format::Palette) -> Self {
        Self {
            known: stored.colors,
            cell_size: stored.cell_size,
        }
    }
}

/// The digits after `#`. As in X11, those of a channel are its high bits.
fn parse_packed(digits: &str) -> Option<[u16; 3]> {
    if !matches!(digits.len(), 3 | 6 | 9 | 12) {
        return None;
    }
    let each = digits.len() / 3;
    let channel = |index: usize| {
        let value = u16::from_str_radix(digits.get(index * each..)?.get(..each)?, 16).ok()?;
        Some(value << (16 - 4 * each))
    };
    Some([channel(0)?, channel(1)?, channel(2)?])
}

pub(super) fn rgb(index: u8) -> [u8; 3] {
    match usize::from(index) {
        index @ ..16 => [16, 8, 0].map(|shift| (BASIC[index] >> shift) as u8),
        index @ ..232 => [36, 6, 1].map(|step| CUBE[(index - 16) / step % 6]),
        _ => [8 + 10 * (index - 232); 3],
    }
}

/// The nearest of the 240 colours that every 256-colour window shares.
pub(super) fn nearest_of_256(color: [u8; 3]) -> u8 {
    let [r, g, b] = color.map(|value| {
        if value < 48 {
            0
        } else {
            (value.max(75) - 35) / 40
        }
    });
    let mean = color.iter().map(|&value| u16::from(value)).sum::<u16>() / 3;
    let grey = 232 + (mean.saturating_sub(3) / 10).min(23) as u8;
    nearest(color, [16 + 36 * r + 6 * g + b, grey])
}

pub(super) fn nearest(color: [u8; 3], indexes: impl IntoIterator<Item = u8>) -> u8 {
    let distance = |&index: &u8| -> u32 {
        rgb(index)
            .iter()
            .zip(color)
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum()
    };
    indexes.into_iter().min_by_key(distance).unwrap_or(0)
}
