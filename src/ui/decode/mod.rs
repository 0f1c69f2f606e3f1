//! Turns the bytes from a window into keys, mouse events, pastes and replies, however they are cut.

mod awaited;
mod packed;
mod sequence;

use std::time::{Duration, Instant};

use awaited::Awaited;
pub use packed::PackedInput;
use sequence::{Framed, frame, key, plain, with_alt};
use serde::{Deserialize, Serialize};

use crate::keys::{Key, KeyCode, KeyEvent};
use crate::mouse::Mouse;
use crate::term::encode::{PASTE_END, PASTE_START};

const ESC: u8 = 0x1b;
/// How long an Esc waits to be the start of something.
const ESCAPE_TIME: Duration = Duration::from_millis(10);
/// How long `ESC [` waits before it is Alt-[, and how late a report's tail may follow its Esc.
const OPENING_TIME: Duration = Duration::from_millis(400);
/// How long a begun sequence waits for its end.
const SEQUENCE_TIME: Duration = Duration::from_secs(1);
/// How far back in a paste its end, or an answer to a query, can have begun and not yet be whole.
const LOOK_BACK: usize = 256;
/// A longer paste is passed on in parts of this size.
const MAX_PASTE: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Received {
    Key(KeyEvent),
    #[serde(skip)]
    Mouse(Mouse),
    Focus(bool),
    PasteBegan,
    Paste(Vec<u8>),
    /// Something typed that is no key keyward knows.
    Bytes(Vec<u8>),
    /// The answer to `CSI c`.
    Attributes,
    /// It has turned from dark to light, or back.
    ThemeChanged,
    /// It wants status reports.
    TakesReports,
    Color(usize, [u16; 3]),
}

