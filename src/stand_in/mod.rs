//! What the stand-in for tmux knows of tmux: its command line, targets, formats, keys and options,
//! and how a program comes to find it. `calls` carries the calls out, from a server's `outline`.

pub mod calls;
pub mod capture;
pub mod cells;
pub mod commands;
pub mod format;
pub mod keys;
pub mod line;
pub mod options;
pub mod outline;
pub mod pipes;
pub mod session;
pub mod settings;
pub mod surroundings;
pub mod target;
pub mod variables;

use regex::Regex;

use crate::text;

/// The release whose command line is followed.
pub const VERSION: &str = "3.6a";

/// An error is a line for standard error, in tmux's words where tmux has that error too.
pub type Result<T> = std::result::Result<T, String>;

/// Part of a call, fit to be shown in an error.
pub fn quoted(word: &str) -> String {
    text::visible(text::head(word, 200))
}

/// A shell's pattern with `*`, `?` and `[…]`, which matches only the whole of a text.
fn glob(pattern: &str) -> Option<Regex> {
    let mut source = String::from("^(?s:");
    let mut is_in_set = false;
    for c in pattern.chars() {
        match c {
            '*' if !is_in_set => source.push_str(".*"),
            '?' if !is_in_set => source.push('.'),
            '[' if !is_in_set => {
                is_in_set = true;
                source.push(c);
            }
            ']' if is_in_set => {
                is_in_set = false;
                source.push(c);
            }
            '!' | '^' if is_in_set && source.ends_with('[') => source.push('^'),
            '-' if is_in_set => source.push(c),
            _ => source.push_str(&regex::escape(c.encode_utf8(&mut [0; 4]))),
        }
    }
    source.push_str(")$");
    Regex::new(&source).ok()
}
