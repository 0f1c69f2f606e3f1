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

impl Term {
    pub fn read_screen(&self, reading: Reading) -> Excerpt {
        self.read_screen_with_highlights(reading).0
    }

    pub fn read_screen_with_highlights(&self, reading: Reading) -> (Excerpt, Vec<Highlight>) {
        let mut passage = if self.is_alternate() {
            Passage::new(reading)
        } else {
            self.history().passage_from(self.history().end(), reading)
        };
        let usual = self.usual_ground();
        let mut marked: Vec<(u16, Range<usize>)> = Vec::new();
        for row in 0..self.size().rows {
            let line = self.row(row.into());
            let mut from = 0;
            for bytes in usual
                .map(|usual| standing_out(line, usual))
                .unwrap_or_default()
            {
                passage.push(line, from..bytes.start);
                let start = passage.len();
                passage.push(line, bytes.clone());
                marked.push((row, start..passage.len()));
                from = bytes.end;
            }
            passage.push(line, from..line.text().len());
            if !self.is_wrapped(row.into()) {
                passage.end_line();
            }
        }
        let excerpt = passage.finish().keep_end(reading);
        let highlight = |(row, bytes): (u16, Range<usize>)| {
            let text = passage.part(bytes, false).text;
            let text = text.lines().next()?.trim();
            (!text.is_empty()).then(|| Highlight {
                row,
                text: text.to_owned(),
            })
        };
        (
            excerpt,
            marked
                .into_iter()
                .filter_map(highlight)
                .take(MAX_HIGHLIGHTS)
                .collect(),
        )
    }

    /// The ground that most of the screen has, or `None` if all of it is plain.
    fn usual_ground(&self) -> Option<Ground> {
        let size = self.size();
        let rows = || (0..usize::from(size.rows)).map(|row| self.row(row));
        let is_plain = |line: &Line| {
            line.spans()
                .iter()
                .all(|span| Ground::of(span.style) == Ground::default())
        };
        if rows().all(is_plain) {
            return None;
        }
        // A majority vote finds it in one pass, however many colours there are.
        let (mut leader, mut lead) = (Ground::default(), 0usize);
        let mut vote =
            |ground: Ground, cells: usize| match (ground == leader, lead.checked_sub(cells)) {
                (true, _) => lead += cells,
                (false, Some(rest)) => lead = rest,
                (false, None) => (leader, lead) = (ground, cells - lead),
            };
        for line in rows() {
            for (text, style) in line.runs() {
                vote(Ground::of(style), width::of_cells(text));
            }
            vote(
                Ground::default(),
                usize::from(size.columns).saturating_sub(line.width()),
            );
        }
        Some(leader)
    }
}

/// The runs of a line whose ground is neither the usual one nor the plain one, less their blanks.
fn standing_out(line: &Line, usual: Ground) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::<Range<usize>>::new(), 0);
    let mut last = usual;
    for (text, style) in line.runs() {
        let is_hidden = style.flags.intersects(Flags::UNREADABLE);
        let ground = if is_hidden { usual } else { Ground::of(style) };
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
