//! Whether a window has really shown a hold's marker.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::Guard;
use super::access::Route;
use super::errand::Stage;
use crate::protocol::{Reason, TerminalId};

/// How long a hold must have shown before the person can send it early.
const LEAST_SHOWN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WindowId(pub u64);

/// Holds are counted as they begin, and each window says how far in that count it has shown.
#[derive(Default)]
pub(super) struct Sight {
    holds_begun: u64,
    windows: BTreeMap<WindowId, u64>,
}

impl Sight {
    pub fn has_windows(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn count_hold(&mut self) -> u64 {
        self.holds_begun += 1;
        self.holds_begun
    }

    pub fn has_shown(&self, hold: u64) -> bool {
        self.windows.values().any(|&reached| reached >= hold)
    }
}

impl Guard {
    pub fn holds_begun(&self) -> u64 {
        self.sight.holds_begun
    }

    pub fn window_attached(&mut self, window: WindowId) {
        self.window_has_shown(window, 0);
    }

    pub fn window_has_shown(&mut self, window: WindowId, holds: u64) {
        self.sight.windows.insert(window, holds);
    }

    pub fn window_detached(&mut self, window: WindowId) {
        self.sight.windows.remove(&window);
        if !self.sight.has_windows() {
            self.stop_errands(Reason::Detached, |errand| errand.route == Route::Guarded);
        }
    }

    /// The person's wish to send a hold now. It brings the deadline forward and skips no check.
    pub fn hurry(&mut self, id: TerminalId, now: Instant) -> Result<(), &'static str> {
        for errand in self
            .errands
            .values_mut()
            .filter(|errand| errand.terminal == id)
        {
            if let Stage::Held(hold) = &mut errand.stage {
                if now < hold.since + LEAST_SHOWN {
                    return Err("it must show for a second first");
                }
                hold.deadline = hold.deadline.min(now);
                self.news.stirred.push(errand.ticket);
                return Ok(());
            }
        }
        Err("nothing is pending in this pane")
    }
}
