//! The queries that a window has yet to answer. Some terminals answer at once, even in the middle
//! of a paste, so while any is out its answer is looked for there too.

use memchr::{memchr_iter, memmem};
use serde::{Deserialize, Serialize};

use super::sequence::{Framed, frame};
use super::{ESC, Received};
use crate::term::Palette;
use crate::term::encode::PASTE_END;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Awaited {
    /// How often it has been sent `CSI c`. Every terminal answers that, and after all that it was
    /// asked before.
    probes: usize,
    /// It has been asked for its colours, with no probe to follow.
    colors: bool,
}

impl Awaited {
    pub fn add_probe(&mut self) {
        self.probes += 1;
    }

    pub fn add_colors(&mut self) {
        self.colors = true;
    }

    pub(super) fn note(&mut self, input: &Received) {
        match input {
            Received::Attributes => self.probes = self.probes.saturating_sub(1),
            Received::Color(Palette::BACKGROUND, _) => self.colors = false,
            _ => {}
        }
    }

    fn is_answer(&self, input: &Received) -> bool {
        match input {
            Received::Attributes | Received::TakesReports => self.probes > 0,
            Received::Color(..) => self.probes > 0 || self.colors,
            _ => false,
        }
    }

    /// Takes the first answer out of a paste, which goes on at `from` in `bytes`.
    pub(super) fn take_answer(&mut self, bytes: &mut Vec<u8>, from: usize) -> Option<Received> {
        if self.probes == 0 && !self.colors {
            return None;
        }
        let length = memmem::find(&bytes[from..], PASTE_END).unwrap_or(bytes.len() - from);
        let starts = memchr_iter(ESC, &bytes[from..from + length]).map(|at| from + at);
        for start in starts {
            if let Some(Framed {
                length,
                input: Some(input),
            }) = frame(&bytes[start..])
                && self.is_answer(&input)
            {
                bytes.drain(start..start + length);
                self.note(&input);
                return Some(input);
            }
        }
        None
    }
}
