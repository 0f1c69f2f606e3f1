//! Makes a program find the stand-in: a `tmux` first on its PATH, `TMUX` and `TMUX_PANE`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::session;
use crate::paths::Home;
use crate::program_folder::ProgramFolder;
use crate::protocol::TerminalId;
use crate::protocol::outline::Identity;
use crate::{installed, shell};

/// A real tmux would speak to the socket that `TMUX` names, or put its own there. So that names
/// a file under the agents' socket, which cannot be, and tmux's error shows this advice.
const ADVICE: &str = "unset-TMUX-to-run-a-real-tmux";
/// The folder of the link, which a pane's shell puts first again after its startup files.
const FOLDER_VARIABLE: &str = "KEYWARD_TMUX_PATH";

/// Where the stand-in keeps its paste buffers. No workspace's name starts with a dot.
pub fn folder_in(runtime_folder: &Path) -> PathBuf {
    runtime_folder.join(".tmux")
}

/// What the stand-in gives as the socket of a workspace.
pub fn socket_of(home: &Home) -> String {
    home.agent_socket().join(ADVICE).display().to_string()
}

/// The workspace for which that is, or whose `agent.sock` it is.
pub fn home_at(socket: &Path) -> Option<Home> {
    if socket.ends_with(ADVICE) {
        return Home::around(socket.parent()?);
    }
    Home::with_agent_socket(socket)
}

/// Puts the link called `tmux` first on the command's PATH.
pub fn put_before(command: &mut Command, files: &ProgramFolder) -> io::Result<()> {
    let bin = files.link()?;
    let folders = [bin.clone()].into_iter().chain(other_folders(command));
    let path = env::join_paths(folders).map_err(io::Error::other)?;
    command.env("PATH", path).env(FOLDER_VARIABLE, bin);
    Ok(())
}

/// Whether `put_before` was done for this process.
pub fn was_put_before() -> bool {
    env::var_os(FOLDER_VARIABLE).is_some()
}

/// Undoes `put_before`, where that was done for this process.
pub fn take_away(command: &mut Command) {
    if was_put_before()
        && let Ok(path) = env::join_paths(other_folders(command))
    {
        command.env("PATH", path).env_remove(FOLDER_VARIABLE);
    }
}

/// The command's PATH, without the link that this process was given.
fn other_folders(command: &Command) -> Vec<PathBuf> {
    let path = shell::inherited(command, "PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let given = env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
    let folders = env::split_paths(&path);
    folders
        .filter(|folder| Some(folder) != given.as_ref())
        .collect()
}

/// Tells the command which pane it runs in.
pub fn name_pane(command: &mut Command, home: &Home, identity: &Identity, terminal: TerminalId) {
    let pane = session::id_for(terminal.0.into(), identity, identity.short_ids);
    command
        .env(
            "TMUX",
            format!("{},{pid},{pid}", socket_of(home), pid = identity.pid),
        )
        .env("TMUX_PANE", format!("%{pane}"));
}

/// The socket that `TMUX` names.
pub fn socket_in_environment() -> Option<PathBuf> {
    let value = env::var("TMUX").ok()?;
    value.rsplitn(3, ',').last().map(PathBuf::from)
}

/// The first `tmux` on the PATH that is not keyward.
pub fn real_tmux() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let own = Some(installed::own_file());
    let is_real = |program: &PathBuf| {
        let file = fs::canonicalize(program).ok();
        file != own && file.is_some_and(|file| file.is_file() && !file.ends_with("keyward"))
    };
    let mut programs = env::split_paths(&path).map(|folder| folder.join("tmux"));
    programs.find(is_real)
}
