//! The live screen as text, and what stands out on it.

use std::ops::Range;

use super::Term;
use super::line::Line;
use super::passage::{Excerpt, Passage, Reading};
use super::style::{Color, Flags, Style};
use super::width;
use crate::protocol::results::Highlight;

const MAX_HIGHLIGHTS: usize = 64;

/// What a cell looks like behind its text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Ground {
    color: Color,
    is_inverse: bool,
}

impl Ground {
    fn of(style: Style) -> Self {
        let is_inverse = style.flags.contains(Flags::INVERSE);
        Self {
            color: if is_inverse { Color::Default } else { style.bg },
            is_inverse,
        }
    }
}

/// Finds the ground that most cells have in one pass, however many colours there are.
#[derive(Default)]
struct MajorityVote {
    leader: Ground,
    lead: usize,
}

impl MajorityVote {
    fn add(&mut self, ground: Ground, cells: usize) {
        if ground == self.leader {
            self.lead += cells;
        } else if cells <= self.lead {
            self.lead -= cells;
        } else {
            self.leader = ground;
            self.lead = cells - self.lead;
        }
    }
}

impl Term {
    pub fn read_screen(&self, reading: Reading) -> Excerpt {
        self.read_screen_with_highlights(reading).0
    }

    pub fn read_screen_with_highlights(&self, reading: Reading) -> (Excerpt, Vec<Highlight>) {
        let mut passage = if self.is_alternate() {
            Passage::new(reading, self.widths)
        } else {
            self.history()
                .passage_from(self.history().end(), reading, self.widths)
        };
        let runs = self.push_rows(&mut passage);
        let excerpt = passage.finish().keep_end(reading);
        let highlights = runs.into_iter().filter_map(|(row, bytes)| {
            let text = passage.part(bytes, false).text;
            let text = text.lines().next()?.trim().to_owned();
            (!text.is_empty()).then_some(Highlight { row, text })
        });
        (excerpt, highlights.take(MAX_HIGHLIGHTS).collect())
    }

    /// Adds the screen to `passage`, and gives the row and the bytes of each run that stands out.
    /// A lone cell at the caret is only a cursor that the program has drawn.
    fn push_rows(&self, passage: &mut Passage) -> Vec<(u16, Range<usize>)> {
        let usual: Option<Ground> = self.usual_ground();
        let (caret, _) = self.caret();
        let mut runs = Vec::new();
        for row in 0..self.size().rows {
            let line = self.row(row.into());
            let mut found = usual.map_or(Vec::new(), |usual| standing_out(line, usual));
            if row == caret.row {
                found.retain(|bytes| !is_only_cell(line, bytes, caret.column.into()));
            }
            let mut from = 0;
            for bytes in found {
                passage.push(line, from..bytes.start);
                from = bytes.end;
                let start = passage.len();
                passage.push(line, bytes);
                runs.push((row, start..passage.len()));
            }
            passage.push(line, from..line.text().len());
            if !self.is_wrapped(row.into()) {
                passage.end_line();
            }
        }
        runs
    }

    /// The ground that most of the screen has, or `None` if all of it is plain.
    fn usual_ground(&self) -> Option<Ground> {
        let size = self.size();
        let rows = || (0..usize::from(size.rows)).map(|row| self.row(row));
        let has_ground = |style: Style| Ground::of(style) != Ground::default();
        if !rows().any(|line| line.has_style(has_ground)) {
            return None;
        }
        let mut vote = MajorityVote::default();
        for line in rows() {
            for (text, style) in line.runs() {
                vote.add(Ground::of(style), width::columns_of(text));
            }
            let unwritten = usize::from(size.columns).saturating_sub(line.width());
            vote.add(Ground::default(), unwritten);
        }
        Some(vote.leader)
    }
}

/// Whether `bytes` are the cell over `column` and no more.
fn is_only_cell(line: &Line, bytes: &Range<usize>, column: usize) -> bool {
    let cells = width::cells_of(&line.text()[bytes.clone()]);
    bytes.start == line.locate(column).0 && cells.count() == 1
}

/// The runs of a line whose ground is neither the usual one nor the plain one, less their blanks.
fn standing_out(line: &Line, usual: Ground) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::<Range<usize>>::new(), 0);
    let mut last = usual;
    for (text, style) in line.runs() {
        let ground = if style.is_unreadable() {
            usual
        } else {
            Ground::of(style)
        };
        match found.last_mut() {
            _ if ground == usual || ground == Ground::default() => {}
            Some(run) if ground == last => run.end += text.len(),
            _ => found.push(at..at + text.len()),
        }
        at += text.len();
        last = ground;
    }
    for run in &mut found {
        run.end = run.start + line.text()[run.clone()].trim_end().len();
    }
    found.retain(|run| !run.is_empty());
    found
}
