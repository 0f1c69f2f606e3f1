//! Makes an answer out of parts of a transcript: their end, both their ends, or the lines that
//! match. It takes time in step with the text and memory in step with the answer, on any thread.

use std::collections::VecDeque;
use std::ops::Range;

use regex::Regex;

use crate::geometry::Position;
use crate::guard::Moment;
use crate::term::{self, Excerpt, Reading, Term, Transcript};
use crate::text;

/// How far back a match may start from the text that is new.
const OVERLAP_BYTES: usize = 4096;
const MAX_MATCH_BYTES: usize = 1024;
/// With less room than this beside the line that tells of a gap, the end alone says more.
const LEAST_ROOM: usize = 16;
/// A source with no more lines than this is too small to be worth a thread.
const FEW_LINES: u64 = 64;

/// Parts of a transcript, in order.
pub(super) struct Parts {
    pub transcript: Transcript,
    pub ranges: Vec<Range<Position>>,
    /// Whether each starts on a line of its own.
    pub are_apart: bool,
    /// Lines that a program has only drawn again, as `term::hash_of` has them.
    pub unchanged: Vec<u64>,
    /// The echo of a line, with which the first part may start.
    pub echo: Option<String>,
    /// The start of the first part, if history has only set that aside, and where it ends.
    pub head: Option<(Transcript, Position)>,
}

/// Text that has been disclosed, with how it is to be read.
pub struct Source {
    content: Content,
    reading: Reading,
    typed: String,
}

enum Content {
    Parts(Box<Parts>),
    /// A full-screen program's screen, which has no before and after.
    Screen(Excerpt),
}

/// Both ends of a text.
#[derive(Default)]
pub struct Abridged {
    pub text: String,
    pub truncated: bool,
    pub lines_left_out: u64,
}

impl Parts {
    pub fn new(transcript: Transcript, ranges: Vec<Range<Position>>) -> Self {
        Self {
            head: ranges
                .first()
                .and_then(|first| transcript.head_from(first.start)),
            transcript,
            ranges,
            are_apart: false,
            unchanged: Vec::new(),
            echo: None,
        }
    }

    /// A program that draws its own cursor puts what is new above the real one. If it has done so
    /// `since`, this starts there instead, without the lines that are as they were. Says whether.
    pub fn include_redrawn(&mut self, since: &Moment) -> bool {
        let (Some(above), Some(first)) = (&since.above, self.ranges.first_mut()) else {
            return false;
        };
        let Some(line) = self.transcript.first_redrawn(above) else {
            return false;
        };
        first.start = Position::start_of(line);
        self.unchanged = above.lines[(line - above.first_line) as usize..].to_vec();
        true
    }

    fn lines_lost(&self) -> u64 {
        let Some((first, last)) = self.ranges.first().zip(self.ranges.last()) else {
            return 0;
        };
        let from = self.head.as_ref().map_or(first.start, |(_, end)| *end);
        let lost_from = |from: Position| self.transcript.lines_lost(from);
        lost_from(from).saturating_sub(lost_from(last.end))
    }

    /// The line that stands between the head and the rest.
    fn gap(&self) -> Option<String> {
        let lost = self.head.as_ref().map(|_| self.lines_lost());
        lost.filter(|&lost| lost > 0)
            .map(|lost| gap_line(lost) + "\n")
    }

    fn pieces(&self, range: &Range<Position>, reading: Reading) -> impl Iterator<Item = Excerpt> {
        let (from, to) = (range.start, range.end);
        let head = self.head.iter().filter(move |(_, end)| from < *end);
        head.flat_map(move |(head, end)| {
            let gap = self.gap().filter(|_| to >= *end).map(|text| Excerpt {
                text,
                ..Excerpt::default()
            });
            head.pieces(from, to.min(*end), reading).chain(gap)
        })
        .chain(self.transcript.pieces(from, to, reading))
    }

    fn for_each(&self, reading: Reading, mut take: impl FnMut(Excerpt) -> bool) {
        let mut echo = self.echo.as_deref().map(str::trim_end);
        let mut is_mid_line = false;
        for range in &self.ranges {
            let mut needs_break = self.are_apart && is_mid_line;
            for mut piece in self.pieces(range, reading) {
                if let Some(echo) = echo.take() {
                    strip_echo(&mut piece.text, echo);
                }
                if !self.unchanged.is_empty() {
                    piece.text = without_lines(&piece.text, &self.unchanged);
                }
                if piece.text.is_empty() {
                    continue;
                }
                if std::mem::take(&mut needs_break) {
                    piece.text.insert(0, '\n');
                }
                is_mid_line = !piece.text.ends_with('\n');
                if !take(piece) {
                    return;
                }
            }
        }
    }
}

