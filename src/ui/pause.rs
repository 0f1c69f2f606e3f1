//! A window whose workspace or prompt has gone under it. The person may still be typing for that, so
//! nothing that they type counts here until they have paused.

use std::time::{Duration, Instant};

use super::{Action, Keymap, Received, View};
use crate::guard::Manner;
use crate::keys::Key;
use crate::workspace::command::Command;

/// Longer than a held key waits before it repeats.
const PAUSE: Duration = Duration::from_secs(1);

pub(super) struct AwaitedPause {
    /// What has happened, in a few words.
    cause: String,
    /// There is none in the middle of a paste, nor before keys that are sure to come.
    until: Option<Instant>,
    is_after_prefix: bool,
}

impl AwaitedPause {
    pub fn deadline(&self) -> Option<Instant> {
        self.until
    }

    /// For the status bar.
    pub fn explanation(&self) -> String {
        format!("{}; keys are ignored until you pause", self.cause)
    }

    /// The input may have been meant to stop an agent, so it does that.
    pub fn swallow(&mut self, input: &Received, keymap: &Keymap, now: Instant) -> Action {
        self.until = (*input != Received::PasteBegan).then_some(now + PAUSE);
        let key: Option<Key> = match input {
            Received::Key(event) => Some(event.meaning()),
            _ => None,
        };
        let binding = key
            .filter(|_| self.is_after_prefix)
            .and_then(|key| keymap.find(key));
        self.is_after_prefix = key == Some(keymap.prefix());
        match binding.map(|binding| Command::read(&binding.command)) {
            Some(Ok(Command::Stop)) => Action::Run(Command::Stop, Manner::Indirect),
            _ => Action::Run(Command::DropHolds, Manner::Indirect),
        }
    }
}

impl View {
    pub fn await_pause(&mut self, cause: String, now: Instant) {
        let until: Option<Instant> = Some(now + PAUSE);
        self.pause = Some(AwaitedPause {
            cause,
            until,
            is_after_prefix: false,
        });
    }

    /// For one who was in the middle of something, and may go on with it at any time.
    pub fn await_keys_and_pause(&mut self, cause: String) {
        self.pause = Some(AwaitedPause {
            cause,
            until: None,
            is_after_prefix: false,
        });
    }

    pub fn awaits_keys(&self) -> bool {
        self.pause
            .as_ref()
            .is_some_and(|pause| pause.until.is_none())
    }

    pub(super) fn end_pause_if_due(&mut self, now: Instant) {
        let is_over = |pause: &mut AwaitedPause| pause.until.is_some_and(|until| until <= now);
        self.dirty |= self.pause.take_if(is_over).is_some();
    }
}
