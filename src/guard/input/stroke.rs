//! Who types, and what each input does to the line.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::keys::{Key, KeyCode, Mods};
use crate::protocol::AgentId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    Person,
    Agent(AgentId),
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person => f.write_str("person"),
            Self::Agent(agent) => agent.fmt(f),
        }
    }
}

/// What an input does to the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke<'a> {
    Text(&'a str),
    /// It may put unknown text there, as a paste, completion or history recall does.
    Recall,
    Enter,
    Interrupt,
    Escape,
    Other,
}

impl Stroke<'_> {
    pub fn of_key(key: Key) -> Self {
        match (key.code, key.control()) {
            (KeyCode::Enter, _) if key.mods.is_empty() => Self::Enter,
            (_, Some('j' | 'm')) => Self::Enter,
            (_, Some('c')) => Self::Interrupt,
            (KeyCode::Escape, _) | (_, Some('[')) => Self::Escape,
            (_, Some('i' | 'n' | 'p' | 'r' | 't' | 'v' | 'y' | '_')) => Self::Recall,
            (KeyCode::Char(_), _) if !key.mods.contains(Mods::CTRL) => Self::Recall,
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::Tab | KeyCode::Enter, _) => {
                Self::Recall
            }
            _ => Self::Other,
        }
    }
}
