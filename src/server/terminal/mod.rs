//! One terminal: its PTY, its emulator, and what the guard knows of it.

pub mod launch;
mod observe;
mod outbox;
mod send;

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

pub use observe::Moment;
pub use outbox::Receipt;
pub use send::Outgoing;
use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

use crate::geometry::Size;
use crate::guard::{Draft, Queue, Reads, Stamp};
use crate::protocol::{AgentId, TerminalId};
use crate::sys::{Exit, Pid, Pty};
use crate::term::Term;
use crate::text::Utf8Stream;
use crate::ui::Terms;
use crate::ui::view::Attention;

/// Line editors answer a key in up to this many writes.
pub const ECHO_WRITES: u8 = 3;

pub struct Owner {
    pub agent: AgentId,
    pub size: Size,
    pub taken_over: bool,
}

pub struct Terminal {
    pub id: TerminalId,
    pub term: Term,
    /// Gone once the child has exited or the terminal is closed.
    pub pty: Option<Rc<AsyncFd<Pty>>>,
    pub exit: Option<Exit>,
    /// Someone closed it. It stays only until the requests on it are answered.
    pub closed: bool,
    pub stream: Utf8Stream,
    pub outbox: outbox::Outbox,
    /// Wakes the task that reads the PTY.
    pub wake: Rc<Notify>,
    /// Wakes the requests that wait on this terminal.
    pub changed: Rc<Notify>,

    /// Only the counters and the job last signalled are kept up; `stamp()` fills in the rest.
    pub counts: Stamp,
    pub stopped: bool,
    pub last_activity: Instant,
    pub draft: Draft,
    pub queue: Queue,
    pub reads: Reads<Moment>,
    /// The latest Enters, whoever pressed them, oldest first.
    pub enters: VecDeque<Moment>,
    pub owner: Option<Owner>,
    pub private: bool,

    pub shell: String,
    /// keyward's own scripts were loaded into its shell.
    pub has_scripts: bool,
    pub created_at: jiff::Timestamp,
    pub name: Option<String>,
    /// The foreground program and its folder, as last looked up, and when to look again.
    pub program: String,
    pub folder: PathBuf,
    pub look_again: Option<Instant>,
    /// The open synchronized update, and when it times out.
    pub update: Option<(u64, Instant)>,
    pub attention: Option<Attention>,
    pub flash: Option<(String, Instant)>,
    /// What the program was last told of focus.
    pub has_focus: bool,
    /// How many more pieces of output the person is waiting for: the first prompt, or the echo of a key.
    pub echoes_due: u8,
}

impl Terminal {
    fn new(id: TerminalId, term: Term, pty: AsyncFd<Pty>, shell: String, folder: PathBuf) -> Self {
        Self {
            id,
            term,
            pty: Some(Rc::new(pty)),
            exit: None,
            closed: false,
            stream: Utf8Stream::default(),
            outbox: outbox::Outbox::default(),
            wake: Rc::default(),
            changed: Rc::default(),
            counts: Stamp::default(),
            stopped: false,
            last_activity: Instant::now(),
            draft: Draft::default(),
            queue: Queue::default(),
            reads: Reads::default(),
            enters: VecDeque::new(),
            owner: None,
            private: false,
            program: crate::shell::base_name(&shell).to_owned(),
            shell,
            has_scripts: false,
            created_at: jiff::Timestamp::now(),
            name: None,
            folder,
            look_again: None,
            update: None,
            attention: None,
            flash: None,
            has_focus: false,
            echoes_due: ECHO_WRITES,
        }
    }

    pub fn pty(&self) -> Option<&Pty> {
        self.pty.as_ref().map(|pty| pty.get_ref())
    }

    pub fn child(&self) -> Option<Pid> {
        self.pty().map(|pty| pty.child)
    }

    /// The owner, unless the person has taken the terminal over.
    pub fn driver(&self) -> Option<&AgentId> {
        self.owner
            .as_ref()
            .filter(|owner| !owner.taken_over)
            .map(|owner| &owner.agent)
    }

    pub fn is_owned_by(&self, agent: &AgentId) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| owner.agent == *agent)
    }

    /// Once its pane is gone the person cannot make it private, so it is left only to those who read it before.
    pub fn is_hidden_from(&self, agent: &AgentId) -> bool {
        self.private || self.exit.is_some() && self.owner.is_none() && !self.reads.knows(agent)
    }

    /// Whether it has a pane. One that nobody owns loses it when its child exits.
    pub fn is_open(&self) -> bool {
        !self.closed && (self.exit.is_none() || self.owner.is_some())
    }
}

#[derive(Default)]
pub struct Terminals {
    all: BTreeMap<TerminalId, Box<Terminal>>,
    pub last_id: u32,
}

impl Terminals {
    /// A terminal that is known to be there: it has a pane, a task, or a request in flight.
    pub fn at(&mut self, id: TerminalId) -> &mut Terminal {
        self.all
            .get_mut(&id)
            .expect("a terminal outlives all that refers to it")
    }
}

impl Deref for Terminals {
    type Target = BTreeMap<TerminalId, Box<Terminal>>;

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl DerefMut for Terminals {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.all
    }
}

impl Terms for Terminals {
    fn term(&mut self, id: TerminalId) -> Option<&mut Term> {
        self.all.get_mut(&id).map(|terminal| &mut terminal.term)
    }
}
