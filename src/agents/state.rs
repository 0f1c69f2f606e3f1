//! The connections as a restart carries them. By then no request is in flight, and those that have
//! yet to be taken go along unread.

use serde::{Deserialize, Serialize};

use super::Agents;
use super::connection::{Connection, ConnectionId, Open, Stored};
use crate::sys::Inherited;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentsState {
    connections: Vec<Stored>,
    serial: u64,
}

impl Agents {
    /// While they are paused, no request is taken from any connection.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        self.connections.values().for_each(Connection::wake);
    }

    pub fn have_no_calls(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn state_for_restart(&self) -> AgentsState {
        AgentsState {
            connections: self.connections.values().map(Connection::stored).collect(),
            serial: self.serial,
        }
    }

    /// Gives the connections, each of which needs its task.
    pub fn take_state(&mut self, state: AgentsState, inherited: &mut Inherited) -> Vec<Open> {
        self.serial = state.serial;
        let all = state
            .connections
            .into_iter()
            .filter_map(|stored| Connection::from_stored(stored, inherited).ok());
        all.map(|connection| self.add(connection)).collect()
    }

    pub(super) fn add(&mut self, connection: Connection) -> Open {
        self.serial += 1;
        let open: Open = connection.open_as(ConnectionId(self.serial));
        self.connections.insert(open.id, connection);
        open
    }
}
