//! The turns of a program that reports its status, as a chat with an agent does.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::protocol::status::{State, Status};
use crate::sys::Pid;

/// A program that has reported gets this much quiet to draw its answer, and no longer than the most.
const DRAWING: Duration = Duration::from_millis(100);
const MOST_DRAWING: Duration = Duration::from_millis(500);
/// How long a program may take to report on its input. Some input begins no turn.
const REPORT_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    /// It has had input, and what it last said is from before that. With the count of its requests
    /// for pastes then.
    Asked(u64),
    #[default]
    Working,
    /// It said at this time that it is blocked or has finished.
    Over(#[serde(with = "crate::age")] Instant),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Turns {
    /// The job that reports.
    job: Option<Pid>,
    stage: Stage,
    last: Option<Status>,
    /// Counts the reports that said something new.
    serial: u64,
}

impl Terminal {
    pub(super) fn follow_turn(&mut self, now: Instant) {
        let status = self.term.reports.most_urgent().cloned();
        let (job, turns) = (self.job(), &mut self.turns);
        turns.job = job.filter(|_| status.is_some());
        let stage = match (status.as_ref().map(|status| status.state), turns.stage) {
            (None | Some(State::Working), _) => Stage::Working,
            // It may say so again before it has begun on its input.
            (Some(State::Idle), Stage::Asked(_)) => return,
            (_, Stage::Over(_)) if status == turns.last => return,
            _ => Stage::Over(now),
        };
        (turns.stage, turns.last) = (stage, status);
        turns.serial += 1;
    }

    /// An Enter begins a turn, and so may any key at a dialog.
    pub(super) fn begin_turn(&mut self, is_enter: bool) {
        let is_blocked = self
            .turns
            .last
            .as_ref()
            .is_some_and(|last| last.state == State::Blocked);
        if is_enter || is_blocked {
            self.turns.stage = Stage::Asked(self.paste_requests());
        }
    }

    /// `None` unless the job that is there reports. Behind a relay, a new line editor is another job.
    pub(super) fn turn_serial(&self) -> Option<u64> {
        let has_gone =
            matches!(self.turns.stage, Stage::Asked(then) if self.paste_requests() > then);
        let reports = self.turns.job.is_some_and(|job| Some(job) == self.job());
        (reports && !has_gone).then_some(self.turns.serial)
    }

    /// When a program that reports can be taken to want input, if it prints no more.
    pub fn turn_settles_at(&self) -> Option<Instant> {
        self.turn_serial()?;
        match self.turns.stage {
            Stage::Asked(_) => Some(self.last_activity + REPORT_TIME),
            Stage::Working => None,
            Stage::Over(at) => Some((self.last_activity.max(at) + DRAWING).min(at + MOST_DRAWING)),
        }
    }

    /// Whether it has had input since it said that it was blocked, and may yet report on that.
    pub(super) fn is_answered(&self) -> bool {
        matches!(self.turns.stage, Stage::Asked(_)) && self.last_activity.elapsed() < REPORT_TIME
    }
}
