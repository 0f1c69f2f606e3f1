//! Searching in copy mode, as the pattern is typed. Copy mode only says what is to be searched,
//! with `take_search`, and is told the result with `finish_search`.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::finder::{Found, Jump, Marked, Search};
use super::{CopyMode, Outcome};
use crate::keys::Key;
use crate::ui::editor::{self, Editor};

/// Matches are marked this many pages each way, so that scrolling seldom has to wait for them.
const MARKED_PAGES: u64 = 3;

/// A search that is being typed.
pub struct Query {
    pub editor: Editor,
    pub found: bool,
    /// Each change of the pattern starts from here again.
    origin: Jump,
}

#[derive(Default)]
pub(super) struct Searching {
    pattern: String,
    downwards: bool,
    /// The move that waits for a search.
    jump: Option<Jump>,
    /// Keys that were pressed after that move was asked for, and must act after it.
    later_keys: VecDeque<Key>,
    /// The ticket of the search that is running. Dropping it stops that search.
    running: Option<Arc<()>>,
    marked: Marked,
}

impl CopyMode {
    pub(super) fn begin_search(&mut self, backwards: bool) {
        self.searching.downwards = !backwards;
        self.query = Some(Query {
            editor: Editor::default(),
            found: true,
            origin: self.jump_from_here(backwards),
        });
    }

    fn jump_from_here(&self, backwards: bool) -> Jump {
        Jump {
            from: self.cursor,
            top: self.top,
            backwards,
        }
    }

