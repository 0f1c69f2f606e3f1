//! What follows each piece of work and each deadline: waking requests, and drawing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::{Server, facts};
use crate::attention;
use crate::guard::Audience;
use crate::ui::facts::Sighted;
use crate::windows::Window;

impl Server {
    pub(super) fn tick(&mut self) {
        let now = Instant::now();
        self.windows.tick(now);
        let is_watched = self.is_watched();
        for terminal in self.terminals.iter_mut() {
            if let Some(disclosure) = self.guard.disclose(Audience::Window, terminal.id()) {
                terminal.age_status(disclosure, now);
            }
            if terminal.age_label(now, is_watched) | terminal.review_status() {
                self.windows.redraw();
            }
            if terminal.end_overdue_update(now) {
                self.windows.repaint();
            }
            self.alarm.set_by(terminal.deadline());
        }
        let next_rest = self
            .agents
            .publish_rested(&self.terminals, &self.guard, now);
        self.alarm.set_by(next_rest);
        self.see_focused();
        if self.published.deadline().is_some_and(|due| due <= now) {
            self.publish();
        }
        if self.notifier.deadline().is_some_and(|due| due <= now) {
            self.run_notifier();
        }
        self.save_if_due(now);
    }

    /// Runs after every piece of work.
    pub(super) fn refresh(&mut self) {
        let now = Instant::now();
        self.review_presence(now);
        let news = self.guard.take_news();
        for ticket in news.stirred {
            self.agents.wake(ticket);
        }
        if news.holds_changed {
            self.windows.redraw();
            self.report_focus();
        }
        self.keep_watchers_told(news.holds_changed, now);
        self.fit_spared_tabs();
        self.fetch_previews();
        if self.windows.begin_frame() {
            self.contain(Self::draw_frame);
        }
        self.keep_record(now);
        self.alarm.set_by(self.handover.deadline());
        self.plan_summary();
        self.alarm.set_by(self.windows.deadline());
        self.alarm
            .set_by(self.saver.deadline().filter(|_| !self.has_ended));
    }

    /// Runs part of the interface. Should it panic, the views start afresh and the terminals live
    /// on.
    pub(super) fn contain(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            for window in self.windows.iter_mut() {
                window.reset(&self.config);
            }
            self.warn("the window was reset after a fault in keyward".into());
        }
    }

    fn draw_frame(&mut self) {
        self.windows
            .gather_damage(&self.workspace, &mut self.terminals);
        if self.windows.need_scenes() {
            let facts = crate::ui::facts::Facts {
                name: &self.home.name,
                workspace: &self.workspace,
                config: &self.config,
                terminals: attention::panes(&self.terminals, &self.guard),
                holds: self.all_holds(Instant::now()),
                hold_seconds: self.guard.hold_length().as_secs(),
                windows: self.windows.iter().len(),
                clock: facts::clock(&self.config),
                pinned: facts::pinned(self.windows.notices(), &self.roster, &self.config),
                agents: facts::agents(&self.guard, &self.agents, &self.roster),
                recent: self.roster.recent().collect(),
            };
            let drawn = |window: &Window| window.holds_drawn().to_vec();
            let before: Vec<Vec<Sighted>> = self.windows.iter().map(drawn).collect();
            self.windows.draw_scenes(&facts);
            for (window, before) in self.windows.iter().zip(before) {
                let (id, after) = (window.id(), window.holds_drawn());
                self.guard.window_drew(id.into(), &Sighted::of(after, None));
                self.neighbours.window_drew(id, &before, after);
            }
        }
        self.windows
            .paint(&self.workspace, &self.terminals, &self.guard);
    }
}
