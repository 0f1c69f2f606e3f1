//! A script's wish to end jobs that the person started, which is held as an agent's input is.

use std::time::Instant;

use super::input::holds::{WATCH, conflict};
use super::input::sight::{Seen, Shown};
use super::input::subject::Subject;
use super::{Guard, HoldId};
use crate::protocol::{AgentId, Error, HoldKind, Reason, TerminalId};

pub struct HeldClosing {
    hold: HoldId,
    /// Each terminal, with how many inputs it had had. Any more drop the hold.
    terminals: Vec<(TerminalId, u64)>,
}

/// Proof that the person has had the closing of these terminals in sight for a whole hold.
pub struct ShownClosing {
    _shown: Shown,
    terminals: Vec<TerminalId>,
}

impl ShownClosing {
    pub(super) fn covers(&self, ids: &[TerminalId]) -> bool {
        ids.iter().all(|id| self.terminals.contains(id))
    }
}

pub enum ClosingStep {
    /// Ask again at this time.
    Wait(Instant),
    Shown(ShownClosing),
    Dropped(Reason),
}

impl Guard {
    /// Begins a hold for one or more terminals. It lasts until `withdraw_closing`.
    pub fn hold_closing(
        &mut self,
        script: &AgentId,
        ids: &[TerminalId],
        subject: String,
        now: Instant,
    ) -> Result<HeldClosing, Error> {
        if let Some(holder) = self.holds.holder_of(ids[0]) {
            return Err(conflict(holder, ids[0]));
        }
        let shown = Subject {
            text: subject.clone(),
            needs_pane: false,
            has_lines: false,
        };
        let hold = self
            .holds
            .begin(ids[0], script.clone(), HoldKind::Close, shown, now);
        self.confirm_if_needed(ids, &[&subject]);
        Ok(HeldClosing {
            hold,
            terminals: ids
                .iter()
                .map(|&id| (id, self.counts(id).inputs()))
                .collect(),
        })
    }

    pub fn judge_closing(&self, closing: &HeldClosing, now: Instant) -> ClosingStep {
        for &(id, inputs) in &closing.terminals {
            if !self.has_pane(id) {
                return ClosingStep::Dropped(Reason::Exited);
            } else if self.counts(id).inputs() != inputs {
                return ClosingStep::Dropped(Reason::Typed);
            }
        }
        match self.holds.judge(closing.hold, now) {
            None => ClosingStep::Dropped(Reason::Cancelled),
            Some(Seen::Not) => ClosingStep::Dropped(Reason::NotShown),
            Some(Seen::Unconfirmed) => ClosingStep::Dropped(Reason::NotConfirmed),
            Some(Seen::Partly(_)) => ClosingStep::Wait(now + WATCH),
            Some(Seen::Whole(shown)) => ClosingStep::Shown(ShownClosing {
                _shown: shown,
                terminals: closing.terminals.iter().map(|(id, _)| *id).collect(),
            }),
        }
    }

    pub fn withdraw_closing(&mut self, closing: HeldClosing) {
        self.holds.end(closing.hold);
    }
}
