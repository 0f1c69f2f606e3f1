//! Describes a workspace's panes and waiting agents for the board.

use std::time::Instant;

use super::labels::{attention, headline, home_folder};
use crate::agents::{Roster, WaitingAgent};
use crate::guard::{Audience, Guard};
use crate::mask;
use crate::protocol::TerminalId;
use crate::protocol::board::{Entry, Spot, Summary};
use crate::protocol::status::State;
use crate::term::Line;
use crate::terminals::Terminals;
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
            let Some(terminal) = workspace.terminals.get(id) else {
                continue;
            };
            let hold = holds.iter().find(|hold| hold.terminal == id);
            let wording = |audience: Audience<'_>| match workspace.guard.disclose(audience, id) {
                Some(disclosure) => {
                    let message = terminal
                        .status(disclosure)
                        .and_then(|status| status.message);
                    (
                        headline(terminal, disclosure, home.as_deref()),
                        disarm(&message.unwrap_or_default()),
                    )
                }
                None => (format!("terminal {id}"), String::new()),
            };
            let (title, message) = wording(Audience::Window);
            let needs_person = attention(terminal, workspace.guard).is_some();
            let status = workspace
                .guard
                .disclose(Audience::Window, id)
                .and_then(|disclosure| terminal.status(disclosure));
            entries.push(Entry {
                spot: Spot::Pane(id),
                tab: tab_label.clone(),
                title,
                branch: disarm(terminal.branch().unwrap_or_default()),
                state: terminal.state(),
                progress: status.and_then(|status| status.progress),
                message: hold.map_or(message, |hold| format!("{} from {}", hold.kind, hold.agent)),
                for_desktop: if needs_person {
                    wording(Audience::Desktop)
                } else {
                    Default::default()
                },
                since: terminal.status_since().as_millisecond(),
                has_hold: hold.is_some(),
                needs_person,
                is_seen: terminal.is_seen(),
            });
        }
    }
    entries.extend(workspace.roster.waiting_agents().iter().map(waiting));
    Summary {
        name: workspace.name.to_owned(),
        drivers: workspace.guard.drivers().map(ToString::to_string).collect(),

        is_attached: workspace.is_attached,
        entries,
    }
}

fn waiting(waiting: &WaitingAgent<'_>) -> Entry {
    Entry {
        spot: Spot::Agent(waiting.agent.clone()),
        tab: String::new(),
        title: waiting.agent.to_string(),
        branch: String::new(),
        state: Some(State::Blocked),
        progress: None,
        message: waiting.words.to_owned(),
        for_desktop: (waiting.agent.to_string(), mask::apply(waiting.words)),
        since: waiting.since.as_millisecond(),
        has_hold: false,
        needs_person: true,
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
