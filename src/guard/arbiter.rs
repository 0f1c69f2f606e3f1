//! Decides whether an agent's input may go in. This file is keyward's promise: whatever could make
//! a program act is released only after the person has had all of it in sight for a whole hold,
//! at most once, and only to the program that the agent read.
//!
//! An errand is first `Asked`. From there it is released at once (an owner's input, or a paste that
//! cannot act) or `Held`. Keys then go in one by one (`Typing`), and a run's Enter waits for the
//! echo (`Echoing`, in `run`). Events stop an errand as they come (in `events`), but no release
//! relies on them: each step compares the evidence with what the errand was bound to.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::access::Route;
use super::draft::Author;
use super::errand::{Entry, Errand, Hold, Stage, Stop, Ticket, Typing, Unheard};
use super::evidence::{Evidence, Stamp, Waiting};
use super::input::{Input, Piece};
use super::queue::{PATIENCE, Turn};
use super::sight::{HoldId, Seen, Sight};
use super::{Guard, subject};
use crate::protocol::results::Delivery;
use crate::protocol::{AgentId, Code, Error, HoldKind, InputState, Reason, TerminalId, wire_name};

/// An end missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
/// How often a hold looks for changes that print nothing.
const WATCH: Duration = Duration::from_millis(50);
/// How often to look again at something that should be over in a moment.
pub(super) const POLL: Duration = Duration::from_millis(1);
/// A program that has just printed its question needs a moment to start reading.
pub(super) const GRACE: Duration = Duration::from_millis(250);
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

/// What to do next for an errand.
#[derive(Debug)]
pub enum Step {
    /// Take another step at this time, or sooner if the errand is stirred.
    Wait(Option<Instant>),
    /// Put this in the audit log, and then say `logged`.
    Log(Entry),
    /// Write this, with nothing in between, and then take another step.
    Send(Released),
    /// All of it has been released.
    Done,
    Stop(Stop),
}

pub(super) type Decision = Result<Step, Stop>;

pub(super) fn soon(now: Instant) -> Decision {
    Ok(Step::Wait(Some(now + POLL)))
}

/// Looks again in a moment, or gives up for this reason once the deadline has come.
pub(super) fn retry_until(deadline: Instant, now: Instant, reason: Reason) -> Decision {
    if now < deadline {
        soon(now)
    } else {
        Err(reason.into())
    }
}

impl Guard {
    pub fn step(&mut self, ticket: Ticket, evidence: &Evidence, now: Instant) -> Step {
        let step = self.with_errand(ticket, |guard, errand| {
            guard.advance(errand, evidence, now).unwrap_or_else(|stop| {
                guard.stop(errand, stop.clone());
                Step::Stop(stop)
            })
        });
        step.unwrap_or(Step::Stop(Reason::Cancelled.into()))
    }

    /// How the errand has ended, if it has. That takes no evidence to tell.
    pub fn ending(&self, ticket: Ticket) -> Option<Step> {
        self.errands.get(&ticket)?.stage.ending()
    }

    fn advance(&mut self, errand: &mut Errand, evidence: &Evidence, now: Instant) -> Decision {
        if let Some(ending) = errand.stage.ending() {
            return Ok(ending);
        }
        let state = self.observe(errand.terminal, evidence, now);
        match errand.stage {
            Stage::Held(_) => self.judge_hold(errand, evidence, state, now),
            Stage::Typing(_) => self.go_on_typing(errand, evidence, state, now),
            Stage::Echoing(_) => self.follow_echo(errand, evidence, state, now),
            _ => self.route_input(errand, evidence, state, now),
        }
    }

    pub(super) fn stamp(&self, errand: &Errand, evidence: &Evidence) -> Stamp {
        self.ward(errand.terminal).stamp(evidence.look.setting)
    }

