//! Every method, declared once with its params, result, command and MCP tool.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Error, Result, params, results};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It changes something, but destroys nothing.
    Adjusts,
    /// It can run or stop any program.
    Acts,
}

pub struct Tool {
    pub name: &'static str,
    /// What a model needs to know beyond the method's summary.
    pub guidance: &'static str,
}

pub struct Method {
    pub name: &'static str,
    pub summary: &'static str,
    pub effect: Effect,
    pub tool: Option<Tool>,
    pub params: fn() -> Schema,
    pub result: fn() -> Schema,
}

macro_rules! methods {
    (@tool) => { None };
    (@tool $name:literal $guidance:literal) => { Some(Tool { name: $name, guidance: $guidance }) };
    ($(
        $variant:ident($params:ident) -> $result:ident = $name:literal, $effect:ident, command($($command:tt)*),
        $summary:literal $(, tool $tool:literal: $guidance:literal)?;
    )*) => {
        #[derive(Clone, Debug, Serialize, clap::Subcommand)]
        #[serde(tag = "method", content = "params")]
        #[command(defer = true)]
        pub enum Request {$(
            #[doc = $summary]
            #[serde(rename = $name)]
            #[command($($command)*)]
            $variant(params::$params),
        )*}

        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        pub enum Reply { $($variant(results::$result),)* }

        pub const METHODS: &[Method] = &[$(Method {
            name: $name,
            summary: $summary,
            effect: Effect::$effect,
            tool: methods!(@tool $($tool $guidance)?),
            params: schema_of::<params::$params>,
            result: schema_of::<results::$result>,
        },)*];

        impl Request {
            pub fn parse(method: &str, params: &str) -> Result<Self> {
                let parsed = match method {
                    $($name => serde_json::from_str(params).map(Self::$variant),)*
                    _ => {
                        let method = text::head(method, 60);
                        let hint = text::suggestion(method, METHODS.iter().map(|method| method.name));
                        return Err(Error::malformed(-32601, &format!("there is no method `{method}`{hint}")));
                    }
                };
                parsed.map_err(|error| Error::malformed(-32602, &format!("the params of {method}: {error}")))
            }

            pub fn effect(&self) -> Effect {
                match self { $(Self::$variant(_) => Effect::$effect,)* }
            }

            pub fn parse_reply(&self, result: &str) -> serde_json::Result<Reply> {
                match self { $(Self::$variant(_) => serde_json::from_str(result).map(Reply::$variant),)* }
            }
        }
    };
}

