//! Listing, reading and subscribing.

use std::time::{Duration, Instant};

use crate::guard::Author;
use crate::protocol::results::{self, Cursor, Life, Nothing, Read, Session};
use crate::protocol::{
    Code, DEFAULT_READ_BYTES, Error, Grant, MAX_READ_BYTES, Result, TerminalId, params,
};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::terminal::Moment;
use crate::term::{Excerpt, Position, Term};

/// Longer than any synchronized update stays open.
const UPDATE_WAIT: Duration = Duration::from_secs(2);

pub fn list(call: &Call) -> Result<results::List> {
    call.shared.with(|server| {
        server.require_some_grant(&call.agent, Grant::Read)?;
        let readable = server
            .terminals
            .values()
            .filter(|terminal| terminal.is_open() && server.may_read(&call.agent, terminal));
        let ids: Vec<TerminalId> = readable.map(|terminal| terminal.id).collect();
        let sessions = ids.into_iter().map(|id| server.session(call, id)).collect();
        Ok(results::List {
            agent: call.agent.clone(),
            grants: server.grants.of(&call.agent),
            sessions,
        })
    })
}

pub async fn read(call: &Call, params: params::Read) -> Result<Read> {
    let invalid = |message: &str| Err(Error::new(Code::InvalidRequest, message));
    let max_bytes = match (
        params.max_bytes.unwrap_or(DEFAULT_READ_BYTES),
        params.lines,
        &params.since,
    ) {
        (_, Some(_), Some(_)) => return invalid("give `lines` or `since`, not both"),
        (_, Some(0), _) => return invalid("`lines` must be 1 or more"),
        (bytes @ 1..=MAX_READ_BYTES, ..) => bytes,
        _ => return invalid("`maxBytes` must be from 1 to 1048576"),
    };
    let id = call
        .shared
        .with(|server| server.admit_reader(call, &params.session_id))?;
    let since = named_read(call, id, params.since.as_deref())?;
    finish_update(call, id).await;
    call.shared.with(|server| {
        server.require_read(call, id)?;
        let (read, moment) = server.take_read(call, id, |term| match (params.lines, since) {
            (Some(lines), _) => term.read_last(lines, max_bytes),
            (_, Some(since)) if !term.is_alternate() => {
                term.read_between(since.position, Position::END, max_bytes)
            }
            _ => term.read_screen(max_bytes),
        });
        server.terminals.at(id).reads.note_read(&call.agent, moment);
        Ok(read)
    })
}

pub fn subscribe(call: &Call, params: &params::Subscribe, on: bool) -> Result<Nothing> {
    call.shared.with(|server| {
        let id = match &params.session_id {
            Some(session_id) if on => Some(server.admit_reader(call, session_id)?),
            Some(session_id) => Some(session_id.parse().unwrap_or(TerminalId(0))),
            None if on => server
                .require_some_grant(&call.agent, Grant::Read)
                .map(|()| None)?,
            None => None,
        };
        let is_known = id.is_none_or(|id| server.terminals.contains_key(&id));
        if let Some(connection) = server
            .connections
            .get_mut(&call.connection)
            .filter(|_| is_known)
        {
            connection.subscription.set(id, on);
        }
        server.resume_owned();
        // Its subscriber would otherwise wait for an exit that has been.
        if let Some((id, exit)) = id
            .filter(|_| on)
            .and_then(|id| Some((id, server.terminals[&id].exit.clone()?)))
        {
            server.tell_exit(call.connection, id, &exit);
        }
        Ok(Nothing {})
    })
}

pub fn named_read(call: &Call, id: TerminalId, read_id: Option<&str>) -> Result<Option<Moment>> {
    read_id
        .map(|read_id| call.with_terminal(id, |terminal| terminal.reads.find(&call.agent, read_id)))
        .transpose()
}

/// Takes in output that is waiting, and lets an open synchronized update close.
async fn finish_update(call: &Call, id: TerminalId) {
    let open = call.shared.with(|server| {
        server.catch_up(id);
        server.terminals.at(id).term.open_update()
    });
    if open.is_some() {
        let _ = call
            .until(id, Instant::now() + UPDATE_WAIT, |terminal| {
                terminal.term.open_update() != open
            })
            .await;
    }
}

