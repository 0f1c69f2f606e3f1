//! Puts text on the screen: wrapping, insert mode, combining marks and the line-drawing set.

use super::modes::Mode;
use super::screen::{Cursor, Screen};
use super::style::Style;
use super::width;

/// What the DEC special graphics set shows for `_` to `~`.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

impl Screen {
    /// Prints text that has no C0 control and no DEL.
    #[inline]
    pub fn print(&mut self, text: &str) {
        self.last_char = text.chars().next_back();
        match self.cursor.charsets[usize::from(self.cursor.shifted_out)] {
            b'0' => {
                let drawn = |c: char| {
                    LINE_DRAWING
                        .chars()
                        .nth((c as usize).wrapping_sub('_' as usize))
                        .unwrap_or(c)
                };
                self.place(
                    &text.chars().map(drawn).collect::<String>(),
                    self.cursor.pen,
                );
            }
            b'A' => self.place(&text.replace('#', "£"), self.cursor.pen),
            _ => self.place(text, self.cursor.pen),
        }
    }

    /// REP, for at most a screenful.
    pub fn repeat(&mut self, count: usize) {
        if let Some(c) = self
            .last_char
            .filter(|&c| width::of_char(c).is_some_and(|width| width > 0))
        {
            self.print(&String::from(c).repeat(count.min(self.columns() * self.height())));
        }
    }

    /// DECALN.
    pub fn fill_with_e(&mut self) {
        let text = "E".repeat(self.columns());
        for row in 0..self.height() {
            self.page.rows.put(row, 0, &text, text.len(), Style::PLAIN);
        }
        self.touch(0..self.height());
    }

    #[inline]
    fn place(&mut self, mut text: &str, style: Style) {
        while !text.is_empty() {
            let Cursor {
                row,
                column,
                wrap_pending,
                ..
            } = self.cursor;
            let room = if wrap_pending {
                0
            } else {
                self.right_edge(column) - column
            };
            // What an insertion pushes off the row must not depend on where the output was cut.
            let inserts = self.modes.has(Mode::INSERT);
            let (bytes, width) = width::fitting(
                if inserts {
                    &text[..text.ceil_char_boundary(1)]
                } else {
                    text
                },
                room,
            );
            if bytes == 0 {
                text = &text[self.make_room(text)..];
                continue;
            }
            if inserts {
                self.sparing_the_margin(|screen| screen.page.rows.insert(row, column, width));
            }
            self.page
                .rows
                .put(row, column, &text[..bytes], width, style);
            self.touch(row..row + 1);
            self.go_column(column + width - usize::from(width == room));
            self.cursor.wrap_pending = width == room;
            text = &text[bytes..];
        }
    }

    /// Deals with a first character that did not fit, and says how many bytes that used up.
    fn make_room(&mut self, text: &str) -> usize {
        let Some(c) = text.chars().next() else {
            return 0;
        };
        match width::of_char(c) {
            None => {}
            Some(0) => self.combine(c),
            _ if self.modes.has(Mode::AUTOWRAP) => {
                self.wrap();
                return 0;
            }
            Some(1) => {
                self.cursor.wrap_pending = false;
                self.place(&text[..c.len_utf8()], self.cursor.pen);
            }
            _ => self.cursor.wrap_pending = true,
        }
        c.len_utf8()
    }

    fn wrap(&mut self) {
        let Cursor {
            row,
            column,
            wrap_pending,
            ..
        } = self.cursor;
        if self.margins.is_some() {
            self.erase(
                row,
                column + usize::from(wrap_pending)..self.right_edge(column),
            );
            self.index();
            return self.carriage_return();
        }
        // A wide character leaves the last column, which must not become a space in the line.
        let width = column + usize::from(wrap_pending);
        if self.page.rows.line(row).width() != width {
            let mut line = std::mem::take(self.page.rows.line(row));
            line.truncate(line.locate(width));
            line.pad(width, Style::PLAIN);
            self.page.rows.set(row, line, false);
            self.touch(row..row + 1);
        }
        self.page
            .rows
            .set_wrapped(row, row + 1 < self.height() || row + 1 == self.region.end);
        self.index();
        self.go_column(0);
    }

    /// Adds a zero-width character to the cell before the cursor.
    fn combine(&mut self, mark: char) {
        let Cursor {
            row,
            column,
            wrap_pending,
            ..
        } = self.cursor;
        let Some(target) = (column + usize::from(wrap_pending)).checked_sub(1) else {
            return;
        };
        let line = self.page.rows.line(row);
        let (byte, start) = line.locate(target);
        let (bytes, old_width) = width::first_cell(&line.text()[byte..]);
        let (start, cell, style) = match bytes {
            0 => (target, format!(" {mark}"), Style::PLAIN),
            _ => (
                start,
                format!("{}{mark}", &line.text()[byte..byte + bytes]),
                line.style_at(byte),
            ),
        };
        let (bytes, new_width) = width::first_cell(&cell);
        if bytes < cell.len() {
            return;
        }
        self.touch(row..row + 1);
        if new_width == old_width.max(1) {
            self.page.rows.put(row, start, &cell, new_width, style);
        } else if start + new_width <= self.right_edge(start) || self.modes.has(Mode::AUTOWRAP) {
            let modes = self.modes.set;
            self.go_column(start);
            if modes.contains(Mode::INSERT) && start + new_width <= self.right_edge(start) {
                self.insert_cells(1);
            }
            self.modes.set -= Mode::INSERT;
            self.place(&cell, style);
            self.modes.set = modes;
        }
    }
}
