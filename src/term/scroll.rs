//! Scrolling, and inserting and deleting rows, within the scroll region and the margins.
//! Rows that leave the top of the primary screen go to history.

use super::band::Rectangle;
use super::rows::Scroll;
use super::screen::Screen;

impl Screen {
    #[inline]
    pub fn index(&mut self) {
        if self.cursor.row + 1 == self.region.end {
            self.scroll_up(1);
        } else if self.cursor.row + 1 < self.height() {
            self.cursor.row += 1;
        }
    }

    pub fn reverse_index(&mut self) {
        if self.cursor.row == self.region.start {
            self.scroll_from(self.region.start, Scroll::Down(1));
        } else {
            self.cursor.row = self.cursor.row.saturating_sub(1);
        }
    }

    #[inline]
    pub fn scroll_up(&mut self, count: usize) {
        if self.region.start > 0 || self.primary.is_some() || self.margins.is_some() {
            return self.scroll_from(self.region.start, Scroll::Up(count));
        }
        self.page.below.clear();
        self.page.rows.settle();
        for row in 0..count.min(self.region.end) {
            self.page.rows.save(row, &mut self.history);
        }
        self.move_rows(0, Scroll::Up(count));
    }

    /// Scrolls the region from row `from` on, and keeps nothing that leaves it.
    pub fn scroll_from(&mut self, from: usize, scroll: Scroll) {
        if !self.region.contains(&from) {
            return;
        }
        match from.checked_sub(1) {
            _ if self.margins.is_some() => {}
            Some(above) => self.page.rows.set_wrapped(above, false),
            None if self.primary.is_none() => self.history.close(),
            None => {}
        }
        self.move_rows(from, scroll);
        if matches!(scroll, Scroll::Down(_)) {
            self.page.rows.set_wrapped(self.region.end - 1, false);
        }
    }

    #[inline]
    fn move_rows(&mut self, from: usize, scroll: Scroll) {
        let rows = from..self.region.end;
        let columns = self.margins.clone().unwrap_or(0..self.columns());
        if self.margins.is_some() {
            let area = Rectangle {
                rows: rows.clone(),
                columns: columns.clone(),
            };
            self.page.rows.scroll_within(area, scroll);
        } else {
            self.page.rows.scroll(rows.clone(), scroll);
        }
        for row in scroll.exposed(rows.clone()) {
            self.paint_background(row, columns.clone());
        }
        self.touch(rows);
    }
}
