//! The screen and history as one text, and the part of it that agents may not see.

use super::Term;
use super::history::History;
use super::style::Flags;

impl Term {
    /// History followed by the screen, as it is now and will stay.
    pub fn document(&self) -> History {
        let mut document = self.screen.history.clone();
        if self.is_alternate() {
            document.close();
        }
        let rows = &self.screen.page.rows;
        for row in 0..rows.used().max(self.screen.cursor.row + 1) {
            rows.save(row, &mut document);
        }
        document
    }

    pub fn clear_history(&mut self) {
        self.screen.clear_history();
    }

    pub fn lines_in_history(&self) -> u64 {
        self.history().end() - self.history().first()
    }

    /// The lines that have left the primary screen.
    pub(super) fn history(&self) -> &History {
        &self.screen.history
    }

    /// Whether the cursor has written the row's last cell, and so stands after it.
    pub(super) fn is_wrap_pending(&self) -> bool {
        self.screen.cursor.wrap_pending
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
        let height = self.screen.height();
        let primary = self.screen.primary.as_mut().map(|(page, _)| page);
        for page in std::iter::once(&mut self.screen.page).chain(primary) {
            page.below.clear();
            for row in 0..height {
                let line = page.rows.line_mut(row);
                let shown = line.width() - line.trailing_blanks();
                line.restyle(0..shown, |mut style| {
                    style.flags |= Flags::PRIVATE;
                    style
                });
            }
        }
    }
}
