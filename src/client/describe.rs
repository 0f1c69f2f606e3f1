//! Results in words, for the command line and for models.

use crate::protocol::results::{Command, Ended, Life, List, Outcome, Read, Session, Waited};
use crate::protocol::status::State;
use crate::protocol::{InputState, Reason, Reply, Request, wire_name};
use crate::text;

/// How a call went, which is also the command's exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Done = 0,
    NotSentOrTimedOut = 3,
    CommandFailed = 4,
}

#[derive(Default)]
pub struct Description {
    pub status: Status,
    /// What happened and what to do next, in keyward's own sentences.
    pub notes: Vec<String>,
    /// Fields of the result, for a reader that does not get those.
    pub facts: Vec<String>,
    /// The first is the one that was asked for.
    pub quotes: Vec<Quote>,
}

/// Text from programs.
pub struct Quote {
    pub what: &'static str,
    pub text: String,
}

pub fn describe(request: &Request, reply: &Reply) -> Description {
    let mut described = Description::default();
    match reply {
        Reply::Report(_) | Reply::ResumeWith(_) => {}
        Reply::List(list) => described.list(list),
        Reply::Commands(list) => described.commands(&list.commands),
        Reply::Read(read) => {
            described.lost(read.lines_lost);
            described.status_of(read, None);
            described.read(read);
        }
        Reply::Wait(wait) => {
            described.waited(&wait.waited, &wait.read);
            described
                .facts
                .push(format!("sessionId: {}", wait.session_id));
            let wants_match = matches!(request, Request::Wait(wait) if wait.pattern.is_some());
            if wants_match && wait.waited.matched.is_none() {
                described.status = Status::NotSentOrTimedOut;
                described.note("The pattern did not match.");
            }
            described.read(&wait.read);
        }
        Reply::Write(outcome) => described.input(outcome, "The text went in, with no Enter added."),
        Reply::Enter(outcome) => described.input(
            outcome,
            "Enter went in. That does not mean that a command has ended.",
        ),
        Reply::Key(outcome) => described.input(outcome, "It went in."),
        Reply::Signal(outcome) => described.input(
            outcome,
            "It was delivered. Wait to see whether the job ends.",
        ),
        Reply::Resize(outcome) => described.input(outcome, "Resized."),
        Reply::Close(outcome) => described.input(outcome, "Closed."),
        Reply::Paste(outcome) if matches!(request, Request::Paste(paste) if !paste.enter) => {
            described.input(outcome, "The block went in, with no Enter added.")
        }
        Reply::Run(outcome) | Reply::Paste(outcome) => described.run(outcome),
        Reply::Start(session) => {
            described.notes.push(format!(
                "Started terminal {}, which you own: {}.",
                session.id,
                state(session)
            ));
        }
        Reply::Ask(answer) if answer.granted => described.note("Granted."),
        Reply::Ask(answer) if answer.denied => {
            described.status = Status::NotSentOrTimedOut;
            described.note("The person said no. Do not ask again unless they tell you to.");
        }
        Reply::Ask(_) => {
            described.status = Status::NotSentOrTimedOut;
            described.note(
                "Not granted yet. The request stays in the person's agents panel; \
                 ask them about it.",
            );
        }
        Reply::Hello(_) | Reply::Cancel(_) | Reply::Subscribe(_) | Reply::Unsubscribe(_) => {}
    }
    described
}

const MAX_STATUS_BYTES: usize = 120;

fn state(session: &Session) -> String {
    let activity = match session.state {
        Life::Exited => "exited".to_owned(),
        Life::Running if session.at_prompt => "at a shell prompt".to_owned(),
        Life::Running => format!("input {}", wire_name(&session.input)),
    };
    let mut parts = vec![activity];
    if let Some(status) = &session.status {
        let message = status.message.as_deref().unwrap_or_default();
        let message = text::head(message, MAX_STATUS_BYTES);
        let words = format!("{} {message}", wire_name(&status.state));
        parts.push(words.trim_end().to_owned());
    }
    match &session.owner {
        Some(owner) if session.taken_over => parts.push(format!("taken over from {owner}")),
        Some(owner) => parts.push(format!("owned by {owner}")),
        None => {}
    }
    if let Some(hold) = &session.hold {
        parts.push(format!("{} pending from {}", hold.kind, hold.agent));
    }
    if session.focused {
        parts.push("focused".to_owned());
    }
    if session.is_self {
        parts.push("your own process runs here".to_owned());
    }
    parts.join(", ")
}

