//! A repository's worktrees, as git lists them.

use std::path::{Path, PathBuf};

use super::files;
use super::git::{self, Git};

pub struct Worktree {
    folder: PathBuf,
    /// The repository's main worktree or, if it is bare, its own folder.
    main: PathBuf,
    commit: String,
    /// None on a detached HEAD.
    branch: Option<String>,
}

impl Worktree {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn main(&self) -> &Path {
        &self.main
    }

    pub fn contains(&self, folder: &Path) -> bool {
        files::real(folder).starts_with(&self.folder)
    }

    pub(super) fn is_there(&self) -> bool {
        self.folder.join(".git").exists()
    }

    pub(super) fn detached_commit(&self) -> Option<&str> {
        self.branch.is_none().then_some(&self.commit)
    }
}

pub(super) struct Repository {
    /// The main one is first, and is always there.
    worktrees: Vec<Worktree>,
    is_bare: bool,
}

impl Repository {
    pub async fn at(git: &Git, folder: &Path) -> Result<Self, String> {
        let listed: Vec<u8> = git.run(folder, ["worktree", "list", "--porcelain"]).await?;
        Self::read(&listed).ok_or_else(|| "git's list of worktrees cannot be read".into())
    }

    fn read(listed: &[u8]) -> Option<Self> {
        let (mut worktrees, mut is_bare): (Vec<Worktree>, bool) = (Vec::new(), false);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        for line in listed.split(|&byte| byte == b'\n') {
            if let Some(folder) = line.strip_prefix(b"worktree ").map(git::path) {
                worktrees.push(Worktree {
                    folder: folder.into(),
                    main: worktrees.first().map_or(folder, Worktree::folder).into(),
                    commit: String::new(),
                    branch: None,
                });
            } else if let Some(commit) = line.strip_prefix(b"HEAD ") {
                worktrees.last_mut()?.commit = text(commit);
            } else if let Some(branch) = line.strip_prefix(b"branch refs/heads/") {
                worktrees.last_mut()?.branch = Some(text(branch));
            }
            is_bare |= line == b"bare";
        }
        (!worktrees.is_empty()).then_some(Self { worktrees, is_bare })
    }

    pub fn main(&self) -> &Path {
        self.worktrees[0].folder()
    }

    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    pub fn with_branch(&self, branch: &str) -> Option<&Worktree> {
        let mut all = self.worktrees.iter();
        all.find(|worktree| worktree.branch.as_deref() == Some(branch))
    }

    /// The innermost worktree around `folder`, unless that is the main one.
    pub fn into_linked_around(self, folder: &Path) -> Option<Worktree> {
        let all = self.worktrees.into_iter();
        all.filter(|worktree| worktree.contains(folder))
            .max_by_key(|worktree| worktree.folder.as_os_str().len())
            .filter(|worktree| worktree.folder != worktree.main)
    }
}
