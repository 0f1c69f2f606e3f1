//! The rules of `run`: its Enter follows only text that went onto an empty line and was seen there.

use std::time::{Duration, Instant};

use super::Guard;
use super::access::Route;
use super::arbiter::{Step, refuse_secret};
use super::errand::{Errand, Stage, Stop};
use super::evidence::{Evidence, Setting, Stamp};
use super::input::Input;
use crate::geometry::{Point, Position};
use crate::protocol::{Code, Error, InputState, Reason};

const ECHO_LIMIT: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Run {
    /// The terminal as the run found it.
    pub before: Option<Stamp>,
}

pub(super) struct Echoing {
    cursor: (Position, Point),
    deadline: Instant,
    outputs: u64,
    last_change: Instant,
}

impl Guard {
    /// Takes the hold and checks the line. If the agent's identical text is there, it goes on to Enter.
    pub(super) fn begin_run(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<(), Stop> {
        let is_guarded = errand.route == Route::Guarded;
        if is_guarded {
            self.reserve(errand)?;
        }
        let (ward, screen) = (self.ward(errand.terminal), &evidence.look.screen);
        let stamp = ward.stamp(evidence.look.setting);
        refuse_secret(&errand.input, evidence.input())?;
        if errand
            .read
            .is_some_and(|read| stamp.objection(&read, &errand.input).is_some())
        {
            return Err(Reason::Stale.into());
        }
        if is_guarded && !screen.at_prompt && errand.read.is_none() {
            let id = errand.terminal;
            let message =
                format!("terminal {id} is not at a marked shell prompt, so a run must name a read");
            return Err(Error::new(Code::ReadRequired, message).into());
        }
        if !is_guarded && evidence.input() == InputState::Busy {
            return Err(Reason::NotReading.into());
        }
        errand.run = Some(Run {
            before: Some(stamp),
        });
        // With no read of its own, the run is bound to the prompt that it found.
        errand.read = is_guarded.then_some(stamp);
        let text = errand.input.text().unwrap_or_default();
        if ward.draft.agent_text() != Some((&errand.caller.agent, text)) {
            if !ward.is_clear_for(&errand.caller.agent, &evidence.look) {
                return Err(Reason::LineNotEmpty.into());
            }
            return Ok(());
        }
        // Background output may have moved the cursor away from a marked prompt; elsewhere only the screen can vouch.
        if !screen.at_prompt && !evidence.is_echoed {
            return Err(Reason::NotEchoed.into());
        }
        self.leave_queue(errand);
        self.ask_for_enter(errand, stamp, now)
    }

    pub(super) fn await_echo(&mut self, errand: &mut Errand, evidence: &Evidence, now: Instant) {
        self.leave_queue(errand);
        self.news.holds_changed |= errand.hold().is_some();
        errand.stage = Stage::Echoing(Echoing {
            cursor: evidence.look.screen.cursor,
            deadline: now + ECHO_LIMIT,
            outputs: self.ward(errand.terminal).counts.outputs,
            last_change: now,
        });
    }

    pub(super) fn follow_echo(
        &mut self,
        errand: &mut Errand,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Step, Stop> {
        let stamp = self.ward(errand.terminal).stamp(evidence.look.setting);
        let before = errand.run.as_ref().and_then(|run| run.before);
        let (Stage::Echoing(echoing), Some(before)) = (&mut errand.stage, before) else {
            return Err(Reason::Cancelled.into());
        };
        if echoing.outputs != stamp.counts.outputs {
            (echoing.outputs, echoing.last_change) = (stamp.counts.outputs, now);
        }
        let is_echoed = evidence.is_echoed && evidence.look.screen.cursor != echoing.cursor;
        let is_owned = errand.route == Route::Owned;
        let ready_at = match (is_echoed, is_owned) {
            (true, true) => now,
            (true, false) => echoing.deadline.min(echoing.last_change + QUIET),
            (false, _) => echoing.deadline,
        };
        if now < ready_at {
            return Ok(Step::Wait(Some(ready_at)));
        }
        // A shell asks for pastes a moment after its prompt, which an owner need not wait for.
        let paste = if is_owned {
            stamp.setting.paste
        } else {
            before.setting.paste
        };
        let is_same = Setting {
            paste,
            ..before.setting
        }
        .has_job_and_mode_of(&stamp.setting);
        if !is_echoed || !is_same || stamp.counts.agent_inputs != before.counts.agent_inputs + 1 {
            return Err(Reason::NotEchoed.into());
        }
        self.ask_for_enter(errand, stamp, now)?;
        Ok(Step::Wait(Some(now)))
    }

    fn ask_for_enter(
        &mut self,
        errand: &mut Errand,
        stamp: Stamp,
        now: Instant,
    ) -> Result<(), Stop> {
        errand.input = Input::Enter;
        errand.read = (errand.route == Route::Guarded).then_some(stamp);
        errand.stage = Stage::Asked;
        errand.asked_at = now;
        errand.outputs_when_asked = stamp.counts.outputs;
        errand.is_logged = false;
        if errand.queues() {
            self.ward_mut(errand.terminal)
                .queue
                .join(errand.ticket, errand.route)?;
        }
        Ok(())
    }
}
