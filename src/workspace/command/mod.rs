//! Every command that `:` takes and a key can run, declared once with its arguments and help.
//! `effects` tells the guard what each can do.

mod arguments;
mod effects;
mod usage;

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use serde::{Deserialize, Serialize};

pub use arguments::{
    Closing, NewPane, NewWorktree, PaneChoice, Piping, Program, Reach, Step, TabChoice, TmuxCaller,
    Variable, WorkspaceChoice,
};
pub use usage::describe;

use super::{Direction, Frame, Layout, Length, Preset, tmux_names};
use crate::geometry::Size;
use crate::guard::{Act, Grantee, Manner};
use crate::protocol::outline::{Holder, Keep, Setting};
use crate::protocol::{Code, Error, Grant, TerminalId};
use crate::text;

pub const MAX_TAB_NUMBER: u16 = 999;

#[derive(Clone, Debug, PartialEq, Parser, Serialize, Deserialize)]
#[command(name = ":", no_binary_name = true)]
#[command(disable_help_flag = true, disable_help_subcommand = true)]
pub enum Command {
    /// Open a tab
    #[command(alias = "new-window")]
    NewTab {
        #[command(flatten)]
        pane: NewPane,
        #[arg(short = 'n', value_name = "NAME")]
        name: Option<String>,
    },
    /// Split the pane
    #[command(alias = "split-window")]
    Split {
        side: Direction,
        #[command(flatten)]
        pane: NewPane,
        #[arg(short = 'l', value_name = "CELLS|PERCENT%")]
        length: Option<Length>,
    },
    /// Open a floating pane, which closes when its program ends
    #[command(alias = "display-popup")]
    Popup {
        #[command(flatten)]
        program: Program,
        #[command(flatten)]
        frame: Frame,
    },
    /// Open a tab in the git worktree of a branch, making either if need be
    Worktree(NewWorktree),
    /// Start the pane's program, or another, afresh
    #[command(alias = "respawn-pane")]
    Respawn(Program),
    /// Say whether the pane, or each of a tab or workspace, stays when its program has ended
    KeepPane { when: Keep, within: Option<Reach> },
    /// Go to a tab
    #[command(alias = "select-window")]
    Tab {
        #[arg(value_name = "next|previous|last|NUMBER", value_parser = TabChoice::parse)]
        which: TabChoice,
    },
    /// Go to a pane
    Focus {
        #[arg(value_name = "left|right|up|down|next|previous|last|ID", value_parser = PaneChoice::parse)]
        which: PaneChoice,
        /// Make it its tab's focus, but stay in this tab
        #[arg(short = 'd')]
        background: bool,
    },
    /// Move this window to another workspace, which is started if need be
    #[command(alias = "switch-client")]
    Workspace {
        #[arg(value_name = "next|previous|last|NAME", value_parser = WorkspaceChoice::parse)]
        which: WorkspaceChoice,
        #[arg(short = 'c', value_name = "DIR")]
        folder: Option<PathBuf>,
    },
    /// Choose a pane of any workspace from a list
    Pick,
    /// Keep that list in view, the most urgent first, or put it away
    Sidebar,
    /// Go to whatever has needed you longest, in any workspace
    NextAttention,
    /// Show the panes' numbers; type one to go there
    Numbers,
    /// Move the pane's edge
    Resize {
        direction: Direction,
        cells: Option<u16>,
    },
    /// Let the pane fill the tab, or put it back
    Zoom,
    /// Swap the pane with another
    Swap { with: Step },
    /// Move the pane to a tab of its own
    BreakPane {
        /// Keep the focus here
        #[arg(short = 'd')]
        background: bool,
    },
    /// Bring another pane here, by default below this one
    JoinPane {
        #[arg(value_name = "ID")]
        id: TerminalId,
        side: Option<Direction>,
        /// Keep the focus here
        #[arg(short = 'd')]
        background: bool,
        #[arg(short = 'l', value_name = "CELLS|PERCENT%")]
        length: Option<Length>,
    },
    /// Give the tab another number; a tab that has it takes this one's
    MoveTab {
        #[arg(value_name = "NUMBER", value_parser = clap::value_parser!(u16).range(0..=i64::from(MAX_TAB_NUMBER)))]
        number: u16,
    },
    /// Arrange the panes, by default in the next preset
    #[command(alias = "select-layout")]
    Layout { preset: Option<Preset> },
    /// Name the tab; an empty name makes it follow its program again
    #[command(alias = "rename-window")]
    RenameTab { name: Vec<String> },
    /// Name the pane; an empty name makes it follow its program again
    RenamePane { name: Vec<String> },
    /// Give the workspace another name
    #[command(alias = "rename-session")]
    RenameWorkspace {
        #[arg(value_name = "NAME", value_parser = WorkspaceChoice::parse_name)]
        name: String,
        /// As in `Identity`.
        #[arg(skip)]
        session_name: Option<String>,
    },
    /// Close the pane
    #[command(alias = "kill-pane")]
    ClosePane(Closing),
    /// Close the tab
    #[command(alias = "kill-window")]
    CloseTab(Closing),
    /// Close the tab and remove the pane's git worktree, unless that would lose work
    CloseWorktree(Closing),
    /// End the workspace
    #[command(alias = "kill-session")]
    Quit(Closing),
    /// Label the URLs, paths and hashes in view, and copy the one whose label is typed
    QuickSelect,
    /// Scroll, search and copy history
    CopyMode {
        /// Start a page up
        #[arg(short = 'u')]
        page_up: bool,
    },
    /// Copy the last command's output
    CopyOutput,
    /// Forget the lines that have left the screen
    ClearHistory,
    /// Open the history in your editor
    EditHistory,
    /// Paste what was last copied
    Paste,
    /// Show a line of text in the status bar
    Message {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Type a command
    Prompt,
    /// List every key and command
    Help,
    /// Send the prefix key to the program
    SendPrefix,
    /// Leave the workspace running
    Detach,
    /// Read the config file again, in every workspace
    #[command(alias = "source-file")]
    Reload,
    /// Replace the workspace's server with the installed keyward, and end no program
    Restart,
    /// List the commands that wait in restored panes, and run them all at a key
    Resume,
    /// What that key does.
    #[command(skip)]
    EnterOffers(Vec<TerminalId>),
    /// Open the agents panel
    Agents,
    /// Let an agent read, write or execute, everywhere or in the listed terminals
    Grant {
        agent: Grantee,
        grant: Grant,
        #[arg(value_name = "ID")]
        terminals: Vec<TerminalId>,
    },
    /// Take one grant, or all, from an agent
    Revoke {
        agent: Grantee,
        grant: Option<Grant>,
    },
    /// Turn down what an agent asks for
    Deny { agent: Grantee },
    /// Close all the terminals that an agent owns
    CloseOwned {
        agent: Grantee,
        #[command(flatten)]
        how: Closing,
    },
    /// Set how long input is held, from 1 to 60 seconds
    Hold {
        #[arg(value_parser = clap::value_parser!(u64).range(1..=60))]
        seconds: u64,
    },
    /// Go to the oldest hold
    GoToHold,
    /// Send the focused terminal's hold now
    SendNow,
    /// Drop every hold
    DropHolds,
    /// Revoke every write and execute
    Stop,
    /// Hide the terminal from agents, or share it again
    Private,
    /// Make the terminal's holds wait for your key, or go in on a timer again
    Confirm,
    /// Let agents see the secrets in the terminal, or mask them again
    Unmask,
    /// Return a terminal that you took over to its owner
    HandBack,
    // Only the stand-in for tmux gives the rest.
    #[command(skip)]
    SetLayout(Layout),
    /// Until a window next shows the tab.
    #[command(skip)]
    SizeTab(Size),
    #[command(skip)]
    Set(Setting),
    #[command(skip)]
    Unset(Holder, String),

    #[command(skip)]
    Pipe(Piping),
}

impl Command {
    /// Reads a line with shell-style quoting. An error is one line that ends with what is right.
    pub fn read(line: &str) -> Result<Self, String> {
        let words = shell_words::split(line).map_err(|error| format!("{error} in the command"))?;
        Self::from_words(&words)
    }

