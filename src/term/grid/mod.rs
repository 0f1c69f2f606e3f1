//! One screen, held by vt100, which does all writing, moving, erasing, inserting and scrolling.
//! Each method hands it a sequence, and notes the rows that must be read out again.

mod extras;
mod queue;
mod read;
mod readout;

use std::cell::Cell;
use std::collections::VecDeque;
use std::num::NonZeroU16;
use std::ops::Range;

use super::line::Line;
use super::sequence::csi;
use super::style::{Color, Style};
use super::{cost, sgr, width};
use crate::geometry::Size;
use crate::protocol::control::Depth;
use extras::Extras;
use readout::Readout;

/// Makes vt100 wrap a full row onto a new one.
pub const WRAP: &[u8] = b"\x1b[m \r";
/// Past the last column DCH deletes nothing, and only parts the row from the next.
const UNWRAP: &[u8] = b"\x1b[P";

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cursor {
    pub row: usize,
    pub column: usize,
    /// The last column was written, and the next character goes to the next row.
    pub wrap_pending: bool,
}

impl Cursor {
    pub fn at(row: usize, column: usize) -> Self {
        Self {
            row,
            column,
            wrap_pending: false,
        }
    }

    /// The cursor after text that ends at `end`, where text wraps at `edge`.
    #[inline]
    pub fn after(row: usize, end: usize, edge: usize) -> Self {
        Self {
            row,
            column: end.min(edge - 1),
            wrap_pending: end == edge,
        }
    }

    /// The column after the text that it follows.
    #[inline]
    pub fn end(self) -> usize {
        self.column + usize::from(self.wrap_pending)
    }

    pub fn within(self, size: Size) -> Self {
        let last_column = usize::from(size.columns) - 1;
        Self {
            row: self.row.min(usize::from(size.rows) - 1),
            column: self.column.min(last_column),
            wrap_pending: self.wrap_pending && self.column == last_column,
        }
    }
}

#[derive(Clone, Default)]
pub struct Row {
    pub line: Line,
    /// The text goes on in the next row.
    pub wrapped: bool,
}

/// Which way the text of a scrolled area goes, and by how many rows.
#[derive(Clone, Copy)]
pub enum Scroll {
    Up(usize),
    Down(usize),
}

impl Scroll {
    /// The rows that scrolling leaves empty in `rows`.
    pub fn exposed(self, rows: Range<usize>) -> Range<usize> {
        match self {
            Self::Up(count) => rows.end - count.min(rows.len())..rows.end,
            Self::Down(count) => rows.start..rows.start + count.min(rows.len()),
        }
    }
}

pub struct Grid {
    /// Its origin mode is never set, so CUP counts from the screen's corner.
    vt: vt100::Parser,
    extras: Extras,
    columns: usize,
    rows: VecDeque<Readout>,
    /// How many of the last rows vt100 has yet to see. It is one scroll behind for each but the
    /// first, so this goes up to one more than the height.
    queued: usize,
    /// Where vt100 has its cursor and scroll region, or will have once the queue is played.
    cursor: Cursor,
    region: Range<usize>,
    /// The rows that changed since they were last drawn.
    damage: Range<usize>,
    /// The cost of what has been done since this was last taken.
    cost: Cell<usize>,
    /// Room for an SGR sequence.
    scratch: Vec<u8>,
}

fn parser(rows: usize, columns: usize) -> vt100::Parser {
    let count = |count: usize| NonZeroU16::new(count as u16).unwrap_or(NonZeroU16::MIN);
    vt100::Parser::new(count(rows), count(columns), 0)
}

impl Grid {
    /// A screen that starts with `rows`. They are queued, so cells are made only once needed.
    pub fn new(size: Size, rows: impl IntoIterator<Item = Row>, cursor: Cursor) -> Self {
        let height = usize::from(size.rows);
        let rows = rows.into_iter().chain(std::iter::repeat_with(Row::default));
        Self {
            vt: parser(1, 1),
            extras: Extras::default(),
            columns: size.columns.into(),
            rows: rows.take(height).map(Readout::of).collect(),
            queued: height + 1,
            cursor,
            region: 0..height,
            damage: 0..height,
            cost: Cell::new(cost::SEQUENCE + height * cost::ROW),
            scratch: Vec::new(),
        }
    }

    #[inline]
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    #[inline]
    pub fn region(&self) -> Range<usize> {
        self.region.clone()
    }

    #[inline]
    pub fn charge(&self, cost: usize) {
        self.cost.set(self.cost.get() + cost);
    }

    #[inline]
    pub fn take_cost(&self) -> usize {
        self.cost.take()
    }

