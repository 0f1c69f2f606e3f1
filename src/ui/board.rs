//! The one list of every workspace's panes and requests, which the picker and the sidebar show.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::protocol::board::{Entry, Need, Place, Spot, Summary, is_far};
use crate::protocol::status::State;
use crate::protocol::{TerminalId, wire_name};
use crate::workspace::command::Step;

#[derive(Clone, Default)]
pub struct Board {
    here: Rc<Summary>,
    /// With `here`, in order of name, and this machine's first.
    all: Vec<Rc<Summary>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub workspace: &'a Summary,
    pub entry: &'a Entry,
}

/// The most urgent state in which a workspace needs the person, and how many of its entries have it.
#[derive(PartialEq, Eq)]
pub struct Call<'a> {
    pub workspace: &'a str,
    pub most_urgent: State,
    pub count: usize,
}

impl<'a> Call<'a> {
    fn of(summary: &'a Summary) -> Option<Self> {
        let states = || {
            summary
                .entries
                .iter()
                .filter_map(|entry| Some(entry.need.as_ref()?.state))
        };
        let most_urgent = states().max()?;
        Some(Self {
            workspace: &summary.name,
            most_urgent,
            count: states().filter(|state| *state == most_urgent).count(),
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
        self.workspace.name == place.workspace && self.entry.spot.is_with(&place.spot)
    }

    /// Its state in a word, with any progress.
    pub fn state(&self) -> String {
        match (self.entry.state, self.entry.progress) {
            _ if self.needs_key() => Need::CONFIRM.to_owned(),
            _ if self.entry.has_hold => "hold".to_owned(),
            (Some(State::Working), Some(percent)) => format!("{percent}%"),
            (Some(state), _) => wire_name(&state),
            (None, _) => String::new(),
        }
    }

    /// For a notification.
    pub fn sentence(&self) -> String {
        let Some(Need { title, message, .. }) = &self.entry.need else {
            return String::new();
        };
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
        self.entry.need.is_some() && !self.entry.is_seen
    }

    /// The state in which it needs the person.
    pub fn need(&self) -> Option<State> {
        self.entry.need.as_ref().map(|need| need.state)
    }

    pub fn needs_key(&self) -> bool {
        self.entry.need.as_ref().is_some_and(Need::is_confirm)
    }

    pub fn is_urgent(&self) -> bool {
        self.entry.has_hold || self.entry.need.is_some()
    }

    /// Least for holds, then what needs the person and has waited longest, then what works.
    fn rank(&self) -> impl Ord + use<> {
        let need = self.need().map(|state| (state, Reverse(self.entry.since)));
        Reverse((
            self.entry.has_hold,
            need,
            self.entry.state == Some(State::Working),
        ))
    }
}

fn rows_of(all: &[Rc<Summary>]) -> impl Iterator<Item = Row<'_>> {
    all.iter().flat_map(|workspace| {
        workspace
            .entries
            .iter()
            .map(move |entry| Row { workspace, entry })
    })
}

impl Board {
    pub fn new(here: Rc<Summary>, others: impl Iterator<Item = Rc<Summary>>) -> Self {
        let mut all: Vec<Rc<Summary>> = others.chain([here.clone()]).collect();
        all.sort_by(|a, b| (is_far(&a.name), &a.name).cmp(&(is_far(&b.name), &b.name)));
        Self { here, all }
    }

    /// By workspace, tab and pane.
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        rows_of(&self.all)
    }

    /// Those of workspaces that are `absent` come last.
    pub fn matching<'a>(&'a self, filter: &str, absent: &'a [Rc<Summary>]) -> Vec<Row<'a>> {
        let filter = filter.to_lowercase();
        self.rows()
            .chain(rows_of(absent))
            .filter(|row| filter.is_empty() || row.matches(&filter))
            .collect()
    }

    /// What is at rest stays in its order.
    pub fn by_urgency(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row<'_>> = self.rows().collect();
        rows.sort_by_key(Row::rank);
        rows
    }

    /// The same, with each workspace's rows together.
    pub fn grouped(&self) -> Vec<Vec<Row<'_>>> {
        let mut groups: Vec<Vec<Row<'_>>> = Vec::new();
        for row in self.by_urgency() {
            match groups
                .iter_mut()
                .find(|group| group[0].workspace.name == row.workspace.name)
            {
                Some(group) => group.push(row),
                None => groups.push(vec![row]),
            }
        }
        groups
    }

    /// How many entries need the person.
    pub fn attention(&self) -> usize {
        self.all.iter().map(|summary| summary.attention()).sum()
    }

    pub fn place_of(&self, id: TerminalId) -> Place {
        Place {
            workspace: self.here.name.clone(),
            spot: Spot::Pane(id),
        }
    }

    /// The most urgent thing that has needed the person longest. Once they have seen it all, each in
    /// turn.
    pub fn next_attention(&self, from: Spot) -> Option<Place> {
        let mut rows = self.by_urgency();
        rows.retain(|row| row.need().is_some());
        let here = Place {
            workspace: self.here.name.clone(),
            spot: from,
        };
        let after_here = rows
            .iter()
            .position(|row| row.place() == here)
            .map_or(0, |at| at + 1);
        let unseen = rows.iter().filter(|row| !row.entry.is_seen);
        let mut in_turn = unseen.chain(&rows[after_here..]).chain(&rows);
        in_turn.find(|row| row.place() != here).map(Row::place)
    }

    /// The workspace of this machine that is one step from this one.
    pub fn beside(&self, step: Step) -> &str {
        let near: Vec<&str> = self.workspaces().filter(|name| !is_far(name)).collect();
        let at = near.iter().position(|name| *name == self.here.name);
        at.map_or(&self.here.name, |at| near[step.from(at, near.len())])
    }

    pub fn workspaces(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|summary| summary.name.as_str())
    }

    /// The other workspaces that need the person.
    pub fn elsewhere(&self) -> Vec<Call<'_>> {
        self.others()
            .filter_map(|summary| Call::of(summary))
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
        let known: Vec<Row<'_>> = old.rows().filter(|row| row.need().is_some()).collect();
        let serial = |row: &Row<'_>| row.entry.need.as_ref().map(|need| need.serial);
        let is_known = |row: &Row<'_>| {
            let place = row.place();
            old.all.is_empty()
                || known
                    .iter()
                    .any(|old| serial(old) == serial(row) && old.is_at(&place))
        };
        self.rows()
            .filter(|row| row.is_new_call() && is_ours(row) && !is_known(row))
            .collect()
    }
}
