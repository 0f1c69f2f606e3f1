//! Decides whether an agent's input may go in. This file is keyward's promise: whatever could make
//! a program act is released only after the person has had all of it in sight for a whole hold,
//! at most once, and only to the program that the agent read.
//!
//! A request is first `Asked`. From there it is released at once (an owner's input, or a paste that
//! cannot act) or `Held`. Keys then go in one by one (`Typing`), and a run's Enter waits for the
//! echo (`Echoing`, in `run`). Events stop a request as they come (in `events`), but no release
//! relies on them: each step compares the evidence with what the request was bound to.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::draft::Author;
use super::evidence::{Evidence, Stamp, Waiting};
use super::piece::{Input, Piece};
use super::queue::{PATIENCE, Turn};
use super::request::{Entry, Hold, InputRequest, Stage, Stop, Ticket, Typing, Unheard};
use super::sight::{HoldId, Seen, Sight};
use super::subject;
use crate::guard::Guard;
use crate::guard::access::Route;
use crate::protocol::results::Delivery;
use crate::protocol::{AgentId, Code, Error, HoldKind, InputState, Reason, TerminalId, wire_name};

/// An end missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
/// How often a hold looks for changes that print nothing.
const WATCH: Duration = Duration::from_millis(50);
/// How often to look again at something that should be over in a moment.
pub(in crate::guard) const POLL: Duration = Duration::from_millis(1);
/// A program that has just printed its question needs a moment to start reading.
pub(in crate::guard) const GRACE: Duration = Duration::from_millis(250);
/// For this long after a key the person may be about to type the next.
const PERSONS_TURN: Duration = Duration::from_secs(2);
/// A key that follows Escape any sooner could be taken for the same key with Alt.
const AFTER_ESCAPE: Duration = Duration::from_millis(120);

/// Input that may be written now. Only this file makes one, and a PTY takes no other form from an
/// agent.
#[derive(Debug)]
pub struct Released {
    terminal: TerminalId,
    agent: AgentId,
    piece: Piece,
    is_last: bool,
    is_unproven: bool,
}

impl Released {
    pub fn terminal(&self) -> TerminalId {
        self.terminal
    }

    pub fn agent(&self) -> &AgentId {
        &self.agent
    }

    pub fn piece(&self) -> &Piece {
        &self.piece
    }

    /// The inputs of which this is the last piece.
    pub fn completes(&self) -> &'static [HoldKind] {
        if self.is_last {
            self.piece.kinds()
        } else {
            &[]
        }
    }

    /// It ends a line that nothing was seen to wait for, which must be taken back if it lies
    /// unread.
    pub fn is_unproven(&self) -> bool {
        self.is_unproven
    }
}

/// What to do next for a request.
#[derive(Debug)]
pub enum Step {
    /// Take another step at this time, or sooner if the request is stirred.
    Wait(Option<Instant>),
    /// Put this in the audit log, and then say `logged`.
    Log(Entry),
    /// Write this, with nothing in between, and then take another step.
    Send(Released),
    /// All of it has been released.
    Done,
    Stop(Stop),
}

pub(in crate::guard) type Decision = Result<Step, Stop>;

pub(in crate::guard) fn soon(now: Instant) -> Decision {
    Ok(Step::Wait(Some(now + POLL)))
}

/// Looks again in a moment, or gives up for this reason once the deadline has come.
pub(in crate::guard) fn retry_until(deadline: Instant, now: Instant, reason: Reason) -> Decision {
    if now < deadline {
        soon(now)
    } else {
        Err(reason.into())
    }
}

impl Guard {
    pub fn step(&mut self, ticket: Ticket, evidence: &Evidence, now: Instant) -> Step {
        let step = self.with_request(ticket, |guard, request| {
            guard
                .advance(request, evidence, now)
                .unwrap_or_else(|stop| {
                    guard.stop(request, stop.clone());
                    Step::Stop(stop)
                })
        });
        step.unwrap_or(Step::Stop(Reason::Cancelled.into()))
    }

    /// How the request has ended, if it has. That takes no evidence to tell.
    pub fn ending(&self, ticket: Ticket) -> Option<Step> {
        self.requests.get(&ticket)?.stage.ending()
    }

    fn advance(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        if let Some(ending) = request.stage.ending() {
            return Ok(ending);
        }
        let state = self.observe(request.terminal, evidence, now);
        match request.stage {
            Stage::Held(_) => self.judge_hold(request, evidence, state, now),
            Stage::Typing(_) => self.go_on_typing(request, evidence, state, now),
            Stage::Echoing(_) => self.follow_echo(request, evidence, state, now),
            _ => self.route_input(request, evidence, state, now),
        }
    }