    pub fn from_words(words: &[String]) -> Result<Self, String> {
        Self::try_parse_from(words).map_err(|error| {
            let (all, name) = (describe(), words.first().map_or("", String::as_str));
            let real_name = Self::command()
                .find_subcommand(name)
                .map(|command| command.get_name().to_owned());
            let Some(known) = all
                .iter()
                .find(|command| Some(&command.name) == real_name.as_ref())
            else {
                return match (tmux_names::counterpart(name), tmux_names::full_name(name)) {
                    (Some(counterpart), _) => {
                        format!("there is no command `{name}`; for tmux's, use {counterpart}")
                    }
                    (None, Some(full)) => {
                        format!("`{full}` is a command of tmux that keyward lacks")
                    }
                    (None, None) => format!(
                        "there is no command `{name}`{}",
                        text::suggestion(name, all.iter().map(|c| &*c.name))
                    ),
                };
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

    /// The error for a script whose command is wrong, or has failed.
    pub fn mistake(why: String) -> Error {
        Error::new(Code::InvalidRequest, why).resolve("Ctrl-b ? in a window lists the commands.")
    }

    /// Says why the config file may not bind a key to `line`.
    pub fn check_binding(line: &str, is_direct: bool) -> Result<(), String> {
        let manner = if is_direct {
            Manner::DirectKey
        } else {
            Manner::Indirect
        };
        let effects = Self::read(line)?.effects();
        let checked = effects.iter().try_for_each(|effect| manner.check(effect));
        checked.map_err(|why| format!("`{line}` cannot be bound: {why}"))
    }

    /// Whether it is about a pane's place in its tab, which a popup does not have.
    pub fn arranges(&self) -> bool {
        matches!(
            self,
            Self::Split { .. }
                | Self::Resize { .. }
                | Self::Zoom
                | Self::Swap { .. }
                | Self::BreakPane { .. }
                | Self::JoinPane { .. }
        )
    }

    /// A script is asked no questions, and its folders start at its own.
    pub fn adapt_to_script(&mut self, own_folder: &Path) {
        let from_own = |folder: PathBuf| {
            if folder.starts_with("~") {
                folder
            } else {
                own_folder.join(folder)
            }
        };
        match self {
            Self::ClosePane(how)
            | Self::CloseTab(how)
            | Self::CloseWorktree(how)
            | Self::Quit(how)
            | Self::CloseOwned { how, .. } => how.force = true,
            Self::NewTab {
                pane: NewPane { program, .. },
                ..
            }
            | Self::Split {
                pane: NewPane { program, .. },
                ..
            }
            | Self::Popup { program, .. }
            | Self::Respawn(program) => {
                program.folder = program.folder.take().map(from_own);
            }
            Self::Workspace { folder, .. } => {
                *folder = Some(from_own(folder.take().unwrap_or_default()))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_take_shell_quoting() {
        let pane = NewPane {
            background: true,
            program: Program {
                command: vec!["sh".into(), "-c".into(), "a; b".into()],
                ..Program::default()
            },
        };
        assert_eq!(
            Command::read("split down -d -- sh -c 'a; b'"),
            Ok(Command::Split {
                side: Direction::Down,
                length: None,
                pane
            })
        );
    }

    #[test]
    fn a_mistake_says_what_is_right() {
        for (line, expected) in [
            ("spilt right", "did you mean `split`?"),
            (
                "split over",
                "`over` does not fit. Usage: split left|right|up|down [-d] [-c DIR] [-e NAME=VALUE] [-l CELLS|PERCENT%] [-- CMD…]",
            ),
            ("grant claude write", "claude@*"),
            ("hold 0", "1..=60"),
            ("select-pane -L", "use `focus left"),
            ("set -g mouse on", "config.toml"),
            ("grant a@1", "Usage: grant AGENT read|write|execute [ID…]"),
        ] {
            let message = Command::read(line).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
