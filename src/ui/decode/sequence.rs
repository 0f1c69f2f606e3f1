//! Where one input ends, and what it means.

use super::{ESC, Received};
use crate::geometry::Point;
use crate::keys::{
    CONTROL_KEYS, FUNCTION_NUMBERS, KEYPAD, KEYPAD_LETTERS, Key, KeyCode, KeyEvent, LETTER_KEYS,
    Mods, Phase, TILDE_KEYS,
};
use crate::mouse::Mouse;
use crate::term::Palette;

const BEL: u8 = 0x07;
const MAX_SEQUENCE: usize = 1024;

pub(super) fn key(key: Key) -> Received {
    Received::Key(key.into())
}

pub(super) fn with_alt(Key { code, mods }: Key) -> Received {
    key(Key {
        code,
        mods: mods | Mods::ALT,
    })
}

pub(super) fn plain(c: char) -> Key {
    match CONTROL_KEYS.iter().find(|(byte, _)| char::from(*byte) == c) {
        Some((_, code)) => Key::plain(*code),
        None if c == '\0' => Key::ctrl(' '),
        None if c < ' ' => Key::ctrl(char::from(c as u8 + 0x40).to_ascii_lowercase()),
        None => Key::plain(KeyCode::Char(c)),
    }
}

/// The first input in some bytes.
pub(super) struct Framed {
    pub length: usize,
    /// `None` for a sequence that means nothing to keyward.
    pub input: Option<Received>,
}

fn framed(length: usize, input: impl Into<Option<Received>>) -> Framed {
    Framed {
        length,
        input: input.into(),
    }
}

/// `None` until the first input is whole.
pub(super) fn frame(bytes: &[u8]) -> Option<Framed> {
    Some(match *bytes {
        [] | [ESC] | [ESC, ESC | b'O' | b']'] => return None,
        [ESC, b'[', b'M', ref rest @ ..] => framed(6, old_mouse(*rest.first_chunk()?)),
        // The Linux console's F1 to F5.
        [ESC, b'[', b'[', ref rest @ ..] => {
            let number = rest.first()?.wrapping_sub(b'A') % 5 + 1;
            framed(4, key(Key::plain(KeyCode::F(number))))
        }
        [ESC, b'[', ref rest @ ..] => {
            match rest.iter().position(|byte| !(0x20..0x40).contains(byte)) {
                Some(end) if (0x40..0x7f).contains(&rest[end]) => {
                    framed(end + 3, csi(&bytes[..end + 3]))
                }
                Some(0) => framed(2, with_alt(plain('['))),
                Some(end) => framed(end + 2, None),
                None if rest.len() > MAX_SEQUENCE => framed(bytes.len(), None),
                None => return None,
            }
        }
        [ESC, b'O', letter, ..] => match ss3(letter) {
            Some(event) => framed(3, Received::Key(event)),
            None => framed(2, with_alt(plain('O'))),
        },
        [ESC, b']', ref rest @ ..] if is_reply(rest) => {
            let end = rest.iter().position(|&byte| byte == BEL || byte == ESC)?;
            let terminator = match rest[end..] {
                [ESC] => return None,
                [ESC, b'\\', ..] => 2,
                // The Esc begins something else.
                [ESC, ..] => 0,
                _ => 1,
            };
            let text = String::from_utf8_lossy(&rest[..end]);
            framed(2 + end + terminator, reply(&text))
        }
        [ESC, ESC, b'[' | b'O', ..] => after_escape(frame(&bytes[1..])?),
        [ESC, ESC, ..] => framed(1, key(Key::plain(KeyCode::Escape))),
        [ESC, ref rest @ ..] => match character(rest)? {
            Ok(c) => framed(1 + c.len_utf8(), with_alt(plain(c))),
            Err(length) => framed(1 + length, Received::Bytes(bytes[..=length].to_vec())),
        },
        _ => match character(bytes)? {
            Ok(c) => framed(c.len_utf8(), key(plain(c))),
            Err(length) => framed(length, Received::Bytes(bytes[..length].to_vec())),
        },
    })
}

/// What an Esc and the sequence after it come to. Some windows send Alt with an arrow or a
/// function key so.
fn after_escape(next: Framed) -> Framed {
    if let Some(Received::Key(mut event)) = next.input
        && event.phase == Phase::Press
        && !event.key.mods.contains(Mods::ALT)
        && !matches!(event.key.code, KeyCode::Char(_))
    {
        event.key.mods |= Mods::ALT;
        return framed(1 + next.length, Received::Key(event));
    }
    framed(1, key(Key::plain(KeyCode::Escape)))
}

/// A mouse report in the form that has a byte for each number.
fn old_mouse(report: [u8; 3]) -> Option<Received> {
    let [code, x, y] = report.map(|byte| u32::from(byte.saturating_sub(32)));
    let released = code & 0b110_0011 == 3;
    mouse(if released { code & !3 } else { code }, x, y, released)
}

fn ss3(letter: u8) -> Option<KeyEvent> {
    if let Some(code) = lettered(letter) {
        return Some(Key::plain(code).into());
    }
    let index = KEYPAD_LETTERS.iter().position(|&known| known == letter)?;
    Some(KeyEvent {
        application_keypad: true,
        ..Key::plain(KeyCode::Other(KEYPAD + index as u32)).into()
    })
}

