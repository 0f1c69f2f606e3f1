//! What outlives a server: layout files, the file that a workspace keeps of itself, and what a
//! restored pane is offered.

mod file;
mod histories;
mod offers;
mod quote;
mod read;
mod restore;
mod saver;
mod sightings;
mod store;
mod write;

use std::ffi::OsString;
use std::path::PathBuf;

pub use offers::Offers;
pub use quote::{Dialect, command_line};
pub use read::Fault;
pub use restore::{Commands, Contents};
pub use saver::{Saver, Write};
pub use sightings::{Live, Sightings};
pub use store::{Backup, Saved, Store};

use crate::protocol::TerminalId;
use crate::text;
use crate::workspace::command::Variable;
use crate::workspace::{Axis, Layout};

const VERSION: u64 = 1;
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 16 << 10;
/// How many splits can lie one inside another.
const MAX_DEPTH: usize = 24;

/// A workspace as a file describes it. It has a tab, and each split has a part.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    pub name: Option<String>,
    /// The workspace's own folder.
    pub folder: Option<PathBuf>,
    /// For all its terminals, and later ones too.
    pub variables: Vec<Variable>,
    pub tabs: Vec<TabPlan>,
}

#[derive(Clone, Debug)]
pub struct TabPlan {
    pub name: Option<String>,
    pub number: Option<u16>,
    pub has_focus: bool,
    /// The pane that has its focus fills it.
    pub is_zoomed: bool,
    pub root: Node,
}

#[derive(Clone, Debug)]
pub enum Node {
    Pane(PanePlan),
    Split(Axis, Vec<Part>),
}

#[derive(Clone, Debug)]
pub struct Part {
    /// Its share of the split, in proportion to the others'.
    pub weight: f32,
    pub node: Node,
}

#[derive(Clone, Debug, Default)]
pub struct PanePlan {
    pub name: Option<String>,
    pub folder: Option<PathBuf>,
    /// Empty for the person's shell.
    pub command: Vec<OsString>,
    /// For its shell's first prompt.
    pub line: Option<String>,
    /// As in `Task::Guess`.
    pub guess: Vec<OsString>,
    /// It has its tab's focus.
    pub has_focus: bool,
    pub history_key: Option<u64>,
    /// What was saved under that key.
    pub history: Option<String>,
    pub variables: Vec<Variable>,
    pub is_private: bool,
    /// Its holds wait for the person's key.
    pub confirms: bool,
}

impl Node {
    /// From the top left.
    pub fn panes(&self) -> Vec<&PanePlan> {
        match self {
            Self::Pane(pane) => vec![pane],
            Self::Split(_, parts) => parts.iter().flat_map(|part| part.node.panes()).collect(),
        }
    }

    fn change_panes(&mut self, change: &mut impl FnMut(&mut PanePlan)) {
        match self {
            Self::Pane(pane) => change(pane),
            Self::Split(_, parts) => parts
                .iter_mut()
                .for_each(|part| part.node.change_panes(change)),
        }
    }

    /// Its layout, with the terminals that `next` gives for its panes in order. A pane that gets
    /// none leaves its room to the others.
    pub fn layout(&self, next: &mut impl FnMut() -> Option<TerminalId>) -> Option<Layout> {
        let Self::Split(axis, parts) = self else {
            return next().map(Layout::Pane);
        };
        let mut sides: Vec<(f32, Layout)> = Vec::new();
        for part in parts {
            sides.extend(part.node.layout(next).map(|layout| (part.weight, layout)));
        }
        join(*axis, &sides)
    }

    /// Describes a layout, with splits along one axis as the parts of one split.
    pub fn of(layout: &Layout, describe: &mut impl FnMut(TerminalId) -> PanePlan) -> Self {
        Self::at_depth(layout, 1, describe)
    }

    fn at_depth(
        layout: &Layout,
        depth: usize,
        describe: &mut impl FnMut(TerminalId) -> PanePlan,
    ) -> Self {
        let along: Axis = match layout {
            Layout::Pane(id) => return Self::Pane(describe(*id)),
            Layout::Split { axis, .. } => *axis,
        };
        let mut parts: Vec<Part> = Vec::new();
        let mut waiting: Vec<(f32, &Layout)> = vec![(100.0, layout)];
        while let Some((weight, layout)) = waiting.pop() {
            match layout {
                // What is too deep to be read back keeps its panes, and loses its shape.
                Layout::Split { axis, share, sides } if *axis == along || depth == MAX_DEPTH => {
                    waiting.push((weight * (1.0 - share), &sides[1]));
                    waiting.push((weight * share, &sides[0]));
                }
                _ => parts.push(Part {
                    weight,
                    node: Self::at_depth(layout, depth + 1, describe),
                }),
            }
        }
        Self::Split(along, parts)
    }
}

fn join(axis: Axis, sides: &[(f32, Layout)]) -> Option<Layout> {
    if sides.len() < 2 {
        return sides.first().map(|(_, layout)| layout.clone());
    }
    let weigh = |sides: &[(f32, Layout)]| sides.iter().map(|(weight, _)| weight).sum::<f32>();
    let (first, second) = sides.split_at(sides.len().div_ceil(2));
    Some(Layout::Split {
        axis,
        share: weigh(first) / weigh(sides),
        sides: Box::new([join(axis, first)?, join(axis, second)?]),
    })
}

/// Whether a line can be typed as a paste and be all in view: it has no control but line feeds and tabs.
fn is_typable(line: &str) -> bool {
    let is_hidden = |c: char| text::is_forbidden(c) && !matches!(c, '\n' | '\t');
    (1..=MAX_LINE_BYTES).contains(&line.len()) && !line.contains(is_hidden)
}
