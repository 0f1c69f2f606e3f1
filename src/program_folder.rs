//! The files that keyward has other programs run: the shells' scripts and the stand-in's link. They
//! lie in the state folder, since agents' sandboxes can write to `/tmp`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use crate::{installed, paths};

const LINK: &str = "bin/tmux";

/// Each installed keyward has one, which its workspaces share.
pub struct ProgramFolder {
    folder: PathBuf,

    program: PathBuf,
}

impl ProgramFolder {
    pub fn under(state_folder: &Path) -> Self {
        let program: PathBuf = installed::path().to_owned();
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&program);
        let folder = state_folder.join(format!("programs/{hash:016x}"));
        Self {
            folder: std::path::absolute(&folder).unwrap_or(folder),
            program,
        }
    }

    /// Makes the link `tmux` if need be, and gives the folder that has nothing else.
    pub fn link(&self) -> io::Result<PathBuf> {
        let (link, bin) = (self.folder.join(LINK), self.folder.join("bin"));
        if !fs::read_link(&link).is_ok_and(|program| program == self.program) {
            self.remove_those_of_deleted_programs();
            replace(&link, |new| std::os::unix::fs::symlink(&self.program, new))?;
        }
        Ok(bin)
    }

    /// Writes a script if need be, and gives its path.
    pub fn script(&self, name: &str, script: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(script.as_bytes()) {
            // The link says whose folder this is.
            self.link()?;
            replace(&path, |new| fs::write(new, script))?;
        }
        Ok(path)
    }

    fn remove_those_of_deleted_programs(&self) {
        let entries = self.folder.parent().and_then(|all| all.read_dir().ok());
        for folder in entries.into_iter().flatten().flatten() {
            let link = folder.path().join(LINK);
            if link.is_symlink() && !link.exists() {
                let _ = fs::remove_dir_all(folder.path());
            }
        }
    }
}

/// Nobody finds the file missing or half written. An error names it, and says what to do.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let new = path.with_added_extension(process::id().to_string());
    let made = paths::create_private(path.parent().unwrap_or(path))
        .and_then(|()| make(&new))
        .and_then(|()| fs::rename(&new, path));
    made.map_err(|error| {
        let _ = fs::remove_file(&new);
        let path = path.display();
        io::Error::other(format!(
            "{path} cannot be written: {error}; XDG_STATE_HOME moves it"
        ))
    })
}
