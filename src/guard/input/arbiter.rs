//! Decides whether an agent's input may go in. This file is keyward's promise: whatever could make
//! a program act is released only after the person has had all of it in sight for a whole hold,
//! at most once, and only to the program that the agent read.
//!
//! A request is first `Asked`. From there it is released at once (an owner's input, or a paste that
//! cannot act) or `Held`. Keys then go in one by one (`typing`), and a run's Enter waits for the
//! echo (`run`). Events stop a request as they come (`events`), but no release relies on them: each
//! step compares the evidence with what the request was bound to.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::draft::MAX_RECORD_BYTES;
use super::evidence::Evidence;
use super::holds::WATCH;
use super::job::Waiting;
use super::known::{EditsLine, Known, Stamp, Waits};
use super::piece::{Input, Piece};
use super::queue::{PATIENCE, Turn};
use super::request::{Entry, InputRequest, NoReader, Stage, Stop, Ticket};
use super::sight::{Seen, Shown};
use super::stroke::Author;
use super::subject;
use super::typing::Typing;
use crate::guard::authority::PERSONS_TURN;
use crate::guard::guess::would_expand;
use crate::guard::{Audience, Guard, Route};
use crate::keys::{Key, KeyCode};
use crate::mask::MASK;
use crate::protocol::results::Delivery;
use crate::protocol::{
    AgentId, Code, Error, HoldKind, InputState, Reason, Signal, TerminalId, wire_name,
};

/// How often to look again at something that should be over in a moment.
pub(super) const POLL: Duration = Duration::from_millis(1);
/// A program that has just printed its question needs a moment to start reading.
pub(super) const GRACE: Duration = Duration::from_millis(250);
/// Why input may go in. Each is made of proofs that only knowledge and the person's sight give, so
/// no guess about the screen can make one.
#[derive(Clone, Copy, Debug)]
pub(in crate::guard) enum Warrant {
    /// The agent owns the terminal.
    Owner,
    /// It is a paste for a line editor, or erases the agent's own text there, and cannot act.
    Harmless(EditsLine),
    /// The person has had it in sight for a whole hold.
    Held(Shown),
    /// It is the Enter of a run that was held, and the job waited before its text and after it.
    Covered(Shown, [Waits; 2]),
}

