//! `terminal.wait`: what a terminal printed after some moment, and why the waiting ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};

use super::{input, read};
use crate::guard::Waiting;
use crate::protocol::results::{Ended, Wait, Waited};
use crate::protocol::{DEFAULT_READ_BYTES, Error, Result, TerminalId, params};
use crate::server::call::Call;
use crate::server::terminal::{Moment, Terminal};
use crate::term::{Excerpt, Position, Prompt};

const INPUT_QUIET: Duration = Duration::from_millis(500);
/// How often a quiet job is looked at again, since it can start reading without printing.
const JOB_POLL: Duration = Duration::from_millis(100);
/// The most that an answer is put off so that its read is of a terminal at rest.
const SETTLE_LIMIT: Duration = Duration::from_millis(150);
/// Lines this far above the screen are searched again, for a pattern that spans lines.
const OVERLAP: u64 = 100;
const MAX_PATTERN_BYTES: usize = 4096;
const CHEAP_PATTERN_BYTES: usize = 128;

#[derive(Default)]
pub struct Goal {
    pattern: Option<Arc<Regex>>,
    quiet: Option<Duration>,
}

pub async fn wait(call: &Call, params: params::Wait) -> Result<Wait> {
    let id = call.shared.with(|server| server.admit_reader(call, &params.session_id))?;
    let quiet = params.quiet_ms.map(|quiet| params::duration(Some(quiet))).transpose()?;
    let goal = Goal { pattern: params.pattern.as_deref().map(compile).transpose()?.map(Arc::new), quiet };
    let since = read::named_read(call, id, params.since.as_deref())?;
    let since = since.or_else(|| call.with_terminal(id, |terminal| terminal.reads.default_since(&call.agent)));
    let result = watch(call, id, since.unwrap_or_default(), goal, params::duration(params.timeout_ms)?).await;
    call.shared.with(|server| server.require_read(call, id)).map(|()| result)
}

fn compile(pattern: &str) -> Result<Regex> {
    let invalid = |why: String| {
        Error::malformed(-32602, &format!("the pattern cannot be used: {why}"))
            .resolve("Give a regular expression in Rust's syntax.")
    };
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!("it is over {MAX_PATTERN_BYTES} bytes")));
    }
    let built = RegexBuilder::new(pattern).multi_line(true).size_limit(2 << 20).build();
    built.map_err(|error| invalid(error.to_string().lines().last().unwrap_or_default().to_owned()))
}

pub async fn watch(call: &Call, id: TerminalId, since: Moment, goal: Goal, timeout: Duration) -> Wait {
    let began = Instant::now();
    let mut watcher = Watcher { since, goal, began, searched: (None, 0) };
    let may_read = || call.shared.look(|server| server.may_read(&call.agent, &server.terminals[&id]));
    let ended = loop {
        if watcher.matches(call, id, began + timeout).await && may_read() {
            break Ended::Pattern;
        }
        let look_again = match call.with_terminal(id, |terminal| watcher.look(terminal)) {
            _ if !may_read() => break Ended::Cancelled,
            Ok(ended) => break ended,
            Err(_) if began.elapsed() >= timeout => break Ended::Timeout,
            Err(time) => time.unwrap_or(began + timeout).min(began + timeout),
        };
        if call.next_change(id, Some(look_again)).await.is_err() {
            break Ended::Cancelled;
        }
    };
    // An owner needs no fresh read, but after a match it too would like the exit code that follows.
    let at_ease =
        call.with_terminal(id, |terminal| terminal.driver() == Some(&call.agent) && !terminal.term.marks.is_running());
    if matches!(ended, Ended::Prompt | Ended::Pattern) && !at_ease {
        let _ = input::settle(call, id, Instant::now() + SETTLE_LIMIT).await;
    }
    let read = read::screen(call, id).await;
    let (output, exit_code) = if may_read() {
        call.with_terminal(id, |terminal| watcher.result(terminal, ended))
    } else {
        Default::default()
    };
    Wait { waited: Waited { ended, exit_code, output: output.text, truncated: output.truncated }, read }
}

