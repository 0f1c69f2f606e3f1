//! The workspace's server, which wires the guard, the terminals, the windows and the agents
//! together. One thread owns them all: tasks wait on descriptors and timers, and do their work in
//! `Shared::with`, which nothing can interrupt.

mod alarm;
mod aside;
mod attach;
mod attention;
mod claim;
mod commands;
mod connection;
mod control;
mod diagnostics;
mod facts;
mod frames;
mod lifecycle;
mod links;
mod moving;
mod opening;
mod output;
mod panes;
mod peers;
mod permissions;
mod person;
mod record;
mod renaming;
mod requests;
mod restart;
mod saving;
mod scripting;
mod sizing;
mod sockets;
mod stand_in;
mod tidying;

mod watching;
mod worktrees;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

pub use claim::clear_remains;
pub use diagnostics::explain_death;
pub use lifecycle::{Plan, TmuxSession, run};

pub use restart::{VERB as TAKE_STATE, take_state};
use tokio::sync::Notify;

use crate::agents::{Agents, Audit, Roster};
use crate::attention::{Notifier, Published};
use crate::config::Config;
use crate::daemon::Enclosure;
use crate::guard::Guard;
use crate::links::Neighbours;
use crate::paths::Home;
use crate::persist::{Offers, Saver};
use crate::protocol::TerminalId;
use crate::stand_in::pipes::Pipes;
use crate::starter::Starter;
use crate::terminals::{Launcher, Terminals};
use crate::windows::{Clipboard, Outlets, Windows};
use crate::workspace::Workspace;
use crate::worktrees::Exits;

struct Server {
    guard: Guard,
    workspace: Workspace,
    terminals: Terminals,
    launcher: Launcher,
    windows: Windows,
    agents: Agents,
    roster: Roster,
    audit: Audit,
    neighbours: Neighbours,
    published: Published,
    notifier: Notifier,
    git_exits: Exits,
    saver: Saver,
    offers: Offers,
    pipes: Pipes,
    /// The held terminals whose tabs have yet to get their window's size.
    spared: BTreeSet<TerminalId>,

    me: Weak<RefCell<Server>>,
    home: Home,
    claim: claim::Claim,
    config: Config,
    /// Where terminals start when nothing says otherwise.
    folder: PathBuf,
    /// When the server's process started, as `Process::started` counts.
    started: u64,
    /// The keyward terminal that it was started in, if any.
    enclosure: Option<Enclosure>,
    /// Who started it through the stand-in for tmux.
    starter: Option<Starter>,
    created_at: jiff::Timestamp,
    /// When it started, or a window last left.
    last_used: jiff::Timestamp,
    clipboard: Clipboard,
    alarm: alarm::Alarm,
    handover: restart::Handover,
    renaming: Rc<Notify>,
    ending: Rc<Notify>,
    has_ended: bool,
}

#[derive(Clone)]
struct Shared(Rc<RefCell<Server>>);

impl Server {
    fn shared(&self) -> Shared {
        Shared(self.me.upgrade().expect("the server lives in an Rc"))
    }

    fn with_clipboard(&mut self, work: impl FnOnce(&mut Clipboard, &mut Outlets<'_>)) {
        let mut outlets = Outlets {
            config: &self.config,
            launcher: &self.launcher,
            windows: &mut self.windows,
        };
        work(&mut self.clipboard, &mut outlets);
    }
}

impl Shared {
    /// Runs `work`, then wakes the requests and draws the windows that it concerned.
    fn with<T>(&self, work: impl FnOnce(&mut Server) -> T) -> T {
        let server = &mut *self.0.borrow_mut();
        let result = work(server);
        server.refresh();
        result
    }

    /// Waits for the workspace to end.
    async fn ended(&self) {
        let ending = self.look(|server| server.ending.clone());
        if !self.look(|server| server.has_ended) {
            ending.notified().await;
        }
    }

    fn look<T>(&self, look: impl FnOnce(&Server) -> T) -> T {
        look(&self.0.borrow())
    }
}
