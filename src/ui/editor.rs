//! A one-line text field, for the `:` prompt and for searching.

use unicode_segmentation::UnicodeSegmentation;

use crate::keys::{Key, KeyCode};
use crate::text;

const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default)]
pub struct Editor {
    /// The text on each side of the cursor.
    before: String,
    after: String,
}

impl Editor {
    pub fn with(text: &str) -> Self {
        Self {
            before: text.to_owned(),
            after: String::new(),
        }
    }

    pub fn before(&self) -> &str {
        &self.before
    }

    pub fn after(&self) -> &str {
        &self.after
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    /// Adds what can stand on one line; line breaks and the like become spaces.
    pub fn insert(&mut self, text: &str) {
        let text = text::head(
            text,
            MAX_BYTES.saturating_sub(self.before.len() + self.after.len()),
        );
        self.before.extend(
            text.chars()
                .map(|c| if text::is_forbidden(c) { ' ' } else { c }),
        );
    }

    pub fn key(&mut self, key: Key) {
        let previous = self
            .before
            .grapheme_indices(true)
            .next_back()
            .map_or(0, |(at, _)| at);
        let next = self.after.graphemes(true).next().map_or(0, str::len);
        match (key.code, key.control()) {
            (KeyCode::Backspace, _) | (_, Some('h')) => self.before.truncate(previous),
            (KeyCode::Delete, _) | (_, Some('d')) => drop(self.after.drain(..next)),
            (KeyCode::Left, _) | (_, Some('b')) => {
                self.after.insert_str(0, &self.before.split_off(previous))
            }
            (KeyCode::Right, _) | (_, Some('f')) => self.before.extend(self.after.drain(..next)),
            (KeyCode::Home, _) | (_, Some('a')) => {
                self.after.insert_str(0, &std::mem::take(&mut self.before))
            }
            (KeyCode::End, _) | (_, Some('e')) => {
                self.before.push_str(&std::mem::take(&mut self.after))
            }
            (_, Some('u')) => self.before.clear(),
            (_, Some('k')) => self.after.clear(),
            (_, Some('w')) => self
                .before
                .truncate(self.before.trim_end().rfind(' ').map_or(0, |at| at + 1)),
            (KeyCode::Char(c), _) if key.mods.is_empty() => self.insert(c.encode_utf8(&mut [0; 4])),
            _ => {}
        }
    }
}

/// Whether `key` is one of those that close whatever is open.
pub fn cancels(key: Key) -> bool {
    key.code == KeyCode::Escape || matches!(key.control(), Some('c' | 'g' | '['))
}

pub fn accepts(key: Key) -> bool {
    key.code == KeyCode::Enter || matches!(key.control(), Some('j' | 'm'))
}
