//! Making and removing git worktrees. git does the work, and is never told to force anything or to
//! delete a branch. An error is text for whoever asked, in git's words if it is git's.

mod files;
mod git;
mod list;
mod work;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use git::{Exits, Git};
use list::Repository;
pub use list::Worktree;

use crate::config::WorktreeOptions;
use crate::paths;

/// The worktree that has a branch.
pub enum Checkout {
    Found(PathBuf),
    Made(PathBuf),
}

/// Finds or makes the worktree of `branch`, in the repository that `folder` is in.
pub async fn check_out(
    git: &Git,
    folder: &Path,
    branch: &str,
    options: &WorktreeOptions,
) -> Result<Checkout, String> {
    let repository: Repository = Repository::at(git, folder).await?;
    // This also refuses a name that git would take for an option below.
    let checked: String = git
        .text(folder, ["check-ref-format", "--branch", branch])
        .await?;
    let branch: &str = checked.trim_end_matches('\n');
    match repository.with_branch(branch) {
        Some(found) if found.is_there() => return Ok(Checkout::Found(found.folder().into())),
        // git keeps the branch for a folder that was deleted by hand.
        Some(deleted) => forget(git, deleted).await?,
        None => {}
    }
    let new: PathBuf = parent_for(repository.main(), options).join(branch);
    let place: [&OsStr; 2] = [new.as_ref(), branch.as_ref()];
    let mut words: Vec<&OsStr> = ["worktree", "add", "--quiet"].map(OsStr::new).into();
    if is_known(git, folder, branch).await? {
        words.extend(place);
    } else {
        words.extend(["-b".as_ref(), place[1], place[0]]);
    }
    git.run(folder, words).await?;
    if !repository.is_bare() && !options.copy.is_empty() {
        copy_ignored(git, repository.main(), &new, &options.copy).await?;
    }
    Ok(Checkout::Made(new))
}

/// The folder that holds a repository's worktrees.
fn parent_for(main: &Path, options: &WorktreeOptions) -> PathBuf {
    files::real(&match &options.folder {
        Some(all) => paths::resolve(all, main).join(main.file_name().unwrap_or_default()),
        None => main.with_added_extension("worktrees"),
    })
}

/// Whether there is such a branch here, or on a remote.
async fn is_known(git: &Git, folder: &Path, branch: &str) -> Result<bool, String> {
    let (local, remote) = (
        format!("refs/heads/{branch}"),
        format!("refs/remotes/*/{branch}"),
    );
    let words = ["for-each-ref", "--format=%(refname)", &local, &remote];
    // A pattern also matches the branches under it, as `fix` does `fix/cart`.
    let is_it = |name: &str| name == local || name.starts_with("refs/remotes/");
    Ok(git.text(folder, words).await?.lines().any(is_it))
}

async fn copy_ignored(
    git: &Git,
    main: &Path,
    new: &Path,
    patterns: &[String],
) -> Result<(), String> {
    let list = ["ls-files", "-z", "-oi", "--exclude-standard", "--"];
    let words = list.into_iter().chain(patterns.iter().map(String::as_str));
    let names: Vec<u8> = git.run(main, words).await?;
    let (main, new): (PathBuf, PathBuf) = (main.into(), new.into());
    aside(move || {
        git::records(&names).map(git::path).try_for_each(|name| {
            files::copy(name, &main, &new).map_err(|error| {
                let name = name.display();
                format!("the worktree is made, but {name} cannot be copied to it: {error}")
            })
        })
    })
    .await
}

/// The worktree that `folder` is or was in, if removing it would lose nothing. git is asked in
/// `nearby`, which still exists.
pub async fn removable(git: &Git, folder: &Path, nearby: &Path) -> Result<Worktree, String> {
    let repository: Repository = Repository::at(git, nearby).await?;
    let worktree: Worktree = repository.into_linked_around(folder).ok_or(
        "this pane is in no worktree but the repository's own, which stays; use close-tab",
    )?;
    work::check_none(git, &worktree).await?;
    Ok(worktree)
}

/// Looks again first, since a program may have written there as it ended.
pub async fn remove(
    git: &Git,
    worktree: &Worktree,
    options: &WorktreeOptions,
) -> Result<(), String> {
    let worktree: Worktree = removable(git, worktree.folder(), worktree.main()).await?;
    forget(git, &worktree).await?;
    // `fix/cart` leaves `fix` behind. Only an empty folder can be removed this way.
    let parent: PathBuf = parent_for(worktree.main(), options);
    let above = worktree.folder().ancestors().skip(1);
    for folder in above.take_while(|folder| folder.starts_with(&parent)) {
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

async fn forget(git: &Git, worktree: &Worktree) -> Result<(), String> {
    let words: [&OsStr; 3] = [
        "worktree".as_ref(),
        "remove".as_ref(),
        worktree.folder().as_ref(),
    ];
    git.run(worktree.main(), words).await.map(drop)
}

/// Does work on files, however many, off the server's thread.
async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| error.to_string())?
}
