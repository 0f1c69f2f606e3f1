//! Opening, laying out and closing terminals.

use std::path::PathBuf;
use std::time::Instant;

use super::output::{self, DRAIN_BYTES, Drain};
use super::restart::Busy;
use super::{Server, Shared};
use crate::geometry::Size;
use crate::guard::{Caller, Opening};
use crate::protocol::outline::Keep;
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::sys::{Exit, Pid};
use crate::terminals::Launch;
use crate::windows::disarm;
use crate::workspace::{Cut, Frame, Tab};

pub enum Placement {
    /// A tab in a window of this size.
    Tab(Size),
    Split(TerminalId, Cut),
    /// Over this terminal's tab.
    Popup(TerminalId, Frame),
    /// A tab for an agent's own terminal, which has this size.
    Owned(Caller, Size),
}

/// Takes in what a program wrote before it exited, a slice at a time, and then ends its terminal.
/// What it left running may go on writing for ever, so no more is read than the kernel could hold.
async fn see_out(shared: Shared, id: TerminalId, exit: Exit, _: Busy) {
    let taken_in = |server: &Server| {
        let terminal = server
            .terminals
            .get(id)
            .filter(|terminal| terminal.exit().is_none())?;
        Some(terminal.bytes_taken_in())
    };
    let limit = shared.look(taken_in).unwrap_or(0) + DRAIN_BYTES as u64;
    while let Some(bytes) = shared.look(taken_in) {
        if bytes >= limit || shared.with(|server| server.read_output(id)) != Drain::Unfinished {
            return shared.with(|server| server.after_last_output(id, exit));
        }
        tokio::task::yield_now().await;
    }
}

impl Server {
    /// Starts a terminal and gives it a pane, without moving any focus.
    pub(super) fn open_terminal(
        &mut self,
        launch: Launch,
        placement: Placement,
    ) -> Result<TerminalId> {
        if self.has_ended {
            return Err(Error::new(
                Code::WorkspaceNotFound,
                "the workspace has ended",
            ));
        }
        let size = self.size_for(&placement)?;
        let opening = match &placement {
            Placement::Tab(_) => Opening::default(),
            Placement::Split(beside, _) | Placement::Popup(beside, _) => Opening {
                beside: Some(*beside),
                owner: None,
            },
            Placement::Owned(caller, _) => Opening {
                beside: None,
                owner: Some(caller.clone()),
            },
        };
        let id = self.start_terminal(launch, size, opening)?;
        match placement {
            Placement::Tab(window) => self.workspace.add_tab(id, window),
            Placement::Split(old, cut) => {
                if let Some(tab) = self.workspace.tab_of_mut(old) {
                    tab.split(old, cut, id);
                }
            }
            Placement::Popup(under, frame) => {
                if let Some(tab) = self.workspace.tab_of_mut(under) {
                    tab.open_popup(id, frame);
                }
            }
            Placement::Owned(_, size) => {
                let current = self.windows.viewpoint().tab(&self.workspace);
                self.workspace.add_tab(id, current.map_or(size, Tab::size));
                self.terminals[id].ask_for_size(size);
            }
        }
        self.lay_out();
        Ok(id)
    }

    /// Starts a terminal, which the caller is to give a pane.
    pub(super) fn start_terminal(
        &mut self,
        launch: Launch,
        size: Size,
        opening: Opening,
    ) -> Result<TerminalId> {
        let id = self.terminals.start(&self.launcher, launch, size)?;
        self.guard.opened(id, opening);
        self.alarm.set_by(self.terminals[id].deadline());
        tokio::task::spawn_local(output::follow(self.shared(), id));
        Ok(id)
    }

    fn size_for(&self, placement: &Placement) -> Result<Size> {
        match *placement {
            Placement::Tab(window) => Ok(Tab::area_in(window).body().size()),
            Placement::Owned(_, size) => Ok(size),
            Placement::Popup(under, frame) => {
                let tab = self
                    .workspace
                    .tab_of(under)
                    .filter(|tab| tab.popup().is_none());
                tab.map(|tab| frame.area_in(tab.area()).body().size())
                    .ok_or_else(|| {
                        Error::new(Code::LimitExceeded, "this tab has a popup already")
                            .resolve("Close that first.")
                    })
            }
            Placement::Split(old, cut) => {
                let tab = self.workspace.tab_of(old);
                let room = tab.and_then(|tab| tab.room_for(old, cut, self.terminals.next_id()));
                room.map(|area| area.body().size()).ok_or_else(|| {
                    Error::new(Code::LimitExceeded, "this pane is too small to split")
                        .resolve("Open a tab instead.")
                })
            }
        }
    }

    /// A terminal's folder, or the nearest thing to it that still exists.
    pub(super) fn folder_beside(&mut self, id: TerminalId) -> PathBuf {
        self.terminals[id].look_up_job();
        let choices = [
            Some(self.terminals[id].folder().to_owned()),
            Some(self.folder.clone()),
            std::env::home_dir(),
        ];
        let found = choices
            .into_iter()
            .flatten()
            .find(|folder| folder.join(".").is_dir());
        found.unwrap_or_else(|| "/".into())
    }

