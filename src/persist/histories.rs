//! The last lines of each shared pane, for `save_history`. They lie in a folder beside the
//! workspace's file, one file for each pane, which the workspace's file names by its key.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use super::Live;
use super::store::{create, fill};
use crate::guard::Audience;
use crate::terminals::Terminal;

/// A pane that keeps printing is written no more often than this.
const REST: Duration = Duration::from_secs(5);
/// The name of a file until it is whole.
const NEW: &str = "new";

/// It is never another pane's, in this run or any other.
pub(super) fn key_of(terminal: &Terminal) -> u64 {
    terminal.created_at().as_microsecond() as u64
}

type Reader = Box<dyn FnOnce() -> String + Send>;

#[derive(Default)]
pub(super) struct Histories {
    /// When each pane's history was last taken. `None` while it is not known what the folder has.
    taken: Option<BTreeMap<u64, Instant>>,
    /// Shared with the update that is on its way.
    is_called_off: Arc<AtomicBool>,
}

/// What the folder is to have.
pub(super) struct Update {
    /// Each pane's key, with the work of reading it if it has changed.
    panes: BTreeMap<u64, Option<Reader>>,
    is_called_off: Arc<AtomicBool>,
}

impl Histories {
    /// Gives an update if anything is due, and says whether more will be. With no `now`, all is due.
    pub fn update(&mut self, live: &Live<'_>, now: Option<Instant>) -> (Option<Update>, bool) {
        let (old, mut update, mut has_more) = (self.taken.take(), self.empty_update(), false);
        let taken: &mut BTreeMap<u64, Instant> = self.taken.insert(BTreeMap::new());
        for terminal in live
            .terminals
            .with_panes()
            .filter(|_| live.save_history > 0)
        {
            let (id, key) = (terminal.id(), key_of(terminal));
            let is_saved: bool = live.guard.owner(id).is_none()
                && live
                    .workspace
                    .tab_of(id)
                    .is_some_and(|tab| tab.popup() != Some(id));
            let Some(disclosure) = live.guard.disclose(Audience::Disk, id).filter(|_| is_saved)
            else {
                continue;
            };
            let last: Option<Instant> = old.as_ref().and_then(|old| old.get(&key).copied());
            let has_changed: bool = last.is_none_or(|last| last <= terminal.last_activity());
            let is_due: bool =
                has_changed && last.zip(now).is_none_or(|(last, now)| last + REST <= now);
            has_more |= has_changed && !is_due;
            taken.insert(key, last.filter(|_| !is_due).unwrap_or_else(Instant::now));
            update.panes.insert(
                key,
                is_due.then(|| terminal.last_lines(disclosure, live.save_history)),
            );
        }
        let is_news: bool = update.panes.values().any(Option::is_some)
            || old.is_none_or(|old| !old.keys().eq(taken.keys()));
        (is_news.then_some(update), has_more)
    }

    fn empty_update(&self) -> Update {
        Update {
            panes: BTreeMap::new(),
            is_called_off: self.is_called_off.clone(),
        }
    }

    /// Takes a pane's history off the disk, without waiting for an update that is on its way. That
    /// either sees that it is called off, or has made its file already, under one of these names.
    pub fn withdraw(&mut self, key: u64, folder: &Path) {
        let earlier: Self = std::mem::take(self);
        earlier.is_called_off.store(true, Ordering::SeqCst);
        for name in [NEW, &key.to_string()] {
            let _ = fs::remove_file(folder.join(name));
        }
    }
}

impl Update {
    /// What is no longer to be there goes first, since that needs no room on the disk.
    pub fn write_to(self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let key: Option<u64> = entry
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok());
            if key.is_none_or(|key| !self.panes.contains_key(&key)) {
                fs::remove_file(entry.path())?;
            }
        }
        let _ = fs::remove_dir(folder);
        let is_called_off = || self.is_called_off.load(Ordering::SeqCst);
        for (key, read) in self.panes {
            let Some(read) = read else { continue };
            let file: fs::File = create(&folder.join(NEW))?;
            if is_called_off() {
                break;
            }
            fill(file, &read())?;
            match fs::rename(folder.join(NEW), folder.join(key.to_string())) {
                Err(_) if is_called_off() => break,
                renamed => renamed?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_disk(folder: &Path) -> String {
        let files = fs::read_dir(folder).unwrap().flatten();
        files
            .map(|file| fs::read_to_string(file.path()).unwrap())
            .collect()
    }

    #[test]
    fn an_update_on_its_way_leaves_nothing_of_a_withdrawn_pane() {
        for is_under_way in [false, true] {
            let scratch = tempfile::tempdir().unwrap();
            let folder = scratch.path().join("history");
            let mut histories = Histories::default();
            let mut update = histories.empty_update();
            if !is_under_way {
                histories.withdraw(1, &folder);
            }
            let same_folder = folder.clone();
            let read = move || {
                histories.withdraw(1, &same_folder);
                "hidden".to_owned()
            };
            update.panes.insert(1, Some(Box::new(read)));
            update.write_to(&folder).unwrap();
            assert_eq!(on_disk(&folder), "");
        }
    }
}