/// Of an input that was stopped.
fn what_went_in(outcome: &Outcome) -> String {
    match (outcome.bytes, outcome.keys) {
        (Some(1), _) | (_, Some(1)) => "Only the first key went in".to_owned(),
        (Some(bytes @ 2..), _) => format!("Only the first {bytes} bytes were typed"),
        (_, Some(keys @ 2..)) => format!("Only the first {keys} keys went in"),
        _ => "Nothing was sent".to_owned(),
    }
}

impl Description {
    fn list(&mut self, list: &List) {
        let grants: Vec<String> = list.grants.iter().map(ToString::to_string).collect();
        self.notes.push(format!(
            "You are {}, with {}.",
            list.agent,
            grants.join(", ")
        ));
        let row = |session: &Session| {
            let program = session.foreground.as_deref().unwrap_or(&session.shell);
            let title = if session.title == program {
                String::new()
            } else {
                format!("  \"{}\"", session.title)
            };
            let (id, size) = (session.id, format!("{}x{}", session.columns, session.rows));
            text::visible(&format!(
                "{id:<3} {program:<10} {size:<7} {}  ({}){title}",
                session.cwd,
                state(session)
            ))
        };
        self.quote(
            "terminals",
            list.sessions.iter().map(row).collect::<Vec<_>>().join("\n"),
        );
    }

    fn note(&mut self, sentence: &str) {
        self.notes.push(sentence.to_owned());
    }

    fn quote(&mut self, what: &'static str, text: String) {
        self.quotes.push(Quote { what, text });
    }

    fn commands(&mut self, commands: &[Command]) {
        if commands.is_empty() {
            self.note(
                "No command has run here under a marked shell; \
                 `keyward shell-init` marks nested and far ones.",
            );
        }
        let row = |command: &Command| {
            let fate = match (command.duration_ms, command.exit_code) {
                (None, _) => "running".to_owned(),
                (Some(_), None) => "ended".to_owned(),
                (Some(_), Some(code)) => format!("exit {code}"),
            };
            let seconds = command
                .duration_ms
                .map(|ms| format!("{:.1}s", ms as f64 / 1000.0))
                .unwrap_or_default();
            text::visible(&format!(
                "{:<4} {fate:<8} {seconds:>6}  {}  {}  {}",
                command.command_id, command.author, command.cwd, command.line
            ))
        };
        self.quote(
            "commands",
            commands.iter().map(row).collect::<Vec<_>>().join("\n"),
        );
    }

    /// `sent` is what to say if it went in.
    fn input(&mut self, outcome: &Outcome, sent: &str) {
        match outcome.reason {
            None => self.note(sent),
            Some(reason) => self.not_sent(&what_went_in(outcome), reason, outcome),
        }
        self.aftermath(outcome);
    }

    fn run(&mut self, outcome: &Outcome) {
        if outcome.one_key {
            self.note("The program took that one key as its answer, so no Enter was sent.");
        }
        if outcome.accepted && outcome.waited.is_none() {
            self.note("It has been entered. Wait on the terminal for the result.");
        }
        if let Some(reason) = outcome.reason {
            let what = match outcome.bytes {
                Some(1) => "One key of your text went in, but Enter was not sent".to_owned(),
                Some(bytes @ 2..) => {
                    format!("{bytes} bytes of your text went in, but Enter was not sent")
                }
                _ => what_went_in(outcome),
            };
            self.not_sent(&what, reason, outcome);
        }
        self.aftermath(outcome);
        if let Some(waited) = &outcome.waited
            && (waited.rejected || waited.exit_code.is_some_and(|code| code != 0))
        {
            self.status = Status::CommandFailed;
        }
    }

    fn not_sent(&mut self, what: &str, reason: Reason, outcome: &Outcome) {
        let (why, next) = reason.explain();
        let next = outcome.hint.as_deref().unwrap_or(next);
        self.status = Status::NotSentOrTimedOut;
        self.note(&format!("{what} ({}): {why}. {next}", wire_name(&reason)));
        if let Some(line) = &outcome.line {
            self.facts.push(format!("line: {line:?}"));
        }
    }

    fn aftermath(&mut self, outcome: &Outcome) {
        if let Some(read) = &outcome.read {
            if let Some(waited) = &outcome.waited {
                self.waited(waited, read);
            }
            self.read(read);
        }
    }

