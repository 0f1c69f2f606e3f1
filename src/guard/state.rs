//! What the guard keeps through a restart, or through a crash. No hold or request is part of it, and
//! every read is stale afterwards.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::grants::Grants;
use super::reads::ReadIds;
use super::terminal::TerminalState;
use super::{Author, Guard, Look, Stroke};
use crate::protocol::{Reason, TerminalId};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GuardState {
    grants: Grants,
    terminals: BTreeMap<TerminalId, TerminalState>,
    read_ids: Option<ReadIds>,
    hold_length: Duration,
    has_had_window: bool,
    is_lent: bool,
}

impl Guard {
    /// Ends every hold, and every other input that has yet to go in.
    pub fn stop_for_restart(&mut self) {
        self.stop_requests(Reason::Restarted, |_| true);
        self.holds.drop_closings();
    }

    pub fn state(&self) -> GuardState {
        GuardState {
            grants: self.grants.clone(),
            terminals: self.terminals.clone(),
            read_ids: Some(self.read_ids.clone()),
            ..self.state_for_crash()
        }
    }

    /// It has what narrows, and nothing that widens, since it may be a moment out of date.
    pub fn state_for_crash(&self) -> GuardState {
        let lasting = |(id, old): (&TerminalId, &TerminalState)| {
            let terminal = TerminalState {
                life: old.life,
                owner: old.owner.clone(),
                started_from: old.started_from.clone(),
                private: old.private,
                confirms: old.confirms,
                counts: old.counts,
                ..TerminalState::default()
            };
            (*id, terminal)
        };
        GuardState {
            grants: self.grants.only_bars(),
            terminals: self.terminals.iter().map(lasting).collect(),
            read_ids: None,
            hold_length: self.hold_length(),
            has_had_window: self.holds.has_had_window(),
            is_lent: self.is_lent,
        }
    }

    pub fn take_state(&mut self, state: GuardState) {
        (self.grants, self.terminals, self.is_lent) =
            (state.grants, state.terminals, state.is_lent);
        self.set_hold_length(state.hold_length);
        if let Some(read_ids) = state.read_ids {
            self.read_ids = read_ids;
        }
        if state.has_had_window {
            self.holds.note_window();
        }
        for terminal in self.terminals.values_mut() {
            terminal.counts.changes += 1;
        }
    }

    /// A crash has taken the record of what was typed, so the line may have anything of the person's.
    pub fn doubt_line(&mut self, id: TerminalId, look: &Look, now: Instant) {
        let terminal: &mut TerminalState = self.terminal_mut(id);
        terminal.counts.person_inputs += 1;
        terminal
            .draft
            .note(&Author::Person, Stroke::Recall, "", look, now);
    }
}
