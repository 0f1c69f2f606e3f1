//! Who started a session through the stand-in for tmux. Each of its calls is a new process, often in
//! a shell or on a PTY of its own, so a caller is known by the terminal that all of them run under.

use serde::{Deserialize, Serialize};

use crate::daemon::daemons_in;
use crate::sys::{self, Pid, Process};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Starter {
    /// The outermost process above the call that has a terminal or, if none has, the outermost.
    root: Pid,
    root_started: u64,
    has_terminal: bool,
    /// `KEYWARD_AGENT`, by which agents in one terminal can set themselves apart.
    name: Option<String>,
    /// The call's own session, and when the call started.
    session: Pid,
    called: u64,
}

/// A process and those above it, up to the first daemon. What runs under a daemon, such as a
/// workspace's server, is not of the terminal that started the daemon.
fn line_in(ancestry: &[Process]) -> &[Process] {
    daemons_in(ancestry)
        .next()
        .map_or(ancestry, |daemon| &ancestry[..=daemon])
}

fn name_of(pid: Pid) -> Option<String> {
    sys::environment_variable(pid, "KEYWARD_AGENT").filter(|name| !name.is_empty())
}

impl Starter {
    pub fn of_this_process() -> Option<Self> {
        let ancestry: Vec<Process> = sys::ancestry(std::process::id() as Pid).collect();
        let (call, above) = line_in(&ancestry).split_first()?;
        // A PTY that was opened for this one call says nothing of the next.
        let is_lasting = |process: &&Process| {
            process.has_terminal && !(call.group == call.session && process.session == call.session)
        };
        let root: &Process = (above.iter().rfind(is_lasting))
            .or(above.iter().rfind(|process| process.pid != 1))
            // The first process of the system adopts every orphan, so it counts only for a call of its own session.
            .or(above.last().filter(|first| first.session == call.session))
            .unwrap_or(call);
        Some(Self {
            root: root.pid,
            root_started: root.started,
            has_terminal: root.has_terminal,
            name: name_of(call.pid),
            session: call.session,
            called: call.started,
        })
    }

    /// The same for each of the starter's calls, and for no other caller's.
    pub fn key(&self) -> String {
        format!(
            "{}-{}-{}",
            self.root,
            self.root_started,
            self.name.as_deref().unwrap_or_default()
        )
    }

    /// Whether it includes the first process of an `ancestry`.
    pub fn includes(&self, ancestry: &[Process]) -> bool {
        let is_under_root = |process: &Process| {
            process.pid == self.root || self.has_terminal && process.session == self.root
        };
        Process::find(self.root).is_some_and(|root| root.started == self.root_started)
            && line_in(ancestry).iter().any(is_under_root)
            && name_of(ancestry[0].pid) == self.name
    }

    /// Whether the starter has opened a PTY just to run this client on, as a program does that
    /// drives a session. A person's terminal has a shell, which runs each job in a group of its own.
    pub fn has_opened_terminal_for(&self, client: Pid) -> bool {
        let ancestry: Vec<Process> = sys::ancestry(client).collect();
        let line: &[Process] = line_in(&ancestry);
        let Some(own) = line.first().filter(|own| own.group == own.session) else {
            return false;
        };
        // With no terminal to go by, the root may be a whole desktop, whose new windows are the person's.
        let opener: Option<&Process> = line.iter().find(|process| process.session != own.session);
        let is_known: bool =
            self.has_terminal || opener.is_some_and(|opener| opener.started <= self.called);
        own.session != self.session && is_known && self.includes(&ancestry)
    }
}
