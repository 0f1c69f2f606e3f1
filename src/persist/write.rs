//! Writes a layout file, in the form that a person would: a table for each tab, and a line for each
//! of its panes.

use std::ffi::OsString;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use toml::Spanned;
use toml::ser::ValueSerializer;

use super::file::{Entry, File, Flag, Percent, Variables, Word, Words};
use super::{Blueprint, Node, PanePlan, Part, VERSION};
use crate::workspace::Axis;
use crate::workspace::command::Variable;

/// The least size that can be written.
const LEAST_SIZE: f32 = 0.01;

impl Display for Blueprint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let top = File {
            v: Some(VERSION),
            name: self.name.clone().map(unplaced),
            cwd: self.folder.as_ref().map(Word::of).map(unplaced),
            env: variables(&self.variables),
            tabs: Vec::new(),
        };
        out.write_str(&toml::to_string(&top).map_err(|_| fmt::Error)?)?;
        for tab in &self.tabs {
            let (split, panes) = match &tab.root {
                Node::Pane(pane) => (None, vec![unplaced(of_pane(pane))]),
                Node::Split(axis, parts) => (Some(side(*axis)), of_parts(parts)),
            };
            let head = Entry {
                name: tab.name.clone().map(unplaced),
                number: tab.number.map(unplaced),
                focus: Flag::when(tab.has_focus),
                zoom: Flag::when(tab.is_zoomed),
                split,
                ..Entry::default()
            };
            let head: String = toml::to_string(&head).map_err(|_| fmt::Error)?;
            write!(out, "\n[[tabs]]\n{}panes = [\n", head.trim_start())?;
            for pane in panes {
                let mut line = String::new();
                pane.serialize(ValueSerializer::new(&mut line))
                    .map_err(|_| fmt::Error)?;
                writeln!(out, "  {line},")?;
            }
            writeln!(out, "]")?;
        }
        Ok(())
    }
}

/// A value that was read from no file.
fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

fn side(axis: Axis) -> Spanned<String> {
    unplaced(format!("{axis:?}").to_lowercase())
}

fn variables(all: &[Variable]) -> Variables {
    let pair = |each: &Variable| (unplaced(each.name.clone()), unplaced(Word::of(&each.value)));
    all.iter().map(pair).collect()
}

fn of_parts(parts: &[Part]) -> Vec<Spanned<Entry>> {
    let is_even: bool = parts
        .iter()
        .all(|part| (part.weight - parts[0].weight).abs() < LEAST_SIZE);
    let of_part = |part: &Part| {
        let mut entry: Entry = match &part.node {
            Node::Pane(pane) => of_pane(pane),
            Node::Split(axis, inner) => Entry {
                split: Some(side(*axis)),
                panes: Some(unplaced(of_parts(inner))),
                ..Entry::default()
            },
        };
        let size: f32 = ((part.weight * 100.0).round() / 100.0).max(LEAST_SIZE);
        entry.size = (!is_even).then(|| unplaced(Percent::Is(size)));
        unplaced(entry)
    };
    parts.iter().map(of_part).collect()
}

fn of_pane(pane: &PanePlan) -> Entry {
    let words = |all: &[OsString]| {
        (!all.is_empty()).then(|| unplaced(Words::Are(all.iter().map(Word::of).collect())))
    };
    Entry {
        name: pane.name.clone().map(unplaced),
        cwd: pane.folder.as_ref().map(Word::of).map(unplaced),
        env: variables(&pane.variables),
        command: words(&pane.command),
        ran: words(&pane.guess),
        history: pane.history_key,
        focus: Flag::when(pane.has_focus),
        run: pane.line.clone().map(unplaced),
        private: Flag::when(pane.is_private),
        confirm: Flag::when(pane.confirms),
        ..Entry::default()
    }
}
