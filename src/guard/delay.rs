//! An act that was permitted, and then had to wait for a program. By now the person may be typing
//! something else, so what takes their keys or ends a job is judged again.

use std::time::Instant;

use super::{Guard, Keyboard};
use crate::protocol::TerminalId;

pub struct Delayed {
    permitted: Instant,
    /// Each terminal that it is to end, as it was then.
    ending: Vec<(TerminalId, Use)>,
}

#[derive(PartialEq)]
struct Use {
    inputs: u64,
    is_private: bool,
}

impl Delayed {
    /// Only if the person has pressed no key since, and is not asked for a password.
    pub fn may_take(&self, keyboard: &Keyboard, now: Instant) -> bool {
        let waited = now - self.permitted;
        !keyboard.is_secret && keyboard.idle.is_none_or(|idle| idle >= waited)
    }
}

impl Guard {
    /// For an act that has its permit now.
    pub fn delay(&self, ending: &[TerminalId], now: Instant) -> Delayed {
        Delayed {
            permitted: now,
            ending: ending.iter().map(|&id| (id, self.use_of(id))).collect(),
        }
    }

    /// The terminals that it may still end, which are all that remain or none.
    pub fn may_end(
        &self,
        delayed: &Delayed,
        keyboards: &[Keyboard],
        now: Instant,
    ) -> Option<Vec<TerminalId>> {
        let remaining = delayed.ending.iter().filter(|(id, _)| self.has_pane(*id));
        let if_unused = |(id, then): &(TerminalId, Use)| {
            let mut there = keyboards.iter().filter(|keyboard| keyboard.terminal == *id);
            let is_free: bool = there.all(|keyboard| delayed.may_take(keyboard, now));
            (is_free && self.use_of(*id) == *then).then_some(*id)
        };
        remaining.map(if_unused).collect()
    }

    fn use_of(&self, id: TerminalId) -> Use {
        Use {
            inputs: self.counts(id).inputs(),
            is_private: self.is_private(id),
        }
    }
}
