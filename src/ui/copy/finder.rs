//! One search of a document, as a value that can run on another thread.
//! A pattern may take long to compile, and longer to match.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Weak;

use regex::{Regex, RegexBuilder};

use crate::term::{History, Position, cells_of};

/// A move to the nearest match.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    pub from: Position,
    /// The top of the view that it starts from.
    pub top: Position,
    pub backwards: bool,
}

pub struct Search {
    pub(super) document: History,
    pub(super) pattern: String,
    pub(super) jump: Option<Jump>,
    /// Matches are marked within `reach` lines of the one jumped to, or else of this line.
    pub(super) around: u64,
    pub(super) reach: u64,
    /// Alive for as long as the result is wanted.
    pub(super) ticket: Weak<()>,
}

pub struct Found {
    pub(super) ticket: Weak<()>,
    pub(super) place: Option<Position>,
    pub(super) marked: Marked,
}

/// The columns of each match in some lines.
#[derive(Default)]
pub(super) struct Marked {
    pub lines: Range<u64>,
    pub columns: BTreeMap<u64, Vec<Range<usize>>>,
}

impl Search {
    /// Searches to the end, or until the result is no longer wanted.
    pub fn run(self) -> Found {
        let regex = compile(&self.pattern);
        let place = match (&regex, self.jump) {
            (Some(regex), Some(jump)) => self.nearest(regex, jump),
            _ => None,
        };
        let middle = place.map_or(self.around, |place| place.line);
        let first = middle.saturating_sub(self.reach).max(self.document.first());
        let lines = first..(middle + self.reach).min(self.document.end());
        let mut columns = BTreeMap::new();
        if let Some(regex) = &regex {
            for line in lines.clone().take_while(|_| self.is_wanted()) {
                columns.insert(line, matches(regex, self.document.text(line)));
            }
        }
        Found {
            ticket: self.ticket,
            place,
            marked: Marked { lines, columns },
        }
    }

    fn is_wanted(&self) -> bool {
        self.ticket.strong_count() > 0
    }

    /// The start of the nearest match, round the end if need be.
    fn nearest(&self, regex: &Regex, jump: Jump) -> Option<Position> {
        let first = self.document.first();
        let count = self.document.end() - first;
        for distance in (0..=count).take_while(|_| self.is_wanted()) {
            let ahead = if jump.backwards {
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
            let nearest = if jump.backwards {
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
