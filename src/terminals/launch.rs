//! Starts a terminal's program, with its environment and, for a bare shell, prompt marks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tokio::io::unix::AsyncFd;

use crate::config::Config;
use crate::geometry::Size;
use crate::paths::{self, Home};
use crate::program_folder::ProgramFolder;
use crate::protocol::control::SESSION_VARIABLES;
use crate::protocol::outline::Identity;
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::stand_in::surroundings;
use crate::sys::{self, Pty};
use crate::workspace::command::Variable;
use crate::{shell, term, text};

/// Variables that describe the terminal or editor around keyward, and would mislead programs inside it.
const FOREIGN: &str = "TMUX TMUX_PANE STY ZELLIJ ZELLIJ_SESSION_NAME ZELLIJ_PANE_ID LINES COLUMNS \
    TERMCAP WINDOWID COLORFGBG XTERM_VERSION VTE_VERSION GNOME_TERMINAL_SCREEN GNOME_TERMINAL_SERVICE \
    KONSOLE_VERSION KONSOLE_DBUS_SERVICE KONSOLE_DBUS_SESSION KONSOLE_DBUS_WINDOW TILIX_ID \
    TERMINATOR_UUID KITTY_WINDOW_ID KITTY_PID KITTY_LISTEN_ON WEZTERM_PANE WEZTERM_UNIX_SOCKET \
    WEZTERM_EXECUTABLE ALACRITTY_WINDOW_ID ALACRITTY_SOCKET ALACRITTY_LOG GHOSTTY_RESOURCES_DIR \
    GHOSTTY_BIN_DIR GHOSTTY_SHELL_FEATURES ITERM_SESSION_ID ITERM_PROFILE TERM_SESSION_ID LC_TERMINAL \
    LC_TERMINAL_VERSION WT_SESSION WT_PROFILE_ID WARP_IS_LOCAL_SHELL_SESSION TERMINAL_EMULATOR \
    VSCODE_INJECTION VSCODE_PID CURSOR_TRACE_ID NVIM VIM_TERMINAL INSIDE_EMACS";
/// Variables that say that an agent is running the program. The person's panes are not that agent's.
const AGENTS: &str = "KEYWARD_AGENT AI_AGENT CLAUDECODE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT \
    CLAUDE_CODE_SESSION_ID CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_THREAD_ID CODEX_CI \
    GEMINI_CLI OPENCODE CURSOR_AGENT";
