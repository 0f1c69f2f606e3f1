//! Where a client runs, as the kernel tells it.

use super::Server;
use crate::protocol::{Origin, TerminalId};
use crate::sys::{self, Pid};

#[derive(Clone, Copy)]
pub struct Lineage {
    pub origin: Origin,
    /// It descends from this server, so it may not attach.
    pub is_inside: bool,
    /// The terminal that it may not send input to.
    pub runs_in: Option<TerminalId>,
}

impl Server {
    /// `None` if the process has gone, which leaves no telling where its connection is used from.
    pub(super) fn lineage(&self, pid: Pid) -> Option<Lineage> {
        let outside = Lineage {
            origin: Origin::Outside,
            is_inside: false,
            runs_in: None,
        };
        let mut ancestors = sys::ancestry(pid).peekable();
        if pid != 0 {
            ancestors.peek()?;
        }
        for process in ancestors.take_while(|process| process.started >= self.started) {
            if let Some(terminal) = self
                .terminals
                .values()
                .find(|terminal| terminal.child() == Some(process.session))
            {
                return Some(Lineage {
                    origin: Origin::Terminal(terminal.id),
                    is_inside: true,
                    runs_in: Some(terminal.id),
                });
            }
            if process.parent as u32 == std::process::id() {
                // It forked away and was adopted. Its environment can be forged, so that only ever restricts it.
                let named = |pid: Pid| {
                    sys::environment_variable(pid, "KEYWARD_TERMINAL")?
                        .parse()
                        .ok()
                };
                return Some(Lineage {
                    is_inside: true,
                    runs_in: named(process.pid).or_else(|| named(pid)),
                    ..outside
                });
            }
        }
        Some(outside)
    }
}
