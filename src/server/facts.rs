//! Gathers what the windows show about holds and agents.

use std::time::Instant;

use crate::agents::{Agents, Roster};
use crate::config::Config;
use crate::guard::{self, Audience, Grantee, Guard, LinkId, Pending};
use crate::protocol::AgentId;
use crate::terminals::Terminals;
use crate::ui::facts::{self, Notice, Tone};
use crate::ui::{self, Keymap};
use crate::windows::{Notices, disarm};

/// This workspace's, each with when it began, for its own windows or for those at the end of a link.
pub fn holds(
    guard: &Guard,
    terminals: &Terminals,
    link: Option<LinkId>,
    now: Instant,
) -> Vec<(Instant, facts::Hold)> {
    let fact = |hold: Pending<'_>| facts::Hold {
        id: hold.id,
        far: None,
        needs_key: hold.needs_key,
        terminal: hold.terminal,
        agent: hold.agent.clone(),
        kind: hold.kind,
        subject: match hold.has_lines {
            true => guard::spell_out_lines(hold.subject),
            false => guard::spell_out(hold.subject),
        },
        rows: guard
            .disclose(Audience::Window, hold.terminal)
            .filter(|_| hold.needs_pane)
            .map_or(Vec::new(), |disclosure| {
                terminals[hold.terminal].new_rows(disclosure)
            }),
        left: hold.left,
        length: hold.length,
        pages: (hold.pages.iter())
            .filter(|(watcher, _)| watcher.link == link)
            .map(|(watcher, page)| (watcher.window, *page))
            .collect(),
    };
    let holds = guard.holds(now).into_iter();
    holds.map(|hold| (hold.began, fact(hold))).collect()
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
    // Several agents of one name can take one grant.
    for name in Vec::from_iter(agents.iter().map(|agent| agent.name.anywhere())) {
        let namesakes = agents.iter().filter(|agent| agent.name.anywhere() == name);
        if namesakes.count() > 1 && agents.iter().all(|agent| agent.name != name) {
            agents.push(entry(name, String::new(), None));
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
