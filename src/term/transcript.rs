//! History and the screen as one text that any thread can read, for an agent or for a copy.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Term;
use super::history::History;
use super::line::Line;
use super::passage::{Excerpt, Passage, Reading, Widths};
use super::state::{count, format};
use crate::geometry::Position;
use crate::guard::Fingerprint;
use crate::mask;

/// The most lines before or after a passage that are looked at for the rest of a secret.
const MAX_CONTEXT: u64 = 256;
/// The most text before new lines that is looked at, which keeps a flood of long lines cheap.
const MAX_FOLLOWED_CONTEXT: usize = 32 << 10;
/// How far back the start of a line that a program has wrapped is looked for.
const MAX_WRAPPED_BYTES: usize = 8 << 10;
/// How many lines are masked at a time, which bounds the memory that a long text takes.
const PIECE_LINES: u64 = 1024;

/// The bytes of `line`, which is line `number`, that lie between two places.
fn bytes_between(line: &Line, number: u64, from: Position, to: Position) -> Range<usize> {
    let mut bytes = 0..line.text().len();
    if number == from.line {
        bytes.start = line.locate(from.column).0;
    }
    if number == to.line {
        bytes.end = line.locate(to.column).0.max(bytes.start);
    }
    bytes
}

impl History {
    /// The text from one place to another, as the person sees it.
    pub fn copy(&self, from: Position, to: Position) -> String {
        let mut text = String::new();
        for number in self.lines_between(from, to) {
            let line = self.line(number);
            let bytes = bytes_between(&line, number, from, to);
            text.extend(line.runs_with_tabs(bytes).map(|(run, _)| run));
            if !self.is_continued(number) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.truncate(text.trim_end_matches([' ', '\n']).len());
        text
    }

    fn lines_between(&self, from: Position, to: Position) -> Range<u64> {
        from.line.max(self.first())..to.line.saturating_add(1).min(self.end())
    }

    fn push_whole(&self, number: u64, passage: &mut Passage) {
        let (plain, is_continued) = self.plain_text(number);
        match plain.filter(|_| !passage.is_styled()) {
            Some(text) => passage.push_str(text),
            None => {
                let line = self.line(number);
                passage.push(&line, 0..line.text().len());
            }
        }
        if !is_continued {
            passage.end_line();
        }
    }

    /// A passage that begins at line `first`, after those in which a secret that reaches it could
    /// have begun, or been given its name.
    pub(super) fn passage_from(&self, first: u64, reading: Reading, widths: Widths) -> Passage {
        let mut passage = Passage::new(reading, widths);
        if reading.masks {
            for number in self.context_start(first, usize::MAX, widths)..first {
                self.push_whole(number, &mut passage);
            }
        }
        passage.begin();
        passage
    }

    fn context_start(&self, first: u64, max_bytes: usize, widths: Widths) -> u64 {
        let (mut start, mut bytes) = (first, 0);
        while start > self.first() && first - start < MAX_CONTEXT && bytes < max_bytes {
            let above = self.text(start - 1);
            let is_continued = self.is_continued(start - 1)
                || bytes < MAX_WRAPPED_BYTES && widths.may_have_wrapped(above);
            if bytes >= mask::REACH && !is_continued && !mask::is_key_line(above) {
                break;
            }
            bytes += above.len() + 1;
            start -= 1;
        }
        start
    }
}

/// A terminal's history and screen at one moment. It shares their storage, so it is cheap to make.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "format::Transcript", from = "format::Transcript")]
pub struct Transcript {
    lines: History,
    /// No agent reads a line before this one.
    readable_from: u64,
    widths: Widths,
}

impl Transcript {
    fn readable(&self, from: Position) -> Position {
        from.max(Position::start_of(self.readable_from))
    }

    /// How many lines from `from` on history no longer has.
    pub fn lines_lost(&self, from: Position) -> u64 {
        self.lines.first().saturating_sub(self.readable(from).line)
    }

    /// What history has set aside of the lost lines from `from` on, and where that ends.
    pub fn head_from(&self, from: Position) -> Option<(Self, Position)> {
        let (lines, end) = self.lines.head_from(self.readable(from).line)?;
        Some((Self { lines, ..*self }, Position::start_of(end)))
    }

