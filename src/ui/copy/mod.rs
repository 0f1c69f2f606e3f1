//! Copy mode: a terminal's history and screen, held still for scrolling, searching and selecting.

mod chore;
mod finder;
mod keys;
mod labels;
mod motion;
mod rectangle;
mod search;
mod seek;
mod targets;
mod work;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub use keys::{KEYS, Outcome};
pub use search::Query;
pub use work::{Found, Search};

use crate::geometry::{Point, Size};
use crate::keys::Key;
use crate::term::{DefaultColors, Flags, History, Line, Position, Style, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Grapheme,
    Word,
    Line,
    Rectangle,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    /// Towards the oldest line.
    #[default]
    Backward,
    Forward,
}

impl Direction {
    fn reversed(self) -> Self {
        match self {
            Self::Backward => Self::Forward,
            Self::Forward => Self::Backward,
        }
    }
}

pub struct CopyMode {
    document: History,
    colors: DefaultColors,
    size: Size,
    /// The start of the first row shown.
    top: Position,
    /// What `top` is when nothing is scrolled.
    live_top: Position,
    cursor: Position,
    anchor: Option<(Position, Unit)>,
    /// The column in its row that `$` went to. While the cursor keeps it, a rectangle takes whole
    /// ends of rows.
    end_column: Option<usize>,
    prompts: Arc<[Position]>,
    partial: keys::Partial,
    last_seek: Option<seek::Seek>,
    sent: Option<chore::Sent>,
    /// Keys that were pressed while a search was under way, and must act after it.
    later_keys: VecDeque<Key>,
    labels: Option<labels::Labels>,
    searching: search::Searching,
    query: Option<Query>,
    /// A command asked for it. Otherwise the mouse only holds the view still.
    is_entered: bool,
}

impl CopyMode {
    pub fn new(term: &Term, size: Size) -> Self {
        let (top, cursor) = (
            term.position_of(Point::default()),
            term.position_of(term.cursor()),
        );
        let document = term.document();
        let prompts = term.marks.all().map(|prompt| prompt.start);
        let prompts = prompts
            .filter(|start| (document.first()..document.end()).contains(&start.line))
            .collect();
        let mut mode = Self {
            document,
            colors: term.default_colors(),
            size,
            top,
            live_top: top,
            cursor,
            anchor: None,
            end_column: None,
            prompts,
            partial: keys::Partial::default(),
            last_seek: None,
            sent: None,
            later_keys: VecDeque::new(),
            labels: None,
            searching: search::Searching::default(),
            query: None,
            is_entered: false,
        };
        mode.resize(size);
        mode
    }

    pub fn enter(&mut self) {
        self.is_entered = true;
    }

    /// Whether keys are for it, and not for the program. Only a command makes that so.
    pub fn takes_keys(&self) -> bool {
        self.is_entered || self.labels.is_some()
    }

    /// The text, the view and the selection, for another thread to work on.
    fn snapshot(&self) -> Self {
        Self {
            document: self.document.clone(),
            prompts: Arc::clone(&self.prompts),
            partial: keys::Partial::default(),
            last_seek: None,
            sent: None,
            later_keys: VecDeque::new(),
            labels: None,
            searching: search::Searching::default(),
            query: None,
            ..*self
        }
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size.drawable();
        self.cursor = self.within(self.cursor);
        (self.top, self.live_top) = (
            self.row_start(self.within(self.top)),
            self.row_start(self.within(self.live_top)),
        );
        self.reveal();
    }

    fn within(&self, at: Position) -> Position {
        Position {
            line: at
                .line
                .clamp(self.document.first(), self.document.end() - 1),
            ..at
        }
    }

    /// The rows of a logical line at this width, each with its start.
    fn rows_of(&self, line: u64) -> std::vec::IntoIter<(Position, Line)> {
        let mut start = Position::start_of(line);
        let mut rows = Vec::new();
        for row in self.document.line(line).wrap(self.size.columns.into()) {
            let width = row.width();
            rows.push((start, row));
            start.column += width;
        }
        rows.into_iter()
    }

    fn row_start(&self, at: Position) -> Position {
        self.rows_of(at.line)
            .map(|(start, _)| start)
            .take_while(|start| *start <= at)
            .last()
            .unwrap_or(at)
    }

    fn rows_from(&self, from: Position) -> impl Iterator<Item = (Position, Line)> {
        (from.line..self.document.end())
            .flat_map(|line| self.rows_of(line))
            .skip_while(move |(start, _)| *start < from)
    }

    /// The start of the row that is `count` rows below the one starting at `from`, or as near as
    /// there is.
    fn step(&self, from: Position, count: isize) -> Position {
        if count >= 0 {
            return self
                .rows_from(from)
                .take(count.unsigned_abs() + 1)
                .last()
                .map_or(from, |(start, _)| start);
        }
        let lines = (self.document.first()..=from.line).rev();
        let above = lines.flat_map(|line| self.rows_of(line).rev().map(|(start, _)| start));
        above
            .filter(|start| *start < from)
            .take(count.unsigned_abs())
            .last()
            .unwrap_or(from)
    }

    fn page(&self) -> isize {
        self.size.rows as isize
    }

    /// Scrolls as little as will show the cursor.
    fn reveal(&mut self) {
        let row = self.row_start(self.cursor);
        self.top = self.top.clamp(self.step(row, 1 - self.page()), row);
    }

