//! Gives tabs the size of their windows. A resize drops a hold, so a tab that has one keeps its size
//! until that is over, unless the person has resized the window itself.

use super::Server;
use crate::geometry::Size;
use crate::guard::WindowId;
use crate::protocol::TerminalId;
use crate::windows::Window;
use crate::workspace::{Tab, TabId};

/// What is done to a tab with a hold in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held {
    Spare,
    Resize,
}

impl Server {
    /// Gives the tab that a window shows that window's size.
    pub(super) fn fit_current_tab_to(&mut self, id: WindowId) {
        let Some(window) = self.windows.get(id) else {
            return;
        };
        let (own, size) = (self.tab_in(window), window.tab_size());
        if self.fit(|tab| Some(tab) == own, size, Held::Spare) {
            self.lay_out();
        }
    }

    /// Gives a window's size to its own tab, and to those that no window shows.
    pub(super) fn fit_tabs_to(&mut self, id: WindowId, held: Held) {
        let Some(window) = self.windows.get(id) else {
            return;
        };
        let (own, size) = (self.tab_in(window), window.tab_size());
        let shown: Vec<TabId> = self
            .windows
            .iter()
            .filter_map(|each| self.tab_in(each))
            .collect();
        self.fit(|tab| Some(tab) == own || !shown.contains(&tab), size, held);
        self.lay_out();
    }

    /// Gives tabs that had the size of a window that has left the size of an `heir` that stays.
    pub(super) fn take_back_tabs(&mut self, left: Size, heir: WindowId) {
        if self.windows.iter().all(|window| window.tab_size() != left) {
            self.fit_tabs_to(heir, Held::Spare);
        }
    }

    /// Catches up on a tab whose hold is over.
    pub(super) fn fit_spared_tabs(&mut self) {
        if self.spared.iter().any(|&id| !self.guard.is_reserved(id)) {
            self.spared.clear();
            if let Some(last_used) = self.windows.iter().last().map(Window::id) {
                self.fit_tabs_to(last_used, Held::Spare);
            }
        }
    }

    fn tab_in(&self, window: &Window) -> Option<TabId> {
        window.view().viewpoint().tab(&self.workspace).map(Tab::id)
    }

    /// Says whether any tab changed.
    fn fit(&mut self, is_wanted: impl Fn(TabId) -> bool, size: Size, held: Held) -> bool {
        let mut has_changed = false;
        for tab in self.workspace.tabs_mut() {
            if !is_wanted(tab.id()) || tab.size() == size {
                continue;
            }
            let is_held = |id: &TerminalId| held == Held::Spare && self.guard.is_reserved(*id);
            match tab.terminals().into_iter().find(is_held) {
                Some(id) => _ = self.spared.insert(id),
                None => has_changed |= tab.set_size(size),
            }
        }
        has_changed
    }
}
