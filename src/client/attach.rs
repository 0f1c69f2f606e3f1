//! A window's client. It hands its tty to the server, passes on resizes,
//! and restores the tty if the server could not.

use std::env;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::paths::Home;
use crate::protocol::control::{Answer, Attach, Depth, Purpose, RESIZED, SESSION_VARIABLES};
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

/// The tty on standard input.
pub fn own_tty() -> Result<Tty> {
    let open = || {
        // Opened afresh, it does not share its non-blocking flag with the shell. Under `su` only a copy can be had.
        let path = rustix::termios::ttyname(io::stdin(), Vec::new());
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

/// Shows the workspace until the window leaves it, and says why it did.
pub fn attach(home: &Home, tty: Tty) -> Result<String> {
    let failed = |error: io::Error| Error::unreachable(&home.control_socket(), &error);
    let no_color = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let request = Attach {
        depth: depth(),
        no_color,
        session: SESSION_VARIABLES.iter().map(env::var_os).collect(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(failed)?;
    let answer = runtime.block_on(async {
        // The handlers come first, so that no resize falls between them and the server's own look.
        let signals = SIGNALS.map(signal);
        let (socket, _) = super::control::open(home, Purpose::Attach(request), Some(tty.as_fd()))?;
        stay(socket, signals).await.map_err(failed)
    });
    match serde_json::from_slice(&answer?) {
        Ok(Answer::Closed(reason)) => Ok(reason),
        Ok(Answer::Refused(error)) => Err(error),
        _ => {
            let _ = tty.write(sys::LEAVE);
            let error = Error::new(
                Code::WorkspaceNotFound,
                format!("lost the server of workspace {}", home.name),
            );
            Err(error.resolve(format!(
                "It was killed or it failed; see {}.",
                crate::paths::diagnostic_file().display()
            )))
        }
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
