//! One row of a screen. It is a `Line` for as long as text can simply be copied into it. Columns
//! that are shifted, or that would have to be searched for, move into `Cells` until it is next read.

use std::cell::OnceCell;
use std::ops::Range;

use super::cells::Cells;
use super::line::{Cell, Line};
use super::style::Style;

/// What a row shows, kept apart from any screen.
#[derive(Default)]
pub(super) struct RowText {
    pub line: Line,
    pub wrapped: bool,
}

#[derive(Default)]
pub(super) struct Row {
    /// The row's text, except in the columns that `edit` holds.
    line: Line,
    /// Kept for the next edit, even while it holds nothing.
    edit: Option<Box<Edit>>,
    /// The text goes on in the next row.
    pub wrapped: bool,
}

struct Edit {
    cells: Cells,
    /// The row's line with the cells laid over it, once that has been asked for.
    merged: OnceCell<Line>,
}

impl Row {
    pub fn new(line: Line, wrapped: bool) -> Self {
        Self {
            line,
            edit: None,
            wrapped,
        }
    }

    /// The columns that are in cells.
    #[inline]
    pub fn held(&self) -> Range<usize> {
        self.edit.as_ref().map_or(0..0, |edit| edit.cells.held())
    }

    /// The column after the last that was written.
    #[inline]
    pub fn width(&self) -> usize {
        self.line.width().max(self.held().end)
    }

    /// Whether the row shows nothing from `column` on.
    #[inline]
    pub fn is_blank_from(&self, column: usize) -> bool {
        let shown = |line: &Line| line.width() - line.trailing_blanks();
        let (held, end) = (self.held(), shown(&self.line));
        // One column more may be half of a wide character that the cells have written over.
        if held.end <= column && end != column + 1 {
            return end <= column;
        }
        // Merging the cells is left until none of them has said no.
        (column.max(held.start)..held.end).all(|column| self.is_blank_at(column))
            && shown(self.line()) <= column
    }

    fn is_blank_at(&self, column: usize) -> bool {
        self.cell_at(column)
            .is_none_or(|(_, cell)| cell.text == " " && cell.style == Style::PLAIN)
    }

    #[inline]
    pub fn line(&self) -> &Line {
        match &self.edit {
            Some(edit) if !edit.cells.held().is_empty() => {
                edit.merged.get_or_init(|| self.merge(&edit.cells))
            }
            _ => &self.line,
        }
    }

    /// The cell over `column`, and the column at which it starts.
    pub fn cell_at(&self, column: usize) -> Option<(usize, Cell<'_>)> {
        match &self.edit {
            Some(edit) if edit.cells.held().contains(&column) => edit.cells.cell_at(column),
            _ => self.line().cell_at(column),
        }
    }

    fn merge(&self, cells: &Cells) -> Line {
        let held = cells.held();
        let mut merged = Line::with_room(self.line.text().len() + held.len());
        merged.append_columns(&self.line, 0..held.start);
        merged.pad(held.start, Style::PLAIN);
        cells.read(&mut merged);
        merged.append_columns(&self.line, held.end..self.line.width());
        merged
    }

    /// The row as a line to change. Nothing is in cells afterwards.
    #[inline]
    pub fn line_mut(&mut self) -> &mut Line {
        if !self.held().is_empty() {
            self.line();
            self.adopt_merged();
        }
        &mut self.line
    }

    /// Takes back into the line what has been read since it was edited.
    #[inline]
    fn adopt_merged(&mut self) {
        if let Some(edit) = &mut self.edit
            && let Some(merged) = edit.merged.take()
        {
            self.line = merged;
            edit.cells.release();
        }
    }

    /// Empties a row that has scrolled away. Its cells are freed unless it has just used them.
    #[inline]
    pub fn recycle(&mut self) {
        if self.held().is_empty() {
            self.edit = None;
        }
        self.cut(0);
        self.wrapped = false;
    }

    /// Erases from `column` on.
    #[inline]
    pub fn cut(&mut self, column: usize) {
        self.adopt_merged();
        if let Some(edit) = &mut self.edit {
            edit.cells.cut(column);
        }
        self.line.cut(column);
    }

    /// Writes `text` from `column` on, in a row that is `columns` wide.
    pub fn write(&mut self, column: usize, text: &Line, columns: usize) {
        self.adopt_merged();
        let (end, held) = (column + text.width(), self.held());
        let covers_cells = held.is_empty() || column <= held.start && held.end <= end;
        if covers_cells && self.is_cheap_to_copy(column, text) {
            if let Some(edit) = &mut self.edit {
                edit.cells.release();
            }
            return self.line.overwrite(column, text);
        }
        if !held.is_empty() {
            self.hold(end.min(held.start)..column.max(held.end), columns);
        }
        self.cells(columns).write(column, text);
        if self.cells(columns).is_crowded() {
            self.line_mut();
        }
    }

    /// A column of ASCII is found at once. In other text it is found by reading from the start,
    /// which pays only for a write that is not much shorter than the row.
    fn is_cheap_to_copy(&self, column: usize, text: &Line) -> bool {
        column >= self.line.width() || self.line.is_ascii() || 4 * text.width() >= self.line.width()
    }

    /// Moves the text from `column` on to the right. `count` columns must fit there.
    pub fn insert(&mut self, column: usize, count: usize, columns: usize) {
        if column + count == columns {
            self.cut(column);
        } else if self.hold_the_rest(column, columns) {
            self.cells(columns).insert(column, count);
        }
    }

    pub fn delete(&mut self, column: usize, count: usize, columns: usize) {
        if column + count >= self.width() {
            self.cut(column);
        } else if self.hold_the_rest(column, columns) {
            self.cells(columns).delete(column, count);
        }
    }

    /// Moves all that lies from `column` on into cells, and says whether there is anything.
    fn hold_the_rest(&mut self, column: usize, columns: usize) -> bool {
        self.adopt_merged();
        if column >= self.width() {
            return false;
        }
        self.hold(column..self.width(), columns);
        self.line.cut(self.held().start);
        true
    }

    /// Widens what the cells hold until it takes in both ends of `wanted`.
    fn hold(&mut self, wanted: Range<usize>, columns: usize) {
        let held = self.held();
        if held.is_empty() {
            return self.load(wanted, columns);
        }
        self.load(wanted.start..held.start, columns);
        self.load(held.end..wanted.end, columns);
    }

    #[inline]
    fn load(&mut self, part: Range<usize>, columns: usize) {
        if !part.is_empty() {
            let text = self.line.slice(part.clone());
            self.cells(columns).write(part.start, &text);
        }
    }

    fn cells(&mut self, columns: usize) -> &mut Cells {
        let new = || {
            Box::new(Edit {
                cells: Cells::new(columns),
                merged: OnceCell::new(),
            })
        };
        &mut self.edit.get_or_insert_with(new).cells
    }
}