fn without_lines(text: &str, hashes: &[u64]) -> String {
    let is_new = |line: &&str| !hashes.contains(&term::hash_of(line));
    text.split_inclusive('\n').filter(is_new).collect()
}

/// Takes the echo of a line, or as much of it as has come, and the line break after it.
fn strip_echo(text: &mut String, echo: &str) {
    let rest = if echo.starts_with(text.trim_end()) {
        ""
    } else {
        text.strip_prefix(echo).unwrap_or(text)
    };
    *text = rest.strip_prefix('\n').unwrap_or(rest).to_owned();
}

impl Source {
    pub(super) fn parts(parts: Parts, reading: Reading) -> Self {
        Self {
            content: Content::Parts(Box::new(parts)),
            reading,
            typed: String::new(),
        }
    }

    pub(super) fn screen(term: &Term, reading: Reading) -> Self {
        Self {
            content: Content::Screen(term.read_screen(reading.at_most(usize::MAX))),
            reading,
            typed: String::new(),
        }
    }

    /// Narrows it to the transcript's last lines. Gives how many of those history has lost.
    pub fn keep_last(&mut self, count: usize) -> u64 {
        let Content::Parts(parts) = &mut self.content else {
            return 0;
        };
        let start = parts.transcript.start_of_last(count);
        (parts.ranges, parts.head) = (vec![start..Position::END], None);
        let missing = (count as u64).saturating_sub(parts.transcript.span(start, Position::END));
        match parts
            .transcript
            .lines_lost(Position::start_of(start.line.saturating_sub(1)))
        {
            0 => 0,
            _ => missing.min(parts.transcript.lines_lost(Position::default())),
        }
    }

    /// Leaves out the lines of a screen that are among these, as `term::hash_of` has them.
    pub(super) fn leave_out(&mut self, known: &[u64]) {
        if let Content::Screen(screen) = &mut self.content {
            screen.text = without_lines(&screen.text, known);
        }
    }

    /// `find` is to pass over `typed`, where the program draws that itself.
    pub(super) fn pass_over(&mut self, typed: &str) {
        typed.clone_into(&mut self.typed);
    }

    pub fn is_small(&self) -> bool {
        let Content::Parts(parts) = &self.content else {
            return true;
        };
        let lines = parts
            .ranges
            .iter()
            .map(|range| parts.transcript.span(range.start, range.end));
        lines.sum::<u64>() <= FEW_LINES && parts.head.is_none()
    }

    /// How many of its lines history no longer has.
    pub fn lines_lost(&self) -> u64 {
        if let Content::Parts(parts) = &self.content {
            parts.lines_lost()
        } else {
            0
        }
    }

    /// Gives the text to `take` a piece at a time, for as long as that wants more.
    fn for_each(&self, mut take: impl FnMut(Excerpt) -> bool) {
        match &self.content {
            Content::Parts(parts) => parts.for_each(self.reading, take),
            Content::Screen(screen) => {
                _ = take(Excerpt {
                    text: screen.text.clone(),
                    ..*screen
                })
            }
        }
    }

    /// As much of the end as is wanted.
    pub fn end(&self) -> Excerpt {
        if let Content::Parts(parts) = &self.content
            && let [range] = &parts.ranges[..]
            && parts.unchanged.is_empty()
            && parts.head.is_none()
        {
            return parts
                .transcript
                .between(range.start, range.end, self.reading);
        }
        let mut end = End::new(self.reading, self.lines_lost() > 0);
        self.for_each(|piece| {
            end.push(&piece.text, piece.masked);
            true
        });
        end.finish()
    }

    /// The lines that match, each with `context` lines around it, and `--` between groups.
    pub fn grep(&self, pattern: &Regex, context: usize) -> Excerpt {
        let mut end = End::new(self.reading, self.lines_lost() > 0);
        let mut earlier: VecDeque<String> = VecDeque::new();
        let (mut after, mut has_skipped, mut has_matched) = (0, false, false);
        self.for_each(|piece| {
            for line in piece.text.split_inclusive('\n') {
                let plain = if self.reading.styled {
                    &without_styles(line)
                } else {
                    line
                };
                let is_match = pattern.is_match(plain.trim_end_matches('\n'));
                if !is_match && after == 0 {
                    earlier.push_back(line.to_owned());
                    has_skipped |= earlier.len() > context && earlier.pop_front().is_some();
                    continue;
                }
                if std::mem::take(&mut has_skipped) && has_matched && context > 0 {
                    end.push("--\n", 0);
                }
                for shown in earlier.drain(..).chain([line.to_owned()]) {
                    end.push(&shown, shown.matches(crate::mask::MASK).count());
                }
                after = if is_match { context } else { after - 1 };
                has_matched = true;
            }
            true
        });
        end.finish()
    }

