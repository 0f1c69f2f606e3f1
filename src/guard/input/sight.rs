//! Whether the person has had a hold in sight. Its clock runs only while one window goes on
//! confirming that it has drawn the hold's whole subject.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A window that has not answered for this long may have shown nothing meanwhile.
const SILENCE: Duration = Duration::from_secs(1);
/// An end missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
const PAGE_TIME: Duration = Duration::from_secs(2);
/// How long a hold, and its last page, must have shown before the person can send it early.
const LEAST_SHOWN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WindowId(pub u64);

/// Holds are numbered as they begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HoldId(pub(in crate::guard) u64);

/// A hold that a frame shows: all of its subject, or all of one page of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drawn {
    pub hold: HoldId,
    /// From 0.
    pub page: usize,
    pub pages: usize,
}

/// One window's unbroken showing of a hold.
struct Showing {
    since: Instant,
    last_answer: Instant,
    pages: usize,
    page: usize,
    page_since: Instant,
    /// When the last page was first confirmed.
    whole_since: Option<Instant>,
}

impl Showing {
    fn begin(pages: usize, now: Instant) -> Self {
        Self {
            since: now,
            last_answer: now,
            pages,
            page: 0,
            page_since: now,
            whole_since: (pages == 1).then_some(now),
        }
    }

    fn page_due(&self, now: Instant) -> usize {
        if now < self.page_since + PAGE_TIME {
            self.page
        } else {
            (self.page + 1) % self.pages
        }
    }

    /// Says whether the answer carries this showing on.
    fn confirm(&mut self, drawn: Drawn, now: Instant) -> bool {
        let is_in_order = drawn.page == self.page || drawn.page == self.page_due(now);
        if now > self.last_answer + SILENCE || drawn.pages != self.pages || !is_in_order {
            return false;
        }
        self.last_answer = now;
        if drawn.page != self.page {
            self.page = drawn.page;
            self.page_since = now;
        }
        if self.page + 1 == self.pages {
            self.whole_since.get_or_insert(now);
        }
        true
    }

    /// When it will have lasted `length`, with each page shown for `page_time`.
    fn end(&self, length: Duration, page_time: Duration) -> Option<Instant> {
        let last_page = if self.pages > 1 {
            page_time
        } else {
            Duration::ZERO
        };
        Some((self.since + length).max(self.whole_since? + last_page))
    }

    fn is_live(&self, now: Instant) -> bool {
        self.last_answer > self.since && now <= self.last_answer + SILENCE
    }
}

/// Proof that the person has had a subject in sight for a whole hold. Only `Sight` gives one.
#[derive(Clone, Copy, Debug)]
pub(in crate::guard) struct Shown {
    ended: Instant,
}

impl Shown {
    pub fn ended(self) -> Instant {
        self.ended
    }
}

pub(in crate::guard) enum Seen {
    /// Not for long enough yet. It will have been at this time, if that is known.
    Partly(Option<Instant>),
    /// For a whole hold, which has just ended.
    Whole(Shown),
    /// No window is showing it, one stopped answering at the end, or the end was missed.
    Not,
}

/// Who has shown one hold.
pub(in crate::guard) struct Sight {
    length: Duration,
    /// When it began, or a window last confirmed any hold. One that waits its turn waits as long as
    /// others are being shown.
    last_sign: Instant,
    showings: BTreeMap<WindowId, Showing>,
    /// When the person asked for it to be sent at once.
    hurried: Option<Instant>,
}

impl Sight {
    pub fn new(length: Duration, now: Instant) -> Self {
        Self {
            length,
            last_sign: now,
            showings: BTreeMap::new(),
            hurried: None,
        }
    }

    pub fn length(&self) -> Duration {
        self.length
    }

    fn end_of(&self, showing: &Showing) -> Option<Instant> {
        let whole = showing.end(self.length, PAGE_TIME)?;
        let least = showing.end(LEAST_SHOWN, LEAST_SHOWN)?;
        Some(
            self.hurried
                .filter(|hurried| *hurried >= least)
                .map_or(whole, |hurried| hurried.min(whole)),
        )
    }

    pub fn judge(&self, now: Instant) -> Seen {
        let live = self
            .showings
            .values()
            .filter(|showing| showing.is_live(now));
        let end = live.filter_map(|showing| self.end_of(showing)).min();
        let has_run_out = |showing: &Showing| self.end_of(showing).is_some_and(|end| end <= now);
        match end {
            Some(end) if now > end + LATE => Seen::Not,
            Some(ended) if ended <= now => Seen::Whole(Shown { ended }),
            None if !self.showings.is_empty() && self.showings.values().all(has_run_out) => {
                Seen::Not
            }
            None if now > self.last_sign + self.length.max(2 * SILENCE) => Seen::Not,
            end => Seen::Partly(end),
        }
    }

    /// How much longer it is held, or `None` while no window has confirmed it.
    pub fn left(&self, now: Instant) -> Option<Duration> {
        let left_in = |showing: &Showing| {
            let pages_end = showing.page_since + PAGE_TIME * (showing.pages - showing.page) as u32;
            let end = self
                .end_of(showing)
                .unwrap_or(pages_end.max(showing.since + self.length));
            end.saturating_duration_since(now)
        };
        self.showings.values().map(left_in).min()
    }

    /// The page that each window should draw now. Those not listed start at the first.
    pub fn pages_due(&self, now: Instant) -> BTreeMap<WindowId, usize> {
        let due = self
            .showings
            .iter()
            .map(|(window, showing)| (*window, showing.page_due(now)));
        due.collect()
    }

    /// The window has been sent a frame without this hold.
    pub fn lose(&mut self, window: WindowId) {
        self.showings.remove(&window);
    }

    /// The window has confirmed some hold: this one as `drawn`, or else only others. Says whether
    /// that is this one's first showing.
    pub fn hear_from(&mut self, window: WindowId, drawn: Option<Drawn>, now: Instant) -> bool {
        self.last_sign = now;
        let is_first = self.showings.is_empty();
        drawn
            .inspect(|drawn| self.confirm(window, *drawn, now))
            .is_some()
            && is_first
    }

    fn confirm(&mut self, window: WindowId, drawn: Drawn, now: Instant) {
        if self
            .showings
            .get_mut(&window)
            .is_some_and(|showing| showing.confirm(drawn, now))
        {
            return;
        }
        // After a silence that outlasted the hold, as when the machine slept, it does not begin
        // again.
        let has_run_out = |showing: &Showing| {
            now > showing.last_answer + SILENCE
                && self.end_of(showing).is_some_and(|end| end <= now)
        };
        if self.showings.get(&window).is_some_and(has_run_out) {
            return;
        }
        self.showings.remove(&window);
        if drawn.page == 0 {
            self.showings
                .insert(window, Showing::begin(drawn.pages, now));
        }
    }

    pub fn hurry(&mut self, now: Instant) -> Result<(), &'static str> {
        let ends = self
            .showings
            .values()
            .filter_map(|showing| showing.end(LEAST_SHOWN, LEAST_SHOWN));
        if ends.min().is_none_or(|end| now < end) {
            return Err("all of it must show for a second first");
        }
        self.hurried = Some(now);
        Ok(())
    }
}
