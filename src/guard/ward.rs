//! What the guard keeps for each terminal.

use super::Guard;
use super::draft::Draft;
use super::evidence::{Counts, Setting, Stamp};
use super::kernel_line::KernelLine;
use super::queue::Queue;
use super::reads::Reads;
use crate::protocol::{AgentId, Reason, TerminalId};

/// How a terminal came to be.
#[derive(Default)]
pub struct Opening {
    /// The agent that started it.
    pub owner: Option<AgentId>,
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub agent: AgentId,
    /// The person has typed there, so it is guarded for its owner too.
    pub taken_over: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Life {
    #[default]
    Running,
    Exited,
    Closed,
}

#[derive(Default)]
pub(super) struct Ward {
    pub life: Life,
    pub owner: Option<Owner>,
    pub private: bool,
    pub counts: Counts,
    pub draft: Draft,
    pub kernel_line: KernelLine,
    pub queue: Queue,
    pub reads: Reads,
}

impl Ward {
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
        let has_lost_its_pane = self.life != Life::Running && self.owner.is_none();
        self.private || has_lost_its_pane && !self.reads.knows(agent)
    }
}

impl Guard {
    pub fn opened(&mut self, id: TerminalId, opening: Opening) {
        let owner = opening.owner.map(|agent| Owner {
            agent,
            taken_over: false,
        });
        self.wards.insert(
            id,
            Ward {
                owner,
                ..Ward::default()
            },
        );
    }

    /// The terminal's program is ending, so nothing more is sent to it.
    pub fn exited(&mut self, id: TerminalId) {
        self.stop_errands(Reason::Exited, |errand| errand.terminal == id);
    }

    /// The terminal has ended. If it `is_closed`, no new request finds it.
    pub fn ended(&mut self, id: TerminalId, is_closed: bool) {
        self.exited(id);
        self.ward_mut(id).life = if is_closed {
            Life::Closed
        } else {
            Life::Exited
        };
    }

    pub fn forget(&mut self, id: TerminalId) {
        self.wards.remove(&id);
    }

    pub fn counts(&self, id: TerminalId) -> Counts {
        self.ward(id).counts
    }

    pub fn owner(&self, id: TerminalId) -> Option<&Owner> {
        self.ward(id).owner.as_ref()
    }

    /// The owner, unless the person has taken the terminal over.
    pub fn driver(&self, id: TerminalId) -> Option<&AgentId> {
        self.ward(id).driver()
    }

    /// Returns a terminal to its owner, if it has one.
    pub fn hand_back(&mut self, id: TerminalId) -> Option<AgentId> {
        let owner = self.ward_mut(id).owner.as_mut()?;
        owner.taken_over = false;
        Some(owner.agent.clone())
    }

    pub fn is_private(&self, id: TerminalId) -> bool {
        self.ward(id).private
    }

    pub fn set_private(&mut self, id: TerminalId, private: bool) {
        self.ward_mut(id).private = private;
        if private {
            self.ward_mut(id).reads = Reads::default();
            self.stop_errands(Reason::Cancelled, |errand| errand.terminal == id);
        }
    }
}
