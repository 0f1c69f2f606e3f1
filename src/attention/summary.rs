//! Describes a workspace's panes and waiting agents for the board.

use std::time::Instant;

use super::labels::{attention, headline, home_folder, short_folder};
use crate::agents::{Roster, WaitingAgent};
use crate::guard::Guard;
use crate::protocol::TerminalId;
use crate::protocol::board::{Entry, Spot, Summary};
use crate::protocol::status::State;
use crate::sys::Pid;
use crate::term::Reading;
use crate::terminals::Terminals;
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
            let status = terminal.status();
            let message = match hold {
                Some(hold) => format!("{} from {}", hold.kind, hold.agent),
                None => disarm(
                    status
                        .and_then(|status| status.message.as_deref())
                        .unwrap_or_default(),
                ),
            };
            entries.push(Entry {
                spot: Spot::Pane(id),
                tab: tab_label.clone(),
                title: headline(terminal, &short_folder(terminal.folder(), home.as_deref())),
                branch: disarm(terminal.branch().unwrap_or_default()),
                state: status.map(|status| status.state),
                progress: status.and_then(|status| status.progress),
                message,
                since: terminal.status_since().as_millisecond(),
                has_hold: hold.is_some(),
                needs_person: attention(terminal, workspace.guard).is_some(),
                is_seen: terminal.is_seen(),
            });
        }
    }
    entries.extend(workspace.roster.waiting_agents().iter().map(waiting));
    Summary {
        name: workspace.name.to_owned(),
        pid: std::process::id() as Pid,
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
        since: waiting.since.as_millisecond(),
        has_hold: false,
        needs_person: true,
        is_seen: waiting.is_seen,
    }
}

/// The last lines of a terminal's screen.
pub fn preview(terminals: &Terminals, id: TerminalId) -> Vec<String> {
    let Some(terminal) = terminals.get(id) else {
        return Vec::new();
    };
    let screen = terminal
        .term()
        .read_screen(Reading::WHOLE.at_most(PREVIEW_BYTES))
        .text;
    let last = screen.trim_end().lines().rev().take(PREVIEW_LINES);
    let mut lines: Vec<String> = last.map(|line| disarm(&line.replace('\t', "  "))).collect();
    lines.reverse();
    lines
}
