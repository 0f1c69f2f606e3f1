//! Keeps the board of every workspace's panes, and tells the person which of them need them.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{Server, facts};
use crate::protocol::TerminalId;
use crate::protocol::board::{Message, Place, Spot, Summary};
use crate::term::Reading;
use crate::ui::Board;
use crate::windows::disarm;

/// However fast things change, the other workspaces hear of it no more often than this.
const SUMMARY_INTERVAL: Duration = Duration::from_millis(25);
const PREVIEW_LINES: usize = 40;
const PREVIEW_BYTES: usize = 16 << 10;

/// This workspace's own summary, and when it is to be made again.
#[derive(Default)]
pub struct Bulletin {
    summary: Rc<Summary>,
    made: Option<Instant>,
    due: Option<Instant>,
}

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
        if self.windows.take_news() && self.is_watched() && self.bulletin.due.is_none() {
            let rested = self.bulletin.made.map(|made| made + SUMMARY_INTERVAL);
            self.bulletin.due = rested.or(Some(Instant::now()));
        }
        self.alarm.set_by(self.bulletin.due);
    }

    pub(super) fn is_watched(&self) -> bool {
        !self.windows.is_empty() || !self.neighbours.is_empty()
    }

    pub(super) fn publish_if_due(&mut self, now: Instant) {
        if self.bulletin.due.take_if(|due| *due <= now).is_some() {
            self.publish();
        }
    }

    /// Makes the summary, and passes it on if it has changed.
    pub(super) fn publish(&mut self) {
        let summary = facts::summary(self);
        self.bulletin.made = Some(Instant::now());
        if summary != *self.bulletin.summary {
            self.neighbours
                .send(Message::Summary(summary.clone()), |_, _| true);
            self.bulletin.summary = Rc::new(summary);
            self.post_board();
        }
    }

    pub(super) fn introduce_to(&mut self, neighbour: &str) {
        self.look_up_jobs();
        self.publish();
        let summary = Message::Summary(Summary::clone(&self.bulletin.summary));
        self.neighbours.send(summary, |name, _| name == neighbour);
    }

    /// Titles are not kept up while nobody is looking.
    pub(super) fn look_up_jobs(&mut self) {
        let now = Instant::now();
        for terminal in self.terminals.iter_mut() {
            terminal.catch_up_label(now);
            self.alarm.set_by(terminal.deadline());
        }
    }

    /// Gives the windows the latest summaries. A window that runs inside a workspace may be an
    /// agent's, so it is shown nothing of that one.
    pub(super) fn post_board(&mut self) {
        if self.windows.is_empty() {
            return;
        }
        let others = self.neighbours.summaries();
        let others = others.filter(|summary| !self.windows.run_inside(summary.pid));
        let board = Board::new(self.bulletin.summary.clone(), others.cloned());
        self.windows.post(board, Instant::now());
    }

    /// Gets a preview for each picker whose choice is new, or has changed.
    pub(super) fn fetch_previews(&mut self) {
        let wanted = self
            .windows
            .iter_mut()
            .filter_map(|window| window.view_mut().take_wanted_preview());
        for place in wanted.collect::<Vec<Place>>() {
            match place.spot {
                Spot::Pane(id) if place.workspace == self.home.name => {
                    self.show_preview(&place, &self.preview(id))
                }
                Spot::Pane(id) => self
                    .neighbours
                    .send(Message::Peek(id), |name, _| name == place.workspace),
                Spot::Agent(_) => {}
            }
        }
    }

    /// The last lines of a terminal's screen.
    pub(super) fn preview(&self, id: TerminalId) -> Vec<String> {
        let Some(terminal) = self.terminals.get(id) else {
            return Vec::new();
        };
        let screen = terminal
            .term()
            .read_screen(Reading::WHOLE.at_most(PREVIEW_BYTES))
            .text;
        let last = screen.trim_end().lines().rev().take(PREVIEW_LINES);
        let mut lines: Vec<String> = last.map(|line| disarm(&line.replace('\t', "  "))).collect();
        lines.reverse();
        lines
    }

    pub(super) fn show_preview(&mut self, place: &Place, lines: &[String]) {
        for window in self.windows.iter_mut() {
            window.view_mut().set_preview(place, lines);
        }
        self.windows.answer_input();
    }
}
