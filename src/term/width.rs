//! How text falls into cells. A cell holds one character, the zero-width ones after it, and the rest
//! of an emoji sequence. A character's width is the C library's, by which programs count.

use unicode_segmentation::GraphemeCursor;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Marks past this many bytes in one cell are dropped.
const MAX_CELL_BYTES: usize = 48;
pub const VS16: char = '\u{fe0f}';
const JOINER: char = '\u{200d}';
/// Keeps the next cell from joining the one that it ends.
pub const NON_JOINER: char = '\u{200c}';

/// `None` for a control character.
#[inline]
pub fn of_char(c: char) -> Option<usize> {
    match c {
        // The commonest characters skip the tables.
        ' '..='~' | '\u{a0}'..='\u{2ff}' | '\u{2500}'..='\u{259f}' => Some(1),
        '\u{3041}'..='\u{3096}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => Some(2),
        _ => from_tables(c),
    }
}

/// unicode-width's answer, except where glibc's `wcwidth` has another.
#[inline(never)]
fn from_tables(c: char) -> Option<usize> {
    match u32::from(c) {
        // Spacing vowel signs, and signs that stand before a number.
        0x605
        | 0x70f
        | 0x890..=0x891
        | 0x8e2
        | 0x9be
        | 0x9d7
        | 0xb3e
        | 0xb57
        | 0xbbe
        | 0xbd7
        | 0xcc0
        | 0xcc2
        | 0xcc7..=0xcc8
        | 0xcca..=0xccb
        | 0xcd5..=0xcd6
        | 0xd3e
        | 0xd4e
        | 0xd57
        | 0xdcf
        | 0xddf
        | 0x1715
        | 0x1734
        | 0x17a4
        | 0x17d8
        | 0x1b35
        | 0x1b3b
        | 0x1b3d
        | 0x1b43..=0x1b44
        | 0x1baa
        | 0x1bf2..=0x1bf3
        | 0xa8fa
        | 0xa953
        | 0xa9c0
        | 0xffa0
        | 0x111c0
        | 0x111c2..=0x111c3
        | 0x11235
        | 0x1133e
        | 0x1134d
        | 0x11357
        | 0x114b0
        | 0x114bd
        | 0x115af
        | 0x116b6
        | 0x11930
        | 0x1193d
        | 0x1193f
        | 0x11941
        | 0x11a84..=0x11a89
        | 0x11d46
        | 0x1d165..=0x1d166
        | 0x1d16d..=0x1d172 => Some(1),
        0x302e..=0x302f | 0x3164 | 0x3248..=0x324f | 0x16ff0..=0x16ff1 => Some(2),
        0x2d7f | 0xfff9..=0xfffb | 0x13430..=0x1343f => Some(0),
        _ => c.width(),
    }
}

/// Whether `text` has a C0 or C1 control or DEL. With no early exit, many bytes are checked at once.
pub fn has_controls(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_c1 = |at: usize| bytes[at + 1] < 0xa0;
    bytes
        .iter()
        .fold(false, |found, byte| found | byte.is_ascii_control())
        || memchr::memchr_iter(0xc2, bytes).any(is_c1)
}

fn is_skin_tone(c: char) -> bool {
    matches!(c, '\u{1f3fb}'..='\u{1f3ff}')
}

/// Whether `c` is in one of the blocks that hold the emoji which a joiner can join.
#[inline]
fn is_pictograph(c: char) -> bool {
    matches!(u32::from(c), 0x2190..=0x21ff | 0x2600..=0x27bf | 0x2b00..=0x2bff | 0x1f300..=0x1faff)
}

/// Whether `next`, which has a width of its own, may go on with an emoji sequence after `previous`.
#[inline]
pub fn may_join(previous: char, next: char) -> bool {
    is_pictograph(next) && (previous == JOINER || is_skin_tone(next))
}

/// Whether `next`, which has a width of its own, goes on with the emoji sequence that `text` ends in.
#[inline]
pub fn joins(text: &str, next: char) -> bool {
    is_pictograph(next) && continues_emoji(text, next)
}

/// Ends `text` so that `next`, which starts with a cell of its own, can follow it and stay one.
#[inline]
pub fn keep_apart(text: &mut String, next: &str) {
    if next.chars().next().is_some_and(|first| joins(text, first)) {
        text.push(NON_JOINER);
    }
}