    /// How many lines, or pieces of long ones, lie between two places.
    pub fn span(&self, from: Position, to: Position) -> u64 {
        let lines = self.lines.lines_between(self.readable(from), to);
        lines.end.saturating_sub(lines.start)
    }

    /// The end of the text between two places, without trailing blanks.
    pub fn between(&self, from: Position, to: Position, reading: Reading) -> Excerpt {
        let from = self.readable(from);
        let wanted = self.enough_of(self.lines.lines_between(from, to), reading.max_bytes);
        let truncated = wanted.start > from.line && from < to;
        Excerpt {
            truncated,
            ..self.piece(wanted, from, to, reading)
        }
        .keep_end(reading)
    }

    /// All the text between two places, whole and uncut, a piece at a time.
    pub fn pieces(
        &self,
        from: Position,
        to: Position,
        reading: Reading,
    ) -> impl Iterator<Item = Excerpt> {
        let from = self.readable(from);
        let lines = self.lines.lines_between(from, to);
        let starts = lines.clone().step_by(PIECE_LINES as usize);
        starts.map(move |start| {
            self.piece(start..lines.end.min(start + PIECE_LINES), from, to, reading)
        })
    }

    fn piece(&self, wanted: Range<u64>, from: Position, to: Position, reading: Reading) -> Excerpt {
        if wanted.is_empty() {
            return Excerpt::default();
        }
        let lines = &self.lines;
        let mut passage = lines.passage_from(wanted.start, reading, self.widths);
        for number in wanted.clone() {
            if number == from.line || number == to.line {
                self.push_edge(number, from, to, &mut passage);
            } else {
                lines.push_whole(number, &mut passage);
            }
        }
        if wanted.end <= to.line {
            passage.end();
        }
        let rest = (wanted.end..lines.end()).take(MAX_CONTEXT as usize);
        for number in rest.take_while(|&number| reading.masks && self.may_run_on(number - 1)) {
            lines.push_whole(number, &mut passage);
        }
        passage.finish()
    }

    /// Each of `wanted` that there is, with its numbers and without its line end. Each is masked as
    /// part of the whole. Those in `block` come as one text, which is cheaper for a flood.
    pub(super) fn each_line(
        &self,
        wanted: Range<u64>,
        block: Range<u64>,
        reading: Reading,
    ) -> impl Iterator<Item = (Range<u64>, String)> {
        let lines = &self.lines;
        let oldest = lines.first().max(self.readable_from);
        let mut first = wanted.start.max(oldest).min(lines.end());
        let mut passage = lines.passage_from(first, reading, self.widths);
        let mut places: Vec<(Range<u64>, Range<usize>)> = Vec::new();
        while first < lines.end() {
            let end = if block.contains(&first) {
                block.end
            } else {
                first + 1
            };
            let start = passage.len();
            (first..end).for_each(|number| lines.push_whole(number, &mut passage));
            let line_end = usize::from(!lines.is_continued(end - 1));
            places.push((first..end, start..passage.len() - line_end));
            first = end;
        }
        passage.find_secrets();
        places.retain(|(numbers, _)| numbers.end <= wanted.end);
        places
            .into_iter()
            .map(move |(numbers, bytes)| (numbers, passage.part(bytes, false).text))
    }

    /// One past the last line.
    pub(super) fn end(&self) -> u64 {
        self.lines.end()
    }

    pub(super) fn is_continued(&self, number: u64) -> bool {
        self.lines.is_continued(number)
    }

    /// Whether the next line could be more of this one, by the terminal's wrapping or a program's.
    fn may_run_on(&self, number: u64) -> bool {
        self.is_continued(number) || self.widths.may_have_wrapped(self.lines.text(number))
    }

    /// Whether what has yet to come could make a secret of the lines just before `end`.
    pub(super) fn may_go_on(&self, end: u64) -> bool {
        // A short line and a checksum may lie between a key's body and its last line.
        let last = end.saturating_sub(3).max(self.lines.first())..end.min(self.end());
        !last.is_empty() && self.may_run_on(last.end - 1)
            || last
                .into_iter()
                .any(|number| mask::has_key_body(self.lines.text(number)))
    }

