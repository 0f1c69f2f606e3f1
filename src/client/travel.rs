//! Takes a window among this machine's workspaces: hands its tty to a server, passes on resizes, and
//! goes where that server sends it.

use std::ffi::OsStr;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;

use super::control;
use crate::control::Purpose;
use crate::environment::WindowVariables;
use crate::installed;
use crate::paths::Home;
use crate::protocol::board::is_far;
use crate::protocol::control::{Answer, Attach, CarriedState, FailedMove, Looks, Move, RESIZED};
use crate::protocol::{Code, Error, Result};
use crate::sys::{self, Tty};

/// How long the server gets to let go of the tty after this process is told to end.
const LEAVE_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Nudge {
    Resized,
    End,
}

pub struct Traveller {
    tty: Rc<Tty>,
    looks: Looks,
    is_tmux: bool,
    nudges: mpsc::UnboundedReceiver<Nudge>,
}

/// How a window has left this machine's workspaces.
pub enum Departure {
    Closed(String),
    /// For another machine. Its tty is still set up.
    Away(Box<Move>),
}

/// How a window's stay in one workspace ended.
enum Visit {
    Closed(String),
    Moved(Box<Move>),
    Lost,
}

pub fn runtime() -> io::Result<tokio::runtime::LocalRuntime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build_local(Default::default())
}

impl Traveller {
    pub fn new(
        tty: Rc<Tty>,
        looks: Looks,
        is_tmux: bool,
        nudges: mpsc::UnboundedReceiver<Nudge>,
    ) -> Self {
        Self {
            tty,
            looks,
            is_tmux,
            nudges,
        }
    }

    pub fn tty(&self) -> &Rc<Tty> {
        &self.tty
    }

    pub fn looks(&self) -> Looks {
        self.looks
    }

    pub async fn next_nudge(&mut self) -> Nudge {
        self.nudges.recv().await.unwrap_or(Nudge::End)
    }

    /// Leaves `home` as the last workspace that the window was in. `going_to` is told of each.
    pub async fn travel(
        &mut self,
        home: &mut Home,
        carried: Option<CarriedState>,
        mut going_to: impl FnMut(&Home),
    ) -> Result<Departure> {
        let is_set_up: bool = carried.is_some();
        let mut answer = self.visit(home, carried, &mut going_to).await;
        if is_set_up && answer.is_err() {
            let _ = self.tty.write(sys::LEAVE);
        }
        while let Ok(Visit::Moved(request)) = answer {
            // A window whose workspace has ended goes back to another machine only if it is from there.
            if is_far(&request.to)
                && (request.carried.ended.is_none() || request.carried.host.is_some())
            {
                return Ok(Departure::Away(request));
            }
            let Move {
                to,
                folder,
                carried,
            } = *request;
            let there = match reach(&to, carried.ended.is_none().then_some(&folder)) {
                Ok(next) => self
                    .visit(&next, Some(carried.clone()), &mut going_to)
                    .await
                    .inspect(|_| *home = next),
                Err(error) => Err(error),
            };
            answer = match there {
                Ok(visit) => Ok(visit),
                Err(_) if let Some(ended) = &carried.ended => {
                    let _ = self.tty.write(sys::LEAVE);
                    Ok(Visit::Closed(format!("workspace {ended} ended")))
                }
                Err(error) => {
                    let failed_move = Some(FailedMove {
                        workspace: to,
                        why: error.to_string(),
                    });
                    let back = CarriedState {
                        spot: None,
                        came_from: None,
                        failed_move,
                        ..carried
                    };
                    self.visit(home, Some(back), &mut going_to)
                        .await
                        .inspect_err(|_| drop(self.tty.write(sys::LEAVE)))
                }
            };
        }
        let home: Home = home.current();
        // A server that ends in order takes its folder away, perhaps before it has shown anything.
        let has_ended: bool = !home.folder.exists();
        match answer {
            Ok(Visit::Closed(reason)) => return Ok(Departure::Closed(reason)),
            Ok(_) => drop(self.tty.write(sys::LEAVE)),
            Err(error) if has_ended && error.is(Code::WorkspaceNotFound) => {}
            Err(error) => return Err(error),
        }
        if has_ended {
            return Ok(Departure::Closed(format!("workspace {} ended", home.name)));
        }
        let error = Error::new(
            Code::WorkspaceNotFound,
            format!("lost the server of workspace {}", home.name),
        );
        Err(error.resolve(format!(
            "It was killed or it failed; see {}. `keyward attach {}` restores what was saved.",
            crate::paths::diagnostic_file().display(),
            home.name
        )))
    }

    async fn visit(
        &mut self,
        home: &Home,
        carried: Option<CarriedState>,
        going_to: &mut impl FnMut(&Home),
    ) -> Result<Visit> {
        let request = Attach {
            looks: self.looks,
            is_tmux: self.is_tmux,
            variables: WindowVariables::of_this_process(),
            carried,
            line_modes: self.tty.line_modes(),
        };
        let socket = control::open(home, Purpose::Attach(request), Some(self.tty.as_fd()))?;
        going_to(home);
        let answer = self.stay(socket.into_stream()).await;
        match serde_json::from_slice(
            &answer.map_err(|error| Error::unreachable(&home.control_socket(), &error))?,
        ) {
            Ok(Answer::Closed(reason)) => Ok(Visit::Closed(reason)),
            Ok(Answer::Moved(request)) => Ok(Visit::Moved(Box::new(request))),
            Ok(Answer::Refused(error)) => Err(error),
            _ => Ok(Visit::Lost),
        }
    }

    /// Waits for the server's one answer.
    async fn stay(&mut self, socket: UnixStream) -> io::Result<Vec<u8>> {
        socket.set_nonblocking(true)?;
        let (mut reader, mut writer) = tokio::net::UnixStream::from_std(socket)?.into_split();
        let pass_on_nudges = async {
            while let Nudge::Resized = self.next_nudge().await {
                let _ = writer.write_all(&[RESIZED]).await;
            }
            drop(writer);
            tokio::time::sleep(LEAVE_TIME).await;
        };
        let mut answer = Vec::new();
        tokio::select! {
            _ = reader.read_to_end(&mut answer) => {}
            () = pass_on_nudges => {}
        }
        Ok(answer)
    }
}

/// Finds a workspace that answers. Given a `folder`, it restores one that does not run, or starts
/// it there.
pub fn reach(name: &str, folder: Option<&OsStr>) -> Result<Home> {
    let home = Home::named(name)?;
    let folder: &OsStr = match (control::quick_status(&home), folder) {
        (Err(error), Some(folder)) if error.is(Code::WorkspaceNotFound) => folder,
        (status, _) => return status.map(|_| home),
    };
    // This process has set up its signals, so a fork of it could not be a server.
    let mut command = Command::new(installed::path());
    command
        .args(["new", "-d", "--json", "-w", name])
        .current_dir(folder)
        .env("PWD", folder);
    let output = command
        .output()
        .map_err(|error| Error::unreachable(installed::path(), &error))?;
    match serde_json::from_slice::<Failure>(&output.stdout) {
        Ok(Failure { error }) if !error.is(Code::WorkspaceExists) => Err(error),
        _ => Ok(home),
    }
}

#[derive(serde::Deserialize)]
struct Failure {
    error: Error,
}
