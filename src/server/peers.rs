//! Where a client runs, as the kernel tells it.

use super::Server;
use crate::agents::Lineage;
use crate::protocol::{Origin, TerminalId};
use crate::sys::{self, Pid};

const OUTSIDE: Lineage = Lineage {
    origin: Origin::Outside,
    is_inside: false,
    runs_in: None,
};

/// `None` if the process has gone, which leaves no telling where its connection is used from.
pub fn lineage(pid: Pid, server: &Server) -> Option<Lineage> {
    let terminals = &server.terminals;
    let mut ancestors = sys::ancestry(pid).peekable();
    if pid != 0 {
        ancestors.peek()?;
    }
    for process in ancestors.take_while(|process| process.started >= server.started) {
        if let Some(id) = terminals.led_by(process.session) {
            return Some(Lineage {
                origin: if terminals[id].is_stray() {
                    Origin::Stray
                } else {
                    Origin::Terminal(id)
                },
                is_inside: true,
                runs_in: Some(id),
            });
        }
        let is_marked = || names_workspace(process.pid, server) || names_workspace(pid, server);
        if sys::has_forked_away(&process, is_marked) {
            // Its environment can be forged, so that only ever restricts it.
            let runs_in = named_terminal(process.pid).or_else(|| named_terminal(pid));
            return Some(Lineage {
                origin: Origin::Stray,
                is_inside: true,
                runs_in,
            });
        }
    }
    Some(OUTSIDE)
}

/// An agent outside may name the socket too, but only a terminal's programs are told of both.
fn names_workspace(pid: Pid, server: &Server) -> bool {
    let socket = sys::environment_variable(pid, "KEYWARD_SOCKET");
    socket.is_some_and(|socket| server.home.agent_socket().as_os_str() == socket.as_str())
        && named_terminal(pid).is_some()
}

fn named_terminal(pid: Pid) -> Option<TerminalId> {
    sys::environment_variable(pid, "KEYWARD_TERMINAL")?
        .parse()
        .ok()
}
