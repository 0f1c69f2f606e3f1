//! The screen and history as one text, and the part of it that agents may not see.

use std::ops::Range;

use super::Term;
use super::history::{HEAD_LINES, History};
use super::screen::Below;
use super::style::Flags;
use crate::geometry::Position;

impl Term {
    /// History followed by the screen, as it is now and will stay.
    pub fn document(&self) -> History {
        let mut document = self.screen.history.clone();
        if self.is_alternate() {
            document.close();
        }
        self.screen.grid.save_used(&mut document);
        document
    }

    pub fn clear_history(&mut self) {
        self.screen.clear_history();
    }

    /// Keeps this many lines, and the start of each command's output.
    pub(super) fn trim_history(&mut self, lines: usize) {
        let has_head = |block: &Range<u64>| {
            self.marks.all().any(|prompt| {
                let end = prompt.end.unwrap_or(Position::END).line;
                prompt.output.is_some_and(|start| {
                    start.line < block.end && block.start <= end.min(start.line + HEAD_LINES)
                })
            })
        };
        self.screen.history.keep(lines, has_head);
    }

    /// The lines that have left the primary screen.
    pub(super) fn history(&self) -> &History {
        &self.screen.history
    }

    /// Puts all that the terminal shows or has shown out of every agent's reach.
    pub fn hide_from_agents(&mut self) {
        self.end_update();
        self.screen.history.close();
        self.readable_from = self.screen.history.end();
        self.screen.cleared_to = self.readable_from;
        (self.title, self.titles, self.folder) = (String::new(), Vec::new(), None);
        self.marks.forget_results();
        self.screen.last_char = None;
        self.screen.below = Below::default();
        for grid in self.screen.grids() {
            grid.restyle(|line| {
                line.restyle(0..line.shown_width(), |mut style| {
                    style.flags |= Flags::PRIVATE;
                    style
                });
            });
        }
    }
}
