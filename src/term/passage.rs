//! Text on its way to an agent. It is gathered in whole lines, masked, and only then cut.

use std::ops::Range;

use super::line::{Line, Span, last_style, runs_in};
use super::state::format;
use super::style::{Flags, Style};
use super::{sgr, width};
use crate::mask::{self, MASK};
use crate::text;

/// How a reader is to be given text.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Past this, the start is cut off.
    pub max_bytes: usize,
    pub masks: bool,
    /// With SGR sequences. Each line starts and ends plain.
    pub styled: bool,
}

impl Reading {
    pub const WHOLE: Self = Self {
        max_bytes: usize::MAX,
        masks: false,
        styled: false,
    };

    pub fn at_most(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    /// Some of it has been cut off.
    pub truncated: bool,
    /// How many secrets in it are masked.
    pub masked: usize,
}

impl Excerpt {
    /// Cuts trailing blanks, and then all but the last `max_bytes`.
    pub fn keep_end(mut self, reading: Reading) -> Self {
        self.text
            .truncate(self.text.trim_end_matches([' ', '\t', '\n']).len());
        let mut cut = self.text.len() - text::tail(&self.text, reading.max_bytes).len();
        if cut > 0 && reading.styled {
            // A cut inside a sequence would leave its tail as text.
            let rest = &self.text[cut..];
            cut += rest.find(['\n', '\x1b']).unwrap_or(rest.len());
        }
        self.text.drain(..cut);
        self.truncated |= cut > 0;
        if cut > 0 {
            self.masked = self.masked.min(self.text.matches(MASK).count());
        }
        self
    }
}

/// A terminal's width, and the last few at which it was given lines that it may still have.
#[derive(Clone, Copy, Default)]
pub(super) struct Widths {
    /// Latest first. An unused one is 0.
    columns: [u16; 4],
    /// The cursor's line when the latest began.
    since_line: u64,
}

impl Widths {
    /// The width has become `columns`, with the cursor in `line`.
    pub fn change(mut self, columns: u16, line: u64) -> Self {
        // A border that is dragged passes through many widths at which nothing is printed.
        if line != self.since_line {
            let known = self.columns.iter().position(|&old| old == columns);
            let dropped = known.unwrap_or(self.columns.len() - 1);
            self.columns[..=dropped].rotate_right(1);
        }
        (self.columns[0], self.since_line) = (columns, line);
        self
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        self.columns
            .into_iter()
            .map(usize::from)
            .filter(|&columns| columns > 0)
    }

    pub fn may_have_wrapped(self, line: &str) -> bool {
        self.iter()
            .any(|columns| mask::may_be_wrapped(line, columns))
    }
}

impl From<Widths> for format::Widths {
    fn from(widths: Widths) -> Self {
        Self {
            columns: widths.columns.into(),
            since_line: widths.since_line,
        }
    }
}

impl From<format::Widths> for Widths {
    fn from(stored: format::Widths) -> Self {
        let width = |index: usize| {
            stored
                .columns
                .get(index)
                .copied()
                .filter(|&columns| columns > 1)
        };
        Self {
            columns: std::array::from_fn(|index| width(index).unwrap_or(0)),
            since_line: stored.since_line,
        }
    }
}

/// The text that is wanted, with as much around it as it takes to recognise a secret.
pub(super) struct Passage {
    reading: Reading,
    widths: Widths,
    text: String,
    /// Each change of style, if the reading is styled.
    styles: Vec<Span>,
    start: usize,
    end: Option<usize>,
    secrets: Vec<Range<usize>>,
}

impl Passage {
    pub fn new(reading: Reading, widths: Widths) -> Self {
        Self {
            reading,
            widths,
            text: String::new(),
            styles: Vec::new(),
            start: 0,
            end: None,
            secrets: Vec::new(),
        }
    }

    pub fn is_styled(&self) -> bool {
        self.reading.styled
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn push_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Adds some bytes of a line, with spaces for what is concealed or private.
    pub fn push(&mut self, line: &Line, bytes: Range<usize>) {
        for (text, mut style) in line.runs_with_tabs(bytes) {
            (style.link, style.flags) = (0, style.flags - Flags::TAB);
            self.set_style(if style.is_unreadable() {
                Style::PLAIN
            } else {
                style
            });
            if style.is_unreadable() && text != "\t" {
                self.text
                    .extend(std::iter::repeat_n(' ', width::columns_of(text)));
            } else {
                self.text.push_str(text);
            }
        }
    }

    fn set_style(&mut self, style: Style) {
        if self.reading.styled && last_style(&self.styles) != style {
            let at = self.text.len() as u32;
            self.styles.push(Span { at, style });
        }
    }

    pub fn end_line(&mut self) {
        let length = self.text.trim_end_matches([' ', '\t']).len();
        self.text.truncate(length);
        while self
            .styles
            .pop_if(|span| span.at as usize >= length)
            .is_some()
        {}
        self.start = self.start.min(length);
        self.end = self.end.map(|end| end.min(length));
        self.set_style(Style::PLAIN);
        self.text.push('\n');
    }

    /// What is wanted starts here.
    pub fn begin(&mut self) {
        self.start = self.text.len();
    }

    /// What is wanted ends here.
    pub fn end(&mut self) {
        self.end = Some(self.text.len());
    }

    /// Call this once all the text is there.
    pub fn find_secrets(&mut self) {
        if self.reading.masks {
            self.secrets = mask::find_wrapped(&self.text, self.widths.iter());
        }
    }

    /// Finds the secrets, and gives what is wanted, uncut.
    pub fn finish(&mut self) -> Excerpt {
        self.find_secrets();
        let end = self.end.unwrap_or(self.text.len()).max(self.start);
        self.part(self.start..end, self.reading.styled)
    }

    /// Some bytes of a finished passage, masked.
    pub fn part(&self, bytes: Range<usize>, styled: bool) -> Excerpt {
        let Range { start, end } = bytes;
        let end = self.text.floor_char_boundary(end);
        let mut from = self.text.floor_char_boundary(start).min(end);
        let (mut out, mut pen) = (Excerpt::default(), Style::PLAIN);
        let mut copy = |bytes: Range<usize>, out: &mut String| {
            let styles: &[Span] = if styled { &self.styles } else { &[] };
            for (text, style) in runs_in(&self.text, styles, bytes) {
                change_pen(&mut pen, style, out);
                out.push_str(text);
            }
        };
        let passed = self.secrets.partition_point(|secret| secret.end <= start);
        let later = self.secrets[passed..].iter();
        for secret in later.take_while(|secret| secret.start < end) {
            copy(from..secret.start, &mut out.text);
            out.text.push_str(MASK);
            out.masked += 1;
            from = secret.end.min(end);
        }
        copy(from..end, &mut out.text);
        change_pen(&mut pen, Style::PLAIN, &mut out.text);
        out
    }
}

fn change_pen(pen: &mut Style, style: Style, out: &mut String) {
    if std::mem::replace(pen, style) != style {
        out.push_str(&sgr::sequence(style));
    }
}
