//! Output and exits as notifications. A slow owner slows its own terminal; any other slow
//! subscriber loses output.

use std::collections::{BTreeMap, BTreeSet};

use super::connection::Connection;
use super::{Agents, Call};
use crate::guard::Guard;
use crate::mask::StreamMask;
use crate::protocol::results::{Command, Notification};
use crate::protocol::{TerminalId, rpc};
use crate::sys::Exit;
use crate::term::{Flags, Term};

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

    fn follows_masked(&self, id: TerminalId, guard: &Guard) -> bool {
        self.follows(id, guard) && self.agent().is_some_and(|agent| guard.masks(agent, id))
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

    /// Begins to mask a terminal's output if someone now needs that, or ends it. Call this before
    /// output is read, while `term` is as that output will find it.
    pub fn prepare_mask(&mut self, id: TerminalId, term: &Term, guard: &Guard) {
        if !self
            .connections
            .values()
            .any(|connection| connection.follows_masked(id, guard))
        {
            self.masks.remove(&id);
            return;
        }
        let resume = || {
            StreamMask::resuming(
                term.cursor_line().before,
                term.pen().flags.contains(Flags::CONCEAL),
            )
        };
        self.masks.entry(id).or_insert_with(resume);
    }

    pub fn publish(&mut self, id: TerminalId, text: &str, guard: &Guard) {
        let masked = self.masks.get_mut(&id).map(|mask| mask.push(text));
        self.send_output(id, text, guard, |connection| {
            !connection.follows_masked(id, guard)
        });
        self.send_masked(id, masked, guard);
    }

    fn send_masked(&mut self, id: TerminalId, masked: Option<String>, guard: &Guard) {
        if let Some(text) = masked {
            self.send_output(id, &text, guard, |connection| {
                connection.follows_masked(id, guard)
            });
        }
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
                let command = describe(connection.follows_masked(session_id, guard));
                connection.notify(&line(&Notification::Command {
                    session_id,
                    command,
                }));
            }
        }
    }

    pub fn publish_exit(&mut self, id: TerminalId, exit: &Exit, guard: &Guard) {
        let rest = self.masks.remove(&id).map(|mut mask| mask.finish());
        self.send_masked(id, rest, guard);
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
