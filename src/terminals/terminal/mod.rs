//! One terminal: its PTY, its emulator, and its life from start to exit.

mod commands;
mod disclosed;
mod intake;
mod job;
mod label;
mod observe;
mod outbox;
mod pace;
mod resuming;
mod send;
mod shape;
mod state;
mod status;
mod stretches;
mod told;
mod turn;
mod work;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

pub use commands::Command;
pub use disclosed::{Form, Scope};
pub use intake::{Intake, Output};
pub use job::Rigor;
pub use outbox::Receipt;
pub use send::Enter;
pub use state::{Detail, TerminalState};
pub use stretches::Stretch;
pub use told::Given;
pub use work::{Task, Work};

use super::launch::Started;
use super::resume::Token;
use crate::geometry::Size;
use crate::per_agent::PerAgent;
use crate::protocol::TerminalId;
use crate::protocol::outline::Keep;
use crate::sys::{Exit, Pid, Pty};
use crate::term::Term;
use crate::workspace::command::Variable;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Pane {
    Open,
    /// Its program exited, and it stays readable for a while.
    Lost,
    /// Someone closed it. It stays only until the requests on it are answered.
    Closed,
}

pub struct Terminal {
    id: TerminalId,
    term: Term,
    /// Gone once the child has exited or the terminal is closed.
    pty: Option<Rc<AsyncFd<Pty>>>,
    exit: Option<Exit>,
    pane: Pane,
    /// With none, its tab or its workspace decides.
    keep: Option<Keep>,
    /// A script waits for its exit status.
    is_awaited: bool,
    /// The command that it was started with. Empty for the person's shell.
    launched_as: Vec<String>,
    /// Those that it was started with, besides the workspace's.
    variables: Vec<Variable>,
    launched_in: PathBuf,
    token: Token,
    resumes: Vec<resuming::Record>,
    /// A stray started it, so what runs in it is stray too.
    is_stray: bool,
    reader: intake::Reader,
    outbox: outbox::Outbox,
    enters: send::Enters,
    commands: commands::Commands,
    jobs: job::Jobs,
    label: label::Label,
    sources: status::StatusSources,
    turns: turn::Turns,
    told: PerAgent<told::Told>,
    stretches: stretches::Stretches,
    /// The size that its owner asked for.
    asked_size: Option<Size>,
    /// When it last printed or was typed into.
    last_activity: Instant,
    /// What the program was last told of focus.
    has_focus: bool,
    /// Wakes the task that reads the PTY.
    wake: Rc<Notify>,
    /// Wakes the requests that wait on this terminal.
    changed: Rc<Notify>,
}

impl Terminal {
    pub(super) fn new(id: TerminalId, mut term: Term, started: Started) -> Self {
        term.marks.expect_shell(started.pty.get_ref().child);
        Self {
            id,
            term,
            pty: Some(Rc::new(started.pty)),
            exit: None,
            pane: Pane::Open,
            keep: None,
            is_awaited: false,
            launched_as: started.command,
            variables: started.variables,
            launched_in: started.folder.clone(),
            token: started.token,
            resumes: Vec::new(),
            is_stray: false,
            reader: intake::Reader::default(),
            outbox: outbox::Outbox::default(),
            enters: send::Enters::default(),
            label: label::Label::new(started.program, started.folder, started.has_scripts),
            commands: commands::Commands::default(),
            jobs: job::Jobs::default(),
            sources: status::StatusSources::default(),
            turns: Default::default(),
            told: Default::default(),
            stretches: Default::default(),
            asked_size: None,
            last_activity: Instant::now(),
            has_focus: false,
            wake: Rc::default(),
            changed: Rc::default(),
        }
    }

    pub fn id(&self) -> TerminalId {
        self.id
    }

    pub fn launched_as(&self) -> &[String] {
        &self.launched_as
    }

    pub fn is_stray(&self) -> bool {
        self.is_stray
    }

    pub fn mark_stray(&mut self) {
        self.is_stray = true;
    }

    pub(super) fn term(&self) -> &Term {
        &self.term
    }

    pub(super) fn term_mut(&mut self) -> &mut Term {
        &mut self.term
    }

    fn pty(&self) -> Option<&Pty> {
        self.pty.as_ref().map(|pty| pty.get_ref())
    }

    pub fn tty_name(&self) -> Option<String> {
        self.pty()?.name()
    }

    pub fn child(&self) -> Option<Pid> {
        self.pty().map(|pty| pty.child)
    }

    /// What the task that reads the PTY waits on: the descriptor, and a call to look again.
    pub fn readiness(&self) -> Option<(Rc<AsyncFd<Pty>>, Rc<Notify>)> {
        Some((self.pty.clone()?, self.wake.clone()))
    }

    pub fn wake_reader(&self) {
        self.wake.notify_one();
    }

    /// Wakes those who wait whenever the terminal prints, takes input or ends.
    pub fn changes(&self) -> Rc<Notify> {
        self.changed.clone()
    }

    pub fn last_activity(&self) -> Instant {
        self.last_activity
    }

    pub fn exit(&self) -> Option<&Exit> {
        self.exit.as_ref()
    }

    pub fn has_pane(&self) -> bool {
        self.pane == Pane::Open
    }

    pub fn is_closed(&self) -> bool {
        self.pane == Pane::Closed
    }

    /// Lets go of the PTY, which hangs up on whatever is still there and sends it nothing.
    pub fn end(&mut self, exit: Exit) {
        self.exit.get_or_insert(exit);
        self.pty = None;
        self.outbox = outbox::Outbox::default();
        self.term.end_update();
        self.wake.notify_one();
        self.changed.notify_waiters();
    }

    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    pub fn mark_awaited(&mut self) {
        self.is_awaited = true;
    }

    pub fn keep(&self) -> Option<Keep> {
        self.keep
    }

    pub fn set_keep(&mut self, keep: Option<Keep>) {
        self.keep = keep;
    }

    pub fn lose_pane(&mut self) {
        self.pane = Pane::Lost;
    }

    pub fn close(&mut self) {
        self.pane = Pane::Closed;
    }

    pub fn asked_size(&self) -> Option<Size> {
        self.asked_size
    }

    pub fn ask_for_size(&mut self, size: Size) {
        self.asked_size = Some(size);
    }

    /// Says whether the size changed.
    pub fn resize(&mut self, size: Size) -> bool {
        let size = size.drawable();
        if self.term.size() == size {
            return false;
        }
        self.term.resize(size);
        self.resize_pty(size);
        true
    }

    fn resize_pty(&self, size: Size) {
        if let Some(pty) = self.pty() {
            pty.resize(size, self.term.palette.cell_size.unwrap_or_default());
        }
    }

    /// When it next has something to do without being asked.
    pub fn deadline(&self) -> Option<Instant> {
        self.label
            .deadline()
            .into_iter()
            .chain(self.reader.deadline())
            .chain(self.sources.deadline())
            .min()
    }
}
