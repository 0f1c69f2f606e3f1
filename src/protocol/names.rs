//! Who and what: terminals, agents, grants, and the words for input and its fate.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text;

/// Makes a type a string on the wire, through its `Display` and `FromStr`.
macro_rules! as_string {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <std::borrow::Cow<str> as serde::Deserialize>::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use as_string;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct TerminalId(pub u32);
as_string!(TerminalId);

impl fmt::Display for TerminalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for TerminalId {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        let number = id.parse().ok().filter(|_| !id.starts_with(['0', '+']));
        number
            .map(Self)
            .ok_or_else(|| "a terminal's id is the number in its title".into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct AgentName(Arc<str>);
as_string!(AgentName);

impl AgentName {
    const MAX: usize = 32;

    fn allows(c: char) -> bool {
        c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c)
    }

    /// The nearest valid name to what an MCP client calls itself.
    pub fn resembling(name: &str) -> String {
        let allowed = |c: char| if Self::allows(c) { c } else { '-' };
        let name: String = name
            .to_lowercase()
            .chars()
            .map(allowed)
            .take(Self::MAX)
            .collect();
        Some(name.trim_matches('-'))
            .filter(|name| !name.is_empty())
            .unwrap_or("mcp")
            .to_owned()
    }
}

/// That of the command line, unless it is given another.
impl Default for AgentName {
    fn default() -> Self {
        Self("cli".into())
    }
}

impl fmt::Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for AgentName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if (1..=Self::MAX).contains(&name.len()) && name.chars().all(Self::allows) {
            return Ok(Self(name.into()));
        }
        Err(format!(
            "`{}` cannot name an agent: use 1 to 32 of a-z 0-9 . _ -",
            text::visible(text::head(name, 40))
        ))
    }
}

/// Where the kernel says that a client runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Terminal(TerminalId),
    Outside,
    /// It is outside, and started the workspace through the stand-in for tmux. No caller has this
    /// origin who connects after the person has come.
    Starter,
    /// It forked away from a terminal, which leaves no telling which.
    Stray,
}

as_string!(Origin);

impl Origin {
    pub fn terminal(self) -> Option<TerminalId> {
        match self {
            Self::Terminal(id) => Some(id),
            Self::Outside | Self::Starter | Self::Stray => None,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Terminal(id) => id.fmt(f),
            Self::Outside => f.write_str("outside"),
            Self::Starter => f.write_str("starter"),
            Self::Stray => f.write_str("stray"),
        }
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(origin: &str) -> Result<Self, String> {
        match origin {
            "outside" => Ok(Self::Outside),
            "starter" => Ok(Self::Starter),
            "stray" => Ok(Self::Stray),
            id => id
                .parse()
                .map(Self::Terminal)
                .map_err(|_| "an origin is a terminal's number, `outside`, `stray` or `*`".into()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct AgentId {
    pub name: AgentName,
    pub origin: Origin,
}
as_string!(AgentId);

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.origin)
    }
}

impl FromStr for AgentId {
    type Err = String;

    fn from_str(agent: &str) -> Result<Self, String> {
        let (name, origin) = agent.split_once('@').ok_or("an agent is NAME@ORIGIN")?;
        Ok(Self {
            name: name.parse()?,
            origin: origin.parse()?,
        })
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    Read,
    Write,
    Execute,
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::wire_name(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    Interrupt,
    Terminate,
}

/// What a terminal would do with input now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputState {
    Secret,
    #[default]
    Busy,
    Line,
    Paste,
    Keys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HoldKind {
    Enter,
    Text,
    Key,
    Interrupt,
    Terminate,
    /// A script would end the job.
    Close,
}

impl fmt::Display for HoldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

/// Why an input was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Stale,
    Output,
    Typed,
    AgentInput,
    Changed,
    Detached,
    Exited,
    Cancelled,
    Revoked,
    NotReading,
    NotShown,
    NotEchoed,
    LineNotEmpty,
    WouldExpand,
    NotConfirmed,
    Restarted,
}

impl Reason {
    /// What happened, and what an agent should do next.
    pub fn explain(self) -> (&'static str, &'static str) {
        const LOOK: &str =
            "Look at the new read; if the input still makes sense, ask again with its readId.";
        match self {
            Self::Stale => ("the terminal changed after the read", LOOK),
            Self::Output => ("the terminal printed something", LOOK),
            Self::Typed => (
                "the person typed there",
                "They may be using it or stopping you. Look at the new read first.",
            ),
            Self::AgentInput => ("an agent's text reached the terminal", LOOK),
            Self::Changed => ("its size, job, input mode or question changed", LOOK),
            Self::Detached => (
                "the person's last window detached",
                "Ask the person to attach, or use a terminal of your own.",
            ),
            Self::Exited => (
                "the terminal ended",
                "List the terminals and choose another.",
            ),
            Self::Cancelled => (
                "it was cancelled",
                "Unless you cancelled it, ask the person before trying again.",
            ),
            Self::Revoked => ("the grant changed", "Ask the person before trying again."),
            Self::NotReading => (
                "nothing is known to be reading the terminal, and the screen does not plainly ask",
                "Wait for the job to end or to ask, or interrupt it.",
            ),
            Self::NotShown => (
                "no window could show it",
                "Ask the person to look at their window, then ask again.",
            ),
            Self::NotEchoed => (
                "the line did not become exactly your text",
                "The text went in, and the program has acted on it, ignored it or rewritten it. Look at the new read before you send more; ask for Enter only if the line is right.",
            ),
            Self::LineNotEmpty => (
                "the line already has text on it",
                "If `draft` is you, clear it with the key ctrl-u, or ctrl-c if it spans lines; for an editor's command, ask for delivery as keys. Otherwise leave it, and use another terminal or ask the person to press Ctrl-C there.",
            ),
            Self::NotConfirmed => (
                "it needed the person's key, and got none in two minutes",
                "Ask the person whether they want it. Do not reword it to avoid their key.",
            ),
            Self::Restarted => ("the workspace's server was restarted", LOOK),
            Self::WouldExpand => (
                "the shell would put an earlier command in place of a `!` or a leading `^`",
                "Quote it with single quotes, as in 'done!!'. Double quotes do not stop history expansion.",
            ),
        }
    }
}
