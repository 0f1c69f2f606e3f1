//! A window's copy modes: entering and leaving them, their keys, and the searches that they wait
//! for.

use super::copy::{CopyMode, Found, Outcome, Search};
use super::{Action, Terms, View};
use crate::keys::KeyEvent;
use crate::protocol::TerminalId;
use crate::workspace::Workspace;

impl View {
    /// Enters copy mode where the view is, as a command does.
    pub fn enter_copy_mode(
        &mut self,
        id: TerminalId,
        workspace: &Workspace,
        terms: &dyn Terms,
    ) -> Option<&mut CopyMode> {
        let copy: &mut CopyMode = self.still_view(id, workspace, terms)?;
        copy.enter();
        Some(copy)
    }

    /// The terminal's view, held still from now on. That takes no keys from its program.
    pub(super) fn still_view(
        &mut self,
        id: TerminalId,
        workspace: &Workspace,
        terms: &dyn Terms,
    ) -> Option<&mut CopyMode> {
        let area = self.viewpoint.arrangement(workspace).area_of(id)?;
        let term = terms.term(id)?;
        self.dirty = true;
        let copy = self.copies.entry(id);
        Some(copy.or_insert_with(|| CopyMode::new(term, area.body().size())))
    }

    pub fn leave_copy_mode(&mut self, id: TerminalId) {
        self.dirty |= self.copies.remove(&id).is_some();
        self.pointer.stop_selecting(id);
    }

    /// A key for the terminal, or for its copy mode.
    pub fn terminal_key(&mut self, id: TerminalId, event: KeyEvent) -> Option<Action> {
        let Some(copy) = self.copies.get_mut(&id).filter(|copy| copy.takes_keys()) else {
            self.leave_copy_mode(id);
            return Some(Action::Key(id, event));
        };
        let outcome = copy.press(event.meaning());
        self.follow_copy_mode(id, outcome)
    }

    /// The searches that should start now. Each must come back to `finish_search`.
    pub fn take_searches(&mut self) -> Vec<(TerminalId, Search)> {
        let mut searches: Vec<(TerminalId, Search)> = Vec::new();
        for (id, copy) in &mut self.copies {
            while let Some(search) = copy.take_search() {
                self.searches_running += usize::from(search.holds_input());
                searches.push((*id, search));
            }
        }
        searches
    }

    /// Nothing was `found` if the search failed.
    pub fn finish_search(&mut self, id: TerminalId, found: Option<Found>) -> Option<Action> {
        if found.as_ref().is_none_or(Found::held_input) {
            self.searches_running = self.searches_running.saturating_sub(1);
        }
        let copy = self.copies.get_mut(&id)?;
        let outcome = found.map_or(Outcome::Leave, |found| copy.finish_search(found));
        self.follow_copy_mode(id, outcome)
    }

    /// Whether input should wait for a search, since what it means depends on where that ends.
    pub fn awaits_search(&self) -> bool {
        self.searches_running > 0 && self.copies.values().any(|copy| copy.query().is_none())
    }

    fn follow_copy_mode(&mut self, id: TerminalId, outcome: Outcome) -> Option<Action> {
        self.dirty = true;
        if !matches!(
            outcome,
            Outcome::Stay | Outcome::NothingToLabel { leaves: false }
        ) {
            self.leave_copy_mode(id);
        }
        match outcome {
            Outcome::Stay | Outcome::Leave => None,
            Outcome::CopyAndLeave(text) => Some(Action::Copy(text)),
            Outcome::NothingToLabel { .. } => Some(Action::Mistake(
                "this pane shows no URL, path or hash".into(),
            )),
        }
    }

    /// Labels what can be copied from a terminal's view. The search for that is left to
    /// `take_searches`.
    pub fn quick_select(&mut self, id: TerminalId, workspace: &Workspace, terms: &dyn Terms) {
        let was_in_copy_mode: bool = self.copies.contains_key(&id);
        if let Some(copy) = self.still_view(id, workspace, terms) {
            copy.quick_select(was_in_copy_mode);
        }
    }
}
