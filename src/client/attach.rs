//! A window's client. It hands its tty to the server, passes on resizes, takes the tty from
//! one workspace to the next, and restores the tty if the server could not.

use std::env;
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::control;
use crate::control::Purpose;
use crate::environment::WindowVariables;
use crate::installed;
use crate::paths::Home;
use crate::protocol::control::{Answer, Attach, CarriedState, Depth, FailedMove, Move, RESIZED};
use crate::protocol::{Code, Error, Result};
use crate::sys::{self, Tty};

/// How long the server gets to let go of the tty after this process is told to end.
const LEAVE_TIME: Duration = Duration::from_secs(1);

const SIGNALS: [SignalKind; 4] = [
    SignalKind::window_change(),
    SignalKind::hangup(),
    SignalKind::terminate(),
    SignalKind::interrupt(),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    Keyward,
    StandIn,
}

/// The tty on standard input.
pub fn own_tty() -> Result<Tty> {
    let open = || {
        // Opened afresh, it does not share its non-blocking flag with the shell. Under `su` only a
        // copy can be had.
        let path = sys::tty_path(io::stdin().as_fd()).ok_or(rustix::io::Errno::NOTTY);
        let fresh = path.and_then(|path| {
            rustix::fs::open(
                path,
                OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
                Mode::empty(),
            )
        });
        Tty::new(fresh.or_else(|_| io::stdin().as_fd().try_clone_to_owned())?)
    };
    io::stdin()
        .is_terminal()
        .then(open)
        .and_then(io::Result::ok)
        .ok_or_else(|| {
            let error = Error::new(Code::InvalidRequest, "standard input is not a terminal");
            error.resolve(
                "Run keyward in one, or start a workspace without a window with `keyward new -d`.",
            )
        })
}

fn depth() -> Depth {
    let (term, colors) = (
        env::var("TERM").unwrap_or_default(),
        env::var("COLORTERM").unwrap_or_default(),
    );
    let names_any = |names: &[&str]| names.iter().any(|name| term.contains(name));
    if ["truecolor", "24bit"].contains(&colors.as_str())
        || names_any(&["direct", "kitty", "alacritty", "ghostty", "wezterm", "foot"])
    {
        Depth::True
    } else if names_any(&["256"]) {
        Depth::Indexed
    } else {
        Depth::Basic
    }
}

/// Shows the workspace, and any that the window moves on to, until it leaves. Says why it did.
pub fn attach(home: &Home, tty: Tty, client: Client) -> Result<String> {
    // It is found now, while it is still this program.
    installed::path();
    let mut home = home.clone();
    let mut answer = visit(&home, &tty, client, None);
    while let Ok(Visit::Moved(request)) = answer {
        let Move {
            to,
            folder,
            carried,
        } = request;
        let there = reach(&to, carried.ended.is_none().then_some(&folder))
            .and_then(|next| Ok((visit(&next, &tty, client, Some(carried.clone()))?, next)));
        answer = match there {
            Ok((visit, next)) => {
                home = next;
                Ok(visit)
            }
            Err(_) if let Some(ended) = &carried.ended => {
                let _ = tty.write(sys::LEAVE);
                Ok(Visit::Closed(format!("workspace {ended} ended")))
            }
            Err(error) => {
                let why = error.to_string();
                let back = CarriedState {
                    spot: None,
                    came_from: None,
                    failed_move: Some(FailedMove { workspace: to, why }),
                    ..carried
                };
                visit(&home, &tty, client, Some(back)).inspect_err(|_| drop(tty.write(sys::LEAVE)))
            }
        };
    }
    let home: Home = home.current();
    // A server that ends in order takes its folder away, perhaps before it has shown anything.
    let has_ended: bool = !home.folder.exists();
    match answer {
        Ok(Visit::Closed(reason)) => return Ok(reason),
        Ok(_) => drop(tty.write(sys::LEAVE)),
        Err(error) if has_ended && error.is(Code::WorkspaceNotFound) => {}
        Err(error) => return Err(error),
    }
    if has_ended {
        return Ok(format!("workspace {} ended", home.name));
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

/// How a window's stay in one workspace ended.
enum Visit {
    Closed(String),
    Moved(Move),
    Lost,
}

/// Finds a workspace that answers. Given a `folder`, it restores one that does not run, or starts
/// it there.
fn reach(name: &str, folder: Option<&OsStr>) -> Result<Home> {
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

fn visit(home: &Home, tty: &Tty, client: Client, carried: Option<CarriedState>) -> Result<Visit> {
    let failed = |error: io::Error| Error::unreachable(&home.control_socket(), &error);
    let no_color = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let request = Attach {
        depth: depth(),
        no_color,
        is_tmux: client == Client::StandIn,
        variables: WindowVariables::of_this_process(),
        carried,
        line_modes: tty.line_modes(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failed)?;
    let answer = runtime.block_on(async {
        // The handlers come first, so that no resize falls between them and the server's own look.
        let signals = SIGNALS.map(signal);
        let socket = control::open(home, Purpose::Attach(request), Some(tty.as_fd()))?;
        stay(socket.into_stream(), signals).await.map_err(failed)
    });
    match serde_json::from_slice(&answer?) {
        Ok(Answer::Closed(reason)) => Ok(Visit::Closed(reason)),
        Ok(Answer::Moved(request)) => Ok(Visit::Moved(request)),
        Ok(Answer::Refused(error)) => Err(error),
        _ => Ok(Visit::Lost),
    }
}

/// Waits for the server's one answer.
async fn stay(socket: UnixStream, signals: [io::Result<Signal>; 4]) -> io::Result<Vec<u8>> {
    socket.set_nonblocking(true)?;
    let (mut reader, mut writer) = tokio::net::UnixStream::from_std(socket)?.into_split();
    let [resize, hangup, terminate, interrupt] = signals;
    let (mut resize, mut hangup, mut terminate, mut interrupt) =
        (resize?, hangup?, terminate?, interrupt?);
    let pass_on_signals = async {
        loop {
            tokio::select! {
                _ = resize.recv() => drop(writer.write_all(&[RESIZED]).await),
                _ = hangup.recv() => break,
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        drop(writer);
        tokio::time::sleep(LEAVE_TIME).await;
    };
    let mut answer = Vec::new();
    tokio::select! {
        _ = reader.read_to_end(&mut answer) => {}
        () = pass_on_signals => {}
    }
    Ok(answer)
}
