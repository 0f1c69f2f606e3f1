//! Output and exits as notifications. A slow owner slows its own terminal; any other slow subscriber loses output.

use std::collections::{BTreeMap, BTreeSet};

use super::Server;
use super::connection::Connection;
use super::terminal::Terminal;
use crate::protocol::results::Notification;
use crate::protocol::{TerminalId, rpc};
use crate::sys::Exit;

const OWNER_BACKLOG: usize = 512 << 10;
const MAX_BACKLOG: usize = 4 << 20;

#[derive(Default)]
pub struct Subscription {
    all: bool,
    /// With `all`, the terminals left out; without, those chosen.
    listed: BTreeSet<TerminalId>,
    /// Bytes that were dropped and have yet to be reported.
    lost: BTreeMap<TerminalId, usize>,
}

impl Subscription {
    pub fn set(&mut self, terminal: Option<TerminalId>, on: bool) {
        match terminal {
            None => (self.all, self.listed) = (on, BTreeSet::new()),
            Some(id) if on == self.all => drop(self.listed.remove(&id)),
            Some(id) => drop(self.listed.insert(id)),
        }
    }

    fn covers(&self, id: TerminalId) -> bool {
        self.all != self.listed.contains(&id)
    }
}

fn line(notification: &Notification<'_>) -> Vec<u8> {
    let mut line = Vec::with_capacity(if let Notification::Output { data, .. } = notification {
        data.len() * 2 + 128
    } else {
        0
    });
    rpc::write_message(&mut line, None, notification);
    line
}

impl Server {
    fn follows(&self, connection: &Connection, terminal: &Terminal) -> bool {
        connection.subscription.covers(terminal.id)
            && connection
                .agent
                .as_ref()
                .is_some_and(|agent| self.may_read(agent, terminal))
    }

    fn followers(&self, id: TerminalId) -> Vec<u64> {
        let terminal = &self.terminals[&id];
        self.connections
            .iter()
            .filter(|(_, connection)| self.follows(connection, terminal))
            .map(|(id, _)| *id)
            .collect()
    }

    pub(super) fn publish(&mut self, session_id: TerminalId, text: &str) {
        let mut message = None;
        for follower in if text.is_empty() {
            Vec::new()
        } else {
            self.followers(session_id)
        } {
            let Some(connection) = self.connections.get_mut(&follower) else {
                continue;
            };
            let is_owner = self.terminals[&session_id].driver() == connection.agent.as_ref();
            let is_behind = connection.backlog() > MAX_BACKLOG
                || connection.subscription.lost.contains_key(&session_id);
            if is_behind && !is_owner {
                *connection.subscription.lost.entry(session_id).or_default() += text.len();
            } else {
                connection.notify(message.get_or_insert_with(|| {
                    line(&Notification::Output {
                        session_id,
                        stream: "stdout",
                        data: text.into(),
                    })
                }));
            }
        }
    }

    pub(super) fn publish_exit(&mut self, id: TerminalId, exit: &Exit) {
        for follower in self.followers(id) {
            self.tell_exit(follower, id, exit);
        }
    }

    pub(super) fn tell_exit(&mut self, follower: u64, session_id: TerminalId, exit: &Exit) {
        self.report_losses(follower, true);
        // Even these few bytes cannot be kept for ever for a client that never reads.
        match self.connections.get_mut(&follower) {
            Some(connection) if connection.backlog() > 2 * MAX_BACKLOG => connection.close(),
            Some(connection) => connection.notify(&line(&Notification::Exit {
                session_id,
                exit_code: exit.code,
                signal: exit.signal.clone(),
            })),
            None => {}
        }
    }

    /// Tells a subscriber what it lost, once it has caught up or if it `must` hear now.
    pub(super) fn report_losses(&mut self, follower: u64, must: bool) {
        if let Some(connection) = self
            .connections
            .get_mut(&follower)
            .filter(|connection| must || connection.backlog() < MAX_BACKLOG / 2)
        {
            for (session_id, bytes) in std::mem::take(&mut connection.subscription.lost) {
                connection.notify(&line(&Notification::Error {
                    session_id,
                    code: "OUTPUT_LOST",
                    bytes,
                }));
            }
        }
    }

    pub(super) fn owner_is_behind(&self, terminal: &Terminal) -> bool {
        let is_behind = |connection: &Connection| {
            connection.backlog() > OWNER_BACKLOG && connection.agent.as_ref() == terminal.driver()
        };
        terminal.driver().is_some()
            && self
                .connections
                .values()
                .any(|connection| is_behind(connection) && self.follows(connection, terminal))
    }

    /// Has owned terminals look again at whether their owners keep up.
    pub(super) fn resume_owned(&self) {
        self.terminals
            .values()
            .filter(|terminal| terminal.owner.is_some())
            .for_each(|terminal| terminal.wake.notify_one());
    }
}
