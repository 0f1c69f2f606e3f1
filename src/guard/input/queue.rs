//! The order in which one terminal's texts go in.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::guard::{Route, Ticket};
use crate::protocol::{Code, Error, MAX_IN_FLIGHT, Result};

const MAX_TEXTS: usize = 16;
/// How long a text waits to begin once its turn has come, and then how long it may take.
pub const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::guard) enum Turn {
    /// Other texts are ahead.
    Behind,
    /// It is first, and the terminal has input that must be read before it.
    Blocked,
    Begin,
    Expired,
}

#[derive(Clone, Default)]
pub(in crate::guard) struct Queue {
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
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;

    #[derive(Clone, Debug)]
    enum Event {
        Join,
        CancelLast,
        Look { is_blocked: bool },
    }

    fn play(events: Vec<Event>) {
        let mut queue = Queue::default();
        let mut now = Instant::now();
        let mut waiting = Vec::new();
        let mut last_begun = None;
        for (number, event) in events.into_iter().enumerate() {
            let ticket = Ticket(number as u64);
            match event {
                Event::Join if queue.join(ticket, Route::Guarded).is_ok() => waiting.push(ticket),
                Event::Join => assert_eq!(waiting.len(), 16),
                Event::CancelLast => assert!(waiting.pop().is_none_or(|last| queue.leave(last))),
                Event::Look { is_blocked } => {
                    now += Duration::from_secs(2);
                    for ticket in waiting.clone().into_iter().rev() {
                        let turn = queue.turn(ticket, is_blocked, now);
                        if turn == Turn::Begin {
                            assert!(!is_blocked && last_begun < Some(ticket));
                            last_begun = Some(ticket);
                        }
                        if matches!(turn, Turn::Begin | Turn::Expired) {
                            assert_eq!(waiting.remove(0), ticket);
                            assert!(queue.leave(ticket) && !queue.leave(ticket));
                        }
                    }
                }
            }
        }
        assert_eq!(queue.tickets().collect::<Vec<_>>(), waiting);
    }

    #[test]
    fn texts_begin_once_in_order_and_never_onto_unread_input() {
        let config = Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        };
        let event = prop_oneof![
            4 => Just(Event::Join),
            1 => Just(Event::CancelLast),
            1 => Just(Event::Look { is_blocked: true }),
            2 => Just(Event::Look { is_blocked: false }),
        ];
        let result = TestRunner::new(config).run(&prop::collection::vec(event, 1..200), |events| {
            play(events);
            Ok(())
        });
        result.unwrap();
    }
}
