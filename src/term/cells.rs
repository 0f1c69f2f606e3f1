//! The columns of one row that a program is editing in place. vt100 holds their text, and
//! overwrites, erases, inserts and deletes it. No other file names vt100.

use std::num::NonZeroU16;
use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::line::{Cell, Line};
use super::sgr::push_decimal;
use super::style::Style;
use super::width;

/// A cell that vt100 would drop, shorten or measure otherwise goes in as a stand-in: the character
/// that lies as far after one of these as the cell's text does in `Cells::stood_for`.
const NARROW_STAND_IN: u32 = 0x10_0000;
const WIDE_STAND_IN: u32 = 0x3_0000;
/// With more stand-ins than this, the cells ask to be released.
const MAX_STAND_INS: usize = 1024;
/// From this many spaces on, erasing is quicker than writing them.
const LONG_BLANK: usize = 8;

pub(super) struct Cells {
    /// A screen of one row.
    parser: vt100::Parser,
    /// Each column's style, of which vt100 could hold only a part.
    styles: Vec<Style>,
    stood_for: Vec<Box<str>>,
    /// The columns that are in use. What the others hold means nothing.
    held: Range<usize>,
    /// Bytes that vt100 has yet to see. It is empty between calls.
    script: Vec<u8>,
}

impl Cells {
    pub fn new(columns: usize) -> Self {
        let width = NonZeroU16::new(columns as u16).unwrap_or(NonZeroU16::MIN);
        Self {
            parser: vt100::Parser::new(NonZeroU16::MIN, width, 0),
            styles: vec![Style::PLAIN; columns],
            stood_for: Vec::new(),
            held: 0..0,
            script: Vec::new(),
        }
    }

    pub fn held(&self) -> Range<usize> {
        self.held.clone()
    }

    pub fn is_crowded(&self) -> bool {
        self.stood_for.len() > MAX_STAND_INS
    }

    /// Stops holding anything.
    pub fn release(&mut self) {
        self.held = 0..0;
        self.stood_for.clear();
    }

    /// Writes `text`, which must fit, from `column` on. It must touch or overlap what is held.
    pub fn write(&mut self, column: usize, text: &Line) {
        let end = column + text.width();
        self.held = if self.held.is_empty() {
            column..end
        } else {
            self.held.start.min(column)..self.held.end.max(end)
        };
        self.go(column);
        let mut at = column;
        for (run, style) in text.runs() {
            let columns = self.queue_text(run);
            self.styles[at..at + columns].fill(style);
            at += columns;
        }
        self.play();
    }

    /// Moves what is held from `column` on to the right, and leaves plain blanks.
    pub fn insert(&mut self, column: usize, count: usize) {
        let end = (self.held.end + count).min(self.styles.len());
        self.break_wide_character(column);
        self.go(column);
        self.queue_sequence(count, b'@');
        self.play();
        self.styles.copy_within(column..end - count, column + count);
        self.styles[column..column + count].fill(Style::PLAIN);
        self.held.end = end;
    }

    /// Removes `count` of the held columns, and moves the rest to the left.
    pub fn delete(&mut self, column: usize, count: usize) {
        self.go(column);
        self.queue_sequence(count, b'P');
        self.play();
        self.styles
            .copy_within(column + count..self.held.end, column);
        self.held.end -= count;
    }

    /// Lets go of the columns from `column` on.
    pub fn cut(&mut self, column: usize) {
        if column <= self.held.start {
            self.release();
        } else if column < self.held.end {
            self.break_wide_character(column);
            self.held.end = column;
        }
    }

    /// Appends the held columns to `line`.
    pub fn read(&self, line: &mut Line) {
        let mut column = self.held.start;
        while column < self.held.end
            && let Some(cell) = self.cell(column)
        {
            line.push_cells(cell.text, cell.width, cell.style);
            column += cell.width;
        }
    }

    /// The cell over a held column, and the column at which it starts.
    pub fn cell_at(&self, column: usize) -> Option<(usize, Cell<'_>)> {
        let screen = self.parser.screen();
        let is_second_half = screen.cell(0, column as u16)?.is_wide_continuation();
        let start = column - usize::from(is_second_half);
        Some((start, self.cell(start)?))
    }

    #[inline]
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        let cell = self.parser.screen().cell(0, column as u16)?;
        Some(Cell {
            text: self.text_of(cell),
            width: 1 + usize::from(cell.is_wide()),
            style: self.styles[column],
        })
    }

    fn text_of<'a>(&'a self, cell: &'a vt100::Cell) -> &'a str {
        let text = cell.contents();
        match text.chars().next().map(u32::from) {
            None => " ",
            Some(code @ NARROW_STAND_IN..) => &self.stood_for[(code - NARROW_STAND_IN) as usize],
            Some(code @ WIDE_STAND_IN..) => &self.stood_for[(code - WIDE_STAND_IN) as usize],
            Some(_) => text,
        }
    }

    /// Blanks a wide character that has only its second half at `column`.
    fn break_wide_character(&mut self, column: usize) {
        let cell = self.parser.screen().cell(0, column as u16);
        if cell.is_some_and(vt100::Cell::is_wide_continuation) {
            self.go(column);
            self.script.push(b' ');
            self.play();
        }
    }

    /// Queues whole cells, and gives their width.
    fn queue_text(&mut self, text: &str) -> usize {
        if text.len() >= LONG_BLANK && text.bytes().all(|byte| byte == b' ') {
            self.queue_sequence(text.len(), b'X');
            self.queue_sequence(text.len(), b'C');
            return text.len();
        }
        if text.is_ascii() {
            self.script.extend(text.as_bytes());
            return text.len();
        }
        let mut total = 0;
        for (cell, columns) in width::cells_of(text) {
            self.queue_cell(cell, columns);
            total += columns;
        }
        total
    }

    fn queue_cell(&mut self, cell: &str, columns: usize) {
        let goes_in_as_it_is = |c: char| {
            c.width() == Some(columns)
                && c != char::REPLACEMENT_CHARACTER
                && u32::from(c) < WIDE_STAND_IN
        };
        if cell.parse().is_ok_and(goes_in_as_it_is) {
            return self.script.extend(cell.as_bytes());
        }
        let first = match columns {
            1 => NARROW_STAND_IN,
            _ => WIDE_STAND_IN,
        };
        let stand_in = char::from_u32(first + self.stood_for.len() as u32)
            .expect("crowded cells are released long before the stand-ins run out");
        self.script
            .extend(stand_in.encode_utf8(&mut [0; 4]).as_bytes());
        self.stood_for.push(cell.into());
    }

    fn go(&mut self, column: usize) {
        if usize::from(self.parser.screen().cursor_position().1) != column {
            self.queue_sequence(column + 1, b'G');
        }
    }

    fn queue_sequence(&mut self, number: usize, action: u8) {
        self.script.extend(b"\x1b[");
        push_decimal(&mut self.script, number);
        self.script.push(action);
    }

    fn play(&mut self) {
        self.parser.process(&self.script);
        self.script.clear();
    }
}
