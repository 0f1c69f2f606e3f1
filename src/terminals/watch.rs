//! What a terminal has done since some moment: whether that ends a wait, and what it printed.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::digest::{Parts, Source};
use super::{Enter, Form, Given, Rigor, Terminal};
use crate::geometry::Position;
use crate::guard::{Author, Disclosure, Fingerprint, Moment, Waiting};
use crate::protocol::results::Ended;
use crate::term::{Prompt, Reading};

const INPUT_QUIET: Duration = Duration::from_millis(500);
/// How often a quiet job is looked at again, since it can start reading without printing.
const JOB_POLL: Duration = Duration::from_millis(100);
const SHELL_POLL: Duration = Duration::from_millis(2);

pub enum Progress {
    Ended(Ended),
    /// Look again at this time, or when the terminal changes.
    Goes(Option<Instant>),
}

/// How the command that a wait is about has ended.
#[derive(Default)]
pub struct Verdict {
    pub command: Option<u64>,
    pub exit_code: Option<i32>,
    /// The shell ran nothing, and came back with a complaint.
    pub is_rejected: bool,
}

impl Verdict {
    pub fn is_failure(&self) -> bool {
        self.is_rejected || self.exit_code.is_some_and(|code| code != 0)
    }
}

pub struct Watch {
    watcher: Author,
    since: Moment,
    /// The Enter that was pressed at that moment.
    enter: Option<Enter>,
    /// What the watcher has been given since, in which no pattern is looked for.
    given: Option<Given>,
}

impl Watch {
    pub fn from_read(watcher: Author, since: Moment) -> Self {
        Self {
            watcher,
            since,
            enter: None,
            given: None,
        }
    }

    pub fn from_enter(enter: &Enter) -> Self {
        Self {
            watcher: enter.author.clone(),
            since: enter.moment.clone(),
            enter: Some(enter.clone()),
            given: None,
        }
    }

    pub fn past(self, given: Option<&Given>) -> Self {
        let is_later = |given: &&Given| {
            let (then, now) = (self.since.counts, given.moment.counts);
            now.inputs() >= then.inputs() + u64::from(self.enter.is_some())
                && now.outputs >= then.outputs
        };
        let given = given.filter(is_later).cloned();
        Self { given, ..self }
    }

    /// If a line was entered where the read was taken, what is new starts after that Enter.
    pub fn skip_echo(&mut self, terminal: &Terminal) {
        let inputs = |moment: &Moment| moment.counts.inputs();
        let since = &self.since;
        let next = terminal
            .enters()
            .find(|enter| inputs(&enter.moment) >= inputs(since));
        let is_on_that_line = |enter: &&Enter| {
            enter.moment.position.line == since.position.line
                && enter.moment.counts.outputs >= since.counts.outputs
        };
        if let Some(enter) = next.filter(is_on_that_line)
            && self.enter.is_none()
            && since.counts.outputs > 0
        {
            self.since = enter.moment.clone();
            self.enter = Some(enter.clone());
        }
    }

    /// The marked command that the watcher's own Enter started, or answered a question of.
    fn own_serial(&self) -> Option<u64> {
        self.enter
            .as_ref()
            .filter(|enter| enter.author == self.watcher)?
            .command
    }

