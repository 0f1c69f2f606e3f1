//! The file that a workspace keeps of itself, and the save before it. A file is only ever put in
//! place whole, and one that cannot be read is never written over.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Blueprint, Fault, MAX_FILE_BYTES};
use crate::paths::{self, Home};
use crate::protocol::Result;
use crate::text;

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
        Blueprint::load(file, Path::new("/"))
    }

    /// The latest save or, if that is damaged, the one before it.
    pub fn load(&self) -> std::result::Result<Saved, Fault> {
        let (blueprint, damage) = match Self::read(&self.file) {
            Ok(blueprint) => (blueprint, None),
            Err(fault) if fault.is_newer() => return Err(fault),
            Err(fault) => match Self::read(&self.beside("previous")) {
                Ok(blueprint) => (blueprint, Some(fault)),
                Err(_) => return Err(fault),
            },
        };
        Ok(Saved { blueprint, damage })
    }

    fn fault(&self) -> Option<Fault> {
        self.exists().then(|| Self::read(&self.file).err())?
    }

    pub fn save(&self, text: &str, backup: Backup) -> io::Result<()> {
        if text.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("its layout is over 1 MiB"));
        }
        let new: PathBuf = self.beside("new");
        let saved: io::Result<()> = write_new(&new, text).and_then(|()| self.replace(&new, backup));
        if saved.is_err() {
            let _ = remove(&new);
        }
        saved
    }

    fn replace(&self, new: &Path, backup: Backup) -> io::Result<()> {
        let previous: PathBuf = self.beside("previous");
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
        match fs::rename(self.beside("previous"), other.beside("previous")) {
            Err(error) if error.kind() == ErrorKind::NotFound => remove(&other.beside("previous")),
            moved => moved,
        }
    }

    pub fn forget(&self) -> io::Result<()> {
        if self.fault().is_some() {
            self.copy_aside()?;
        }
        remove(&self.beside("new"))?;
        remove(&self.beside("previous"))?;
        remove(&self.file)
    }
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    paths::create_private(&folder())?;
    remove(path)?;
    let mut file: File = File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}