    pub(in crate::guard) fn stamp(&self, request: &InputRequest, evidence: &Evidence) -> Stamp {
        self.terminal(request.terminal).stamp(evidence.look.setting)
    }

    /// Decides how an input that has been asked for is to go in, once its turn has come.
    fn route_input(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let is_guarded = request.route == Route::Guarded;
        let is_blocked = if is_guarded {
            evidence.unread
        } else {
            evidence.backlog
        };
        let queue = &mut self.terminal_mut(request.terminal).queue;
        let turn = if queue.has(request.ticket) {
            queue.turn(request.ticket, is_blocked, now)
        } else {
            Turn::Begin
        };
        if turn == Turn::Behind {
            request.found.get_or_insert(evidence.look.setting);
            return Ok(Step::Wait(None));
        }
        self.check_binding(request, evidence, state)?;
        match turn {
            Turn::Expired => return Err(Reason::NotReading.into()),
            Turn::Blocked => return soon(now),
            Turn::Begin | Turn::Behind => {}
        }
        let outputs = self.counts(request.terminal).outputs;
        if self.is_unheard(request, evidence, state) {
            let unheard = request.unheard.get_or_insert(Unheard {
                since: now,
                outputs,
            });
            return retry_until(unheard.since + GRACE, now, Reason::NotReading);
        }
        // What has been printed since may be a question that this input was not meant for.
        let has_printed = request
            .unheard
            .take()
            .is_some_and(|unheard| unheard.outputs != outputs);
        if is_guarded
            && has_printed
            && !evidence.look.screen.at_prompt()
            && state != InputState::Paste
        {
            return Err(Reason::NotReading.into());
        }
        if request.is_run
            && let Some(step) = self.prepare_run(request, evidence, now)?
        {
            return Ok(step);
        }
        if let Input::Text(line) = &request.input
            && evidence.look.setting.canonical
        {
            let kernel_line = &self.terminal(request.terminal).kernel_line;
            kernel_line.check_room(line.as_str().len())?;
        }
        if is_guarded && self.needs_hold(request, evidence, state, now) {
            self.begin_hold(request, evidence, now)?;
            return self.judge_hold(request, evidence, state, now);
        }
        if !request.has_entries {
            self.write_entries(request, evidence);
        }
        if let Some(entry) = request.unlogged.front() {
            return Ok(Step::Log(entry.clone()));
        }
        if is_guarded && !is_settled(request, evidence) {
            return retry_until(request.asked_at + PATIENCE, now, Reason::Output);
        }
        self.release_first(request, evidence, now)
    }

    /// The input must be for this terminal as the agent read it. With no read, it is for the job
    /// that was there when it was asked for.
    fn check_binding(
        &self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
    ) -> Result<(), Stop> {
        let (input, stamp) = (&request.input, self.stamp(request, evidence));
        if request.route == Route::Guarded || request.is_run {
            refuse_secret(input, state)?;
        }
        if request.route == Route::Guarded {
            refuse_unguardable(request, evidence)?;
            let found = *request.found.get_or_insert(stamp.setting);
            let is_same = (found.job, found.command) == (stamp.setting.job, stamp.setting.command);
            if !is_same && !input.stops_a_job() {
                return Err(Reason::Changed.into());
            }
        }
        match request.read.and_then(|read| stamp.objection(&read, input)) {
            None => Ok(()),
            Some(cause) => {
                request.was_outrun = cause == Reason::Output;
                Err(Reason::Stale.into())
            }
        }
    }

    /// Whether the input would lie in wait for whatever reads next.
    fn is_unheard(&self, request: &InputRequest, evidence: &Evidence, state: InputState) -> bool {
        match request.route {
            _ if request.input.stops_a_job() => false,
            Route::Guarded => {
                state == InputState::Busy || evidence.unread && request.input.text().is_none()
            }
            Route::Owned => {
                request.is_run && (evidence.stopped || evidence.job.waiting == Waiting::No)
            }
        }
    }

