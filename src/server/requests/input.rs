//! `terminal.write`, `enter`, `key`, `signal`, `run` and `paste`.

use std::time::{Duration, Instant};

use super::deliver::{Delivered, deliver};
use super::task::Task;
use super::wait::Goal;
use super::{read, wait};
use crate::guard::{Ask, Block, Input, OneLine, Piece, Route, Stop};
use crate::keys::{Key, KeyCode};
use crate::protocol::results::{Delivery, Outcome};
use crate::protocol::{Code, Error, Grant, Reason, Result, TerminalId, params};
use crate::server::peers;
use crate::term::Mode;

const SETTLE_LIMIT: Duration = Duration::from_secs(1);
const KEY_LIMIT: Duration = Duration::from_millis(150);
const NEVER_QUIET: &str = "This terminal keeps printing, and any output drops a hold, so asking again will fail again. \
    Ask the person to press Enter or that key themselves, wait until it is quiet, or stop its job with a signal.";
const ENTERED: &str =
    "The person pressed Enter on your line, so it has gone to the program. Do not send it again.";
/// An editor waits this long to see whether Escape begins another key, and only then redraws.
const AFTER_ESCAPE: Duration = Duration::from_millis(150);

fn admit(task: &Task, session_id: &str) -> Result<(TerminalId, Route)> {
    let id = task.find(session_id, Grant::Write)?;
    let route = task.admit(|guard| guard.admit_writer(task.call.caller(), id))?;
    task.shared
        .look(|server| peers::refuse_served(server, &task.call, id))?;
    Ok((id, route))
}

fn alone(input: Input, read_id: Option<String>) -> Ask {
    Ask {
        input,
        read_id,
        is_run: false,
        as_keys: false,
    }
}

pub async fn write(task: &Task, params: params::Write) -> Result<Outcome> {
    let (id, route) = admit(task, &params.session_id)?;
    if route == Route::Owned {
        let ask = alone(Input::raw(params.data)?, params.read_id);
        let delivered = deliver(task, id, route, ask).await;
        return Ok(Outcome {
            bytes: Some(delivered.bytes),
            ..outcome(task, id, delivered).await?
        });
    }
    let line = OneLine::parse(params.data)?;
    if params.read_id.is_none()
        && task
            .shared
            .look(|server| server.agents.requires_read(&task.call))
    {
        return Err(Error::new(
            Code::ReadRequired,
            "text for a terminal that you do not own must name a read",
        ));
    }
    let ask = Ask {
        as_keys: params.delivery == Some(Delivery::Keys),
        ..alone(Input::Text(line), params.read_id)
    };
    let delivered = deliver(task, id, route, ask).await;
    Ok(Outcome {
        bytes: Some(delivered.bytes),
        delivery: delivered.remarks.delivery.filter(|_| delivered.bytes > 0),
        ..outcome_with_read(task, id, delivered).await?
    })
}

pub async fn enter(task: &Task, params: params::Enter) -> Result<Outcome> {
    let (id, route) = admit(task, &params.session_id)?;
    let delivered = deliver(task, id, route, alone(Input::Enter, params.read_id)).await;
    outcome_with_read(task, id, delivered).await
}

