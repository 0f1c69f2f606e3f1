//! The commands that read and type. They are calls of the agent `tmux`, so the guard has them whole.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::buffers::{Buffers, Finder};
use super::client::Client;
use crate::client::agent::Connection;
use crate::geometry::Size;
use crate::protocol::results::{Delivery, Ended, Hello, Outcome, Read};
use crate::protocol::{
    Grant, InputState, MAX_READ_BYTES, Reason, Reply, Request, outline, params, wire_name,
};
use crate::stand_in::capture::Span;
use crate::stand_in::keys::{self, Step};
use crate::stand_in::line::Call;
use crate::stand_in::options::{self, SYNCHRONIZE_PANES};
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, variables};
use crate::term::{Mode, Modes, encode};
use crate::workspace::command::{Command, Piping};

/// tmux's callers type ahead, as into a shell that is still starting. Input waits this long for a
/// program to be reading.
const READY_LIMIT: Duration = Duration::from_secs(5);
const QUIET_MS: u64 = 50;
/// An editor redraws up to a second after Escape, when it knows that no sequence follows.
const QUIET_AFTER_ESCAPE_MS: u64 = 1200;
/// A terminal that prints for this long without a pause is not waited for.
const NOISE_LIMIT_MS: u64 = 500;
const MAX_REPEATS: usize = 100;

/// The agent's connection, and the terminal that its calls are about.
struct PaneConnection {
    connection: Connection,
    workspace: String,
    id: String,
    /// No window is attached, so nobody would see the notice of a refusal.
    is_unwatched: bool,
    /// The caller runs in it.
    is_own: bool,
}

impl PaneConnection {
    fn at(place: &Place) -> Result<Self> {
        let hello = params::Hello {
            name: outline::AGENT.to_owned(),
            require_read: false,
        };
        let outline = &place.session().outline;
        Ok(Self {
            id: place.terminal()?.to_string(),
            is_unwatched: outline.windows == 0,
            is_own: outline.caller == Some(place.terminal()?),
            workspace: place.session().home.name.clone(),
            connection: Connection::at(&place.session().home, hello)
                .map_err(|error| error.to_string())?,
        })
    }

    fn call(&mut self, request: &Request) -> Result<Reply> {
        self.connection
            .call(request)
            .map_err(|error| match error.data.grant {
                Some(grant) => self.ask_for(grant, &error.message),
                None => error.to_string(),
            })
    }

    /// Gives the error of a call that lacked `grant`.
    fn ask_for(&mut self, grant: Grant, refusal: &str) -> String {
        if self.is_unwatched {
            // A request waits for the person, and their other workspaces tell them of it.
            let _ = self.connection.call(&Request::Ask(params::Ask {
                grant,
                reason: None,
                timeout_ms: Some(0),
            }));
        }
        let (workspace, agent) = (&self.workspace, outline::AGENT);
        format!(
            "{refusal}. Ask the person to grant it, in the agents panel of workspace {workspace}. \
             `keyward -w {workspace} --as {agent} request {grant}` waits for that."
        )
    }

    fn read(&mut self, lines: Option<usize>, styled: bool) -> Result<Read> {
        let request = Request::Read(params::Read {
            session_id: self.id.clone(),
            lines,
            styled,
            max_bytes: Some(MAX_READ_BYTES),
            ..Default::default()
        });
        match self.call(&request)? {
            Reply::Read(read) => Ok(read),
            _ => unreachable!("a reply is parsed as its request's"),
        }
    }

    /// A read of the terminal once it has been silent for `quiet_ms`, and reading if it soon is.
    fn read_when_ready(&mut self, quiet_ms: u64) -> Result<Read> {
        let request = Request::Wait(params::Wait {
            session_id: Some(self.id.clone()),
            quiet_ms: Some(quiet_ms),
            timeout_ms: Some(quiet_ms + NOISE_LIMIT_MS),
            max_bytes: Some(1),
            ..Default::default()
        });
        let deadline = Instant::now() + READY_LIMIT;
        loop {
            let Reply::Wait(wait) = self.call(&request)? else {
                unreachable!("a reply is parsed as its request's");
            };
            let has_exited = wait.waited.ended == Ended::Exited;
            if wait.read.input != InputState::Busy || has_exited || Instant::now() >= deadline {
                return Ok(wait.read);
            }
        }
    }

