//! `keyward do`: a window's command, given by a script. It waits here for as long as the guard says.

use std::path::Path;
use std::time::{Duration, Instant};

use tokio::net::UnixStream;

use super::commands::{Failure, Rest, Target};
use super::restart::{self, Awaited};
use super::{Server, Shared, peers, requests};
use crate::control::Script;
use crate::guard::{Actor, Audience, Caller, ClosingStep, Disclosure, HeldClosing, Refusal};
use crate::protocol::audit::Event;
use crate::protocol::control::Answer;
use crate::protocol::{AgentId, Code, Error, Origin, Reason, Result, TerminalId, wire_name};
use crate::sys::{self, Descriptor, Pid};
use crate::terminals::Terminal;
use crate::workspace::command::Command;
use crate::{mask, text};

/// A shell's way of saying that a signal ended a program.
const SIGNALLED: i32 = 128;
/// A script waits no longer than this for the person to pause.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);
/// How soon to ask again once the person's input has been acted on.
pub(super) const SOON: Duration = Duration::from_millis(1);

/// A script's command on its way through the guard.
struct Attempt {
    command: Command,
    terminal: TerminalId,
    caller: Caller,
    began: Instant,
    closing: Option<HeldClosing>,
}

enum Progress {
    Wait(Instant),
    /// With the terminal that it opened, if it did.
    Done(Option<TerminalId>),
    /// With what the script may be told of a program's words.
    Begun(Rest, Option<Disclosure>),
}

pub(super) async fn run(
    shared: &Shared,
    socket: &UnixStream,
    pid: Pid,
    script: Script,
) -> Result<Answer> {
    let mut command: Command = script.command;
    command.adapt_to_script(Path::new(&script.folder));
    let lineage = shared.look(|server| peers::lineage(pid, server));
    let lineage = lineage.ok_or_else(|| Command::mistake("the caller has gone".into()))?;
    let focus = shared.look(|server| server.windows.viewpoint().focus(&server.workspace));
    let is_private = |id: TerminalId| shared.look(|server| server.guard.is_private(id));
    if script.terminal.or(lineage.origin.terminal()).is_none() && focus.is_some_and(is_private) {
        let error = Error::new(
            Code::InvalidRequest,
            "a script cannot act where the person is now",
        );
        return Err(error.resolve("Name a pane with -t; `keyward list` has their ids."));
    }
    let terminal = script.terminal.or(lineage.origin.terminal()).or(focus);
    let terminal = terminal.ok_or_else(|| Command::mistake("the workspace has ended".into()))?;
    let event = Event::Do {
        pid,
        origin: lineage.origin.to_string(),
        session_id: terminal,
        command: mask::join_words(&script.words),
    };
    shared.with(|server| server.log(event)).await?;
    let is_popup = matches!(command, Command::Popup { .. });
    let agent = AgentId {
        name: script.name,
        origin: lineage.origin,
    };
    let caller = Caller {
        agent,
        runs_in: lineage.runs_in,
    };
    let mut attempt = Attempt {
        command,
        terminal,
        caller,
        began: Instant::now(),
        closing: None,
    };
    let outcome = see_through(shared, socket, &mut attempt).await;
    if let Some(closing) = attempt.closing {
        shared.with(|server| server.guard.withdraw_closing(closing));
    }
    match outcome? {
        Some(id) if is_popup => {
            let caller = restart::Caller {
                socket: Descriptor::of(socket),
                awaits: Awaited::Popup(id),
            };
            Ok(Answer::Exited(
                restart::owing(shared, caller, await_exit(shared, id)).await,
            ))
        }
        opened => Ok(Answer::Done(opened)),
    }
}

async fn see_through(
    shared: &Shared,
    socket: &UnixStream,
    attempt: &mut Attempt,
) -> Result<Option<TerminalId>> {
    while !sys::has_left(socket) {
        match shared.with(|server| attempt.advance(server, Instant::now()))? {
            Progress::Wait(until) => tokio::time::sleep_until(until.into()).await,
            Progress::Done(opened) => return Ok(opened),
            Progress::Begun(rest, disclosure) => {
                return finish(shared, socket, rest, disclosure).await;
            }
        }
    }
    Err(Command::mistake("the caller has gone".into()))
}

async fn finish(
    shared: &Shared,
    socket: &UnixStream,
    rest: Rest,
    disclosure: Option<Disclosure>,
) -> Result<Option<TerminalId>> {
    rest.await.map_err(|failure: Failure| {
        let why: String = Error::from(failure).message;
        // It may have closed the tab that it ran in.
        if sys::has_left(socket) {
            shared.with(|server| server.tell_late(why.clone().into()));
        }
        let told: String = disclosure.map_or("it failed".into(), |allowed| allowed.text(&why));
        let lines: Vec<String> = told.lines().map(text::visible).collect();
        Error::new(Code::InvalidRequest, lines.join("\n"))
    })
}

