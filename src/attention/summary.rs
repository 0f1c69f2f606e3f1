//! Describes a workspace's panes and waiting agents for the board.

use std::mem::take;
use std::path::Path;
use std::time::Instant;

use super::labels::{attention, headline, home_folder};
use crate::agents::{Roster, WaitingAgent};
use crate::guard::{Audience, Guard, Pending};
use crate::mask;
use crate::protocol::board::{Entry, Need, Spot, Summary};
use crate::protocol::status::{Blocker, State, Status};
use crate::protocol::{TerminalId, wire_name};
use crate::term::Line;
use crate::terminals::Terminals;
use crate::text;
use crate::ui::facts::Preview;
use crate::windows::disarm;
use crate::workspace::Tab;

/// On each side of the cursor.
const PREVIEW_ROWS: usize = 40;
const PREVIEW_COLUMNS: usize = 200;

/// What a summary is made from.
pub struct Surveyed<'a> {
    pub name: &'a str,
    pub tabs: &'a [Tab],
    pub terminals: &'a Terminals,
    pub guard: &'a Guard,
    pub roster: &'a Roster,
    pub is_attached: bool,
    /// The terminals that the person is at.
    pub focused: Vec<TerminalId>,
}

/// This workspace, as the board has it.
pub fn summary(workspace: &Surveyed<'_>, now: Instant) -> Summary {
    let (home, holds) = (home_folder(), workspace.guard.holds(now));
    let mut entries = Vec::new();
    for tab in workspace.tabs {
        let tab_label = match tab.name() {
            Some(name) => format!("{}:{}", tab.number(), disarm(name)),
            None => tab.number().to_string(),
        };
        for id in tab.terminals() {
            let Some(mut entry) = pane(workspace, id, home.as_deref()) else {
                continue;
            };
            if let Some(hold) = holds.iter().find(|hold| hold.terminal == id) {
                entry = held(entry, hold, workspace);
            }
            entry.tab.clone_from(&tab_label);
            entries.push(entry);
        }
    }
    for agent in workspace.roster.waiting_agents() {
        let request = waiting(&agent);
        let is_home = |entry: &&mut Entry| {
            Some(&entry.spot) == request.spot.terminal().map(Spot::Pane).as_ref()
        };
        // An agent has one row. What its pane itself asks comes first.
        match entries.iter_mut().find(is_home) {
            Some(home) if home.has_hold || home.state == Some(State::Blocked) => {}
            Some(home) => {
                *home = Entry {
                    tab: take(&mut home.tab),
                    title: take(&mut home.title),
                    branch: take(&mut home.branch),
                    ..request
                }
            }
            None => entries.push(request),
        }
    }
    Summary {
        name: workspace.name.to_owned(),
        is_attached: workspace.is_attached,
        drivers: workspace.guard.drivers().map(ToString::to_string).collect(),
        entries,
    }
}

fn pane(workspace: &Surveyed<'_>, id: TerminalId, home: Option<&Path>) -> Option<Entry> {
    let (terminal, guard) = (workspace.terminals.get(id)?, workspace.guard);
    let message = |status: Option<Status>| {
        text::label(&status.and_then(|status| status.message).unwrap_or_default())
    };
    let whole = guard.disclose(Audience::Window, id)?;
    let (status, since) = (
        terminal.status(whole),
        terminal.status_since().as_millisecond(),
    );
    let need = attention(terminal, guard).map(|state| {
        let masked = guard.disclose(Audience::Desktop, id);
        let status = masked.and_then(|masked| terminal.status(masked));
        Need {
            state,
            kind: status
                .as_ref()
                .and_then(|status| status.kind)
                .map(|kind| wire_name(&kind)),
            title: masked.map_or(format!("terminal {id}"), |masked| {
                headline(terminal, masked, home)
            }),
            message: message(status),
            serial: since,
        }
    });
    Some(Entry {
        spot: Spot::Pane(id),
        tab: String::new(),
        title: headline(terminal, whole, home),
        branch: disarm(terminal.branch().unwrap_or_default()),
        state: terminal.state(),
        progress: status.as_ref().and_then(|status| status.progress),
        message: disarm(&message(status)),
        since,
        has_hold: false,
        need,
        is_seen: terminal.is_seen(),
    })
}

/// A pane's entry while it has a hold. One that waits for the person's key needs them.
fn held(entry: Entry, hold: &Pending<'_>, workspace: &Surveyed<'_>) -> Entry {
    let words = format!("{} from {}", hold.kind, hold.agent);
    let mut entry = Entry {
        message: words.clone(),
        has_hold: true,
        ..entry
    };
    if hold.needs_key {
        let masked = workspace.guard.disclose(Audience::Desktop, hold.terminal);
        let subject = masked.map(|masked| text::label(&masked.text(hold.subject)));
        entry.is_seen = workspace.focused.contains(&hold.terminal);
        entry.need = Some(Need {
            state: State::Blocked,
            kind: Some(Need::CONFIRM.to_owned()),
            title: format!("terminal {}", hold.terminal),
            message: subject.map_or(String::new(), |subject| format!("{words}: {subject}")),
            serial: hold.id.number() as i64,
        });
    }
    entry
}

fn waiting(waiting: &WaitingAgent<'_>) -> Entry {
    let since = waiting.since.as_millisecond();
    Entry {
        spot: Spot::Agent(waiting.agent.clone()),
        tab: String::new(),
        title: waiting.agent.to_string(),
        branch: String::new(),
        state: Some(State::Blocked),
        progress: None,
        message: waiting.words.to_owned(),
        since,
        has_hold: false,
        need: Some(Need {
            state: State::Blocked,
            kind: Some(wire_name(&Blocker::Permission)),
            title: waiting.agent.to_string(),
            message: mask::apply(waiting.words),
            serial: since,
        }),
        is_seen: waiting.is_seen,
    }
}

/// A terminal's screen as its pane has it, down to the last row that is in use.
pub fn preview(terminals: &Terminals, guard: &Guard, id: TerminalId) -> Preview {
    let disclosure = guard.disclose(Audience::Window, id);
    let Some(term) = disclosure.and_then(|disclosure| terminals[id].emulator(disclosure)) else {
        return Preview::default();
    };
    let cursor = usize::from(term.cursor().row);
    let first = cursor.saturating_sub(PREVIEW_ROWS);
    let mut rows: Vec<Line> = Vec::new();
    for index in first..usize::from(term.size().rows).min(cursor + PREVIEW_ROWS) {
        let row = rows.push_mut(Line::default());
        row.append_columns(term.row(index), 0..PREVIEW_COLUMNS);
        term.default_colors().apply(row, 0..row.width());
    }
    let used = rows.iter().rposition(|row| !row.text().trim().is_empty());
    let cursor = cursor - first;
    rows.truncate(used.unwrap_or(0).max(cursor) + 1);
    Preview { rows, cursor }
}
