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
    /// It has only said hello, so it is listed only while it is connected.
    is_passing: bool,
    /// When it last came to wait for the person.
    since: jiff::Timestamp,
    /// The person has opened the panel since.
    is_seen: bool,
    /// It was refused because no window was attached, and the person has yet to hear of that.
    was_turned_away: bool,
}

/// An agent that waits for the person.
pub struct Petition<'a> {
    pub agent: &'a AgentId,
    pub words: &'a str,
    pub since: jiff::Timestamp,
    pub is_seen: bool,
}

impl Seen {
    fn petition(&self) -> Option<Petition<'_>> {
        let request = self.wish.as_ref().filter(|wish| wish.is_request);
        let refusal = self
            .was_turned_away
            .then_some("was refused: no window is attached");
        Some(Petition {
            agent: &self.agent,
            words: request.map(|wish| wish.words.as_str()).or(refusal)?,
            since: self.since,
            is_seen: self.is_seen,
        })
    }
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
            is_passing: true,
            since: jiff::Timestamp::now(),
            is_seen: false,
            was_turned_away: false,
        }));
    }

    /// The agent has asked for more than to be greeted.
    pub fn keep(&mut self, agent: &AgentId) {
        if let Some(seen) = self.seen.iter_mut().find(|seen| seen.agent == *agent) {
            seen.is_passing = false;
        }
    }

    /// Forgets those that only said hello, unless they are `still_there`.
    pub fn forget_passers(&mut self, still_there: impl Fn(&AgentId) -> bool) {
        self.seen
            .retain(|seen| !seen.is_passing || still_there(&seen.agent));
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

    fn begin_waiting(&mut self, agent: &AgentId) -> &mut Seen {
        self.see(agent);
        let seen = &mut self.seen[0];
        if seen.petition().is_none() {
            seen.since = jiff::Timestamp::now();
            seen.is_seen = false;
        }
        seen
    }

    pub fn note_wish(&mut self, agent: &AgentId, wish: Wish) {
        self.begin_waiting(agent).wish = Some(wish);
    }

    pub fn note_turned_away(&mut self, agent: &AgentId) {
        self.begin_waiting(agent).was_turned_away = true;
    }

    /// The agents that were refused while no window was attached.
    pub fn take_turned_away(&mut self) -> Vec<AgentId> {
        let mut agents = Vec::new();
        for seen in &mut self.seen {
            if std::mem::take(&mut seen.was_turned_away) {
                agents.push(seen.agent.clone());
            }
        }
        agents
    }

    pub fn see_petitions(&mut self) {
        for seen in &mut self.seen {
            seen.is_seen = true;
        }
    }

    /// In order of name.
    pub fn petitions(&self) -> Vec<Petition<'_>> {
        let mut all: Vec<Petition<'_>> = self.seen.iter().filter_map(Seen::petition).collect();
        all.sort_by_key(|petition| petition.agent.to_string());
        all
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
