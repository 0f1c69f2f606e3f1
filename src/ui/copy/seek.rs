//! Motions to a character: `f`, `t` and their kin, and `%`.

use std::ops::Range;

use super::chore::Chore;
use super::work::Lease;
use super::{CopyMode, Unit};
use crate::term::{Position, clusters};

const BRACKETS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];

/// Which of `f`, `F`, `t` and `T` it is.
#[derive(Clone, Copy)]
pub struct Aim {
    pub(super) backwards: bool,
    pub(super) stops_short: bool,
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
    pub(super) fn seek_again(&mut self, reversed: bool, count: Option<usize>) {
        let Some(mut seek) = self.last_seek else {
            return;
        };
        seek.aim.backwards ^= reversed;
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
        backwards: bool,
        lines: Range<u64>,
        lease: &'a Lease,
    ) -> Box<dyn Iterator<Item = Glyph> + 'a> {
        let is_wanted = |_: &u64| lease.is_wanted();
        if backwards {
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
        for glyph in self.glyphs_beyond(from, seek.aim.backwards, self.own_line(), lease) {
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
        let (start, partner, backwards) = (from.line..self.own_line().end)
            .take_while(|_| lease.is_wanted())
            .flat_map(|line| self.glyphs(line))
            .filter(|glyph| glyph.at >= from)
            .find_map(|glyph| {
                let &(open, close) = BRACKETS
                    .iter()
                    .find(|(open, close)| [*open, *close].contains(&glyph.character))?;
                let closes: bool = glyph.character == close;
                Some((glyph, if closes { open } else { close }, closes))
            })?;
        let everything: Range<u64> = self.document.first()..self.document.end();
        let mut depth: usize = 1;
        for glyph in self.glyphs_beyond(start.at, backwards, everything, lease) {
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
