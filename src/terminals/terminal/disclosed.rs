//! The only ways in which a terminal's text, title, command lines and status leave this folder.
//! Each takes the guard's `Disclosure`.

use std::ops::Range;
use std::time::Instant;

use super::{Terminal, Work};
use crate::geometry::Position;
use crate::guard::{Disclosure, Moment};
use crate::mask;
use crate::protocol::results::Highlight;
use crate::protocol::status::Status;
use crate::protocol::{Code, Error, Result};
use crate::term::{Excerpt, Follower, Line, NewText, Reading, Term};
use crate::terminals::digest::{Parts, Source};
use crate::workspace::command::Variable;

const MAX_SAVED_BYTES: usize = 8 << 20;

/// What a read is of.
pub enum Scope {
    Screen,
    Last(usize),
    Since(Moment),
    Command(String),
}

/// How text is wanted.
#[derive(Clone, Copy)]
pub struct Form {
    /// Past this, the start is cut off.
    pub max_bytes: usize,
    /// With SGR sequences.
    pub styled: bool,
}

impl Form {
    pub fn plain(max_bytes: usize) -> Self {
        Self {
            max_bytes,
            styled: false,
        }
    }
}

impl Terminal {
    fn checked(&self, disclosure: Disclosure) -> Disclosure {
        assert_eq!(
            disclosure.terminal(),
            self.id,
            "disclosed for another terminal"
        );
        disclosure
    }

    pub(in crate::terminals) fn reading(&self, disclosure: Disclosure, form: Form) -> Reading {
        let Form { max_bytes, styled } = form;
        Reading {
            max_bytes,
            styled,
            masks: self.checked(disclosure).masks(),
        }
    }

    /// The emulator itself, which only a window may have.
    pub fn emulator(&self, disclosure: Disclosure) -> Option<&Term> {
        self.checked(disclosure)
            .is_everything()
            .then_some(&self.term)
    }

    /// For a window: the rows that have changed since the last Enter, and the cursor's.
    pub fn new_rows(&self, disclosure: Disclosure) -> Vec<(u16, Line)> {
        self.emulator(disclosure)
            .map_or(Vec::new(), |term| term.rows_unlike(&self.enters.rows))
    }

    pub fn title(&self, disclosure: Disclosure) -> String {
        self.checked(disclosure).text(self.term.title())
    }

    pub fn status(&self, disclosure: Disclosure) -> Option<Status> {
        Some(self.disclosed(self.current_status()?, disclosure))
    }

    pub(super) fn disclosed(&self, status: &Status, disclosure: Disclosure) -> Status {
        let shown = |text: &Option<String>| {
            text.as_ref()
                .map(|text| self.checked(disclosure).text(text))
        };
        Status {
            message: shown(&status.message),
            app: shown(&status.app),
            ..*status
        }
    }

    /// What it was given to do.
    pub fn work(&self, disclosure: Disclosure) -> Option<Work> {
        self.given_work()
            .map(|work| self.disclosed_work(work, disclosure))
    }

    /// How its program has asked to be resumed.
    pub fn resumption(&self, disclosure: Disclosure) -> Option<Work> {
        self.asked_work()
            .map(|work| self.disclosed_work(work, disclosure))
    }

    fn disclosed_work(&self, mut work: Work, disclosure: Disclosure) -> Work {
        if self.checked(disclosure).masks() {
            work.task = work.task.masked();
            work.folder = disclosure.words(&[work.folder.into()]).remove(0).into();
        }
        work
    }

    /// Gives the work of reading its last lines, for any thread to do.
    pub fn last_lines(
        &self,
        disclosure: Disclosure,
        count: usize,
    ) -> Box<dyn FnOnce() -> String + Send> {
        let transcript = self.term.transcript();
        let reading = self.reading(disclosure, Form::plain(MAX_SAVED_BYTES));
        Box::new(move || transcript.last(count, reading).text)
    }

    /// The variables that it was started with, besides the workspace's.
    pub fn variables(&self, disclosure: Disclosure) -> Vec<Variable> {
        let masks: bool = self.checked(disclosure).masks();
        let shown = |own: &Variable| if masks { own.masked() } else { own.clone() };
        self.variables.iter().map(shown).collect()
    }

    pub fn screen(&self, disclosure: Disclosure, form: Form) -> (Excerpt, Vec<Highlight>) {
        self.term
            .read_screen_with_highlights(self.reading(disclosure, form))
    }

    /// The suggestion after the cursor. It may finish a secret whose start is before it.
    pub fn ghost(&self, disclosure: Disclosure) -> Option<String> {
        let line = self.term.cursor_line();
        let has_secret = || {
            mask::find(&format!("{}{}", line.before, line.ghost))
                .last()
                .is_some_and(|secret| secret.end > line.before.len())
        };
        match line.ghost.as_str() {
            "" => None,
            _ if self.checked(disclosure).masks() && has_secret() => Some(mask::MASK.to_owned()),
            _ => Some(line.ghost),
        }
    }

    /// `None` for the screen as it is.
    pub fn source(
        &self,
        disclosure: Disclosure,
        scope: &Scope,
        form: Form,
    ) -> Result<Option<Source>> {
        let (term, reading) = (&self.term, self.reading(disclosure, form));
        let whole = |from: Position| Parts::new(term.transcript(), vec![from..Position::END]);
        let parts = match scope {
            Scope::Screen => return Ok(None),
            Scope::Since(_) if term.is_alternate() => {
                return Ok(Some(Source::screen(term, reading)));
            }
            Scope::Last(_) => whole(Position::default()),
            Scope::Since(moment) => {
                let mut parts = whole(moment.position);
                parts.include_redrawn(moment);
                parts
            }
            Scope::Command(command_id) => {
                let command = command_id
                    .parse()
                    .ok()
                    .and_then(|serial| self.command(serial));
                let prompt = command
                    .and_then(|command| term.marks.get(command.serial))
                    .ok_or_else(|| {
                        Error::new(
                            Code::InvalidRequest,
                            "this terminal has no such command, or no longer",
                        )
                        .resolve("List its commands, and use one of their ids.")
                    })?;
                let from = prompt.output.unwrap_or(prompt.start);
                let to = prompt.end.unwrap_or(Position::END);
                Parts::new(
                    term.transcript(),
                    self.without_echoes(prompt.serial, from, to),
                )
            }
        };
        Ok(Some(Source::parts(parts, reading)))
    }

    /// Gives the work of reading a part, for any thread to do. The person gets it as they see it.
    pub fn reader(
        &self,
        disclosure: Disclosure,
        part: Range<Position>,
    ) -> Box<dyn FnOnce() -> String + Send> {
        if let Some(document) = self.emulator(disclosure).map(Term::document) {
            return Box::new(move || document.copy(part.start, part.end));
        }
        let transcript = self.term.transcript();
        let reading = self.reading(disclosure, Form::plain(usize::MAX));
        Box::new(move || transcript.between(part.start, part.end, reading).text)
    }

    /// Makes a follower, or an `earlier` one, ready for the next output or rest.
    pub fn follow(&self, earlier: Option<Follower>, disclosure: Disclosure) -> Follower {
        let mut follower = earlier.unwrap_or_else(|| Follower::new(&self.term));
        follower.prepare(&self.term, self.checked(disclosure).masks());
        follower
    }

    pub fn finished_lines(&self, follower: &mut Follower, bytes: usize, now: Instant) -> NewText {
        follower.after_output(&self.term, bytes, now)
    }

    pub fn rested_text(&self, follower: &mut Follower) -> NewText {
        follower.rest(&self.term)
    }
}
