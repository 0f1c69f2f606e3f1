//! `terminal.list`, `terminal.commands`, and subscribing.

use std::time::{Duration, Instant};

use super::task::Task;
use crate::guard::Disclosure;
use crate::protocol::results::{self, Life, Nothing, Session};

use crate::protocol::{Grant, Result, TerminalId, params};
use crate::server::connection::resume_owned;
use crate::terminals::{Rigor, Terminal};

/// A listing lets the loop go on after this long.
const LIST_SLICE: Duration = Duration::from_micros(300);
const USUAL_COMMANDS: usize = 50;

pub async fn list(task: &Task) -> Result<results::List> {
    let agent = task.agent();
    task.admit(|guard| guard.admit(agent, Grant::Read))?;
    let ids: Vec<TerminalId> = task
        .shared
        .look(|server| server.terminals.with_panes().map(Terminal::id).collect());
    let listed = |id: TerminalId| {
        let has_pane = task
            .shared
            .look(|server| server.terminals.get(id).is_some_and(Terminal::has_pane));
        task.disclosure(id).filter(|_| has_pane)
    };
    let (mut sessions, mut slice_began) = (Vec::new(), Instant::now());
    for id in ids {
        sessions.extend(listed(id).map(|disclosure| session(task, disclosure)));
        if slice_began.elapsed() >= LIST_SLICE {
            tokio::task::yield_now().await;
            slice_began = Instant::now();
        }
    }
    sessions.retain(|session| listed(session.id).is_some());
    let grants = task.shared.look(|server| server.guard.grants_of(agent));
    Ok(results::List {
        agent: agent.clone(),
        grants,
        sessions,
    })
}

pub fn session(task: &Task, disclosure: Disclosure) -> Session {
    let id = disclosure.terminal();
    task.shared.with(|server| {
        let (guard, terminal, now) = (&mut server.guard, &mut server.terminals[id], Instant::now());
        if terminal.look_up_job() {
            server.windows.redraw();
        }
        let input = guard.observe(id, &terminal.evidence(Rigor::Quick), now);
        let hold = guard
            .holds(now)
            .into_iter()
            .find(|hold| hold.terminal == id);
        let is_running = terminal.exit().is_none();
        let title = Some(terminal.title(disclosure)).filter(|title| !title.is_empty());
        let name = terminal.name().map(|name| disclosure.text(name));
        Session {
            id,
            title: name
                .or(title)
                .unwrap_or_else(|| terminal.program().to_owned()),
            shell: terminal.started_with().to_owned(),
            cwd: disclosure.text(&terminal.folder().to_string_lossy()),
            columns: terminal.size().columns,
            rows: terminal.size().rows,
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
            status: terminal.status(disclosure),
            hold: hold.map(|hold| results::Hold {
                agent: hold.agent.clone(),
                kind: hold.kind,
                remaining_ms: hold.left.unwrap_or(hold.length).as_millis() as u64,
            }),
        }
    })
}

pub async fn commands(task: &Task, params: params::Commands) -> Result<results::Commands> {
    let id = task.find_readable(&params.session_id)?;
    let records = task.shared.with(|server| {
        server.catch_up(id);
        let all = server.terminals[id].commands();
        let earlier = all
            .len()
            .saturating_sub(params.last.unwrap_or(USUAL_COMMANDS));
        all.skip(earlier).cloned().collect::<Vec<_>>()
    });
    let disclosure = task.require_read(id)?;
    let commands = task
        .make_aside(move || {
            records
                .iter()
                .map(|record| record.describe(disclosure))
                .collect()
        })
        .await;
    task.require_read(id)?;
    Ok(results::Commands { commands })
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
