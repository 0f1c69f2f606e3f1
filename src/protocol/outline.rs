//! A workspace's tabs and panes, for the stand-in for tmux. It needs no grant, so it has no
//! private terminal and nothing of a screen, and its text is masked, as in `keyward save`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TerminalId;
use crate::geometry::{Area, Point, Size};

/// The name under which the stand-in is an agent.
pub const AGENT: &str = "tmux";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub identity: Identity,
    pub tenure: Tenure,
    /// Seconds since 1970.
    pub created_at: i64,
    /// As in `Status`.
    pub last_used: i64,
    pub folder: String,
    pub windows: usize,
    pub first_tab_number: u16,
    /// The config file's.
    pub mouse: bool,
    pub history_lines: usize,
    /// The terminal that the caller runs in.
    pub caller: Option<TerminalId>,
    pub tabs: Vec<Tab>,
    pub settings: Vec<Setting>,
}

/// Whose a workspace is, for one caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tenure {
    #[default]
    Persons,
    /// The caller started it, and the person has yet to see it.
    Callers,
    /// Another caller did. This one learns of no tab or pane there.
    Anothers,
}

/// One of tmux's options, or a variable for the programs that the stand-in starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub holder: Holder,
    pub name: String,
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holder {
    /// Each session has its own of these too.
    Global,
    Session,
    Tab(u64),
    Pane(TerminalId),
    Environment,
}

impl Outline {
    /// The index of the current tab, unless that is private.
    pub fn current_tab(&self) -> Option<usize> {
        self.tabs
            .iter()
            .position(|tab| tab.recency == Recency::Current)
    }
}

/// Where a workspace stands among tmux's servers and ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    /// Its own server's.
    pub pid: u32,
    /// No other workspace was running when it started. So at most one that runs has this.
    pub is_first: bool,
    /// The stand-in started it, so all its terminals find the stand-in.
    pub is_tmux_session: bool,
    /// The name that the stand-in was given for it, if a workspace cannot have that.
    pub session_name: Option<String>,
    /// The one that tmux's `-L` or `-S` named. Empty for the default.
    pub tmux_server: String,
    /// For the programs in it.
    pub short_ids: ShortIds,
}

/// The workspace in which `%N` is terminal N. A session that the stand-in starts keeps its
/// caller's, so that the two can pass ids to each other.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum ShortIds {
    #[default]
    OfFirst,
    OfProcess(u32),
    /// The caller's own workspace has ended.
    OfNone,
}

/// Whether the window that was used last is at a tab or pane, or was there before that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recency {
    Current,
    Last,
    #[default]
    Earlier,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tab {
    pub id: u64,
    pub number: u16,
    pub name: Option<String>,
    /// What a pane would have that filled it.
    pub size: Size,
    pub recency: Recency,
    pub is_zoomed: bool,
    pub popup: Option<TerminalId>,
    /// From the top left. There is always one.
    pub panes: Vec<Pane>,
}

impl Tab {
    /// The index of the pane that has its focus, unless that is private.
    pub fn focus(&self) -> Option<usize> {
        self.panes
            .iter()
            .position(|pane| pane.recency == Recency::Current)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pane {
    pub id: TerminalId,
    /// Its terminal's, within the tab's `size`, when no pane is zoomed.
    pub area: Area,
    pub recency: Recency,
    /// Its name or, if the caller may read it, the title that its program set.
    pub title: Option<String>,
    pub keep: Keep,
    pub life: Life,
    /// Only if the caller may read the terminal.
    pub screen: Option<Screen>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Life {
    Running { pid: i32 },
    Exited { code: Option<i32> },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Screen {
    pub cursor: Point,
    pub is_alternate: bool,
    pub has_application_cursor: bool,
    pub takes_pastes: bool,
    pub history_lines: u64,
}

/// Asked for apart from the outline, since the kernel must be asked about each terminal.
pub type Jobs = BTreeMap<TerminalId, Job>;

/// What is in a terminal's foreground.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub program: String,
    pub folder: String,
    pub tty: Option<String>,
}

/// When a pane stays after its program has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    Always,
    Failed,
    Never,
}

impl Keep {
    /// A signal leaves no `exit_code`.
    pub fn holds_after(self, exit_code: Option<i32>) -> bool {
        match self {
            Self::Always => true,
            Self::Failed => exit_code != Some(0),
            Self::Never => false,
        }
    }
}
