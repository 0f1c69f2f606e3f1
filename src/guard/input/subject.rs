//! A hold's subject: what will act, as the person is shown it and the audit log records it.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

use super::draft::Draft;
use super::evidence::{Evidence, Look};
use super::piece::Input;
use crate::guard::guess::echo::{self, Echo};
use crate::guard::guess::screen::{Caret, Screen, is_frame, unframed};

/// This many spaces in a row, or more, are shown as their count.
const LONG_RUN: usize = 8;
/// How many lines stand for a menu or dialog that shows no cursor.
const DIALOG_LINES: usize = 6;
/// A longer cluster is more than a cell can hold.
const MAX_CLUSTER_BYTES: usize = 32;

pub(in crate::guard) fn of(input: &Input, draft: &Draft, evidence: &Evidence) -> String {
    match input {
        Input::Text(line) => line.as_str().to_owned(),
        Input::Raw(text) => text.clone(),
        Input::Enter => line(draft, &evidence.look),
        Input::Keys(keys) if input.submits() => {
            format!("{} after {}", keys[0], line(draft, &evidence.look))
        }
        Input::Keys(keys) => keys
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" "),
        Input::Signal(_) => evidence.job.name.clone(),
    }
}

/// The line as it will be once `text` has been typed on it.
pub(in crate::guard) fn line_with(text: &str, draft: &Draft, look: &Look) -> String {
    let screen = &look.screen;
    if screen.has_text_after() || screen.caret == Caret::Hidden && screen.is_line_blank() {
        return text.to_owned();
    }
    tidy(&format!("{}{text}", up_to_caret(draft, look)))
}

/// The whole line that Enter would submit, as the screen has it.
pub(in crate::guard) fn line(draft: &Draft, look: &Look) -> String {
    let screen = &look.screen;
    if let (Some((_, text)), Some(origin)) = (draft.agent_text(), draft.origin()) {
        match echo::find(origin, screen, text) {
            // The agent's own text has what no cell can show, and none of the line editor's breaks.
            Echo::Exact { prompt, .. } => {
                let shown = up_to_caret(draft, look);
                return tidy(&format!(
                    "{}{text}",
                    echo::strip_typed(&shown, text).unwrap_or(&prompt)
                ));
            }
            Echo::Missing if screen.text() == origin.text() => {
                return tidy(&format!("{}{text}", up_to_caret(draft, look)));
            }
            Echo::Missing | Echo::Differs => {}
        }
    }
    let is_on_button = screen.alternate
        && screen.is_in_box()
        && screen.has_text_after()
        && draft.origin().is_none();
    if screen.caret == Caret::Hidden || is_on_button {
        return dialog(screen);
    }
    // Faint text is a suggestion only if someone is known not to have typed it.
    let is_suggestion =
        draft.agent_text().is_some() || draft.origin().is_none() && screen.after.is_empty();
    let ghost = if is_suggestion && !screen.enter_takes_ghost() {
        ""
    } else {
        &screen.ghost
    };
    let mut line = format!("{}{ghost}{}", up_to_caret(draft, look), screen.after);
    let is_below_new = draft.origin().map_or(screen.marked.is_some(), |origin| {
        origin.below != screen.below
    });
    if is_below_new && !screen.alternate {
        line.push('\n');
        line.push_str(&screen.below);
    }
    tidy(&line)
}

/// From the start of the command, which may be lines above, to the caret.
fn up_to_caret(draft: &Draft, look: &Look) -> String {
    let screen = &look.screen;
    if let Some(typed) = screen.typed_at_prompt() {
        // Output has come after the prompt, and left the caret at the start of a row.
        let is_displaced = match draft.origin() {
            Some(origin) => {
                origin.before.is_empty()
                    && origin.marked.is_some()
                    && origin.typed_at_prompt() != Some("")
            }
            None => screen.before.is_empty(),
        };
        if !is_displaced {
            return typed.to_owned();
        }
    }
    let earlier = draft.first_line(look).filter(|_| !screen.alternate);
    let count = earlier.map_or(0, |first| screen.line.saturating_sub(first));
    format!("{}{}", screen.lines_above(count as usize), screen.before)
}

