//! What a terminal is doing, from the kernel and from its screen.

use super::Terminal;
use crate::guard::{self, Counts, Evidence, Look, Moment, Screen, Setting, Waiting};
use crate::sys::{self, Pid, Process};
use crate::term::{Mode, Prompt};
use crate::text;

/// Text this far to the right of the cursor is a right-hand prompt, not input.
const RIGHT_PROMPT_GAP: &str = "    ";

impl Terminal {
    pub fn setting(&self) -> Setting {
        let (job, mode) = self
            .pty()
            .map(|pty| (pty.job(), pty.line_mode()))
            .unwrap_or_default();
        let marks = &self.term.marks;
        let running = marks.last().filter(|_| marks.is_running());
        Setting {
            job,
            command: running.map(|prompt| prompt.serial),
            canonical: mode.canonical,
            echo: mode.echo,
            paste: self.term.modes().has(Mode::PASTE),
        }
    }

    fn members(&self, job: Pid) -> Vec<Pid> {
        self.child()
            .map(|child| sys::job_members(child, job))
            .unwrap_or_default()
    }

    fn waiting(&self, job: Pid) -> Waiting {
        let Some(pty) = self.pty() else {
            return Waiting::No;
        };
        match sys::job_waits(&self.members(job), pty.device) {
            Some(true) => Waiting::Yes,
            Some(false) => Waiting::No,
            None => Waiting::Unknown,
        }
    }

    pub fn awaits_input(&self) -> bool {
        let setting = self.setting();
        match self.waiting(setting.job) {
            Waiting::Unknown => {
                !setting.canonical || !setting.echo || self.term.cursor().column > 0
            }
            waiting => waiting == Waiting::Yes,
        }
    }

    /// Whether the program could read input now, or some is still on its way.
    pub fn has_unread_input(&self) -> bool {
        self.outbox.backlog() > 0 || self.pty().is_some_and(|pty| pty.unread() > 0)
    }

    /// All that the guard judges by, as far as the terminal alone can tell.
    pub fn evidence(&mut self) -> Evidence {
        let first = self.setting();
        let waiting = if first.canonical {
            self.waiting(first.job)
        } else {
            Waiting::Unknown
        };
        let is_relay =
            |pid: Pid| Process::find(pid).is_none_or(|process| guard::is_relay(&process.name));
        let relayed = first.paste
            && self.term.is_alternate()
            && self.members(first.job).into_iter().any(is_relay);
        let unread = self.has_unread_input();
        let look = self.look();
        // Looking into the job takes time, and what was learned holds only if it is still the same job.
        let is_same_job = look.setting.has_job_and_mode_of(&first);
        Evidence {
            look,
            waiting: if is_same_job {
                waiting
            } else {
                Waiting::Unknown
            },
            stopped: self.reader.is_stopped() || self.pty.is_none(),
            relayed,
            unread,
            backlog: self.outbox.backlog() > 0,
            mid_update: self.term.open_update().is_some(),
            is_echoed: false,
            person_is_typing: false,
            slept: false,
        }
    }

    pub fn look(&mut self) -> Look {
        let (setting, line, cursor) = (
            self.setting(),
            self.term.cursor_line(),
            self.term.position(),
        );
        let nothing_after = line.after.is_empty() || line.after.starts_with(RIGHT_PROMPT_GAP);
        let prompt = self.shown_prompt(setting.job);
        let input = prompt.and_then(|prompt| prompt.input);
        let at_prompt = prompt.is_some_and(|prompt| !prompt.entered);
        let has_text_at_prompt = input.is_some_and(|input| {
            at_prompt
                && cursor.line == input.line
                && cursor > input
                && !self.term.read_between(input, cursor, 16).text.is_empty()
        });
        let screen = Screen {
            text: line.before + &line.after,
            cursor: (cursor, self.term.cursor()),
            at_prompt,
            prompt_is_empty: input.map(|input| nothing_after && cursor == input),
            has_text_at_prompt,
            marks: self.term.marks.counts(),
        };
        Look { setting, screen }
    }

    /// The marked prompt that is on the screen with the shell in the foreground.
    fn shown_prompt(&self, job: Pid) -> Option<Prompt> {
        let marks = &self.term.marks;
        let is_foreground = !marks.are_own() || self.child() == Some(job);
        marks
            .waiting()
            .copied()
            .filter(|_| self.pty.is_some() && is_foreground)
    }

    /// Whether a marked shell waits for a command, with none entered yet.
    pub fn at_prompt(&self) -> bool {
        let prompt = self.pty().and_then(|pty| self.shown_prompt(pty.job()));
        prompt.is_some_and(|prompt| !prompt.entered)
    }

    pub fn moment(&mut self, counts: Counts, setting: Setting) -> Moment {
        Moment {
            counts,
            position: self.term.position(),
            prompt: self.term.marks.last().map_or(0, |prompt| prompt.serial),
            at_prompt: self.shown_prompt(setting.job).is_some(),
        }
    }

    /// The name of the foreground job's first process.
    pub fn foreground(&self) -> Option<String> {
        let job = self.pty()?.job();
        let any_member = || self.members(job).into_iter().find_map(Process::find);
        let process = Process::find(job).or_else(any_member)?;
        Some(text::label(&process.name))
    }
}
