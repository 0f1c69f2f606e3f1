//! Marks to and from their stored form.

use std::sync::Arc;

use super::{Announcement, KEPT, MAX_UNVOUCHED, Mark, Marks, Prompt, Sender, Unvouched};
use crate::term::state::{count, format, position};

impl From<&Marks> for format::Marks {
    fn from(marks: &Marks) -> Self {
        Self {
            prompts: marks.all().cloned().map(Into::into).collect(),
            own_shell: marks.own_shell,
            has_heard_own: marks.has_heard_own,
            is_scripted: marks.is_scripted,
            unvouched: marks.unvouched.iter().map(Into::into).collect(),
            revision: marks.revision,
            last_status: marks.last_status,
            prompt_text: marks.prompt_text.clone(),
            is_input_guessed: marks.is_input_guessed,
        }
    }
}

impl From<format::Marks> for Marks {
    fn from(stored: format::Marks) -> Self {
        let (prompts, unvouched) = (stored.prompts.into_iter(), stored.unvouched.into_iter());
        Self {
            prompts: prompts.take(KEPT).map(Into::into).collect(),
            own_shell: stored.own_shell,
            has_heard_own: stored.has_heard_own,
            is_scripted: stored.is_scripted,
            unvouched: unvouched.take(MAX_UNVOUCHED).map(Into::into).collect(),
            revision: count(stored.revision),
            last_status: stored.last_status,
            prompt_text: stored.prompt_text,
            is_input_guessed: stored.is_input_guessed,
        }
    }
}

impl From<Prompt> for format::Prompt {
    fn from(prompt: Prompt) -> Self {
        Self {
            serial: prompt.serial,
            start: prompt.start,
            input: prompt.input,
            entered: prompt.entered,
            output: prompt.output,
            announcement: prompt.announcement.as_deref().map(Into::into),
            end: prompt.end,
            exit_code: prompt.exit_code,
            status: prompt.status,
            is_abandoned: prompt.is_abandoned,
            was_private: prompt.was_private,
            presumed_output: prompt.presumed_output,
            shell: prompt.sender.shell,
            holder: prompt.sender.holder,
        }
    }
}

impl From<format::Prompt> for Prompt {
    fn from(stored: format::Prompt) -> Self {
        Self {
            serial: count(stored.serial),
            start: position(stored.start),
            input: stored.input.map(position),
            entered: stored.entered,
            output: stored.output.map(position),
            announcement: stored.announcement.map(announcement),
            end: stored.end.map(position),
            exit_code: stored.exit_code,
            status: stored.status,
            is_abandoned: stored.is_abandoned,
            was_private: stored.was_private,
            presumed_output: stored.presumed_output.map(position),
            sender: Sender {
                shell: stored.shell,
                holder: stored.holder,
            },
        }
    }
}

impl From<&Announcement> for format::Announcement {
    fn from(announcement: &Announcement) -> Self {
        Self {
            line: announcement.line.clone(),
            folder: announcement.folder.clone(),
        }
    }
}

fn announcement(format::Announcement { line, folder }: format::Announcement) -> Arc<Announcement> {
    Arc::new(Announcement { line, folder })
}

impl From<&Unvouched> for format::Unvouched {
    fn from(unvouched: &Unvouched) -> Self {
        let Unvouched { at, shell, .. } = *unvouched;
        let mark = match &unvouched.mark {
            Mark::Prompt => format::Mark::Prompt,
            Mark::Input(before) => format::Mark::Input {
                before: before.clone(),
            },
            Mark::Output(announcement) => format::Mark::Output(announcement.as_ref().into()),
            &Mark::Finished(status) => format::Mark::Finished { status },
        };
        Self { mark, at, shell }
    }
}

impl From<format::Unvouched> for Unvouched {
    fn from(stored: format::Unvouched) -> Self {
        let mark = match stored.mark {
            format::Mark::Prompt => Mark::Prompt,
            format::Mark::Input { before } => Mark::Input(before),
            format::Mark::Output(stored) => Mark::Output(announcement(stored)),
            format::Mark::Finished { status } => Mark::Finished(status),
        };
        Self {
            mark,
            at: position(stored.at),
            shell: stored.shell,
        }
    }
}