    /// Decides how an input that has been asked for is to go in, once its turn has come.
    fn route_input(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let is_guarded = errand.route == Route::Guarded;
        let is_blocked = if is_guarded {
            evidence.unread
        } else {
            evidence.backlog
        };
        let queue = &mut self.ward_mut(errand.terminal).queue;
        let turn = if queue.has(errand.ticket) {
            queue.turn(errand.ticket, is_blocked, now)
        } else {
            Turn::Begin
        };
        if turn == Turn::Behind {
            errand.found.get_or_insert(evidence.look.setting);
            return Ok(Step::Wait(None));
        }
        self.check_binding(errand, evidence, state)?;
        match turn {
            Turn::Expired => return Err(Reason::NotReading.into()),
            Turn::Blocked => return soon(now),
            Turn::Begin | Turn::Behind => {}
        }
        let outputs = self.counts(errand.terminal).outputs;
        if self.is_unheard(errand, evidence, state) {
            let unheard = errand.unheard.get_or_insert(Unheard {
                since: now,
                outputs,
            });
            return retry_until(unheard.since + GRACE, now, Reason::NotReading);
        }
        // What has been printed since may be a question that this input was not meant for.
        let has_printed = errand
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
        if errand.is_run
            && let Some(step) = self.prepare_run(errand, evidence, now)?
        {
            return Ok(step);
        }
        if let Input::Text(line) = &errand.input
            && evidence.look.setting.canonical
        {
            let kernel_line = &self.ward(errand.terminal).kernel_line;
            kernel_line.check_room(line.as_str().len())?;
        }
        if is_guarded && self.needs_hold(errand, evidence, state, now) {
            self.begin_hold(errand, evidence, now)?;
            return self.judge_hold(errand, evidence, state, now);
        }
        if !errand.has_entries {
            self.write_entries(errand, evidence);
        }
        if let Some(entry) = errand.unlogged.front() {
            return Ok(Step::Log(entry.clone()));
        }
        if is_guarded && !is_settled(errand, evidence) {
            return retry_until(errand.asked_at + PATIENCE, now, Reason::Output);
        }
        self.release_first(errand, evidence, now)
    }

    /// The input must be for this terminal as the agent read it. With no read, it is for the job
    /// that was there when it was asked for.
    fn check_binding(
        &self,
        errand: &mut Errand,
        evidence: &Evidence,
        state: InputState,
    ) -> Result<(), Stop> {
        let (input, stamp) = (&errand.input, self.stamp(errand, evidence));
        if errand.route == Route::Guarded || errand.is_run {
            refuse_secret(input, state)?;
        }
        if errand.route == Route::Guarded {
            refuse_unguardable(errand, evidence)?;
            let found = *errand.found.get_or_insert(stamp.setting);
            let is_same = (found.job, found.command) == (stamp.setting.job, stamp.setting.command);
            if !is_same && !input.stops_a_job() {
                return Err(Reason::Changed.into());
            }
        }
        match errand.read.and_then(|read| stamp.objection(&read, input)) {
            None => Ok(()),
            Some(cause) => {
                errand.was_outrun = cause == Reason::Output;
                Err(Reason::Stale.into())
            }
        }
    }

    /// Whether the input would lie in wait for whatever reads next.
    fn is_unheard(&self, errand: &Errand, evidence: &Evidence, state: InputState) -> bool {
        match errand.route {
            _ if errand.input.stops_a_job() => false,
            Route::Guarded => {
                state == InputState::Busy || evidence.unread && errand.input.text().is_none()
            }
            Route::Owned => {
                errand.is_run && (evidence.stopped || evidence.job.waiting == Waiting::No)
            }
        }
    }