pub async fn key(task: &Task, params: params::Key) -> Result<Outcome> {
    let (id, route) = admit(task, &params.session_id)?;
    let names = match (params.key, params.keys) {
        (Some(name), None) => vec![name],
        (None, Some(names)) => names,
        _ => {
            return Err(Error::new(
                Code::InvalidRequest,
                "give `key` or `keys`, and not both",
            ));
        }
    };
    let input = Input::keys(&names)?;
    let encoded = |piece: &Piece| {
        task.with_terminal(id, |terminal| terminal.encode(piece, terminal.setting()))
    };
    let is_unspeakable = |piece: &Piece| encoded(piece).is_empty();
    if input.one_by_one(Piece::Typed).iter().any(is_unspeakable) {
        return Err(Error::new(
            Code::TerminalKeyInvalid,
            "this program has no way to be told of that key",
        ));
    }

    if let Input::Keys(keys) = &input
        && encoded(&Piece::Key(keys[0])) == encoded(&Piece::Enter)
    {
        let message = format!("this program could not tell {} from Enter", keys[0]);
        return Err(Error::new(Code::TerminalKeyInvalid, message).resolve(
            "For several lines use `terminal.paste` (`keyward paste`, paste_block). \
                 To submit, ask for Enter.",
        ));
    }
    let ends_with_escape =
        matches!(&input, Input::Keys(keys) if keys.ends_with(&[Key::plain(KeyCode::Escape)]));
    let delivered = deliver(task, id, route, alone(input, params.read_id)).await;
    if ends_with_escape && delivered.stop.is_none() {
        tokio::time::sleep(AFTER_ESCAPE).await;
    }
    Ok(Outcome {
        keys: Some(delivered.keys),
        ..outcome_with_read(task, id, delivered).await?
    })
}

pub async fn signal(task: &Task, params: params::Signal) -> Result<Outcome> {
    let signal = Input::signal(params.signal.as_deref())?;
    let outcome = match (admit(task, &params.session_id), task.call.terminal()) {
        (Ok((id, route)), _) => {
            let ask = alone(Input::Signal(signal), params.read_id);
            outcome(task, id, deliver(task, id, route, ask).await).await?
        }
        (Err(error), Some(id)) if error.is(Code::TerminalSessionExited) => {
            not_sent(task, id, Reason::Exited).await
        }
        (Err(error), _) => return Err(error),
    };
    Ok(Outcome {
        signal: Some(signal),
        ..outcome
    })
}

pub async fn run(task: &Task, params: params::Run) -> Result<Outcome> {
    let timeout = params::duration(params.timeout_ms)?;
    let (id, route) = admit(task, &params.session_id)?;
    let max_bytes = params::max_bytes(params.max_bytes)?;
    let input = match route {
        _ if params.data.is_empty() => Input::Enter,
        Route::Owned if params.data.contains('\n') => Input::lines(&params.data)?,
        _ => Input::Text(OneLine::parse(params.data)?),
    };
    let ask = Ask {
        input,
        read_id: params.read_id,
        is_run: true,
        as_keys: params.delivery == Some(Delivery::Keys),
    };
    let limits = Limits { timeout, max_bytes };
    submit(
        task,
        (id, route),
        ask,
        (params.wait != Some(false)).then_some(limits),
    )
    .await
}

pub async fn paste(task: &Task, params: params::Paste) -> Result<Outcome> {
    let limits = Limits {
        timeout: params::duration(params.timeout_ms)?,
        max_bytes: params::max_bytes(params.max_bytes)?,
    };
    let (id, route) = admit(task, &params.session_id)?;
    let ask = Ask {
        is_run: params.enter,
        ..alone(Input::Block(Block::parse(&params.data)?), params.read_id)
    };
    if params.enter {
        return submit(
            task,
            (id, route),
            ask,
            (params.wait != Some(false)).then_some(limits),
        )
        .await;
    }
    await_program(task, (id, route), &ask.input).await;
    let delivered = deliver(task, id, route, ask).await;
    let bytes = Some(delivered.bytes);
    Ok(with_status(Outcome {
        bytes,
        ..outcome_with_read(task, id, delivered).await?
    }))
}

/// Those of the wait that follows an Enter.
struct Limits {
    timeout: Duration,
    max_bytes: usize,
}

