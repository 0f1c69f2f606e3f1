//! Output and exits as notifications. An owner gets raw output, and a slow one slows its own
//! terminal. Any other subscriber gets the text that a read would give, and loses some if it is slow.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::connection::Connection;
use super::{Agents, Call};
use crate::guard::Guard;
use crate::protocol::results::{Command, Notification};
use crate::protocol::{TerminalId, rpc};
use crate::sys::Exit;
use crate::term::{Follower, NewText, Term};
use crate::terminals::Terminals;

const OWNER_BACKLOG: usize = 512 << 10;
const MAX_BACKLOG: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Subscription {
    all: bool,
    /// With `all`, the terminals left out; without, those chosen.
    listed: BTreeSet<TerminalId>,
    /// Bytes that were dropped and have yet to be reported.
    lost: BTreeMap<TerminalId, usize>,
}

impl Subscription {
    fn set(&mut self, terminal: Option<TerminalId>, on: bool) {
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
    let mut line = Vec::new();
    if let Notification::Output { data, .. } = notification {
        line.reserve(data.len() * 2 + 128);
    }
    rpc::write_message(&mut line, None, notification);
    line
}

impl Connection {
    fn follows(&self, id: TerminalId, guard: &Guard) -> bool {
        self.subscription.covers(id) && self.agent().is_some_and(|agent| guard.may_read(agent, id))
    }

    fn owns(&self, id: TerminalId, guard: &Guard) -> bool {
        guard
            .owner(id)
            .is_some_and(|owner| Some(&owner.agent) == self.agent())
    }

    fn follows_text(&self, id: TerminalId, guard: &Guard) -> bool {
        self.follows(id, guard) && !self.owns(id, guard)
    }

    fn tell_exit(&mut self, session_id: TerminalId, exit: &Exit) {
        self.report_losses();
        // Even these few bytes cannot be kept for ever for a client that never reads.
        if self.backlog() > 2 * MAX_BACKLOG {
            return self.close();
        }
        self.notify(&line(&Notification::Exit {
            session_id,
            exit_code: exit.code,
            signal: exit.signal.clone(),
        }));
    }

    pub fn report_losses_if_caught_up(&mut self) {
        if self.backlog() < MAX_BACKLOG / 2 {
            self.report_losses();
        }
    }

    fn report_losses(&mut self) {
        for (session_id, bytes) in std::mem::take(&mut self.subscription.lost) {
            self.notify(&line(&Notification::Error {
                session_id,
                code: "OUTPUT_LOST",
                bytes,
            }));
        }
    }
}

impl Agents {
    /// Has the call's connection follow one terminal or, given none, all; or stop.
    pub fn subscribe(&mut self, call: &Call, terminal: Option<TerminalId>, on: bool) {
        if let Some(connection) = self.connections.get_mut(&call.connection()) {
            connection.subscription.set(terminal, on);
        }
    }

    /// Begins to follow a terminal's text if someone now needs that, or ends it. Call this before
    /// output is read, while `term` is as that output will find it.
    pub fn prepare_for_output(&mut self, id: TerminalId, term: &Term, guard: &Guard) {
        let mut connections = self.connections.values();
        if connections.any(|connection| connection.follows_text(id, guard)) {
            let follower = self
                .followers
                .entry(id)
                .or_insert_with(|| Follower::new(term));
            follower.prepare(term, !guard.is_unmasked(id));
        } else {
            self.followers.remove(&id);
        }
    }

    /// Passes on `output`, which `term` has just taken in.
    pub fn publish(&mut self, id: TerminalId, output: &str, term: &Term, guard: &Guard) {
        self.send_output(id, output, guard, |connection| connection.owns(id, guard));
        if let Some(follower) = self.followers.get_mut(&id) {
            let new = follower.after_output(term, output.len(), Instant::now());
            self.send_text(id, &new, guard);
        }
    }

