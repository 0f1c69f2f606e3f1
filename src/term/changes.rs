//! Which rows of the screen have changed since an earlier moment.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Term;
use super::line::Line;
use super::style::{Flags, Style};
use crate::geometry::Point;

impl Term {
    /// Stands for each row, with its styles and its place. Scrolling changes none of them.
    pub fn row_hashes(&self) -> Vec<u64> {
        let top = self.position_of(Point::default());
        let mut number: u64 = top.line;
        let mut hashes: Vec<u64> = Vec::new();
        for row in 0..usize::from(self.size().rows) {
            let mut hasher = DefaultHasher::new();
            (self.is_alternate(), number).hash(&mut hasher);
            self.row(row).runs().for_each(|run| run.hash(&mut hasher));
            hashes.push(hasher.finish());
            number += u64::from(!self.is_wrapped(row));
        }
        hashes
    }

    /// The rows with anything on them that are not among `earlier`, each with its number. The
    /// cursor's is always one, and shows the cursor, which may be all that tells a chosen button.
    pub fn rows_unlike(&self, earlier: &[u64]) -> Vec<(u16, Line)> {
        let cursor: Option<Point> = self.is_cursor_visible().then(|| self.cursor());
        let mut rows: Vec<(u16, Line)> = Vec::new();
        for (row, hash) in (0..).zip(self.row_hashes()) {
            let mut line: Line = self.row(row.into()).clone();
            line.restyle(0..line.width(), |style| Style { link: 0, ..style });
            if let Some(column) = cursor
                .filter(|at| at.row == row)
                .map(|at| usize::from(at.column))
            {
                line.pad(column + 1, Style::PLAIN);
                line.restyle(column..column + 1, |style| Style {
                    flags: style.flags ^ Flags::INVERSE,
                    ..style
                });
            } else if earlier.contains(&hash) || line.text().trim().is_empty() {
                continue;
            }
            line.trim();
            rows.push((row, line));
        }
        rows
    }
}
