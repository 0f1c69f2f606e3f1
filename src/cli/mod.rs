//! The command line. It is the one module that starts both servers and clients.

mod agent;
mod doctor;
mod log;
mod saved;
mod script;
mod startup;
pub(crate) mod workspaces;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::protocol::{self, AgentName, Code, Error, Request, Result};
use crate::shell::Shell;
use crate::stand_in::calls;
use crate::{client, hosts, server};

const AFTER_HELP: &str = "\
In a window, Ctrl-b ? lists the keys and Ctrl-b a opens the agents panel.

An agent's usual calls:
  keyward list
  keyward run 2 'cargo test'
  keyward write 2 'y'            prints a readId
  keyward enter 2 --read READ

Exit status: 0 done, 1 error, 2 usage, 3 not sent or timed out, 4 the command of `run` failed.";

/// A terminal multiplexer that AI agents can read and type into, with a guarded Enter.
/// With no command, it goes to this git repository's workspace or, outside one, to the latest
/// detached workspace. If there is none, it restores a saved one, or starts one.
#[derive(Parser)]
#[command(name = "keyward", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// The workspace; tmux's -s and -t work too
    #[arg(short, long, short_aliases = ['s', 't'], value_name = "NAME", global = true, display_order = 900)]
    workspace: Option<String>,
    /// The agent's name [default: $KEYWARD_AGENT, or cli]
    #[arg(long = "as", value_name = "NAME", global = true, display_order = 901)]
    name: Option<String>,
    /// Print the protocol's result, or {"error": …}
    #[arg(long, global = true, display_order = 902)]
    json: bool,
}

impl Options {
    fn agent_name(&self) -> Result<AgentName> {
        let inherited = std::env::var("KEYWARD_AGENT")
            .ok()
            .filter(|name| !name.is_empty());
        let name = self.name.clone().or(inherited);
        name.map_or(Ok(AgentName::default()), |name| name.parse())
            .map_err(|why| Error::new(Code::InvalidRequest, why))
    }
}

#[derive(Subcommand)]
enum Command {
    /// Start a workspace
    #[command(alias = "new-session")]
    New {
        /// Do not attach to it
        #[arg(short)]
        detached: bool,
        /// Build its tabs and panes from this file, or from layouts/NAME.toml in the config folder
        #[arg(long, value_name = "FILE|NAME", conflicts_with = "command")]
        layout: Option<std::path::PathBuf>,
        /// A program and its arguments, instead of your shell
        #[arg(value_name = "CMD", trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// Show a workspace in this terminal
    #[command(aliases = ["a", "attach-session"])]
    Attach {
        #[arg(value_name = "[HOST:]NAME")]
        target: Option<String>,
    },
    /// List the workspaces
    #[command(alias = "list-sessions")]
    Ls,
    /// Print a running workspace as a layout file
    Save,
    /// End a workspace and all that runs in it, or forget a saved one
    #[command(alias = "kill-session")]
    Kill {
        #[arg(value_name = "NAME")]
        target: Option<String>,
    },
    /// Replace a workspace's server with the installed keyward, and end no program
    Restart {
        #[arg(value_name = "NAME")]
        target: Option<String>,
        /// Every workspace that runs
        #[arg(long, conflicts_with = "target")]
        all: bool,
    },
    /// Run a window's command from a script. It prints the id of a terminal that it opens
    Do(script::Do),
    /// Stand in for tmux: take its command line, and hold what it would type
    Tmux {
        #[arg(
            value_name = "ARGS",
            trailing_var_arg = true,
            allow_hyphen_values = true
        )]
        words: Vec<OsString>,
    },
    /// Run a program that finds that stand-in as its tmux
    WithTmux {
        #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    #[command(flatten)]
    Agent(Request),
    /// Serve MCP on standard input and output
    Mcp,
    /// Print a short skill that teaches an agent these commands
    Skill,
    /// Print the audit log
    Log {
        /// Go on printing records as they come
        #[arg(short, long)]
        follow: bool,
    },
    /// Check the sockets, config, versions and prompt marks
    Doctor,
    /// Print the prompt marks for a startup file, so that nested shells and ssh send them too
    ShellInit { shell: Shell },
    /// Print the protocol as JSON Schema
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    match &words[..] {
        [name, rest @ ..] if Path::new(name).ends_with("tmux") => {
            return calls::stand_in(rest.to_vec()).into();
        }
        [name, first, rest @ ..] if first == server::TAKE_STATE => {
            return server::take_state(name.clone(), rest).into();
        }
        [_, first] if first == hosts::wire::COMMAND[1] => {
            return u8::from(client::far_end::serve().is_err()).into();
        }
        // Some of tmux's flags are keyward's too, so clap is not to see them.
        [_, first, rest @ ..] if first == "tmux" && rest != ["--help"] => {
            return calls::run(rest.to_vec(), None).into();
        }
        _ => {}
    }
    let Arguments { command, options } = Arguments::parse();
    let json = options.json;
    let is_agents: bool = matches!(command, Some(Command::Agent(_) | Command::Mcp));
    ExitCode::from(run(command, options).unwrap_or_else(|error| {
        let error: Error = if is_agents { error } else { error.for_person() };
        if json {
            print(&serde_json::json!({"error": error}).to_string());
        } else {
            note(&format!(
                "keyward: {} ({})\n{}",
                error.message,
                protocol::wire_name(&error.data.code),
                error.data.resolution
            ));
        }
        1
    }))
}

