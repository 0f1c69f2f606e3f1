//! The other end of both sockets: windows, agents' connections, and the MCP server.

pub mod agent;
pub mod attach;
pub mod control;
pub mod describe;
pub mod mcp;

use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::Path;

use crate::protocol::{Code, Error, Result};
use crate::sys::{self, Pid};

/// Connects to one of a workspace's sockets, and gives the server's process id.
fn connect(path: &Path) -> Result<(UnixStream, Pid)> {
    let connected = UnixStream::connect(path).and_then(|socket| Ok((sys::peer(&socket)?, socket)));
    connected
        .map(|(pid, socket)| (socket, pid))
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::NotADirectory => {
                let name = path
                    .parent()
                    .and_then(Path::file_name)
                    .unwrap_or_default()
                    .display();
                Error::new(
                    Code::WorkspaceNotFound,
                    format!("workspace {name} is not running at {}", path.display()),
                )
            }
            _ => Error::unreachable(path, &error),
        })
}

/// Keeps what was found, leaves out workspaces that are not running, and fails on any other error.
fn running<T>(attempts: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    attempts
        .filter(|attempt| {
            !attempt
                .as_ref()
                .is_err_and(|error| error.is(Code::WorkspaceNotFound))
        })
        .collect()
}
