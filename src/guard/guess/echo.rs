//! Finds typed text on the screen, and tells whether the line is exactly that text.

use unicode_width::UnicodeWidthChar;

use super::Guessed;
use super::prompts::{Asking, asking};
use super::screen::{Caret, Screen, is_frame, unframed};
use crate::text;

/// With this many bytes of either end of a text on the screen, that is no label.
const LABEL_PROOF: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub(in crate::guard) enum Echo {
    /// The line has not changed.
    Missing,
    /// The line has changed, and is not what was typed.
    Differs,
    Exact {
        /// What stands before the text on its first row.
        prompt: String,
        /// Nothing else on the screen has changed.
        is_all: bool,
    },
}

/// What comes before `typed`, if `shown` ends with it. Line editors break, indent and frame long
/// lines in their own ways, so around a line break blanks do not count. Elsewhere each one does.
pub(super) fn strip_typed<'a>(mut shown: &'a str, mut typed: &str) -> Option<&'a str> {
    while let Some(c) = typed.chars().next_back() {
        let rest = &typed[..typed.len() - c.len_utf8()];
        let trimmed = shown.trim_end_matches(is_frame);
        if shown[trimmed.len()..].contains('\n') {
            shown = trimmed;
            typed = typed.trim_end_matches(is_frame);
        } else if c == '\t' && trimmed.len() < shown.len() {
            (shown, typed) = (
                shown.trim_end_matches(' '),
                typed.trim_end_matches([' ', '\t']),
            );
        } else if let Some(before) = shown.strip_suffix(c) {
            // A wide character that did not fit in its row leaves a space there.
            let is_padded = c.width() == Some(2) && !rest.is_empty() && !rest.ends_with(' ');
            shown = before
                .strip_suffix(' ')
                .filter(|_| is_padded)
                .unwrap_or(before);
            typed = rest;
        } else if c.width().unwrap_or(0) == 0 && c != '\t' {
            // zsh spells such a character out, and a cell has room for only so many.
            shown = shown
                .strip_suffix(&format!("<{:04x}>", u32::from(c)))
                .unwrap_or(shown);
            typed = rest;
        } else {
            return None;
        }
    }
    Some(shown)
}

impl Guessed {
    /// What has become of a whole line that was typed on the screen `before`.
    pub(in crate::guard) fn echo(&self, before: &Self, typed: &str) -> Echo {
        find(&before.0, &self.0, typed)
    }

    /// Whether the last of `keys`, which were typed on the screen `before`, stands just before the
    /// caret. Some of the earlier ones may have shown nothing.
    pub(in crate::guard) fn echoes_keys(&self, before: &Self, keys: &str) -> bool {
        let (now, then) = (&*self.0, &*before.0);
        let is_old_line = |head: &str| {
            let is_asked_again =
                now.line != then.line && !head.is_empty() && head == unframed(&then.before);
            then.before.contains(head) && !is_asked_again
        };
        let is_echo = |(start, _): (usize, char)| {
            let head = strip_typed(&now.before, &keys[start..]);
            head.is_some_and(|head| is_old_line(unframed(head)))
        };
        (&now.before, now.line) != (&then.before, then.line) && keys.char_indices().any(is_echo)
            || !keys.trim().is_empty() && matches!(find(then, now, keys), Echo::Exact { .. })
    }

    /// Whether the last words of a block are on the caret's line, or as far above as blank lines follow them.
    pub(in crate::guard) fn has_end_of(&self, block: &str) -> bool {
        let (words, shown) = (block.trim_end(), self.0.up_to_caret());
        let last_word = words.rsplit(char::is_whitespace).next().unwrap_or_default();
        let blank_lines = block[words.len()..].matches('\n').count();
        let mut lines = shown.split('\n').rev().take(blank_lines + 1);
        lines.any(|line| unframed(line).ends_with(text::tail(last_word, LABEL_PROOF)))
    }

    /// Whether a line of the block shows with its inner tabs left out, as fish 3 pastes it.
    pub(in crate::guard) fn has_lost_tabs_of(&self, block: &str) -> bool {
        let shown = self.0.up_to_caret();
        let mut lines = block
            .lines()
            .map(str::trim)
            .filter(|line| line.contains('\t'));
        lines.any(|line| shown.contains(&line.replace('\t', "")))
    }

