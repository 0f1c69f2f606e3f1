//! What is known of a terminal at one moment, and what follows from it. Modes outlive the program
//! that set them, so none is believed without the job and the screen to bear it out.

use super::draft::Draft;
use super::piece::Input;
use crate::guard::guess::prompts::{asks_for_secret, is_bare_field, is_prompt, is_question};
use crate::guard::guess::screen::{Caret, Screen, unframed};
use crate::protocol::status::{Blocker, State};
use crate::protocol::{InputState, Reason};

/// A menu or dialog has its question within this many lines of its end.
const MENU_LINES: usize = 10;

/// How often each thing has happened in a terminal. They only ever grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub outputs: u64,
    pub person_inputs: u64,
    pub agent_inputs: u64,
    /// Resizes, and reports of a question that printed nothing.
    pub changes: u64,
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
            !now.has_job_and_mode_of(&then) || now.command != then.command
        };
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

/// What can be known of a terminal without looking into its job.
#[derive(Clone, Debug, Default)]
pub struct Look {
    pub setting: Setting,
    pub screen: Screen,
}

/// Whether a thread of the foreground job waits on the terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Waiting {
    Yes,
    No,
    #[default]
    Unknown,
}

/// What the kernel says of the foreground job.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub name: String,
    pub waiting: Waiting,
    /// It passes the terminal on to programs that keyward cannot see.
    pub is_relay: bool,
    /// What reads the terminal is a shell.
    pub is_shell: bool,
    /// It is this job that turned paste mode on, and not one that has gone.
    pub asked_for_pastes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub look: Look,
    pub job: Job,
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
    /// What the program says of itself. That can refuse input, and never releases any.
    pub reported: Option<(State, Option<Blocker>)>,
}

/// What the screen asks.
pub struct Question<'a> {
    /// Empty if they may not be quoted.
    pub words: &'a str,
    pub is_secret: bool,
}

impl Evidence {
    /// What the terminal would do with text. The first case that fits decides.
    pub(in crate::guard) fn input(&self, draft: &Draft) -> InputState {
        let Look { setting, screen } = &self.look;
        let is_direct = !screen.alternate
            && !self.job.is_shell
            && !self.job.is_relay
            && screen.marked.is_none();
        let says_so = self.reported == Some((State::Blocked, Some(Blocker::Auth)));
        if setting.canonical && !setting.echo || says_so || self.follows_request_for_secret(draft) {
            InputState::Secret
        } else if self.stopped
            || self.job.waiting == Waiting::No
            || self.is_unseen() && self.asks_nothing(draft)
        {
            InputState::Busy
        } else if setting.canonical && self.job.waiting == Waiting::Yes {
            InputState::Line
        } else if self.takes_pastes_on(draft) && (screen.at_prompt() || is_direct) {
            InputState::Paste
        } else {
            InputState::Keys
        }
    }

    /// Whether what reads the terminal now would take a paste as one. A shell leaves the mode on
    /// while it asks whether to list its completions, and takes any byte for the answer.
    pub(in crate::guard) fn takes_pastes_on(&self, draft: &Draft) -> bool {
        self.takes_pastes() && !draft.has_keys_led_away(&self.look.screen)
    }

    fn takes_pastes(&self) -> bool {
        let setting = self.look.setting;
        // A line editor does its own echo, and a shell's `read -n` leaves that to the kernel.
        setting.paste && self.job.asked_for_pastes && !setting.canonical && !setting.echo
    }

    /// Whether the program that would get the input cannot be looked into.
    pub fn is_unseen(&self) -> bool {
        self.job.waiting == Waiting::Unknown || self.job.is_relay
    }

    fn asks_nothing(&self, draft: &Draft) -> bool {
        let screen = &self.look.screen;
        if !screen.is_line_blank() {
            false
        } else if screen.alternate {
            // A multiplexer keeps its modes on whatever runs inside it.
            draft.awaits_next_prompt(&self.look)
        } else {
            !self.takes_pastes() && !self.shows_menu()
        }
    }

    /// Whether the job has asked for keys one by one. A relay does that whatever runs behind it.
    fn wants_keys(&self) -> bool {
        !self.look.setting.canonical && !self.job.is_relay
    }

