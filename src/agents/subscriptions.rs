//! Output and exits as notifications. An owner gets raw output, and a slow one slows its own
//! terminal. Any other subscriber gets the text that a read would give, and loses some if it is slow.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::connection::Connection;
use super::{Agents, Call};
use crate::guard::{Audience, Disclosure, Guard, Undisclosed};
use crate::protocol::results::Notification;
use crate::protocol::{TerminalId, rpc};
use crate::sys::Exit;
use crate::term::{Follower, NewText};
use crate::terminals::{Command, Terminal, Terminals};

const OWNER_BACKLOG: usize = 512 << 10;
const MAX_BACKLOG: usize = 4 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    /// What it is to be told of the terminal, if it follows that.
    fn disclosure(&self, id: TerminalId, guard: &Guard) -> Option<Disclosure> {
        let agent = self.agent().filter(|_| self.subscription.covers(id))?;
        guard.disclose(Audience::Agent(agent), id)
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

    /// What those who follow a terminal and do not own it may have. It is the same for them all.
    fn text_disclosure(&self, id: TerminalId, guard: &Guard) -> Option<Disclosure> {
        let mut all = self
            .connections
            .values()
            .filter_map(|connection| connection.disclosure(id, guard));
        all.find(|disclosure| !disclosure.is_raw())
    }

    /// Begins to follow a terminal's text if someone now needs that, or ends it. Call this before
    /// output is read, while the terminal is as that output will find it.
    pub fn prepare_for_output(&mut self, terminal: &Terminal, guard: &Guard) {
        let (id, earlier) = (terminal.id(), self.followers.remove(&terminal.id()));
        if let Some(disclosure) = self.text_disclosure(id, guard) {
            self.followers
                .insert(id, terminal.follow(earlier, disclosure));
        }
    }

    /// Passes on `output`, which the terminal has just taken in.
    pub fn publish(&mut self, terminal: &Terminal, output: &Undisclosed, guard: &Guard) {
        let id = terminal.id();
        self.send_output(id, guard, |disclosure| disclosure.open_raw(output));
        if let Some(follower) = self.followers.get_mut(&id) {
            let new = terminal.finished_lines(follower, output.bytes(), Instant::now());
            self.send_text(id, &new, guard);
        }
    }

    /// Sends the text that was waiting for the terminal's output to rest.
    pub fn publish_rest(&mut self, terminal: &Terminal, guard: &Guard) {
        if self.followers.contains_key(&terminal.id()) {
            self.prepare_for_output(terminal, guard);
        }
        if let Some(follower) = self.followers.get_mut(&terminal.id()) {
            let new = terminal.rested_text(follower);
            self.send_text(terminal.id(), &new, guard);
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
                self.publish_rest(terminal, guard);
            }
        }
        self.next_rest()
    }

    pub fn next_rest(&self) -> Option<Instant> {
        self.followers.values().filter_map(Follower::deadline).min()
    }

    fn send_text(&mut self, id: TerminalId, new: &NewText, guard: &Guard) {
        for connection in self.connections.values_mut() {
            if new.lines_lost > 0
                && connection
                    .disclosure(id, guard)
                    .is_some_and(|disclosure| !disclosure.is_raw())
            {
                // Of a lost line, only its line end is known.
                *connection.subscription.lost.entry(id).or_default() += new.lines_lost as usize;
                connection.report_losses_if_caught_up();
            }
        }
        self.send_output(id, guard, |disclosure| {
            (!disclosure.is_raw()).then_some(&new.text)
        });
    }

    /// `text_for` gives one text, or none.
    fn send_output<'a>(
        &mut self,
        session_id: TerminalId,
        guard: &Guard,
        text_for: impl Fn(Disclosure) -> Option<&'a str>,
    ) {
        let mut message = None;
        for connection in self.connections.values_mut() {
            let text = connection.disclosure(session_id, guard).and_then(&text_for);
            let Some(text) = text.filter(|text| !text.is_empty()) else {
                continue;
            };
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

    pub fn publish_command(&mut self, session_id: TerminalId, command: &Command, guard: &Guard) {
        for connection in self.connections.values_mut() {
            if let Some(disclosure) = connection.disclosure(session_id, guard)
                && connection.backlog() <= 2 * MAX_BACKLOG
            {
                let command = command.describe(disclosure);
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
            if connection.disclosure(id, guard).is_some() {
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
        self.connections_of(owner).any(|connection| {
            connection.backlog() > OWNER_BACKLOG && connection.disclosure(id, guard).is_some()
        })
    }
}
