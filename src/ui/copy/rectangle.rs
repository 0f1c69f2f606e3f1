//! A selection of the same columns in several rows. The rows are those on the screen, so each
//! row of a wrapped line gives its own part.

use std::ops::{Range, RangeInclusive};

use super::{CopyMode, Unit};
use crate::term::{Line, Position, clusters};

pub(super) struct Rectangle {
    /// The starts of its first and last rows.
    rows: RangeInclusive<Position>,
    columns: Range<usize>,
}

impl Rectangle {
    /// The columns that it takes of the row at `start`, widened to whole graphemes.
    pub fn columns_in(&self, start: Position, row: &Line) -> Option<Range<usize>> {
        if !self.rows.contains(&start) {
            return None;
        }
        let mut columns: Range<usize> = self.columns.clone();
        let mut left: usize = 0;
        for (_, width) in clusters(row.text()) {
            let right: usize = left + width;
            if left < self.columns.end && right > self.columns.start {
                columns = columns.start.min(left)..columns.end.max(right);
            }
            left = right;
        }
        Some(columns)
    }
}

impl CopyMode {
    /// Starts a rectangle, or turns the selection into one, or back.
    pub(super) fn toggle_rectangle(&mut self) {
        match &mut self.anchor {
            Some((_, unit @ Unit::Rectangle)) => *unit = Unit::Grapheme,
            Some((_, unit)) => *unit = Unit::Rectangle,
            None => self.select(Some(Unit::Rectangle)),
        }
    }

    pub(super) fn column_in_row(&self, at: Position) -> usize {
        at.column - self.row_start(at).column
    }

    pub(super) fn rectangle(&self) -> Option<Rectangle> {
        let (anchor, Unit::Rectangle) = self.anchor? else {
            return None;
        };
        let [one, other] = [anchor, self.cursor].map(|corner| {
            let grapheme: Range<Position> = self.extent(corner, Unit::Grapheme);
            let left: usize = self.column_in_row(grapheme.start);
            left..left + grapheme.end.column - grapheme.start.column
        });
        let right: usize = if self.end_column == Some(self.column_in_row(self.cursor)) {
            self.size.columns.into()
        } else {
            one.end.max(other.end)
        };
        let first: Position = self.row_start(anchor.min(self.cursor));
        let last: Position = self.row_start(anchor.max(self.cursor));
        Some(Rectangle {
            rows: first..=last,
            columns: one.start.min(other.start)..right,
        })
    }

    pub(super) fn text_in(&self, rectangle: &Rectangle) -> String {
        let mut parts: Vec<String> = Vec::new();
        for (start, row) in self.rows_from(*rectangle.rows.start()) {
            let Some(columns) = rectangle.columns_in(start, &row) else {
                break;
            };
            let within = |column: usize| Position {
                column: start.column + column.min(row.width()),
                ..start
            };
            let part: String = self
                .document
                .copy(within(columns.start), within(columns.end));
            parts.push(part.trim_end().to_owned());
        }
        parts.join("\n")
    }
}
