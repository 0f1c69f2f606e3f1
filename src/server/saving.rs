//! Keeps the workspace's file up to date, and tells an end that the person meant from a shutdown.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Server, Shared, aside};
use crate::mask;
use crate::persist::{Backup, Blueprint, Node, PanePlan, Store, TabPlan};
use crate::protocol::TerminalId;
use crate::sys::{Exit, Pid};
use crate::terminals::Terminal;
use crate::workspace::{Layout, Tab};

/// How long after a change the workspace is looked at.
const DELAY: Duration = Duration::from_millis(500);
/// The echo of an Enter comes before its command, so a terminal is looked at until it is this quiet.
const SETTLING: Duration = Duration::from_millis(400);
/// After a pane is killed, how long a shutdown gets to reach the server.
const SHUTDOWN_TIME: Duration = Duration::from_secs(10);
/// A pane that ends this soon after a key was ended by the person.
const KEY_TIME: Duration = Duration::from_secs(1);
/// What a shell reports of SIGHUP, SIGKILL and SIGTERM.
const KILLED_CODES: [i32; 3] = [129, 137, 143];
const KILLING_SIGNALS: [&str; 3] = ["SIGHUP", "SIGKILL", "SIGTERM"];

/// What a pane was last seen to run.
#[derive(Default)]
struct Sighting {
    words: Vec<OsString>,
    /// The terminal's last activity, if it had been quiet since.
    settled: Option<Instant>,
    /// The job that ran while the pane was private. It stays hidden if the pane is shared again.
    private_job: Option<Pid>,
}

/// Panes have died in a way that a shutdown would explain, so the file stays as it is.
#[derive(Clone, Copy)]
struct Suspicion {
    since: Instant,
    /// A terminal opened later shows that life goes on.
    next_terminal: TerminalId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Audience {
    File,
    /// Whoever ran `keyward save`, which may be an agent.
    Anyone,
}

pub struct Saver {
    /// Taken at the end, so that no write which is still on its way can follow the last.
    store: Arc<Mutex<Option<Store>>>,
    due: Option<Instant>,
    is_writing: bool,
    /// What the file is known to say.
    written: String,
    /// The panes that it has as private.
    written_private: Vec<TerminalId>,
    has_failed: bool,
    sightings: BTreeMap<TerminalId, Sighting>,
    suspicion: Option<Suspicion>,
    /// When a pane last ended with no key to explain it.
    last_loss: Option<Instant>,
    /// The workspace as it was before panes began to die.
    before_losses: Option<Snapshot>,
}

#[derive(Clone)]
struct Snapshot {
    text: String,
    private: Vec<TerminalId>,
}

impl Saver {
    /// With no `store` it saves nothing.
    pub fn new(store: Option<Store>) -> Self {
        Self {
            store: Arc::new(Mutex::new(store)),
            due: None,
            is_writing: false,
            written: String::new(),
            written_private: Vec::new(),
            has_failed: false,
            sightings: BTreeMap::new(),
            suspicion: None,
            last_loss: None,
            before_losses: None,
        }
    }

    /// A pane was closed on purpose, so this is no shutdown.
    pub fn drop_suspicion(&mut self) {
        self.suspicion = None;
    }

    /// Whether a pane was lost so lately that more may follow.
    fn is_losing(&self, now: Instant) -> bool {
        self.last_loss.is_some_and(|at| now < at + DELAY)
    }

    fn backup_for(&self, snapshot: &Snapshot) -> Backup {
        let was_private = |id: &TerminalId| self.written_private.contains(id);
        if self.written.is_empty() || snapshot.private.iter().all(was_private) {
            Backup::Keep
        } else {
            Backup::Discard
        }
    }
}

async fn write(shared: Shared, snapshot: Snapshot, backup: Backup) {
    let store = shared.look(|server| server.saver.store.clone());
    let text: String = snapshot.text.clone();
    let outcome: std::io::Result<()> = aside::run(move || {
        let store = store.lock().unwrap_or_else(PoisonError::into_inner);
        let store: Option<&Store> = store.as_ref();
        store.map_or(Ok(()), |store| store.save(&text, backup))
    })
    .await;
    shared.with(|server| {
        server.saver.is_writing = false;
        let had_failed: bool = std::mem::replace(&mut server.saver.has_failed, outcome.is_err());
        match outcome {
            Ok(()) => {
                server.saver.written = snapshot.text;
                server.saver.written_private = snapshot.private;
            }
            Err(_) if had_failed => {}
            Err(error) => server.warn(format!("this workspace cannot be saved: {error}")),
        }
    });
}

impl Server {
    /// Follows anything that may have changed what the file should say.
    pub(super) fn save_soon(&mut self) {
        if self.saver.due.is_none() {
            self.saver.due = Some(Instant::now() + DELAY);
            self.alarm.set_by(self.saver.due);
        }
    }

