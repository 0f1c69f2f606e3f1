//! Searching in copy mode, as the pattern is typed. Copy mode only says what is to be searched,
//! with `take_search`, and is told the result with `finish_search`.

use std::ops::Range;

use super::finder::{Finder, Finding, Jump, Matches, Tally};
use super::work::{Claim, Lease, Search, Work};
use super::{CopyMode, Direction, Unit};
use crate::keys::Key;
use crate::term::Position;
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
    direction: Direction,
    /// The move that waits for a search.
    jump: Option<Jump>,
    /// The search that is running. Dropping this stops it.
    running: Option<Claim>,
    marked: Matches,
    counting: Counting,
}

#[derive(Default)]
enum Counting {
    #[default]
    NotBegun,
    Running(Claim),
    Done(Tally),
}

impl Searching {
    fn set_pattern(&mut self, pattern: String) {
        if self.pattern != pattern {
            self.pattern = pattern;
            self.counting = Counting::NotBegun;
        }
    }

    pub fn is_jumping(&self) -> bool {
        self.jump.is_some()
    }

    pub fn give_up(&mut self) {
        (self.jump, self.running) = (None, None);
    }
}

impl CopyMode {
    pub(super) fn begin_search(&mut self, direction: Direction, count: Option<usize>) {
        self.searching.direction = direction;
        self.query = Some(Query {
            editor: Editor::default(),
            found: true,
            origin: self.jump_from_here(direction, count),
        });
    }

    fn jump_from_here(&self, direction: Direction, count: Option<usize>) -> Jump {
        Jump {
            from: self.cursor,
            top: self.top,
            direction,
            count: count.unwrap_or(1),
        }
    }

    pub fn query(&self) -> Option<&Query> {
        self.query.as_ref()
    }

    pub fn search_label(&self) -> &'static str {
        match self.searching.direction {
            Direction::Forward => "search down: ",
            Direction::Backward => "search up: ",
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
        self.searching.set_pattern(query.editor.text());
        if self.searching.pattern.is_empty() {
            query.found = true;
            (self.top, self.cursor) = (origin.top, origin.from);
            self.searching.marked = Matches::default();
        }
        self.ask_for(origin);
    }

    /// Goes to the next match in the direction that `turn` gives from the search's.
    pub(super) fn search_again(&mut self, turn: fn(Direction) -> Direction, count: Option<usize>) {
        self.ask_for(self.jump_from_here(turn(self.searching.direction), count));
    }

    /// Searches for the word under the cursor.
    pub(super) fn search_for_word(&mut self, direction: Direction, count: Option<usize>) {
        let place: Range<Position> = self.extent(self.cursor, Unit::Word);
        let word: String = self.document.copy(place.start, place.end);
        if word.trim().is_empty() {
            return;
        }
        let edge = |is_letter: bool| if is_letter { r"\b" } else { "" };
        let before: &str = edge(word.starts_with(char::is_alphanumeric));
        let after: &str = edge(word.ends_with(char::is_alphanumeric));
        self.searching
            .set_pattern(format!("{before}{}{after}", regex::escape(&word)));
        self.searching.direction = direction;
        self.cursor = place.start;
        self.search_again(std::convert::identity, count);
    }

    fn ask_for(&mut self, jump: Jump) {
        let searching = &mut self.searching;
        searching.jump = (!searching.pattern.is_empty()).then_some(jump);
        searching.running = None;
    }

    pub(super) fn take_finder(&mut self) -> Option<Search> {
        let searching = &mut self.searching;
        let page = u64::from(self.size.rows);
        let last_shown = (self.top.line + page).min(self.document.end()) - 1;
        let marked = &searching.marked.lines;
        let is_marked = marked.contains(&self.top.line) && marked.contains(&last_shown);
        let is_needed = searching.jump.is_some() || !is_marked && !searching.pattern.is_empty();
        if !is_needed || searching.running.is_some() {
            return None;
        }
        let finder = Finder {
            document: self.document.clone(),
            pattern: searching.pattern.clone(),
            jump: searching.jump,
            around: searching.jump.map_or(self.top, |jump| jump.top).line,
            reach: MARKED_PAGES * page,
        };
        let claim: &Claim = searching.running.insert(Claim::default());
        Some(Search::new(Work::Find(finder), claim))
    }

