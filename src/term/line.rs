//! A line of styled text. Screen rows, history and the rows drawn in a window all take this form.

use std::ops::Range;

use super::style::Style;
use super::width;

const SPACES: &str = match str::from_utf8(&[b' '; 256]) {
    Ok(spaces) => spaces,
    Err(_) => unreachable!(),
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub at: u32,
    pub style: Style,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Whole cells, with no control characters. It is ASCII exactly when its length is `width`.
    text: String,
    /// Where the style changes, in order. Before the first span it is plain.
    spans: Vec<Span>,
    width: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub width: usize,
    pub style: Style,
}

impl Line {
    pub(super) fn from_parts(text: &str, spans: Vec<Span>) -> Self {
        Self {
            text: text.to_owned(),
            spans,
            width: width::columns_of(text),
        }
    }

    /// An empty line with room for `bytes` of text.
    pub(super) fn with_room(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            ..Self::default()
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether each column is one byte.
    #[inline]
    pub(super) fn is_ascii(&self) -> bool {
        self.text.len() == self.width
    }

    pub(super) fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.width = 0;
    }

    /// Appends whole cells that are `width` columns wide. The first stays a cell of its own.
    #[inline]
    pub(super) fn push_cells(&mut self, text: &str, width: usize, style: Style) {
        if text.is_empty() {
            return;
        }
        width::keep_apart(&mut self.text, text);
        if last_style(&self.spans) != style {
            self.spans.push(Span {
                at: self.text.len() as u32,
                style,
            });
        }
        self.text.push_str(text);
        self.width += width;
    }

    /// Appends any text, leaving out what no cell can hold.
    pub fn push(&mut self, mut text: &str, style: Style) {
        while let Some(c) = text.chars().next() {
            let mut used = c.len_utf8();
            if width::of_char(c).is_some_and(|width| width > 0) {
                let (bytes, columns) = width::first_cell(text);
                self.push_cells(&text[..bytes], columns, style);
                used = bytes;
            }
            text = &text[used..];
        }
    }

