//! Where shells' prompts, commands and their output lie, from their OSC 133 marks.
//!
//! The terminal's own shell is believed at once. The marks of a shell that it started, here or at
//! the far end of a relay, wait until the caller has seen that shell or the relay in the foreground.
//! Any other marks count only until one of keyward's scripts has been heard.

mod stored;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Term;
use super::osc::{percent_decoded, value_of};
use super::state::format;
use crate::geometry::Position;

const KEPT: usize = 2000;
const MAX_UNVOUCHED: usize = 64;
const MAX_LINE_BYTES: usize = 16 << 10;

/// What a shell said as a command started.
#[derive(Debug)]
pub struct Announcement {
    pub line: Option<String>,
    pub folder: Option<String>,
}

enum Mark {
    Prompt,
    /// With what stands before it on its line.
    Input(String),
    Output(Arc<Announcement>),
    Finished(Option<i32>),
}

/// Whose marks they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Sender {
    /// The shell's process id on its own machine, if it is one with keyward's script.
    shell: Option<i32>,
    /// The process here that must be in the foreground for its prompt to count.
    holder: Option<i32>,
}

/// One prompt, and the command that was run from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "format::Prompt", from = "format::Prompt")]
pub struct Prompt {
    /// Counts prompts from 1. A redrawn prompt keeps its number.
    pub serial: u64,
    pub start: Position,
    /// Where typed text begins.
    pub input: Option<Position>,
    /// Enter was pressed here, and no Ctrl-C since.
    pub entered: bool,
    pub output: Option<Position>,
    pub announcement: Option<Arc<Announcement>>,
    pub end: Option<Position>,
    pub exit_code: Option<i32>,
    /// The shell's status afterwards. If no command started, it may be an older one's.
    pub status: Option<i32>,
    /// An outer shell ended it, so its own shell has gone.
    pub is_abandoned: bool,
    /// It was there while the terminal was private.
    pub was_private: bool,
    /// Where the output starts, if the shell may not say so in time.
    presumed_output: Option<Position>,
    sender: Sender,
}

impl Prompt {
    fn is_open(&self) -> bool {
        self.output.is_none() && self.end.is_none()
    }

    pub fn is_running(&self) -> bool {
        self.output.is_some() && self.end.is_none()
    }

    /// The shell, or the relay to it. `None` if it is some program's marks that name no sender.
    pub fn holder(&self) -> Option<i32> {
        self.sender.holder
    }

    /// A prompt lower down after an Enter is a new one, though the shell ran nothing and called no hook.
    fn is_left_behind(&self, at: Position) -> bool {
        self.entered && self.input.is_some_and(|input| at.line > input.line)
    }

    /// Ends it with the shell's `status`, which `has_changed` since the last prompt or has not.
    fn finish(&mut self, at: Position, status: Option<i32>, has_changed: bool) {
        self.end.get_or_insert(at);
        self.output = self.output.or(self.presumed_output);
        self.status = self.status.or(status);
        // With no command the status is the old one, unless a syntax error has changed it.
        if self.output.is_some() || self.entered && has_changed {
            self.exit_code = self.exit_code.or(status);
        }
    }

    fn abandon(&mut self, at: Position) {
        self.end.get_or_insert(at);
        self.is_abandoned = true;
    }
}

struct Unvouched {
    mark: Mark,
    at: Position,
    shell: i32,
}

#[derive(Default)]
pub struct Marks {
    prompts: VecDeque<Prompt>,
    own_shell: Option<i32>,
    has_heard_own: bool,
    /// One of keyward's scripts has been heard, so a theme's marks or a file's are ignored.
    is_scripted: bool,
    unvouched: VecDeque<Unvouched>,
    /// Counts the marks that have been taken.
    revision: u64,
    last_status: Option<i32>,
    /// What stands before the last prompt's input on its line.
    prompt_text: String,
    /// The last prompt's shell does not mark where input begins, and none has been typed yet.
    is_input_guessed: bool,
}

impl Marks {
    /// Names the terminal's own shell.
    pub fn expect_shell(&mut self, pid: i32) {
        self.own_shell = Some(pid);
    }

