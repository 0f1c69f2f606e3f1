//! A request for input, from being asked for to being in the PTY or stopped.

use std::collections::VecDeque;
use std::time::Instant;

use super::arbiter::{Step, Warrant};
use super::evidence::Look;
use super::holds::conflict;
use super::known::{Setting, Stamp, Waits};
use super::piece::Input;
use super::run::Echoing;
use super::sight::HoldId;
use super::typing::Typing;
use crate::guard::terminal::Outrun;
use crate::guard::{Caller, Denial, Guard, Route};
use crate::protocol::results::Delivery;
use crate::protocol::{Code, Error, HoldKind, Reason, TerminalId};

/// After this many inputs in a row that output has stopped, the agent is told what else to do.
const OUTRUN_TIMES: u32 = 2;
const HOLDS_PER_AGENT: usize = 4;

/// Names one request for as long as it is in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

/// What an agent asks to have sent.
pub struct Ask {
    pub input: Input,
    /// The read that it names.
    pub read_id: Option<String>,
    /// The text is a `run`, so Enter is to follow it.
    pub is_run: bool,
    /// The text is to be typed, even where it could be pasted.
    pub as_keys: bool,
}

/// Why a request went no further.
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

pub(in crate::guard) struct InputRequest {
    pub ticket: Ticket,
    pub caller: Caller,
    pub terminal: TerminalId,
    pub route: Route,
    /// What is to go in next. A run's text gives way to its Enter.
    pub input: Input,
    pub is_run: bool,
    pub as_keys: bool,
    pub stage: Stage,
    pub asked_at: Instant,
    /// The terminal must still be as it was at this read.
    pub read: Option<Stamp>,
    /// The job at its first step.
    pub found: Option<Setting>,
    /// It has the terminal's one place for a hold. A run takes that before it holds anything.
    pub has_place: bool,
    /// `unlogged` has been filled in for `input`.
    pub has_entries: bool,
    pub unlogged: VecDeque<Entry>,
    /// Why `input` may go in. Nothing is released without one.
    pub warrant: Option<Warrant>,
    /// The terminal just before its text began.
    pub typed_on: Option<Look>,
    /// The job was known to wait then.
    pub waited: Option<Waits>,
    /// When the agent's earlier text was erased to make way for it.
    pub erased_at: Option<Instant>,
    pub no_reader: Option<NoReader>,
    /// Its read was stale because of output.
    pub was_outrun: bool,
    /// The person pressed Enter on the agent's line during its hold.
    pub was_entered_by_person: bool,
    pub delivery: Option<Delivery>,
    /// The line that stopped a run.
    pub line: Option<String>,
    /// It is a run whose text was taken as a one-key answer, so that it has no Enter.
    pub was_one_key: bool,
}

/// When a request first found that nothing reads the terminal, and the count of outputs then.
pub(in crate::guard) struct NoReader {
    pub since: Instant,
    pub outputs: u64,
}

pub(in crate::guard) enum Stage {
    Asked,
    /// With the terminal as it was when the subject was taken from it.
    Held(HoldId, Stamp),
    Typing(Typing),
    Echoing(Echoing),
    Sent,
    /// Nothing more of it can be released.
    Stopped(Stop),
}

impl Stage {
    pub fn ending(&self) -> Option<Step> {
        match self {
            Self::Sent => Some(Step::Done),
            Self::Stopped(stop) => Some(Step::Stop(stop.clone())),
            _ => None,
        }
    }
}

/// What the agent should be told besides whether its input went in.
#[derive(Default)]
pub struct Remarks {
    pub delivery: Option<Delivery>,
    /// The line that stopped a run.
    pub line: Option<String>,
    /// A run's text was taken as a one-key answer, and no Enter followed.
    pub was_one_key: bool,
    /// Output has stopped this agent's input here again and again.
    pub is_never_quiet: bool,
    pub was_entered_by_person: bool,
}

impl InputRequest {
    pub fn hold(&self) -> Option<HoldId> {
        match self.stage {
            Stage::Held(id, _) => Some(id),
            _ => None,
        }
    }

    /// Whether its text is to be all that is on the line, as a run's and a block are.
    pub fn takes_line(&self) -> bool {
        self.is_run || matches!(self.input, Input::Block(_))
    }

    /// Whether it waits its turn behind the terminal's earlier input.
    fn queues(&self) -> bool {
        match self.route {
            Route::Owned => !self.input.stops_a_job(),
            Route::Guarded => self.input.text().is_some(),
        }
    }
}

impl Guard {
    /// Begins a request. Its steps are taken with `step`, and it is ended with `withdraw`.
    pub fn ask(
        &mut self,
        ticket: Ticket,
        caller: &Caller,
        terminal: TerminalId,
        ask: Ask,
        now: Instant,
    ) -> Result<(), Denial> {
        let route = self.admit_writer(caller, terminal)?;
        let state = self.terminal_mut(terminal);
        let read = match &ask.read_id {
            Some(read_id) => Some(state.reads.find(&caller.agent, read_id)?.stamp),
            None => None,
        };
        let request = InputRequest {
            ticket,
            caller: caller.clone(),
            terminal,
            route,
            input: ask.input,
            read,
            is_run: ask.is_run,
            as_keys: ask.as_keys,
            stage: Stage::Asked,
            asked_at: now,
            found: None,
            has_place: false,
            has_entries: false,
            unlogged: VecDeque::new(),
            warrant: None,
            waited: None,
            typed_on: None,
            erased_at: None,
            no_reader: None,
            was_outrun: false,
            was_entered_by_person: false,
            delivery: None,
            line: None,
            was_one_key: false,
        };
        if request.queues() {
            state.queue.join(ticket, route)?;
        }
        state.reads.admit(&caller.agent);
        self.requests.insert(ticket, request);
        Ok(())
    }

