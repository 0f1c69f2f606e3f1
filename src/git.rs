//! The little that keyward reads of a git repository: where it is, and its branch.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 4096;
const SHORT_HASH: usize = 7;

/// The top of the repository or worktree that `folder` is in.
pub fn project_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The branch that is checked out, or else the start of the commit's hash.
pub fn branch_of(folder: &Path) -> Option<String> {
    let project = project_of(folder)?;
    // In a worktree, `.git` is a file that says where the folder is.
    let git = match first_line(&project.join(".git")) {
        Some(line) => project.join(line.strip_prefix("gitdir: ")?),
        None => project.join(".git"),
    };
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
