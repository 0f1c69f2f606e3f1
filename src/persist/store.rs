//! The file that a workspace keeps of itself, and the save before it. A file is only ever put in
//! place whole, and one that cannot be read is never written over.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Blueprint, Fault, MAX_FILE_BYTES};
use crate::paths::{self, Home};
use crate::protocol::Result;
use crate::text;

/// A file that has the first of these lines and does not end with the second has been cut short.
const OPENING: &str = "# Saved by keyward. Keep the last line.\n";
const CLOSING: &str = "# end";
/// A pane has been made private since a file with this mode was written. A mode can be changed when
/// the disk has no room for anything.
const IN_DOUBT: u32 = 0o400;

/// What becomes of the save that a new one replaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backup {
    Keep,
    /// It has the command of a pane that is private now.
    Discard,
}

pub struct Saved {
    pub blueprint: Blueprint,
    /// What is wrong with the latest save, if this is the one before it.
    pub damage: Option<Fault>,
    /// It is not known which panes were private, so all are.
    pub is_in_doubt: bool,
}

#[derive(Clone)]
pub struct Store {
    file: PathBuf,
}

fn folder() -> PathBuf {
    paths::state_folder().join("workspaces")
}

/// How the names of a runtime folder's files end. Runtime folders can share a state folder, and each
/// can have a workspace of one name.
fn ending(runtime: &Path) -> String {
    if runtime == paths::usual_runtime_folder() {
        return ".toml".to_owned();
    }
    let hash: u64 = text::lasting_hash(runtime.as_os_str().as_encoded_bytes());
    format!("@{hash:016x}.toml")
}

fn remove(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() != ErrorKind::NotFound && file.exists() => Err(error),
        _ => Ok(()),
    }
}

impl Store {
    pub fn of(home: &Home) -> Self {
        let ending: String = ending(home.folder.parent().unwrap_or(&home.folder));
        Self {
            file: folder().join(format!("{}{ending}", home.name)),
        }
    }

    /// Every workspace of this runtime folder that has a file, running or not, in order of name.
    pub fn homes() -> Result<Vec<Home>> {
        let ending: String = ending(&paths::runtime_folder()?);
        let mut homes: Vec<Home> = Vec::new();
        for entry in fs::read_dir(folder()).into_iter().flatten().flatten() {
            let file: String = entry.file_name().into_string().unwrap_or_default();
            let name: Option<&str> = file.strip_suffix(&ending);
            homes.extend(name.and_then(|name| Home::named(name).ok()));
        }
        homes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(homes)
    }

    pub fn exists(&self) -> bool {
        self.file.is_file()
    }

    pub fn saved_at(&self) -> Option<SystemTime> {
        fs::metadata(&self.file).ok()?.modified().ok()
    }

    fn beside(&self, kind: &str) -> PathBuf {
        self.file.with_added_extension(kind)
    }

    fn read(file: &Path) -> std::result::Result<Blueprint, Fault> {
        let blueprint: Blueprint = Blueprint::load(file, Path::new("/"))?;
        let text: String = fs::read_to_string(file).unwrap_or_default();
        if text.contains(OPENING.trim_end()) && !text.trim_end().ends_with(CLOSING) {
            return Err(Fault::new(
                format!("its last line, `{CLOSING}`, is missing"),
                file,
            ));
        }
        Ok(blueprint)
    }

    /// The latest save or, if that is damaged, the one before it.
    pub fn load(&self) -> std::result::Result<Saved, Fault> {
        let (mut blueprint, damage) = match Self::read(&self.file) {
            Ok(blueprint) => (blueprint, None),
            Err(fault) if fault.is_newer() => return Err(fault),
            Err(fault) => match Self::read(&self.beside("previous")) {
                Ok(blueprint) => (blueprint, Some(fault)),
                Err(_) => return Err(fault),
            },
        };
        let is_in_doubt: bool = self.is_in_doubt();
        for tab in blueprint.tabs.iter_mut().filter(|_| is_in_doubt) {
            tab.root.change_panes(&mut |pane| pane.is_private = true);
        }
        Ok(Saved {
            blueprint,
            damage,
            is_in_doubt,
        })
    }

