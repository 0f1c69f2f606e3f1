//! Turns the bytes from a window into keys, mouse events, pastes and replies, however they are cut.

use std::time::{Duration, Instant};

use crate::geometry::Point;
use crate::keys::{
    CONTROL_KEYS, Code, FUNCTION_NUMBERS, KEYPAD, KEYPAD_LETTERS, Key, KeyEvent, LETTER_KEYS, Mods, Mouse, Stroke,
    TILDE_KEYS,
};
use crate::term::Palette;
use crate::term::encode::PASTE_END;

const ESC: u8 = 0x1b;
/// How long an Esc waits to be the start of something.
const ESCAPE_TIME: Duration = Duration::from_millis(10);
/// How long `ESC [` waits before it is Alt-[, and how late a report's tail may follow its Esc.
const OPENING_TIME: Duration = Duration::from_millis(400);
/// How long a begun sequence waits for its end.
const SEQUENCE_TIME: Duration = Duration::from_secs(1);
const MAX_SEQUENCE: usize = 1024;
/// A longer paste is passed on in parts of this size.
const MAX_PASTE: usize = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Key(KeyEvent),
    Mouse(Mouse),
    Focus(bool),
    PasteBegan,
    Paste(Vec<u8>),
    /// Something typed that is no key keyward knows.
    Bytes(Vec<u8>),
    /// The answer to `CSI c`.
    Attributes,
    Color(usize, [u16; 3]),
}

#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
    pasting: bool,
    last_byte: Option<Instant>,
    /// The last input was an Esc that may have been the start of a mouse report.
    after_escape: bool,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8], now: Instant, out: &mut Vec<Input>) {
        let pause = self.last_byte.replace(now).map_or(Duration::MAX, |last| now - last);
        if std::mem::take(&mut self.after_escape) && pause < OPENING_TIME && bytes.starts_with(b"[<") {
            self.pending.push(ESC);
        }
        // Ctrl-C is the way out of a paste whose end was lost.
        if self.pasting && pause > SEQUENCE_TIME && matches!(bytes, b"\x03" | b"\x1b[99;5u" | b"\x1b[27;5;99~") {
            self.pending.extend(PASTE_END);
            self.decode(0, out);
        }
        let searched = if self.pasting { self.pending.len().saturating_sub(PASTE_END.len()) } else { 0 };
        self.pending.extend(bytes);
        self.decode(searched, out);
    }

    /// Whether some input has begun and not ended.
    pub fn is_midway(&self) -> bool {
        self.pasting || !self.pending.is_empty()
    }

    /// Whether what has begun could be a key, a paste or a click, rather than a reply or pointer motion.
    pub fn may_be_typing(&self) -> bool {
        let harmless = [&b"\x1b[?"[..], b"\x1b[<35;", b"\x1b]1", b"\x1b]4"];
        self.is_midway() && (self.pasting || !harmless.iter().any(|start| self.pending.starts_with(start)))
    }

    /// When `expire` is due.
    pub fn deadline(&self) -> Option<Instant> {
        let patience = match self.pending[..] {
            _ if self.pasting => return None,
            [] => return None,
            [ESC] | [ESC, ESC | b'O' | b']'] => ESCAPE_TIME,
            [ESC, b'['] => OPENING_TIME,
            _ => SEQUENCE_TIME,
        };
        Some(self.last_byte? + patience)
    }

    /// Stops waiting for the rest of what has begun.
    pub fn expire(&mut self, out: &mut Vec<Input>) {
        let escape = || key(Key::plain(Code::Escape));
        self.after_escape = self.pending == [ESC];
        match std::mem::take(&mut self.pending)[..] {
            [ESC] => out.push(escape()),
            [ESC, byte] if byte.is_ascii() => out.push(with_alt(plain(byte.into()))),
            [ESC, b']', ref rest @ ..] => {
                out.push(with_alt(plain(']')));
                self.pending.extend(rest);
                self.decode(0, out);
            }
            [] | [ESC, b'[', ..] => {}
            ref bytes => out.push(Input::Bytes(bytes.to_vec())),
        }
    }

    fn decode(&mut self, mut searched: usize, out: &mut Vec<Input>) {
        let mut used = 0;
        loop {
            let rest = &self.pending[used..];
            if self.pasting {
                let end = memchr::memmem::find(&rest[searched..], PASTE_END).map(|at| searched + at);
                let Some(length) = end.or((rest.len() > MAX_PASTE).then(|| rest.len() - PASTE_END.len())) else {
                    break;
                };
                out.push(Input::Paste(rest[..length].to_vec()));
                used += length + end.map_or(0, |_| PASTE_END.len());
                (self.pasting, searched) = (end.is_none(), 0);
            } else {
                let Some((length, input)) = frame(rest) else { break };
                self.pasting = input == Some(Input::PasteBegan);
                out.extend(input);
                used += length;
            }
        }
        self.pending.drain(..used);
        if self.pending.is_empty() {
            self.pending.shrink_to(4096);
        }
    }
}

