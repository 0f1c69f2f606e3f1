//! What is known of a terminal at one moment, and what follows from it.

use super::Input;
use crate::protocol::{InputState, Reason};

/// All that makes a read fresh. The counters only ever grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub outputs: u64,
    pub person_inputs: u64,
    pub agent_inputs: u64,
    pub resizes: u64,
    /// The foreground process group.
    pub job: i32,
    /// The command that a marked shell is running, which may be many jobs in turn.
    pub command: Option<u64>,
    pub canonical: bool,
    pub echo: bool,
    pub paste: bool,
}

impl Stamp {
    /// Why `input`, chosen when the terminal was `earlier`, no longer fits it.
    pub fn objection(&self, earlier: &Self, input: &Input) -> Option<Reason> {
        let changed = if input.stops_a_job() {
            self.command != earlier.command || self.command.is_none() && self.job != earlier.job
        } else {
            !self.same_job_and_mode(earlier)
        };
        if self.person_inputs != earlier.person_inputs {
            Some(Reason::Typed)
        } else if self.agent_inputs != earlier.agent_inputs {
            Some(Reason::AgentInput)
        } else if self.outputs != earlier.outputs && !input.stops_a_job() {
            Some(Reason::Output)
        } else {
            (changed || self.resizes != earlier.resizes).then_some(Reason::Changed)
        }
    }

    pub fn same_job_and_mode(&self, other: &Self) -> bool {
        (self.job, self.canonical, self.echo, self.paste)
            == (other.job, other.canonical, other.echo, other.paste)
    }
}

/// Whether a thread of the foreground job waits on the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    Yes,
    No,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Snapshot {
    pub stamp: Stamp,
    /// Looked into only in canonical mode.
    pub waiting: Waiting,
    /// Ctrl-S has stopped output.
    pub stopped: bool,
    /// A multiplexer or relay has the alternate screen, and asks for pastes whatever runs behind it.
    pub relayed: bool,
    /// The program could read input now, or some is still on its way.
    pub unread: bool,
    pub person_draft: bool,
}

impl Snapshot {
    pub fn input(&self) -> InputState {
        let Stamp {
            canonical,
            echo,
            paste,
            ..
        } = self.stamp;
        if canonical && !echo {
            InputState::Secret
        } else if self.stopped || canonical && self.waiting == Waiting::No {
            InputState::Busy
        } else if canonical && self.waiting == Waiting::Yes {
            InputState::Line
        } else if !canonical && paste && !self.relayed {
            InputState::Paste
        } else {
            InputState::Keys
        }
    }
}

/// Whether a process of this name passes the terminal on to programs that keyward cannot see.
pub fn is_relay(process: &str) -> bool {
    const RELAYS: &str = "tmux tmate rmux zellij screen keyward byobu dtach abduco dvtm shpool herdr ssh slogin \
        autossh mosh et telnet tsh docker podman nerdctl kubectl oc lxc incus machinectl nsenter adb script asciinema \
        socat sudo su doas run0 session";
    let first_word = process
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    RELAYS
        .split(' ')
        .any(|relay| relay.eq_ignore_ascii_case(first_word))
}
