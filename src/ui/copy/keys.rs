//! The keys of copy mode, declared once with their help.

use std::convert::identity;

use super::Direction::{Backward, Forward};
use super::chore::Chore;
use super::motion::Breaks::{AtBlanks, AtPunctuation};
use super::motion::Edge;
use super::seek::{Aim, Seek};
use super::{CopyMode, Direction, Unit};
use crate::keys::Key;
use crate::ui::editor;

const MAX_COUNT: usize = 9_999_999;
/// A selection of more lines than this is gathered off the loop.
const FEW_LINES: u64 = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Stay,
    Leave,
    CopyAndLeave(String),
    NothingToLabel { leaves: bool },
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// A step that costs at most a page. A count repeats it, off the loop.
    Move(fn(&mut CopyMode)),
    /// A step that may cross the whole history, so that even one is taken off the loop.
    Travel(fn(&mut CopyMode)),
    /// It is done once, and has its own use for the count, or none.
    Once(fn(&mut CopyMode, Option<usize>)),
    /// The next key is the character to go to.
    Find(Aim),
    Select(Unit),
    Yank,
    /// Drops the selection, or leaves if there is none.
    Back,
    Quit,
}

use Effect::{Back, Find, Move, Once, Quit, Select, Travel, Yank};

/// The start of a command of several keys.
#[derive(Default)]
pub(super) struct Partial {
    count: Option<usize>,
    aim: Option<Aim>,
}

impl Partial {
    /// The keys so far, as in `3f`.
    pub fn spelled(&self) -> Option<String> {
        let mut keys: String = self
            .count
            .map(|count| count.to_string())
            .unwrap_or_default();
        keys.extend(self.aim.map(Aim::letter));
        (!keys.is_empty()).then_some(keys)
    }
}

