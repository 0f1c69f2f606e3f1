//! What a terminal is doing, from the kernel and from its screen.

use std::rc::Rc;
use std::time::Instant;

use super::Terminal;
use crate::guard::{self, Author, LineState, Snapshot, Stamp, Waiting};
use crate::protocol::AgentId;
use crate::sys::{self, Process};
use crate::term::{Mode, Position, Prompt, columns_of};
use crate::text;

/// Text this far to the right of the cursor is a right-hand prompt, not input.
const RIGHT_PROMPT_GAP: &str = "    ";

/// A point in a terminal's life that a later request can name.
#[derive(Clone, Default)]
pub struct Moment {
    pub stamp: Stamp,
    pub position: Position,
    /// The serial of the latest marked prompt, or 0, and whether the shell was waiting at it.
    pub prompt: u64,
    pub at_prompt: bool,
    pub enter: Option<Rc<Entered>>,
}

/// What was on the line at an Enter.
pub struct Entered {
    /// The prompt before the text, where no marks tell it.
    pub prompt: String,
    /// Text that had yet to be echoed.
    pub unechoed: String,
}

impl Terminal {
    pub fn stamp(&self) -> Stamp {
        let (job, mode) = self
            .pty()
            .map(|pty| (pty.job(), pty.line_mode()))
            .unwrap_or_default();
        let marks = &self.term.marks;
        let command = marks
            .last()
            .filter(|_| marks.is_running())
            .map(|prompt| prompt.serial);
        Stamp {
            job,
            command,
            canonical: mode.canonical,
            echo: mode.echo,
            paste: self.term.modes().has(Mode::PASTE),
            ..self.counts
        }
    }

    fn members(&self, job: sys::Pid) -> Vec<sys::Pid> {
        self.child()
            .map(|child| sys::job_members(child, job))
            .unwrap_or_default()
    }

    pub fn waiting(&self, job: sys::Pid) -> Waiting {
        match self.pty().map_or(Some(false), |pty| {
            sys::job_waits(&self.members(job), pty.device)
        }) {
            Some(true) => Waiting::Yes,
            Some(false) => Waiting::No,
            None => Waiting::Unknown,
        }
    }

    /// Looks at everything that the guard judges by, and clears a draft that has gone.
    pub fn snapshot(&mut self) -> Snapshot {
        let first = self.stamp();
        let waiting = if first.canonical {
            self.waiting(first.job)
        } else {
            Waiting::Unknown
        };
        let is_relay =
            |pid: sys::Pid| Process::find(pid).is_none_or(|process| guard::is_relay(&process.name));
        let relayed = first.paste
            && self.term.is_alternate()
            && self.members(first.job).into_iter().any(is_relay);
        let unread = self.outbox.backlog() > 0 || self.pty().is_some_and(|pty| pty.unread() > 0);
        let line = self.line_state(first, !unread);
        self.draft.review(&line);
        // Looking into the job takes time, and what was learned holds only if it is still the same job.
        let stamp = self.stamp();
        let waiting = if stamp.same_job_and_mode(&first) {
            waiting
        } else {
            Waiting::Unknown
        };
        let stopped = self.stopped || self.pty.is_none();
        Snapshot {
            stamp,
            waiting,
            stopped,
            relayed,
            unread,
            person_draft: self.author() == Some(Author::Person),
        }
    }

    /// The marked prompt that is on the screen with the shell in the foreground.
    fn shown_prompt(&self, job: sys::Pid) -> Option<Prompt> {
        let marks = &self.term.marks;
        marks
            .waiting()
            .copied()
            .filter(|_| self.pty.is_some() && (!marks.are_own() || self.child() == Some(job)))
    }

    /// Whether a marked shell waits for a command, with none entered yet.
    pub fn at_prompt(&self) -> bool {
        self.pty()
            .and_then(|pty| self.shown_prompt(pty.job()))
            .is_some_and(|prompt| !prompt.entered)
    }

    pub(super) fn line_state(&mut self, stamp: Stamp, input_read: bool) -> LineState {
        let line = self.term.cursor_line();
        let nothing_after = line.after.is_empty() || line.after.starts_with(RIGHT_PROMPT_GAP);
        let input = self.shown_prompt(stamp.job).and_then(|prompt| prompt.input);
        let prompt_is_empty = input.map(|input| nothing_after && self.term.position() == input);
        let (text, marks) = (line.before + &line.after, self.term.marks.counts());
        LineState {
            stamp,
            text,
            prompt_is_empty,
            marks,
            input_read,
            now: Instant::now(),
        }
    }

    /// Whose text is on the line. Text at a prompt that nobody was seen to type counts as the person's.
    pub fn author(&mut self) -> Option<Author> {
        self.draft.author().cloned().or_else(|| {
            let (input, cursor) = (self.term.marks.waiting()?.input?, self.term.position());
            let has_text = cursor.line == input.line && cursor > input && self.at_prompt();
            (has_text && !self.term.read_between(input, cursor, 16).text.is_empty())
                .then_some(Author::Person)
        })
    }

    /// Whether `agent` may type a new line: nothing is there, or the shell asks it to go on.
    pub fn is_clear_for(&mut self, agent: &AgentId) -> bool {
        self.author().is_none() || self.draft.awaits_more_from(agent)
    }

    pub fn moment(&mut self, stamp: Stamp) -> Moment {
        let (prompt, at_prompt) = (
            self.term.marks.last().map_or(0, |prompt| prompt.serial),
            self.shown_prompt(stamp.job).is_some(),
        );
        Moment {
            stamp,
            position: self.term.position(),
            prompt,
            at_prompt,
            enter: None,
        }
    }

    pub(super) fn enter_moment(&mut self, stamp: Stamp, unechoed: &str) -> Moment {
        let (mut moment, line) = (self.moment(stamp), self.term.cursor_line());
        moment.position.column += columns_of(&line.after);
        let typed = self.draft.agent_text().map_or("", |(_, text)| text);
        let prompt = line
            .before
            .strip_suffix(typed)
            .unwrap_or_default()
            .trim_end()
            .to_owned();
        Moment {
            enter: Some(Rc::new(Entered {
                prompt,
                unechoed: unechoed.to_owned(),
            })),
            ..moment
        }
    }

    /// The name of the foreground job's first process.
    pub fn foreground(&self) -> Option<String> {
        let job = self.pty()?.job();
        let process =
            Process::find(job).or_else(|| self.members(job).into_iter().find_map(Process::find))?;
        Some(text::label(&process.name))
    }

    /// Brings `program` and `folder` up to date, and says whether either changed.
    pub fn look_up_job(&mut self) -> bool {
        let Some(pty) = self.pty() else { return false };
        let real = sys::folder_of(pty.job()).or_else(|| sys::folder_of(pty.child));
        // The shell's own spelling keeps the links that the person went through.
        let reported = self.term.folder().map(std::path::PathBuf::from);
        let reported = reported.filter(|folder| {
            real.is_none() || self.term.marks.are_own() && folder.canonicalize().ok() == real
        });
        let found = (
            self.foreground().unwrap_or_else(|| self.program.clone()),
            reported.or(real).unwrap_or_else(|| self.folder.clone()),
        );
        let changed = (&found.0, &found.1) != (&self.program, &self.folder);
        (self.program, self.folder) = found;
        changed
    }
}
