//! Whether a window has really shown a hold's marker.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::geometry::Size;

/// A window answers this only after it has taken in all that was written before.
pub const PROBE: &[u8] = b"\x1b[c";
const STALL: Duration = Duration::from_secs(1);
/// A narrower window has no room for a marker.
const LEAST_COLUMNS: u16 = 19;
const MAX_PROBES: usize = 1024;

/// Holds are counted as they begin, and each number here is a point in that count.
pub struct Probes {
    drawn: u64,
    confirmed: u64,
    /// What each unanswered probe would confirm.
    probes: VecDeque<u64>,
    /// It has answered a probe, so it must answer the others. One that never answers is trusted.
    answers: bool,
    pub stalled_since: Option<Instant>,
}

impl Probes {
    /// For a window that has just been sent its first probe.
    pub fn new() -> Self {
        Self {
            drawn: 0,
            confirmed: 0,
            probes: [0].into(),
            answers: false,
            stalled_since: None,
        }
    }

    /// Notes a frame, and gives what to send after it.
    pub fn drew(&mut self, holds: u64, size: Size) -> &'static [u8] {
        if holds == self.drawn || size.columns < LEAST_COLUMNS {
            return b"";
        }
        self.drawn = holds;
        if self.probes.len() == MAX_PROBES {
            return b"";
        }
        self.probes.push_back(holds);
        PROBE
    }

    pub fn answered(&mut self) {
        self.answers = true;
        self.confirmed = self.probes.pop_front().unwrap_or(self.confirmed);
    }

    /// How far in the count it has shown.
    pub fn shown(&self, now: Instant) -> u64 {
        match self.stalled_since {
            Some(since) if now >= since + STALL => 0,
            _ if self.answers => self.confirmed,
            _ => self.drawn,
        }
    }
}
