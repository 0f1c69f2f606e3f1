//! `keyward do`.

use super::{Options, print};
use crate::client::{agent, control};
use crate::control::Script;
use crate::protocol::control::Answer;
use crate::protocol::{Code, Error, Result, TerminalId};
use crate::workspace::command::Command;

#[derive(clap::Args)]
pub struct Do {
    /// The workspace
    #[arg(short, long, value_name = "NAME")]
    workspace: Option<String>,
    /// The terminal [default: the one that this runs in, or else the focused one]
    #[arg(short, value_name = "ID")]
    terminal: Option<TerminalId>,
    /// One of the commands of a window's `:` prompt
    #[arg(
        value_name = "COMMAND",
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<String>,
}

/// Gives the exit status.
pub fn run(arguments: Do, options: Options) -> Result<u8> {
    let name = options.agent_name()?;
    let home = agent::home_of(arguments.workspace.or(options.workspace).as_deref())?;
    let words = match &arguments.words[..] {
        [line] => shell_words::split(line)
            .map_err(|error| Error::new(Code::InvalidRequest, format!("{error} in the command")))?,
        _ => arguments.words,
    };
    let script = Script {
        name,
        command: Command::from_words(&words).map_err(Command::mistake)?,
        words,
        terminal: arguments.terminal,
        folder: std::env::current_dir().unwrap_or_default().into(),
    };
    match control::run_script(&home, script)? {
        Answer::Exited(status) => return Ok(status as u8),
        Answer::Done(opened) if options.json => {
            _ = print(&serde_json::json!({"sessionId": opened}).to_string())
        }
        Answer::Done(Some(opened)) => _ = print(&opened.to_string()),
        _ => {}
    }
    Ok(0)
}
