//! Decides whether an agent's input may go in. This file is keyward's promise: a held input is
//! released at most once, and only after a whole undisturbed hold, in sight, on a fresh read.

use std::time::{Duration, Instant};

use super::Guard;
use super::access::Route;
use super::draft::Author;
use super::errand::{Entry, Errand, Hold, Stage, Stop, Ticket};
use super::evidence::{Evidence, Waiting};
use super::input::Input;
use super::queue::Turn;
use crate::protocol::{AgentId, Code, Error, InputState, Reason, TerminalId, wire_name};

/// A deadline missed by more than this means that the machine slept or stalled.
const LATE: Duration = Duration::from_secs(1);
/// How often a hold looks for changes that print nothing.
const WATCH: Duration = Duration::from_millis(50);
/// How often a waiting text looks at whether the program has read what came before it.
const POLL: Duration = Duration::from_millis(2);
/// A program that has just printed its question needs a moment to start reading.
const GRACE: Duration = Duration::from_millis(40);

/// Input that may be written now. Only this file makes one, and a PTY takes no other form from an
/// agent.
#[derive(Debug)]
pub struct Released {
    terminal: TerminalId,
    agent: AgentId,
    input: Input,
    is_unproven: bool,
}

impl Released {
    pub fn terminal(&self) -> TerminalId {
        self.terminal
    }