    /// The line on which the pattern first matches. `blanks` are those before the cursor, which a
    /// pattern for a prompt may or may not include.
    pub fn find(&self, pattern: &Regex, blanks: &str) -> Option<String> {
        let (mut text, mut found, mut typed) = (String::new(), None, Some(&self.typed));
        self.for_each(|mut piece| {
            if let Some(echo) = typed
                .take()
                .and_then(|typed| find_drawn(&piece.text, typed))
            {
                piece.text.drain(echo);
            }
            let kept = text.floor_char_boundary(text.len().saturating_sub(OVERLAP_BYTES));
            text.drain(..text[..kept].rfind('\n').map_or(kept, |at| at + 1));
            text.push_str(&piece.text);
            found = matching_line(pattern, text.trim_end());
            found.is_none()
        });
        let shown = text.trim_end();
        found.or_else(|| {
            matching_line(pattern, &format!("{shown}{blanks}")).filter(|_| !shown.is_empty())
        })
    }

    /// All of it if that fits, and otherwise its start, a line that says how many are left out, and
    /// its end, which gets the larger share.
    pub fn abridged(&self) -> Abridged {
        let max_bytes = self.reading.max_bytes;
        let (mut start, mut end, mut breaks) = (String::new(), End::new(self.reading, false), 0);
        self.for_each(|piece| {
            if start.len() <= max_bytes {
                start.push_str(&piece.text);
            }
            breaks += piece.text.matches('\n').count();
            end.push(&piece.text, 0);
            true
        });
        let (lost, trailing) = (self.lines_lost(), end.trailing_breaks());
        let end = end.finish();
        if !end.truncated && lost == 0 {
            return Abridged {
                text: end.text,
                ..Abridged::default()
            };
        }
        let gap = match &self.content {
            Content::Parts(parts) => parts.gap(),
            Content::Screen(_) => None,
        };
        if gap.is_some() && !end.truncated {
            return Abridged {
                text: end.text,
                truncated: true,
                lines_left_out: lost,
            };
        }
        // The gap has been counted as one of them.
        let lines = (breaks - trailing + 1) as u64 + lost - u64::from(gap.is_some());
        let room = max_bytes.saturating_sub(gap_line(lines).len() + 2);
        if room < LEAST_ROOM {
            return Abridged {
                lines_left_out: lines.saturating_sub(end.text.lines().count() as u64),
                text: end.text,
                truncated: true,
            };
        }
        let (start, end) = match gap.as_deref() {
            Some(gap) => (start.split(gap).next(), end.text.rsplit(gap).next()),
            None => (Some(&*start).filter(|_| lost == 0), Some(&*end.text)),
        };
        let start = whole_lines_of_start(text::head(start.unwrap_or_default(), room / 4));
        let end = whole_lines_of_end(end.unwrap_or_default(), room - start.len());
        let lines_left_out =
            lines.saturating_sub((start.lines().count() + end.lines().count()) as u64);
        let text = format!("{start}\n{}\n{end}", gap_line(lines_left_out));
        Abridged {
            text: text.trim_matches('\n').to_owned(),
            truncated: true,
            lines_left_out,
        }
    }
}

fn gap_line(lines: u64) -> String {
    match lines {
        0 => "[… part left out …]".to_owned(),
        1 => "[… 1 line left out …]".to_owned(),
        _ => format!("[… {lines} lines left out …]"),
    }
}

/// One very long line is better shown in part than not at all.
fn whole_lines_of_start(start: &str) -> &str {
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}

fn whole_lines_of_end(text: &str, room: usize) -> &str {
    let end = text::tail(text, room);
    let is_whole = end.len() == text.len() || text[..text.len() - end.len()].ends_with('\n');
    end.split_once('\n')
        .filter(|_| !is_whole)
        .map_or(end, |(_, lines)| lines)
}

