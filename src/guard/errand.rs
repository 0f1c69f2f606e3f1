//! An errand is one request's input, from being asked for to being in the PTY or stopped.

use std::time::{Duration, Instant};

use super::Guard;
use super::access::{Caller, Denial, Route};
use super::evidence::Stamp;
use super::input::Input;
use super::run::{Echoing, Run};
use crate::protocol::{AgentId, Code, Error, HoldKind, Reason, TerminalId};

const HOLDS_PER_AGENT: usize = 4;

/// Names one request for as long as it is in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub u64);

/// What an agent asks to have sent.
pub struct Ask {
    pub input: Input,
    /// The read that it names.
    pub read_id: Option<String>,
    /// The text is a `run`, so Enter is to follow it.
    pub then_enter: bool,
}

/// Why an errand went no further.
#[derive(Clone, Debug)]
pub enum Stop {
    NotSent(Reason),
    Failed(Error),
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Self::NotSent(reason)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// An input as the audit log records it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: HoldKind,
    pub data: Option<String>,
}

pub(super) struct Errand {
    pub ticket: Ticket,
    pub caller: Caller,
    pub terminal: TerminalId,
    pub route: Route,
    /// What is to go in next. A run's text gives way to its Enter.
    pub input: Input,
    /// The terminal must still be as it was then.
    pub read: Option<Stamp>,
    pub run: Option<Run>,
    pub stage: Stage,
    /// When `input` was asked for, and the count of outputs then.
    pub asked_at: Instant,
    pub outputs_when_asked: u64,
    /// `input` is in the audit log.
    pub is_logged: bool,
    /// It has the terminal's one place for a hold. A run takes that before it holds anything.
    pub has_place: bool,
}

pub(super) enum Stage {
    Asked,
    Held(Hold),
    Echoing(Echoing),
    Sent,
    /// Nothing more of it can be released.
    Stopped(Stop),
}

#[derive(Clone, Copy)]
pub(super) struct Hold {
    pub stamp: Stamp,
    pub since: Instant,
    pub deadline: Instant,
    /// Its place in the count that windows report against.
    pub number: u64,
}

/// A hold, for those who show it.
pub struct Pending<'a> {
    pub terminal: TerminalId,
    pub agent: &'a AgentId,
    pub input: &'a Input,
    pub left: Duration,
    pub length: Duration,
}

impl Errand {
    pub fn hold(&self) -> Option<&Hold> {
        match &self.stage {
            Stage::Held(hold) => Some(hold),
            _ => None,
        }
    }

    /// Whether it waits its turn behind the terminal's earlier input.
    pub fn queues(&self) -> bool {
        match self.route {
            Route::Owned => !self.input.stops_a_job(),
            Route::Guarded => self.input.text().is_some(),
        }
    }
}

impl Guard {
    /// Begins an errand. Its steps are taken with `step`, and it is ended with `withdraw`.
    pub fn ask(
        &mut self,
        ticket: Ticket,
        caller: &Caller,
        terminal: TerminalId,
        ask: Ask,
        now: Instant,
    ) -> Result<(), Denial> {
        let route = self.admit_writer(caller, terminal)?;
        let ward = self.ward_mut(terminal);
        let read = match &ask.read_id {
            Some(read_id) => Some(ward.reads.find(&caller.agent, read_id)?.stamp),
            None => None,
        };
        let errand = Errand {
            ticket,
            caller: caller.clone(),
            terminal,
            route,
            input: ask.input,
            read,
            run: ask.then_enter.then(Run::default),
            stage: Stage::Asked,
            asked_at: now,
            outputs_when_asked: ward.counts.outputs,
            is_logged: false,
            has_place: false,
        };
        if errand.queues() {
            ward.queue.join(ticket, route)?;
        }
        ward.reads.admit(&caller.agent);
        self.errands.insert(ticket, errand);
        Ok(())
    }

    /// What the last step asked to have logged is in the audit log.
    pub fn logged(&mut self, ticket: Ticket) {
        if let Some(errand) = self.errands.get_mut(&ticket) {
            errand.is_logged = true;
        }
    }

