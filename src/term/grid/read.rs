//! Reads vt100's cells out as lines, the form of history, reads and frames.
//! A row is read when it is first asked for, and kept until it changes.

use std::ops::Range;

use super::{Grid, Row};
use crate::term::cost;
use crate::term::history::History;
use crate::term::line::{Cell, Line};
use crate::term::style::Style;

impl Grid {
    #[inline]
    pub fn line(&self, row: usize) -> &Line {
        self.rows[row].get_or_read(|known, changed| self.read(row, known, changed))
    }

    #[inline]
    pub fn is_wrapped(&self, row: usize) -> bool {
        self.rows[row].wraps_at.is_some()
    }

    /// No column of a row from this one on shows anything. The row need not be read for that.
    pub fn reach(&self, row: usize) -> usize {
        self.rows[row].reach()
    }

    pub fn copy_rows(&self) -> impl Iterator<Item = Row> {
        (0..self.rows.len()).map(|row| Row {
            line: self.line(row).clone(),
            wrapped: self.is_wrapped(row),
        })
    }

    /// The number of rows down to the last that shows anything.
    pub fn used(&self) -> usize {
        (0..self.rows.len())
            .rfind(|&row| !self.line(row).is_blank())
            .map_or(0, |row| row + 1)
    }

    /// Appends the first `count` rows to `history`.
    pub fn save(&self, count: usize, history: &mut History) {
        for row in 0..count {
            history.push(self.line(row), self.is_wrapped(row));
        }
    }

    /// Appends the rows down to the last that shows anything, or has the cursor.
    pub fn save_used(&self, history: &mut History) {
        self.save(self.used().max(self.cursor.row + 1), history);
    }

    #[inline]
    pub fn cursor_line(&self) -> &Line {
        self.line(self.cursor.row)
    }

    /// A cell of a row that is not in the queue.
    #[inline]
    pub(super) fn vt_cell(&self, row: usize, column: usize) -> &vt100::Cell {
        let is_behind: bool = self.queued > 1 && row < self.region.end;
        let row = if is_behind {
            row + self.queued - 1
        } else {
            row
        };
        let cell = self.vt.screen().cell(row as u16, column as u16);
        cell.expect("the place is on the screen")
    }

    pub(super) fn start_of_cell(&self, row: usize, column: usize) -> usize {
        column - usize::from(self.vt_cell(row, column).is_wide_continuation())
    }

    /// A row of vt100's, which is as `known` outside the `changed` columns.
    fn read(&self, row: usize, known: &Line, changed: Range<usize>) -> Line {
        let mut line = Line::with_room(known.text().len().max(changed.end));
        // A change to one half of a wide character is a change to the other.
        let start = self.start_of_cell(row, changed.start.saturating_sub(1));
        line.append_columns(known, 0..start);
        let (mut column, end) = (start, changed.end.saturating_add(1).min(self.columns));
        self.charge(cost::READ * end.saturating_sub(start) + cost::of_edit(self.columns));
        while column < end {
            let cell = self.vt_cell(row, column);
            let Cell { text, width, style } = self.extras.read(cell);
            // Blanks are added only once text follows them.
            if cell.has_contents() || style != Style::PLAIN {
                line.pad(column, Style::PLAIN);
                line.push_cells(text, width, style);
            }
            column += width;
        }
        if column < known.width() {
            line.pad(column, Style::PLAIN);
            line.append_columns(known, column..known.width());
        }
        line.pad(self.rows[row].wraps_at.unwrap_or(0), Style::PLAIN);
        line
    }
}
