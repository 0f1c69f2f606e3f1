//! Finds the daemon that started a process. Some hosts of agents run the tools and hooks of all their
//! terminals in one, and then neither ancestry nor inherited variables say where a call comes from.
//! A workspace's server is a daemon too, and a window below one is not the person's.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::guard;
use crate::paths::Home;
use crate::sys::{self, Pid, Process};

/// A program that has left its terminal, and has `/dev/null` for its input and output. A command that
/// an agent runs in a session of its own is none, since the agent takes its output.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    pid: Pid,
    program: String,
}

impl Daemon {
    /// The nearest above the first process of an `ancestry`, unless that is a workspace's server, which knows its terminals.
    pub fn above(ancestry: &[Process]) -> Option<Self> {
        let process: &Process = &ancestry[daemons_in(ancestry).next()?];
        (!is_server(process)).then(|| Self {
            pid: process.pid,
            program: first_word(&process.name).to_owned(),
        })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    /// Whether `process` runs the same program, as the daemon's clients do.
    pub fn may_serve(&self, process: &Process) -> bool {
        first_word(&process.name) == self.program
    }
}

/// A keyward terminal that a process runs inside, by its ancestry and whatever its environment says.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enclosure {
    server: Pid,
    session: Pid,
}

impl Enclosure {
    /// The nearest.
    pub fn of(pid: Pid) -> Option<Self> {
        let line: Vec<Process> = sys::ancestry(pid).collect();
        let at: usize = daemons_in(&line).find(|&at| is_server(&line[at]))?;
        Some(Self {
            server: line[at].pid,
            session: line[at - 1].session,
        })
    }

    /// Whether it is the terminal that `pid` is on, and no PTY inside that.
    pub fn is_terminal_of(self, pid: Pid) -> bool {
        Process::find(pid).is_some_and(|process| process.session == self.session)
    }

    /// That of a window's client, for a server that was started in `starter`. Workspaces that have a
    /// runtime folder to themselves, as tests do, take no notice of the terminal that they all run in.
    pub fn of_window(client: Pid, starter: Option<Self>) -> Option<Self> {
        let own = Self::of(client)?;
        let is_its = |home: &Home| {
            let socket = sys::connect(&home.control_socket(), Duration::from_millis(10));
            socket
                .and_then(|socket| sys::peer(&socket))
                .is_ok_and(|pid| pid == own.server)
        };
        let is_apart = Some(own) == starter && !Home::all().unwrap_or_default().iter().any(is_its);
        (!is_apart).then_some(own)
    }
}

/// A server that the stand-in started has the name `tmux`.
fn is_server(process: &Process) -> bool {
    let file = sys::program_of(process.pid).unwrap_or_default();
    [&process.name, &file]
        .into_iter()
        .any(|name| first_word(name) == "keyward")
}

/// Their places in an `ancestry`, above its first process.
pub fn daemons_in(ancestry: &[Process]) -> impl Iterator<Item = usize> {
    (1..ancestry.len()).filter(|&at| {
        let (process, parent) = (&ancestry[at], ancestry.get(at + 1));
        // A shell's output is `/dev/null` for as long as a loop or a group is redirected there.
        !process.has_terminal
            && !guard::is_shell(&process.name)
            && parent.is_none_or(|parent| parent.session != process.session)
            && sys::has_null_stdio(process.pid)
    })
}

/// Names such as `tmux: server` and `codex-x86_64` begin with their program's.
fn first_word(name: &str) -> &str {
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.find(|word| !word.is_empty()).unwrap_or(name)
}
