//! The rows of one screen. Writes that follow one another are gathered before they reach a row,
//! so that the row is edited once for all of them.

use std::collections::VecDeque;
use std::ops::Range;

use super::band::{Band, Rectangle};
use super::cost;
use super::history::History;
use super::line::{Cell, Line};
use super::row::Row;
use super::style::Style;
use crate::geometry::Size;

/// Which way the text of a scrolled area goes, and by how many rows.
#[derive(Clone, Copy)]
pub(super) enum Scroll {
    Up(usize),
    Down(usize),
}

impl Scroll {
    /// The rows that scrolling leaves empty in `rows`.
    #[inline]
    pub fn exposed(self, rows: Range<usize>) -> Range<usize> {
        match self {
            Self::Up(count) => rows.end - count.min(rows.len())..rows.end,
            Self::Down(count) => rows.start..rows.start + count.min(rows.len()),
        }
    }
}

pub(super) struct Rows {
    rows: VecDeque<Row>,
    columns: usize,
    /// Text that has yet to be written over a row, and its row and column.
    gathered: Line,
    gathered_at: Option<(usize, usize)>,
    band: Option<Box<Band>>,
    /// The cost of what has been done since this was last taken.
    cost: usize,
}

impl Rows {
    pub fn new(size: Size) -> Self {
        Self {
            rows: (0..size.rows).map(|_| Row::default()).collect(),
            columns: size.columns.into(),
            gathered: Line::default(),
            gathered_at: None,
            band: None,
            cost: usize::from(size.rows) * cost::ROW,
        }
    }

    #[inline]
    pub fn take_cost(&mut self) -> usize {
        std::mem::take(&mut self.cost)
    }

    /// Brings all that is pending into the rows. Their text can be read only after this.
    #[inline]
    pub fn settle(&mut self) {
        self.write_gathered();
        if self.band.is_some() {
            self.put_band_back();
        }
    }

    #[inline]
    pub fn line(&self, row: usize) -> &Line {
        debug_assert!(self.gathered_at.is_none() && self.band.is_none());
        self.rows[row].line()
    }

    pub fn line_mut(&mut self, row: usize) -> &mut Line {
        self.settle();
        self.cost += cost::of_edit(self.columns);
        self.rows[row].line_mut()
    }

    /// The cell over `column`, and the column at which it starts.
    pub fn cell_at(&mut self, row: usize, column: usize) -> Option<(usize, Cell<'_>)> {
        self.settle();
        self.cost += cost::of_edit(self.columns);
        self.rows[row].cell_at(column)
    }

    /// Appends a row to `history`.
    #[inline]
    pub fn save(&self, row: usize, history: &mut History) {
        history.push(self.line(row), self.is_wrapped(row));
    }

    /// The number of rows down to the last that shows anything.
    pub fn used(&self) -> usize {
        (0..self.rows.len())
            .rfind(|&row| !self.line(row).is_blank())
            .map_or(0, |row| row + 1)
    }

    pub fn set(&mut self, row: usize, line: Line, wrapped: bool) {
        self.settle();
        self.rows[row] = Row::new(line, wrapped);
    }

    #[inline]
    pub fn is_wrapped(&self, row: usize) -> bool {
        self.rows[row].wrapped
    }

    #[inline]
    pub fn set_wrapped(&mut self, row: usize, wrapped: bool) {
        self.rows[row].wrapped = wrapped;
    }

    /// The column after the last that was written in a row.
    #[inline]
    pub fn width(&mut self, row: usize) -> usize {
        self.settle();
        self.rows[row].width()
    }

    #[inline]
    pub fn is_blank_from(&mut self, row: usize, column: usize) -> bool {
        self.settle();
        self.cost += self.rows[row].held().len();
        self.rows[row].is_blank_from(column)
    }

    /// Writes whole cells that fit in the row.
    #[inline]
    pub fn put(&mut self, row: usize, column: usize, text: &str, width: usize, style: Style) {
        self.writer(row, column, width)
            .push_cells(text, width, style);
    }

    #[inline]
    pub fn fill(&mut self, row: usize, columns: Range<usize>, style: Style) {
        if columns.end == self.columns && style == Style::PLAIN {
            return self.erase_from(row, columns.start);
        }
        self.cost += cost::of_edit(columns.len());
        let line = self.writer(row, columns.start, columns.len());
        line.pad(line.width() + columns.len(), style);
    }

    /// The line to append to, so that `width` columns land at `column`.
    #[inline]
    fn writer(&mut self, index: usize, column: usize, width: usize) -> &mut Line {
        if column + width == self.columns {
            self.rows[index].wrapped = false;
        }
        if self.gathered_ends_at(index, column) {
            return &mut self.gathered;
        }
        self.write_gathered();
        let row = &mut self.rows[index];
        if row.held().is_empty() && row.width() <= column && self.band.is_none() {
            let line = row.line_mut();
            line.pad(column, Style::PLAIN);
            return line;
        }
        self.gathered_at = Some((index, column));
        &mut self.gathered
    }

    #[inline]
    fn gathered_ends_at(&self, row: usize, column: usize) -> bool {
        self.gathered_at
            .is_some_and(|(at, start)| at == row && start + self.gathered.width() == column)
    }

