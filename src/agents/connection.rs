//! One connection to `agent.sock`: who it is, the answers that it is owed, and the limit on them.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::net::UnixStream;
use tokio::sync::Notify;

use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::subscriptions::Subscription;
use crate::daemon::Daemon;
use crate::guard::Caller;
use crate::protocol::{AgentId, Code, Error, Origin, Reply, Result, TerminalId, params, rpc};
use crate::sys::{self, Descriptor, Inherited};

/// No request is read from a client that has this much in answers unread.
const MAX_OWED: usize = 256 << 10;
/// How long a closing connection gets to take its last answers.
const CLOSING_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConnectionId(pub(super) u64);

/// Where a client runs, as the kernel tells it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lineage {
    pub origin: Origin,
    /// It descends from this server, so it may not attach.
    pub is_inside: bool,
    /// The terminal that it may not send input to.
    pub runs_in: Option<TerminalId>,
    /// What started it, if that may be serving any number of terminals.
    pub daemon: Option<Daemon>,
}

/// What a connection's task has to do.
pub struct ConnectionState {
    pub may_read: bool,
    pub must_write: bool,
    /// It takes no more requests, and ends by this time.
    pub closes_by: Option<Instant>,
    pub in_flight: usize,
}

/// The answers in the backlog, as against notifications.
#[derive(Clone, Copy, Default)]
struct Owed {
    bytes: usize,
    /// How far into the backlog the last of them reaches.
    reach: usize,
}

pub(super) struct Connection {
    socket: Rc<UnixStream>,
    lineage: Lineage,
    /// Known after `hello`.
    agent: Option<AgentId>,
    requires_read: bool,
    in_flight: usize,
    /// Large answers that are being made, and so are not counted in `owed` yet.
    making: usize,
    pub subscription: Subscription,
    out: Vec<u8>,
    sent: usize,
    owed: Owed,
    closes_by: Option<Instant>,
    wake: Rc<Notify>,
    lines: Rc<RefCell<Lines>>,
}

/// What a connection's task works with.
pub struct Open {
    pub id: ConnectionId,
    pub socket: Rc<UnixStream>,
    pub lines: Rc<RefCell<Lines>>,
    /// It is notified when the task has something to send, or should end.
    pub wake: Rc<Notify>,
}

/// A connection as a restart carries it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stored {
    socket: Descriptor,
    lineage: Lineage,
    agent: Option<AgentId>,
    requires_read: bool,
    subscription: Subscription,
    lines: Lines,
    #[serde(with = "serde_bytes")]
    unsent: Vec<u8>,
    is_closing: bool,
}

impl Connection {
    pub fn stored(&self) -> Stored {
        Stored {
            socket: Descriptor::of(&*self.socket),
            lineage: self.lineage.clone(),
            agent: self.agent.clone(),
            requires_read: self.requires_read,
            subscription: self.subscription.clone(),
            lines: self.lines.borrow().clone(),
            unsent: self.out[self.sent..].to_vec(),
            is_closing: self.closes_by.is_some(),
        }
    }

    pub fn from_stored(stored: Stored, inherited: &mut Inherited) -> io::Result<Self> {
        Ok(Self {
            agent: stored.agent,
            requires_read: stored.requires_read,
            subscription: stored.subscription,
            lines: Rc::new(stored.lines.into()),
            out: stored.unsent,
            closes_by: stored.is_closing.then(|| Instant::now() + CLOSING_TIME),
            ..Self::new(
                Rc::new(inherited.take_socket(stored.socket)?),
                stored.lineage,
            )
        })
    }

    pub fn open_as(&self, id: ConnectionId) -> Open {
        Open {
            id,
            socket: self.socket.clone(),
            lines: self.lines.clone(),
            wake: self.wake.clone(),
        }
    }

    pub fn wake(&self) {
        self.wake.notify_one();
    }

    pub fn new(socket: Rc<UnixStream>, lineage: Lineage) -> Self {
        Self {
            socket,
            lineage,
            agent: None,
            requires_read: false,
            in_flight: 0,
            making: 0,
            subscription: Subscription::default(),
            out: Vec::new(),
            sent: 0,
            owed: Owed::default(),
            closes_by: None,
            wake: Rc::default(),
            lines: Rc::default(),
        }
    }

