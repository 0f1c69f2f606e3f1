//! What commands take: programs to start, and choices of a tab, a pane or a workspace.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::protocol::TerminalId;
use crate::workspace::Direction;
use crate::{mask, text};

#[derive(Clone, Debug, PartialEq, Args, Serialize, Deserialize)]
pub struct NewPane {
    /// Keep the focus here
    #[arg(short = 'd')]
    pub background: bool,
    #[command(flatten)]
    pub program: Program,
}

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
pub struct Program {
    #[arg(short = 'c', value_name = "DIR")]
    pub folder: Option<PathBuf>,
    #[arg(short = 'e', value_name = "NAME=VALUE")]
    pub variables: Vec<Variable>,

    #[arg(skip)]
    pub tmux_caller: Option<TmuxCaller>,
    #[arg(value_name = "CMD", trailing_var_arg = true)]
    pub command: Vec<String>,
}

/// The stand-in for tmux asked for a program, which is to find the stand-in too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TmuxCaller {
    /// As in tmux, the program has the caller's PATH.
    pub path: Option<OsString>,
}

#[derive(Clone, Debug, PartialEq, Args, Serialize, Deserialize)]
pub struct NewWorktree {
    #[arg(value_name = "BRANCH")]
    pub branch: String,
    /// Keep the focus here
    #[arg(short = 'd')]
    pub background: bool,
    #[arg(value_name = "CMD", last = true)]
    pub command: Vec<String>,
}

/// Closes the pane's pipe, and opens another if there is a `line` for `sh`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piping {
    pub line: Option<String>,
    /// It opens none if one was open.
    pub toggles: bool,
}

/// One for a program's environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Variable {
    pub fn new(name: String, value: String) -> Result<Self, &'static str> {
        if name.is_empty()
            || name.contains('=')
            || name.contains(text::is_forbidden)
            || value.contains('\0')
        {
            return Err(
                "a variable needs a name with no `=` or control character, and a value with no NUL",
            );
        }
        Ok(Self { name, value })
    }

    pub fn as_pair(&self) -> (&str, &str) {
        (&self.name, &self.value)
    }

    /// Its name may be what shows that its value is a secret.
    pub fn masked(&self) -> Self {
        let assignment: OsString = format!("{}={}", self.name, self.value).into();
        let is_plain: bool =
            mask::apply_to_words(std::slice::from_ref(&assignment)) == [assignment];
        Self {
            name: self.name.clone(),
            value: if is_plain { &self.value } else { mask::MASK }.to_owned(),
        }
    }
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let (name, value) = word
            .split_once('=')
            .ok_or("a variable is written NAME=VALUE")?;
        Self::new(name.to_owned(), value.to_owned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Args, Serialize, Deserialize)]
pub struct Closing {
    /// Do not ask first
    #[arg(short = 'f')]
    pub force: bool,
}

impl Closing {
    pub const SURE: Self = Self { force: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Reach {
    Tab,
    Workspace,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TabChoice {
    Step(Step),
    Last,
    Number(u16),
}

impl TabChoice {
    pub(super) fn parse(word: &str) -> Result<Self, &'static str> {
        let named = Step::from_str(word, true)
            .map(Self::Step)
            .ok()
            .or((word == "last").then_some(Self::Last));
        named
            .or(word.parse().map(Self::Number).ok())
            .ok_or("there is no such choice")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkspaceChoice {
    Step(Step),
    Last,
    Named(String),
}

impl WorkspaceChoice {
    pub(super) fn parse(word: &str) -> Result<Self, Infallible> {
        Ok(match TabChoice::parse(word) {
            Ok(TabChoice::Step(step)) => Self::Step(step),
            Ok(TabChoice::Last) => Self::Last,
            Ok(TabChoice::Number(_)) | Err(_) => Self::Named(word.to_owned()),
        })
    }

    /// A word that `workspace` would take as a name.
    pub(super) fn parse_name(word: &str) -> Result<String, String> {
        match Self::parse(word) {
            Ok(Self::Named(name)) => Ok(name),
            _ => Err(format!(
                "`workspace {word}` has a meaning of its own, so choose another name"
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PaneChoice {
    Toward(Direction),
    Step(Step),
    Last,
    Id(TerminalId),
}

impl PaneChoice {
    pub(super) fn parse(word: &str) -> Result<Self, &'static str> {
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