    /// Gives each shared pane the history that was saved for it.
    pub fn add_histories(&self, blueprint: &mut Blueprint) {
        for tab in &mut blueprint.tabs {
            tab.root.change_panes(&mut |pane| {
                let key: Option<u64> = pane.history_key.filter(|_| !pane.is_private);
                pane.history = key.and_then(|key| {
                    fs::read_to_string(self.histories().join(key.to_string())).ok()
                });
            });
        }
    }

    pub(super) fn histories(&self) -> PathBuf {
        self.beside("history")
    }

    fn is_in_doubt(&self) -> bool {
        fs::metadata(&self.file).is_ok_and(|file| file.permissions().mode() & 0o777 == IN_DOUBT)
    }

    /// Until the next save, every pane would come back private.
    pub(super) fn put_in_doubt(&self) {
        let _ = fs::set_permissions(&self.file, fs::Permissions::from_mode(IN_DOUBT));
    }

    fn fault(&self) -> Option<Fault> {
        self.exists().then(|| Self::read(&self.file).err())?
    }

    pub fn save(&self, text: &str, backup: Backup) -> io::Result<()> {
        let (version, rest) = text.split_once('\n').unwrap_or_default();
        let text: &str = &format!("{version}\n{OPENING}{rest}\n{CLOSING}\n");
        if text.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("its layout is over 1 MiB"));
        }
        let new: PathBuf = self.beside("new");
        let saved: io::Result<()> = create(&new)
            .and_then(|file| fill(file, text))
            .and_then(|()| self.replace(&new, backup));
        if saved.is_err() {
            let _ = remove(&new);
        }
        saved
    }

    fn replace(&self, new: &Path, backup: Backup) -> io::Result<()> {
        let previous: PathBuf = self.beside("previous");
        let backup: Backup = if self.is_in_doubt() {
            Backup::Discard
        } else {
            backup
        };
        match self.fault() {
            Some(fault) if fault.is_newer() => return Err(io::Error::other(fault)),
            Some(_) => self.copy_aside()?,
            None if self.exists() && backup == Backup::Keep => {
                remove(&previous)?;
                link_or_copy(&self.file, &previous)?;
            }
            None => {}
        }
        if backup == Backup::Discard {
            remove(&previous)?;
        }
        fs::rename(new, &self.file)?;
        // Not every file system can sync a folder.
        let _ = File::open(folder()).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Keeps a copy of a damaged file, under a name that nothing writes to or removes.
    fn copy_aside(&self) -> io::Result<()> {
        let mut number: u32 = 1;
        while self.beside(&format!("unread-{number}")).exists() {
            number += 1;
        }
        link_or_copy(&self.file, &self.beside(&format!("unread-{number}")))
    }

    /// Whether the file is a later keyward's, and so no business of a running workspace.
    pub fn is_newer(&self) -> bool {
        self.fault().is_some_and(|fault| fault.is_newer())
    }

    /// Takes both saves to another name. A later keyward's file stays where it is.
    pub fn move_to(&self, other: &Self) -> io::Result<()> {
        if !self.exists() || self.is_newer() {
            return Ok(());
        }
        fs::rename(&self.file, &other.file)?;
        let _ = fs::rename(self.histories(), other.histories());
        match fs::rename(self.beside("previous"), other.beside("previous")) {
            Err(error) if error.kind() == ErrorKind::NotFound => remove(&other.beside("previous")),
            moved => moved,
        }
    }

    pub fn forget(&self) -> io::Result<()> {
        if self.fault().is_some() {
            self.copy_aside()?;
        }
        let _ = fs::remove_dir_all(self.histories());
        remove(&self.beside("new"))?;
        remove(&self.beside("previous"))?;
        remove(&self.file)
    }
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
}

pub(super) fn create(path: &Path) -> io::Result<File> {
    paths::create_private(path.parent().unwrap_or(path))?;
    remove(path)?;
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

pub(super) fn fill(mut file: File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    file.sync_all()
}
