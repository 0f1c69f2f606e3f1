//! Keys, mouse events and pastes as the bytes that a program asked to get for them.

use std::fmt::Write;

use super::modes::{Mode, Modes};
use crate::keys::{
    CONTROL_KEYS, FUNCTION_NUMBERS, KEYPAD, KEYPAD_LETTERS, Key, KeyCode, KeyEvent, LETTER_KEYS,
    Mods, Phase, TILDE_KEYS,
};
use crate::mouse::{Gesture, Mouse};

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

const KITTY_EVENTS: u8 = 2;
const KITTY_ALTERNATES: u8 = 4;
const KITTY_ALL_KEYS: u8 = 8;
const KITTY_TEXT: u8 = 16;

/// The bytes for a key. There are none for one that the program cannot be told of.
pub fn key(event: &KeyEvent, modes: &Modes) -> Vec<u8> {
    let encoded = match modes.kitty() {
        0 if event.types_nothing() => String::new(),
        0 => legacy(event, modes),
        flags => kitty(event, flags, modes),
    };
    encoded.into_bytes()
}

/// The number and final byte of a key that has a CSI sequence in every protocol.
fn sequence(code: KeyCode) -> Option<(u32, char)> {
    if let Some((letter, _)) = LETTER_KEYS.iter().find(|(_, known)| *known == code) {
        return Some((1, char::from(*letter)));
    }
    match code {
        KeyCode::F(number) => FUNCTION_NUMBERS.get(usize::from(number) - 1).copied(),
        _ => TILDE_KEYS
            .iter()
            .find(|(_, known)| *known == code)
            .map(|key| key.0),
    }
    .map(|number| (number, '~'))
}

fn code_point(code: KeyCode) -> Option<u32> {
    match code {
        KeyCode::Char(c) => Some(c.into()),
        KeyCode::Other(number) => Some(number),
        _ => CONTROL_KEYS
            .iter()
            .find(|(_, known)| *known == code)
            .map(|key| key.0.into()),
    }
}

/// xterm's terminfo entry has F13 to F24 as F1 to F12 with Shift, and the next twelve with Ctrl.
fn as_xterm_has_it(key: Key) -> Key {
    let (number, added) = match key.code {
        KeyCode::F(number @ 13..25) => (number - 12, Mods::SHIFT),
        KeyCode::F(number @ 25..) => (number - 24, Mods::CTRL),
        _ => return key,
    };
    Key {
        code: KeyCode::F(number),
        mods: key.mods | added,
    }
}

fn legacy(event: &KeyEvent, modes: &Modes) -> String {
    let Key { code, mods } = as_xterm_has_it(event.meaning());
    if let KeyCode::Other(number) = event.key.code
        && let Some(&letter) = KEYPAD_LETTERS.get(number.wrapping_sub(KEYPAD) as usize)
        && modes.has(Mode::APP_KEYPAD)
        && event.application_keypad
    {
        return format!("\x1bO{}", char::from(letter));
    }
    let parameter = u16::from(mods.bits()) + 1;
    match sequence(code) {
        Some((number, '~')) if mods.is_empty() => return format!("\x1b[{number}~"),
        Some((_, letter)) if mods.is_empty() => {
            let ss3 = modes.has(Mode::APP_CURSOR) || matches!(code, KeyCode::F(_));
            return format!("\x1b{}{letter}", if ss3 { 'O' } else { '[' });
        }
        Some((number, last)) => return format!("\x1b[{number};{parameter}{last}"),
        None => {}
    }
    let Some(c) = code_point(code)
        .and_then(char::from_u32)
        .filter(|_| !matches!(code, KeyCode::Other(_)))
    else {
        return String::new();
    };
    if code == KeyCode::Tab && mods == Mods::SHIFT {
        return "\x1b[Z".to_owned();
    }
    let control = control_character(code).filter(|_| mods.contains(Mods::CTRL));
    let is_ambiguous = match code {
        KeyCode::Char(_) => {
            mods.contains(Mods::CTRL) && (control.is_none() || mods.contains(Mods::SHIFT))
        }
        _ => !(mods - Mods::ALT).is_empty() && code != KeyCode::Backspace,
    };
    if !mods.is_empty() && modes.modify_other_keys == 2
        || is_ambiguous && modes.modify_other_keys == 1
    {
        let shown = if mods.contains(Mods::SHIFT) {
            c.to_ascii_uppercase()
        } else {
            c
        };
        return format!("\x1b[27;{parameter};{}~", u32::from(shown));
    }
    if mods.intersects(Mods::SUPER | Mods::HYPER) {
        return String::new();
    }
    let escape = if mods.intersects(Mods::ALT | Mods::META) {
        "\x1b"
    } else {
        ""
    };
    let line_feed = if code == KeyCode::Enter && modes.has(Mode::NEWLINE) {
        "\n"
    } else {
        ""
    };
    if mods.is_empty() && !event.text.is_empty() {
        return event.text.clone();
    }
    format!("{escape}{}{line_feed}", control.unwrap_or(c))
}

/// What Ctrl makes of a key in the oldest encoding.
pub fn control_character(code: KeyCode) -> Option<char> {
    Some(match code {
        KeyCode::Char(c @ ('@'..='_' | 'a'..='z')) => char::from(c as u8 & 0x1f),
        KeyCode::Char(' ' | '2') => '\0',
        KeyCode::Char(c @ '3'..='7') => char::from(c as u8 - b'3' + 0x1b),
        KeyCode::Char('8' | '?') => '\x7f',
        KeyCode::Char('/' | '-') => '\x1f',
        KeyCode::Backspace => '\x08',
        _ => return None,
    })
}

