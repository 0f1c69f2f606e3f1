//! The last lines of each shared pane, for `save_history`. They lie in a folder beside the
//! workspace's file, one file for each pane, which the workspace's file names by its key.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use super::Live;
use super::store::write_new;
use crate::guard::Audience;
use crate::terminals::Terminal;

/// A pane that keeps printing is written no more often than this.
const REST: Duration = Duration::from_secs(5);

/// It is never another pane's, in this run or any other.
pub(super) fn key_of(terminal: &Terminal) -> u64 {
    terminal.created_at().as_microsecond() as u64
}

type Reader = Box<dyn FnOnce() -> String + Send>;

/// When each pane's history was last taken. `None` while it is not known what the folder has.
#[derive(Default)]
pub(super) struct Histories(Option<BTreeMap<u64, Instant>>);

/// What the folder is to have: each pane's key, with the work of reading it if it has changed.
#[derive(Default)]
pub(super) struct Update(BTreeMap<u64, Option<Reader>>);

impl Histories {
    /// Gives an update if anything is due, and says whether more will be. With no `now`, all is due.
    pub fn update(&mut self, live: &Live<'_>, now: Option<Instant>) -> (Option<Update>, bool) {
        let (old, mut update, mut has_more) = (self.0.take(), Update::default(), false);
        let taken: &mut BTreeMap<u64, Instant> = self.0.insert(BTreeMap::new());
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
            update.0.insert(
                key,
                is_due.then(|| terminal.last_lines(disclosure, live.save_history)),
            );
        }
        let is_news: bool = update.0.values().any(Option::is_some)
            || old.is_none_or(|old| !old.keys().eq(taken.keys()));
        (is_news.then_some(update), has_more)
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
            if key.is_none_or(|key| !self.0.contains_key(&key)) {
                fs::remove_file(entry.path())?;
            }
        }
        let _ = fs::remove_dir(folder);
        for (key, read) in self.0 {
            if let Some(read) = read {
                write_new(&folder.join("new"), &read())?;
                fs::rename(folder.join("new"), folder.join(key.to_string()))?;
            }
        }
        Ok(())
    }
}
