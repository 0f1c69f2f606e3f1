//! Resizing. The primary screen passes through history and is wrapped afresh;
//! the alternate screen is cropped, and its program repaints it.

use std::collections::VecDeque;
use std::mem::take;

use super::grid::{Cursor, Grid, Row};
use super::history::History;
use super::line::Line;
use super::screen::{Below, SavedCursor, Screen, usual_tab_stops};
use super::style::Style;
use crate::geometry::{Position, Size};

pub(super) const MAX_SPILLED: u64 = 1000;

/// A cursor on its way through a resize.
struct Anchor {
    /// Its place in the text.
    place: Position,
    /// Where that lies among the rows that have been wrapped afresh.
    row: usize,
    column: usize,
}

impl Anchor {
    /// Takes note that row `row` starts at `start`. Rows come in order.
    fn pass_row(&mut self, row: usize, start: Position) {
        if start <= self.place {
            let is_in_line = self.place.line == start.line;
            self.row = row;
            self.column = if is_in_line {
                self.place.column - start.column
            } else {
                0
            };
        }
    }

    /// The cursor here, on a screen that starts with row `top`.
    fn cursor(&self, top: usize, size: Size) -> Cursor {
        let row = self.row.saturating_sub(top);
        Cursor::after(row, self.column, size.columns.into()).within(size)
    }
}

/// The cursor and the one that DECSC saved.
type Anchors = [Anchor; 2];
const LIVE: usize = 0;

struct NumberedLine {
    number: u64,
    line: Line,
}

impl Screen {
    pub fn resize(&mut self, size: Size) {
        let (before, region) = (self.history.next().0, self.grid.region());
        let (reflowed, saved) = self.reflow(size);
        self.saved[0] = saved;
        match &mut self.primary {
            Some(primary) => {
                primary.grid = reflowed;
                self.grid = cropped(&self.grid, size);
            }
            None => self.grid = reflowed,
        }
        // A program with a status line need not set its region again for a change of width.
        if size.rows == self.size.rows {
            self.grid.set_region(region);
        }
        self.spilled = (self.spilled as u64 + self.history.next().0)
            .saturating_sub(before)
            .min(MAX_SPILLED) as usize;
        let old_columns = self.tab_stops.len();
        self.tab_stops
            .extend(usual_tab_stops(old_columns..size.columns.into()));
        self.size = size;
        self.margins = None;
    }

    /// The primary screen at its new size, and the cursor that DECSC saved on it.
    fn reflow(&mut self, size: Size) -> (Grid, Option<SavedCursor>) {
        let (old, [saved, _]) = (self.primary_grid(), self.saved);
        let saved_at = saved.map_or(old.cursor(), |saved| saved.cursor.within(self.size));
        let mut anchors: Anchors = [old.cursor(), saved_at].map(|cursor| Anchor {
            place: position(&self.history, old, cursor),
            row: 0,
            column: 0,
        });
        self.save_primary();
        let lines = self.take_lines(&mut anchors, size);
        let mut rows = wrap_lines(lines, &mut anchors, size.columns.into());
        let (height, [live, anchor_of_saved]) = (usize::from(size.rows), anchors);
        let top = rows.len().saturating_sub(height).min(live.row);
        for row in rows.drain(..top) {
            self.history.push(&row.line, row.wrapped);
        }
        self.below = Below {
            rows: rows.split_off(height.min(rows.len())),
            is_wrapped_onto: rows.last_mut().is_some_and(|row| take(&mut row.wrapped)),
        };
        let saved = saved.map(|saved| SavedCursor {
            cursor: anchor_of_saved.cursor(top, size),
            ..saved
        });
        (Grid::new(size, rows, live.cursor(top, size)), saved)
    }

    /// Appends to history all that the primary screen holds, and its blank rows down to the cursor.
    fn save_primary(&mut self) {
        let (mut history, below) = (take(&mut self.history), take(&mut self.below));
        let (grid, last) = (self.primary_grid(), self.height() - 1);
        if below.rows.is_empty() {
            grid.save_used(&mut history);
        } else {
            grid.save(last, &mut history);
            history.push(grid.line(last), below.is_wrapped_onto);
        }
        for row in below.rows {
            history.push(&row.line, row.wrapped);
        }
        self.history = history;
    }

    /// Takes from history the lines from the cursor's on, and enough more to fill the screen.
    /// Pieces of one line are joined, and the anchors follow.
    fn take_lines(&mut self, anchors: &mut Anchors, size: Size) -> VecDeque<NumberedLine> {
        let mut lines: VecDeque<NumberedLine> = VecDeque::new();
        let mut rows = 0;
        loop {
            let first_wanted = if rows < usize::from(size.rows) {
                self.cleared_to
            } else {
                anchors[LIVE].place.line
            };
            if self.history.end() <= first_wanted {
                return lines;
            }
            let Some((mut line, is_continued)) = self.history.pop() else {
                return lines;
            };
            let (number, width) = (self.history.end(), line.width());
            rows += (width / usize::from(size.columns)).max(usize::from(!is_continued));
            if is_continued && let Some(rest) = lines.pop_front() {
                line.append(&rest.line);
                for Anchor { place, .. } in anchors.iter_mut() {
                    if place.line == rest.number {
                        place.line = number;
                        place.column += width;
                    }
                }
            }
            lines.push_front(NumberedLine { number, line });
        }
    }
}

/// What fits of `grid` in `size`, from the top or else so that the cursor's row does.
fn cropped(grid: &Grid, size: Size) -> Grid {
    let skipped = (grid.cursor().row + 1).saturating_sub(size.rows.into());
    let rows = grid.copy_rows().skip(skipped).map(|old| {
        let mut row = Row::default();
        row.line.append_columns(&old.line, 0..size.columns.into());
        row
    });
    Grid::new(size, rows, grid.cursor().within(size))
}

/// The lines as rows of at most `columns`, among which the anchors find their places.
fn wrap_lines(lines: VecDeque<NumberedLine>, anchors: &mut Anchors, columns: usize) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for NumberedLine { number, mut line } in lines {
        if number == anchors[LIVE].place.line {
            line.pad(anchors[LIVE].place.column, Style::PLAIN);
        }
        let mut start = Position::start_of(number);
        for piece in line.wrap(columns) {
            for anchor in anchors.iter_mut() {
                anchor.pass_row(rows.len(), start);
            }
            start.column += piece.width();
            rows.push(Row {
                line: piece,
                wrapped: start.column < line.width(),
            });
        }
    }
    rows
}

/// Where `cursor` is in the text that `history` and `grid` make together.
pub(super) fn position(history: &History, grid: &Grid, cursor: Cursor) -> Position {
    let (mut line, mut extent) = history.next();
    for row in 0..cursor.row {
        let longer = if grid.is_wrapped(row) {
            extent.after(grid.line(row), true)
        } else {
            None
        };
        line += u64::from(longer.is_none());
        extent = longer.unwrap_or_default();
    }
    Position {
        line,
        column: extent.columns + cursor.end(),
    }
}
