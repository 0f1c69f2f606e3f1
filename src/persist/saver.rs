//! Keeps the workspace's file up to date, and tells an end that the person meant from a shutdown.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::histories::{self, Histories, Update};
use super::sightings::{Live, Purpose, Sightings};
use super::{Backup, Store};
use crate::protocol::TerminalId;
use crate::sys::Exit;
use crate::terminals::Terminal;
use crate::workspace::Tab;

/// How long after a change the workspace is looked at.
const DELAY: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(1);
/// After a pane is killed, how long a shutdown gets to reach the server.
const SHUTDOWN_TIME: Duration = Duration::from_secs(10);
/// A pane that ends this soon after a key was ended by the person.
const KEY_TIME: Duration = Duration::from_secs(1);
/// What a shell reports of SIGHUP, SIGKILL and SIGTERM.
pub(super) const KILLED_CODES: [i32; 3] = [129, 137, 143];
const KILLING_SIGNALS: [&str; 3] = ["SIGHUP", "SIGKILL", "SIGTERM"];

/// Panes have died as they would in a shutdown, so the file stays as it is.
#[derive(Clone, Copy)]
struct PossibleShutdown {
    since: Instant,
    /// If a terminal is opened later, it was no shutdown.
    next_terminal: TerminalId,
}

/// It saves nothing until it is told to `begin`.
#[derive(Default)]
pub struct Saver {
    /// Taken at the end, so that no write which is still on its way can follow the last.
    store: Arc<Mutex<Option<Store>>>,
    /// The same, for what must not wait for a write.
    at_hand: Option<Store>,
    /// A pane has been made private since the write began that is on its way.
    is_in_doubt: bool,
    histories: Histories,
    due: Option<Instant>,
    is_writing: bool,
    /// What the file is known to say.
    written: String,
    /// The panes that it has as private.
    written_private: Vec<TerminalId>,
    has_failed: bool,
    sightings: Sightings,
    shutdown: Option<PossibleShutdown>,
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

/// A write of the file, to be done beside the loop and then given to `Saver::finish_write`.
pub struct Write {
    store: Arc<Mutex<Option<Store>>>,
    snapshot: Snapshot,
    /// `None` if the file has that already.
    backup: Option<Backup>,
    histories: Option<Update>,
}

impl Write {
    pub fn run(&mut self) -> io::Result<()> {
        let store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(store) = store.as_ref() else {
            return Ok(());
        };
        let histories: io::Result<()> = self
            .histories
            .take()
            .map_or(Ok(()), |update| update.write_to(&store.histories()));
        self.backup
            .map_or(Ok(()), |backup| store.save(&self.snapshot.text, backup))
            .and(histories)
    }
}

impl Saver {
    /// Begins to save a workspace that was not saved.
    pub fn begin(&mut self, store: Store, now: Instant) {
        self.at_hand = Some(store.clone());
        *self.store.lock().unwrap_or_else(PoisonError::into_inner) = Some(store);
        self.written.clear();
        self.save_soon(now);
    }

    pub fn sightings(&self) -> &Sightings {
        &self.sightings
    }

    pub fn take_sightings(&mut self, sightings: Sightings) {
        self.sightings = sightings;
    }

    /// Goes on under another name, even if the old file cannot be moved there.
    pub fn move_to(&mut self, new: Store, now: Instant) -> io::Result<()> {
        let lock = self.store.lock();
        let mut store = lock.unwrap_or_else(PoisonError::into_inner);
        let Some(old) = store.take() else {
            return Ok(());
        };
        let moved: io::Result<()> = old.move_to(&new);
        if !new.exists() {
            self.written.clear();
            self.due.get_or_insert(now);
        }
        self.at_hand = Some(new.clone());
        *store = Some(new);
        moved
    }

    /// A pane has been made private, and the file says otherwise.
    pub fn note_privacy(&mut self, terminal: &Terminal, now: Instant) {
        if let Some(store) = &self.at_hand {
            store.put_in_doubt();
            self.histories
                .withdraw(histories::key_of(terminal), &store.histories());
        }
        (self.is_in_doubt, self.due) = (true, Some(now));
        (self.shutdown, self.last_loss, self.before_losses) = (None, None, None);
    }

    /// A pane was closed on purpose, so this is no shutdown.
    pub fn rule_out_shutdown(&mut self) {
        self.shutdown = None;
    }

    /// Whether a pane was lost so lately that more may follow.
    fn is_losing(&self, now: Instant) -> bool {
        self.last_loss.is_some_and(|at| now < at + DELAY)
    }

    fn backup_for(&self, snapshot: &Snapshot) -> Backup {
        let was_private = |id: &TerminalId| self.written_private.contains(id);
        if !self.is_in_doubt
            && (self.written.is_empty() || snapshot.private.iter().all(was_private))
        {
            Backup::Keep
        } else {
            Backup::Discard
        }
    }

    /// Follows anything that may have changed what the file should say.
    pub fn save_soon(&mut self, now: Instant) {
        self.due.get_or_insert(now + DELAY);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.due
    }

    /// Gives an error that the person has not yet been told of.
    pub fn finish_write(
        &mut self,
        write: Write,
        outcome: io::Result<()>,
        now: Instant,
    ) -> Option<io::Error> {
        self.is_writing = false;
        let had_failed: bool = std::mem::replace(&mut self.has_failed, outcome.is_err());
        if outcome.is_ok() {
            self.written = write.snapshot.text;
            self.written_private = write.snapshot.private;
        } else {
            self.histories = Histories::default();
            self.is_in_doubt |= write.backup == Some(Backup::Discard);
            self.due.get_or_insert(now + RETRY);
        }
        if let Some(store) = self.at_hand.as_ref().filter(|_| self.is_in_doubt) {
            store.put_in_doubt();
        }
        outcome.err().filter(|_| !had_failed)
    }