/// The read that goes with an answer. It is empty if the agent may no longer see the terminal.
pub async fn screen(call: &Call, id: TerminalId) -> Read {
    finish_update(call, id).await;
    call.shared.with(|server| {
        let may_read = server.may_read(&call.agent, &server.terminals[&id]);
        if may_read {
            server
                .take_read(call, id, |term| term.read_screen(DEFAULT_READ_BYTES))
                .0
        } else {
            Read::default()
        }
    })
}

impl Server {
    /// Takes in a slice of output, unless that would get ahead of a slow owner.
    pub(super) fn catch_up(&mut self, id: TerminalId) {
        if !self.owner_is_behind(&self.terminals[&id]) {
            self.read_output(id);
        }
    }

    fn take_read(
        &mut self,
        call: &Call,
        id: TerminalId,
        excerpt: impl FnOnce(&mut Term) -> Excerpt,
    ) -> (Read, Moment) {
        let serial = self.next_serial();
        let read_id = format!("r{:04x}{serial}", self.salt);
        let terminal = self.terminals.at(id);
        let seen = terminal.snapshot();
        let mut moment = terminal.moment(seen.stamp);
        if terminal.term.open_update().is_some() {
            // It shows the screen from before the update, so it is stale already.
            moment.stamp.outputs -= 1;
        }
        terminal
            .reads
            .record(&call.agent, read_id.clone(), moment.clone());
        let (Excerpt { text, truncated }, cursor, size) = (
            excerpt(&mut terminal.term),
            terminal.term.cursor(),
            terminal.term.size(),
        );
        let read = Read {
            read_id,
            text,
            cursor: Cursor {
                row: cursor.row,
                column: cursor.column,
            },
            columns: size.columns,
            rows: size.rows,
            input: seen.input(),
            draft: terminal.author().map(|author| match author {
                Author::Person => "person".to_owned(),
                Author::Agent(agent) => agent.to_string(),
            }),
            foreground: terminal.foreground(),
            alternate_screen: terminal.term.is_alternate(),
            ghost: Some(terminal.term.cursor_line().ghost).filter(|ghost| !ghost.is_empty()),
            truncated,
        };
        (read, moment)
    }

    pub(super) fn session(&mut self, call: &Call, id: TerminalId) -> Session {
        let hold = self.arbiter.hold_on(id).map(|hold| results::Hold {
            agent: hold.agent.clone(),
            kind: hold.input.kind(),
            remaining_ms: hold
                .deadline
                .saturating_duration_since(Instant::now())
                .as_millis() as u64,
        });
        let (is_self, is_attached) = (self.runs_in(call, id), !self.windows.is_empty());
        let terminal = self.terminals.at(id);
        self.ui.dirty |= terminal.look_up_job();
        let title = Some(terminal.term.title())
            .filter(|title| !title.is_empty())
            .unwrap_or(&terminal.program);
        Session {
            id,
            title: terminal.name.as_deref().unwrap_or(title).to_owned(),
            shell: terminal.shell.clone(),
            cwd: terminal.folder.to_string_lossy().into_owned(),
            columns: terminal.term.size().columns,
            rows: terminal.term.size().rows,
            created_at: format!("{:.3}", terminal.created_at),
            state: if terminal.exit.is_some() {
                Life::Exited
            } else {
                Life::Running
            },
            foreground: terminal.pty.is_some().then(|| terminal.program.clone()),
            input: terminal.snapshot().input(),
            at_prompt: terminal.at_prompt(),
            owner: terminal.owner.as_ref().map(|owner| owner.agent.clone()),
            taken_over: terminal
                .owner
                .as_ref()
                .is_some_and(|owner| owner.taken_over),
            is_self,
            visible: is_attached && self.workspace.is_visible(id),
            focused: self.workspace.focus() == Some(id),
            hold,
        }
    }
}
