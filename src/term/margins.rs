//! Left and right margins, which `xterm-256color` claims and editors use to scroll one side of a split.

use std::ops::Range;

use super::modes::Mode;
use super::screen::Screen;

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
}
