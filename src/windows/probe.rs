//! Asks a window whether it has really drawn the holds that it was sent.

use std::time::{Duration, Instant};

use crate::ui::facts::Sighted;

/// A window answers this only after it has taken in all that was written before.
pub const PROBE: &[u8] = b"\x1b[c";
/// A probe this old is given up when there is a new hold to ask about.
const LOST: Duration = Duration::from_secs(1);

struct Outstanding {
    /// The holds that an answer confirms.
    drawn: Vec<Sighted>,
    sent: Instant,
}

/// An answer does not say which probe it is for, so only one is out at a time.
pub struct Probes {
    outstanding: Option<Outstanding>,
    /// The holds in the last frame.
    drawn: Vec<Sighted>,
}

impl Probes {
    /// For a window that has just been sent its first probe.
    pub fn new() -> Self {
        Self {
            outstanding: Some(Outstanding {
                drawn: Vec::new(),
                sent: Instant::now(),
            }),
            drawn: Vec::new(),
        }
    }

    /// Notes a frame, and says whether to send a probe after it.
    pub fn drew(&mut self, drawn: &[Sighted], now: Instant) -> bool {
        let has_new_hold = drawn
            .iter()
            .any(|new| self.drawn.iter().all(|old| !old.is_of_same_hold(new)));
        self.drawn = drawn.to_vec();
        if let Some(outstanding) = &mut self.outstanding {
            outstanding
                .drawn
                .retain(|asked| drawn.iter().any(|still| still.is_of_same_hold(asked)));
            if !has_new_hold || now < outstanding.sent + LOST {
                return false;
            }
        }
        self.outstanding = (!drawn.is_empty()).then(|| Outstanding {
            drawn: drawn.to_vec(),
            sent: now,
        });
        self.outstanding.is_some()
    }

    /// The holds that an answer confirms, and when it was asked for.
    pub fn answered(&mut self) -> (Vec<Sighted>, Option<Instant>) {
        self.outstanding
            .take()
            .map(|outstanding| (outstanding.drawn, Some(outstanding.sent)))
            .unwrap_or_default()
    }
}
