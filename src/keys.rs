//! Keys as plain values, and the names and sequences that they go by.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text;

bitflags::bitflags! {
    /// The bits of xterm's and kitty's modifier parameter, less one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Mods: u8 {
        const SHIFT = 1;
        const ALT = 2;
        const CTRL = 4;
        const SUPER = 8;
        const HYPER = 16;
        const META = 32;
        const LOCKS = 64 | 128;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KeyCode {
    Char(char),
    Enter,
    Tab,
    Backspace,
    Escape,
    Up,
    Down,
    Right,
    Left,
    Home,
    End,
    Insert,
    Delete,
    PageUp,
    PageDown,
    /// F1 to F35.
    F(u8),
    /// A keypad, media or modifier key, by its number in the kitty keyboard protocol.
    Other(u32),
}

/// Keys sent as `CSI letter` or `SS3 letter`.
pub const LETTER_KEYS: [(u8, KeyCode); 11] = [
    (b'A', KeyCode::Up),
    (b'B', KeyCode::Down),
    (b'C', KeyCode::Right),
    (b'D', KeyCode::Left),
    (b'E', KeyCode::Other(57427)),
    (b'H', KeyCode::Home),
    (b'F', KeyCode::End),
    (b'P', KeyCode::F(1)),
    (b'Q', KeyCode::F(2)),
    (b'R', KeyCode::F(3)),
    (b'S', KeyCode::F(4)),
];

/// Keys sent as `CSI number ~`, apart from function keys.
pub const TILDE_KEYS: [(u32, KeyCode); 8] = [
    (1, KeyCode::Home),
    (2, KeyCode::Insert),
    (3, KeyCode::Delete),
    (4, KeyCode::End),
    (5, KeyCode::PageUp),
    (6, KeyCode::PageDown),
    (7, KeyCode::Home),
    (8, KeyCode::End),
];

/// The numbers of F1 to F20 in `CSI number ~`.
pub const FUNCTION_NUMBERS: [u32; 20] = [
    11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34,
];

/// Keys that are one control character.
pub const CONTROL_KEYS: [(u8, KeyCode); 4] = [
    (b'\r', KeyCode::Enter),
    (b'\t', KeyCode::Tab),
    (0x7f, KeyCode::Backspace),
    (0x1b, KeyCode::Escape),
];

/// The kitty number of keypad 0. The other keypad keys follow it.
pub const KEYPAD: u32 = 57399;
/// The keypad's `SS3` letters in application mode, in the order of their kitty numbers.
pub const KEYPAD_LETTERS: &[u8] = b"pqrstuvwxynojmkMXl";

/// The keys of a US keyboard that have a letter on some other layout, row by row.
const US_KEYS: &str = "`qwertyuiop[]asdfghjkl;'zxcvbnm,./";
/// What those keys type on layouts that have no Latin letters. A space stands for anything else.
const LAYOUTS: [&str; 7] = [
    // Russian, and what differs in Ukrainian and Belarusian.
    "ёйцукенгшщзхъфывапролджэячсмитьбю ",
    "         ў  ї і        є          ",
    // Greek.
    "  ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ   ",
    // Hebrew.
    "   קראטוןםפ  שדגכעיחלךף זסבהנמצתץ ",
    // Arabic, and what differs in Persian.
    "ذضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوزظ",
    "            چ  ی      کگ      پ   ",
    // Korean.
    " ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ   ",
];

/// The character at the same place on a US keyboard as a letter of another script, in the same
/// case.
fn on_us_layout(c: char) -> Option<char> {
    if c.is_ascii() {
        return None;
    }
    let lower = c.to_lowercase().next()?;
    let mut pairs = LAYOUTS
        .iter()
        .flat_map(|layout| layout.chars().zip(US_KEYS.chars()));
    let (_, us) = pairs.find(|(letter, _)| *letter == lower)?;
    Some(if c == lower {
        us
    } else {
        us.to_ascii_uppercase()
    })
}

/// A key is shown by the first of its names.
const NAMES: [(&str, KeyCode); 22] = [
    ("enter", KeyCode::Enter),
    ("tab", KeyCode::Tab),
    ("backspace", KeyCode::Backspace),
    ("escape", KeyCode::Escape),
    ("space", KeyCode::Char(' ')),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("right", KeyCode::Right),
    ("left", KeyCode::Left),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("insert", KeyCode::Insert),
    ("delete", KeyCode::Delete),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("return", KeyCode::Enter),
    ("esc", KeyCode::Escape),
    ("del", KeyCode::Delete),
    ("page-up", KeyCode::PageUp),
    ("page-down", KeyCode::PageDown),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
];

/// The first four are the names that keys are shown with.
const MOD_NAMES: [(&str, Mods); 9] = [
    ("ctrl", Mods::CTRL),
    ("alt", Mods::ALT),
    ("shift", Mods::SHIFT),
    ("super", Mods::SUPER),
    ("control", Mods::CTRL),
    ("meta", Mods::ALT),
    ("c", Mods::CTRL),
    ("m", Mods::ALT),
    ("s", Mods::SHIFT),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub code: KeyCode,
    pub mods: Mods,
}

impl Key {
    pub const fn plain(code: KeyCode) -> Self {
        Self {
            code,
            mods: Mods::empty(),
        }
    }

    pub const fn ctrl(c: char) -> Self {
        Self {
            code: KeyCode::Char(c),
            mods: Mods::CTRL,
        }
    }

    /// The character that the key types, if it is one.
    pub fn printable(self) -> Option<char> {
        match self.code {
            KeyCode::Char(c) if self.mods.is_empty() => Some(c),
            _ => None,
        }
    }

    /// The key that this would be on a US keyboard. Keys that are commands fall back on it,
    /// so that they work whatever the layout.
    pub fn on_us_layout(self) -> Self {
        match self.code {
            KeyCode::Char(c) => Self {
                code: KeyCode::Char(on_us_layout(c).unwrap_or(c)),
                ..self
            },
            _ => self,
        }
    }

    /// The letter of a Ctrl-letter key.
    pub fn control(self) -> Option<char> {
        match self.code {
            KeyCode::Char(c) if self.mods == Mods::CTRL => Some(c),
            _ => None,
        }
    }
}

impl FromStr for Key {
    type Err = String;

    /// Reads names such as `y`, `escape`, `Ctrl+A`, `alt-left` and tmux's `C-b`.
    fn from_str(name: &str) -> Result<Self, String> {
        let (mut rest, mut mods) = (name, Mods::empty());
        while let Some((word, after)) = rest.split_once(['-', '+'])
            && let Some((_, bit)) = MOD_NAMES.iter().find(|(n, _)| n.eq_ignore_ascii_case(word))
        {
            (rest, mods) = (after, mods | *bit);
        }
        let lower = rest.to_ascii_lowercase();
        let function = lower
            .strip_prefix('f')
            .and_then(|number| number.parse().ok());
        let code = match (rest.parse::<char>(), function) {
            (Ok(c), _) if !text::is_forbidden(c) && mods.contains(Mods::CTRL) => {
                KeyCode::Char(c.to_ascii_lowercase())
            }
            (Ok(c), _) if !text::is_forbidden(c) => KeyCode::Char(c),
            (_, Some(number @ 1..=20)) => KeyCode::F(number),
            _ => match NAMES.iter().find(|(known, _)| *known == lower) {
                Some((_, code)) => *code,
                None => return Err(not_a_key(name, &lower)),
            },
        };
        Ok(KeyEvent::from(Self { code, mods }).meaning())
    }
}

/// `word` is `name` without its modifiers.
fn not_a_key(name: &str, word: &str) -> String {
    let names = NAMES.iter().map(|(known, _)| *known);
    let names = names.chain(["ctrl-a", "ctrl-b", "ctrl-c"]);
    let hint = text::suggestion(text::head(word, 40), names);
    let name = text::visible(text::head(name, 40));
    format!("`{name}` is not a key{hint}")
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, _) in MOD_NAMES[..4]
            .iter()
            .filter(|(_, bit)| self.mods.contains(*bit))
        {
            write!(f, "{name}-")?;
        }
        match (NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (_, KeyCode::Char(c)) => write!(f, "{c}"),
            (_, KeyCode::F(number)) => write!(f, "f{number}"),
            (_, other) => write!(f, "{other:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Press = 1,
    Repeat = 2,
    Release = 3,
}

/// A key with all that a window may say about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyEvent {
    pub key: Key,
    pub phase: Phase,
    pub shifted: Option<char>,
    /// The key at this place on a US keyboard.
    pub base: Option<char>,
    pub text: String,
    /// The window sent this keypad key in its application form, and so means it to arrive as one.
    pub application_keypad: bool,
}

impl From<Key> for KeyEvent {
    fn from(key: Key) -> Self {
        Self {
            key,
            phase: Phase::Press,
            shifted: None,
            base: None,
            text: String::new(),
            application_keypad: false,
        }
    }
}

impl KeyEvent {
    /// The key as bindings and older programs know it: Shift is folded into the
    /// character, locks are dropped, and keypad keys become what they stand for.
    pub fn meaning(&self) -> Key {
        use KeyCode::{Char, Delete, Down, End, Home, Insert, Left, PageDown, PageUp, Right, Up};
        let mods = self.key.mods - Mods::LOCKS;
        let code = match self.key.code {
            Char(c) if mods.contains(Mods::CTRL) && !c.is_ascii() => {
                let base = self.base.or(on_us_layout(c));
                Char(base.unwrap_or(c).to_ascii_lowercase())
            }
            Char(c) if mods.contains(Mods::CTRL) => Char(c),
            Char(c) if mods.contains(Mods::SHIFT) && c != ' ' => {
                let upper = self
                    .shifted
                    .or(self.text.chars().next())
                    .or(c.to_uppercase().next());
                return Key {
                    code: Char(upper.unwrap_or(c)),
                    mods: mods - Mods::SHIFT,
                };
            }
            KeyCode::Other(number) => match number.wrapping_sub(KEYPAD) as usize {
                15 => KeyCode::Enter,
                index @ 0..18 => Char(b"0123456789./*-+ =,"[index].into()),
                index @ 18..28 => [
                    Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete,
                ][index - 18],
                _ => self.key.code,
            },
            code => code,
        };
        Key { code, mods }
    }

    /// Whether this is a key going up, or Shift, Ctrl or the like on its own.
    pub fn types_nothing(&self) -> bool {
        self.phase == Phase::Release
            || matches!(self.key.code, KeyCode::Other(57358..=57360 | 57441..=57454))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_names_ignore_case_and_take_tmux_spelling() {
        for name in ["ctrl-a", "Ctrl-A", "CTRL+a", "C-a", "control-a"] {
            assert_eq!(name.parse(), Ok(Key::ctrl('a')), "{name}");
        }
        for name in [
            "-",
            "+",
            "S",
            "alt--",
            "shift-tab",
            "f12",
            "ctrl-left",
            "space",
            "é",
        ] {
            assert_eq!(name.parse::<Key>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn letters_of_other_scripts_have_a_place_on_a_us_keyboard() {
        let on_us = |text: &str| {
            text.chars()
                .map(|c| on_us_layout(c).unwrap_or(c))
                .collect::<String>()
        };
        assert_eq!(on_us("сСψבؤㅊ яζזئㅋ іхé"), "cCcccc zzzzz s[é");
        for layout in LAYOUTS {
            assert_eq!(layout.chars().count(), US_KEYS.len(), "{layout}");
        }
    }

    #[test]
    fn a_wrong_name_gets_the_nearest() {
        assert!("escpe".parse::<Key>().unwrap_err().contains("`escape`"));
        for name in ["", "\r", "ctrl-", "f21", "yes", "\u{202e}"] {
            assert!(name.parse::<Key>().is_err(), "{name:?}");
        }
    }
}
