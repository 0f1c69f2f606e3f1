//! `terminal.read`, and the reads that come with other answers.

use std::time::{Duration, Instant};

use super::search;
use super::task::Task;
use crate::geometry::Position;
use crate::guard::Moment;
use crate::mask;
use crate::protocol::results::{Cursor, Read};
use crate::protocol::{Code, DEFAULT_READ_BYTES, Error, Result, TerminalId, params};
use crate::term::{Reading, Term};
use crate::terminals::{Parts, Rigor, Source, Terminal};

/// Longer than any synchronized update stays open.
const UPDATE_WAIT: Duration = Duration::from_secs(2);
const MAX_CONTEXT: usize = 1000;

/// What a read is of.
enum Scope {
    Screen,
    Last(usize),
    Since(Moment),
    Command(String),
}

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
    task.require_read(id)?;
    let reading = Reading {
        styled: params.styled,
        ..task.reading(id, max_bytes)
    };
    let source = task.with_terminal(id, |terminal| source_of(terminal, &scope, reading))?;
    let read = take_read(task, id, source.is_none().then_some(reading));
    task.shared
        .with(|server| server.guard.read_was_asked_for(task.agent(), id));
    let Some(mut source) = source else {
        return Ok(read);
    };
    let is_small = pattern.is_none() && source.is_small();
    let digest = move || {
        if let (Source::Parts(parts), Scope::Last(count)) = (&mut source, scope) {
            parts.ranges = vec![parts.transcript.start_of_last(count)..Position::END];
        }
        match pattern {
            Some(pattern) => source.grep(&pattern, params.context.unwrap_or(0), reading),
            None => source.end(reading),
        }
    };
    let excerpt = if is_small {
        digest()
    } else {
        task.make_aside(digest).await
    };
    task.require_read(id)?;
    Ok(Read {
        text: excerpt.text,
        truncated: excerpt.truncated,
        masked: excerpt.masked,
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

/// `None` for the screen as it is.
fn source_of(terminal: &Terminal, scope: &Scope, reading: Reading) -> Result<Option<Source>> {
    let term = terminal.term();
    let whole = |from: Position| Parts::new(term.transcript(), vec![from..Position::END]);
    let parts = match scope {
        Scope::Screen => return Ok(None),
        Scope::Since(_) if term.is_alternate() => {
            return Ok(Some(Source::Screen(
                term.read_screen(reading.at_most(usize::MAX)),
            )));
        }
        Scope::Last(_) => whole(Position::default()),
        Scope::Since(moment) => {
            let mut parts = whole(moment.position);
            parts.include_redrawn(moment);
            parts
        }
        Scope::Command(command_id) => {
            let command = command_id
                .parse()
                .ok()
                .and_then(|serial| terminal.command(serial));
            let prompt = command
                .and_then(|command| term.marks.get(command.serial))
                .ok_or_else(|| {
                    Error::new(
                        Code::InvalidRequest,
                        "this terminal has no such command, or no longer",
                    )
                    .resolve("List its commands, and use one of their ids.")
                })?;
            let (from, to) = (
                prompt.output.unwrap_or(prompt.start),
                prompt.end.unwrap_or(Position::END),
            );
            Parts::new(
                term.transcript(),
                terminal.without_echoes(prompt.serial, from, to),
            )
        }
    };
    Ok(Some(Source::Parts(Box::new(parts))))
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
        server.terminals[id].term().open_update()
    });
    if open.is_some() {
        task.until(id, Instant::now() + UPDATE_WAIT, |server| {
            server.terminals[id].term().open_update() != open
        })
        .await;
    }
}

/// The read that goes with an answer. It is empty if the agent may no longer see the terminal.
pub async fn screen(task: &Task, id: TerminalId, max_bytes: usize) -> Read {
    finish_update(task, id).await;
    if !task.may_read(id) {
        return Read::default();
    }
    take_read(
        task,
        id,
        Some(task.reading(id, max_bytes.min(DEFAULT_READ_BYTES))),
    )
}

/// Records a read, and gives all of it but the text, and that too if there is a `screen` reading.
fn take_read(task: &Task, id: TerminalId, screen: Option<Reading>) -> Read {
    task.shared.with(|server| {
        let (guard, terminal) = (&mut server.guard, &mut server.terminals[id]);
        let evidence = terminal.evidence(Rigor::Quick);
        let input = guard.observe(id, &evidence, Instant::now());
        let moment = terminal.moment(guard.counts(id), evidence.known.setting);
        let term = terminal.term();
        let (excerpt, highlights) = screen
            .map(|reading| term.read_screen_with_highlights(reading))
            .unwrap_or_default();
        let (cursor, size) = (term.cursor(), term.size());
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
            alternate_screen: term.is_alternate(),
            ghost: ghost(term, guard.masks(task.agent(), id)),
            highlights,
            truncated: excerpt.truncated,
            masked: excerpt.masked,
        }
    })
}

/// The suggestion after the cursor. It may finish a secret whose start is before it.
fn ghost(term: &Term, masks: bool) -> Option<String> {
    let line = term.cursor_line();
    let has_secret = || {
        mask::find(&format!("{}{}", line.before, line.ghost))
            .last()
            .is_some_and(|secret| secret.end > line.before.len())
    };
    match line.ghost.as_str() {
        "" => None,
        _ if masks && has_secret() => Some(mask::MASK.to_owned()),
        _ => Some(line.ghost),
    }
}
