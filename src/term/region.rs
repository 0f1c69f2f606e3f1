//! The part of the screen that belongs with the caret. That is all of it, unless a program such as
//! tmux or vim has put panes side by side.

use std::borrow::Cow;
use std::ops::Range;

use super::Term;
use super::line::Line;
use crate::geometry::Point;

/// What runs down between two panes, and what joins such a rule to one that runs across.
const RULES: &str = "│┃║";
const JOINTS: &str = "├┤┬┴┼";

pub(super) struct Region<'a> {
    term: &'a Term,
    /// `None` for the whole width.
    pane: Option<Range<usize>>,
}

impl<'a> Region<'a> {
    pub fn around(term: &'a Term, caret: Point) -> Self {
        let (row, column) = (usize::from(caret.row), usize::from(caret.column));
        let width = usize::from(term.size().columns);
        let mut pane = 0..width;
        if term.is_alternate() {
            let line = term.row(row);
            let rules = line
                .text()
                .match_indices(|c| RULES.contains(c) || JOINTS.contains(c))
                .map(|(byte, _)| line.column_of(byte))
                .filter(|&at| parts_panes(term, row, at));
            for at in rules {
                if at < column {
                    pane.start = at + 1;
                } else {
                    pane.end = pane.end.min(at);
                }
            }
        }
        Self {
            term,
            pane: (pane != (0..width)).then_some(pane),
        }
    }

    /// The screen's column at which it starts.
    pub fn left(&self) -> usize {
        self.pane.as_ref().map_or(0, |pane| pane.start)
    }

    pub fn row(&self, row: usize) -> Cow<'a, Line> {
        let whole = self.term.row(row);
        let Some(pane) = &self.pane else {
            return Cow::Borrowed(whole);
        };
        let mut part = Line::default();
        part.append_columns(whole, pane.clone());
        Cow::Owned(part)
    }

    /// A pane does not say which of its rows wrap, so one that is full, to within a space between
    /// words, is taken to.
    pub fn is_wrapped(&self, row: usize) -> bool {
        let Some(pane) = &self.pane else {
            return self.term.is_wrapped(row);
        };
        let line = self.row(row);
        let text = line.text().trim_end();
        line.column_of(text.len()) + 1 >= pane.len() && !text.ends_with('─')
    }
}

/// Whether the rule through this cell reaches the screen's edges, less a status line, or another
/// rule. The side of a box ends in corners instead.
fn parts_panes(term: &Term, row: usize, column: usize) -> bool {
    let height = usize::from(term.size().rows);
    let char_in = |row: usize| {
        let line = term.row(row);
        let rest = &line.text()[line.locate(column).0..];
        rest.chars().next().unwrap_or(' ')
    };
    let is_other = |row: &usize| !RULES.contains(char_in(*row));
    let is_open = |end: Option<usize>, margin: Range<usize>| {
        end.is_none_or(|end| {
            let c = char_in(end);
            JOINTS.contains(c) || margin.contains(&end) && !('\u{2500}'..='\u{257f}').contains(&c)
        })
    };
    let top = (0..row).rev().find(is_other);
    let bottom = (row + 1..height).find(is_other);
    is_open(top, 0..1) && is_open(bottom, height.saturating_sub(2)..height)
}
