//! `terminal.read`, and the reads that come with other answers.

use std::time::{Duration, Instant};

use super::search;
use super::task::Task;
use crate::guard::{Disclosure, Moment};
use crate::protocol::results::{Cursor, Read};
use crate::protocol::{Code, DEFAULT_READ_BYTES, Error, Result, TerminalId, params};

use crate::server::aside;
use crate::terminals::{Form, Rigor, Scope};

/// Longer than any synchronized update stays open.
const UPDATE_WAIT: Duration = Duration::from_secs(2);
const MAX_CONTEXT: usize = 1000;

pub async fn read(task: &Task, params: params::Read) -> Result<Read> {
    let max_bytes = params::max_bytes(params.max_bytes)?;
    check_choices(&params)?;
    let id = task.find_readable(&params.session_id)?;
    let scope = match (
        params.lines,
        named_moment(task, id, params.since.as_deref())?,
        params.command_id,
    ) {
        (Some(count), ..) => Scope::Last(count),
        (_, Some(moment), _) => Scope::Since(moment),
        (.., Some(command)) => Scope::Command(command),
        _ if params.grep.is_some() => Scope::Last(usize::MAX),
        _ => Scope::Screen,
    };
    let pattern = match params.grep {
        Some(pattern) => Some(search::compile(pattern).await?),
        None => None,
    };
    finish_update(task, id).await;
    let disclosure = task.require_read(id)?;
    let form = Form {
        max_bytes,
        styled: params.styled,
    };
    let source = task.with_terminal(id, |terminal| terminal.source(disclosure, &scope, form))?;
    let read = take_read(task, disclosure, source.is_none().then_some(form));
    task.shared
        .with(|server| server.guard.read_was_asked_for(task.agent(), id));
    let Some(mut source) = source else {
        return Ok(read);
    };
    let is_small = pattern.is_none() && source.is_small();
    let is_quick = pattern.is_none() && max_bytes <= DEFAULT_READ_BYTES;
    let digest = move || {
        let lines_lost = match scope {
            Scope::Last(count) => source.keep_last(count),
            _ => source.lines_lost(),
        };
        match pattern {
            Some(pattern) => (
                source.grep(&pattern, params.context.unwrap_or(0)),
                lines_lost,
            ),
            None => (source.end(), lines_lost),
        }
    };
    let (excerpt, lines_lost) = if is_small {
        digest()
    } else if is_quick {
        aside::run(digest).await
    } else {
        task.make_aside(digest).await
    };
    task.require_read(id)?;
    Ok(Read {
        text: excerpt.text,
        truncated: excerpt.truncated,
        masked: excerpt.masked,
        lines_lost,
        ..read
    })
}

fn check_choices(params: &params::Read) -> Result<()> {
    let scopes = [
        params.lines.is_some(),
        params.since.is_some(),
        params.command_id.is_some(),
    ];
    let mistake = if scopes.into_iter().filter(|is_given| *is_given).count() > 1 {
        "give at most one of `lines`, `since` and `commandId`"
    } else if params.lines == Some(0) {
        "`lines` must be 1 or more"
    } else if params
        .context
        .is_some_and(|context| context > MAX_CONTEXT || context > 0 && params.grep.is_none())
    {
        "`context` goes with `grep`, and is at most 1000"
    } else {
        return Ok(());
    };
    Err(Error::new(Code::InvalidRequest, mistake))
}

pub fn named_moment(task: &Task, id: TerminalId, read_id: Option<&str>) -> Result<Option<Moment>> {
    let find = |read_id: &str| {
        task.shared
            .look(|server| server.guard.moment_of(task.agent(), id, read_id))
    };
    read_id.map(find).transpose()
}

/// Takes in output that is waiting, and lets an open synchronized update close.
async fn finish_update(task: &Task, id: TerminalId) {
    let open = task.shared.with(|server| {
        server.catch_up(id);
        server.terminals[id].open_update()
    });
    if open.is_some() {
        task.until(id, Instant::now() + UPDATE_WAIT, |server| {
            server.terminals[id].open_update() != open
        })
        .await;
    }
}

/// The read that goes with an answer. It is empty if the agent may no longer see the terminal.
pub async fn screen(task: &Task, id: TerminalId, max_bytes: usize) -> Read {
    finish_update(task, id).await;
    let form = Form::plain(max_bytes.min(DEFAULT_READ_BYTES));
    task.disclosure(id).map_or(Read::default(), |disclosure| {
        take_read(task, disclosure, Some(form))
    })
}

/// Records a read, and gives all of it but the text, and that too if there is a form for the `screen`.
fn take_read(task: &Task, disclosure: Disclosure, screen: Option<Form>) -> Read {
    let id = disclosure.terminal();
    task.shared.with(|server| {
        let (guard, terminal) = (&mut server.guard, &mut server.terminals[id]);
        let evidence = terminal.evidence(Rigor::Quick);
        let input = guard.observe(id, &evidence, Instant::now());
        let moment = terminal.moment(guard.counts(id), evidence.known.setting);

        let (excerpt, highlights) = screen
            .map(|form| terminal.screen(disclosure, form))
            .unwrap_or_default();
        let (cursor, size) = (terminal.cursor(), terminal.size());
        let job = Some(evidence.known.job.name.clone()).filter(|name| !name.is_empty());
        Read {
            read_id: guard
                .record_read(task.agent(), id, &evidence.known, moment)
                .to_string(),
            text: excerpt.text,
            cursor: Cursor {
                row: cursor.row,
                column: cursor.column,
            },
            columns: size.columns,
            rows: size.rows,
            input,
            draft: guard
                .author(id, &evidence.look())
                .map(|author| author.to_string()),
            foreground: job.or_else(|| terminal.foreground()),
            alternate_screen: evidence.known.setting.alternate,
            ghost: terminal.ghost(disclosure),
            highlights,
            lines_lost: 0,
            status: terminal.status_in_result(disclosure, &evidence),

            truncated: excerpt.truncated,
            masked: excerpt.masked,
        }
    })
}