    /// Whether the caret's line has something short in place of all of `text`, as `[Pasted text #1]` is.
    pub(in crate::guard) fn has_label_for(&self, text: &str) -> bool {
        let line = unframed(&self.0.before);
        let start = text::head(text.trim_start(), LABEL_PROOF);
        line.len() < text.len()
            && !self.0.is_on_fresh_row()
            && !self.0.text().contains(start)
            && !line.ends_with(text::tail(text.trim_end(), LABEL_PROOF))
    }

    /// Whether more has changed since `before` than an editor's status line.
    pub(in crate::guard) fn has_moved_on(&self, before: &Self) -> bool {
        let (now, then) = (&*self.0, &*before.0);
        let is_editor = now.is_filled() && now.caret == Caret::Cursor;
        let count = now.below.lines().count().max(then.below.lines().count());
        let rows = count.saturating_sub(is_editor.into());
        (&now.above, &now.before, &now.after) != (&then.above, &then.before, &then.after)
            || !now
                .below
                .lines()
                .take(rows)
                .eq(then.below.lines().take(rows))
    }

    /// Whether a program that prints as it goes has answered `key` with more than its echo. A menu
    /// hides the cursor or stays in place, and a pager asks nothing new.
    pub(in crate::guard) fn has_printed_on(&self, before: &Self, key: Option<char>) -> bool {
        let (now, then) = (&*self.0, &*before.0);
        let is_pager = now.is_line_inverse || asking(&now.before) == Some(Asking::Pager);
        let is_other_line = |key: char| {
            now.before != then.before && now.before.strip_suffix(key) != Some(&then.before)
        };
        now.caret == Caret::Cursor
            && !is_pager
            && (now.line > then.line || key.is_some_and(is_other_line))
    }

    /// Whether the caret has left the place where `key` was typed, and has not taken the key along.
    pub(in crate::guard) fn has_left_behind(&self, before: &Self, key: &str) -> bool {
        let (now, then) = (&*self.0, &*before.0);
        let has_scrolled = now.above != then.above && now.caret == Caret::Cursor;
        (has_scrolled || (&now.before, now.line) != (&then.before, then.line))
            && !now.before.ends_with(key)
    }
}

/// Compares the screen from `before` the text was typed with the one `now`.
fn find(before: &Screen, now: &Screen, typed: &str) -> Echo {
    let mut exact = exact_at_caret(before, now, typed);
    if exact.is_none() && now.caret != Caret::Cursor {
        exact = exact_in_changed_rows(before, now, typed);
    }
    match exact {
        Some(echo) => echo,
        None if (&now.before, &now.after) == (&before.before, &before.after) => Echo::Missing,
        None => Echo::Differs,
    }
}

fn exact_at_caret(before: &Screen, now: &Screen, typed: &str) -> Option<Echo> {
    if now.has_text_after() || now.is_on_fresh_row() {
        return None;
    }
    let shown = now.up_to_caret();
    if let Some(line) = now.typed_at_prompt() {
        // In a shell, further rows may be more of the command.
        if !now.below.is_empty() && now.below != before.below {
            return None;
        }
        if strip_typed(line, typed) == Some("") {
            let above = strip_typed(&shown, typed).map_or("", |head| split_last_line(head).0);
            return Some(Echo::Exact {
                prompt: String::new(),
                is_all: is_all(before, above, &now.below),
            });
        }
    }
    let (above, prompt) = split_last_line(strip_typed(&shown, typed)?);
    let is_in_place = is_same_prompt(unframed(&before.before), unframed(prompt));
    // An editor's command line opens on a row of its own.
    let has_own_row = now.alternate && prompt.is_empty();
    let has_moved = (&now.before, now.line) != (&before.before, before.line);
    (has_moved && (is_in_place || has_own_row)).then(|| Echo::Exact {
        prompt: prompt.to_owned(),
        is_all: is_all(before, above, &now.below),
    })
}

/// A question may show its default answer in brackets until something is typed.
fn is_same_prompt(old: &str, new: &str) -> bool {
    old.strip_prefix(new)
        .map(str::trim_start)
        .is_some_and(|gone| {
            gone.is_empty() || !new.is_empty() && gone.starts_with('(') && gone.ends_with(')')
        })
}

/// For a program that shows no cursor: a row that has changed ends with the text, after something
/// that began a row before.
fn exact_in_changed_rows(before: &Screen, now: &Screen, typed: &str) -> Option<Echo> {
    let (old, new) = (before.text(), now.text());
    let mut end = 0;
    for line in new.split_inclusive('\n') {
        end += line.len();
        if old.lines().any(|old| unframed(old) == unframed(line)) {
            continue;
        }
        let Some(head) = strip_typed(new[..end].trim_end_matches(is_frame), typed.trim_end())
        else {
            continue;
        };
        let (above, prompt) = split_last_line(head);
        if old
            .lines()
            .any(|old| unframed(old).starts_with(unframed(prompt)))
        {
            return Some(Echo::Exact {
                prompt: prompt.to_owned(),
                is_all: is_all(before, above, &new[end..]),
            });
        }
    }
    None
}