struct Watcher {
    since: Moment,
    goal: Goal,
    began: Instant,
    /// The output counter at the last search, and the first line that the next one needs.
    searched: (Option<u64>, u64),
}

impl Watcher {
    /// Why to stop, or when to look again if nothing is printed.
    fn look(&self, terminal: &mut Terminal) -> std::result::Result<Ended, Option<Instant>> {
        let now = Instant::now();
        match (&self.goal.pattern, self.goal.quiet) {
            _ if terminal.exit.is_some() => Ok(Ended::Exited),
            (_, Some(quiet)) => match terminal.last_activity.max(self.began) + quiet {
                quiet_at if now >= quiet_at => Ok(Ended::Quiet),
                quiet_at => Err(Some(quiet_at)),
            },
            (Some(_), None) => Err(None),
            _ if terminal.at_prompt() && terminal.pty().is_some_and(|pty| pty.unread() == 0) => Ok(Ended::Prompt),
            _ if now < terminal.last_activity + INPUT_QUIET => Err(Some(terminal.last_activity + INPUT_QUIET)),
            _ if terminal.awaits_input() => Ok(Ended::Input),
            _ => Err(Some(now + JOB_POLL)),
        }
    }

    /// If a command was entered on the line of the read, its output starts after that Enter.
    fn skip_echo(&mut self, terminal: &Terminal) {
        let inputs = |moment: &Moment| moment.stamp.person_inputs + moment.stamp.agent_inputs;
        let next = terminal.enters.iter().find(|enter| inputs(enter) >= inputs(&self.since));
        let same_line = |enter: &&Moment| {
            enter.position.line == self.since.position.line && enter.stamp.outputs >= self.since.stamp.outputs
        };
        if let Some(enter) =
            next.filter(same_line).filter(|_| self.since.enter.is_none() && self.since.stamp.outputs > 0)
        {
            self.since = enter.clone();
        }
    }

    /// Where the output starts, or `None` while the cursor is still on the command.
    fn start(&self, terminal: &mut Terminal) -> Option<Position> {
        let since = &self.since;
        let command =
            terminal.term.marks.get(since.prompt).filter(|_| since.at_prompt && since.enter.is_some()).copied();
        match command {
            Some(command) => command.output.or(command.end.map(|_| since.position)),
            None if since.enter.is_none()
                && terminal.draft.author().is_some()
                && terminal.term.position().line == since.position.line =>
            {
                None
            }
            None => Some(since.position),
        }
    }

    fn text(&self, terminal: &mut Terminal, not_before: u64, end: Position, max_bytes: usize) -> Excerpt {
        if terminal.term.is_alternate() {
            return terminal.term.read_screen(max_bytes);
        }
        let Some(start) = self.start(terminal) else { return Excerpt::default() };
        let mut excerpt = terminal.term.read_between(start.max(Position::start_of(not_before)), end, max_bytes);
        if let Some(enter) =
            self.since.enter.as_ref().filter(|_| start == self.since.position && not_before <= start.line)
        {
            let after_echo = excerpt.text.strip_prefix(enter.unechoed.trim_end());
            let rest = if enter.unechoed.starts_with(&excerpt.text) { "" } else { after_echo.unwrap_or(&excerpt.text) };
            excerpt.text = rest.strip_prefix('\n').unwrap_or(rest).to_owned();
        }
        excerpt
    }

    /// The text that has yet to be searched, with the blanks before the cursor, and its length without them.
    fn unsearched(&mut self, terminal: &mut Terminal) -> Option<(String, usize)> {
        self.skip_echo(terminal);
        let outputs = Some(terminal.counts.outputs);
        if self.goal.pattern.is_none() || self.searched.0 == outputs {
            return None;
        }
        let mut text = self.text(terminal, self.searched.1, Position::END, usize::MAX).text;
        let (length, before) = (text.len(), terminal.term.cursor_line().before);
        if length > 0 {
            text.push_str(if before.is_empty() { "\n" } else { &before[before.trim_end().len()..] });
        }
        let top = terminal.term.position_of(Default::default()).line;
        self.searched = (outputs.filter(|_| terminal.term.open_update().is_none()), top.saturating_sub(OVERLAP));
        Some((text, length))
    }

