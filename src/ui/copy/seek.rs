//! Motions to a character: `f`, `t` and their kin, and `%`.

use std::ops::Range;

use super::chore::Chore;
use super::work::Lease;
use super::{CopyMode, Direction, Unit};
use crate::term::{Position, clusters};

const BRACKETS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];

/// Which of `f`, `F`, `t` and `T` it is.
#[derive(Clone, Copy)]
pub struct Aim {
    direction: Direction,
    stops_short: bool,
}

impl Aim {
    pub(super) const fn onto(direction: Direction) -> Self {
        Self {
            direction,
            stops_short: false,
        }
    }

    pub(super) const fn short_of(direction: Direction) -> Self {
        Self {
            direction,
            stops_short: true,
        }
    }

    pub(super) fn letter(self) -> char {
        let letter = if self.stops_short { 't' } else { 'f' };
        match self.direction {
            Direction::Forward => letter,
            Direction::Backward => letter.to_ascii_uppercase(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Seek {
    pub aim: Aim,
    pub character: char,
    pub count: usize,
    /// A repeated `t` passes the character that it stopped at.
    pub is_repeat: bool,
}

/// A grapheme's place and its first character.
#[derive(Clone, Copy)]
struct Glyph {
    at: Position,
    character: char,
}

impl CopyMode {
    /// `turn` gives its direction from that of the last.
    pub(super) fn seek_again(&mut self, turn: fn(Direction) -> Direction, count: Option<usize>) {
        let Some(mut seek) = self.last_seek else {
            return;
        };
        seek.aim.direction = turn(seek.aim.direction);
        seek.count = count.unwrap_or(1);
        seek.is_repeat = true;
        self.send(Chore::Seek(seek));
    }

    fn glyphs(&self, line: u64) -> Vec<Glyph> {
        let mut glyphs: Vec<Glyph> = Vec::new();
        let mut at = Position::start_of(line);
        for (grapheme, width) in clusters(self.document.text(line)) {
            let character: char = grapheme.chars().next().unwrap_or(' ');
            glyphs.push(Glyph { at, character });
            at.column += width;
        }
        glyphs
    }

    /// The graphemes on one side of `from`, nearest first, as far as the edge of `lines`.
    fn glyphs_beyond<'a>(
        &'a self,
        from: Position,
        direction: Direction,
        lines: Range<u64>,
        lease: &'a Lease,
    ) -> Box<dyn Iterator<Item = Glyph> + 'a> {
        let is_wanted = |_: &u64| lease.is_wanted();
        if direction == Direction::Backward {
            let lines = (lines.start..=from.line).rev().take_while(is_wanted);
            let glyphs = lines.flat_map(|line| self.glyphs(line).into_iter().rev());
            Box::new(glyphs.filter(move |glyph| glyph.at < from))
        } else {
            let lines = (from.line..lines.end).take_while(is_wanted);
            let glyphs = lines.flat_map(|line| self.glyphs(line));
            Box::new(glyphs.filter(move |glyph| glyph.at > from))
        }
    }

    /// The pieces of the cursor's line, however many rows it takes.
    fn own_line(&self) -> Range<u64> {
        let line: Range<Position> = self.extent(self.cursor, Unit::Line);
        line.start.line..line.end.line + 1
    }

    pub(super) fn sought(&self, seek: Seek, lease: &Lease) -> Option<Position> {
        let from: Position = self.extent(self.cursor, Unit::Grapheme).start;
        let mut previous: Position = from;
        let mut left: usize = seek.count;
        let passes_neighbour: bool = seek.is_repeat && seek.aim.stops_short && seek.count == 1;
        for glyph in self.glyphs_beyond(from, seek.aim.direction, self.own_line(), lease) {
            if glyph.character == seek.character && !(passes_neighbour && previous == from) {
                left -= 1;
            }
            if left == 0 {
                return Some(if seek.aim.stops_short {
                    previous
                } else {
                    glyph.at
                });
            }
            previous = glyph.at;
        }
        None
    }

    /// The partner of the first bracket at or after the cursor on its line.
    pub(super) fn other_bracket(&self, lease: &Lease) -> Option<Position> {
        let from: Position = self.extent(self.cursor, Unit::Grapheme).start;
        let (start, (partner, direction)) = (from.line..self.own_line().end)
            .take_while(|_| lease.is_wanted())
            .flat_map(|line| self.glyphs(line))
            .filter(|glyph| glyph.at >= from)
            .find_map(|glyph| Some((glyph, partner_of(glyph.character)?)))?;
        let everything: Range<u64> = self.document.first()..self.document.end();
        let mut depth: usize = 1;
        for glyph in self.glyphs_beyond(start.at, direction, everything, lease) {
            if glyph.character == start.character {
                depth += 1;
            } else if glyph.character == partner {
                depth -= 1;
            }
            if depth == 0 {
                return Some(glyph.at);
            }
        }
        None
    }
}

/// The other bracket of a pair, and which way it lies.
fn partner_of(bracket: char) -> Option<(char, Direction)> {
    for (open, close) in BRACKETS {
        if bracket == open {
            return Some((close, Direction::Forward));
        }
        if bracket == close {
            return Some((open, Direction::Backward));
        }
    }
    None
}