    pub fn greet(&mut self, hello: &params::Hello) -> Result<()> {
        let name = hello
            .name
            .parse()
            .map_err(|why: String| Error::new(Code::InvalidRequest, why))?;
        let agent = AgentId {
            name,
            origin: self.lineage.origin,
        };
        if self.agent.as_ref().is_some_and(|known| *known != agent) {
            let error = Error::new(Code::InvalidRequest, "this connection already has a name");
            return Err(error.resolve("Open another."));
        }
        self.agent = Some(agent);
        self.requires_read = hello.require_read;
        Ok(())
    }

    pub fn agent(&self) -> Option<&AgentId> {
        self.agent.as_ref()
    }

    pub fn caller(&self) -> Result<Caller> {
        let nameless = || Error::new(Code::HelloRequired, "this connection has no name yet");
        Ok(Caller {
            agent: self.agent.clone().ok_or_else(nameless)?,
            runs_in: self.lineage.runs_in,
        })
    }

    pub fn daemon(&self) -> Option<&Daemon> {
        self.lineage.daemon.as_ref()
    }

    pub fn requires_read(&self) -> bool {
        self.requires_read
    }

    pub fn state(&self) -> ConnectionState {
        ConnectionState {
            may_read: self.closes_by.is_none() && self.owed.bytes < MAX_OWED && self.making == 0,
            must_write: self.backlog() > 0,
            closes_by: self.closes_by,
            in_flight: self.in_flight,
        }
    }

    pub fn backlog(&self) -> usize {
        self.out.len() - self.sent
    }

    /// Guarded input needs more than that its client is there: a `cancel` must be able to come.
    pub fn is_listened_to(&self, is_guarded: bool) -> bool {
        let can_cancel = || self.owed.bytes < MAX_OWED && !sys::has_hung_up(&*self.socket);
        !sys::has_left(&*self.socket) && (!is_guarded || can_cancel())
    }

    /// Queues a message, which the connection's own task sends.
    pub fn notify(&mut self, message: &[u8]) {
        self.out.extend(message);
        self.wake.notify_one();
    }

    pub fn begin_request(&mut self) {
        self.in_flight += 1;
    }

    pub fn set_making(&mut self, is_making: bool) {
        self.making = if is_making {
            self.making + 1
        } else {
            self.making - 1
        };
        self.wake.notify_one();
    }

    pub fn end_request(&mut self, id: Option<&Value>, answer: &Result<Reply>) {
        self.in_flight -= 1;
        self.answer(id, answer);
    }

    pub fn answer(&mut self, id: Option<&Value>, answer: &Result<Reply>) {
        if let Some(id) = id {
            let before = self.backlog();
            rpc::write_response(&mut self.out, id, answer);
            self.owed.bytes += self.backlog() - before;
            self.owed.reach = self.backlog();
            self.flush();
        }
        if self.backlog() > 0 || self.closes_by.is_some() {
            self.wake.notify_one();
        }
    }

    pub fn close(&mut self) {
        self.closes_by.get_or_insert(Instant::now() + CLOSING_TIME);
        self.subscription = Subscription::default();
        self.wake.notify_one();
    }

    /// Writes what the socket takes. Says whether it is full.
    pub fn flush(&mut self) -> bool {
        while self.backlog() > 0 {
            let count = match rustix::io::write(&*self.socket, &self.out[self.sent..]) {
                Ok(0) | Err(rustix::io::Errno::AGAIN) => break,
                Ok(count) => count,
                // The client has gone, so nothing is kept for it.
                Err(_) => self.backlog(),
            };
            self.sent += count;
            self.owed.reach = self.owed.reach.saturating_sub(count);
            if self.owed.reach == 0 {
                self.owed = Owed::default();
            }
        }
        if self.sent >= self.backlog() {
            self.out.drain(..self.sent);
            self.sent = 0;
            self.out.shrink_to(self.out.len().max(64 << 10) * 2);
        }
        self.backlog() > 0
    }
}

pub fn refuse(socket: &UnixStream, error: Error) {
    let mut line = Vec::new();
    rpc::write_response(&mut line, &Value::Null, &Err(error));
    let _ = rustix::io::write(socket, &line);
}
