//! Erasing, and inserting and deleting within a row. vt100 gets the program's `sequence`, and then
//! what it lacks: the right margin, and the pen's background in the columns that are left empty.

use std::ops::Range;

use super::grid::{Cursor, Grid};
use super::screen::{Below, Screen};
use super::sequence::csi;
use super::style::{Color, Style};

impl Screen {
    /// Does `work` with the cursor elsewhere.
    fn at(&mut self, row: usize, column: usize, work: impl FnOnce(&mut Grid)) {
        let cursor = self.cursor();
        if (cursor.row, cursor.column) == (row, column) {
            return work(&mut self.grid);
        }
        self.grid.go(Cursor::at(row, column));
        work(&mut self.grid);
        self.grid.go(cursor);
    }

    /// Hands over a sequence that erases `columns` of the cursor's row.
    pub fn erase_in_row(&mut self, columns: Range<usize>, sequence: &[u8]) {
        let row = self.cursor().row;
        self.grid
            .erase(sequence, row..row + 1, columns, self.pen.style);
    }

    pub fn erase(&mut self, row: usize, columns: Range<usize>, pen: Style) {
        if !columns.is_empty() {
            let sequence = csi(&[columns.len()], b'X');
            self.at(row, columns.start, |grid| {
                grid.erase(&sequence, row..row + 1, columns, pen)
            });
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

    /// The columns of the cursor's row that EL or ED erases: from the cursor on, up to it, or all.
    fn columns_in(&self, part: u16) -> Range<usize> {
        match part {
            0 => self.cursor().column..self.columns(),
            1 => 0..self.cursor().column + 1,
            _ => 0..self.columns(),
        }
    }

    pub fn erase_in_line(&mut self, part: u16, sequence: &[u8]) {
        if matches!(part, 1 | 2) || part == 0 && !self.cursor().wrap_pending {
            self.erase_in_row(self.columns_in(part), sequence);
        }
    }

    pub fn erase_in_display(&mut self, part: u16, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        let columns = self.columns_in(part);
        match part {
            0 if (row, column) != (0, 0) => self.erase_from(row, columns, sequence),
            1 => self
                .grid
                .erase(sequence, 0..row + 1, columns, self.pen.style),
            0 | 2 => {
                self.save_to_history();
                self.erase_from(0, columns, sequence);
            }
            3 if self.primary.is_none() => self.clear_history(),
            _ => {}
        }
    }

    pub fn erase_all(&mut self) {
        self.erase_from(0, 0..self.columns(), b"\x1b[2J");
    }

    fn erase_from(&mut self, row: usize, columns: Range<usize>, sequence: &[u8]) {
        if self.primary.is_none() {
            self.below = Below::default();
        }
        self.grid
            .erase(sequence, row..self.height(), columns, self.pen.style);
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
        let right = self.right_edge(column);
        if right == self.columns() {
            return self.grid.shift(sequence, count);
        }
        // What lies beyond the margin goes left now, and so ends up where it was.
        self.at(row, right - count, |grid| {
            grid.shift(&csi(&[count], b'P'), 0)
        });
        self.grid.shift(&csi(&[count], b'@'), count);
    }

    /// DCH.
    pub fn delete_cells(&mut self, count: usize, sequence: &[u8]) {
        let Cursor { row, column, .. } = self.cursor();
        let right = self.right_edge(column);
        let count = count.min(right - column);
        if right == self.columns() {
            self.grid.shift(sequence, 0);
        } else {
            self.grid.shift(&csi(&[count], b'P'), 0);
            self.at(row, right - count, |grid| {
                grid.shift(&csi(&[count], b'@'), count)
            });
        }
        self.paint_background(row, right - count..right);
    }
}
