//! When windows are drawn. Nothing is drawn while nothing changes.

use std::time::{Duration, Instant};

use super::{Window, Windows};
use crate::guard::{Guard, WindowId};
use crate::protocol::TerminalId;
use crate::terminals::Terminals;
use crate::ui::clock;
use crate::ui::facts::Facts;
use crate::workspace::Workspace;

const FRAME: Duration = Duration::from_millis(8);
/// How often a hold's countdown is drawn.
const COUNTDOWN: Duration = Duration::from_millis(200);

/// How often the ages on the board are drawn.
const AGEING: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Pace {
    /// Some window is behind.
    pub is_due: bool,
    /// The person is waiting for this frame, so it does not wait for its turn.
    is_urgent: bool,
    /// Something has changed that other workspaces may want to know of.
    has_news: bool,
    last_frame: Option<Instant>,
    /// When a countdown, an age or the clock next changes.
    next_redraw: Option<Instant>,
}

impl Windows {
    /// Something other than a terminal's own rows has changed.
    pub fn redraw(&mut self) {
        self.all.iter_mut().for_each(Window::redraw);
        self.pace.is_due = true;
        self.pace.has_news = true;
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.pace.has_news)
    }

    /// Something has changed that only the agents panel shows.
    pub fn redraw_agents(&mut self) {
        if self.all.iter().any(|window| window.view().shows_agents()) {
            self.redraw();
        }
    }

    /// Some terminal's rows have changed.
    pub fn repaint(&mut self) {
        self.pace.is_due = true;
    }

    /// Draws what the person's input changed without waiting for the next frame.
    pub fn answer_input(&mut self) {
        if self.notices.take_changed() {
            self.redraw();
        }
        if self.all.iter().any(Window::needs_scene) {
            self.pace.is_due = true;
            self.pace.is_urgent = true;
        }
    }

    /// Writes what a slow window is owed. Says whether it is still full.
    pub fn catch_up(&mut self, id: WindowId) -> bool {
        let is_full = self.get_mut(id).is_none_or(Window::flush);
        self.pace.is_due |= !is_full;
        is_full
    }

    /// When there will next be something to draw, if nothing else happens.
    pub fn deadline(&self) -> Option<Instant> {
        let is_behind = self.pace.is_due && !self.is_empty();
        let next_frame = self
            .pace
            .last_frame
            .filter(|_| is_behind)
            .map(|last| last + FRAME);
        [next_frame, self.pace.next_redraw, self.notices.deadline()]
            .into_iter()
            .flatten()
            .chain(
                self.all
                    .iter()
                    .filter_map(|window| window.view().deadline()),
            )
            .min()
    }

    pub fn tick(&mut self, now: Instant) {
        self.notices.tick(now);
        for window in &mut self.all {
            window.view_mut().tick(now);
            self.pace.is_due |= window.is_ready() && window.needs_scene();
        }
        if self.pace.next_redraw.take_if(|time| *time <= now).is_some() {
            self.redraw();
        }
    }

    /// Says whether to draw a frame now.
    pub fn begin_frame(&mut self) -> bool {
        if self.notices.take_changed() {
            self.redraw();
        }
        let is_urgent = std::mem::take(&mut self.pace.is_urgent);
        if !self.pace.is_due || self.is_empty() {
            return false;
        }
        let now = Instant::now();
        if !is_urgent && self.pace.last_frame.is_some_and(|last| now < last + FRAME) {
            return false;
        }
        self.pace.is_due = false;
        self.pace.last_frame = Some(now);
        true
    }

    /// Passes the rows that changed in each shown terminal to the windows.
    pub fn gather_damage(&mut self, workspace: &Workspace, terminals: &mut Terminals) {
        let viewpoints = self.all.iter().map(|window| window.view().viewpoint());
        let shown: Vec<_> = viewpoints
            .flat_map(|viewpoint| viewpoint.arrangement(workspace).panes)
            .collect();
        for (id, _) in shown {
            self.pass_damage(id, terminals);
        }
    }

    fn pass_damage(&mut self, id: TerminalId, terminals: &mut Terminals) {
        let (rows, size) = (terminals[id].take_damage(), terminals[id].size());
        for window in &mut self.all {
            window.damage(id, size, rows.clone());
        }
    }

    /// Whether a window that can take a frame needs its chrome drawn.
    pub fn need_scenes(&self) -> bool {
        self.all
            .iter()
            .any(|window| window.is_ready() && window.needs_scene())
    }

    pub fn draw_scenes(&mut self, facts: &Facts<'_>) {
        for window in &mut self.all {
            if window.is_ready() && window.needs_scene() {
                window.draw_scene(facts, self.notices.current());
            }
        }
        let shows_ages = self.all.iter().any(|window| window.view().shows_board());
        let wait = if facts.holds.is_empty() {
            shows_ages.then_some(AGEING)
        } else {
            Some(COUNTDOWN)
        };
        let wait = wait
            .into_iter()
            .chain(clock::time_to_next(&facts.config.status_right))
            .min();
        let next = wait.map(|wait| Instant::now() + wait);
        self.pace.next_redraw = self.pace.next_redraw.into_iter().chain(next).min();
    }

    pub fn paint(&mut self, workspace: &Workspace, terminals: &Terminals, guard: &Guard) {
        for window in self.all.iter_mut().filter(|window| window.is_ready()) {
            window.paint(workspace, terminals, guard);
        }
    }

    /// Draws the echo of a key at once, and alone.
    pub fn paint_echo(
        &mut self,
        id: TerminalId,
        workspace: &Workspace,
        terminals: &mut Terminals,
        guard: &Guard,
    ) {
        // The cursor may have moved under a hold's strip.
        if self
            .all
            .iter()
            .any(|window| !window.holds_drawn().is_empty())
        {
            self.redraw();
        }
        if self
            .all
            .iter()
            .any(|window| window.needs_scene() || !window.is_ready())
        {
            self.pace.is_due = true;
            self.pace.is_urgent = true;
        } else {
            self.pass_damage(id, terminals);
            self.paint(workspace, terminals, guard);
        }
    }
}
