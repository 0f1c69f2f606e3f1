//! What the guard keeps for each terminal.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Guard;
use super::actor::Caller;
use super::grants::Loss;
use super::input::draft::Draft;
use super::input::kernel_line::KernelLine;
use super::input::known::{Counts, Setting, Stamp};
use super::input::queue::Queue;
use super::reads::Reads;
use crate::protocol::{AgentId, Reason, TerminalId};

/// How a terminal came to be.
#[derive(Default)]
pub struct Opening {
    /// The agent that started it.
    pub owner: Option<Caller>,
    /// The pane that it was split from.
    pub beside: Option<TerminalId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Owner {
    pub agent: AgentId,
    /// The person has typed there, so it is guarded for its owner too.
    pub taken_over: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Life {
    #[default]
    Running,
    /// Its program has exited, and its pane is still there.
    InView,
    Exited,
    Closed,
}

/// An agent's text that lies in the kernel, where any later reader would get it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct UnreadText {
    /// The job and modes that it was typed for.
    pub setting: Setting,
    /// When that job was last seen to wait for it.
    #[serde(with = "crate::age")]
    pub last_wanted: Instant,
}

/// How many of an agent's inputs in a row output has stopped.
#[derive(Clone)]
pub(super) struct Outrun {
    pub agent: AgentId,
    pub times: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TerminalState {
    pub life: Life,
    pub owner: Option<Owner>,
    /// The terminal whose process started this one, the one that started that, and so on.
    pub started_from: Vec<TerminalId>,
    /// A script or an agent started what runs there, and the person has typed nothing since.
    pub is_scripts: bool,
    pub private: bool,
    /// The person has let agents see its secrets.
    pub unmasked: bool,
    /// Its holds wait for the person's key.
    pub confirms: bool,
    #[serde(with = "crate::age::optional")]
    pub last_typed: Option<Instant>,
    pub unread_text: Option<UnreadText>,
    #[serde(skip)]
    pub outrun: Option<Outrun>,
    pub counts: Counts,
    pub draft: Draft,
    pub kernel_line: KernelLine,
    #[serde(skip)]
    pub queue: Queue,
    pub reads: Reads,
}

impl TerminalState {
    pub fn stamp(&self, setting: Setting) -> Stamp {
        Stamp {
            counts: self.counts,
            setting,
        }
    }

    /// The owner, unless the person has taken the terminal over.
    pub fn driver(&self) -> Option<&AgentId> {
        let owner = self.owner.as_ref()?;
        (!owner.taken_over).then_some(&owner.agent)
    }

    pub fn is_owned_by(&self, agent: &AgentId) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| owner.agent == *agent)
    }

    pub fn is_hidden_from(&self, agent: &AgentId) -> bool {
        // Once its pane is gone the person cannot make it private, so it is left only to those
        // who read it before.
        let has_lost_its_pane =
            matches!(self.life, Life::Exited | Life::Closed) && self.owner.is_none();
        self.private || has_lost_its_pane && !self.reads.knows(agent)
    }
}

impl Guard {
    pub fn opened(&mut self, id: TerminalId, opening: Opening) {
        let mut terminal = TerminalState {
            private: opening.beside.is_some_and(|old| self.is_private(old)),
            confirms: opening.beside.is_some_and(|old| self.confirms(old)),
            ..TerminalState::default()
        };
        if let Some(caller) = opening.owner {
            terminal.started_from = self.terminals_behind(caller.runs_in);
            terminal.is_scripts = true;
            terminal.owner = Some(Owner {
                agent: caller.agent,
                taken_over: false,
            });
        }
        self.terminals.insert(id, terminal);
    }

    /// A script in the terminal `from` has started `id`, whose agents may then not type there.
    pub fn note_starter(&mut self, id: TerminalId, from: Option<TerminalId>) {
        let line = self.terminals_behind(from);
        self.terminal_mut(id).started_from.extend(line);
        self.terminal_mut(id).is_scripts = true;
    }

    /// Another program has taken the terminal's place. It stays as private as it was, and is
    /// guarded for any owner. What was granted to agents that ran in it is taken away.
    pub fn respawned(&mut self, id: TerminalId) -> Vec<Loss> {
        self.exited(id);
        let old = std::mem::take(self.terminal_mut(id));
        *self.terminal_mut(id) = TerminalState {
            private: old.private,
            confirms: old.confirms,
            owner: old.owner.map(|owner| Owner {
                taken_over: true,
                ..owner
            }),
            started_from: old.started_from,
            queue: old.queue,
            counts: Counts {
                changes: old.counts.changes + 1,
                ..old.counts
            },
            ..TerminalState::default()
        };
        let losses = self.grants.revoke_origin(id);
        self.cut_off_losers(&losses);
        losses
    }

    /// The terminal that a caller runs in, and those that it was started from.
    pub(super) fn terminals_behind(&self, runs_in: Option<TerminalId>) -> Vec<TerminalId> {
        let own = runs_in.and_then(|id| self.terminals.get(&id));
        let earlier = own
            .into_iter()
            .flat_map(|terminal| terminal.started_from.iter().copied());
        runs_in.into_iter().chain(earlier).collect()
    }

    /// The terminal's program is ending, so nothing more is sent to it.
    pub fn exited(&mut self, id: TerminalId) {
        self.stop_requests(Reason::Exited, |request| request.terminal == id);
    }

    /// The terminal has ended. If it `is_closed`, no new request finds it.
    pub fn ended(&mut self, id: TerminalId, is_closed: bool) {
        self.exited(id);
        self.terminal_mut(id).life = if is_closed {
            Life::Closed
        } else {
            Life::Exited
        };
    }

    /// The terminal has ended but keeps its pane, so the person can still make it private.
    pub fn stays_in_view(&mut self, id: TerminalId) {
        self.terminal_mut(id).life = Life::InView;
    }

    pub fn forget(&mut self, id: TerminalId) {
        self.terminals.remove(&id);
    }

    pub(super) fn has_pane(&self, id: TerminalId) -> bool {
        let life = self.terminals.get(&id).map(|terminal| terminal.life);
        matches!(life, Some(Life::Running | Life::InView))
    }

    pub fn counts(&self, id: TerminalId) -> Counts {
        self.terminal(id).counts
    }

    pub fn owner(&self, id: TerminalId) -> Option<&Owner> {
        self.terminal(id).owner.as_ref()
    }

    /// The owner, unless the person has taken the terminal over.
    pub fn driver(&self, id: TerminalId) -> Option<&AgentId> {
        self.terminal(id).driver()
    }

    /// Returns a terminal to its owner, if it has one.
    pub fn hand_back(&mut self, id: TerminalId) -> Option<AgentId> {
        let owner = self.terminal_mut(id).owner.as_mut()?;
        owner.taken_over = false;
        Some(owner.agent.clone())
    }

    pub fn is_unmasked(&self, id: TerminalId) -> bool {
        self.terminal(id).unmasked
    }

    pub fn set_unmasked(&mut self, id: TerminalId, unmasked: bool) {
        self.terminal_mut(id).unmasked = unmasked;
    }

    pub fn is_private(&self, id: TerminalId) -> bool {
        self.terminal(id).private
    }

    pub fn set_private(&mut self, id: TerminalId, private: bool) {
        self.terminal_mut(id).private = private;
        if private {
            self.terminal_mut(id).reads = Reads::default();
            self.stop_requests(Reason::Cancelled, |request| request.terminal == id);
        }
    }
}
