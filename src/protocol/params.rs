//! The params of each method. The same fields are a command's arguments and a tool's input.

use std::collections::BTreeMap;
use std::time::Duration;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::Delivery;
use super::status::Blocker;
use super::{Code, DEFAULT_READ_BYTES, Error, Grant, MAX_READ_BYTES, Result};

macro_rules! params {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, Args)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )*};
}

params! {
    pub struct Nothing {}

    pub struct Hello {
        /// 1 to 32 of a-z 0-9 . _ -
        pub name: String,
        /// Refuse this connection's guarded `terminal.write` unless it names a read
        #[serde(default)]
        pub require_read: bool,
    }

    pub struct Ask {
        /// read: see terminals. write: also type into them. execute: start terminals of your own
        pub grant: Grant,
        /// Why you need it, for the person to read
        #[arg(long)]
        pub reason: Option<String>,
        /// How long to wait for the person (30 s)
        #[arg(long = "timeout", value_name = "SECONDS", value_parser = seconds)]
        pub timeout_ms: Option<u64>,
    }

    pub struct ResumeWith {
        /// A program and its arguments; none takes it back
        #[serde(default)]
        #[arg(value_name = "CMD", trailing_var_arg = true)]
        pub command: Vec<String>,
        /// The folder to run it in
        #[arg(long, value_name = "DIR")]
        pub cwd: Option<String>,
    }

    pub struct Report {
        /// idle, working, blocked, done or error; or clear
        pub state: String,
        /// One line for the person
        pub message: Option<String>,
        /// What it is blocked on
        #[arg(long)]
        pub kind: Option<Blocker>,
        /// From 0 to 100
        #[arg(long, value_name = "PERCENT")]
        pub progress: Option<u8>,
        /// The program's name
        #[arg(long, value_name = "NAME")]
        pub app: Option<String>,
    }

    pub struct Cancel {
        /// The id of a request in flight on this connection
        #[arg(skip)]
        pub id: serde_json::Value,
    }

    pub struct Close {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
    }

    pub struct Subscribe {
        /// The terminal's id; without it, every readable terminal, now and later
        #[arg(value_name = "ID")]
        pub session_id: Option<String>,
    }

    #[derive(Default)]
    pub struct Read {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// The last N lines, with history, instead of the screen
        #[arg(long, value_name = "N", conflicts_with = "since")]
        pub lines: Option<usize>,
        /// All from the cursor of the read with this readId, instead of the screen
        #[arg(long, value_name = "READ")]
        pub since: Option<String>,
        /// The output of the command with this id, instead of the screen
        #[arg(long = "command", value_name = "COMMAND", conflicts_with_all = ["lines", "since"])]
        pub command_id: Option<String>,
        /// Only the lines that match this regular expression; by itself, from all of history
        #[arg(long, value_name = "RE", allow_hyphen_values = true)]
        pub grep: Option<String>,
        /// With grep, this many lines before and after each match
        #[arg(long, value_name = "N", requires = "grep")]
        pub context: Option<usize>,
        /// Keep colours and styles, as SGR sequences
        #[arg(long)]
        #[serde(default)]
        pub styled: bool,
        /// Keep only this much of the end (32768; at most 1048576)
        #[arg(long, value_name = "N")]
        pub max_bytes: Option<usize>,
    }

    pub struct Commands {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// Only the last N (50; 1000 are kept)
        #[arg(long, value_name = "N")]
        pub last: Option<usize>,
    }

    #[derive(Default)]
    pub struct Wait {
        /// The terminal's id
        #[arg(skip)]
        pub session_id: Option<String>,
        /// The ids of one or more terminals; the answer is for the first with an ending that is new to you
        #[arg(value_name = "ID", required = true)]
        pub session_ids: Option<Vec<String>>,
        /// Keep only this much of the output's start and end (32768; up to 1 MiB)
        #[arg(long, value_name = "N")]
        pub max_bytes: Option<usize>,
        /// Look only at what came after this readId (by default, after your last Enter or read)
        #[arg(long, value_name = "READ")]
        pub since: Option<String>,
        /// Stop when the output matches this regular expression; ^ and $ match at each line
        #[arg(long, value_name = "RE", allow_hyphen_values = true)]
        pub pattern: Option<String>,
        /// Stop after this many milliseconds without output
        #[arg(long = "quiet", value_name = "MS")]
        pub quiet_ms: Option<u64>,
        /// Give up after this long (30 s). Codex ends a call at 300 s, Gemini CLI at 600
        #[arg(long = "timeout", value_name = "SECONDS", value_parser = seconds)]
        pub timeout_ms: Option<u64>,
    }

    pub struct Write {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// One line of plain text; in a terminal that you own, any text. On the command line, - is standard input
        #[arg(value_name = "TEXT", allow_hyphen_values = true)]
        pub data: String,
        /// Send only if the terminal is still as this read showed it
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
        /// Type it instead of pasting it, as a command for vim needs
        #[arg(long = "keys", num_args = 0, default_missing_value = "keys")]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub delivery: Option<Delivery>,
    }

    pub struct Enter {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// Your latest read of the terminal. Needed unless you own it
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
    }

    pub struct Key {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// One key, such as y, escape, up, tab, ctrl-u or ctrl-c
        #[arg(skip)]
        pub key: Option<String>,
        /// Up to 32 keys such as y, escape, down or ctrl-u, under one hold. Only one alone may submit a line
        #[arg(value_name = "KEY", required = true)]
        pub keys: Option<Vec<String>>,
        /// Your latest read of the terminal. Needed unless you own it
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
    }

    pub struct Run {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// One line of plain text, without a line ending; empty for Enter alone
        #[arg(value_name = "TEXT", allow_hyphen_values = true)]
        pub data: String,
        /// Your latest read of the terminal. Needed unless it is at a shell prompt or you own it
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
        /// Type it instead of pasting it, as a command for vim needs
        #[arg(long = "keys", num_args = 0, default_missing_value = "keys")]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub delivery: Option<Delivery>,
        /// Keep only this much of the output's start and end (32768; up to 1 MiB)
        #[arg(long, value_name = "N")]
        pub max_bytes: Option<usize>,
                /// Stop waiting this long after the Enter (30 s); the command goes on. Codex ends a call at 300 s, Gemini CLI at 600
        #[arg(long = "timeout", value_name = "SECONDS", value_parser = seconds)]
        pub timeout_ms: Option<u64>,
        /// false (--no-wait): answer once the Enter is in
        #[arg(long = "no-wait", num_args = 0, default_missing_value = "false")]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub wait: Option<bool>,

    }

        pub struct Paste {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// Up to 16 KiB, with line feeds and tabs. On the command line, - is standard input
        #[arg(value_name = "TEXT", allow_hyphen_values = true)]
        pub data: String,
        /// Your latest read of the terminal. Needed unless it is at a shell prompt or you own it
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
        /// Then press Enter and wait, as a run does
        #[arg(long)]
        #[serde(default)]
        pub enter: bool,
        /// As for a run
        #[arg(long, value_name = "N")]
        pub max_bytes: Option<usize>,
        /// As for a run
        #[arg(long = "timeout", value_name = "SECONDS", value_parser = seconds)]
        pub timeout_ms: Option<u64>,
        /// false (--no-wait): answer once the Enter is in
        #[arg(long = "no-wait", num_args = 0, default_missing_value = "false")]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub wait: Option<bool>,
    }

    pub struct Signal {
        /// The terminal's id
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// interrupt (SIGINT, the default) or terminate (SIGTERM)
        #[arg(value_parser = ["interrupt", "terminate"])]
        #[schemars(with = "Option<super::Signal>")]
        pub signal: Option<String>,
        /// Send only if the job is still the one that this read showed
        #[arg(long = "read", value_name = "READ")]
        pub read_id: Option<String>,
    }

    pub struct Start {
        /// The shell to start (by default, the person's)
        #[arg(long, conflicts_with = "command")]
        pub shell: Option<String>,
        /// A program and its arguments, instead of a shell. No shell interprets them
        #[arg(last = true, value_name = "CMD")]
        pub command: Option<Vec<String>>,
        /// The folder to start in
        #[arg(long, value_name = "DIR")]
        pub cwd: Option<String>,
                /// A name for its pane
        #[arg(id = "pane_name", long = "name", value_name = "NAME")]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        /// Environment variables to add
        #[arg(skip)]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub env: Option<BTreeMap<String, String>>,
        /// An environment variable to add
        #[arg(long = "env", value_name = "NAME=VALUE", value_parser = variable)]
        #[serde(skip)]
        pub variables: Vec<(String, String)>,
        /// 20 to 500 (120)
        #[arg(long)]
        pub columns: Option<u32>,
        /// 5 to 200 (32)
        #[arg(long)]
        pub rows: Option<u32>,
    }

    pub struct Resize {
        /// The id of a terminal that you own
        #[arg(value_name = "ID")]
        pub session_id: String,
        /// 20 to 500
        pub columns: u32,
        /// 5 to 200
        pub rows: u32,
    }
}

fn variable(word: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = word
        .split_once('=')
        .ok_or("a variable is written NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn seconds(text: &str) -> std::result::Result<u64, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds: f64| Duration::try_from_secs_f64(seconds).ok());
    duration
        .map(|duration| duration.as_millis() as u64)
        .ok_or("give a number of seconds, such as 90 or 0.5")
}

/// A `timeoutMs` or `quietMs`: 30 seconds if left out, and at most a day.
pub fn duration(milliseconds: Option<u64>) -> Result<Duration> {
    match milliseconds.unwrap_or(30_000) {
        milliseconds @ ..=86_400_000 => Ok(Duration::from_millis(milliseconds)),
        _ => Err(Error::new(
            Code::InvalidRequest,
            "a time may be at most 86400000 ms, a day",
        )),
    }
}

/// A `maxBytes`.
pub fn max_bytes(bytes: Option<usize>) -> Result<usize> {
    match bytes.unwrap_or(DEFAULT_READ_BYTES) {
        bytes @ 1..=MAX_READ_BYTES => Ok(bytes),
        _ => Err(Error::new(
            Code::InvalidRequest,
            format!("`maxBytes` must be from 1 to {MAX_READ_BYTES}"),
        )),
    }
}