fn continues_emoji(text: &str, next: char) -> bool {
    let mut before = text.chars().rev();
    match before.next() {
        Some(JOINER) => before.find(|&c| c != VS16).is_some_and(is_pictograph),
        Some(base) if is_skin_tone(next) && is_pictograph(base) => {
            String::from_iter([base, next]).width() == 2
        }
        _ => false,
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
    for next in chars {
        let end = bytes + next.len_utf8();
        // There is always room for what `keep_apart` adds.
        let is_full = (if next == NON_JOINER { bytes } else { end }) > MAX_CELL_BYTES;
        if next.is_ascii() || is_full {
            break;
        }
        if joins(&text[..bytes], next) {
            columns = 2;
        } else if of_char(next) != Some(0) {
            break;
        } else if next == VS16 && bytes == base.len_utf8() && text[..end].width() == 2 {
            columns = 2;
        }
        bytes = end;
    }
    (bytes, columns)
}

/// Each cell of `text`, with its columns.
pub fn cells_of(mut text: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (bytes, columns) = first_cell(text);
        let cell;
        (cell, text) = text.split_at(bytes);
        (bytes > 0).then_some((cell, columns))
    })
}

/// The smallest pieces of `text` that are both whole cells and whole graphemes, with their columns.
pub fn clusters(mut text: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let (mut bytes, mut columns) = (0, 0);
        for (cell, width) in cells_of(text) {
            bytes += cell.len();
            columns += width;
            if GraphemeCursor::new(bytes, text.len(), true).is_boundary(text, 0) != Ok(false) {
                break;
            }
        }
        let cluster;
        (cluster, text) = text.split_at(bytes);
        (bytes > 0).then_some((cluster, columns))
    })
}

/// The bytes and columns of the whole cells at the start of `text` that fit in `room` columns.
/// It stops at a character that cannot begin a cell.
#[inline]
pub fn fitting(text: &str, room: usize) -> (usize, usize) {
    let bytes = text.as_bytes();
    if bytes[..bytes.len().min(room + 1)].is_ascii() {
        return (bytes.len().min(room), bytes.len().min(room));
    }
    match as_box_drawing(text) {
        Some(cells) => (3 * cells.len().min(room), cells.len().min(room)),
        None => fitting_any(text, room),
    }
}

/// The bytes of each cell, if all of `text` is box-drawing characters, as a border is.
#[inline]
pub fn as_box_drawing(text: &str) -> Option<&[[u8; 3]]> {
    let (cells, rest) = text.as_bytes().as_chunks();
    let is_box = |cell: &[u8; 3]| matches!(cell, [0xe2, 0x94 | 0x95, _]);
    (rest.is_empty() && cells.iter().all(is_box)).then_some(cells)
}

fn fitting_any(text: &str, room: usize) -> (usize, usize) {
    let mut columns = 0;
    // Where the last cell began, in bytes and columns, while it is still one character.
    let mut simple_cell = None;
    let mut chars = text.chars();
    loop {
        let rest = chars.as_str();
        let at = text.len() - rest.len();
        if columns + 8 <= room && starts_with_eight_ascii(rest) {
            simple_cell = Some((at + 7, columns + 7));
            (chars, columns) = (rest[8..].chars(), columns + 8);
            continue;
        }
        let Some(c) = chars.next() else {
            return (at, columns);
        };
        match (of_char(c), simple_cell) {
            (Some(width @ 1..), _) if columns + width <= room && !is_skin_tone(c) => {
                simple_cell = Some((at, columns));
                columns += width;
            }
            (width, last) if is_skin_tone(c) || width == Some(0) && last.is_some() => {
                let (start, before) = last.unwrap_or((at, columns));
                let (bytes, width) = first_cell(&text[start..]);
                if before + width > room {
                    return (start, before);
                }
                (chars, columns) = (text[start + bytes..].chars(), before + width);
                simple_cell = None;
            }
            _ => return (at, columns),
        }
    }
}

#[inline]
fn starts_with_eight_ascii(text: &str) -> bool {
    let word = text.as_bytes().first_chunk();
    word.is_some_and(|word| u64::from_le_bytes(*word) & 0x8080_8080_8080_8080 == 0)
}

/// The columns of text that is already in cells.
pub fn columns_of(text: &str) -> usize {
    fitting(text, text.len()).1
}