    /// Leaves out the first of `lines`, which would only be cut off again.
    fn enough_of(&self, lines: Range<u64>, max_bytes: usize) -> Range<u64> {
        let mut bytes = 0usize;
        for number in lines.clone().rev().skip(1) {
            bytes += self.lines.text(number).trim_ascii_end().len();
            bytes += usize::from(bytes > 0 && !self.lines.is_continued(number));
            if bytes > max_bytes {
                return number..lines.end;
            }
        }
        lines
    }

    /// Adds a line in which what is wanted starts or ends.
    fn push_edge(&self, number: u64, from: Position, to: Position, passage: &mut Passage) {
        let line = self.lines.line(number);
        let Range { start, end } = bytes_between(&line, number, from, to);
        passage.push(&line, 0..start);
        if number == from.line {
            passage.begin();
        }
        passage.push(&line, start..end);
        if number == to.line {
            passage.end();
        }
        passage.push(&line, end..line.text().len());
        if !self.lines.is_continued(number) {
            passage.end_line();
        }
    }

    /// Where the last `count` lines start, not counting blank ones at the end.
    pub fn start_of_last(&self, count: usize) -> Position {
        let lines = &self.lines;
        let oldest = lines.first().max(self.readable_from);
        let starts = (oldest..lines.end())
            .rev()
            .skip_while(|&number| lines.text(number).trim_ascii().is_empty())
            .filter(|&number| number == oldest || !lines.is_continued(number - 1));
        Position::start_of(starts.take(count).last().unwrap_or(lines.end()))
    }

    pub fn last(&self, count: usize, reading: Reading) -> Excerpt {
        self.between(self.start_of_last(count), Position::END, reading)
    }

    /// The first line of `earlier` that a program has drawn over since.
    pub fn first_redrawn(&self, earlier: &Fingerprint) -> Option<u64> {
        let text = |number: u64| match number < self.lines.end() {
            true => self.lines.text(number),
            false => "",
        };
        (earlier.first_line..)
            .zip(earlier.lines.iter())
            .find(|&(number, &hash)| number >= self.lines.first() && hash_of(text(number)) != hash)
            .map(|(number, _)| number)
    }
}

impl From<Transcript> for format::Transcript {
    fn from(transcript: Transcript) -> Self {
        Self {
            lines: (&transcript.lines).into(),
            readable_from: transcript.readable_from,
            widths: transcript.widths.into(),
        }
    }
}

impl From<format::Transcript> for Transcript {
    fn from(stored: format::Transcript) -> Self {
        Self {
            lines: stored.lines.into(),
            readable_from: count(stored.readable_from),
            widths: stored.widths.into(),
        }
    }
}

/// What stands for a line in a `Fingerprint`.
pub fn hash_of(line: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    line.trim_end().hash(&mut hasher);
    hasher.finish()
}

impl Term {
    pub fn transcript(&self) -> Transcript {
        self.transcript_of(self.document(), self.readable_from)
    }

    fn transcript_of(&self, lines: History, readable_from: u64) -> Transcript {
        Transcript {
            lines,
            readable_from,
            widths: self.widths,
        }
    }

    /// The primary screen, even behind the alternate one, with enough history to read from `first`.
    pub(super) fn primary_from(&self, first: u64) -> Transcript {
        let history = self.history();
        let first = first.min(history.next().0);
        let mut lines =
            history.since(history.context_start(first, MAX_FOLLOWED_CONTEXT, self.widths));
        self.screen.primary_grid().save_used(&mut lines);
        self.transcript_of(lines, self.readable_from)
    }

    /// The alternate screen, while it shows, with its lines numbered from 0.
    pub(super) fn alternate_alone(&self) -> Transcript {
        let mut lines = History::default();
        self.screen.grid.save(self.screen.height(), &mut lines);
        self.transcript_of(lines, 0)
    }

    /// The oldest line that history still has.
    pub fn oldest_line(&self) -> u64 {
        self.history().first()
    }

    /// The whole lines on the primary screen above the cursor's.
    pub fn fingerprint(&self) -> Fingerprint {
        let end = self.history().end();
        let mut lines = self.history().since(end);
        match self.is_alternate() {
            true => lines.close(),
            false => self.shown().save(self.cursor().row.into(), &mut lines),
        }
        let whole = end.min(lines.next().0)..lines.next().0;
        Fingerprint {
            first_line: whole.start,
            lines: whole.map(|number| hash_of(lines.text(number))).collect(),
        }
    }
}
