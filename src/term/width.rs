//! How text falls into cells. A cell holds one character and the zero-width ones after it.
//! Widths go by code point, as programs count them, except that VS16 makes an emoji wide.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Marks past this many bytes in one cell are dropped.
pub const MAX_CELL_BYTES: usize = 32;
const VS16: char = '\u{fe0f}';

/// `None` for a control character.
#[inline]
pub fn of_char(c: char) -> Option<usize> {
    match c {
        ' '..='~' => Some(1),
        // The commonest wide characters skip the table.
        '\u{3041}'..='\u{3096}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => Some(2),
        _ => c.width().map(|width| width.min(2)),
    }
}

/// The first cell of `text`, in bytes and columns. `text` starts with a character that has width.
#[inline]
pub fn first_cell(text: &str) -> (usize, usize) {
    let mut chars = text.chars();
    let Some(base) = chars.next() else {
        return (0, 0);
    };
    let (mut bytes, mut columns) = (base.len_utf8(), of_char(base).unwrap_or(1).max(1));
    for mark in chars.take_while(|&c| !c.is_ascii() && of_char(c) == Some(0)) {
        if mark == VS16 && bytes == base.len_utf8() && text[..bytes + 3].width() == 2 {
            columns = 2;
        }
        if bytes + mark.len_utf8() > MAX_CELL_BYTES {
            break;
        }
        bytes += mark.len_utf8();
    }
    (bytes, columns)
}

/// Each cell of `text`, with its columns.
pub fn cells(mut text: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (bytes, columns) = first_cell(text);
        let cell;
        (cell, text) = text.split_at(bytes);
        (bytes > 0).then_some((cell, columns))
    })
}

/// The bytes and columns of the whole cells at the start of `text` that fit in `room` columns.
/// It stops at a character that cannot begin a cell.
pub fn fitting(text: &str, room: usize) -> (usize, usize) {
    let bytes = text.as_bytes();
    if bytes[..bytes.len().min(room + 1)].is_ascii() {
        return (bytes.len().min(room), bytes.len().min(room));
    }
    let (mut columns, mut last_cell) = (0, None);
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (of_char(c), last_cell) {
            (Some(width @ 1..), _) if columns + width <= room => {
                last_cell = Some((at, columns));
                columns += width;
            }
            (Some(0), Some((start, before))) => {
                let (length, width) = first_cell(&text[start..]);
                if before + width > room {
                    return (start, before);
                }
                (columns, last_cell) = (before + width, None);
                while chars.offset() < start + length {
                    chars.next();
                }
                if start + length == at {
                    return (at, columns);
                }
            }
            _ => return (at, columns),
        }
    }
    (text.len(), columns)
}

/// The columns of text that is already in cells.
pub fn of_cells(text: &str) -> usize {
    fitting(text, text.len()).1
}
