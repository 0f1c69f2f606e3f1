//! Gathers what the windows show about terminals, holds and agents.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use crate::agents::{Agents, Roster};
use crate::config::Config;
use crate::guard::{self, Grantee, Guard, Pending};
use crate::protocol::{AgentId, TerminalId};
use crate::sys::Exit;
use crate::term::columns_of;
use crate::terminals::{Terminal, Terminals};
use crate::ui::Keymap;
use crate::ui::facts::{self, Notice, Tone};
use crate::windows::{Notices, disarm};

pub fn terminals(terminals: &Terminals, guard: &Guard) -> BTreeMap<TerminalId, facts::Terminal> {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let shown = terminals.iter().filter(|terminal| terminal.has_pane());
    shown
        .map(|each| (each.id(), terminal(each, guard, home.as_deref())))
        .collect()
}

fn terminal(terminal: &Terminal, guard: &Guard, home: Option<&Path>) -> facts::Terminal {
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
    facts::Terminal {
        program: disarm(terminal.name().unwrap_or(terminal.program())),
        detail: disarm(detail.trim()),
        badges,
        owner: guard.owner(id).map(|owner| owner.agent.clone()),
        attention: terminal.attention(),
        flash: terminal.flash().map(str::to_owned),
        cursor_row: terminal.term().cursor().row,
        agent_columns: typed.map_or(0, columns_of),
    }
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

/// What waits for the person in the agents panel.
pub fn standing(notices: &Notices, roster: &Roster, config: &Config) -> Option<Notice> {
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
    notices.standing().map(notice).or_else(request)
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