    fn own_prompt<'a>(&self, terminal: &'a Terminal) -> Option<&'a Prompt> {
        terminal.term().marks.get(self.own_serial()?)
    }

    /// Whether the watcher's command has ended, and its shell has got as far as the next prompt.
    pub fn is_command_over(&self, terminal: &Terminal) -> bool {
        let marks = &terminal.term().marks;
        let Some(serial) = self.own_serial() else {
            return false;
        };
        let Some(end) = marks
            .get(serial)
            .map_or(Some(Position::default()), |prompt| prompt.end)
        else {
            return false;
        };
        marks.after(serial).any(|next| {
            next.start >= end && !next.is_abandoned && next.input.is_some()
                || next.start > end && next.end.is_some()
        })
    }

    /// How a wait with no pattern and no quiet time stands.
    pub fn progress(&self, terminal: &mut Terminal, now: Instant) -> Progress {
        if self.is_command_over(terminal) {
            return Progress::Ended(Ended::Prompt);
        }
        let quiet_at = terminal.last_activity() + INPUT_QUIET;
        if terminal.at_prompt() && !terminal.has_unread_input() {
            // A shell that is not reading may have just taken a line that was typed ahead.
            let is_reading = terminal.evidence(Rigor::Quick).known.job.waiting != Waiting::No;
            return if is_reading || now >= quiet_at {
                Progress::Ended(Ended::Prompt)
            } else {
                Progress::Goes(Some(now + SHELL_POLL))
            };
        }
        let quiet_at = terminal.turn_settles_at().unwrap_or(quiet_at);
        if now < quiet_at {
            return Progress::Goes(Some(quiet_at));
        }
        let evidence = terminal.evidence(Rigor::Quick);
        // Behind a slow relay, the prompt at which Enter was pressed may still be there.
        let is_old_line = self.enter.is_some()
            && !evidence.known.setting.alternate
            && terminal.term().position() == self.since.position;
        if evidence.awaits_answer() && !(is_old_line && evidence.known.is_unseen()) {
            return Progress::Ended(Ended::Input);
        }
        Progress::Goes(Some(now + JOB_POLL))
    }

    pub fn verdict(&self, terminal: &Terminal) -> Verdict {
        let marks = &terminal.term().marks;
        let last_ended = || {
            let before_prompt = marks.waiting().and_then(|waiting| {
                marks
                    .all()
                    .rfind(|prompt| prompt.serial < waiting.serial && !prompt.is_abandoned)
            });
            before_prompt.filter(|prompt| {
                prompt.serial >= self.since.prompt || prompt.end >= Some(self.since.position)
            })
        };
        let prompt = if self.own_serial().is_some() {
            self.own_prompt(terminal)
        } else {
            last_ended()
        };
        let mut verdict = Verdict {
            command: prompt
                .filter(|prompt| terminal.command(prompt.serial).is_some())
                .map(|prompt| prompt.serial),
            exit_code: prompt.and_then(|prompt| prompt.exit_code),
            is_rejected: prompt.is_some_and(|prompt| self.was_refused(prompt, terminal)),
        };
        if let Some(exit) = terminal.exit()
            && prompt.is_none_or(|prompt| prompt.end.is_none())
        {
            verdict.exit_code = exit.code;
        }
        verdict
    }

    /// An empty line or a comment runs nothing either, but prints nothing.
    fn was_refused(&self, prompt: &Prompt, terminal: &Terminal) -> bool {
        let Some(end) = prompt
            .end
            .filter(|_| prompt.output.is_none() && prompt.entered && !prompt.is_abandoned)
        else {
            return false;
        };
        let said = terminal.term().transcript().between(
            self.since.position,
            end,
            Reading::WHOLE.at_most(256),
        );
        self.enter.is_some() && !said.text.trim().is_empty() && prompt.exit_code != Some(0)
    }

    /// Cuts off the prompt at which the line was entered, where no marks tell it. A REPL shows it again.
    pub fn cut_prompt(&self, output: &mut String) {
        let enter = self.enter.as_ref().filter(|_| !self.since.at_prompt);
        let (rest, last) = output.rsplit_once('\n').unwrap_or(("", output));
        if enter.is_some_and(|enter| enter.prompt == last) {
            output.truncate(rest.len());
        }
    }

    /// Where what is new starts. There is nothing while the cursor is still on a line being typed.
    fn start(&self, terminal: &Terminal, is_drafting: bool) -> Option<Position> {
        let since = &self.since;
        let entered_at = terminal
            .term()
            .marks
            .get(since.prompt)
            .filter(|_| since.at_prompt && self.enter.is_some());
        match entered_at {
            Some(prompt) => prompt.output.or(Some(since.position)),
            None if self.enter.is_none()
                && is_drafting
                && terminal.term().position().line == since.position.line =>
            {
                None
            }
            None => Some(since.position),
        }
    }

    fn parts(&self, terminal: &Terminal, ranges: Vec<Range<Position>>) -> Parts {
        let mut parts = Parts::new(terminal.term().transcript(), ranges);
        let starts_at_cursor = parts
            .ranges
            .first()
            .is_some_and(|first| first.start == self.since.position);
        if starts_at_cursor && !parts.include_redrawn(&self.since) {
            parts.echo = self.enter.as_ref().map(|enter| enter.unechoed.clone());
        }
        parts
    }

    /// What a pattern is looked for in: all from `not_before` on that the watcher has neither been
    /// given nor typed. `draft` is an agent's text on the line.
    pub fn searched(
        &self,
        terminal: &Terminal,
        not_before: Position,
        draft: Option<&str>,
        disclosure: Disclosure,
    ) -> Source {
        let later = self
            .given
            .as_ref()
            .map(|given| Self::from_read(self.watcher.clone(), given.moment.clone()));
        let (watch, term) = (later.as_ref().unwrap_or(self), terminal.term());
        let mut source = watch.everything(
            terminal,
            not_before,
            draft.is_some(),
            disclosure,
            Form::plain(usize::MAX),
        );
        source.leave_out(self.given.as_ref().map_or(&[], |given| &given.screen));
        let entered = watch.enter.as_ref().map(|enter| enter.typed.as_str());
        let is_redrawn = |above: &Fingerprint| term.transcript().first_redrawn(above).is_some();
        if let Some(typed) = draft.or(entered).filter(|typed| !typed.is_empty())
            && (term.is_alternate() || watch.since.above.as_ref().is_some_and(is_redrawn))
        {
            source.pass_over(typed);
        }
        source
    }

    /// All that is new from `not_before` on, prompts and all.
    fn everything(
        &self,
        terminal: &Terminal,
        not_before: Position,
        is_drafting: bool,
        disclosure: Disclosure,
        form: Form,
    ) -> Source {
        let reading = terminal.reading(disclosure, form);
        if terminal.term().is_alternate() {
            return Source::screen(terminal.term(), reading);
        }
        // Until the command starts, what is there may be only the rest of its echo.
        let is_starting = self.since.at_prompt
            && self.enter.is_some()
            && terminal
                .term()
                .marks
                .waiting()
                .is_some_and(|prompt| prompt.serial == self.since.prompt);
        let start = self.start(terminal, is_drafting).filter(|_| !is_starting);
        let ranges = start.map(|start| start.max(not_before)..Position::END);
        Source::parts(self.parts(terminal, Vec::from_iter(ranges)), reading)
    }

    /// What the watcher's command printed, if the wait is about one.
    pub fn own_output(
        &self,
        terminal: &Terminal,
        disclosure: Disclosure,
        form: Form,
    ) -> Option<Source> {
        let reading = terminal.reading(disclosure, form);
        let (prompt, marks) = (self.own_prompt(terminal)?, &terminal.term().marks);
        if terminal.term().is_alternate() && prompt.end.is_none() {
            return Some(Source::screen(terminal.term(), reading));
        }
        // A shell that it started has prompts and commands of its own.
        let nested = marks
            .after(prompt.serial.max(self.since.prompt))
            .next()
            .map(|nested| nested.start);
        let end = prompt
            .end
            .into_iter()
            .chain(nested)
            .min()
            .unwrap_or(Position::END);
        let start = self.start(terminal, false)?;
        let ranges = terminal.without_echoes(prompt.serial, start, end);
        Some(Source::parts(self.parts(terminal, ranges), reading))
    }

    /// All that is new, less each marked prompt and the command typed at it.
    pub fn output(
        &self,
        terminal: &Terminal,
        is_drafting: bool,
        disclosure: Disclosure,
        form: Form,
    ) -> Source {
        let (term, marks) = (terminal.term(), &terminal.term().marks);
        let Some(start) = self
            .start(terminal, is_drafting)
            .filter(|_| !term.is_alternate())
        else {
            return self.everything(terminal, Position::default(), is_drafting, disclosure, form);
        };
        let (mut ranges, mut from) = (Vec::new(), start);
        for prompt in marks.after(self.since.prompt) {
            let previous_end = marks
                .get(prompt.serial - 1)
                .and_then(|previous| previous.end);
            ranges.push(
                from..previous_end
                    .unwrap_or(prompt.start)
                    .min(prompt.start)
                    .max(from),
            );
            // What a background job prints at an idle prompt is output too.
            let is_idle = !is_drafting && !prompt.entered;
            let resumes = prompt
                .input
                .filter(|input| is_idle && term.position() > *input);
            from = prompt
                .output
                .or(prompt.end)
                .or(resumes)
                .unwrap_or(Position::END);
        }
        ranges.push(from..Position::END);
        let parts = Parts {
            are_apart: true,
            ..self.parts(terminal, ranges)
        };
        Source::parts(parts, terminal.reading(disclosure, form))
    }
}