/// Where a program has drawn `typed`, however it has wrapped, indented and framed that.
fn find_drawn(text: &str, typed: &str) -> Option<Range<usize>> {
    let counts = |c: &char| !c.is_whitespace() && !matches!(c, '\u{2500}'..='\u{259f}');
    let wanted: String = typed.chars().filter(counts).collect();
    let kept = || text.char_indices().filter(|(_, c)| counts(c));
    let last = wanted.chars().count().checked_sub(1)?;
    let squeezed: String = kept().map(|(_, c)| c).collect();
    let mut places = kept().skip(squeezed[..squeezed.find(&wanted)?].chars().count());
    let (start, _) = places.clone().next()?;
    let (end, c) = places.nth(last)?;
    Some(start..end + c.len_utf8())
}

pub fn matching_line(pattern: &Regex, text: &str) -> Option<String> {
    let found = pattern.find(text).filter(|_| !text.is_empty())?;
    let at = found.end() - found.as_str().trim_start_matches('\n').len();
    let start = text[..at].rfind('\n').map_or(0, |at| at + 1);
    let start = start.max(text.floor_char_boundary(at.saturating_sub(MAX_MATCH_BYTES / 2)));
    let line = text[start..].lines().next().unwrap_or_default();
    Some(text::head(line, MAX_MATCH_BYTES).to_owned())
}

fn without_styles(line: &str) -> String {
    let mut parts = line.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once('m').map_or("", |(_, text)| text));
    std::iter::once(first).chain(rest).collect()
}

/// Keeps the end of a text that comes in pieces.
struct End {
    excerpt: Excerpt,
    reading: Reading,
}

impl End {
    fn new(reading: Reading, truncated: bool) -> Self {
        Self {
            excerpt: Excerpt {
                truncated,
                ..Excerpt::default()
            },
            reading,
        }
    }

    fn push(&mut self, text: &str, masked: usize) {
        let Excerpt {
            text: kept,
            truncated,
            ..
        } = &mut self.excerpt;
        kept.push_str(text);
        // Twice the room is kept, so that this is seldom done and the last cut has all that it needs.
        let enough = self
            .reading
            .max_bytes
            .saturating_mul(2)
            .saturating_add(1024);
        if kept.len() > enough.saturating_mul(2) {
            let excess = kept.floor_char_boundary(kept.trim_end().len().saturating_sub(enough));
            kept.drain(..excess);
            *truncated |= excess > 0;
        }
        self.excerpt.masked += masked;
    }

    fn trailing_breaks(&self) -> usize {
        let text = &self.excerpt.text;
        text[text.trim_end().len()..].matches('\n').count()
    }

    fn finish(self) -> Excerpt {
        self.excerpt.keep_end(self.reading)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;

    fn numbers(count: usize, history_lines: usize, max_bytes: usize) -> Source {
        let mut term = Term::new(Size::new(20, 5), history_lines);
        term.feed(
            &(1..=count)
                .map(|number| format!("{number}\r\n"))
                .collect::<String>(),
        );
        Source::parts(
            Parts::new(term.transcript(), vec![Position::default()..Position::END]),
            Reading::WHOLE.at_most(max_bytes),
        )
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_counts_the_rest() {
        for (count, history_lines, max_bytes) in [
            (5000, 10_000, 80),
            (5000, 10_000, 4000),
            (5000, 100, 200),
            (30, 100, 60),
        ] {
            let abridged = numbers(count, history_lines, max_bytes).abridged();
            let (text, shown) = (&abridged.text, abridged.text.lines().count() as u64 - 1);
            assert!(
                text.len() <= max_bytes && text.ends_with(&format!("\n{count}")),
                "{text}"
            );
            assert_eq!(text.starts_with("1\n2\n"), history_lines >= count, "{text}");
            assert!(text.contains(&gap_line(count as u64 - shown)), "{text}");
        }
        assert_eq!(numbers(3, 9, 5).abridged().text, "1\n2\n3");
    }

    #[test]
    fn grep_gives_each_line_once_with_its_context() {
        let grep = |pattern: &str, context: usize| {
            numbers(3000, 10_000, usize::MAX)
                .grep(&Regex::new(pattern).unwrap(), context)
                .text
        };
        assert_eq!(
            grep("^(7|1024|1026)$", 1),
            "6\n7\n8\n--\n1023\n1024\n1025\n1026\n1027"
        );
        assert_eq!(grep("^299[01]$", 0), "2990\n2991");
    }

    #[test]
    fn a_match_may_span_the_pieces_that_a_text_is_read_in() {
        let found = numbers(3000, 10_000, usize::MAX).find(&Regex::new("1024\n1025").unwrap(), "");
        assert_eq!(found.as_deref(), Some("1024"));
    }
}
