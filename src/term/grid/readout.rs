//! What has been read of one of vt100's rows. Asking for a cell is slow, so only the columns that
//! vt100 has changed since are read again.

use std::cell::OnceCell;
use std::ops::Range;

use super::Row;
use crate::term::line::Line;

#[derive(Default)]
pub struct Readout {
    /// The row as it was last read or queued.
    known: Row,
    /// The columns that may have changed since, or `None` if nothing has, its wrapping included.
    changed: Option<Range<usize>>,
    /// The row as it is now, once that has been asked for.
    fresh: OnceCell<Row>,
    /// vt100 has had text for the row that is not ASCII.
    pub may_be_wide: bool,
}

impl Readout {
    pub fn of(known: Row) -> Self {
        Self {
            may_be_wide: !known.line.is_ascii(),
            known,
            ..Self::default()
        }
    }

    /// The row, unless it has to be read.
    #[inline]
    pub fn get(&self) -> Option<&Row> {
        match self.changed {
            None => Some(&self.known),
            Some(_) => self.fresh.get(),
        }
    }

    /// The row. `read` is given the last that was known of it, and the columns to read again.
    #[inline]
    pub fn get_or_read(&self, read: impl FnOnce(&Row, Range<usize>) -> Row) -> &Row {
        match self.changed.clone() {
            None => &self.known,
            Some(columns) => self.fresh.get_or_init(|| read(&self.known, columns)),
        }
    }

    /// The row that was last read.
    #[inline]
    pub fn last_read(&mut self) -> &mut Row {
        if let Some(fresh) = self.fresh.take() {
            (self.known, self.changed) = (fresh, None);
        }
        &mut self.known
    }

    /// No column from this one on has text or a background.
    #[inline]
    pub fn reach(&self) -> usize {
        match (self.get(), &self.changed) {
            (None, Some(columns)) => self.known.line.width().max(columns.end),
            (row, _) => row.unwrap_or(&self.known).line.width(),
        }
    }

    #[inline]
    pub fn change(&mut self, columns: Range<usize>) {
        self.last_read();
        self.changed = Some(match self.changed.take() {
            Some(old) if columns.is_empty() => old,
            Some(old) if !old.is_empty() => old.start.min(columns.start)..old.end.max(columns.end),
            _ => columns,
        });
    }

    /// Takes note that the row is empty, and gives its line.
    #[inline]
    pub fn clear(&mut self) -> &mut Line {
        self.last_read().line.clear();
        (self.known.wrapped, self.changed, self.may_be_wide) = (false, None, false);
        &mut self.known.line
    }
}