    /// Appends spaces until the line is `width` wide.
    #[inline]
    pub fn pad(&mut self, width: usize, style: Style) {
        while self.width < width {
            let count = (width - self.width).min(SPACES.len());
            self.push_cells(&SPACES[..count], count, style);
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.append_bytes(other, 0..other.text.len(), other.width);
    }

    /// Appends those of `columns` that `other` has. Half a wide character becomes a space.
    pub fn append_columns(&mut self, other: &Self, columns: Range<usize>) {
        if columns.start >= columns.end.min(other.width) {
            return;
        }
        let (mut from, mut left) = other.locate(columns.start);
        let (to, right) = other.locate(columns.end);
        let target = self.width + columns.end.min(other.width).saturating_sub(columns.start);
        if left < columns.start && from < to {
            (from, left) = other.locate(columns.start + 1);
            self.pad(self.width + 1, other.style_at(from - 1));
        }
        if from < to {
            self.append_bytes(other, from..to, right - left);
        }
        self.pad(target, other.style_at(to));
    }

    fn append_bytes(&mut self, other: &Self, bytes: Range<usize>, width: usize) {
        self.push_cells(&other.text[bytes.clone()], 0, other.style_at(bytes.start));
        self.width += width;
        let start = self.text.len() - bytes.len();
        let later = split_spans(&other.spans, bytes.start).1.iter();
        let within = later.take_while(|span| (span.at as usize) < bytes.end);
        self.spans.extend(within.map(|span| Span {
            at: (start + span.at as usize - bytes.start) as u32,
            style: span.style,
        }));
    }

    /// The byte and column at which the cell over `column` starts, or those of the line's end.
    pub fn locate(&self, column: usize) -> (usize, usize) {
        if column >= self.width {
            (self.text.len(), self.width)
        } else if self.is_ascii() {
            (column, column)
        } else {
            width::fitting(&self.text, column)
        }
    }

    /// The cell over `column`, and the column at which it starts.
    pub(super) fn cell_at(&self, column: usize) -> Option<(usize, Cell<'_>)> {
        let (byte, start) = self.locate(column);
        let (text, width) = width::cells_of(&self.text[byte..]).next()?;
        let style = self.style_at(byte);
        Some((start, Cell { text, width, style }))
    }

    /// The column of the cell that holds `byte`.
    pub fn column_of(&self, byte: usize) -> usize {
        width::columns_of(&self.text[..byte])
    }

    pub(super) fn style_at(&self, byte: usize) -> Style {
        last_style(split_spans(&self.spans, byte).0)
    }

    /// How many plain spaces the line ends with.
    #[inline]
    pub(super) fn trailing_blanks(&self) -> usize {
        if !self.text.ends_with(' ') || last_style(&self.spans) != Style::PLAIN {
            return 0;
        }
        let plain = &self.text[self.spans.last().map_or(0, |span| span.at as usize)..];
        plain.len() - plain.trim_ascii_end().len()
    }

    /// The column after the last that shows anything.
    #[inline]
    pub(super) fn shown_width(&self) -> usize {
        self.width - self.trailing_blanks()
    }

    /// Whether the style of any of its text passes `test`, which the plain style must not.
    pub(super) fn has_style(&self, test: impl Fn(Style) -> bool) -> bool {
        self.spans.iter().any(|span| test(span.style))
    }

    pub(super) fn is_blank(&self) -> bool {
        self.trailing_blanks() == self.text.len()
    }

    /// Cuts plain spaces from the end.
    pub fn trim(&mut self) {
        let blanks = self.trailing_blanks();
        self.text.truncate(self.text.len() - blanks);
        self.width -= blanks;
        self.spans
            .pop_if(|span| span.at as usize == self.text.len());
    }

    /// The pieces of one style, from left to right.
    pub fn runs(&self) -> impl Iterator<Item = (&str, Style)> {
        self.runs_in(0..self.text.len())
    }

    pub fn runs_in(&self, bytes: Range<usize>) -> impl Iterator<Item = (&str, Style)> {
        runs_in(&self.text, &self.spans, bytes)
    }

    /// Like `runs_in`, but with a tab in place of the blanks that one left.
    /// What remains of a tab that has been cut or written over stays blanks.
    pub fn runs_with_tabs(&self, bytes: Range<usize>) -> impl Iterator<Item = (&str, Style)> {
        self.runs_in(bytes).flat_map(|(text, style)| {
            let width = style.tab_width();
            if width > 0 && text.len().is_multiple_of(width) && text.trim_ascii().is_empty() {
                std::iter::repeat_n(("\t", style), text.len() / width)
            } else {
                std::iter::repeat_n((text, style), 1)
            }
        })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.runs().flat_map(|(run, style)| {
            width::cells_of(run).map(move |(text, width)| Cell { text, width, style })
        })
    }

    /// Changes the style of every cell that `columns` touches.
    pub fn restyle(&mut self, columns: Range<usize>, change: impl Fn(Style) -> Style) {
        let from = self.locate(columns.start).0;
        let (mut to, right) = self.locate(columns.end);
        if right < columns.end {
            to = self.locate(columns.end.saturating_add(1)).0;
        }
        let old = std::mem::take(self);
        self.append_bytes(&old, 0..from, old.width);
        for (text, style) in old.runs_in(from..to) {
            self.push_cells(text, 0, change(style));
        }
        self.append_bytes(&old, to.max(from)..old.text.len(), 0);
    }

    /// The line as rows of at most `columns`, which is two or more. An empty line is one row.
    pub fn wrap(&self, columns: usize) -> Vec<Self> {
        let (mut rows, mut from) = (Vec::new(), 0);
        while from < self.text.len() || rows.is_empty() {
            let (bytes, width) = width::fitting(&self.text[from..], columns);
            let mut row = Self::default();
            row.append_bytes(self, from..from + bytes, width);
            rows.push(row);
            from = self.text.ceil_char_boundary(from + bytes.max(1));
        }
        rows
    }

    /// The bytes that differ from `old`, as whole cells.
    pub fn difference(&self, old: &Self) -> Range<usize> {
        let (new_text, old_text) = (self.text.as_bytes(), old.text.as_bytes());
        let same_spans = count_same(self.spans.iter(), old.spans.iter());
        let mut start = count_same(new_text.iter(), old_text.iter());
        for line in [self, old] {
            if let Some(span) = line.spans.get(same_spans) {
                start = start.min(span.at as usize);
            }
        }
        while start > 0 && !(can_cut(new_text, start) && can_cut(old_text, start)) {
            start -= 1;
        }
        let length = new_text.len();
        if self.width == old.width && length == old_text.len() && self.spans == old.spans {
            let same_end = count_same(new_text.iter().rev(), old_text.iter().rev());
            let end = (length - same_end).max(start);
            let is_ascii = new_text[start..end].is_ascii() && old_text[start..end].is_ascii();
            if is_ascii && end > 0 && can_cut(new_text, end) {
                return start..end;
            }
        }
        start..length
    }
}

/// The spans that start at or before `byte`, and the rest.
#[inline]
fn split_spans(spans: &[Span], byte: usize) -> (&[Span], &[Span]) {
    spans.split_at(spans.partition_point(|span| span.at as usize <= byte))
}

#[inline]
pub(super) fn last_style(spans: &[Span]) -> Style {
    spans.last().map_or(Style::PLAIN, |span| span.style)
}

/// The pieces of one style in some bytes of `text`.
pub(super) fn runs_in<'a>(
    text: &'a str,
    spans: &'a [Span],
    mut bytes: Range<usize>,
) -> impl Iterator<Item = (&'a str, Style)> {
    let (earlier, later) = split_spans(spans, bytes.start);
    let (mut style, mut later) = (last_style(earlier), later.iter());
    std::iter::from_fn(move || {
        let next: Option<&Span> = later.next();
        let to = next.map_or(bytes.end, |span| bytes.end.min(span.at as usize));
        let run = (bytes.start < bytes.end).then(|| (&text[bytes.start..to], style));
        (bytes.start, style) = (to, next.map_or(style, |span| span.style));
        run
    })
}

/// How many items two lists start with in common.
fn count_same<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// Cutting only between two ASCII characters keeps every grapheme whole. `at` is above 0.
fn can_cut(text: &[u8], at: usize) -> bool {
    text[at - 1].is_ascii() && text.get(at).is_none_or(u8::is_ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Line {
        let mut line = Line::default();
        line.push(text, Style::PLAIN);
        line
    }

    #[test]
    fn half_a_wide_character_becomes_a_space() {
        for (columns, expected) in [
            (0..2, "a "),
            (2..5, " 文"),
            (2..4, "  "),
            (2..3, " "),
            (5..9, "b"),
        ] {
            let mut cut = Line::default();
            cut.append_columns(&line("a中文b"), columns);
            assert_eq!(cut, line(expected));
        }
    }

    #[test]
    fn marks_stay_with_their_cell() {
        let rows = line("ae\u{301}❤\u{fe0f}x").wrap(3);
        assert_eq!(rows, [line("ae\u{301}"), line("❤\u{fe0f}x")]);
    }

    #[test]
    fn a_difference_is_whole_cells() {
        assert_eq!(line("$ ls │ x").difference(&line("$ l  │ x")), 3..4);
        assert_eq!(line("abe\u{301}").difference(&line("abe")), 2..5);
    }
}