    /// The agent no longer wants it sent.
    pub fn cancel(&mut self, ticket: Ticket) {
        self.stop_errands(Reason::Cancelled, |errand| errand.ticket == ticket);
    }

    /// The person drops every hold, and every text that waits for a guarded terminal.
    pub fn drop_holds(&mut self) {
        self.stop_errands(Reason::Cancelled, |errand| errand.route == Route::Guarded);
    }

    pub fn withdraw(&mut self, ticket: Ticket) {
        if let Some(mut errand) = self.errands.remove(&ticket) {
            self.vacate(&mut errand);
        }
    }

    /// From this moment these errands send nothing.
    pub(super) fn stop_errands(&mut self, reason: Reason, which: impl Fn(&Errand) -> bool) {
        let is_live = |errand: &&Errand| !matches!(errand.stage, Stage::Sent | Stage::Stopped(_));
        let chosen = self
            .errands
            .values()
            .filter(is_live)
            .filter(|errand| which(errand));
        let tickets: Vec<Ticket> = chosen.map(|errand| errand.ticket).collect();
        for ticket in tickets {
            self.with_errand(ticket, |guard, errand| guard.stop(errand, reason.into()));
            self.news.stirred.push(ticket);
        }
    }

    /// Lends one errand to `work`, which finds only the others in `errands`.
    pub(super) fn with_errand<T>(
        &mut self,
        ticket: Ticket,
        work: impl FnOnce(&mut Self, &mut Errand) -> T,
    ) -> Option<T> {
        let mut errand = self.errands.remove(&ticket)?;
        let result = work(self, &mut errand);
        self.errands.insert(ticket, errand);
        Some(result)
    }

    pub(super) fn stop(&mut self, errand: &mut Errand, stop: Stop) {
        self.vacate(errand);
        errand.stage = Stage::Stopped(stop);
    }

    /// Frees the errand's place for a hold, and its place in the queue.
    pub(super) fn vacate(&mut self, errand: &mut Errand) {
        self.news.holds_changed |= errand.has_place;
        errand.has_place = false;
        self.leave_queue(errand);
    }

    pub(super) fn leave_queue(&mut self, errand: &Errand) {
        let queue = &mut self.ward_mut(errand.terminal).queue;
        if queue.leave(errand.ticket) {
            let next = queue.tickets().next();
            self.news.stirred.extend(next);
        }
    }

    /// Takes the terminal's place for a hold, if the errand does not have it already.
    pub(super) fn reserve(&self, errand: &mut Errand) -> Result<(), Error> {
        if errand.has_place {
            return Ok(());
        }
        let placed = || self.errands.values().filter(|other| other.has_place);
        if let Some(other) = placed().find(|other| other.terminal == errand.terminal) {
            let (agent, id) = (&other.caller.agent, other.terminal);
            let message = format!("{agent} already has input pending in terminal {id}");
            return Err(Error::new(Code::HoldConflict, message));
        }
        let own = placed().filter(|other| other.caller.agent == errand.caller.agent);
        if own.count() >= HOLDS_PER_AGENT {
            let message = format!("an agent may have {HOLDS_PER_AGENT} holds at once");
            return Err(Error::new(Code::HoldLimit, message));
        }
        errand.has_place = true;
        Ok(())
    }

    /// Whether the terminal has a hold, or a run that is about to have one. Its program is then
    /// spared reports that would make it redraw.
    pub fn is_reserved(&self, id: TerminalId) -> bool {
        self.errands
            .values()
            .any(|errand| errand.terminal == id && errand.has_place)
    }

    /// Every hold, oldest first.
    pub fn holds(&self, now: Instant) -> Vec<Pending<'_>> {
        let mut held: Vec<(&Errand, &Hold)> = self
            .errands
            .values()
            .filter_map(|errand| Some((errand, errand.hold()?)))
            .collect();
        held.sort_by_key(|(_, hold)| hold.number);
        held.into_iter()
            .map(|(errand, hold)| Pending {
                terminal: errand.terminal,
                agent: &errand.caller.agent,
                input: &errand.input,
                left: hold.deadline.saturating_duration_since(now),
                length: hold.deadline - hold.since,
            })
            .collect()
    }
}