    fn lost(&mut self, lines: u64) {
        if lines > 0 {
            self.notes.push(format!(
                "History no longer has {lines} of the lines, \
                 so they were neither searched nor given."
            ));
        }
    }

    /// That a shell's command runs or has ended is said already by how a wait `ended`.
    fn status_of(&mut self, read: &Read, ended: Option<Ended>) {
        let Some(status) = &read.status else { return };
        if ended == Some(Ended::Prompt)
            || ended == Some(Ended::Input) && status.state == State::Working
        {
            return;
        }
        let kind = status.kind.map(|kind| format!(" ({})", wire_name(&kind)));
        let message = status
            .message
            .as_ref()
            .map(|message| format!(" {:?}", text::head(message, MAX_STATUS_BYTES)));
        let (kind, message) = (kind.unwrap_or_default(), message.unwrap_or_default());
        self.facts.push(format!(
            "status: {}{kind}{message}",
            wire_name(&status.state)
        ));
    }

    fn waited(&mut self, waited: &Waited, read: &Read) {
        let state = read.status.as_ref().map(|status| status.state);
        let meaning = match waited.ended {
            Ended::Pattern => "the pattern matched",
            Ended::Quiet => "the terminal fell quiet",
            Ended::Prompt if waited.rejected => "the shell rejected the line, and nothing ran",
            Ended::Prompt => "the shell is at its prompt",
            Ended::Input if matches!(state, Some(State::Done | State::Idle | State::Error)) => {
                "the program's turn is over; follow up with this readId"
            }
            Ended::Input if state == Some(State::Blocked) => {
                "the job is asking something; answer it with this readId"
            }
            Ended::Input => "the job is waiting for input; answer it with this readId",
            Ended::Exited => "the terminal's program has exited",
            Ended::Timeout => {
                "time ran out with nothing new; any job goes on, so wait again or signal it"
            }
            Ended::Restarted => "keyward was restarted, which ends no program",
            Ended::Cancelled => "the wait was cancelled and the job goes on",
        };
        if matches!(
            waited.ended,
            Ended::Timeout | Ended::Cancelled | Ended::Restarted
        ) {
            self.status = Status::NotSentOrTimedOut;
        }
        let code = waited
            .exit_code
            .map(|code| format!(" Exit code {code}."))
            .unwrap_or_default();
        let cut = match (waited.truncated, &waited.command_id) {
            (false, _) => "",
            (true, Some(_)) => " For the lines left out, read with this commandId and grep.",
            (true, None) => " For the lines left out, read with lines or grep.",
        };
        self.notes.push(format!(
            "Ended ({}): {meaning}.{code}{cut}",
            wire_name(&waited.ended)
        ));
        self.facts.extend(
            waited
                .command_id
                .as_ref()
                .map(|id| format!("commandId: {id}")),
        );
        self.facts.extend(
            waited
                .matched
                .as_ref()
                .map(|line| format!("match: {line:?}")),
        );
        self.lost(waited.lines_lost);
        self.status_of(read, Some(waited.ended));
        self.quote("output", waited.output.clone());
    }

    fn read(&mut self, read: &Read) {
        if read.read_id.is_empty() {
            return;
        }
        let facts = [
            Some(format!("readId: {}", read.read_id)),
            Some(format!("input: {}", wire_name(&read.input))),
            read.foreground
                .as_ref()
                .map(|name| format!("foreground: {name:?}")),
            read.draft.as_ref().map(|author| format!("draft: {author}")),
            read.ghost.as_ref().map(|ghost| format!("ghost: {ghost:?}")),
            read.alternate_screen.then(|| "alternate screen".to_owned()),
            (read.masked > 0).then(|| format!("masked: {}", read.masked)),
            read.truncated.then(|| "truncated".to_owned()),
        ];
        self.facts
            .push(facts.into_iter().flatten().collect::<Vec<_>>().join("  "));
        for highlight in &read.highlights {
            self.facts.push(format!(
                "highlight on row {}: {:?}",
                highlight.row, highlight.text
            ));
        }
        if read.ghost.is_some() {
            self.note("The ghost is a suggestion after the cursor, which nobody has typed.");
        }
        if read.draft.as_deref() == Some("person") {
            self.note("The person has unsent text on the line; leave it alone.");
        }
        if read.input == InputState::Secret {
            self.note("It is asking for a secret, which only the person can type.");
        }
        self.quote("screen", read.text.clone());
    }
}
