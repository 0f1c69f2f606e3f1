//! The commands that start a program: in a tab, a split or a popup, or again in its own pane.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::commands::{Done, Target};
use super::panes::Placement;
use super::{Server, aside, output};
use crate::geometry::Position;
use crate::guard::Actor;
use crate::protocol::{Reason, TerminalId};
use crate::sys::Exit;

use crate::terminals::Launch;
use crate::workspace::command::{NewPane, Program};
use crate::workspace::{Cut, Frame};
use crate::{paths, text};

/// Opens its first argument in the person's editor, and then deletes it.
const EDIT: &str =
    r#"trap 'rm -f -- "$1"' EXIT; trap exit HUP TERM; ${VISUAL:-${EDITOR:-vi}} "$1""#;

impl Server {
    pub(super) fn new_tab(&mut self, pane: NewPane, name: Option<String>, target: Target) -> Done {
        let window = target.window.and_then(|id| self.windows.get(id));
        let size = match window {
            Some(window) => window.tab_size(),
            None => self.tab(target).size(),
        };
        let id = self.open(pane.program, Placement::Tab(size), target)?;
        self.tab(Target {
            terminal: id,
            ..target
        })
        .rename(name.map(|name| text::label(&name)));
        self.focus_unless(pane.background, id, target)
    }

    pub(super) fn split(&mut self, pane: NewPane, cut: Cut, target: Target) -> Done {
        let id = self.open(pane.program, Placement::Split(target.terminal, cut), target)?;
        self.focus_unless(pane.background, id, target)
    }

    pub(super) fn popup(&mut self, program: Program, frame: Frame, target: Target) -> Done {
        let id = self.open(program, Placement::Popup(target.terminal, frame), target)?;
        self.focus_unless(false, id, target)
    }

    pub(super) fn focus_unless(&mut self, stays: bool, id: TerminalId, target: Target) -> Done {
        if stays {
            Ok(())
        } else {
            self.go_to(target, Some(id), "no such pane")
        }
    }

    fn open(
        &mut self,
        program: Program,
        placement: Placement,
        target: Target,
    ) -> Result<TerminalId, String> {
        let launch = self.launch_of(program, target.terminal)?;
        self.open_terminal(launch, placement)
            .map_err(|error| error.to_string())
    }

    fn launch_of(&mut self, program: Program, beside: TerminalId) -> Result<Launch, String> {
        Ok(Launch {
            folder: self.folder_from(program.folder, beside)?,
            command: program.command,
            variables: program.variables,
            tmux_caller: program.tmux_caller,
        })
    }

    /// A `chosen` folder that is not absolute starts at that of the terminal `beside` it.
    pub(super) fn folder_from(
        &mut self,
        chosen: Option<PathBuf>,
        beside: TerminalId,
    ) -> Result<PathBuf, String> {
        paths::existing_folder(&chosen.unwrap_or_default(), &self.folder_beside(beside))
    }

    /// Starts a program in place of the terminal's, under the same id. With no command it is the
    /// one that the terminal began with.
    pub(super) fn respawn(&mut self, mut program: Program, id: TerminalId) -> Done {
        if program.command.is_empty() {
            program.command = self.terminals[id].launched_as().to_vec();
        }
        let launch = self.launch_of(program, id)?;
        let was_running = self.terminals[id].exit().is_none();
        self.agents.publish_rest(&self.terminals[id], &self.guard);
        self.terminals
            .restart(id, &self.launcher, launch)
            .map_err(|error| error.to_string())?;
        self.agents
            .drop_calls(Reason::Exited, |call| call.is_about(id));
        self.offers.withdraw(id);
        if was_running {
            self.agents.publish_exit(id, &Exit::hung_up(), &self.guard);
        }
        let losses = self.guard.respawned(id);
        if !losses.is_empty() {
            self.announce_losses(&losses, &[None]);
            self.tell_revoked(&losses, &[]);
        }
        for window in self.windows.iter_mut() {
            window.view_mut().forget(id);
        }
        tokio::task::spawn_local(output::follow(self.shared(), id));
        Ok(())
    }

    /// Opens the terminal's history in an editor. That may show what agents may not see, so its popup
    /// is private.
    pub(super) fn edit_history(&mut self, actor: &Actor, target: Target) -> Done {
        let disclosure = self.disclosure_to(actor, target.terminal)?;
        let read =
            self.terminals[target.terminal].reader(disclosure, Position::default()..Position::END);
        // Not beside the sockets, since an agent's sandbox may be shown that folder.
        let name = format!(
            "history-{}-{}.txt",
            std::process::id(),
            self.terminals.next_id()
        );
        let file = paths::state_folder().join(name);
        let shared = self.shared();
        tokio::task::spawn_local(async move {
            let written =
                aside::run_in_turn(move || write_private(&file, &read()).map(|()| file)).await;
            shared.with(|server| {
                let done = match written {
                    Ok(file) => server.open_editor(file, target),
                    Err(error) => Err(format!("the history cannot be written: {error}").into()),
                };
                server.tell_outcome(done);
            });
        });
        Ok(())
    }

    fn open_editor(&mut self, file: PathBuf, target: Target) -> Done {
        let command = ["sh", "-c", EDIT, "sh", &file.to_string_lossy()].map(str::to_owned);
        let program = Program {
            command: command.into(),
            ..Program::default()
        };
        let id = self.terminals.next_id();
        let opened = match self.workspace.tab_of(target.terminal) {
            Some(_) => self.popup(program, Frame::default(), target),
            None => Err("that pane has gone".into()),
        };
        match opened {
            Ok(()) => {
                self.guard.set_private(id, true);
                self.terminals[id].rename(Some("history".into()));
            }
            Err(_) => drop(std::fs::remove_file(file)),
        }
        opened
    }
}

fn write_private(file: &Path, text: &str) -> std::io::Result<()> {
    paths::create_private(&paths::state_folder())?;
    let mut options = OpenOptions::new();
    let mut file = options
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(file)?;
    file.write_all(text.as_bytes())?;
    file.write_all(b"\n")
}
