//! The rules of `run`. Its text goes only onto an empty line, and its Enter follows only if the
//! whole line is then exactly that text. It costs one hold: on the text if that is held, else on
//! the Enter.

use std::time::{Duration, Instant};

use super::arbiter::{Decision, GRACE, Step, is_settled, retry_until, soon};
use super::draft::Author;
use super::evidence::{Evidence, Look, Setting};
use super::piece::Input;
use super::request::{Echoing, InputRequest, Stage, Stop};
use super::subject;
use crate::guard::Guard;
use crate::guard::access::Route;
use crate::guard::guess::echo::{self, Echo};
use crate::guard::guess::screen::Screen;
use crate::protocol::results::Delivery;
use crate::protocol::{Code, Error, InputState, Reason};

/// How long the echo may take. Behind a slow relay that is a round trip.
const ECHO_LIMIT: Duration = Duration::from_secs(2);
/// A line editor has finished drawing once it has been silent for this long.
const QUIET: Duration = Duration::from_millis(50);
/// A line that has come out otherwise than it was typed gets this long to be put right.
const SECOND_THOUGHTS: Duration = Duration::from_millis(400);

impl Guard {
    /// Checks the line before the text goes on it. If the agent's identical text is there already,
    /// this gives the step that goes on with the Enter.
    pub(in crate::guard) fn prepare_run(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        now: Instant,
    ) -> Result<Option<Step>, Stop> {
        if request.route == Route::Guarded {
            self.reserve(request)?;
        }
        let look = &evidence.look;
        let agent = &request.caller.agent;
        let draft = &self.terminal(request.terminal).draft;
        let text = request.input.text().unwrap_or_default();
        if text.contains('\n') && (!look.setting.paste || look.setting.canonical) {
            let error = Error::new(
                Code::TerminalDataInvalid,
                "this program takes no pastes, so it would run each line alone",
            );
            return Err(error
                .resolve("Run one line at a time, or write them all.")
                .into());
        }
        if draft.agent_text() == Some((agent, text)) {
            let is_exact = |origin: &Screen| {
                matches!(echo::find(origin, &look.screen, text), Echo::Exact { .. })
            };
            if draft.origin().is_some_and(is_exact)
                || draft.is_verified() && is_followed_by_noise(&look.screen, text)
            {
                return self.go_on_to_enter(request, evidence, now).map(Some);
            }
        } else if request.input == Input::Enter
            && draft.author(look) == Some(Author::Agent(agent.clone()))
            || draft.is_clear_for(agent, look)
        {
            return Ok(None);
        } else if request.as_keys
            && look.screen.alternate
            && draft.author(look) != Some(Author::Person)
        {
            // Keys for a full-screen program are commands, and join nothing that the agent sent
            // before.
            self.terminal_mut(request.terminal).draft.discard();
            return Ok(None);
        }
        self.quote_line(request, look);
        Err(Reason::LineNotEmpty.into())
    }

    pub(in crate::guard) fn await_echo(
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
            is_covered: false,
        });
    }

    pub(in crate::guard) fn follow_echo(
        &mut self,
        request: &mut InputRequest,
        evidence: &Evidence,
        state: InputState,
        now: Instant,
    ) -> Decision {
        let stamp = self.stamp(request, evidence);
        let is_answered = self.has_key_answered(request, evidence);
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
            self.vacate(request);
            request.was_one_key = true;
            request.stage = Stage::Sent;
            return Ok(Step::Done);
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
        if echoing.is_covered {
            let since = echoing.last_change;
            return if has_printed {
                Err(Reason::Output.into())
            } else {
                self.send_covered_enter(request, evidence, state, since, now)
            };
        }
        let text = request.input.text().unwrap_or_default();
        let echo = match text.contains('\n') {
            // Each program shows the lines of a paste in its own way, and they are only an owner's.
            true if echoing.last_change > echoing.began => Echo::Exact {
                prompt: String::new(),
                is_all: true,
            },
            true => Echo::Missing,
            false => echo::find(&before.screen, &evidence.look.screen, text),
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
        let Echo::Exact { is_all, .. } = echo else {
            self.quote_line(request, &evidence.look);
            return Err(Reason::NotEchoed.into());
        };
        let draft = &mut self.terminal_mut(request.terminal).draft;
        draft.verify();
        if !is_all || request.shown != Some(subject::line(draft, &evidence.look)) {
            return self.go_on_to_enter(request, evidence, now);
        }
        // The person has seen this very line for a whole hold, and nothing has come but its echo.
        request.input = Input::Enter;
        self.write_entries(request, evidence);
        request.stage = Stage::Echoing(Echoing {
            stamp,
            began: now,
            last_change: now,
            is_covered: true,
        });
        self.send_covered_enter(request, evidence, state, now, now)
    }

    /// Whether a run's text was one key, which the program has read and gone on from. An Enter would
    /// then be for the next question.
    fn has_key_answered(&self, request: &InputRequest, evidence: &Evidence) -> bool {
        let (Some(text), Some(before)) = (request.input.text(), &request.typed_on) else {
            return false;
        };
        let was_pressed = is_one_key(text) && request.delivery == Some(Delivery::Keys);
        if !was_pressed || before.screen.marked.is_some() || evidence.unread {
            return false;
        }
        let Look { setting, screen } = &evidence.look;
        let is_on_new_line = screen.line != before.screen.line;
        // The question went first, and whatever came next has the key on its line.
        if is_on_new_line && screen.before.ends_with(text) {
            return false;
        }
        let has_left_raw_mode = setting.canonical && !evidence.is_unseen();
        let is_off_the_line = self.terminal(request.terminal).draft.origin().is_none();
        let has_gone_on = is_on_new_line
            || screen.before != before.screen.before
            || setting.job != before.setting.job;
        has_left_raw_mode || is_off_the_line && has_gone_on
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
        if evidence.slept || now > since + ECHO_LIMIT {
            return Err(Reason::NotShown.into());
        }
        if matches!(state, InputState::Busy | InputState::Secret) || evidence.unread {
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
            .is_some_and(|origin| origin.text() == look.screen.text());
        if !look.screen.is_confidential && !is_unchanged {
            request.line = Some(subject::line(draft, look));
        }
    }
}

fn is_one_key(text: &str) -> bool {
    text.chars().count() == 1
}

/// Whether a marked prompt has `text`, and then only whole lines, as a background job prints them.
fn is_followed_by_noise(screen: &Screen, text: &str) -> bool {
    let typed = screen.typed_at_prompt();
    screen.at_prompt()
        && screen.is_line_blank()
        && typed.is_some_and(|typed| typed.starts_with(text))
}
