//! Describes the workspace to the stand-in for tmux.

use crate::geometry::Area;
use crate::guard::{Audience, Guard};
use crate::mask;
use crate::protocol::outline::{self, Job, Life, Pane, Recency, Screen};
use crate::protocol::{AgentId, TerminalId};
use crate::term::Mode;
use crate::terminals::{Terminal, Terminals};
use crate::workspace::command::{PaneChoice, TabChoice};
use crate::workspace::{Tab, Viewpoint, Workspace};

/// A workspace, as one caller may know it.
pub struct Outliner<'a> {
    pub workspace: &'a Workspace,
    pub viewpoint: &'a Viewpoint,
    pub terminals: &'a Terminals,
    pub guard: &'a Guard,
    /// `None` if the caller has gone.
    pub agent: Option<AgentId>,
}

pub fn job_in(terminal: &Terminal, guard: &Guard) -> Option<Job> {
    let disclosure = guard.disclose(Audience::Disk, terminal.id())?;
    Some(Job {
        program: disclosure.text(terminal.program()),
        folder: disclosure.text(&terminal.folder().to_string_lossy()),
        tty: terminal.tty_name(),
    })
}

fn recency<T: PartialEq>(own: T, current: Option<T>, last: Option<T>) -> Recency {
    let own = Some(own);
    if own == current {
        Recency::Current
    } else if own == last {
        Recency::Last
    } else {
        Recency::Earlier
    }
}

impl Outliner<'_> {
    pub fn tabs(&self) -> Vec<outline::Tab> {
        let viewpoint = self.viewpoint;
        let current_tab = viewpoint.tab(self.workspace).map(Tab::id);
        let last_focus = viewpoint.find_tab(TabChoice::Last, self.workspace);
        let last_tab = last_focus
            .and_then(|id| self.workspace.tab_of(id))
            .map(Tab::id);
        let tabs = self
            .workspace
            .tabs()
            .iter()
            .map(|tab| self.outline_tab(tab, recency(tab.id(), current_tab, last_tab)));
        tabs.filter(|tab| !tab.panes.is_empty()).collect()
    }

    fn outline_tab(&self, tab: &Tab, own_recency: Recency) -> outline::Tab {
        let viewpoint = self.viewpoint;
        let focus = viewpoint.pane_in(tab);
        let last_pane = viewpoint.find_pane(PaneChoice::Last, focus, self.workspace);
        let mut panes = Vec::new();
        for (id, area) in tab.layout().arrange(tab.area()).panes {
            if !self.guard.is_private(id) {
                let recency = recency(id, Some(focus), last_pane);
                panes.push(self.outline_pane(id, area, recency));
            }
        }
        outline::Tab {
            id: tab.id().into(),
            number: tab.number(),
            name: tab.name().map(mask::apply),
            size: tab.area().body().size(),
            recency: own_recency,
            is_zoomed: tab.zoomed().is_some(),
            popup: tab.popup().filter(|id| !self.guard.is_private(*id)),
            panes,
        }
    }

    fn outline_pane(&self, id: TerminalId, area: Area, recency: Recency) -> Pane {
        let terminal = &self.terminals[id];
        let reading = self
            .agent
            .as_ref()
            .and_then(|agent| self.guard.disclose(Audience::Script(agent), id));
        let own_title = reading
            .map(|disclosure| terminal.title(disclosure))
            .filter(|title| !title.is_empty());
        Pane {
            id,
            // In tmux the row above a pane is a border, and the top panes have none.
            area: Area {
                top: area.top,
                ..area.body()
            },
            recency,
            title: terminal.name().map(mask::apply).or(own_title),
            keep: terminal
                .keep()
                .unwrap_or_else(|| self.workspace.keep_for(id)),
            life: match terminal.exit() {
                Some(exit) => Life::Exited { code: exit.code },
                None => Life::Running {
                    pid: terminal.child().unwrap_or_default(),
                },
            },
            screen: reading.map(|_| Screen {
                cursor: terminal.cursor(),
                is_alternate: terminal.is_alternate(),
                has_application_cursor: terminal.modes().has(Mode::APP_CURSOR),
                takes_pastes: terminal.modes().has(Mode::PASTE),
                history_lines: terminal.history_lines().count() as u64,
            }),
        }
    }
}
