//! The workspace's server. One thread owns all state: tasks wait on descriptors and timers,
//! and do their work in `Shared::with`, which nothing can interrupt.

mod audit;
mod call;
mod commands;
mod connection;
mod control;
mod diagnostics;
mod frames;
mod lifecycle;
mod lines;
mod notices;
mod output;
mod panes;
mod peers;
mod permissions;
mod person;
mod requests;
mod sockets;
mod subscriptions;
mod terminal;
mod view;
mod window;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::Instant;

pub use lifecycle::{Plan, run};
use tokio::sync::Notify;

use crate::config::Config;
use crate::guard::{Arbiter, Grants, Ticket};
use crate::paths::Home;
use crate::term::Palette;
use crate::ui::Ui;
use crate::workspace::Workspace;

struct Server {
    me: Weak<RefCell<Server>>,
    home: Home,
    config: Config,
    /// Where terminals start when nothing says otherwise.
    folder: PathBuf,
    /// The values of `SESSION_VARIABLES` in the window that attached last.
    session: Vec<Option<OsString>>,
    palette: Palette,
    /// When the server's process started, as `Process::started` counts.
    started: u64,
    /// Milliseconds since 1970 at which it started or a window last left.
    last_used: i64,

    workspace: Workspace,
    terminals: terminal::Terminals,
    windows: Vec<window::Window>,
    ui: Ui,
    frames: frames::Frames,
    notices: notices::Notices,
    clipboard: String,
    last_key: Option<Instant>,

    grants: Grants,
    arbiter: Arbiter,
    hold_seconds: u64,
    /// How many holds have begun. A window says how far in this count it has drawn.
    holds_begun: u64,
    audit: audit::Audit,
    connections: BTreeMap<u64, connection::Connection>,
    calls: BTreeMap<Ticket, Rc<call::Call>>,
    /// The last number given to a window, connection, request or read.
    serial: u64,
    /// Sets this run's read ids apart from those of an earlier workspace of the same name.
    salt: u16,

    /// Wakes the task that runs `tick`.
    alarm: Rc<Notify>,
    ending: Rc<Notify>,
    has_ended: bool,
}

impl Server {
    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn shared(&self) -> Shared {
        Shared(self.me.upgrade().expect("the server lives in an Rc"))
    }
}

#[derive(Clone)]
struct Shared(Rc<RefCell<Server>>);

impl Shared {
    /// Runs `work`, then brings sizes and windows up to date with it.
    fn with<T>(&self, work: impl FnOnce(&mut Server) -> T) -> T {
        let server = &mut *self.0.borrow_mut();
        let result = work(server);
        server.refresh();
        result
    }

    fn look<T>(&self, look: impl FnOnce(&Server) -> T) -> T {
        look(&self.0.borrow())
    }
}

/// Sleeps until `deadline`, or for ever if there is none.
async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