    pub(super) fn save_if_due(&mut self, now: Instant) {
        if self.saver.due.take_if(|due| *due <= now).is_some() && !self.has_ended {
            self.save(now);
        }
        self.alarm.set_by(self.saver.due);
    }

    fn save(&mut self, now: Instant) {
        let is_settled: bool = self.look_at_panes(now);
        let is_losing: bool = self.saver.is_losing(now);
        let is_suspect: bool = self.suspects_shutdown();
        if !is_settled || is_suspect || is_losing || self.saver.is_writing {
            self.save_soon();
        }
        if self.saver.is_writing || is_losing && !is_suspect {
            return;
        }
        if !is_suspect {
            self.saver.suspicion = None;
            self.saver.before_losses = None;
        }
        let before: Option<Snapshot> = self.saver.before_losses.clone();
        let Some(snapshot) = before.or_else(|| self.snapshot()) else {
            return;
        };
        if snapshot.text != self.saver.written {
            self.saver.is_writing = true;
            let backup: Backup = self.saver.backup_for(&snapshot);
            tokio::task::spawn_local(write(self.shared(), snapshot, backup));
        }
    }

    fn suspects_shutdown(&self) -> bool {
        self.saver.suspicion.is_some_and(|suspicion| {
            let age: Duration = suspicion.since.elapsed();
            age < SHUTDOWN_TIME
                && !self.windows.used_within(age)
                && self.terminals.next_id() == suspicion.next_terminal
        })
    }

    /// Comes before the pane of a program that has exited is taken away.
    pub(super) fn note_loss(&mut self, id: TerminalId, exit: &Exit) {
        let is_popup: bool = self.workspace.tab_of(id).and_then(Tab::popup) == Some(id);
        if is_popup || self.guard.owner(id).is_some() {
            return;
        }
        let now = Instant::now();
        let signal: &str = exit.signal.as_deref().unwrap_or_default();
        let is_killed: bool = KILLING_SIGNALS.contains(&signal)
            || exit.code.is_some_and(|code| KILLED_CODES.contains(&code));
        if !is_killed && self.windows.used_within(KEY_TIME) {
            return;
        }
        // Some programs catch the signal. But a shell does not leave its prompt unasked, nor do
        // several programs finish at one moment.
        let prompt = self.terminals[id].term().marks.waiting();
        let left_prompt: bool = prompt.is_some_and(|prompt| !prompt.entered);
        let is_one_of_many: bool = self.saver.is_losing(now);
        let is_suspect: bool = self.suspects_shutdown();
        if !is_one_of_many && !is_suspect {
            self.saver.before_losses = self.snapshot();
        }
        self.saver.last_loss = Some(now);
        if is_killed || left_prompt || is_one_of_many || is_suspect {
            self.saver.suspicion = Some(Suspicion {
                since: now,
                next_terminal: self.terminals.next_id(),
            });
        }
    }

    /// Leaves the file for a later restoring, or forgets it if the workspace was ended on purpose.
    pub(super) fn finish_saving(&mut self) {
        let lock = self.saver.store.lock();
        let Some(store) = lock.unwrap_or_else(PoisonError::into_inner).take() else {
            return;
        };
        let is_losing: bool = self.saver.is_losing(Instant::now());
        let is_suspect: bool = self.suspects_shutdown();
        let outcome: std::io::Result<()> = if self.has_ended && !is_suspect {
            if store.is_newer() {
                return;
            }
            store.forget()
        } else {
            // The jobs are not looked at again, since the signal may have reached them already.
            let before: Option<Snapshot> = self.saver.before_losses.take();
            let before: Option<Snapshot> = before.filter(|_| is_losing || is_suspect);
            match before.or_else(|| self.snapshot()) {
                Some(last) if last.text != self.saver.written => {
                    store.save(&last.text, self.saver.backup_for(&last))
                }
                _ => Ok(()),
            }
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "the saved workspace could not be brought up to date");
        }
    }

