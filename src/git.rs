//! The little that keyward reads of a git repository: where it is, and its branch.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4096;
const SHORT_HASH: usize = 7;

/// The repository that `folder` is in, which is the same for all of its worktrees: the folder that
/// holds its `.git`, or a bare one's own.
pub fn project_of(folder: &Path) -> Option<PathBuf> {
    let own: PathBuf = git_folder_of(folder)?;
    let shared: PathBuf = own.join(first_line(&own.join("commondir")).unwrap_or_default());
    let shared: PathBuf = shared.canonicalize().ok()?;
    let is_hidden: bool = shared.file_name()?.as_encoded_bytes().starts_with(b".");
    Some(if is_hidden { shared.parent()? } else { &shared }.to_owned())
}

/// Where git keeps what it knows of the worktree or bare repository that `folder` is in.
fn git_folder_of(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|above| {
        let git: PathBuf = above.join(".git");
        match first_line(&git) {
            // In a worktree, `.git` is a file that says where the folder is.
            Some(line) => Some(above.join(line.strip_prefix("gitdir: ")?)),
            None if git.exists() => Some(git),
            None => (above.join("HEAD").is_file() && above.join("objects").is_dir())
                .then(|| above.to_owned()),
        }
    })
}

/// The branch that is checked out, or else the start of the commit's hash.
pub fn branch_of(folder: &Path) -> Option<String> {
    let git: PathBuf = git_folder_of(folder)?;
    let head = first_line(&git.join("HEAD"))?;
    let name = head.strip_prefix("ref: refs/heads/");
    Some(name.or(head.get(..SHORT_HASH))?.to_owned())
}

fn first_line(path: &Path) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let text = std::io::read_to_string(file.take(MAX_BYTES)).ok()?;
    Some(text.lines().next()?.to_owned())
}