    /// Even an owner's signal depends on what the job is.
    pub fn is_signal(&self, ticket: Ticket) -> bool {
        let request = self.requests.get(&ticket);
        request.is_some_and(|request| matches!(request.input, Input::Signal(_)))
    }

    /// What the last step asked to have logged is in the audit log.
    pub fn logged(&mut self, ticket: Ticket) {
        if let Some(request) = self.requests.get_mut(&ticket) {
            request.unlogged.pop_front();
        }
    }

    /// The agent no longer wants it sent.
    pub fn cancel(&mut self, ticket: Ticket) {
        self.stop_requests(Reason::Cancelled, |request| request.ticket == ticket);
    }

    /// The person drops every hold, and every text that waits for a guarded terminal.
    pub fn drop_holds(&mut self) {
        self.stop_requests(Reason::Cancelled, |request| request.route == Route::Guarded);
        self.holds.drop_closings();
    }

    pub fn withdraw(&mut self, ticket: Ticket) -> Remarks {
        let Some(mut request) = self.requests.remove(&ticket) else {
            return Remarks::default();
        };
        self.vacate(&mut request);
        let is_outrun = request.was_outrun
            || matches!(request.stage, Stage::Stopped(Stop::NotSent(Reason::Output)));
        let is_never_quiet = is_outrun && self.count_outrun(&request) >= OUTRUN_TIMES;
        Remarks {
            delivery: request.delivery,
            line: request.line,
            was_one_key: request.was_one_key,
            is_never_quiet,
            was_entered_by_person: request.was_entered_by_person,
        }
    }

    fn count_outrun(&mut self, request: &InputRequest) -> u32 {
        let agent = request.caller.agent.clone();
        let outrun = &mut self.terminal_mut(request.terminal).outrun;
        let earlier = outrun.take().filter(|outrun| outrun.agent == agent);
        let times = earlier.map_or(1, |earlier| earlier.times + 1);
        *outrun = Some(Outrun { agent, times });
        times
    }

    /// From this moment these requests send nothing.
    pub(in crate::guard) fn stop_requests(
        &mut self,
        reason: Reason,
        which: impl Fn(&InputRequest) -> bool,
    ) {
        let is_live =
            |request: &&InputRequest| !matches!(request.stage, Stage::Sent | Stage::Stopped(_));
        let chosen = self
            .requests
            .values()
            .filter(is_live)
            .filter(|request| which(request));
        let tickets: Vec<Ticket> = chosen.map(|request| request.ticket).collect();
        for ticket in tickets {
            self.with_request(ticket, |guard, request| guard.stop(request, reason.into()));
            self.news.stirred.push(ticket);
        }
    }

    /// Lends one request to `work`, which finds only the others in `requests`.
    pub(in crate::guard) fn with_request<T>(
        &mut self,
        ticket: Ticket,
        work: impl FnOnce(&mut Self, &mut InputRequest) -> T,
    ) -> Option<T> {
        let mut request = self.requests.remove(&ticket)?;
        let result = work(self, &mut request);
        self.requests.insert(ticket, request);
        Some(result)
    }

    pub(in crate::guard) fn stop(&mut self, request: &mut InputRequest, stop: Stop) {
        self.vacate(request);
        request.stage = Stage::Stopped(stop);
    }

    /// Frees the request's place for a hold, and its place in the queue.
    pub(in crate::guard) fn vacate(&mut self, request: &mut InputRequest) {
        self.news.holds_changed |= request.has_place;
        request.has_place = false;
        if let Some(hold) = request.hold() {
            self.holds.end(hold);
        }
        self.leave_queue(request);
    }

    pub(in crate::guard) fn leave_queue(&mut self, request: &InputRequest) {
        let queue = &mut self.terminal_mut(request.terminal).queue;
        if queue.leave(request.ticket) {
            let next = queue.tickets().next();
            self.news.stirred.extend(next);
        }
    }

    /// Takes the terminal's place for a hold, if the request does not have it already.
    pub(in crate::guard) fn reserve(&self, request: &mut InputRequest) -> Result<(), Error> {
        if request.has_place {
            return Ok(());
        }
        let placed = || self.requests.values().filter(|other| other.has_place);
        let other = placed().find(|other| other.terminal == request.terminal);
        let holder = other.map(|other| &other.caller.agent);
        if let Some(holder) = holder.or(self.holds.holder_of(request.terminal)) {
            return Err(conflict(holder, request.terminal));
        }
        let own = placed().filter(|other| other.caller.agent == request.caller.agent);
        if own.count() >= HOLDS_PER_AGENT {
            let message = format!("an agent may have {HOLDS_PER_AGENT} holds at once");
            return Err(Error::new(Code::HoldLimit, message));
        }
        request.has_place = true;
        Ok(())
    }

    /// Whether the terminal has a hold, or a run that is about to have one. Its program is then
    /// spared reports that would make it redraw.
    pub fn is_reserved(&self, id: TerminalId) -> bool {
        self.requests
            .values()
            .any(|request| request.terminal == id && request.has_place)
            || self.holds.holder_of(id).is_some()
    }
}