#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
    pasting: bool,
    last_byte: Option<Instant>,
    /// The last input was an Esc that may have been the start of a mouse report.
    after_escape: bool,
    awaited: Awaited,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8], now: Instant, out: &mut Vec<Received>) {
        let pause = self
            .last_byte
            .replace(now)
            .map_or(Duration::MAX, |last| now - last);
        if std::mem::take(&mut self.after_escape)
            && pause < OPENING_TIME
            && bytes.starts_with(b"[<")
        {
            self.pending.push(ESC);
        }
        let goes_on = bytes
            .first()
            .is_none_or(|byte| b"<M?".contains(byte) || byte.is_ascii_digit());
        if self.pending == b"\x1b[" && !self.pasting && pause > 5 * ESCAPE_TIME && !goes_on {
            self.expire(out);
        }
        // Ctrl-C is the way out of a paste whose end was lost.
        if self.pasting
            && pause > SEQUENCE_TIME
            && matches!(bytes, b"\x03" | b"\x1b[99;5u" | b"\x1b[27;5;99~")
        {
            self.pending.extend(PASTE_END);
            self.decode(0, out);
        }
        let searched = if self.pasting {
            self.pending.len().saturating_sub(LOOK_BACK)
        } else {
            0
        };
        self.pending.extend(bytes);
        self.decode(searched, out);
    }

    pub fn awaited(&mut self) -> &mut Awaited {
        &mut self.awaited
    }

    /// The bytes that would bring a new decoder to where this one is.
    fn unfinished(&self) -> Vec<u8> {
        let start = if self.pasting { PASTE_START } else { &[] };
        [start, &self.pending].concat()
    }

    /// Whether some input has begun and not ended.
    pub fn is_midway(&self) -> bool {
        self.pasting || !self.pending.is_empty()
    }

    /// Whether what has begun could be a key, a paste or a click, rather than a reply or pointer
    /// motion.
    pub fn may_be_typing(&self) -> bool {
        let harmless = [&b"\x1b[?"[..], b"\x1b[<35;", b"\x1b]1", b"\x1b]4"];
        self.is_midway()
            && (self.pasting || !harmless.iter().any(|start| self.pending.starts_with(start)))
    }

    /// When `expire` is due.
    pub fn deadline(&self) -> Option<Instant> {
        let patience = match self.pending[..] {
            _ if self.pasting => return None,
            [] => return None,
            [ESC] | [ESC, b'O' | b']'] | [ESC, ESC, ..] => ESCAPE_TIME,
            [ESC, b'['] => OPENING_TIME,
            _ => SEQUENCE_TIME,
        };
        Some(self.last_byte? + patience)
    }

    /// Stops waiting for the rest of what has begun.
    pub fn expire(&mut self, out: &mut Vec<Received>) {
        let escape = || key(Key::plain(KeyCode::Escape));
        self.after_escape = self.pending == [ESC];
        match std::mem::take(&mut self.pending)[..] {
            [ESC] => out.push(escape()),
            [ESC, byte] if byte.is_ascii() => out.push(with_alt(plain(byte.into()))),
            [ESC, ESC, ref rest @ ..] => {
                out.push(escape());
                self.pending.push(ESC);
                self.pending.extend(rest);
            }
            [ESC, b']', ref rest @ ..] => {
                out.push(with_alt(plain(']')));
                self.pending.extend(rest);
                self.decode(0, out);
            }
            [] | [ESC, b'[', ..] => {}
            ref bytes => out.push(Received::Bytes(bytes.to_vec())),
        }
    }

    fn decode(&mut self, mut searched: usize, out: &mut Vec<Received>) {
        let mut used = 0;
        loop {
            if self.pasting
                && let Some(answer) = self.awaited.take_answer(&mut self.pending, used + searched)
            {
                out.push(answer);
                // It may have been in the middle of the paste's end.
                searched = searched.saturating_sub(PASTE_END.len());
                continue;
            }
            let rest = &self.pending[used..];
            if self.pasting {
                let end =
                    memchr::memmem::find(&rest[searched..], PASTE_END).map(|at| searched + at);
                let Some(length) =
                    end.or((rest.len() > MAX_PASTE).then(|| rest.len() - PASTE_END.len()))
                else {
                    break;
                };
                out.push(Received::Paste(rest[..length].to_vec()));
                used += length + end.map_or(0, |_| PASTE_END.len());
                (self.pasting, searched) = (end.is_none(), 0);
            } else {
                let Some(Framed { length, input }) = frame(rest) else {
                    break;
                };
                self.pasting = input == Some(Received::PasteBegan);
                if let Some(input) = input {
                    self.awaited.note(&input);
                    out.push(input);
                }
                used += length;
            }
        }
        self.pending.drain(..used);
        if self.pending.is_empty() {
            self.pending.shrink_to(4096);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Point;
    use crate::term::Palette;

    fn named(name: &str) -> Received {
        key(name.parse().unwrap())
    }

    /// Feeds each part, and lets the given milliseconds pass after it.
    fn decode(parts: &[(&[u8], u64)]) -> Vec<Received> {
        let (mut decoder, mut now, mut out) = (Decoder::default(), Instant::now(), Vec::new());
        for (bytes, pause) in parts {
            decoder.feed(bytes, now, &mut out);
            now += Duration::from_millis(*pause);
            if decoder.deadline().is_some_and(|deadline| deadline <= now) {
                decoder.expire(&mut out);
            }
        }
        out
    }

    const CLICK: Received = Received::Mouse(Mouse {
        code: 0,
        released: false,
        at: Point { row: 4, column: 9 },
    });

    #[test]
    fn input_cut_anywhere_means_the_same() {
        let bytes = "a\x02é\x1bx\x1b[1;5A\x1bOP\x1b[13;2u\x1b[27;5;98~\x1b[<0;10;5M\x1b[>1;2c\x1b[?62c\x1b[I\
                     \x1b]11;rgb:ff/80/0\x1b\\\x1b[200~p\x02\x1b[A\x1b[201~\x1b[15~";
        let keys = [
            "a",
            "ctrl-b",
            "é",
            "alt-x",
            "ctrl-up",
            "f1",
            "shift-enter",
            "ctrl-b",
        ]
        .map(named);
        let background = Received::Color(Palette::BACKGROUND, [0xffff, 0x8080, 0]);
        let paste = Received::Paste(b"p\x02\x1b[A".to_vec());
        let rest = [
            CLICK,
            Received::Attributes,
            Received::Focus(true),
            background,
            Received::PasteBegan,
            paste,
            named("f5"),
        ];
        for cut in 0..bytes.len() {
            let (first, second) = bytes.as_bytes().split_at(cut);
            assert_eq!(
                decode(&[(first, 1), (second, 1)]),
                [&keys[..], &rest].concat(),
                "cut at {cut}"
            );
        }
    }

    #[test]
    fn a_slow_mouse_report_leaves_no_stray_text() {
        let report = b"\x1b[<0;10;5M";
        for cut in 2..report.len() {
            assert_eq!(
                decode(&[(&report[..cut], 200), (&report[cut..], 0)]),
                [CLICK]
            );
        }
        assert_eq!(
            decode(&[(&report[..1], 200), (&report[1..], 0)]),
            [named("escape"), CLICK]
        );
    }

    #[test]
    fn escape_and_alt_bracket_are_keys() {
        assert_eq!(decode(&[(b"\x1b", 11)]), [named("escape")]);
        assert_eq!(
            decode(&[(b"\x1b\x1b[<0;10;5M", 0)]),
            [named("escape"), CLICK]
        );
        assert_eq!(
            decode(&[(b"\x1b]", 11), (b"1", 0)]),
            [named("alt-]"), named("1")]
        );
        assert_eq!(
            decode(&[(b"\x1b[", 100), (b"y", 0)]),
            [named("alt-["), named("y")]
        );
        assert_eq!(
            decode(&[(b"\x1b]ab", 0)]),
            [named("alt-]"), named("a"), named("b")]
        );
    }

    #[test]
    fn an_escape_right_before_a_keys_sequence_is_alt() {
        let bytes = b"\x1b\x1b[A\x1b\x1bOP\x1b\x1b[3;5~\x1b\x1b[I";
        let keys = ["alt-up", "alt-f1", "ctrl-alt-delete", "escape"].map(named);
        for cut in 0..bytes.len() {
            assert_eq!(
                decode(&[(&bytes[..cut], 1), (&bytes[cut..], 1)]),
                [&keys[..], &[Received::Focus(true)]].concat(),
                "cut at {cut}"
            );
        }
        assert_eq!(
            decode(&[(b"\x1b\x1b[<0;1", 200), (b"0;5M", 0)]),
            [named("escape"), CLICK]
        );
    }

    #[test]
    fn an_awaited_answer_is_no_part_of_a_paste_wherever_it_falls() {
        let rest = "é\x1b[?1;2\x1b[201~".as_bytes();
        let answers = b"\x1b]11;rgb:ff/80/0\x1b\\\x1b]7501;?\x07\x1b[?62c";
        let expected = [
            Received::PasteBegan,
            Received::Color(Palette::BACKGROUND, [0xffff, 0x8080, 0]),
            Received::TakesReports,
            Received::Attributes,
            Received::Paste("é\x1b[?1;2".into()),
        ];
        for place in 0..rest.len() {
            let bytes = [PASTE_START, &rest[..place], answers, &rest[place..]].concat();
            for cut in 0..bytes.len() {
                let (mut decoder, mut out) = (Decoder::default(), Vec::new());
                decoder.awaited().add_probe();
                decoder.feed(&bytes[..cut], Instant::now(), &mut out);
                decoder.feed(&bytes[cut..], Instant::now(), &mut out);
                assert_eq!(out, expected, "at {place}, cut at {cut}");
            }
        }
    }

    #[test]
    fn what_only_looks_like_an_answer_stays_in_its_paste() {
        let (mut decoder, mut out) = (Decoder::default(), Vec::new());
        decoder.awaited().add_probe();
        let bytes = b"\x1b[?62c\x1b[200~\x1b[?62c\x1b[201~";
        decoder.feed(bytes, Instant::now(), &mut out);
        assert_eq!(out.last(), Some(&Received::Paste(b"\x1b[?62c".to_vec())));
    }

    #[test]
    fn a_stalled_paste_stays_a_paste_until_ctrl_c() {
        let inputs = decode(&[(b"\x1b[200~a", 5000), (b"\x02:", 5000), (b"\x03", 0)]);
        assert_eq!(
            inputs,
            [
                Received::PasteBegan,
                Received::Paste(b"a\x02:".to_vec()),
                named("ctrl-c")
            ]
        );
    }
}
