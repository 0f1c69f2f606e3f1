//! Describes the workspace to the stand-in for tmux.

use super::{Server, Shared, peers};
use crate::geometry::Area;
use crate::mask;
use crate::protocol::outline::{self, Job, Jobs, Life, Outline, Pane, Recency, Screen};
use crate::protocol::{AgentId, TerminalId};
use crate::sys::Pid;
use crate::terminals::Terminal;
use crate::workspace::Tab;
use crate::workspace::command::{PaneChoice, TabChoice};

/// The loop goes on after this many terminals' jobs have been looked up.
const SLICE: usize = 16;

pub(super) async fn jobs(shared: &Shared) -> Jobs {
    let ids: Vec<TerminalId> =
        shared.look(|server| server.terminals.with_panes().map(Terminal::id).collect());
    let mut jobs = Jobs::new();
    for slice in ids.chunks(SLICE) {
        shared.with(|server| {
            jobs.extend(
                slice
                    .iter()
                    .filter_map(|&id| Some((id, server.job_in(id)?))),
            )
        });
        tokio::task::yield_now().await;
    }
    jobs
}

fn recency<T: PartialEq>(own: T, current: Option<T>, last: Option<T>) -> Recency {
    let own = Some(own);
    if own == current {
        Recency::Current
    } else if own == last {
        Recency::Last
    } else {
        Recency::Earlier
    }
}

impl Server {
    fn job_in(&mut self, id: TerminalId) -> Option<Job> {
        let terminal = self
            .terminals
            .get_mut(id)
            .filter(|_| !self.guard.is_private(id))?;
        if terminal.look_up_job() {
            self.windows.redraw();
        }
        Some(Job {
            program: mask::apply(terminal.program()),
            folder: mask::apply(&terminal.folder().to_string_lossy()),
            tty: terminal.tty_name(),
        })
    }

    pub(super) fn outline(&self, caller: Pid) -> Outline {
        let lineage = peers::lineage(caller, self);
        let agent = lineage.as_ref().and_then(|lineage| {
            Some(AgentId {
                name: outline::AGENT.parse().ok()?,
                origin: lineage.origin,
            })
        });
        let viewpoint = self.windows.viewpoint();
        let current_tab = viewpoint.tab(&self.workspace).map(Tab::id);
        let last_focus = viewpoint.find_tab(TabChoice::Last, &self.workspace);
        let last_tab = last_focus
            .and_then(|id| self.workspace.tab_of(id))
            .map(Tab::id);
        let tabs = self.workspace.tabs().iter().map(|tab| {
            self.outline_tab(
                tab,
                recency(tab.id(), current_tab, last_tab),
                agent.as_ref(),
            )
        });
        Outline {
            identity: self.launcher.identity().clone(),
            mouse: self.config.mouse,
            history_lines: self.config.history_lines,
            created_at: self.created_at.as_second(),
            last_used: self.last_used.as_millisecond(),
            folder: mask::apply(&self.folder.to_string_lossy()),
            windows: self.windows.iter().len(),
            first_tab_number: self.workspace.first_number(),
            caller: lineage.and_then(|lineage| lineage.runs_in),
            tabs: tabs.filter(|tab| !tab.panes.is_empty()).collect(),
        }
    }

    fn outline_tab(
        &self,
        tab: &Tab,
        own_recency: Recency,
        agent: Option<&AgentId>,
    ) -> outline::Tab {
        let viewpoint = self.windows.viewpoint();
        let focus = viewpoint.pane_in(tab);
        let last_pane = viewpoint.find_pane(PaneChoice::Last, focus, &self.workspace);
        let mut panes = Vec::new();
        for (id, area) in tab.layout().arrange(tab.area()).panes {
            if !self.guard.is_private(id) {
                let recency = recency(id, Some(focus), last_pane);
                panes.push(self.outline_pane(id, area, recency, agent));
            }
        }
        outline::Tab {
            id: tab.id().into(),
            number: tab.number(),
            name: tab.name().map(mask::apply),
            size: tab.area().body().size(),
            recency: own_recency,
            is_zoomed: tab.zoomed().is_some(),
            popup: tab.popup().filter(|id| !self.guard.is_private(*id)),
            panes,
        }
    }

    fn outline_pane(
        &self,
        id: TerminalId,
        area: Area,
        recency: Recency,
        agent: Option<&AgentId>,
    ) -> Pane {
        let terminal = &self.terminals[id];
        let term = terminal.term();
        let may_read = agent.is_some_and(|agent| self.guard.may_read(agent, id));
        let own_title = Some(term.title()).filter(|title| may_read && !title.is_empty());
        Pane {
            id,
            // In tmux the row above a pane is a border, and the top panes have none.
            area: Area {
                top: area.top,
                ..area.body()
            },
            recency,
            title: terminal.name().or(own_title).map(mask::apply),
            keep: self.keep_of(id),
            life: match terminal.exit() {
                Some(exit) => Life::Exited { code: exit.code },
                None => Life::Running {
                    pid: terminal.child().unwrap_or_default(),
                },
            },
            screen: may_read.then(|| Screen {
                cursor: term.cursor(),
                is_alternate: term.is_alternate(),
                history_lines: term.lines_in_history(),
            }),
        }
    }
}
