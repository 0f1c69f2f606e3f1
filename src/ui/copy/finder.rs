//! One search of a document, as a value that can run on another thread.
//! A pattern may take long to compile, and longer to match.

use std::collections::BTreeMap;
use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::Direction;
use super::work::Lease;
use crate::term::{History, Position, cells_of};

/// A move to the nearest match.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub from: Position,
    /// The top of the view that it starts from.
    pub top: Position,
    pub direction: Direction,
    /// 1 is the nearest match, 2 the one after it.
    pub count: usize,
}

pub(super) struct Finder {
    pub document: History,
    pub pattern: String,
    pub jump: Option<Jump>,
    /// Matches are marked within `reach` lines of the one jumped to, or else of this line.
    pub around: u64,
    pub reach: u64,
}

pub(super) struct Finding {
    pub place: Option<Position>,
    pub marked: Matches,
}

/// How many matches the whole document has, and where.
pub(super) struct Tally {
    first_line: u64,
    /// For each line, the number of matches above it.
    above: Vec<usize>,
    total: usize,
}

impl Tally {
    pub fn count(document: &History, pattern: &str, lease: &Lease) -> Self {
        let mut tally = Self {
            first_line: document.first(),
            above: Vec::new(),
            total: 0,
        };
        let Some(regex) = compile(pattern) else {
            return tally;
        };
        for line in (document.first()..document.end()).take_while(|_| lease.is_wanted()) {
            tally.above.push(tally.total);
            let found = regex.find_iter(document.text(line));
            tally.total += found.filter(|found| !found.is_empty()).count();
        }
        tally
    }

    pub fn total(&self) -> usize {
        self.total
    }

    pub fn above(&self, line: u64) -> Option<usize> {
        self.above
            .get(line.checked_sub(self.first_line)? as usize)
            .copied()
    }
}

/// The columns of each match in some lines.
#[derive(Default)]
pub(super) struct Matches {
    pub lines: Range<u64>,
    pub columns: BTreeMap<u64, Vec<Range<usize>>>,
}

impl Finder {
    /// Searches to the end, or until the result is no longer wanted.
    pub fn run(self, lease: &Lease) -> Finding {
        let regex = compile(&self.pattern);
        let place = match (&regex, self.jump) {
            (Some(regex), Some(jump)) => self.destination(regex, jump, lease),
            _ => None,
        };
        let middle = place.map_or(self.around, |place| place.line);
        let first = middle.saturating_sub(self.reach).max(self.document.first());
        let lines = first..(middle + self.reach).min(self.document.end());
        let mut columns = BTreeMap::new();
        if let Some(regex) = &regex {
            for line in lines.clone().take_while(|_| lease.is_wanted()) {
                columns.insert(line, matches(regex, self.document.text(line)));
            }
        }
        Finding {
            place,
            marked: Matches { lines, columns },
        }
    }

    /// However large the count, it goes round the document at most twice.
    fn destination(&self, regex: &Regex, jump: Jump, lease: &Lease) -> Option<Position> {
        let first: Position = self.nearest(regex, jump, lease)?;
        let mut from: Position = first;
        let mut left: usize = jump.count - 1;
        let mut taken: usize = 0;
        while left > 0 {
            from = self.nearest(regex, Jump { from, ..jump }, lease)?;
            left -= 1;
            taken += 1;
            if from == first {
                left %= taken;
            }
        }
        Some(from)
    }

    /// The start of the nearest match, round the end if need be.
    fn nearest(&self, regex: &Regex, jump: Jump, lease: &Lease) -> Option<Position> {
        let first = self.document.first();
        let count = self.document.end() - first;
        for distance in (0..=count).take_while(|_| lease.is_wanted()) {
            let ahead = if jump.direction == Direction::Backward {
                count - distance
            } else {
                distance
            };
            let line = first + (jump.from.line - first + ahead) % count;
            let found = matches(regex, self.document.text(line));
            let mut starts = found.iter().map(|columns| Position {
                line,
                column: columns.start,
            });
            let nearest = if jump.direction == Direction::Backward {
                starts.rfind(|start| distance > 0 || *start < jump.from)
            } else {
                starts.find(|start| distance > 0 || *start > jump.from)
            };
            if nearest.is_some() {
                return nearest;
            }
        }
        None
    }
}

/// Case matters only if the pattern has a capital. One that is not a regex is taken as it stands.
fn compile(pattern: &str) -> Option<Regex> {
    let build = |source: &str| {
        RegexBuilder::new(source)
            .case_insensitive(!pattern.contains(char::is_uppercase))
            .size_limit(1 << 20)
            .build()
            .ok()
    };
    build(pattern).or_else(|| build(&regex::escape(pattern)))
}

/// The columns of each match in `text`. One that begins or ends within a cell does so after it.
fn matches(regex: &Regex, text: &str) -> Vec<Range<usize>> {
    let mut cells = cells_of(text);
    let (mut byte, mut column) = (0, 0);
    let mut column_at = |wanted: usize| {
        while byte < wanted
            && let Some((cell, width)) = cells.next()
        {
            byte += cell.len();
            column += width;
        }
        column
    };
    regex
        .find_iter(text)
        .filter(|found| !found.is_empty())
        .map(|found| column_at(found.start())..column_at(found.end()))
        .collect()
}
