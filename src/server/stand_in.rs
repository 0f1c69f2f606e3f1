//! Joins the stand-in for tmux to the workspace: what it is told, and the commands that only it gives.

use std::path::Path;
use std::time::Instant;

use super::commands::{Done, Target};
use super::{Server, Shared, peers};
use crate::guard::Actor;
use crate::mask;
use crate::persist::Store;
use crate::protocol::outline::{self, Holder, Jobs, Outline, Setting, Tenure};
use crate::protocol::{AgentId, Origin, TerminalId};
use crate::stand_in::options;
use crate::stand_in::outline::{Outliner, job_in};
use crate::sys::Pid;
use crate::terminals::Terminal;
use crate::workspace::command::{MAX_TAB_NUMBER, Piping, Variable};

/// The loop goes on after this many terminals' jobs have been looked up.
const JOBS_AT_ONCE: usize = 16;

pub(super) fn outline(server: &Server, caller: Pid) -> Outline {
    let lineage = peers::lineage(caller, server);
    let origin: Origin = lineage
        .as_ref()
        .map_or(Origin::Outside, |lineage| lineage.origin);
    let outliner = Outliner {
        workspace: &server.workspace,
        viewpoint: server.windows.viewpoint(),
        terminals: &server.terminals,
        guard: &server.guard,
        agent: outline::AGENT
            .parse()
            .ok()
            .filter(|_| lineage.is_some())
            .map(|name| AgentId { name, origin }),
    };
    let (tenure, settings) = (server.guard.tenure(origin), server.launcher.settings());
    let (tabs, settings) = match tenure {
        Tenure::Callers => (outliner.tabs(), settings.all()),
        Tenure::Persons => (outliner.tabs(), settings.masked()),
        Tenure::Anothers => Default::default(),
    };
    Outline {
        identity: server.launcher.identity().clone(),
        tenure,
        mouse: server.config.mouse,
        history_lines: server.config.history_lines,
        created_at: server.created_at.as_second(),
        last_used: server.last_used.as_millisecond(),
        folder: mask::apply(&server.folder.to_string_lossy()),
        windows: server.windows.iter().len(),
        first_tab_number: server.workspace.first_number(),
        caller: lineage.and_then(|lineage| lineage.runs_in),
        tabs,
        settings,
    }
}

pub(super) async fn jobs(shared: &Shared) -> Jobs {
    let ids: Vec<TerminalId> =
        shared.look(|server| server.terminals.with_panes().map(Terminal::id).collect());
    let look_up = |server: &mut Server, id: TerminalId| {
        let terminal = server.terminals.get_mut(id)?;
        if terminal.look_up_job() {
            server.windows.redraw();
        }
        Some((id, job_in(terminal, &server.guard)?))
    };
    let mut jobs = Jobs::new();
    for slice in ids.chunks(JOBS_AT_ONCE) {
        shared.with(|server| jobs.extend(slice.iter().filter_map(|&id| look_up(server, id))));
        tokio::task::yield_now().await;
    }
    jobs
}

impl Server {
    /// The person's window has come to a session that was its starter's.
    pub(super) fn become_persons(&mut self) {
        self.pipes.close_all();
        self.saver.begin(Store::of(&self.home), Instant::now());
    }

    /// What the starter sets is for every terminal. Any other caller's variable is only for those
    /// that the stand-in starts, and so never reaches a pane that the person opens.
    pub(super) fn set(&mut self, setting: Setting, is_starters: bool) -> Done {
        let exists = |holder: Holder| match holder {
            Holder::Pane(id) => self.workspace.tab_of(id).is_some(),
            Holder::Tab(id) => self
                .workspace
                .tabs()
                .iter()
                .any(|tab| u64::from(tab.id()) == id),
            Holder::Global | Holder::Session | Holder::Environment => true,
        };
        self.launcher.settings_mut().set(setting.clone(), exists)?;
        match (setting.holder, setting.name.as_str(), setting.value) {
            _ if !is_starters => {}
            (Holder::Environment, name, None) => self.launcher.unset_variable(name),
            (Holder::Environment, name, Some(value)) => self
                .launcher
                .set_variable(Variable::new(name.to_owned(), value)?),
            (_, options::HISTORY_LIMIT, Some(lines)) => self
                .terminals
                .set_history_lines(options::number(&lines, options::MAX_HISTORY)?),
            (_, options::BASE_INDEX, Some(first)) => self
                .workspace
                .set_first_number(options::number(&first, MAX_TAB_NUMBER)?),
            (Holder::Global, options::REMAIN_ON_EXIT, word) => self
                .workspace
                .set_keep(options::keep_named(word.as_deref())?),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn unset(&mut self, holder: Holder, name: &str, is_starters: bool) {
        self.launcher.settings_mut().unset(holder, name);
        if is_starters && holder == Holder::Environment {
            self.launcher.unset_variable(name);
        }
    }

    pub(super) fn is_starter(&self, actor: &Actor) -> bool {
        matches!(actor, Actor::Script(caller) if self.guard.tenure(caller.agent.origin) == Tenure::Callers)
    }

    pub(super) fn pipe(&mut self, piping: Piping, actor: &Actor, target: Target) -> Done {
        let id: TerminalId = target.terminal;
        // What has been printed so far belongs to the time before.
        self.drain_output(id);
        let was_open: bool = self.pipes.close(id);
        let (Some(line), Actor::Script(caller)) =
            (piping.line.filter(|_| !(was_open && piping.toggles)), actor)
        else {
            return Ok(());
        };
        let folder: &Path = &self.folder;
        let opened = self
            .pipes
            .open(id, caller.agent.clone(), &line, folder, &self.launcher);
        Ok(opened.map_err(|error| format!("the pipe's command cannot start: {error}"))?)
    }
}
