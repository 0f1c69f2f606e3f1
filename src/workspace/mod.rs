//! Tabs and their panes, where each window is among them, and the commands that the person gives.
//! It does no I/O.

pub mod bindings;
pub mod command;
mod layout;
mod tab;
mod tmux_names;
mod viewpoint;

pub use layout::{Arrangement, Axis, Cut, Direction, Divider, Layout, Length, Preset};
pub use tab::{Tab, TabId};
pub use viewpoint::Viewpoint;

use crate::geometry::Size;
use crate::protocol::TerminalId;

#[derive(Default)]
pub struct Workspace {
    /// In order of number.
    tabs: Vec<Tab>,
    tabs_made: u64,
}

impl Workspace {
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
        let mut index = 0;
        while self
            .tabs
            .get(index)
            .is_some_and(|tab| usize::from(tab.number()) == index + 1)
        {
            index += 1;
        }
        self.tabs_made += 1;
        self.tabs.insert(
            index,
            Tab::new(TabId(self.tabs_made), index as u16 + 1, id, size),
        );
    }

    /// Takes a pane away, and its tab if it was the last there.
    pub fn remove(&mut self, id: TerminalId) {
        self.tabs.retain(|tab| tab.terminals() != [id]);
        if let Some(tab) = self.tab_of_mut(id) {
            tab.remove(id);
        }
    }

    /// Moves the pane `id` to below `beside`.
    pub fn join_pane(&mut self, id: TerminalId, beside: TerminalId) -> Result<(), &'static str> {
        let cut = Cut {
            side: Direction::Down,
            length: None,
        };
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
