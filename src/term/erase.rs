//! Erasing, and inserting and deleting within a row. vt100 gets the program's `sequence`, and then
//! what it lacks: the right margin, and the pen's background in the columns that are left empty.

use std::ops::Range;

use super::grid::Cursor;
use super::screen::{Below, Screen};
use super::sequence::csi;
use super::style::{Color, Style};

impl Screen {
    /// Does `work` with the cursor elsewhere.
    pub fn at(&mut self, row: usize, column: usize, work: impl FnOnce(&mut Self)) {
        let cursor = self.cursor();
        if (cursor.row, cursor.column) == (row, column) {
            return work(self);
        }
        self.grid.go(Cursor::at(row, column));
        work(self);
        self.grid.go(cursor);
    }

    /// Hands over a sequence that edits the cursor's row, from the cursor on.
    pub fn edit_row(&mut self, sequence: &[u8], pen: Style) {
        let Cursor { row, column, .. } = self.cursor();
        self.grid.edit(sequence, row..row + 1, column, pen);
    }

    pub fn erase(&mut self, row: usize, columns: Range<usize>, pen: Style) {
        if !columns.is_empty() {
            let sequence = csi(&[columns.len()], b'X');
            self.at(row, columns.start, |screen| screen.edit_row(&sequence, pen));
        }
    }

    /// Gives the pen's background to columns that have just been left empty.
    #[inline]
    pub fn paint_background(&mut self, row: usize, columns: Range<usize>) {
        if self.has_background() {
            self.erase(row, columns, self.pen.style);
        }
    }

    #[inline]
    pub fn has_background(&self) -> bool {
        self.pen.style.bg != Color::Default
    }

    pub fn erase_in_line(&mut self, part: u16, sequence: &[u8]) {
        let row = self.cursor().row;
        match part {
            0 if self.cursor().wrap_pending => {}
            // Compilers and grep end each colour so, and their lines can stay in the queue.
            0 if self.grid.is_at_end_of_queue() && !self.has_background() => {}
            0 => self.edit_row(sequence, self.pen.style),
            1 | 2 => self.grid.edit(sequence, row..row + 1, 0, self.pen.style),
            _ => {}
        }
    }

    pub fn erase_in_display(&mut self, part: u16, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        match part {
            0 if (row, column) != (0, 0) => self.erase_from(row, sequence),
            1 => self.grid.edit(sequence, 0..row + 1, 0, self.pen.style),
            0 | 2 => {
                self.save_to_history();
                self.erase_from(0, sequence);
            }
            3 if self.primary.is_none() => self.clear_history(),
            _ => {}
        }
    }

    pub fn erase_all(&mut self) {
        self.erase_from(0, b"\x1b[2J");
    }

    fn erase_from(&mut self, row: usize, sequence: &[u8]) {
        if self.primary.is_none() {
            self.below = Below::default();
        }
        self.grid
            .edit(sequence, row..self.height(), 0, self.pen.style);
    }

    pub fn clear_history(&mut self) {
        self.history.close();
        self.history.keep(0, |_| false);
    }

    /// Saves the primary screen, which is about to be emptied.
    pub fn save_to_history(&mut self) {
        if self.primary.is_none() {
            self.grid.save(self.grid.used(), &mut self.history);
            self.history.close();
            self.cleared_to = self.history.end();
        }
    }

    /// ICH.
    pub fn insert_cells(&mut self, count: usize, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        let count = count.min(self.right_edge(column) - column);
        self.make_way(count, sequence);
        self.paint_background(row, column..column + count);
    }

    /// Moves the text from the cursor on `count` columns to the right, which must fit before the margin.
    pub fn make_way(&mut self, count: usize, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        let (right, pen) = (self.right_edge(column), self.pen.style);
        if right == self.columns() {
            return self.grid.insert(count, sequence, pen);
        }
        // What lies beyond the margin goes left now, and so ends up where it was.
        let delete = csi(&[count], b'P');
        self.at(row, right - count, |screen| screen.edit_row(&delete, pen));
        self.grid.insert(count, &csi(&[count], b'@'), pen);
    }

    /// DCH.
    pub fn delete_cells(&mut self, count: usize, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        let (right, pen) = (self.right_edge(column), self.pen.style);
        let count = count.min(right - column);
        if right == self.columns() {
            self.edit_row(sequence, pen);
        } else {
            self.edit_row(&csi(&[count], b'P'), pen);
            let insert = csi(&[count], b'@');
            self.at(row, right - count, |screen| {
                screen.grid.insert(count, &insert, pen)
            });
        }
        self.paint_background(row, right - count..right);
    }
}
