//! One screen, held by vt100, which does all writing, moving, erasing, inserting and scrolling.
//! Each method hands it a sequence, and notes the rows that must be read out again.
//! vt100 is never left to wrap, so where a line goes on is noted here, beside its row.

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
    /// Its origin mode is never set, so CUP counts from the screen's corner. Its cursor is never
    /// left past the last column.
    vt: vt100::Parser,
    extras: Extras,
    columns: usize,
    rows: VecDeque<Readout>,
    /// How many of the region's last rows vt100 has yet to see. It is one scroll behind for each but
    /// the first, so this goes up to one more than the height. With no cells, it has seen no row.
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

/// Makes `range` cover `more` too.
#[inline]
fn widen(range: &mut Range<usize>, more: Range<usize>) {
    *range = match range.start < range.end {
        true => range.start.min(more.start)..range.end.max(more.end),
        false => more,
    };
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

    /// Takes note that vt100 may have changed some columns of a row.
    #[inline]
    fn touch(&mut self, row: usize, columns: Range<usize>) {
        self.rows[row].change(columns);
        widen(&mut self.damage, row..row + 1);
    }

    /// Hands over a sequence, after which a pending wrap is still pending.
    #[inline]
    pub fn send(&mut self, sequence: &[u8]) {
        self.play_queue();
        self.vt.process(sequence);
        let (row, column) = self.vt.screen().cursor_position();
        (self.cursor.row, self.cursor.column) = (row.into(), column.into());
    }

    /// Hands over a sequence that puts the cursor somewhere.
    #[inline]
    pub fn send_move(&mut self, sequence: &[u8]) {
        self.send(sequence);
        self.cursor.wrap_pending = false;
    }

    pub fn go(&mut self, cursor: Cursor) {
        if self.queued == 0 {
            self.send(&csi(&[cursor.row + 1, cursor.column + 1], b'H'));
        }
        self.cursor = cursor;
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        match self.queued {
            0 => self.send_move(b"\r"),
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

    #[inline]
    fn use_style(&mut self, style: Style) {
        match extras::is_ordinary(style) {
            true => self.use_ink(style),
            false => self.use_extra(style, None),
        }
    }

    fn use_extra(&mut self, style: Style, text: Option<Box<str>>) {
        let ink = self.extras.add(style, text);
        self.use_ink(ink);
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
        let readout = &mut self.rows[row];
        let (reach, was_wide) = (readout.reach(), readout.may_be_wide);
        readout.may_be_wide |= text.len() != width;
        if was_wide && column + width < reach {
            self.blank_if_cut(column + width);
        }
        // Blanks over nothing only move the cursor. The last is written, to end the row there.
        let mut skipped = 0;
        if text.starts_with("    ") && reach <= column && style == Style::PLAIN {
            let blanks = text.len() - text.trim_ascii_start().len();
            skipped = blanks - 1;
            self.send(&csi(&[skipped], b'C'));
        }
        self.write(&text[skipped..], width - skipped, style);
        self.touch(row, column..column + width);
        self.cursor.wrap_pending = self.cursor.column == self.columns;
        if self.cursor.wrap_pending {
            self.send(b"\x08");
            self.unwrap(row);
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
        if text.len() != width {
            if let Some(border) = width::as_box_drawing(text) {
                return self.write_border(border, style);
            } else if !extras::goes_in_as_it_is(text, width) {
                return self.write_cells(text, style);
            }
        }
        self.use_style(style);
        self.send(text.as_bytes());
    }

    /// vt100 takes a long rule sooner as REP, which it need not decode.
    fn write_border(&mut self, cells: &[[u8; 3]], style: Style) {
        self.use_style(style);
        for run in cells.chunk_by(|a, b| a == b) {
            self.send(&run[0]);
            if run.len() > 1 {
                self.send(&csi(&[run.len() - 1], b'b'));
            }
        }
    }

    fn write_cells(&mut self, text: &str, style: Style) {
        for (cell, width) in width::cells_of(text) {
            self.charge(cost::CELL);
            if extras::goes_in_as_it_is(cell, width) {
                self.write(cell, width, style);
            } else {
                self.use_extra(style, Some(cell.into()));
                self.send(extras::stand_in(width).as_bytes());
                self.charge(cost::SEQUENCE);
            }
        }
    }

    /// Hands over a sequence that erases `columns` of the cursor's row, and the rest of `rows`.
    /// One that would find nothing to erase is left out, so the queue can go on.
    #[inline]
    pub fn erase(
        &mut self,
        sequence: &[u8],
        rows: Range<usize>,
        columns: Range<usize>,
        pen: Style,
    ) {
        let cursor_row = self.cursor.row;
        if columns.end >= self.columns {
            self.unwrap(cursor_row);
        }
        let painted = self.columns * usize::from(pen.bg != Color::Default);
        let reach = self.rows[cursor_row].reach().max(painted);
        if rows.len() == 1 && reach <= columns.start {
            return;
        }
        self.prepare_cells();
        // Erased cells get all of vt100's pen, and only its background is read.
        self.use_style(pen);
        self.send(sequence);
        self.charge(rows.len() * cost::of_edit(self.columns));
        for row in rows.clone() {
            if row != cursor_row || columns == (0..self.columns) {
                self.rows[row].clear().pad(painted, pen.blank());
            } else {
                self.rows[row].change(columns.start..columns.end.min(reach));
            }
        }
        widen(&mut self.damage, rows);
    }

    /// Hands over an ICH of `inserted` columns or, for none, a DCH.
    pub fn shift(&mut self, sequence: &[u8], inserted: usize) {
        let Cursor { row, column, .. } = self.cursor;
        self.play_queue();
        if inserted > 0 && self.rows[row].may_be_wide {
            self.blank_if_cut(column);
        }
        self.send(sequence);
        self.charge(cost::of_edit(self.columns));
        let end = (self.rows[row].reach() + inserted).min(self.columns);
        self.touch(row, column..end);
        self.unwrap(row);
    }

    /// Blanks a wide character that has its second half at `column` of the cursor's row. vt100
    /// would keep it whole through an insertion, and give a half that text leaves that text's ink.
    fn blank_if_cut(&mut self, column: usize) {
        let cursor = self.cursor;
        if self.start_of_cell(cursor.row, column) < column {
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
                self.unwrap(rows.end - 1);
            }
        }
        self.charge(rows.len() + exposed.len() * cost::of_edit(self.columns));
        for row in exposed {
            self.rows[row].clear();
        }
        widen(&mut self.damage, rows);
    }

    /// Takes note that the text before the cursor goes on in the next row.
    #[inline]
    pub fn note_wrap(&mut self) {
        let (row, end) = (self.cursor.row, self.cursor.end());
        if !self.is_at_end_of_queue() {
            self.play_queue();
            self.touch(row, end - 1..end);
        }
        self.rows[row].wraps_at = Some(end);
    }

    /// Parts a row from the next.
    #[inline]
    pub fn unwrap(&mut self, row: usize) {
        self.rows[row].wraps_at = None;
    }
}
