//! `terminal.run`: text, Enter and a wait in one call, under the same rules as each alone.

use std::time::Instant;

use super::access::Target;
use super::deliver::{Errand, Sent, Stop, deliver};
use super::input::{SETTLE_LIMIT, conclude, settle};
use super::record::log_outcome;
use super::watcher::Goal;
use super::{read, wait};
use crate::guard::{Arbiter, Input, OneLine, Route, Stamp};
use crate::protocol::results::Outcome;
use crate::protocol::{Code, Error, InputState, Reason, Result, params};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::terminal::Terminal;

pub async fn run(call: &Call, params: params::Run) -> Result<Outcome> {
    let timeout = params::duration(params.timeout_ms)?;
    let target = call
        .shared
        .with(|server| server.admit_writer(call, &params.session_id))?;
    let (id, line) = (target.id, OneLine::parse(params.data)?);
    let read = read::named_read(call, id, params.read_id.as_deref())?.map(|moment| moment.stamp);
    let mut bytes = 0;
    let entered = match prepare(call, target, &line, read, &mut bytes).await {
        Ok(read) => {
            deliver(
                call,
                Errand {
                    target,
                    input: Input::Enter,
                    read,
                    needs_empty_line: false,
                },
            )
            .await
        }
        Err(stop) => {
            log_outcome(call, Some(id), "enter", Some(&stop)).await;
            Err::<Sent, Stop>(stop)
        }
    };
    let mut outcome = Outcome {
        bytes: Some(bytes),
        ..conclude(call, id, entered, false).await?
    };
    if outcome.accepted {
        let since = call
            .with_terminal(id, |terminal| terminal.reads.default_since(&call.agent))
            .unwrap_or_default();
        let result = wait::watch(call, id, since, Goal::default(), timeout).await;
        (outcome.waited, outcome.read) = (Some(result.waited), Some(result.read));
    }
    Ok(outcome)
}

/// Gets the text onto the line and sees it there. Gives the stamp that a guarded Enter must find unchanged.
async fn prepare(
    call: &Call,
    target: Target,
    line: &OneLine,
    read: Option<Stamp>,
    bytes: &mut usize,
) -> std::result::Result<Option<Stamp>, Stop> {
    let (id, owned, text) = (target.id, target.ownership.is_some(), line.as_str());
    if owned {
        // A program that was only just started gets a moment to show its prompt.
        let starting = call.with_terminal(id, |terminal| {
            terminal.counts.outputs == 0 && terminal.counts.agent_inputs == 0
        });
        if starting
            && call
                .until(id, Instant::now() + SETTLE_LIMIT, |terminal| {
                    terminal.counts.outputs > 0
                })
                .await?
        {
            settle(call, id, Instant::now() + SETTLE_LIMIT).await?;
        }
    }
    let (before, is_typed) = call
        .shared
        .with(|server| server.look_before_run(call, target, line, read))?;
    if !is_typed {
        let cursor = call.with_terminal(id, |terminal| {
            (terminal.term.position(), terminal.term.cursor())
        });
        let input = Input::Text(line.clone());
        // With no read of its own, the run is bound to the prompt that it found.
        deliver(
            call,
            Errand {
                target,
                input,
                read: (!owned).then_some(before),
                needs_empty_line: true,
            },
        )
        .await?;
        *bytes = text.len();
        let deadline = Instant::now() + SETTLE_LIMIT;
        let is_echoed = |terminal: &mut Terminal| {
            (terminal.term.position(), terminal.term.cursor()) != cursor
                && terminal.term.has_before_cursor(text)
        };
        let mut echoed = call.until(id, deadline, is_echoed).await?;
        if echoed && !owned {
            settle(call, id, deadline).await?;
            echoed = call.with_terminal(id, is_echoed);
        }
        call.check()?;
        if !echoed {
            return Err(Reason::NotEchoed.into());
        }
    }
    call.with_terminal(id, |terminal| {
        let now = terminal.stamp();
        // A shell asks for pastes a moment after its prompt, which an owner need not wait for.
        let same = Stamp {
            paste: if owned { now.paste } else { before.paste },
            ..before
        }
        .same_job_and_mode(&now);
        let alone = now.agent_inputs == before.agent_inputs + u64::from(!is_typed);
        if same && alone {
            Ok((!owned).then_some(now))
        } else {
            Err(Reason::NotEchoed.into())
        }
    })
}

impl Server {
    /// Takes the hold and checks the line. Says whether the agent's identical text is on it already.
    fn look_before_run(
        &mut self,
        call: &Call,
        target: Target,
        line: &OneLine,
        read: Option<Stamp>,
    ) -> std::result::Result<(Stamp, bool), Stop> {
        let (id, owned) = (target.id, target.ownership.is_some());
        self.catch_up(id);
        if !owned {
            self.arbiter.reserve(call.ticket, &call.agent, id)?;
        }
        let terminal = self.terminals.at(id);
        let (seen, at_prompt) = (terminal.snapshot(), terminal.at_prompt());
        if let Route::Refused(reason @ Reason::Stale) =
            Arbiter::route(&Input::Text(line.clone()), read.as_ref(), &seen)?
        {
            return Err(reason.into());
        }
        if !owned && !at_prompt && read.is_none() {
            return Err(Error::new(
                Code::ReadRequired,
                format!("terminal {id} is not at a marked shell prompt, so a run must name a read"),
            )
            .into());
        }
        if owned && seen.input() == InputState::Busy {
            return Err(Reason::NotReading.into());
        }
        let is_typed = terminal.draft.agent_text() == Some((&call.agent, line.as_str()));
        // Background output may have moved the cursor away from a marked prompt; elsewhere only the screen can vouch.
        if !is_typed && !terminal.is_clear_for(&call.agent) {
            Err(Reason::LineNotEmpty.into())
        } else if is_typed && !at_prompt && !terminal.term.has_before_cursor(line.as_str()) {
            Err(Reason::NotEchoed.into())
        } else {
            Ok((seen.stamp, is_typed))
        }
    }
}
