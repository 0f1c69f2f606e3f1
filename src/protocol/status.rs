//! What a terminal's program is doing, as it reports or as keyward can tell.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The least urgent first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Idle,
    Working,
    Done,
    Error,
    Blocked,
}

impl State {
    /// Whether it tells how some work has ended.
    pub fn is_outcome(self) -> bool {
        matches!(self, Self::Done | Self::Error)
    }
}

/// What a blocked program waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Blocker {
    Permission,
    Question,
    Auth,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub state: State,
    pub kind: Option<Blocker>,
    pub message: Option<String>,
    /// From 0 to 100.
    pub progress: Option<u8>,
    pub app: Option<String>,
}

impl Status {
    /// The most that a report, or a message, may hold.
    pub const MAX_BYTES: usize = 4096;

    pub fn new(state: State, message: &str) -> Self {
        let is_usable = !message.is_empty() && message.len() <= Self::MAX_BYTES;
        Self {
            state,
            kind: None,
            message: is_usable.then(|| message.to_owned()),
            progress: None,
            app: None,
        }
    }
}
