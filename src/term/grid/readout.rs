//! What has been read of one of vt100's rows. Asking for a cell is slow, so only the columns that
//! vt100 has changed since are read again.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Row, widen};
use crate::term::line::Line;

#[derive(Default)]
pub struct Readout {
    /// The row as it was last read or queued.
    known: Line,
    /// The columns that may have changed since.
    changed: Range<usize>,
    /// The row as it is now, once that has been asked for.
    fresh: OnceCell<Line>,
    /// vt100 has had text for the row that is not ASCII.
    pub may_be_wide: bool,
    /// The column at which its text goes on in the next row. A wide character may leave one over.
    pub wraps_at: Option<usize>,
}

impl Readout {
    pub fn of(Row { line, wrapped }: Row) -> Self {
        Self {
            wraps_at: wrapped.then_some(line.width()),
            known: line,
            ..Self::default()
        }
    }

    /// The row. `read` is given the last that was known of it, and the columns to read again.
    #[inline]
    pub fn get_or_read(&self, read: impl FnOnce(&Line, Range<usize>) -> Line) -> &Line {
        if self.changed.is_empty() {
            return &self.known;
        }
        self.fresh
            .get_or_init(|| read(&self.known, self.changed.clone()))
    }

    /// The row that was last read.
    #[inline]
    pub fn last_read(&mut self) -> &mut Line {
        if self.fresh.get().is_some() {
            (self.known, self.changed) = (self.fresh.take().unwrap_or_default(), 0..0);
        }
        &mut self.known
    }

    /// No column from this one on has text or a background.
    #[inline]
    pub fn reach(&self) -> usize {
        let at_most = || self.known.width().max(self.changed.end);
        self.fresh.get().map_or_else(at_most, Line::width)
    }

    #[inline]
    pub fn change(&mut self, columns: Range<usize>) {
        self.last_read();
        if !columns.is_empty() {
            widen(&mut self.changed, columns);
        }
    }

    /// Takes note that the row is empty, and gives its line.
    #[inline]
    pub fn clear(&mut self) -> &mut Line {
        self.last_read().clear();
        (self.wraps_at, self.changed, self.may_be_wide) = (None, 0..0, false);
        &mut self.known
    }
}
