//! Taking a window to any place, in this workspace or in another. For another, its client is told
//! where to go, and attaches there as any window does.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Server;
use super::commands::{Done, Failure, Target};
use crate::guard::{Actor, Author, Caller, WindowId};
use crate::paths::Home;
use crate::persist::Store;
use crate::protocol::board::{BACK, Place, Spot, Summary, is_far};
use crate::protocol::control::{Answer, CarriedState, FailedMove, Move};
use crate::protocol::{AgentId, Code, Error, Origin, Result, TerminalId};
use crate::sys::{Pid, Process};
use crate::ui::Keymap;
use crate::workspace::command::{Command, WorkspaceChoice};

impl Server {
    pub(super) fn visit(&mut self, place: Place, target: Target) -> Done {
        if place.workspace != self.home.name {
            let folder = self.folder_beside(target.terminal);
            return self.send_window(target, place.workspace, folder, Some(place.spot));
        }
        match place.spot {
            Spot::Pane(id) => {
                self.go_to(target, Some(id), "that pane has gone")?;
                if self.guard.is_reserved(id) {
                    self.uncover(id, target);
                }
                Ok(())
            }
            Spot::Anywhere => Ok(()),
            Spot::Agent(agent) => {
                self.window(target)?.view_mut().note_visit(agent.clone());
                self.open_agents_panel(target, Some(agent.into()))
            }
        }
    }

    /// Gives a pane the keys, whatever covers it, so that typing stops its hold.
    fn uncover(&mut self, id: TerminalId, target: Target) {
        let window = target.window.and_then(|id| self.windows.get_mut(id));
        if window.is_some_and(|window| window.view_mut().uncover(id, &self.workspace)) {
            let keys = Keymap::new(&self.config).keys_for("focus next");
            self.windows
                .notices()
                .tell(format!("the popup is set aside; {keys} brings it back"));
        }
    }

    pub(super) fn go_to_next_attention(&mut self, target: Target) -> Done {
        self.publish();
        let visited = self.window(target)?.view().visited().cloned();
        let from = visited.map_or(Spot::Pane(target.terminal), Spot::Agent);
        match self.windows.board().next_attention(from) {
            Some(place) => self.visit(place, target),
            None => Err(Failure::NothingToDo("nothing else needs you")),
        }
    }

    pub(super) fn change_workspace(
        &mut self,
        choice: WorkspaceChoice,
        folder: Option<PathBuf>,
        target: Target,
    ) -> Done {
        let name = match choice {
            WorkspaceChoice::Named(name) => name,
            WorkspaceChoice::Step(step) => self.windows.board().beside(step).to_owned(),
            WorkspaceChoice::Last => {
                let last = self.window(target)?.came_from();
                last.ok_or("this window has been in no other workspace")?
                    .to_owned()
            }
        };
        let name: String = match is_far(&name) {
            true => name,
            false => {
                Home::named(&name)
                    .map_err(|error| error.to_string())?
                    .current()
                    .name
            }
        };
        if name == self.home.name {
            self.windows.notices().tell(format!(
                "this is workspace {name}; `:workspace NAME` starts another"
            ));
        } else {
            let folder = self.folder_from(folder, target.terminal)?;
            self.send_window(target, name, folder, None)?;
        }
        Ok(())
    }

    /// The names of those that run or are saved, in order. A nested window is told of none.
    pub(super) fn other_workspaces(&self) -> Vec<String> {
        let homes = [Home::all(), Store::homes()]
            .into_iter()
            .flatten()
            .flatten();
        let mut names: BTreeSet<String> = homes.map(|home| home.name).collect();
        names.retain(|name| {
            *name != self.home.name && Home::named(name).is_ok() && !self.windows.are_nested()
        });
        let listed = self
            .windows
            .board()
            .workspaces()
            .filter(|name| is_far(name));
        names.into_iter().chain(listed.map(str::to_owned)).collect()
    }

