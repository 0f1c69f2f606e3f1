//! Has bash, zsh and fish mark their prompts, commands and results.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::paths;

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Makes a bare bash, zsh or fish load keyward's script, which is put in `folder`. Says whether it is one.
pub fn add_marks(command: &mut Command, folder: &Path) -> io::Result<bool> {
    let write = |name: &str, script: &str| {
        let path = folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(script.as_bytes()) {
            paths::create_private(folder)?;
            fs::write(&path, script)?;
        }
        io::Result::Ok(path)
    };
    let only = |flags: &[&str]| {
        command
            .get_args()
            .all(|argument| flags.iter().any(|flag| argument == *flag))
    };
    let (is_bare, is_bare_or_login) = (only(&[]), only(&["-i", "-l", "--login"]));
    match base_name(&command.get_program().to_string_lossy()) {
        "bash" if is_bare => command.arg("--rcfile").arg(write(
            "marks.bash",
            include_str!("../assets/shell/marks.bash"),
        )?),
        "zsh" if is_bare_or_login => {
            write(".zshenv", include_str!("../assets/shell/marks.zsh"))?;
            command
                .env("ZDOTDIR", folder)
                .envs(std::env::var_os("ZDOTDIR").map(|own| ("KEYWARD_ZDOTDIR", own)))
        }
        "fish" if is_bare_or_login => {
            let script = write("marks.fish", include_str!("../assets/shell/marks.fish"))?;
            command.env("KEYWARD_MARKS", script).args([
                "--init-command",
                "source $KEYWARD_MARKS; set -e KEYWARD_MARKS",
            ])
        }
        _ => return Ok(false),
    };
    Ok(true)
}
