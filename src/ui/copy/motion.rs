//! Where the cursor goes in copy mode. Every step is a whole grapheme.

use std::ops::Range;

use super::{CopyMode, Unit};
use crate::term::{Position, clusters, columns_of};

/// Where one word ends and the next begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breaks {
    AtPunctuation,
    AtBlanks,
}

/// Graphemes of one class make a word. Paths and addresses count as one.
fn class(grapheme: &str, breaks: Breaks) -> u8 {
    match grapheme.chars().next() {
        Some(' ') | None => 0,
        _ if breaks == Breaks::AtBlanks => 1,
        Some(c) if c.is_alphanumeric() || "_-./~@:%+#?&=".contains(c) => 1,
        _ => 2,
    }
}

impl CopyMode {
    /// The columns and class of each grapheme in a line.
    fn graphemes(&self, line: u64, breaks: Breaks) -> Vec<(Range<usize>, u8)> {
        let mut graphemes = Vec::new();
        let mut column = 0;
        for (grapheme, width) in clusters(self.document.text(line)) {
            graphemes.push((column..column + width, class(grapheme, breaks)));
            column += width;
        }
        graphemes
    }

    fn words(&self, line: u64, breaks: Breaks) -> Vec<Range<Position>> {
        let graphemes = self.graphemes(line, breaks);
        let words = graphemes
            .chunk_by(|a, b| a.1 == b.1)
            .filter(|word| word[0].1 != 0);
        words
            .map(|word| {
                Position {
                    line,
                    column: word[0].0.start,
                }..Position {
                    line,
                    column: word[word.len() - 1].0.end,
                }
            })
            .collect()
    }

    /// The grapheme, word or whole line at a place.
    pub(super) fn extent(&self, at: Position, unit: Unit) -> Range<Position> {
        let column = |column: usize| Position { column, ..at };
        match unit {
            Unit::Grapheme | Unit::Rectangle => {
                let found = self
                    .graphemes(at.line, Breaks::AtPunctuation)
                    .into_iter()
                    .find(|(columns, _)| columns.contains(&at.column));
                found.map_or(at..column(at.column + 1), |(columns, _)| {
                    column(columns.start)..column(columns.end)
                })
            }
            Unit::Word => {
                let word = self
                    .words(at.line, Breaks::AtPunctuation)
                    .into_iter()
                    .find(|word| word.contains(&at));
                word.unwrap_or_else(|| self.extent(at, Unit::Grapheme))
            }
            Unit::Line => {
                let is_last_piece = |&line: &u64| !self.document.is_continued(line);
                let first = (self.document.first()..at.line)
                    .rfind(is_last_piece)
                    .map_or(self.document.first(), |line| line + 1);
                let last = (at.line..self.document.end())
                    .find(is_last_piece)
                    .unwrap_or(at.line);
                Position::start_of(first)..Position {
                    line: last,
                    column: columns_of(self.document.text(last)),
                }
            }
        }
    }

    /// The start of the grapheme before `at`, on its line.
    fn before(&self, at: Position) -> Position {
        let column = at
            .column
            .min(columns_of(self.document.text(at.line)))
            .saturating_sub(1);
        self.extent(Position { column, ..at }, Unit::Grapheme).start
    }

    pub(super) fn left(&mut self) {
        self.cursor = self.before(self.extent(self.cursor, Unit::Grapheme).start);
    }

    pub(super) fn right(&mut self) {
        let next = self.extent(self.cursor, Unit::Grapheme).end;
        if next.column < columns_of(self.document.text(next.line)) {
            self.cursor = next;
        }
    }

    pub(super) fn down(&mut self, count: isize) {
        let row = self.row_start(self.cursor);
        let target = self.step(row, count);
        self.cursor = Position {
            line: target.line,
            column: target.column + self.cursor.column - row.column,
        };
    }

    /// Moves the view and the cursor together.
    pub(super) fn turn(&mut self, count: isize) {
        let cursor = self.cursor;
        self.scroll(count);
        self.cursor = cursor;
        self.down(count);
    }

    pub(super) fn line_start(&mut self) {
        self.cursor = self.extent(self.cursor, Unit::Line).start;
    }

    pub(super) fn first_word(&mut self) {
        self.cursor = self
            .words(self.cursor.line, Breaks::AtPunctuation)
            .first()
            .map_or(self.cursor, |word| word.start);
    }

    pub(super) fn line_end(&mut self) {
        self.cursor = self.before(self.extent(self.cursor, Unit::Line).end);
        self.end_column = Some(self.column_in_row(self.cursor));
    }

    /// Goes to the line with this number, counting the oldest as 1.
    pub(super) fn go_to_line(&mut self, number: usize) {
        let line: u64 = self.document.first().saturating_add(number as u64 - 1);
        self.cursor = self.within(Position::start_of(line));
    }

    /// Goes to a row of the view, or to the nearest that there is.
    pub(super) fn go_to_row(&mut self, row: usize) {
        let row: isize = (row as isize).min(self.page() - 1);
        self.cursor = self.step(self.top, row);
    }

    pub(super) fn swap_ends(&mut self) {
        if let Some((anchor, _)) = &mut self.anchor {
            std::mem::swap(anchor, &mut self.cursor);
        }
    }

    pub(super) fn next_word(&mut self, to_end: bool, breaks: Breaks) {
        let words =
            (self.cursor.line..self.document.end()).flat_map(|line| self.words(line, breaks));
        let mut stops = words.map(|word| {
            if to_end {
                self.before(word.end)
            } else {
                word.start
            }
        });
        self.cursor = stops
            .find(|stop| *stop > self.cursor)
            .unwrap_or(self.cursor);
    }

    pub(super) fn previous_word(&mut self, breaks: Breaks) {
        let lines = (self.document.first()..=self.cursor.line).rev();
        let mut starts = lines
            .flat_map(|line| self.words(line, breaks).into_iter().rev())
            .map(|word| word.start);
        self.cursor = starts
            .find(|start| *start < self.cursor)
            .unwrap_or(self.cursor);
    }

    pub(super) fn jump_to_prompt(&mut self, backwards: bool) {
        let mut prompts = self.prompts.iter().copied();
        let line = self.cursor.line;
        let found = if backwards {
            prompts.rfind(|start| start.line < line)
        } else {
            prompts.find(|start| start.line > line)
        };
        if let Some(start) = found {
            (self.cursor, self.top) = (start, self.row_start(start).min(self.live_top));
        }
    }
}
