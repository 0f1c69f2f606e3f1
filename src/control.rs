//! What a caller asks on `control.sock`, one JSON message to a line. It is private to keyward.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::protocol::control::{Attach, VERSION};
use crate::protocol::{AgentName, TerminalId};
use crate::workspace::command::Command;

/// Changes whenever a client of the old build could not work with a server or a far end of the new.
/// `Status`, `Kill`, `Restart`, their answers and the `Opening` itself never change, so those work across builds.
pub const FORMAT: u32 = 5;

/// The first message. The tty comes with it if the purpose is `Attach`.
#[derive(Serialize, Deserialize)]
pub struct Opening<T> {
    pub version: String,
    pub format: u32,
    pub purpose: T,
}

impl Opening<Purpose> {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            version: VERSION.to_owned(),
            format: FORMAT,
            purpose,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    Status,
    Kill,
    Restart,
    /// The workspace as a layout file, with nothing private or secret in it.
    Layout,
    Outline,
    Jobs,
    Attach(Attach),
    /// The caller runs in a pane, and the window that shows it is to go to this workspace.
    Move(String),
    /// Asks whether the caller was run by the startup files of a pane's shell.
    Startup,
    /// The caller is the workspace of this name, and `links::Message`s follow both ways.
    Link(String),
    /// The same from one that carries a link between machines, for a neighbour of this name.
    Carry(String),
    Do(Script),
}

#[derive(Serialize, Deserialize)]
pub struct Script {
    /// The agent whose grants it has.
    pub name: AgentName,
    pub command: Command,
    /// How the caller put it, for the log.
    pub words: Vec<String>,
    pub terminal: Option<TerminalId>,
    /// The caller's.
    pub folder: OsString,
}