fn key(key: Key) -> Input {
    Input::Key(key.into())
}

fn with_alt(Key { code, mods }: Key) -> Input {
    key(Key { code, mods: mods | Mods::ALT })
}

fn plain(c: char) -> Key {
    match CONTROL_KEYS.iter().find(|(byte, _)| char::from(*byte) == c) {
        Some((_, code)) => Key::plain(*code),
        None if c == '\0' => Key::ctrl(' '),
        None if c < ' ' => Key::ctrl(char::from(c as u8 + 0x40).to_ascii_lowercase()),
        None => Key::plain(Code::Char(c)),
    }
}

/// The length and meaning of the first input in `bytes`, or `None` until it is whole.
fn frame(bytes: &[u8]) -> Option<(usize, Option<Input>)> {
    match *bytes {
        [] | [ESC] | [ESC, ESC | b'O' | b']'] => None,
        [ESC, b'[', b'M', ..] => {
            let [code, x, y] = bytes.get(3..)?.first_chunk::<3>()?.map(|byte| u32::from(byte.saturating_sub(32)));
            let released = code & 0b110_0011 == 3;
            Some((6, mouse(if released { code & !3 } else { code }, x, y, released)))
        }
        // The Linux console's F1 to F5.
        [ESC, b'[', b'[', ..] => Some((4, Some(key(Key::plain(Code::F(bytes.get(3)?.wrapping_sub(b'A') % 5 + 1)))))),
        [ESC, b'[', ref rest @ ..] => match rest.iter().position(|byte| !(0x20..0x40).contains(byte)) {
            Some(end) if (0x40..0x7f).contains(&rest[end]) => Some((end + 3, csi(&bytes[..end + 3]))),
            Some(0) => Some((2, Some(with_alt(plain('['))))),
            Some(end) => Some((end + 2, None)),
            None => (rest.len() > MAX_SEQUENCE).then_some((bytes.len(), None)),
        },
        [ESC, b'O', letter, ..] => {
            let keypad = KEYPAD_LETTERS
                .iter()
                .position(|&known| known == letter)
                .map(|index| Code::Other(KEYPAD + index as u32));
            Some(
                lettered(letter)
                    .or(keypad)
                    .map_or((2, Some(with_alt(plain('O')))), |code| (3, Some(key(Key::plain(code))))),
            )
        }
        [ESC, b']', ref rest @ ..] if is_color_reply(rest) => {
            let end = rest.iter().position(|&byte| byte == 0x07 || byte == ESC)?;
            let terminator = if rest[end] == ESC { 2 * usize::from(*rest.get(end + 1)? == b'\\') } else { 1 };
            Some((2 + end + terminator, color(&String::from_utf8_lossy(&rest[..end]))))
        }
        [ESC, ESC, ..] => Some((1, Some(key(Key::plain(Code::Escape))))),
        [ESC, ref rest @ ..] => match character(rest)? {
            Ok(c) => Some((1 + c.len_utf8(), Some(with_alt(plain(c))))),
            Err(length) => Some((1 + length, Some(Input::Bytes(bytes[..=length].to_vec())))),
        },
        _ => Some(match character(bytes)? {
            Ok(c) => (c.len_utf8(), Some(key(plain(c)))),
            Err(length) => (length, Some(Input::Bytes(bytes[..length].to_vec()))),
        }),
    }
}