    /// Stops at the first step that is not sent.
    fn send(&mut self, steps: Vec<Step>, is_paste: bool) -> Result<()> {
        if let [Step::Raw(_), ..] = steps[..] {
            return steps
                .into_iter()
                .try_for_each(|step| self.deliver(step, None, false));
        }
        let hello = self.connection.greet().map_err(|error| error.to_string())?;
        let count = steps.len();
        for (sent, step) in steps.into_iter().enumerate() {
            self.send_step(step, is_paste, &hello)
                .map_err(|why| match sent {
                    0 => why,
                    _ => format!("the first {sent} of {count} inputs went in, and no more. {why}"),
                })?;
        }
        Ok(())
    }

    fn send_step(&mut self, step: Step, is_paste: bool, hello: &Hello) -> Result<()> {
        // The input is bound to be refused. Were a read refused first, the person would be asked
        // for too little.
        if !hello.grants.contains(&Grant::Write) || self.is_own {
            return self.deliver(step, None, is_paste);
        }
        let read = if step.is_interrupt() {
            self.read(None, false)?
        } else {
            self.read_when_ready(QUIET_MS)?
        };
        let ends_with_escape = step.ends_with_escape();
        self.deliver(step, Some(read), is_paste)?;
        if ends_with_escape {
            self.read_when_ready(QUIET_AFTER_ESCAPE_MS)?;
        }
        Ok(())
    }

    fn deliver(&mut self, step: Step, read: Option<Read>, is_paste: bool) -> Result<()> {
        let request = self.request_for(step, read, is_paste);
        match self.call(&request)? {
            Reply::Write(outcome)
            | Reply::Key(outcome)
            | Reply::Run(outcome)
            | Reply::Paste(outcome) => check_sent(outcome),
            _ => unreachable!("a reply is parsed as its request's"),
        }
    }

    fn request_for(&self, step: Step, read: Option<Read>, is_paste: bool) -> Request {
        // At a line editor a paste does what keys would, and needs no hold of its own.
        let may_paste = is_paste
            || read
                .as_ref()
                .is_some_and(|read| read.input == InputState::Paste);
        let takes_keys = read
            .as_ref()
            .is_some_and(|read| read.input == InputState::Keys);
        let delivery = (!may_paste).then_some(Delivery::Keys);
        let (session_id, read_id) = (self.id.clone(), read.map(|read| read.read_id));
        let press = |names: Vec<String>| params::Key {
            session_id: session_id.clone(),
            key: None,
            keys: Some(names),
            read_id: read_id.clone(),
        };
        match step {
            Step::Keys(names) => Request::Key(press(names)),
            Step::Text(key) if takes_keys && !is_paste && key.chars().count() == 1 => {
                Request::Key(press(vec![key]))
            }
            Step::Block(data, enter) => Request::Paste(params::Paste {
                session_id,
                data,
                read_id,
                enter,
                wait: Some(false),
                timeout_ms: None,
                max_bytes: Some(1),
            }),
            Step::Text(data) | Step::Raw(data) => Request::Write(params::Write {
                session_id,
                data,
                read_id,
                delivery,
            }),
            Step::Line(data) => Request::Run(params::Run {
                wait: None,
                session_id,
                delivery: delivery.filter(|_| !data.is_empty()),
                data,
                read_id,
                max_bytes: Some(1),
                timeout_ms: Some(0),
            }),
        }
    }
}

fn check_sent(outcome: Outcome) -> Result<()> {
    let Some(reason) = outcome.reason else {
        return Ok(());
    };
    let (why, _) = reason.explain();
    let mut message = format!("not sent ({}): {why}.", wire_name(&reason));
    match (outcome.bytes, outcome.keys) {
        (Some(bytes @ 1..), _) => message += &format!(" {bytes} bytes of the text had gone in."),
        (_, Some(keys @ 1..)) => message += &format!(" {keys} of the keys had gone in."),
        _ => {}
    }
    let next = match reason {
        Reason::LineNotEmpty => {
            "If that text is yours, clear it with C-u, or send the rest and Enter in calls of their own."
        }
        _ => "Look with capture-pane before you send it again.",
    };
    Err(format!(
        "{message} {}",
        outcome.hint.as_deref().unwrap_or(next)
    ))
}

