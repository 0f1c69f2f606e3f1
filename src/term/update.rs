//! Synchronized output. While an update is open, the screen as it was stands in for the real one.

use super::Term;
use super::line::Line;
use crate::geometry::Point;

pub(super) struct Update {
    pub rows: Vec<(Line, bool)>,
    pub cursor: Point,
    pub cursor_visible: bool,
}

impl Term {
    pub(super) fn begin_update(&mut self) {
        if self.update.is_some() {
            return;
        }
        let mut rows = std::mem::take(&mut self.spare_rows);
        rows.resize_with(self.screen.height(), Default::default);
        for (row, (line, wrapped)) in rows.iter_mut().enumerate() {
            line.clone_from(self.screen.page.rows.line(row));
            *wrapped = self.screen.page.rows.is_wrapped(row);
        }
        self.update = Some(Update {
            rows,
            cursor: self.cursor(),
            cursor_visible: self.is_cursor_visible(),
        });
        self.updates += 1;
    }

    /// Closes the open update, as the program does or because it took too long.
    pub fn end_update(&mut self) {
        if let Some(update) = self.update.take() {
            self.spare_rows = update.rows;
            self.screen.touch(0..self.screen.height());
        }
    }

    /// A number that names the open update.
    pub fn open_update(&self) -> Option<u64> {
        self.update.as_ref().map(|_| self.updates)
    }
}
