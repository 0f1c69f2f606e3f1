//! Quick select: each target in view gets a label, and typing a label copies its target.

use std::collections::HashMap;

use super::chore::Chore;
use super::targets::Target;
use super::{CopyMode, Outcome};
use crate::keys::{Key, KeyCode};
use crate::term::{Flags, Line, Position, Style};
use crate::ui::editor;

/// The easiest to reach come first. `q` is kept for leaving.
const LETTERS: &str = "asdfjklghwertuiopzxcvbnmy";

struct Labelled {
    label: String,
    target: Target,
}

pub(super) struct Labels {
    /// In the order of the document. Empty until the targets have been found.
    all: Vec<Labelled>,
    typed: String,
    /// Giving up goes back to copy mode, since it began there.
    returns: bool,
}

/// At least `count` labels, shortest first, of which none starts another.
fn names(count: usize) -> Vec<String> {
    let mut names: Vec<String> = LETTERS.chars().map(String::from).collect();
    while names.len() < count {
        let shortest: usize = names[0].len();
        let last: usize = names.partition_point(|name| name.len() == shortest) - 1;
        let stem: String = names.remove(last);
        names.extend(LETTERS.chars().map(|letter| format!("{stem}{letter}")));
    }
    names
}

impl Labels {
    /// Dims a row, underlines its targets, and writes each label over its target's start.
    /// `top` is the start of the view, where a target that begins above it has its label.
    pub fn draw(&self, row: &mut Line, start: Position, top: Position, accent: Style) {
        let width: usize = row.width();
        let end = Position {
            column: start.column + width,
            ..start
        };
        let plain = |style: Style, flags: Flags| Style {
            flags: flags | (style.flags & Flags::CONCEAL),
            ..Style::PLAIN
        };
        row.restyle(0..width, |style| plain(style, Flags::DIM));
        let first: usize = self
            .all
            .partition_point(|one| one.target.place.end <= start);
        for Labelled { label, target } in &self.all[first..] {
            if target.place.start >= end {
                break;
            }
            let Some(rest) = label.strip_prefix(&self.typed) else {
                continue;
            };
            let from: usize = target.place.start.max(start).column - start.column;
            let to: usize = target.place.end.min(end).column - start.column;
            row.restyle(from..to, |style| {
                let mut style: Style = plain(style, Flags::empty());
                style.set_underline(1);
                style
            });
            if target.place.start.max(top) >= start {
                let left: usize = from.min(width.saturating_sub(rest.len()));
                let flags: Flags = accent.flags | Flags::BOLD;
                let under: Line = std::mem::take(row);
                row.append_columns(&under, 0..left);
                row.push(rest, Style { flags, ..accent });
                row.append_columns(&under, left + rest.len()..width);
            }
        }
    }
}

impl CopyMode {
    /// Starts quick select. The search for targets is left to `take_search`.
    pub fn quick_select(&mut self, was_in_copy_mode: bool) {
        let returns: bool = self
            .labels
            .as_ref()
            .map_or(was_in_copy_mode, |old| old.returns);
        self.give_up_waiting();
        self.select(None);
        self.query = None;
        self.labels = Some(Labels {
            all: Vec::new(),
            typed: String::new(),
            returns,
        });
        self.send(Chore::FindTargets);
    }

    /// The newest targets get the shortest labels, and the same text gets the same label.
    pub(super) fn label(&mut self, targets: Vec<Target>) -> Outcome {
        if targets.is_empty() {
            let leaves: bool = self.drop_labels() == Outcome::Leave;
            return Outcome::NothingToLabel { leaves };
        }
        let mut ranks: HashMap<String, usize> = HashMap::new();
        for target in targets.iter().rev() {
            let next: usize = ranks.len();
            ranks.entry(target.text.clone()).or_insert(next);
        }
        let names: Vec<String> = names(ranks.len());
        if let Some(labels) = &mut self.labels {
            for target in targets {
                let label: String = names[ranks[&target.text]].clone();
                labels.all.push(Labelled { label, target });
            }
        }
        Outcome::Stay
    }

    fn drop_labels(&mut self) -> Outcome {
        match self.labels.take() {
            Some(Labels { returns: false, .. }) => Outcome::Leave,
            _ => Outcome::Stay,
        }
    }

    /// A letter that continues no label does nothing.
    pub(super) fn label_key(&mut self, key: Key) -> Outcome {
        let letter: Option<char> = key.on_us_layout().printable();
        if editor::cancels(key) || letter == Some('q') {
            return self.drop_labels();
        }
        let Some(labels) = &mut self.labels else {
            return Outcome::Stay;
        };
        if key.code == KeyCode::Backspace {
            labels.typed.pop();
        }
        let mut typed: String = labels.typed.clone();
        typed.extend(letter.map(|letter| letter.to_ascii_lowercase()));
        match labels.all.iter().find(|one| one.label.starts_with(&typed)) {
            Some(one) if one.label == typed => {
                return Outcome::CopyAndLeave(one.target.text.clone());
            }
            Some(_) => labels.typed = typed,
            None => {}
        }
        Outcome::Stay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_label_starts_another() {
        for count in [1, 25, 26, 625, 700] {
            let mut names: Vec<String> = names(count);
            assert!(names.len() >= count);
            names.sort();
            assert!(names.windows(2).all(|two| !two[1].starts_with(&two[0])));
        }
    }
}
