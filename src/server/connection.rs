//! One connection to `agent.sock`: its lines in, its answers out, and the limits on both.

use std::future::poll_fn;
use std::io::ErrorKind;
use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::net::UnixStream;
use tokio::sync::Notify;

use super::lines::Lines;
use super::peers::Lineage;
use super::subscriptions::Subscription;
use super::{Server, Shared, requests};
use crate::protocol::{AgentId, Code, Error, MAX_CONNECTIONS, Reason, Reply, Result, rpc};
use crate::sys;

/// No request is read from a client that has this much in answers unread.
const MAX_OWED: usize = 256 << 10;
/// How long a closing connection gets to take its last answers.
const CLOSING_TIME: Duration = Duration::from_secs(5);
/// While the person types, an agent rests this many times as long as its request took.
const REST: u32 = 8;

pub struct Connection {
    socket: Rc<UnixStream>,
    pub lineage: Lineage,
    /// Known after `hello`.
    pub agent: Option<AgentId>,
    pub require_read: bool,
    pub in_flight: usize,
    pub subscription: Subscription,
    out: Vec<u8>,
    sent: usize,
    /// The bytes of answers in `out`, and how far into the backlog the last of them reaches.
    owed: (usize, usize),
    closing: Option<Instant>,
    wake: Rc<Notify>,
}

impl Connection {
    pub fn backlog(&self) -> usize {
        self.out.len() - self.sent
    }

    /// Whether the client is still there, and a `cancel` from it would be read.
    pub fn is_listened_to(&self) -> bool {
        self.owed.0 < MAX_OWED && !sys::has_hung_up(&*self.socket)
    }

    /// Queues a message, which the connection's own task sends.
    pub fn notify(&mut self, message: &[u8]) {
        self.out.extend(message);
        self.wake.notify_one();
    }

    pub fn answer(&mut self, id: Option<&Value>, answer: &Result<Reply>) {
        if let Some(id) = id {
            let before = self.backlog();
            rpc::write_response(&mut self.out, id, answer);
            self.owed = (self.owed.0 + self.backlog() - before, self.backlog());
            self.flush();
        }
        if self.backlog() > 0 || self.closing.is_some() {
            self.wake.notify_one();
        }
    }

    /// Takes no more requests, and ends once those in flight are answered.
    pub fn close(&mut self) {
        self.closing.get_or_insert(Instant::now() + CLOSING_TIME);
        self.subscription = Subscription::default();
        self.wake.notify_one();
    }

    /// Writes what the socket takes. Says whether it is full.
    fn flush(&mut self) -> bool {
        let mut full = false;
        while self.backlog() > 0 && !full {
            let count = match rustix::io::write(&*self.socket, &self.out[self.sent..]) {
                Err(rustix::io::Errno::AGAIN) => 0,
                written => written.unwrap_or(self.backlog()),
            };
            (self.sent, full) = (self.sent + count, count == 0);
            self.owed = if count >= self.owed.1 {
                (0, 0)
            } else {
                (self.owed.0, self.owed.1 - count)
            };
        }
        if self.sent >= self.backlog() {
            self.out.drain(..std::mem::take(&mut self.sent));
            self.out.shrink_to(self.out.len().max(64 << 10) * 2);
        }
        full
    }
}

pub fn refuse(socket: &UnixStream, error: Error) {
    let mut line = Vec::new();
    rpc::write_response(&mut line, &Value::Null, &Err(error));
    let _ = rustix::io::write(socket, &line);
}

