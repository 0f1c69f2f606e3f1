//! The screen's state, and what moves, saves and resets its cursor.
//! Printing, erasing, scrolling and resizing each have a file of their own.

use std::ops::Range;

use super::cost;
use super::history::History;
use super::modes::{Mode, Modes};
use super::row::RowText;
use super::rows::Rows;
use super::style::Style;
use crate::geometry::Size;

#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    pub row: usize,
    pub column: usize,
    /// The last column was written, and the next character goes to the next row.
    pub wrap_pending: bool,
    pub pen: Style,
    /// The final bytes that designated G0 and G1, and which of the two is in use.
    pub charsets: [u8; 2],
    pub shifted_out: bool,
}

/// What DECSC saves.
#[derive(Clone, Copy, Default)]
pub(super) struct SavedCursor {
    pub cursor: Cursor,
    pub origin_mode: bool,
}

/// The primary or the alternate screen.
pub(super) struct Page {
    pub rows: Rows,
    pub saved: Option<SavedCursor>,
    /// Rows below the cursor that a shrinking left no room for.
    /// They come back with the room, unless scrolling or erasing has passed over them.
    pub below: Vec<RowText>,
}

impl Page {
    pub fn new(size: Size) -> Self {
        Self {
            rows: Rows::new(size),
            saved: None,
            below: Vec::new(),
        }
    }
}

pub(super) struct Screen {
    pub size: Size,
    pub page: Page,
    /// The primary page and its cursor, while the alternate one shows.
    pub primary: Option<(Page, Cursor)>,
    /// What DECSC saved on the alternate screen, while the primary one shows.
    alternate_saved: Option<SavedCursor>,
    pub cursor: Cursor,
    pub region: Range<usize>,
    /// `None` when they are the screen's own edges.
    pub margins: Option<Range<usize>>,
    pub tab_stops: Vec<bool>,
    pub modes: Modes,
    pub history: History,
    /// Lines before this one were cleared away, and a taller screen does not bring them back.
    pub cleared_to: u64,
    /// How many lines shrinking has pushed into history. They do not count against its limit.
    pub spilled: usize,
    pub last_char: Option<char>,
    /// The rows that changed since they were last drawn.
    pub damage: Range<usize>,
    /// The cost of what has been done since this was last taken, apart from that of the rows.
    pub cost: usize,
}

/// Whether each of `columns` has a tab stop before any program sets one.
pub(super) fn usual_tab_stops(columns: Range<usize>) -> impl Iterator<Item = bool> {
    columns.map(|column| column % 8 == 0)
}

impl Screen {
    pub fn new(size: Size, mut history: History) -> Self {
        history.close();
        Self {
            size,
            page: Page::new(size),
            primary: None,
            alternate_saved: None,
            cursor: Cursor::default(),
            region: 0..size.rows.into(),
            margins: None,
            tab_stops: usual_tab_stops(0..size.columns.into()).collect(),
            modes: Modes::default(),
            cleared_to: history.end(),
            history,
            spilled: 0,
            last_char: None,
            damage: 0..size.rows.into(),
            cost: cost::of_edit(size.columns.into()),
        }
    }

    pub fn columns(&self) -> usize {
        self.size.columns.into()
    }

    pub fn height(&self) -> usize {
        self.size.rows.into()
    }

    #[inline]
    pub fn touch(&mut self, rows: Range<usize>) {
        if self.damage.is_empty() {
            self.damage = rows;
        } else {
            self.damage = self.damage.start.min(rows.start)..self.damage.end.max(rows.end);
        }
    }

    #[inline]
    pub fn take_cost(&mut self) -> usize {
        std::mem::take(&mut self.cost) + self.page.rows.take_cost()
    }

    /// The rows that cursor addressing counts in.
    pub fn addressed(&self) -> Range<usize> {
        if self.modes.has(Mode::ORIGIN) {
            self.region.clone()
        } else {
            0..self.height()
        }
    }

    pub fn go(&mut self, row: usize, column: usize) {
        let rows = self.addressed();
        self.cursor.row = (rows.start + row).min(rows.end - 1);
        self.go_column(self.origin_column() + column);
    }

