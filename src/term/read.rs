//! The screen and history as plain text. What an agent gets has nothing concealed or private in it.

use std::borrow::Cow;

use super::Term;
use super::history::History;
use super::line::Line;
use super::style::Flags;
use super::width;
use crate::geometry::Position;
use crate::text;

/// Text whose start may have been cut off.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    pub truncated: bool,
}

impl Excerpt {
    /// Cuts trailing blanks, and then all but the last `max_bytes`.
    fn new(mut text: String, max_bytes: usize, truncated: bool) -> Self {
        text.truncate(text.trim_end_matches([' ', '\n']).len());
        if text.len() <= max_bytes {
            return Self { text, truncated };
        }
        Self {
            text: text::tail(&text, max_bytes).to_owned(),
            truncated: true,
        }
    }

    /// This and then `next`, on a new line.
    pub fn followed_by(self, next: Self, max_bytes: usize) -> Self {
        if next.truncated || self.text.is_empty() {
            return Self {
                truncated: self.truncated || next.truncated,
                ..next
            };
        }
        Self::new(
            format!("{}\n{}", self.text, next.text),
            max_bytes,
            self.truncated,
        )
    }
}

/// The logical line that the cursor is on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CursorLine {
    pub before: String,
    /// What follows the cursor, less the suggestion.
    pub after: String,
    /// Faint text right after the cursor.
    pub ghost: String,
}

fn push_readable(out: &mut String, line: &Line, bytes: std::ops::Range<usize>) {
    for (text, style) in line.runs_in(bytes) {
        if style.flags.intersects(Flags::UNREADABLE) {
            out.extend(std::iter::repeat_n(' ', width::of_cells(text)));
        } else {
            out.push_str(text);
        }
    }
}

fn end_line(out: &mut String) {
    out.truncate(out.trim_end_matches(' ').len());
    out.push('\n');
}

impl History {
    /// The text from one place to another, as the person sees it.
    pub fn copy(&self, from: Position, to: Position) -> String {
        self.excerpt(from, to, usize::MAX, false).text
    }

    fn excerpt(&self, from: Position, to: Position, max_bytes: usize, for_agent: bool) -> Excerpt {
        let (mut first, end) = (
            from.line.max(self.first()),
            to.line.saturating_add(1).min(self.end()),
        );
        // Lines that would only be cut off again are never copied.
        let mut bytes = 0usize;
        let enough = (first..end.saturating_sub(1)).rfind(|&number| {
            let length = self.text(number).trim_ascii_end().len();
            bytes += length + usize::from(bytes > 0 && !self.is_continued(number));
            bytes > max_bytes
        });
        first = enough.unwrap_or(first);
        let mut out = String::new();
        for number in first..end {
            let mut text = Cow::Borrowed(self.text(number));
            if for_agent && self.has_unreadable(number) {
                let mut readable = String::new();
                push_readable(&mut readable, &self.line(number), 0..text.len());
                text = readable.into();
            }
            let byte_of = |column: usize| width::fitting(&text, column.min(text.len())).0;
            let start = if number == from.line {
                byte_of(from.column)
            } else {
                0
            };
            let stop = if number == to.line {
                byte_of(to.column)
            } else {
                text.len()
            };
            out.push_str(&text[start.min(stop)..stop]);
            if !self.is_continued(number) {
                end_line(&mut out);
            }
        }
        Excerpt::new(out, max_bytes, first > from.line)
    }
}

impl Term {
    pub fn read_screen(&mut self, max_bytes: usize) -> Excerpt {
        let mut out = String::new();
        for row in 0..usize::from(self.size().rows) {
            let line = self.row(row);
            push_readable(&mut out, line, 0..line.text().len());
            if !self.is_wrapped(row) {
                end_line(&mut out);
            }
        }
        Excerpt::new(out, max_bytes, false)
    }

    pub fn read_between(&mut self, from: Position, to: Position, max_bytes: usize) -> Excerpt {
        let from = from.max(Position::start_of(self.readable_from));
        self.document().excerpt(from, to, max_bytes, true)
    }

    /// The last `count` lines that end in something other than blanks.
    pub fn read_last(&mut self, count: usize, max_bytes: usize) -> Excerpt {
        let document = self.document();
        let oldest = document.first().max(self.readable_from);
        let starts = (oldest..document.end())
            .rev()
            .skip_while(|&number| document.text(number).trim_ascii().is_empty())
            .filter(|&number| number == oldest || !document.is_continued(number - 1));
        let first = starts.take(count).last().unwrap_or(document.end());
        document.excerpt(Position::start_of(first), Position::END, max_bytes, true)
    }

    /// Whether `typed` stands right before the cursor. Line editors break and indent long lines in their own
    /// ways, so blanks do not count; they scroll the longest, so only half a screenful must match.
    pub fn has_before_cursor(&mut self, typed: &str) -> bool {
        let mut cursor = self.position_of(self.cursor());
        cursor.column += usize::from(self.is_wrap_pending());
        let shown = self
            .read_between(Position::default(), cursor, typed.len() * 4 + 256)
            .text;
        let cells = usize::from(self.size().columns) * usize::from(self.size().rows);
        let ends_with = |typed: &str| {
            let mut shown = shown.chars().rev().filter(|c| !c.is_whitespace());
            let tail = typed.chars().rev().take((cells / 2).max(256));
            tail.filter(|c| !c.is_whitespace())
                .all(|c| shown.next() == Some(c))
        };
        let as_zsh_shows = |c: char| {
            if width::of_char(c) == Some(0) {
                format!("<{:04x}>", u32::from(c))
            } else {
                c.into()
            }
        };
        ends_with(typed) || ends_with(&typed.chars().map(as_zsh_shows).collect::<String>())
    }

    pub fn cursor_line(&mut self) -> CursorLine {
        let (cursor, height) = (self.cursor(), usize::from(self.size().rows));
        let cursor_row = usize::from(cursor.row);
        let top = (0..cursor_row)
            .rfind(|&row| !self.is_wrapped(row))
            .map_or(0, |row| row + 1);
        let bottom = (cursor_row..height)
            .find(|&row| !self.is_wrapped(row))
            .unwrap_or(height - 1);
        let history = self.history();
        let mut line = Line::default();
        if let (number, extent) = history.next()
            && top == 0
            && extent.columns > 0
            && !self.is_alternate()
            && number >= self.readable_from
        {
            line = history.line(number);
        }
        let mut column = 0;
        for row in top..=bottom {
            if row == cursor_row {
                column =
                    line.width() + usize::from(cursor.column) + usize::from(self.is_wrap_pending());
            }
            line.append(self.row(row));
        }
        line.pad(column, Default::default());
        let (at, end) = (line.locate(column).0, line.text().len());
        // Programs that draw their own cursor put it, in inverse, on the suggestion's first letter.
        let under_cursor = |index: usize, text: &str, inverse: bool| {
            index == 0 && inverse && width::of_cells(text) == 1
        };
        let mut ghost_end = at;
        let mut reached = at;
        for (index, (text, style)) in line.runs_in(at..end).enumerate() {
            reached += text.len();
            if style.is_faint() {
                ghost_end = reached;
            } else if text != " "
                && !under_cursor(index, text, style.flags.contains(Flags::INVERSE))
            {
                break;
            }
        }
        let mut found = CursorLine::default();
        push_readable(&mut found.before, &line, 0..at);
        push_readable(&mut found.ghost, &line, at..ghost_end);
        push_readable(&mut found.after, &line, ghost_end..end);
        found.ghost.truncate(found.ghost.trim_end().len());
        found.after.truncate(found.after.trim_end().len());
        found
    }
}
