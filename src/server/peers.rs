//! Where a client runs, as the kernel tells it.

use std::path::Path;

use super::Server;
use crate::agents::{Call, Lineage};
use crate::daemon::Daemon;
use crate::paths::Home;
use crate::protocol::{Code, Error, Origin, Result, TerminalId};
use crate::sys::{self, Pid, Process};

/// `None` if the process has gone, which leaves no telling where its connection is used from.
pub fn lineage(pid: Pid, server: &Server) -> Option<Lineage> {
    let ancestry: Vec<Process> = sys::ancestry(pid).collect();
    let daemon =
        Daemon::above(&ancestry).filter(|daemon| daemon.pid() as u32 != std::process::id());
    let (origin, runs_in) = match trace(pid, &ancestry, server)? {
        // The terminal that happened to start the daemon is no more this caller's than any other.
        (Origin::Terminal(_) | Origin::Stray, _) if daemon.is_some() => (Origin::Stray, None),
        (Origin::Outside, _)
            if server.guard.is_lent()
                && server
                    .starter
                    .as_ref()
                    .is_some_and(|starter| starter.includes(&ancestry)) =>
        {
            (Origin::Starter, None)
        }
        traced => traced,
    };
    Some(Lineage {
        origin,
        is_inside: !matches!(origin, Origin::Outside | Origin::Starter),
        runs_in,
        daemon,
    })
}

/// The origin that its ancestry gives, and the terminal that it came from.
fn trace(pid: Pid, ancestry: &[Process], server: &Server) -> Option<(Origin, Option<TerminalId>)> {
    let terminals = &server.terminals;
    if pid != 0 {
        ancestry.first()?;
    }
    for process in ancestry
        .iter()
        .take_while(|process| process.started >= server.started)
    {
        match terminals.led_by(process.session) {
            Some(id) if terminals[id].is_stray() => return Some((Origin::Stray, Some(id))),
            Some(id) => return Some((Origin::Terminal(id), Some(id))),
            None => {}
        }
        let is_marked = || names_workspace(process.pid, server) || names_workspace(pid, server);
        if sys::has_forked_away(process, is_marked) {
            // Its environment can be forged, so that only ever restricts it.
            let runs_in = named_terminal(process.pid).or_else(|| named_terminal(pid));
            return Some((Origin::Stray, runs_in));
        }
    }
    Some((Origin::Outside, None))
}

/// Refuses input to a terminal that may be the caller's own, for all that its daemon lets be known.
pub fn refuse_served(server: &Server, call: &Call, id: TerminalId) -> Result<()> {
    let daemon = server.agents.daemon_of(call);
    let Some(daemon) = daemon.filter(|daemon| server.terminals[id].may_be_served_by(daemon)) else {
        return Ok(());
    };
    let (agent, program) = (call.agent(), crate::text::label(daemon.program()));
    let message = format!(
        "{agent} runs under a daemon of {program}, which terminal {id} runs too, so that may be its own"
    );
    Err(Error::new(Code::OwnTerminal, message).resolve(
        "Use another terminal, or ask the person to start you without the daemon, as by `codex --no-daemon`.",
    ))
}

/// An agent outside may name the socket too, but only a terminal's programs are told of both.
fn names_workspace(pid: Pid, server: &Server) -> bool {
    let socket = sys::environment_variable(pid, "KEYWARD_SOCKET");
    socket.is_some_and(|socket| Home::around(Path::new(&socket)).as_ref() == Some(&server.home))
        && named_terminal(pid).is_some()
}

fn named_terminal(pid: Pid) -> Option<TerminalId> {
    sys::environment_variable(pid, "KEYWARD_TERMINAL")?
        .parse()
        .ok()
}
