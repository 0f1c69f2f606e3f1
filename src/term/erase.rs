//! Erasing, and inserting and deleting within a row. Blanks take the pen's background.

use std::ops::Range;

use super::screen::{Cursor, Screen};
use super::style::Color;

impl Screen {
    pub fn erase(&mut self, row: usize, columns: Range<usize>) {
        let columns = columns.start..columns.end.min(self.columns());
        if !columns.is_empty() {
            self.page.rows.fill(row, columns, self.cursor.pen.blank());
            self.touch(row..row + 1);
        }
    }

    pub fn erase_rows(&mut self, rows: Range<usize>) {
        if rows.end == self.height() {
            self.page.below.clear();
        }
        for row in rows {
            self.erase(row, 0..self.columns());
        }
    }

    pub fn erase_in_line(&mut self, part: u16) {
        let Cursor {
            row,
            column,
            wrap_pending,
            ..
        } = self.cursor;
        match part {
            0 if !wrap_pending => self.erase(row, column..self.columns()),
            1 => self.erase(row, 0..column + 1),
            2 => self.erase(row, 0..self.columns()),
            _ => {}
        }
    }

    pub fn erase_in_display(&mut self, part: u16) {
        let Cursor { row, column, .. } = self.cursor;
        match part {
            0 if (row, column) == (0, 0) => self.clear(),
            0 => {
                self.erase(row, column..self.columns());
                self.erase_rows(row + 1..self.height());
            }
            1 => {
                self.erase_rows(0..row);
                self.erase_in_line(1);
            }
            2 => self.clear(),
            3 if self.primary.is_none() => self.clear_history(),
            _ => {}
        }
    }

    pub fn clear_history(&mut self) {
        self.history.close();
        self.history.keep(0);
    }

    /// Clears the screen. What the primary one showed goes to history.
    pub fn clear(&mut self) {
        self.save_to_history();
        self.erase_rows(0..self.height());
    }

    /// Saves the primary screen, which is about to be emptied.
    pub fn save_to_history(&mut self) {
        if self.primary.is_none() {
            self.page.rows.settle();
            for row in 0..self.page.rows.used() {
                self.page.rows.save(row, &mut self.history);
            }
            self.history.close();
            self.cleared_to = self.history.end();
        }
    }

    /// ICH.
    pub fn insert_cells(&mut self, count: usize) {
        let Cursor { row, column, .. } = self.cursor;
        let count = count.min(self.right_edge(column) - column);
        self.make_way(count);
        self.paint_background(row, column..column + count);
    }

    /// Moves the text from the cursor on `count` columns to the right, which must fit before the margin.
    pub fn make_way(&mut self, count: usize) {
        let Cursor { row, column, .. } = self.cursor;
        let part = column..self.right_edge(column);
        self.page.rows.insert(row, part, count);
        self.touch(row..row + 1);
    }

    /// DCH.
    pub fn delete_cells(&mut self, count: usize) {
        let Cursor { row, column, .. } = self.cursor;
        let right = self.right_edge(column);
        let count = count.min(right - column);
        self.page.rows.delete(row, column..right, count);
        self.paint_background(row, right - count..right);
        self.touch(row..row + 1);
    }

    /// Gives the pen's background to columns that have just been left empty.
    #[inline]
    pub fn paint_background(&mut self, row: usize, columns: Range<usize>) {
        if self.cursor.pen.bg != Color::Default {
            self.erase(row, columns);
        }
    }
}