impl Warrant {
    fn allows(self, piece: &Piece, route: Route) -> bool {
        match self {
            Self::Owner => route == Route::Owned,
            Self::Harmless(EditsLine { .. }) => matches!(piece, Piece::Paste(_) | Piece::Erase(_)),
            Self::Held(Shown { .. }) => true,
            Self::Covered(Shown { .. }, [Waits { .. }, _]) => *piece == Piece::Enter,
        }
    }
}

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
            Stage::Held(..) => self.judge_hold(request, evidence, state, now),
            Stage::Typing(_) => self.go_on_typing(request, evidence, state, now),
            Stage::Echoing(_) => self.follow_echo(request, evidence, state, now),
            _ => self.route_input(request, evidence, state, now),
        }
    }

    pub(super) fn stamp(&self, request: &InputRequest, evidence: &Evidence) -> Stamp {
        self.terminal(request.terminal)
            .stamp(evidence.known.setting)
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
            evidence.known.unread
        } else {
            evidence.known.backlog
        };
        let queue = &mut self.terminal_mut(request.terminal).queue;
        let turn = if queue.has(request.ticket) {
            queue.turn(request.ticket, is_blocked, now)
        } else {
            Turn::Begin
        };
        if turn == Turn::Behind {
            request.found.get_or_insert(evidence.known.setting);
            return Ok(Step::Wait(None));
        }
        fit_to_job(request, &evidence.known)?;
        self.check_binding(request, evidence, state)?;
        match turn {
            Turn::Expired => return Err(Reason::NotReading.into()),
            Turn::Blocked => return soon(now),
            Turn::Begin | Turn::Behind => {}
        }
        let outputs = self.counts(request.terminal).outputs;
        if self.has_no_reader(request, evidence, state) {
            let no_reader = request.no_reader.get_or_insert(NoReader {
                since: now,
                outputs,
            });
            return retry_until(no_reader.since + GRACE, now, Reason::NotReading);
        }
        // What has been printed since may be a question that this input was not meant for.
        let has_printed = request
            .no_reader
            .take()
            .is_some_and(|no_reader| no_reader.outputs != outputs);
        if is_guarded
            && has_printed
            && !evidence.known.setting.at_prompt()
            && state != InputState::Paste
        {
            return Err(Reason::NotReading.into());
        }
        if request.takes_line()
            && let Some(step) = self.prepare_run(request, evidence, now)?
        {
            return Ok(step);
        }
        self.check_line(request, evidence)?;
        request.warrant = self.warrant_without_hold(request, evidence, state, now);
        if request.warrant.is_none() {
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
        if request.route == Route::Guarded || request.takes_line() {
            refuse_secret(input, state)?;
        }
        if request.route == Route::Guarded {
            refuse_unguardable(request, evidence)?;
            let found = *request.found.get_or_insert(stamp.setting);
            if !found.is_same_job(stamp.setting) && !input.stops_a_job() {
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
    fn has_no_reader(
        &self,
        request: &InputRequest,
        evidence: &Evidence,
        state: InputState,
    ) -> bool {
        match request.route {
            _ if request.input.stops_a_job() => false,
            Route::Guarded => {
                state == InputState::Busy || evidence.known.unread && request.input.text().is_none()
            }
            Route::Owned => {
                request.is_run
                    && (evidence.known.stopped || evidence.known.job.waiting == Waiting::No)
            }
        }
    }

    /// Refuses a line that would not reach the program as the person is to see it.
    fn check_line(&self, request: &InputRequest, evidence: &Evidence) -> Result<(), Stop> {
        let (terminal, text) = (self.terminal(request.terminal), request.input.text());
        if let Input::Text(line) = &request.input
            && evidence.known.setting.canonical
        {
            terminal.kernel_line.check_room(line.as_str().len())?;
        }
        if matches!(request.input, Input::Block(_)) {
            refuse_unless_pasted(request, &evidence.known)?;
        }
        if request.route == Route::Owned || request.input.stops_a_job() {
            return Ok(());
        }
        let (draft, look) = (&terminal.draft, evidence.look());
        let mut command = draft.record(&look);
        if command.len() >= MAX_RECORD_BYTES {
            let message = format!("{MAX_RECORD_BYTES} bytes have been typed there with no Enter");
            return Err(Error::new(Code::LimitExceeded, message)
                .resolve("Clear the line with ctrl-c.")
                .into());
        }
        if draft.origin().is_none() && !command.is_empty() {
            command.push('\n');
        }
        // A run has a line to itself, whatever the agent typed and erased before.
        if request.takes_line() && text.is_some() {
            command.truncate(command.rfind('\n').map_or(0, |at| at + 1));
        }
        command.push_str(text.unwrap_or_default());
        let adds_or_enters = text.is_some() || request.input.submits();
        if adds_or_enters && would_expand(&command, draft.first_screen(&look), &evidence.known) {
            return Err(Reason::WouldExpand.into());
        }
        Ok(())
    }

    /// Everything is held but an owner's input, and a paste that can only join the agent's own text
    /// in a line editor.
    fn warrant_without_hold(
        &self,
        request: &InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Option<Warrant> {
        let is_paste = matches!(request.input, Input::Text(_))
            && !request.as_keys
            && state == InputState::Paste;
        self.warrant_to_edit(request, evidence, now)
            .filter(|_| is_paste || request.route == Route::Owned)
    }

    /// For changing a line on which the person has no text, and is not typing.
    pub(super) fn warrant_to_edit(
        &self,
        request: &InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Option<Warrant> {
        if request.route == Route::Owned {
            return Some(Warrant::Owner);
        }
        let terminal = self.terminal(request.terminal);
        let is_persons = terminal.draft.author(&evidence.look()) == Some(Author::Person)
            || terminal
                .last_typed
                .is_some_and(|typed| now < typed + PERSONS_TURN);
        evidence
            .known
            .edits_line()
            .filter(|_| !is_persons)
            .map(Warrant::Harmless)
    }

    pub(super) fn begin_hold(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<(), Stop> {
        self.reserve(request)?;
        self.write_entries(request, evidence);
        let (id, input) = (request.terminal, &request.input);
        let (draft, job) = (&self.terminal(id).draft, &evidence.known.job.name);
        let subject = subject::of(input, request.is_run, draft, &evidence.look(), job);
        // Where the Enter is to have a hold of its own, this one is for the text alone.
        let kind = match evidence.known.waits() {
            Some(_) if request.is_run => HoldKind::Enter,
            _ => input.kind(),
        };
        // The subject may begin with a prompt, and a pattern with `^`.
        let typed = draft.record(&evidence.look()) + input.text().unwrap_or_default();
        let shown = subject.text.clone();
        let hold = self
            .holds
            .begin(id, request.caller.agent.clone(), kind, subject, now);
        self.confirm_if_needed(&[id], &[&shown, &typed, input.text().unwrap_or_default()]);
        request.warrant = None;
        request.stage = Stage::Held(hold, self.stamp(request, evidence));
        Ok(())
    }

    /// Lists what must be in the audit log before the request's next release.
    pub(super) fn write_entries(&self, request: &mut InputRequest, evidence: &Evidence) {
        let (draft, input) = (&self.terminal(request.terminal).draft, &request.input);
        let data = match input {
            Input::Signal(signal) => wire_name(signal),
            // An owner's terminal is not the person's, so its screen is nobody's subject.
            Input::Enter if request.route == Route::Owned => {
                draft.agent_text().map_or("", |(_, text)| text).to_owned()
            }
            _ => subject::logged(input, draft, &evidence.look(), &evidence.known.job.name),
        };
        let disclosure = self.disclose(Audience::Log, request.terminal);
        let entry = |kind: HoldKind, data: &str| Entry {
            kind,
            data: disclosure.map(|disclosure| disclosure.text(data)),
        };
        let mut first = entry(input.kind(), &data);
        // Text may finish a secret that earlier text began.
        let ends_secret = |text: &str| {
            let whole = entry(HoldKind::Text, &(draft.record(&evidence.look()) + text)).data;
            first.data.as_deref() == Some(text) && whole.is_some_and(|whole| !whole.ends_with(text))
        };
        if input.text().is_some_and(ends_secret) {
            first.data = Some(MASK.to_owned());
        }
        request.unlogged = VecDeque::from([first]);
        if let Some(text) = input.text().filter(|_| goes_in_as_line(request, evidence)) {
            let line = subject::line_with(text, draft, &evidence.look());
            request.unlogged.push_back(entry(HoldKind::Enter, &line));
        }
        request.has_entries = true;
    }

    /// Checks a hold against the evidence, and releases it once it has been seen for long enough.
    pub(super) fn judge_hold(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let Stage::Held(hold, bound_to) = request.stage else {
            return Err(Reason::Cancelled.into());
        };
        let stamp = self.stamp(request, evidence);
        if let Some(reason) = stamp.objection(&bound_to, &request.input) {
            return Err(reason.into());
        }
        if let Some(entry) = request.unlogged.front() {
            return Ok(Step::Log(entry.clone()));
        }
        let shown = match self.holds.judge(hold, now) {
            Some(Seen::Whole(shown)) if !evidence.known.slept => shown,
            Some(Seen::Partly(end)) => {
                let next_look = end.map_or(now + WATCH, |end| end.min(now + WATCH));
                return Ok(Step::Wait(Some(next_look)));
            }
            Some(Seen::Unconfirmed) => return Err(Reason::NotConfirmed.into()),
            _ => return Err(Reason::NotShown.into()),
        };
        if !is_settled(request, evidence) {
            return soon(now);
        }
        refuse_secret(&request.input, state)?;
        if request.input == Input::Halt && !evidence.known.is_working() {
            return Err(Reason::Changed.into());
        }
        if !request.input.stops_a_job() && (evidence.known.unread || state == InputState::Busy) {
            return retry_until(shown.ended() + GRACE, now, Reason::NotReading);
        }
        request.warrant = Some(Warrant::Held(shown));
        self.release_first(request, evidence, now)
    }

    /// Cuts the input into the pieces that it goes in as, and releases the first.
    pub(super) fn release_first(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        let pieces = self.pieces_of(request, evidence);
        request.delivery = request.delivery.or(match pieces.front() {
            Some(Piece::Paste(_)) => Some(Delivery::Paste),
            Some(Piece::Typed(_) | Piece::Line(_)) => Some(Delivery::Keys),
            _ => None,
        });
        if request.input.text().is_some() {
            request.typed_on = Some(evidence.look());
            request.waited = evidence.known.waits();
        }
        self.release(request, pieces, evidence, now)
    }

    fn pieces_of(&self, request: &InputRequest, evidence: &Evidence) -> VecDeque<Piece> {
        let (known, input): (&Known, &Input) = (&evidence.known, &request.input);
        let (setting, is_owned) = (known.setting, request.route == Route::Owned);
        if known.job.is_relay && *input == Input::Signal(Signal::Interrupt) {
            return [Piece::FarInterrupt].into();
        }
        let Some(text) = input.text().map(str::to_owned) else {
            return input.one_by_one(Piece::Typed);
        };
        let takes_pastes = !request.as_keys
            && match request.route {
                Route::Owned => setting.is_in_paste_mode(),
                Route::Guarded => {
                    known.takes_pastes()
                        && !self
                            .terminal(request.terminal)
                            .draft
                            .has_keys_led_away(&evidence.screen)
                }
            };
        let piece = match input {
            Input::Block(_) => Piece::Paste(text),

            _ if goes_in_as_line(request, evidence) => Piece::Line(text),
            Input::Raw(_) if !request.is_run => Piece::Raw(text),
            _ if takes_pastes && (is_owned || known.waits().is_some()) => Piece::Paste(text),
            // An editor takes these as text, and a multiplexer may pass them on as keys.
            _ if takes_pastes && setting.alternate => return input.one_by_one(Piece::Paste),
            _ if is_owned || setting.canonical => Piece::Typed(text),
            _ => return input.one_by_one(Piece::Typed),
        };
        [piece].into()
    }

    /// The one way out. Authority is checked again here, whatever events have or have not come.
    pub(super) fn release(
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
        if !request
            .warrant
            .is_some_and(|warrant| warrant.allows(&piece, request.route))
        {
            return Err(Reason::NotShown.into());
        }
        self.note_release(request, &piece, evidence, now);
        if let Some(hold) = request.hold() {
            self.holds.end(hold);
        }
        let is_last = pieces.is_empty();
        if matches!(piece, Piece::Erase(_)) {
            // The request begins anew on the empty line. Its read was of the old one.
            (request.erased_at, request.warrant, request.read) = (Some(now), None, None);
            request.has_entries = false;
        } else if !is_last {
            let stamp = self.stamp(request, evidence);
            request.stage = Stage::Typing(Typing::after(
                &piece,
                pieces,
                &request.stage,
                stamp,
                evidence,
                now,
            ));
        } else if request.is_run && !piece.submits() {
            self.await_echo(request, evidence, now);
        } else {
            self.vacate(request);
            request.stage = Stage::Sent;
        }
        let is_unseen_line =
            evidence.known.setting.canonical && evidence.known.job.waiting == Waiting::Unknown;
        Ok(Step::Send(Released {
            terminal: id,
            agent: request.caller.agent.clone(),
            is_unproven: request.route == Route::Guarded && piece.submits() && is_unseen_line,
            piece,
            is_last,
        }))
    }
}

/// What stops a job depends on the job.
fn fit_to_job(request: &mut InputRequest, known: &Known) -> Result<(), Error> {
    if request.input == Input::Keys(vec![Key::plain(KeyCode::Escape)]) && known.is_working() {
        request.input = Input::Halt;
    }
    if request.input == Input::Signal(Signal::Terminate) && known.job.is_relay {
        let message = format!(
            "{} passes the terminal on, so that would end it and not the job behind it",
            known.job.name
        );
        return Err(Error::new(Code::TerminalSignalInvalid, message)
            .resolve("Use interrupt, which goes as Ctrl-C, or run `kill` there."));
    }
    Ok(())
}

/// Where a paste is not known to be taken as one, each line of a block could act by itself.
fn refuse_unless_pasted(request: &InputRequest, known: &Known) -> Result<(), Error> {
    let is_taken = match request.route {
        Route::Owned => known.setting.is_in_paste_mode(),
        Route::Guarded => known.takes_pastes() && known.waits().is_some(),
    };
    if is_taken {
        return Ok(());
    }
    let message = "this program is not known to take pastes, so each line could act by itself";
    Err(Error::new(Code::TerminalDataInvalid, message).resolve(
        "Run one line at a time, or put the text in a file and have the program read that.",
    ))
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
    if request.takes_line() && !evidence.known.setting.at_prompt() {
        let id = request.terminal;
        let message =
            format!("terminal {id} is not at a marked shell prompt, so this must name a read");
        return Err(Error::new(Code::ReadRequired, message).resolve(
            "If a command is running there, wait for it. To answer a program, read the terminal \
             and pass that readId.",
        ));
    }
    if !request.is_run && matches!(request.input, Input::Enter | Input::Keys(_) | Input::Halt) {
        return Err(Error::new(
            Code::ReadRequired,
            "Enter and keys must name a read",
        ));
    }
    Ok(())
}

/// Whether the evidence is the last word: the PTY is drained, and the person has nothing on its
/// way. A job that floods must still be stoppable, so for that its output is no matter.
pub(super) fn is_settled(request: &InputRequest, evidence: &Evidence) -> bool {
    let is_drained = evidence.known.drained && !evidence.known.mid_update;
    !evidence.known.person_is_typing && (is_drained || request.input.stops_a_job())
}

/// Where the kernel collects a line for a job that waits, a run's text and Enter are one write.
fn goes_in_as_line(request: &InputRequest, evidence: &Evidence) -> bool {
    let known = &evidence.known;
    request.is_run
        && known.setting.canonical
        && (request.route == Route::Owned || known.waits().is_some())
}

pub(super) fn refuse_secret(input: &Input, state: InputState) -> Result<(), Error> {
    if state == InputState::Secret && !input.stops_a_job() {
        let message = "the terminal is asking for a password or another secret";
        return Err(Error::new(Code::SecretPrompt, message));
    }
    Ok(())
}
