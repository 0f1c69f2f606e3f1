//! The rules of `run`. Its text goes only onto an empty line, and its Enter follows only if the
//! whole line is then exactly that text. Where the job is known to wait it costs one hold: on the
//! text if that is held, else on the Enter. Elsewhere each has its own.

use std::time::{Duration, Instant};

use super::arbiter::{Decision, GRACE, Step, Warrant, is_settled, retry_until, soon};
use super::evidence::{Evidence, Look};
use super::known::{Setting, Stamp};
use super::piece::Input;
use super::request::{InputRequest, Stage, Stop};
use super::stroke::Author;
use super::subject;
use crate::guard::guess::{Echo, Guessed};
use crate::guard::{Audience, Guard, Route};
use crate::protocol::results::Delivery;
use crate::protocol::{Code, Error, InputState, Reason};

/// How long the echo may take. Behind a slow relay that is a round trip.
pub(super) const ECHO_LIMIT: Duration = Duration::from_secs(2);
/// A line editor has finished drawing once it has been silent for this long.
pub(super) const QUIET: Duration = Duration::from_millis(50);
/// A line that has come out otherwise than it was typed gets this long to be put right.
pub(super) const SECOND_THOUGHTS: Duration = Duration::from_millis(400);

pub(in crate::guard) struct Echoing {
    /// The terminal just after the text, but for the output since.
    stamp: Stamp,
    began: Instant,
    last_change: Instant,
}

