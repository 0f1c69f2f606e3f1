//! The rows of one screen. Most output writes a row from left to right, and such a row is only
//! ever a `Line`, ready for history. A row moves into the `Grid` when it is edited in the middle.

use std::collections::VecDeque;
use std::ops::Range;

use super::grid::Grid;
use super::history::History;
use super::line::Line;
use super::style::Style;
use crate::geometry::Size;

/// Which copy of a row is up to date.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Line,
    Grid,
    Both,
}

struct Row {
    line: Line,
    /// The text goes on in the next row.
    wrapped: bool,
    home: Home,
    /// The row of the grid that is this one's. Scrolling moves rows and leaves the grid alone.
    slot: u16,
}

pub(super) struct Rows {
    rows: VecDeque<Row>,
    size: Size,
    grid: Option<Box<Grid>>,
    /// Text being written over a row, and its row and column. If it comes to cover
    /// the rest of the row, as in a repaint, the grid never sees it.
    overwrite: Line,
    overwrite_at: Option<(usize, usize)>,
    /// Sends every write through the grid, so that tests can compare the two paths.
    pub grid_only: bool,
}

impl Rows {
    pub fn new(size: Size) -> Self {
        let row = |slot: u16| Row {
            line: Line::default(),
            wrapped: false,
            home: Home::Line,
            slot,
        };
        Self {
            rows: (0..size.rows).map(row).collect(),
            size,
            grid: None,
            overwrite: Line::default(),
            overwrite_at: None,
            grid_only: false,
        }
    }

    #[inline]
    pub fn line(&mut self, row: usize) -> &mut Line {
        self.commit();
        let row = &mut self.rows[row];
        if row.home == Home::Grid
            && let Some(grid) = &self.grid
        {
            grid.read(row.slot, &mut row.line);
            row.home = Home::Both;
        }
        &mut row.line
    }

    /// Appends a row to `history`.
    #[inline]
    pub fn save(&mut self, row: usize, history: &mut History) {
        let wrapped = self.rows[row].wrapped;
        let line = self.line(row);
        if !wrapped {
            line.trim();
        }
        history.push(line, wrapped);
    }

    /// The number of rows down to the last that shows anything.
    pub fn used(&mut self) -> usize {
        let is_used =
            |line: &Line| !line.spans().is_empty() || !line.text().trim_ascii_end().is_empty();
        (0..self.rows.len())
            .rfind(|&row| is_used(self.line(row)))
            .map_or(0, |row| row + 1)
    }

    pub fn set(&mut self, row: usize, line: Line, wrapped: bool) {
        self.commit();
        let row = &mut self.rows[row];
        (row.line, row.wrapped, row.home) = (line, wrapped, Home::Line);
    }

    pub fn is_wrapped(&self, row: usize) -> bool {
        self.rows[row].wrapped
    }

    /// The first row of the logical line that `row` is in.
    pub fn line_top(&self, row: usize) -> usize {
        (0..row)
            .rfind(|&above| !self.is_wrapped(above))
            .map_or(0, |above| above + 1)
    }

    pub fn set_wrapped(&mut self, row: usize, wrapped: bool) {
        self.rows[row].wrapped = wrapped;
    }

    /// Writes whole cells that fit in the row.
    #[inline]
    pub fn put(&mut self, row: usize, column: usize, text: &str, width: usize, style: Style) {
        self.writer(row, column, width)
            .push_cells(text, width, style);
    }

    pub fn fill(&mut self, row: usize, columns: Range<usize>, style: Style) {
        if columns.end == usize::from(self.size.columns) && style == Style::PLAIN {
            return self.erase_from(row, columns.start);
        }
        let line = self.writer(row, columns.start, columns.len());
        line.pad(line.width() + columns.len(), style);
    }

    /// The line to append to, so that `width` columns land at `column`.
    #[inline]
    fn writer(&mut self, index: usize, column: usize, width: usize) -> &mut Line {
        if column + width == usize::from(self.size.columns) {
            self.rows[index].wrapped = false;
        }
        if self.overwrite_ends_at(index, column) {
            return &mut self.overwrite;
        }
        self.commit();
        let row = &mut self.rows[index];
        if row.home != Home::Grid && row.line.width() <= column && !self.grid_only {
            row.home = Home::Line;
            row.line.pad(column, Style::PLAIN);
            return &mut row.line;
        }
        self.overwrite_at = Some((index, column));
        &mut self.overwrite
    }