pub(super) async fn await_exit(shared: &Shared, id: TerminalId) -> i32 {
    shared.with(|server| server.terminals.get_mut(id).map(Terminal::mark_awaited));
    loop {
        let looked = shared.look(|server| {
            let terminal = server.terminals.get(id)?;
            Some((terminal.exit().cloned(), terminal.changes()))
        });
        match looked {
            Some((None, changes)) => changes.notified().await,
            Some((Some(exit), _)) => return exit.code.unwrap_or(SIGNALLED + 1),
            None => return SIGNALLED + 1,
        }
    }
}

impl Attempt {
    fn advance(&mut self, server: &mut Server, now: Instant) -> Result<Progress> {
        if server
            .windows
            .have_input_for(self.terminal, &server.workspace)
            && now < self.began + PATIENCE
        {
            return Ok(Progress::Wait(now + SOON));
        }
        let shown = match self
            .closing
            .as_ref()
            .map(|closing| server.guard.judge_closing(closing, now))
        {
            Some(ClosingStep::Wait(until)) => return Ok(Progress::Wait(until)),
            Some(ClosingStep::Dropped(reason)) => return Err(self.dropped(server, reason)),
            Some(ClosingStep::Shown(shown)) => Some(shown),
            None => None,
        };
        let window = server.windows.iter().next_back().map(|window| window.id());
        let target = server.aim(
            &self.command,
            Target {
                terminal: self.terminal,
                window,
            },
        );
        let actor = Actor::Script(self.caller.clone());
        let next = server.terminals.next_id();
        match server.authorize(&actor, self.command.clone(), target, shown) {
            Ok(permit) => {
                if let Some(closing) = self.closing.take() {
                    server.guard.withdraw_closing(closing);
                }
                let done = server.execute(permit, &actor, target);
                let rest = done
                    .map_err(|failure: Failure| Command::mistake(Error::from(failure).message))?;
                server.windows.answer_input();
                if let Some(rest) = rest {
                    let disclosure = server.guard.disclose(Audience::Disk, target.terminal);
                    return Ok(Progress::Begun(rest, disclosure));
                }
                let opened = (server.terminals.next_id() != next).then_some(next);
                let respawned =
                    matches!(self.command, Command::Respawn(_)).then_some(self.terminal);
                if let Some(id) = opened.or(respawned) {
                    server.note_started_by(&self.caller, id);
                }
                Ok(Progress::Done(opened))
            }
            Err(Refusal::NotYet(pause)) if now < self.began + PATIENCE => {
                Ok(Progress::Wait(now + pause))
            }
            Err(Refusal::MustHold(_)) if self.closing.is_some() => {
                Err(self.dropped(server, Reason::Changed))
            }
            Err(Refusal::MustHold(ids)) => {
                let subject = self.subject(server, &ids);
                self.closing = Some(server.guard.hold_closing(
                    &self.caller.agent,
                    &ids,
                    subject,
                    now,
                )?);
                Ok(Progress::Wait(now + SOON))
            }
            Err(refusal) => Err(requests::explain(
                server,
                &self.caller.agent,
                refusal.into(),
            )),
        }
    }

    /// As in `close 2 (nvim)`.
    fn subject(&self, server: &Server, ids: &[TerminalId]) -> String {
        let verb = match self.command {
            Command::Respawn(_) => "respawn",
            Command::Quit(_) => "quit",
            _ => "close",
        };
        let job = |&id: &TerminalId| {
            format!(
                "{id} ({})",
                text::label(&server.terminals[id].foreground().unwrap_or_default())
            )
        };
        format!(
            "{verb} {}",
            ids.iter().map(job).collect::<Vec<String>>().join(", ")
        )
    }

    fn dropped(&self, server: &mut Server, reason: Reason) -> Error {
        let reason = if server.handover.is_restarting() {
            Reason::Restarted
        } else {
            reason
        };
        let (agent, name) = (&self.caller.agent, wire_name(&reason));
        server.mention_everywhere(&format!("{agent}  ✗ Close dropped ({name})"));
        let message = format!("nothing was ended ({name}): {}", reason.explain().0);
        Error::new(Code::PermissionDenied, message).resolve("Ask the person before trying again.")
    }
}

impl Server {
    /// What runs in a terminal that a script has started is that script's.
    pub(super) fn note_started_by(&mut self, caller: &Caller, id: TerminalId) {
        self.guard.note_starter(id, caller.runs_in);
        if caller.agent.origin == Origin::Stray {
            self.terminals[id].mark_stray();
        }
    }
}
