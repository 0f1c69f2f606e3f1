//! CSI sequences: the numbers of one that a program wrote, and the bytes of one for vt100.

use std::ops::Deref;

const MAX_PARAMS: usize = 32;

/// The numbers of a CSI sequence. There is always at least one.
#[derive(Default)]
pub(super) struct Params {
    values: [u16; MAX_PARAMS],
    len: usize,
    /// Bit `n` is set if value `n` follows a colon.
    after_colon: u64,
}

impl Params {
    pub fn of(groups: &vte::Params) -> Self {
        let mut params = Self::default();
        let values = groups.iter().flat_map(|group| group.iter().enumerate());
        for (index, &value) in values.take(MAX_PARAMS) {
            params.after_colon |= u64::from(index > 0) << params.len;
            params.values[params.len] = value;
            params.len += 1;
        }
        params
    }

    pub fn get(&self, index: usize) -> u16 {
        self.all().get(index).copied().unwrap_or(0)
    }

    /// A count or coordinate, for which 0 means 1.
    pub fn count(&self, index: usize) -> usize {
        self.get(index).max(1).into()
    }

    pub fn all(&self) -> &[u16] {
        &self.values[..self.len]
    }

    /// Each parameter with its sub-parameters.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = &[u16]> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let end = start + 1 + (self.after_colon >> (start + 1)).trailing_ones() as usize;
            let group = self.all().get(start..end)?;
            start = end;
            Some(group)
        })
    }

    /// Reads a whole `ESC [ digits;digits letter`, with or without a `?`, at the start of `bytes`.
    /// Gives its length.
    #[inline]
    pub fn read_simple(&mut self, bytes: &[u8]) -> Option<usize> {
        if bytes.get(1) != Some(&b'[') {
            return None;
        }
        (self.len, self.after_colon) = (0, 0);
        let mut value = 0u32;
        let first = 2 + usize::from(bytes.get(2) == Some(&b'?'));
        for (at, &byte) in bytes.iter().enumerate().skip(first) {
            if byte.is_ascii_digit() {
                value = (value * 10 + u32::from(byte - b'0')).min(u16::MAX.into());
                continue;
            }
            *self.values.get_mut(self.len)? = std::mem::take(&mut value) as u16;
            self.len += 1;
            if byte != b';' {
                return (0x40..0x7f).contains(&byte).then_some(at + 1);
            }
        }
        None
    }
}

/// A CSI sequence with one number or two.
pub(super) struct Csi {
    bytes: [u8; 16],
    start: usize,
}

#[inline]
pub(super) fn csi(numbers: &[usize], action: u8) -> Csi {
    let (mut bytes, mut start) = ([action; 16], 15);
    for &number in numbers.iter().rev() {
        let mut rest = number.min(u16::MAX.into());
        while rest > 0 {
            start -= 1;
            bytes[start] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        start -= 1;
        bytes[start] = b';';
    }
    start -= 1;
    bytes[start..start + 2].copy_from_slice(b"\x1b[");
    Csi { bytes, start }
}

impl Deref for Csi {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}
