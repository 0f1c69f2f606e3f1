//! The keys of copy mode, declared once with their help.

use super::{CopyMode, Unit};
use crate::geometry::Point;
use crate::keys::Key;
use crate::term::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Stay,
    Leave,
    CopyAndLeave,
}

#[derive(Clone, Copy)]
pub enum Effect {
    Move(fn(&mut CopyMode)),
    Select(Unit),
    /// Drops the selection, or leaves if there is none.
    Back,
    End(Outcome),
}

use Effect::{Back, End, Move, Select};

/// Key names, what they do in words, and in fact.
pub const KEYS: [(&str, &str, Effect); 32] = [
    ("h left", "Left", Move(CopyMode::left)),
    ("l right", "Right", Move(CopyMode::right)),
    ("k up ctrl-p", "Up", Move(|mode| mode.down(-1))),
    ("j down ctrl-n", "Down", Move(|mode| mode.down(1))),
    ("w", "Next word", Move(|mode| mode.next_word(false))),
    ("e", "End of the word", Move(|mode| mode.next_word(true))),
    ("b", "Previous word", Move(CopyMode::previous_word)),
    (
        "0 home ctrl-a",
        "Start of the line",
        Move(CopyMode::line_start),
    ),
    ("^", "First word of the line", Move(CopyMode::first_word)),
    ("$ end", "End of the line", Move(CopyMode::line_end)),
    (
        "H",
        "Top of the view",
        Move(|mode| mode.point_at(Point::default())),
    ),
    (
        "L",
        "Bottom of the view",
        Move(|mode| {
            mode.point_at(Point {
                row: mode.size.rows - 1,
                column: 0,
            })
        }),
    ),
    ("ctrl-y K", "Scroll up", Move(|mode| mode.scroll(-1))),
    ("ctrl-e J", "Scroll down", Move(|mode| mode.scroll(1))),
    (
        "ctrl-u",
        "Half a page up",
        Move(|mode| mode.turn(-mode.page() / 2)),
    ),
    (
        "ctrl-d",
        "Half a page down",
        Move(|mode| mode.turn(mode.page() / 2)),
    ),
    ("pageup ctrl-b", "A page up", Move(CopyMode::page_up)),
    (
        "pagedown ctrl-f",
        "A page down",
        Move(|mode| mode.turn(mode.page())),
    ),
    (
        "g",
        "Oldest line",
        Move(|mode| mode.cursor = Position::start_of(mode.document.first())),
    ),
    (
        "G",
        "Newest line",
        Move(|mode| mode.cursor = Position::start_of(mode.document.end() - 1)),
    ),
    (
        "[ {",
        "Previous prompt",
        Move(|mode| mode.jump_to_prompt(true)),
    ),
    (
        "] }",
        "Next prompt",
        Move(|mode| mode.jump_to_prompt(false)),
    ),
    (
        "? ctrl-r",
        "Search up",
        Move(|mode| mode.begin_search(true)),
    ),
    (
        "/ ctrl-s",
        "Search down",
        Move(|mode| mode.begin_search(false)),
    ),
    ("n", "Next match", Move(|mode| mode.search_again(false))),
    ("N", "Previous match", Move(|mode| mode.search_again(true))),
    ("v space ctrl-space", "Select", Select(Unit::Grapheme)),
    ("W", "Select words", Select(Unit::Word)),
    ("V", "Select lines", Select(Unit::Line)),
    (
        "y enter alt-w",
        "Copy and leave",
        End(Outcome::CopyAndLeave),
    ),
    ("escape", "Drop the selection, or leave", Back),
    ("q ctrl-c", "Leave", End(Outcome::Leave)),
];

impl CopyMode {
    pub fn page_up(&mut self) {
        self.turn(-self.page());
    }

    /// Acts on a key. A search that it starts is left to `take_search`.
    pub fn press(&mut self, key: Key) -> Outcome {
        if self.query.is_some() {
            self.query_key(key);
            return Outcome::Stay;
        }
        if self.put_off(key) {
            return Outcome::Stay;
        }
        let key = key.on_us_layout();
        match KEYS
            .iter()
            .find(|(names, ..)| names.split(' ').any(|name| name.parse() == Ok(key)))
            .map(|entry| entry.2)
        {
            Some(Move(motion)) => motion(self),
            Some(Select(unit)) => self.select(Some(unit)),
            Some(Back) if self.has_selection() => self.select(None),
            Some(Back) => return Outcome::Leave,
            Some(End(outcome)) => return outcome,
            None => {}
        }
        self.reveal();
        Outcome::Stay
    }
}
