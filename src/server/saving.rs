//! Joins saving and restoring to the running workspace.

use std::time::Instant;

use super::restart::Busy;
use super::{Server, Shared, aside};
use crate::geometry::Size;
use crate::guard::Opening;
use crate::persist::{Blueprint, Commands, Live, Saver, Write};
use crate::protocol::outline::Keep;
use crate::protocol::{Result, TerminalId};
use crate::terminals::Terminal;
use crate::text;
use crate::ui::facts::Offered;
use crate::windows::disarm;

async fn write(shared: Shared, mut write: Write, _: Busy) {
    let (outcome, write) = aside::run(move || (write.run(), write)).await;
    shared.with(|server| {
        if let Some(error) = server.saver.finish_write(write, outcome, Instant::now()) {
            server.warn(format!("this workspace cannot be saved: {error}"));
        }
    });
}

impl Server {
    pub(super) fn with_saver<T>(&mut self, work: impl FnOnce(&mut Saver, &mut Live<'_>) -> T) -> T {
        let mut live = Live {
            workspace: &self.workspace,
            terminals: &mut self.terminals,
            guard: &self.guard,
            offers: &self.offers,
            folder: &self.folder,
            viewpoint: self.windows.viewpoint(),
            save_history: self.config.save_history,
            variables: self.launcher.variables(),
            last_key: self.windows.last_use(),
        };
        work(&mut self.saver, &mut live)
    }

    pub(super) fn save_if_due(&mut self, now: Instant) {
        if self.has_ended || self.saver.deadline().is_none_or(|due| due > now) {
            return;
        }
        for id in Vec::from_iter(self.terminals.with_panes().map(Terminal::id)) {
            self.type_offer(id, now);
        }
        if let Some(due) = self.with_saver(|saver, live| saver.save(live, now)) {
            tokio::task::spawn_local(write(self.shared(), due, self.handover.busy()));
        }
        // What the saver has seen each pane run is to outlast a crash.
        self.handover.record_now();
        // News of a crash is not to be covered.
        let is_free: bool = self.windows.notices().pinned().is_none();
        if self.guard.has_window() && is_free && self.handover.finds_new_build() {
            self.windows
                .notices()
                .mention("a new keyward is installed; :restart takes it up and ends no program");
        }
        // The saver has looked up each pane's program and folder, which titles show.
        self.windows.redraw();
    }

    pub(super) fn type_offer(&mut self, id: TerminalId, now: Instant) {
        if let Some(notice) =
            self.offers
                .type_if_ready(&mut self.terminals[id], &mut self.guard, now)
        {
            self.remember(&notice);
            self.windows.notices().mention(disarm(&notice));
        }
    }

    pub(super) fn offered(&self) -> Vec<Offered> {
        let offered = |terminal: &Terminal| {
            Some(Offered {
                terminal: terminal.id(),
                folder: text::visible(&terminal.folder().to_string_lossy()),
                line: self.offers.line_for(terminal.id(), &self.guard)?,
            })
        };
        self.terminals.with_panes().filter_map(offered).collect()
    }

    pub(super) fn enter_offers(&mut self, ids: &[TerminalId]) {
        for &id in ids {
            if self.offers.accept(id) && self.terminals.get(id).is_some() {
                self.type_offer(id, Instant::now());
            }
        }
    }

    /// Opens every pane that can be opened, and says what could not be as planned.
    pub(super) fn build(
        &mut self,
        blueprint: &Blueprint,
        commands: Commands,
        size: Size,
    ) -> Result<Vec<String>> {
        let folder = self.folder.clone();
        for variable in &blueprint.variables {
            self.launcher.set_variable(variable.clone());
        }
        let mut start = |launch, size| self.start_terminal(launch, size, Opening::default());
        let built = blueprint.build(commands, &folder, size, &mut start)?;
        let mut focused: Vec<TerminalId> = Vec::new();
        for pane in built.panes {
            self.guard.set_private(pane.id, pane.plan.is_private);
            self.guard.set_confirms(pane.id, pane.plan.confirms);
            self.terminals[pane.id].rename(pane.plan.name.clone());
            if !self.terminals[pane.id].launched_as().is_empty() {
                self.terminals[pane.id].set_keep(Some(Keep::Failed));
            }
            if let Some(offer) = pane.offer {
                self.offers.add(pane.id, offer, commands);
            }
            if let Some(history) = &pane.plan.history {
                self.terminals[pane.id].show_history(history);
            }
            if pane.plan.has_focus {
                focused.push(pane.id);
            }
        }
        for (plan, layout) in built.tabs {
            let ids: Vec<TerminalId> = layout.ids();
            let focus: TerminalId = *ids
                .iter()
                .find(|id| focused.contains(id))
                .unwrap_or(&ids[0]);
            self.workspace.add_tab(focus, size);
            let Some(tab) = self.workspace.tab_of_mut(focus) else {
                continue;
            };
            tab.fill(layout);
            tab.rename(plan.name.clone());
            if plan.is_zoomed {
                tab.toggle_zoom(focus);
            }
            let given: u16 = tab.number();
            self.workspace.move_tab(given, plan.number.unwrap_or(given));
            self.windows.prefer(None, focus, &mut self.workspace);
            if plan.has_focus {
                self.windows.go_to(None, focus, &mut self.workspace);
            }
        }
        if commands == Commands::Type && self.offered().len() > 1 {
            self.windows
                .notices()
                .mention("restored commands wait for Enter; :resume lists them and runs them all");
        }
        self.lay_out();
        Ok(built.notices)
    }
}