/// What agents set so that their own commands never stop for a person.
const UNATTENDED: [(&str, &str); 5] = [
    ("GIT_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("NO_COLOR", "1"),
];

pub struct Launch {
    /// Empty for the person's shell.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<Variable>,
    /// It finds the stand-in for tmux, whatever the config says.
    pub has_tmux: bool,
}

impl Launch {
    pub fn new(command: Vec<String>, folder: PathBuf) -> Self {
        Self {
            command,
            folder,
            variables: Vec::new(),
            has_tmux: false,
        }
    }
}

pub(super) struct Started {
    pub pty: AsyncFd<Pty>,
    pub program: String,
    /// As in `Launch`.
    pub command: Vec<String>,
    pub folder: PathBuf,
    /// keyward's own scripts were loaded into its shell.
    pub has_scripts: bool,
}

pub struct Launcher {
    home: Home,
    /// The config file's; empty for the person's login shell.
    shell: Vec<String>,
    files: ProgramFolder,
    /// The config file's `tmux_shim`.
    is_tmux_wanted: bool,
    /// If the stand-in started the workspace, the variables that it gave for every terminal.
    tmux_variables: Option<Vec<Variable>>,
    identity: Identity,
    /// Those of `SESSION_VARIABLES` that the window that attached last has.
    session: Vec<(&'static str, OsString)>,
}

impl Launcher {
    pub fn new(
        home: Home,
        config: &Config,
        identity: Identity,
        tmux_variables: Option<Vec<Variable>>,
    ) -> Self {
        let mut launcher = Self {
            files: ProgramFolder::under(&paths::state_folder()),
            home,
            shell: config.shell.clone(),
            is_tmux_wanted: config.tmux_shim,
            tmux_variables,
            identity,
            session: Vec::new(),
        };
        launcher.adopt_session(SESSION_VARIABLES.iter().map(env::var_os).collect());
        launcher
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn configure(&mut self, config: &Config) {
        self.shell = config.shell.clone();
        self.is_tmux_wanted = config.tmux_shim;
    }

    /// The program and arguments for a `Launch`'s command. There is always a first.
    pub fn words_for(&self, command: &[String]) -> Vec<String> {
        if !command.is_empty() {
            command.to_vec()
        } else if !self.shell.is_empty() {
            self.shell.clone()
        } else {
            vec![sys::login_shell()]
        }
    }

    pub(super) fn start(&self, id: TerminalId, launch: Launch, size: Size) -> Result<Started> {
        let words: Vec<String> = self.words_for(&launch.command);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&launch.folder);
        self.set_environment(&mut command, id, &launch.folder);
        for variable in self
            .tmux_variables
            .iter()
            .flatten()
            .chain(&launch.variables)
        {
            command.env(&variable.name, &variable.value);
        }
        if launch.has_tmux || self.is_tmux_wanted || self.tmux_variables.is_some() {
            let put = surroundings::put_before(&mut command, &self.files);
            put.map_err(|error| cannot_start("tmux", &error))?;
            surroundings::name_pane(&mut command, &self.home, &self.identity, id);
        } else {
            surroundings::take_away(&mut command);
        }
        let marked = shell::add_marks(&mut command, &self.files);
        let pty = Pty::spawn(command, size.drawable())
            .and_then(|pty| sys::register(pty, sys::BOTH_WAYS))
            .map_err(|error| cannot_start(&words[0], &error))?;
        let has_scripts = marked.unwrap_or_else(|error| {
            // The server's log is in the same folder, so the pane is the place to say it.
            let error = text::visible(&error.to_string());
            pty.get_ref().print(&format!(
                "keyward: this shell has no prompt marks: {error}\n"
            ));
            false
        });
        Ok(Started {
            pty,
            program: words[0].clone(),
            command: launch.command,
            folder: launch.folder,
            has_scripts,
        })
    }

    fn set_environment(&self, command: &mut Command, id: TerminalId, folder: &Path) {
        for name in FOREIGN.split(' ').chain(AGENTS.split(' ')) {
            command.env_remove(name);
        }
        if AGENTS.split(' ').any(|name| env::var_os(name).is_some()) {
            for (name, value) in UNATTENDED {
                if env::var_os(name).is_some_and(|set| set == value) {
                    command.env_remove(name);
                }
            }
        }
        self.lend_session(command);
        if self.ssh_link().is_symlink() {
            command.env("SSH_AUTH_SOCK", self.ssh_link());
        }
        command
            .env("TERM", term::TERM)
            .env("COLORTERM", "truecolor")
            .env("TERM_PROGRAM", "keyward")
            .env("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION"))
            .env("PWD", folder)
            .env("KEYWARD_SOCKET", self.home.agent_socket())
            .env("KEYWARD_TERMINAL", id.to_string());
    }

    /// Gives `command` the login of the window that attached last.
    pub fn lend_session(&self, command: &mut Command) {
        for name in SESSION_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.session.iter().cloned());
    }

    pub fn session_has(&self, variable: &str) -> bool {
        self.session
            .iter()
            .any(|(name, value)| *name == variable && !value.is_empty())
    }

    /// Terminals reach the ssh agent through this link, so that old ones follow a new login too.
    fn ssh_link(&self) -> PathBuf {
        self.home.folder.join("ssh-agent")
    }

    /// `values` are those of `SESSION_VARIABLES`.
    pub fn adopt_session(&mut self, values: Vec<Option<OsString>>) {
        let named = SESSION_VARIABLES.into_iter().zip(values);
        self.session = named
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        self.link_ssh_agent();
    }

    pub fn link_ssh_agent(&self) {
        let link = self.ssh_link();
        if let Some((_, agent)) = self
            .session
            .iter()
            .find(|(name, _)| *name == "SSH_AUTH_SOCK")
            && !agent.is_empty()
            && *agent != link
        {
            let new = link.with_extension("new");
            let _ = std::os::unix::fs::symlink(agent, &new).and_then(|()| fs::rename(new, link));
        }
    }
}

fn cannot_start(program: &str, cause: &io::Error) -> Error {
    let program = text::visible(text::head(program, 200));
    let error = Error::new(
        Code::TerminalStartFailed,
        format!("cannot start `{program}`: {cause}"),
    );
    if cause.kind() != io::ErrorKind::NotFound {
        return error;
    }
    error.resolve("Check the program's name. No shell reads the command; for that, use sh -c '…'.")
}
