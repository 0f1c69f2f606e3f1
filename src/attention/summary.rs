//! Describes a workspace's panes and waiting agents for the board.

use std::time::Instant;

use super::labels::{attention, headline, home_folder};
use crate::agents::{Roster, WaitingAgent};
use crate::guard::{Audience, Guard};
use crate::mask;
use crate::protocol::TerminalId;
use crate::protocol::board::{Entry, Spot, Summary};
use crate::protocol::status::State;
use crate::terminals::{Form, Terminals};
use crate::windows::disarm;
use crate::workspace::Tab;

const PREVIEW_LINES: usize = 40;
const PREVIEW_BYTES: usize = 16 << 10;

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

/// The last lines of a terminal's screen.
pub fn preview(terminals: &Terminals, guard: &Guard, id: TerminalId) -> Vec<String> {
    let Some(disclosure) = guard.disclose(Audience::Window, id) else {
        return Vec::new();
    };
    let screen = terminals[id]
        .screen(disclosure, Form::plain(PREVIEW_BYTES))
        .0
        .text;
    let last = screen.trim_end().lines().rev().take(PREVIEW_LINES);
    let mut lines: Vec<String> = last.map(|line| disarm(&line.replace('\t', "  "))).collect();
    lines.reverse();
    lines
}
