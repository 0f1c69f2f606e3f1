//! Asks workspaces for their status, and ends them.

use std::io::{BufRead, BufReader};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use crate::paths::Home;
use crate::protocol::control::{self, Answer, Opening, Purpose, Status};
use crate::protocol::{Code, Error, Result, rpc};
use crate::sys::{self, Pid};

const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn open(
    home: &Home,
    purpose: Purpose,
    tty: Option<BorrowedFd<'_>>,
) -> Result<(UnixStream, Pid)> {
    let (socket, pid) = super::connect(&home.control_socket())?;
    let mut line = Vec::new();
    rpc::write_line(
        &mut line,
        &Opening {
            version: control::VERSION.to_owned(),
            format: control::FORMAT,
            purpose,
        },
    );
    // If the server has refused the connection, its reason is waiting to be read.
    let _ = sys::send_with_descriptor(&socket, &line, tty);
    Ok((socket, pid))
}

/// The answer, or `None` if the server closed the socket instead.
fn ask(home: &Home, purpose: Purpose) -> Result<Option<Answer>> {
    let ((socket, pid), mut line) = (open(home, purpose, None)?, String::new());
    let _ = socket.set_read_timeout(Some(PATIENCE));
    if BufReader::new(socket)
        .read_line(&mut line)
        .is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    {
        let error = Error::new(
            Code::WorkspaceUnreachable,
            format!("workspace {} does not answer", home.name),
        );
        return Err(error.resolve(format!(
            "Its server is process {pid}; if that is stopped, `kill -CONT {pid}` resumes it."
        )));
    }
    match serde_json::from_str(&line).ok() {
        Some(Answer::Refused(error)) => Err(error),
        answer => Ok(answer),
    }
}

pub fn status(home: &Home) -> Result<Status> {
    match ask(home, Purpose::Status)? {
        Some(Answer::Status(status)) => Ok(status),
        _ => Err(Error::new(
            Code::WorkspaceNotFound,
            format!("workspace {} has ended", home.name),
        )),
    }
}

/// Every workspace that runs, with its status or the reason why it gave none.
pub fn survey() -> Result<Vec<(Home, Result<Status>)>> {
    let asked = Home::all()?
        .into_iter()
        .map(|home| (home.clone(), status(&home)));
    Ok(asked
        .filter(|(_, status)| {
            !status
                .as_ref()
                .is_err_and(|error| error.is(Code::WorkspaceNotFound))
        })
        .collect())
}

/// Returns when the server has gone.
pub fn kill(home: &Home) -> Result<()> {
    ask(home, Purpose::Kill).map(drop)
}
