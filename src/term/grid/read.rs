//! Reads vt100's cells out as lines, the form of history, reads and frames.
//! A row is read when it is first asked for, and kept until it changes.

use super::{Grid, Row};
use crate::term::history::History;
use crate::term::line::{Cell, Line};
use crate::term::style::Style;

impl Grid {
    #[inline]
    pub fn row(&self, row: usize) -> &Row {
        self.rows[row].get_or_init(|| self.read(self.vt_row(row)))
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        (0..self.rows.len()).map(|row| self.row(row))
    }

    #[inline]
    pub fn is_wrapped(&self, row: usize) -> bool {
        match self.rows[row].get() {
            Some(row) => row.wrapped,
            None => self.vt.screen().row_wrapped(self.vt_row(row) as u16),
        }
    }

    /// The number of rows down to the last that shows anything.
    pub fn used(&self) -> usize {
        (0..self.rows.len())
            .rfind(|&row| !self.row(row).line.is_blank())
            .map_or(0, |row| row + 1)
    }

    /// Appends the first `count` rows to `history`.
    pub fn save(&self, count: usize, history: &mut History) {
        for row in self.rows().take(count) {
            history.push(&row.line, row.wrapped);
        }
    }

    /// Appends the rows down to the last that shows anything, or has the cursor.
    pub fn save_used(&self, history: &mut History) {
        self.save(self.used().max(self.cursor.row + 1), history);
    }

    /// Whether the cursor's row shows nothing from the cursor on.
    #[inline]
    pub fn is_blank_ahead(&self) -> bool {
        let (row, column) = (self.cursor.row, self.cursor.column);
        if let Some(Row { line, .. }) = self.rows[row].get() {
            return line.width() - line.trailing_blanks() <= column;
        }
        let row = self.vt_row(row);
        (self.start_of_cell(row, column)..self.end_of_row(row)).all(|column| {
            let Cell { text, style, .. } = self.extras.read(self.vt_cell(row, column));
            text.trim_ascii().is_empty() && style == Style::PLAIN
        })
    }

    /// The cell over a column of the cursor's row, and the column at which it starts.
    pub fn cell_at(&mut self, column: usize) -> (usize, Cell<'_>) {
        self.play_queue();
        let start = self.start_of_cell(self.cursor.row, column);
        let cell = self.extras.read(self.vt_cell(self.cursor.row, start));
        let text = if cell.text.is_empty() { " " } else { cell.text };
        (start, Cell { text, ..cell })
    }

    /// Where vt100 has a row that is not in the queue.
    fn vt_row(&self, row: usize) -> usize {
        row + self.queued.saturating_sub(1)
    }

    #[inline]
    pub(super) fn vt_cell(&self, row: usize, column: usize) -> &vt100::Cell {
        let cell = self.vt.screen().cell(row as u16, column as u16);
        cell.expect("the place is on the screen")
    }

    pub(super) fn start_of_cell(&self, row: usize, column: usize) -> usize {
        column - usize::from(self.vt_cell(row, column).is_wide_continuation())
    }

    /// The column after the last that has text or a background.
    fn end_of_row(&self, row: usize) -> usize {
        self.charge(self.columns);
        let is_written = |&column: &usize| {
            let cell = self.vt_cell(row, column);
            cell.has_contents() || cell.bgcolor() != vt100::Color::Default
        };
        let last = (0..self.columns).rfind(is_written);
        last.map_or(0, |column| column + 1)
    }

    fn read(&self, row: usize) -> Row {
        let wrapped = self.vt.screen().row_wrapped(row as u16);
        let end = if wrapped {
            self.columns
        } else {
            self.end_of_row(row)
        };
        let mut line = Line::with_room(end);
        while line.width() < end {
            let Cell { text, width, style } = self.extras.read(self.vt_cell(row, line.width()));
            match text {
                // The column that a wide character left is no space in the line.
                "" if line.width() + 1 == self.columns => break,
                "" => line.push_cells(" ", width, style),
                _ => line.push_cells(text, width, style),
            }
        }
        self.charge(2 * end);
        Row { line, wrapped }
    }
}
