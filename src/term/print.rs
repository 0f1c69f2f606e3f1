//! Puts text on the screen: wrapping, insert mode, combining marks and the line-drawing set.

use super::cost;
use super::line::Cell;
use super::modes::Mode;
use super::screen::{Cursor, Screen};
use super::style::Style;
use super::width;

const BLANK: Cell = Cell {
    text: " ",
    width: 1,
    style: Style::PLAIN,
};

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
                self.place(&translated, self.cursor.pen);
            }
            _ => self.place(text, self.cursor.pen),
        }
    }

    #[inline]
    fn charset(&self) -> u8 {
        self.cursor.charsets[usize::from(self.cursor.shifted_out)]
    }

    /// REP, for at most a screenful. The text of a row is made once, and never measured.
    pub fn repeat(&mut self, count: usize) {
        let Some(c) = self.last_char.map(|c| translate(c, self.charset())) else {
            return;
        };
        let Some(width @ 1..) = width::of_char(c) else {
            return;
        };
        let mut left = count.min(self.columns() * self.height());
        let rowful = String::from(c).repeat(left.min(self.columns()));
        while left > 0 {
            let fitting = left.min(self.room() / width);
            if fitting > 0 {
                let text = &rowful[..fitting * c.len_utf8()];
                self.put_at_cursor(text, fitting * width, self.cursor.pen);
                self.cost += cost::COPY + cost::of_edit(text.len());
                left -= fitting;
            } else if self.modes.has(Mode::AUTOWRAP) {
                self.wrap();
            } else {
                return self.print_in_last_column(c);
            }
        }
    }

    /// HT. Where it passes over nothing, the blanks remember it, so that a copy can have it back.
    pub fn print_tab(&mut self) {
        let Cursor { row, column, .. } = self.cursor;
        self.tab(1);
        if let Some(style) = Style::of_tab(self.cursor.column - column)
            && self.margins.is_none()
            && self.page.rows.is_blank_from(row, column)
        {
            self.page.rows.fill(row, column..self.cursor.column, style);
        }
    }

    /// DECALN.
    pub fn fill_with_e(&mut self) {
        (self.region, self.margins) = (0..self.height(), None);
        self.modes.switch(Mode::ORIGIN, false);
        self.go(0, 0);
        let text = "E".repeat(self.columns());
        for row in 0..self.height() {
            self.page.rows.erase_from(row, 0);
            self.page.rows.put(row, 0, &text, text.len(), Style::PLAIN);
            self.cost += cost::COPY;
        }
        self.touch(0..self.height());
    }

    /// How many columns there are from the cursor to where text wraps.
    #[inline]
    fn room(&self) -> usize {
        if self.cursor.wrap_pending {
            0
        } else {
            self.right_edge(self.cursor.column) - self.cursor.column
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
        let Cursor { row, column, .. } = self.cursor;
        let fills_the_row = width == self.room();
        if self.modes.has(Mode::INSERT) {
            self.make_way(width);
        }
        self.page.rows.put(row, column, text, width, style);
        self.touch(row..row + 1);
        self.cursor.column = column + width - usize::from(fills_the_row);
        self.cursor.wrap_pending = fills_the_row;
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
        self.cost += text.len();
        if self.cursor.column + 1 < self.right_edge(self.cursor.column) {
            return 0;
        }
        let is_own_narrow_cell = |&(at, c): &(usize, char)| {
            width::of_char(c) == Some(1) && !width::joins(&text[..at], c)
        };
        match text.char_indices().rfind(is_own_narrow_cell) {
            Some((at, _)) => at,
            // Up to the first mark there are only wide characters, which are dropped.
            None if self.cursor.wrap_pending => text
                .find(|c| width::of_char(c) == Some(0))
                .unwrap_or(text.len()),
            None => 0,
        }
    }

    /// Without autowrap, a narrow character replaces the row's last, and a wide one is dropped.
    fn print_in_last_column(&mut self, c: char) {
        if width::of_char(c) == Some(1) {
            self.cursor.wrap_pending = false;
            self.put_at_cursor(c.encode_utf8(&mut [0; 4]), 1, self.cursor.pen);
        } else {
            self.cursor.wrap_pending = true;
        }
    }

    fn wrap(&mut self) {
        let Cursor { row, column, .. } = self.cursor;
        let end = column + usize::from(self.cursor.wrap_pending);
        if self.margins.is_some() {
            self.erase(row, end..self.right_edge(column));
            self.index();
            return self.carriage_return();
        }
        // A wide character leaves the last column, which must not become a space in the line.
        if self.page.rows.width(row) != end {
            let line = self.page.rows.line_mut(row);
            line.cut(end);
            line.pad(end, Style::PLAIN);
            self.touch(row..row + 1);
        }
        let has_next_row = row + 1 < self.height() || row + 1 == self.region.end;
        self.page.rows.set_wrapped(row, has_next_row);
        self.index();
        self.go_column(0);
    }

    /// Adds a character to the cell before the cursor, and says whether that cell could take it.
    fn combine(&mut self, added: char) -> bool {
        let Cursor { row, column, .. } = self.cursor;
        let Some(target) = (column + usize::from(self.cursor.wrap_pending)).checked_sub(1) else {
            return false;
        };
        self.cost += cost::SEQUENCE;
        let (start, old) = self
            .page
            .rows
            .cell_at(row, target)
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
        self.touch(row..row + 1);
        if new_width == old_width {
            self.page.rows.put(row, start, &cell, new_width, style);
        } else if start + new_width <= self.right_edge(start) || self.modes.has(Mode::AUTOWRAP) {
            self.widen(start, &cell, style);
        }
        true
    }

    /// Writes the narrow cell at `column` again, now that it has become wide.
    fn widen(&mut self, column: usize, cell: &str, style: Style) {
        self.go_column(column);
        if self.modes.has(Mode::INSERT) {
            self.delete_cells(1);
        }
        self.last_char = None;
        self.place(cell, style);
    }
}
