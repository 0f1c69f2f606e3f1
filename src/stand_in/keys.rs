//! Turns what `send-keys` and `paste-buffer` would type into the inputs that the guard takes.

use std::mem::take;

use super::Result;
use crate::guard::{Block, Input, OneLine};
use crate::keys::{CONTROL_KEYS, Key, KeyCode};
use crate::term::{Modes, encode};

/// Each is held for seconds, so a call with more is a mistake.
const MAX_STEPS: usize = 32;
const MAX_RAW_BYTES: usize = 32 << 10;

/// tmux's names, and keyward's for the same keys.
const NAMES: [(&str, &str); 23] = [
    ("Enter", "enter"),
    ("KPEnter", "enter"),
    ("Escape", "escape"),
    ("Tab", "tab"),
    ("BTab", "shift-tab"),
    ("Space", "space"),
    ("BSpace", "backspace"),
    ("Up", "up"),
    ("Down", "down"),
    ("Left", "left"),
    ("Right", "right"),
    ("Home", "home"),
    ("End", "end"),
    ("IC", "insert"),
    ("Insert", "insert"),
    ("DC", "delete"),
    ("Delete", "delete"),
    ("PPage", "pageup"),
    ("PageUp", "pageup"),
    ("PgUp", "pageup"),
    ("NPage", "pagedown"),
    ("PageDown", "pagedown"),
    ("PgDn", "pagedown"),
];

/// One call to the guard.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Text(String),
    /// Text, which may be empty, and then Enter.
    Line(String),
    /// By keyward's names. They can share one hold.
    Keys(Vec<String>),
    /// Several lines as one paste, and whether Enter follows.
    Block(String, bool),
    /// Whatever the session's starter would type.
    Raw(String),
}

impl Step {
    pub fn ends_with_escape(&self) -> bool {
        let escape = Key::plain(KeyCode::Escape).to_string();
        matches!(self, Self::Keys(names) if names.last() == Some(&escape))
    }

    /// It is for stopping a job, so it does not wait for that to read.
    pub fn is_interrupt(&self) -> bool {
        matches!(self, Self::Keys(names) if *names == [Key::ctrl('c').to_string()])
    }
}

/// What the words type in a program that has these modes.
pub fn typed_by(words: &[String], is_literal: bool, modes: &Modes) -> String {
    let typed = |word: &String| match key_named(word).filter(|_| !is_literal) {
        Some(key) => String::from_utf8_lossy(&encode::key(&key.into(), modes)).into_owned(),
        None => word.clone(),
    };
    words.iter().map(typed).collect()
}

/// Any text, in as many inputs as it takes.
pub fn plan_raw(mut text: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    while !text.is_empty() {
        let (first, rest) = text.split_at(text.floor_char_boundary(MAX_RAW_BYTES));
        steps.push(Step::Raw(first.to_owned()));
        text = rest;
    }
    steps
}

/// A word that names no key is text. If any text is not one plain line, nothing is planned.
pub fn plan_keys(words: &[String], is_literal: bool) -> Result<Vec<Step>> {
    let (mut steps, mut text) = (Vec::new(), String::new());
    for word in words {
        match key_named(word).filter(|_| !is_literal) {
            None => text.push_str(word),
            Some(key) if key.printable().is_some() => text.extend(key.printable()),
            Some(key) if key == Key::plain(KeyCode::Enter) || key == Key::ctrl('m') => {
                steps.push(Step::Line(checked(take(&mut text))?));
            }
            Some(key) => {
                add_text(&mut steps, take(&mut text))?;
                add_key(&mut steps, key);
            }
        }
    }
    add_text(&mut steps, text)?;
    few_enough(steps)
}

fn few_enough(steps: Vec<Step>) -> Result<Vec<Step>> {
    if steps.len() > MAX_STEPS {
        return Err(format!(
            "that would be {} holds. Send at most {MAX_STEPS} in one call.",
            steps.len()
        ));
    }
    Ok(steps)
}

/// A line's ending is Enter, unless the paste `is_bracketed`. Several lines are one block for a
/// program that `takes_pastes`, and go one by one to any other.
pub fn plan_paste(buffer: &str, is_bracketed: bool, takes_pastes: bool) -> Result<Vec<Step>> {
    let text: String = buffer.replace("\r\n", "\n").replace('\r', "\n");
    let body: &str = match text.strip_suffix('\n') {
        Some(body) if !(is_bracketed && takes_pastes) => body,
        _ => &text,
    };
    if takes_pastes && body.contains(['\n', '\t']) {
        Block::parse(body).map_err(|error| format!("nothing was sent: {error}"))?;
        return Ok(vec![Step::Block(body.to_owned(), body.len() < text.len())]);
    }
    let mut steps: Vec<Step> = Vec::new();
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(line) => steps.push(Step::Line(checked(line.to_owned())?)),
            None => add_text(&mut steps, line.to_owned())?,
        }
    }
    few_enough(steps)
}