    /// Everything is held but a paste that can only join the agent's own text in a line editor.
    fn needs_hold(
        &self,
        errand: &Errand,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> bool {
        let ward = self.ward(errand.terminal);
        !matches!(errand.input, Input::Text(_))
            || errand.as_keys
            || state != InputState::Paste
            || ward.draft.author(&evidence.look) == Some(Author::Person)
            || ward
                .last_typed
                .is_some_and(|typed| now < typed + PERSONS_TURN)
    }

    pub(super) fn begin_hold(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<(), Stop> {
        self.reserve(errand)?;
        self.write_entries(errand, evidence);
        let draft = &self.ward(errand.terminal).draft;
        let (kind, subject) = match errand.input.text() {
            Some(text) if errand.is_run => (
                HoldKind::Enter,
                subject::line_with(text, draft, &evidence.look),
            ),
            _ => (
                errand.input.kind(),
                subject::of(&errand.input, draft, evidence),
            ),
        };
        self.holds_begun += 1;
        self.news.holds_changed = true;
        errand.stage = Stage::Held(Hold {
            id: HoldId(self.holds_begun),
            kind,
            subject,
            stamp: self.stamp(errand, evidence),
            sight: Sight::new(self.hold_length, now),
        });
        Ok(())
    }

    /// Lists what must be in the audit log before the errand's next release.
    pub(super) fn write_entries(&self, errand: &mut Errand, evidence: &Evidence) {
        let (draft, input) = (&self.ward(errand.terminal).draft, &errand.input);
        let data = match input {
            Input::Signal(signal) => wire_name(signal),
            // An owner's terminal is not the person's, so its screen is nobody's subject.
            Input::Enter if errand.route == Route::Owned => {
                draft.agent_text().map_or("", |(_, text)| text).to_owned()
            }
            _ => subject::of(input, draft, evidence),
        };
        errand.unlogged = VecDeque::from([Entry {
            kind: input.kind(),
            data: Some(data),
        }]);
        if let Some(text) = input.text().filter(|_| goes_in_as_line(errand, evidence)) {
            let line = subject::line_with(text, draft, &evidence.look);
            errand.unlogged.push_back(Entry {
                kind: HoldKind::Enter,
                data: Some(line),
            });
        }
        errand.has_entries = true;
    }

    /// Checks a hold against the evidence, and releases it once it has been seen for long enough.
    pub(super) fn judge_hold(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let Stage::Held(hold) = &errand.stage else {
            return Err(Reason::Cancelled.into());
        };
        let stamp = self.stamp(errand, evidence);
        if let Some(reason) = stamp.objection(&hold.stamp, &errand.input) {
            return Err(reason.into());
        }
        if let Some(entry) = errand.unlogged.front() {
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
        if !is_settled(errand, evidence) {
            return soon(now);
        }
        refuse_secret(&errand.input, state)?;
        if !errand.input.stops_a_job() && (evidence.unread || state == InputState::Busy) {
            return retry_until(end + GRACE, now, Reason::NotReading);
        }
        errand.shown = Some(hold.subject.clone());
        self.release_first(errand, evidence, now)
    }

    /// Cuts the input into the pieces that it goes in as, and releases the first.
    pub(super) fn release_first(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        let setting = evidence.look.setting;
        let takes_pastes = match errand.route {
            Route::Guarded => evidence.takes_pastes_on(&self.ward(errand.terminal).draft),
            Route::Owned => setting.paste && !setting.canonical,
        };
        let pieces = match (&errand.input, errand.input.text()) {
            (_, Some(text)) if goes_in_as_line(errand, evidence) => {
                [Piece::Line(text.to_owned())].into()
            }
            (Input::Raw(text), _) if !errand.is_run => [Piece::Raw(text.clone())].into(),
            (_, Some(text)) if takes_pastes && !errand.as_keys => {
                [Piece::Paste(text.to_owned())].into()
            }
            (_, Some(text)) if setting.canonical || errand.route == Route::Owned => {
                [Piece::Typed(text.to_owned())].into()
            }
            (input, _) => input.one_by_one(),
        };
        errand.delivery = errand.delivery.or(match pieces.front() {
            Some(Piece::Paste(_)) => Some(Delivery::Paste),
            Some(Piece::Typed(_) | Piece::Line(_)) => Some(Delivery::Keys),
            _ => None,
        });
        if errand.input.text().is_some() {
            errand.typed_on = Some(evidence.look.clone());
        }
        self.release(errand, pieces, evidence, now)
    }

    /// A key can end the program or change what it wants, so each further one goes in only once the
    /// same job has read the last and waits again.
    fn go_on_typing(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let Stage::Typing(typing) = &errand.stage else {
            return Err(Reason::Cancelled.into());
        };
        if now < typing.not_before {
            return Ok(Step::Wait(Some(typing.not_before)));
        }
        let stamp = self.stamp(errand, evidence);
        // The program may print what it likes between keys.
        let mut since_last = typing.stamp;
        since_last.counts.outputs = stamp.counts.outputs;
        if let Some(reason) = stamp.objection(&since_last, &errand.input) {
            return Err(reason.into());
        }
        if errand.route == Route::Guarded && state == InputState::Secret {
            return Err(Reason::Changed.into());
        }
        let is_reading =
            !evidence.unread && !evidence.stopped && evidence.job.waiting != Waiting::No;
        if !is_reading || errand.route == Route::Guarded && !is_settled(errand, evidence) {
            return retry_until(typing.not_before + LATE, now, Reason::NotReading);
        }
        let rest = typing.rest.clone();
        self.release(errand, rest, evidence, now)
    }

    /// The one way out. Authority is checked again here, whatever events have or have not come.
    fn release(
        &mut self,
        errand: &mut Errand,
        mut pieces: VecDeque<Piece>,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        let id = errand.terminal;
        match self.admit_writer(&errand.caller, id) {
            Ok(Route::Guarded) if errand.route == Route::Owned => return Err(Reason::Typed.into()),
            Ok(_) => {}
            Err(_) => return Err(Reason::Revoked.into()),
        }
        let piece = pieces.pop_front().ok_or(Reason::Cancelled)?;
        self.note_release(errand, &piece, evidence, now);
        self.news.holds_changed |= errand.hold().is_some();
        let is_last = pieces.is_empty();
        if !is_last {
            let pause = if piece.is_escape() {
                AFTER_ESCAPE
            } else {
                POLL
            };
            errand.stage = Stage::Typing(Typing {
                rest: pieces,
                stamp: self.stamp(errand, evidence),
                not_before: now + pause,
            });
        } else if errand.is_run && !piece.submits() {
            self.await_echo(errand, evidence, now);
        } else {
            self.vacate(errand);
            errand.stage = Stage::Sent;
        }
        let is_unseen_line =
            evidence.look.setting.canonical && evidence.job.waiting == Waiting::Unknown;
        Ok(Step::Send(Released {
            terminal: id,
            agent: errand.caller.agent.clone(),
            is_unproven: errand.route == Route::Guarded && piece.submits() && is_unseen_line,
            piece,
            is_last,
        }))
    }
}

/// Refuses what the guard could not hold in sight, or could not bind to a question.
fn refuse_unguardable(errand: &Errand, evidence: &Evidence) -> Result<(), Error> {
    if matches!(errand.input, Input::Raw(_)) {
        let message = "only a terminal's owner sends raw text";
        return Err(Error::new(Code::PermissionDenied, message));
    }
    if errand.read.is_some() {
        return Ok(());
    }
    if errand.is_run && !evidence.look.screen.at_prompt() {
        let id = errand.terminal;
        let message =
            format!("terminal {id} is not at a marked shell prompt, so a run must name a read");
        return Err(Error::new(Code::ReadRequired, message)
            .resolve("If a command is running there, wait for it. To answer a program, read the terminal and pass that readId."));
    }
    if !errand.is_run && matches!(errand.input, Input::Enter | Input::Keys(_)) {
        return Err(Error::new(
            Code::ReadRequired,
            "Enter and keys must name a read",
        ));
    }
    Ok(())
}

/// Whether the evidence is the last word: the PTY is drained, and the person has nothing on its
/// way. A job that floods must still be stoppable, so for that its output is no matter.
pub(super) fn is_settled(errand: &Errand, evidence: &Evidence) -> bool {
    let is_drained = evidence.drained && !evidence.mid_update;
    !evidence.person_is_typing && (is_drained || errand.input.stops_a_job())
}

/// In canonical mode a run's text and Enter are one write, so the text never lies in the kernel.
fn goes_in_as_line(errand: &Errand, evidence: &Evidence) -> bool {
    errand.is_run && evidence.look.setting.canonical
}

pub(super) fn refuse_secret(input: &Input, state: InputState) -> Result<(), Error> {
    if state == InputState::Secret && !input.stops_a_job() {
        let message = "the terminal is asking for a password or another secret";
        return Err(Error::new(Code::SecretPrompt, message));
    }
    Ok(())
}
