//! Lines as a terminal of some width shows them: in rows, which borders cut into pieces.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

/// A border before this column only sets off a gutter.
const MAX_GUTTER: usize = 8;

/// What a row has between two borders, or the terminal's edges.
pub(super) struct Piece {
    pub row: usize,
    /// Without trailing blanks.
    pub bytes: Range<usize>,
    /// The column that it may not reach.
    pub edge: usize,
    pub is_at_border: bool,
    /// How many more columns it could have filled.
    pub room: usize,
    /// It and the row above are each a whole row, and the terminal itself wrapped from that to this.
    pub is_soft_wrapped: bool,
}

struct Border {
    bytes: Range<usize>,
    column: usize,
}

struct Row {
    bytes: Range<usize>,
    width: usize,
    borders: Vec<Border>,
}

/// The characters for drawing boxes and scroll bars, but for those that only run across.
fn is_drawn_border(c: char) -> bool {
    ('\u{2500}'..='\u{259f}').contains(&c) && !"─━═".contains(c)
}

/// Whether a program may have wrapped `line`, so that the next must be looked at with it.
pub fn may_be_wrapped(line: &str, columns: usize) -> bool {
    let width = if line.is_ascii() {
        line.len()
    } else if line.contains(is_drawn_border) {
        return true;
    } else {
        line.chars().filter_map(char::width).sum()
    };
    line.ends_with('|') || width > 0 && width.next_multiple_of(columns) - width <= 1
}

/// The row that starts at `start`, in a line that ends at `end`.
fn row_at(text: &str, start: usize, end: usize, columns: usize) -> Row {
    let near = &text.as_bytes()[start..end.min(start + columns + 1)];
    if near.is_ascii() && memchr::memchr2(b'|', b'\t', near).is_none() {
        let width = near.len().min(columns);
        return Row {
            bytes: start..start + width,
            width,
            borders: Vec::new(),
        };
    }
    let mut row = Row {
        bytes: start..start,
        width: 0,
        borders: Vec::new(),
    };
    for c in text[start..end].chars() {
        let width = match c {
            '\t' => (8 - row.width % 8).min(columns.saturating_sub(row.width).max(1)),
            c => c.width().unwrap_or(0),
        };
        if row.width + width > columns && row.width > 0 {
            break;
        }
        let bytes = row.bytes.end..row.bytes.end + c.len_utf8();
        row.bytes.end = bytes.end;
        if row.width >= MAX_GUTTER && (c == '|' || is_drawn_border(c)) {
            row.borders.push(Border {
                bytes,
                column: row.width,
            });
        }
        row.width += width;
    }
    row
}

fn rows_of(text: &str, columns: usize) -> Vec<Row> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        loop {
            let row = row_at(text, start, end, columns);
            start = row.bytes.end;
            rows.push(row);
            if start == end {
                break;
            }
        }
        start = end + 1;
    }
    rows
}

/// Whether `text` has no borders, and any two of its lines would fit in one row.
pub(super) fn is_narrow(text: &str, columns: usize) -> bool {
    let (bytes, mut start) = (text.as_bytes(), 0);
    let mut ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
    text.is_ascii()
        && memchr::memchr2(b'|', b'\t', bytes).is_none()
        && ends.all(|end| end + 1 - std::mem::replace(&mut start, end + 1) < columns / 2)
}

/// From left to right, and then down.
pub(super) fn pieces_of(text: &str, columns: usize) -> Vec<Piece> {
    let rows = rows_of(text, columns);
    let has_border = |row: Option<usize>, column: usize| {
        row.and_then(|row| rows.get(row)).is_some_and(|row| {
            row.borders
                .binary_search_by_key(&column, |border| border.column)
                .is_ok()
        })
    };
    let (mut pieces, mut whole_row_end) = (Vec::with_capacity(rows.len()), None);
    for (number, row) in rows.iter().enumerate() {
        let piece = |bytes: Range<usize>, reached: usize, edge: usize| {
            let length = text[bytes.clone()].trim_end_matches(' ').len();
            Piece {
                row: number,
                bytes: bytes.start..bytes.start + length,
                edge,
                is_at_border: edge < columns,
                room: edge.saturating_sub(reached) + bytes.len() - length,
                is_soft_wrapped: false,
            }
        };
        let mut start = row.bytes.start;
        for Border { bytes, column } in &row.borders {
            // A border runs down the screen, and a pipe in the text does not.
            if has_border(number.checked_sub(1), *column) || has_border(Some(number + 1), *column) {
                pieces.push(piece(start..bytes.start, *column, *column));
                start = bytes.end;
            }
        }
        pieces.push(Piece {
            is_soft_wrapped: whole_row_end == Some(start),
            ..piece(start..row.bytes.end, row.width, columns)
        });
        whole_row_end = (start == row.bytes.start).then_some(row.bytes.end);
    }
    pieces
}