/// The first character, or the number of bytes that are not one.
fn character(bytes: &[u8]) -> Option<Result<char, usize>> {
    match str::from_utf8(&bytes[..bytes.len().min(4)]) {
        Err(error) if error.valid_up_to() == 0 => error.error_len().map(Err),
        _ => bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next().map(Ok),
    }
}

/// Whether what follows `ESC ]` is, so far, the answer to a colour query rather than keys after Alt-].
fn is_color_reply(rest: &[u8]) -> bool {
    let agrees = |opening: &[u8]| opening.iter().zip(rest).all(|(a, b)| a == b);
    let is_short = rest.len() < MAX_SEQUENCE || rest[..MAX_SEQUENCE].iter().any(|&byte| byte == 0x07 || byte == ESC);
    is_short && [&b"4;"[..], b"10;", b"11;"].into_iter().any(agrees)
}

fn color(reply: &str) -> Option<Input> {
    let (name, value) = reply.rsplit_once(';')?;
    let index = match name {
        "10" => Palette::FOREGROUND,
        "11" => Palette::BACKGROUND,
        _ => name.strip_prefix("4;")?.parse::<u8>().ok()?.into(),
    };
    let scale = |hex: &str| {
        let most = 0xffffu32.checked_shr(16u32.checked_sub(4 * hex.len() as u32)?)?.max(1);
        Some((u32::from_str_radix(hex, 16).ok()? * 0xffff / most) as u16)
    };
    let mut parts = value.split_once(':')?.1.split('/').map(scale);
    Some(Input::Color(index, [parts.next()??, parts.next()??, parts.next()??]))
}

fn lettered(letter: u8) -> Option<Code> {
    LETTER_KEYS.iter().find(|(known, _)| *known == letter).map(|key| key.1)
}

fn mouse(code: u32, x: u32, y: u32, released: bool) -> Option<Input> {
    let index = |value: u32| u16::try_from(value.saturating_sub(1)).ok();
    Some(Input::Mouse(Mouse { code: code.try_into().ok()?, released, at: Point { row: index(y)?, column: index(x)? } }))
}

