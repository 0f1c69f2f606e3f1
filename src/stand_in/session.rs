//! A workspace as tmux's clients see it, and a place in one.

use std::cell::LazyCell;
use std::rc::Rc;

use super::{Result, quoted};
use crate::paths::Home;
use crate::protocol::TerminalId;
use crate::protocol::outline::{
    Identity, Job, Jobs, Outline, Pane, Recency, ShortIds, Tab, Tenure,
};

/// Each workspace counts its own terminals and tabs, but tmux's ids hold across sessions. So a
/// long id is the server's process id and then six digits for the terminal or tab.
const LONG_ID_STEP: u64 = 1_000_000;

fn has_short_ids(workspace: &Identity, short_ids: ShortIds) -> bool {
    match short_ids {
        ShortIds::OfFirst => workspace.is_first,
        ShortIds::OfProcess(pid) => pid == workspace.pid,
        ShortIds::OfNone => false,
    }
}

pub(super) fn id_for(number: u64, workspace: &Identity, short_ids: ShortIds) -> u64 {
    if has_short_ids(workspace, short_ids) {
        number
    } else {
        u64::from(workspace.pid) * LONG_ID_STEP + number
    }
}

pub struct Session {
    pub home: Home,
    /// The workspace's name, less that of any server that the caller named.
    pub name: String,
    /// The caller's.
    pub short_ids: ShortIds,
    pub outline: Outline,
    pub jobs: LazyCell<Jobs, Box<dyn FnOnce() -> Jobs>>,
}

impl Session {
    pub fn is_callers(&self) -> bool {
        self.outline.tenure == Tenure::Callers
    }

    pub(super) fn refusal(&self) -> String {
        format!(
            "session {} belongs to the caller that started it, until the person's window shows it. \
                 Call from that terminal, with the same KEYWARD_AGENT, and from no job that has left it.",
            quoted(&self.name)
        )
    }

    pub fn id(&self) -> String {
        format!("${}", self.outline.identity.pid)
    }

    pub fn tab_id(&self, tab: &Tab) -> String {
        format!("@{}", self.id_for(tab.id))
    }

    pub fn pane_id(&self, terminal: TerminalId) -> String {
        format!("%{}", self.id_for(terminal.0.into()))
    }

    pub(super) fn id_for(&self, number: u64) -> u64 {
        id_for(number, &self.outline.identity, self.short_ids)
    }

    pub(super) fn has_short_ids(&self) -> bool {
        has_short_ids(&self.outline.identity, self.short_ids)
    }

    /// The tab's or terminal's own number, if `id` is one of this session's. A short id is, too,
    /// where the target `is_named` as in this session.
    pub(super) fn number_in(&self, id: u64, is_named: bool) -> Option<u64> {
        let is_here = match id / LONG_ID_STEP {
            0 => self.has_short_ids() || is_named,
            pid => pid == u64::from(self.outline.identity.pid),
        };
        is_here.then_some(id % LONG_ID_STEP)
    }
}

/// A session, one of its tabs, and one of that tab's panes. Where the target named no tab or pane
/// it is the current one, and where that is private there is none.
#[derive(Clone)]
pub struct Place {
    session: Rc<Session>,
    tab: Option<usize>,
    pane: Option<usize>,
}

impl Place {
    pub fn of_session(session: &Rc<Session>) -> Self {
        Self::in_tab(session, session.outline.current_tab())
    }

    /// At that tab's focus.
    fn in_tab(session: &Rc<Session>, tab: Option<usize>) -> Self {
        Self {
            session: session.clone(),
            tab,
            pane: tab.and_then(|index| session.outline.tabs[index].focus()),
        }
    }

    /// The pane that has the focus in its tab.
    pub fn focus(&self) -> Self {
        Self::in_tab(&self.session, self.tab)
    }

    /// The pane that had it before.
    pub fn last_focus(&self) -> Option<Self> {
        self.pane_where(|pane| pane.recency == Recency::Last)
    }

    pub fn tab_where(&self, fits: impl Fn(&Tab) -> bool) -> Option<Self> {
        let index = self.session.outline.tabs.iter().position(fits)?;
        Some(Self::in_tab(&self.session, Some(index)))
    }

    /// One of its tab's.
    pub(super) fn pane_where(&self, fits: impl Fn(&Pane) -> bool) -> Option<Self> {
        let index = self.tab().ok()?.panes.iter().position(fits)?;
        Some(Self {
            pane: Some(index),
            ..self.clone()
        })
    }

    /// Each tab of its session.
    pub fn tabs(&self) -> Vec<Self> {
        let count = self.session.outline.tabs.len();
        (0..count)
            .map(|index| Self::in_tab(&self.session, Some(index)))
            .collect()
    }

    /// Each pane of its tab.
    pub fn panes(&self) -> Vec<Self> {
        let count = self.tab().map_or(0, |tab| tab.panes.len());
        let at = |index: usize| Self {
            pane: Some(index),
            ..self.clone()
        };
        (0..count).map(at).collect()
    }

    /// Each pane of its session.
    pub fn all_panes(&self) -> Vec<Self> {
        self.tabs().iter().flat_map(Self::panes).collect()
    }

    /// The pane of its session that has this terminal.
    pub fn of_terminal(&self, id: TerminalId) -> Option<Self> {
        let is_it = |pane: &Pane| pane.id == id;
        self.tab_where(|tab| tab.panes.iter().any(is_it))?
            .pane_where(is_it)
    }

    /// The same session, with no tab or pane.
    pub fn nowhere(&self) -> Self {
        Self::in_tab(&self.session, None)
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn tab(&self) -> Result<&Tab> {
        let tab = self.tab.map(|index| &self.session.outline.tabs[index]);
        tab.ok_or_else(|| match self.session.outline.tenure {
            Tenure::Anothers => self.session.refusal(),
            _ => "can't find window: the current one is private or has gone".into(),
        })
    }

    pub fn pane(&self) -> Result<&Pane> {
        Ok(&self.tab()?.panes[self.pane_index()?])
    }

    /// A tab that has been given no name is called after its program.
    pub fn tab_name(&self) -> Option<&str> {
        let tab = self.tab().ok()?;
        if let Some(name) = &tab.name {
            return Some(name);
        }
        let namesake = tab.panes.get(tab.focus().unwrap_or(0))?;
        Some(&self.session.jobs.get(&namesake.id)?.program)
    }

    pub fn job(&self) -> Option<&Job> {
        self.session.jobs.get(&self.terminal().ok()?)
    }

    pub fn pane_index(&self) -> Result<usize> {
        self.pane
            .ok_or_else(|| "can't find pane: the current one is private or has gone".into())
    }

    pub fn terminal(&self) -> Result<TerminalId> {
        self.pane().map(|pane| pane.id)
    }

    /// A terminal that stands for its tab in a command.
    pub fn terminal_in_tab(&self) -> Result<TerminalId> {
        Ok(self.tab()?.panes[self.pane.unwrap_or(0)].id)
    }

    /// A terminal that stands for its session in a command.
    pub fn terminal_in_session(&self) -> Result<TerminalId> {
        match self.tabs().first() {
            Some(first) if self.tab.is_none() => first.terminal_in_tab(),
            _ => self.terminal_in_tab(),
        }
    }
}
