//! Resizing. The primary screen passes through history and is wrapped afresh;
//! the alternate screen is cropped, and its program repaints it.

use super::history::{History, Position};
use super::line::Line;
use super::rows::Rows;
use super::screen::{Cursor, Screen};
use crate::geometry::Size;

impl Screen {
    pub fn resize(&mut self, size: Size) {
        if let Some((mut page, mut cursor)) = self.primary.take() {
            self.reflow(&mut page.rows, &mut cursor, size);
            self.primary = Some((page, cursor));
            self.crop(size);
        } else {
            let (mut rows, mut cursor) =
                (std::mem::replace(&mut self.page.rows, Rows::new(Size::new(2, 1))), self.cursor);
            self.reflow(&mut rows, &mut cursor, size);
            (self.page.rows, self.cursor) = (rows, cursor);
        }
        let old_columns = self.tab_stops.len();
        self.tab_stops.extend((old_columns..size.columns.into()).map(|column| column % 8 == 0));
        self.size = size;
        (self.region, self.margins) = (0..self.height(), None);
        self.damage = 0..self.height();
    }

    fn crop(&mut self, size: Size) {
        let skipped = (self.cursor.row + 1).saturating_sub(size.rows.into());
        let mut rows = Rows::new(size);
        for row in 0..(self.height() - skipped).min(size.rows.into()) {
            let mut line = Line::default();
            line.append_columns(self.page.rows.line(row + skipped), 0..size.columns.into());
            rows.set(row, line, false);
        }
        self.page.rows = rows;
        self.cursor = self.cursor.within(size);
    }

    fn reflow(&mut self, rows: &mut Rows, cursor: &mut Cursor, size: Size) {
        let at = self.displaced.take().unwrap_or_else(|| position(&self.history, rows, *cursor));
        for row in 0..rows.used().max(cursor.row + 1) {
            rows.save(row, &mut self.history);
        }
        let (columns, height) = (usize::from(size.columns), usize::from(size.rows));
        // Bottom first: each row, whether it is wrapped, and where it starts.
        let mut taken: Vec<(Line, bool, Position)> = Vec::new();
        while taken.len() < height
            && self.history.end() > self.cleared_to
            && let Some((mut line, continued)) = self.history.pop()
        {
            let mut start = Position::start_of(self.history.end());
            if start.line == at.line {
                line.pad(at.column, Default::default());
            }
            let pieces = line.wrap(columns);
            let (count, bottom) = (pieces.len(), taken.len());
            for (index, piece) in pieces.into_iter().enumerate() {
                let width = piece.width();
                if count - index > height - bottom {
                    self.history.push(&piece, true);
                } else {
                    taken.insert(bottom, (piece, continued || index + 1 < count, start));
                }
                start.column += width;
            }
        }
        *rows = Rows::new(size);
        (cursor.row, cursor.column, cursor.wrap_pending) = (0, 0, false);
        self.displaced = Some(at);
        for (row, (line, wrapped, start)) in taken.into_iter().rev().enumerate() {
            if start.line == at.line && start <= at {
                let column = at.column - start.column;
                (cursor.row, cursor.column, cursor.wrap_pending) = (row, column.min(columns - 1), column >= columns);
                self.displaced = None;
            }
            rows.set(row, line, wrapped);
        }
    }
}

/// Where `cursor` is in the text that `history` and `rows` make together.
pub(super) fn position(history: &History, rows: &mut Rows, cursor: Cursor) -> Position {
    let (mut line, mut extent) = history.next();
    for row in 0..cursor.row {
        let longer = rows.is_wrapped(row).then(|| extent.after(rows.line(row), true)).flatten();
        line += u64::from(longer.is_none());
        extent = longer.unwrap_or_default();
    }
    Position { line, column: extent.columns + cursor.column + usize::from(cursor.wrap_pending) }
}