    /// Sends the text that was waiting for the terminal's output to rest.
    pub fn publish_rest(&mut self, id: TerminalId, term: &Term, guard: &Guard) {
        if let Some(follower) = self.followers.get_mut(&id) {
            follower.prepare(term, !guard.is_unmasked(id));
            let new = follower.rest(term);
            self.send_text(id, &new, guard);
        }
    }

    /// Does `publish_rest` wherever that is due, and says when it next will be.
    pub fn publish_rested(
        &mut self,
        terminals: &Terminals,
        guard: &Guard,
        now: Instant,
    ) -> Option<Instant> {
        for terminal in terminals.iter() {
            let deadline = self
                .followers
                .get(&terminal.id())
                .and_then(Follower::deadline);
            if deadline.is_some_and(|deadline| deadline <= now) {
                self.publish_rest(terminal.id(), terminal.term(), guard);
            }
        }
        self.next_rest()
    }

    pub fn next_rest(&self) -> Option<Instant> {
        self.followers.values().filter_map(Follower::deadline).min()
    }

    fn send_text(&mut self, id: TerminalId, new: &NewText, guard: &Guard) {
        for connection in self.connections.values_mut() {
            if new.lines_lost > 0 && connection.follows_text(id, guard) {
                // Of a lost line, only its line end is known.
                *connection.subscription.lost.entry(id).or_default() += new.lines_lost as usize;
                connection.report_losses_if_caught_up();
            }
        }
        self.send_output(id, &new.text, guard, |connection| {
            !connection.owns(id, guard)
        });
    }

    fn send_output(
        &mut self,
        session_id: TerminalId,
        text: &str,
        guard: &Guard,
        to: impl Fn(&Connection) -> bool,
    ) {
        let mut message = None;
        for connection in self.connections.values_mut() {
            if text.is_empty() || !connection.follows(session_id, guard) || !to(connection) {
                continue;
            }
            let is_behind = connection.backlog() > MAX_BACKLOG
                || connection.subscription.lost.contains_key(&session_id);
            if is_behind && guard.driver(session_id) != connection.agent() {
                *connection.subscription.lost.entry(session_id).or_default() += text.len();
            } else {
                let output = || {
                    line(&Notification::Output {
                        session_id,
                        stream: "stdout",
                        data: text.into(),
                    })
                };
                connection.notify(message.get_or_insert_with(output));
            }
        }
    }

    /// `describe` gives the command with its secrets masked, or not.
    pub fn publish_command(
        &mut self,
        session_id: TerminalId,
        guard: &Guard,
        describe: impl Fn(bool) -> Command,
    ) {
        for connection in self.connections.values_mut() {
            if connection.follows(session_id, guard) && connection.backlog() <= 2 * MAX_BACKLOG {
                let masks = connection
                    .agent()
                    .is_none_or(|agent| guard.masks(agent, session_id));
                let command = describe(masks);
                connection.notify(&line(&Notification::Command {
                    session_id,
                    command,
                }));
            }
        }
    }

    pub fn publish_exit(&mut self, id: TerminalId, exit: &Exit, guard: &Guard) {
        self.followers.remove(&id);
        for connection in self.connections.values_mut() {
            if connection.follows(id, guard) {
                connection.tell_exit(id, exit);
            }
        }
    }

    /// Tells the call's connection alone.
    pub fn tell_exit(&mut self, call: &Call, id: TerminalId, exit: &Exit) {
        if let Some(connection) = self.connections.get_mut(&call.connection()) {
            connection.tell_exit(id, exit);
        }
    }

    /// Whether the terminal's output should wait for the agent that drives it.
    pub fn is_owner_behind(&self, id: TerminalId, guard: &Guard) -> bool {
        let Some(owner) = guard.driver(id) else {
            return false;
        };
        self.connections_of(owner)
            .any(|connection| connection.backlog() > OWNER_BACKLOG && connection.follows(id, guard))
    }
}
