//! Finds the URLs, paths and hashes in a part of a document.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::term::{Flags, History, Position, columns_of};

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern: &str = r#"(?x)
        (?<url> (?: [a-zA-Z][a-zA-Z0-9+]*:// | git@[\w.-]+: )
                [^\s<>"'`\u{2500}-\u{257f}\u{3000}-\u{303f}\u{ff01}-\u{ff0f}]+ )
      | (?<path> [\w.~@+%-]* (?: /[\w.~@+%=-]+ )+ /? | [\w.~@+%-]+/
               | \.? \w[\w.-]*\w \. [a-zA-Z][a-zA-Z0-9]{0,9} \b )
      | \b [0-9a-fA-F]{8} (?: -[0-9a-fA-F]{4} ){3} -[0-9a-fA-F]{12} \b
      | \b (?: 0x[0-9a-fA-F]{4,} | [0-9a-f]{7,} | [0-9A-F]{7,} ) \b"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Target {
    pub place: Range<Position>,
    pub text: String,
}

/// The targets of which some part is `shown`, in order. Each is whole, even if the rest is not
/// shown.
pub(super) fn find(document: &History, shown: Range<Position>) -> Vec<Target> {
    // One more line on each side completes a target that runs across two pieces of a long line.
    let first: u64 = shown.start.line.saturating_sub(1).max(document.first());
    let end: u64 = (shown.end.line + 2).min(document.end());
    let mut text = String::new();
    let mut line_starts: Vec<usize> = Vec::new();
    for line in first..end {
        line_starts.push(text.len());
        text.push_str(document.text(line));
        if !document.is_continued(line) {
            text.push('\n');
        }
    }
    let position = |byte: usize| {
        let index: usize = line_starts.partition_point(|&start| start <= byte) - 1;
        Position {
            line: first + index as u64,
            column: columns_of(&text[line_starts[index]..byte]),
        }
    };
    let mut targets: Vec<Target> = Vec::new();
    for bytes in spans(&text) {
        let place: Range<Position> = position(bytes.start)..position(bytes.end);
        let is_shown: bool = place.start < shown.end && place.end > shown.start;
        if is_shown && !is_concealed(document, &place) {
            let text: String = document.copy(place.start, place.end);
            targets.push(Target { place, text });
        }
    }
    targets
}

/// Whether a copy would hold text that the person cannot see.
fn is_concealed(document: &History, place: &Range<Position>) -> bool {
    for number in place.start.line..=place.end.line {
        let line = document.line(number);
        let byte = |at: Position| match at.line.cmp(&number) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => line.locate(at.column).0,
            std::cmp::Ordering::Greater => line.text().len(),
        };
        let mut runs = line.runs_in(byte(place.start)..byte(place.end));
        if runs.any(|(_, style)| style.flags.contains(Flags::CONCEAL)) {
            return true;
        }
    }
    false
}

fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for groups in PATTERN.captures_iter(text) {
        let Some(found) = groups.get(0) else { continue };
        let mut kept: &str = found.as_str();
        if groups.name("url").is_some() {
            kept = before_stray_bracket(kept).trim_end_matches(['.', ',', ';', ':', '!', '?']);
        } else if groups.name("path").is_some() {
            // Dates and fractions have slashes too.
            if !kept.contains(char::is_alphabetic) {
                continue;
            }
            if !kept.ends_with("/..") && !kept.ends_with("/.") {
                kept = kept.trim_end_matches('.');
            }
        }
        spans.push(found.start()..found.start() + kept.len());
    }
    spans
}

/// A bracket that the URL did not open belongs to the text around it.
fn before_stray_bracket(url: &str) -> &str {
    let mut depth: usize = 0;
    for (at, character) in url.char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth == 0 => return &url[..at],
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_leave_out_the_prose_around_them() {
        for (text, expected) in [
            ("see [x](https://a.b/c_(d)?e=1).", "https://a.b/c_(d)?e=1"),
            ("at http://[::1]:80/x, then", "http://[::1]:80/x"),
            ("git@host.org:a/b.git (push)", "git@host.org:a/b.git"),
            (" --> src/文字.rs:12:5", "src/文字.rs"),
            ("in ~/a/b. Or ../.. or Cargo.toml.", "~/a/b Cargo.toml"),
            ("5e2e710..8941032 on 1/2/2027, e.g. 1.5", "5e2e710 8941032"),
            (
                "123e4567-e89b-12d3-a456-426614174000",
                "123e4567-e89b-12d3-a456-426614174000",
            ),
        ] {
            let found: Vec<&str> = spans(text).into_iter().map(|span| &text[span]).collect();
            assert_eq!(found.join(" "), expected);
        }
    }
}
