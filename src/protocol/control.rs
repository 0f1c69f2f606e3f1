//! What a window and a server tell each other on `control.sock`, and a server's answers there.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::TerminalId;
use super::board::Spot;
use super::outline::{Identity, Jobs, Outline};
use crate::environment::WindowVariables;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
#[derive(Serialize, Deserialize)]
pub struct Attach {
    #[serde(flatten)]
    pub looks: Looks,
    /// Its client is the stand-in for tmux.
    pub is_tmux: bool,
    pub variables: WindowVariables,
    /// It comes from another workspace, so its tty is set up already.
    pub carried: Option<CarriedState>,
    /// The tty's modes from before any workspace had it.
    pub line_modes: LineModes,
}

#[derive(Serialize, Deserialize)]
pub struct ReplacedShell {
    pub program: String,
    pub arguments: Vec<String>,
    pub terminal: TerminalId,
    pub identity: Identity,
}

/// A tty's input, output, control and local flags.
pub type LineModes = [u64; 4];

/// What a window takes from one workspace to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CarriedState {
    pub spot: Option<Spot>,
    pub came_from: Option<String>,
    pub has_sidebar: bool,
    /// What the person typed after the command to move, and what the window has yet to answer.
    pub input: serde_json::Value,
    pub failed_move: Option<FailedMove>,
    /// The workspace that it leaves because that has ended. It then goes only to one that runs.
    pub ended: Option<String>,
    /// What else has happened that the person did not ask for. Their keys go nowhere until they pause.
    pub interruption: Option<String>,
    /// It is on another machine, which knows this one by this name.
    pub host: Option<String>,
}

/// Why a window has come back from a move.
#[derive(Clone, Serialize, Deserialize)]
pub struct FailedMove {
    pub workspace: String,
    pub why: String,
}

#[derive(Serialize, Deserialize)]
pub struct Move {
    pub to: String,
    /// Where that workspace starts, if it is not running.
    pub folder: OsString,
    pub carried: CarriedState,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Looks {
    pub depth: Depth,
    pub no_color: bool,
}

/// The colours that a window can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Depth {
    Basic,
    Indexed,
    /// Such windows also understand underline styles and colours.
    True,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Status(Status),
    Layout(String),
    Outline(Outline),
    Jobs(Jobs),
    Refused(super::Error),
    /// The server has let go of the tty, for this reason.
    Closed(String),
    /// The server has let go of the tty, and left it set up for another workspace.
    Moved(Move),
    /// The caller of `Move` runs in no pane of this workspace, or that of `Startup` in none that
    /// is starting.
    NotInPane,
    /// The caller of `Startup` was run by those files. If it has taken the shell's place, this says
    /// how to give it back.
    InStartup(Option<ReplacedShell>),
    /// A script's command has been carried out, and has opened this terminal.
    Done(Option<TerminalId>),
    /// A script's popup has closed, with this status.
    Exited(i32),
    /// The server has been replaced by one of this version.
    Restarted(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub tabs: usize,
    pub terminals: usize,
    pub windows: usize,
    /// Milliseconds since 1970 at which it started or a window last left.
    pub last_used: i64,
    /// Where it was started.
    #[serde(default)]
    pub folder: String,
    /// How many things in it need the person.
    #[serde(default)]
    pub attention: usize,
    /// The stand-in for tmux started it, and the person has yet to see it.
    #[serde(default)]
    pub unseen: bool,
}

/// The byte that an attached client sends when its window has changed size.
pub const RESIZED: u8 = b'\n';
