//! Has bash, zsh and fish mark their prompts, commands and results.
//! Each has one script of marks, which a pane loads by itself and `keyward shell-init` prints.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, io};

use clap::ValueEnum;

use crate::program_folder::ProgramFolder;

/// Apple's bash ignores `ENV`, so there the first prompt reads the startup files. By then bash has
/// passed the point where it loads the history and runs the person's own hooks.
const LATE_LOGIN: &str = concat!(
    r#"builtin source "$KEYWARD_MARKS"; "#,
    "{ builtin history -r || :; } 2>/dev/null; ",
    r#"builtin eval "${PROMPT_COMMAND-}""#,
);

/// It runs after the person's files, which may have put a real tmux before the stand-in.
const START_FISH: &str = "source $KEYWARD_MARKS; set -e KEYWARD_MARKS; \
    set -q KEYWARD_TMUX_PATH; and set -p PATH $KEYWARD_TMUX_PATH; true";

/// A shell that keyward has marks for.
#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    pub fn of(program: &str) -> Option<Self> {
        // A login shell's name begins with a dash.
        Self::from_str(base_name(program).trim_start_matches('-'), false).ok()
    }

    pub fn script(self) -> &'static str {
        match self {
            Self::Bash => include_str!("../assets/shell/marks.bash"),
            Self::Zsh => include_str!("../assets/shell/marks.zsh"),
            Self::Fish => include_str!("../assets/shell/marks.fish"),
        }
    }
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// One sentence on which line to add to which file, so that `program` always sends marks.
pub fn init_hint(program: &str) -> String {
    let (line, file) = match Shell::of(program) {
        Some(Shell::Bash) => (r#"eval "$(keyward shell-init bash)""#, "~/.bashrc"),
        Some(Shell::Zsh) => (r#"eval "$(keyward shell-init zsh)""#, "~/.zshrc"),
        Some(Shell::Fish) => (
            "keyward shell-init fish | source",
            "~/.config/fish/config.fish",
        ),
        None => {
            return "Add what `keyward shell-init bash|zsh|fish` prints to that shell's startup file."
                .into();
        }
    };
    format!("Add `{line}` to {file}.")
}

/// Makes an interactive bash, zsh or fish load keyward's scripts, which are put in `folder`.
/// Says whether it is one.
pub fn add_marks(command: &mut Command, folder: &ProgramFolder) -> io::Result<bool> {
    let Some(shell) = Shell::of(&command.get_program().to_string_lossy()) else {
        return Ok(false);
    };
    let mut is_login = false;
    for argument in command.get_args() {
        match argument.to_str() {
            Some("-i") => {}
            Some("-l" | "--login" | "-il" | "-li") => is_login = true,
            _ => return Ok(false),
        }
    }
    match shell {
        Shell::Bash => {
            // This makes bash read $ENV in place of its startup files, and so in place of ours.
            if inherited(command, "POSIXLY_CORRECT").is_some() {
                return Ok(false);
            }
            folder.script("marks.bash", shell.script())?;
            let start = include_str!("../assets/shell/start.bash");
            let start = folder.script("start.bash", start)?;
            if is_login {
                start_bash_login(command, &start);
            } else {
                put_first(command, &["--rcfile".as_ref(), start.as_ref()]);
            }
        }
        Shell::Zsh => {
            folder.script("marks.zsh", shell.script())?;
            let start = folder.script(".zshenv", include_str!("../assets/shell/start.zsh"))?;
            borrow_variable(command, "ZDOTDIR", start.parent().unwrap_or(&start));
        }
        Shell::Fish => {
            let script = folder.script("marks.fish", shell.script())?;
            command
                .env("KEYWARD_MARKS", script)
                .args(["--init-command", START_FISH]);
        }
    }
    Ok(true)
}

/// A login shell takes no `--rcfile`, but in POSIX mode it reads `$ENV`. `start` undoes all this.
fn start_bash_login(command: &mut Command, start: &Path) {
    put_first(command, &["--posix".as_ref(), "--noprofile".as_ref()]);
    command.env("KEYWARD_MARKS", start);
    // bash expands this variable, so the path itself must not be in it.
    borrow_variable(command, "ENV", "$KEYWARD_MARKS");
    borrow_variable(command, "PROMPT_COMMAND", LATE_LOGIN);
    // Otherwise a late start would cut the history file to the default size.
    borrow_variable(command, "HISTFILE", "/dev/null");
}

/// Sets a variable, and leaves the person's value where the start script restores it from.
fn borrow_variable(command: &mut Command, name: &str, value: impl AsRef<OsStr>) {
    if let Some(own) = inherited(command, name) {
        command.env(format!("KEYWARD_OWN_{name}"), own);
    }
    command.env(name, value);
}

/// The value that the command's program will find in its environment.
pub fn inherited(command: &Command, name: &str) -> Option<OsString> {
    match command.get_envs().find(|(changed, _)| *changed == name) {
        Some((_, value)) => value.map(OsString::from),
        None => env::var_os(name),
    }
}

/// bash takes long options only before short ones, and a `Command` can only be added to.
/// The copy that this takes cannot keep an `env_clear`.
fn put_first(command: &mut Command, options: &[&OsStr]) {
    if command.get_args().len() == 0 {
        command.args(options);
        return;
    }
    let mut new = Command::new(command.get_program());
    new.args(options).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => new.env(name, value),
            None => new.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        new.current_dir(folder);
    }
    *command = new;
}