/// The first character, or the number of bytes that are not one.
fn character(bytes: &[u8]) -> Option<Result<char, usize>> {
    let start = &bytes[..bytes.len().min(4)];
    match str::from_utf8(start) {
        Err(error) if error.valid_up_to() == 0 => error.error_len().map(Err),
        _ => start.utf8_chunks().next()?.valid().chars().next().map(Ok),
    }
}

/// Whether what follows `ESC ]` is, so far, the answer to a query rather than keys after Alt-].
fn is_reply(rest: &[u8]) -> bool {
    let agrees = |opening: &[u8]| opening.iter().zip(rest).all(|(a, b)| a == b);
    let is_short = rest.len() < MAX_SEQUENCE
        || rest[..MAX_SEQUENCE]
            .iter()
            .any(|&byte| byte == BEL || byte == ESC);
    is_short
        && [&b"4;"[..], b"10;", b"11;", b"7501;"]
            .into_iter()
            .any(agrees)
}

fn reply(reply: &str) -> Option<Received> {
    if reply.starts_with("7501;?") {
        return Some(Received::TakesReports);
    }
    let (name, value) = reply.rsplit_once(';')?;
    let index = match name {
        "10" => Palette::FOREGROUND,
        "11" => Palette::BACKGROUND,
        _ => name.strip_prefix("4;")?.parse::<u8>().ok()?.into(),
    };
    Some(Received::Color(index, Palette::parse(value)?))
}

fn lettered(letter: u8) -> Option<KeyCode> {
    LETTER_KEYS
        .iter()
        .find(|(known, _)| *known == letter)
        .map(|key| key.1)
}

/// The key of a code point, where kitty has put the keys that type nothing in the private use area.
fn by_number(number: u32) -> Option<KeyCode> {
    match number {
        57376..=57398 => Some(KeyCode::F((number - 57376) as u8 + 13)),
        57344..=63743 => Some(KeyCode::Other(number)),
        8 => Some(KeyCode::Backspace),
        _ => {
            let key = plain(char::from_u32(number)?);
            key.mods.is_empty().then_some(key.code)
        }
    }
}

fn before_tilde(number: u32) -> Option<KeyCode> {
    if let Some((_, code)) = TILDE_KEYS.iter().find(|(known, _)| *known == number) {
        return Some(*code);
    }
    let index = FUNCTION_NUMBERS.iter().position(|&known| known == number)?;
    Some(KeyCode::F(index as u8 + 1))
}

fn mouse(code: u32, x: u32, y: u32, released: bool) -> Option<Received> {
    let index = |value: u32| u16::try_from(value.saturating_sub(1)).ok();
    Some(Received::Mouse(Mouse {
        code: code.try_into().ok()?,
        released,
        at: Point {
            row: index(y)?,
            column: index(x)?,
        },
    }))
}

fn csi(sequence: &[u8]) -> Option<Received> {
    let (&last, body) = sequence[2..].split_last()?;
    let body = str::from_utf8(body).ok()?;
    let fields: Vec<Vec<Option<u32>>> = body
        .trim_start_matches('<')
        .split(';')
        .map(|field| field.split(':').map(|part| part.parse().ok()).collect())
        .collect();
    let part = |field: usize, index: usize| *fields.get(field)?.get(index)?;
    let code = match (body.as_bytes().first(), last, part(0, 0)) {
        (Some(b'<'), b'M' | b'm', code) => {
            return mouse(code?, part(1, 0)?, part(2, 0)?, last == b'm');
        }
        (Some(b'?'), b'c', _) => return Some(Received::Attributes),
        (Some(b'?'), b'n', _) if body.starts_with("?997;") => return Some(Received::ThemeChanged),
        (Some(b'<'..=b'?'), ..) | (_, b't' | b'n' | b'y', _) | (_, b'~', Some(201)) => return None,
        (None, b'I' | b'O', _) => return Some(Received::Focus(last == b'I')),
        (None, b'Z', _) => {
            return Some(key(Key {
                code: KeyCode::Tab,
                mods: Mods::SHIFT,
            }));
        }
        (_, b'~', Some(200)) => return Some(Received::PasteBegan),
        (_, b'~', Some(27)) => by_number(part(2, 0)?),
        (_, b'~', Some(number)) => before_tilde(number),
        (_, b'u', Some(0)) => part(2, 0).and_then(by_number),
        (_, b'u', Some(number)) => by_number(number),
        _ => lettered(last),
    };
    let Some(mut code) = code else {
        return Some(Received::Bytes(sequence.to_vec()));
    };
    let mods = Mods::from_bits_retain(part(1, 0).unwrap_or(1).saturating_sub(1) as u8);
    if let KeyCode::Char(c) = &mut code
        && mods.contains(Mods::CTRL)
    {
        c.make_ascii_lowercase();
    }
    let character = |value: Option<u32>| char::from_u32(value?).filter(|c| !c.is_control());
    let text = fields
        .get(2)
        .filter(|_| last == b'u')
        .into_iter()
        .flatten()
        .filter_map(|&value| character(value))
        .collect();
    let phase = match part(1, 1) {
        Some(2) => Phase::Repeat,
        Some(3) => Phase::Release,
        _ => Phase::Press,
    };
    Some(Received::Key(KeyEvent {
        key: Key { code, mods },
        phase,
        shifted: character(part(0, 1)),
        base: character(part(0, 2)),
        text,
        application_keypad: false,
    }))
}
