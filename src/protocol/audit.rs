//! The records of the audit log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Grant, Reason, TerminalId};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    pub workspace: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    tag = "event",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Event {
    /// Written before any byte of it is sent. `kind` is `text`, `enter`, `key`, `signal`, `start`,
    /// `resize` or `close`; `request` ties it to its outcome.
    Input {
        request: u64,
        agent: String,
        session_id: Option<TerminalId>,
        kind: String,
        data: Option<String>,
    },
    Outcome {
        request: u64,
        agent: String,
        session_id: Option<TerminalId>,
        kind: String,
        accepted: bool,
        reason: Option<Reason>,
        error: Option<super::Code>,
    },
    Grant {
        agent: String,
        grant: Grant,
        terminals: Vec<TerminalId>,
    },
    Revoke {
        agent: String,
        grant: Option<Grant>,
    },
    Attach {
        pid: i32,
        tty: String,
    },
    Detach {
        pid: i32,
    },
    /// The first record under a workspace's new name.
    Rename {
        from: String,
    },
    /// The server is about to replace itself with this version.
    Restart {
        version: String,
    },
    /// The server has recovered from a crash, and every grant has ended.
    Crash {
        signal: String,
    },
    /// A script's command, written before it is carried out or refused.
    Do {
        pid: i32,
        origin: String,
        session_id: TerminalId,
        command: String,
    },
    /// The first record after a rotation: how many bytes each agent put in the file before.
    Rotated {
        bytes_by_agent: BTreeMap<String, u64>,
    },
}

impl Event {
    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Input { agent, .. } | Self::Outcome { agent, .. } => Some(agent),
            _ => None,
        }
    }
}
