//! keyward in a shell's startup file. Each pane's shell reads that file too, and there keyward must
//! start no workspace, move no window, and leave the pane its shell.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::note;
use crate::client::control;
use crate::paths::{self, Home};
use crate::program_folder::ProgramFolder;
use crate::protocol::control::{Answer, ReplacedShell};
use crate::protocol::{Code, Error, Result};
use crate::shell;
use crate::stand_in::surroundings;

const FAULT: &str = "a startup file runs keyward inside keyward";
const ADVICE: &str = "Have it do so only when KEYWARD_TERMINAL is not set.";

/// Succeeds only if no pane's startup files ran this process.
pub fn rule_out() -> Result<()> {
    let Some(home) = control::own_home() else {
        return Ok(());
    };
    let Some(Answer::InStartup(replaced)) = control::startup(&home) else {
        return Ok(());
    };
    if let Some(shell) = replaced {
        note(&format!("keyward: {FAULT}\n{ADVICE}"));
        // With the stand-in there already, the files would only come here again.
        if !surroundings::was_put_before()
            && let Ok(mut again) = with_stand_in(&shell, &home)
        {
            let _ = again.exec();
        }
        note("keyward: this is /bin/sh, with no startup files.");
        let _ = Command::new("/bin/sh").env_remove("ENV").exec();
    }
    Err(Error::new(Code::InvalidRequest, FAULT).resolve(ADVICE))
}

/// The shell afresh, where `TMUX` is set, since a line that was written for tmux asks only that.
fn with_stand_in(shell: &ReplacedShell, home: &Home) -> io::Result<Command> {
    let files = ProgramFolder::under(&paths::state_folder());
    let mut command = Command::new(&shell.program);
    command.args(&shell.arguments);
    surroundings::put_before(&mut command, &files)?;
    surroundings::name_pane(&mut command, home, &shell.identity, shell.terminal);
    shell::add_marks(&mut command, &files)?;
    Ok(command)
}
