//! The order in which one terminal's texts go in.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Ticket;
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
    pub fn join(&mut self, ticket: Ticket, is_owner: bool) -> Result<()> {
        let limit = if is_owner { MAX_IN_FLIGHT } else { MAX_TEXTS };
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
