//! Starts a terminal's program, with its environment and, for a bare shell, prompt marks.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tokio::io::unix::AsyncFd;

use super::resume::{TOKEN_VARIABLE, Token};
use crate::config::Config;
use crate::environment::{Environment, WindowVariables};
use crate::geometry::Size;
use crate::paths::{self, Home};
use crate::program_folder::ProgramFolder;
use crate::protocol::outline::{Identity, Setting};
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::stand_in::settings::Settings;
use crate::stand_in::surroundings;
use crate::sys::{self, Pid, Pty};
use crate::workspace::command::{TmuxCaller, Variable};
use crate::{shell, term, text};

pub struct Launch {
    /// Empty for the person's shell.
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub variables: Vec<Variable>,
    pub tmux_caller: Option<TmuxCaller>,
}

impl Launch {
    pub fn new(command: Vec<String>, folder: PathBuf) -> Self {
        Self {
            command,
            folder,
            variables: Vec::new(),
            tmux_caller: None,
        }
    }
}

pub(super) struct Started {
    pub pty: AsyncFd<Pty>,
    pub program: String,
    /// As in `Launch`.
    pub command: Vec<String>,
    pub variables: Vec<Variable>,
    pub token: Token,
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
    /// For every terminal.
    variables: Vec<Variable>,
    settings: Settings,
    identity: Identity,
    environment: Environment,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LauncherState {
    identity: Identity,
    variables: Vec<Variable>,
    settings: Settings,
    window: WindowVariables,
}

impl Launcher {
    pub fn state(&self) -> LauncherState {
        LauncherState {
            identity: self.identity.clone(),
            variables: self.variables.clone(),
            settings: self.settings.clone(),
            window: self.environment.window().clone(),
        }
    }

    pub fn from_state(state: LauncherState, home: Home, config: &Config) -> Self {
        let mut launcher = Self {
            variables: state.variables,
            settings: state.settings,
            ..Self::new(home, config, state.identity)
        };
        launcher.follow_window(state.window);
        launcher
    }

    pub fn new(home: Home, config: &Config, identity: Identity) -> Self {
        let launcher = Self {
            files: ProgramFolder::under(&paths::state_folder()),
            home,
            shell: config.shell.clone(),
            is_tmux_wanted: config.tmux_shim,
            variables: Vec::new(),
            settings: Settings::default(),
            identity,
            environment: Environment::of_this_process(),
        };
        launcher.link_ssh_agent();
        launcher
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn set_variable(&mut self, variable: Variable) {
        self.unset_variable(&variable.name);
        self.variables.push(variable);
    }

    pub fn unset_variable(&mut self, name: &str) {
        self.variables.retain(|old| old.name != name);
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// `session_name` is as in `Identity`.
    pub fn rename(&mut self, home: Home, session_name: Option<String>) {
        (self.home, self.identity.session_name) = (home, session_name);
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
        command.envs(self.variables.iter().map(Variable::as_pair));
        if let Some(caller) = &launch.tmux_caller {
            command.envs(caller.path.iter().map(|path| ("PATH", path)));
            for Setting { name, value, .. } in self.settings.variables() {
                match value {
                    Some(value) => command.env(name, value),
                    None => command.env_remove(name),
                };
            }
        }
        command.envs(launch.variables.iter().map(Variable::as_pair));
        if launch.tmux_caller.is_some() || self.is_tmux_wanted || self.identity.is_tmux_session {
            let put = surroundings::put_before(&mut command, &self.files);
            put.map_err(|error| cannot_start("tmux", &error))?;
            surroundings::name_pane(&mut command, &self.home, &self.identity, id);
        } else {
            surroundings::take_away(&mut command);
        }
        let token: Token = Token::new().map_err(|error| cannot_start(&words[0], &error))?;
        command.env(TOKEN_VARIABLE, token.as_str());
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
            variables: launch.variables,
            token,
            folder: launch.folder,
            has_scripts,
        })
    }

    fn set_environment(&self, command: &mut Command, id: TerminalId, folder: &Path) {
        self.environment.give_to_pane(command);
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

    /// Starts a program that runs in no pane, and that is only given `input`.
    pub fn start_helper(&self, command: &mut Command, input: io::PipeReader) -> io::Result<Pid> {
        command
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        self.environment.give_to_helper(command);
        Ok(command.spawn()?.id() as Pid)
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Terminals reach the ssh agent through this link, so that old ones follow a new login too.
    fn ssh_link(&self) -> PathBuf {
        self.home.folder.join("ssh-agent")
    }

    pub fn follow_window(&mut self, variables: WindowVariables) {
        self.environment.set_window(variables);
        self.link_ssh_agent();
    }

    pub fn link_ssh_agent(&self) {
        let link = self.ssh_link();
        if let Some(agent) = self.environment.window().get("SSH_AUTH_SOCK")
            && agent != link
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
