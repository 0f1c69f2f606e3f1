//! Text on its way to an agent. It is gathered in whole lines, masked, and only then cut.

use std::ops::Range;

use super::line::Line;
use super::style::Flags;
use super::width;
use crate::guard::mask::{self, MASK};
use crate::text;

/// How a reader is to be given text.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Past this, the start is cut off.
    pub max_bytes: usize,
    pub masks: bool,
}

impl Reading {
    pub const WHOLE: Self = Self {
        max_bytes: usize::MAX,
        masks: false,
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

/// Appends some of a line as an agent may see it, with spaces for what is concealed or private.
pub(super) fn push_readable(out: &mut String, line: &Line, bytes: Range<usize>) {
    for (text, style) in line.runs_with_tabs(bytes) {
        if style.flags.intersects(Flags::UNREADABLE) && text != "\t" {
            out.extend(std::iter::repeat_n(' ', width::of_cells(text)));
        } else {
            out.push_str(text);
        }
    }
}

/// The text that is wanted, with as much around it as it takes to recognise a secret.
#[derive(Default)]
pub(super) struct Passage {
    text: String,
    start: usize,
    end: Option<usize>,
}

impl Passage {
    pub fn push_str(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push(&mut self, line: &Line, bytes: Range<usize>) {
        push_readable(&mut self.text, line, bytes);
    }

    pub fn end_line(&mut self) {
        self.text
            .truncate(self.text.trim_end_matches([' ', '\t']).len());
        self.start = self.start.min(self.text.len());
        self.end = self.end.map(|end| end.min(self.text.len()));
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

    pub fn into_excerpt(self, reading: Reading, truncated: bool) -> Excerpt {
        let end = self.end.unwrap_or(self.text.len()).max(self.start);
        let end = self.start
            + self.text[self.start..end]
                .trim_end_matches([' ', '\t', '\n'])
                .len();
        let secrets = if reading.masks {
            mask::find(&self.text)
        } else {
            Vec::new()
        };
        let (mut text, mut masks, mut from) = (
            String::with_capacity(end - self.start),
            Vec::new(),
            self.start,
        );
        for secret in secrets
            .iter()
            .filter(|secret| secret.end > self.start && secret.start < end)
        {
            text.push_str(&self.text[from..secret.start.max(from)]);
            masks.push(text.len());
            text.push_str(MASK);
            from = secret.end.min(end);
        }
        text.push_str(&self.text[from..end]);
        let cut = text.len() - text::tail(&text, reading.max_bytes).len();
        text.drain(..cut);
        Excerpt {
            text,
            truncated: truncated || cut > 0,
            masked: masks.iter().filter(|&&at| at + MASK.len() > cut).count(),
        }
    }
}
