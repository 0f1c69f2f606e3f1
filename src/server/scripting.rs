//! `keyward do`: a window's command, given by a script. A script is not the person, so it can
//! neither type nor widen what agents may do.

use std::path::Path;

use super::commands::{Failure, Target};
use super::{Server, Shared, peers};

use crate::guard::{Actor, Caller};
use crate::protocol::audit::Event;
use crate::protocol::control::{Answer, Script};
use crate::protocol::{AgentId, Code, Error, Origin, Result, TerminalId};
use crate::sys::Pid;
use crate::workspace::command::Command;

/// A shell's way of saying that a signal ended a program.
const SIGNALLED: i32 = 128;

pub(super) async fn run(shared: &Shared, pid: Pid, script: Script) -> Result<Answer> {
    let failed = |why: String| {
        Error::new(Code::InvalidRequest, why).resolve("Ctrl-b ? in a window lists the commands.")
    };
    let mut command = Command::from_words(&script.words).map_err(failed)?;
    command.adapt_to_script(Path::new(&script.folder), script.is_tmux);
    let lineage = shared.look(|server| peers::lineage(pid, server));
    let lineage = lineage.ok_or_else(|| failed("the caller has gone".into()))?;
    let own = lineage.origin.terminal();
    let terminal = shared.look(|server| {
        script
            .terminal
            .or(own)
            .or(server.windows.viewpoint().focus(&server.workspace))
    });
    let terminal = terminal.ok_or_else(|| failed("the workspace has ended".into()))?;
    let event = Event::Do {
        pid,
        origin: lineage.origin.to_string(),
        session_id: terminal,
        command: shell_words::join(&script.words),
    };
    shared.with(|server| server.log(event)).await?;
    let caller = Caller {
        agent: AgentId {
            name: script.name,
            origin: lineage.origin,
        },
        runs_in: lineage.runs_in,
    };
    let is_popup = matches!(command, Command::Popup { .. });
    let opened = shared.with(|server| server.run_script(command, terminal, caller));
    match opened.map_err(|failure| failed(Error::from(failure).message))? {
        Some(id) if is_popup => Ok(Answer::Exited(await_exit(shared, id).await)),
        opened => Ok(Answer::Done(opened)),
    }
}

async fn await_exit(shared: &Shared, id: TerminalId) -> i32 {
    shared.with(|server| server.terminals[id].mark_awaited());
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

impl Server {
    /// Gives the terminal that the command opened, if it did.
    fn run_script(
        &mut self,
        command: Command,
        terminal: TerminalId,
        caller: Caller,
    ) -> std::result::Result<Option<TerminalId>, Failure> {
        let window = self.windows.iter().next_back().map(|window| window.id());
        let next = self.terminals.next_id();
        let respawned = matches!(command, Command::Respawn { .. }).then_some(terminal);
        let actor = Actor::Script(caller.clone());
        let target = self.aim(&command, Target { terminal, window });
        let permit = self.authorize(&actor, command, target)?;
        self.execute(permit, &actor, target)?;
        self.windows.answer_input();
        let opened = (self.terminals.next_id() != next).then_some(next);
        if let Some(id) = opened.or(respawned) {
            self.guard.note_starter(id, caller.runs_in);
            if caller.agent.origin == Origin::Stray {
                self.terminals[id].mark_stray();
            }
        }
        Ok(opened)
    }
}
