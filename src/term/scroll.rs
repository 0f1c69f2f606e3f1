//! Line feeds, wraps and scrolling. vt100 gets the program's `sequence`, and then what it lacks:
//! margins, and the pen's background. Rows that leave the top of the primary screen go to history.

use std::ops::Range;

use super::grid::{Cursor, Scroll, WRAP};
use super::line::Line;
use super::screen::Screen;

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
        match self.margins.clone() {
            Some(margins) => self.move_between(margins, from, scroll, sequence),
            None => self.grid.scroll(sequence, from, scroll),
        }
        for row in scroll.exposed(rows) {
            self.paint_background(row, self.margins.clone().unwrap_or(0..self.columns()));
        }
    }

    /// vt100 scrolls whole rows, and what lay outside the margins is then written back.
    fn move_between(
        &mut self,
        margins: Range<usize>,
        from: usize,
        scroll: Scroll,
        sequence: &[u8],
    ) {
        let (cursor, rows) = (self.cursor(), from..self.grid.region().end);
        let mut outside: Vec<(usize, Range<usize>, Line)> = Vec::new();
        for row in rows.clone() {
            let arriving = match scroll {
                Scroll::Up(count) => row + count,
                Scroll::Down(count) => row.wrapping_sub(count),
            };
            let line = &self.grid.row(row).line;
            let mut width = line.width();
            if rows.contains(&arriving) {
                width = width.max(self.grid.row(arriving).line.width());
            }
            for side in [0..margins.start.min(width), margins.end..width] {
                if !side.is_empty() {
                    outside.push((row, side.clone(), line.slice(side)));
                }
            }
        }
        self.grid.scroll(sequence, from, scroll);
        for (row, side, line) in outside {
            self.grid.go(Cursor::at(row, side.start));
            self.grid.print_line(&line);
        }
        rows.for_each(|row| self.grid.unwrap(row));
        self.grid.go(cursor);
    }
}
