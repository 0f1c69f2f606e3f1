//! Where keyward is installed. An upgrade puts another file there, while this process runs on.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use serde::{Deserialize, Serialize};

static PATH: OnceLock<PathBuf> = OnceLock::new();

/// The path that this program was run by. Package managers keep that as a link, and move the file.
/// A process that outlives an upgrade must first ask before it.
pub fn path() -> &'static Path {
    PATH.get_or_init(|| {
        let own: PathBuf = own_file();
        called_by(&own).unwrap_or(own)
    })
}

/// For a server that has been handed over, whose own file may have gone.
pub fn inherit(path: PathBuf) {
    let _ = PATH.set(path);
}

/// This program's own file. macOS gives the path that it was called by, which may be a link.
pub fn own_file() -> PathBuf {
    env::current_exe()
        .and_then(fs::canonicalize)
        .unwrap_or_default()
}

fn called_by(own: &Path) -> Option<PathBuf> {
    let name = PathBuf::from(env::args_os().next()?);
    let mut candidates: Vec<PathBuf> = vec![std::path::absolute(&name).ok()?];
    if name.components().count() == 1 {
        candidates = env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(&name))
            .collect();
    }
    let is_own =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|file| file == own);
    let found: PathBuf = candidates.into_iter().find(is_own)?;
    if !found.ends_with("tmux") {
        return Some(found);
    }
    Some(found.with_file_name(fs::read_link(&found).ok()?))
        .filter(|target| !target.ends_with("tmux"))
}

/// Tells one installed file from the next.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Build {
    inode: u64,
    bytes: u64,
    modified: (i64, i64),
}

impl Build {
    pub fn installed() -> Option<Self> {
        let file = fs::metadata(path()).ok()?;
        Some(Self {
            inode: file.ino(),
            bytes: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
        })
    }
}