    pub fn agent(&self) -> &AgentId {
        &self.agent
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    /// It ends a line that nothing was seen to wait for, which must be taken back if it lies unread.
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

    fn advance(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Step, Stop> {
        self.observe(errand.terminal, evidence, now);
        match &errand.stage {
            Stage::Sent => Ok(Step::Done),
            Stage::Stopped(stop) => Err(stop.clone()),
            Stage::Asked => self.route_input(errand, evidence, now),
            Stage::Held(hold) => self.judge(errand, *hold, evidence, now),
            Stage::Echoing(_) => self.follow_echo(errand, evidence, now),
        }
    }

    /// Judges an input when it is asked for, and text again when its turn comes.
    fn route_input(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Step, Stop> {
        if errand.run.as_ref().is_some_and(|run| run.before.is_none()) {
            self.begin_run(errand, evidence, now)?;
        }
        let ward = self.ward_mut(errand.terminal);
        let blocked = match errand.route {
            Route::Owned => evidence.backlog,
            Route::Guarded => evidence.unread,
        };
        let turn = if errand.queues() {
            ward.queue.turn(errand.ticket, blocked, now)
        } else {
            Turn::Begin
        };
        if turn == Turn::Behind {
            return Ok(Step::Wait(None));
        }
        let (input, state, stamp) = (
            &errand.input,
            evidence.input(),
            ward.stamp(evidence.look.setting),
        );
        let is_guarded = errand.route == Route::Guarded;
        let is_text = matches!(input, Input::Text(_));
        if is_guarded {
            refuse_secret(input, state)?;
            if matches!(input, Input::Raw(_)) {
                return Err(Error::new(
                    Code::PermissionDenied,
                    "only a terminal's owner sends raw text",
                )
                .into());
            }
            if matches!(input, Input::Enter | Input::Key(_)) && errand.read.is_none() {
                return Err(
                    Error::new(Code::ReadRequired, "Enter and keys must name a read").into(),
                );
            }
        }
        if errand
            .read
            .is_some_and(|read| stamp.objection(&read, input).is_some())
        {
            return Err(Reason::Stale.into());
        }
        if is_guarded
            && !input.stops_a_job()
            && (state == InputState::Busy || evidence.unread && !is_text)
        {
            if now < errand.asked_at + GRACE && stamp.counts.outputs == errand.outputs_when_asked {
                return Ok(Step::Wait(Some(now + POLL)));
            }
            return Err(Reason::NotReading.into());
        }
        if is_text
            && errand.run.is_some()
            && !ward.is_clear_for(&errand.caller.agent, &evidence.look)
        {
            return Err(Reason::LineNotEmpty.into());
        }
        if let Input::Text(line) = input
            && stamp.setting.canonical
        {
            let brackets = if stamp.setting.paste { 12 } else { 0 };
            ward.kernel_line
                .check_room(line.as_str().len() + brackets)?;
        }
        match turn {
            Turn::Expired => return Err(Reason::NotReading.into()),
            Turn::Behind | Turn::Blocked => return Ok(Step::Wait(Some(now + POLL))),
            Turn::Begin => {}
        }
        let joins_person = ward.author(&evidence.look) == Some(Author::Person);
        if is_guarded && (!is_text || state == InputState::Keys || joins_person) {
            self.reserve(errand)?;
            let (number, deadline) = (self.sight.count_hold(), now + self.hold_length);
            errand.stage = Stage::Held(Hold {
                stamp,
                since: now,
                deadline,
                number,
            });
            self.news.holds_changed = true;
            return self.advance(errand, evidence, now);
        }
        if !errand.is_logged {
            return Ok(Step::Log(self.entry(errand)));
        }
        if is_guarded && evidence.person_is_typing {
            return Ok(Step::Wait(Some(now + POLL)));
        }
        self.release(errand, evidence, now)
    }

    /// Checks a hold against the evidence, and releases it once it is due.
    fn judge(
        &mut self,
        errand: &mut Errand,
        hold: Hold,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Step, Stop> {
        let stamp = self.ward(errand.terminal).stamp(evidence.look.setting);
        if let Some(reason) = stamp.objection(&hold.stamp, &errand.input) {
            return Err(reason.into());
        }
        if !errand.is_logged {
            return Ok(Step::Log(self.entry(errand)));
        }
        if now < hold.deadline {
            return Ok(Step::Wait(Some(hold.deadline.min(now + WATCH))));
        }
        if now > hold.deadline + LATE || evidence.slept || !self.sight.has_shown(hold.number) {
            return Err(Reason::NotShown.into());
        }
        if evidence.person_is_typing {
            return Ok(Step::Wait(Some(now + POLL)));
        }
        if (evidence.unread || evidence.input() == InputState::Busy) && !errand.input.stops_a_job()
        {
            return Err(Reason::NotReading.into());
        }
        self.release(errand, evidence, now)
    }

    fn entry(&self, errand: &Errand) -> Entry {
        let typed = self.agent_text(errand.terminal);
        let data = match (&errand.input, typed) {
            (Input::Text(_) | Input::Raw(_), _) => errand.input.text().map(str::to_owned),
            (Input::Enter, _) => typed.map(str::to_owned),
            (Input::Key(key), Some(text)) if errand.input.submits() => {
                Some(format!("{key} after {text}"))
            }
            (Input::Key(key), _) => Some(key.to_string()),
            (Input::Signal(signal), _) => Some(wire_name(signal)),
        };
        Entry {
            kind: errand.input.kind(),
            data,
        }
    }

    /// The one way out. Authority is checked again here, whatever events have or have not come.
    fn release(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Step, Stop> {
        let (id, ticket) = (errand.terminal, errand.ticket);
        match self.admit_writer(&errand.caller, id) {
            Ok(Route::Guarded) if errand.route == Route::Owned => return Err(Reason::Typed.into()),
            Ok(_) => {}
            Err(_) => return Err(Reason::Revoked.into()),
        }
        let released = Released {
            terminal: id,
            agent: errand.caller.agent.clone(),
            input: errand.input.clone(),
            is_unproven: errand.route == Route::Guarded
                && errand.input.submits()
                && evidence.look.setting.canonical
                && evidence.waiting == Waiting::Unknown,
        };
        let ward = self.ward_mut(id);
        ward.note_input(&errand.caller.agent, &errand.input, &evidence.look, now);
        ward.counts.agent_inputs += 1;
        self.stop_errands(Reason::AgentInput, |other| {
            other.terminal == id && other.has_place && other.ticket != ticket
        });
        if errand.run.is_some() && errand.input != Input::Enter {
            self.await_echo(errand, evidence, now);
        } else {
            self.vacate(errand);
            errand.stage = Stage::Sent;
        }
        Ok(Step::Send(released))
    }
}

pub(super) fn refuse_secret(input: &Input, state: InputState) -> Result<(), Error> {
    if state == InputState::Secret && !input.stops_a_job() {
        let message = "the terminal is asking for a password or another secret";
        return Err(Error::new(Code::SecretPrompt, message));
    }
    Ok(())
}