fn csi(sequence: &[u8]) -> Option<Input> {
    let (&last, body) = sequence[2..].split_last()?;
    let body = str::from_utf8(body).ok()?;
    let fields: Vec<Vec<Option<u32>>> = body
        .trim_start_matches('<')
        .split(';')
        .map(|field| field.split(':').map(|part| part.parse().ok()).collect())
        .collect();
    let part = |field: usize, index: usize| *fields.get(field)?.get(index)?;
    let by_number = |number: u32| match (number, char::from_u32(number)?) {
        (57376..=57383, _) => Some(Code::F((number - 57363) as u8)),
        (57344..=63743, _) => Some(Code::Other(number)),
        (8, _) => Some(Code::Backspace),
        (_, c) => Some(plain(c)).filter(|key| key.mods.is_empty()).map(|key| key.code),
    };
    let code = match (body.as_bytes().first(), last, part(0, 0)) {
        (Some(b'<'), b'M' | b'm', code) => return mouse(code?, part(1, 0)?, part(2, 0)?, last == b'm'),
        (Some(b'?'), b'c', _) => return Some(Input::Attributes),
        (Some(b'<'..=b'?'), ..) | (_, b't' | b'n' | b'y', _) | (_, b'~', Some(201)) => return None,
        (None, b'I' | b'O', _) => return Some(Input::Focus(last == b'I')),
        (None, b'Z', _) => return Some(key(Key { code: Code::Tab, mods: Mods::SHIFT })),
        (_, b'~', Some(200)) => return Some(Input::PasteBegan),
        (_, b'~', Some(27)) => by_number(part(2, 0)?),
        (_, b'~', Some(number)) => {
            let function =
                FUNCTION_NUMBERS.iter().position(|&known| known == number).map(|index| Code::F(index as u8 + 1));
            TILDE_KEYS.iter().find(|(known, _)| *known == number).map(|key| key.1).or(function)
        }
        (_, b'u', Some(0)) => part(2, 0).and_then(by_number),
        (_, b'u', Some(number)) => by_number(number),
        _ => lettered(last),
    };
    let Some(mut code) = code else { return Some(Input::Bytes(sequence.to_vec())) };
    let mods = Mods::from_bits_retain(part(1, 0).unwrap_or(1).saturating_sub(1) as u8);
    if let Code::Char(c) = &mut code
        && mods.contains(Mods::CTRL)
    {
        c.make_ascii_lowercase();
    }
    let character = |value: Option<u32>| char::from_u32(value?).filter(|c| !c.is_control());
    let text =
        fields.get(2).filter(|_| last == b'u').into_iter().flatten().filter_map(|&value| character(value)).collect();
    let stroke = match part(1, 1) {
        Some(2) => Stroke::Repeat,
        Some(3) => Stroke::Release,
        _ => Stroke::Press,
    };
    Some(Input::Key(KeyEvent {
        key: Key { code, mods },
        stroke,
        shifted: character(part(0, 1)),
        base: character(part(0, 2)),
        text,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Input {
        key(name.parse().unwrap())
    }

    /// Feeds each part, and lets the given milliseconds pass after it.
    fn decode(parts: &[(&[u8], u64)]) -> Vec<Input> {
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

    const CLICK: Input = Input::Mouse(Mouse { code: 0, released: false, at: Point { row: 4, column: 9 } });

    #[test]
    fn input_cut_anywhere_means_the_same() {
        let bytes = "a\x02é\x1bx\x1b[1;5A\x1bOP\x1b[13;2u\x1b[27;5;98~\x1b[<0;10;5M\x1b[>1;2c\x1b[?62c\x1b[I\
                     \x1b]11;rgb:ff/80/0\x1b\\\x1b[200~p\x02\x1b[A\x1b[201~\x1b[15~";
        let keys = ["a", "ctrl-b", "é", "alt-x", "ctrl-up", "f1", "shift-enter", "ctrl-b"].map(named);
        let background = Input::Color(Palette::BACKGROUND, [0xffff, 0x8080, 0]);
        let paste = Input::Paste(b"p\x02\x1b[A".to_vec());
        let rest = [CLICK, Input::Attributes, Input::Focus(true), background, Input::PasteBegan, paste, named("f5")];
        for cut in 0..bytes.len() {
            let (first, second) = bytes.as_bytes().split_at(cut);
            assert_eq!(decode(&[(first, 1), (second, 1)]), [&keys[..], &rest].concat(), "cut at {cut}");
        }
    }

    #[test]
    fn a_slow_mouse_report_leaves_no_stray_text() {
        let report = b"\x1b[<0;10;5M";
        for cut in 2..report.len() {
            assert_eq!(decode(&[(&report[..cut], 200), (&report[cut..], 0)]), [CLICK]);
        }
        assert_eq!(decode(&[(&report[..1], 200), (&report[1..], 0)]), [named("escape"), CLICK]);
    }

    #[test]
    fn escape_and_alt_bracket_are_keys() {
        assert_eq!(decode(&[(b"\x1b", 11)]), [named("escape")]);
        assert_eq!(decode(&[(b"\x1b\x1b[<0;10;5M", 0)]), [named("escape"), CLICK]);
        assert_eq!(decode(&[(b"\x1b]", 11), (b"1", 0)]), [named("alt-]"), named("1")]);
        assert_eq!(decode(&[(b"\x1b]ab", 0)]), [named("alt-]"), named("a"), named("b")]);
    }

    #[test]
    fn a_stalled_paste_stays_a_paste_until_ctrl_c() {
        let inputs = decode(&[(b"\x1b[200~a", 5000), (b"\x02:", 5000), (b"\x03", 0)]);
        assert_eq!(inputs, [Input::PasteBegan, Input::Paste(b"a\x02:".to_vec()), named("ctrl-c")]);
    }
}
