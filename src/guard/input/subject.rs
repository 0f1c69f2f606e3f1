//! A hold's subject: what will act, as the person is shown it and the audit log records it.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

use super::draft::Draft;
use super::evidence::Look;
use super::piece::Input;

/// This many spaces in a row, or more, are shown as their count.
const LONG_RUN: usize = 8;
const MAX_INDENT: usize = 32;
/// A longer cluster is more than a cell can hold.
const MAX_CLUSTER_BYTES: usize = 32;

/// What the person is shown of a hold.
pub(in crate::guard) struct Subject {
    pub text: String,
    /// They must also see what it goes to: the pane, or its rows that changed since the last Enter.
    pub needs_pane: bool,
    /// It has a block, which is shown line by line.
    pub has_lines: bool,
}

/// It always has all that agents have typed there and not entered, whatever the screen shows.
pub(super) fn of(input: &Input, is_run: bool, draft: &Draft, look: &Look, job: &str) -> Subject {
    let record = draft.record(look);
    let text = match input.text() {
        Some(text) if is_run => line_with(text, draft, look),
        _ if input.stops_a_job() || input.submits() => logged(input, draft, look, job),
        _ if record.is_empty() => logged(input, draft, look, job),
        _ => format!("{} after {record}", logged(input, draft, look, job)),
    };
    let is_block = |text: Option<&str>| text.is_some_and(|text| text.contains(['\n', '\t']));
    let question = || Some(look.screen.question(false, false)?.words);
    Subject {
        text: if text.is_empty() {
            question().unwrap_or(text)
        } else {
            text
        },
        has_lines: !input.stops_a_job()
            && (is_block(input.text()) || is_block(draft.agent_text().map(|(_, text)| text))),
        needs_pane: !input.stops_a_job() && !look.screen.has_only(&record),
    }
}

/// An input as the audit log has it: no more than the agent's text and the cursor's line.
pub(super) fn logged(input: &Input, draft: &Draft, look: &Look, job: &str) -> String {
    let entered = || with_record(line(draft, look), draft, look);
    match input {
        Input::Text(_) | Input::Block(_) | Input::Raw(_) => {
            input.text().unwrap_or_default().to_owned()
        }
        Input::Halt => "escape".to_owned(),
        Input::Enter => entered(),
        Input::Keys(keys) if input.submits() => match entered() {
            line if line.is_empty() => keys[0].to_string(),
            line => format!("{} after {line}", keys[0]),
        },
        Input::Keys(keys) => keys
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" "),
        Input::Signal(_) => job.to_owned(),
    }
}

/// The cursor's line.
pub(super) fn line(draft: &Draft, look: &Look) -> String {
    look.screen
        .line(draft.origin(), draft.agent_text().map(|(_, text)| text))
}

/// What Enter will submit once `text` has been typed.
pub(super) fn line_with(text: &str, draft: &Draft, look: &Look) -> String {
    with_record(look.screen.line_with(text, draft.origin()), draft, look)
}

fn with_record(line: String, draft: &Draft, look: &Look) -> String {
    let record = draft.record(look);
    if record.lines().all(|typed| line.contains(typed.trim_end())) {
        line
    } else if line.is_empty() {
        format!("typed: {record}")
    } else {
        format!("typed: {record}  line: {line}")
    }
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

/// The same for a block. Each line but the last ends with `↵` and a line feed, and keeps its indent.
pub fn spell_out_lines(subject: &str) -> String {
    let spell_line = |line: &str| {
        let words = line.trim_start_matches(' ');
        let (indent, rest) = line.split_at((line.len() - words.len()).min(MAX_INDENT));
        let spell = |part: &str| {
            if part.is_empty() {
                String::new()
            } else {
                spell_out(part)
            }
        };
        indent.to_owned()
            + &rest
                .split('\t')
                .map(spell)
                .collect::<Vec<String>>()
                .join("⇥   ")
    };
    subject
        .split('\n')
        .map(spell_line)
        .collect::<Vec<String>>()
        .join(" ↵\n")
}

fn spell_word(word: &str, spelled: &mut String) {
    for (start, cluster) in word.grapheme_indices(true) {
        for (offset, c) in cluster.char_indices() {
            let before = &word[..start + offset];
            let after = &word[start + offset + c.len_utf8()..];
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