    /// Such a menu hides the cursor, and leaves it on an empty row below the choices.
    fn shows_menu(&self) -> bool {
        let screen = &self.look.screen;
        self.wants_keys() && screen.caret != Caret::Cursor && menu_question(screen).is_some()
    }

    fn follows_request_for_secret(&self, draft: &Draft) -> bool {
        let screen = &self.look.screen;
        if screen.marked.is_some() {
            return false;
        }
        // What has been typed at a prompt is no part of it.
        let typed_at = draft.origin().filter(|origin| {
            origin.line == screen.line && screen.before.starts_with(&origin.before)
        });
        let prompt = &typed_at.unwrap_or(screen).before;
        let is_on_own_line = is_bare_field(prompt)
            && self.job.waiting != Waiting::No
            && !draft.follows_enter(screen);
        asks_for_secret(prompt) || is_on_own_line && asks_for_secret(screen.label_above())
    }

    /// The question at the caret. An editor's screen and the prompt of a shell or REPL are none.
    pub fn question(&self) -> Option<Question<'_>> {
        let Look { setting, screen } = &self.look;
        let is_secret = self.input(&Draft::default()) == InputState::Secret;
        let is_read_as_line = setting.canonical && self.job.waiting == Waiting::Yes;
        let line = if is_secret {
            Some(screen.before.as_str())
        } else if screen.caret != Caret::Cursor || screen.is_in_box() {
            menu_question(screen)
        } else {
            let asks = is_question(&screen.before) || is_read_as_line && !screen.is_line_blank();
            (asks && !screen.alternate && !is_prompt(&screen.before)).then_some(&*screen.before)
        }?;
        let words = if screen.is_confidential {
            ""
        } else {
            unframed(line)
        };
        Some(Question { words, is_secret })
    }

    /// Whether there is evidence that the job waits for an answer. `has_asked_again` says that it has
    /// turned paste mode on since it was last given a line.
    pub fn awaits_answer(&self, has_asked_again: bool) -> bool {
        let Look { setting, screen } = &self.look;
        match self.reported {
            Some((State::Working, _)) => return false,
            Some((State::Blocked, _)) if !self.unread => return true,
            _ => {}
        }
        if self.job.waiting == Waiting::No || self.unread {
            return false;
        }
        // A shell that is still at its marked prompt after an Enter wants the rest of the command.
        !self.is_unseen()
            || self.wants_keys() && (screen.alternate || screen.marked.is_some())
            || self.shows_menu()
            || setting.canonical && !setting.echo
            || self.takes_pastes() && has_asked_again
            || screen.caret == Caret::Drawn
            || is_question(&screen.before)
    }
}

fn menu_question(screen: &Screen) -> Option<&str> {
    let lines = screen.above.lines().chain([screen.before.as_str()]);
    let mut last = lines.rev().take(MENU_LINES);
    last.find(|line| unframed(line).ends_with('?') || line.starts_with("? "))
}

/// Whether a process of this name passes the terminal on to programs that keyward cannot see.
pub fn is_relay(process: &str) -> bool {
    const RELAYS: &str = "zellij dtach abduco dvtm shpool herdr \
        ssh slogin sshpass autossh dbclient mosh et telnet rlogin tsh nc ncat netcat socat picocom \
        minicom cu tio docker podman nerdctl ctr crictl kubectl oc lxc incus machinectl virsh qemu \
        nsenter adb script asciinema sudo su doas run session";
    is_one_of(RELAYS, process) || hands_over(process)
}

/// Whether a relay of this name gives the terminal to its server, so that nothing in the job reads it.
pub fn hands_over(process: &str) -> bool {
    is_one_of("tmux tmate rmux screen keyward byobu", process)
}

pub fn is_shell(process: &str) -> bool {
    const SHELLS: &str = "sh ash dash bash rbash zsh fish ksh mksh oksh yash csh tcsh busybox nu \
        elvish xonsh osh ysh pwsh";
    is_one_of(SHELLS, process)
}

/// A name counts by its first word, as in `tmux: client`, `mosh-client` and `-zsh`.
fn is_one_of(names: &str, process: &str) -> bool {
    let mut words = process.split(|c: char| !c.is_ascii_alphabetic());
    let first = words.find(|word| !word.is_empty()).unwrap_or_default();
    names
        .split(' ')
        .any(|name| name.eq_ignore_ascii_case(first))
}