    #[inline]
    fn write_gathered(&mut self) {
        if let Some((row, column)) = self.gathered_at.take() {
            self.write_gathered_at(row, column);
        }
    }

    fn write_gathered_at(&mut self, index: usize, column: usize) {
        let text = std::mem::take(&mut self.gathered);
        self.edit(
            index,
            column..column + text.width(),
            |row, part, columns| {
                row.write(part.start, &text, columns);
            },
        );
        self.gathered = text;
        self.gathered.clear();
    }

    /// Gives `change` the row that has `part` of row `index`, where the part lies
    /// in that row, and how wide that row is.
    #[inline]
    fn edit(
        &mut self,
        index: usize,
        part: Range<usize>,
        change: impl FnOnce(&mut Row, Range<usize>, usize),
    ) {
        let mut room = 0..self.columns;
        if let Some(Rectangle { rows, columns }) = self.band.as_ref().map(|band| band.place())
            && rows.contains(&index)
        {
            if columns.start <= part.start && part.end <= columns.end {
                room = columns.clone();
            } else if columns.start < part.end && part.start < columns.end {
                self.put_band_back();
            }
        }
        let band = self.band.as_mut().filter(|_| room.len() < self.columns);
        let row = match band.and_then(|band| band.row(index)) {
            Some(row) => row,
            None => &mut self.rows[index],
        };
        let held_before = row.held().len();
        change(
            row,
            part.start - room.start..part.end - room.start,
            room.len(),
        );
        let newly_held = row.held().len().saturating_sub(held_before);
        self.cost += cost::of_edit(room.len()) + newly_held * cost::CELL;
    }

    /// Erases a row from `column` on.
    #[inline]
    pub fn erase_from(&mut self, row: usize, column: usize) {
        self.rows[row].wrapped = false;
        match self.gathered_at {
            // What was gathered then reaches the row's end.
            Some((_, start)) if self.gathered_ends_at(row, column) => self.cut(row, start),
            _ => {
                self.write_gathered();
                self.cut(row, column);
            }
        }
        self.write_gathered();
    }

    #[inline]
    fn cut(&mut self, row: usize, column: usize) {
        self.cost += cost::ROW + cost::of_edit(column);
        self.rows[row].cut(column);
        if let Some(band) = &mut self.band {
            let column = column.saturating_sub(band.place().columns.start);
            if let Some(part) = band.row(row) {
                part.cut(column);
            }
        }
    }

    /// Moves the text in `part` of a row to the right, by no more than that part's width.
    pub fn insert(&mut self, row: usize, part: Range<usize>, count: usize) {
        self.shift(row, part, |row, part, columns| {
            if part.end < columns {
                // What lies beyond goes left now, and so ends up where it was.
                row.delete(part.end - count, count, columns);
            }
            row.insert(part.start, count, columns);
        });
    }

    /// Moves the text in `part` of a row to the left, by no more than that part's width.
    pub fn delete(&mut self, row: usize, part: Range<usize>, count: usize) {
        self.shift(row, part, |row, part, columns| {
            row.delete(part.start, count, columns);
            if part.end < columns {
                row.insert(part.end - count, count, columns);
            }
        });
    }

    fn shift(
        &mut self,
        row: usize,
        part: Range<usize>,
        change: impl FnOnce(&mut Row, Range<usize>, usize),
    ) {
        self.write_gathered();
        self.rows[row].wrapped = false;
        self.edit(row, part, change);
    }

    /// Scrolls whole rows.
    #[inline]
    pub fn scroll(&mut self, rows: Range<usize>, scroll: Scroll) {
        self.settle();
        self.cost += rotate(&mut self.rows, rows, scroll);
    }

    /// Scrolls what lies in `area`.
    pub fn scroll_within(&mut self, area: Rectangle, scroll: Scroll) {
        self.write_gathered();
        if self
            .band
            .as_ref()
            .is_some_and(|band| !band.ends_with(&area))
        {
            self.put_band_back();
        }
        let band = self.band.get_or_insert_with(|| {
            self.cost += area.rows.len() * (cost::COPY + cost::of_edit(self.columns));
            Box::new(Band::lift(&self.rows, area.clone()))
        });
        let top = band.place().rows.start;
        self.cost += rotate(
            band.rows(),
            area.rows.start - top..area.rows.end - top,
            scroll,
        );
    }

    fn put_band_back(&mut self) {
        if let Some(band) = self.band.take() {
            self.cost += band.place().rows.len() * (cost::COPY + cost::of_edit(self.columns));
            band.put_back(&mut self.rows);
        }
    }
}

/// Scrolls `part` of `rows`, and gives the cost. The rows that leave come back empty at the other end.
#[inline]
fn rotate(rows: &mut VecDeque<Row>, part: Range<usize>, scroll: Scroll) -> usize {
    let exposed = scroll.exposed(part.clone());
    let steps = match scroll {
        Scroll::Up(_) => exposed.len(),
        Scroll::Down(_) => part.len() - exposed.len(),
    };
    let mut cost = exposed.len() * cost::ROW;
    if part.len() == rows.len() {
        rows.rotate_left(steps);
    } else {
        rows.make_contiguous()[part.clone()].rotate_left(steps);
        cost += cost::of_edit(part.len());
    }
    for index in exposed {
        rows[index].recycle();
    }
    cost
}
