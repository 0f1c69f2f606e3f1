//! Other machines. A window's client runs each host's command, which reaches keyward's far end there.
//! Over that one stream it carries a link between each far workspace and the workspace that the
//! window is in, and carries the window itself when the person goes there.
//!
//! The far end is trusted with nothing. `distrust` and `drawing` are all that its words pass through.

mod carrier;
pub mod distrust;
pub mod drawing;
mod guest;
mod host;
mod keys;
mod listing;
mod login;
pub mod wire;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use carrier::{Carrier, Heard};
use guest::Guest;
pub use guest::Return;
use host::{Host, Order};
use tokio::sync::{mpsc, oneshot};

use crate::config::Config;
use crate::daemon::Enclosure;
use crate::paths::{self, Address, Home};
use crate::protocol::control::{CarriedState, Looks};
use crate::protocol::{Code, Error, Result};
use crate::sys::{Pid, Tty};
use crate::text;
use crate::ui::Keymap;
use crate::workspace::command::Command;

/// The hosts of one window. Each has a task, which ends when its sender goes.
pub struct Hosts {
    config: Config,
    tasks: BTreeMap<String, mpsc::UnboundedSender<Order>>,
    /// A window that could be an agent's must confirm no hold anywhere.
    may_link: bool,
}

impl Hosts {
    pub fn new(is_persons: bool) -> Self {
        Self {
            config: Config::default(),
            tasks: BTreeMap::new(),
            may_link: is_persons,
        }
    }

    /// Links to the hosts that the config file has now. If that cannot be read, they stay as they are.
    fn review(&mut self) -> Result<()> {
        let config: Config = Config::load(&paths::config_file(), Command::check_binding)
            .map_err(|why| Error::new(Code::ConfigInvalid, why))?;
        self.tasks
            .retain(|name, _| config.hosts.get(name) == self.config.hosts.get(name));
        self.config = config;
        let own = std::process::id() as Pid;
        let is_nested = || Enclosure::of_window(own, Enclosure::of(own)).is_some();
        if !self.config.hosts.is_empty() && (!self.may_link || is_nested()) {
            let error = Error::new(
                Code::PermissionDenied,
                "only the person's own window can go to another machine",
            );
            return Err(error.resolve(
                "Use `:workspace HOST:NAME`, or attach from a terminal outside keyward.",
            ));
        }
        for (name, command) in &self.config.hosts {
            self.tasks
                .entry(name.clone())
                .or_insert_with(|| Host::start(name.clone(), command.clone()));
        }
        Ok(())
    }

    /// The window is going to this workspace of this machine.
    pub fn follow(&mut self, home: &Home) {
        let _ = self.review();
        for task in self.tasks.values() {
            let _ = task.send(Order::Near(home.clone()));
        }
    }

    /// Takes the window to a host. The answer comes when it leaves there.
    pub fn visit(
        &mut self,
        address: Address,
        (tty, looks): (Rc<Tty>, Looks),
        carried: CarriedState,
    ) -> Result<oneshot::Receiver<Return>> {
        self.review()?;
        let Some(chosen) = self.tasks.get(&address.host) else {
            let hint: String =
                text::suggestion(&address.host, self.tasks.keys().map(String::as_str));
            let message = format!("there is no host `{}`{hint}", text::label(&address.host));
            return Err(Error::new(Code::WorkspaceNotFound, message)
                .resolve("Add it to `[hosts]` in the config file."));
        };
        for (_, task) in self.tasks.iter().filter(|(name, _)| **name != address.host) {
            let _ = task.send(Order::Elsewhere);
        }
        let (done, answer) = oneshot::channel();
        let guest = Guest::new(
            address,
            (tty, looks),
            carried,
            Keymap::new(&self.config),
            done,
        )
        .map_err(|error| Error::new(Code::WorkspaceUnreachable, error.to_string()))?;
        let _ = chosen.send(Order::Visit(Box::new(guest)));
        Ok(answer)
    }

    pub fn note_resize(&self) {
        for task in self.tasks.values() {
            let _ = task.send(Order::Resize);
        }
    }
}
