//! The order in which one terminal's texts go in.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{Route, Ticket};
use crate::protocol::{Code, Error, MAX_IN_FLIGHT, Result};

const MAX_TEXTS: usize = 16;
/// How long a text waits to begin once its turn has come, and then how long it may take.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Other texts are ahead.
    Behind,
    /// It is first, and the terminal has input that must be read before it.
    Blocked,
    Begin,
    Expired,
}

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<Ticket>,
    first_since: Option<Instant>,
}

impl Queue {
    /// An owner may queue as much as its connection can have in flight.
    pub fn join(&mut self, ticket: Ticket, route: Route) -> Result<()> {
        let limit = match route {
            Route::Owned => MAX_IN_FLIGHT,
            Route::Guarded => MAX_TEXTS,
        };
        if self.waiting.len() >= limit {
            let error = Error::new(
                Code::LimitExceeded,
                format!("{limit} texts are already waiting for this terminal"),
            );
            return Err(error.resolve("Wait for their answers before sending more."));
        }
        self.waiting.push_back(ticket);
        Ok(())
    }

    pub fn has(&self, ticket: Ticket) -> bool {
        self.waiting.contains(&ticket)
    }

    pub fn turn(&mut self, ticket: Ticket, blocked: bool, now: Instant) -> Turn {
        if self.waiting.front() != Some(&ticket) {
            Turn::Behind
        } else if now >= *self.first_since.get_or_insert(now) + PATIENCE {
            Turn::Expired
        } else if blocked {
            Turn::Blocked
        } else {
            Turn::Begin
        }
    }

    /// Says whether the ticket was in the queue.
    pub fn leave(&mut self, ticket: Ticket) -> bool {
        let index = self.waiting.iter().position(|waiting| *waiting == ticket);
        if index == Some(0) {
            self.first_since = None;
        }
        index.and_then(|index| self.waiting.remove(index)).is_some()
    }

    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.waiting.iter().copied()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn texts_begin_once_in_order_and_never_onto_unread_input(steps in prop::collection::vec((0..4u8, any::<bool>()), 1..200)) {
            let (mut queue, mut now) = (Queue::default(), Instant::now());
            let (mut waiting, mut last_begun) = (Vec::new(), None);
            for (number, (step, blocked)) in steps.into_iter().enumerate() {
                let ticket = Ticket(number as u64);
                match step {
                    0 | 1 if queue.join(ticket, Route::Guarded).is_ok() => waiting.push(ticket),
                    0 | 1 => prop_assert_eq!(waiting.len(), 16),
                    2 if blocked => prop_assert!(waiting.pop().is_none_or(|cancelled| queue.leave(cancelled))),
                    _ => {
                        now += Duration::from_secs(2);
                        for ticket in waiting.clone().into_iter().rev() {
                            let turn = queue.turn(ticket, blocked, now);
                            if turn == Turn::Begin {
                                prop_assert!(!blocked && last_begun.replace(ticket) < Some(ticket));
                            }
                            if matches!(turn, Turn::Begin | Turn::Expired) {
                                prop_assert!(waiting.remove(0) == ticket && queue.leave(ticket) && !queue.leave(ticket));
                            }
                        }
                    }
                }
            }
            prop_assert_eq!(queue.tickets().collect::<Vec<_>>(), waiting);
        }
    }
}
