//! Gathers what the windows show about terminals, holds and agents.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use crate::agents::{Agents, Roster};
use crate::guard::{Grantee, Guard, Input};
use crate::protocol::{AgentId, TerminalId};
use crate::sys::Exit;
use crate::term::{Position, columns_of};
use crate::terminals::{Terminal, Terminals};
use crate::text;
use crate::ui::facts;
use crate::windows::{Notices, disarm};

pub fn terminals(
    terminals: &mut Terminals,
    guard: &Guard,
) -> BTreeMap<TerminalId, facts::Terminal> {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let shown = terminals.iter_mut().filter(|terminal| terminal.has_pane());
    shown
        .map(|each| (each.id(), terminal(each, guard, home.as_deref())))
        .collect()
}

fn terminal(terminal: &mut Terminal, guard: &Guard, home: Option<&Path>) -> facts::Terminal {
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
    badges.extend(terminal.exit().map(exit_badge));
    if let Some(owner) = guard.owner(id) {
        let relation = if owner.taken_over {
            "taken over from"
        } else {
            "owned by"
        };
        badges.push(format!("{relation} {}", owner.agent));
    }
    let typed = guard
        .agent_text(id)
        .filter(|typed| terminal.term_mut().cursor_line().before.ends_with(typed));
    facts::Terminal {
        program: disarm(terminal.name().unwrap_or(terminal.program())),
        detail: disarm(detail.trim()),
        badges,
        owner: guard.owner(id).map(|owner| owner.agent.clone()),
        attention: terminal.attention(),
        flash: terminal.flash().map(str::to_owned),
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

pub fn holds(terminals: &mut Terminals, guard: &Guard) -> Vec<facts::Hold> {
    let mut holds = Vec::new();
    for hold in guard.holds(Instant::now()) {
        holds.push(facts::Hold {
            terminal: hold.terminal,
            agent: hold.agent.clone(),
            kind: hold.input.kind(),
            subject: subject(
                &mut terminals[hold.terminal],
                hold.input,
                guard.agent_text(hold.terminal),
            ),
            left: hold.left,
            length: hold.length,
        });
    }
    holds
}

/// What the person needs to see to judge a held input.
fn subject(terminal: &mut Terminal, input: &Input, typed: Option<&str>) -> String {
    const MAX_SUBJECT: usize = 16 << 10;
    let subject = match (input, typed) {
        (Input::Text(_) | Input::Raw(_), _) => input.text().unwrap_or_default().to_owned(),
        (Input::Key(key), _) if input.submits() => {
            return format!("{key} after {}", subject(terminal, &Input::Enter, typed));
        }
        (Input::Key(key), _) => key.to_string(),
        (Input::Signal(_), _) => disarm(terminal.program()),
        (Input::Enter, Some(typed)) if terminal.term().marks.waiting().is_some() => {
            typed.to_owned()
        }
        (Input::Enter, typed) => {
            let term = terminal.term_mut();
            let line = term.cursor_line();
            match (term.marks.waiting().and_then(|prompt| prompt.input), typed) {
                (Some(start), _) if line.ghost.is_empty() => {
                    term.read_between(start, Position::END, MAX_SUBJECT).text
                }
                (_, Some(typed)) if !line.before.ends_with(typed) => typed.to_owned(),
                _ => (line.before + &line.after).trim().to_owned(),
            }
        }
    };
    if subject.is_empty() {
        "(an empty line)".to_owned()
    } else {
        text::visible(&subject)
    }
}

/// What waits for the person in the agents panel.
pub fn standing(notices: &Notices, roster: &Roster) -> Option<String> {
    let request = roster.agents().find_map(|(agent, wish)| {
        let wish = wish.filter(|wish| wish.is_request)?;
        Some(format!("{agent} asks for {}", wish.grant))
    });
    notices.standing().map(str::to_owned).or(request)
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
