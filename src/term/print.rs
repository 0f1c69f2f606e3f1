//! Text on its way to vt100, a row at a time. vt100 lacks insert mode, the line-drawing set and a
//! way to stop wrapping, and measures some graphemes otherwise, so those are settled here.

use std::ops::Range;

use super::grid::{Cursor, Grid, Row};
use super::line::Cell;
use super::modes::Mode;
use super::screen::Screen;
use super::sequence::csi;
use super::style::Style;
use super::{cost, width};

const BLANK: Cell = Cell {
    text: " ",
    width: 1,
    style: Style::PLAIN,
};
/// As many blanks as the widest tab that is remembered.
const TAB: &str = "               ";

/// What the DEC special graphics set shows for `_` to `~`.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', //
    '⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

/// What `c` stands for in the character set that `designator` names.
fn translate(c: char, designator: u8) -> char {
    match (designator, c) {
        (b'0', '_'..='~') => LINE_DRAWING[c as usize - '_' as usize],
        (b'A', '#') => '£',
        _ => c,
    }
}

impl Screen {
    /// Prints text that has no C0 control and no DEL.
    #[inline]
    pub fn print(&mut self, text: &str) {
        match self.charset() {
            set @ (b'0' | b'A') => {
                let translated: String = text.chars().map(|c| translate(c, set)).collect();
                self.place(&translated, self.pen.style);
            }
            _ => self.place(text, self.pen.style),
        }
    }

    #[inline]
    fn charset(&self) -> u8 {
        self.pen.charsets[usize::from(self.pen.shifted_out)]
    }

    /// REP, for at most a screenful, or one row between margins.
    pub fn repeat(&mut self, count: usize) {
        if let Some(c) = self.last_char.filter(|&c| width::of_char(c) > Some(0)) {
            let most = self.longest_run(self.columns() * self.height());
            let text = String::from(c).repeat(count.min(most));
            self.print(&text);
            self.grid.charge(2 * text.len());
        }
    }

    /// How much text to print at once, which is `usual` unless each row may take a slow scroll.
    #[inline]
    pub fn longest_run(&self, usual: usize) -> usize {
        self.margins.as_ref().map_or(usual, Range::len)
    }

    /// HT. Where it passes over nothing, the blanks remember it, so that a copy can have it back.
    pub fn print_tab(&mut self) {
        let column = self.cursor().column;
        let width = self.next_tab_stop(1) - column;
        let is_blank = self.margins.is_none() && self.grid.cursor_line().shown_width() <= column;
        match Style::of_tab(width) {
            Some(style) if is_blank => self.grid.print(&TAB[..width], width, style),
            _ => self.tab(1),
        }
    }

    /// DECALN.
    pub fn fill_with_e(&mut self) {
        self.margins = None;
        self.modes.switch(Mode::ORIGIN, false);
        let mut row = Row::default();
        row.line.push(&"E".repeat(self.columns()), Style::PLAIN);
        self.grid = Grid::new(self.size, std::iter::repeat(row), Cursor::default());
        self.grid.charge(self.height() * cost::SEQUENCE);
    }

    /// How many columns there are from the cursor to where text wraps.
    #[inline]
    fn room(&self) -> usize {
        match self.cursor() {
            cursor if cursor.wrap_pending => 0,
            cursor => self.right_edge(cursor.column) - cursor.column,
        }
    }

    #[inline]
    fn place(&mut self, mut text: &str, style: Style) {
        while let Some(first) = text.chars().next() {
            let may_join = self
                .last_char
                .is_some_and(|last| width::may_join(last, first));
            let used = if may_join && self.combine(first) {
                first.len_utf8()
            } else {
                self.place_some(text, style)
            };
            self.last_char = text[..used].chars().next_back().or(self.last_char);
            text = &text[used..];
        }
    }

    /// Places what fits in the row, or makes room. Says how many bytes that used up.
    #[inline]
    fn place_some(&mut self, text: &str, style: Style) -> usize {
        match width::fitting(text, self.room()) {
            (0, _) => self.make_room(text),
            (bytes, width) => {
                self.put_at_cursor(&text[..bytes], width, style);
                bytes
            }
        }
    }

