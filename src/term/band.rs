//! The part of the screen between left and right margins, lifted out of its rows while it scrolls,
//! so that a scroll moves whole rows here too and copies no text.

use std::collections::VecDeque;
use std::ops::Range;

use super::row::Row;
use super::style::Style;

/// A rectangle of the screen.
#[derive(Clone)]
pub(super) struct Rectangle {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

pub(super) struct Band {
    /// What the screen's own rows hold here is out of date.
    place: Rectangle,
    rows: VecDeque<Row>,
}

impl Band {
    pub fn lift(screen: &VecDeque<Row>, place: Rectangle) -> Self {
        let part_of = |row: &Row| {
            let line = row.line();
            let written = place.columns.start..place.columns.end.min(line.width());
            Row::new(line.slice(written), false)
        };
        let rows = screen.range(place.rows.clone()).map(part_of).collect();
        Self { place, rows }
    }

    pub fn put_back(self, screen: &mut VecDeque<Row>) {
        let Rectangle { rows, columns } = self.place;
        for (row, mut part) in screen.range_mut(rows).zip(self.rows) {
            row.wrapped = false;
            let (line, part) = (row.line_mut(), part.line_mut());
            if line.width() > columns.end {
                part.pad(columns.len(), Style::PLAIN);
            } else {
                line.cut(columns.start);
            }
            if part.width() > 0 {
                line.overwrite(columns.start, part);
            }
        }
    }

    pub fn place(&self) -> &Rectangle {
        &self.place
    }

    /// Whether `area` is the band, or its lower rows.
    pub fn ends_with(&self, area: &Rectangle) -> bool {
        let Rectangle { rows, columns } = &self.place;
        area.columns == *columns && area.rows.end == rows.end && area.rows.start >= rows.start
    }

    pub fn rows(&mut self) -> &mut VecDeque<Row> {
        &mut self.rows
    }

    /// The band's part of the screen's row `row`.
    pub fn row(&mut self, row: usize) -> Option<&mut Row> {
        self.rows.get_mut(row.checked_sub(self.place.rows.start)?)
    }
}