methods! {
    Hello(Hello) -> Hello = "hello", Reads, command(skip), "Say who you are; the first request on a connection";

    Cancel(Cancel) -> Nothing = "cancel", Adjusts, command(skip), "End a request in flight, dropping its hold";

    List(Nothing) -> List = "terminal.list", Reads, command(name = "list"),
    "List the terminals that you may read",
    tool "list_terminals": "Start here. A terminal at a shell prompt takes run_command in one call. The one marked \
        as your own process's takes no input from you.";

    Commands(Commands) -> Commands = "terminal.commands", Reads, command(name = "commands"),
    "List the commands that have run in a terminal, the person's too",
    tool "list_commands": "To see why one failed, pass its commandId to read_terminal, with grep if the output is long.";

    Read(Read) -> Read = "terminal.read", Reads, command(name = "read"),
    "Read a terminal's screen, its history or one command's output",
    tool "read_terminal": "Gives a readId, which input to a terminal that you do not own must name. `input` says what \
        the terminal would do with text: paste or line (takes it), keys (may act on each character), busy (nothing \
        is reading) or secret (a password prompt). `highlights` has what stands out, such as a menu's chosen row. \
        `ghost` is a faint suggestion after the cursor: nobody typed it. Secrets show as [masked]. To wait, use wait_terminal.";

    Write(Write) -> Outcome = "terminal.write", Acts, command(name = "write"),
    "Type one line, without pressing Enter",
    tool "write_terminal": "Prefer run_command, which also presses Enter and waits. In a terminal that \
        you do not own this needs the readId of your latest read, and the result has the readId for press_enter. In \
        one that you own, any text goes in as it is, so end it with \\r to submit it.";

    Enter(Enter) -> Outcome = "terminal.enter", Acts, command(name = "enter"),
    "Press Enter, if the terminal stays as you read it for the whole hold",
    tool "press_enter": "The person watches it for five seconds. Any output or typing meanwhile drops it, and then \
        nothing is sent. To wait for the result too, use run_command with empty data. Immediate in a terminal that you own.";

    Key(Key) -> Outcome = "terminal.key", Acts, command(name = "key"),
    "Press one key or several, under the same hold as Enter",
    tool "press_key": "For one-key prompts, pagers and menus, and ctrl-u to clear your own text. \
        Output does not drop ctrl-c, nor escape while a chat is working.";

    Run(Run) -> Outcome = "terminal.run", Acts, command(name = "run"),
    "Type a line, press Enter and wait for the result",
    tool "run_command": "Returns that command's output and, at a shell, its exit code. At a shell prompt, or in a \
        terminal that you own, it needs no readId. To answer a question, or to use a REPL, a chat program or a shell \
        over ssh, pass the readId of the result that showed it. For :wq in vim, pass delivery \"keys\". \
        The person watches it for five seconds; if it is \
        dropped, the same call resumes without typing the text twice. For long output give a small maxBytes, and then \
        grep it with read_terminal and the commandId. For a server, pass wait false and then wait for a pattern.";

    Paste(Paste) -> Outcome = "terminal.paste", Acts, command(name = "paste"),
    "Paste several lines as one block",
    tool "paste_block": "For a heredoc, a function in a REPL, or a task for another agent; pass enter true to submit \
        it. The person reads it all first. To lead several agents, pass wait false for each, and then call \
        wait_terminal with all their sessionIds again and again.";

    Wait(Wait) -> Wait = "terminal.wait", Reads, command(name = "wait"),
    "Wait for a prompt, a question, a pattern or quiet",
    tool "wait_terminal": "After your Enter it follows the command or turn that this began, and else what came after \
        your last read. By default it ends when the shell is back or the job wants input: `status` blocked is a \
        question or dialog, and done or idle a finished turn. A pattern matches only text that no wait or run has \
        given you. With sessionIds, each ending comes once.";

Signal(Signal) -> Outcome = "terminal.signal", Acts, command(name = "signal"),
    "Interrupt or terminate the foreground job",
    tool "signal_terminal": "The way to stop a server or a loop: output does not drop it and it needs no readId. \
        The person watches it for five seconds, unless you own the terminal.";

    Start(Start) -> Session = "terminal.start", Acts, command(name = "start"),
    "Start a terminal of your own",
    tool "start_terminal": "Needs the execute grant. It is a background tab in which your input is immediate. It runs \
        a shell, or `command`; for a server, follow with wait_terminal and a pattern. Close it when you are done.";

    Resize(Resize) -> Outcome = "terminal.resize", Adjusts, command(name = "resize"),
    "Resize a terminal of your own",
    tool "resize_terminal": "The program in it is told of the new size.";

    Close(Close) -> Outcome = "terminal.close", Acts, command(name = "close"),
    "Close a terminal of your own",
    tool "close_terminal": "Its program is hung up on, and its output can no longer be read.";

    Subscribe(Subscribe) -> Nothing = "terminal.subscribe", Reads, command(name = "events"),
    "Follow terminals' output, commands and exits";

    Unsubscribe(Subscribe) -> Nothing = "terminal.unsubscribe", Reads, command(skip), "Stop following them";

    Report(Report) -> Nothing = "terminal.status", Adjusts, command(name = "status"),
    "Report the status of the terminal that you run in";

    ResumeWith(ResumeWith) -> Nothing = "terminal.resumeWith", Adjusts, command(name = "resume-with"),
    "Say what a restore is to offer in the terminal that you run in";

    Ask(Ask) -> Granted = "agent.request", Adjusts, command(name = "request"),
    "Ask the person for a grant, and wait for it",
    tool "request_access": "It shows a notice in the person's status bar. Also tell them in your own reply that you \
        are asking: they grant it in keyward's agents panel (prefix, then a). Returns at once if you have the grant.";
}

fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema
}

/// The whole protocol in JSON Schema.
pub fn schema() -> Value {
    let describe = |method: &Method| {
        let entry = json!({"description": method.summary, "params": (method.params)(), "result": (method.result)()});
        (method.name.to_owned(), entry)
    };
    json!({
        "protocol": super::VERSION,
        "methods": METHODS.iter().map(describe).collect::<serde_json::Map<_, _>>(),
        "notifications": schema_of::<results::Notification<'_>>(),
        "error": schema_of::<Error>(),
    })
}
