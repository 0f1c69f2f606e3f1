//! What a terminal has printed since some moment, and whether that ends a wait.

use std::sync::Arc;
use std::time::{Duration, Instant};

use regex::Regex;

use super::task::Task;
use crate::guard::{Guard, Moment};
use crate::protocol::results::Ended;
use crate::protocol::{DEFAULT_READ_BYTES, TerminalId};
use crate::term::{Excerpt, Position, Prompt, Reading};
use crate::terminals::{Enter, Rigor, Terminal};

const INPUT_QUIET: Duration = Duration::from_millis(500);
/// How often a quiet job is looked at again, since it can start reading without printing.
const JOB_POLL: Duration = Duration::from_millis(100);
/// Lines this far above the screen are searched again, for a pattern that spans lines.
const OVERLAP: u64 = 100;
/// How far back a match that takes in the blanks before the cursor may start.
const TAIL_BYTES: usize = 4096;

#[derive(Default)]
pub struct Goal {
    pub pattern: Option<Arc<Regex>>,
    pub quiet: Option<Duration>,
}

/// Where a wait starts, and the Enter that was pressed then, if any.
pub struct Since {
    pub moment: Moment,
    pub enter: Option<Enter>,
}

impl Since {
    pub fn of(enter: &Enter) -> Self {
        Self {
            moment: enter.moment,
            enter: Some(enter.clone()),
        }
    }
}

pub struct Watcher {
    since: Since,
    goal: Goal,
    began: Instant,
    is_drafting: bool,
    reading: Reading,
    /// The output counter at the last search, and the first line that the next one needs.
    searched: (Option<u64>, u64),
}

impl Watcher {
    pub fn new(since: Since, goal: Goal, reading: Reading, began: Instant) -> Self {
        Self {
            since,
            goal,
            began,
            is_drafting: false,
            reading,
            searched: (None, 0),
        }
    }

    /// Why to stop, or when to look again if nothing is printed.
    pub fn look(&self, terminal: &mut Terminal) -> Result<Ended, Option<Instant>> {
        let now = Instant::now();
        match (&self.goal.pattern, self.goal.quiet) {
            _ if terminal.exit().is_some() => Ok(Ended::Exited),
            (_, Some(quiet)) => match terminal.last_activity().max(self.began) + quiet {
                quiet_at if now >= quiet_at => Ok(Ended::Quiet),
                quiet_at => Err(Some(quiet_at)),
            },
            (Some(_), None) => Err(None),
            _ if terminal.at_prompt() && !terminal.has_unread_input() => Ok(Ended::Prompt),
            _ if now < terminal.last_activity() + INPUT_QUIET => {
                Err(Some(terminal.last_activity() + INPUT_QUIET))
            }
            _ if self.is_asked(terminal) => Ok(Ended::Input),
            _ => Err(Some(now + JOB_POLL)),
        }
    }

    fn is_asked(&self, terminal: &mut Terminal) -> bool {
        let requests = self.since.enter.as_ref().map(|enter| enter.paste_requests);
        let has_asked_again = requests != Some(terminal.paste_requests());
        terminal
            .evidence(Rigor::Quick)
            .awaits_answer(has_asked_again)
    }

    /// If a command was entered on the line of the read, its output starts after that Enter.
    fn skip_echo(&mut self, terminal: &Terminal) {
        let inputs = |moment: &Moment| moment.counts.person_inputs + moment.counts.agent_inputs;
        let next = terminal
            .enters()
            .find(|enter| inputs(&enter.moment) >= inputs(&self.since.moment));
        let same_line = |enter: &&Enter| {
            enter.moment.position.line == self.since.moment.position.line
                && enter.moment.counts.outputs >= self.since.moment.counts.outputs
        };
        if let Some(enter) = next
            .filter(same_line)
            .filter(|_| self.since.enter.is_none() && self.since.moment.counts.outputs > 0)
        {
            self.since = Since::of(enter);
        }
    }

    /// Where the output starts, or `None` while the cursor is still on the command.
    fn start(&self, terminal: &mut Terminal) -> Option<Position> {
        let since = &self.since;
        let command = terminal
            .term()
            .marks
            .get(since.moment.prompt)
            .filter(|_| since.moment.at_prompt && since.enter.is_some())
            .copied();
        match command {
            Some(command) => command
                .output
                .or(command.end.map(|_| since.moment.position)),
            None if since.enter.is_none()
                && self.is_drafting
                && terminal.term_mut().position().line == since.moment.position.line =>
            {
                None
            }
            None => Some(since.moment.position),
        }
    }

    fn text(
        &self,
        terminal: &mut Terminal,
        not_before: u64,
        end: Position,
        max_bytes: usize,
    ) -> Excerpt {
        if terminal.term_mut().is_alternate() {
            return terminal
                .term_mut()
                .read_screen(self.reading.at_most(max_bytes));
        }
        let Some(start) = self.start(terminal) else {
            return Excerpt::default();
        };
        let mut excerpt = terminal.term_mut().transcript().between(
            start.max(Position::start_of(not_before)),
            end,
            self.reading.at_most(max_bytes),
        );
        if let Some(enter) = self
            .since
            .enter
            .as_ref()
            .filter(|_| start == self.since.moment.position && not_before <= start.line)
        {
            let after_echo = excerpt.text.strip_prefix(enter.unechoed.trim_end());
            let rest = if enter.unechoed.starts_with(&excerpt.text) {
                ""
            } else {
                after_echo.unwrap_or(&excerpt.text)
            };
            excerpt.text = rest.strip_prefix('\n').unwrap_or(rest).to_owned();
        }
        excerpt
    }

