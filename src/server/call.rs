//! A request in flight: how it waits, and how it is stopped.

use std::cell::Cell;
use std::time::Instant;

use serde_json::Value;
use tokio::sync::Notify;

use super::terminal::Terminal;
use super::{Server, Shared, sleep_until};
use crate::guard::{Disturbance, Grantee, Ticket};
use crate::protocol::{AgentId, Reason, TerminalId};

pub struct Call {
    pub shared: Shared,
    pub ticket: Ticket,
    pub agent: AgentId,
    pub connection: u64,
    pub id: Option<Value>,
    terminal: Cell<Option<TerminalId>>,
    /// Set once. After that the request sends nothing.
    dropped: Cell<Option<Reason>>,
    wake: Notify,
}

impl Call {
    pub fn new(server: &mut Server, agent: AgentId, connection: u64, id: Option<Value>) -> Self {
        let (shared, ticket) = (server.shared(), Ticket(server.next_serial()));
        Self {
            shared,
            ticket,
            agent,
            connection,
            id,
            terminal: Cell::new(None),
            dropped: Cell::new(None),
            wake: Notify::new(),
        }
    }

    /// The terminal that it is about, which is kept for as long as the request lasts.
    pub fn terminal(&self) -> Option<TerminalId> {
        self.terminal.get()
    }

    pub fn bind(&self, id: TerminalId) {
        self.terminal.set(Some(id));
    }

    pub fn with_terminal<T>(&self, id: TerminalId, work: impl FnOnce(&mut Terminal) -> T) -> T {
        self.shared.with(|server| work(server.terminals.at(id)))
    }

    pub fn check(&self) -> Result<(), Reason> {
        self.dropped.get().map_or(Ok(()), Err)
    }

    /// Waits until `deadline`, or until the request is woken or dropped.
    pub async fn pause(&self, deadline: Option<Instant>) -> Result<(), Reason> {
        self.check()?;
        tokio::select! {
            () = sleep_until(deadline) => {}
            () = self.wake.notified() => {}
        }
        self.check()
    }

    /// Like `pause`, but also ends when something happens in the terminal.
    pub async fn next_change(
        &self,
        id: TerminalId,
        deadline: Option<Instant>,
    ) -> Result<(), Reason> {
        let changed = self
            .shared
            .look(|server| server.terminals[&id].changed.clone());
        tokio::select! {
            paused = self.pause(deadline) => paused,
            () = changed.notified() => self.check(),
        }
    }

    /// Waits until `holds` does, and says whether that came before `deadline` and the terminal's end.
    pub async fn until(
        &self,
        id: TerminalId,
        deadline: Instant,
        mut holds: impl FnMut(&mut Terminal) -> bool,
    ) -> Result<bool, Reason> {
        loop {
            let (met, exited) =
                self.with_terminal(id, |terminal| (holds(terminal), terminal.exit.is_some()));
            if met || exited || Instant::now() >= deadline {
                return Ok(met);
            }
            self.next_change(id, Some(deadline)).await?;
        }
    }
}

impl Server {
    /// Frees whatever place a request has in the arbiter and in a queue.
    pub(super) fn withdraw(&mut self, call: &Call) {
        self.ui.dirty |= self.arbiter.withdraw(call.ticket);
        self.leave_queue(call);
    }

    pub(super) fn leave_queue(&mut self, call: &Call) {
        if let Some(terminal) = call.terminal().map(|id| self.terminals.at(id))
            && terminal.queue.leave(call.ticket)
        {
            terminal.changed.notify_waiters();
        }
    }

    /// From this moment the request sends nothing. It answers when its task next runs.
    fn drop_call(&mut self, ticket: Ticket, reason: Reason) {
        if let Some(call) = self.calls.get(&ticket).cloned() {
            call.dropped.set(call.dropped.get().or(Some(reason)));
            call.wake.notify_one();
            self.withdraw(&call);
        }
    }

    pub(super) fn drop_calls(&mut self, reason: Reason, which: impl Fn(&Call) -> bool) {
        for ticket in self
            .calls
            .values()
            .filter(|call| which(call))
            .map(|call| call.ticket)
            .collect::<Vec<_>>()
        {
            self.drop_call(ticket, reason);
        }
    }

    pub(super) fn disturb(&mut self, id: TerminalId, cause: Disturbance) {
        if let Some((ticket, reason)) = self.arbiter.disturb(id, cause) {
            self.drop_call(ticket, reason);
        }
    }

    /// Drops a terminal's hold, and its texts that have not begun.
    pub(super) fn drop_inputs(&mut self, id: TerminalId, reason: Reason) {
        let held = self
            .arbiter
            .tickets()
            .filter(|&(_, terminal)| terminal == id)
            .map(|(ticket, _)| ticket);
        for ticket in held
            .chain(self.terminals[&id].queue.tickets())
            .collect::<Vec<_>>()
        {
            self.drop_call(ticket, reason);
        }
    }

    /// Drops every hold and every waiting text, but for those of owners in their own terminals.
    pub(super) fn drop_guarded(&mut self, reason: Reason) {
        let queued = self.terminals.values().flat_map(|terminal| {
            terminal.queue.tickets().filter(|ticket| {
                self.calls.get(ticket).map(|call| &call.agent) != terminal.driver()
            })
        });
        for ticket in self
            .arbiter
            .tickets()
            .map(|(ticket, _)| ticket)
            .chain(queued)
            .collect::<Vec<_>>()
        {
            self.drop_call(ticket, reason);
        }
    }

    /// Answers an agent's requests with `revoked`, and then closes its connections.
    pub(super) fn cut_off(&mut self, grantee: &Grantee) {
        self.drop_calls(Reason::Revoked, |call| grantee.includes(&call.agent));
        let theirs = self.connections.values_mut().filter(|connection| {
            connection
                .agent
                .as_ref()
                .is_some_and(|agent| grantee.includes(agent))
        });
        theirs.for_each(|connection| connection.close());
    }

    pub(super) fn wake_call(&self, ticket: Ticket) {
        self.calls
            .get(&ticket)
            .inspect(|call| call.wake.notify_one());
    }

    /// Has every request look again at what it may do.
    pub(super) fn wake_calls(&self) {
        self.calls.values().for_each(|call| call.wake.notify_one());
    }
}
