//! What each agent has been told of a terminal, so that no wait tells it the same thing again.

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::guard::{Counts, Moment};
use crate::protocol::AgentId;
use crate::protocol::results::Ended;
use crate::term::hash_of;

/// What sets one ending of a wait apart from the next.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum EndingId {
    Exit,
    /// The serial of a marked prompt.
    Prompt(u64),
    /// The counts of Enters, and of a program's reports of a new state.
    Turn(u64, u64),
    /// The count of Enters, and the rows of a program that does not report.
    Screen(u64, Vec<u64>),
    /// The count of outputs.
    Quiet(u64),
}

/// How much of a terminal's text an agent has been given.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Given {
    pub(in crate::terminals) moment: Moment,
    /// The lines of the alternate screen, as `hash_of` has them.
    pub(in crate::terminals) screen: Vec<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Told {
    ending: Option<EndingId>,
    given: Option<Given>,
}

impl Terminal {
    /// `None` for an ending that is not the terminal's doing, or that `Given` keeps from coming twice.
    pub fn ending_id(&self, ended: Ended, counts: Counts) -> Option<EndingId> {
        let enters = self.enters.count;
        Some(match (ended, self.turn_serial()) {
            (Ended::Pattern | Ended::Timeout | Ended::Cancelled | Ended::Restarted, _) => {
                return None;
            }
            (Ended::Exited, _) => EndingId::Exit,
            (Ended::Quiet, _) => EndingId::Quiet(counts.outputs),
            (Ended::Prompt, _) => EndingId::Prompt(self.term.marks.last()?.serial),
            (Ended::Input, Some(serial)) => EndingId::Turn(enters, serial),
            (Ended::Input, None) => EndingId::Screen(enters, self.term.row_hashes()),
        })
    }

    /// While someone `is_drafting`, a change of the screen is their typing.
    pub fn has_told(&self, agent: &AgentId, ending: &EndingId, is_drafting: bool) -> bool {
        match (
            self.told.get(agent).and_then(|told| told.ending.as_ref()),
            ending,
        ) {
            (Some(EndingId::Screen(then, _)), EndingId::Screen(now, _)) if is_drafting => {
                then == now
            }
            (told, _) => told == Some(ending),
        }
    }

    pub fn note_ending(&mut self, agent: &AgentId, ending: EndingId) {
        self.told.bring_forward(agent).ending = Some(ending);
    }

    pub fn given_to(&self, agent: &AgentId) -> Option<&Given> {
        self.told.get(agent)?.given.as_ref()
    }

    /// The agent is being given all that has been printed so far.
    pub fn note_given(&mut self, agent: &AgentId, counts: Counts) {
        let mut moment = self.moment(counts, self.setting());
        // An unfinished line counts as new again if it grows, or is written over.
        if let Some(above) = moment.above.as_mut().filter(|_| moment.position.column > 0) {
            let line = self.term.cursor_line();
            let last = hash_of(&(line.before + &line.ghost + &line.after));
            above.lines = above.lines.iter().copied().chain([last]).collect();
        }
        let rows = 0..usize::from(self.size().rows) * usize::from(self.term.is_alternate());
        let screen = rows.map(|row| hash_of(self.term.row(row).text())).collect();
        self.told.bring_forward(agent).given = Some(Given { moment, screen });
    }
}
