//! What anyone may know of a terminal's emulator, since there is no text in it.

use std::ops::Range;

use super::Terminal;
use crate::geometry::{Point, Position, Size};
use crate::term::Modes;
use crate::{guard, shell};

impl Terminal {
    pub fn size(&self) -> Size {
        self.term.size()
    }

    pub fn cursor(&self) -> Point {
        self.term.cursor()
    }

    /// A line break, if the cursor is at the start of its line.
    pub fn blanks_before_cursor(&self) -> String {
        match self.term.cursor_line().before {
            before if before.is_empty() => "\n".to_owned(),
            before => before[before.trim_end().len()..].to_owned(),
        }
    }

    pub fn is_alternate(&self) -> bool {
        self.term.is_alternate()
    }

    pub fn modes(&self) -> &Modes {
        self.term.modes()
    }

    /// The number of the synchronized update that is open.
    pub fn open_update(&self) -> Option<u64> {
        self.term.open_update()
    }

    /// The lines that history has, up to the screen's first.
    pub fn history_lines(&self) -> Range<u64> {
        self.term.oldest_line()..self.term.position_of(Point::default()).line
    }

    pub fn clear_history(&mut self) {
        self.term.clear_history();
    }

    pub fn take_damage(&mut self) -> Range<usize> {
        self.term.take_damage()
    }

    /// Whether the terminal's own shell has been heard, through keyward's scripts.
    pub fn has_own_marks(&self) -> bool {
        self.term.marks.are_own()
    }

    /// Counts the marks that have been taken.
    pub fn marks_revision(&self) -> u64 {
        self.term.marks.revision()
    }

    pub fn runs_marked_command(&self) -> bool {
        self.term.marks.running().is_some()
    }

    /// Whether the last mark was of a prompt, at which nothing has been entered.
    pub fn was_left_at_prompt(&self) -> bool {
        self.term
            .marks
            .waiting()
            .is_some_and(|prompt| !prompt.entered)
    }

    /// Where the output of the last marked command lies, or why that is not known.
    pub fn last_output(&self) -> Result<Range<Position>, String> {
        let (marks, shell) = (&self.term.marks, self.foreground().unwrap_or_default());
        let is_unmarked_shell = guard::is_shell(&shell) && marks.waiting().is_none();
        match marks
            .finished()
            .and_then(|command| command.output.zip(command.end))
        {
            Some((from, to)) if !is_unmarked_shell => Ok(from..to),
            None if self.at_prompt() => Err("no command has finished here".into()),
            _ => Err(format!(
                "no marked command has finished here. {}",
                shell::init_hint(&shell)
            )),
        }
    }
}
