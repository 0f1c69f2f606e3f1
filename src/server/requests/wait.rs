//! `terminal.wait`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};

use super::read;
use super::task::Task;
use super::watcher::{Goal, Since, Watcher};
use crate::protocol::results::{Ended, Wait, Waited};
use crate::protocol::{Error, Result, TerminalId, params};

/// The most that an answer is put off so that its read is of a terminal at rest.
const SETTLE_LIMIT: Duration = Duration::from_millis(150);
const MAX_PATTERN_BYTES: usize = 4096;

pub async fn wait(task: &Task, params: params::Wait) -> Result<Wait> {
    let id = task.find_readable(&params.session_id)?;
    let quiet = params.quiet_ms.map(|quiet| params::duration(Some(quiet)));
    let pattern = params.pattern.as_deref().map(compile);
    let goal = Goal {
        pattern: pattern.transpose()?.map(Arc::new),
        quiet: quiet.transpose()?,
    };
    let since = match read::named_moment(task, id, params.since.as_deref())? {
        Some(moment) => Since {
            moment,
            enter: None,
        },
        None => default_since(task, id),
    };
    task.shared
        .with(|server| server.guard.began_to_wait(task.agent(), id));
    let result = watch(task, id, since, goal, params::duration(params.timeout_ms)?).await;
    task.require_read(id)?;
    Ok(result)
}

/// The caller's last Enter there, else its last read, else the terminal's start.
pub fn default_since(task: &Task, id: TerminalId) -> Since {
    task.shared.look(
        |server| match server.terminals[id].last_enter_of(task.agent()) {
            Some(enter) => Since::of(enter),
            None => Since {
                moment: server.guard.last_read(task.agent(), id).unwrap_or_default(),
                enter: None,
            },
        },
    )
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
    task: &Task,
    id: TerminalId,
    since: Since,
    goal: Goal,
    timeout: Duration,
) -> Wait {
    let began = Instant::now();
    let mut watcher = Watcher::new(
        since,
        goal,
        task.reading(id, crate::protocol::DEFAULT_READ_BYTES),
        began,
    );
    let ended = loop {
        if watcher.matches(task, id, began + timeout).await && task.may_read(id) {
            break Ended::Pattern;
        }
        let look_again = match task.with_terminal(id, |terminal| watcher.look(terminal)) {
            _ if !task.may_read(id) => break Ended::Cancelled,
            Ok(ended) => break ended,
            Err(_) if began.elapsed() >= timeout => break Ended::Timeout,
            Err(time) => time.unwrap_or(began + timeout).min(began + timeout),
        };
        if task.next_change(id, Some(look_again)).await.is_err() {
            break Ended::Cancelled;
        }
    };
    // An owner needs no fresh read, but after a match it too would like the exit code that follows.
    let at_ease = task.shared.look(|server| {
        server.guard.driver(id) == Some(task.agent())
            && !server.terminals[id].term().marks.is_running()
    });
    if matches!(ended, Ended::Prompt | Ended::Pattern) && !at_ease {
        task.settle(id, Instant::now() + SETTLE_LIMIT).await;
    }
    let read = read::screen(task, id).await;
    let (output, exit_code) = if task.may_read(id) {
        task.shared
            .with(|server| watcher.result(&mut server.terminals[id], &server.guard, ended))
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