    /// Matches are counted once the cursor has reached one, so that counting delays nothing.
    pub(super) fn take_count(&mut self) -> Option<Search> {
        let searching = &mut self.searching;
        let is_due: bool = matches!(searching.counting, Counting::NotBegun);
        if !is_due || searching.pattern.is_empty() || searching.is_jumping() {
            return None;
        }
        let work = Work::Count {
            document: self.document.clone(),
            pattern: searching.pattern.clone(),
        };
        let claim = Claim::default();
        let search = Search::new(work, &claim);
        searching.counting = Counting::Running(claim);
        Some(search)
    }

    pub(super) fn finish_count(&mut self, tally: Tally, lease: &Lease) {
        if matches!(&self.searching.counting, Counting::Running(claim) if claim.is_for(lease)) {
            self.searching.counting = Counting::Done(tally);
        }
    }

    pub(super) fn finish_finder(&mut self, found: Finding, lease: &Lease) {
        if self
            .searching
            .running
            .take_if(|claim| claim.is_for(lease))
            .is_none()
        {
            return;
        }
        self.searching.marked = found.marked;
        if let Some(jump) = self.searching.jump.take() {
            (self.top, self.cursor) = (jump.top, found.place.unwrap_or(jump.from));
            self.bring_cursor_to_the_middle();
            if let Some(query) = &mut self.query {
                query.found = found.place.is_some();
            }
        }
    }

    /// Which of its line's matches the cursor is on.
    fn match_index(&self) -> Option<usize> {
        let matches: &[Range<usize>] = self.matches(self.cursor.line);
        matches
            .iter()
            .position(|columns| columns.contains(&self.cursor.column))
    }

    /// The text of the match that the cursor is on.
    pub(super) fn matched_text(&self) -> Option<String> {
        let line: u64 = self.cursor.line;
        let columns: &Range<usize> = &self.matches(line)[self.match_index()?];
        let at = |column: usize| Position { line, column };
        Some(self.document.copy(at(columns.start), at(columns.end)))
    }

    /// As in "match 3 of 17", once they have been counted.
    pub(super) fn match_count(&self) -> Option<String> {
        let Counting::Done(tally) = &self.searching.counting else {
            return None;
        };
        let total: usize = tally.total();
        Some(match (tally.above(self.cursor.line), self.match_index()) {
            (Some(above), Some(index)) => format!("match {} of {total}", above + index + 1),
            _ if total == 1 => "1 match".to_owned(),
            _ => format!("{total} matches"),
        })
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
    use crate::geometry::Size;
    use crate::term::Term;
    use crate::ui::copy::Outcome;

    fn search_here(mode: &mut CopyMode) {
        while let Some(search) = mode.take_search() {
            mode.finish_search(search.run());
        }
    }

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
        assert_eq!(finish(&mut mode), Outcome::CopyAndLeave("é18 x".into()));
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
    fn keys_that_can_go_far_do_nothing_until_their_search_has_run() {
        for keys in ["9 9 9 9 9 9 9 9 k", "b", "F x", "%", "V g y"] {
            let mut mode = pressing(keys);
            assert!(mode.is_waiting(), "{keys}");
            assert!(mode.take_search().unwrap().holds_input());
            mode.press("escape".parse().unwrap());
            assert!(!mode.is_waiting(), "{keys}");
        }
    }

    #[test]
    fn no_key_waits_for_the_count_of_matches() {
        let mut mode = pressing("? x enter");
        finish(&mut mode);
        let count = mode.take_search().unwrap();
        assert!(!count.holds_input() && !mode.is_waiting());
        mode.finish_search(count.run());
        assert_eq!(mode.match_count().unwrap(), "match 500 of 500");
    }

    #[test]
    fn its_keys_work_on_a_russian_layout() {
        assert_eq!(pressing("л л").cursor.line, 498);
    }
}