    /// The text that has yet to be searched, with the blanks before the cursor, and its length without them.
    fn unsearched(&mut self, terminal: &mut Terminal, guard: &Guard) -> Option<(String, usize)> {
        self.skip_echo(terminal);
        let outputs = Some(guard.counts(terminal.id()).outputs);
        self.is_drafting = guard.author(terminal.id(), &terminal.look()).is_some();
        if self.goal.pattern.is_none() || self.searched.0 == outputs {
            return None;
        }
        let mut text = self
            .text(terminal, self.searched.1, Position::END, usize::MAX)
            .text;
        let (length, before) = (text.len(), terminal.term_mut().cursor_line().before);
        if length > 0 {
            text.push_str(if before.is_empty() {
                "\n"
            } else {
                &before[before.trim_end().len()..]
            });
        }
        let top = terminal.term_mut().position_of(Default::default()).line;
        self.searched = (
            outputs.filter(|_| terminal.term_mut().open_update().is_none()),
            top.saturating_sub(OVERLAP),
        );
        Some((text, length))
    }

    /// Searches all new text. Output that comes meanwhile is searched too, so none is left when it says no.
    pub async fn matches(&mut self, task: &Task, id: TerminalId, deadline: Instant) -> bool {
        while let Some(((text, length), pattern)) = task
            .shared
            .with(|server| self.unsearched(&mut server.terminals[id], &server.guard))
            .zip(self.goal.pattern.clone())
        {
            let search = move || {
                let tail = text.floor_char_boundary(length.saturating_sub(TAIL_BYTES));
                pattern.is_match(&text[..length]) || pattern.is_match_at(&text, tail)
            };
            let found = crate::server::aside::run(search).await;
            if found || task.call.check().is_err() || Instant::now() >= deadline {
                return found;
            }
        }
        false
    }

    /// What was printed, less each marked prompt and the command typed at it.
    fn output(&self, terminal: &mut Terminal) -> Excerpt {
        let (cursor, is_drafting) = (terminal.term_mut().position(), self.is_drafting);
        let marks = &terminal.term().marks;
        let gap = |prompt: &Prompt| {
            let from = marks
                .get(prompt.serial - 1)
                .and_then(|command| command.end)
                .unwrap_or(prompt.start);
            // What a background job prints at an idle prompt is output too.
            let resumes = prompt
                .input
                .filter(|input| cursor > *input && !is_drafting && !prompt.entered);
            (
                from,
                prompt
                    .output
                    .or(prompt.end)
                    .or(resumes)
                    .unwrap_or(Position::END),
            )
        };
        let later = marks.all().filter(|prompt| {
            prompt.serial > self.since.moment.prompt && !terminal.term().is_alternate()
        });
        let gaps: Vec<(Position, Position)> = later.map(gap).collect();
        let end_of = |index: usize| gaps.get(index).map_or(Position::END, |gap| gap.0);
        let mut output = self.text(terminal, 0, end_of(0), DEFAULT_READ_BYTES);
        for (index, (_, start)) in gaps.iter().enumerate() {
            let next =
                terminal
                    .term()
                    .transcript()
                    .between(*start, end_of(index + 1), self.reading);
            let joined = [output.text.as_str(), next.text.as_str()]
                .into_iter()
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join("\n");
            output.truncated |= next.truncated || joined.len() > DEFAULT_READ_BYTES;
            output.text = crate::text::tail(&joined, DEFAULT_READ_BYTES).to_owned();
        }
        output
    }

    pub fn result(
        &mut self,
        terminal: &mut Terminal,
        guard: &Guard,
        ended: Ended,
    ) -> (Excerpt, Option<i32>) {
        self.is_drafting = guard.author(terminal.id(), &terminal.look()).is_some();
        let marks = &terminal.term().marks;
        let previous = marks
            .waiting()
            .and_then(|prompt| marks.get(prompt.serial - 1))
            .copied();
        let finished = previous.filter(|command| command.serial >= self.since.moment.prompt);
        let exit_code = terminal
            .exit()
            .map_or(finished.and_then(|command| command.exit_code), |exit| {
                exit.code
            });
        let mut output = self.output(terminal);
        // A REPL's prompt has no marks, but it is the one that the command was typed at.
        if let Some(enter) = self
            .since
            .enter
            .as_ref()
            .filter(|enter| ended == Ended::Input && !enter.prompt.is_empty())
        {
            let (rest, last) = output.text.rsplit_once('\n').unwrap_or(("", &output.text));
            if last == enter.prompt {
                output.text = rest.to_owned();
            }
        }
        (output, exit_code)
    }
}
