//! A request in flight: whose it is, what it is about, and how it is woken and stopped.

use std::cell::{Cell, RefCell};

use serde_json::Value;
use tokio::sync::Notify;

use super::ConnectionId;
use crate::guard::{Caller, Ticket};
use crate::protocol::{AgentId, Reason, TerminalId};

pub struct Call {
    ticket: Ticket,
    caller: Caller,
    connection: ConnectionId,
    id: Option<Value>,
    /// These are kept for as long as the request lasts.
    terminals: RefCell<Vec<TerminalId>>,
    /// Set once. After that the request waits for nothing.
    abandoned: Cell<Option<Reason>>,
    wake: Notify,
}

impl Call {
    pub(super) fn new(
        ticket: Ticket,
        caller: Caller,
        connection: ConnectionId,
        id: Option<Value>,
    ) -> Self {
        Self {
            ticket,
            caller,
            connection,
            id,
            terminals: RefCell::default(),
            abandoned: Cell::new(None),
            wake: Notify::new(),
        }
    }

    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn agent(&self) -> &AgentId {
        &self.caller.agent
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    /// The JSON-RPC id, if it wants an answer.
    pub fn id(&self) -> Option<&Value> {
        self.id.as_ref()
    }

    pub fn bind(&self, id: TerminalId) {
        self.terminals.borrow_mut().push(id);
    }

    /// The first terminal that it is about.
    pub fn terminal(&self) -> Option<TerminalId> {
        self.terminals.borrow().first().copied()
    }

    pub fn is_about(&self, id: TerminalId) -> bool {
        self.terminals.borrow().contains(&id)
    }

    pub(super) fn abandon(&self, reason: Reason) {
        self.abandoned.set(self.abandoned.get().or(Some(reason)));
        self.wake();
    }

    /// Fails once the request has been abandoned.
    pub fn check(&self) -> Result<(), Reason> {
        self.abandoned.get().map_or(Ok(()), Err)
    }

    pub(super) fn wake(&self) {
        // A wait on several terminals has a waiter for each.
        self.wake.notify_waiters();
        self.wake.notify_one();
    }

    pub async fn woken(&self) {
        self.wake.notified().await;
    }
}