fn split_last_line(text: &str) -> (&str, &str) {
    text.rsplit_once('\n').unwrap_or(("", text))
}

/// Whether the lines `above` and `below` the echo are those that were there, less the one that it
/// is on and any that it pushed off the top.
fn is_all(before: &Screen, above: &str, below: &str) -> bool {
    let squeeze = |text: &str| -> String {
        let lines = text.lines().map(unframed).filter(|line| !line.is_empty());
        lines.flat_map(|line| [line, "\n"]).collect()
    };
    let (old, above) = (squeeze(&before.text()), squeeze(above));
    let Some(rest) = old.strip_suffix(&squeeze(below)) else {
        return false;
    };
    let last_line = rest.trim_end().rfind('\n').map_or(0, |at| at + 1);
    rest.ends_with(&above) || rest[..last_line].ends_with(&above)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(above: &str, before: &str, below: &str) -> Screen {
        Screen {
            above: above.into(),
            before: before.into(),
            below: below.into(),
            ..Screen::default()
        }
    }

    fn exact(prompt: &str, is_all: bool) -> Echo {
        Echo::Exact {
            prompt: prompt.into(),
            is_all,
        }
    }

    #[test]
    fn blanks_count_except_around_a_line_break() {
        assert_eq!(strip_typed("$ rm a b", "rm a b"), Some("$ "));
        assert_eq!(strip_typed("$ rm ab", "rm a b"), None);
        assert_eq!(strip_typed("$ rm a b", "rm ab"), None);
        assert_eq!(
            strip_typed("│ > one two  │\n│   three", "one two three"),
            Some("│ > ")
        );
        assert_eq!(
            strip_typed("$ a<200b>b 中 文", "a\u{200b}b 中文"),
            Some("$ ")
        );
    }

    #[test]
    fn the_line_must_be_the_old_prompt_and_the_text() {
        let old = screen("motd\n", "> ", "");
        assert_eq!(find(&old, &old, ">"), Echo::Missing);
        assert_eq!(
            find(&old, &screen("motd\n", "> ls", ""), "ls"),
            exact("> ", true)
        );
        assert_eq!(find(&old, &screen("", "> ls", ""), "ls"), exact("> ", true));
        assert_eq!(
            find(&old, &screen("motd\n", "> rm; ls", ""), "ls"),
            Echo::Differs
        );
        assert_eq!(
            find(&old, &screen("motd\n", "> ls", "Delete?"), "ls"),
            exact("> ", false)
        );
        assert_eq!(
            find(&old, &screen("Delete?\n", "> ls", ""), "ls"),
            exact("> ", false)
        );
    }

    #[test]
    fn a_key_is_echoed_only_on_the_line_where_it_was_typed() {
        for (then, keys, now, is_echo) in [
            ("Name? ‸", "a", "Name? a‸", true),
            ("Name? ‸", "ab", "Name? ab‸", true),
            ("⎇one ‸two\n~\n~", "ix", "⎇one x‸two\n~\n~", true),
            ("> aaa bb‸", "b", "> aaa\n  bbb‸", true),
            ("Name? ‸", "ab", "Name? a‸", false),
            ("Go on? ‸", "y", "Go on? y\n‸", false),
            ("Go on? ‸", " ", "Go on?\nGo on? ‸", false),
            ("Go on? ‸", "y", "Go on?\nDelete xy‸", false),
        ] {
            let echoes = Guessed::sketch(now).echoes_keys(&Guessed::sketch(then), keys);
            assert_eq!(echoes, is_echo, "{now}");
        }
    }

    #[test]
    fn with_no_cursor_the_rows_that_changed_tell() {
        let hidden = |above: &str| Screen {
            caret: Caret::Hidden,
            ..screen(above, "", "")
        };
        let old = hidden("│ Name: e.g. bob │\nhelp\n");
        let new = hidden("│ Name: al█ │\nhelp\n");
        assert_eq!(find(&old, &new, "al"), exact("│ Name: ", true));
        assert_eq!(find(&old, &old, "help"), Echo::Missing);
    }
}
