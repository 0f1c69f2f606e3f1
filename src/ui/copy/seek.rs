//! Motions to a character: `f`, `t` and their kin, and `%`.

use std::ops::Range;

use super::errand::Errand;
use super::job::Ticket;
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
struct Spot {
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
        self.send(Errand::Seek(seek));
    }

    fn spots(&self, line: u64) -> Vec<Spot> {
        let mut spots: Vec<Spot> = Vec::new();
        let mut at = Position::start_of(line);
        for (grapheme, width) in clusters(self.document.text(line)) {
            let character: char = grapheme.chars().next().unwrap_or(' ');
            spots.push(Spot { at, character });
            at.column += width;
        }
        spots
    }

    /// The graphemes on one side of `from`, nearest first, as far as the edge of `lines`.
    fn spots_beyond<'a>(
        &'a self,
        from: Position,
        backwards: bool,
        lines: Range<u64>,
        ticket: &'a Ticket,
    ) -> Box<dyn Iterator<Item = Spot> + 'a> {
        let is_wanted = |_: &u64| ticket.is_wanted();
        if backwards {
            let lines = (lines.start..=from.line).rev().take_while(is_wanted);
            let spots = lines.flat_map(|line| self.spots(line).into_iter().rev());
            Box::new(spots.filter(move |spot| spot.at < from))
        } else {
            let lines = (from.line..lines.end).take_while(is_wanted);
            let spots = lines.flat_map(|line| self.spots(line));
            Box::new(spots.filter(move |spot| spot.at > from))
        }
    }

    /// The pieces of the cursor's line, however many rows it takes.
    fn own_line(&self) -> Range<u64> {
        let line: Range<Position> = self.extent(self.cursor, Unit::Line);
        line.start.line..line.end.line + 1
    }

    pub(super) fn sought(&self, seek: Seek, ticket: &Ticket) -> Option<Position> {
        let from: Position = self.extent(self.cursor, Unit::Grapheme).start;
        let mut previous: Position = from;
        let mut left: usize = seek.count;
        let passes_neighbour: bool = seek.is_repeat && seek.aim.stops_short && seek.count == 1;
        for spot in self.spots_beyond(from, seek.aim.backwards, self.own_line(), ticket) {
            if spot.character == seek.character && !(passes_neighbour && previous == from) {
                left -= 1;
            }
            if left == 0 {
                return Some(if seek.aim.stops_short {
                    previous
                } else {
                    spot.at
                });
            }
            previous = spot.at;
        }
        None
    }

    /// The partner of the first bracket at or after the cursor on its line.
    pub(super) fn other_bracket(&self, ticket: &Ticket) -> Option<Position> {
        let from: Position = self.extent(self.cursor, Unit::Grapheme).start;
        let (start, partner, backwards) = (from.line..self.own_line().end)
            .take_while(|_| ticket.is_wanted())
            .flat_map(|line| self.spots(line))
            .filter(|spot| spot.at >= from)
            .find_map(|spot| {
                let &(open, close) = BRACKETS
                    .iter()
                    .find(|(open, close)| [*open, *close].contains(&spot.character))?;
                let closes: bool = spot.character == close;
                Some((spot, if closes { open } else { close }, closes))
            })?;
        let everything: Range<u64> = self.document.first()..self.document.end();
        let mut depth: usize = 1;
        for spot in self.spots_beyond(start.at, backwards, everything, ticket) {
            if spot.character == start.character {
                depth += 1;
            } else if spot.character == partner {
                depth -= 1;
            }
            if depth == 0 {
                return Some(spot.at);
            }
        }
        None
    }
}
