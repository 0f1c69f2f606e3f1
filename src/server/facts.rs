//! Gathers what the windows show about terminals, holds and agents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Server;
use crate::agents::{Agents, Roster, WaitingAgent};
use crate::config::Config;
use crate::guard::{self, Grantee, Guard, Pending};
use crate::protocol::board::{Entry, Spot, Summary};
use crate::protocol::status::State;
use crate::protocol::{AgentId, TerminalId};
use crate::sys::{Exit, Pid};
use crate::term::columns_of;
use crate::terminals::{Terminal, Terminals};
use crate::ui::facts::{self, Notice, Tone};
use crate::ui::{self, Keymap};
use crate::windows::{Notices, disarm};

pub fn terminals(terminals: &Terminals, guard: &Guard) -> BTreeMap<TerminalId, facts::Pane> {
    let home = home_folder();
    terminals
        .with_panes()
        .map(|each| (each.id(), terminal(each, guard, home.as_deref())))
        .collect()
}

fn terminal(terminal: &Terminal, guard: &Guard, home: Option<&Path>) -> facts::Pane {
    let id = terminal.id();
    let (title, folder) = (
        terminal.term().title(),
        short_folder(terminal.folder(), home),
    );
    let detail = if title.contains(&folder) {
        title.to_owned()
    } else {
        format!("{title}  {folder}")
    };
    let mut badges = Vec::new();
    if guard.is_private(id) {
        badges.push("private".to_owned());
    }
    if guard.is_unmasked(id) {
        badges.push("unmasked".to_owned());
    }
    badges.extend(terminal.exit().map(exit_badge));
    if let Some(owner) = guard.owner(id) {
        let relation = if owner.taken_over {
            "taken over from"
        } else {
            "owned by"
        };
        badges.push(format!("{relation} {}", owner.agent));
    }
    let typed = guard.agent_text(id).filter(|typed| {
        terminal.term().is_cursor_visible() && terminal.term().cursor_line().before.ends_with(typed)
    });
    facts::Pane {
        program: disarm(terminal.name().unwrap_or(terminal.program())),
        detail: disarm(detail.trim()),
        badges,
        owner: guard.owner(id).map(|owner| owner.agent.clone()),
        headline: headline(terminal, &folder),
        attention: attention(terminal, guard),
        flash: terminal.flash().map(str::to_owned),
        cursor_row: terminal.term().cursor().row,
        agent_columns: typed.map_or(0, columns_of),
    }
}

/// `folder` is as `short_folder` gives it. Shells and themes title a terminal with that.
fn headline(terminal: &Terminal, folder: &str) -> String {
    let title = Some(terminal.term().title());
    let own_title = title.filter(|title| !title.is_empty() && !title.ends_with(folder));
    disarm(terminal.name().or(own_title).unwrap_or(terminal.program()))
}

/// Its state, if that needs the person.
fn attention(terminal: &Terminal, guard: &Guard) -> Option<State> {
    let is_driven = guard.driver(terminal.id()).is_some();
    let state = terminal.status()?.state;
    terminal.needs_person(is_driven).then_some(state)
}

/// This workspace, as the board has it.
pub fn summary(server: &Server) -> Summary {
    let (home, holds) = (home_folder(), server.guard.holds(Instant::now()));
    let mut entries = Vec::new();
    for tab in server.workspace.tabs() {
        let tab_label = match tab.name() {
            Some(name) => format!("{}:{}", tab.number(), disarm(name)),
            None => tab.number().to_string(),
        };
        for id in tab.terminals() {
            let Some(terminal) = server.terminals.get(id) else {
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
                needs_person: attention(terminal, &server.guard).is_some(),
                is_seen: terminal.is_seen(),
            });
        }
    }
    entries.extend(server.roster.waiting_agents().iter().map(waiting));
    Summary {
        name: server.home.name.clone(),
        pid: std::process::id() as Pid,
        is_attached: !server.windows.is_empty(),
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

fn home_folder() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.parent().is_some())
}

fn short_folder(folder: &Path, home: Option<&Path>) -> String {
    match home.and_then(|home| folder.strip_prefix(home).ok()) {
        Some(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Some(rest) => format!("~/{}", rest.display()),
        None => folder.display().to_string(),
    }
}

fn exit_badge(exit: &Exit) -> String {
    let code = exit.code.map(|code| code.to_string());
    format!(
        "exited: {}",
        exit.signal.clone().or(code).unwrap_or_default()
    )
}

pub fn holds(guard: &Guard) -> Vec<facts::Hold> {
    let fact = |hold: Pending<'_>| facts::Hold {
        id: hold.id,
        terminal: hold.terminal,
        agent: hold.agent.clone(),
        kind: hold.kind,
        subject: guard::spell_out(hold.subject),
        left: hold.left,
        length: hold.length,
        pages: hold.pages,
    };
    guard.holds(Instant::now()).into_iter().map(fact).collect()
}

pub fn clock(config: &Config) -> String {
    match config.status_right.as_str() {
        "" => String::new(),
        format => format!(" {} ", disarm(&ui::clock::text(format))),
    }
}

/// What waits for the person in the agents panel.
pub fn pinned(notices: &Notices, roster: &Roster, config: &Config) -> Option<Notice> {
    let notice = |text: &str| {
        Notice::new(
            &format!("{text} ({})", Keymap::new(config).keys_for("agents")),
            Tone::Outside,
        )
    };
    let request = || {
        roster.agents().find_map(|(agent, wish)| {
            let wish = wish.filter(|wish| wish.is_request)?;
            Some(Notice {
                agent: Some(agent.clone()),
                ..notice(&format!("{agent} asks for {}", wish.grant))
            })
        })
    };
    notices.pinned().map(notice).or_else(request)
}

/// Every agent that has called or has a grant. Those that ask for something come first.
pub fn agents(guard: &Guard, connected: &Agents, roster: &Roster) -> Vec<facts::Agent> {
    let entry = |name: Grantee, grants: String, request: Option<String>| facts::Agent {
        is_connected: connected.is_connected(&name),
        name,
        grants,
        request,
    };
    let mut agents = Vec::new();
    for (agent, wish) in roster.agents() {
        let request = wish.map(|wish| wish.words.clone());
        agents.push(entry(
            agent.clone().into(),
            grants_in_words(guard, agent),
            request,
        ));
    }
    for (grantee, words) in guard.describe_grants() {
        if agents.iter().all(|agent| agent.name != *grantee) {
            agents.push(entry(grantee.clone(), words, None));
        }
    }
    agents.sort_by_key(|agent| (agent.request.is_none(), agent.name.clone()));
    agents
}

fn grants_in_words(guard: &Guard, agent: &AgentId) -> String {
    let own = guard
        .describe_grants()
        .filter(|(grantee, _)| grantee.includes(agent));
    let words: Vec<String> = own.map(|(_, words)| words).collect();
    let reads_by_default = words.is_empty() && !guard.grants_of(agent).is_empty();
    if reads_by_default {
        "read".to_owned()
    } else {
        words.join(", ")
    }
}
