//! Makes a program find the stand-in: a `tmux` first on its PATH, `TMUX` and `TMUX_PANE`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::session;
use crate::paths::{self, Home};
use crate::protocol::TerminalId;
use crate::protocol::outline::Identity;
use crate::shell;

/// A real tmux would speak to the socket that `TMUX` names, or put its own there. So that names
/// a file under the agents' socket, which cannot be, and tmux's error shows this advice.
const ADVICE: &str = "unset-TMUX-to-run-a-real-tmux";
/// The folder of the link, which a pane's shell puts first again after its startup files.
const FOLDER_VARIABLE: &str = "KEYWARD_TMUX_PATH";

/// Where the stand-in keeps its files. No workspace's name starts with a dot.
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
    let home = Home::named(&Home::around(socket)?.name).ok()?;
    (home.agent_socket() == socket).then_some(home)
}

/// A link called `tmux` to this program.
pub struct StandIn {
    folder: PathBuf,
    /// Found at the start, since an upgrade takes this process's own file away.
    program: PathBuf,
}

impl StandIn {
    pub fn in_folder(runtime_folder: &Path) -> Self {
        Self {
            folder: folder_in(runtime_folder).join("bin"),
            program: own_program(),
        }
    }

    /// Makes the link if need be, and puts it first on the command's PATH.
    pub fn put_before(&self, command: &mut Command) -> io::Result<()> {
        let link = self.folder.join("tmux");
        if !fs::read_link(&link).is_ok_and(|program| program == self.program) {
            paths::create_private(&self.folder)?;
            let new = link.with_extension(std::process::id().to_string());
            std::os::unix::fs::symlink(&self.program, &new)?;
            fs::rename(new, link)?;
        }
        let folders = [self.folder.clone()]
            .into_iter()
            .chain(self.other_folders(command));
        let path = env::join_paths(folders).map_err(io::Error::other)?;
        command.env("PATH", path).env(FOLDER_VARIABLE, &self.folder);
        Ok(())
    }

    /// Undoes `put_before`, where that was done for this process.
    pub fn take_away(&self, command: &mut Command) {
        if env::var_os(FOLDER_VARIABLE).is_some()
            && let Ok(path) = env::join_paths(self.other_folders(command))
        {
            command.env("PATH", path).env_remove(FOLDER_VARIABLE);
        }
    }

    fn other_folders(&self, command: &Command) -> Vec<PathBuf> {
        let path = shell::inherited(command, "PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        let folders = env::split_paths(&path);
        folders.filter(|folder| *folder != self.folder).collect()
    }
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

/// This program's own file. macOS gives the path that it was called by, which may be the link.
fn own_program() -> PathBuf {
    env::current_exe()
        .and_then(fs::canonicalize)
        .unwrap_or_default()
}

/// The socket that `TMUX` names.
pub fn socket_in_environment() -> Option<PathBuf> {
    let value = env::var("TMUX").ok()?;
    value.rsplitn(3, ',').last().map(PathBuf::from)
}

/// The first `tmux` on the PATH that is not keyward.
pub fn real_tmux() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let own = Some(own_program());
    let is_real = |program: &PathBuf| {
        let file = fs::canonicalize(program).ok();
        file != own && file.is_some_and(|file| file.is_file() && !file.ends_with("keyward"))
    };
    let mut programs = env::split_paths(&path).map(|folder| folder.join("tmux"));
    programs.find(is_real)
}
