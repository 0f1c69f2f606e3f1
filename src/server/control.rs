//! Serves `control.sock`: a workspace's status, its end, windows that want to attach or move,
//! scripts, and other workspaces.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use serde_json::value::RawValue;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::UnixStream;

use super::restart::{self, Awaited, Busy, Vital};
use super::{Server, Shared, attach, links, peers, scripting, stand_in};
use crate::control::{FORMAT, Opening, Purpose};
use crate::daemon::Enclosure;
use crate::guard::{self, Actor, Situation};
use crate::links::wire;

use crate::protocol::control::{self, Answer, Attach, ReplacedShell, Status};
use crate::protocol::outline::Tenure;
use crate::protocol::{AgentId, AgentName, Code, Error, Result, TerminalId, rpc};

use crate::sys::{self, Descriptor, Pid, Process, Tty};
use crate::windows::Client;
use crate::workspace::command::Command;

const MAX_OPENING: usize = 4 << 20;
const OPENING_TIME: Duration = Duration::from_secs(5);

pub fn refuse(socket: &UnixStream, error: Error) {
    let _ = rustix::io::write(socket, &rpc::line(&Answer::Refused(error)));
}

pub(super) async fn serve(shared: Shared, mut socket: UnixStream, busy: Busy) {
    let _vital = Vital;
    let Ok(pid) = sys::peer(&socket) else { return };
    let Ok(Some((line, descriptor))) = tokio::time::timeout(OPENING_TIME, receive(&socket)).await
    else {
        return;
    };
    let outcome = match purpose(&line) {
        Ok(Purpose::Status) => Ok(Answer::Status(shared.look(status))),
        Ok(Purpose::Kill) => {
            shared.with(|server| server.saver.rule_out_shutdown());
            shared.with(Server::end);
            // The caller waits for this socket to close, which it does when the process has gone.
            return std::mem::forget(socket);
        }
        Ok(Purpose::Restart) => Err(restart_for(&shared, &socket, pid).await),
        Ok(Purpose::Attach(request)) => {
            attach(&shared, &mut socket, pid, request, descriptor).await
        }
        Ok(Purpose::Move(name)) => shared.with(|server| server.move_window_of(pid, name)),
        Ok(Purpose::Startup) => Ok(shared.look(|server| startup(server, pid))),
        Ok(Purpose::Layout | Purpose::Jobs) if shared.look(|server| is_anothers(server, pid)) => {
            Err(Error::new(
                Code::PermissionDenied,
                "it belongs to the caller that started it",
            )
            .resolve("Attach to it first."))
        }
        Ok(Purpose::Layout) => match shared.with(layout) {
            Some(layout) => Ok(Answer::Layout(layout)),
            None => Err(
                Error::new(Code::InvalidRequest, "it has only agents' own terminals")
                    .resolve("Those are never saved. Open a pane of your own."),
            ),
        },
        Ok(Purpose::Outline) => Ok(Answer::Outline(
            shared.look(|server| stand_in::outline(server, pid)),
        )),
        Ok(Purpose::Jobs) => Ok(Answer::Jobs(stand_in::jobs(&shared).await)),
        Ok(Purpose::Do(script)) => scripting::run(&shared, &socket, pid, script).await,
        Ok(Purpose::Link(name)) => {
            // A server that has been restarted makes its links anew.
            drop(busy);
            if let Some(socket) = wire::accept(socket, &name, pid).await {
                links::follow(&shared, socket, name).await;
            }
            return;
        }
        Ok(Purpose::Carry(name)) if shared.look(|server| may_be_persons(server, pid)) => {
            drop(busy);
            return links::follow_carried(&shared, socket, name, pid).await;
        }
        Ok(Purpose::Carry(_)) => return,
        Err(error) => Err(error),
    };
    answer(&shared, socket, outcome).await;
}

pub(super) async fn answer(shared: &Shared, mut socket: UnixStream, outcome: Result<Answer>) {
    let line = rpc::line(&outcome.unwrap_or_else(Answer::Refused));
    let _ = tokio::time::timeout(OPENING_TIME, socket.write_all(&line)).await;
    if shared.look(|server| server.has_ended) {
        // As after `Kill`, so that the workspace's name is free when its caller goes on.
        std::mem::forget(socket);
    }
}

/// If it succeeds, the next server answers.
async fn restart_for(shared: &Shared, socket: &UnixStream, pid: Pid) -> Error {
    let permit = shared.look(|server| {
        let lineage = peers::lineage(pid, server)?;
        let agent = AgentId {
            name: AgentName::default(),
            origin: lineage.origin,
        };
        let actor = Actor::Script(guard::Caller {
            agent,
            runs_in: lineage.runs_in,
        });
        server
            .guard
            .authorize(&actor, Command::Restart, &Situation::default())
            .ok()
    });
    if permit.is_none() {
        return Error::new(Code::PermissionDenied, "the workspace cannot tell who asks");
    }
    let caller = restart::Caller {
        socket: Descriptor::of(socket),
        awaits: Awaited::Restart,
    };
    restart::owing(shared, caller, restart::restart(shared)).await
}