    /// Everything is held but a paste that can only join the agent's own text in a line editor.
    fn needs_hold(
        &self,
        request: &InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> bool {
        let terminal = self.terminal(request.terminal);
        !matches!(request.input, Input::Text(_))
            || request.as_keys
            || state != InputState::Paste
            || terminal.draft.author(&evidence.look) == Some(Author::Person)
            || terminal
                .last_typed
                .is_some_and(|typed| now < typed + PERSONS_TURN)
    }

    pub(in crate::guard) fn begin_hold(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<(), Stop> {
        self.reserve(request)?;
        self.write_entries(request, evidence);
        let draft = &self.terminal(request.terminal).draft;
        let (kind, subject) = match request.input.text() {
            Some(text) if request.is_run => (
                HoldKind::Enter,
                subject::line_with(text, draft, &evidence.look),
            ),
            _ => (
                request.input.kind(),
                subject::of(&request.input, draft, evidence),
            ),
        };
        self.holds_begun += 1;
        self.news.holds_changed = true;
        request.stage = Stage::Held(Hold {
            id: HoldId(self.holds_begun),
            kind,
            subject,
            stamp: self.stamp(request, evidence),
            sight: Sight::new(self.hold_length, now),
        });
        Ok(())
    }

    /// Lists what must be in the audit log before the request's next release.
    pub(in crate::guard) fn write_entries(&self, request: &mut InputRequest, evidence: &Evidence) {
        let (draft, input) = (&self.terminal(request.terminal).draft, &request.input);
        let data = match input {
            Input::Signal(signal) => wire_name(signal),
            // An owner's terminal is not the person's, so its screen is nobody's subject.
            Input::Enter if request.route == Route::Owned => {
                draft.agent_text().map_or("", |(_, text)| text).to_owned()
            }
            _ => subject::of(input, draft, evidence),
        };
        request.unlogged = VecDeque::from([Entry {
            kind: input.kind(),
            data: Some(data),
        }]);
        if let Some(text) = input.text().filter(|_| goes_in_as_line(request, evidence)) {
            let line = subject::line_with(text, draft, &evidence.look);
            request.unlogged.push_back(Entry {
                kind: HoldKind::Enter,
                data: Some(line),
            });
        }
        request.has_entries = true;
    }

    /// Checks a hold against the evidence, and releases it once it has been seen for long enough.
    pub(in crate::guard) fn judge_hold(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let Stage::Held(hold) = &request.stage else {
            return Err(Reason::Cancelled.into());
        };
        let stamp = self.stamp(request, evidence);
        if let Some(reason) = stamp.objection(&hold.stamp, &request.input) {
            return Err(reason.into());
        }
        if let Some(entry) = request.unlogged.front() {
            return Ok(Step::Log(entry.clone()));
        }
        let end = match hold.sight.judge(now) {
            Seen::Whole(end) => end,
            Seen::Partly(end) => {
                let next_look = end.map_or(now + WATCH, |end| end.min(now + WATCH));
                return Ok(Step::Wait(Some(next_look)));
            }
            Seen::Not => return Err(Reason::NotShown.into()),
        };
        if now > end + LATE || evidence.slept {
            return Err(Reason::NotShown.into());
        }
        if !is_settled(request, evidence) {
            return soon(now);
        }
        refuse_secret(&request.input, state)?;
        if !request.input.stops_a_job() && (evidence.unread || state == InputState::Busy) {
            return retry_until(end + GRACE, now, Reason::NotReading);
        }
        request.shown = Some(hold.subject.clone());
        self.release_first(request, evidence, now)
    }

    /// Cuts the input into the pieces that it goes in as, and releases the first.
    pub(in crate::guard) fn release_first(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        let setting = evidence.look.setting;
        let takes_pastes = match request.route {
            Route::Guarded => evidence.takes_pastes_on(&self.terminal(request.terminal).draft),
            Route::Owned => setting.paste && !setting.canonical,
        };
        let pieces = match (&request.input, request.input.text()) {
            (_, Some(text)) if goes_in_as_line(request, evidence) => {
                [Piece::Line(text.to_owned())].into()
            }
            (Input::Raw(text), _) if !request.is_run => [Piece::Raw(text.clone())].into(),
            (_, Some(text)) if takes_pastes && !request.as_keys => {
                [Piece::Paste(text.to_owned())].into()
            }
            (_, Some(text)) if setting.canonical || request.route == Route::Owned => {
                [Piece::Typed(text.to_owned())].into()
            }
            (input, _) => input.one_by_one(),
        };
        request.delivery = request.delivery.or(match pieces.front() {
            Some(Piece::Paste(_)) => Some(Delivery::Paste),
            Some(Piece::Typed(_) | Piece::Line(_)) => Some(Delivery::Keys),
            _ => None,
        });
        if request.input.text().is_some() {
            request.typed_on = Some(evidence.look.clone());
        }
        self.release(request, pieces, evidence, now)
    }

    /// A key can end the program or change what it wants, so each further one goes in only once the
    /// same job has read the last and waits again.
    fn go_on_typing(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let Stage::Typing(typing) = &request.stage else {
            return Err(Reason::Cancelled.into());
        };
        if now < typing.not_before {
            return Ok(Step::Wait(Some(typing.not_before)));
        }
        let stamp = self.stamp(request, evidence);
        // The program may print what it likes between keys.
        let mut since_last = typing.stamp;
        since_last.counts.outputs = stamp.counts.outputs;
        if let Some(reason) = stamp.objection(&since_last, &request.input) {
            return Err(reason.into());
        }
        if request.route == Route::Guarded && state == InputState::Secret {
            return Err(Reason::Changed.into());
        }
        let is_reading =
            !evidence.unread && !evidence.stopped && evidence.job.waiting != Waiting::No;
        if !is_reading || request.route == Route::Guarded && !is_settled(request, evidence) {
            return retry_until(typing.not_before + LATE, now, Reason::NotReading);
        }
        let rest = typing.rest.clone();
        self.release(request, rest, evidence, now)
    }

    /// The one way out. Authority is checked again here, whatever events have or have not come.
    fn release(
        &mut self,
        request: &mut InputRequest,
        mut pieces: VecDeque<Piece>,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        let id = request.terminal;
        match self.admit_writer(&request.caller, id) {
            Ok(Route::Guarded) if request.route == Route::Owned => return Err(Reason::Typed.into()),
            Ok(_) => {}
            Err(_) => return Err(Reason::Revoked.into()),
        }
        let piece = pieces.pop_front().ok_or(Reason::Cancelled)?;
        self.note_release(request, &piece, evidence, now);
        self.news.holds_changed |= request.hold().is_some();
        let is_last = pieces.is_empty();
        if !is_last {
            let pause = if piece.is_escape() {
                AFTER_ESCAPE
            } else {
                POLL
            };
            request.stage = Stage::Typing(Typing {
                rest: pieces,
                stamp: self.stamp(request, evidence),
                not_before: now + pause,
            });
        } else if request.is_run && !piece.submits() {
            self.await_echo(request, evidence, now);
        } else {
            self.vacate(request);
            request.stage = Stage::Sent;
        }
        let is_unseen_line =
            evidence.look.setting.canonical && evidence.job.waiting == Waiting::Unknown;
        Ok(Step::Send(Released {
            terminal: id,
            agent: request.caller.agent.clone(),
            is_unproven: request.route == Route::Guarded && piece.submits() && is_unseen_line,
            piece,
            is_last,
        }))
    }
}

/// Refuses what the guard could not hold in sight, or could not bind to a question.
fn refuse_unguardable(request: &InputRequest, evidence: &Evidence) -> Result<(), Error> {
    if matches!(request.input, Input::Raw(_)) {
        let message = "only a terminal's owner sends raw text";
        return Err(Error::new(Code::PermissionDenied, message));
    }
    if request.read.is_some() {
        return Ok(());
    }
    if request.is_run && !evidence.look.screen.at_prompt() {
        let id = request.terminal;
        let message =
            format!("terminal {id} is not at a marked shell prompt, so a run must name a read");
        return Err(Error::new(Code::ReadRequired, message)
            .resolve("If a command is running there, wait for it. To answer a program, read the terminal and pass that readId."));
    }
    if !request.is_run && matches!(request.input, Input::Enter | Input::Keys(_)) {
        return Err(Error::new(
            Code::ReadRequired,
            "Enter and keys must name a read",
        ));
    }
    Ok(())
}

/// Whether the evidence is the last word: the PTY is drained, and the person has nothing on its
/// way. A job that floods must still be stoppable, so for that its output is no matter.
pub(in crate::guard) fn is_settled(request: &InputRequest, evidence: &Evidence) -> bool {
    let is_drained = evidence.drained && !evidence.mid_update;
    !evidence.person_is_typing && (is_drained || request.input.stops_a_job())
}

/// In canonical mode a run's text and Enter are one write, so the text never lies in the kernel.
fn goes_in_as_line(request: &InputRequest, evidence: &Evidence) -> bool {
    request.is_run && evidence.look.setting.canonical
}

pub(in crate::guard) fn refuse_secret(input: &Input, state: InputState) -> Result<(), Error> {
    if state == InputState::Secret && !input.stops_a_job() {
        let message = "the terminal is asking for a password or another secret";
        return Err(Error::new(Code::SecretPrompt, message));
    }
    Ok(())
}
