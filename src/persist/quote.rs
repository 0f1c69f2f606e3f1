//! Turns a program's arguments into a line for a shell. The line is all printable, so no part of it
//! can be taken for Enter or any other key.

use std::ffi::OsString;

use crate::{shell, text};

/// How a shell spells a byte that cannot be typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `$'\x1b'`
    Dollar,
    /// `\X1b`
    Fish,
    /// Only words that need no quoting can be typed.
    Unknown,
}

impl Dialect {
    pub fn of(program: &str) -> Self {
        match shell::base_name(program).trim_start_matches('-') {
            "bash" | "rbash" | "zsh" => Self::Dollar,
            "fish" => Self::Fish,
            _ => Self::Unknown,
        }
    }

    fn spell(self, byte: u8) -> String {
        match (self, byte) {
            (_, b'\'' | b'\\') => format!("\\{}", char::from(byte)),
            (Self::Fish, _) => format!("\\X{byte:02x}"),
            _ => format!("$'\\x{byte:02x}'"),
        }
    }
}

/// `None` if the shell's quoting is needed and not known. A line editor may take bytes above ASCII
/// for Alt keys, so they are spelled out unless the shell `takes_unicode`.
pub fn command_line(words: &[OsString], dialect: Dialect, takes_unicode: bool) -> Option<String> {
    let mut quoted: Vec<String> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        match word.to_str().filter(|word| is_plain(word, index == 0)) {
            Some(plain) => quoted.push(plain.to_owned()),
            None if dialect == Dialect::Unknown => return None,
            None => quoted.push(quote(word.as_encoded_bytes(), dialect, takes_unicode)),
        }
    }
    Some(quoted.join(" "))
}

fn is_plain(word: &str, is_program: bool) -> bool {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-./,:@+=".contains(c);
    let is_assignment: bool = is_program && word.contains('=');
    !word.is_empty() && !word.starts_with('=') && !is_assignment && word.chars().all(is_safe)
}

fn quote(word: &[u8], dialect: Dialect, takes_unicode: bool) -> String {
    if word.is_empty() {
        return "''".to_owned();
    }
    let (mut quoted, mut run) = (String::new(), String::new());
    let mut end_run = |run: &mut String, spelled: &[u8]| {
        if !run.is_empty() {
            quoted += &format!("'{}'", std::mem::take(run));
        }
        quoted.extend(spelled.iter().map(|&byte| dialect.spell(byte)));
    };
    for chunk in word.utf8_chunks() {
        for c in chunk.valid().chars() {
            let is_typable: bool = !text::is_forbidden(c) && (takes_unicode || c.is_ascii());
            if is_typable && !matches!(c, '\'' | '\\') {
                run.push(c);
            } else {
                end_run(&mut run, c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        end_run(&mut run, chunk.invalid());
    }
    quoted
}
