//! What each method answers, and the notifications.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::Status;
use super::{AgentId, Grant, HoldKind, InputState, Reason, Signal, TerminalId};

macro_rules! results {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

results! {
    pub struct Nothing {}

    pub struct Hello {
        pub agent: AgentId,
        pub workspace: String,
        pub protocol: u32,
        pub grants: Vec<Grant>,
    }

    pub struct Granted {
        pub granted: bool,
        /// The person has turned it down.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub denied: bool,
    }

    pub struct List {
        pub agent: AgentId,
        pub grants: Vec<Grant>,
        pub sessions: Vec<Session>,
    }

    pub struct Session {
        pub id: TerminalId,
        pub title: String,
        /// The program that the terminal was started with.
        pub shell: String,
        pub cwd: String,
        pub columns: u16,
        pub rows: u16,
        /// RFC 3339, in UTC.
        pub created_at: String,
        pub state: Life,
        pub foreground: Option<String>,
        pub input: InputState,
        pub at_prompt: bool,
        pub owner: Option<AgentId>,
        /// The person has typed into this owned terminal, so it is guarded for its owner too.
        pub taken_over: bool,
        /// The caller runs in this terminal, and cannot send it input.
        #[serde(rename = "self")]
        pub is_self: bool,
        pub visible: bool,
        pub focused: bool,
        pub hold: Option<Hold>,
        pub status: Option<Status>,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub enum Life {
        Running,
        Exited,
    }

    pub struct Hold {
        pub agent: AgentId,
        pub kind: HoldKind,
        pub remaining_ms: u64,
    }

    #[derive(Default)]
    pub struct Read {
        pub read_id: String,
        pub text: String,
        pub cursor: Cursor,
        pub columns: u16,
        pub rows: u16,
        pub input: InputState,
        /// Whose unsent text is on the line: `person` or an agent.
        pub draft: Option<String>,
        pub foreground: Option<String>,
        pub alternate_screen: bool,
        /// A suggestion after the cursor. It is in `text` too, and it is not input.
        pub ghost: Option<String>,
        /// In a read of the screen, the runs that stand out as a selection does.
        #[serde(default)]
        pub highlights: Vec<Highlight>,
        pub truncated: bool,
        /// How many secrets in `text` are shown as `[masked]`.
        #[serde(default)]
                pub masked: usize,
        /// How many of the lines that were asked for history no longer has.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub lines_lost: u64,
        pub status: Option<Status>,

    }

    pub struct Highlight {
        pub row: u16,
        pub text: String,
    }

    pub struct Commands {
        /// Oldest first.
        pub commands: Vec<Command>,
    }

    pub struct Command {
        pub command_id: String,
        pub line: String,
        /// `person`, or the agent that pressed Enter.
        pub author: String,
        pub cwd: String,
        /// RFC 3339, in UTC.
        pub started_at: String,
        /// Null while it runs.
        pub duration_ms: Option<u64>,
        pub exit_code: Option<i32>,
    }

    #[derive(Default)]
    pub struct Cursor {
        pub row: u16,
        pub column: u16,
    }

    /// What became of an input.
    pub struct Outcome {
        pub session_id: TerminalId,
        /// The bytes reached the PTY or the signal was delivered. It says nothing of a command's fate.
        pub accepted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reason: Option<Reason>,
        /// How much text was typed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bytes: Option<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub delivery: Option<Delivery>,
        /// How many keys went in.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub keys: Option<usize>,
        /// The line as the screen has it, where a run stopped because that is not its text.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub line: Option<String>,
        /// A run's one character was taken as the answer by itself, so no Enter was sent.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub one_key: bool,
        /// What else to do, where asking again would fail again.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub hint: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub signal: Option<Signal>,
        #[serde(flatten)]
                pub waited: Option<Waited>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub status: Option<Status>,

        #[serde(skip_serializing_if = "Option::is_none")]
        pub read: Option<Read>,
    }

    #[derive(Copy, PartialEq, Eq, clap::ValueEnum)]
    pub enum Delivery {
        Paste,
        Keys,
    }

    pub struct Wait {
        pub session_id: TerminalId,
        #[serde(flatten)]
                pub waited: Waited,
        pub status: Option<Status>,

        pub read: Read,
    }

    pub struct Waited {
        pub ended: Ended,
        /// Known only from a shell's marks, or when the terminal's own program exits.
        pub exit_code: Option<i32>,
        /// The marked command that this is about.
        pub command_id: Option<String>,
        /// The shell refused the line, and ran nothing.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub rejected: bool,
        /// The line on which the pattern matched.
        #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
        pub matched: Option<String>,
        pub output: String,
        pub truncated: bool,
        /// How many lines `output` lacks between its start and its end.
        #[serde(skip_serializing_if = "Option::is_none")]
                pub lines_left_out: Option<u64>,
        /// How many lines left history before they could be searched or given.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub lines_lost: u64,

    }

    #[derive(Copy, PartialEq, Eq)]
    pub enum Ended {
        Pattern,
        Quiet,
        Prompt,
        Input,
        Exited,
        Timeout,
        Cancelled,
        Restarted,
    }

    #[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
    pub enum Notification<'a> {
        #[serde(rename = "terminal.output")]
        Output { session_id: TerminalId, stream: &'a str, data: std::borrow::Cow<'a, str> },
        #[serde(rename = "terminal.command")]
        Command { session_id: TerminalId, #[serde(flatten)] command: Command },
        #[serde(rename = "terminal.exit")]
        Exit { session_id: TerminalId, exit_code: Option<i32>, signal: Option<String> },
        #[serde(rename = "terminal.error")]
        Error { session_id: TerminalId, code: &'a str, bytes: usize },
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Outcome {
    /// Accepted, unless there is a `reason`.
    pub fn new(session_id: TerminalId, reason: Option<Reason>) -> Self {
        let accepted = reason.is_none();
        Self {
            session_id,
            accepted,
            reason,
            bytes: None,
            delivery: None,
            keys: None,
            line: None,
            one_key: false,
            hint: None,
            signal: None,
            waited: None,
            status: None,
            read: None,
        }
    }
}

impl Waited {
    /// It tells only how the wait ended.
    pub fn empty(ended: Ended) -> Self {
        Self {
            ended,
            command_id: None,
            exit_code: None,
            rejected: false,
            matched: None,
            output: String::new(),
            truncated: false,
            lines_left_out: None,
            lines_lost: 0,
        }
    }
}
