//! Synchronized output. While an update is open, the screen as it was stands in for the real one.
//! An update that ends in the output that began it is never seen, and so needs no copy.

use memchr::memmem;

use super::grid::Grid;
use super::{Mode, Term, cost};

/// How the sequence that ends an update usually ends.
pub(super) const END: &[u8] = b"2026l";

/// `output` up to an update that it leaves open, unless that is at its start. Fed together with
/// the output that follows, the update will most often need no copy.
pub fn before_open_update(output: &str) -> &str {
    match memmem::find_iter(output.as_bytes(), b"\x1b[?2026").last() {
        Some(at @ 1..) if memmem::find(&output.as_bytes()[at..], END).is_none() => &output[..at],
        _ => output,
    }
}

pub(super) enum Update {
    /// No copy has been made. It is never left so between feeds.
    Begun,
    Copied {
        grid: Box<Grid>,
        is_cursor_visible: bool,
    },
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
        let grid = &self.screen.grid;
        grid.charge(self.screen.height() * cost::SEQUENCE);
        self.update = Some(Update::Copied {
            grid: Box::new(Grid::new(self.size(), grid.copy_rows(), grid.cursor())),
            is_cursor_visible: self.is_cursor_visible(),
        });
    }

    /// The screen as it should be seen now.
    pub(super) fn shown(&self) -> &Grid {
        match &self.update {
            Some(Update::Copied { grid, .. }) => grid,
            _ => &self.screen.grid,
        }
    }

    pub fn is_cursor_visible(&self) -> bool {
        match self.update {
            Some(Update::Copied {
                is_cursor_visible, ..
            }) => is_cursor_visible,
            _ => self.modes().has(Mode::SHOW_CURSOR),
        }
    }

    /// Closes the open update, as the program does or because it took too long.
    pub fn end_update(&mut self) {
        if let Some(Update::Copied { .. }) = self.update.take() {
            self.screen.grid.damage_all();
        }
    }

    /// A number that names the open update.
    pub fn open_update(&self) -> Option<u64> {
        self.update.as_ref().map(|_| self.updates)
    }
}
