//! Where the cursor goes in copy mode. Every step is a whole grapheme.

use std::ops::Range;

use super::{CopyMode, Direction, Unit};
use crate::term::{Position, clusters, columns_of};

/// Where one word ends and the next begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breaks {
    AtPunctuation,
    AtBlanks,
}

/// Which end of a word a motion goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edge {
    Start,
    End,
}

/// Graphemes of one class make a word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Blank,
    Word,
    Punctuation,
}

/// Paths and addresses count as one word.
fn class(grapheme: &str, breaks: Breaks) -> Class {
    match grapheme.chars().next() {
        Some(' ') | None => Class::Blank,
        _ if breaks == Breaks::AtBlanks => Class::Word,
        Some(c) if c.is_alphanumeric() || "_-./~@:%+#?&=".contains(c) => Class::Word,
        _ => Class::Punctuation,
    }
}

impl CopyMode {
    /// The columns and class of each grapheme in a line.
    fn graphemes(&self, line: u64, breaks: Breaks) -> Vec<(Range<usize>, Class)> {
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
        let at = |column: usize| Position { line, column };
        let mut words = Vec::new();
        for run in graphemes.chunk_by(|(_, one), (_, next)| one == next) {
            let (first, class) = &run[0];
            let (last, _) = &run[run.len() - 1];
            if *class != Class::Blank {
                words.push(at(first.start)..at(last.end));
            }
        }
        words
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
        let at: Position = self.extent(self.cursor, Unit::Grapheme).start;
        self.cursor = self.before(self.previous_piece(at).unwrap_or(at));
    }

    pub(super) fn right(&mut self) {
        let next = self.extent(self.cursor, Unit::Grapheme).end;
        if next.column < columns_of(self.document.text(next.line)) {
            self.cursor = next;
        } else if let Some(start) = self.next_piece(next.line) {
            self.cursor = start;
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

    /// The start of the next piece, if `line` is a piece of a longer line.
    fn next_piece(&self, line: u64) -> Option<Position> {
        let has_more: bool = line + 1 < self.document.end() && self.document.is_continued(line);
        has_more.then(|| Position::start_of(line + 1))
    }

    /// The end of the piece before, if `at` is where a further piece of a long line starts.
    fn previous_piece(&self, at: Position) -> Option<Position> {
        if at.column > 0 || at.line == self.document.first() {
            return None;
        }
        let line: u64 = at.line - 1;
        self.next_piece(line)?;
        Some(Position {
            line,
            column: columns_of(self.document.text(line)),
        })
    }

    /// Whether a word's edge is only where a long line was cut into pieces.
    fn is_cut(&self, edge: Position, breaks: Breaks) -> bool {
        let line: u64 = self.previous_piece(edge).unwrap_or(edge).line;
        let Some(next) = self.next_piece(line) else {
            return false;
        };
        let (text, rest) = (self.document.text(line), self.document.text(next.line));
        let is_between: bool = edge == next || edge.column == columns_of(text);
        is_between
            && clusters(text)
                .last()
                .is_some_and(|(last, _)| class(last, breaks) == class(rest, breaks))
    }

    pub(super) fn next_word(&mut self, to: Edge, breaks: Breaks) {
        let to_end = to == Edge::End;
        for line in self.cursor.line..self.document.end() {
            for word in self.words(line, breaks) {
                let edge: Position = if to_end { word.end } else { word.start };
                if edge <= self.cursor || self.is_cut(edge, breaks) {
                    continue;
                }
                let stop: Position = if to_end { self.before(edge) } else { edge };
                if stop > self.cursor {
                    self.cursor = stop;
                    return;
                }
            }
        }
    }

    pub(super) fn previous_word(&mut self, breaks: Breaks) {
        for line in (self.document.first()..=self.cursor.line).rev() {
            for word in self.words(line, breaks).into_iter().rev() {
                if word.start < self.cursor && !self.is_cut(word.start, breaks) {
                    self.cursor = word.start;
                    return;
                }
            }
        }
    }

    pub(super) fn jump_to_prompt(&mut self, direction: Direction) {
        let mut prompts = self.prompts.iter().copied();
        let line = self.cursor.line;
        let found = match direction {
            Direction::Backward => prompts.rfind(|start| start.line < line),
            Direction::Forward => prompts.find(|start| start.line > line),
        };
        if let Some(start) = found {
            (self.cursor, self.top) = (start, self.row_start(start).min(self.live_top));
        }
    }
}