    /// Writes whole cells that there is room for, and moves the cursor past them.
    #[inline]
    fn put_at_cursor(&mut self, text: &str, width: usize, style: Style) {
        let Cursor { row, column, .. } = self.cursor();
        if self.modes.has(Mode::INSERT) {
            self.make_way(width, &csi(&[width], b'@'));
        }
        self.grid.print(text, width, style);
        if self.margins.is_some() && column + width == self.right_edge(column) {
            self.grid
                .go(Cursor::after(row, column + width, column + width));
        }
    }

    /// Deals with a first character that did not fit, and says how many bytes that used up.
    fn make_room(&mut self, text: &str) -> usize {
        let Some(c) = text.chars().next() else {
            return 0;
        };
        match width::of_char(c) {
            None => {}
            Some(0) => return self.add_marks(text),
            _ if self.modes.has(Mode::AUTOWRAP) => {
                self.wrap();
                return 0;
            }
            _ => match self.overwritten_in_last_column(text) {
                0 => self.print_in_last_column(c),
                bytes => return bytes,
            },
        }
        c.len_utf8()
    }

    /// Adds the zero-width characters that `text` starts with to the cell before the cursor,
    /// as far as they fit in it. Says how many bytes they are.
    fn add_marks(&mut self, text: &str) -> usize {
        let end = text.find(|c| width::of_char(c) != Some(0));
        let marks = &text[..end.unwrap_or(text.len())];
        for mark in marks.chars() {
            if !self.combine(mark) {
                break;
            }
            self.last_char = Some(mark);
        }
        marks.len()
    }

    /// How many bytes at the start of `text` would only be replaced by a later narrow character.
    fn overwritten_in_last_column(&mut self, text: &str) -> usize {
        self.grid.charge(text.len());
        if self.cursor().column + 1 < self.right_edge(self.cursor().column) {
            return 0;
        }
        let is_own_narrow_cell = |&(at, c): &(usize, char)| {
            width::of_char(c) == Some(1) && !width::joins(&text[..at], c)
        };
        match text.char_indices().rfind(is_own_narrow_cell) {
            Some((at, _)) => at,
            // Up to the first mark there are only wide characters, which are dropped.
            None if self.cursor().wrap_pending => text
                .find(|c| width::of_char(c) == Some(0))
                .unwrap_or(text.len()),
            None => 0,
        }
    }

    /// Without autowrap, a narrow character replaces the row's last, and a wide one is dropped.
    fn print_in_last_column(&mut self, c: char) {
        let Cursor { row, column, .. } = self.cursor();
        if width::of_char(c) == Some(1) {
            self.go_column(column);
            self.put_at_cursor(c.encode_utf8(&mut [0; 4]), 1, self.pen.style);
        } else if !self.cursor().wrap_pending {
            self.grid.go(Cursor::after(row, column + 1, column + 1));
        }
    }

    /// Adds a character to the cell before the cursor, and says whether that cell could take it.
    fn combine(&mut self, added: char) -> bool {
        let cursor = self.cursor();
        let Some(target) = cursor.end().checked_sub(1) else {
            return false;
        };
        self.grid.charge(2 * cost::SEQUENCE + target);
        let (start, old) = self
            .grid
            .cursor_line()
            .cell_at(target)
            .unwrap_or((target, BLANK));
        let (mut cell, old_width, style) = (old.text.to_owned(), old.width, old.style);
        if cell.ends_with(width::NON_JOINER) && self.last_char != Some(width::NON_JOINER) {
            // The line added that, to part this cell from the next.
            cell.pop();
        }
        cell.push(added);
        let (bytes, new_width) = width::first_cell(&cell);
        if bytes < cell.len() {
            return false;
        }
        if new_width == old_width {
            self.grid.go_back(start);
            self.grid.print(&cell, new_width, style);
            self.grid.go(cursor);
        } else if start + new_width <= self.right_edge(start) || self.modes.has(Mode::AUTOWRAP) {
            self.widen(start, &cell, style);
        }
        true
    }

    /// Writes the narrow cell at `column` again, now that it has become wide.
    fn widen(&mut self, column: usize, cell: &str, style: Style) {
        self.grid.go_back(column);
        if self.modes.has(Mode::INSERT) {
            self.delete_cells(1, b"\x1b[P");
        }
        self.last_char = None;
        self.place(cell, style);
    }
}
