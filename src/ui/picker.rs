//! The picker's filter, choice and preview.

use std::rc::Rc;

use super::board::{Board, Row};
use super::editor::Editor;
use super::facts::Preview;
use super::keyboard::{moved, rows_for};
use crate::keys::{Key, KeyCode};
use crate::protocol::board::{Place, Summary};

#[derive(Debug)]
pub(super) struct Picker {
    filter: Editor,
    /// By place, so that a list that changes cannot slip another under it.
    chosen: Option<Place>,
    preview: Preview,
    wants_preview: bool,
    /// The workspaces that did not run when it was opened.
    absent: Vec<Rc<Summary>>,
}

impl Picker {
    pub fn new(chosen: Place, absent: Vec<Summary>) -> Self {
        Self {
            filter: Editor::default(),
            chosen: Some(chosen),
            preview: Preview::default(),
            wants_preview: true,
            absent: absent.into_iter().map(Rc::new).collect(),
        }
    }

    pub fn filter(&self) -> &Editor {
        &self.filter
    }

    pub fn chosen(&self) -> Option<&Place> {
        self.chosen.as_ref()
    }

    pub fn preview(&self) -> &Preview {
        &self.preview
    }

    pub fn rows<'a>(&'a self, board: &'a Board) -> Vec<Row<'a>> {
        board.matching(&self.filter.text(), &self.absent)
    }

    pub fn key(&mut self, key: Key, board: &Board) {
        let is_editing =
            key.printable().is_some() || matches!(key.code, KeyCode::Home | KeyCode::End);
        if is_editing || rows_for(key) == 0 {
            self.change_filter(|filter| filter.key(key), board);
        } else {
            self.step(rows_for(key), board);
        }
    }

    /// Moves the choice this many rows down.
    pub fn step(&mut self, rows: isize, board: &Board) {
        let places: Vec<Place> = self.rows(board).iter().map(Row::place).collect();
        self.choose(moved(&places, self.chosen.clone(), rows));
    }

    /// A new filter chooses its first row.
    pub fn change_filter(&mut self, change: impl FnOnce(&mut Editor), board: &Board) {
        let old = self.filter.text();
        change(&mut self.filter);
        if self.filter.text() != old {
            self.choose(self.rows(board).first().map(Row::place));
        }
    }

    fn choose(&mut self, place: Option<Place>) {
        if place != self.chosen {
            self.chosen = place;
            self.preview = Preview::default();
            self.wants_preview = true;
        }
    }

    pub fn renew_preview(&mut self) {
        self.wants_preview = true;
    }

    pub fn take_wanted_preview(&mut self) -> Option<Place> {
        std::mem::take(&mut self.wants_preview).then(|| self.chosen.clone())?
    }

    pub fn set_preview(&mut self, preview: &Preview) {
        self.preview = preview.clone();
    }
}
