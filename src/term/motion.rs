//! Moves of the cursor that vt100 lacks, or ends elsewhere than xterm does: tab stops, origin mode,
//! reverse wrap, and left and right margins. Each becomes a move that it has.

use std::ops::Range;

use super::grid::Cursor;
use super::modes::Mode;
use super::screen::Screen;
use super::sequence::csi;

impl Screen {
    /// The rows that cursor addressing counts in.
    pub fn addressed(&self) -> Range<usize> {
        if self.modes.has(Mode::ORIGIN) {
            self.grid.region()
        } else {
            0..self.height()
        }
    }

    /// The column that cursor addressing counts from.
    pub fn origin_column(&self) -> usize {
        self.margins
            .as_ref()
            .filter(|_| self.modes.has(Mode::ORIGIN))
            .map_or(0, |margins| margins.start)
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

    /// CUP, from the origin.
    pub fn go(&mut self, row: usize, column: usize) {
        let rows = self.addressed();
        let row = (rows.start + row).min(rows.end - 1);
        let cursor = Cursor::at(row, self.origin_column() + column);
        self.grid.go(cursor.within(self.size));
    }

    pub fn go_column(&mut self, column: usize) {
        let cursor = Cursor::at(self.cursor().row, column);
        self.grid.go(cursor.within(self.size));
    }

    /// CUU. From below the scroll region, vt100 would not stop at its top.
    pub fn up(&mut self, count: usize, sequence: &[u8]) {
        match self.cursor().row.checked_sub(self.grid.region().start) {
            Some(room @ 1..) if room < count => self.grid.send_move(&csi(&[room], b'A')),
            _ => self.grid.send_move(sequence),
        }
    }

    /// CUD. From above the scroll region, vt100 would not stop at its bottom.
    pub fn down(&mut self, count: usize, sequence: &[u8]) {
        match self.grid.region().end.checked_sub(self.cursor().row + 1) {
            Some(room @ 1..) if room < count => self.grid.send_move(&csi(&[room], b'B')),
            _ => self.grid.send_move(sequence),
        }
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        match &self.margins {
            Some(margins) if self.cursor().column >= margins.start => self.go_column(margins.start),
            _ => self.grid.carriage_return(),
        }
    }

    pub fn backspace(&mut self) {
        let Cursor { row, column, .. } = self.cursor();
        if column == 0
            && row > 0
            && self.modes.has(Mode::REVERSE_WRAP)
            && self.grid.is_wrapped(row - 1)
        {
            return self.grid.go(Cursor::at(row - 1, self.columns() - 1));
        }
        self.grid.send_move(b"\x08");
    }

    pub fn next_tab_stop(&self, count: usize) -> usize {
        let ahead = self.cursor().column + 1..self.columns();
        let mut stops = ahead.filter(|&column| self.tab_stops[column]);
        stops.nth(count - 1).unwrap_or(self.columns() - 1)
    }

    pub fn tab(&mut self, count: usize) {
        if !self.cursor().wrap_pending {
            self.go_column(self.next_tab_stop(count));
        }
    }

    pub fn tab_back(&mut self, count: usize) {
        let mut stops = (0..self.cursor().column).filter(|&column| self.tab_stops[column]);
        let stop = stops.nth_back(count - 1);
        self.go_column(stop.unwrap_or(0));
    }

    /// DECSTBM.
    pub fn set_region(&mut self, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(self.height());
        if rows.len() > 1 || rows == (0..self.height()) {
            self.grid.set_region(rows);
            self.go(0, 0);
        }
    }

    /// DECSLRM, which `xterm-256color` claims and editors use to scroll one side of a split.
    pub fn set_margins(&mut self, columns: Range<usize>) {
        let columns = columns.start..columns.end.min(self.columns());
        if columns.len() > 1 {
            self.margins = (columns.len() < self.columns()).then_some(columns);
            self.go(0, 0);
        }
    }
}
