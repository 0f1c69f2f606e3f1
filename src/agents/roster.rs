//! What the agents panel remembers: who has called, what they lack, and what they did.

use std::collections::VecDeque;

use crate::guard::{Grantee, Guard};
use crate::protocol::{AgentId, Grant, TerminalId};
use crate::text;

const MAX_SEEN: usize = 64;
const MAX_RECENT: usize = 30;

struct Visitor {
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
pub struct WaitingAgent<'a> {
    pub agent: &'a AgentId,
    pub words: &'a str,
    pub since: jiff::Timestamp,
    pub is_seen: bool,
}

impl Visitor {
    fn waiting(&self) -> Option<WaitingAgent<'_>> {
        let request = self.wish.as_ref().filter(|wish| wish.is_request);
        let refusal = self
            .was_turned_away
            .then_some("was refused: no window is attached");
        Some(WaitingAgent {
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
    visitors: VecDeque<Visitor>,
    /// What agents did, the latest first.
    recent: VecDeque<String>,
    /// The first of those, without its time.
    last_remembered: String,
}

impl Roster {
    pub fn see(&mut self, agent: &AgentId) {
        let index = self
            .visitors
            .iter()
            .position(|visitor| visitor.agent == *agent);
        let known = index.and_then(|index| self.visitors.remove(index));
        self.visitors.truncate(MAX_SEEN - 1);
        self.visitors.push_front(known.unwrap_or_else(|| Visitor {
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
        if let Some(visitor) = self
            .visitors
            .iter_mut()
            .find(|visitor| visitor.agent == *agent)
        {
            visitor.is_passing = false;
        }
    }

    /// Forgets those that only said hello, unless they are `still_there`.
    pub fn forget_passers(&mut self, still_there: impl Fn(&AgentId) -> bool) {
        self.visitors
            .retain(|visitor| !visitor.is_passing || still_there(&visitor.agent));
    }

    /// Agents that have called, the latest first.
    pub fn agents(&self) -> impl Iterator<Item = (&AgentId, Option<&Wish>)> {
        self.visitors
            .iter()
            .map(|visitor| (&visitor.agent, visitor.wish.as_ref()))
    }

    pub fn wish_of(&self, agent: &AgentId) -> Option<&Wish> {
        self.visitors
            .iter()
            .find(|visitor| visitor.agent == *agent)?
            .wish
            .as_ref()
    }

    fn begin_waiting(&mut self, agent: &AgentId) -> &mut Visitor {
        self.see(agent);
        let visitor = &mut self.visitors[0];
        if visitor.waiting().is_none() {
            visitor.since = jiff::Timestamp::now();
            visitor.is_seen = false;
        }
        visitor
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
        for visitor in &mut self.visitors {
            if std::mem::take(&mut visitor.was_turned_away) {
                agents.push(visitor.agent.clone());
            }
        }
        agents
    }

    pub fn see_waiting(&mut self) {
        for visitor in &mut self.visitors {
            visitor.is_seen = true;
        }
    }

    /// In order of name.
    pub fn waiting_agents(&self) -> Vec<WaitingAgent<'_>> {
        let mut all: Vec<WaitingAgent<'_>> =
            self.visitors.iter().filter_map(Visitor::waiting).collect();
        all.sort_by_key(|waiting| waiting.agent.to_string());
        all
    }

    /// Turns down what these agents wish for. Says whether there was anything.
    pub fn forget_wishes(&mut self, of: &Grantee) -> bool {
        let mut found = false;
        for visitor in self
            .visitors
            .iter_mut()
            .filter(|visitor| of.includes(&visitor.agent))
        {
            found |= visitor.wish.take().is_some();
            visitor.denials += 1;
        }
        found
    }

    /// How many times the person has turned the agent down.
    pub fn denials(&self, agent: &AgentId) -> u32 {
        let visitor = self.visitors.iter().find(|visitor| visitor.agent == *agent);
        visitor.map_or(0, |visitor| visitor.denials)
    }

    pub fn forget_granted_wishes(&mut self, guard: &Guard) {
        for visitor in &mut self.visitors {
            visitor
                .wish
                .take_if(|wish| guard.allows(&visitor.agent, wish.grant, wish.terminal));
        }
    }

    /// What agents did, the latest first.
    pub fn recent(&self) -> impl Iterator<Item = &str> {
        self.recent.iter().map(String::as_str)
    }

    pub fn last_remembered(&self) -> &str {
        &self.last_remembered
    }

    pub fn remember(&mut self, what: &str) {
        what.clone_into(&mut self.last_remembered);
        let time = jiff::ZonedDateTime::now().strftime("%H:%M:%S");
        self.recent.truncate(MAX_RECENT - 1);
        self.recent
            .push_front(format!("{time} {}", text::visible(what)));
    }
}