    /// Looks up the folder and command of each pane that has stirred. Says whether all are quiet.
    fn look_at_panes(&mut self, now: Instant) -> bool {
        let ids: Vec<TerminalId> = self.terminals.with_panes().map(Terminal::id).collect();
        let mut old: BTreeMap<TerminalId, Sighting> = std::mem::take(&mut self.saver.sightings);
        let mut is_settled: bool = true;
        for id in ids {
            if self.guard.owner(id).is_some() {
                continue;
            }
            let mut sighting: Sighting = old.remove(&id).unwrap_or_default();
            if self.guard.is_private(id) {
                sighting.private_job = self.terminals[id].job();
                sighting.words.clear();
            }
            let activity: Instant = self.terminals[id].last_activity();
            if sighting.settled != Some(activity) {
                self.look_at_pane(id, &mut sighting);
                sighting.settled = Some(activity).filter(|at| now >= *at + SETTLING);
                if sighting.settled.is_some() {
                    self.offer_when_quiet(id);
                }
            }
            is_settled &= sighting.settled.is_some();
            self.saver.sightings.insert(id, sighting);
        }
        is_settled
    }

    fn look_at_pane(&mut self, id: TerminalId, sighting: &mut Sighting) {
        let terminal: &mut Terminal = &mut self.terminals[id];
        if terminal.look_up_job() {
            self.windows.redraw();
        }
        if terminal.job() == sighting.private_job {
            return sighting.words.clear();
        }
        let words: Vec<OsString> = terminal.running_words();
        // A shutdown's SIGTERM ends a job and spares its shell.
        let last_code: Option<i32> = terminal.commands().last().and_then(|last| last.exit_code);
        let was_killed: bool = last_code.is_some_and(|code| KILLED_CODES.contains(&code));
        if !words.is_empty() || !was_killed {
            sighting.words = words;
        }
    }

    /// `None` if there is nothing but agents' own terminals.
    fn snapshot(&self) -> Option<Snapshot> {
        let ids = self.terminals.with_panes().map(Terminal::id);
        Some(Snapshot {
            text: self.blueprint(Audience::File)?.to_string(),
            private: ids.filter(|&id| self.guard.is_private(id)).collect(),
        })
    }

    /// What `keyward save` prints.
    pub(super) fn public_layout(&mut self) -> Option<String> {
        self.look_at_panes(Instant::now());
        Some(self.blueprint(Audience::Anyone)?.to_string())
    }

    fn blueprint(&self, audience: Audience) -> Option<Blueprint> {
        let mut tabs: Vec<TabPlan> = Vec::new();
        for tab in self.workspace.tabs() {
            let mut layout: Option<Layout> = Some(tab.layout().clone());
            for &id in tab.panes() {
                if self.guard.owner(id).is_some() {
                    layout = layout.and_then(|layout| layout.without(id));
                }
            }
            let Some(layout) = layout else { continue };
            let root = Node::of(&layout, &mut |id| self.pane_plan(id, audience));
            let is_private: bool = root.panes().iter().all(|pane| pane.is_private);
            let name: Option<String> = match audience {
                Audience::File => tab.name().map(str::to_owned),
                Audience::Anyone => tab.name().filter(|_| !is_private).map(mask::apply),
            };
            tabs.push(TabPlan { name, root });
        }
        let folder: Option<PathBuf> = (audience == Audience::File).then(|| self.folder.clone());
        (!tabs.is_empty()).then_some(Blueprint { folder, tabs })
    }

    fn pane_plan(&self, id: TerminalId, audience: Audience) -> PanePlan {
        let terminal: &Terminal = &self.terminals[id];
        let is_private: bool = self.guard.is_private(id);
        let seen = self.saver.sightings.get(&id).map(|seen| &seen.words[..]);
        let words: Option<&[OsString]> = self.offered_words(id).or(seen);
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
