//! Resizing. The primary screen passes through history and is wrapped afresh;
//! the alternate screen is cropped, and its program repaints it.

use std::collections::VecDeque;

use super::history::History;
use super::line::Line;
use super::rows::Rows;
use super::screen::{Cursor, Page, Saved, Screen};
use crate::geometry::Position;
use crate::geometry::Size;

const MAX_SPILLED: u64 = 1000;

impl Screen {
    pub fn resize(&mut self, size: Size) {
        let before = self.history.next().0;
        if let Some((page, cursor)) = self.primary.take() {
            self.primary = Some(self.reflow(page, cursor, size));
            self.crop(size);
        } else {
            let page = std::mem::replace(&mut self.page, Page::new(Size::new(2, 1)));
            (self.page, self.cursor) = self.reflow(page, self.cursor, size);
        }
        self.spilled = (self.spilled as u64 + self.history.next().0)
            .saturating_sub(before)
            .min(MAX_SPILLED) as usize;
        let old_columns = self.tab_stops.len();
        self.tab_stops
            .extend((old_columns..size.columns.into()).map(|column| column % 8 == 0));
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

    fn reflow(&mut self, old: Page, cursor: Cursor, size: Size) -> (Page, Cursor) {
        let (columns, height) = (usize::from(size.columns), usize::from(size.rows));
        let saved = old.saved.map(|saved| saved.cursor.within(self.size));
        let mut places = [cursor, saved.unwrap_or(cursor)]
            .map(|cursor| position(&self.history, &old.rows, cursor));
        for row in 0..if old.below.is_empty() {
            old.rows.used().max(cursor.row + 1)
        } else {
            self.height()
        } {
            old.rows.save(row, &mut self.history);
        }
        old.below
            .iter()
            .for_each(|(line, wrapped)| self.history.push(line, *wrapped));
        let lines = self.take_lines(&mut places, size);
        let mut rows: Vec<(Line, bool)> = Vec::new();
        let mut found = [(0, 0); 2];
        for (number, mut line) in lines {
            if number == places[0].line {
                line.pad(places[0].column, Default::default());
            }
            let mut start = Position::start_of(number);
            for piece in line.wrap(columns) {
                for (place, found) in places
                    .iter()
                    .zip(&mut found)
                    .filter(|(place, _)| start <= **place)
                {
                    *found = (
                        rows.len(),
                        if place.line == number {
                            place.column - start.column
                        } else {
                            0
                        },
                    );
                }
                start.column += piece.width();
                rows.push((piece, start.column < line.width()));
            }
        }
        let top = rows.len().saturating_sub(height).min(found[0].0);
        let mut page = Page::new(size);
        for (index, (line, wrapped)) in rows.into_iter().enumerate() {
            match index.checked_sub(top) {
                None => self.history.push(&line, wrapped),
                Some(row) if row < height => page.rows.set(row, line, wrapped),
                Some(_) => page.below.push((line, wrapped)),
            }
        }
        let moved = |cursor: Cursor, (row, column): (usize, usize)| {
            Cursor {
                row: row.saturating_sub(top),
                column: column.min(columns - 1),
                wrap_pending: column == columns,
                ..cursor
            }
            .within(size)
        };
        page.saved = old.saved.map(|saved| Saved {
            cursor: moved(saved.cursor, found[1]),
            ..saved
        });
        (page, moved(cursor, found[0]))
    }

    /// Takes from history, with their numbers, the lines from the cursor's on and enough more to fill the screen.
    /// Pieces of one line are joined, and `places` follow.
    fn take_lines(&mut self, places: &mut [Position; 2], size: Size) -> VecDeque<(u64, Line)> {
        let (mut lines, mut rows) = (VecDeque::<(u64, Line)>::new(), 0);
        while self.history.end()
            > if rows < usize::from(size.rows) {
                self.cleared_to
            } else {
                places[0].line
            }
            && let Some((mut line, continued)) = self.history.pop()
        {
            let (number, width) = (self.history.end(), line.width());
            rows += (width / usize::from(size.columns)).max(usize::from(!continued));
            if let Some((next, rest)) = lines.pop_front_if(|_| continued) {
                line.append(&rest);
                for place in places.iter_mut().filter(|place| place.line == next) {
                    *place = Position {
                        line: number,
                        column: width + place.column,
                    };
                }
            }
            lines.push_front((number, line));
        }
        lines
    }
}

/// Where `cursor` is in the text that `history` and `rows` make together.
pub(super) fn position(history: &History, rows: &Rows, cursor: Cursor) -> Position {
    let (mut line, mut extent) = history.next();
    for row in 0..cursor.row {
        let longer = rows
            .is_wrapped(row)
            .then(|| extent.after(rows.line(row), true))
            .flatten();
        line += u64::from(longer.is_none());
        extent = longer.unwrap_or_default();
    }
    Position {
        line,
        column: extent.columns + cursor.column + usize::from(cursor.wrap_pending),
    }
}
