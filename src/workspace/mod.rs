//! Tabs, their panes and the focus, and the commands that the person gives. It does no I/O.

pub mod bindings;
pub mod command;
mod layout;

use clap::ValueEnum;
pub use layout::{Arrangement, Axis, Direction, Divider, Layout, Preset};

use crate::geometry::{Area, Point, Size};
use crate::protocol::TerminalId;
use command::{PaneChoice, Step, TabChoice};

#[derive(Debug)]
pub struct Tab {
    /// From 1. A tab keeps its number, and a new tab takes the lowest free one.
    pub number: u16,
    pub name: Option<String>,
    pub layout: Layout,
    pub zoomed: bool,
    /// Its panes, the most recently focused last.
    recency: Vec<TerminalId>,
    presets_tried: usize,
}

impl Tab {
    pub fn focus(&self) -> TerminalId {
        self.recency[self.recency.len() - 1]
    }

    pub fn has(&self, id: TerminalId) -> bool {
        self.recency.contains(&id)
    }

    fn beside_focus(&self, step: Step) -> TerminalId {
        let ids = self.layout.ids();
        ids[step.from(
            ids.iter().position(|&id| id == self.focus()).unwrap_or(0),
            ids.len(),
        )]
    }
}

pub struct Workspace {
    tabs: Vec<Tab>,
    /// Tab numbers, the current one last.
    recency: Vec<u16>,
    /// The size of the window that was last used.
    pub size: Size,
}

impl Workspace {
    pub fn new(size: Size) -> Self {
        Self {
            tabs: Vec::new(),
            recency: Vec::new(),
            size,
        }
    }

    pub fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    fn index(&self) -> Option<usize> {
        self.tabs
            .iter()
            .position(|tab| Some(&tab.number) == self.recency.last())
    }

    pub fn current(&self) -> Option<&Tab> {
        self.tabs.get(self.index()?)
    }

    fn current_mut(&mut self) -> Option<&mut Tab> {
        self.index().map(|index| &mut self.tabs[index])
    }

    pub fn focus(&self) -> Option<TerminalId> {
        self.current().map(Tab::focus)
    }

    /// All of the window but the status bar.
    pub fn area(&self) -> Area {
        Area {
            left: 0,
            top: 0,
            width: self.size.columns,
            height: self.size.rows.saturating_sub(1),
        }
    }

    /// The panes that `tab` shows.
    pub fn arrange(&self, tab: &Tab) -> Arrangement {
        if tab.zoomed {
            Layout::Pane(tab.focus()).arrange(self.area())
        } else {
            tab.layout.arrange(self.area())
        }
    }

    pub fn visible(&self) -> Arrangement {
        self.current()
            .map(|tab| self.arrange(tab))
            .unwrap_or_default()
    }

    pub fn is_visible(&self, id: TerminalId) -> bool {
        self.current().is_some_and(|tab| {
            if tab.zoomed {
                tab.focus() == id
            } else {
                tab.has(id)
            }
        })
    }

    /// Adds a tab behind the current one.
    pub fn add_tab(&mut self, id: TerminalId) {
        let index =
            (0..self.tabs.len()).find(|&index| usize::from(self.tabs[index].number) != index + 1);
        let index = index.unwrap_or(self.tabs.len());
        let number = index as u16 + 1;
        let tab = Tab {
            number,
            name: None,
            layout: Layout::Pane(id),
            zoomed: false,
            recency: vec![id],
            presets_tried: 0,
        };
        self.tabs.insert(index, tab);
        self.recency.insert(0, number);
    }

    /// The area that `split` would give a new pane.
    pub fn room_for(&self, axis: Axis, new: TerminalId) -> Option<Area> {
        let tab = self.current()?;
        let mut layout = tab.layout.clone();
        layout
            .arrange(self.area())
            .area_of(tab.focus())
            .filter(|&area| axis.can_split(area))?;
        layout.add_beside(tab.focus(), axis, new);
        layout.arrange(self.area()).area_of(new)
    }

