//! `terminal.status` and `terminal.resumeWith`: reports from a hook, which has no tty to print one on.

use std::time::Instant;

use super::task::Task;
use crate::protocol::results::Nothing;
use crate::protocol::status::{State, Status};
use crate::protocol::{Code, Error, Result, TerminalId, params};
use crate::terminals::Recipe;
use crate::text;

fn own_terminal(task: &Task) -> Result<TerminalId> {
    task.agent().origin.terminal().ok_or_else(|| {
        let message = "that is for the terminal that the caller runs in, and it runs in none";
        Error::new(Code::PermissionDenied, message)
            .resolve("Run it from a program in one of the workspace's terminals.")
    })
}

pub fn resume_with(task: &Task, params: params::ResumeWith) -> Result<Nothing> {
    let id: TerminalId = own_terminal(task)?;
    let recipe = (!params.command.is_empty())
        .then(|| Recipe::new(params.command, params.cwd.map(Into::into)));
    let recipe: Option<Recipe> = recipe
        .transpose()
        .map_err(|why| Error::new(Code::InvalidRequest, why))?;
    task.shared.with(|server| {
        if let Some(terminal) = server.terminals.get_mut(id) {
            terminal.resume_with(recipe);
            server.saver.save_soon(Instant::now());
        }
    });
    Ok(Nothing {})
}

pub fn report(task: &Task, params: params::Report) -> Result<Nothing> {
    let id: TerminalId = own_terminal(task)?;
    let status = status_in(params)?;
    task.shared.with(|server| {
        // A prompt that was printed before this must not end it.
        server.drain_output(id);
        let Some(terminal) = server.terminals.get_mut(id) else {
            return;
        };
        let is_blocked = status
            .as_ref()
            .is_some_and(|status| status.state == State::Blocked);
        terminal.report_status(status);
        if is_blocked {
            server.guard.changed(id);
        }
        server.review_status(id);
    });
    Ok(Nothing {})
}

fn status_in(params: params::Report) -> Result<Option<Status>> {
    let invalid = |why: &str| Error::new(Code::InvalidRequest, why);
    let message = params.message.unwrap_or_default();
    let texts = [message.as_str(), params.app.as_deref().unwrap_or_default()].concat();
    if texts.len() > Status::MAX_BYTES || texts.contains(text::is_forbidden) {
        let error =
            invalid("the message is too long, or has a line break or another control character");
        return Err(error.resolve("Give one line of at most 4,096 bytes."));
    }
    if params.progress.is_some_and(|progress| progress > 100) {
        return Err(invalid("the progress is over 100").resolve("Give 0 to 100."));
    }
    if params.state == "clear" {
        return Ok(None);
    }
    let state = <State as clap::ValueEnum>::from_str(&params.state, true).map_err(|_| {
        invalid("there is no such state")
            .resolve("Give idle, working, blocked, done, error or clear.")
    })?;
    Ok(Some(Status {
        kind: params.kind,
        progress: params.progress,
        app: params.app,
        ..Status::new(state, &message)
    }))
}
