//! Starting, resizing and closing the terminals that an agent owns.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{Access, access};

use super::input_log::{log_input, log_outcome};
use super::listing;
use super::task::Task;
use crate::geometry::Size;
use crate::guard::{Actor, Effect, Extent, Permit, Situation, Stop};
use crate::protocol::results::{Outcome, Session};
use crate::protocol::{Code, Error, Grant, Result, TerminalId, params};
use crate::server::Server;
use crate::server::panes::Placement;
use crate::terminals::{Launch, Rigor};
use crate::workspace::command::Variable;
use crate::{mask, text};

const PROMPT_WAIT: Duration = Duration::from_secs(2);
const PROMPT_POLL: Duration = Duration::from_millis(5);

fn size(columns: u32, rows: u32) -> Result<Size> {
    if (20..=500).contains(&columns) && (5..=200).contains(&rows) {
        return Ok(Size::new(columns as u16, rows as u16));
    }
    let error = Error::new(
        Code::InvalidRequest,
        format!("a terminal cannot be {columns} by {rows}"),
    );
    Err(error.resolve("Ask for 20 to 500 columns and 5 to 200 rows."))
}

/// The act is about the terminal that the request has named, if it has named one.
fn authorize(task: &Task, effect: &Effect) -> Result<Permit<Effect>> {
    let actor = Actor::Agent(task.call.caller().clone());
    let situation = Situation {
        terminal: task.call.terminal(),
        ..Situation::default()
    };
    task.admit(|guard| Ok(guard.authorize(&actor, effect.clone(), &situation)?))
}

/// Logs an act, does it if it is permitted before and after the logging, and logs how it went.
async fn logged<T>(
    task: &Task,
    kind: &str,
    data: Option<String>,
    effect: Effect,
    act: impl FnOnce(&mut Server) -> Result<T>,
) -> Result<T> {
    authorize(task, &effect)?;
    log_input(task, kind, data).await?;
    let done = match authorize(task, &effect) {
        Err(error) => Err(error),
        Ok(_) if task.call.check().is_err() => Err(Error::new(
            Code::InvalidRequest,
            "the request was cancelled",
        )
        .resolve("Nothing was done.")),
        Ok(_) => task.shared.with(act),
    };
    let stop = done.as_ref().err().cloned().map(Stop::Failed);
    log_outcome(task, kind, stop.as_ref()).await;
    done
}

pub async fn start(task: &Task, params: params::Start) -> Result<Session> {
    let agent = task.agent();
    authorize(task, &Effect::Start)?;
    let size = size(params.columns.unwrap_or(120), params.rows.unwrap_or(32))?;
    let is_shell = params.command.is_none();
    let command = match (params.shell, params.command) {
        (shell, None) => Vec::from_iter(shell),
        (None, Some(command)) if !command.is_empty() => command,
        _ => {
            return Err(Error::new(
                Code::InvalidRequest,
                "give `shell`, or a `command` of one word or more, not both",
            ));
        }
    };
    let folder = starting_folder(task, params.cwd.as_deref().unwrap_or("."))?;
    let words = if command.is_empty() {
        "the person's shell".to_owned()
    } else {
        mask::join_words(&command)
    };
    let variables = variables(params.env.unwrap_or_default())?;
    let assignment =
        |each: &Variable| mask::join_words(&[format!("{}={}", each.name, each.value)]) + " ";
    let assignments: String = variables.iter().map(assignment).collect();
    let data = format!("{assignments}{words} in {}", folder.display());
    let name = params.name.map(|name| text::label(name.trim()));
    let open = |server: &mut Server| {
        let placement = Placement::Owned(task.call.caller().clone(), size);
        let launch = Launch {
            variables,
            ..Launch::new(command, folder)
        };
        let id = server.open_terminal(launch, placement)?;
        server.terminals[id].rename(name.filter(|name| !name.is_empty()));
        task.call.bind(id);
        server.remember(&format!(
            "{agent} → {id}  started: {}",
            text::head(&words, 4096)
        ));
        server
            .windows
            .notices()
            .mention(format!("{agent} started terminal {id}"));
        Ok(id)
    };
    let id = logged(task, "start", Some(data), Effect::Start, open).await?;
    let deadline = Instant::now() + PROMPT_WAIT;
    while Instant::now() < deadline && !task.shared.with(|server| is_ready(server, id, is_shell)) {
        if task
            .next_change(id, Some(Instant::now() + PROMPT_POLL))
            .await
            .is_err()
        {
            break;
        }
    }
    Ok(listing::session(task, task.require_read(id)?))
}

fn variables(env: BTreeMap<String, String>) -> Result<Vec<Variable>> {
    let variable = |(name, value): (String, String)| {
        let message: String = format!("`env` cannot have {:?}", text::head(&name, 60));
        Variable::new(name, value)
            .map_err(|rule| Error::new(Code::InvalidRequest, format!("{message}: {rule}")))
    };
    env.into_iter().map(variable).collect()
}

fn starting_folder(task: &Task, cwd: &str) -> Result<PathBuf> {
    let folder: PathBuf = task
        .shared
        .look(|server| server.folder.join(cwd).components().collect());
    if cwd.is_empty() || access(folder.join("."), Access::EXEC_OK).is_err() {
        let path = text::label(&folder.to_string_lossy());
        return Err(Error::new(
            Code::TerminalCwdInvalid,
            format!("{path} is not a folder that can be entered"),
        ));
    }
    Ok(folder)
}

/// Whether a new terminal's shell has come to its prompt. Other programs are not waited for.
fn is_ready(server: &mut Server, id: TerminalId, is_shell: bool) -> bool {
    let terminal = &mut server.terminals[id];
    if terminal.exit().is_some() {
        true
    } else if terminal.has_scripts() {
        terminal.at_prompt() && terminal.has_own_marks()
    } else {
        !is_shell
            || server.guard.counts(id).outputs > 0
                && terminal.evidence(Rigor::Quick).awaits_answer()
    }
}

pub async fn resize(task: &Task, params: params::Resize) -> Result<Outcome> {
    let id = task.find(&params.session_id, Grant::Execute)?;
    let size = size(params.columns, params.rows)?;
    let data = format!("{}x{}", size.columns, size.rows);
    let resize = |server: &mut Server| {
        if server.terminals[id].exit().is_some() {
            return Err(Error::exited(id));
        }
        server.terminals[id].ask_for_size(size);
        server.lay_out();
        Ok(Outcome::new(id, None))
    };
    logged(task, "resize", Some(data), Effect::Arrange, resize).await
}

pub async fn close(task: &Task, params: params::Close) -> Result<Outcome> {
    let id = task.find(&params.session_id, Grant::Execute)?;
    let close = |server: &mut Server| {
        server.close_terminal(id);
        Ok(Outcome::new(id, None))
    };
    logged(task, "close", None, Effect::End(Extent::Pane), close).await
}
