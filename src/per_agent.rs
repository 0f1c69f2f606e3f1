//! Something that is kept for each agent. Agents choose their own names, so their number is bounded.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::protocol::AgentId;

/// Past this, the agent that was brought forward longest ago is forgotten.
const MAX_AGENTS: usize = 256;

/// The one that was brought forward last comes last.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PerAgent<T>(VecDeque<(AgentId, T)>);

impl<T: Default> PerAgent<T> {
    pub fn get(&self, agent: &AgentId) -> Option<&T> {
        Some(&self.0[self.index_of(agent)?].1)
    }

    pub fn get_mut(&mut self, agent: &AgentId) -> Option<&mut T> {
        let index = self.index_of(agent)?;
        Some(&mut self.0[index].1)
    }

    /// The agent's entry, made if need be. It is now the last that would be forgotten.
    pub fn bring_forward(&mut self, agent: &AgentId) -> &mut T {
        let known = self.index_of(agent).and_then(|index| self.0.remove(index));
        if self.0.len() == MAX_AGENTS {
            self.0.pop_front();
        }
        let entry = known.unwrap_or_else(|| (agent.clone(), T::default()));
        &mut self.0.push_back_mut(entry).1
    }

    fn index_of(&self, agent: &AgentId) -> Option<usize> {
        self.0.iter().rposition(|(known, _)| known == agent)
    }
}
