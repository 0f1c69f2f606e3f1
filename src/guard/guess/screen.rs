//! A terminal's screen as the guard sees it: the line that input would join, and what is around it.

use serde::{Deserialize, Serialize};

/// What shows where the next character will go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caret {
    /// The terminal's own cursor.
    #[default]
    Cursor,
    /// The program hides the cursor and draws one of its own.
    Drawn,
    /// Nothing does, so the hidden cursor stands in.
    Hidden,
}

/// A shell's marked prompt, with that shell in the foreground.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Marked {
    pub serial: u64,

    /// All from the prompt's end to the caret. `None` if the prompt is no longer there to be seen,
    /// as during a history search.
    pub typed: Option<String>,
}

/// Wrapped rows are joined, and concealed text is here as it was printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Screen {
    /// The lines above the caret's, each with its line break.
    pub above: String,
    /// The caret's line: what is before it, a faint suggestion after it, and the rest, less a
    /// right-hand prompt.
    pub before: String,
    pub ghost: String,
    pub after: String,
    /// The lines below, with no blank ones at the end.
    pub below: String,
    /// The number of the caret's line, which scrolling does not change.
    pub line: u64,
    pub caret: Caret,
    /// What is before the caret ends in reverse video, as a pager's last row does.
    pub is_line_inverse: bool,
    pub alternate: bool,
    pub marked: Option<Marked>,
    /// Some of it is concealed or private, so none of it may be quoted to an agent.
    pub is_confidential: bool,
}

/// Whether `c` is blank, or what programs draw around a field or for their cursor.
pub(super) fn is_frame(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{2500}'..='\u{259f}')
}

pub(super) fn unframed(line: &str) -> &str {
    line.trim_matches(is_frame)
}

impl Screen {
    /// What stands between a marked prompt and the caret, if that prompt can be seen.
    pub(super) fn typed_at_prompt(&self) -> Option<&str> {
        self.marked.as_ref()?.typed.as_deref()
    }

    pub(super) fn is_line_blank(&self) -> bool {
        self.before.is_empty() && self.ghost.is_empty() && self.after.is_empty()
    }

    /// Whether anything but the rest of an empty field follows the caret.
    pub(super) fn has_text_after(&self) -> bool {
        self.after.chars().any(|c| !is_frame(c) && c != '_') || self.enter_takes_ghost()
    }

    /// Whether text touches the caret, which a right-hand prompt does not.
    pub(super) fn has_text_right_after(&self) -> bool {
        self.after.starts_with(|c: char| !is_frame(c))
    }

    /// Node's REPL completes the line with its suggestion on Enter, which shells do not.
    pub(super) fn enter_takes_ghost(&self) -> bool {
        let typed = self.before.strip_prefix("> ").unwrap_or_default();
        self.marked.is_none() && !typed.is_empty() && !self.ghost.is_empty()
    }

    /// Whether the caret's line is one of a box.
    pub(super) fn is_in_box(&self) -> bool {
        let side = self.before.trim_start().chars().next();
        side.is_some_and(is_frame)
    }

    /// The line above the caret's, or in a box the nearest that has words.
    pub(super) fn label_above(&self) -> &str {
        let is_padding =
            |line: &&str| self.is_in_box() && !line.is_empty() && unframed(line).is_empty();
        self.above
            .lines()
            .rfind(|line| !is_padding(line))
            .unwrap_or_default()
    }

    /// Whether the line above the caret's is the one that the caret was on `earlier`.
    pub(super) fn is_just_below(&self, earlier: &Self) -> bool {
        let above = self.above.lines().next_back().unwrap_or_default();
        above.starts_with(earlier.before.trim_end())
    }

    /// Whether the cursor has left the last line for a new one, as after an answer.
    pub(super) fn is_on_fresh_row(&self) -> bool {
        self.before.is_empty() && self.caret == Caret::Cursor && self.marked.is_none()
    }

    pub(super) fn up_to_caret(&self) -> String {
        format!("{}{}", self.above, self.before)
    }

    /// How many lines below the caret's have words, as far as a rule that ends its pane.
    pub(super) fn lines_below(&self) -> usize {
        let is_rule = |line: &str| line.contains('─') && unframed(line).is_empty();
        let lines = self.below.lines().take_while(|line| !is_rule(line));
        lines.filter(|line| !unframed(line).is_empty()).count()
    }

    /// The whole screen, less the suggestion.
    pub(super) fn text(&self) -> String {
        format!(
            "{}{}{}\n{}",
            self.above, self.before, self.after, self.below
        )
    }
}
