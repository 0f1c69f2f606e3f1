//! Text from programs and agents, made safe to show and cut only between graphemes.

use unicode_segmentation::{GraphemeCursor, UnicodeSegmentation};
use unicode_width::UnicodeWidthStr;

/// Whether `c` can act on a terminal, break a line or reorder what the person sees.
pub fn is_forbidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each forbidden character spelled out, as in `\u{1b}`.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_forbidden(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A name or title from outside: no forbidden characters, and at most 256 bytes.
pub fn label(text: &str) -> String {
    let clean: String = text
        .chars()
        .filter(|&c| !is_forbidden(c))
        .take(300)
        .collect();
    head(&clean, 256).to_owned()
}

/// The whole graphemes at the start of `text` that fit in `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    let ends = text
        .grapheme_indices(true)
        .map(|(at, grapheme)| at + grapheme.len());
    &text[..ends.take_while(|&end| end <= bytes).last().unwrap_or(0)]
}

/// The whole graphemes at the end of `text` that fit in `bytes`.
pub fn tail(text: &str, bytes: usize) -> &str {
    let from = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    let mut cursor = GraphemeCursor::new(from, text.len(), true);
    if cursor.is_boundary(text, 0) == Ok(true) {
        return &text[from..];
    }
    let next = cursor.next_boundary(text, 0).ok().flatten();
    &text[next.unwrap_or(text.len())..]
}

/// The columns that `text` needs in a window that draws it by grapheme or by code point.
pub fn columns(text: &str) -> usize {
    let by_code_point = |grapheme: &str| -> usize {
        grapheme
            .chars()
            .filter_map(unicode_width::UnicodeWidthChar::width)
            .sum()
    };
    text.graphemes(true)
        .map(|grapheme| grapheme.width().max(by_code_point(grapheme)))
        .sum()
}

/// `text` in at most `room` columns, ending in `…` if it had to be cut.
pub fn fit(text: &str, room: usize) -> String {
    if room == 0 {
        return String::new();
    }
    let piece = first_piece(text, room);
    if piece.len() == text.len() && columns(piece) <= room {
        return text.to_owned();
    }
    let start = first_piece(text, room - 1);
    format!("{}…", if columns(start) < room { start } else { "" })
}

/// The start of `text` that fits in `room` columns, or else its first grapheme.
fn first_piece(text: &str, room: usize) -> &str {
    let mut used = 0;
    for (at, grapheme) in text.grapheme_indices(true) {
        used += columns(grapheme);
        if at > 0 && used > room {
            return &text[..at];
        }
    }
    text
}

/// `text` in pieces of at most `room` columns. Every piece holds at least one grapheme.
pub fn wrap(mut text: &str, room: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece = first_piece(text, room);
        text = &text[piece.len()..];
        (!piece.is_empty()).then_some(piece)
    })
}

/// Like `wrap`, but it breaks after a space where it can.
pub fn wrap_words(mut text: &str, room: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut piece = first_piece(text, room);
        let last_space = piece
            .grapheme_indices(true)
            .rfind(|&(_, grapheme)| grapheme == " ");
        if let Some((at, _)) = last_space
            && at > piece.len() / 2
            && piece.len() < text.len()
        {
            piece = &piece[..=at];
        }
        text = &text[piece.len()..];
        (!piece.is_empty()).then_some(piece)
    })
}

/// FNV-1a, for names of files. The library's hash may change from one release to the next.
pub fn lasting_hash(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// A word this long that is part of a name is taken to mean it.
const LEAST_PART: usize = 4;

/// "; did you mean …?" with the nearest of `names` to `wrong`, if any is near.
pub fn suggestion<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wrong = &*wrong.to_lowercase();
    let likeness = |name: &&str| (strsim::jaro_winkler(wrong, name) * 1000.0) as u32;
    let is_near = |name: &&str| {
        let is_part = wrong.len() >= LEAST_PART && name.contains(wrong);
        is_part || strsim::damerau_levenshtein(wrong, name) <= name.len().div_ceil(4)
    };
    let nearest = names.into_iter().filter(is_near).max_by_key(likeness);
    nearest
        .map(|name| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}

/// Turns chunks of bytes into text that is never cut inside a character.
pub struct Utf8Stream {
    decoder: encoding_rs::Decoder,
    /// The last bytes that it was given, since the decoder does not tell what it holds back.
    tail: [u8; 3],
}

impl Default for Utf8Stream {
    fn default() -> Self {
        Self {
            decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(),
            tail: [0; 3],
        }
    }
}

impl Utf8Stream {
    pub fn decode(&mut self, chunk: &[u8]) -> String {
        for &byte in &chunk[chunk.len().saturating_sub(self.tail.len())..] {
            self.tail = [self.tail[1], self.tail[2], byte];
        }
        self.convert(chunk, false)
    }

    /// The start of a character that has yet to be finished.
    pub fn unfinished(&self) -> &[u8] {
        let last: &[u8] = self
            .tail
            .utf8_chunks()
            .last()
            .map_or(&[], |chunk| chunk.invalid());
        let is_cut: bool = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
        if is_cut { last } else { &[] }
    }

    /// What remains when the stream ends.
    pub fn finish(&mut self) -> String {
        std::mem::take(self).convert(&[], true)
    }

    fn convert(&mut self, chunk: &[u8], last: bool) -> String {
        let mut text = String::with_capacity(
            self.decoder
                .max_utf8_buffer_length(chunk.len())
                .unwrap_or_default(),
        );
        let _ = self.decoder.decode_to_string(chunk, &mut text, last);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_cut_anywhere_decodes_the_same() {
        let bytes = b"a\xe4\xb8\xad\xff\xf0\x9f\x98\x80\xe4\xb8z";
        for cut in 0..=bytes.len() {
            let mut stream = Utf8Stream::default();
            let text = format!(
                "{}{}",
                stream.decode(&bytes[..cut]),
                stream.decode(&bytes[cut..])
            );
            assert_eq!(text, String::from_utf8_lossy(bytes));
        }
    }

    #[test]
    fn cuts_fall_between_graphemes() {
        assert_eq!(fit("ae\u{301}中文", 4), "ae\u{301}…");
        assert_eq!(fit("abcd", 4), "abcd");
        assert_eq!(fit("中", 1), "…");
        assert_eq!(tail("ae\u{301}b", 3), "b");
        assert_eq!(head("ae\u{301}b", 3), "a");
    }

    #[test]
    fn escapes_and_overrides_stay_text() {
        assert_eq!(visible("a\x1b[2J\u{202e}"), "a\\u{1b}[2J\\u{202e}");
        assert_eq!(label("a\x1b\u{9b}b\n"), "ab");
    }
}