    /// Looks at the workspace, now that the deadline has come. Gives a write if it has changed.
    pub fn save(&mut self, live: &mut Live<'_>, now: Instant) -> Option<Write> {
        self.due = None;
        let is_settled: bool = self.sightings.look(live, now);
        let is_losing: bool = self.is_losing(now);
        let is_suspect: bool = self.suspects_shutdown(live, now);
        if !is_settled || is_suspect || is_losing || self.is_writing {
            self.save_soon(now);
        }
        if self.is_writing || is_losing && !is_suspect {
            return None;
        }
        if !is_suspect {
            self.shutdown = None;
            self.before_losses = None;
        }
        let before: Option<Snapshot> = self.before_losses.clone();
        let snapshot: Snapshot = before.or_else(|| self.snapshot(live))?;
        let (histories, has_more) = if is_suspect {
            (None, false)
        } else {
            self.histories.update(live, Some(now))
        };
        if has_more {
            self.save_soon(now);
        }
        let write: Write = self.write_of(snapshot, histories);
        self.is_writing = write.backup.is_some() || write.histories.is_some();
        self.is_writing.then_some(write)
    }

    fn write_of(&mut self, snapshot: Snapshot, histories: Option<Update>) -> Write {
        let has_changed: bool = snapshot.text != self.written || self.is_in_doubt;
        let backup: Option<Backup> = has_changed.then(|| self.backup_for(&snapshot));
        self.is_in_doubt = false;
        Write {
            store: self.store.clone(),
            snapshot,
            backup,
            histories,
        }
    }

    fn suspects_shutdown(&self, live: &Live<'_>, now: Instant) -> bool {
        self.shutdown.is_some_and(|shutdown| {
            now < shutdown.since + SHUTDOWN_TIME
                && live.last_key.is_none_or(|key| key <= shutdown.since)
                && live.terminals.next_id() == shutdown.next_terminal
        })
    }

    /// Comes before the pane of a program that has exited is taken away.
    pub fn note_loss(&mut self, id: TerminalId, exit: &Exit, live: &Live<'_>, now: Instant) {
        let is_popup: bool = live.workspace.tab_of(id).and_then(Tab::popup) == Some(id);
        if is_popup || live.guard.owner(id).is_some() {
            return;
        }

        let signal: &str = exit.signal.as_deref().unwrap_or_default();
        let is_killed: bool = KILLING_SIGNALS.contains(&signal)
            || exit.code.is_some_and(|code| KILLED_CODES.contains(&code));
        if !is_killed && live.last_key.is_some_and(|key| now < key + KEY_TIME) {
            return;
        }
        // Some programs catch the signal. But a shell does not leave its prompt unasked, nor do
        // several programs finish at one moment.
        let left_prompt: bool = live.terminals[id].was_left_at_prompt();
        let is_one_of_many: bool = self.is_losing(now);
        let is_suspect: bool = self.suspects_shutdown(live, now);
        if !is_one_of_many && !is_suspect {
            self.before_losses = self.snapshot(live);
        }
        self.last_loss = Some(now);
        if is_killed || left_prompt || is_one_of_many || is_suspect {
            self.shutdown = Some(PossibleShutdown {
                since: now,
                next_terminal: live.terminals.next_id(),
            });
        }
    }

    /// Leaves the file for a later restoring, or forgets it if the workspace was ended on purpose.
    pub fn finish(&mut self, live: &Live<'_>, has_ended: bool, now: Instant) {
        let lock = self.store.lock();
        let Some(store) = lock.unwrap_or_else(PoisonError::into_inner).take() else {
            return;
        };
        let is_losing: bool = self.is_losing(now);
        let is_suspect: bool = self.suspects_shutdown(live, now);
        let outcome: io::Result<()> = if has_ended && !is_suspect {
            if store.is_newer() {
                return;
            }
            store.forget()
        } else {
            // The jobs are not looked at again, since the signal may have reached them already.
            let before: Option<Snapshot> = self.before_losses.take();
            let before: Option<Snapshot> = before.filter(|_| is_losing || is_suspect);
            match before.or_else(|| self.snapshot(live)) {
                Some(last) => {
                    let histories: Option<Update> = self
                        .histories
                        .update(live, None)
                        .0
                        .filter(|_| !is_losing && !is_suspect);
                    Write {
                        store: Arc::new(Mutex::new(Some(store))),
                        ..self.write_of(last, histories)
                    }
                    .run()
                }
                None => Ok(()),
            }
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "the saved workspace could not be brought up to date");
        }
    }

    /// `None` if there is nothing but agents' own terminals.
    fn snapshot(&self, live: &Live<'_>) -> Option<Snapshot> {
        let ids = live.terminals.with_panes().map(Terminal::id);
        Some(Snapshot {
            text: self
                .sightings
                .blueprint(live, Purpose::Restore)?
                .to_string(),
            private: ids.filter(|&id| live.guard.is_private(id)).collect(),
        })
    }

    /// What `keyward save` prints.
    pub fn public_layout(&mut self, live: &mut Live<'_>, now: Instant) -> Option<String> {
        self.sightings.look(live, now);
        Some(self.sightings.blueprint(live, Purpose::Layout)?.to_string())
    }
}
