//! Listing, reading and subscribing.

use std::time::{Duration, Instant};

use super::task::Task;
use crate::guard::{Author, Moment, mask};
use crate::protocol::results::{self, Cursor, Life, Nothing, Read, Session};
use crate::protocol::{
    Code, DEFAULT_READ_BYTES, Error, Grant, MAX_READ_BYTES, Result, TerminalId, params,
};
use crate::server::connection::resume_owned;
use crate::term::{Excerpt, Position, Term};
use crate::terminals::{Rigor, Terminal};

/// Longer than any synchronized update stays open.
const UPDATE_WAIT: Duration = Duration::from_secs(2);
/// A listing lets the loop go on after this long.
const LIST_SLICE: Duration = Duration::from_micros(300);

pub async fn list(task: &Task) -> Result<results::List> {
    let agent = task.agent();
    task.admit(|guard| guard.admit(agent, Grant::Read))?;
    let ids: Vec<TerminalId> = task
        .shared
        .look(|server| server.terminals.with_panes().map(Terminal::id).collect());
    let is_listed = |id: TerminalId| {
        task.shared
            .look(|server| server.terminals.get(id).is_some_and(Terminal::has_pane))
            && task.may_read(id)
    };
    let (mut sessions, mut slice_began) = (Vec::new(), Instant::now());
    for id in ids {
        if is_listed(id) {
            sessions.push(session(task, id));
        }
        if slice_began.elapsed() >= LIST_SLICE {
            tokio::task::yield_now().await;
            slice_began = Instant::now();
        }
    }
    sessions.retain(|session| is_listed(session.id));
    let grants = task.shared.look(|server| server.guard.grants_of(agent));
    Ok(results::List {
        agent: agent.clone(),
        grants,
        sessions,
    })
}

pub async fn read(task: &Task, params: params::Read) -> Result<Read> {
    let invalid = |message: &str| Err(Error::new(Code::InvalidRequest, message));
    let max_bytes = params.max_bytes.unwrap_or(DEFAULT_READ_BYTES);
    if params.lines.is_some() && params.since.is_some() {
        return invalid("give `lines` or `since`, not both");
    } else if params.lines == Some(0) {
        return invalid("`lines` must be 1 or more");
    } else if !(1..=MAX_READ_BYTES).contains(&max_bytes) {
        return invalid("`maxBytes` must be from 1 to 1048576");
    }
    let id = task.find_readable(&params.session_id)?;
    let since = named_moment(task, id, params.since.as_deref())?;
    finish_update(task, id).await;
    task.require_read(id)?;
    let reading = task.reading(id, max_bytes);
    let is_of_screen = params.lines.is_none()
        && (since.is_none() || task.with_terminal(id, |terminal| terminal.term().is_alternate()));
    let read = take_read(task, id, |term| {
        if is_of_screen {
            term.read_screen(reading)
        } else {
            Excerpt::default()
        }
    });
    task.shared
        .with(|server| server.guard.read_was_asked_for(task.agent(), id));
    if is_of_screen {
        return Ok(read);
    }
    let transcript = task.with_terminal(id, |terminal| terminal.term().transcript());
    let Excerpt {
        text,
        truncated,
        masked,
    } = task
        .make_aside(move || match params.lines {
            Some(lines) => transcript.last(lines, reading),
            None => transcript.between(since.unwrap_or_default().position, Position::END, reading),
        })
        .await;
    task.require_read(id)?;
    Ok(Read {
        text,
        truncated,
        masked,
        ..read
    })
}

pub fn subscribe(task: &Task, params: &params::Subscribe) -> Result<Nothing> {
    task.admit(|guard| guard.admit(task.agent(), Grant::Read))?;
    let id = params
        .session_id
        .as_deref()
        .map(|id| task.find_readable(id))
        .transpose()?;
    task.shared.with(|server| {
        server.agents.subscribe(&task.call, id, true);
        // Its subscriber would otherwise wait for an exit that has been.
        if let Some(id) = id
            && let Some(exit) = server.terminals[id].exit()
        {
            server.agents.tell_exit(&task.call, id, exit);
        }
    });
    Ok(Nothing {})
}

