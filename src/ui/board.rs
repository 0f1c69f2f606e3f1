//! The one list of every workspace's panes and requests, which the picker and the sidebar show.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::protocol::board::{Entry, Place, Spot, Summary};
use crate::protocol::status::State;
use crate::protocol::{TerminalId, wire_name};
use crate::workspace::command::Step;

#[derive(Clone, Default)]
pub struct Board {
    here: Rc<Summary>,
    /// With `here`, in order of name.
    all: Vec<Rc<Summary>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub workspace: &'a Summary,
    pub entry: &'a Entry,
}

/// How much a workspace needs the person.
#[derive(PartialEq, Eq)]
pub struct Need<'a> {
    pub workspace: &'a str,
    pub most_urgent: State,
    pub count: usize,
}

impl<'a> Need<'a> {
    fn of(summary: &'a Summary) -> Option<Self> {
        let needy = summary.entries.iter().filter(|entry| entry.needs_person);
        Some(Self {
            workspace: &summary.name,
            most_urgent: needy.filter_map(|entry| entry.state).max()?,
            count: summary.attention(),
        })
    }
}

/// The mark of a state, which says it without colour.
pub fn symbol(state: State) -> &'static str {
    match state {
        State::Idle => "·",
        State::Working => "…",
        State::Done => "✓",
        State::Error => "✗",
        State::Blocked => "!",
    }
}

impl Row<'_> {
    pub fn place(&self) -> Place {
        Place {
            workspace: self.workspace.name.clone(),
            spot: self.entry.spot.clone(),
        }
    }

    pub fn is_at(&self, place: &Place) -> bool {
        self.workspace.name == place.workspace && self.entry.spot == place.spot
    }

    /// Its state in a word, with any progress.
    pub fn state(&self) -> String {
        match (self.entry.state, self.entry.progress) {
            _ if self.entry.has_hold => "hold".to_owned(),
            (Some(State::Working), Some(percent)) => format!("{percent}%"),
            (Some(state), _) => wire_name(&state),
            (None, _) => String::new(),
        }
    }

    /// For a notification.
    pub fn sentence(&self) -> String {
        let (title, message) = &self.entry.for_desktop;
        let sentence = format!(
            "in {}, {title} ({}): {message}",
            self.workspace.name,
            self.state()
        );
        sentence.trim_end_matches([':', ' ']).to_owned()
    }

    /// Whether each word of `filter`, which is in lower case, is somewhere in the row.
    fn matches(&self, filter: &str) -> bool {
        let Entry {
            tab,
            title,
            branch,
            message,
            ..
        } = self.entry;
        let whole = format!(
            "{} {tab} {title} {branch} {} {message}",
            self.workspace.name,
            self.state()
        );
        let whole = whole.to_lowercase();
        filter.split_whitespace().all(|word| whole.contains(word))
    }

    fn is_new_call(&self) -> bool {
        self.entry.needs_person && !self.entry.is_seen
    }
}

impl Board {
    pub fn new(here: Rc<Summary>, others: impl Iterator<Item = Rc<Summary>>) -> Self {
        let mut all: Vec<Rc<Summary>> = others.chain([here.clone()]).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Self { here, all }
    }

    /// By workspace, tab and pane.
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.all.iter().flat_map(|workspace| {
            let entries = workspace.entries.iter();
            entries.map(move |entry| Row { workspace, entry })
        })
    }

    pub fn matching(&self, filter: &str) -> Vec<Row<'_>> {
        let filter = filter.to_lowercase();
        self.rows()
            .filter(|row| filter.is_empty() || row.matches(&filter))
            .collect()
    }

    /// Holds, then what needs the person, then what works. The rest stay in their order.
    pub fn by_urgency(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row<'_>> = self.rows().collect();
        rows.sort_by_key(|Row { entry, .. }| {
            let need = entry
                .needs_person
                .then_some((entry.state, Reverse(entry.since)));
            Reverse((entry.has_hold, need, entry.state == Some(State::Working)))
        });
        rows
    }

    pub fn place_of(&self, id: TerminalId) -> Place {
        Place {
            workspace: self.here.name.clone(),
            spot: Spot::Pane(id),
        }
    }

    /// What has needed the person longest. Once they have seen it all, each in turn.
    pub fn next_attention(&self, from: Spot) -> Option<Place> {
        let mut rows: Vec<Row<'_>> = self.rows().filter(|row| row.entry.needs_person).collect();
        rows.sort_by_key(|row| row.entry.since);
        let here = Place {
            workspace: self.here.name.clone(),
            spot: from,
        };
        let after_here = rows
            .iter()
            .position(|row| row.is_at(&here))
            .map_or(0, |at| at + 1);
        let unseen = rows.iter().filter(|row| !row.entry.is_seen);
        let mut in_turn = unseen.chain(&rows[after_here..]).chain(&rows);
        in_turn.find(|row| !row.is_at(&here)).map(Row::place)
    }

    /// The workspace one step from this one.
    pub fn beside(&self, step: Step) -> &str {
        let at = self
            .all
            .iter()
            .position(|summary| summary.name == self.here.name);
        at.map_or(&self.here.name, |at| {
            &self.all[step.from(at, self.all.len())].name
        })
    }

    /// The other workspaces that need the person.
    pub fn elsewhere(&self) -> Vec<Need<'_>> {
        self.others()
            .filter_map(|summary| Need::of(summary))
            .collect()
    }

    /// Who may write or execute in the other workspaces, as in `claude@1 in api`.
    pub fn drivers_elsewhere(&self) -> Vec<String> {
        let named = |summary: &Rc<Summary>| -> Vec<String> {
            let drivers = summary.drivers.iter();
            drivers
                .map(|driver| format!("{driver} in {}", summary.name))
                .collect()
        };
        self.others().flat_map(named).collect()
    }

    fn others(&self) -> impl Iterator<Item = &Rc<Summary>> {
        self.all
            .iter()
            .filter(|summary| summary.name != self.here.name)
    }

    /// What has come to need the person since `old`. Another workspace that has a window speaks for
    /// itself.
    pub fn calls_since(&self, old: &Self) -> Vec<Row<'_>> {
        let is_ours =
            |row: &Row<'_>| row.workspace.name == self.here.name || !row.workspace.is_attached;
        let known: Vec<Row<'_>> = old.rows().filter(|row| row.entry.needs_person).collect();
        let is_known = |row: &Row<'_>| {
            let place = row.place();
            old.all.is_empty()
                || known
                    .iter()
                    .any(|old| old.entry.since == row.entry.since && old.is_at(&place))
        };
        self.rows()
            .filter(|row| row.is_new_call() && is_ours(row) && !is_known(row))
            .collect()
    }
}
