//! The two screens, their history, and the state that vt100 lacks or does not tell.
//! Printing, moving, erasing, scrolling and resizing each have a file of their own.

use std::ops::Range;

use super::grid::{Cursor, Grid, Row};
use super::history::History;
use super::modes::{Mode, Modes};
use super::style::Style;
use crate::geometry::Size;

/// How text is printed.
#[derive(Clone, Copy, Default)]
pub(super) struct Pen {
    pub style: Style,
    /// The final bytes that designated G0 and G1, and which of the two is in use.
    pub charsets: [u8; 2],
    pub shifted_out: bool,
}

/// What DECSC saves. vt100 could save only a part, and would not say where for a resize.
#[derive(Clone, Copy, Default)]
pub(super) struct SavedCursor {
    pub cursor: Cursor,
    pub pen: Pen,
    pub origin_mode: bool,
}

/// The primary screen, while the alternate one shows.
pub(super) struct Primary {
    pub grid: Grid,
    pub pen: Pen,
}

/// Rows of the primary screen, below the cursor, that a shrinking left no room for.
/// They come back with the room, unless scrolling or erasing has passed over them.
#[derive(Default)]
pub(super) struct Below {
    pub rows: Vec<Row>,
    /// The screen's last row goes on in the first of them.
    pub is_wrapped_onto: bool,
}

pub(super) struct Screen {
    pub size: Size,
    pub grid: Grid,
    pub primary: Option<Primary>,
    pub below: Below,
    pub pen: Pen,
    /// That of the primary screen, and that of the alternate one.
    pub saved: [Option<SavedCursor>; 2],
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
            grid: Grid::new(size, [], Cursor::default()),
            primary: None,
            below: Below::default(),
            pen: Pen::default(),
            saved: [None; 2],
            margins: None,
            tab_stops: usual_tab_stops(0..size.columns.into()).collect(),
            modes: Modes::default(),
            cleared_to: history.end(),
            history,
            spilled: 0,
            last_char: None,
        }
    }

    pub fn columns(&self) -> usize {
        self.size.columns.into()
    }

    pub fn height(&self) -> usize {
        self.size.rows.into()
    }

    #[inline]
    pub fn cursor(&self) -> Cursor {
        self.grid.cursor()
    }

    pub fn primary_grid(&self) -> &Grid {
        let hidden = self.primary.as_ref();
        hidden.map_or(&self.grid, |primary| &primary.grid)
    }

    pub fn grids(&mut self) -> impl Iterator<Item = &mut Grid> {
        let hidden = self.primary.as_mut().map(|primary| &mut primary.grid);
        std::iter::once(&mut self.grid).chain(hidden)
    }

    fn saved(&mut self) -> &mut Option<SavedCursor> {
        &mut self.saved[usize::from(self.primary.is_some())]
    }

    pub fn save_cursor(&mut self) {
        *self.saved() = Some(SavedCursor {
            cursor: self.cursor(),
            pen: self.pen,
            origin_mode: self.modes.has(Mode::ORIGIN),
        });
    }

    pub fn restore_cursor(&mut self) {
        let saved = self.saved().unwrap_or_default();
        self.modes.switch(Mode::ORIGIN, saved.origin_mode);
        self.pen = saved.pen;
        self.grid.go(saved.cursor.within(self.size));
    }

    /// Shows `grid`, which keeps its cursor and takes over the scroll region. Gives the one it replaces.
    fn show(&mut self, mut grid: Grid) -> Grid {
        grid.set_region(self.grid.region());
        grid.damage_all();
        grid.charge(self.grid.take_cost());
        std::mem::replace(&mut self.grid, grid)
    }

    pub fn enter_alternate(&mut self) {
        if self.primary.is_none() {
            let (grid, pen) = (self.show(Grid::new(self.size, [], self.cursor())), self.pen);
            self.primary = Some(Primary { grid, pen });
            self.modes.switch_screen(true);
            if self.has_background() {
                self.erase_all();
            }
        }
    }

    pub fn leave_alternate(&mut self, restore_cursor: bool) {
        if let Some(Primary { grid, pen }) = self.primary.take() {
            let alternate = self.show(grid);
            if restore_cursor {
                self.pen = pen;
            } else {
                self.grid.go(alternate.cursor());
            }
            self.modes.switch_screen(false);
        }
    }

    /// DECSTR.
    pub fn soft_reset(&mut self) {
        self.modes.set -=
            Mode::INSERT | Mode::ORIGIN | Mode::APP_CURSOR | Mode::APP_KEYPAD | Mode::MARGINS;
        self.modes.set |= Mode::AUTOWRAP | Mode::SHOW_CURSOR;
        (self.margins, self.pen) = (None, Pen::default());
        self.grid.set_region(0..self.height());
        self.go_column(self.cursor().column);
        *self.saved() = None;
    }

    /// RIS. History stays, as it does in xterm.
    pub fn reset(&mut self) {
        self.leave_alternate(true);
        self.save_to_history();
        let cost = self.grid.take_cost();
        *self = Self::new(self.size, std::mem::take(&mut self.history));
        self.grid.charge(cost);
    }
}
