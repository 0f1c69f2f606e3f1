//! Tabs and their panes, where each window is among them, and the commands that the person gives.
//! It does no I/O.

pub mod bindings;
pub mod command;
mod frame;
mod layout;
mod tab;
pub mod tmux_names;
mod viewpoint;

use serde::{Deserialize, Serialize};

pub use frame::Frame;
pub use layout::{Arrangement, Axis, Cut, Direction, Divider, Layout, Length, Preset};
pub use tab::{Tab, TabId};
pub use viewpoint::Viewpoint;

use crate::geometry::Size;
use crate::protocol::TerminalId;
use crate::protocol::outline::Keep;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workspace {
    /// In order of number.
    tabs: Vec<Tab>,
    tabs_made: u64,
    first_number: u16,
    keep: Keep,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            tabs: Vec::new(),
            tabs_made: 0,
            first_number: 1,
            keep: Keep::Never,
        }
    }
}

impl Workspace {
    /// The lowest number that a new tab takes.
    pub fn first_number(&self) -> u16 {
        self.first_number
    }

    pub fn set_first_number(&mut self, number: u16) {
        self.first_number = number;
    }

    pub fn set_keep(&mut self, keep: Keep) {
        self.keep = keep;
    }

    /// When a pane stays that has no rule of its own. A popup never does.
    pub fn keep_for(&self, id: TerminalId) -> Keep {
        match self.tab_of(id) {
            Some(tab) if tab.popup() != Some(id) => tab.keep().unwrap_or(self.keep),
            _ => Keep::Never,
        }
    }

    pub fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    pub fn tabs_mut(&mut self) -> &mut [Tab] {
        &mut self.tabs
    }

    pub fn tab_of(&self, id: TerminalId) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.has(id))
    }

    pub fn tab_of_mut(&mut self, id: TerminalId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.has(id))
    }

    /// Adds a tab for a window of this size. It takes the lowest free number.
    pub fn add_tab(&mut self, id: TerminalId, size: Size) {
        let mut number = self.first_number;
        for tab in &self.tabs {
            if tab.number() == number {
                number += 1;
            }
        }
        self.tabs_made += 1;
        self.tabs
            .push(Tab::new(TabId(self.tabs_made), number, id, size));
        self.tabs.sort_by_key(Tab::number);
    }

    /// Takes a pane away, and its tab if it was the last there.
    pub fn remove(&mut self, id: TerminalId) {
        self.tabs.retain(|tab| tab.terminals() != [id]);
        if let Some(tab) = self.tab_of_mut(id) {
            tab.remove(id);
        }
    }

    /// Moves the pane `id` to `beside` another.
    pub fn join_pane(
        &mut self,
        id: TerminalId,
        beside: TerminalId,
        cut: Cut,
    ) -> Result<(), &'static str> {
        if id == beside {
            return Err("a pane cannot join itself");
        }
        let tab = self.tab_of(beside);
        tab.and_then(|tab| tab.room_for(beside, cut, id))
            .ok_or("this pane is too small to split")?;
        self.remove(id);
        if let Some(tab) = self.tab_of_mut(beside) {
            tab.split(beside, cut, id);
        }
        Ok(())
    }

    /// Gives the tab numbered `old` the number `new`, and any that had that the old one.
    pub fn move_tab(&mut self, old: u16, new: u16) {
        for tab in &mut self.tabs {
            if tab.number() == old {
                tab.set_number(new);
            } else if tab.number() == new {
                tab.set_number(old);
            }
        }
        self.tabs.sort_by_key(Tab::number);
    }

    /// Moves a pane that shares its tab to a tab of its own.
    pub fn break_pane(&mut self, id: TerminalId) {
        let shared = self.tab_of(id).filter(|tab| tab.panes().len() > 1);
        if let Some(size) = shared.map(Tab::size) {
            self.remove(id);
            self.add_tab(id, size);
        }
    }
}