/// The caret's line and those that lead up to it. In a box the caret is marked, since it may be the
/// only sign of which button is chosen.
fn dialog(screen: &Screen) -> String {
    let mark = if screen.is_in_box() && screen.has_text_after() {
        "▸"
    } else {
        ""
    };
    let Screen {
        above,
        before,
        ghost,
        after,
        ..
    } = screen;
    let text = format!("{above}{before}{mark}{ghost}{after}");
    let lines = text
        .lines()
        .rev()
        .map(unframed)
        .filter(|line| !line.is_empty());
    let mut last: Vec<&str> = lines.take(DIALOG_LINES).collect();
    last.reverse();
    last.join("\n")
}

fn tidy(line: &str) -> String {
    let line = line.trim_end_matches([' ', '\n']);
    let is_framed = line.starts_with(|c: char| is_frame(c) && !c.is_whitespace());
    if is_framed { unframed(line) } else { line }.to_owned()
}

/// `subject` with nothing in it that the eye could miss.
pub fn spell_out(subject: &str) -> String {
    if subject.is_empty() {
        return "(an empty line)".to_owned();
    }
    let mut spelled = String::with_capacity(subject.len());
    let mut rest = subject;
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
        spell_word(word, &mut spelled);
        rest = after.trim_start_matches(' ');
        match after.len() - rest.len() {
            count if count >= LONG_RUN || count > 0 && subject.len() == count => {
                spelled += &format!("<{count} spaces>")
            }
            count => spelled += &after[..count],
        }
    }
    spelled
}

fn spell_word(word: &str, spelled: &mut String) {
    for (start, cluster) in word.grapheme_indices(true) {
        for (offset, c) in cluster.char_indices() {
            let (before, after) = (
                &word[..start + offset],
                &word[start + offset + c.len_utf8()..],
            );
            if c == '\n' {
                spelled.push_str(" ↵ ");
            } else if is_seen(c, before, after)
                && (offset == 0 || cluster.len() <= MAX_CLUSTER_BYTES)
            {
                spelled.push(c);
            } else {
                *spelled += &format!("<U+{:04X}>", u32::from(c));
            }
        }
    }
}

/// Whether `c` shows, or has its proper use, between what is `before` and `after` it in a word.
fn is_seen(c: char, before: &str, after: &str) -> bool {
    let is_foreign = |c: Option<char>| c.is_some_and(|c| !c.is_ascii() && !is_blank(c));
    let previous = before.chars().next_back();
    match c {
        // Joiners belong inside emoji, and inside the words of scripts that join their letters.
        '\u{200c}' | '\u{200d}' => {
            (is_foreign(previous) || previous == Some('\u{fe0f}'))
                && is_foreign(after.chars().next())
        }
        '\u{fe0e}' | '\u{fe0f}' => is_foreign(previous) || after.starts_with('\u{20e3}'),
        _ if is_blank(c) => false,
        // A mark shows on the letter before it.
        _ if c.width() == Some(0) => {
            previous.is_some_and(|previous| !is_blank(previous) || previous == '\u{fe0f}')
        }
        _ => true,
    }
}

/// Controls, spaces, and Unicode's default-ignorable and blank characters.
fn is_blank(c: char) -> bool {
    let is_ignorable = matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{ffa0}' | '\u{fff0}'..='\u{fffc}' | '\u{13430}'..='\u{1343f}'
        | '\u{1bca0}'..='\u{1bca3}' | '\u{1d159}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}'
    );
    c.is_control() || c.is_whitespace() || is_ignorable
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_spelled_out() {
        for (subject, spelled) in [
            ("echo hi \u{200b}# ; x", "echo hi <U+200B># ; x"),
            ("a\u{a0}b\u{3164}\u{e0041}", "a<U+00A0>b<U+3164><U+E0041>"),
            ("r\u{200d}m \u{301}#", "r<U+200D>m <U+0301>#"),
            ("a         b  c", "a<9 spaces>b  c"),
            ("a &&\n> b", "a && ↵ > b"),
            (" ", "<1 spaces>"),
        ] {
            assert_eq!(spell_out(subject), spelled);
        }
    }

    #[test]
    fn emoji_and_words_keep_their_joiners_and_marks() {
        for subject in [
            "👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}",
            "می\u{200c}خواهم क्\u{200d}ष cafe\u{301}",
        ] {
            assert_eq!(spell_out(subject), subject);
        }
    }
}
