//! What a terminal is doing, from the kernel and from its screen.

use super::Terminal;
use super::job::Rigor;
use crate::guard::{Counts, Evidence, Job, Known, Look, MarkedPrompt, Moment, Setting, Waiting};
use crate::sys::{self, Pid, Pty};
use crate::term::{Mode, Prompt};

impl Terminal {
    pub fn setting(&self) -> Setting {
        let (job, mode) = self
            .pty()
            .map(|pty| (pty.job(), pty.line_mode()))
            .unwrap_or_default();
        let running = self.term.marks.running();
        Setting {
            job,
            command: running.map(|prompt| prompt.serial),
            canonical: mode.canonical,
            echo: mode.echo,
            paste: self.term.modes().has(Mode::PASTE),
            alternate: self.term.is_alternate(),
            prompt: self.shown_prompt(job).map(|prompt| MarkedPrompt {
                serial: prompt.serial,
                entered: prompt.entered,
            }),
        }
    }

    /// Whether the program could read input now, or some is still on its way.
    pub fn has_unread_input(&self) -> bool {
        self.outbox.backlog() > 0 || self.pty().is_some_and(|pty| pty.unread() > 0)
    }

    /// Whether it is a shell that has marked no prompt and taken no line, so that whatever it runs
    /// comes from its startup files.
    pub fn is_starting_up(&self) -> bool {
        let is_shell: bool = self.has_scripts() || self.launched_as().is_empty();
        let has_taken_line: bool = self.enters().next().is_some() && !self.has_unread_input();
        is_shell && self.term.marks.last().is_none() && !has_taken_line
    }

    /// All that the guard judges by, as far as the terminal alone can tell.
    pub fn evidence(&mut self, rigor: Rigor) -> Evidence {
        let first = self.setting();
        // In this order, a job that has read its input and waits has also finished with it.
        let unread = self.has_unread_input();
        let job = self.look_into_job(first, rigor);
        let look = self.look();
        let asked_at_enter = self
            .enters()
            .next_back()
            .map_or(0, |enter| enter.paste_requests);
        let known = Known {
            // Looking into the job takes time, and what was learned holds only if it is the same job.
            job: if look.setting == first {
                job
            } else if look.setting.job != first.job {
                Job {
                    waiting: Waiting::No,
                    ..Job::default()
                }
            } else {
                Job::default()
            },
            setting: look.setting,
            stopped: self.pty().is_none_or(Pty::is_stopped),
            unread,
            backlog: self.outbox.backlog() > 0,
            mid_update: self.term.open_update().is_some(),
            report: self.own_report(),
            is_paste_new: self.paste_requests() > asked_at_enter,
            ..Known::default()
        };
        Evidence {
            known,
            screen: look.screen,
        }
    }

    pub fn look(&self) -> Look {
        let setting = self.setting();
        Look {
            setting,
            screen: self.term.survey(self.shown_prompt(setting.job)).into(),
        }
    }

    /// The marked prompt that is on the screen with its shell, or the relay to it, in the foreground.
    pub(super) fn shown_prompt(&self, job: Pid) -> Option<&Prompt> {
        let is_foreground = |holder: Pid| holder == job || sys::group_of(holder) == Some(job);
        let prompt = self.term.marks.waiting().filter(|_| self.pty.is_some())?;
        prompt.holder().is_none_or(is_foreground).then_some(prompt)
    }

    /// Whether a marked shell waits for a command, with none entered yet.
    pub fn at_prompt(&self) -> bool {
        let prompt = self.job().and_then(|job| self.shown_prompt(job));
        prompt.is_some_and(|prompt| !prompt.entered)
    }

    pub fn moment(&self, counts: Counts, setting: Setting) -> Moment {
        let at_prompt = setting.prompt.is_some();
        Moment {
            counts,
            position: self.term.position(),
            prompt: self.term.marks.last().map_or(0, |prompt| prompt.serial),
            at_prompt,
            above: (!at_prompt).then(|| self.term.fingerprint()),
        }
    }
}
