//! Finds the secrets that an agent is not to receive: well-known tokens, private keys, passwords in
//! URLs, and values assigned to names such as `API_KEY`. Hashes, UUIDs and ordinary code stay.

mod assignments;
mod canvas;
mod concealment;
mod keys;
mod names;
mod phrases;
mod sequences;
mod stream;
mod tokens;
mod values;

use std::ops::Range;

pub use keys::{has_key_body, is_key_line};
pub use stream::StreamMask;

pub const MASK: &str = "[masked]";
/// How far before a value the words that make a secret of it are looked for.
const CONTEXT: usize = 160;
/// How far back all the steps of a rule can look together, not counting blanks before the value.
pub const REACH: usize = 4 * CONTEXT;

/// The secrets in a text, and where one may have begun at its end.
#[derive(Default)]
struct Findings {
    secrets: Vec<Range<usize>>,
    /// From here on, more text could make a secret of what is there, or a longer one.
    undecided: Option<usize>,
}

impl Findings {
    fn in_lines(text: &str) -> Self {
        let mut findings = Self::default();
        tokens::find(text, &mut findings);
        assignments::find(text, &mut findings);
        phrases::find(text, &mut findings);
        findings
    }

    fn leave_undecided(&mut self, from: usize) {
        self.undecided = Some(self.undecided.map_or(from, |earlier| earlier.min(from)));
    }

    /// Adds a value that was found in `text`, unless it only stands for one. Says whether it did.
    fn add_value(&mut self, text: &str, value: Range<usize>) -> bool {
        let is_secret = !values::is_placeholder(&text[value.clone()]);
        if is_secret {
            self.secrets.push(value);
        }
        is_secret
    }

    /// Adds what was found in the part of the text that begins at `start`.
    fn include(&mut self, part: Self, start: usize) {
        for secret in part.secrets {
            self.secrets.push(start + secret.start..start + secret.end);
        }
        if let Some(from) = part.undecided {
            self.leave_undecided(start + from);
        }
    }

    /// In order, with those that overlap joined.
    fn merged(mut self) -> Vec<Range<usize>> {
        self.secrets.sort_by_key(|secret| secret.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for secret in self.secrets {
            match merged.last_mut() {
                Some(last) if secret.start <= last.end => last.end = last.end.max(secret.end),
                _ => merged.push(secret),
            }
        }
        merged
    }
}

/// The bytes of each secret in `text`, in order. Give it whole lines: half a secret is not one.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut findings = Findings::in_lines(text);
    keys::find(text, &mut findings);
    findings.merged()
}

/// `text` with each secret masked.
pub fn apply(text: &str) -> String {
    let (mut masked, mut from) = (String::with_capacity(text.len()), 0);
    for secret in find(text) {
        masked.push_str(&text[from..secret.start]);
        masked.push_str(MASK);
        from = secret.end;
    }
    masked + &text[from..]
}

/// The line from `start`, or its first `most` bytes.
fn line_at(text: &str, start: usize, most: usize) -> &str {
    let rest = &text[start..text.floor_char_boundary(start + most)];
    &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
}

/// Where the spaces and tabs from `at` on end.
fn after_blanks(text: &str, at: usize) -> usize {
    at + run_length(&text.as_bytes()[at..], |byte| b" \t".contains(&byte))
}

/// How many bytes at the start of `text` pass `test`.
fn run_length(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter()
        .position(|&byte| !test(byte))
        .unwrap_or(text.len())
}

#[cfg(test)]
mod tests;
