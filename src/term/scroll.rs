//! Line feeds, wraps and scrolling. vt100 gets the program's `sequence`, and then what it lacks:
//! margins, and the pen's background. Rows that leave the top of the primary screen go to history.

use std::ops::Range;

use super::cost;
use super::grid::{Cursor, Scroll, WRAP};
use super::line::Line;
use super::screen::Screen;
use super::style::Style;

impl Screen {
    /// Whether a row that leaves the top of the scroll region goes to history.
    #[inline]
    fn feeds_history(&self) -> bool {
        self.grid.region().start == 0 && self.primary.is_none() && self.margins.is_none()
    }

    /// Whether a line feed at the bottom only adds an empty row to the text.
    #[inline]
    fn may_queue(&self) -> bool {
        self.feeds_history() && self.grid.region().end == self.height() && !self.has_background()
    }

    #[inline]
    pub fn index(&mut self) {
        if self.grid.is_in_queue() && self.may_queue() {
            self.below.rows.clear();
            self.grid.queue_row(false, &mut self.history);
        } else if self.cursor().row + 1 == self.grid.region().end {
            self.feed_row(b"\n");
        } else {
            self.grid.send(b"\n");
        }
    }

    /// Takes the cursor from the end of its row to the start of the next, for text that goes on.
    pub fn wrap(&mut self) {
        let cursor = self.cursor();
        if self.margins.is_some() || cursor.column + 1 < self.columns() {
            let rest = cursor.end()..self.right_edge(cursor.column);
            self.erase(cursor.row, rest, self.pen.style);
            self.index();
            self.carriage_return();
        } else if self.grid.is_at_end_of_queue() && self.may_queue() {
            self.below.rows.clear();
            self.grid.queue_row(true, &mut self.history);
        } else {
            self.grid.fill_row();
            match cursor.row + 1 == self.grid.region().end {
                true => self.feed_row(WRAP),
                false => self.grid.wrap(),
            }
        }
    }

    fn feed_row(&mut self, sequence: &[u8]) {
        self.scroll_up(1, sequence);
        if self.may_queue() && self.cursor().column == 0 {
            self.grid.begin_queue();
        }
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
        if region.end == 1 {
            // vt100 notes a wrap after it has scrolled, which is too late for an only row.
            self.history.push(&self.grid.row(0).line, sequence == WRAP);
        } else {
            self.grid.save(count.min(region.end), &mut self.history);
        }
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
        let is_within = |row: usize| self.grid.row(row).line.width() <= columns.end;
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
            part.append_columns(&self.grid.row(row).line, columns.clone());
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
