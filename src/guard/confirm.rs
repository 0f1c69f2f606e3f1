//! Which holds wait for the person's key, and never go in on a timer.

use regex::Regex;

use super::Guard;
use crate::protocol::TerminalId;

impl Guard {
    /// Holds that have begun stay as they are.
    pub fn set_confirm_patterns(&mut self, patterns: Vec<Regex>) {
        self.confirm_patterns = patterns;
    }

    pub fn confirms(&self, id: TerminalId) -> bool {
        self.terminal(id).confirms
    }

    /// Switching it on stops the clock of a hold that is pending. Switching it off starts none.
    pub fn set_confirms(&mut self, id: TerminalId, confirms: bool) {
        self.terminal_mut(id).confirms = confirms;
        if confirms {
            self.holds.await_key(id);
        }
    }

    /// Makes the hold that has just begun in the first of `ids` wait for the key, if one of them
    /// asks for that or a pattern matches one of `texts`.
    pub(super) fn confirm_if_needed(&mut self, ids: &[TerminalId], texts: &[&str]) {
        let matches = |pattern: &Regex| texts.iter().any(|text| pattern.is_match(text));
        if ids.iter().any(|&id| self.confirms(id)) || self.confirm_patterns.iter().any(matches) {
            self.holds.await_key(ids[0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use crate::guard::*;
    use crate::protocol::{Reason, TerminalId};

    #[test]
    fn a_hold_that_is_in_sight_for_two_minutes_without_the_key_is_dropped() {
        let (mut guard, began) = (Guard::new(Duration::from_secs(5), 0), Instant::now());
        let (id, window) = (TerminalId(1), WindowId(1));
        guard.opened(id, Opening::default());
        guard.window_attached(window);
        let script = "a@outside".parse().unwrap();
        let closing = guard
            .hold_closing(&script, &[id], "close".into(), began)
            .unwrap();
        guard.set_confirms(id, true);
        guard.set_confirms(id, false);
        let drawn = Drawn {
            hold: guard.holds(began)[0].id,
            page: 0,
            pages: 1,
        };
        for halves in 0..=240 {
            let now = began + Duration::from_millis(500 * halves);
            guard.window_confirmed(window, &[drawn], now);
            match guard.judge_closing(&closing, now) {
                ClosingStep::Wait(_) => assert!(halves < 240),
                ClosingStep::Dropped(why) => assert_eq!((halves, why), (240, Reason::NotConfirmed)),
                ClosingStep::Shown(_) => panic!("it went in on a timer"),
            }
        }
    }
}
