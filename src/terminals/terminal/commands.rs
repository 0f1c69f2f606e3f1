//! The commands that marked shells have run, as records: whose each was, and where its output lies.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Terminal;
use crate::geometry::Position;
use crate::guard::{Author, Disclosure};
use crate::protocol::results;
use crate::sys::Exit;
use crate::term::{Prompt, Reading};

const KEPT: usize = 1000;
const MAX_LINE_BYTES: usize = 8192;
/// Of more commands than this in one slice of output, only the last are recorded.
const MAX_AT_ONCE: usize = 32;
const MAX_ECHOES: usize = 256;
const ERASE: char = '\x7f';

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// Its prompt's.
    pub serial: u64,
    pub(super) line: String,
    pub author: Author,
    folder: String,
    pub started_at: jiff::Timestamp,
    #[serde(with = "crate::age")]
    pub began: Instant,
    /// `None` while it runs.
    pub duration: Option<Duration>,
    pub exit_code: Option<i32>,
    /// Where the echo of what the person typed ahead lies in its output.
    echoes: Vec<Range<Position>>,
}

impl Command {
    /// As an agent is told of it.
    pub fn describe(&self, disclosure: Disclosure) -> results::Command {
        results::Command {
            command_id: self.serial.to_string(),
            line: disclosure.text(&self.line),
            author: self.author.to_string(),
            cwd: disclosure.text(&self.folder),
            started_at: format!("{:.3}", self.started_at),
            duration_ms: self.duration.map(|duration| duration.as_millis() as u64),
            exit_code: self.exit_code,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Commands {
    /// Oldest first.
    all: VecDeque<Command>,
    /// The serials of those that still run.
    running: Vec<u64>,
    /// The marks' revision, and the last serial, that the records go up to.
    revision: u64,
    last_serial: u64,
    /// The echo that the person's typing ahead is about to bring.
    expected_echo: String,
}

impl Commands {
    fn get_mut(&mut self, serial: u64) -> Option<&mut Command> {
        self.all
            .iter_mut()
            .rfind(|command| command.serial == serial)
    }
}

impl Terminal {
    /// Oldest first.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &Command> + ExactSizeIterator {
        self.commands.all.iter()
    }

    pub fn command(&self, serial: u64) -> Option<&Command> {
        self.commands().rfind(|command| command.serial == serial)
    }

    /// Puts all that it shows, has shown and has run out of every agent's reach.
    pub fn hide_from_agents(&mut self) {
        self.term.hide_from_agents();
        self.forget_status();
        self.commands.all.clear();
        self.commands.running.clear();
        self.resumes.clear();
    }

    /// The command that the terminal's own shell is running, and where it was typed. A line that
    /// was cut short would be another command.
    pub(super) fn typed_command(&self) -> Option<(&str, &str)> {
        let command: &Command = self.command(*self.commands.running.first()?)?;
        let line: &str = command.line.trim_end();
        (!line.is_empty() && line.len() < MAX_LINE_BYTES - char::MAX_LEN_UTF8)
            .then_some((line, &command.folder))
    }

    /// Brings the records up to date with the marks, and gives those that have just ended.
    pub(super) fn follow_marks(&mut self, now: Instant) -> Vec<Command> {
        let marks = &self.term.marks;
        if std::mem::replace(&mut self.commands.revision, marks.revision()) == marks.revision() {
            return Vec::new();
        }
        let started: Vec<&Prompt> = marks
            .after(self.commands.last_serial)
            .filter(|prompt| prompt.output.is_some())
            .collect();
        for prompt in &started[started.len().saturating_sub(MAX_AT_ONCE)..] {
            let command = self.record_of(prompt, now);
            if self.commands.all.len() == KEPT {
                self.commands.all.pop_front();
            }
            self.commands.last_serial = command.serial;
            self.commands.running.push(command.serial);
            self.commands.all.push_back(command);
        }
        let mut ended = Vec::new();
        for serial in std::mem::take(&mut self.commands.running) {
            let prompt = marks.get(serial);
            // The end of the output is marked a moment before the status is.
            let awaits_status = |prompt: &Prompt| {
                prompt.status.is_none()
                    && !prompt.is_abandoned
                    && marks
                        .last()
                        .is_some_and(|last| last.serial == serial || last.is_abandoned)
            };
            if prompt.is_some_and(|prompt| prompt.is_running() || awaits_status(prompt)) {
                self.commands.running.push(serial);
            } else if let Some(command) = self.commands.get_mut(serial) {
                command.duration = Some(now - command.began);
                command.exit_code = prompt.and_then(|prompt| prompt.exit_code);
                ended.push(command.clone());
            }
        }
        ended.reverse();
        ended
    }

    /// Ends and gives the commands that still run as the terminal's program exits, innermost first.
    pub fn end_commands(&mut self, exit: &Exit) -> Vec<Command> {
        let running = std::mem::take(&mut self.commands.running);
        let mut ended = Vec::new();
        for &serial in running.iter().rev() {
            if let Some(command) = self.commands.get_mut(serial) {
                command.duration = Some(command.began.elapsed());
                command.exit_code = exit.code.filter(|_| serial == running[0]);
                ended.push(command.clone());
            }
        }
        ended
    }

    fn record_of(&self, prompt: &Prompt, now: Instant) -> Command {
        let announced = prompt.announcement.as_deref();
        // The shell also announces what was typed in private, which the screen leaves out.
        let line = announced
            .filter(|_| !prompt.was_private)
            .and_then(|announced| announced.line.clone());
        let shown = || {
            let (from, to) = prompt.input.zip(prompt.output)?;
            Some(
                self.term
                    .transcript()
                    .between(from, to, Reading::WHOLE.at_most(MAX_LINE_BYTES))
                    .text,
            )
        };
        // A line that was typed ahead had its Enter before its prompt.
        let enter = self
            .enters()
            .rfind(|enter| enter.moment.prompt <= prompt.serial);
        let folder = announced.and_then(|announced| announced.folder.clone());
        Command {
            serial: prompt.serial,
            line: line
                .or_else(|| self.typed_at(prompt))
                .or_else(shown)
                .unwrap_or_default(),
            author: enter.map_or(Author::Person, |enter| enter.author.clone()),
            folder: folder.unwrap_or_else(|| self.folder().display().to_string()),
            started_at: jiff::Timestamp::now(),
            began: now,
            duration: None,
            exit_code: None,
            echoes: Vec::new(),
        }
    }

    /// The command at this prompt, if agents typed all of it. The screen would add bash's prompts for
    /// further lines, and readline redraws a line askew after output that did not end its own.
    fn typed_at(&self, prompt: &Prompt) -> Option<String> {
        let enters = self
            .enters()
            .filter(|enter| enter.moment.at_prompt && enter.moment.prompt == prompt.serial);
        let lines: Vec<&str> = enters.map(|enter| enter.typed.as_str()).collect();
        let is_known = !lines.is_empty() && !lines.contains(&"") && !prompt.was_private;
        is_known.then(|| lines.join("\n"))
    }

    /// The parts of `from..to` that are not the echo of typing ahead during this command.
    pub fn without_echoes(
        &self,
        serial: u64,
        mut from: Position,
        to: Position,
    ) -> Vec<Range<Position>> {
        let mut parts = Vec::new();
        for echo in self
            .command(serial)
            .into_iter()
            .flat_map(|command| &command.echoes)
        {
            if echo.start >= from && echo.end <= to {
                parts.push(from..echo.start);
                from = echo.end;
            }
        }
        parts.push(from..to);
        parts
    }

    /// The command that is running, if an agent started it.
    fn agents_command(&self) -> Option<&Command> {
        let command = self.command(self.term.marks.running()?.serial)?;
        (command.author != Author::Person).then_some(command)
    }

    pub fn runs_agents_command(&self) -> bool {
        self.agents_command().is_some()
    }

    /// Whether the cursor is still where the person's last typing ahead left it.
    pub fn is_typing_ahead(&self) -> bool {
        let last = self
            .agents_command()
            .and_then(|command| command.echoes.last());
        !self.commands.expected_echo.is_empty()
            || last.is_some_and(|echo| echo.end == self.term.position() && echo.end.column > 0)
    }

    /// The person has typed these bytes for a later reader, so their echo is no part of the output.
    pub fn expect_echo(&mut self, typed: &[u8]) {
        for c in String::from_utf8_lossy(typed).chars().take(MAX_LINE_BYTES) {
            match c {
                '\r' | '\n' => self.commands.expected_echo.push_str("\r\n"),
                ERASE => self.commands.expected_echo.push_str("\x08 \x08"),
                c if c.is_control() => return,
                c => self.commands.expected_echo.push(c),
            }
        }
    }

    /// Where in `output` the expected echo is. It is expected no further.
    pub(super) fn find_echo(&mut self, output: &str) -> Option<Range<usize>> {
        let expected = &mut self.commands.expected_echo;
        if !expected.is_empty() && expected.starts_with(output) {
            expected.drain(..output.len());
            return Some(0..output.len());
        }
        let expected = std::mem::take(expected);
        let start = output.find(&expected).filter(|_| !expected.is_empty())?;
        Some(start..start + expected.len())
    }

    pub(super) fn note_echo(&mut self, from: Position, to: Position) {
        let serial = self.term.marks.running().map_or(0, |prompt| prompt.serial);
        let Some(Command { echoes, .. }) = self.commands.get_mut(serial) else {
            return;
        };
        let has_room = echoes.len() < MAX_ECHOES;
        match echoes.last_mut() {
            Some(last) if last.end == from => last.end = to.max(last.start),
            _ if from < to && has_room => echoes.push(from..to),
            _ => {}
        }
    }
}
