//! A window whose workspace has ended under it. The person may still be typing for that one, so
//! nothing that they type counts here until they have paused.

use std::time::{Duration, Instant};

use super::{Action, Received, View};
use crate::guard::Manner;
use crate::workspace::command::Command;

/// Longer than a held key waits before it repeats.
const PAUSE: Duration = Duration::from_secs(1);

pub(super) struct AwaitedPause {
    /// The workspace that has ended.
    ended: String,
    /// There is none in the middle of a paste.
    until: Option<Instant>,
}

impl AwaitedPause {
    pub fn deadline(&self) -> Option<Instant> {
        self.until
    }

    /// For the status bar.
    pub fn explanation(&self) -> String {
        format!("{} ended; keys are ignored until you pause", self.ended)
    }

    /// The input may have been meant to stop an agent, so it does that.
    pub fn swallow(&mut self, input: &Received, now: Instant) -> Action {
        self.until = (*input != Received::PasteBegan).then_some(now + PAUSE);
        Action::Run(Command::DropHolds, Manner::Indirect)
    }
}

impl View {
    pub fn await_pause(&mut self, ended: String, now: Instant) {
        let until: Option<Instant> = Some(now + PAUSE);
        self.pause = Some(AwaitedPause { ended, until });
    }

    pub(super) fn end_pause_if_due(&mut self, now: Instant) {
        let is_over = |pause: &mut AwaitedPause| pause.until.is_some_and(|until| until <= now);
        self.dirty |= self.pause.take_if(is_over).is_some();
    }
}
