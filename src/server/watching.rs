//! Joins the guard to the person's windows, on this workspace and on others.

use std::time::Instant;

use super::commands::{Done, Failure, Target};
use super::{Server, facts};
use crate::guard::WindowId;
use crate::links::Message;
use crate::protocol::board::{Place, Spot};
use crate::ui::facts::{Hold, Sighted};

impl Server {
    /// Tells the other workspaces whether the person is here, and those where they are of the holds.
    pub(super) fn keep_watchers_told(&mut self, have_holds_changed: bool, now: Instant) {
        if have_holds_changed || self.neighbours.is_asking_due(now) {
            let list_for = |link| {
                (
                    link,
                    facts::holds(&self.guard, &self.terminals, Some(link), now),
                )
            };
            let lists = self.guard.watching_links().map(list_for);
            let lists = lists
                .map(|(link, holds)| (link, holds.into_iter().map(|(_, hold)| hold).collect()));
            self.neighbours.ask_about(lists.collect(), now);
        }
        self.alarm.set_by(self.neighbours.deadline());
    }

    pub(super) fn review_presence(&mut self, now: Instant) {
        let is_moving = self.neighbours.tell_presence(self.guard.has_window(), now);
        self.guard.set_window_moving(is_moving);
    }

    /// The holds of every workspace, oldest first. A nested window is shown only this one's.
    pub(super) fn all_holds(&self, now: Instant) -> Vec<Hold> {
        let mut all = facts::holds(&self.guard, &self.terminals, None, now);
        if self.guard.has_window() {
            all.extend(self.neighbours.holds(now));
        }
        all.sort_by_key(|(since, _)| *since);
        all.into_iter().map(|(_, hold)| hold).collect()
    }

    pub(super) fn window_answered(&mut self, id: WindowId, now: Instant) {
        let Some(window) = self.windows.get_mut(id) else {
            return;
        };
        let (sighted, asked) = window.answered();
        let (drawn, is_far) = (Sighted::of(&sighted, None), window.is_far());
        if !sighted.is_empty() {
            match is_far {
                true => self
                    .guard
                    .far_window_confirmed(id.into(), &drawn, asked, now),
                false => self.guard.window_confirmed(id, &drawn, now),
            }
            // Another workspace cannot look for a drop key that waits behind a search.
            if !window.has_waiting_use() {
                self.neighbours.window_confirmed(id, &sighted, now);
            }
        }
    }

    /// Passes something on to the other workspaces, unless it comes from a nested window.
    pub(super) fn tell_neighbours(&mut self, message: Message) {
        let is_nested = self.windows.are_nested();
        self.neighbours.send(message, |_| !is_nested);
    }

    /// Tells the person, in whichever workspace they are.
    pub(super) fn mention_everywhere(&mut self, words: &str) {
        self.windows.notices().mention(words);
        self.mention_elsewhere(words);
    }

    pub(super) fn mention_elsewhere(&mut self, words: &str) {
        for link in self.guard.watching_links() {
            self.neighbours
                .send_on(link, Message::Outcome(words.to_owned()));
        }
    }

    pub(super) fn go_to_hold(&mut self, target: Target) -> Done {
        let oldest = self.all_holds(Instant::now()).into_iter().next();
        let hold = oldest.ok_or(Failure::NothingToDo("nothing is pending"))?;
        let place = Place {
            workspace: hold.far.map_or(self.home.name.clone(), |far| far.workspace),
            spot: Spot::Pane(hold.terminal),
        };
        self.visit(place, target)
    }
}
