//! Opening, sizing and closing terminals.

use std::path::PathBuf;

use super::Server;
use super::terminal::launch::Launch;
use super::terminal::{Outgoing, Owner};
use crate::geometry::Size;
use crate::guard::Disturbance;
use crate::protocol::{Code, Error, MAX_TERMINALS, Reason, Result, TerminalId};
use crate::sys::{Exit, Pid};
use crate::term::Mode;
use crate::workspace::Axis;

/// How many terminals stay readable after their panes have gone, and with how much history.
const KEPT_EXITED: usize = 8;
const KEPT_LINES: usize = 1000;

pub enum Placement {
    Tab,
    Split(Axis),
    Owned(Owner),
}

impl Server {
    /// Starts a terminal and gives it a pane, without moving the focus.
    pub(super) fn open_terminal(
        &mut self,
        launch: Launch,
        placement: Placement,
    ) -> Result<TerminalId> {
        if self.has_ended
            || self
                .terminals
                .values()
                .filter(|terminal| terminal.is_open())
                .count()
                >= MAX_TERMINALS
        {
            let error = Error::new(
                Code::LimitExceeded,
                format!("a workspace has at most {MAX_TERMINALS} terminals"),
            );
            return Err(error.resolve("Close one first."));
        }
        let id = TerminalId(self.terminals.last_id + 1);
        let no_room = || {
            Error::new(Code::LimitExceeded, "this pane is too small to split")
                .resolve("Open a tab instead.")
        };
        let size = match &placement {
            Placement::Tab => self.workspace.area().body().size(),
            Placement::Split(axis) => self
                .workspace
                .room_for(*axis, id)
                .ok_or_else(no_room)?
                .body()
                .size(),
            Placement::Owned(owner) => owner.size,
        };
        let mut terminal = Box::new(self.launch(id, launch, size)?);
        match placement {
            Placement::Split(axis) => self.workspace.split(axis, id),
            Placement::Tab => self.workspace.add_tab(id),
            Placement::Owned(owner) => {
                self.workspace.add_tab(id);
                terminal.owner = Some(owner);
            }
        }
        if let Some(pty) = terminal.pty.clone() {
            tokio::task::spawn_local(super::output::follow(
                self.shared(),
                id,
                pty,
                terminal.wake.clone(),
            ));
        }
        self.terminals.last_id = id.0;
        self.terminals.insert(id, terminal);
        self.ui.dirty = true;
        Ok(id)
    }

    /// The focused terminal's folder, or the nearest thing to it that still exists.
    pub(super) fn current_folder(&mut self) -> PathBuf {
        let focused = self.workspace.focus().map(|id| {
            self.terminals.at(id).look_up_job();
            self.terminals.at(id).folder.clone()
        });
        let choices = focused
            .into_iter()
            .chain([self.folder.clone()])
            .chain(std::env::home_dir());
        choices
            .into_iter()
            .find(|folder| folder.join(".").is_dir())
            .unwrap_or_else(|| "/".into())
    }

    pub(super) fn child_exited(&mut self, pid: Pid, exit: Exit) {
        let Some(id) = self
            .terminals
            .values()
            .find(|terminal| terminal.child() == Some(pid))
            .map(|terminal| terminal.id)
        else {
            return;
        };
        // What a dying program prints is not why a hold fails.
        self.drop_inputs(id, Reason::Exited);
        self.drain_output(id);
        let rest = self.terminals.at(id).stream.finish();
        self.publish(id, &rest);
        let terminal = &self.terminals[&id];
        if let Some(code @ 1..) = exit
            .code
            .filter(|_| !terminal.has_scripts && terminal.owner.is_none())
        {
            self.mention(format!(
                "terminal {id} ({}) exited with {code}",
                super::notices::disarm(&terminal.shell)
            ));
        }
        self.finish(id, exit);
    }

    /// Hangs up on the terminal's program, and sends it nothing.
    pub(super) fn close_terminal(&mut self, id: TerminalId) {
        if let Some(terminal) = self.terminals.get_mut(&id) {
            terminal.closed = true;
            self.finish(
                id,
                Exit {
                    code: None,
                    signal: Some("SIGHUP".into()),
                },
            );
        }
    }

    fn finish(&mut self, id: TerminalId, exit: Exit) {
        self.drop_inputs(id, Reason::Exited);
        if self.terminals.at(id).exit.is_none() {
            self.publish_exit(id, &exit);
        }
        let terminal = self.terminals.at(id);
        terminal.exit.get_or_insert(exit);
        (terminal.pty, terminal.outbox) = (None, Default::default());
        terminal.term.end_update();
        terminal.wake.notify_one();
        terminal.changed.notify_waiters();
        if !terminal.is_open() {
            if self.workspace.focus() == Some(id) {
                self.ui.focus_moved();
            }
            self.workspace.remove(id);
        }
        self.ui.dirty = true;
        self.forget_terminals();
        if self.workspace.tabs().is_empty() {
            self.end();
        }
    }

    /// Frees terminals that have no pane and no request.
    pub(super) fn forget_terminals(&mut self) {
        let (mut kept, mut gone) = (0, Vec::new());
        for terminal in self
            .terminals
            .values_mut()
            .rev()
            .filter(|terminal| !terminal.is_open())
        {
            if self
                .calls
                .values()
                .any(|call| call.terminal() == Some(terminal.id))
            {
                continue;
            }
            kept += usize::from(!terminal.closed);
            terminal.term.set_history_lines(KEPT_LINES);
            gone.extend((terminal.closed || kept > KEPT_EXITED).then_some(terminal.id));
        }
        self.terminals.retain(|id, _| !gone.contains(id));
    }

    /// Gives every terminal its pane's size, or the one that its owner asked for.
    pub(super) fn fit_terminals(&mut self) {
        let panes: Vec<_> = self
            .workspace
            .tabs()
            .iter()
            .flat_map(|tab| self.workspace.arrange(tab).panes)
            .collect();
        for (id, area) in panes {
            let asked = self
                .terminals
                .at(id)
                .owner
                .as_ref()
                .filter(|owner| !owner.taken_over)
                .map(|owner| owner.size);
            self.resize_terminal(id, asked.unwrap_or(area.body().size()).drawable());
        }
    }

    fn resize_terminal(&mut self, id: TerminalId, size: Size) {
        let terminal = self.terminals.at(id);
        if terminal.term.size() != size {
            terminal.term.resize(size);
            terminal.pty().inspect(|pty| {
                pty.resize(size, terminal.term.palette.cell_size.unwrap_or_default())
            });
            terminal.counts.resizes += 1;
            self.disturb(id, Disturbance::Resized);
        }
    }

    /// Tells programs of gaining or losing the focus, except during a hold, which their redrawing would drop.
    pub(super) fn report_focus(&mut self) {
        let focus = self
            .workspace
            .focus()
            .filter(|_| self.windows.iter().any(|window| window.has_focus));
        for terminal in self.terminals.values_mut() {
            let has_focus = focus == Some(terminal.id);
            if terminal.has_focus != has_focus
                && !self.arbiter.tickets().any(|(_, held)| held == terminal.id)
            {
                terminal.has_focus = has_focus;
                if terminal.term.modes().has(Mode::FOCUS) {
                    terminal.send(Outgoing::Report(
                        if has_focus { b"\x1b[I" } else { b"\x1b[O" }.to_vec(),
                    ));
                }
            }
        }
    }
}
