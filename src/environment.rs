//! Whose each environment variable is. A pane has the variables that its workspace was started
//! with, less those of the terminal or agent that started it, and with the latest window's own.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

// In these patterns `*` stands for any text. A program has its whole family where a pane needs none
// of it. Where the family has the person's settings and keys too, only a part is named.

/// They describe the terminal around keyward, and would mislead programs inside it.
const OUTER: &str = "TMUX TMUX_PANE STY ZELLIJ ZELLIJ_SESSION_* ZELLIJ_PANE_* LINES COLUMNS TERMCAP \
    WINDOWID COLORFGBG GPG_TTY XTERM_* VTE_* GNOME_TERMINAL_* KONSOLE_* TILIX_* TERMINATOR_* KITTY_* \
    WEZTERM_* ALACRITTY_* GHOSTTY_* ITERM_* TERM_SESSION_ID LC_TERMINAL* WT_SESSION \
    WT_PROFILE_ID WARP_IS_* TERMINAL_EMULATOR VSCODE_INJECTION VSCODE_PID VSCODE_NONCE VSCODE_SHELL_* \
    CURSOR_TRACE_ID NVIM VIM_TERMINAL INSIDE_EMACS";
/// They say that an agent is running the program. The person's panes are not that agent's.
const AGENTS: &str = "KEYWARD_AGENT AI_AGENT CLAUDECODE CLAUDE*_SESSION CLAUDE*_SESSION_ID CLAUDE*_PID \
    CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT CODEX_SANDBOX* CODEX_*_ID CODEX_CI GEMINI_CLI \
    OPENCODE CURSOR_AGENT";
/// They lead to the login, desktop or editor that a window is in.
const WINDOWS: &str = "DISPLAY WAYLAND_DISPLAY XAUTHORITY SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS* \
    SSH_CONNECTION SSH_CLIENT SSH_TTY KRB5CCNAME XDG_SESSION_* XDG_CURRENT_DESKTOP DESKTOP_SESSION \
    DBUS_SESSION_* SWAYSOCK I3SOCK HYPRLAND_* WSL_INTEROP VSCODE_* GIT_ASKPASS BROWSER";
/// What agents set so that their own commands never stop for a person.
const UNATTENDED: [(&str, &str); 5] = [
    ("GIT_EDITOR", "true"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("NO_COLOR", "1"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// Every pane has it as the workspace was started with it.
    Workspace,
    /// A new pane has it as the latest window does, or not at all.
    Window,
    /// No pane has it.
    Outside,
}

fn fits(name: &str, patterns: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name
                .strip_prefix(start)
                .is_some_and(|rest| rest.ends_with(end)),
            None => name == pattern,
        })
}

/// A PTY or a console, and not a serial port.
fn is_terminal(value: &str) -> bool {
    let device: &str = value.trim_end_matches(|c: char| c.is_ascii_digit());
    device != value && ["/dev/pts/", "/dev/ttys", "/dev/tty"].contains(&device)
}

/// Whether it is a socket in the folder that lasts as long as this login.
fn is_logins_socket(value: &Path) -> bool {
    let folder: OsString = env::var_os("XDG_RUNTIME_DIR").unwrap_or_default();
    !folder.is_empty()
        && value.starts_with(folder)
        && value
            .metadata()
            .is_ok_and(|file| file.file_type().is_socket())
}

/// This process's variables that have this owner.
fn owned_by(wanted: Owner) -> Vec<(OsString, OsString)> {
    let is_agents: bool = env::vars_os().any(|(name, _)| fits(&name.to_string_lossy(), AGENTS));
    let owner = |name: &str, value: &OsStr| -> Owner {
        let text: &str = value.to_str().unwrap_or_default();
        if fits(name, OUTER)
            || fits(name, AGENTS)
            || is_agents && UNATTENDED.contains(&(name, text))
        {
            Owner::Outside
        } else if fits(name, WINDOWS) || is_logins_socket(Path::new(value)) {
            Owner::Window
        } else if is_terminal(text) {
            Owner::Outside
        } else {
            Owner::Workspace
        }
    };
    env::vars_os()
        .filter(|(name, value)| owner(&name.to_string_lossy(), value) == wanted)
        .collect()
}

/// The variables that a window passes on to what starts after it attaches.
#[derive(Clone, Serialize, Deserialize)]
pub struct WindowVariables(Vec<(OsString, OsString)>);

impl WindowVariables {
    pub fn of_this_process() -> Self {
        Self(owned_by(Owner::Window))
    }

    /// An empty value counts as none.
    pub fn get(&self, wanted: &str) -> Option<&OsStr> {
        let (_, value) = self.0.iter().find(|(name, _)| name == wanted)?;
        Some(value.as_os_str()).filter(|value| !value.is_empty())
    }
}

/// What a server makes of its own environment for the programs that it starts.
pub struct Environment {
    /// Those of its own variables that no pane has.
    outside: Vec<OsString>,
    /// Those that it has from the window that started it.
    first_windows: Vec<OsString>,
    window: WindowVariables,
}

impl Environment {
    pub fn of_this_process() -> Self {
        let names = |owner: Owner| owned_by(owner).into_iter().map(|(name, _)| name).collect();
        Self {
            outside: names(Owner::Outside),
            first_windows: names(Owner::Window),
            window: WindowVariables::of_this_process(),
        }
    }

    pub fn window(&self) -> &WindowVariables {
        &self.window
    }

    pub fn set_window(&mut self, window: WindowVariables) {
        self.window = window;
    }

    pub fn give_to_pane(&self, command: &mut Command) {
        for name in &self.outside {
            command.env_remove(name);
        }
        self.give_to_helper(command);
    }

    /// A helper, such as the copy command, runs in no pane and may need the terminal around keyward.
    pub fn give_to_helper(&self, command: &mut Command) {
        for name in &self.first_windows {
            command.env_remove(name);
        }
        command.envs(self.window.0.iter().cloned());
    }
}
