//! What is known of a terminal: from the kernel, a marked prompt, the program's own report and its
//! modes. None of it is read from the screen's text, and only this can release input.

use serde::{Deserialize, Serialize};

use super::job::{Job, Waiting};
use super::piece::Input;
use crate::protocol::status::{Blocker, State};
use crate::protocol::{InputState, Reason};

/// How often each thing has happened in a terminal. They only ever grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Counts {
    pub outputs: u64,
    pub person_inputs: u64,
    pub agent_inputs: u64,
    /// Resizes, and reports of a question that printed nothing.
    pub changes: u64,
}

impl Counts {
    pub fn inputs(self) -> u64 {
        self.person_inputs + self.agent_inputs
    }
}

/// A terminal's job and modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// The foreground process group.
    pub job: i32,
    /// The command that a marked shell is running, which may be many jobs in turn.
    pub command: Option<u64>,
    pub canonical: bool,
    pub echo: bool,
    pub paste: bool,
    /// The alternate screen is in use.
    pub alternate: bool,
    pub prompt: Option<MarkedPrompt>,
}

/// A shell's marked prompt, with that shell or the relay to it in the foreground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkedPrompt {
    pub serial: u64,
    /// Enter was pressed here, and no command has started.
    pub entered: bool,
}

impl Setting {
    /// Whether a marked shell waits for a command, with none entered yet.
    pub fn at_prompt(&self) -> bool {
        self.prompt.is_some_and(|prompt| !prompt.entered)
    }

    /// Whether paste mode is on, and the kernel does not collect lines.
    pub(super) fn is_in_paste_mode(&self) -> bool {
        self.paste && !self.canonical
    }

    pub(super) fn is_same_job(&self, other: Self) -> bool {
        (self.job, self.command) == (other.job, other.command)
    }
}

/// All that makes a read fresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::guard) struct Stamp {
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
            Setting {
                prompt: then.prompt,
                ..now
            } != then
        };
        // The terminal has no job once its program has gone, which is known before it is reaped.
        if now.job <= 0 {
            return Some(Reason::Exited);
        }
        let (now, then) = (self.counts, earlier.counts);
        if now.person_inputs != then.person_inputs {
            Some(Reason::Typed)
        } else if now.agent_inputs != then.agent_inputs {
            Some(Reason::AgentInput)
        } else if now.outputs != then.outputs && !input.stops_a_job() {
            Some(Reason::Output)
        } else if is_changed || now.changes != then.changes {
            Some(Reason::Changed)
        } else {
            None
        }
    }
}

/// What the program says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub state: State,
    pub blocker: Option<Blocker>,
    /// It came after the last Enter or Ctrl-C.
    pub is_new: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Known {
    pub setting: Setting,
    pub job: Job,
    pub report: Option<Report>,
    /// Paste mode came on after the last Enter.
    pub is_paste_new: bool,
    /// Ctrl-S has stopped output, or the terminal has ended.
    pub stopped: bool,
    /// The program could read input now, or some is still on its way.
    pub unread: bool,
    /// Some input has yet to be taken by the kernel.
    pub backlog: bool,
    /// The screen is the one from before a synchronized update that is still open.
    pub mid_update: bool,
    /// After all this was gathered, the PTY had no more output, and the same job and modes.
    pub drained: bool,
    /// A window has input from the person that has yet to be acted on.
    pub person_is_typing: bool,
    /// The machine has been suspended since the request began.
    pub slept: bool,
}

/// Proof that the job waits for input. Only `Known` gives one.
#[derive(Clone, Copy, Debug)]
pub(in crate::guard) struct Waits(());

/// Proof that a line editor waits, and would take a paste as text. Only `Known` gives one.
#[derive(Clone, Copy, Debug)]
pub(in crate::guard) struct EditsLine(());

impl Known {
    /// Whether the program that would get the input cannot be looked into.
    pub fn is_unseen(&self) -> bool {
        self.job.waiting == Waiting::Unknown || self.job.is_relay
    }

    pub(super) fn is_working(&self) -> bool {
        self.report
            .is_some_and(|report| report.state == State::Working)
    }

    /// Whether the job itself has asked for pastes. Modes outlive the program that set them.
    pub(in crate::guard) fn takes_pastes(&self) -> bool {
        let setting = self.setting;
        // A line editor does its own echo, and a shell's `read -n` leaves that to the kernel.
        setting.is_in_paste_mode() && self.job.asked_for_pastes && !setting.echo
    }

    pub(in crate::guard) fn waits(&self) -> Option<Waits> {
        let says_so =
            |report: Report| report.is_new && matches!(report.state, State::Blocked | State::Idle);
        // A multiplexer keeps paste mode on whatever runs inside it.
        let has_asked_anew = self.takes_pastes() && self.is_paste_new && !self.setting.alternate;
        let waits = !self.is_unseen()
            || self.setting.at_prompt()
            || self.report.is_some_and(says_so)
            || has_asked_anew;
        (waits && !self.stopped && self.job.waiting != Waiting::No).then_some(Waits(()))
    }

    pub(in crate::guard) fn edits_line(&self) -> Option<EditsLine> {
        let (job, setting) = (&self.job, self.setting);
        let is_direct =
            !setting.alternate && !job.is_shell && !job.is_relay && setting.prompt.is_none();
        self.waits()?;
        (self.takes_pastes() && (setting.at_prompt() || is_direct)).then_some(EditsLine(()))
    }

    /// What the terminal would do with text, as far as is known. The first case that fits decides.
    pub(super) fn input(&self) -> InputState {
        let is_auth = |report: Report| {
            (report.state, report.blocker) == (State::Blocked, Some(Blocker::Auth))
        };
        if self.setting.canonical && !self.setting.echo || self.report.is_some_and(is_auth) {
            InputState::Secret
        } else if self.stopped || self.job.waiting == Waiting::No {
            InputState::Busy
        } else if self.setting.canonical && !self.is_unseen() {
            InputState::Line
        } else if self.edits_line().is_some() {
            InputState::Paste
        } else {
            InputState::Keys
        }
    }
}