pub fn unsubscribe(task: &Task, params: &params::Subscribe) -> Nothing {
    task.shared.with(|server| {
        match params.session_id.as_deref().map(str::parse) {
            None => server.agents.subscribe(&task.call, None, false),
            Some(Ok(id)) if server.terminals.get(id).is_some() => {
                server.agents.subscribe(&task.call, Some(id), false)
            }
            Some(_) => {}
        }
        resume_owned(server);
    });
    Nothing {}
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
pub async fn screen(task: &Task, id: TerminalId) -> Read {
    finish_update(task, id).await;
    if !task.may_read(id) {
        return Read::default();
    }
    let reading = task.reading(id, DEFAULT_READ_BYTES);
    take_read(task, id, |term| term.read_screen(reading))
}

fn take_read(task: &Task, id: TerminalId, excerpt: impl FnOnce(&Term) -> Excerpt) -> Read {
    task.shared.with(|server| {
        let (guard, terminal) = (&mut server.guard, &mut server.terminals[id]);
        let evidence = terminal.evidence(Rigor::Quick);
        let input = guard.observe(id, &evidence, Instant::now());
        let moment = terminal.moment(guard.counts(id), evidence.look.setting);
        let term = terminal.term();
        let Excerpt {
            text,
            truncated,
            masked,
        } = excerpt(term);
        let (cursor, size) = (term.cursor(), term.size());
        Read {
            read_id: guard
                .record_read(task.agent(), id, &evidence, moment)
                .to_string(),
            text,
            cursor: Cursor {
                row: cursor.row,
                column: cursor.column,
            },
            columns: size.columns,
            rows: size.rows,
            input,
            draft: guard.author(id, &evidence.look).map(|author| match author {
                Author::Person => "person".to_owned(),
                Author::Agent(agent) => agent.to_string(),
            }),
            foreground: Some(evidence.job.name.clone())
                .filter(|name| !name.is_empty())
                .or_else(|| terminal.foreground()),
            alternate_screen: term.is_alternate(),
            ghost: ghost(term, guard.masks(task.agent(), id)),
            masked,
            truncated,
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

pub fn session(task: &Task, id: TerminalId) -> Session {
    let session = task.shared.with(|server| {
        let (guard, terminal, now) = (&mut server.guard, &mut server.terminals[id], Instant::now());
        if terminal.look_up_job() {
            server.windows.redraw();
        }
        let input = guard.observe(id, &terminal.evidence(Rigor::Quick), now);
        let hold = guard
            .holds(now)
            .into_iter()
            .find(|hold| hold.terminal == id);
        let (term, is_running) = (terminal.term(), terminal.exit().is_none());
        let title = Some(term.title()).filter(|title| !title.is_empty());
        Session {
            id,
            title: terminal
                .name()
                .or(title)
                .unwrap_or(terminal.program())
                .to_owned(),
            shell: terminal.started_with().to_owned(),
            cwd: terminal.folder().to_string_lossy().into_owned(),
            columns: term.size().columns,
            rows: term.size().rows,
            created_at: format!("{:.3}", terminal.created_at()),
            state: if is_running {
                Life::Running
            } else {
                Life::Exited
            },
            foreground: is_running.then(|| terminal.program().to_owned()),
            input,
            at_prompt: terminal.at_prompt(),
            owner: guard.owner(id).map(|owner| owner.agent.clone()),
            taken_over: guard.owner(id).is_some_and(|owner| owner.taken_over),
            is_self: task.call.caller().runs_in == Some(id),
            visible: server.windows.show(id, &server.workspace),
            focused: server.windows.viewpoint().focus(&server.workspace) == Some(id),
            hold: hold.map(|hold| results::Hold {
                agent: hold.agent.clone(),
                kind: hold.kind,
                remaining_ms: hold.left.unwrap_or(hold.length).as_millis() as u64,
            }),
        }
    });
    Session {
        title: task.masked(id, &session.title),
        cwd: task.masked(id, &session.cwd),
        ..session
    }
}
