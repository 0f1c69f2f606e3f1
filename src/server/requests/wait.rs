//! `terminal.wait`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};

use super::watcher::{Goal, Watcher};
use super::{input, read};
use crate::protocol::results::{Ended, Wait, Waited};
use crate::protocol::{Error, Result, TerminalId, params};
use crate::server::call::Call;
use crate::server::terminal::Moment;

/// The most that an answer is put off so that its read is of a terminal at rest.
const SETTLE_LIMIT: Duration = Duration::from_millis(150);
const MAX_PATTERN_BYTES: usize = 4096;

pub async fn wait(call: &Call, params: params::Wait) -> Result<Wait> {
    let id = call
        .shared
        .with(|server| server.admit_reader(call, &params.session_id))?;
    let quiet = params
        .quiet_ms
        .map(|quiet| params::duration(Some(quiet)))
        .transpose()?;
    let goal = Goal {
        pattern: params
            .pattern
            .as_deref()
            .map(compile)
            .transpose()?
            .map(Arc::new),
        quiet,
    };
    let since = read::named_read(call, id, params.since.as_deref())?;
    let since = since
        .or_else(|| call.with_terminal(id, |terminal| terminal.reads.default_since(&call.agent)));
    let result = watch(
        call,
        id,
        since.unwrap_or_default(),
        goal,
        params::duration(params.timeout_ms)?,
    )
    .await;
    call.shared
        .with(|server| server.require_read(call, id))
        .map(|()| result)
}

fn compile(pattern: &str) -> Result<Regex> {
    let invalid = |why: String| {
        Error::malformed(-32602, &format!("the pattern cannot be used: {why}"))
            .resolve("Give a regular expression in Rust's syntax.")
    };
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!("it is over {MAX_PATTERN_BYTES} bytes")));
    }
    let built = RegexBuilder::new(pattern)
        .multi_line(true)
        .size_limit(2 << 20)
        .build();
    built.map_err(|error| {
        invalid(
            error
                .to_string()
                .lines()
                .last()
                .unwrap_or_default()
                .to_owned(),
        )
    })
}

pub async fn watch(
    call: &Call,
    id: TerminalId,
    since: Moment,
    goal: Goal,
    timeout: Duration,
) -> Wait {
    let began = Instant::now();
    let mut watcher = Watcher::new(since, goal, began);
    let may_read = || {
        call.shared
            .look(|server| server.may_read(&call.agent, &server.terminals[&id]))
    };
    let ended = loop {
        if watcher.matches(call, id, began + timeout).await && may_read() {
            break Ended::Pattern;
        }
        let look_again = match call.with_terminal(id, |terminal| watcher.look(terminal)) {
            _ if !may_read() => break Ended::Cancelled,
            Ok(ended) => break ended,
            Err(_) if began.elapsed() >= timeout => break Ended::Timeout,
            Err(time) => time.unwrap_or(began + timeout).min(began + timeout),
        };
        if call.next_change(id, Some(look_again)).await.is_err() {
            break Ended::Cancelled;
        }
    };
    // An owner needs no fresh read, but after a match it too would like the exit code that follows.
    let at_ease = call.with_terminal(id, |terminal| {
        terminal.driver() == Some(&call.agent) && !terminal.term.marks.is_running()
    });
    if matches!(ended, Ended::Prompt | Ended::Pattern) && !at_ease {
        let _ = input::settle(call, id, Instant::now() + SETTLE_LIMIT).await;
    }
    let read = read::screen(call, id).await;
    let (output, exit_code) = if may_read() {
        call.with_terminal(id, |terminal| watcher.result(terminal, ended))
    } else {
        Default::default()
    };
    Wait {
        waited: Waited {
            ended,
            exit_code,
            output: output.text,
            truncated: output.truncated,
        },
        read,
    }
}
