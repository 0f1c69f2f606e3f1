//! What each pane was last seen to run, and the workspace as a `Blueprint`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::saver::KILLED_CODES;
use super::{Blueprint, Node, Offers, PanePlan, TabPlan};
use crate::guard::Guard;
use crate::mask;
use crate::protocol::TerminalId;
use crate::sys::Pid;
use crate::terminals::{Terminal, Terminals};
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
    /// When the person last typed in a window.
    pub last_key: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    File,
    /// Whoever ran `keyward save`, which may be an agent.
    Anyone,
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
    fn look_at(&mut self, terminal: &mut Terminal) {
        terminal.look_up_job();
        if terminal.job() == self.private_job {
            return self.words.clear();
        }
        let words: Vec<OsString> = terminal.running_words();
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
            if live.guard.is_private(id) {
                sighting.private_job = terminal.job();
                sighting.words.clear();
            }
            let activity: Instant = terminal.last_activity();
            if sighting.settled != Some(activity) {
                sighting.look_at(terminal);
                sighting.settled = Some(activity).filter(|at| now >= *at + SETTLING);
            }
            self.0.insert(id, sighting);
        }
        self.0.values().all(|sighting| sighting.settled.is_some())
    }

    /// `None` if there is nothing but agents' own terminals.
    pub fn blueprint(&self, live: &Live<'_>, audience: Audience) -> Option<Blueprint> {
        let mut tabs: Vec<TabPlan> = Vec::new();
        for tab in live.workspace.tabs() {
            let mut layout: Option<Layout> = Some(tab.layout().clone());
            for &id in tab.panes() {
                if live.guard.owner(id).is_some() {
                    layout = layout.and_then(|layout| layout.without(id));
                }
            }
            let Some(layout) = layout else { continue };
            let root = Node::of(&layout, &mut |id| self.pane_plan(live, id, audience));
            let is_private: bool = root.panes().iter().all(|pane| pane.is_private);
            let name: Option<String> = match audience {
                Audience::File => tab.name().map(str::to_owned),
                Audience::Anyone => tab.name().filter(|_| !is_private).map(mask::apply),
            };
            tabs.push(TabPlan { name, root });
        }
        let folder: Option<PathBuf> = (audience == Audience::File).then(|| live.folder.to_owned());
        (!tabs.is_empty()).then_some(Blueprint { folder, tabs })
    }

    fn pane_plan(&self, live: &Live<'_>, id: TerminalId, audience: Audience) -> PanePlan {
        let terminal: &Terminal = &live.terminals[id];
        let is_private: bool = live.guard.is_private(id);
        let seen = self.0.get(&id).map(|seen| &seen.words[..]);
        let words: Option<&[OsString]> = live.offers.words(id, live.guard).or(seen);
        let command: &[OsString] = words.filter(|_| !is_private).unwrap_or_default();
        match audience {
            Audience::File => PanePlan {
                name: terminal.name().map(str::to_owned),
                folder: Some(terminal.folder().to_owned()),
                command: command.to_vec(),
                is_private,
            },
            Audience::Anyone if is_private => PanePlan {
                is_private,
                ..PanePlan::default()
            },
            Audience::Anyone => PanePlan {
                name: terminal.name().map(mask::apply),
                folder: masked(&[terminal.folder().into()]).pop().map(PathBuf::from),
                command: masked(command),
                is_private,
            },
        }
    }
}

/// A secret can be known by the word before it, as after `--password`, or by starting its word.
fn masked(words: &[OsString]) -> Vec<OsString> {
    let texts: Vec<String> = words
        .iter()
        .map(|word| word.display().to_string())
        .collect();
    let secrets: Vec<Range<usize>> = mask::find(&texts.join(" "));
    let mut shown: Vec<OsString> = Vec::new();
    let mut start: usize = 0;
    for (word, text) in words.iter().zip(&texts) {
        let end: usize = start + text.len();
        let first = secrets.iter().find(|at| at.start < end && at.end > start);
        let own = mask::find(text).into_iter().next();
        // The rest of the word goes too, since a secret with a space in it looks shorter than it is.
        let from: Option<usize> = first
            .map(|secret| secret.start.saturating_sub(start))
            .into_iter()
            .chain(own.map(|secret| secret.start))
            .min();
        shown.push(match from {
            Some(from) => format!("{}{}", &text[..from], mask::MASK).into(),
            None => word.clone(),
        });
        start = end + 1;
    }
    shown
}
