//! When to draw, and the one timer that everything with a deadline shares. Nothing ticks while nothing happens.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::terminal::Terminal;
use super::{Server, Shared, sleep_until};
use crate::protocol::TerminalId;
use crate::term::Mode;
use crate::ui::{Ui, Wanted};

const FRAME: Duration = Duration::from_millis(8);

#[derive(Default)]
pub struct Frames {
    /// Some window is behind.
    pub due: bool,
    /// The person is waiting for this frame, so it does not wait for its turn.
    pub urgent: bool,
    last: Option<Instant>,
    alarm_at: Option<Instant>,
}

pub(super) async fn keep_time(shared: Shared) {
    let alarm = shared.look(|server| server.alarm.clone());
    while let Some(deadline) =
        shared.look(|server| (!server.has_ended).then_some(server.frames.alarm_at))
    {
        tokio::select! {
            () = sleep_until(deadline) => shared.with(Server::tick),
            () = alarm.notified() => {}
        }
    }
}

impl Terminal {
    pub fn deadline(&self) -> Option<Instant> {
        [
            self.look_again,
            self.update.map(|update| update.1),
            self.flash.as_ref().map(|flash| flash.1),
        ]
        .into_iter()
        .flatten()
        .min()
    }
}

impl Server {
    /// Has `tick` run no later than `deadline`.
    pub(super) fn wake_by(&mut self, deadline: Option<Instant>) {
        if deadline.is_some_and(|deadline| self.frames.alarm_at.is_none_or(|set| deadline < set)) {
            self.frames.alarm_at = deadline;
            self.alarm.notify_one();
        }
    }

    fn tick(&mut self) {
        let now = Instant::now();
        self.frames.alarm_at = None;
        for terminal in self.terminals.values_mut() {
            if terminal.look_again.take_if(|time| *time <= now).is_some()
                && !self.windows.is_empty()
            {
                self.ui.dirty |= terminal.look_up_job();
            }
            if terminal.update.take_if(|update| update.1 <= now).is_some() {
                terminal.term.end_update();
                terminal.changed.notify_waiters();
                self.frames.due = true;
            }
            self.ui.dirty |= terminal.flash.take_if(|flash| flash.1 <= now).is_some();
        }
        if self
            .notices
            .deadline()
            .is_some_and(|deadline| deadline <= now)
        {
            self.notices.advance(now);
            self.ui.dirty = true;
        }
        let deadlines = self
            .terminals
            .values()
            .filter_map(|terminal| terminal.deadline());
        self.wake_by(deadlines.chain(self.notices.deadline()).min());
    }

    /// Runs after every piece of work.
    pub(super) fn refresh(&mut self) {
        if self.ui.dirty {
            self.fit_terminals();
            self.report_focus();
            self.ui.dirty = false;
            self.windows
                .iter_mut()
                .for_each(|window| window.scene_is_stale = true);
            self.frames.due = true;
            self.wake_by(self.notices.deadline());
        }
        let urgent = std::mem::take(&mut self.frames.urgent);
        if !self.frames.due || self.windows.is_empty() {
            return;
        }
        let now = Instant::now();
        match self
            .frames
            .last
            .map(|last| last + FRAME)
            .filter(|&next| now < next && !urgent)
        {
            Some(next) => self.wake_by(Some(next)),
            None => {
                (self.frames.due, self.frames.last) = (false, Some(now));
                self.contain(Self::draw_frame);
            }
        }
    }

    /// Runs part of the interface. Should it panic, the interface starts afresh and the terminals live on.
    pub(super) fn contain(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            self.ui = Ui::new(&self.config);
            self.windows
                .iter_mut()
                .for_each(|window| window.painter.forget());
            self.warn("the window was reset after a fault in keyward".into());
        }
    }

    /// Notes that a terminal has printed. The echo of a key is drawn at once, and alone.
    pub(super) fn draw_output(&mut self, id: TerminalId, is_echo: bool) {
        if self.windows.is_empty() || !self.workspace.is_visible(id) {
            return;
        }
        let is_simple =
            |window: &super::window::Window| !window.scene_is_stale && window.is_ready();
        if !is_echo || !self.windows.iter().all(is_simple) {
            self.frames.due = true;
            self.frames.urgent |= is_echo;
            return;
        }
        self.contain(|server| {
            let (damage, wanted) = (
                server.terminals.at(id).term.take_damage(),
                server.wanted_modes(),
            );
            for window in &mut server.windows {
                let rows =
                    window
                        .scene
                        .rows_showing(id, &server.terminals.at(id).term, damage.clone());
                window.paint(rows, wanted, &mut server.terminals);
            }
        });
    }

    fn draw_frame(&mut self) {
        for (id, _) in self.workspace.visible().panes {
            let terminal = self.terminals.at(id);
            let damage = terminal.term.take_damage();
            terminal.attention = None;
            for window in self.windows.iter_mut().filter(|_| !damage.is_empty()) {
                window.damage(
                    window
                        .scene
                        .rows_showing(id, &terminal.term, damage.clone()),
                );
            }
        }
        if self
            .windows
            .iter()
            .any(|window| window.scene_is_stale && window.is_ready())
        {
            self.draw_scenes();
        }
        let wanted = self.wanted_modes();
        for window in self.windows.iter_mut().filter(|window| window.is_ready()) {
            let rows = std::mem::take(&mut window.damaged);
            window.paint(rows, wanted, &mut self.terminals);
        }
    }

    fn wanted_modes(&self) -> Wanted {
        let modes = |id: TerminalId| {
            self.terminals
                .get(&id)
                .map(|terminal| terminal.term.modes())
        };
        let focused = self.workspace.focus().and_then(modes);
        let has = |mode: Mode| focused.is_some_and(|modes| modes.has(mode));
        let mut shown = self
            .terminals
            .values()
            .filter(|terminal| terminal.term.modes().has(Mode::MOUSE_MOTION));
        Wanted {
            mouse: self.config.mouse || has(Mode::MOUSE),
            motion: shown.any(|terminal| self.workspace.is_visible(terminal.id)),
            keypad: has(Mode::APP_KEYPAD),
            kitty: focused.map_or(0, |modes| modes.kitty()),
        }
    }
}
