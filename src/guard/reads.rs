//! The reads that agents have taken, which their input must name.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Guard;
use super::input::known::{Counts, Known, Stamp};
use crate::geometry::Position;
use crate::per_agent::PerAgent;
use crate::protocol::{AgentId, Code, Error, Result, TerminalId};

const KEPT: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadId(String);

impl fmt::Display for ReadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadIds {
    salt: u16,
    issued: u64,
}

impl ReadIds {
    pub fn new(salt: u16) -> Self {
        Self { salt, issued: 0 }
    }

    fn issue(&mut self) -> ReadId {
        self.issued += 1;
        ReadId(format!("r{:04x}{}", self.salt, self.issued))
    }
}

/// A point in a terminal's life, from which a later read or wait can go on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moment {
    pub counts: Counts,
    pub position: Position,
    /// The serial of the latest marked prompt, or 0.
    pub prompt: u64,
    /// The shell was waiting at that prompt.
    pub at_prompt: bool,
    /// What stood above the cursor, where a program could draw over it.
    pub above: Option<Fingerprint>,
}

/// Some lines of a screen, each as a hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fingerprint {
    pub first_line: u64,
    pub lines: Arc<[u64]>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    id: ReadId,
    pub stamp: Stamp,
    moment: Moment,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reader {
    reads: VecDeque<Read>,
    /// Of its last `terminal.read`, as against the reads that come with other answers.
    last_asked_for: Option<Moment>,
}

/// One terminal's reads. Each agent has its own, so that none can push out another's.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reads {
    readers: PerAgent<Reader>,
}

impl Reads {
    pub fn knows(&self, agent: &AgentId) -> bool {
        self.readers.get(agent).is_some()
    }

    pub fn admit(&mut self, agent: &AgentId) {
        self.readers.bring_forward(agent);
    }

    pub fn find(&self, agent: &AgentId, id: &str) -> Result<&Read> {
        let mut reads = self
            .readers
            .get(agent)
            .into_iter()
            .flat_map(|reader| &reader.reads);
        reads.rfind(|read| read.id.0 == id).ok_or_else(|| {
            let message =
                format!("that readId is not among {agent}'s last {KEPT} reads of this terminal");
            Error::new(Code::ReadUnknown, message)
        })
    }
}

impl Guard {
    /// Notes that `agent` is being shown the terminal as it is `known`.
    pub fn record_read(
        &mut self,
        agent: &AgentId,
        terminal: TerminalId,
        known: &Known,
        moment: Moment,
    ) -> ReadId {
        let id = self.read_ids.issue();
        let state = self.terminal_mut(terminal);
        let mut stamp = state.stamp(known.setting);
        if known.mid_update {
            // It shows the screen from before the update, so it is stale already.
            stamp.counts.outputs = stamp.counts.outputs.wrapping_sub(1);
        }
        let reads = &mut state.reads.readers.bring_forward(agent).reads;
        if reads.len() == KEPT {
            reads.pop_front();
        }
        reads.push_back(Read {
            id: id.clone(),
            stamp,
            moment,
        });
        id
    }

    /// Notes that the agent's latest read was one that it asked for.
    pub fn read_was_asked_for(&mut self, agent: &AgentId, terminal: TerminalId) {
        let reader = self
            .terminal_mut(terminal)
            .reads
            .readers
            .bring_forward(agent);
        reader.last_asked_for = reader.reads.back().map(|read| read.moment.clone());
    }

    /// Notes that `agent` follows the terminal, which it may then still read after its exit.
    pub fn began_to_wait(&mut self, agent: &AgentId, terminal: TerminalId) {
        self.terminal_mut(terminal).reads.admit(agent);
    }

    pub fn moment_of(
        &self,
        agent: &AgentId,
        terminal: TerminalId,
        read_id: &str,
    ) -> Result<Moment> {
        Ok(self
            .terminal(terminal)
            .reads
            .find(agent, read_id)?
            .moment
            .clone())
    }

    /// The moment of the agent's last `terminal.read`.
    pub fn last_read(&self, agent: &AgentId, terminal: TerminalId) -> Option<Moment> {
        self.terminal(terminal)
            .reads
            .readers
            .get(agent)?
            .last_asked_for
            .clone()
    }
}