    #[inline]
    pub fn go_column(&mut self, column: usize) {
        self.cursor.column = column.min(self.columns() - 1);
        self.cursor.wrap_pending = false;
    }

    pub fn up(&mut self, count: usize) {
        let limit = if self.cursor.row >= self.region.start {
            self.region.start
        } else {
            0
        };
        self.cursor.row = self.cursor.row.saturating_sub(count).max(limit);
        self.cursor.wrap_pending = false;
    }

    pub fn down(&mut self, count: usize) {
        let limit = if self.cursor.row < self.region.end {
            self.region.end
        } else {
            self.height()
        };
        self.cursor.row = (self.cursor.row + count).min(limit - 1);
        self.cursor.wrap_pending = false;
    }

    pub fn backspace(&mut self) {
        let Cursor { row, column, .. } = self.cursor;
        if column == 0
            && row > 0
            && self.modes.has(Mode::REVERSE_WRAP)
            && self.page.rows.is_wrapped(row - 1)
        {
            self.cursor.row -= 1;
            return self.go_column(usize::MAX);
        }
        self.go_column(column.saturating_sub(1));
    }

    pub fn tab(&mut self, count: usize) {
        let mut stops =
            (self.cursor.column + 1..self.columns()).filter(|&column| self.tab_stops[column]);
        self.cursor.column = stops.nth(count - 1).unwrap_or(self.columns() - 1);
    }

    pub fn tab_back(&mut self, count: usize) {
        let stop = (0..self.cursor.column)
            .rev()
            .filter(|&column| self.tab_stops[column])
            .nth(count - 1);
        self.go_column(stop.unwrap_or(0));
    }

    pub fn set_region(&mut self, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(self.height());
        if rows.len() > 1 || rows == (0..self.height()) {
            self.region = rows;
            self.go(0, 0);
        }
    }

    pub fn save_cursor(&mut self) {
        self.page.saved = Some(SavedCursor {
            cursor: self.cursor,
            origin_mode: self.modes.has(Mode::ORIGIN),
        });
    }

    pub fn restore_cursor(&mut self) {
        let saved = self.page.saved.unwrap_or_default();
        self.modes.switch(Mode::ORIGIN, saved.origin_mode);
        self.cursor = saved.cursor.within(self.size);
    }

    pub fn enter_alternate(&mut self) {
        if self.primary.is_none() {
            self.page.rows.settle();
            let page = Page {
                saved: self.alternate_saved,
                ..Page::new(self.size)
            };
            self.primary = Some((std::mem::replace(&mut self.page, page), self.cursor));
            self.modes.switch_screen(true);
            self.clear();
        }
    }

    pub fn leave_alternate(&mut self, restore_cursor: bool) {
        if let Some((page, cursor)) = self.primary.take() {
            self.alternate_saved = std::mem::replace(&mut self.page, page).saved;
            self.cost += self.height() * cost::ROW;
            if restore_cursor {
                self.cursor = cursor;
            }
            self.modes.switch_screen(false);
            self.touch(0..self.height());
        }
    }

    /// DECSTR.
    pub fn soft_reset(&mut self) {
        self.modes.set -=
            Mode::INSERT | Mode::ORIGIN | Mode::APP_CURSOR | Mode::APP_KEYPAD | Mode::MARGINS;
        self.margins = None;
        self.modes.set |= Mode::AUTOWRAP | Mode::SHOW_CURSOR;
        self.region = 0..self.height();
        self.cursor = Cursor {
            row: self.cursor.row,
            column: self.cursor.column,
            ..Cursor::default()
        };
        self.page.saved = None;
    }

    /// RIS. History stays, as it does in xterm.
    pub fn reset(&mut self) {
        self.leave_alternate(true);
        self.save_to_history();
        *self = Self::new(self.size, std::mem::take(&mut self.history));
    }
}

impl Cursor {
    pub fn within(self, size: Size) -> Self {
        let last_column = usize::from(size.columns) - 1;
        Self {
            row: self.row.min(usize::from(size.rows) - 1),
            column: self.column.min(last_column),
            wrap_pending: self.wrap_pending && self.column == last_column,
            ..self
        }
    }
}
