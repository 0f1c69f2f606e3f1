//! Asks workspaces for their status, and ends them.

use std::io::Read;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use super::socket::{PATIENCE, Socket, is_timeout};
use crate::control::{Opening, Purpose, Script};
use crate::paths::Home;
use crate::protocol::control::{Answer, Status};
use crate::protocol::outline::{Jobs, Outline};
use crate::protocol::{Code, Error, Result, rpc};
use crate::sys;

/// A workspace that is stopped holds up what concerns the others for no longer than this.
const HASTE: Duration = Duration::from_millis(500);

pub(super) fn open(home: &Home, purpose: Purpose, tty: Option<BorrowedFd<'_>>) -> Result<Socket> {
    let socket = Socket::connect(&home.control_socket())?;
    let line: Vec<u8> = rpc::line(&Opening::new(purpose));
    // If the server has refused the connection, its reason is waiting to be read.
    let _ = sys::send_with_descriptor(socket.stream(), &line, tty);
    Ok(socket)
}

fn ask(home: &Home, purpose: Purpose) -> Result<Option<Answer>> {
    answer_by(open(home, purpose, None)?, Instant::now() + PATIENCE)
}

fn answer_by(mut socket: Socket, deadline: Instant) -> Result<Option<Answer>> {
    socket.set_deadline(deadline);
    await_answer(socket)
}

/// The answer, if the server gave one before it closed the socket. A server that is ending closes
/// it only by going.
fn await_answer(mut socket: Socket) -> Result<Option<Answer>> {
    let mut line = String::new();
    if is_timeout(&socket.read_to_string(&mut line)) {
        return Err(socket.unanswered());
    }
    match serde_json::from_str(&line).ok() {
        Some(Answer::Refused(error)) => Err(error),
        answer => Ok(answer),
    }
}

pub fn status(home: &Home) -> Result<Status> {
    status_in(home, ask(home, Purpose::Status)?)
}

/// The workspace as a layout file.
pub fn layout(home: &Home) -> Result<String> {
    match ask(home, Purpose::Layout)? {
        Some(Answer::Layout(layout)) => Ok(layout),
        _ => Err(ended(home)),
    }
}

/// Like `status`, but gives up soon.
pub fn quick_status(home: &Home) -> Result<Status> {
    let asked = open(home, Purpose::Status, None)?;
    status_in(home, answer_by(asked, Instant::now() + HASTE)?)
}

/// The workspace of this runtime folder that the environment puts this process in.
pub fn own_home() -> Option<Home> {
    Home::with_agent_socket(Path::new(&std::env::var_os("KEYWARD_SOCKET")?))
}

/// `Answer::InStartup`, if a pane's startup files ran this process. A workspace that cannot say
/// stops nothing.
pub fn startup(home: &Home) -> Option<Answer> {
    ask(home, Purpose::Startup).ok()?
}

/// If this process runs in a pane, moves the window that shows it to `to`, and says so.
pub fn move_window(to: String) -> Result<Option<String>> {
    let Some(around) = own_home() else {
        return Ok(None);
    };
    match ask(&around, Purpose::Move(to)) {
        Ok(Some(Answer::Closed(outcome))) => Ok(Some(outcome)),
        Err(error) if !error.is(Code::WorkspaceNotFound) => Err(error),
        _ => Ok(None),
    }
}

fn ended(home: &Home) -> Error {
    Error::new(
        Code::WorkspaceNotFound,
        format!("workspace {} has ended", home.name),
    )
}

fn status_in(home: &Home, answer: Option<Answer>) -> Result<Status> {
    match answer {
        Some(Answer::Status(status)) => Ok(status),
        _ => Err(ended(home)),
    }
}

pub fn outline(home: &Home) -> Result<Outline> {
    outline_in(home, ask(home, Purpose::Outline)?)
}

/// None, if the workspace has ended since its outline was made.
pub fn jobs(home: &Home) -> Jobs {
    match ask(home, Purpose::Jobs) {
        Ok(Some(Answer::Jobs(jobs))) => jobs,
        _ => Jobs::new(),
    }
}

fn outline_in(home: &Home, answer: Option<Answer>) -> Result<Outline> {
    match answer {
        Some(Answer::Outline(outline)) => Ok(outline),
        _ => Err(ended(home)),
    }
}

/// Every workspace that runs, with its status or the reason why it gave none.
pub fn survey() -> Result<Vec<(Home, Result<Status>)>> {
    Ok(ask_each(Home::all()?, || Purpose::Status, status_in))
}

/// A session that is still its starter's is not one to come back to.
pub fn answering() -> Result<impl Iterator<Item = (Home, Status)>> {
    let all = survey()?.into_iter();
    Ok(all.filter_map(|(home, status)| Some((home, status.ok().filter(|status| !status.unseen)?))))
}

/// The workspace that was used last, and a detached one before any other.
pub fn latest() -> Result<Option<(Home, Status)>> {
    Ok(answering()?.max_by_key(|(_, status)| (status.windows == 0, status.last_used)))
}

/// Those of `homes` that run, each with its outline or the reason why it gave none.
pub fn outlines(homes: Vec<Home>) -> Vec<(Home, Result<Outline>)> {
    ask_each(homes, || Purpose::Outline, outline_in)
}

fn ask_each<T>(
    homes: Vec<Home>,
    purpose: fn() -> Purpose,
    unpack: fn(&Home, Option<Answer>) -> Result<T>,
) -> Vec<(Home, Result<T>)> {
    let sockets: Vec<_> = homes
        .iter()
        .map(|home| open(home, purpose(), None))
        .collect();
    let deadline = Instant::now() + HASTE;
    let mut answers = Vec::new();
    for (home, socket) in homes.into_iter().zip(sockets) {
        let answer = socket.and_then(|socket| unpack(&home, answer_by(socket, deadline)?));
        if !answer
            .as_ref()
            .is_err_and(|error| error.is(Code::WorkspaceNotFound))
        {
            answers.push((home, answer));
        }
    }
    answers
}

/// Waits for as long as it takes, since a command may be held, and a popup answers when it closes.
pub fn run_script(home: &Home, script: Script) -> Result<Answer> {
    await_answer(open(home, Purpose::Do(script), None)?)?.ok_or_else(|| ended(home))
}

/// Gives the version of the new server.
pub fn restart(home: &Home) -> Result<String> {
    // A workspace that does not answer is not to be restarted at some later time.
    let version: String = status(home)?.version;
    match await_answer(open(home, Purpose::Restart, None)?) {
        Ok(Some(Answer::Restarted(version))) => Ok(version),
        Ok(_) => Err(ended(home)),
        Err(error) if error.message.contains("cannot attach") => {
            let error = Error::new(
                Code::WorkspaceUnreachable,
                format!("it runs keyward {version}, which cannot restart"),
            );
            Err(error.resolve(
                "Finish its work with that version, \
                 or send SIGTERM to its `pid` and attach to restore it.",
            ))
        }
        Err(error) => Err(error),
    }
}

/// Returns when the server has gone.
pub fn kill(home: &Home) -> Result<()> {
    ask(home, Purpose::Kill).map(drop)
}