pub(super) async fn serve(shared: Shared, socket: UnixStream) {
    let (socket, wake) = (Rc::new(socket), Rc::new(Notify::new()));
    let id = match shared.with(|server| server.connect(&socket, &wake)) {
        Ok(id) => id,
        Err(error) => return refuse(&socket, error),
    };
    let mut lines = Lines::default();
    loop {
        let (may_read, must_write, closing, in_flight) = shared.look(|server| {
            let connection = &server.connections[&id];
            let may_read = connection.closing.is_none() && connection.owed.0 < MAX_OWED;
            (
                may_read,
                connection.backlog() > 0,
                connection.closing,
                connection.in_flight,
            )
        });
        if closing.is_some() && in_flight == 0 && !must_write {
            break;
        }
        if let Some(line) = may_read.then(|| lines.take()).flatten() {
            let began = Instant::now();
            handle(&shared, id, line).await;
            give_way(&shared, began, lines.has_more()).await;
            continue;
        }
        tokio::select! {
            Ok(()) = socket.readable(), if may_read => {
                if !lines.fill(&socket) {
                    shared.with(|server| server.hang_up(id));
                }
            }
            Ok(()) = socket.writable(), if must_write => {
                let write = || if shared.with(|server| server.flush_connection(id)) { Err(ErrorKind::WouldBlock.into()) } else { Ok(()) };
                let _ = socket.try_io(tokio::io::Interest::WRITABLE, write);
            }
            () = wake.notified() => {}
            () = super::sleep_until(closing) => break,
        }
    }
    shared.with(|server| {
        server.hang_up(id);
        server.connections.remove(&id);
        server.ui.dirty |= server.ui.shows_agents();
    });
}

/// Runs a request as far as it goes without waiting, which keeps texts in order, and leaves the rest to a task.
async fn handle(shared: &Shared, connection: u64, line: Result<&[u8]>) {
    let (id, request) =
        line.map_or_else(|error| (Some(Value::Null), Err(error)), rpc::parse_request);
    let mut work = Box::pin(requests::answer(shared.clone(), connection, id, request));
    if poll_fn(|context| Poll::Ready(work.as_mut().poll(context).is_pending())).await {
        tokio::task::spawn_local(work);
    }
}

async fn give_way(shared: &Shared, began: Instant, has_more: bool) {
    let (spent, is_typing) = (
        began.elapsed(),
        shared.look(|server| server.typed_within(super::person::TYPING)),
    );
    if is_typing && spent > Duration::from_micros(200) {
        tokio::time::sleep((spent * REST).min(Duration::from_millis(50))).await;
    } else if has_more {
        tokio::task::yield_now().await;
    }
}

impl Server {
    fn connect(&mut self, socket: &Rc<UnixStream>, wake: &Rc<Notify>) -> Result<u64> {
        let pid = sys::peer(&**socket)
            .map_err(|error| Error::new(Code::PermissionDenied, error.to_string()))?;
        if self.connections.len() >= MAX_CONNECTIONS || self.has_ended {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("a workspace takes at most {MAX_CONNECTIONS} connections"),
            ));
        }
        let unknown = Error::new(
            Code::LimitExceeded,
            "the workspace cannot tell where this process runs",
        );
        let lineage = self
            .lineage(pid)
            .ok_or_else(|| unknown.resolve("Connect again; it may be out of descriptors."))?;
        let connection = Connection {
            socket: socket.clone(),
            lineage,
            agent: None,
            require_read: false,
            in_flight: 0,
            subscription: Subscription::default(),
            out: Vec::new(),
            sent: 0,
            owed: (0, 0),
            closing: None,
            wake: wake.clone(),
        };
        let id = self.next_serial();
        self.connections.insert(id, connection);
        Ok(id)
    }

    /// An agent that disconnects loses its holds.
    fn hang_up(&mut self, id: u64) {
        self.drop_calls(Reason::Cancelled, |call| call.connection == id);
        self.connections
            .get_mut(&id)
            .into_iter()
            .for_each(Connection::close);
        self.resume_owned();
    }

    fn flush_connection(&mut self, id: u64) -> bool {
        let full = self.connections.get_mut(&id).is_none_or(Connection::flush);
        self.report_losses(id, false);
        self.resume_owned();
        full
    }
}
