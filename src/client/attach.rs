//! A window's client. It takes the tty to this machine's workspaces and to other hosts, and restores it
//! if no server could.

use std::env;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::rc::Rc;

use rustix::fs::{Mode, OFlags};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use super::control;
use super::travel::{self, Departure, Nudge, Traveller};
use crate::hosts::{Hosts, Return};
use crate::installed;
use crate::paths::{Address, Home};
use crate::protocol::control::{CarriedState, Depth, FailedMove, Looks};
use crate::protocol::{Code, Error, Result};
use crate::sys::{self, Tty};
use crate::text;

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

/// Where a window is to go first.
pub enum Start {
    Here(Home),
    Far(Address),
}

/// Shows the workspace, and any that the window moves on to, until it leaves. Says why it did.
pub fn attach(start: Start, tty: Tty, client: Client) -> Result<String> {
    // It is found now, while it is still this program.
    installed::path();
    let failed = |error: io::Error| Error::new(Code::WorkspaceUnreachable, error.to_string());
    let no_color: bool = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let looks = Looks {
        depth: depth(),
        no_color,
    };
    travel::runtime().map_err(failed)?.block_on(async {
        // The handlers come first, so that no resize falls between them and the server's own look.
        let traveller = Traveller::new(
            Rc::new(tty),
            looks,
            client == Client::StandIn,
            nudges().map_err(failed)?,
        );
        let mut window = Window {
            traveller,
            hosts: Hosts::new(client == Client::Keyward),
        };
        match start {
            Start::Here(home) => window.go_on(home, None).await,
            Start::Far(address) => {
                let _ = window.traveller.tty().write(sys::ENTER);
                let latest = || Some(control::latest().ok()??.0);
                match window
                    .visit(address, CarriedState::default(), latest, false)
                    .await
                {
                    Ok((home, carried)) => window.go_on(home, Some(carried)).await,
                    Err(end) => end,
                }
            }
        }
    })
}

fn nudges() -> io::Result<mpsc::UnboundedReceiver<Nudge>> {
    let (sender, receiver) = mpsc::unbounded_channel();
    for (kind, nudge) in [
        (SignalKind::window_change(), Nudge::Resized),
        (SignalKind::hangup(), Nudge::End),
        (SignalKind::terminate(), Nudge::End),
        (SignalKind::interrupt(), Nudge::End),
    ] {
        let (mut signals, sender) = (signal(kind)?, sender.clone());
        tokio::task::spawn_local(async move {
            while signals.recv().await.is_some() && sender.send(nudge).is_ok() {}
        });
    }
    Ok(receiver)
}

struct Window {
    traveller: Traveller,
    hosts: Hosts,
}

impl Window {
    async fn go_on(&mut self, mut home: Home, mut carried: Option<CarriedState>) -> Result<String> {
        loop {
            let request = match self
                .traveller
                .travel(&mut home, carried, |home| self.hosts.follow(home))
                .await?
            {
                Departure::Closed(reason) => return Ok(reason),
                Departure::Away(request) => request,
            };
            let address: Address = Address::parse(&request.to).unwrap_or_default();
            let same = || {
                travel::reach(&home.current().name, None)
                    .ok()
                    .or_else(|| Some(control::latest().ok()??.0))
            };
            (home, carried) = match self.visit(address, request.carried, same, true).await {
                Ok((home, carried)) => (home, Some(carried)),
                Err(end) => return end,
            };
        }
    }

    /// Gives where the window comes back to and what it brings, or else how the client is to end.
    async fn visit(
        &mut self,
        address: Address,
        carried: CarriedState,
        find_home: impl FnOnce() -> Option<Home>,
        has_left_home: bool,
    ) -> std::result::Result<(Home, CarriedState), Result<String>> {
        let mut back = CarriedState {
            has_sidebar: carried.has_sidebar,
            ..CarriedState::default()
        };
        let workspace: String = address.to_string();
        let outcome: Result<Return> = self.stay_on(address, carried).await;
        // Only the person's own key brings the keyboard back. Otherwise they may be typing for the host.
        let mut interrupt = |why: String| {
            back.interruption = Some(text::fit(&why, 50));
            back.failed_move = Some(FailedMove {
                workspace: workspace.clone(),
                why,
            });
        };
        let (may_go_home, end): (bool, Result<String>) = match outcome {
            Ok(Return::Detached(address)) => (false, Ok(format!("detached from {address}"))),
            Ok(Return::Back(address, input)) => {
                (back.came_from, back.input) = (Some(address.to_string()), input);
                (true, Ok(format!("left {address}")))
            }
            Ok(Return::SentBack(address, why)) => {
                interrupt(why.clone());
                back.came_from = Some(address.to_string());
                (has_left_home, Ok(why))
            }
            Ok(Return::Failed(why)) => {
                interrupt(why.clone());
                let advice =
                    "Check that the host's command in `[hosts]` can run `keyward -V` there.";
                (
                    has_left_home,
                    Err(Error::new(Code::WorkspaceUnreachable, why).resolve(advice)),
                )
            }
            Err(error) => {
                interrupt(error.to_string());
                (has_left_home, Err(error))
            }
        };
        match may_go_home.then(find_home).flatten() {
            Some(home) => Ok((home, back)),
            None => {
                let _ = self.traveller.tty().write(sys::LEAVE);
                Err(end)
            }
        }
    }

    async fn stay_on(&mut self, address: Address, carried: CarriedState) -> Result<Return> {
        let mut answer = self.hosts.visit(
            address.clone(),
            (self.traveller.tty().clone(), self.traveller.looks()),
            carried,
        )?;
        loop {
            tokio::select! {
                answer = &mut answer => return Ok(answer.unwrap_or(Return::Detached(address))),
                nudge = self.traveller.next_nudge() => match nudge {
                    Nudge::Resized => self.hosts.note_resize(),
                    Nudge::End => return Ok(Return::Detached(address)),
                },
            }
        }
    }
}
