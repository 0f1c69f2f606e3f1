//! The new server's side of a restart or a crash. A later release must take the same arguments:
//! `take-state` alone says whether it could take the state on its standard input,
//! `take-state DESCRIPTOR` takes it, and `take-state DESCRIPTOR SIGNAL` does so after a crash.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};
use std::time::{Duration, Instant};

use tokio::task::spawn_local;

use super::state::{Awaited, Caller, State};
use super::{Busy, MAX_CRASHES, owing};
use crate::config::Config;
use crate::installed;
use crate::persist::Store;
use crate::protocol::audit::Event;
use crate::protocol::control::{Answer, VERSION};
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::server::claim::Claim;
use crate::server::{
    Server, Shared, attach, connection, control, lifecycle, output, requests, scripting,
};
use crate::stand_in::pipes::Pipes;
use crate::sys::{Descriptor, Inherited};
use crate::terminals::{Launcher, Terminal, Terminals};
use crate::workspace::command::Command;

pub const VERB: &str = "take-state";
pub(super) const TAKES: &str = "takes";
pub(super) const REFUSES: &str = "refuses";
/// How long programs get to notice a size, before they are told the right one.
const REDRAW_TIME: Duration = Duration::from_millis(100);

fn read(file: impl io::Read) -> std::result::Result<(State, Config), String> {
    let state: State = State::read(file)?;
    let config: Config = Config::from_state(&state.config, Command::check_binding)?;
    Ok((state, config))
}

/// Gives the exit status.
pub fn take_state(program: OsString, arguments: &[OsString]) -> u8 {
    let mut words = arguments
        .iter()
        .map(|word| word.to_string_lossy().into_owned());
    let Some(descriptor) = words
        .next()
        .and_then(|number| number.parse().ok())
        .map(Descriptor)
    else {
        let answer: String = match read(io::stdin()) {
            Ok(_) => format!("{TAKES} {VERSION}"),
            Err(why) => format!("{REFUSES} {why}"),
        };
        crate::cli::print(&answer);
        return 0;
    };
    let mut inherited = Inherited::all();
    installed::inherit(program.into());
    let file = inherited
        .take::<File>(descriptor)
        .and_then(|mut file| file.rewind().map(|()| file));
    let Ok((state, config)) = file.map_err(|error| error.to_string()).and_then(read) else {
        return 1;
    };
    state.manner.adopt();
    let (name, crash) = (state.claim.name().to_owned(), words.next());
    lifecycle::run_with(
        &name,
        || resume(state, config, crash, inherited),
        |outcome| {
            if let Err(error) = outcome {
                tracing::error!("the state could not be taken: {error}");
            }
        },
    );
    0
}

/// `crash` is the signal that ended the last server, if one did.
fn resume(
    state: State,
    config: Config,
    crash: Option<String>,
    mut inherited: Inherited,
) -> Result<(Shared, Vec<String>)> {
    let claim = Claim::from_state(state.claim, &mut inherited)
        .map_err(|error| Error::new(Code::WorkspaceUnreachable, error.to_string()))?;
    let launcher = Launcher::from_state(state.launcher, claim.home().clone(), &config);
    let shared: Shared = lifecycle::assemble(claim, config, launcher, state.folder);
    let connections = shared.with(|server| {
        server.guard.take_state(state.guard);
        server.workspace = state.workspace;
        server.terminals = Terminals::from_state(state.terminals, &mut inherited);
        (server.enclosure, server.starter) = (state.enclosure, state.starter);
        (server.created_at, server.last_used) = (state.created_at, state.last_used);
        (server.offers, server.handover.crashes) = (state.offers, state.crashes);
        server.saver.take_sightings(state.sightings);
        if !server.guard.is_lent() {
            server.saver.begin(Store::of(&server.home), Instant::now());
        }
        let ids: Vec<TerminalId> = server.terminals.iter().map(Terminal::id).collect();
        for &id in &ids {
            server.alarm.set_by(server.terminals[id].deadline());
            spawn_local(output::follow(server.shared(), id));
            requests::watch_unread_text(server, id);
        }
        attach::resume(server, state.windows, &mut inherited, crash.is_some());
        match &crash {
            Some(signal) => {
                server.handover.known_build = state.known_build;
                server.recover(signal, ids);
            }
            None => {
                tracing::info!("restarted as keyward {VERSION}");
                server
                    .windows
                    .notices()
                    .tell(format!("restarted as keyward {VERSION}"));
            }
        }
        server.lay_out();
        let passing = state.passing?;
        server.pipes = Pipes::from_state(passing.pipes, &mut inherited);
        server.notifier = passing.notifier;
        server.clipboard.set_text(passing.clipboard);
        Some(server.agents.take_state(passing.agents, &mut inherited))
    });
    for open in connections.into_iter().flatten() {
        spawn_local(connection::serve_open(shared.clone(), open));
    }
    for caller in state
        .callers
        .into_iter()
        .filter(|caller| crash.is_none() || caller.awaits != Awaited::Restart)
    {
        if let Ok(socket) = inherited.take_socket(caller.socket) {
            let busy: Busy = shared.look(|server| server.handover.busy());
            spawn_local(answer(shared.clone(), caller, socket, busy));
        }
    }
    Ok((shared, Vec::new()))
}

async fn answer(shared: Shared, caller: Caller, socket: tokio::net::UnixStream, _: Busy) {
    let answer: Answer = match caller.awaits {
        Awaited::Popup(id) => {
            Answer::Exited(owing(&shared, caller, scripting::await_exit(&shared, id)).await)
        }
        Awaited::Restart => Answer::Restarted(VERSION.to_owned()),
    };
    control::answer(&shared, socket, Ok(answer)).await;
}

impl Server {
    fn recover(&mut self, signal: &str, ids: Vec<TerminalId>) {
        let crashes: &mut Vec<jiff::Timestamp> = &mut self.handover.crashes;
        crashes.push(jiff::Timestamp::now());
        crashes.drain(..crashes.len().saturating_sub(MAX_CRASHES));
        let news = format!("keyward crashed ({signal}) and recovered, without grants or history");
        self.windows.notices().set_pinned(news.clone());
        self.warn(news);
        self.log_aside(Event::Crash {
            signal: signal.to_owned(),
        });
        for &id in &ids {
            self.guard
                .doubt_line(id, &self.terminals[id].look(), Instant::now());
            self.terminals[id].misstate_size(true);
        }
        let (shared, busy) = (self.shared(), self.handover.busy());
        spawn_local(async move {
            tokio::time::sleep(REDRAW_TIME).await;
            shared.look(|server| {
                server
                    .terminals
                    .iter()
                    .for_each(|terminal| terminal.misstate_size(false))
            });
            drop(busy);
        });
    }
}
