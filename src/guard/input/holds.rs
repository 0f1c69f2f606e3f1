//! The holds that are pending, and the person's windows, which show them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::sight::{Drawn, HoldId, Seen, Sight, WindowId};
use super::subject::Subject;
use crate::guard::{Guard, Route};
use crate::protocol::{AgentId, Code, Error, HoldKind, Reason, TerminalId};

/// How often a hold looks for changes that print nothing.
pub(in crate::guard) const WATCH: Duration = Duration::from_millis(50);

struct Hold {
    terminal: TerminalId,
    agent: AgentId,
    kind: HoldKind,
    subject: Subject,
    sight: Sight,
}

/// A hold, for those who show it.
pub struct Pending<'a> {
    pub id: HoldId,
    pub terminal: TerminalId,
    pub agent: &'a AgentId,
    pub kind: HoldKind,
    pub subject: &'a str,
    /// It is in sight only together with its pane, or the rows there that changed since the last Enter.
    pub needs_pane: bool,
    /// `None` until a window has confirmed it.
    pub left: Option<Duration>,
    pub length: Duration,
    /// The page that each window should draw. Those not listed start at the first.
    pub pages: BTreeMap<WindowId, usize>,
}

#[derive(Default)]
pub(in crate::guard) struct Holds {
    /// Oldest first.
    all: BTreeMap<HoldId, Hold>,
    begun: u64,
    length: Duration,
    /// Only the person's.
    windows: BTreeSet<WindowId>,
    was_ever_watched: bool,
    has_changed: bool,
}

impl Holds {
    pub fn begin(
        &mut self,
        terminal: TerminalId,
        agent: AgentId,
        kind: HoldKind,
        subject: Subject,
        now: Instant,
    ) -> HoldId {
        self.begun += 1;
        self.has_changed = true;
        let sight = Sight::new(self.length, now);
        self.all.insert(
            HoldId(self.begun),
            Hold {
                terminal,
                agent,
                kind,
                subject,
                sight,
            },
        );
        HoldId(self.begun)
    }

    pub fn end(&mut self, id: HoldId) {
        self.has_changed |= self.all.remove(&id).is_some();
    }

    /// Ends those of scripts, which belong to no request.
    pub fn drop_closings(&mut self) {
        self.all.retain(|_, hold| hold.kind != HoldKind::Close);
        self.has_changed = true;
    }

    /// `None` if the hold has been ended.
    pub fn judge(&self, id: HoldId, now: Instant) -> Option<Seen> {
        Some(self.all.get(&id)?.sight.judge(now))
    }

    pub fn holder_of(&self, terminal: TerminalId) -> Option<&AgentId> {
        let hold = self.all.values().find(|hold| hold.terminal == terminal)?;
        Some(&hold.agent)
    }

    pub fn is_watched(&self) -> bool {
        !self.windows.is_empty()
    }

    pub fn was_ever_watched(&self) -> bool {
        self.was_ever_watched
    }

    pub fn is_persons(&self, window: WindowId) -> bool {
        self.windows.contains(&window)
    }

    /// Whether a hold has begun or ended, or its clock has started, since this was last asked.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

pub(in crate::guard) fn conflict(holder: &AgentId, id: TerminalId) -> Error {
    let message = format!("{holder} already has input pending in terminal {id}");
    Error::new(Code::HoldConflict, message)
}

impl Guard {
    pub fn hold_length(&self) -> Duration {
        self.holds.length
    }

    /// Holds that have begun keep the length that they had.
    pub fn set_hold_length(&mut self, length: Duration) {
        self.holds.length = length;
    }

    /// Every hold, oldest first.
    pub fn holds(&self, now: Instant) -> Vec<Pending<'_>> {
        let all = self.holds.all.iter();
        all.map(|(id, hold)| Pending {
            id: *id,
            terminal: hold.terminal,
            agent: &hold.agent,
            kind: hold.kind,
            subject: &hold.subject.text,
            needs_pane: hold.subject.needs_pane,
            left: hold.sight.left(now),
            length: hold.sight.length(),
            pages: hold.sight.pages_due(now),
        })
        .collect()
    }

    /// A window of the person's has attached. The guard hears nothing from any other.
    pub fn window_attached(&mut self, window: WindowId) {
        self.holds.windows.insert(window);
        self.holds.was_ever_watched = true;
    }

    /// Whether the person has a window here.
    pub fn is_watched(&self) -> bool {
        self.holds.is_watched()
    }

    pub fn window_detached(&mut self, window: WindowId) {
        self.holds.windows.remove(&window);
        self.window_drew(window, &[]);
        if !self.holds.is_watched() {
            self.stop_requests(Reason::Detached, |request| request.route == Route::Guarded);
            self.holds.drop_closings();
        }
    }

    /// A window has been sent a frame with these holds. Any other is out of its sight from now.
    pub fn window_drew(&mut self, window: WindowId, drawn: &[Drawn]) {
        for (id, hold) in &mut self.holds.all {
            if drawn.iter().all(|drawn| drawn.hold != *id) {
                hold.sight.lose(window);
            }
        }
    }

    /// A window has answered a probe that came after a frame with these holds.
    pub fn window_confirmed(&mut self, window: WindowId, drawn: &[Drawn], now: Instant) {
        if drawn.is_empty() || !self.holds.is_persons(window) {
            return;
        }
        for (id, hold) in &mut self.holds.all {
            let own = drawn.iter().find(|drawn| drawn.hold == *id);
            self.holds.has_changed |= hold.sight.hear_from(window, own.copied(), now);
        }
    }

    /// The person's wish to send a hold now. It brings the end forward and skips no check.
    pub fn hurry(&mut self, id: TerminalId, now: Instant) -> Result<(), &'static str> {
        let there = self
            .requests
            .values()
            .filter(|request| request.terminal == id);
        self.news
            .stirred
            .extend(there.map(|request| request.ticket));
        let hold = self.holds.all.values_mut().find(|hold| hold.terminal == id);
        hold.ok_or("nothing is pending in this pane")?
            .sight
            .hurry(now)
    }
}