async fn receive(socket: &UnixStream) -> Option<(Vec<u8>, Option<OwnedFd>)> {
    let (mut line, mut descriptor, mut buffer) = (Vec::new(), None, vec![0; 4096]);
    while line.last() != Some(&b'\n') {
        let receive = || sys::receive_with_descriptor(socket, &mut buffer);
        let (count, passed) = socket.async_io(Interest::READABLE, receive).await.ok()?;
        if count == 0 || line.len() > MAX_OPENING {
            return None;
        }
        line.extend(&buffer[..count]);
        descriptor = descriptor.or(passed);
    }
    Some((line, descriptor))
}

fn purpose(line: &[u8]) -> Result<Purpose> {
    let opening = serde_json::from_slice::<Opening<&RawValue>>(line).ok();
    let purpose = opening.as_ref().and_then(|opening| {
        match serde_json::from_str(opening.purpose.get()).ok()? {
            purpose @ (Purpose::Status | Purpose::Kill | Purpose::Restart) => Some(purpose),
            purpose => (opening.format == FORMAT).then_some(purpose),
        }
    });
    purpose.ok_or_else(|| {
        let theirs = opening.map_or("an unknown version".to_owned(), |opening| {
            crate::text::label(&opening.version)
        });
        let message = format!(
            "this workspace runs keyward {}, and keyward {theirs} cannot attach to it",
            control::VERSION
        );
        Error::new(Code::WorkspaceUnreachable, message)
            .resolve("`keyward restart` brings it up to date, and ends no program.")
    })
}

async fn attach(
    shared: &Shared,
    socket: &mut UnixStream,
    pid: Pid,
    request: Attach,
    descriptor: Option<OwnedFd>,
) -> Result<Answer> {
    if shared
        .look(|server| peers::lineage(pid, server))
        .is_none_or(|lineage| lineage.is_inside)
    {
        let error = Error::new(
            Code::PermissionDenied,
            "a process inside a workspace cannot attach to it",
        );
        return Err(error.resolve("Attach from a terminal outside it."));
    }
    let enclosure = shared.look(|server| Enclosure::of_window(pid, server.enclosure));
    let is_starters = |server: &Server| {
        server
            .starter
            .as_ref()
            .is_some_and(|starter| starter.has_opened_terminal_for(pid))
    };
    let is_nested: bool = enclosure.is_some() || request.is_tmux && shared.look(is_starters);
    let may_nest = |server: &Server| {
        enclosure.is_none_or(|own| Some(own) == server.enclosure)
            && server.guard.admits_nested_windows()
    };
    if is_nested && !shared.look(may_nest) {
        let message = "a window inside a keyward terminal, or on a program's own PTY, \
                 can show only a workspace that was started there, and that the person has not used";
        return Err(Error::new(Code::PermissionDenied, message)
            .resolve("Use `:workspace NAME`, or attach from a terminal outside keyward."));
    }
    let failed = |error: std::io::Error| {
        Error::new(
            Code::WorkspaceUnreachable,
            format!("the workspace cannot take this terminal: {error}"),
        )
    };
    let descriptor =
        descriptor.ok_or_else(|| std::io::Error::other("it has no descriptor to spare"));
    let client = Client {
        socket: Descriptor::of(&*socket),
        pid,
        is_nested,
        depth: request.looks.depth,
        no_color: request.looks.no_color,
    };
    attach::serve(
        shared,
        socket,
        descriptor.and_then(Tty::new).map_err(failed)?,
        client,
        request,
    )
    .await
    .map_err(failed)
}

/// Whether a window of this process's would be the person's.
fn may_be_persons(server: &Server, caller: Pid) -> bool {
    peers::lineage(caller, server).is_some_and(|lineage| !lineage.is_inside)
        && Enclosure::of_window(caller, server.enclosure).is_none()
}

fn is_anothers(server: &Server, caller: Pid) -> bool {
    server.guard.is_lent()
        && peers::lineage(caller, server)
            .is_none_or(|lineage| server.guard.tenure(lineage.origin) == Tenure::Anothers)
}

fn status(server: &Server) -> Status {
    Status {
        version: control::VERSION.to_owned(),
        pid: std::process::id(),
        tabs: server.workspace.tabs().len(),
        terminals: server.terminals.with_panes().count(),
        windows: server.windows.iter().len(),
        last_used: server.last_used.as_millisecond(),
        folder: server.folder.display().to_string(),
        attention: server.summary().attention(),
        unseen: server.guard.is_lent(),
    }
}

fn startup(server: &Server, caller: Pid) -> Answer {
    let session: Option<Pid> = Process::find(caller).map(|process| process.session);
    let pane: Option<TerminalId> = session.and_then(|session| server.terminals.led_by(session));
    let Some(id) = pane.filter(|&id| server.terminals[id].is_starting_up()) else {
        return Answer::NotInPane;
    };
    Answer::InStartup((session == Some(caller)).then(|| {
        let mut words: Vec<String> = server
            .launcher
            .words_for(server.terminals[id].launched_as());
        ReplacedShell {
            program: words.remove(0),
            arguments: words,
            terminal: id,
            identity: server.launcher.identity().clone(),
        }
    }))
}

fn layout(server: &mut Server) -> Option<String> {
    server.with_saver(|saver, live| saver.public_layout(live, Instant::now()))
}
