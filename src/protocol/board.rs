//! What a workspace tells the others of itself, for the person's picker and sidebar. No agent is
//! given any of it. Its text has been made unable to pass for a hold's marker.

use serde::{Deserialize, Serialize};

use super::status::State;
use super::{AgentId, TerminalId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub is_attached: bool,
    /// Those that have `write` or `execute` there.
    pub drivers: Vec<String>,
    /// Its panes in order, and then the agents that wait for the person.
    pub entries: Vec<Entry>,
}

impl Summary {
    /// How many of its entries need the person.
    pub fn attention(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.needs_person)
            .count()
    }
}

/// Somewhere in a workspace that the person can go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spot {
    Pane(TerminalId),
    /// Its row in the agents panel.
    Agent(AgentId),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub spot: Spot,
    /// Its tab's number and, if the person gave it one, name.
    pub tab: String,
    pub title: String,
    pub branch: String,
    pub state: Option<State>,
    pub progress: Option<u8>,
    /// What it asks, or is doing.
    pub message: String,
    /// Its title and message for a notification, while it needs the person: masked, and of a private
    /// pane only the id.
    pub for_desktop: (String, String),
    /// Milliseconds since 1970 at which its state began.
    pub since: i64,
    pub has_hold: bool,
    pub needs_person: bool,
    /// The person has been there since.
    pub is_seen: bool,
}

/// A spot in any workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub workspace: String,
    pub spot: Spot,
}
