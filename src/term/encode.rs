//! Keys, mouse events and pastes as the bytes that a program asked to get for them.

use super::modes::{Mode, Modes};
use crate::keys::{
    CONTROL_KEYS, FUNCTION_NUMBERS, KEYPAD, KEYPAD_LETTERS, Key, KeyCode, KeyEvent, LETTER_KEYS,
    Mods, Phase, TILDE_KEYS,
};
use crate::mouse::{Gesture, Mouse};

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

const KITTY_DISAMBIGUATE: u8 = 1;
const KITTY_EVENTS: u8 = 2;
const KITTY_ALTERNATES: u8 = 4;
const KITTY_ALL_KEYS: u8 = 8;
const KITTY_TEXT: u8 = 16;
/// kitty's number for F13, which those of the later function keys follow.
const KITTY_F13: u32 = 57376;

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
    let parameter = mods_parameter(mods);
    match sequence(code) {
        Some((number, '~')) if mods.is_empty() => format!("\x1b[{number}~"),
        Some((_, letter)) if mods.is_empty() => {
            let is_ss3 = modes.has(Mode::APP_CURSOR) || matches!(code, KeyCode::F(_));
            format!("\x1b{}{letter}", if is_ss3 { 'O' } else { '[' })
        }
        Some((number, last)) => format!("\x1b[{number};{parameter}{last}"),
        None if matches!(code, KeyCode::Other(_)) => String::new(),
        None => legacy_character(Key { code, mods }, &event.text, modes),
    }
}

fn mods_parameter(mods: Mods) -> u16 {
    u16::from(mods.bits()) + 1
}

/// A key that stands for a character. `text` is what the window said that it types, if anything.
fn legacy_character(key: Key, text: &str, modes: &Modes) -> String {
    let Key { code, mods } = key;
    let Some(mut c) = code_point(code).and_then(char::from_u32) else {
        return String::new();
    };
    if code == KeyCode::Tab && mods == Mods::SHIFT {
        return "\x1b[Z".to_owned();
    }
    if is_modified_other_key(key, modes) {
        if mods.contains(Mods::SHIFT) {
            c.make_ascii_uppercase();
        }
        return format!("\x1b[27;{};{}~", mods_parameter(mods), u32::from(c));
    }
    if mods.intersects(Mods::SUPER | Mods::HYPER) {
        return String::new();
    }
    if mods.is_empty() && !text.is_empty() {
        return text.to_owned();
    }
    let mut encoded = String::new();
    if mods.intersects(Mods::ALT | Mods::META) {
        encoded.push('\x1b');
    }
    let control = control_character(code).filter(|_| mods.contains(Mods::CTRL));
    encoded.push(control.unwrap_or(c));
    if code == KeyCode::Enter && modes.has(Mode::NEWLINE) {
        encoded.push('\n');
    }
    encoded
}

/// Whether xterm's modifyOtherKeys takes the key. Its first level takes only those that the oldest
/// encoding cannot tell from another.
fn is_modified_other_key(Key { code, mods }: Key, modes: &Modes) -> bool {
    match (modes.modify_other_keys, code) {
        (2, _) => !mods.is_empty(),
        (1, KeyCode::Char(_)) => {
            let has_own_byte = control_character(code).is_some() && !mods.contains(Mods::SHIFT);
            mods.contains(Mods::CTRL) && !has_own_byte
        }
        (1, _) => !(mods - Mods::ALT).is_empty() && code != KeyCode::Backspace,
        _ => false,
    }
}

/// What Ctrl makes of a key in the oldest encoding.
fn control_character(code: KeyCode) -> Option<char> {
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
    let is_release = event.phase == Phase::Release;
    if flags & KITTY_ALL_KEYS == 0 {
        let keeps_its_byte = event.meaning().mods.is_empty()
            && matches!(
                event.key.code,
                KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace
            );
        let is_bare_modifier = KeyEvent::from(event.key).types_nothing();
        if is_bare_modifier || keeps_its_byte && is_release {
            return String::new();
        }
        if keeps_its_byte || flags & (KITTY_DISAMBIGUATE | KITTY_EVENTS) == 0 && !is_release {
            return legacy(event, modes);
        }
        if let Some(text) = typed_text(event) {
            return text;
        }
    }
    if is_release && flags & KITTY_EVENTS == 0 {
        return String::new();
    }
    kitty_sequence(event, flags)
}

fn typed_text(event: &KeyEvent) -> Option<String> {
    let c = event.meaning().printable()?;
    match event.phase {
        Phase::Release => None,
        _ if event.text.is_empty() => Some(c.to_string()),
        _ => Some(event.text.clone()),
    }
}

/// `CSI key:shifted:base ; mods:phase ; text u`, less all that is empty at the end of a field.
fn kitty_sequence(event: &KeyEvent, flags: u8) -> String {
    let (Key { mut code, mut mods }, mut shifted) = (event.key, event.shifted);
    if let KeyCode::Char(c @ 'A'..='Z') = code {
        code = KeyCode::Char(c.to_ascii_lowercase());
        mods |= Mods::SHIFT;
        shifted = Some(c);
    }
    let (number, last) = match code {
        KeyCode::F(3) => (13, '~'),
        KeyCode::F(number @ 13..) => (KITTY_F13 + u32::from(number - 13), 'u'),
        _ => sequence(code).unwrap_or((code_point(code).unwrap_or(0), 'u')),
    };
    let decimal = |c: char| u32::from(c).to_string();
    let mut key_field = number.to_string();
    if flags & KITTY_ALTERNATES != 0 {
        for alternate in [shifted, event.base] {
            key_field.push(':');
            key_field.extend(alternate.map(decimal));
        }
    }
    let mods_field = if flags & KITTY_EVENTS != 0 && event.phase != Phase::Press {
        format!("{}:{}", mods_parameter(mods), event.phase as u8)
    } else if mods.is_empty() {
        String::new()
    } else {
        mods_parameter(mods).to_string()
    };
    let text = typed_text(event).filter(|_| flags & KITTY_TEXT != 0);
    let text: Vec<String> = text.unwrap_or_default().chars().map(decimal).collect();
    let fields = [
        key_field.trim_end_matches(':'),
        &mods_field,
        &text.join(":"),
    ]
    .join(";");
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
        let last = if event.released { 'm' } else { 'M' };
        return format!("\x1b[<{};{x};{y}{last}", event.code).into_bytes();
    }
    // The older encodings do not say which button was released.
    let code = u32::from(event.code) | if event.released { 3 } else { 0 };
    if modes.has(Mode::MOUSE_URXVT) {
        return format!("\x1b[{};{x};{y}M", code + 32).into_bytes();
    }
    let values = [code + 32, x + 32, y + 32];
    if modes.has(Mode::MOUSE_UTF8) {
        let text: String = values.into_iter().filter_map(char::from_u32).collect();
        return format!("\x1b[M{text}").into_bytes();
    }
    [*b"\x1b[M", values.map(|value| value.min(255) as u8)].concat()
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
