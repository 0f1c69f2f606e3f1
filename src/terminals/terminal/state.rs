//! A terminal as a restart carries it. After a crash there is only what changes seldom enough to be
//! kept ready: its PTY, its names and its modes.

use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{
    Pane, Terminal, commands, intake, job, label, outbox, resuming, send, status, told, turn,
};
use crate::geometry::Size;
use crate::per_agent::PerAgent;
use crate::protocol::TerminalId;
use crate::protocol::outline::Keep;
use crate::sys::{self, Exit, Inherited, Pty, PtyState};
use crate::term::{self, Mode, Term};
use crate::terminals::resume::Token;
use crate::workspace::command::Variable;

/// The private modes that a program sets once, and so would not set again as it redraws.
const LASTING_MODES: [(Mode, u16); 12] = [
    (Mode::APP_CURSOR, 1),
    (Mode::MOUSE_PRESS, 9),
    (Mode::APP_KEYPAD, 66),
    (Mode::MOUSE_CLICK, 1000),
    (Mode::MOUSE_DRAG, 1002),
    (Mode::MOUSE_MOTION, 1003),
    (Mode::FOCUS, 1004),
    (Mode::MOUSE_UTF8, 1005),
    (Mode::MOUSE_SGR, 1006),
    (Mode::MOUSE_URXVT, 1015),
    (Mode::PASTE, 2004),
    (Mode::THEME_REPORTS, 2031),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// For a restart.
    Whole,
    /// For a crash.
    Lasting,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TerminalState {
    id: TerminalId,
    pty: Option<PtyState>,
    exit: Option<Exit>,
    pane: Pane,
    keep: Option<Keep>,
    is_awaited: bool,
    launched_as: Vec<String>,
    #[serde(with = "crate::paths::as_bytes")]
    launched_in: PathBuf,
    variables: Vec<Variable>,
    token: Token,
    resumes: Vec<resuming::Record>,
    is_stray: bool,
    label: label::Label,
    asked_size: Option<Size>,
    has_focus: bool,
    contents: Contents,
}

#[derive(Serialize, Deserialize)]
enum Contents {
    Whole(Box<Whole>),
    /// An empty screen, and the sequences that give it its modes.
    Blank {
        size: Size,
        modes: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Whole {
    term: term::State,
    output: intake::Unfed,
    input: Vec<serde_bytes::ByteBuf>,
    enters: send::Enters,
    commands: commands::Commands,
    jobs: job::Jobs,
    sources: status::StatusSources,
    turns: turn::Turns,
    told: PerAgent<told::Told>,
    #[serde(with = "crate::age")]
    last_activity: Instant,
}

impl Terminal {
    pub(in crate::terminals) fn state_for(&self, detail: Detail) -> TerminalState {
        TerminalState {
            id: self.id,
            pty: self.pty().map(Pty::state),
            exit: self.exit.clone(),
            pane: self.pane,
            keep: self.keep,
            is_awaited: self.is_awaited,
            launched_as: self.launched_as.clone(),
            launched_in: self.launched_in.clone(),
            variables: self.variables.clone(),
            token: self.token.clone(),
            resumes: self.resumes.clone(),
            is_stray: self.is_stray,
            label: self.label.clone(),
            asked_size: self.asked_size,
            has_focus: self.has_focus,
            contents: match detail {
                Detail::Whole => Contents::Whole(Box::new(self.whole())),
                Detail::Lasting => Contents::Blank {
                    size: self.size(),
                    modes: self.lasting_modes(),
                },
            },
        }
    }

    fn whole(&self) -> Whole {
        Whole {
            term: self.term.state(),
            output: self.reader.unfed(),
            input: self.outbox.unwritten(),
            enters: self.enters.clone(),
            commands: self.commands.clone(),
            jobs: self.jobs.lasting(),
            sources: self.sources.clone(),
            turns: self.turns.clone(),
            told: self.told.clone(),
            last_activity: self.last_activity,
        }
    }

    fn lasting_modes(&self) -> String {
        let modes = self.modes();
        let mut sequences = String::from(if self.is_alternate() {
            "\x1b[?1049h"
        } else {
            ""
        });
        for (_, number) in LASTING_MODES.iter().filter(|(mode, _)| modes.has(*mode)) {
            sequences += &format!("\x1b[?{number}h");
        }
        sequences
            + &format!(
                "\x1b[>4;{}m\x1b[={}u",
                modes.modify_other_keys,
                modes.kitty()
            )
    }

    /// A terminal whose PTY did not come along has ended.
    pub(in crate::terminals) fn from_state(
        state: TerminalState,
        history_lines: usize,
        inherited: &mut Inherited,
    ) -> Self {
        let adopt = |pty: PtyState| -> io::Result<_> {
            sys::register(Pty::adopt(pty, inherited)?, sys::BOTH_WAYS)
        };
        let pty = state.pty.map(adopt).and_then(Result::ok).map(Rc::new);
        let mut terminal = Self {
            id: state.id,
            term: Term::new(Size::default(), 0),
            exit: state.exit.or(pty.is_none().then(Exit::hung_up)),
            pty,
            pane: state.pane,
            keep: state.keep,
            is_awaited: state.is_awaited,
            launched_as: state.launched_as,
            launched_in: state.launched_in,
            variables: state.variables,
            token: state.token,
            resumes: state.resumes,
            is_stray: state.is_stray,
            reader: Default::default(),
            outbox: Default::default(),
            enters: Default::default(),
            commands: Default::default(),
            jobs: Default::default(),
            label: state.label,
            sources: Default::default(),
            turns: Default::default(),
            told: Default::default(),
            stretches: Default::default(),
            asked_size: state.asked_size,
            last_activity: Instant::now(),
            has_focus: state.has_focus,
            wake: Rc::default(),
            changed: Rc::default(),
        };
        terminal.label.look_again_soon(Instant::now());
        match state.contents {
            Contents::Whole(whole) => terminal.take_whole(*whole),
            Contents::Blank { size, modes } => {
                terminal.term = Term::new(size, history_lines);
                terminal
                    .term
                    .marks
                    .expect_shell(terminal.child().unwrap_or_default());
                terminal.term.feed(&modes);
                terminal.term.take_events();
            }
        }
        terminal
    }

    fn take_whole(&mut self, whole: Whole) {
        self.term = Term::from_state(whole.term);
        self.reader = intake::Reader::with(whole.output, self.term.open_update());
        self.outbox = outbox::Outbox::with(whole.input);
        (self.enters, self.commands, self.jobs) = (whole.enters, whole.commands, whole.jobs);
        (self.sources, self.turns, self.told) = (whole.sources, whole.turns, whole.told);
        self.last_activity = whole.last_activity;
        self.sources.look_soon(Instant::now());
    }

    /// Tells the program of a size that is one column less, or of the right one again. A program
    /// redraws only for a size that has changed.
    pub fn misstate_size(&self, is_wrong: bool) {
        let size = Size::new(self.size().columns - u16::from(is_wrong), self.size().rows);
        self.resize_pty(size);
    }
}