impl Guard {
    /// Checks the line before the text goes on it. If the agent's identical text is there already,
    /// this gives the step that goes on with the Enter.
    pub(super) fn prepare_run(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Option<Step>, Stop> {
        if request.route == Route::Guarded {
            self.reserve(request)?;
        }
        let look = &evidence.look();
        let agent = &request.caller.agent;
        let draft = &self.terminal(request.terminal).draft;
        let text = request.input.text().unwrap_or_default();
        if matches!(request.input, Input::Raw(_))
            && text.contains('\n')
            && !look.setting.is_in_paste_mode()
        {
            let error = Error::new(
                Code::TerminalDataInvalid,
                "this program takes no pastes, so it would run each line alone",
            );
            return Err(error
                .resolve("Run one line at a time, or write them all.")
                .into());
        }
        let is_exact =
            |origin: &Guessed| matches!(look.screen.echo(origin, text), Echo::Exact { .. });
        let is_behind_noise =
            draft.is_verified() && look.setting.at_prompt() && look.screen.has_noise_after(text);
        let is_in_other_form = draft.is_verified()
            && draft.is_in_the_way(look)
            && draft
                .origin()
                .is_some_and(|origin| may_show_otherwise(request, evidence, origin));
        if request.is_run
            && draft.agent_text() == Some((agent, text))
            && (draft.origin().is_some_and(is_exact) || is_behind_noise || is_in_other_form)
        {
            return self.go_on_to_enter(request, evidence, now).map(Some);
        }
        // Keys for a full-screen program are commands, and join nothing that was sent before.
        let is_command = request.as_keys && look.setting.alternate;
        match draft.author(look) {
            None => return Ok(None),
            Some(Author::Agent(author)) if author == *agent && request.input == Input::Enter => {
                return Ok(None);
            }
            Some(Author::Agent(author))
                if author == *agent && (is_command || !draft.is_in_the_way(look)) =>
            {
                self.terminal_mut(request.terminal).draft.begin_anew(look);
                return Ok(None);
            }
            Some(_) => {}
        }
        if let Some(decision) = self.erase_own_text(request, evidence, now) {
            return decision.map(Some);
        }
        self.quote_line(request, look);
        Err(Reason::LineNotEmpty.into())
    }

    pub(super) fn await_echo(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) {
        self.leave_queue(request);
        request.stage = Stage::Echoing(Echoing {
            stamp: self.stamp(request, evidence),
            began: now,
            last_change: now,
        });
    }

    pub(super) fn follow_echo(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let stamp = self.stamp(request, evidence);
        let is_answered = has_key_answered(request, evidence);
        let (Stage::Echoing(echoing), Some(before)) = (&mut request.stage, &request.typed_on)
        else {
            return Err(Reason::Cancelled.into());
        };
        let has_printed = stamp.counts.outputs != echoing.stamp.counts.outputs;
        echoing.stamp.counts.outputs = stamp.counts.outputs;
        if has_printed {
            echoing.last_change = now;
        }
        let is_owned = request.route == Route::Owned;
        // A shell asks for pastes a moment after its prompt, which an owner need not wait for.
        if is_owned {
            echoing.stamp.setting = Setting {
                paste: stamp.setting.paste,
                ..echoing.stamp.setting
            };
        }
        // With other input since, what the screen shows may be the work of that.
        if is_answered && stamp.counts == echoing.stamp.counts {
            let ready_at = (echoing.last_change + QUIET).min(echoing.began + ECHO_LIMIT);
            if now < ready_at {
                return Ok(Step::Wait(Some(ready_at)));
            }
            return self.end_with_key(request);
        }
        match stamp.objection(&echoing.stamp, &Input::Enter) {
            // fish turns its modes off and on again around a paste.
            Some(Reason::Changed)
                if stamp.setting.job == echoing.stamp.setting.job
                    && now < echoing.began + SECOND_THOUGHTS =>
            {
                return soon(now);
            }
            // Some of the text may have acted by itself.
            Some(Reason::Changed) => return Err(Reason::NotEchoed.into()),
            Some(reason) => return Err(reason.into()),
            None => {}
        }
        if let Some(Warrant::Covered(..)) = request.warrant {
            let since = echoing.last_change;
            return if has_printed {
                Err(Reason::Output.into())
            } else {
                self.send_covered_enter(request, evidence, state, since, now)
            };
        }
        let text = request.input.text().unwrap_or_default();
        let echo = match is_owned && text.contains('\n') {
            // Each program shows the lines of a paste in its own way, and an owner's need no second hold.
            true if echoing.last_change > echoing.began => Echo::Exact {
                prompt: String::new(),
                is_all: true,
            },
            true => Echo::Missing,
            false => evidence.screen.echo(&before.screen, text),
        };
        let limit = echoing.began + ECHO_LIMIT;
        let ready_at = match echo {
            // The kernel echoes a key before a one-key question has acted on it.
            Echo::Exact { .. } if is_owned && !text.contains('\n') && !is_one_key(text) => now,
            Echo::Exact { .. } => limit.min(echoing.last_change + QUIET),
            Echo::Differs => limit.min(echoing.last_change + SECOND_THOUGHTS),
            Echo::Missing => limit,
        };
        if now < ready_at {
            return Ok(Step::Wait(Some(ready_at)));
        }
        let is_all = match echo {
            Echo::Exact { is_all, .. } => is_all,
            _ if request.delivery == Some(Delivery::Paste)
                && !evidence.screen.is_same_as(&before.screen)
                && may_show_otherwise(request, evidence, &before.screen) =>
            {
                false
            }
            _ => {
                self.quote_line(request, &evidence.look());
                return Err(Reason::NotEchoed.into());
            }
        };
        if !is_owned && (state == InputState::Busy || evidence.known.unread) {
            let has_taken_key = is_pressed_key(request) && !evidence.known.unread;
            return match retry_until(ready_at + GRACE, now, Reason::NotReading) {
                Err(_) if has_taken_key => self.end_with_key(request),
                decision => decision,
            };
        }
        self.terminal_mut(request.terminal).draft.verify();
        let proofs = (request.warrant, request.waited, evidence.known.waits());
        let (Some(Warrant::Held(shown)), Some(before), Some(after)) = proofs else {
            return self.go_on_to_enter(request, evidence, now);
        };
        if !is_all {
            return self.go_on_to_enter(request, evidence, now);
        }
        request.input = Input::Enter;
        request.warrant = Some(Warrant::Covered(shown, [before, after]));
        self.write_entries(request, evidence);
        request.stage = Stage::Echoing(Echoing {
            stamp,
            began: now,
            last_change: now,
        });
        self.send_covered_enter(request, evidence, state, now, now)
    }

    /// The run's one key was its whole answer, so it gets no Enter.
    fn end_with_key(&mut self, request: &mut InputRequest) -> Decision {
        self.vacate(request);
        request.was_one_key = true;
        request.stage = Stage::Sent;
        Ok(Step::Done)
    }

    fn send_covered_enter(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        since: Instant,
        now: Instant,
    ) -> Decision {
        if let Some(entry) = request.unlogged.front() {
            return Ok(Step::Log(entry.clone()));
        }
        if evidence.known.slept || now > since + ECHO_LIMIT {
            return Err(Reason::NotShown.into());
        }
        if evidence.known.waits().is_none() || state == InputState::Secret || evidence.known.unread
        {
            return retry_until(since + GRACE, now, Reason::NotReading);
        }
        if !is_settled(request, evidence) {
            return soon(now);
        }
        self.release_first(request, evidence, now)
    }

    /// Makes the Enter an input of its own, bound to the terminal as it is now.
    fn go_on_to_enter(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Decision {
        self.leave_queue(request);
        request.input = Input::Enter;
        request.is_run = false;
        request.asked_at = now;
        request.has_entries = false;
        if request.route == Route::Guarded {
            self.begin_hold(request, evidence, now)?;
        } else {
            request.read = None;
            request.stage = Stage::Asked;
        }
        Ok(Step::Wait(Some(now)))
    }

    /// Keeps the line for the answer, so that the agent can see how it differs.
    fn quote_line(&self, request: &mut InputRequest, look: &Look) {
        let draft = &self.terminal(request.terminal).draft;
        let is_unchanged = draft
            .origin()
            .is_some_and(|origin| look.screen.is_same_as(origin));
        if !look.screen.is_confidential() && !is_unchanged {
            let disclosure =
                self.disclose(Audience::Agent(&request.caller.agent), request.terminal);
            request.line =
                disclosure.map(|disclosure| disclosure.text(&subject::line(draft, look)));
        }
    }
}

/// Whether the text may be on the line though the screen does not have it as it is. Programs add
/// prompts to the lines of a block, and some show a paste as a label. Its Enter then has a hold of its
/// own, with all the text and the screen in sight.
fn may_show_otherwise(request: &InputRequest, evidence: &Evidence, before: &Guessed) -> bool {
    let (known, text) = (&evidence.known, request.input.text().unwrap_or_default());
    let is_shell = known.job.is_shell || known.setting.prompt.is_some();
    let screen = &evidence.screen;
    matches!(request.input, Input::Block(_))
        && screen.has_end_of(text)
        && !screen.has_lost_tabs_of(text)
        || !is_shell && screen.has_label_for(text) && !screen.asks_anew(before)
}

fn is_one_key(text: &str) -> bool {
    text.chars().count() == 1
}

fn is_pressed_key(request: &InputRequest) -> bool {
    let is_unmarked = request
        .typed_on
        .as_ref()
        .is_some_and(|before| before.setting.prompt.is_none() && !before.setting.canonical);
    is_unmarked
        && request.delivery == Some(Delivery::Keys)
        && request.input.text().is_some_and(is_one_key)
}

/// Whether a run's text was one key, which the program has read and gone on from. An Enter would
/// then be for the next question.
fn has_key_answered(request: &InputRequest, evidence: &Evidence) -> bool {
    let (Some(key), Some(before)) = (request.input.text(), &request.typed_on) else {
        return false;
    };
    let (now, then) = (evidence.known.setting, before.setting);
    let has_gone_on = now.canonical && !evidence.known.is_unseen()
        || now.alternate != then.alternate
        || evidence.screen.has_left_behind(&before.screen, key);
    is_pressed_key(request) && !evidence.known.unread && has_gone_on
}