pub fn send_keys(client: &Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    if call.flags.has('X') {
        return Err("not in a mode".into());
    }
    let times: usize = call.flags.number('N')?.unwrap_or(1);
    if times > MAX_REPEATS {
        return Err(format!("-N may be {MAX_REPEATS} at most"));
    }
    let words: Vec<String> = std::iter::repeat_n(call.arguments.clone(), times)
        .flatten()
        .collect();
    let is_literal: bool = call.flags.has('l');
    if !place.session().is_callers() {
        return PaneConnection::at(&place)?.send(keys::plan_keys(&words, is_literal)?, false);
    }
    let is_for_all: bool = options::set_value_of(SYNCHRONIZE_PANES, &place) == Some("on");
    for pane in if is_for_all {
        place.panes()
    } else {
        vec![place]
    } {
        let typed: String = keys::typed_by(&words, is_literal, &modes_at(&pane)?);
        PaneConnection::at(&pane)?.send(keys::plan_raw(&typed), false)?;
    }
    Ok(())
}

/// Those that decide what keys and pastes send, if the caller may read the pane.
fn modes_at(place: &Place) -> Result<Modes> {
    let mut modes = Modes::default();
    if let Some(screen) = place.pane()?.screen {
        modes
            .set
            .set(Mode::APP_CURSOR, screen.has_application_cursor);
        modes.set.set(Mode::PASTE, screen.takes_pastes);
    }
    Ok(modes)
}

pub fn pipe_pane(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let format: Option<&str> = call.argument(0).filter(|line| !line.is_empty());
    let line: Option<String> = format
        .map(|format| variables::expand_plainly(format, &place))
        .transpose()?;
    client.run_in_pane(
        &place,
        Command::Pipe(Piping {
            line,
            toggles: call.flags.has('o'),
        }),
    )
}

pub fn paste_buffer(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let buffer = Buffers::of(client.server())?.find(call.flags.value('b'))?;
    let text = String::from_utf8(buffer.read()?).map_err(|_| "the buffer is not UTF-8 text")?;
    let is_bracketed = call.flags.has('p');
    let modes: Modes = modes_at(&place)?;
    let steps: Result<Vec<Step>> = if place.session().is_callers() {
        let modes: Modes = if is_bracketed {
            modes
        } else {
            Modes::default()
        };
        Ok(keys::plan_raw(&String::from_utf8_lossy(&encode::paste(
            text.replace('\n', "\r").as_bytes(),
            &modes,
        ))))
    } else {
        keys::plan_paste(&text, is_bracketed, modes.has(Mode::PASTE))
    };
    let sent = steps.and_then(|steps| PaneConnection::at(&place)?.send(steps, is_bracketed));
    sent.inspect_err(|why| {
        // Editors' plugins drop tmux's errors, and the person would wait for the text.
        let _ = client.run_in_pane(
            &place,
            Command::Message {
                text: vec![why.clone()],
            },
        );
    })?;

    if call.flags.has('d') {
        buffer.delete()?;
    }
    Ok(())
}

pub fn capture_pane(client: &Client, call: &Call) -> Result<()> {
    let (span, is_styled) = (Span::of(&call.flags)?, call.flags.has('e'));
    let place = client.find(call.target(), Level::Pane)?;
    let mut terminal = PaneConnection::at(&place)?;
    let screen = terminal.read(None, is_styled)?;
    let history = match span.rows_of_history() {
        0 => None,
        rows => Some(terminal.read(Some(rows.saturating_add(screen.rows.into())), is_styled)?),
    };
    let history = history
        .as_ref()
        .map(|read| match read.text.split_once('\n') {
            Some((_cut_line, rest)) if read.truncated => rest,
            _ => &read.text,
        });
    let captured = span.capture(
        &screen.text,
        history,
        Size::new(screen.columns, screen.rows),
    );
    if !call.flags.has('p') {
        let finder = if place.session().is_callers() {
            Finder::Caller
        } else {
            Finder::Anyone
        };
        return Buffers::of(client.server())?.store(
            call.flags.value('b'),
            captured.as_bytes(),
            finder,
        );
    }
    let _ = io::stdout().write_all(captured.as_bytes());
    Ok(())
}
