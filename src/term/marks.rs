//! Where a shell's prompts, commands and their output lie, from its OSC 133 marks.

use std::collections::VecDeque;

use super::{Event, Term};
use crate::geometry::Position;

const KEPT: usize = 2000;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    Prompt,
    Input,
    Output,
    Finished(Option<i32>),
}

/// One prompt, and the command that was run from it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prompt {
    /// Counts prompts from 1. A redrawn prompt keeps its number.
    pub serial: u64,
    pub start: Position,
    /// Where typed text begins.
    pub input: Option<Position>,
    /// Enter was pressed here, and no Ctrl-C since.
    pub entered: bool,
    pub output: Option<Position>,
    pub end: Option<Position>,
    pub exit_code: Option<i32>,
}

impl Prompt {
    fn is_open(&self) -> bool {
        self.output.is_none() && self.end.is_none()
    }
}

#[derive(Default)]
pub struct Marks {
    prompts: VecDeque<Prompt>,
    /// The `aid=` option that keyward's own scripts send in this terminal.
    own_option: String,
    /// Once those scripts are heard, other marks (a theme's, a nested shell's, a file's) are ignored.
    own_only: bool,
    commands: u64,
    last_status: Option<i32>,
    /// What stands before the last prompt's input on its line.
    prompt_text: String,
    /// The last prompt's shell does not mark where input begins, and none has been typed yet.
    is_input_guessed: bool,
}

impl Marks {
    /// Names the process whose marks outrank all others.
    pub fn expect_shell(&mut self, pid: i32) {
        self.own_option = format!("aid={pid}");
    }

    /// Whether the marks come from the terminal's own shell, through keyward's scripts.
    pub fn are_own(&self) -> bool {
        self.own_only
    }

    pub(super) fn parse(&mut self, command: &str) -> Option<Mark> {
        let own =
            !self.own_option.is_empty() && command.split(';').any(|part| part == self.own_option);
        if own && !self.own_only {
            self.own_only = true;
            self.prompts.clear();
        }
        let mut parts = command.split(';');
        let mark = match parts.next()? {
            "A" if !command.contains("k=s") && !command.contains("k=c") => Mark::Prompt,
            "B" => Mark::Input,
            "C" => Mark::Output,
            "D" => Mark::Finished(parts.next().and_then(|code| code.parse().ok())),
            _ => return None,
        };
        (own || !self.own_only).then_some(mark)
    }

    pub(super) fn record(&mut self, mark: Mark, at: Position) {
        // A prompt lower down after an Enter is a new one, though the shell ran nothing and called no hook.
        let has_moved_on =
            |last: &Prompt| last.entered && last.input.is_some_and(|input| at.line > input.line);
        match (mark, self.prompts.back_mut()) {
            (Mark::Prompt, Some(last)) if last.is_open() && !has_moved_on(last) => last.start = at,
            (Mark::Prompt, last) => {
                let serial = last.map_or(1, |last| {
                    last.end.get_or_insert(at);
                    last.serial + 1
                });
                if self.prompts.len() == KEPT {
                    self.prompts.pop_front();
                }
                self.prompts.push_back(Prompt {
                    serial,
                    start: at,
                    ..Prompt::default()
                });
            }
            (Mark::Input, Some(last)) if last.output.is_none() => last.input = Some(at),
            (Mark::Output, Some(last)) if last.output.is_none() => {
                (last.output, last.end) = (Some(at), None);
                self.commands += 1;
            }
            (Mark::Finished(code), last) => {
                // With no command the status is the old one, unless a syntax error has changed it.
                let is_new =
                    code.is_some() && std::mem::replace(&mut self.last_status, code) != code;
                if let Some(last) = last {
                    last.end.get_or_insert(at);
                    last.exit_code = code
                        .filter(|_| last.output.is_some() || last.entered && is_new)
                        .or(last.exit_code);
                }
            }
            _ => {}
        }
    }

    pub fn set_entered(&mut self, entered: bool) {
        if let Some(last) = self.prompts.back_mut().filter(|last| last.is_open()) {
            last.entered = entered;
        }
    }

    /// Something has been typed, so what is printed from now on may be its echo.
    pub fn typing_began(&mut self) {
        self.is_input_guessed = false;
    }

    pub(super) fn prompt_text(&self) -> &str {
        &self.prompt_text
    }

    /// How many prompts there have been, and how many commands.
    pub fn counts(&self) -> (u64, u64) {
        (self.last().map_or(0, |last| last.serial), self.commands)
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Prompt> {
        self.prompts.iter()
    }

    pub fn get(&self, serial: u64) -> Option<&Prompt> {
        self.prompts
            .get(serial.checked_sub(self.prompts.front()?.serial)? as usize)
    }

    pub fn last(&self) -> Option<&Prompt> {
        self.prompts.back()
    }

    /// The prompt that the shell is waiting at.
    pub fn waiting(&self) -> Option<&Prompt> {
        self.last()
            .filter(|last| last.is_open() && (last.input.is_some() || !self.own_only))
    }

    pub fn is_running(&self) -> bool {
        self.last()
            .is_some_and(|last| last.output.is_some() && last.end.is_none())
    }

    /// The last command that has ended.
    pub fn finished(&self) -> Option<&Prompt> {
        self.all()
            .rfind(|prompt| prompt.output.is_some() && prompt.end.is_some())
    }

    pub(super) fn forget_results(&mut self) {
        self.prompts
            .iter_mut()
            .for_each(|prompt| prompt.exit_code = None);
    }
}

impl Term {
    pub(super) fn mark(&mut self, command: &str) {
        let Some(mark) = self.marks.parse(command) else {
            return;
        };
        if self.marks.is_running() && matches!(mark, Mark::Finished(_) | Mark::Prompt) {
            self.clean_up_after_command();
            self.emit(Event::CommandFinished);
        }
        // A status past 128 means that a signal ended the program, which had no chance to tidy up.
        if matches!(mark, Mark::Finished(Some(129..)))
            && self.marks.last().is_some_and(|last| last.output.is_some())
        {
            self.clean_up_after_signal();
        }
        let at = self.position();
        self.marks.record(mark, at);
        self.marks.is_input_guessed = matches!(mark, Mark::Prompt) && !self.marks.are_own();
        if matches!(mark, Mark::Input) {
            self.marks.prompt_text = self.text_before_cursor();
        }
    }

    /// Where a shell marks its prompt and not its input, takes the input to begin at the cursor.
    pub fn guess_input(&mut self) {
        if self.marks.is_input_guessed {
            self.marks.record(Mark::Input, self.position());
            self.marks.prompt_text = self.text_before_cursor();
        }
    }
}
