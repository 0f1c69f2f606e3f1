//! What is known of a terminal at one moment, and what follows from it.

use super::Input;
use crate::geometry::{Point, Position};
use crate::protocol::{InputState, Reason};

/// How often each thing has happened in a terminal. They only ever grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub outputs: u64,
    pub person_inputs: u64,
    pub agent_inputs: u64,
    pub resizes: u64,
}

/// A terminal's job and modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    /// The foreground process group.
    pub job: i32,
    /// The command that a marked shell is running, which may be many jobs in turn.
    pub command: Option<u64>,
    pub canonical: bool,
    pub echo: bool,
    pub paste: bool,
}

impl Setting {
    pub fn has_job_and_mode_of(&self, other: &Self) -> bool {
        Self {
            command: other.command,
            ..*self
        } == *other
    }
}

/// All that makes a read fresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    pub counts: Counts,
    pub setting: Setting,
}

impl Stamp {
    /// Why `input`, chosen when the terminal was `earlier`, no longer fits it.
    pub fn objection(&self, earlier: &Self, input: &Input) -> Option<Reason> {
        let (now, then) = (self.setting, earlier.setting);
        let is_changed = if input.stops_a_job() {
            now.command != then.command || now.command.is_none() && now.job != then.job
        } else {
            !now.has_job_and_mode_of(&then)
        };
        let (now, then) = (self.counts, earlier.counts);
        if now.person_inputs != then.person_inputs {
            Some(Reason::Typed)
        } else if now.agent_inputs != then.agent_inputs {
            Some(Reason::AgentInput)
        } else if now.outputs != then.outputs && !input.stops_a_job() {
            Some(Reason::Output)
        } else if is_changed || now.resizes != then.resizes {
            Some(Reason::Changed)
        } else {
            None
        }
    }
}

/// The line that the cursor is on, as the screen shows it.
pub struct Screen {
    pub text: String,
    pub cursor: (Position, Point),
    /// A marked shell waits for a command, with none entered yet.
    pub at_prompt: bool,
    /// At a marked shell prompt, whether nothing stands after the prompt.
    pub prompt_is_empty: Option<bool>,
    /// Text stands between a marked prompt and the cursor.
    pub has_text_at_prompt: bool,
    /// How many marked prompts there have been, and how many commands.
    pub marks: (u64, u64),
}

/// What can be known of a terminal without looking into its job.
pub struct Look {
    pub setting: Setting,
    pub screen: Screen,
}

/// Whether a thread of the foreground job waits on the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    Yes,
    No,
    Unknown,
}

pub struct Evidence {
    pub look: Look,
    /// Looked into only in canonical mode.
    pub waiting: Waiting,
    /// Ctrl-S has stopped output.
    pub stopped: bool,
    /// A multiplexer or relay has the alternate screen, and asks for pastes whatever runs behind it.
    pub relayed: bool,
    /// The program could read input now, or some is still on its way.
    pub unread: bool,
    /// Some input has yet to be taken by the kernel.
    pub backlog: bool,
    /// The screen is the one from before a synchronized update that is still open.
    pub mid_update: bool,
    /// A run's text stands before the cursor.
    pub is_echoed: bool,
    /// A window has input from the person that has yet to be acted on.
    pub person_is_typing: bool,
    /// The machine has been suspended since the errand began.
    pub slept: bool,
}

impl Evidence {
    pub(super) fn input(&self) -> InputState {
        let Setting {
            canonical,
            echo,
            paste,
            ..
        } = self.look.setting;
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
