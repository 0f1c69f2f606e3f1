//! The holds that are pending, and the person's windows, which show them. Those may be on any
//! workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::sight::{Drawn, HoldId, LinkId, SILENCE, Seen, Sight, Watcher, WindowId};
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
    pub began: Instant,

    pub terminal: TerminalId,
    pub agent: &'a AgentId,
    pub kind: HoldKind,
    pub subject: &'a str,
    /// It is in sight only together with its pane, or the rows there that changed since the last Enter.
    pub needs_pane: bool,
    /// Its subject is to be shown line by line.
    pub has_lines: bool,
    /// It goes in only at the person's key, and is dropped when its time is up.
    pub needs_key: bool,
    /// `None` until a window has confirmed it.
    pub left: Option<Duration>,
    pub length: Duration,
    /// The page that each window should draw. Those not listed start at the first.
    pub pages: BTreeMap<Watcher, usize>,
}

#[derive(Default)]
pub(in crate::guard) struct Holds {
    /// Oldest first.
    all: BTreeMap<HoldId, Hold>,
    begun: u64,
    length: Duration,
    /// Only the person's.
    windows: BTreeSet<WindowId>,
    has_had_window: bool,
    /// The links to workspaces on which the person has a window.
    watching: BTreeSet<LinkId>,
    /// One of theirs is on its way from here to another workspace.
    is_window_moving: bool,

    has_changed: bool,
}

impl Holds {
    pub fn note_window(&mut self) {
        self.has_had_window = true;
    }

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

    /// The terminal's hold, if it has one, is to wait for the person's key.
    pub fn await_key(&mut self, terminal: TerminalId) {
        for hold in self
            .all
            .values_mut()
            .filter(|hold| hold.terminal == terminal)
        {
            hold.sight.await_key();
            self.has_changed = true;
        }
    }

    /// Ends those of scripts, which belong to no request.
    pub fn drop_closings(&mut self) {
        let before = self.all.len();
        self.all.retain(|_, hold| hold.kind != HoldKind::Close);
        self.has_changed |= self.all.len() != before;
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
        !self.windows.is_empty() || !self.watching.is_empty() || self.is_window_moving
    }

    pub fn has_had_window(&self) -> bool {
        self.has_had_window
    }

    pub fn is_persons(&self, window: WindowId) -> bool {
        self.windows.contains(&window)
    }

    fn hear_from(
        &mut self,
        window: Watcher,
        drawn: &[Drawn],
        asked: Option<Instant>,
        now: Instant,
    ) {
        for (id, hold) in &mut self.all {
            let own = drawn.iter().find(|drawn| drawn.hold == *id);
            self.has_changed |= hold.sight.hear_from(window, own.copied(), asked, now);
        }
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
            began: hold.sight.began(),
            needs_key: hold.sight.needs_key(),

            terminal: hold.terminal,
            agent: &hold.agent,
            kind: hold.kind,
            subject: &hold.subject.text,
            needs_pane: hold.subject.needs_pane,
            has_lines: hold.subject.has_lines,
            left: hold.sight.left(now),
            length: hold.sight.length(),
            pages: hold.sight.pages_due(now),
        })
        .collect()
    }

    /// A window of the person's has attached. The guard hears nothing from any other.
    pub fn window_attached(&mut self, window: WindowId) {
        self.holds.windows.insert(window);
        self.holds.note_window();
        self.end_loan();
    }

    /// Whether the person has a window on this workspace.
    pub fn has_window(&self) -> bool {
        !self.holds.windows.is_empty()
    }

    pub fn watching_links(&self) -> impl Iterator<Item = LinkId> {
        self.holds.watching.iter().copied()
    }

    pub fn window_detached(&mut self, window: WindowId) {
        self.holds.windows.remove(&window);
        self.window_drew(window.into(), &[]);
        self.stop_if_unwatched();
    }

    /// Whether the person has a window on the workspace at the end of a link.
    pub fn set_watching(&mut self, link: LinkId, is_watching: bool) {
        if is_watching {
            self.holds.has_changed |=
                self.holds.watching.insert(link) && !self.holds.all.is_empty();
        } else if self.holds.watching.remove(&link) {
            for hold in self.holds.all.values_mut() {
                hold.sight.lose(|window| window.link == Some(link));
            }
            self.stop_if_unwatched();
        }
    }

    /// While a window moves, holds last, though nothing shows them.
    pub fn set_window_moving(&mut self, is_moving: bool) {
        if std::mem::replace(&mut self.holds.is_window_moving, is_moving) {
            self.stop_if_unwatched();
        }
    }

    fn stop_if_unwatched(&mut self) {
        if !self.holds.is_watched() {
            self.stop_requests(Reason::Detached, |request| request.route == Route::Guarded);
            self.holds.drop_closings();
        }
    }

    /// A window has been sent a frame with these holds. Any other is out of its sight from now.
    pub fn window_drew(&mut self, window: Watcher, drawn: &[Drawn]) {
        for (id, hold) in &mut self.holds.all {
            if drawn.iter().all(|drawn| drawn.hold != *id) {
                hold.sight.lose(|other| other == window);
            }
        }
    }

    /// A window has answered a probe that came after a frame with these holds, and perhaps with
    /// those of other workspaces.
    pub fn window_confirmed(&mut self, window: WindowId, drawn: &[Drawn], now: Instant) {
        if self.holds.is_persons(window) {
            self.holds.hear_from(window.into(), drawn, None, now);
        }
    }

    /// The same from a window whose keys cannot be read here: one of another workspace or machine.
    /// It is for a frame that it was `asked` about at that time. An answer that was long on its way
    /// says nothing of now.
    pub fn far_window_confirmed(
        &mut self,
        watcher: Watcher,
        drawn: &[Drawn],
        asked: Option<Instant>,
        now: Instant,
    ) {
        let is_fresh = asked.is_some_and(|asked| asked <= now && now <= asked + SILENCE);
        let is_persons: bool = match watcher.link {
            Some(link) => self.holds.watching.contains(&link),
            None => self.holds.is_persons(watcher.window),
        };
        if is_persons && (is_fresh || drawn.is_empty()) {
            self.holds.hear_from(watcher, drawn, asked, now);
            let is_drawn = |hold: HoldId| drawn.iter().any(|drawn| drawn.hold == hold);
            let held = self
                .requests
                .values()
                .filter(|request| request.hold().is_some_and(is_drawn));
            self.news.stirred.extend(held.map(|request| request.ticket));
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
        self.holds.has_changed = true;
        let hold = self.holds.all.values_mut().find(|hold| hold.terminal == id);
        hold.ok_or("nothing is pending in this pane")?
            .sight
            .hurry(now)
    }
}
