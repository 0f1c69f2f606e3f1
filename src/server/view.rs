//! Gathers what the windows show about terminals, holds and agents.

use std::path::Path;
use std::time::Instant;

use super::Server;
use super::notices::disarm;
use super::terminal::Terminal;
use crate::guard::{Grantee, Hold, Input};
use crate::protocol::AgentId;
use crate::term::{Position, columns_of};
use crate::text;
use crate::ui::view::{self, View};

/// The most of a line that the panel shows.
const MAX_SUBJECT: usize = 16 << 10;

impl Server {
    /// Draws the chrome for each window that needs it and can take it.
    pub(super) fn draw_scenes(&mut self) {
        let (agents, now, home) = (self.agents(), Instant::now(), std::env::home_dir());
        let open = self
            .terminals
            .values_mut()
            .filter(|terminal| terminal.is_open());
        let terminals = open
            .map(|terminal| (terminal.id, terminal.view(home.as_deref())))
            .collect();
        let hold = |hold: &Hold| view::Hold {
            terminal: hold.terminal,
            agent: hold.agent.clone(),
            kind: hold.input.kind(),
            subject: self.terminals.at(hold.terminal).subject(&hold.input),
            left: hold.deadline.saturating_duration_since(now),
            length: hold.deadline - hold.since,
        };
        let request = self.notices.seen.iter().find_map(|seen| {
            let wish = seen.wish.as_ref().filter(|wish| wish.is_request)?;
            Some(format!("{} asks for {}", seen.agent, wish.grant))
        });
        let view = View {
            name: &self.home.name,
            workspace: &self.workspace,
            config: &self.config,
            terminals,
            holds: self.arbiter.holds().map(hold).collect(),
            hold_seconds: self.hold_seconds,
            windows: self.windows.len(),
            notice: self.notices.shown(),
            standing: self.notices.standing.clone().or(request),
            agents,
            recent: self.notices.recent.iter().map(String::as_str).collect(),
        };
        for window in self
            .windows
            .iter_mut()
            .filter(|window| window.scene_is_stale && window.is_ready())
        {
            window.show(
                self.ui.draw(&view, window.size, window.no_color),
                self.holds_begun,
            );
        }
    }

    /// Every agent that has called or has a grant.
    pub(super) fn agents(&self) -> Vec<view::Agent> {
        let connected = |grantee: &Grantee| {
            self.connections
                .values()
                .filter(|c| c.agent.as_ref().is_some_and(|a| grantee.includes(a)))
                .count()
        };
        let grants_of = |agent: &AgentId| {
            let own = self
                .grants
                .describe()
                .filter(|(grantee, _)| grantee.includes(agent))
                .map(|(_, words)| words);
            let default = self.grants.of(agent).first().map(|_| "read".to_owned());
            own.reduce(|a, b| format!("{a}, {b}"))
                .or(default)
                .unwrap_or_default()
        };
        let entry = |name: Grantee, grants: String, request: Option<String>| view::Agent {
            connections: connected(&name),
            name,
            grants,
            request,
        };
        let seen = self.notices.seen.iter().map(|seen| {
            entry(
                seen.agent.clone().into(),
                grants_of(&seen.agent),
                seen.wish.as_ref().map(|wish| wish.words.clone()),
            )
        });
        let mut agents: Vec<view::Agent> = seen.collect();
        for (grantee, words) in self.grants.describe() {
            if agents.iter().all(|agent| agent.name != *grantee) {
                agents.push(entry(grantee.clone(), words, None));
            }
        }
        agents.sort_by(|a, b| (a.request.is_none(), &a.name).cmp(&(b.request.is_none(), &b.name)));
        agents
    }
}

impl Terminal {
    fn view(&mut self, home: Option<&Path>) -> view::Terminal {
        let folder = match home
            .filter(|home| home.parent().is_some())
            .and_then(|home| self.folder.strip_prefix(home).ok())
        {
            Some(rest) => Path::new("~")
                .join(rest)
                .components()
                .as_path()
                .display()
                .to_string(),
            None => self.folder.display().to_string(),
        };
        let title = self.term.title();
        let detail = if title.contains(&folder) {
            title.to_owned()
        } else {
            format!("{title}  {folder}")
        };
        let exit = self.exit.as_ref().map(|exit| {
            format!(
                "exited: {}",
                exit.signal
                    .clone()
                    .or(exit.code.map(|code| code.to_string()))
                    .unwrap_or_default()
            )
        });
        let owner = self.owner.as_ref().map(|owner| {
            format!(
                "{} {}",
                if owner.taken_over {
                    "taken over from"
                } else {
                    "owned by"
                },
                owner.agent
            )
        });
        let typed = self.draft.agent_text().map(|(_, text)| text.to_owned());
        view::Terminal {
            program: disarm(self.name.as_ref().unwrap_or(&self.program)),
            detail: disarm(detail.trim()),
            badges: self
                .private
                .then(|| "private".to_owned())
                .into_iter()
                .chain(exit)
                .chain(owner)
                .collect(),
            owner: self.owner.as_ref().map(|owner| owner.agent.clone()),
            attention: self.attention,
            flash: self.flash.as_ref().map(|flash| flash.0.clone()),
            agent_columns: typed
                .filter(|typed| self.term.cursor_line().before.ends_with(typed))
                .map_or(0, |typed| columns_of(&typed)),
        }
    }

    /// What the person needs to see to judge a held input.
    pub fn subject(&mut self, input: &Input) -> String {
        let subject = match (input, self.draft.agent_text()) {
            (Input::Text(_) | Input::Raw(_), _) => input.text().unwrap_or_default().to_owned(),
            (Input::Key(key), _) if input.submits() => {
                return format!("{key} after {}", self.subject(&Input::Enter));
            }
            (Input::Key(key), _) => key.to_string(),
            (Input::Signal(_), _) => disarm(&self.program),
            (Input::Enter, Some((_, typed))) if self.term.marks.waiting().is_some() => {
                typed.to_owned()
            }
            (Input::Enter, typed) => {
                let (typed, line) = (
                    typed.map(|(_, typed)| typed.to_owned()),
                    self.term.cursor_line(),
                );
                match (
                    self.term.marks.waiting().and_then(|prompt| prompt.input),
                    typed,
                ) {
                    (Some(start), _) if line.ghost.is_empty() => {
                        self.term
                            .read_between(start, Position::END, MAX_SUBJECT)
                            .text
                    }
                    (_, Some(typed)) if !line.before.ends_with(&typed) => typed,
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
}
