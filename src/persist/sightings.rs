//! What each pane was last seen to run, and the workspace as a `Blueprint`.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::saver::KILLED_CODES;
use super::{Blueprint, Node, Offers, PanePlan, TabPlan, histories, is_typable};
use crate::guard::{Audience, Disclosure, Guard};
use crate::mask;
use crate::protocol::TerminalId;
use crate::sys::Pid;
use crate::terminals::{Task, Terminal, Terminals, Work};
use crate::workspace::command::Variable;
use crate::workspace::{Layout, Tab, Viewpoint, Workspace};

/// The echo of an Enter comes before its command, so a terminal is looked at until it is this quiet.
const SETTLING: Duration = Duration::from_millis(400);

/// The running workspace.
pub struct Live<'a> {
    pub workspace: &'a Workspace,
    pub terminals: &'a mut Terminals,
    pub guard: &'a Guard,
    pub offers: &'a Offers,
    pub viewpoint: &'a Viewpoint,
    /// The config file's.
    pub save_history: usize,
    pub folder: &'a Path,
    pub variables: &'a [Variable],
    /// When the person last typed in a window.
    pub last_key: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The workspace's own file, from which it is restored.
    Restore,
    /// What `keyward save` prints.
    Layout,
}

impl Purpose {
    /// With a part of it masked, it would be another command, folder or variable.
    fn can_have(self, text: impl AsRef<OsStr>) -> bool {
        self == Self::Layout || !text.as_ref().to_string_lossy().contains(mask::MASK)
    }

    fn can_give(self, work: &Work) -> bool {
        let is_whole: bool = self == Self::Layout || !work.task.has_mask();
        is_whole
            && self.can_have(&work.folder)
            && !matches!(&work.task, Task::Line(line) if !is_typable(line))
    }
}

/// What a pane was last seen to run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sighting {
    work: Option<Work>,
    job: Option<Pid>,
    /// How its program has asked to be resumed.
    resumption: Option<Work>,
    /// The terminal's last activity, if it had been quiet since.
    #[serde(skip)]
    settled: Option<Instant>,
    /// The job that ran while the pane was private. It stays hidden if the pane is shared again.
    private_job: Option<Pid>,
    was_private: bool,
}