    pub fn take_damage(&mut self) -> Range<usize> {
        std::mem::take(&mut self.damage)
    }

    pub fn damage_all(&mut self) {
        self.damage = 0..self.rows.len();
    }

    #[inline]
    fn add_damage(&mut self, rows: Range<usize>) {
        if self.damage.is_empty() {
            self.damage = rows;
        } else {
            self.damage = self.damage.start.min(rows.start)..self.damage.end.max(rows.end);
        }
    }

    /// Takes note that vt100 may have changed some columns of a row, or its wrapping.
    #[inline]
    fn touch(&mut self, row: usize, columns: Range<usize>) {
        self.rows[row].change(columns);
        self.add_damage(row..row + 1);
    }

    /// Hands over a sequence that changes no row.
    #[inline]
    pub fn send(&mut self, sequence: &[u8]) {
        self.play_queue();
        self.vt.process(sequence);
        let (row, column) = self.vt.screen().cursor_position();
        self.cursor = Cursor::after(row.into(), column.into(), self.columns);
    }

    /// Like `send`, but from the last column where vt100 would count from past it.
    #[inline]
    pub fn send_from_cursor(&mut self, sequence: &[u8]) {
        if self.cursor.end() == self.columns {
            self.send(b"\x08");
        }
        self.send(sequence);
    }

    pub fn go(&mut self, cursor: Cursor) {
        if self.queued == 0 {
            let Cursor { row, column, .. } = cursor;
            if cursor.end() == self.columns {
                // Only writing takes vt100's cursor past the last column.
                let start = self.start_of_cell(row, column);
                self.send(&csi(&[row + 1, start + 1], b'H'));
                self.write_again(row, start);
            } else {
                self.send(&csi(&[row + 1, column + 1], b'H'));
            }
        }
        self.cursor = cursor;
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        match self.queued {
            0 => self.send(b"\r"),
            _ => self.cursor = Cursor::at(self.cursor.row, 0),
        }
    }

    /// Sets the scroll region, and leaves the cursor.
    pub fn set_region(&mut self, rows: Range<usize>) {
        if rows != self.region {
            let cursor = self.cursor;
            if self.has_cells() {
                self.send(&csi(&[rows.start + 1, rows.end], b'r'));
            }
            self.region = rows;
            self.go(cursor);
        }
    }

    /// Hands over an SGR sequence that gives `pen`. Whatever vt100 makes of it, `use_ink` puts right.
    #[inline]
    pub fn send_style(&mut self, sequence: &[u8], pen: Style) {
        if self.queued == 0 && extras::is_ordinary(pen) {
            self.vt.process(sequence);
        }
    }

    /// Sets vt100's pen, to a style that it has.
    #[inline]
    fn use_ink(&mut self, ink: Style) {
        if extras::ink_of_pen(self.vt.screen()) != ink {
            self.scratch.clear();
            sgr::write(&mut self.scratch, ink, Depth::True);
            self.vt.process(&self.scratch);
            self.charge(self.scratch.len());
        }
    }

    /// Prints whole cells, `width` columns in all, that fit in the cursor's row.
    #[inline]
    pub fn print(&mut self, text: &str, width: usize, style: Style) {
        if self.is_at_end_of_queue() {
            return self.queue_text(text, width, style);
        }
        self.prepare_cells();
        let Cursor { row, column, .. } = self.cursor;
        self.blank_if_cut(column + width);
        self.write(text, width, style);
        self.touch(row, column..column + width);
        self.rows[row].may_be_wide |= text.len() != width;
        if self.cursor.wrap_pending && self.is_wrapped(row) {
            self.send(UNWRAP);
        }
    }

    /// Prints a line that fits in the cursor's row.
    pub fn print_line(&mut self, line: &Line) {
        for (text, style) in line.runs() {
            self.print(text, width::columns_of(text), style);
            self.charge(cost::CELL + text.len());
        }
    }

    #[inline]
    fn write(&mut self, text: &str, width: usize, style: Style) {
        if extras::goes_in_as_it_is(text, width) {
            let ink = self.extras.ink_for(style);
            self.use_ink(ink);
            return self.send(text.as_bytes());
        }
        for (cell, width) in width::cells_of(text) {
            self.charge(cost::CELL);
            match extras::goes_in_as_it_is(cell, width) {
                true => self.write(cell, width, style),
                false => self.write_stand_in(cell, width, style),
            }
        }
    }

    fn write_stand_in(&mut self, cell: &str, width: usize, style: Style) {
        let ink = self.extras.add(style, Some(cell.into()));
        self.use_ink(ink);
        self.send(extras::stand_in(width).as_bytes());
        self.charge(cost::SEQUENCE);
    }

