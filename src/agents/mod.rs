//! The agents' side of a workspace: their connections, their requests in flight, what they follow,
//! what the person is told of them, and the audit log.

mod audit;
mod call;
mod connection;
mod lines;
mod roster;
mod state;
mod subscriptions;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use audit::Audit;
pub use call::Call;
pub use connection::{ConnectionId, ConnectionState, Lineage, Open, refuse};

pub use roster::{Roster, WaitingAgent, Wish};
use serde_json::Value;
pub use state::AgentsState;
use tokio::net::UnixStream;

use crate::daemon::Daemon;
use crate::guard::{Caller, Grantee, Ticket};
use crate::protocol::{
    AgentId, Code, Error, MAX_CONNECTIONS, MAX_IN_FLIGHT, Reason, Reply, Request, Result,
    TerminalId, params,
};
use crate::term::Follower;
use connection::Connection;

#[derive(Default)]
pub struct Agents {
    connections: BTreeMap<ConnectionId, Connection>,
    calls: BTreeMap<Ticket, Rc<Call>>,
    /// For each terminal that someone follows and does not own.
    followers: BTreeMap<TerminalId, Follower>,
    /// The last number given to a connection or a request.
    serial: u64,
    is_paused: bool,
}

impl Agents {
    pub fn connect(&mut self, socket: Rc<UnixStream>, lineage: Lineage) -> Result<Open> {
        if self.connections.len() >= MAX_CONNECTIONS {
            let message = format!("a workspace takes at most {MAX_CONNECTIONS} connections");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(self.add(Connection::new(socket, lineage)))
    }

    fn connection(&mut self, id: ConnectionId) -> &mut Connection {
        self.connections
            .get_mut(&id)
            .expect("only a connection's own task removes it")
    }

    pub fn state(&self, id: ConnectionId) -> ConnectionState {
        let state: ConnectionState = self.connections[&id].state();
        ConnectionState {
            may_read: state.may_read && !self.is_paused,
            ..state
        }
    }

    /// Writes what the socket takes. Says whether it is full.
    pub fn flush(&mut self, id: ConnectionId) -> bool {
        let connection = self.connection(id);
        let is_full = connection.flush();
        connection.report_losses_if_caught_up();
        is_full
    }

    /// Takes no more requests on the connection, and ends it once those in flight are answered.
    pub fn close(&mut self, id: ConnectionId) {
        self.connection(id).close();
    }

    pub fn close_all(&mut self) {
        self.connections.values_mut().for_each(Connection::close);
    }

    pub fn disconnect(&mut self, id: ConnectionId) {
        self.connections.remove(&id);
    }

    /// Answers a grantee's requests with `revoked`, and then closes its connections.
    pub fn cut_off(&mut self, grantee: &Grantee) {
        self.drop_calls(Reason::Revoked, |call| grantee.includes(call.agent()));
        for connection in self.connections.values_mut() {
            if connection
                .agent()
                .is_some_and(|agent| grantee.includes(agent))
            {
                connection.close();
            }
        }
    }

    pub fn is_connected(&self, grantee: &Grantee) -> bool {
        let mut agents = self.connections.values().filter_map(Connection::agent);
        agents.any(|agent| grantee.includes(agent))
    }

    pub fn greet(&mut self, id: ConnectionId, hello: &params::Hello) -> Result<()> {
        self.connection(id).greet(hello)
    }

    /// Answers a request that never became a call.
    pub fn reject(&mut self, connection: ConnectionId, id: Option<&Value>, error: Error) {
        self.connection(connection).answer(id, &Err(error));
    }

    pub fn begin_call(
        &mut self,
        connection: ConnectionId,
        id: Option<Value>,
        request: &Request,
    ) -> Result<Rc<Call>> {
        self.serial += 1;
        let ticket = Ticket(self.serial);
        let from = self.connection(connection);
        let caller: Caller = from.caller()?;
        if from.state().in_flight >= MAX_IN_FLIGHT && !matches!(request, Request::Cancel(_)) {
            let message = format!("a connection may have {MAX_IN_FLIGHT} requests in flight");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        from.begin_request();
        let call = Rc::new(Call::new(ticket, caller, connection, id));
        self.calls.insert(ticket, call.clone());
        Ok(call)
    }

    pub fn end_call(&mut self, call: &Call, reply: &Result<Reply>) {
        self.calls.remove(&call.ticket());
        if let Some(connection) = self.connections.get_mut(&call.connection()) {
            connection.end_request(call.id(), reply);
        }
    }

    /// While a large answer is being made, no further request is read from its connection.
    pub fn set_making_answer(&mut self, call: &Call, is_making: bool) {
        if let Some(connection) = self.connections.get_mut(&call.connection()) {
            connection.set_making(is_making);
        }
    }

    /// Whether the call's client is still there to want its input.
    pub fn is_listening(&self, call: &Call, is_guarded: bool) -> bool {
        self.connections
            .get(&call.connection())
            .is_some_and(|connection| connection.is_listened_to(is_guarded))
    }

    /// The daemon that started the call's client.
    pub fn daemon_of(&self, call: &Call) -> Option<&Daemon> {
        self.connections.get(&call.connection())?.daemon()
    }

    /// Whether the call's client has asked that its guarded text always name a read.
    pub fn requires_read(&self, call: &Call) -> bool {
        self.connections
            .get(&call.connection())
            .is_some_and(Connection::requires_read)
    }

    /// Ends these requests' waiting, and gives their tickets.
    pub fn drop_calls(&self, reason: Reason, which: impl Fn(&Call) -> bool) -> Vec<Ticket> {
        let mut tickets = Vec::new();
        for call in self.calls.values().filter(|call| which(call)) {
            call.abandon(reason);
            tickets.push(call.ticket());
        }
        tickets
    }

    pub fn wake(&self, ticket: Ticket) {
        if let Some(call) = self.calls.get(&ticket) {
            call.wake();
        }
    }

    /// Has every request look again at what it may do.
    pub fn wake_all(&self) {
        for call in self.calls.values() {
            call.wake();
        }
    }

    pub fn has_call_about(&self, terminal: TerminalId) -> bool {
        self.calls.values().any(|call| call.is_about(terminal))
    }

    fn connections_of<'a>(&'a self, agent: &'a AgentId) -> impl Iterator<Item = &'a Connection> {
        self.connections
            .values()
            .filter(move |connection| connection.agent() == Some(agent))
    }
}