impl Sighting {
    fn look_at(&mut self, terminal: &mut Terminal, disclosure: Disclosure) {
        terminal.look_up_job();
        let (work, job) = (terminal.work(disclosure), terminal.job());
        let is_guess: bool = work
            .as_ref()
            .is_some_and(|work| matches!(work.task, Task::Guess(_)));
        if std::mem::take(&mut self.was_private) && is_guess {
            self.private_job = job;
        }
        // A crash loses the record of what was typed, while its job runs on.
        let is_known =
            |old: &Work| is_guess && job == self.job && matches!(old.task, Task::Line(_));
        let work: Option<Work> = self.work.clone().filter(is_known).or(work);
        self.job = job;
        if self.private_job.is_some() && job.is_none_or(|job| Some(job) == self.private_job) {
            return;
        }
        // A shutdown's SIGTERM ends a job and spares its shell.
        let last_code: Option<i32> = terminal.commands().last().and_then(|last| last.exit_code);
        let was_killed: bool =
            work.is_none() && last_code.is_some_and(|code| KILLED_CODES.contains(&code));
        if !was_killed && (terminal.exit().is_none() || self.work.is_none()) {
            (self.work, self.resumption) = (work, terminal.resumption(disclosure));
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sightings(BTreeMap<TerminalId, Sighting>);

impl Sightings {
    /// Looks up the folder and command of each pane that has stirred. Says whether all are quiet.
    pub fn look(&mut self, live: &mut Live<'_>, now: Instant) -> bool {
        let mut old: BTreeMap<TerminalId, Sighting> = std::mem::take(&mut self.0);
        for terminal in live.terminals.iter_mut() {
            let id: TerminalId = terminal.id();
            if !terminal.has_pane() || live.guard.owner(id).is_some() {
                continue;
            }
            let mut sighting: Sighting = old.remove(&id).unwrap_or_default();
            let activity: Instant = terminal.last_activity();
            match live.guard.disclose(Audience::Disk, id) {
                None => {
                    sighting = Sighting {
                        private_job: terminal.job().or(Some(0)),
                        was_private: true,
                        ..Sighting::default()
                    }
                }
                Some(_) if sighting.settled == Some(activity) => {}
                Some(disclosure) => sighting.look_at(terminal, disclosure),
            }
            sighting.settled = Some(activity).filter(|at| now >= *at + SETTLING);
            self.0.insert(id, sighting);
        }
        self.0.values().all(|sighting| sighting.settled.is_some())
    }

    /// `None` if there is nothing but agents' own terminals.
    pub(super) fn blueprint(&self, live: &Live<'_>, purpose: Purpose) -> Option<Blueprint> {
        let (mut tabs, is_restore) = (Vec::new(), purpose == Purpose::Restore);
        for tab in live.workspace.tabs() {
            let mut layout: Option<Layout> = Some(tab.layout().clone());
            for &id in tab.panes() {
                if live.guard.owner(id).is_some() {
                    layout = layout.and_then(|layout| layout.without(id));
                }
            }
            let Some(layout) = layout else { continue };
            let root = Node::of(&layout, &mut |id| PanePlan {
                has_focus: is_restore && tab.panes().len() > 1 && live.viewpoint.pane_in(tab) == id,
                ..self.pane_plan(live, id, purpose)
            });
            let is_private: bool = root.panes().iter().all(|pane| pane.is_private);
            let name: Option<String> = tab
                .name()
                .filter(|_| !is_private || is_restore)
                .map(mask::apply);
            tabs.push(TabPlan {
                name,
                number: is_restore.then(|| tab.number()),
                has_focus: is_restore
                    && live.viewpoint.tab(live.workspace).map(Tab::id) == Some(tab.id()),
                is_zoomed: is_restore && tab.zoomed().is_some(),
                root,
            });
        }
        let folder: Option<PathBuf> = is_restore.then(|| live.folder.to_owned());
        let mut variables: Vec<Variable> = live.variables.iter().map(Variable::masked).collect();
        variables.retain(|variable| purpose.can_have(&variable.value));
        (!tabs.is_empty()).then_some(Blueprint {
            name: None,
            folder,
            variables,
            tabs,
        })
    }

    fn pane_plan(&self, live: &Live<'_>, id: TerminalId, purpose: Purpose) -> PanePlan {
        let Some(disclosure) = live.guard.disclose(Audience::Disk, id) else {
            return PanePlan {
                is_private: true,
                confirms: live.guard.confirms(id),
                ..PanePlan::default()
            };
        };
        let terminal: &Terminal = &live.terminals[id];
        let mut variables: Vec<Variable> = terminal.variables(disclosure);
        variables.retain(|variable| purpose.can_have(&variable.value));
        let own_folder: PathBuf = disclosure
            .words(&[terminal.folder().into()])
            .remove(0)
            .into();
        let offered: Option<Work> = live.offers.get(id, live.guard).map(|task| Work {
            task: task.masked(),
            folder: own_folder.clone(),
        });
        let seen: Option<&Sighting> = self.0.get(&id);
        let resumption = seen
            .and_then(|seen| seen.resumption.clone())
            .filter(|_| purpose == Purpose::Restore);
        let candidates = [offered, resumption, seen.and_then(|seen| seen.work.clone())];
        let work: Option<Work> = candidates
            .into_iter()
            .flatten()
            .find(|work| purpose.can_give(work));
        let mut plan = PanePlan {
            name: terminal.name().map(|name| disclosure.text(name)),
            folder: work
                .as_ref()
                .map(|work| work.folder.clone())
                .or(Some(own_folder))
                .filter(|folder| purpose.can_have(folder)),
            variables,
            history_key: (purpose == Purpose::Restore && live.save_history > 0)
                .then(|| histories::key_of(terminal)),
            confirms: live.guard.confirms(id),
            ..PanePlan::default()
        };
        match work.map(|work| work.task) {
            Some(Task::Line(line)) => plan.line = Some(line),
            Some(Task::Guess(words)) if purpose == Purpose::Restore => plan.guess = words,
            Some(Task::Words(words) | Task::Guess(words)) => plan.command = words,
            None => {}
        }
        plan
    }
}
