//! What passes between a window's client and a far end: a greeting, and then JSON, one message to a line.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;

use crate::control::FORMAT;
use crate::geometry::Size;
use crate::links::Message;
use crate::protocol::control::{CarriedState, Looks, VERSION};
use crate::text;

/// What follows a host's command. With the greeting it never changes, so that any two builds can tell
/// whether they fit.
pub const COMMAND: [&str; 2] = ["keyward", "far-end"];
const GREETING: &str = "keyward far end ";
pub const MAX_REPORT: usize = 512 << 10;
/// The far end beats this often, and the client answers each beat.
pub const BEAT: Duration = Duration::from_secs(1);
/// After this long with no word the link counts as lost, though it may still come back.
pub const SILENCE: Duration = Duration::from_secs(3);
/// After this long it is given up.
pub const PATIENCE: Duration = Duration::from_secs(20);
/// The far end sends no more of a window's frames while this much is not known to be drawn. Its server
/// then skips frames, so that a flood fills no queue.
pub const MAX_UNDRAWN: usize = 64 << 10;
/// The far end passes on one message of its workspaces in this time.
pub const MESSAGE_TIME: Duration = Duration::from_millis(10);

/// A time by the far end's clock.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stamp(pub Duration);

/// Tells one stay of the window from the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StayId(pub u64);

/// A call, with the last beat that the client had heard when it was made. So the far end knows one that
/// was long on its way.
#[derive(Serialize, Deserialize)]
pub struct Stamped(pub Stamp, pub Call);

#[derive(Serialize, Deserialize)]
pub enum Call {
    /// Whether the window can show this host's holds, as it cannot on another host.
    Watching(bool),
    Tell(String, Message),
    /// The stop key, for every workspace. It is repeated until `Report::Stopped` comes.
    Stop,
    Open(Box<Arrival>),
    Keys(Vec<u8>),
    Resize(Measure),
    Drawn(usize),
    Close,
}

/// A window's size, and a cell's in pixels.
pub type Measure = (Size, Option<(u16, u16)>);

#[derive(Serialize, Deserialize)]
pub struct Arrival {
    pub stay: StayId,
    /// Empty for the latest.
    pub workspace: String,
    pub measure: Measure,
    pub looks: Looks,
    pub carried: CarriedState,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Beat(Stamp),
    Told(String, Message),
    Gone(String),
    Stopped,
    Window(StayId, Happening),
}

#[derive(Serialize, Deserialize)]
pub enum Happening {
    /// It is going to this workspace.
    At(String),
    Frames(String),
    /// The link was silent for too long, so it has been closed.
    Cut,
    /// It has left this host, for this reason.
    Left(String),
}

/// It begins a line of its own, whatever a startup file has printed.
pub fn greeting() -> String {
    format!("\n{GREETING}{FORMAT} {VERSION}\n")
}

/// `None` for any other line. The error says that the builds do not fit.
pub fn read_greeting(line: &[u8]) -> Option<Result<(), String>> {
    let (format, version) = str::from_utf8(line)
        .ok()?
        .strip_prefix(GREETING)?
        .split_once(' ')?;
    Some(match format == FORMAT.to_string() {
        true => Ok(()),
        false => Err(format!(
            "it has keyward {}, which does not fit {VERSION}; upgrade the older",
            text::label(version)
        )),
    })
}

pub struct Lines {
    input: BufReader<pipe::Receiver>,
    begun: Vec<u8>,
    limit: usize,
}

impl Lines {
    pub fn new(input: pipe::Receiver, limit: usize) -> Self {
        Self {
            input: BufReader::new(input),
            begun: Vec::new(),
            limit,
        }
    }

    /// `None` at the end. A line that is too long comes cut. It loses nothing by being cancelled.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let room = (self.limit - self.begun.len()) as u64;
        (&mut self.input)
            .take(room)
            .read_until(b'\n', &mut self.begun)
            .await
            .ok()?;
        Some(std::mem::take(&mut self.begun))
            .filter(|line| line.ends_with(b"\n") || line.len() == self.limit)
    }
}
