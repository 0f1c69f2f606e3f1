//! Synchronized output. While an update is open, the screen as it was stands in for the real one.
//! An update that ends in the output that began it is never seen, and so needs no copy.

use super::row::RowText;
use super::{Term, cost};
use crate::geometry::Point;

/// The usual way to end an update.
pub(super) const END: &[u8] = b"\x1b[?2026l";

pub(super) enum Update {
    /// No copy has been made. It is never left so between feeds.
    Begun,
    Copied(Snapshot),
}

pub(super) struct Snapshot {
    pub rows: Vec<RowText>,
    pub cursor: Point,
    pub cursor_visible: bool,
}

impl Term {
    pub(super) fn begin_update(&mut self) {
        if self.update.is_none() {
            self.update = Some(Update::Begun);
            self.updates += 1;
        }
    }

    #[inline]
    pub(super) fn update_lacks_copy(&self) -> bool {
        matches!(self.update, Some(Update::Begun))
    }

    /// Keeps the screen as it is now, if an update is open and has no copy yet.
    pub(super) fn copy_screen_for_update(&mut self) {
        if !self.update_lacks_copy() {
            return;
        }
        self.screen.page.rows.settle();
        let mut rows = std::mem::take(&mut self.spare_rows);
        rows.resize_with(self.screen.height(), RowText::default);
        for (index, row) in rows.iter_mut().enumerate() {
            row.line.clone_from(self.row(index));
            row.wrapped = self.is_wrapped(index);
            self.screen.cost += cost::ROW + cost::of_edit(row.line.width());
        }
        self.update = Some(Update::Copied(Snapshot {
            rows,
            cursor: self.cursor(),
            cursor_visible: self.is_cursor_visible(),
        }));
    }

    /// What stands in for the screen.
    pub(super) fn shown(&self) -> Option<&Snapshot> {
        match &self.update {
            Some(Update::Copied(shown)) => Some(shown),
            _ => None,
        }
    }

    /// Closes the open update, as the program does or because it took too long.
    pub fn end_update(&mut self) {
        if let Some(Update::Copied(shown)) = self.update.take() {
            self.spare_rows = shown.rows;
            self.screen.touch(0..self.screen.height());
        }
    }

    /// A number that names the open update.
    pub fn open_update(&self) -> Option<u64> {
        self.update.as_ref().map(|_| self.updates)
    }
}