    pub(super) fn child_exited(&mut self, pid: Pid, exit: Exit) {
        let Some(id) = self.terminals.led_by(pid) else {
            self.git_exits.pass_on(pid, &exit);
            if let Some(how) = self.notifier.failure(pid, &exit) {
                self.mention_everywhere(&format!("`notify_command` {how}"));
            }
            return self.with_clipboard(|clipboard, to| clipboard.helper_exited(pid, &exit, to));
        };
        // What a dying program prints is not why a hold fails.
        self.guard.exited(id);
        if self.read_output(id) == Drain::Unfinished {
            tokio::task::spawn_local(see_out(self.shared(), id, exit, self.handover.busy()));
        } else {
            self.after_last_output(id, exit);
        }
    }

    fn keep_of(&self, id: TerminalId) -> Keep {
        let own = self.terminals[id].keep();
        own.unwrap_or_else(|| self.workspace.keep_for(id))
    }

    fn after_last_output(&mut self, id: TerminalId, exit: Exit) {
        self.with_saver(|saver, live| saver.note_loss(id, &exit, live, Instant::now()));
        let rest = self.terminals[id].last_text();
        self.agents.publish(&self.terminals[id], &rest, &self.guard);
        let is_owned = self.guard.owner(id).is_some();
        let stays = is_owned || self.keep_of(id).holds_after(exit.code);
        let terminal = &mut self.terminals[id];
        if !stays {
            terminal.lose_pane();
        }
        let fate = match (&exit.signal, exit.code) {
            (Some(signal), _) => Some(format!("died of {signal}")),
            // A shell passes on the status of its last command.
            (None, Some(code @ 1..)) if !terminal.has_scripts() => {
                Some(format!("exited with {code}"))
            }
            (None, _) => None,
        };
        if let Some(fate) = fate.filter(|_| !stays && !terminal.is_awaited()) {
            let program = disarm(terminal.started_with());
            self.windows
                .notices()
                .mention(format!("terminal {id} ({program}) {fate}"));
        }
        self.finish(id, exit);
    }

    /// Hangs up on the terminal's program, and sends it nothing.
    pub(super) fn close_terminal(&mut self, id: TerminalId) {
        let Some(terminal) = self.terminals.get_mut(id) else {
            return;
        };
        if terminal.has_pane() && self.guard.owner(id).is_none() {
            self.saver.rule_out_shutdown();
        }
        terminal.close();
        self.finish(id, Exit::hung_up());
    }

    fn finish(&mut self, id: TerminalId, exit: Exit) {
        if self.terminals[id].exit().is_none() {
            self.agents.publish_rest(&self.terminals[id], &self.guard);
            for command in self.terminals[id].end_commands(&exit) {
                self.agents.publish_command(id, &command, &self.guard);
            }
            self.agents.publish_exit(id, &exit, &self.guard);
        }
        self.pipes.close(id);
        let terminal = &mut self.terminals[id];
        terminal.end(exit);
        self.guard.ended(id, terminal.is_closed());
        if terminal.has_pane() {
            self.guard.stays_in_view(id);
        } else {
            self.workspace.remove(id);
            for window in self.windows.iter_mut() {
                window.view_mut().forget(id);
            }
        }
        self.forget_terminals();
        self.lay_out();
        if self.workspace.tabs().is_empty() {
            self.end();
        }
    }

    pub(super) fn forget_terminals(&mut self) {
        for id in self
            .terminals
            .forget_unused(|id| self.agents.has_call_about(id))
        {
            self.guard.forget(id);
        }
    }

    /// Gives every terminal its pane's size, or the one that its owner asked for.
    pub(super) fn lay_out(&mut self) {
        for tab in self.workspace.tabs() {
            for (id, area) in tab.arrangement().panes {
                let terminal = &mut self.terminals[id];
                let asked = terminal
                    .asked_size()
                    .filter(|_| self.guard.driver(id).is_some());
                if terminal.resize(asked.unwrap_or(area.body().size())) {
                    self.guard.changed(id);
                }
            }
        }
        for window in self.windows.iter_mut() {
            window.view_mut().settle(&self.workspace);
        }
        self.report_focus();
        self.windows.redraw();
        self.saver.save_soon(Instant::now());
        self.handover.record_now();
    }

    /// Tells programs of gaining or losing the focus, except during a hold, which their redrawing
    /// would drop.
    pub(super) fn report_focus(&mut self) {
        self.see_focused();
        let focused = self.windows.focused(&self.workspace);
        for terminal in self.terminals.iter_mut() {
            if !self.guard.is_reserved(terminal.id()) {
                terminal.report_focus(focused.contains(&terminal.id()));
            }
        }
    }
}
