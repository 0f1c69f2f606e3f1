//! Copies and compares the files that git does not keep. A link is a file, and is never followed.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

/// Cargo, pytest and others put this file in a folder that they can make again.
const CACHE_TAG: &str = "CACHEDIR.TAG";

/// `path` without links, as git spells it, though its end may have been deleted.
pub fn real(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        Some(
            above
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(above).ok()?),
        )
    };
    path.ancestors().find_map(resolve).unwrap_or(path.into())
}

/// Copies `name` from one worktree to another, unless that has something in its place.
pub fn copy(name: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let (source, target): (PathBuf, PathBuf) = (from.join(name), to.join(name));
    let is_link = |above: &Path| !above.as_os_str().is_empty() && to.join(above).is_symlink();
    if target.exists() || name.ancestors().any(is_link) {
        return Ok(());
    }
    fs::create_dir_all(target.parent().unwrap_or(to))?;
    if source.is_symlink() {
        std::os::unix::fs::symlink(fs::read_link(source)?, target)
    } else {
        fs::copy(source, target).map(drop)
    }
}

pub fn is_empty(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

/// Whether all that is at `path` is also at `other`, or is a cache. What cannot be read is not.
pub fn is_spare(path: &Path, other: &Path) -> bool {
    // Collecting drops a trailing slash, through which a link would be followed.
    let [path, other]: [PathBuf; 2] = [path, other].map(|path| path.components().collect());
    compare(&path, &other).unwrap_or(false)
}

fn compare(path: &Path, other: &Path) -> io::Result<bool> {
    let own: Metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        found => found?,
    };
    if own.is_symlink() {
        return Ok(fs::read_link(path)? == fs::read_link(other)?);
    } else if own.is_file() {
        let is_itself: bool = other.canonicalize()? == path.canonicalize()?;
        return Ok(!is_itself && other.is_file() && have_same_bytes(path, other)?);
    } else if own.is_dir() && !path.join(CACHE_TAG).is_file() {
        for entry in fs::read_dir(path)? {
            let name = entry?.file_name();
            if !compare(&path.join(&name), &other.join(&name))? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let mut one = BufReader::new(File::open(one)?);
    let mut other = BufReader::new(File::open(other)?);
    loop {
        let (left, right): (&[u8], &[u8]) = (one.fill_buf()?, other.fill_buf()?);
        let count: usize = left.len().min(right.len());
        if count == 0 || left[..count] != right[..count] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(count);
        other.consume(count);
    }
}
