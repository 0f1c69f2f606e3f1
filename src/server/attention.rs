//! Joins the board of every workspace's panes to this one's terminals, windows and links.

use std::time::Instant;

use super::Server;
use crate::attention::{self, Surveyed};
use crate::links::Message;
use crate::protocol::TerminalId;
use crate::protocol::board::{Place, Summary};
use crate::ui::Board;
use crate::ui::facts::Preview;

impl Server {
    /// Follows anything that may have changed a terminal's status.
    pub(super) fn review_status(&mut self, id: TerminalId) {
        self.alarm.set_by(self.terminals[id].deadline());
        if self.terminals[id].review_status() {
            self.see_focused();
            self.windows.redraw();
        }
    }

    /// The person has been to the panes that have the keyboard's focus.
    pub(super) fn see_focused(&mut self) {
        for id in self.windows.focused(&self.workspace) {
            if self.terminals[id].see() {
                self.windows.redraw();
            }
        }
    }

    /// Has the summary made again soon, if anything has changed and anyone could be told.
    pub(super) fn plan_summary(&mut self) {
        if self.windows.take_news() && self.is_watched() {
            self.published.plan(Instant::now());
        }
        self.alarm.set_by(self.published.deadline());
        self.alarm.set_by(self.notifier.deadline());
    }

    pub(super) fn is_watched(&self) -> bool {
        !self.windows.is_empty()
            || !self.neighbours.is_empty()
            || !self.config.notify_command.is_empty()
    }

    pub(super) fn summary(&self) -> Summary {
        let workspace = Surveyed {
            name: &self.home.name,
            tabs: self.workspace.tabs(),
            terminals: &self.terminals,
            guard: &self.guard,
            roster: &self.roster,
            is_attached: self.guard.has_window(),
            focused: self.windows.focused(&self.workspace),
        };
        attention::summary(&workspace, Instant::now())
    }

    /// Makes the summary, and passes it on if it has changed.
    pub(super) fn publish(&mut self) {
        if self.published.replace(self.summary(), Instant::now()) {
            self.neighbours.send(self.published.message(), |_| true);
            self.post_board();
            self.run_notifier();
        }
    }

    pub(super) fn run_notifier(&mut self) {
        let (summary, command) = (self.published.summary(), &self.config.notify_command);
        if let Err(error) = self
            .notifier
            .review(&summary, command, &self.launcher, Instant::now())
        {
            self.mention_everywhere(&format!("`notify_command` cannot start: {error}"));
        }
    }

    pub(super) fn introduce_to(&mut self, neighbour: &str) {
        self.look_up_jobs();
        self.publish();
        self.neighbours
            .send(self.published.message(), |name| name == neighbour);
    }

    /// Titles are not kept up while nobody is looking.
    pub(super) fn look_up_jobs(&mut self) {
        let now = Instant::now();
        for terminal in self.terminals.iter_mut() {
            terminal.catch_up_label(now);
            self.alarm.set_by(terminal.deadline());
        }
    }

    /// Gives the windows the latest summaries. A nested one is shown no other workspace.
    pub(super) fn post_board(&mut self) {
        if self.windows.is_empty() {
            return;
        }
        let others = self.neighbours.summaries();
        let others = others.filter(|_| !self.windows.are_nested());
        let board = Board::new(self.published.summary(), others.cloned());
        self.windows.post(board, Instant::now());
    }

    /// Gets a preview for each picker whose choice is new, or has changed.
    pub(super) fn fetch_previews(&mut self) {
        let wanted = self
            .windows
            .iter_mut()
            .filter_map(|window| window.view_mut().take_wanted_preview());
        for place in wanted.collect::<Vec<Place>>() {
            match place.spot.terminal() {
                Some(id) if place.workspace == self.home.name => self.show_preview(
                    &place,
                    &attention::preview(&self.terminals, &self.guard, id),
                ),
                Some(id) => self
                    .neighbours
                    .send(Message::Peek(id), |name| name == place.workspace),
                None => {}
            }
        }
    }

    pub(super) fn show_preview(&mut self, place: &Place, preview: &Preview) {
        for window in self.windows.iter_mut() {
            window.view_mut().set_preview(place, preview);
        }
        self.windows.answer_input();
    }
}
