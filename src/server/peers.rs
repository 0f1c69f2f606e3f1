//! Where a client runs, as the kernel tells it.

use crate::agents::Lineage;
use crate::protocol::{Origin, TerminalId};
use crate::sys::{self, Pid};
use crate::terminals::Terminals;

const OUTSIDE: Lineage = Lineage {
    origin: Origin::Outside,
    is_inside: false,
    runs_in: None,
};

/// `None` if the process has gone, which leaves no telling where its connection is used from.
/// `server_started` is as `Process::started` counts.
pub fn lineage(pid: Pid, terminals: &Terminals, server_started: u64) -> Option<Lineage> {
    let mut ancestors = sys::ancestry(pid).peekable();
    if pid != 0 {
        ancestors.peek()?;
    }
    for process in ancestors.take_while(|process| process.started >= server_started) {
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
        if process.parent as u32 == std::process::id() {
            // It forked away and was adopted. Its environment can be forged, so that only ever restricts it.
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

fn named_terminal(pid: Pid) -> Option<TerminalId> {
    sys::environment_variable(pid, "KEYWARD_TERMINAL")?
        .parse()
        .ok()
}