fn checked(text: String) -> Result<String> {
    if !text.is_empty() {
        let refusal = |error: crate::protocol::Error| format!("nothing was sent: {error}");
        OneLine::parse(text.clone()).map_err(refusal)?;
    }
    Ok(text)
}

fn add_text(steps: &mut Vec<Step>, text: String) -> Result<()> {
    if !text.is_empty() {
        steps.push(Step::Text(checked(text)?));
    }
    Ok(())
}

/// Adds the key to those before it, if the guard takes them together.
fn add_key(steps: &mut Vec<Step>, key: Key) {
    let alone = Step::Keys(vec![key.to_string()]);
    let stands_alone = alone.is_interrupt() || steps.last().is_some_and(Step::is_interrupt);
    if let Some(Step::Keys(names)) = steps.last_mut().filter(|_| !stands_alone) {
        names.push(key.to_string());
        if Input::keys(names).is_ok() {
            return;
        }
        names.pop();
    }
    steps.push(alone);
}

/// `None` for a word that tmux would type as it is, which a lone character is too.
fn key_named(word: &str) -> Option<Key> {
    if let Some(c) = character_named(word) {
        return Some(key_typing(c));
    }
    let (mut rest, mut modifiers) = (word, String::new());
    if let Some(letter) = word.strip_prefix('^').filter(|rest| rest.len() == 1) {
        rest = letter;
        modifiers.push_str("ctrl-");
    }
    while let Some((letter, after)) = rest.split_once('-').filter(|(_, after)| !after.is_empty()) {
        modifiers.push_str(match letter {
            "C" | "c" => "ctrl-",
            "M" | "m" => "alt-",
            "S" | "s" => "shift-",
            _ => return None,
        });
        rest = after;
    }
    let named = NAMES
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(rest));
    let is_function_key = (1..=12).any(|number| rest.eq_ignore_ascii_case(&format!("F{number}")));
    let is_modified_character = !modifiers.is_empty() && rest.chars().count() == 1;
    let name = match named {
        Some((_, name)) => name,
        None if is_function_key || is_modified_character => rest,
        None => return None,
    };
    // As in tmux, `C-M` is `C-m`.
    let name: String = if modifiers == "ctrl-" {
        name.to_ascii_lowercase()
    } else {
        name.to_string()
    };
    format!("{modifiers}{name}").parse().ok()
}

/// `0x41` is `A`, and `KP1` is the keypad's `1`.
fn character_named(word: &str) -> Option<char> {
    if let Some(digits) = word.strip_prefix("0x") {
        return char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    }
    let c: char = word.strip_prefix("KP")?.parse().ok()?;
    (c.is_ascii_digit() || "+-*/.".contains(c)).then_some(c)
}

fn key_typing(c: char) -> Key {
    let named = CONTROL_KEYS.iter().find(|(byte, _)| char::from(*byte) == c);
    match (named, c) {
        (Some((_, code)), _) => Key::plain(*code),
        (None, '\x01'..='\x1a') => Key::ctrl(char::from(c as u8 + b'a' - 1)),
        (None, _) => Key::plain(KeyCode::Char(c)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(words: &[&str]) -> Result<Vec<Step>> {
        plan_keys(
            &words
                .iter()
                .map(|word| word.to_string())
                .collect::<Vec<_>>(),
            false,
        )
    }

    fn keys(names: &[&str]) -> Step {
        Step::Keys(names.iter().map(|name| name.to_string()).collect())
    }

    #[test]
    fn text_and_its_enter_are_one_step() {
        let steps = plan(&["git", "Space", "lo", "0x67", "C-m", "return", "enter"]).unwrap();
        assert_eq!(
            steps,
            [Step::Line("git log".into()), Step::Line("return".into())]
        );
    }

    #[test]
    fn keys_share_a_hold_unless_one_submits_or_interrupts() {
        let steps = plan(&["Down", "BTab", "C-d", "M-x", "^c", "F5"]).unwrap();
        let alone = ["ctrl-d", "alt-x", "ctrl-c", "f5"].map(|name| keys(&[name]));
        assert_eq!(steps[0], keys(&["down", "shift-tab"]));
        assert_eq!(steps[1..], alone);
    }

    #[test]
    fn a_line_break_anywhere_refuses_all() {
        assert!(
            plan(&["a", "Enter", "b\n"])
                .unwrap_err()
                .contains("line break")
        );
    }

    #[test]
    fn a_buffer_is_one_block_only_for_a_program_that_takes_pastes() {
        let line = |text: &str| Step::Line(text.into());
        assert_eq!(
            plan_paste("a\r\nb\n", false, false).unwrap(),
            [line("a"), line("b")]
        );
        assert_eq!(plan_paste("a\n", false, true).unwrap(), [line("a")]);
        assert_eq!(
            plan_paste("a\nb\n", false, true).unwrap(),
            [Step::Block("a\nb".into(), true)]
        );
        assert_eq!(
            plan_paste("a\n", true, true).unwrap(),
            [Step::Block("a\n".into(), false)]
        );
        assert!(plan_paste("a\n\x1b[201~\n", false, true).is_err());
    }
}
