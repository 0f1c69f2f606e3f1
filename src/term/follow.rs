//! A terminal's text as it comes, for a subscriber: what a read would give, a line at a time.
//! What has been given is not repeated, and a line that a program redraws is given afresh.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Term;
use super::passage::Reading;
use super::transcript::Transcript;

/// Output has come to rest after this long.
const REST: Duration = Duration::from_millis(50);
/// A program that draws without rest, and finishes no line, is looked at this often.
const MAX_WAIT: Duration = Duration::from_secs(1);
/// After a piece of output this large, more is likely to follow.
const FLOOD_BYTES: usize = 1024;
/// The most finished lines that are kept back: in a flood, where larger batches cost less, and
/// while the lines after them could show them to be a secret.
const MAX_HELD_LINES: usize = 2048;
const MAX_HELD_BYTES: usize = 64 << 10;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct NewText {
    /// How many lines before it history lost before they could be given.
    pub lines_lost: u64,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LineId {
    Primary(u64),
    Alternate(u64),
}

/// Output that may have left something to give.
#[derive(Clone, Copy)]
struct Pending {
    since: Instant,
    latest: Instant,
    bytes: usize,
}

pub struct Follower {
    masks: bool,
    /// The lines before this one were given, and had left the screen.
    first: u64,
    /// The lines before this one were given as finished.
    finished: u64,
    /// The text last given of each line that can still change.
    given: BTreeMap<LineId, String>,
    /// The line that was given last, if its line end was not.
    open: Option<LineId>,
    pending: Option<Pending>,
}

impl Follower {
    /// Follows `term` from now on.
    pub fn new(term: &Term) -> Self {
        let cursor = term.position();
        Self {
            masks: true,
            first: u64::MAX,
            finished: cursor.line,
            given: BTreeMap::new(),
            open: (cursor.column > 0).then_some(LineId::Primary(cursor.line)),
            pending: None,
        }
    }

    /// Call this before output is fed, and before `rest`. It notes the lines on the screen that are
    /// not news: all of them at first, and later those that a taller screen has brought back.
    pub fn prepare(&mut self, term: &Term, masks: bool) {
        self.masks = masks;
        let top = term.top_line();
        if top < self.first {
            let transcript = term.primary_from(top);
            let cursor = term.position().line;
            for (Range { start: number, .. }, text) in
                transcript.each_line(top..self.first, 0..0, self.reading())
            {
                if number < cursor || !text.is_empty() {
                    self.given.insert(LineId::Primary(number), text);
                }
            }
            self.first = top;
        }
    }

    /// The lines that `bytes` of output have finished.
    pub fn after_output(&mut self, term: &Term, bytes: usize, now: Instant) -> NewText {
        let pending = self.pending.get_or_insert(Pending {
            since: now,
            latest: now,
            bytes: 0,
        });
        pending.latest = now;
        pending.bytes += bytes;
        let mut end = term.position().line;
        if end <= self.finished {
            return NewText::default();
        }
        let most_lines = MAX_HELD_LINES.min(term.history_lines / 4) as u64;
        let may_hold = end - self.finished <= most_lines && pending.bytes < MAX_HELD_BYTES;
        if may_hold && bytes >= FLOOD_BYTES {
            return NewText::default();
        }
        let transcript = term.primary_from(self.first);
        if self.masks && transcript.may_go_on(end) {
            if may_hold {
                return NewText::default();
            }
            end -= 1;
        }
        (pending.since, pending.bytes) = (now, 0);
        self.finished = end;
        self.give_primary(term, &transcript, end)
    }

    /// When `rest` is due, if no more output comes.
    pub fn deadline(&self) -> Option<Instant> {
        self.pending
            .map(|pending| (pending.latest + REST).min(pending.since + MAX_WAIT))
    }

    /// All that has yet to be given: the unfinished line, and whatever was redrawn.
    pub fn rest(&mut self, term: &Term) -> NewText {
        if self.pending.take().is_none() {
            return NewText::default();
        }
        self.finished = term.position().line;
        let mut new = self.give_primary(term, &term.primary_from(self.first), u64::MAX);
        if term.is_alternate() {
            let transcript = term.alternate_alone();
            let lines = transcript.each_line(0..u64::MAX, 0..0, self.reading());
            for (Range { start: number, .. }, text) in lines {
                let ends = !transcript.is_continued(number);
                self.give(LineId::Alternate(number), text, ends, &mut new.text);
            }
        }
        new
    }

    fn reading(&self) -> Reading {
        Reading {
            masks: self.masks,
            ..Reading::WHOLE
        }
    }

    /// Gives what is new in the lines before `end`.
    fn give_primary(&mut self, term: &Term, transcript: &Transcript, end: u64) -> NewText {
        let (cursor, top) = (term.position().line, term.top_line());
        let mut new = NewText {
            lines_lost: self.count_unseen(self.first..term.oldest_line()),
            text: String::new(),
        };
        // These came and left the screen unseen, so there is nothing to compare them with.
        let unseen = self.end_of_given()..top.min(end);
        for (numbers, text) in transcript.each_line(self.first..end, unseen, self.reading()) {
            let number = numbers.start;
            let id = LineId::Primary(number);
            if number < cursor && text.is_empty() && !self.given.contains_key(&id) {
                // An empty line is news only when the cursor has passed it.
                self.begin_line(id, &mut new.text);
                self.given.insert(id, String::new());
            }
            let is_continued = transcript.is_continued(numbers.end - 1);
            self.give(id, text, number != cursor && !is_continued, &mut new.text);
            if is_continued && self.open == Some(id) {
                self.open = Some(LineId::Primary(numbers.end));
            }
            if number < top {
                self.given.remove(&id);
            }
        }
        self.first = self.first.max(top.min(end));
        let (first, last) = (self.first, transcript.end());
        self.given.retain(|id, _| match *id {
            LineId::Primary(number) => (first..last).contains(&number),
            LineId::Alternate(_) => term.is_alternate(),
        });
        new
    }

    /// One past the last line of the primary screen that has been given.
    fn end_of_given(&self) -> u64 {
        match self.given.range(..LineId::Alternate(0)).next_back() {
            Some((LineId::Primary(number), _)) => number + 1,
            _ => 0,
        }
    }

    fn count_unseen(&self, lines: Range<u64>) -> u64 {
        if lines.is_empty() {
            return 0;
        }
        let ids = LineId::Primary(lines.start)..LineId::Primary(lines.end);
        lines.end - lines.start - self.given.range(ids).count() as u64
    }

    /// Adds to `out` what is new in a line, and its line end if it `ends`.
    fn give(&mut self, id: LineId, text: String, ends: bool, out: &mut String) {
        let old = self.given.get(&id).map_or("", String::as_str);
        let is_changed = text != old;
        match text.strip_prefix(old) {
            Some(more) if self.open == Some(id) => out.push_str(more),
            _ if is_changed && !text.is_empty() => {
                self.end_line(out);
                self.open = Some(id);
                out.push_str(&text);
            }
            _ => {}
        }
        if ends && self.open == Some(id) {
            self.end_line(out);
        }
        if is_changed {
            self.given.insert(id, text);
        }
    }

    fn begin_line(&mut self, id: LineId, out: &mut String) {
        if self.open != Some(id) {
            self.end_line(out);
            self.open = Some(id);
        }
    }

    fn end_line(&mut self, out: &mut String) {
        if self.open.take().is_some() {
            out.push('\n');
        }
    }
}

impl Term {
    /// The first line that is on the primary screen, wholly or in part.
    fn top_line(&self) -> u64 {
        self.history().next().0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;

    const RANDOM: &str = "Zx81kQm4Tt7bLw02NcVy5RhJ9pAs3DfG6uEi";

    struct Followed {
        term: Term,
        follower: Follower,
    }

    impl Followed {
        fn after(earlier: &str) -> Self {
            let mut term = Term::new(Size::new(40, 5), 300);
            term.feed(earlier);
            let follower = Follower::new(&term);
            Self { term, follower }
        }

        fn feed(&mut self, output: &str) -> NewText {
            self.follower.prepare(&self.term, true);
            self.term.feed(output);
            self.follower
                .after_output(&self.term, output.len(), Instant::now())
        }

        fn rest(&mut self) -> String {
            self.follower.rest(&self.term).text
        }

        fn feed_and_rest(&mut self, output: &str) -> String {
            self.feed(output).text + &self.rest()
        }
    }

    #[test]
    fn lines_come_as_they_finish_and_the_rest_when_output_rests() {
        let mut followed = Followed::after("old\r\n");
        let output = "\x1b[31mone\x1b[m\r\n\r\na\x1b[8mhid\x1b[mb\r\ntw";
        assert_eq!(followed.feed(output).text, "one\n\na   b\n");
        assert!(followed.follower.deadline().is_some());
        assert_eq!(followed.rest(), "tw");
        assert_eq!(followed.follower.deadline(), None);
        assert_eq!(followed.feed_and_rest("o "), "o");
        assert_eq!(followed.feed_and_rest("more\r\n"), " more\n");
    }

    #[test]
    fn a_redrawn_line_is_given_afresh() {
        let mut followed = Followed::after("");
        assert_eq!(followed.feed_and_rest("a\r\nb\r\n10%"), "a\nb\n10%");
        assert_eq!(followed.feed_and_rest("\r20%\r50%"), "\n50%");
        assert_eq!(followed.feed_and_rest("\x1b[Hc\r\nb\r\n50%"), "\nc\n");
        let scrolled = followed.feed("\x1b[Hd\r\n\n\n1\r\n2\r\n3\r\n4\r\n");
        assert_eq!(scrolled.text, "d\n1\n2\n3\n4\n");
    }

    #[test]
    fn the_alternate_screen_gives_its_changed_lines_and_leaves_the_primary_as_it_was() {
        let mut followed = Followed::after("$");
        let opened = followed.feed_and_rest(" vi\r\n\x1b[?1049h\x1b[Hone\r\n\ntwo");
        assert_eq!(opened, " vi\none\ntwo\n");
        assert_eq!(followed.feed_and_rest("\rsix"), "six\n");
        assert_eq!(followed.feed_and_rest("\x1b[?1049l$"), "$");
    }

    #[test]
    fn a_resize_repeats_nothing() {
        let mut followed = Followed::after("");
        followed.feed_and_rest(&"a line of some length\r\n".repeat(20));
        for size in [Size::new(10, 5), Size::new(60, 15)] {
            followed.term.resize(size);
            assert_eq!(followed.feed_and_rest("new\r\n"), "new\n");
        }
    }

    #[test]
    fn lines_that_history_lost_are_counted() {
        let mut followed = Followed::after("");
        let new = followed.feed(&"line\r\n".repeat(1000));
        assert_eq!((new.lines_lost, new.text.lines().count()), (696, 304));
        assert_eq!(followed.feed("\x1b[H\x1b[2J\x1b[3J\r\n").lines_lost, 0);
    }

    #[test]
    fn nothing_comes_of_what_was_private() {
        let mut followed = Followed::after(&"untold\r\n".repeat(9));
        followed.term.feed("untold");
        followed.term.hide_from_agents();
        assert_eq!(followed.feed_and_rest("!\r\n"), "      !\n");
    }

    #[test]
    fn a_line_of_any_length_comes_whole() {
        let mut followed = Followed::after("");
        let piece = format!("{} ghp_{RANDOM} ", "word ".repeat(30));
        let mut seen: String = (0..500).map(|_| followed.feed(&piece).text).collect();
        assert!(!seen.is_empty());
        seen += &followed.feed_and_rest("end\r\n");
        assert!(!seen.contains("ghp") && !seen.contains(&RANDOM[30..]));
        assert_eq!(seen.matches("word ").count(), 500 * 30);
        assert_eq!(seen.find('\n'), Some(seen.len() - 1));
    }

    #[test]
    fn a_wrapped_secret_is_masked_line_by_line_and_after_a_resize() {
        let mut followed = Followed::after("");
        let (start, rest) = RANDOM.split_at(6);
        let rows = [
            format!("  1 {} ghp_{start}\r\n", "w".repeat(25)),
            format!("    {rest}\r\n"),
        ];
        let seen: String = rows.iter().map(|row| followed.feed(row).text).collect();
        let expected = format!("  1 {} [masked]\n    [masked]", "w".repeat(25));
        assert_eq!(seen, format!("{expected}\n"));
        let reading = followed.follower.reading();
        for columns in 20..60 {
            followed.term.resize(Size::new(columns, 5));
            let transcript = followed.term.transcript();
            assert_eq!(transcript.last(2, reading).text, expected);
            assert_eq!(transcript.last(1, reading).text, "    [masked]");
        }
    }

    #[test]
    fn output_cut_anywhere_keeps_its_secrets() {
        let body = format!("{RANDOM}{RANDOM}\r\n").repeat(8);
        let key_end = format!("{body}QUJDRA==\r\n-----END {} KEY-----", "PRIVATE");
        let output = format!("a ghp_\x1b[1m{RANDOM}\r\n{key_end}\r\nend");
        for cut in 0..output.len() {
            let mut followed = Followed::after("");
            let seen = followed.feed(&output[..cut]).text + &followed.feed_and_rest(&output[cut..]);
            let mut lines: Vec<&str> = seen.lines().collect();
            lines.dedup();
            assert_eq!(lines, ["a [masked]", "[masked]", "end"], "{cut}");
        }
    }
}
