//! Secrets that a program has wrapped itself, behind a gutter or inside a border. Rows are cut at
//! borders into bands, and where a band's row is full, the next is joined to it past its gutter.

use std::collections::BTreeMap;
use std::ops::Range;

use super::gutters::{Number, after_gutter};
use super::names::{is_name_byte, is_upper};
use super::rows::{Piece, is_narrow, pieces_of};
use super::run_length;
use super::tokens::starts_with_prefix;

/// The most blanks that a box leaves between its text and its border.
const MAX_PADDING: usize = 2;
/// A word this long could be a secret, and a shorter one at a row's end could well be whole.
const LONG_WORD: usize = 16;
/// How many rows around a joined one are read with it: enough to reach a key's first or last line.
const NEAR_ROWS: usize = 6;

/// What stands between some text of a band and the text before it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    Nothing,
    /// The row was full, but may have ended with its word.
    NothingOrBlank,
    Blank,
    LineEnd,
}

struct Part {
    joint: Joint,
    bytes: Range<usize>,
}

/// The text that ends at one border, or at the terminal's edge, from row to row.
#[derive(Default)]
struct Band<'a> {
    parts: Vec<Part>,
    last: Option<Piece>,
    /// In the gutter of the line that is being put together.
    number: Option<Number<'a>>,
    /// The parts that read otherwise than the text that they were cut from, and those near them.
    rearranged: Vec<Range<usize>>,
}

/// Adds the secrets that show once `text` is unwrapped, as a terminal `columns` wide was given it.
pub(super) fn find(text: &str, columns: usize, secrets: &mut Vec<Range<usize>>) {
    if is_narrow(text, columns) {
        return;
    }
    let mut bands: BTreeMap<usize, Band<'_>> = BTreeMap::new();
    for piece in pieces_of(text, columns) {
        bands.entry(piece.edge).or_default().add(text, piece);
    }
    for band in bands.values() {
        for near in &band.rearranged {
            let parts = &band.parts[near.start..near.end.min(band.parts.len())];
            find_in_parts(parts, text, "", secrets);
            if parts.iter().any(|part| part.joint == Joint::NothingOrBlank) {
                find_in_parts(parts, text, " ", secrets);
            }
        }
    }
}

impl<'a> Band<'a> {
    fn add(&mut self, text: &'a str, piece: Piece) {
        let above = self.last.take().filter(|last| last.row + 1 == piece.row);
        let continuation = above.and_then(|above| self.continuation(text, &above, &piece));
        if continuation.is_some() || piece.is_at_border {
            let near = self.parts.len().saturating_sub(NEAR_ROWS)..self.parts.len() + NEAR_ROWS;
            match self.rearranged.last_mut() {
                Some(last) if last.end >= near.start => last.end = near.end,
                _ => self.rearranged.push(near),
            }
        }
        let part = continuation.unwrap_or_else(|| {
            let joint = match self.parts.last_mut() {
                Some(last) if piece.is_soft_wrapped => {
                    last.bytes.end = piece.bytes.start;
                    Joint::Nothing
                }
                _ => Joint::LineEnd,
            };
            self.number = Number::at_start_of(&text[piece.bytes.clone()]);
            Part {
                joint,
                bytes: piece.bytes.clone(),
            }
        });
        self.parts.push(part);
        self.last = Some(piece);
    }

    /// The text of `piece` past its gutter, if the program may have carried it over from `above`.
    fn continuation(&self, text: &str, above: &Piece, piece: &Piece) -> Option<Part> {
        let (upper, lower) = (&text[above.bytes.clone()], &text[piece.bytes.clone()]);
        // All of it would have fitted above.
        if above.room > lower.len() + MAX_PADDING {
            return None;
        }
        let rest = after_gutter(lower, self.number)?;
        let gutter = &lower[..lower.len() - rest.len()];
        // The terminal's own wrapping needs no mending.
        if upper.is_empty() || piece.is_soft_wrapped && gutter.len() <= 1 && gutter != ">" {
            return None;
        }
        let padding = if above.is_at_border { MAX_PADDING } else { 1 };
        let joint = if above.room <= padding.min(gutter.len()) {
            let last_word = upper.rsplit(' ').next()?;
            if last_word.contains('=') && starts_assignment(rest) {
                return None;
            }
            if last_word.len() < LONG_WORD || starts_with_prefix(rest) {
                Joint::NothingOrBlank
            } else {
                Joint::Nothing
            }
        } else {
            // A program that wraps at blanks moves a word that does not fit to the next row.
            let word = run_length(rest.as_bytes(), |byte| byte != b' ');
            let was_moved =
                !gutter.is_empty() && word >= LONG_WORD.max(above.room.saturating_sub(padding));
            let ended_with_blank = above.room <= padding.min(gutter.len()) + 1;
            (was_moved || ended_with_blank).then_some(Joint::Blank)?
        };
        let bytes = piece.bytes.end - rest.len()..piece.bytes.end;
        Some(Part { joint, bytes })
    }
}

/// Finds the secrets in the joined text, and adds the bytes that each has in each row.
fn find_in_parts(parts: &[Part], text: &str, in_doubt: &str, secrets: &mut Vec<Range<usize>>) {
    let (mut joined, mut starts) = (String::new(), Vec::new());
    for part in parts {
        joined.push_str(match part.joint {
            Joint::Nothing => "",
            Joint::NothingOrBlank => in_doubt,
            Joint::Blank => " ",
            Joint::LineEnd => "\n",
        });
        starts.push(joined.len());
        joined.push_str(&text[part.bytes.clone()]);
    }
    for secret in super::find(&joined) {
        let first = starts
            .partition_point(|&start| start <= secret.start)
            .saturating_sub(1);
        let placed = starts[first..].iter().zip(&parts[first..]);
        for (&start, part) in placed.take_while(|(start, _)| **start < secret.end) {
            let from = part.bytes.start + secret.start.saturating_sub(start);
            let to = part.bytes.end.min(part.bytes.start + secret.end - start);
            secrets.extend((from < to).then_some(from..to));
        }
    }
}

/// Whether `text` starts as a line of `env` does. In base64, no value follows an `=`.
fn starts_assignment(text: &str) -> bool {
    let (name, rest) = text.split_at(run_length(text.as_bytes(), is_name_byte));
    let value = rest.strip_prefix('=').unwrap_or_default();
    is_upper(name)
        && !name.is_empty()
        && value.starts_with(|c: char| c.is_alphanumeric() || c == '/')
}
