//! What the agents panel remembers: who has called, what they lack, and what they did.

use std::collections::VecDeque;

use crate::guard::{Grantee, Guard};
use crate::protocol::{AgentId, Grant, TerminalId};
use crate::text;

const MAX_SEEN: usize = 64;
const MAX_RECENT: usize = 30;

struct Seen {
    agent: AgentId,
    wish: Option<Wish>,
    denials: u32,
}

/// A grant that an agent lacks.
pub struct Wish {
    pub grant: Grant,
    pub terminal: Option<TerminalId>,
    /// What to say after the agent's name.
    pub words: String,
    /// It asked, rather than being refused, so the status bar goes on saying so.
    pub is_request: bool,
}

#[derive(Default)]
pub struct Roster {
    /// Agents that have called, the latest first.
    seen: VecDeque<Seen>,
    /// What agents did, the latest first.
    recent: VecDeque<String>,
}

impl Roster {
    pub fn see(&mut self, agent: &AgentId) {
        let index = self.seen.iter().position(|seen| seen.agent == *agent);
        let known = index.and_then(|index| self.seen.remove(index));
        self.seen.truncate(MAX_SEEN - 1);
        self.seen.push_front(known.unwrap_or_else(|| Seen {
            agent: agent.clone(),
            wish: None,
            denials: 0,
        }));
    }

    /// Agents that have called, the latest first.
    pub fn agents(&self) -> impl Iterator<Item = (&AgentId, Option<&Wish>)> {
        self.seen
            .iter()
            .map(|seen| (&seen.agent, seen.wish.as_ref()))
    }

    pub fn wish_of(&self, agent: &AgentId) -> Option<&Wish> {
        self.seen
            .iter()
            .find(|seen| seen.agent == *agent)?
            .wish
            .as_ref()
    }

    pub fn note_wish(&mut self, agent: &AgentId, wish: Wish) {
        self.see(agent);
        self.seen[0].wish = Some(wish);
    }

    /// Turns down what these agents wish for. Says whether there was anything.
    pub fn forget_wishes(&mut self, of: &Grantee) -> bool {
        let mut found = false;
        for seen in self.seen.iter_mut().filter(|seen| of.includes(&seen.agent)) {
            found |= seen.wish.take().is_some();
            seen.denials += 1;
        }
        found
    }

    /// How many times the person has turned the agent down.
    pub fn denials(&self, agent: &AgentId) -> u32 {
        let seen = self.seen.iter().find(|seen| seen.agent == *agent);
        seen.map_or(0, |seen| seen.denials)
    }

    pub fn forget_granted_wishes(&mut self, guard: &Guard) {
        for seen in &mut self.seen {
            seen.wish
                .take_if(|wish| guard.allows(&seen.agent, wish.grant, wish.terminal));
        }
    }

    /// What agents did, the latest first.
    pub fn recent(&self) -> impl Iterator<Item = &str> {
        self.recent.iter().map(String::as_str)
    }

    pub fn remember(&mut self, what: &str) {
        let time = jiff::ZonedDateTime::now().strftime("%H:%M:%S");
        self.recent.truncate(MAX_RECENT - 1);
        self.recent
            .push_front(format!("{time} {}", text::visible(what)));
    }
}
