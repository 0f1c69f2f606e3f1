//! Where one window is in the workspace: its tab, and its focus in each tab.

use serde::{Deserialize, Serialize};

use super::command::{PaneChoice, TabChoice};
use super::{Arrangement, Tab, TabId, Workspace};
use crate::protocol::TerminalId;

/// What a window has been to. Tabs and panes that have gone since are passed over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Viewpoint {
    /// The latest last.
    tabs: Vec<TabId>,
    panes: Vec<TerminalId>,
    /// A popup that this window does not show until it next goes somewhere.
    set_aside: Option<TerminalId>,
}

impl Viewpoint {
    /// The tabs, the latest first, and then those never visited.
    fn tabs_by_recency<'a>(&self, workspace: &'a Workspace) -> impl Iterator<Item = &'a Tab> {
        let find = |id: &TabId| workspace.tabs().iter().find(|tab| tab.id() == *id);
        let unvisited = workspace
            .tabs()
            .iter()
            .filter(|tab| !self.tabs.contains(&tab.id()));
        self.tabs.iter().rev().filter_map(find).chain(unvisited)
    }

    /// A tab's panes, the latest first, and then those never visited.
    fn panes_by_recency<'a>(&'a self, tab: &'a Tab) -> impl Iterator<Item = TerminalId> {
        let visited = self
            .panes
            .iter()
            .rev()
            .filter(|id| tab.panes().contains(id));
        let unvisited = tab.panes().iter().filter(|id| !self.panes.contains(id));
        visited.chain(unvisited).copied()
    }

    pub fn tab<'a>(&self, workspace: &'a Workspace) -> Option<&'a Tab> {
        self.tabs_by_recency(workspace).next()
    }

    pub fn popup_in(&self, tab: &Tab) -> Option<TerminalId> {
        tab.popup().filter(|&popup| Some(popup) != self.set_aside)
    }

    /// Hides the popup that covers a pane, and says whether there is one.
    pub fn set_popup_aside(&mut self, id: TerminalId, workspace: &Workspace) -> bool {
        self.set_aside = workspace
            .tab_of(id)
            .and_then(Tab::popup)
            .filter(|&popup| popup != id);
        self.set_aside.is_some()
    }

    pub fn focus_in(&self, tab: &Tab) -> TerminalId {
        self.popup_in(tab).unwrap_or_else(|| self.pane_in(tab))
    }

    /// The pane that has the focus when there is no popup.
    pub fn pane_in(&self, tab: &Tab) -> TerminalId {
        let latest = || self.panes_by_recency(tab).next();
        tab.zoomed().or_else(latest).expect("a tab has a pane")
    }

    pub fn focus(&self, workspace: &Workspace) -> Option<TerminalId> {
        self.tab(workspace).map(|tab| self.focus_in(tab))
    }

    pub fn shows(&self, id: TerminalId, workspace: &Workspace) -> bool {
        self.tab(workspace)
            .is_some_and(|tab| tab.shown().any(|shown| shown == id))
    }

    pub fn arrangement(&self, workspace: &Workspace) -> Arrangement {
        let mut arrangement = self
            .tab(workspace)
            .map(Tab::arrangement)
            .unwrap_or_default();
        arrangement
            .panes
            .retain(|(id, _)| Some(*id) != self.set_aside);
        arrangement
    }

    /// Shows and focuses a terminal. Says whether it has a pane.
    pub fn go_to(&mut self, id: TerminalId, workspace: &mut Workspace) -> bool {
        let from = self.focus(workspace);
        let Some(tab) = workspace.tab_of_mut(id) else {
            return false;
        };
        tab.reveal(id);
        self.set_aside = None;
        for pane in from.into_iter().chain([id]) {
            self.visit(pane, workspace);
        }
        true
    }

    /// Gives a terminal the focus of its own tab, and stays in the tab that is shown.
    pub fn prefer(&mut self, id: TerminalId, workspace: &mut Workspace) {
        let Some(tab) = workspace.tab_of_mut(id) else {
            return;
        };
        tab.reveal(id);
        let old = self.pane_in(tab);
        self.panes.retain(|&known| known != id && known != old);
        self.panes.push(old);
        if old != id {
            self.panes.push(id);
        }
    }

    /// Stays where it has come to by default, so that a new order of tabs or panes does not move it.
    pub fn settle(&mut self, workspace: &Workspace) {
        if let Some(tab) = self.tab(workspace) {
            self.visit(self.pane_in(tab), workspace);
        }
    }

    fn visit(&mut self, id: TerminalId, workspace: &Workspace) {
        let Some(tab) = workspace.tab_of(id).map(Tab::id) else {
            return;
        };
        let exists = |id: TabId| workspace.tabs().iter().any(|tab| tab.id() == id);
        self.tabs.retain(|&known| known != tab && exists(known));
        self.tabs.push(tab);
        self.panes
            .retain(|&known| known != id && workspace.tab_of(known).is_some());
        self.panes.push(id);
    }

    /// The pane that has the focus in the chosen tab.
    pub fn find_tab(&self, choice: TabChoice, workspace: &Workspace) -> Option<TerminalId> {
        let tabs = workspace.tabs();
        let tab = match choice {
            TabChoice::Step(step) => {
                let current = self.tab(workspace)?.id();
                let index = tabs.iter().position(|tab| tab.id() == current)?;
                tabs.get(step.from(index, tabs.len()))
            }
            TabChoice::Last => self.tabs_by_recency(workspace).nth(1),
            // Tabs count from 1, but a tmux user's first tab is 0.
            TabChoice::Number(0) => tabs.first(),
            TabChoice::Number(number) => tabs.iter().find(|tab| tab.number() == number),
        };
        tab.map(|tab| self.focus_in(tab))
    }

    pub fn find_pane(
        &self,
        choice: PaneChoice,
        from: TerminalId,
        workspace: &Workspace,
    ) -> Option<TerminalId> {
        let tab = workspace.tab_of(from)?;
        match choice {
            PaneChoice::Step(step) => Some(tab.beside(from, step)),
            PaneChoice::Last => self.panes_by_recency(tab).find(|&id| id != from),
            PaneChoice::Id(id) => Some(id),
            PaneChoice::Toward(direction) => {
                let neighbours = tab.neighbours(from, direction);
                let latest = self
                    .panes_by_recency(tab)
                    .find(|id| neighbours.contains(id));
                latest.or(Some(from))
            }
        }
    }
}
