//! Decides whether an agent's input may go in. This file is keyward's promise: a held input is
//! released at most once, and only after a whole undisturbed hold, in sight, on a fresh read.

use std::time::{Duration, Instant};

use super::{Input, Ownership, Snapshot, Stamp};
use crate::protocol::{AgentId, Code, Error, InputState, Reason, Result, TerminalId};

const HOLDS_PER_AGENT: usize = 4;
/// A deadline missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
/// How long a hold must have shown before the person can send it early.
const LEAST_SHOWN: Duration = Duration::from_secs(1);

/// Names one request for as long as it is in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub u64);

/// Input that may be written now. Only this file makes one, and a PTY takes no other form from an agent.
#[derive(Debug)]
pub struct Released(Input);

impl Released {
    pub fn to_owner(_: Ownership, input: Input) -> Self {
        Self(input)
    }

    pub fn input(&self) -> &Input {
        &self.0
    }
}

/// How an input that was just asked for is to go in.
#[derive(Debug)]
pub enum Route {
    AtOnce(Released),
    Held,
    Refused(Reason),
}

#[derive(Debug)]
pub enum Verdict {
    NotYet,
    Send(Released),
    Drop(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disturbance {
    Output,
    Typed,
    /// Input from the request with this ticket.
    AgentInput(Ticket),
    Resized,
}

#[derive(Debug)]
pub struct Hold {
    pub ticket: Ticket,
    pub agent: AgentId,
    pub terminal: TerminalId,
    pub input: Input,
    stamp: Stamp,
    pub since: Instant,
    pub deadline: Instant,
}

/// A terminal's one place for a hold. `terminal.run` takes it before it has anything to hold.
struct Place {
    ticket: Ticket,
    agent: AgentId,
    terminal: TerminalId,
    hold: Option<Hold>,
}

#[derive(Default)]
pub struct Arbiter {
    places: Vec<Place>,
}

impl Arbiter {
    /// Judges `input` when it is asked for, and text again when its turn comes.
    /// `read` is the stamp of the read that it names.
    pub fn route(input: &Input, read: Option<&Stamp>, seen: &Snapshot) -> Result<Route> {
        let state = seen.input();
        if state == InputState::Secret && !input.stops_a_job() {
            return Err(Error::new(
                Code::SecretPrompt,
                "the terminal is asking for a password or another secret",
            ));
        }
        let is_text = matches!(input, Input::Text(_));
        Ok(match input {
            Input::Raw(_) => {
                return Err(Error::new(
                    Code::PermissionDenied,
                    "only a terminal's owner sends raw text",
                ));
            }
            Input::Enter | Input::Key(_) if read.is_none() => {
                return Err(Error::new(
                    Code::ReadRequired,
                    "Enter and keys must name a read",
                ));
            }
            _ if read.is_some_and(|read| seen.stamp.objection(read, input).is_some()) => {
                Route::Refused(Reason::Stale)
            }
            _ if input.stops_a_job() => Route::Held,
            _ if state == InputState::Busy || seen.unread && !is_text => {
                Route::Refused(Reason::NotReading)
            }
            _ if is_text && state != InputState::Keys && !seen.person_draft && !seen.unread => {
                Route::AtOnce(Released(input.clone()))
            }
            _ => Route::Held,
        })
    }

    /// Takes the terminal's place for this ticket, if it does not have it already.
    pub fn reserve(&mut self, ticket: Ticket, agent: &AgentId, terminal: TerminalId) -> Result<()> {
        if let Some(place) = self.places.iter().find(|place| place.terminal == terminal) {
            let message = || {
                format!(
                    "{} already has input pending in terminal {terminal}",
                    place.agent
                )
            };
            return if place.ticket == ticket {
                Ok(())
            } else {
                Err(Error::new(Code::HoldConflict, message()))
            };
        }
        if self
            .places
            .iter()
            .filter(|place| place.agent == *agent)
            .count()
            >= HOLDS_PER_AGENT
        {
            return Err(Error::new(
                Code::HoldLimit,
                format!("an agent may have {HOLDS_PER_AGENT} holds at once"),
            ));
        }
        self.places.push(Place {
            ticket,
            agent: agent.clone(),
            terminal,
            hold: None,
        });
        Ok(())
    }

    /// Starts the clock for an input routed as `Held` on `seen`, in the place that its ticket reserved.
    pub fn hold(
        &mut self,
        ticket: Ticket,
        input: Input,
        seen: &Snapshot,
        now: Instant,
        length: Duration,
    ) {
        if let Some(place) = self.places.iter_mut().find(|place| place.ticket == ticket) {
            let (agent, terminal) = (place.agent.clone(), place.terminal);
            place.hold = Some(Hold {
                ticket,
                agent,
                terminal,
                input,
                stamp: seen.stamp,
                since: now,
                deadline: now + length,
            });
        }
    }

    /// The request that `cause` drops, and why. The caller must `withdraw` it.
    pub fn disturb(&self, terminal: TerminalId, cause: Disturbance) -> Option<(Ticket, Reason)> {
        let place = self
            .places
            .iter()
            .find(|place| place.terminal == terminal)?;
        let reason = match cause {
            Disturbance::Output if place.hold.as_ref()?.input.stops_a_job() => return None,
            Disturbance::AgentInput(ticket) if ticket == place.ticket => return None,
            Disturbance::Output => Reason::Output,
            Disturbance::Typed => Reason::Typed,
            Disturbance::AgentInput(_) => Reason::AgentInput,
            Disturbance::Resized => Reason::Changed,
        };
        Some((place.ticket, reason))
    }

    /// Frees the ticket's place. Nothing that it held can be released afterwards. Says whether it had one.
    pub fn withdraw(&mut self, ticket: Ticket) -> bool {
        self.places
            .extract_if(.., |place| place.ticket == ticket)
            .count()
            > 0
    }

    /// The person's wish to send a hold now. It brings the deadline forward and skips no check.
    pub fn hurry(&mut self, terminal: TerminalId, now: Instant) -> Option<Ticket> {
        let hold = self
            .places
            .iter_mut()
            .find(|place| place.terminal == terminal)?
            .hold
            .as_mut()?;
        (now >= hold.since + LEAST_SHOWN).then(|| {
            hold.deadline = hold.deadline.min(now);
            hold.ticket
        })
    }

    /// Checks a hold against what is `seen` now. `shown` says that a live window has drawn its marker.
    /// Any verdict but `NotYet` ends the hold; its ticket keeps the place until it is withdrawn.
    pub fn judge(&mut self, ticket: Ticket, now: Instant, seen: &Snapshot, shown: bool) -> Verdict {
        let place = self.places.iter_mut().find(|place| place.ticket == ticket);
        let Some((hold, place)) = place.and_then(|place| Some((place.hold.take()?, place))) else {
            return Verdict::Drop(Reason::Cancelled);
        };
        if let Some(reason) = seen.stamp.objection(&hold.stamp, &hold.input) {
            Verdict::Drop(reason)
        } else if now < hold.deadline {
            place.hold = Some(hold);
            Verdict::NotYet
        } else if now > hold.deadline + LATE || !shown {
            Verdict::Drop(Reason::NotShown)
        } else if (seen.unread || seen.input() == InputState::Busy) && !hold.input.stops_a_job() {
            Verdict::Drop(Reason::NotReading)
        } else {
            Verdict::Send(Released(hold.input))
        }
    }

    /// Every hold, oldest first.
    pub fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.places.iter().filter_map(|place| place.hold.as_ref())
    }

    pub fn hold_on(&self, terminal: TerminalId) -> Option<&Hold> {
        self.holds().find(|hold| hold.terminal == terminal)
    }

    /// The tickets that have a place, whether or not they hold anything yet.
    pub fn tickets(&self) -> impl Iterator<Item = (Ticket, TerminalId)> {
        self.places
            .iter()
            .map(|place| (place.ticket, place.terminal))
    }
}
