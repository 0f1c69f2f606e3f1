//! The reads that agents have taken of one terminal.

use std::collections::VecDeque;

use crate::protocol::{AgentId, Code, Error, Result};

const KEPT: usize = 64;
const MAX_AGENTS: usize = 256;

struct Reader<T> {
    agent: AgentId,
    reads: VecDeque<(String, T)>,
    /// Where this agent's next wait starts by default.
    last_enter: Option<T>,
    last_read: Option<T>,
}

/// Each agent has its own reads, so that none can push out another's. `T` is what a read remembers.
pub struct Reads<T> {
    /// The most recently active last.
    readers: VecDeque<Reader<T>>,
}

impl<T> Default for Reads<T> {
    fn default() -> Self {
        Self {
            readers: VecDeque::new(),
        }
    }
}

impl<T: Clone> Reads<T> {
    fn reader(&mut self, agent: &AgentId) -> &mut Reader<T> {
        let known = self
            .readers
            .iter()
            .rposition(|reader| reader.agent == *agent);
        let reader = known.and_then(|index| self.readers.remove(index));
        if self.readers.len() == MAX_AGENTS {
            self.readers.pop_front();
        }
        let fresh = || Reader {
            agent: agent.clone(),
            reads: VecDeque::new(),
            last_enter: None,
            last_read: None,
        };
        self.readers.push_back_mut(reader.unwrap_or_else(fresh))
    }

    pub fn knows(&self, agent: &AgentId) -> bool {
        self.readers.iter().any(|reader| reader.agent == *agent)
    }

    pub fn record(&mut self, agent: &AgentId, id: String, moment: T) {
        let reads = &mut self.reader(agent).reads;
        if reads.len() == KEPT {
            reads.pop_front();
        }
        reads.push_back((id, moment));
    }

    pub fn find(&mut self, agent: &AgentId, id: &str) -> Result<T> {
        let found = self
            .reader(agent)
            .reads
            .iter()
            .rfind(|(known, _)| known == id);
        let message =
            || format!("that readId is not among {agent}'s last {KEPT} reads of this terminal");
        found
            .map(|(_, moment)| moment.clone())
            .ok_or_else(|| Error::new(Code::ReadUnknown, message()))
    }

    pub fn note_enter(&mut self, agent: &AgentId, moment: T) {
        self.reader(agent).last_enter = Some(moment);
    }

    pub fn note_read(&mut self, agent: &AgentId, moment: T) {
        self.reader(agent).last_read = Some(moment);
    }

    pub fn default_since(&mut self, agent: &AgentId) -> Option<T> {
        let reader = self.reader(agent);
        reader
            .last_enter
            .clone()
            .or_else(|| reader.last_read.clone())
    }
}