    /// For the picker: those that are saved and do not run.
    pub(super) fn absent_workspaces(&self) -> Vec<Summary> {
        let names = Store::homes().into_iter().flatten().map(|home| home.name);
        let absent = names.filter(|name| {
            *name != self.home.name && !self.neighbours.has(name) && !self.windows.are_nested()
        });
        absent
            .map(|name| Summary::of_absent(name, "saved", ""))
            .collect()
    }

    /// Moves the window in which the person ran `keyward` as the process `pid`.
    pub(super) fn move_window_of(&mut self, pid: Pid, name: String) -> Result<Answer> {
        let process = Process::find(pid);
        let pane = process
            .as_ref()
            .and_then(|process| self.terminals.led_by(process.session));
        let (Some(process), Some(id)) = (process, pane) else {
            return Ok(Answer::NotInPane);
        };
        let terminal = &self.terminals[id];
        let is_persons = terminal.setting().job == process.group
            && terminal
                .enters()
                .next_back()
                .is_none_or(|enter| enter.author == Author::Person);
        let window = self
            .windows
            .iter()
            .rfind(|window| window.view().viewpoint().focus(&self.workspace) == Some(id));
        let Some(window) = window.filter(|_| is_persons) else {
            let error = Error::new(
                Code::PermissionDenied,
                "a process inside a workspace cannot attach, \
                 and only the person's own command moves their window",
            );
            return Err(error.resolve(format!(
                "Type it in the pane that has the focus, or use `:workspace {name}`."
            )));
        };
        let target = Target::in_window(id, window.id());
        self.terminals[id].excuse_running_command();
        let actor = Actor::Script(Caller {
            agent: AgentId {
                name: Default::default(),
                origin: Origin::Terminal(id),
            },
            runs_in: Some(id),
        });
        let command = Command::Workspace {
            which: WorkspaceChoice::Named(name.clone()),
            folder: None,
        };
        let permit = self
            .authorize(&actor, command, target, None)
            .map_err(Failure::from)?;
        self.execute(permit, &actor, target)?;
        Ok(Answer::Closed(format!("the window is in workspace {name}")))
    }

    fn send_window(
        &mut self,
        target: Target,
        to: String,
        folder: PathBuf,
        spot: Option<Spot>,
    ) -> Done {
        let window = self.window(target)?.id();
        let folder = folder.into();
        let came_from = Some(self.home.name.clone());
        let carried = CarriedState {
            spot,
            came_from,
            ..self.window(target)?.pack()
        };
        self.let_go(
            window,
            Answer::Moved(Move {
                to,
                folder,
                carried,
            }),
        );
        Ok(())
    }

    /// Lets go of a window as this workspace ends: to the one that it came from, if there is one.
    pub(super) fn send_back(&mut self, id: WindowId) {
        let name: String = self.home.name.clone();
        let back: Option<Move> = self.windows.get_mut(id).and_then(|window| {
            Some(Move {
                to: window.came_from()?.to_owned(),
                folder: Default::default(),
                carried: CarriedState {
                    ended: Some(name.clone()),
                    ..window.pack()
                },
            })
        });
        let closed = || Answer::Closed(format!("workspace {name} ended"));
        self.let_go(id, back.map_or_else(closed, Answer::Moved));
    }

    /// Finishes the move of a window that has come from another workspace.
    pub(super) fn unpack(&mut self, window: WindowId, carried: &CarriedState) {
        let Some(terminal) = self.windows.viewpoint().focus(&self.workspace) else {
            return;
        };
        if let Some(spot) = carried.spot.clone() {
            let workspace = self.home.name.clone();
            let _ = self.visit(
                Place { workspace, spot },
                Target::in_window(terminal, window),
            );
        }
        if let (Some(host), Some(BACK)) = (&carried.host, carried.came_from.as_deref()) {
            let keys: String = Keymap::new(&self.config).keys_for("workspace last");
            self.windows
                .notices()
                .tell(format!("this is {host}; {keys} goes back"));
        }
        if let Some(ended) = &carried.ended {
            self.windows
                .notices()
                .tell(format!("workspace {ended} ended"));
        }
        if let Some(FailedMove { workspace, why }) = &carried.failed_move {
            self.neighbours.doubt(workspace);
            self.windows.notices().complain(why);
        }
    }
}