    /// Adds a pane beside the focused one, which keeps the focus.
    pub fn split(&mut self, axis: Axis, new: TerminalId) {
        if let Some(tab) = self.current_mut() {
            tab.layout.add_beside(tab.focus(), axis, new);
            tab.recency.insert(0, new);
            tab.zoomed = false;
        }
    }

    pub fn remove(&mut self, id: TerminalId) {
        let Some(index) = self.tabs.iter().position(|tab| tab.has(id)) else {
            return;
        };
        let tab = &mut self.tabs[index];
        if let Some(layout) = tab.layout.without(id) {
            tab.zoomed &= tab.focus() != id && tab.recency.len() > 2;
            tab.layout = layout;
            tab.recency.retain(|&pane| pane != id);
        } else {
            let number = self.tabs.remove(index).number;
            self.recency.retain(|&tab| tab != number);
        }
    }

    /// Shows and focuses a terminal. Says whether it has a pane.
    pub fn go_to(&mut self, id: TerminalId) -> bool {
        let Some(tab) = self.tabs.iter_mut().find(|tab| tab.has(id)) else {
            return false;
        };
        tab.zoomed &= tab.focus() == id;
        tab.recency.sort_by_key(|&pane| pane == id);
        self.recency.sort_by_key(|&number| number == tab.number);
        true
    }

    pub fn find_tab(&self, choice: TabChoice) -> Option<&Tab> {
        let numbered = |number: u16| self.tabs.iter().find(|tab| tab.number == number);
        match choice {
            TabChoice::Step(step) => self.tabs.get(step.from(self.index()?, self.tabs.len())),
            TabChoice::Last => numbered(*self.recency.iter().nth_back(1)?),
            // Tabs count from 1, but a tmux user's first tab is 0.
            TabChoice::Number(0) => self.tabs.first(),
            TabChoice::Number(number) => numbered(number),
        }
    }

    pub fn find_pane(&self, choice: PaneChoice) -> Option<TerminalId> {
        let tab = self.current()?;
        match choice {
            PaneChoice::Step(step) => Some(tab.beside_focus(step)),
            PaneChoice::Last => tab.recency.iter().nth_back(1).copied(),
            PaneChoice::Id(id) => Some(id),
            PaneChoice::Toward(direction) => {
                let neighbours = tab
                    .layout
                    .arrange(self.area())
                    .neighbours(tab.focus(), direction);
                tab.recency
                    .iter()
                    .rfind(|id| neighbours.contains(id))
                    .copied()
                    .or(Some(tab.focus()))
            }
        }
    }

    fn change_layout(&mut self, change: impl FnOnce(&mut Tab, Area)) {
        let area = self.area();
        if let Some(tab) = self.current_mut() {
            tab.zoomed = false;
            change(tab, area);
        }
    }

    pub fn resize(&mut self, direction: Direction, cells: u16) {
        self.change_layout(|tab, area| tab.layout.resize(area, tab.focus(), direction, cells));
    }

    pub fn drag(&mut self, divider: &Divider, to: Point) {
        self.change_layout(|tab, area| tab.layout.move_divider(area, divider, to));
    }

    pub fn swap(&mut self, step: Step) {
        self.change_layout(|tab, _| tab.layout.swap(tab.focus(), tab.beside_focus(step)));
    }

    /// Applies a preset or, given none, the next in turn.
    pub fn apply_preset(&mut self, preset: Option<Preset>) {
        self.change_layout(|tab, _| {
            let all = Preset::value_variants();
            tab.layout = tab
                .layout
                .preset(preset.unwrap_or(all[tab.presets_tried % all.len()]));
            tab.presets_tried += 1;
        });
    }

    pub fn toggle_zoom(&mut self) {
        if let Some(tab) = self.current_mut() {
            tab.zoomed = !tab.zoomed && tab.recency.len() > 1;
        }
    }

    pub fn break_pane(&mut self) {
        if let Some(id) = self
            .current()
            .filter(|tab| tab.recency.len() > 1)
            .map(Tab::focus)
        {
            self.remove(id);
            self.add_tab(id);
            self.go_to(id);
        }
    }

    pub fn rename_tab(&mut self, name: Option<String>) {
        if let Some(tab) = self.current_mut() {
            tab.name = name;
        }
    }
}
