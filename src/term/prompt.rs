//! Keeps a shell's prompt through a change of width. A shell redraws it by going up as many rows as
//! it had, so wrapping it afresh would leave a stale copy, or have the shell erase the output above.

use std::ops::RangeInclusive;

use super::{Style, Term};
use crate::geometry::{Point, Position};

impl Term {
    /// Makes each row that the shell is about to redraw a line of its own, no wider than `columns`.
    pub(super) fn crop_prompt(&mut self, columns: usize) {
        let Some(rows) = self.rows_to_be_redrawn() else {
            return;
        };
        let screen = &mut self.screen;
        screen.part_from_above(*rows.start());
        for row in rows {
            screen.grid.unwrap(row);
            screen.erase(row, columns..screen.columns(), Style::PLAIN);
        }
        screen.go_column(screen.cursor().column.min(columns - 1));
    }

    /// The rows of the prompt and what is typed at it. If other lines have come between the prompt
    /// and the cursor, they may be a background job's output, and only the cursor's line counts.
    fn rows_to_be_redrawn(&self) -> Option<RangeInclusive<usize>> {
        let prompt = self.marks.waiting()?;
        if !self.marks.are_own() || prompt.entered || self.is_alternate() {
            return None;
        }
        let (mut top, mut bottom) = (self.screen.cursor().row, self.screen.cursor().row);
        let input_row = self.row_of(prompt.input?);
        while top > input_row && self.runs_on(top - 1) {
            top -= 1;
        }
        while bottom + 1 < self.screen.height() && self.runs_on(bottom) {
            bottom += 1;
        }
        if top <= input_row {
            top = top.min(self.row_of(prompt.start));
        }
        Some(top..=bottom)
    }

    /// Whether a row's text goes on in the next. Line editors often fill a row and go down by themselves.
    fn runs_on(&self, row: usize) -> bool {
        self.is_wrapped(row) || self.row(row).width() == self.screen.columns()
    }

    /// The row that shows a place, or the first if it has scrolled away.
    fn row_of(&self, place: Position) -> usize {
        let start_of = |row: u16| self.position_of(Point { row, column: 0 });
        let rows: Vec<u16> = (0..self.size().rows).collect();
        rows.partition_point(|&row| start_of(row) <= place)
            .saturating_sub(1)
    }
}
