//! Whether the emulator is what holds a program up. Only then is its PTY worth reading ahead: where
//! the kernel is the limit, a second reader only takes time from it.

use std::ops::Range;
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(1);
/// The share of a period in the emulator from which reading ahead pays.
const BUSY_SHARE: f32 = 0.3;

pub(super) struct Pace {
    period_began: Instant,
    busy: Duration,
    was_busy: bool,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            period_began: Instant::now(),
            busy: Duration::ZERO,
            was_busy: false,
        }
    }

    /// Takes note of a time in the emulator, and says whether that was busy in the last whole period.
    pub fn is_busy_after(&mut self, work: Range<Instant>) -> bool {
        self.busy += work.end - work.start;
        let length: Duration = work.end - self.period_began;
        if length >= PERIOD {
            self.was_busy = self.busy >= length.mul_f32(BUSY_SHARE);
            (self.period_began, self.busy) = (work.end, Duration::ZERO);
        }
        self.was_busy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_emulator_is_busy_only_while_it_takes_much_of_the_time() {
        let mut pace = Pace::new();
        let mut now = pace.period_began;
        for (wait, work, is_busy) in [(180, 20, false), (40, 40, true), (5000, 10, false)] {
            let mut was_busy = !is_busy;
            for _ in 0..50 {
                let start = now + Duration::from_micros(wait);
                now = start + Duration::from_micros(work);
                was_busy = pace.is_busy_after(start..now);
            }
            assert_eq!(was_busy, is_busy);
        }
    }
}
