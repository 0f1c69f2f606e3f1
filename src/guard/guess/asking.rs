//! Whether a screen plainly asks for input: by a question, a prompt, a menu or a full-screen
//! program. Anything else is taken for work in progress.

use super::Guessed;
use super::line::{Memory, ScreenUse};
use super::prompts::{Asking, asking};
use super::screen::{Caret, Screen, is_frame, unframed};
use super::secrets::{asks_for_secret, is_bare_field};

/// A menu or dialog lies within this many lines of its end.
const MENU_LINES: usize = 10;
/// What menus put before the chosen row.
const POINTERS: [char; 8] = ['>', '❯', '›', '»', '▸', '▶', '→', '●'];

/// What the screen asks.
pub struct Question {
    /// Empty if they may not be quoted.
    pub words: String,
    pub is_secret: bool,
}

impl Screen {
    /// Whether the caret's line asks, with nothing typed after that.
    pub(super) fn has_bare_prompt(&self) -> bool {
        (self.is_line_inverse || asking(&self.before).is_some()) && !self.has_text_after()
    }

    /// A shell in a multiplexer has only a status line below its cursor, and a program has more.
    pub(super) fn is_filled(&self) -> bool {
        self.alternate && self.lines_below() > 1
    }

    fn is_full_screen_program(&self, known_use: Option<ScreenUse>) -> bool {
        let seems_so = match known_use {
            Some(screen_use) => screen_use == ScreenUse::Program,
            None => self.caret == Caret::Hidden || self.has_text_after(),
        };
        self.is_filled() || self.alternate && seems_so
    }

    /// The last first.
    fn last_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.above.lines().chain([self.before.as_str()]);
        lines.rev().take(MENU_LINES)
    }

    pub(super) fn menu_question(&self) -> Option<&str> {
        self.last_lines()
            .find(|line| unframed(line).ends_with('?') || line.starts_with("? "))
    }

    /// A menu hides the cursor, and has a question or a row that is pointed at.
    fn has_menu(&self) -> bool {
        let rows: Vec<&str> = self.last_lines().collect();
        let are_choices = |pair: &[&str]| {
            is_chosen_beside(pair[0], pair[1]) || is_chosen_beside(pair[1], pair[0])
        };
        self.caret == Caret::Hidden
            && (self.menu_question().is_some() || rows.windows(2).any(are_choices))
    }
}

/// Whether `row` has a pointer where `other` has a blank, and their words start in one column.
fn is_chosen_beside(row: &str, other: &str) -> bool {
    let label = row.trim_start_matches(is_frame).strip_prefix(POINTERS);
    let indent = |rest: &str, row: &str| row.chars().count() - rest.chars().count();
    let other_label = other.trim_start_matches(|c| is_frame(c) || c == '○');
    label.is_some_and(|label| {
        !other_label.is_empty() && indent(label.trim_start(), row) == indent(other_label, other)
    })
}

impl Guessed {
    /// Whether nothing plainly asks, so that input may lie in wait for a later question.
    pub(in crate::guard) fn seems_busy(&self, memory: &Memory) -> bool {
        let screen = &*self.0;
        let asks = screen.marked.is_some()
            || screen.is_line_inverse
            || asking(&screen.before).is_some()
            || screen.caret == Caret::Drawn
            || screen.has_menu()
            || screen.is_full_screen_program(memory.screen_use());
        !asks
    }

    /// Whether this asks something that it did not ask `earlier`.
    pub(in crate::guard) fn asks_anew(&self, earlier: &Self) -> bool {
        let (now, then) = (&*self.0, &*earlier.0);
        let is_part = |one: &str, other: &str| {
            let (one, other) = (unframed(one), unframed(other));
            !other.is_empty() && (one.starts_with(other) || other.starts_with(one))
        };
        if now.caret != Caret::Cursor || now.is_in_box() {
            let old = then.menu_question().unwrap_or_default();
            return now.menu_question().is_some_and(|new| !is_part(new, old));
        }
        let is_in_place = now.line == then.line && is_part(&now.before, &then.before);
        match asking(&now.before) {
            // The same question again may be in the same row, once the screen has scrolled.
            Some(Asking::Question) => !is_in_place || now.above != then.above,
            Some(Asking::Prompt) => !is_in_place,
            Some(Asking::Pager) | None => false,
        }
    }

