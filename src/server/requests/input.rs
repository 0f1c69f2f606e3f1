//! `terminal.write`, `enter`, `key` and `signal`.

use std::time::{Duration, Instant};

use super::access::Target;
use super::deliver::{Errand, Sent, Stop, deliver};
use super::read;
use crate::guard::{Input, OneLine};
use crate::protocol::results::Outcome;
use crate::protocol::{Code, Error, Reason, Result, TerminalId, params};
use crate::server::call::Call;

const QUIET: Duration = Duration::from_millis(50);
pub const SETTLE_LIMIT: Duration = Duration::from_secs(1);

pub async fn write(call: &Call, params: params::Write) -> Result<Outcome> {
    let (target, require_read) = call.shared.with(|server| {
        let require_read = server
            .connections
            .get(&call.connection)
            .is_some_and(|connection| connection.require_read);
        server
            .admit_writer(call, &params.session_id)
            .map(|target| (target, require_read))
    })?;
    let (bytes, owned) = (params.data.len(), target.ownership.is_some());
    let input = if owned {
        Input::raw(params.data)?
    } else {
        Input::Text(OneLine::parse(params.data)?)
    };
    if require_read && !owned && params.read_id.is_none() {
        return Err(Error::new(
            Code::ReadRequired,
            "text for a terminal that you do not own must name a read",
        ));
    }
    let sent = send(call, target, input, params.read_id.as_deref()).await;
    let (bytes, delivery) = sent
        .as_ref()
        .map_or((0, None), |sent| (bytes, (!owned).then_some(sent.delivery)));
    Ok(Outcome {
        bytes: Some(bytes),
        delivery,
        ..conclude(call, target.id, sent, !owned).await?
    })
}

pub async fn enter(call: &Call, params: params::Enter) -> Result<Outcome> {
    let target = call
        .shared
        .with(|server| server.admit_writer(call, &params.session_id))?;
    conclude(
        call,
        target.id,
        send(call, target, Input::Enter, params.read_id.as_deref()).await,
        true,
    )
    .await
}

pub async fn key(call: &Call, params: params::Key) -> Result<Outcome> {
    let target = call
        .shared
        .with(|server| server.admit_writer(call, &params.session_id))?;
    conclude(
        call,
        target.id,
        send(
            call,
            target,
            Input::key(&params.key)?,
            params.read_id.as_deref(),
        )
        .await,
        true,
    )
    .await
}

pub async fn signal(call: &Call, params: params::Signal) -> Result<Outcome> {
    let signal = Input::signal(params.signal.as_deref())?;
    let (id, sent) = match (
        call.shared
            .with(|server| server.admit_writer(call, &params.session_id)),
        call.terminal(),
    ) {
        (Ok(target), _) => (
            target.id,
            send(
                call,
                target,
                Input::Signal(signal),
                params.read_id.as_deref(),
            )
            .await,
        ),
        (Err(error), Some(id)) if error.is(Code::TerminalSessionExited) => {
            (id, Err(Reason::Exited.into()))
        }
        (Err(error), _) => return Err(error),
    };
    Ok(Outcome {
        signal: Some(signal),
        ..conclude(call, id, sent, false).await?
    })
}

async fn send(
    call: &Call,
    target: Target,
    input: Input,
    read_id: Option<&str>,
) -> std::result::Result<Sent, Stop> {
    let read = read::named_read(call, target.id, read_id)?.map(|moment| moment.stamp);
    deliver(
        call,
        Errand {
            target,
            input,
            read,
            needs_empty_line: false,
        },
    )
    .await
}

/// The answer to an input. One that was not sent always comes with a read; one that was, if `with_read`.
pub async fn conclude(
    call: &Call,
    id: TerminalId,
    sent: std::result::Result<Sent, Stop>,
    with_read: bool,
) -> Result<Outcome> {
    call.shared.with(|server| server.withdraw(call));
    let reason = match sent {
        Err(Stop::Failed(error)) => return Err(error),
        Err(Stop::NotSent(reason)) => Some(reason),
        Ok(_) if !with_read => return Ok(Outcome::new(id, None)),
        Ok(sent) => {
            let deadline = Instant::now() + SETTLE_LIMIT;
            if call
                .until(id, deadline, |terminal| {
                    terminal.counts.outputs != sent.counts.outputs
                })
                .await
                == Ok(true)
            {
                let _ = settle(call, id, deadline).await;
            }
            None
        }
    };
    Ok(Outcome {
        read: Some(read::screen(call, id).await),
        ..Outcome::new(id, reason)
    })
}

/// Waits for the terminal to fall quiet, so that a read of it stays fresh.
pub async fn settle(
    call: &Call,
    id: TerminalId,
    deadline: Instant,
) -> std::result::Result<(), Reason> {
    loop {
        let (quiet_at, exited) = call.with_terminal(id, |terminal| {
            (terminal.last_activity + QUIET, terminal.exit.is_some())
        });
        if exited || Instant::now() >= quiet_at.min(deadline) {
            return Ok(());
        }
        call.pause(Some(quiet_at.min(deadline))).await?;
    }
}
