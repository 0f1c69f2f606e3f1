//! What passes on `control.sock`, one JSON message to a line. It is private to keyward.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Changes whenever a window of the old build could not work with a server of the new.
/// `Status`, `Kill`, `Refused` and the `Opening` itself never change, so those work across builds.
pub const FORMAT: u32 = 1;

/// The variables that a window passes on to terminals that start after it attaches.
pub const SESSION_VARIABLES: [&str; 20] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "SSH_CONNECTION",
    "KRB5CCNAME",
    "SSH_CLIENT",
    "SSH_TTY",
    "XDG_SESSION_TYPE",
    "XDG_SESSION_ID",
    "XDG_SESSION_DESKTOP",
    "XDG_CURRENT_DESKTOP",
    "DESKTOP_SESSION",
    "DBUS_SESSION_BUS_ADDRESS",
    "SWAYSOCK",
    "I3SOCK",
    "HYPRLAND_INSTANCE_SIGNATURE",
    "WSL_INTEROP",
];

/// The first message. The tty comes with it if the purpose is `Attach`.
#[derive(Serialize, Deserialize)]
pub struct Opening<T> {
    pub version: String,
    pub format: u32,
    pub purpose: T,
}

#[derive(Serialize, Deserialize)]
pub enum Purpose {
    Status,
    Kill,
    Attach(Attach),
}

#[derive(Serialize, Deserialize)]
pub struct Attach {
    pub depth: Depth,
    pub no_color: bool,
    /// The values of `SESSION_VARIABLES`.
    pub session: Vec<Option<OsString>>,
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
    Refused(super::Error),
    /// The server has let go of the tty, for this reason.
    Closed(String),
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
}

/// The byte that an attached client sends when its window has changed size.
pub const RESIZED: u8 = b'\n';