    /// Whether the terminal's own shell has been heard, through keyward's scripts.
    pub fn are_own(&self) -> bool {
        self.has_heard_own
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Takes or drops the nested shells' marks that have come. `holder_of` is given a shell's id and
    /// whether its last mark started a command, and names the process here that vouches for it.
    pub fn vouch(&mut self, mut holder_of: impl FnMut(i32, bool) -> Option<i32>) {
        let unvouched = std::mem::take(&mut self.unvouched);
        let has_started = unvouched
            .back()
            .is_some_and(|last| matches!(last.mark, Mark::Output(_)));
        let mut sender = Sender::default();
        for Unvouched { mark, at, shell } in unvouched {
            // A shell that was vouched for at its prompt starts a command, which may be over by now.
            let at_prompt = self.waiting().map(|prompt| prompt.sender);
            if let Some(known) = at_prompt.filter(|known| known.shell == Some(shell))
                && matches!(mark, Mark::Output(_))
            {
                self.record(mark, at, known);
                continue;
            }
            if sender.shell != Some(shell) {
                sender = Sender {
                    shell: Some(shell),
                    holder: holder_of(shell, has_started),
                };
            }
            if sender.holder.is_some() {
                self.record(mark, at, sender);
            }
        }
    }

    fn record(&mut self, mark: Mark, at: Position, sender: Sender) {
        self.revision += 1;
        if sender.shell.is_some() && !self.is_scripted {
            self.is_scripted = true;
            // Their numbers are not used again.
            self.abandon_from(0, at);
        }
        self.is_input_guessed = matches!(mark, Mark::Prompt) && !self.is_scripted;
        let own = self
            .prompts
            .iter()
            .rposition(|prompt| prompt.sender.shell == sender.shell && !prompt.is_abandoned);
        if let (Some(index), Mark::Prompt | Mark::Finished(_)) = (own, &mark) {
            self.abandon_from(index + 1, at);
        }
        let is_last = own.is_some_and(|index| index + 1 == self.prompts.len());
        match (mark, own.map(|index| &mut self.prompts[index])) {
            (Mark::Prompt, Some(own)) if is_last && own.is_open() && !own.is_left_behind(at) => {
                own.start = at
            }
            (Mark::Prompt, own) => {
                if let Some(own) = own {
                    own.end.get_or_insert(at);
                }
                self.push(at, sender);
            }
            (Mark::Input(text), Some(own)) if is_last && own.output.is_none() => {
                own.input = Some(at);
                self.prompt_text = text;
            }
            (Mark::Output(announcement), Some(own)) if is_last && own.output.is_none() => {
                own.output = own.presumed_output.or(Some(at));
                own.end = None;
                own.announcement = Some(announcement);
            }
            (Mark::Finished(status), own) => {
                let has_changed = status.is_some() && status != self.last_status;
                self.last_status = status.or(self.last_status);
                if let Some(own) = own {
                    own.finish(at, status, has_changed);
                }
            }
            _ => {}
        }
    }

    fn abandon_from(&mut self, index: usize, at: Position) {
        for prompt in self.prompts.range_mut(index..) {
            prompt.abandon(at);
        }
    }

    /// The last prompt, unless a command has started there or it has ended.
    fn open_mut(&mut self) -> Option<&mut Prompt> {
        self.prompts.back_mut().filter(|last| last.is_open())
    }

    fn push(&mut self, start: Position, sender: Sender) {
        let serial = self.last().map_or(1, |last| last.serial + 1);
        if self.prompts.len() == KEPT {
            self.prompts.pop_front();
        }
        self.prompts.push_back(Prompt {
            serial,
            start,
            sender,
            ..Prompt::default()
        });
    }

    pub fn set_entered(&mut self, entered: bool) {
        if let Some(last) = self.open_mut() {
            last.entered = entered;
        }
    }

    /// Takes the line that has just been entered to run, with its output from `at`.
    pub fn presume_output(&mut self, at: Position) {
        if let Some(last) = self.open_mut() {
            last.presumed_output = Some(at);
        }
    }

    /// Something has been typed, so what is printed from now on may be its echo.
    pub fn typing_began(&mut self) {
        self.is_input_guessed = false;
    }

    pub(super) fn prompt_text(&self) -> &str {
        &self.prompt_text
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Prompt> {
        self.prompts.iter()
    }

    /// Those with a greater serial, oldest first.
    pub fn after(&self, serial: u64) -> impl Iterator<Item = &Prompt> {
        let first = self
            .prompts
            .partition_point(|prompt| prompt.serial <= serial);
        self.prompts.range(first..)
    }

    pub fn get(&self, serial: u64) -> Option<&Prompt> {
        let index = serial.checked_sub(self.prompts.front()?.serial)?;
        self.prompts.get(usize::try_from(index).ok()?)
    }

    pub fn last(&self) -> Option<&Prompt> {
        self.prompts.back()
    }

    /// The prompt that a shell is waiting at.
    pub fn waiting(&self) -> Option<&Prompt> {
        self.last()
            .filter(|last| last.is_open() && last.input.is_some())
    }

    /// The command that the innermost shell is running.
    pub fn running(&self) -> Option<&Prompt> {
        self.last().filter(|last| last.is_running())
    }

    /// The last command that has ended.
    pub fn finished(&self) -> Option<&Prompt> {
        self.all()
            .rfind(|prompt| prompt.output.is_some() && prompt.end.is_some())
    }

    pub(super) fn forget_results(&mut self) {
        for prompt in &mut self.prompts {
            (prompt.exit_code, prompt.status, prompt.announcement) = (None, None, None);
            prompt.was_private = true;
        }
    }

    fn last_from(&self, sender: Sender) -> Option<&Prompt> {
        self.all()
            .rfind(|prompt| prompt.sender.shell == sender.shell)
    }
}

impl Term {
    pub(super) fn mark(&mut self, command: &str) {
        let option = |name: &str| value_of(command, ';', name);
        let shell = option("aid").and_then(|id| id.parse().ok());
        let is_own = shell.is_some() && shell == self.marks.own_shell;
        let nested = shell.filter(|_| !is_own && option("app") == Some("keyward"));
        if !is_own && nested.is_none() && self.marks.is_scripted {
            return;
        }
        let mut parts = command.split(';');
        let mark = match parts.next() {
            Some("A") if !matches!(option("k"), Some("s" | "c")) => Mark::Prompt,
            Some("B") => Mark::Input(self.text_before_cursor()),
            Some("C") => Mark::Output(Arc::new(Announcement {
                line: option("cmdline_url")
                    .filter(|line| line.len() <= MAX_LINE_BYTES)
                    .map(percent_decoded),
                folder: self.folder().map(str::to_owned),
            })),
            Some("D") => Mark::Finished(parts.next().and_then(|code| code.parse().ok())),
            _ => return,
        };
        if matches!(mark, Mark::Prompt | Mark::Finished(_)) {
            self.reports.end_job();
        }
        let Some(shell) = nested else {
            let shell = shell.filter(|_| is_own);
            return self.take_mark(
                mark,
                Sender {
                    shell,
                    holder: shell,
                },
            );
        };
        let at = self.position();
        if self.marks.unvouched.len() == MAX_UNVOUCHED {
            self.marks.unvouched.pop_front();
        }
        self.marks
            .unvouched
            .push_back(Unvouched { mark, at, shell });
    }

    fn take_mark(&mut self, mark: Mark, sender: Sender) {
        let last = self.marks.last_from(sender);
        let has_run = last.is_some_and(|last| last.output.is_some());
        if last.is_some_and(Prompt::is_running) && matches!(mark, Mark::Finished(_) | Mark::Prompt)
        {
            self.clean_up_after_command();
        }
        // A status past 128 means that a signal ended the program, which had no chance to tidy up.
        if has_run && matches!(mark, Mark::Finished(Some(129..))) {
            self.screen.soft_reset();
        }
        // Whatever sent these is no longer in the foreground.
        self.marks.unvouched.clear();
        self.marks.has_heard_own |= sender.shell.is_some();
        self.marks.record(mark, self.position(), sender);
    }

    /// Where a shell marks its prompt and not its input, takes the input to begin at the cursor.
    pub fn guess_input(&mut self) {
        if self.marks.is_input_guessed {
            let mark = Mark::Input(self.text_before_cursor());
            self.marks.record(mark, self.position(), Sender::default());
            self.marks.is_input_guessed = true;
        }
    }
}
