//! Finds the secrets that an agent is not to receive: well-known tokens, private keys, passwords in
//! URLs, and values assigned to names such as `API_KEY`. Hashes, UUIDs and ordinary code stay.

mod assignments;
mod gutters;
mod keys;
mod names;
mod phrases;
mod rows;
mod tokens;
mod values;
mod wraps;

use std::ffi::OsString;
use std::ops::Range;

pub use keys::{has_key_body, is_key_line};
pub use rows::may_be_wrapped;

pub const MASK: &str = "[masked]";
/// How far before a value the words that make a secret of it are looked for.
const CONTEXT: usize = 160;
/// How far back all the steps of a rule can look together, not counting blanks before the value.
pub const REACH: usize = 4 * CONTEXT;

/// The bytes of each secret in `text`, in order. Give it whole lines: half a secret is not one.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    tokens::find(text, &mut secrets);
    assignments::find(text, &mut secrets);
    phrases::find(text, &mut secrets);
    keys::find(text, &mut secrets);
    merged(secrets)
}

/// The same for a terminal's text, in which a program may have wrapped lines at any of `widths`.
pub fn find_wrapped(text: &str, widths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut secrets = find(text);
    for columns in widths {
        wraps::find(text, columns, &mut secrets);
    }
    merged(secrets)
}

/// In order, with those that overlap joined.
fn merged(mut secrets: Vec<Range<usize>>) -> Vec<Range<usize>> {
    secrets.sort_by_key(|secret| secret.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for secret in secrets {
        match merged.last_mut() {
            Some(last) if secret.start <= last.end => last.end = last.end.max(secret.end),
            _ => merged.push(secret),
        }
    }
    merged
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

/// A command's words, masked. A secret can be known by the word before it, as after `--password`,
/// or by starting its word.
pub fn apply_to_words(words: &[OsString]) -> Vec<OsString> {
    let texts: Vec<String> = words
        .iter()
        .map(|word| word.display().to_string())
        .collect();
    let secrets: Vec<Range<usize>> = find(&texts.join(" "));
    let mut shown: Vec<OsString> = Vec::new();
    let mut start: usize = 0;
    for (word, text) in words.iter().zip(&texts) {
        let end: usize = start + text.len();
        let first = secrets.iter().find(|at| at.start < end && at.end > start);
        let own = find(text).into_iter().next();
        // The rest of the word goes too, since a secret with a space in it looks shorter than it is.
        let from: Option<usize> = first
            .map(|secret| secret.start.saturating_sub(start))
            .into_iter()
            .chain(own.map(|secret| secret.start))
            .min();
        shown.push(match from {
            Some(from) => format!("{}{MASK}", &text[..from]).into(),
            None => word.clone(),
        });
        start = end + 1;
    }
    shown
}

/// A command as one line for a shell, masked.
pub fn join_words(words: &[String]) -> String {
    let words: Vec<OsString> = words.iter().map(OsString::from).collect();
    shell_words::join(
        apply_to_words(&words)
            .iter()
            .map(|word| word.to_string_lossy()),
    )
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
