//! Resizing. The primary screen passes through history and is wrapped afresh;
//! the alternate screen is cropped, and its program repaints it.

use std::collections::VecDeque;

use super::history::History;
use super::line::Line;
use super::row::RowText;
use super::rows::Rows;
use super::screen::{Cursor, Page, SavedCursor, Screen, usual_tab_stops};
use super::style::Style;
use crate::geometry::{Position, Size};

const MAX_SPILLED: u64 = 1000;

/// A cursor on its way through a resize.
struct Anchor {
    /// Its place in the text.
    place: Position,
    /// Where that lies among the rows that have been wrapped afresh.
    row: usize,
    column: usize,
}

impl Anchor {
    fn at(place: Position) -> Self {
        Self {
            place,
            row: 0,
            column: 0,
        }
    }

    /// Takes note that row `row` starts at `start`. Rows come in order.
    fn pass_row(&mut self, row: usize, start: Position) {
        if start > self.place {
            return;
        }
        self.row = row;
        self.column = if self.place.line == start.line {
            self.place.column - start.column
        } else {
            0
        };
    }

    /// `cursor`, moved here on a screen that starts with row `top`.
    fn moved(&self, cursor: Cursor, top: usize, size: Size) -> Cursor {
        let columns = usize::from(size.columns);
        let moved = Cursor {
            row: self.row.saturating_sub(top),
            column: self.column.min(columns - 1),
            wrap_pending: self.column == columns,
            ..cursor
        };
        moved.within(size)
    }
}

/// The cursor and the one that DECSC saved.
struct Anchors {
    live: Anchor,
    saved: Anchor,
}

impl Anchors {
    fn both(&mut self) -> [&mut Anchor; 2] {
        [&mut self.live, &mut self.saved]
    }
}

struct NumberedLine {
    number: u64,
    line: Line,
}

impl Screen {
    pub fn resize(&mut self, size: Size) {
        let before = self.history.next().0;
        if let Some((page, cursor)) = self.primary.take() {
            self.primary = Some(self.reflow(page, cursor, size));
            self.crop(size);
        } else {
            let page = std::mem::replace(&mut self.page, Page::new(Size::new(2, 1)));
            (self.page, self.cursor) = self.reflow(page, self.cursor, size);
        }
        self.spilled = (self.spilled as u64 + self.history.next().0)
            .saturating_sub(before)
            .min(MAX_SPILLED) as usize;
        let old_columns = self.tab_stops.len();
        self.tab_stops
            .extend(usual_tab_stops(old_columns..size.columns.into()));
        self.size = size;
        (self.region, self.margins) = (0..self.height(), None);
        self.damage = 0..self.height();
    }

    fn crop(&mut self, size: Size) {
        let skipped = (self.cursor.row + 1).saturating_sub(size.rows.into());
        let mut rows = Rows::new(size);
        for row in 0..(self.height() - skipped).min(size.rows.into()) {
            let mut line = Line::default();
            line.append_columns(self.page.rows.line(row + skipped), 0..size.columns.into());
            rows.set(row, line, false);
        }
        self.page.rows = rows;
        self.cursor = self.cursor.within(size);
    }

    fn reflow(&mut self, old: Page, cursor: Cursor, size: Size) -> (Page, Cursor) {
        let height = usize::from(size.rows);
        let saved = old.saved.map(|saved| saved.cursor.within(self.size));
        let anchor = |cursor: Cursor| Anchor::at(position(&self.history, &old.rows, cursor));
        let mut anchors = Anchors {
            live: anchor(cursor),
            saved: anchor(saved.unwrap_or(cursor)),
        };
        self.save_page(&old, cursor);
        let lines = self.take_lines(&mut anchors, size);
        let rows = wrap_lines(lines, &mut anchors, size.columns.into());
        let top = rows.len().saturating_sub(height).min(anchors.live.row);
        let mut page = Page::new(size);
        for (index, text) in rows.into_iter().enumerate() {
            match index.checked_sub(top) {
                None => self.history.push(&text.line, text.wrapped),
                Some(row) if row < height => page.rows.set(row, text.line, text.wrapped),
                Some(_) => page.below.push(text),
            }
        }
        page.saved = old.saved.map(|saved| SavedCursor {
            cursor: anchors.saved.moved(saved.cursor, top, size),
            ..saved
        });
        (page, anchors.live.moved(cursor, top, size))
    }

    /// Appends to history all that `page` holds, and its blank rows down to the cursor.
    fn save_page(&mut self, page: &Page, cursor: Cursor) {
        let used = if page.below.is_empty() {
            page.rows.used().max(cursor.row + 1)
        } else {
            self.height()
        };
        for row in 0..used {
            page.rows.save(row, &mut self.history);
        }
        for text in &page.below {
            self.history.push(&text.line, text.wrapped);
        }
    }

    /// Takes from history the lines from the cursor's on, and enough more to fill the screen.
    /// Pieces of one line are joined, and the anchors follow.
    fn take_lines(&mut self, anchors: &mut Anchors, size: Size) -> VecDeque<NumberedLine> {
        let mut lines: VecDeque<NumberedLine> = VecDeque::new();
        let mut rows = 0;
        loop {
            let first_wanted = if rows < usize::from(size.rows) {
                self.cleared_to
            } else {
                anchors.live.place.line
            };
            if self.history.end() <= first_wanted {
                return lines;
            }
            let Some((mut line, is_continued)) = self.history.pop() else {
                return lines;
            };
            let (number, width) = (self.history.end(), line.width());
            rows += (width / usize::from(size.columns)).max(usize::from(!is_continued));
            if is_continued && let Some(rest) = lines.pop_front() {
                line.append(&rest.line);
                for Anchor { place, .. } in anchors.both() {
                    if place.line == rest.number {
                        place.line = number;
                        place.column += width;
                    }
                }
            }
            lines.push_front(NumberedLine { number, line });
        }
    }
}

/// The lines as rows of at most `columns`, among which the anchors find their places.
fn wrap_lines(
    lines: VecDeque<NumberedLine>,
    anchors: &mut Anchors,
    columns: usize,
) -> Vec<RowText> {
    let mut rows: Vec<RowText> = Vec::new();
    for NumberedLine { number, mut line } in lines {
        if number == anchors.live.place.line {
            line.pad(anchors.live.place.column, Style::PLAIN);
        }
        let mut start = Position::start_of(number);
        for piece in line.wrap(columns) {
            for anchor in anchors.both() {
                anchor.pass_row(rows.len(), start);
            }
            start.column += piece.width();
            rows.push(RowText {
                line: piece,
                wrapped: start.column < line.width(),
            });
        }
    }
    rows
}

/// Where `cursor` is in the text that `history` and `rows` make together.
pub(super) fn position(history: &History, rows: &Rows, cursor: Cursor) -> Position {
    let (mut line, mut extent) = history.next();
    for row in 0..cursor.row {
        let longer = if rows.is_wrapped(row) {
            extent.after(rows.line(row), true)
        } else {
            None
        };
        line += u64::from(longer.is_none());
        extent = longer.unwrap_or_default();
    }
    Position {
        line,
        column: extent.columns + cursor.column + usize::from(cursor.wrap_pending),
    }
}