    pub fn search_label(&self) -> &'static str {
        if self.searching.downwards {
            "search down: "
        } else {
            "search up: "
        }
    }

    pub(super) fn query_key(&mut self, key: Key) {
        if editor::cancels(key) {
            self.change_query(|editor| *editor = Editor::default());
        }
        if editor::cancels(key) || editor::accepts(key) {
            self.query = None;
        }
        self.change_query(|editor| editor.key(key));
    }

    /// Edits the pattern that is being typed. The search for it is left to `take_search`.
    pub fn change_query(&mut self, edit: impl FnOnce(&mut Editor)) {
        let Some(query) = &mut self.query else {
            return;
        };
        edit(&mut query.editor);
        let origin = query.origin;
        self.searching.pattern = query.editor.text();
        if self.searching.pattern.is_empty() {
            query.found = true;
            (self.top, self.cursor) = (origin.top, origin.from);
            self.searching.marked = Marked::default();
        }
        self.ask_for(origin);
    }

    /// Goes to the next match in the direction of the search, or in the other.
    pub(super) fn search_again(&mut self, reversed: bool) {
        self.ask_for(self.jump_from_here(self.searching.downwards == reversed));
    }

    fn ask_for(&mut self, jump: Jump) {
        let searching = &mut self.searching;
        searching.jump = (!searching.pattern.is_empty()).then_some(jump);
        searching.running = None;
    }

    /// Keeps a key for later if a search has yet to move the cursor, and says whether it did.
    /// A key that cancels gives up that search instead.
    pub(super) fn put_off(&mut self, key: Key) -> bool {
        let searching = &mut self.searching;
        if searching.jump.is_none() {
            return false;
        }
        if editor::cancels(key) {
            (searching.jump, searching.running) = (None, None);
            searching.later_keys.clear();
            return false;
        }
        searching.later_keys.push_back(key);
        true
    }

    /// The search that should start now, if any. Ask after each input and each `finish_search`.
    pub fn take_search(&mut self) -> Option<Search> {
        let searching = &mut self.searching;
        let page = u64::from(self.size.rows);
        let last_shown = (self.top.line + page).min(self.document.end()) - 1;
        let marked = &searching.marked.lines;
        let is_marked = marked.contains(&self.top.line) && marked.contains(&last_shown);
        let is_needed = searching.jump.is_some() || !is_marked && !searching.pattern.is_empty();
        if !is_needed || searching.running.is_some() {
            return None;
        }
        Some(Search {
            document: self.document.clone(),
            pattern: searching.pattern.clone(),
            jump: searching.jump,
            around: searching.jump.map_or(self.top, |jump| jump.top).line,
            reach: MARKED_PAGES * page,
            ticket: Arc::downgrade(searching.running.insert(Arc::new(()))),
        })
    }

    /// Takes a search's result, unless a newer search has replaced it, and acts on the keys that waited for it.
    pub fn finish_search(&mut self, found: Found) -> Outcome {
        let is_current = |ticket: &mut Arc<()>| found.ticket.ptr_eq(&Arc::downgrade(ticket));
        if self.searching.running.take_if(is_current).is_none() {
            return Outcome::Stay;
        }
        self.searching.marked = found.marked;
        if let Some(jump) = self.searching.jump.take() {
            (self.top, self.cursor) = (jump.top, found.place.unwrap_or(jump.from));
            self.bring_cursor_to_the_middle();
            if let Some(query) = &mut self.query {
                query.found = found.place.is_some();
            }
        }
        for key in std::mem::take(&mut self.searching.later_keys) {
            let outcome = self.press(key);
            if outcome != Outcome::Stay {
                return outcome;
            }
        }
        Outcome::Stay
    }

    /// Scrolls only if the cursor is out of view.
    fn bring_cursor_to_the_middle(&mut self) {
        let row = self.row_start(self.cursor);
        if !(self.top..=self.step(self.top, self.page() - 1)).contains(&row) {
            self.top = self.step(row, -self.page() / 2).min(self.live_top);
        }
        self.reveal();
    }

    /// The columns of each match in a line, as far as they are known.
    pub(super) fn matches(&self, line: u64) -> &[Range<usize>] {
        self.searching
            .marked
            .columns
            .get(&line)
            .map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search_here(mode: &mut CopyMode) {
        while let Some(search) = mode.take_search() {
            mode.finish_search(search.run());
        }
    }
    use crate::geometry::Size;
    use crate::term::Term;

    fn pressing(keys: &str) -> CopyMode {
        let size = Size::new(20, 4);
        let mut term = Term::new(size, 1000);
        (0..500).for_each(|number| term.feed(&format!("é{number} x\r\n")));
        let mut mode = CopyMode::new(&term, size);
        press(&mut mode, keys);
        mode
    }

    fn press(mode: &mut CopyMode, keys: &str) {
        for name in keys.split(' ') {
            assert_eq!(mode.press(name.parse().unwrap()), Outcome::Stay);
        }
    }

    fn finish(mode: &mut CopyMode) -> Outcome {
        let search = mode.take_search().unwrap();
        let found = std::thread::spawn(|| search.run()).join().unwrap();
        mode.finish_search(found)
    }

    #[test]
    fn keys_search_nothing_themselves_and_act_after_the_search_before_them() {
        let mut mode = pressing(r"? \ b é 1 . \ b enter n V y");
        assert_eq!(mode.cursor.line, 500);
        assert_eq!(finish(&mut mode), Outcome::Stay);
        assert_eq!(mode.cursor.line, 19);
        assert_eq!(finish(&mut mode), Outcome::CopyAndLeave);
        assert_eq!(mode.selected_text().unwrap(), "é18 x");
    }

    #[test]
    fn a_search_that_was_replaced_or_cancelled_moves_nothing() {
        for (keys, line) in [("2", 492), ("escape", 500), ("enter j escape", 500)] {
            let mut mode = pressing("? 9");
            let old = mode.take_search().unwrap();
            assert!(mode.take_search().is_none());
            for name in keys.split(' ') {
                mode.press(name.parse().unwrap());
            }
            mode.finish_search(old.run());
            search_here(&mut mode);
            assert_eq!(mode.cursor.line, line, "{keys}");
        }
    }

    #[test]
    fn matches_are_marked_wherever_the_view_goes() {
        let mut mode = pressing("? x enter g");
        search_here(&mut mode);
        assert_eq!(mode.matches(1).first(), Some(&(3..4)));
    }

    #[test]
    fn its_keys_work_on_a_russian_layout() {
        assert_eq!(pressing("л л").cursor.line, 498);
    }
}