    /// Writes at the cursor what a cell holds, which is meant to land on that same cell.
    fn write_again(&mut self, row: usize, column: usize) {
        let cell: vt100::Cell = self.vt_cell(row, column).clone();
        if cell.has_contents() {
            self.use_ink(extras::ink_of_cell(&cell));
            self.send(cell.contents().as_bytes());
        } else {
            self.write(" ", 1, self.extras.read(&cell).style);
            self.touch(row, column..column + 1);
        }
        self.charge(cost::SEQUENCE);
    }

    /// Hands over a sequence that changes the cursor's row, from `column` on at the earliest, and
    /// erases the rest of `rows`.
    #[inline]
    pub fn edit(&mut self, sequence: &[u8], rows: Range<usize>, column: usize, pen: Style) {
        let cursor = self.cursor;
        self.prepare_cells();
        // Erased cells get all of vt100's pen, and only its background is read.
        let ink = self.extras.ink_for(pen);
        self.use_ink(ink);
        self.send_from_cursor(sequence);
        self.charge(rows.len() * cost::of_edit(self.columns));
        let painted = self.columns * usize::from(pen.bg != Color::Default);
        for row in rows.clone().filter(|&row| row != cursor.row) {
            self.rows[row].clear().pad(painted, pen.blank());
        }
        let end = self.rows[cursor.row].reach().max(painted);
        self.touch(cursor.row, column..end);
        self.add_damage(rows);
        if cursor.wrap_pending {
            self.go(cursor);
        }
    }

    /// Hands over ICH.
    pub fn insert(&mut self, count: usize, sequence: &[u8], pen: Style) {
        let Cursor { row, column, .. } = self.cursor;
        self.play_queue();
        self.blank_if_cut(column);
        let end = (self.rows[row].reach() + count).min(self.columns);
        self.edit(sequence, row..row + 1, column, pen);
        self.touch(row, column..end);
    }

    /// Blanks a wide character that has its second half at `column` of the cursor's row. vt100
    /// would keep it whole through an insertion, and give a half that text leaves that text's ink.
    #[inline]
    fn blank_if_cut(&mut self, column: usize) {
        let cursor = self.cursor;
        let may_be_cut = self.rows[cursor.row].may_be_wide && column < self.columns;
        if may_be_cut && self.start_of_cell(cursor.row, column) < column {
            let style = self.extras.read(self.vt_cell(cursor.row, column - 1)).style;
            self.go(Cursor::at(cursor.row, column));
            self.write(" ", 1, style.blank());
            self.touch(cursor.row, column..column + 1);
            self.go(cursor);
        }
    }

    /// Hands over a sequence that scrolls the region from row `from` on.
    pub fn scroll(&mut self, sequence: &[u8], from: usize, scroll: Scroll) {
        self.send(sequence);
        let rows = from..self.region.end;
        let exposed = scroll.exposed(rows.clone());
        let moved = &mut self.rows.make_contiguous()[rows.clone()];
        match scroll {
            Scroll::Up(_) => moved.rotate_left(exposed.len()),
            Scroll::Down(_) => {
                moved.rotate_right(exposed.len());
                // It no longer wraps.
                self.touch(rows.end - 1, 0..0);
            }
        }
        self.charge(rows.len() + exposed.len() * cost::of_edit(self.columns));
        for row in exposed {
            self.rows[row].clear();
        }
        self.add_damage(rows);
    }

    /// Gets the cursor's row ready to wrap, which vt100 notes only if its last cell is written.
    /// The column that a wide character leaves gets a cell with no text.
    pub fn fill_row(&mut self) {
        self.play_queue();
        let Cursor { row, column, .. } = self.cursor;
        if !self.cursor.wrap_pending {
            self.write_stand_in("", 1, Style::PLAIN);
        } else if !self.vt_cell(row, column).has_contents() {
            self.go(self.cursor);
        }
        self.touch(row, column..column + 1);
    }

    /// Wraps from a filled row to one that is on the screen already.
    pub fn wrap(&mut self) {
        self.write_again((self.cursor.row + 1).min(self.rows.len() - 1), 0);
        self.send(b"\r");
    }

    /// Parts a row from the next.
    pub fn unwrap(&mut self, row: usize) {
        if self.is_wrapped(row) {
            let cursor = self.cursor;
            self.play_queue();
            self.go(Cursor::after(row, self.columns, self.columns));
            self.send(UNWRAP);
            self.touch(row, 0..0);
            self.go(cursor);
        }
    }
}
