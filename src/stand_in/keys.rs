//! Turns what `send-keys` and `paste-buffer` would type into the inputs that the guard takes.

use std::mem::take;

use super::Result;
use crate::guard::{Input, OneLine};
use crate::keys::{CONTROL_KEYS, Key, KeyCode};

/// Each is held for seconds, so a call with more is a mistake.
const MAX_STEPS: usize = 32;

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
    if steps.len() > MAX_STEPS {
        return Err(format!(
            "that would be {} holds. Send at most {MAX_STEPS} in one call.",
            steps.len()
        ));
    }
    Ok(steps)
}

/// The ending of a buffer's one line is Enter, unless the paste `is_bracketed`.
pub fn plan_paste(buffer: &str, is_bracketed: bool) -> Result<Vec<Step>> {
    let line = buffer
        .strip_suffix("\r\n")
        .or(buffer.strip_suffix(['\n', '\r']));
    let mut steps = Vec::new();
    match line.filter(|_| !is_bracketed) {
        Some(line) => steps.push(Step::Line(checked(line.to_owned())?)),
        None => add_text(&mut steps, buffer.to_owned())?,
    }
    Ok(steps)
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
        assert!(plan_paste("a\nb\n", false).is_err());
        assert!(plan_paste("a\n", true).is_err());
        assert_eq!(
            plan_paste("a\r\n", false).unwrap(),
            [Step::Line("a".into())]
        );
    }
}