/// Sends text and its Enter, and then waits if there are `limits` for that.
async fn submit(
    task: &Task,
    (id, route): (TerminalId, Route),
    ask: Ask,
    limits: Option<Limits>,
) -> Result<Outcome> {
    await_program(task, (id, route), &ask.input).await;
    let delivered = deliver(task, id, route, ask).await;
    let mut outcome = Outcome {
        bytes: Some(delivered.bytes),
        one_key: delivered.remarks.was_one_key,
        ..outcome(task, id, delivered).await?
    };
    if let Some(Limits { timeout, max_bytes }) = limits.filter(|_| outcome.accepted) {
        let goal = Goal {
            pattern: None,
            quiet: None,
            began: Instant::now(),
            timeout,
            wants_news: false,
        };
        let ending = wait::follow(task, id, wait::default_watch(task, id), &goal).await;
        let result = wait::report(task, ending, &goal, max_bytes).await;
        outcome.waited = Some(result.waited);
        outcome.read = Some(result.read);
    }
    Ok(with_status(outcome))
}

fn with_status(outcome: Outcome) -> Outcome {
    let status = outcome.read.as_ref().and_then(|read| read.status.clone());
    Outcome { status, ..outcome }
}

/// An owner sends without looking, so its program may not be ready.
async fn await_program(task: &Task, (id, route): (TerminalId, Route), input: &Input) {
    if route != Route::Owned {
        return;
    }
    await_first_prompt(task, id).await;
    if matches!(input, Input::Block(_) | Input::Raw(_)) {
        // A program asks for pastes a moment after its prompt.
        task.until(id, Instant::now() + 2 * SETTLE_LIMIT, |server| {
            server.terminals[id].modes().has(Mode::PASTE)
        })
        .await;
    }
}

/// Gives a program that was only just started a moment to show its prompt.
async fn await_first_prompt(task: &Task, id: TerminalId) {
    let counts = task.shared.look(|server| server.guard.counts(id));
    if counts.outputs == 0 && counts.agent_inputs == 0 {
        await_answer(task, id, 0).await;
    }
}

/// Waits for more than this many `outputs`, and then for quiet.
async fn await_answer(task: &Task, id: TerminalId, outputs: u64) {
    let deadline = Instant::now() + SETTLE_LIMIT;
    if task
        .until(id, deadline, |server| {
            server.guard.counts(id).outputs > outputs
        })
        .await
    {
        task.settle(id, deadline).await;
    }
}

async fn not_sent(task: &Task, id: TerminalId, reason: Reason) -> Outcome {
    if reason == Reason::Typed {
        // A program that is still taking the person's key would be read as busy.
        task.settle(id, Instant::now() + KEY_LIMIT).await;
    }
    Outcome {
        read: Some(read::screen(task, id, usize::MAX).await),
        ..Outcome::new(id, Some(reason))
    }
}

/// The answer to an input. One that was not sent comes with a read.
async fn outcome(task: &Task, id: TerminalId, delivered: Delivered) -> Result<Outcome> {
    match delivered.stop {
        None => Ok(Outcome::new(id, None)),
        Some(Stop::NotSent(reason)) => Ok(Outcome {
            line: delivered
                .remarks
                .line
                .filter(|_| task.disclosure(id).is_some()),
            hint: match reason {
                Reason::WouldExpand => Some(reason.explain().1.to_owned()),
                Reason::Typed if delivered.remarks.was_entered_by_person => {
                    Some(ENTERED.to_owned())
                }
                _ => delivered
                    .remarks
                    .is_never_quiet
                    .then(|| NEVER_QUIET.to_owned()),
            },
            ..not_sent(task, id, reason).await
        }),
        Some(Stop::Failed(error)) => Err(error),
    }
}

/// The same, with a read too if it was sent, once the program has answered.
async fn outcome_with_read(task: &Task, id: TerminalId, delivered: Delivered) -> Result<Outcome> {
    let outputs = delivered.counts.outputs;
    let mut outcome = outcome(task, id, delivered).await?;
    if outcome.accepted {
        await_answer(task, id, outputs).await;
        outcome.read = Some(read::screen(task, id, usize::MAX).await);
    }
    Ok(outcome)
}
