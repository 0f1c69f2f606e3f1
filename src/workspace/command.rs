//! Every command that `:` takes and a key can run, declared once with its arguments and help.

use std::convert::Infallible;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, ValueEnum};

use super::{Axis, Direction, Preset};
use crate::guard::Grantee;
use crate::protocol::{Grant, TerminalId};
use crate::text;

/// How a command was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Typed,
    /// A configured key, a paste or the mouse.
    Other,
}

/// The sources that may give a command.
#[derive(PartialEq, Eq)]
enum Allowed {
    Any,
    /// It gives agents more power or less delay.
    Typed,
}

macro_rules! commands {
    ($($(#[$about:meta])* $allowed:ident => $name:ident $(($($tuple:tt)*))? $({$($fields:tt)*})?,)*) => {
        #[derive(Clone, Debug, PartialEq, Parser)]
        #[command(name = ":", no_binary_name = true)]
        #[command(disable_help_flag = true, disable_help_subcommand = true)]
        pub enum Command {
            $($(#[$about])* $name $(($($tuple)*))? $({$($fields)*})?,)*
        }

        impl Command {
            fn allowed(&self) -> Allowed {
                match self { $(Self::$name { .. } => Allowed::$allowed,)* }
            }
        }
    };
}

commands! {
    /// Open a tab
    #[command(alias = "new-window")]
    Any => NewTab(NewPane),
    /// Split the pane
    #[command(alias = "split-window")]
    Any => Split {
        side: Axis,
        #[command(flatten)]
        pane: NewPane,
    },
    /// Go to a tab
    #[command(alias = "select-window")]
    Any => Tab {
        #[arg(value_name = "next|previous|last|NUMBER", value_parser = TabChoice::parse)]
        which: TabChoice,
    },
    /// Go to a pane
    Any => Focus {
        #[arg(value_name = "left|right|up|down|next|previous|last|ID", value_parser = PaneChoice::parse)]
        which: PaneChoice,
    },
    /// Move this window to another workspace, which is started if need be
    #[command(alias = "switch-client")]
    Any => Workspace {
        #[arg(value_name = "next|previous|last|NAME", value_parser = WorkspaceChoice::parse)]
        which: WorkspaceChoice,
    },
    /// Choose a pane of any workspace from a list
    Any => Pick,
    /// Keep that list in view, the most urgent first, or put it away
    Any => Sidebar,
    /// Go to whatever has needed you longest, in any workspace
    Any => NextAttention,
    /// Show the panes' numbers; type one to go there
    Any => Numbers,
    /// Move the pane's edge
    Any => Resize {
        direction: Direction,
        cells: Option<u16>,
    },
    /// Let the pane fill the tab, or put it back
    Any => Zoom,
    /// Swap the pane with another
    Any => Swap { with: Step },
    /// Move the pane to a tab of its own
    Any => BreakPane,
    /// Arrange the panes, by default in the next preset
    #[command(alias = "select-layout")]
    Any => Layout { preset: Option<Preset> },
    /// Name the tab; an empty name makes it follow its program again
    #[command(alias = "rename-window")]
    Any => RenameTab { name: Vec<String> },
    /// Name the pane; an empty name makes it follow its program again
    Any => RenamePane { name: Vec<String> },
    /// Close the pane
    #[command(alias = "kill-pane")]
    Any => ClosePane(Closing),
    /// Close the tab
    #[command(alias = "kill-window")]
    Any => CloseTab(Closing),
    /// End the workspace
    #[command(alias = "kill-session")]
    Any => Quit(Closing),
    /// Label the URLs, paths and hashes in view, and copy the one whose label is typed
    Any => QuickSelect,
    /// Scroll, search and copy history
    Any => CopyMode {
        /// Start a page up
        #[arg(short = 'u')]
        page_up: bool,
    },
    /// Copy the last command's output
    Any => CopyOutput,
    /// Paste what was last copied
    Any => Paste,
    /// Type a command
    Any => Prompt,
    /// List every key and command
    Any => Help,
    /// Send the prefix key to the program
    Any => SendPrefix,
    /// Leave the workspace running
    Any => Detach,
    /// Read the config file again, in every workspace
    #[command(alias = "source-file")]
    Any => Reload,
    /// Open the agents panel
    Any => Agents,
    /// Let an agent read, write or execute, everywhere or in the listed terminals
    Typed => Grant {
        agent: Grantee,
        grant: Grant,
        #[arg(value_name = "ID")]
        terminals: Vec<TerminalId>,
    },
    /// Take one grant, or all, from an agent
    Any => Revoke {
        agent: Grantee,
        grant: Option<Grant>,
    },
    /// Turn down what an agent asks for
    Any => Deny { agent: Grantee },
    /// Close all the terminals that an agent owns
    Any => CloseOwned {
        agent: Grantee,
        #[command(flatten)]
        how: Closing,
    },
    /// Set how long input is held, from 1 to 60 seconds
    Typed => Hold {
        #[arg(value_parser = clap::value_parser!(u64).range(1..=60))]
        seconds: u64,
    },
    /// Go to the oldest hold
    Any => GoToHold,
    /// Send the focused terminal's hold now
    Typed => SendNow,
    /// Drop every hold
    Any => DropHolds,
    /// Revoke every write and execute
    Any => Stop,
    /// Hide the terminal from agents, or share it again
    Any => Private,
    /// Let agents see the secrets in the terminal, or mask them again
    Typed => Unmask,
    /// Return a terminal that you took over to its owner
    Typed => HandBack,
}

#[derive(Clone, Debug, PartialEq, Args)]
pub struct NewPane {
    /// Keep the focus here
    #[arg(short = 'd')]
    pub background: bool,
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Args)]
pub struct Closing {
    /// Do not ask first
    #[arg(short = 'f')]
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Step {
    Next,
    Previous,
}

impl Step {
    /// The index one step from `index` in a ring of `count`.
    pub fn from(self, index: usize, count: usize) -> usize {
        (index + if self == Self::Next { 1 } else { count - 1 }) % count
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TabChoice {
    Step(Step),
    Last,
    Number(u16),
}

impl TabChoice {
    fn parse(word: &str) -> Result<Self, &'static str> {
        let named = Step::from_str(word, true)
            .map(Self::Step)
            .ok()
            .or((word == "last").then_some(Self::Last));
        named
            .or(word.parse().map(Self::Number).ok())
            .ok_or("there is no such choice")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum WorkspaceChoice {
    Step(Step),
    Last,
    Named(String),
}

impl WorkspaceChoice {
    fn parse(word: &str) -> Result<Self, Infallible> {
        Ok(match TabChoice::parse(word) {
            Ok(TabChoice::Step(step)) => Self::Step(step),
            Ok(TabChoice::Last) => Self::Last,
            Ok(TabChoice::Number(_)) | Err(_) => Self::Named(word.to_owned()),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaneChoice {
    Toward(Direction),
    Step(Step),
    Last,
    Id(TerminalId),
}

impl PaneChoice {
    fn parse(word: &str) -> Result<Self, &'static str> {
        Direction::from_str(word, true)
            .map(Self::Toward)
            .or_else(|_| {
                Ok(match TabChoice::parse(word)? {
                    TabChoice::Step(step) => Self::Step(step),
                    TabChoice::Last => Self::Last,
                    TabChoice::Number(number) => Self::Id(TerminalId(number.into())),
                })
            })
    }
}

/// A command's name, how it is written, and what it does.
pub struct Description {
    pub name: String,
    pub usage: String,
    pub about: String,
    /// The words that each of its arguments may be.
    pub choices: Vec<Vec<String>>,
}

pub fn describe() -> Vec<Description> {
    let choices = |argument: &clap::Arg| -> Vec<String> {
        let name = argument.get_value_names().map_or_else(
            || argument.get_id().to_string(),
            |names| names[0].to_string(),
        );
        let values: Vec<String> = argument
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect();
        if values.is_empty() {
            name.split('|').map(str::to_owned).collect()
        } else {
            values
        }
    };
    let spell = |argument: &clap::Arg| match (argument.get_short(), choices(argument).join("|")) {
        (Some(letter), _) => format!(" [-{letter}]"),
        (None, words) if argument.is_trailing_var_arg_set() => format!(" [-- {words}…]"),
        (None, words) if argument.is_required_set() => format!(" {words}"),
        (None, words) if matches!(argument.get_action(), clap::ArgAction::Append) => {
            format!(" [{words}…]")
        }
        (None, words) => format!(" [{words}]"),
    };
    let description = |command: &clap::Command| Description {
        name: command.get_name().to_owned(),
        usage: command.get_name().to_owned()
            + &command.get_arguments().map(spell).collect::<String>(),
        about: command
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default(),
        choices: command.get_positionals().map(choices).collect(),
    };
    Command::command()
        .get_subcommands()
        .map(description)
        .collect()
}

impl Command {
    /// Reads a line with shell-style quoting. An error is one line that ends with what is right.
    pub fn read(line: &str) -> Result<Self, String> {
        let words = shell_words::split(line).map_err(|error| format!("{error} in the command"))?;
        Self::try_parse_from(&words).map_err(|error| {
            let (all, name) = (describe(), words.first().map_or("", String::as_str));
            let real_name = Self::command()
                .find_subcommand(name)
                .map(|command| command.get_name().to_owned());
            let Some(known) = all
                .iter()
                .find(|command| Some(&command.name) == real_name.as_ref())
            else {
                return format!(
                    "there is no command `{name}`{}",
                    text::suggestion(name, all.iter().map(|c| &*c.name))
                );
            };
            let word = error
                .get(ContextKind::InvalidValue)
                .or(error.get(ContextKind::InvalidArg));
            let cause = match (std::error::Error::source(&error), word) {
                (Some(cause), _) => cause.to_string(),
                (None, Some(word)) if error.kind() != ErrorKind::MissingRequiredArgument => {
                    format!("`{word}` does not fit")
                }
                _ => "something is missing".to_owned(),
            };
            format!("{cause}. Usage: {}", known.usage)
        })
    }

    /// Whether the command gives agents more power or less delay, which only typed keys may do.
    pub fn needs_typing(&self) -> bool {
        self.allowed() == Allowed::Typed
    }

    /// Says why the config file may not bind a key to `line`.
    pub fn check_binding(line: &str) -> Result<(), String> {
        if Self::read(line)?.needs_typing() {
            return Err(format!(
                "`{line}` cannot be bound: only keys that you type grant, or shorten the hold"
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_take_shell_quoting() {
        let pane = NewPane {
            background: true,
            command: vec!["sh".into(), "-c".into(), "a; b".into()],
        };
        assert_eq!(
            Command::read("split down -d -- sh -c 'a; b'"),
            Ok(Command::Split {
                side: Axis::Down,
                pane
            })
        );
    }

    #[test]
    fn a_mistake_says_what_is_right() {
        for (line, expected) in [
            ("spilt right", "did you mean `split`?"),
            (
                "split up",
                "`up` does not fit. Usage: split right|down [-d] [-- CMD…]",
            ),
            ("grant claude write", "claude@*"),
            ("hold 0", "1..=60"),
            ("grant a@1", "Usage: grant AGENT read|write|execute [ID…]"),
        ] {
            let message = Command::read(line).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
