//! Turns reads, which give whole lines, into the rows that `capture-pane` counts and prints.

use super::Result;
use super::line::Flags;
use crate::geometry::Size;
use crate::term;

const TAB_STOP: usize = 8;

/// The rows that are wanted. The screen's first is 0, and history's are negative.
pub struct Span {
    first: i64,
    last: i64,
    joins_rows: bool,
}

#[derive(Clone, Default)]
struct Row {
    text: String,
    /// Its line goes on in the next row.
    is_wrapped: bool,
}

impl Span {
    pub fn of(flags: &Flags) -> Result<Self> {
        let edge = |letter: char, usual: i64, farthest: i64| match flags.value(letter) {
            Some("-") => Ok(farthest),
            _ => flags.number(letter).map(|row| row.unwrap_or(usual)),
        };
        let (start, end) = (edge('S', 0, i64::MIN)?, edge('E', i64::MAX, i64::MAX)?);
        Ok(Self {
            first: start.min(end),
            last: start.max(end),
            joins_rows: flags.has('J'),
        })
    }

    pub fn rows_of_history(&self) -> usize {
        self.first.min(0).unsigned_abs() as usize
    }

    /// `screen` and `history` are reads' texts, and history's ends with what is on the screen.
    pub fn capture(&self, screen: &str, history: Option<&str>, size: Size) -> String {
        let mut rows = rows_of(screen, size.columns.into());
        let mut top = 0;
        if let Some(history) = history {
            let on_screen = rows.len();
            rows = rows_of(history, size.columns.into());
            top = rows.len().saturating_sub(on_screen);
        }
        rows.resize(rows.len().max(top + usize::from(size.rows)), Row::default());
        let index = |row: i64| {
            row.saturating_add(top as i64)
                .clamp(0, rows.len() as i64 - 1) as usize
        };
        let mut captured = String::new();
        for row in &rows[index(self.first)..=index(self.last)] {
            if row.is_wrapped && self.joins_rows {
                captured.push_str(&row.text);
            } else {
                captured.push_str(row.text.trim_end_matches(' '));
                captured.push('\n');
            }
        }
        captured
    }
}

/// `text` may have SGR sequences, which take no room.
fn rows_of(text: &str, columns: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for line in text.lines() {
        let (mut row, mut column, mut rest) = (Row::default(), 0, line);
        while !rest.is_empty() {
            let (piece, width) = first_piece(rest, column, columns);
            if column > 0 && column + width > columns {
                row.is_wrapped = true;
                rows.push(std::mem::take(&mut row));
                column = 0;
            }
            row.text.push_str(piece);
            column += width;
            rest = &rest[piece.len()..];
        }
        rows.push(row);
    }
    rows
}

/// The sequence, tab or cluster that `text` starts with, and its width when it stands at `column`.
fn first_piece(text: &str, column: usize, columns: usize) -> (&str, usize) {
    match text.as_bytes() {
        [b'\x1b', ..] => (text.split_inclusive('m').next().unwrap_or(text), 0),
        [b'\t', ..] => {
            let to_last_column = columns.saturating_sub(column + 1);
            (&text[..1], to_last_column.min(TAB_STOP - column % TAB_STOP))
        }
        [b' '..=b'~', ..=b'~', ..] => (&text[..1], 1),
        _ => term::clusters(text).next().unwrap_or((text, 0)),
    }
}
