//! The prefix and the keys after it, and how hints spell them.

use crate::config::{Config, DirectKey};
use crate::keys::Key;
use crate::workspace::bindings::{Binding, bindings};

pub struct Keymap {
    prefix: Key,
    bindings: Vec<Binding>,
    direct: Vec<DirectKey>,
}

impl Keymap {
    pub fn new(config: &Config) -> Self {
        Self {
            prefix: config.prefix,
            bindings: bindings(config),
            direct: config.direct_keys.clone(),
        }
    }

    pub fn prefix(&self) -> Key {
        self.prefix
    }

    pub(super) fn all(&self) -> &[Binding] {
        &self.bindings
    }

    pub fn find(&self, key: Key) -> Option<&Binding> {
        let bound = |key: Key| self.bindings.iter().find(|binding| binding.key == key);
        bound(key).or_else(|| bound(key.on_us_layout()))
    }

    pub(super) fn direct(&self) -> &[DirectKey] {
        &self.direct
    }

    pub(super) fn find_direct(&self, key: Key) -> Option<&DirectKey> {
        self.direct
            .iter()
            .find(|direct| direct.key == key || direct.key == key.on_us_layout())
    }

    /// How to run `command` from the keyboard, as in `^B a`.
    pub fn keys_for(&self, command: &str) -> String {
        match self.key_for(command) {
            Some(key) => format!("{} {key}", short_name(self.prefix)),
            None => format!(":{command}"),
        }
    }

    pub(super) fn key_for(&self, command: &str) -> Option<String> {
        let binding = self
            .bindings
            .iter()
            .find(|binding| binding.command == command)?;
        Some(short_name(binding.key))
    }
}

pub(super) fn short_name(key: Key) -> String {
    match (key.control(), key.to_string().as_str()) {
        (Some(letter @ 'a'..='z'), _) => format!("^{}", letter.to_ascii_uppercase()),
        (_, "enter") => "⏎".to_owned(),
        (_, "backspace") => "⌫".to_owned(),
        (_, name) => name.to_owned(),
    }
}
