//! All that a window shows besides terminals' own rows. The server fills it in, and drawing only
//! reads it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::geometry::Size;
use crate::guard::{Drawn, Grantee, HoldId, LinkId, WindowId};
use crate::protocol::status::State;
use crate::protocol::{AgentId, HoldKind, TerminalId};
use crate::term::Line;
use crate::workspace::Workspace;

pub struct Facts<'a> {
    pub name: &'a str,
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub terminals: BTreeMap<TerminalId, Pane>,
    /// Those of every workspace, oldest first.
    pub holds: Vec<Hold>,
    pub hold_seconds: u64,
    pub windows: usize,
    /// For the right of the status bar.
    pub clock: String,
    /// What waits for the person in the agents panel.
    pub pinned: Option<Notice>,
    /// Those that ask for something come first.
    pub agents: Vec<Agent>,
    /// What agents did lately, newest first.
    pub recent: Vec<&'a str>,
}

impl Facts<'_> {
    pub fn hold_on(&self, id: TerminalId) -> Option<&Hold> {
        let mut own = self.holds.iter().filter(|hold| hold.far.is_none());
        own.find(|hold| hold.terminal == id)
    }
}

#[derive(Default)]
pub struct Pane {
    /// The person's name for it, or else the foreground program's.
    pub program: String,
    /// The program's own title, and the folder.
    pub detail: String,
    /// Who owns it, whether it is private, and the like.
    pub badges: Vec<String>,
    pub owner: Option<AgentId>,
    /// The person's name for it, or else its program's title, or else that program.
    pub headline: String,
    /// Its state, if that needs the person.
    pub attention: Option<State>,
    /// What an agent just did here.
    pub flash: Option<String>,
    /// How many columns before the cursor hold an agent's unsent text.
    pub agent_columns: usize,
    pub cursor_row: u16,
    pub is_alternate: bool,
    pub size: Size,
}

/// When a workspace asked another to show its holds, by its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked(pub Duration);

/// Where a hold of another workspace comes from.
#[derive(Clone)]
pub struct Far {
    pub link: LinkId,
    pub workspace: String,
    pub asked: Asked,
}

/// A hold that a frame shows.
#[derive(Clone, Copy, Debug)]
pub struct Sighted {
    /// `None` for one of this workspace's.
    pub via: Option<(LinkId, Asked)>,
    pub drawn: Drawn,
}

impl Sighted {
    fn link(&self) -> Option<LinkId> {
        self.via.map(|(link, _)| link)
    }

    pub fn is_of_same_hold(&self, other: &Self) -> bool {
        (self.link(), self.drawn.hold) == (other.link(), other.drawn.hold)
    }

    /// Those of `all` that came by this link.
    pub fn of(all: &[Self], link: Option<LinkId>) -> Vec<Drawn> {
        let found = all.iter().filter(|each| each.link() == link);
        found.map(|each| each.drawn).collect()
    }
}

/// The rows around a terminal's cursor.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Preview {
    pub rows: Vec<Line>,
    /// Which of them has the cursor.
    pub cursor: usize,
}

impl Preview {
    /// At most `count` rows, with the cursor's no lower than two thirds of the way down.
    pub fn around_cursor(&self, count: usize) -> &[Line] {
        let end = (self.cursor.saturating_add(1 + count / 3))
            .max(count)
            .min(self.rows.len());
        &self.rows[end.saturating_sub(count)..end]
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hold {
    pub id: HoldId,
    #[serde(skip)]
    pub far: Option<Far>,
    pub terminal: TerminalId,
    pub agent: AgentId,
    pub kind: HoldKind,
    /// It waits for the person's key, and has no countdown.
    pub needs_key: bool,

    /// The line, the keys or the job that it concerns, spelled out. A block has line feeds.
    pub subject: String,
    /// The rows of its pane that must be in sight with it, each with its number.
    pub rows: Vec<(u16, Line)>,
    /// `None` until its clock has started.
    pub left: Option<Duration>,
    pub length: Duration,
    /// The page of the subject that each window should draw. Those not listed start at the first.
    pub pages: BTreeMap<WindowId, usize>,
}

impl Hold {
    pub fn marker(&self) -> String {
        match self.needs_key {
            true => format!("[Confirm {}]", self.kind),
            false => format!("[{} pending]", self.kind),
        }
    }

    /// Its terminal, with the workspace if that is another, in at most about `room` columns.
    pub fn place(&self, room: usize) -> String {
        match &self.far {
            Some(far) => format!(
                "{}:{}",
                crate::text::fit(&far.workspace, room),
                self.terminal
            ),
            None => self.terminal.to_string(),
        }
    }

    /// As drawn at this one of so many pages.
    pub fn sighted(&self, page: usize, pages: usize) -> Sighted {
        let hold = self.id;
        Sighted {
            via: self.far.as_ref().map(|far| (far.link, far.asked)),
            drawn: Drawn { hold, page, pages },
        }
    }

    /// How long it has yet to wait, or what for.
    pub fn wait(&self) -> String {
        if self.needs_key {
            return "needs your key".to_owned();
        }
        format!(
            "{}s",
            self.left.unwrap_or(self.length).as_millis().div_ceil(1000)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// An agent or a program caused it. It never hides the other kinds, or the tabs.
    Outside,
    Answer,
    /// It is shown whole, and stays until the next key.
    Mistake,
}

pub struct Notice {
    pub text: String,
    pub tone: Tone,
    /// The agent whose wish it tells of.
    pub agent: Option<AgentId>,
}

impl Notice {
    pub fn new(text: &str, tone: Tone) -> Self {
        Self {
            text: crate::text::visible(text),
            tone,
            agent: None,
        }
    }
}

pub struct Agent {
    pub name: Grantee,
    pub is_connected: bool,
    pub grants: String,
    pub request: Option<String>,
}

/// A command that waits in a restored pane.
#[derive(Debug)]
pub struct Offered {
    pub terminal: TerminalId,
    pub folder: String,
    pub line: String,
}
