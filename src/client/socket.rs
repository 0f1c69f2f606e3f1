//! A connection to one of a server's sockets, which waits for as long as that server is alive.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::protocol::{Code, Error, Result};
use crate::sys::{self, Pid};

/// A server that answers nothing for this long is given up on.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// After this much of it, the server is asked for a sign of life.
const SILENCE: Duration = Duration::from_secs(1);

/// Reads and writes fail with `WouldBlock` once the server has been given up on.
pub struct Socket {
    stream: UnixStream,
    path: PathBuf,
    server: Pid,
    deadline: Option<Instant>,
}

impl Socket {
    pub fn connect(path: &Path) -> Result<Self> {
        let connected = sys::connect(path, SILENCE).and_then(|stream| {
            Ok(Self {
                server: sys::peer(&stream)?,
                stream,
                path: path.to_owned(),
                deadline: None,
            })
        });
        connected.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::NotADirectory => {
                let (name, path) = (workspace_at(path), path.display());
                let message = format!("workspace {name} is not running at {path}");
                Error::new(Code::WorkspaceNotFound, message)
            }
            ErrorKind::WouldBlock => unanswered(path, 0),
            _ => Error::unreachable(path, &error),
        })
    }

    pub fn stream(&self) -> &UnixStream {
        &self.stream
    }

    pub fn into_stream(self) -> UnixStream {
        self.stream
    }

    /// The server's process id, or 0 from a sandbox that hides it.
    pub fn server(&self) -> Pid {
        self.server
    }

    /// Waits no longer than this, even for a server that is alive.
    pub fn set_deadline(&mut self, deadline: Instant) {
        let left = deadline.saturating_duration_since(Instant::now());
        let wait = left.clamp(Duration::from_millis(1), SILENCE);
        let _ = self.stream.set_read_timeout(Some(wait));
        // A short wait is over at its first timeout, even if the kernel rounds that down.
        self.deadline = Some(if left > SILENCE {
            deadline
        } else {
            Instant::now()
        });
    }

    pub fn unanswered(&self) -> Error {
        unanswered(&self.path, self.server)
    }

    fn patiently<T>(&self, mut step: impl FnMut(&UnixStream) -> io::Result<T>) -> io::Result<T> {
        loop {
            let done = step(&self.stream);
            if !is_timeout(&done) {
                return done;
            }
            if self.deadline.is_some_and(|end| end <= Instant::now()) || self.is_server_stopped() {
                // A server that resumes sees this, and drops the input that it was sent.
                let _ = self.stream.shutdown(Shutdown::Both);
                return done;
            }
        }
    }

    /// Both sockets refuse a line that is no request at once. It takes a connection of its own,
    /// since the server does not read one for which it is making a large answer.
    fn is_server_stopped(&self) -> bool {
        let answered = sys::connect(&self.path, PATIENCE - SILENCE).and_then(|mut other| {
            other.write_all(b"{}\n")?;
            other.read_exact(&mut [0])
        });
        is_timeout(&answered)
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|mut stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|mut stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn is_timeout<T>(result: &io::Result<T>) -> bool {
    matches!(result, Err(error) if error.kind() == ErrorKind::WouldBlock)
}

/// The name of the workspace that has this socket.
pub fn workspace_at(path: &Path) -> String {
    let folder = path.parent().and_then(Path::file_name);
    folder.unwrap_or_default().display().to_string()
}

fn unanswered(path: &Path, server: Pid) -> Error {
    let message = format!("workspace {} does not answer", workspace_at(path));
    Error::new(Code::WorkspaceUnreachable, message).resolve(match server {
        0 => "If its server is stopped, `kill -CONT` resumes it.".to_owned(),
        pid => format!(
            "Its server is process {pid}; if that is stopped, `kill -CONT {pid}` resumes it."
        ),
    })
}
