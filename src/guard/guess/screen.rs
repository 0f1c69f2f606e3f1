//! A terminal's screen as the guard sees it: the line that input would join, and what is around it.

/// What shows where the next character will go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marked {
    pub serial: u64,
    /// Enter was pressed here, and no command has started.
    pub entered: bool,
    /// All from the prompt's end to the caret. `None` if the prompt is no longer there to be seen,
    /// as during a history search.
    pub typed: Option<String>,
}

/// Wrapped rows are joined, and concealed text is here as it was printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub alternate: bool,
    pub marked: Option<Marked>,
    /// Some of it is concealed or private, so none of it may be quoted to an agent.
    pub is_confidential: bool,
}

/// Whether `c` is blank, or what programs draw around a field or for their cursor.
pub(in crate::guard) fn is_frame(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{2500}'..='\u{259f}')
}

pub(in crate::guard) fn unframed(line: &str) -> &str {
    line.trim_matches(is_frame)
}

impl Screen {
    /// Whether a marked shell waits for a command, with none entered yet.
    pub fn at_prompt(&self) -> bool {
        self.marked.as_ref().is_some_and(|marked| !marked.entered)
    }

    /// What stands between a marked prompt and the caret, if that prompt can be seen.
    pub(in crate::guard) fn typed_at_prompt(&self) -> Option<&str> {
        self.marked.as_ref()?.typed.as_deref()
    }

    pub(in crate::guard) fn is_line_blank(&self) -> bool {
        self.before.is_empty() && self.ghost.is_empty() && self.after.is_empty()
    }

    /// Whether anything but the rest of an empty field follows the caret.
    pub(in crate::guard) fn has_text_after(&self) -> bool {
        self.after.chars().any(|c| !is_frame(c) && c != '_') || self.enter_takes_ghost()
    }

    /// Whether text touches the caret, which a right-hand prompt does not.
    pub(in crate::guard) fn has_text_right_after(&self) -> bool {
        self.after.starts_with(|c: char| !is_frame(c))
    }

    /// Node's REPL completes the line with its suggestion on Enter, which shells do not.
    pub(in crate::guard) fn enter_takes_ghost(&self) -> bool {
        let typed = self.before.strip_prefix("> ").unwrap_or_default();
        self.marked.is_none() && !typed.is_empty() && !self.ghost.is_empty()
    }

    /// Whether the caret's line is one of a box.
    pub(in crate::guard) fn is_in_box(&self) -> bool {
        let side = self.before.trim_start().chars().next();
        side.is_some_and(is_frame)
    }

    /// The line above the caret's, or in a box the nearest that has words.
    pub(in crate::guard) fn label_above(&self) -> &str {
        let is_padding =
            |line: &&str| self.is_in_box() && !line.is_empty() && unframed(line).is_empty();
        self.above
            .lines()
            .rfind(|line| !is_padding(line))
            .unwrap_or_default()
    }

    pub(in crate::guard) fn line_above(&self) -> &str {
        self.above.lines().next_back().unwrap_or_default()
    }

    /// How many lines below the caret's have anything on them.
    pub(in crate::guard) fn lines_below(&self) -> usize {
        self.below.lines().filter(|line| !line.is_empty()).count()
    }

    /// The last `count` lines above the caret's, each with its line break.
    pub(in crate::guard) fn lines_above(&self, count: usize) -> &str {
        let start = self.above.rmatch_indices('\n').nth(count);
        &self.above[start.map_or(0, |(at, _)| at + 1)..]
    }

    /// The whole screen, less the suggestion.
    pub(in crate::guard) fn text(&self) -> String {
        format!(
            "{}{}{}\n{}",
            self.above, self.before, self.after, self.below
        )
    }
}
