//! Left and right margins, which `xterm-256color` claims and editors use to scroll one side of a split.

use std::ops::Range;

use super::line::Line;
use super::modes::Mode;
use super::screen::Screen;
use super::style::Style;

impl Screen {
    /// DECSLRM.
    pub fn set_margins(&mut self, columns: Range<usize>) {
        let columns = columns.start..columns.end.min(self.columns());
        if columns.len() > 1 {
            self.margins = (columns.len() < self.columns()).then_some(columns);
            self.go(0, 0);
        }
    }

    /// Where text that starts at `column` wraps, and edits there end.
    #[inline]
    pub fn right_edge(&self, column: usize) -> usize {
        self.margins
            .as_ref()
            .map(|margins| margins.end)
            .filter(|&end| column < end)
            .unwrap_or(self.columns())
    }

    /// The column that cursor addressing counts from.
    pub fn origin_column(&self) -> usize {
        self.margins
            .as_ref()
            .filter(|_| self.modes.has(Mode::ORIGIN))
            .map_or(0, |margins| margins.start)
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        let left = self.margins.as_ref().map_or(0, |margins| margins.start);
        self.go_column(if self.cursor.column < left { 0 } else { left });
    }

    /// Moves what is between the margins, from row `from` to the region's end, down by `count` rows or up.
    pub fn shift_between(&mut self, margins: &Range<usize>, from: usize, count: isize) {
        let rows = from..self.region.end;
        let slices: Vec<Line> = rows
            .clone()
            .map(|row| self.slice(row, margins.clone()))
            .collect();
        for (index, row) in rows.enumerate() {
            match index
                .checked_add_signed(-count)
                .and_then(|source| slices.get(source))
            {
                Some(slice) => self.restore(row, margins.start, slice),
                None => self.erase(row, margins.clone()),
            }
        }
    }

    /// Runs an edit that shifts the rest of the cursor's row, and puts back what lies past the right margin.
    pub fn sparing_the_margin(&mut self, edit: impl FnOnce(&mut Self)) {
        let (row, right) = (self.cursor.row, self.right_edge(self.cursor.column));
        let beyond = (right < self.columns()).then(|| self.slice(row, right..self.columns()));
        edit(self);
        beyond.inspect(|beyond| self.restore(row, right, beyond));
    }

    fn slice(&mut self, row: usize, columns: Range<usize>) -> Line {
        let mut slice = Line::default();
        slice.append_columns(self.page.rows.line(row), columns.clone());
        slice.pad(columns.len(), Style::PLAIN);
        slice
    }

    fn restore(&mut self, row: usize, mut column: usize, slice: &Line) {
        for (text, style) in slice.runs() {
            let width = super::width::of_cells(text);
            self.page.rows.put(row, column, text, width, style);
            column += width;
        }
        self.touch(row..row + 1);
    }
}
