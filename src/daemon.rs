//! Finds the daemon that started a process. Some hosts of agents run the tools and hooks of all their
//! terminals in one, and then neither ancestry nor inherited variables say where a call comes from.

use crate::guard;
use crate::sys::{self, Pid, Process};

/// A program that has left its terminal, and has `/dev/null` for its input and output. A command that
/// an agent runs in a session of its own is none, since the agent takes its output.
#[derive(Clone)]
pub struct Daemon {
    pid: Pid,
    program: String,
}

impl Daemon {
    /// The nearest above `pid`, unless that is a workspace's server, which knows its terminals.
    pub fn above(pid: Pid) -> Option<Self> {
        let process = sys::ancestry(pid).skip(1).find(is_daemon)?;
        // A server that the stand-in started has the name `tmux`.
        let file = sys::program_of(process.pid).unwrap_or_default();
        let program = first_word(&process.name).to_owned();
        let is_server = program == "keyward" || first_word(&file) == "keyward";
        (!is_server).then_some(Self {
            pid: process.pid,
            program,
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

fn is_daemon(process: &Process) -> bool {
    let began_session =
        || Process::find(process.parent).is_none_or(|parent| parent.session != process.session);
    // A shell's output is `/dev/null` for as long as a loop or a group is redirected there.
    !process.has_terminal
        && !guard::is_shell(&process.name)
        && began_session()
        && sys::has_null_stdio(process.pid)
}

/// Names such as `tmux: server` and `codex-x86_64` begin with their program's.
fn first_word(name: &str) -> &str {
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.find(|word| !word.is_empty()).unwrap_or(name)
}
