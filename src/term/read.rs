//! The screen and history as text. What an agent gets has nothing concealed or private in it.

use std::ops::Range;

use super::Term;
use super::history::History;
use super::passage::{Excerpt, Passage, Reading};
use crate::geometry::Position;
use crate::guard::mask;

/// The most lines before or after a passage that are looked at for the rest of a secret.
const MAX_CONTEXT: u64 = 256;

impl History {
    /// The text from one place to another, as the person sees it.
    pub fn copy(&self, from: Position, to: Position) -> String {
        let mut text = String::new();
        for number in self.lines_between(from, to) {
            let line = self.line(number);
            let start = if number == from.line {
                line.locate(from.column).0
            } else {
                0
            };
            let end = if number == to.line {
                line.locate(to.column).0
            } else {
                line.text().len()
            };
            text.extend(line.runs_with_tabs(start.min(end)..end).map(|(run, _)| run));
            if !self.is_continued(number) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.truncate(text.trim_end_matches([' ', '\n']).len());
        text
    }

    fn lines_between(&self, from: Position, to: Position) -> Range<u64> {
        from.line.max(self.first())..to.line.saturating_add(1).min(self.end())
    }

    fn push_whole(&self, number: u64, passage: &mut Passage) {
        if self.has_unreadable(number) || self.has_tabs(number) {
            let line = self.line(number);
            passage.push(&line, 0..line.text().len());
        } else {
            passage.push_str(self.text(number));
        }
        if !self.is_continued(number) {
            passage.end_line();
        }
    }

    /// A passage with the lines before `first` in which a secret that reaches it could have begun.
    fn context_for(&self, first: u64) -> Passage {
        let mut start = first;
        while start > self.first() && first - start < MAX_CONTEXT {
            if !self.is_continued(start - 1) && !mask::is_key_line(self.text(start - 1)) {
                break;
            }
            start -= 1;
        }
        let mut passage = Passage::default();
        for number in start..first {
            self.push_whole(number, &mut passage);
        }
        passage.begin();
        passage
    }
}

/// A terminal's history and screen at one moment. It is cheap to make, and any thread can read it.
pub struct Transcript {
    lines: History,
    /// No agent reads a line before this one.
    readable_from: u64,
}

impl Transcript {
    pub fn between(&self, from: Position, to: Position, reading: Reading) -> Excerpt {
        let (lines, from) = (
            &self.lines,
            from.max(Position::start_of(self.readable_from)),
        );
        let wanted = self.enough_of(lines.lines_between(from, to), reading.max_bytes);
        if wanted.is_empty() {
            return Excerpt {
                truncated: from.line < lines.first() && from < to,
                ..Excerpt::default()
            };
        }
        let mut passage = if reading.masks {
            lines.context_for(wanted.start)
        } else {
            Passage::default()
        };
        for number in wanted.clone() {
            if number == from.line || number == to.line {
                self.push_edge(number, from, to, &mut passage);
            } else {
                lines.push_whole(number, &mut passage);
            }
        }
        let rest = (wanted.end..lines.end()).take(MAX_CONTEXT as usize);
        for number in rest.take_while(|&number| reading.masks && lines.is_continued(number - 1)) {
            lines.push_whole(number, &mut passage);
        }
        passage.into_excerpt(reading, wanted.start > from.line)
    }

    /// Leaves out the first of `lines`, which would only be cut off again.
    fn enough_of(&self, lines: Range<u64>, max_bytes: usize) -> Range<u64> {
        let mut bytes = 0usize;
        for number in lines.clone().rev().skip(1) {
            bytes += self.lines.text(number).trim_ascii_end().len();
            bytes += usize::from(bytes > 0 && !self.lines.is_continued(number));
            if bytes > max_bytes {
                return number..lines.end;
            }
        }
        lines
    }

    /// Adds a line in which what is wanted starts or ends.
    fn push_edge(&self, number: u64, from: Position, to: Position, passage: &mut Passage) {
        let line = self.lines.line(number);
        let length = line.text().len();
        let start = if number == from.line {
            line.locate(from.column).0
        } else {
            0
        };
        let end = if number == to.line {
            line.locate(to.column).0.max(start)
        } else {
            length
        };
        passage.push(&line, 0..start);
        if number == from.line {
            passage.begin();
        }
        passage.push(&line, start..end);
        if number == to.line {
            passage.end();
        }
        passage.push(&line, end..length);
        if !self.lines.is_continued(number) {
            passage.end_line();
        }
    }

    /// Where the last `count` lines start, not counting blank ones at the end.
    pub fn start_of_last(&self, count: usize) -> Position {
        let lines = &self.lines;
        let oldest = lines.first().max(self.readable_from);
        let starts = (oldest..lines.end())
            .rev()
            .skip_while(|&number| lines.text(number).trim_ascii().is_empty())
            .filter(|&number| number == oldest || !lines.is_continued(number - 1));
        Position::start_of(starts.take(count).last().unwrap_or(lines.end()))
    }

    pub fn last(&self, count: usize, reading: Reading) -> Excerpt {
        self.between(self.start_of_last(count), Position::END, reading)
    }
}

impl Term {
    pub fn transcript(&self) -> Transcript {
        Transcript {
            lines: self.document(),
            readable_from: self.readable_from,
        }
    }

    pub fn read_screen(&self, reading: Reading) -> Excerpt {
        let mut passage = Passage::default();
        if reading.masks && !self.is_alternate() {
            passage = self.history().context_for(self.history().end());
        }
        for row in 0..usize::from(self.size().rows) {
            let line = self.row(row);
            passage.push(line, 0..line.text().len());
            if !self.is_wrapped(row) {
                passage.end_line();
            }
        }
        passage.into_excerpt(reading, false)
    }
}
