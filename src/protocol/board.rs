//! What a workspace tells the others of itself, for the person's picker and sidebar. No agent is
//! given any of it. Its text has been made unable to pass for a hold's marker.

use serde::{Deserialize, Serialize};

use super::status::State;
use super::{AgentId, TerminalId};

/// Stands for a workspace's name, where the machine that a far window came from is meant.
pub const BACK: &str = "← back";

/// Whether a window leaves this machine by going to the workspace of this name.
pub fn is_far(name: &str) -> bool {
    name.contains(':') || name == BACK
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub is_attached: bool,
    /// Those that have `write` or `execute` there.
    pub drivers: Vec<String>,
    /// Its panes in order, and then the waiting agents that run in none.
    pub entries: Vec<Entry>,
}

impl Summary {
    /// For a workspace that does not run: one row, which says why.
    pub fn of_absent(name: String, title: &str, message: &str) -> Self {
        let entry = Entry {
            title: title.to_owned(),
            message: message.to_owned(),
            ..Entry::default()
        };
        Self {
            name,
            entries: vec![entry],
            ..Self::default()
        }
    }

    /// How many of its entries need the person.
    pub fn attention(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.need.is_some())
            .count()
    }
}

/// Somewhere in a workspace that the person can go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spot {
    Pane(TerminalId),
    /// Its row in the agents panel.
    Agent(AgentId),
    /// Wherever the person was there last.
    #[default]
    Anywhere,
}

impl Spot {
    /// Whether they are the same, or a pane and an agent that runs in it.
    pub fn is_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Agent(one), Self::Agent(other)) => one == other,
            _ => self.terminal() == other.terminal(),
        }
    }

    /// The pane, or the one that the agent runs in.
    pub fn terminal(&self) -> Option<TerminalId> {
        match self {
            Self::Pane(id) => Some(*id),
            Self::Agent(agent) => agent.origin.terminal(),
            Self::Anywhere => None,
        }
    }
}

/// Why the person is needed. Its words are for notifications: masked, and of a private pane only
/// the id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub state: State,
    pub kind: Option<String>,
    pub title: String,
    pub message: String,
    /// Tells it from the last need of the same spot: its hold's number, or when its state began.
    pub serial: i64,
}

impl Need {
    /// The kind of a hold that waits for the person's key.
    pub const CONFIRM: &str = "confirm";

    /// Its pane's title may have changed meanwhile.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.serial, &self.message) == (other.serial, &other.message)
    }

    pub fn is_confirm(&self) -> bool {
        self.kind.as_deref() == Some(Self::CONFIRM)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// For a pane whose agent waits for a grant, it is that agent.
    pub spot: Spot,
    /// Its tab's number and, if the person gave it one, name.
    pub tab: String,
    pub title: String,
    pub branch: String,
    pub state: Option<State>,
    pub progress: Option<u8>,
    /// What it asks, or is doing.
    pub message: String,
    /// Milliseconds since 1970 at which its state began.
    pub since: i64,
    pub has_hold: bool,
    pub need: Option<Need>,
    /// The person has been there since.
    pub is_seen: bool,
}

/// A spot in any workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub workspace: String,
    pub spot: Spot,
}

impl Place {
    pub fn is_with(&self, other: &Self) -> bool {
        self.workspace == other.workspace && self.spot.is_with(&other.spot)
    }
}
