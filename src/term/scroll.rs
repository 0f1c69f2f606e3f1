//! Line feeds, wraps and scrolling. vt100 gets the program's `sequence`, and then what it lacks:
//! margins, and the pen's background. Rows that leave the top of the primary screen go to history.

use std::ops::Range;

use super::cost;
use super::grid::{Cursor, Scroll};
use super::line::Line;
use super::screen::Screen;
use super::style::Style;

impl Screen {
    /// Whether a row that leaves the top of the scroll region goes to history.
    #[inline]
    fn feeds_history(&self) -> bool {
        self.grid.region().start == 0 && self.primary.is_none() && self.margins.is_none()
    }

    /// Whether a line feed at the region's bottom only adds an empty row to the text.
    #[inline]
    fn may_queue(&self) -> bool {
        self.feeds_history() && !self.has_background()
    }

    #[inline]
    pub fn index(&mut self) {
        if self.grid.is_in_queue() && self.may_queue() {
            self.below.rows.clear();
            self.grid.queue_row(&mut self.history);
        } else if self.cursor().row + 1 == self.grid.region().end {
            self.scroll_up(1, b"\n");
            if self.may_queue() && self.cursor().column == 0 {
                self.grid.begin_queue();
            }
        } else {
            self.grid.send(b"\n");
        }
    }

    /// Takes the cursor from the end of its row to the start of the next, for text that goes on.
    pub fn wrap(&mut self) {
        let cursor = self.cursor();
        let rest = cursor.end()..self.right_edge(cursor.column);
        if self.margins.is_some() || cursor.column + 1 < self.columns() {
            self.erase(cursor.row, rest, self.pen.style);
        } else {
            self.erase(cursor.row, rest, Style::PLAIN);
            // Below the scroll region, the last row has no next.
            if cursor.row + 1 < self.height() || self.grid.region().end == self.height() {
                self.grid.note_wrap();
            }
        }
        self.carriage_return();
        self.index();
    }

    pub fn reverse_index(&mut self) {
        match self.cursor().row {
            top if top == self.grid.region().start => {
                self.scroll_from(top, Scroll::Down(1), b"\x1bM")
            }
            // vt100 would scroll a region that lies below.
            0 => {}
            _ => self.grid.send(b"\x1bM"),
        }
    }

    pub fn scroll_up(&mut self, count: usize, sequence: &[u8]) {
        let region = self.grid.region();
        if !self.feeds_history() {
            return self.scroll_from(region.start, Scroll::Up(count), sequence);
        }
        self.below.rows.clear();
        self.grid.save(count.min(region.end), &mut self.history);
        self.move_rows(0, Scroll::Up(count), sequence);
    }

    /// Scrolls the region from row `from` on, and keeps nothing that leaves it.
    pub fn scroll_from(&mut self, from: usize, scroll: Scroll, sequence: &[u8]) {
        if self.grid.region().contains(&from) {
            if self.margins.is_none() {
                self.part_from_above(from);
            }
            self.move_rows(from, scroll, sequence);
        }
    }

    /// Ends the line that runs on into `row`, if one does.
    pub fn part_from_above(&mut self, row: usize) {
        match row.checked_sub(1) {
            Some(above) => self.grid.unwrap(above),
            None if self.primary.is_none() => self.history.close(),
            None => {}
        }
    }

    fn move_rows(&mut self, from: usize, scroll: Scroll, sequence: &[u8]) {
        let rows = from..self.grid.region().end;
        let columns = self.margins.clone().unwrap_or(0..self.columns());
        let is_within = |row: usize| self.grid.reach(row) <= columns.end;
        if self.margins.is_none() || columns.start == 0 && rows.clone().all(is_within) {
            self.grid.scroll(sequence, from, scroll);
        } else {
            self.copy_between_margins(rows.clone(), columns.clone(), scroll);
        }
        if self.margins.is_some() {
            rows.clone().for_each(|row| self.grid.unwrap(row));
        }
        for row in scroll.exposed(rows) {
            self.paint_background(row, columns.clone());
        }
    }

    /// vt100 scrolls only whole rows. So a part of them is read, and written back where it differs.
    fn copy_between_margins(&mut self, rows: Range<usize>, columns: Range<usize>, scroll: Scroll) {
        let part_of = |row: usize| {
            let mut part = Line::default();
            part.append_columns(self.grid.line(row), columns.clone());
            part.trim();
            part
        };
        let parts: Vec<Line> = rows.clone().map(part_of).collect();
        let (cursor, blank) = (self.cursor(), Line::default());
        for (index, row) in rows.enumerate() {
            let arriving = match scroll {
                Scroll::Up(count) => index + count,
                Scroll::Down(count) => index.wrapping_sub(count),
            };
            let part = parts.get(arriving).unwrap_or(&blank);
            if *part != parts[index] {
                let mut part = part.clone();
                part.pad(parts[index].width(), Style::PLAIN);
                self.grid.go(Cursor::at(row, columns.start));
                self.grid.print_line(&part);
            }
            self.grid.charge(cost::of_edit(self.columns()));
        }
        self.grid.go(cursor);
    }
}