    /// Scrolls, and puts the cursor at `point` in the view. Says whether the view moved.
    pub fn scroll_under(&mut self, point: Point, count: isize) -> bool {
        let top: Position = self.top;
        self.scroll(count);
        self.point_at(point);
        self.top != top
    }

    /// Moves the view down by `count` rows, and the cursor only if it would leave the view.
    pub fn scroll(&mut self, count: isize) {
        let last = self.row_start(Position {
            line: self.document.end() - 1,
            column: usize::MAX,
        });
        let lowest = self
            .step(last, 1 - self.page())
            .max(self.live_top)
            .max(self.top);
        self.top = self.step(self.top, count).min(lowest);
        let row = self.row_start(self.cursor);
        let shown = row.clamp(self.top, self.step(self.top, self.page() - 1));
        self.cursor = Position {
            line: shown.line,
            column: shown.column + self.cursor.column - row.column,
        };
    }

    pub fn is_at_bottom(&self) -> bool {
        self.top >= self.live_top
    }

    /// From the start of the first row in view to the end of the last.
    fn shown(&self) -> Range<Position> {
        let mut end: Position = self.top;
        for (start, row) in self.rows_from(self.top).take(self.size.rows.into()) {
            end = Position {
                column: start.column + row.width(),
                ..start
            };
        }
        self.top..end
    }

    /// For the pane's title: how many lines up the view is and how far it could go, the count of
    /// matches, and the keys of an unfinished command.
    pub fn badge(&self) -> String {
        if self.labels.is_some() {
            return "quick select".to_owned();
        }
        let up: u64 = self.live_top.line.saturating_sub(self.top.line);
        let most: u64 = self.live_top.line - self.document.first();
        let mode: &str = if self.is_entered { "copy" } else { "scroll" };
        let mut parts: Vec<String> = vec![format!("{mode} {up}/{most}")];
        parts.extend(self.match_count());
        parts.extend(self.partial.spelled());
        parts.join(", ")
    }

    /// The keys that matter most now, for the status bar. `enter` are those of `copy-mode`.
    pub fn hint(&self, enter: &str) -> String {
        if self.labels.is_some() {
            "type a label to copy  q leave ".to_owned()
        } else if self.is_entered {
            "? search  v select  y copy  q leave ".to_owned()
        } else {
            format!("{enter} search and copy ")
        }
    }

    pub fn point_at(&mut self, point: Point) {
        let row = self.step(self.top, point.row as isize);
        self.cursor = Position {
            line: row.line,
            column: row.column + usize::from(point.column),
        };
    }

    pub fn select(&mut self, unit: Option<Unit>) {
        self.anchor = unit.map(|unit| (self.cursor, unit));
        self.end_column = None;
        self.labels = None;
    }

    pub fn has_selection(&self) -> bool {
        self.anchor.is_some()
    }

    fn selection(&self) -> Option<Range<Position>> {
        let (anchor, unit) = self.anchor.filter(|(_, unit)| *unit != Unit::Rectangle)?;
        Some(
            self.extent(anchor.min(self.cursor), unit).start
                ..self.extent(anchor.max(self.cursor), unit).end,
        )
    }

    pub fn selected_text(&self) -> Option<String> {
        if let Some(rectangle) = self.rectangle() {
            return Some(self.text_in(&rectangle));
        }
        let Range { start, end } = self.selection()?;
        Some(self.document.copy(start, end))
    }

    /// The rows to show, and where the cursor is among them. Matches and labels are drawn in
    /// `found`.
    pub fn draw(&self, found: Style) -> (Vec<Line>, Point) {
        let (selection, cursor_row) = (self.selection(), self.row_start(self.cursor));
        let rectangle: Option<rectangle::Rectangle> = self.rectangle();
        let invert = |style: Style| Style {
            flags: style.flags ^ Flags::INVERSE,
            ..style
        };
        let (mut rows, mut cursor) = (Vec::new(), Point::default());
        for (start, mut row) in self.rows_from(self.top).take(self.size.rows.into()) {
            let in_row = |column: usize| column.saturating_sub(start.column);
            for columns in self.matches(start.line) {
                let columns = in_row(columns.start)..in_row(columns.end).min(row.width());
                if !columns.is_empty() {
                    row.restyle(columns, |_| found);
                }
            }
            if let Some(selection) = &selection
                && (selection.start.line..=selection.end.line).contains(&start.line)
            {
                let edge = |at: Position| (at.line == start.line).then(|| in_row(at.column));
                let from = edge(selection.start).unwrap_or(0);
                let to = edge(selection.end).unwrap_or(usize::MAX);
                row.pad(1, Style::PLAIN);
                row.restyle(from..to, invert);
            }
            if let Some(columns) = rectangle
                .as_ref()
                .and_then(|rectangle| rectangle.columns_in(start, &row))
            {
                row.pad(columns.end.min(self.size.columns.into()), Style::PLAIN);
                row.restyle(columns, invert);
            }
            if let Some(labels) = &self.labels {
                labels.draw(&mut row, start, self.top, found);
            }
            if start == cursor_row {
                let column = in_row(self.cursor.column).min(usize::from(self.size.columns) - 1);
                cursor = Point {
                    row: rows.len() as u16,
                    column: column as u16,
                };
            }
            rows.push(row);
        }
        rows.resize(self.size.rows.into(), Line::default());
        for row in &mut rows {
            self.colors.apply(row, 0..self.size.columns.into());
        }
        (rows, cursor)
    }
}
