//! Whether the person has had a hold in sight. Its clock runs only while one window goes on
//! confirming that it has drawn the hold's whole subject.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// A window that has not answered for this long may have shown nothing meanwhile.
pub(super) const SILENCE: Duration = Duration::from_secs(1);
/// An end missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
const PAGE_TIME: Duration = Duration::from_secs(2);
/// How long a hold waits for the person's key.
const KEY_TIME: Duration = Duration::from_secs(120);
/// How long a hold, and its last page, must have shown before the person can send it early.
const LEAST_SHOWN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WindowId(pub u64);

/// A link to another workspace. One that is made again has a new id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(pub u64);

/// A window of the person's, on this workspace or on the one at the end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Watcher {
    pub link: Option<LinkId>,
    pub window: WindowId,
}

impl From<WindowId> for Watcher {
    fn from(window: WindowId) -> Self {
        Self { link: None, window }
    }
}

/// Holds are numbered as they begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HoldId(pub(in crate::guard) u64);

impl HoldId {
    pub fn number(self) -> u64 {
        self.0
    }
}

/// A hold that a frame shows: all of its subject, or all of one page of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// For a window of another workspace or machine: all that the person typed there up to this
    /// time has been acted on. This workspace's own windows are read just before a release.
    heard_up_to: Option<Instant>,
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
            heard_up_to: None,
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
    /// It waited for the person's key in vain.
    Unconfirmed,
}

/// Who has shown one hold.
pub(in crate::guard) struct Sight {
    began: Instant,
    length: Duration,
    /// Only the person's key ends it well.
    needs_key: bool,
    /// When it began, or a window last confirmed any hold. One that waits its turn waits as long as
    /// others are being shown.
    last_sign: Instant,
    showings: BTreeMap<Watcher, Showing>,
    /// When the person asked for it to be sent at once.
    hurried: Option<Instant>,
}

impl Sight {
    pub fn new(length: Duration, now: Instant) -> Self {
        Self {
            began: now,
            length,
            needs_key: false,
            last_sign: now,
            showings: BTreeMap::new(),
            hurried: None,
        }
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    /// How long it can last.
    pub fn length(&self) -> Duration {
        if self.needs_key {
            KEY_TIME
        } else {
            self.length
        }
    }

    pub fn needs_key(&self) -> bool {
        self.needs_key
    }

    pub fn await_key(&mut self) {
        self.needs_key = true;
    }

    fn end_of(&self, showing: &Showing) -> Option<Instant> {
        let least = showing.end(LEAST_SHOWN, LEAST_SHOWN)?;
        let by_key = self.hurried.filter(|hurried| *hurried >= least);
        let by_time = showing
            .end(self.length, PAGE_TIME)
            .filter(|_| !self.needs_key);
        by_key.into_iter().chain(by_time).min()
    }

    pub fn judge(&self, now: Instant) -> Seen {
        let live = self
            .showings
            .values()
            .filter(|showing| showing.is_live(now));
        let end = live.filter_map(|showing| self.end_of(showing)).min();
        let has_run_out = |showing: &Showing| self.end_of(showing).is_some_and(|end| end <= now);
        // The person may be at any window that shows it, and have pressed the drop key there.
        let mut heard = self
            .showings
            .values()
            .filter_map(|showing| showing.heard_up_to);
        match end {
            Some(end) if now > end + LATE => Seen::Not,
            Some(end) if end <= now && heard.any(|up_to| up_to < end) => Seen::Partly(None),
            Some(ended) if ended <= now => Seen::Whole(Shown { ended }),
            None if self.needs_key && now >= self.began + KEY_TIME => Seen::Unconfirmed,
            None if !self.showings.is_empty() && self.showings.values().all(has_run_out) => {
                Seen::Not
            }
            None if now > self.last_sign + self.length.max(2 * SILENCE) => Seen::Not,
            end => Seen::Partly(end),
        }
    }

    /// How much longer it is held, or `None` while no window has confirmed it.
    pub fn left(&self, now: Instant) -> Option<Duration> {
        if self.needs_key {
            return Some((self.began + KEY_TIME).saturating_duration_since(now));
        }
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
    pub fn pages_due(&self, now: Instant) -> BTreeMap<Watcher, usize> {
        let due = self
            .showings
            .iter()
            .map(|(window, showing)| (*window, showing.page_due(now)));
        due.collect()
    }

    /// These windows have been sent a frame without this hold, or have gone.
    pub fn lose(&mut self, is_lost: impl Fn(Watcher) -> bool) {
        self.showings.retain(|window, _| !is_lost(*window));
    }

    /// The window has confirmed some hold: this one as `drawn`, or else only others. One of another
    /// workspace or machine says when it was `asked`. Says whether it is this hold's first showing.
    pub fn hear_from(
        &mut self,
        window: Watcher,
        drawn: Option<Drawn>,
        asked: Option<Instant>,
        now: Instant,
    ) -> bool {
        self.last_sign = now;
        let (Some(drawn), is_first) = (drawn, self.showings.is_empty()) else {
            return false;
        };
        self.confirm(window, drawn, now);
        if let Some(showing) = self.showings.get_mut(&window) {
            showing.heard_up_to = asked;
        }
        is_first
    }

    fn confirm(&mut self, window: Watcher, drawn: Drawn, now: Instant) {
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
        let here = self
            .showings
            .iter()
            .filter(|(window, _)| window.link.is_none());
        let ends = here.filter_map(|(_, showing)| showing.end(LEAST_SHOWN, LEAST_SHOWN));
        if ends.min().is_none_or(|end| now < end) {
            return Err("all of it must show for a second first");
        }
        self.hurried = Some(now);
        Ok(())
    }
}
