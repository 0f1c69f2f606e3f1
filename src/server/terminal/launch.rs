//! Starts a terminal's program, with its environment and, for a bare shell, prompt marks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::Terminal;
use crate::geometry::Size;
use crate::protocol::control::SESSION_VARIABLES;
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::server::Server;
use crate::shell::add_marks;
use crate::sys::{self, Pty};
use crate::term::{self, Term};
use crate::text;

/// Variables that describe the terminal around keyward, and would mislead programs inside it.
const FOREIGN: &str = "TMUX TMUX_PANE STY ZELLIJ ZELLIJ_SESSION_NAME ZELLIJ_PANE_ID LINES COLUMNS TERMCAP WINDOWID \
    VTE_VERSION KITTY_WINDOW_ID KITTY_PID WEZTERM_PANE ITERM_SESSION_ID TERM_SESSION_ID LC_TERMINAL KONSOLE_VERSION";

pub struct Launch {
    /// Empty for the person's shell.
    pub command: Vec<String>,
    pub folder: PathBuf,
}

impl Server {
    pub(in crate::server) fn launch(
        &self,
        id: TerminalId,
        launch: Launch,
        size: Size,
    ) -> Result<Terminal> {
        let Launch {
            command: words,
            folder,
        } = launch;
        let words = [words, self.config.shell.clone()]
            .into_iter()
            .find(|words| !words.is_empty());
        let words = words.unwrap_or_else(|| vec![sys::login_shell()]);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&folder);
        self.set_environment(&mut command, id, &folder);
        let has_scripts =
            add_marks(&mut command, &self.home.folder.join("shell")).unwrap_or_else(|error| {
                tracing::warn!(%error, "the prompt marks cannot be written");
                false
            });
        let pty = Pty::spawn(command, size.drawable()).and_then(|pty| sys::register(pty, sys::BOTH_WAYS)).map_err(
            |error| {
                let program = text::visible(text::head(&words[0], 200));
                let failed = Error::new(Code::TerminalStartFailed, format!("cannot start `{program}`: {error}"));
                match error.kind() {
                    io::ErrorKind::NotFound => {
                        failed.resolve("Check the program's name. No shell reads the command; for that, use sh -c '…'.")
                    }
                    _ => failed,
                }
            },
        )?;
        let mut term = Term::new(size, self.config.history_lines);
        term.palette = self.palette.clone();
        term.marks.expect_shell(pty.get_ref().child);
        Ok(Terminal {
            has_scripts,
            ..Terminal::new(id, term, pty, words[0].clone(), folder)
        })
    }

    fn set_environment(&self, command: &mut Command, id: TerminalId, folder: &Path) {
        for name in FOREIGN.split(' ').chain(SESSION_VARIABLES) {
            command.env_remove(name);
        }
        command.envs(
            SESSION_VARIABLES
                .iter()
                .zip(&self.session)
                .filter_map(|(name, value)| Some((name, value.as_ref()?))),
        );
        if self.ssh_link().is_symlink() {
            command.env("SSH_AUTH_SOCK", self.ssh_link());
        }
        command.envs([
            ("TERM", term::TERM),
            ("COLORTERM", "truecolor"),
            ("TERM_PROGRAM", "keyward"),
        ]);
        command
            .env("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION"))
            .env("PWD", folder);
        command
            .env("KEYWARD_SOCKET", self.home.agent_socket())
            .env("KEYWARD_TERMINAL", id.to_string());
    }

    /// Terminals reach the ssh agent through this link, so that old ones follow a new login too.
    fn ssh_link(&self) -> PathBuf {
        self.home.folder.join("ssh-agent")
    }

    pub(in crate::server) fn adopt_session(&mut self, values: Vec<Option<OsString>>) {
        self.session = values;
        self.link_ssh_agent();
    }

    pub(in crate::server) fn link_ssh_agent(&mut self) {
        let link = self.ssh_link();
        let agent = SESSION_VARIABLES
            .iter()
            .zip(&self.session)
            .find(|(name, _)| **name == "SSH_AUTH_SOCK");
        if let Some((_, Some(agent))) = agent
            && !agent.is_empty()
            && *agent != link
        {
            let new = link.with_extension("new");
            let _ = std::os::unix::fs::symlink(agent, &new).and_then(|()| fs::rename(new, link));
        }
    }
}
