//! Finds what a worktree has that is nowhere else. git's own check is narrower: it deletes ignored
//! files, changes that it was told to overlook, and commits that only a detached HEAD leads to.

use std::path::{Path, PathBuf};

use super::git::{self, Git};
use super::{Worktree, aside, files};

const MAX_NAMED: usize = 3;
/// What git keeps while it is in the middle of something, which may have changes stashed away.
const UNFINISHED: [&str; 4] = ["rebase-merge", "rebase-apply", "MERGE_HEAD", "sequencer"];
const SUBMODULE_MODE: &[u8] = b"160000";

/// Says what removing the worktree would lose, and what to do about it.
pub(super) async fn check_none(git: &Git, worktree: &Worktree) -> Result<(), String> {
    if let Some(commit) = worktree.detached_commit() {
        let words = ["for-each-ref", "--count=1", "--contains", commit];
        if git.run(worktree.main(), words).await?.is_empty() {
            return Err(
                "its HEAD has commits that are on no branch; `git switch -c NAME` keeps them"
                    .into(),
            );
        }
    }
    if !worktree.is_there() {
        return Ok(());
    }
    let own: Vec<u8> = git
        .run(worktree.folder(), ["rev-parse", "--absolute-git-dir"])
        .await?;
    let own: &Path = git::path(own.strip_suffix(b"\n").unwrap_or(&own));
    if UNFINISHED.iter().any(|name| own.join(name).exists()) {
        return Err("git is in the middle of a rebase or a merge there; finish or abort it".into());
    }
    let status = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignored=matching",
        "--ignore-submodules=none",
    ];
    let status: Vec<u8> = git.run(worktree.folder(), status).await?;
    let index: Vec<u8> = git
        .run(worktree.folder(), ["ls-files", "-z", "-v", "--stage"])
        .await?;
    let (folder, main): (PathBuf, PathBuf) = (worktree.folder().into(), worktree.main().into());
    aside(move || check_files(&status, &index, &folder, &main)).await
}

fn check_files(status: &[u8], index: &[u8], folder: &Path, main: &Path) -> Result<(), String> {
    let (mut uncommitted, mut overlooked, mut submodules) = (Vec::new(), Vec::new(), Vec::new());
    for record in git::records(status) {
        match record.split_at_checked(3) {
            Some((b"!! ", name)) => overlooked.push(git::path(name)),
            split => uncommitted.push(git::path(split.map_or(record, |(_, name)| name))),
        }
    }
    // Each is `TAG MODE HASH STAGE\tNAME`. git compares a file only if its tag is `H`.
    for record in git::records(index) {
        let name: &Path = git::path(
            record
                .splitn(2, |&byte| byte == b'\t')
                .last()
                .unwrap_or(record),
        );
        if record.get(2..8) == Some(SUBMODULE_MODE) {
            submodules.push(name);
        } else if !record.starts_with(b"H") {
            overlooked.push(name);
        }
    }
    refuse(&uncommitted, "uncommitted work", "commit or stash it")?;
    submodules.retain(|name| !files::is_empty(&folder.join(name)));
    let advice = "git removes those only by force, so do it by hand";
    refuse(&submodules, "submodules", advice)?;
    overlooked.retain(|name| !files::is_spare(&folder.join(name), &main.join(name)));
    let advice = "move or delete them";
    refuse(&overlooked, "ignored files of its own", advice)
}

fn refuse(names: &[&Path], what: &str, advice: &str) -> Result<(), String> {
    let first = names.iter().take(MAX_NAMED);
    let first: String = Vec::from_iter(first.map(|name| name.to_string_lossy())).join(", ");
    match names.len() {
        0 => Ok(()),
        1..=MAX_NAMED => Err(format!("it has {what} ({first}); {advice}")),
        all => Err(format!(
            "it has {what} ({first} and {} more); {advice}",
            all - MAX_NAMED
        )),
    }
}