    #[inline]
    fn overwrite_ends_at(&self, row: usize, column: usize) -> bool {
        self.overwrite_at
            .is_some_and(|(at, start)| (at, start + self.overwrite.width()) == (row, column))
    }

    pub fn erase_from(&mut self, row: usize, column: usize) {
        self.rows[row].wrapped = false;
        if !self.overwrite_ends_at(row, column) {
            self.commit();
            self.overwrite_at = Some((row, column));
        }
        self.apply_overwrite(true);
    }

    pub fn insert(&mut self, row: usize, column: usize, count: usize) {
        self.shift(row, |grid, slot| grid.insert(slot, column, count));
    }

    pub fn delete(&mut self, row: usize, column: usize, count: usize) {
        self.shift(row, |grid, slot| grid.delete(slot, column, count));
    }

    fn shift(&mut self, row: usize, edit: impl FnOnce(&mut Grid, u16)) {
        self.commit();
        self.rows[row].wrapped = false;
        let slot = self.move_to_grid(row);
        edit(
            self.grid.as_mut().expect("the row was just moved there"),
            slot,
        );
    }

    /// Moves the rows of `region` up by one. The row that left comes back, empty, at the bottom.
    #[inline]
    pub fn scroll_up(&mut self, region: Range<usize>) {
        self.relocate(region.start, region.end - 1);
    }

    pub fn scroll_down(&mut self, region: Range<usize>) {
        self.relocate(region.end - 1, region.start);
    }

    #[inline]
    fn relocate(&mut self, from: usize, to: usize) {
        self.commit();
        let row = &mut self.rows[from];
        row.line.clear();
        (row.wrapped, row.home) = (false, Home::Line);
        if (from, to) == (0, self.rows.len() - 1) {
            self.rows.rotate_left(1);
        } else if let Some(row) = self.rows.remove(from) {
            self.rows.insert(to, row);
        }
    }

    #[inline]
    fn commit(&mut self) {
        if self.overwrite_at.is_some() {
            self.apply_overwrite(false);
        }
    }

    fn apply_overwrite(&mut self, erase_rest: bool) {
        let Some((index, start)) = self.overwrite_at.take() else {
            return;
        };
        let (end, columns) = (
            start + self.overwrite.width(),
            usize::from(self.size.columns),
        );
        let row = &mut self.rows[index];
        let in_grid = row.home == Home::Grid;
        // A row that is written again from its start, as a progress bar is, keeps its old tail.
        if start == 0 && !in_grid && !erase_rest && !self.grid_only && row.line.locate(end).1 == end
        {
            self.overwrite.append_columns(&row.line, end..columns);
        }
        let end = start + self.overwrite.width();
        let covers_rest = erase_rest || end >= if in_grid { columns } else { row.line.width() };
        let cut = (covers_rest && !self.grid_only && (start == 0 || !in_grid))
            .then(|| row.line.locate(start));
        match cut.filter(|&(_, column)| column == start.min(row.line.width())) {
            Some(_) if start == 0 => {
                std::mem::swap(&mut row.line, &mut self.overwrite);
                row.home = Home::Line;
            }
            Some(cut) => {
                row.line.truncate(cut);
                if end > start {
                    row.line.pad(start, Style::PLAIN);
                    row.line.append(&self.overwrite);
                }
                row.home = Home::Line;
            }
            None => {
                let slot = self.move_to_grid(index);
                let grid = self.grid.as_mut().expect("the row was just moved there");
                grid.write(slot, start, &self.overwrite);
                if erase_rest && end < columns {
                    grid.erase_from(slot, end);
                }
            }
        }
        self.overwrite.clear();
    }

    fn move_to_grid(&mut self, index: usize) -> u16 {
        if self.grid.as_ref().is_some_and(|grid| grid.is_crowded()) {
            for row in 0..self.rows.len() {
                self.line(row);
                self.rows[row].home = Home::Line;
            }
            self.grid = None;
        }
        let grid = self
            .grid
            .get_or_insert_with(|| Box::new(Grid::new(self.size)));
        let row = &mut self.rows[index];
        if std::mem::replace(&mut row.home, Home::Grid) == Home::Line {
            grid.erase_from(row.slot, 0);
            grid.write(row.slot, 0, &row.line);
        }
        row.slot
    }
}
