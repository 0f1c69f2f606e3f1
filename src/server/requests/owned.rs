//! Starting, resizing and closing the terminals that an agent owns.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{Access, access};

use super::deliver::Stop;
use super::record::{log_input, log_outcome};
use crate::geometry::Size;
use crate::protocol::results::{Outcome, Session};
use crate::protocol::{Code, Error, Grant, MAX_OWNED, Result, TerminalId, params};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::panes::Placement;
use crate::server::terminal::Owner;
use crate::server::terminal::launch::Launch;
use crate::text;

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

/// Logs an action, does it if `allowed` holds before and after the logging, and logs how it went.
async fn logged<T>(
    call: &Call,
    (kind, data): (&str, Option<String>),
    allowed: impl Fn(&mut Server) -> Result<()>,
    act: impl FnOnce(&mut Server) -> Result<T>,
) -> Result<T> {
    call.shared.with(&allowed)?;
    log_input(call, call.terminal(), kind, data).await?;
    let wanted = call.check().map_err(|_| {
        Error::new(Code::InvalidRequest, "the request was cancelled").resolve("Nothing was done.")
    });
    let done = call
        .shared
        .with(|server| allowed(server).and(wanted).and_then(|()| act(server)));
    log_outcome(
        call,
        call.terminal(),
        kind,
        done.as_ref().err().cloned().map(Stop::Failed).as_ref(),
    )
    .await;
    done
}

pub async fn start(call: &Call, params: params::Start) -> Result<Session> {
    let allowed = |server: &mut Server| {
        server.require_execute(call)?;
        if server
            .terminals
            .values()
            .filter(|terminal| terminal.is_open() && terminal.is_owned_by(&call.agent))
            .count()
            < MAX_OWNED
        {
            return Ok(());
        }
        let error = Error::new(
            Code::LimitExceeded,
            format!("an agent may own {MAX_OWNED} terminals, counting those that have exited"),
        );
        Err(error.resolve("Close one first."))
    };
    call.shared.with(allowed)?;
    let size = size(params.columns.unwrap_or(120), params.rows.unwrap_or(32))?;
    let (is_shell, command) = match (params.shell, params.command) {
        (shell, None) => (true, Vec::from_iter(shell)),
        (None, Some(command)) if !command.is_empty() => (false, command),
        _ => {
            return Err(Error::new(
                Code::InvalidRequest,
                "give `shell`, or a `command` of one word or more, not both",
            ));
        }
    };
    let folder: PathBuf = call.shared.look(|server| {
        server
            .folder
            .join(params.cwd.as_deref().unwrap_or("."))
            .components()
            .collect()
    });
    if params.cwd.as_deref() == Some("") || access(folder.join("."), Access::EXEC_OK).is_err() {
        let path = text::label(&folder.to_string_lossy());
        return Err(Error::new(
            Code::TerminalCwdInvalid,
            format!("{path} is not a folder that can be entered"),
        ));
    }
    let words = if command.is_empty() {
        "the person's shell".to_owned()
    } else {
        shell_words::join(&command)
    };
    let data = format!("{words} in {}", folder.display());
    let id = logged(call, ("start", Some(data)), allowed, |server| {
        let owner = Owner {
            agent: call.agent.clone(),
            size,
            taken_over: false,
        };
        let id = server.open_terminal(Launch { command, folder }, Placement::Owned(owner))?;
        call.bind(id);
        server.remember(&format!(
            "{} → {id}  started: {}",
            call.agent,
            text::head(&words, 4096)
        ));
        server.mention(format!("{} started terminal {id}", call.agent));
        Ok(id)
    })
    .await?;
    let deadline = Instant::now() + PROMPT_WAIT;
    let is_ready = || {
        call.with_terminal(id, |terminal| match terminal.has_scripts {
            _ if terminal.exit.is_some() || Instant::now() >= deadline => true,
            true => terminal.at_prompt() && terminal.term.marks.are_own(),
            false => !is_shell || terminal.counts.outputs > 0 && terminal.awaits_input(),
        })
    };
    while !is_ready()
        && call
            .next_change(id, Some(Instant::now() + PROMPT_POLL))
            .await
            .is_ok()
    {}
    call.shared.with(|server| {
        server
            .require_read(call, id)
            .map(|()| server.session(call, id))
    })
}

pub async fn resize(call: &Call, params: params::Resize) -> Result<Outcome> {
    let id = call
        .shared
        .with(|server| server.find(call, &params.session_id, Grant::Execute))?;
    let size = size(params.columns, params.rows)?;
    let data = format!("{}x{}", size.columns, size.rows);
    logged(
        call,
        ("resize", Some(data)),
        |server| server.require_ownership(call, id),
        |server| {
            let terminal = server.terminals.at(id);
            let owner = terminal.owner.as_mut().filter(|_| terminal.exit.is_none());
            owner
                .ok_or_else(|| {
                    Error::new(
                        Code::TerminalSessionExited,
                        format!("terminal {id} has exited"),
                    )
                })?
                .size = size;
            server.ui.dirty = true;
            Ok(Outcome::new(id, None))
        },
    )
    .await
}

pub async fn close(call: &Call, params: params::Terminal) -> Result<Outcome> {
    let id = call
        .shared
        .with(|server| server.find(call, &params.session_id, Grant::Execute))?;
    logged(
        call,
        ("close", None),
        |server| server.require_ownership(call, id),
        |server| {
            server.close_terminal(id);
            Ok(Outcome::new(id, None))
        },
    )
    .await
}

impl Server {
    fn require_execute(&mut self, call: &Call) -> Result<()> {
        if self.grants.allows(&call.agent, Grant::Execute, None) {
            Ok(())
        } else {
            Err(self.deny(&call.agent, Grant::Execute, None))
        }
    }

    fn require_ownership(&mut self, call: &Call, id: TerminalId) -> Result<()> {
        self.require_execute(call)?;
        let (message, resolution) = match self.ownership(call, id) {
            Some(_) => return self.require_read(call, id),
            None if self.terminals[&id].is_owned_by(&call.agent) => {
                ("the person has taken over", "Ask them for `:hand-back`.")
            }
            None => (
                "you do not own",
                "Only the agent that started a terminal can resize or close it.",
            ),
        };
        Err(
            Error::new(Code::PermissionDenied, format!("{message} terminal {id}"))
                .resolve(resolution),
        )
    }
}