/// Gives the exit status.
fn run(command: Option<Command>, options: Options) -> Result<u8> {
    let workspace = options.workspace.clone();
    if let None | Some(Command::New { .. } | Command::Attach { .. }) = command {
        startup::rule_out()?;
    }
    match command {
        None => workspaces::resume(workspace)?,
        Some(Command::New {
            detached,
            layout,
            command,
        }) => workspaces::new(workspace, layout, command, detached)?,
        Some(Command::Save) => saved::print_layout(workspace, options.json)?,
        Some(Command::Attach { target }) => workspaces::attach(target.or(workspace))?,
        Some(Command::Ls) => workspaces::list(options.json)?,
        Some(Command::Kill { target }) => match target.or(workspace) {
            Some(name) => saved::kill(&crate::paths::Home::named(&name)?)?,
            None => Arguments::command()
                .error(
                    clap::error::ErrorKind::MissingRequiredArgument,
                    "name the workspace to kill",
                )
                .exit(),
        },
        Some(Command::Restart { target, all }) => {
            workspaces::restart(target.or(workspace), all, options.json)?
        }
        Some(Command::Do(arguments)) => return script::run(arguments, options),
        Some(Command::Tmux { words }) => return Ok(calls::run(words, workspace)),
        Some(Command::WithTmux { words }) => return calls::run_with(words, workspace),
        Some(Command::Agent(request)) => return agent::call(request, options),
        Some(Command::Mcp) => {
            options
                .name
                .as_deref()
                .map(str::parse::<AgentName>)
                .transpose()
                .map_err(|why| Error::new(Code::InvalidRequest, why))?;
            client::mcp::serve(workspace, options.name)?;
        }
        Some(Command::Skill) => _ = print(include_str!("../../assets/SKILL.md").trim_end()),
        Some(Command::Log { follow }) => log::show(&options, follow)?,
        Some(Command::Doctor) => return Ok(doctor::examine()),
        Some(Command::ShellInit { shell }) => _ = print(shell.script().trim_end()),
        Some(Command::Schema) => _ = print(&format!("{:#}", protocol::schema())),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "keyward", &mut script);
            let _ = io::stdout().write_all(&script);
        }
        Some(Command::Man) => _ = write_man_page(&mut io::stdout().lock()),
    }
    Ok(0)
}

/// One page, with each command's synopsis and options in a section of its own.
fn write_man_page(out: &mut impl Write) -> io::Result<()> {
    let mut all = Arguments::command().disable_help_subcommand(true);
    all.build();
    let page = clap_mangen::Man::new(all.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for command in all.get_subcommands() {
        let own = command.clone().mut_args(|argument| {
            let is_shared = argument.is_global_set() || argument.get_id() == "help";
            argument.hide(is_shared)
        });
        let (page, mut text) = (clap_mangen::Man::new(own), Vec::new());
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        writeln!(out, ".SS {}", command.get_name())?;
        for line in String::from_utf8_lossy(&text).lines() {
            writeln!(
                out,
                "{}",
                if line.starts_with(".SH") { ".PP" } else { line }
            )?;
        }
    }
    page.render_extra_section(out)
}

/// Prints a line, and says whether anyone is still reading.
pub(crate) fn print(text: &str) -> bool {
    io::stdout()
        .write_all(format!("{text}\n").as_bytes())
        .is_ok()
}

pub(crate) fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