/// Key names, what they do in words, and in fact.
pub const KEYS: &[(&str, &str, Effect)] = &[
    ("h left", "Left", Move(CopyMode::left)),
    ("l right", "Right", Move(CopyMode::right)),
    ("k up ctrl-p", "Up", Move(|mode| mode.down(-1))),
    ("j down ctrl-n", "Down", Move(|mode| mode.down(1))),
    (
        "w",
        "Next word",
        Travel(|mode| mode.next_word(Edge::Start, AtPunctuation)),
    ),
    (
        "e",
        "End of the word",
        Travel(|mode| mode.next_word(Edge::End, AtPunctuation)),
    ),
    (
        "b",
        "Previous word",
        Travel(|mode| mode.previous_word(AtPunctuation)),
    ),
    (
        "E",
        "End of the word, up to a blank",
        Travel(|mode| mode.next_word(Edge::End, AtBlanks)),
    ),
    (
        "B",
        "Previous word, back to a blank",
        Travel(|mode| mode.previous_word(AtBlanks)),
    ),
    ("f", "To the character typed next", Find(Aim::onto(Forward))),
    (
        "F",
        "Back to the character typed next",
        Find(Aim::onto(Backward)),
    ),
    (
        "t",
        "To just before the character typed next",
        Find(Aim::short_of(Forward)),
    ),
    (
        "T",
        "Back to just after the character typed next",
        Find(Aim::short_of(Backward)),
    ),
    (
        ";",
        "To that character again",
        Once(|mode, count| mode.seek_again(identity, count)),
    ),
    (
        ",",
        "To that character, the other way",
        Once(|mode, count| mode.seek_again(Direction::reversed, count)),
    ),
    (
        "%",
        "Matching bracket",
        Once(|mode, _| mode.send(Chore::MatchBracket)),
    ),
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
        Once(|mode, count| mode.go_to_row(count.unwrap_or(1) - 1)),
    ),
    (
        "M",
        "Middle of the view",
        Once(|mode, _| mode.go_to_row(usize::from(mode.size.rows - 1) / 2)),
    ),
    (
        "L",
        "Bottom of the view",
        Once(|mode, count| {
            mode.go_to_row(usize::from(mode.size.rows).saturating_sub(count.unwrap_or(1)))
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
        Once(|mode, count| mode.go_to_line(count.unwrap_or(1))),
    ),
    (
        "G",
        "Newest line, or the line that a count names",
        Once(|mode, count| mode.go_to_line(count.unwrap_or(usize::MAX))),
    ),
    (
        "[ {",
        "Previous prompt",
        Move(|mode| mode.jump_to_prompt(Backward)),
    ),
    (
        "] }",
        "Next prompt",
        Move(|mode| mode.jump_to_prompt(Forward)),
    ),
    (
        "? ctrl-r",
        "Search up",
        Once(|mode, count| mode.begin_search(Backward, count)),
    ),
    (
        "/ ctrl-s",
        "Search down",
        Once(|mode, count| mode.begin_search(Forward, count)),
    ),
    (
        "#",
        "Search up for this word",
        Once(|mode, count| mode.search_for_word(Backward, count)),
    ),
    (
        "*",
        "Search down for this word",
        Once(|mode, count| mode.search_for_word(Forward, count)),
    ),
    (
        "n",
        "Next match",
        Once(|mode, count| mode.search_again(identity, count)),
    ),
    (
        "N",
        "Previous match",
        Once(|mode, count| mode.search_again(Direction::reversed, count)),
    ),
    ("v space ctrl-space", "Select", Select(Unit::Grapheme)),
    (
        "W",
        "Select words; in a selection or after a count, next word after a blank",
        Once(CopyMode::select_or_pass_words),
    ),
    ("V", "Select lines", Select(Unit::Line)),
    (
        "ctrl-v",
        "Select a rectangle, or make the selection one",
        Once(|mode, _| mode.toggle_rectangle()),
    ),
    (
        "o",
        "Other end of the selection",
        Once(|mode, _| mode.swap_ends()),
    ),
    (
        "y enter alt-w",
        "Copy the selection, or else the match, and leave",
        Yank,
    ),
    ("escape", "Drop the selection, or leave", Back),
    ("q ctrl-c", "Leave", Quit),
];

fn effect_of(key: Key) -> Option<Effect> {
    let has_key = |names: &str| names.split(' ').any(|name| name.parse() == Ok(key));
    KEYS.iter()
        .find(|(names, ..)| has_key(names))
        .map(|entry| entry.2)
}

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
        if self.is_waiting() {
            if !editor::cancels(key) {
                self.later_keys.push_back(key);
                return Outcome::Stay;
            }
            self.give_up_waiting();
        }
        if self.labels.is_some() {
            return self.label_key(key);
        }
        let Partial { count, aim } = std::mem::take(&mut self.partial);
        if let Some(aim) = aim {
            if let Some(character) = key.printable() {
                let count: usize = count.unwrap_or(1);
                let seek = Seek {
                    aim,
                    character,
                    count,
                    is_repeat: false,
                };
                self.last_seek = Some(seek);
                self.send(Chore::Seek(seek));
            }
            return Outcome::Stay;
        }
        let key: Key = key.on_us_layout();
        let digit: Option<u32> = key.printable().and_then(|c| c.to_digit(10));
        if let Some(digit) = digit.filter(|&digit| digit > 0 || count.is_some()) {
            let longer: usize = count.unwrap_or(0) * 10 + digit as usize;
            self.partial.count = Some(longer.min(MAX_COUNT));
            return Outcome::Stay;
        }
        effect_of(key).map_or(Outcome::Stay, |effect| self.apply(effect, count))
    }

    fn apply(&mut self, effect: Effect, count: Option<usize>) -> Outcome {
        match effect {
            Move(motion) if count.is_none() => motion(self),
            Move(motion) | Travel(motion) => {
                let count: usize = count.unwrap_or(1);
                self.send(Chore::Repeat { motion, count });
            }
            Once(action) => action(self, count),
            Find(aim) => {
                self.partial = Partial {
                    count,
                    aim: Some(aim),
                }
            }
            Select(unit) => self.select(Some(unit)),
            Yank => return self.yank(),
            Back if count.is_some() => {}
            Back if self.has_selection() => self.select(None),
            Back | Quit => return Outcome::Leave,
        }
        self.reveal();
        Outcome::Stay
    }

    fn select_or_pass_words(&mut self, count: Option<usize>) {
        if self.has_selection() || count.is_some() {
            self.apply(Travel(|mode| mode.next_word(Edge::Start, AtBlanks)), count);
        } else {
            self.select(Some(Unit::Word));
        }
    }

    fn yank(&mut self) -> Outcome {
        let is_large: bool = self
            .selection()
            .is_some_and(|range| range.end.line - range.start.line > FEW_LINES);
        if is_large || self.rectangle().is_some() {
            self.send(Chore::Copy);
            return Outcome::Stay;
        }
        let text: Option<String> = self.selected_text().or_else(|| self.matched_text());
        text.map_or(Outcome::Leave, Outcome::CopyAndLeave)
    }

    /// Whether a search has yet to do what an earlier key asked for.
    pub(super) fn is_waiting(&self) -> bool {
        self.sent.is_some() || self.searching.is_jumping()
    }

    pub(super) fn give_up_waiting(&mut self) {
        self.sent = None;
        self.searching.give_up();
        self.later_keys.clear();
    }
}
