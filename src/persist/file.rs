//! A layout file as it is written. `read` checks one, and `write` makes one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::text;

pub type Variables = BTreeMap<Spanned<String>, Spanned<Word>>;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub v: Option<u64>,
    pub name: Option<Spanned<String>>,
    pub cwd: Option<Spanned<Word>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Variables,
    #[serde(skip_serializing)]
    pub tabs: Vec<Spanned<Entry>>,
}

/// A tab, a split or a pane.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = "a tab or pane, such as { command = [\"top\"] }")]
pub struct Entry {
    pub number: Option<Spanned<u16>>,
    pub size: Option<Spanned<Percent>>,
    pub name: Option<Spanned<String>>,
    pub cwd: Option<Spanned<Word>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Variables,
    pub command: Option<Spanned<Words>>,
    pub run: Option<Spanned<String>>,
    pub ran: Option<Spanned<Words>>,
    pub history: Option<u64>,
    pub focus: Option<Flag>,
    pub zoom: Option<Flag>,
    pub private: Option<Flag>,
    pub confirm: Option<Flag>,
    pub split: Option<Spanned<String>>,
    pub panes: Option<Spanned<Vec<Spanned<Entry>>>>,
}

// Each of these is an untagged enum so that a value of another type gets the words in `expecting`.

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged, expecting = "this must be true or false, without quotes")]
pub enum Flag {
    Is(bool),
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "`size` must be a percentage, without quotes or %"
)]
pub enum Percent {
    Is(f32),
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
#[serde(expecting = "this must list a program and its arguments, such as [\"npm\", \"test\"]")]
pub enum Words {
    Are(Vec<Word>),
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged, expecting = "this must be text in quotes")]
pub enum Word {
    Text(String),
    /// For what is not UTF-8, or is not safe to print.
    Bytes(Vec<u8>),
}

impl Flag {
    pub fn is_set(flag: Option<Self>) -> bool {
        matches!(flag, Some(Self::Is(true)))
    }

    pub fn when(is_set: bool) -> Option<Self> {
        is_set.then_some(Self::Is(true))
    }
}

impl Word {
    pub fn of(word: impl AsRef<OsStr>) -> Self {
        match word.as_ref().to_str() {
            Some(plain) if !plain.contains(text::is_forbidden) => Self::Text(plain.to_owned()),
            _ => Self::Bytes(word.as_ref().as_encoded_bytes().to_vec()),
        }
    }
}

impl From<Word> for OsString {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text.into(),
            Word::Bytes(bytes) => Self::from_vec(bytes),
        }
    }
}