    /// Searches all new text. Output that comes meanwhile is searched too, so none is left when it says no.
    async fn matches(&mut self, call: &Call, id: TerminalId, deadline: Instant) -> bool {
        while let Some(((text, length), pattern)) =
            call.with_terminal(id, |terminal| self.unsearched(terminal)).zip(self.goal.pattern.clone())
        {
            // Counted repetition and long patterns can take microseconds for each byte, which the loop cannot spare.
            let is_cheap = pattern.as_str().len() <= CHEAP_PATTERN_BYTES && !pattern.as_str().contains('{');
            let search = move || {
                let tail = text.floor_char_boundary(length.saturating_sub(MAX_PATTERN_BYTES));
                pattern.is_match(&text[..length]) || pattern.is_match_at(&text, tail)
            };
            let found = if is_cheap { search() } else { tokio::task::spawn_blocking(search).await.unwrap_or(false) };
            if found || is_cheap || call.check().is_err() || Instant::now() >= deadline {
                return found;
            }
        }
        false
    }

    /// What was printed, less each marked prompt and the command typed at it.
    fn output(&self, terminal: &mut Terminal) -> Excerpt {
        let (cursor, is_drafting) = (terminal.term.position(), terminal.author().is_some());
        let marks = &terminal.term.marks;
        let gap = |prompt: &Prompt| {
            let from = marks.get(prompt.serial - 1).and_then(|command| command.end).unwrap_or(prompt.start);
            // What a background job prints at an idle prompt is output too.
            let resumes = prompt.input.filter(|input| cursor > *input && !is_drafting && !prompt.entered);
            (from, prompt.output.or(prompt.end).or(resumes).unwrap_or(Position::END))
        };
        let later = marks.all().filter(|prompt| prompt.serial > self.since.prompt && !terminal.term.is_alternate());
        let gaps: Vec<(Position, Position)> = later.map(gap).collect();
        let end_of = |index: usize| gaps.get(index).map_or(Position::END, |gap| gap.0);
        let mut output = self.text(terminal, 0, end_of(0), DEFAULT_READ_BYTES);
        for (index, (_, start)) in gaps.iter().enumerate() {
            output = output.followed_by(
                terminal.term.read_between(*start, end_of(index + 1), DEFAULT_READ_BYTES),
                DEFAULT_READ_BYTES,
            );
        }
        output
    }

    fn result(&self, terminal: &mut Terminal, ended: Ended) -> (Excerpt, Option<i32>) {
        let marks = &terminal.term.marks;
        let previous = marks.waiting().and_then(|prompt| marks.get(prompt.serial - 1)).copied();
        let finished = previous.filter(|command| command.serial >= self.since.prompt);
        let exit_code = terminal.exit.as_ref().map_or(finished.and_then(|command| command.exit_code), |exit| exit.code);
        let mut output = self.output(terminal);
        // A REPL's prompt has no marks, but it is the one that the command was typed at.
        if let Some(enter) = self.since.enter.as_ref().filter(|enter| ended == Ended::Input && !enter.prompt.is_empty())
        {
            let (rest, last) = output.text.rsplit_once('\n').unwrap_or(("", &output.text));
            if last == enter.prompt {
                output.text = rest.to_owned();
            }
        }
        (output, exit_code)
    }
}

impl Terminal {
    pub(super) fn awaits_input(&self) -> bool {
        let stamp = self.stamp();
        match self.waiting(stamp.job) {
            Waiting::Unknown => !stamp.canonical || !stamp.echo || self.term.cursor().column > 0,
            waiting => waiting == Waiting::Yes,
        }
    }
}