    /// Whether the caret follows a request for a secret. `typed_on` is the screen before what has
    /// been typed here, and `entered_on` the one at the last Enter.
    pub(in crate::guard) fn wants_secret(
        &self,
        typed_on: Option<&Self>,
        entered_on: Option<&Self>,
        may_wait: bool,
    ) -> bool {
        let screen = &*self.0;
        if screen.marked.is_some() {
            return false;
        }
        // What has been typed at a prompt is no part of it.
        let origin = typed_on.map(|origin| &*origin.0);
        let origin = origin.filter(|origin| {
            origin.line == screen.line && screen.before.starts_with(&origin.before)
        });
        let prompt = &origin.unwrap_or(screen).before;
        let follows_enter = entered_on
            .is_some_and(|at| !unframed(&at.0.before).is_empty() && screen.is_just_below(&at.0));
        let has_own_line = may_wait && is_bare_field(prompt) && !follows_enter;
        asks_for_secret(prompt) || has_own_line && asks_for_secret(screen.label_above())
    }

    /// The question at the caret. An editor's screen and the prompt of a shell or REPL are none.
    pub(in crate::guard) fn question(
        &self,
        is_secret: bool,
        reads_a_line: bool,
    ) -> Option<Question> {
        let screen = &*self.0;
        let line = if is_secret {
            &screen.before
        } else if screen.caret != Caret::Cursor || screen.is_in_box() {
            screen.menu_question()?
        } else {
            let asks = match asking(&screen.before) {
                Some(kind) => kind == Asking::Question,
                None => reads_a_line && !screen.is_line_blank(),
            };
            (asks && !screen.alternate).then_some(&screen.before)?
        };
        let words = if screen.is_confidential {
            ""
        } else {
            unframed(line)
        };
        Some(Question {
            words: words.to_owned(),
            is_secret,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_screen_that_plainly_asks_is_not_busy() {
        for (screen, is_busy) in [
            ("$ make\nlinking\n‸", true),
            ("$ make\nWhich one? a\nworking ‸", true),
            ("$ make\n> app@1 build\n\n◌", true),
            ("⎇$ make\n‸\n\n[0] 0:make*", true),
            ("⎇$ make\n‸\n────\n$ ls\nREADME\n[0] 0:make*", true),
            ("$ rm -i f\nremove f? ‸", false),
            ("Which one?\n red\n blue\n◌", false),
            ("Pick a colour\n  red\n❯ blue\n◌", false),
            ("⎇‸\n~\n~\n\"f\" [New]", false),
            ("⎇one\n‸last\n\"f\" 9L", false),
            ("⎇text\n:‸", false),
        ] {
            assert_eq!(
                Guessed::sketch(screen).seems_busy(&Memory::default()),
                is_busy,
                "{screen}"
            );
        }
    }

    #[test]
    fn a_question_is_new_unless_it_stands_where_it_stood() {
        for (then, now, is_new) in [
            ("Go on? ‸", "Go on? y\nGo on? ‸", true),
            ("⎇a\nGo on? ‸", "⎇Go on? y\nGo on? ‸", true),
            ("⎇text\n:‸", "⎇$ less f\n$ ‸", true),
            ("Which?\n> a\n  b\n◌", "Sure?\n> a\n  b\n◌", true),
            ("Name? a‸", "Name? ‸", false),
            ("⎇one\n:‸", "⎇two\n:‸", false),
            ("⎇  a\n> b\n> ‸", "⎇> a\n  b\n> ‸", false),
            ("? Pick (use arrows)\n> a\n◌", "? Pick\n  a\n◌", false),
        ] {
            assert_eq!(
                Guessed::sketch(now).asks_anew(&Guessed::sketch(then)),
                is_new,
                "{now}"
            );
        }
    }
}
