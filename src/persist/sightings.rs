//! What each pane was last seen to run, and the workspace as a `Blueprint`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::saver::KILLED_CODES;
use super::{Blueprint, Node, Offer, Offers, PanePlan, TabPlan};
use crate::guard::{Audience, Disclosure, Guard};
use crate::mask;
use crate::protocol::TerminalId;
use crate::sys::Pid;
use crate::terminals::{Terminal, Terminals};
use crate::workspace::command::Variable;
use crate::workspace::{Layout, Workspace};

/// The echo of an Enter comes before its command, so a terminal is looked at until it is this quiet.
const SETTLING: Duration = Duration::from_millis(400);

/// The running workspace.
pub struct Live<'a> {
    pub workspace: &'a Workspace,
    pub terminals: &'a mut Terminals,
    pub guard: &'a Guard,
    pub offers: &'a Offers,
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
}

/// What a pane was last seen to run.
#[derive(Default)]
struct Sighting {
    words: Vec<OsString>,
    /// The terminal's last activity, if it had been quiet since.
    settled: Option<Instant>,
    /// The job that ran while the pane was private. It stays hidden if the pane is shared again.
    private_job: Option<Pid>,
}

impl Sighting {
    fn look_at(&mut self, terminal: &mut Terminal, disclosure: Disclosure) {
        terminal.look_up_job();
        if terminal.job() == self.private_job {
            return self.words.clear();
        }
        let words: Vec<OsString> = terminal.command_words(disclosure);
        // A shutdown's SIGTERM ends a job and spares its shell.
        let last_code: Option<i32> = terminal.commands().last().and_then(|last| last.exit_code);
        let was_killed: bool = last_code.is_some_and(|code| KILLED_CODES.contains(&code));
        if !words.is_empty() || !was_killed {
            self.words = words;
        }
    }
}

#[derive(Default)]
pub(super) struct Sightings(BTreeMap<TerminalId, Sighting>);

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
                None => (sighting.private_job, sighting.words) = (terminal.job(), Vec::new()),
                Some(_) if sighting.settled == Some(activity) => {}
                Some(disclosure) => sighting.look_at(terminal, disclosure),
            }
            sighting.settled = Some(activity).filter(|at| now >= *at + SETTLING);
            self.0.insert(id, sighting);
        }
        self.0.values().all(|sighting| sighting.settled.is_some())
    }

    /// `None` if there is nothing but agents' own terminals.
    pub fn blueprint(&self, live: &Live<'_>, purpose: Purpose) -> Option<Blueprint> {
        let mut tabs: Vec<TabPlan> = Vec::new();
        for tab in live.workspace.tabs() {
            let mut layout: Option<Layout> = Some(tab.layout().clone());
            for &id in tab.panes() {
                if live.guard.owner(id).is_some() {
                    layout = layout.and_then(|layout| layout.without(id));
                }
            }
            let Some(layout) = layout else { continue };
            let root = Node::of(&layout, &mut |id| self.pane_plan(live, id, purpose));
            let is_private: bool = root.panes().iter().all(|pane| pane.is_private);
            let name: Option<String> = tab
                .name()
                .filter(|_| !is_private || purpose == Purpose::Restore)
                .map(mask::apply);
            tabs.push(TabPlan { name, root });
        }
        let folder: Option<PathBuf> = (purpose == Purpose::Restore).then(|| live.folder.to_owned());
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
        let (command, line) = match live.offers.get(id, live.guard) {
            Some(Offer::Words(words)) => (disclosure.words(words), None),
            Some(Offer::Line(line)) => (Vec::new(), Some(disclosure.text(line))),
            None => (
                self.0
                    .get(&id)
                    .map_or(Vec::new(), |seen| seen.words.clone()),
                None,
            ),
        };
        let mut variables: Vec<Variable> = terminal.variables(disclosure);
        variables.retain(|variable| purpose.can_have(&variable.value));
        let folder: Option<OsString> = disclosure.words(&[terminal.folder().into()]).pop();
        PanePlan {
            name: terminal.name().map(|name| disclosure.text(name)),
            folder: folder
                .filter(|folder| purpose.can_have(folder))
                .map(PathBuf::from),
            command: Some(command)
                .filter(|words| words.iter().all(|word| purpose.can_have(word)))
                .unwrap_or_default(),
            line: line.filter(|line| purpose.can_have(line)),
            variables,
            is_private: false,
            confirms: live.guard.confirms(id),
        }
    }
}