fn kitty(event: &KeyEvent, flags: u8, modes: &Modes) -> String {
    let (mut key, mut shifted) = (event.key, event.shifted);
    if let KeyCode::Char(c) = key.code
        && c.is_ascii_uppercase()
    {
        (key, shifted) = (
            Key {
                code: KeyCode::Char(c.to_ascii_lowercase()),
                mods: key.mods | Mods::SHIFT,
            },
            Some(c),
        );
    }
    let meaning = event.meaning();
    let released = event.phase == Phase::Release;
    let text = meaning.printable().map(|c| {
        if event.text.is_empty() {
            c.to_string()
        } else {
            event.text.clone()
        }
    });
    if flags & KITTY_ALL_KEYS == 0 {
        let keeps_its_byte = meaning.mods.is_empty()
            && matches!(key.code, KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace);
        let is_bare_modifier = KeyEvent::from(key).types_nothing();
        match &text {
            _ if is_bare_modifier || keeps_its_byte && released => return String::new(),
            _ if keeps_its_byte || flags & (1 | KITTY_EVENTS) == 0 && !released => {
                return legacy(event, modes);
            }
            Some(text) if !released => return text.clone(),
            _ => {}
        }
    }
    if released && flags & KITTY_EVENTS == 0 {
        return String::new();
    }
    let (number, last) = match (key.code, sequence(key.code)) {
        (KeyCode::F(3), _) => (13, '~'),
        (KeyCode::F(number @ 13..), _) => (57363 + u32::from(number), 'u'),
        (_, Some(found)) => found,
        (code, None) => (code_point(code).unwrap_or(0), 'u'),
    };
    let mut first = number.to_string();
    if flags & KITTY_ALTERNATES != 0 && (shifted.is_some() || event.base.is_some()) {
        let decimal = |c: Option<char>| c.map(|c| u32::from(c).to_string()).unwrap_or_default();
        let _ = write!(first, ":{}:{}", decimal(shifted), decimal(event.base));
    }
    let mut second = if key.mods.is_empty() {
        String::new()
    } else {
        (u16::from(key.mods.bits()) + 1).to_string()
    };
    if flags & KITTY_EVENTS != 0 && event.phase != Phase::Press {
        second = format!("{}:{}", u16::from(key.mods.bits()) + 1, event.phase as u8);
    }
    let text = text
        .filter(|_| flags & KITTY_TEXT != 0 && !released)
        .unwrap_or_default();
    let third: Vec<String> = text.chars().map(|c| u32::from(c).to_string()).collect();
    let fields = format!(
        "{};{second};{}",
        first.trim_end_matches(':'),
        third.join(":")
    );
    match fields.trim_end_matches(';') {
        "1" if last != 'u' => format!("\x1b[{last}"),
        fields => format!("\x1b[{fields}{last}"),
    }
}

/// The report of a mouse event, at a point within the terminal, if the program wants it.
pub fn mouse(event: Mouse, modes: &Modes) -> Vec<u8> {
    let wanted = match event.gesture() {
        Gesture::Move => Mode::MOUSE_MOTION,
        Gesture::Drag => Mode::MOUSE_DRAG | Mode::MOUSE_MOTION,
        Gesture::Release => Mode::MOUSE - Mode::MOUSE_PRESS,
        _ => Mode::MOUSE,
    };
    if !modes.has(wanted) {
        return Vec::new();
    }
    let (x, y) = (u32::from(event.at.column) + 1, u32::from(event.at.row) + 1);
    if modes.has(Mode::MOUSE_SGR) {
        return format!(
            "\x1b[<{};{x};{y}{}",
            event.code,
            if event.released { 'm' } else { 'M' }
        )
        .into_bytes();
    }
    let code = u32::from(if event.released {
        event.code | 3
    } else {
        event.code
    });
    if modes.has(Mode::MOUSE_URXVT) {
        return format!("\x1b[{};{x};{y}M", code + 32).into_bytes();
    }
    let values = [code + 32, x + 32, y + 32];
    if modes.has(Mode::MOUSE_UTF8) {
        return "\x1b[M"
            .chars()
            .chain(values.into_iter().filter_map(char::from_u32))
            .collect::<String>()
            .into_bytes();
    }
    b"\x1b[M"
        .iter()
        .copied()
        .chain(values.map(|value| value.min(255) as u8))
        .collect()
}

/// A paste, in brackets if the program asked for them. Nothing in the text can close those.
pub fn paste(text: &[u8], modes: &Modes) -> Vec<u8> {
    if !modes.has(Mode::PASTE) {
        return as_typed(text);
    }
    let mut out = PASTE_START.to_vec();
    for &byte in text {
        match byte {
            0x1b => {}
            // With the byte before it, this is the one-character form of `ESC [`.
            0x9b if out.ends_with(&[0xc2]) => out.truncate(out.len() - 1),
            _ => out.push(byte),
        }
    }
    out.extend(PASTE_END);
    out
}

/// The text with each line break as the Enter key sends it.
fn as_typed(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let mut previous = 0;
    for &byte in text {
        match byte {
            b'\n' if previous == b'\r' => {}
            b'\n' => out.push(b'\r'),
            _ => out.push(byte),
        }
        previous = byte;
    }
    out
}
