//! What seems to be on the line that input would join, and whether a command goes on from it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Guessed;
use super::echo::{Echo, strip_typed};
use super::prompts::{is_continuation, is_prompt};
use super::screen::{Caret, Screen, is_frame, unframed};

const KEPT_PROMPTS: usize = 6;

/// What the alternate screen has been seen to hold.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ScreenUse {
    /// Shells, as a multiplexer does.
    Shells,
    Program,
}

/// Where someone began to type, in a program that does not mark its prompts.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BarePrompt {
    job: i32,
    text: String,
    line: u64,
}

/// What the screen showed when people and agents typed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::guard) struct Memory {
    /// The latest last.
    prompts: VecDeque<BarePrompt>,
    screen_use: Option<ScreenUse>,
}

impl Memory {
    pub(super) fn screen_use(&self) -> Option<ScreenUse> {
        self.screen_use
    }

    /// Notes the screen at a stroke, which `begins` a line or goes on with one.
    pub fn note(&mut self, screen: &Guessed, job: i32, begins: bool) {
        let screen = &*screen.0;
        self.screen_use = match self.screen_use {
            _ if !screen.alternate => None,
            None if screen.is_filled() => Some(ScreenUse::Program),
            _ if is_prompt(&screen.before) && !screen.is_filled() => Some(ScreenUse::Shells),
            earlier => earlier,
        };
        let is_a_prompt = screen.marked.is_none() && !unframed(&screen.before).is_empty();
        if !begins || !is_a_prompt || screen.alternate && !is_prompt(&screen.before) {
            return;
        }
        self.prompts
            .retain(|prompt| (prompt.job, &prompt.text) != (job, &screen.before));
        if self.prompts.len() == KEPT_PROMPTS {
            self.prompts.pop_front();
        }
        self.prompts.push_back(BarePrompt {
            job,
            text: screen.before.clone(),
            line: screen.line,
        });
    }

    /// What now follows the prompt of this screen is the program's own, and nobody's typing.
    pub fn forget_prompt_of(&mut self, screen: &Guessed) {
        self.prompts.retain(|prompt| prompt.line != screen.0.line);
    }

    /// Whether the line seems to have text on it, though nobody was seen to type any.
    pub fn finds_text_on(&self, screen: &Guessed, job: i32) -> bool {
        let screen = &*screen.0;
        let own = || self.prompts.iter().filter(|prompt| prompt.job == job);
        if screen.alternate {
            // A shell in a multiplexer is known only by its prompt.
            return own().any(|prompt| {
                is_prompt(&prompt.text)
                    && screen.before.starts_with(&prompt.text)
                    && (screen.before != prompt.text && !is_prompt(&screen.before)
                        || screen.has_text_right_after())
            });
        }
        // A field may come with text in it.
        let is_filled = screen.caret == Caret::Drawn
            && screen
                .before
                .ends_with(|c: char| !is_frame(c) && !":?>›❯".contains(c));
        if screen.has_text_after() || is_filled {
            return true;
        }
        if screen.marked.is_some() {
            // After a background job's lines the caret is at the start of a row, and the prompt is
            // still empty.
            return !screen.before.is_empty() && screen.typed_at_prompt() != Some("");
        }
        let is_outgrown = |prompt: &BarePrompt| {
            let is_there = screen.before.starts_with(&prompt.text) || screen.line == prompt.line;
            is_there && screen.before.trim_end().len() > prompt.text.len()
        };
        own().all(|prompt| prompt.text != screen.before) && own().any(is_outgrown)
    }
}

impl Guessed {
    /// Whether nothing at all has changed since `earlier`.
    pub(in crate::guard) fn is_same_as(&self, earlier: &Self) -> bool {
        self.0 == earlier.0
    }

    /// Whether what was typed on `origin` may still be on the line. `text` is that, if it is known.
    pub(in crate::guard) fn may_have_typing(&self, origin: &Self, text: Option<&str>) -> bool {
        let (screen, origin) = (&*self.0, &*origin.0);
        let is_as_before = screen.before == origin.before
            && screen.after == origin.after
            && screen.caret != Caret::Hidden;
        let ends_with_it = text.is_some_and(|text| {
            strip_typed(&screen.before, text).is_some()
                || text.contains('\n') && self.has_end_of(text)
        });
        !is_as_before && (ends_with_it || !screen.has_bare_prompt())
    }

    /// Whether the caret's line is that of `origin`, with nothing added but what was typed.
    pub(in crate::guard) fn goes_on_from(&self, origin: &Self, text: Option<&str>) -> bool {
        match text {
            Some(_) if self.0.is_on_fresh_row() => false,
            Some(text) => strip_typed(&self.0.up_to_caret(), text).is_some(),
            None => self.0.line == origin.0.line && self.0.before.starts_with(&origin.0.before),
        }
    }

    /// Whether a marked prompt has anything on it, or under it, that it did not have at `origin`.
    pub(in crate::guard) fn has_text_at_prompt(&self, origin: &Self) -> bool {
        let (screen, origin) = (&*self.0, &*origin.0);
        let is_as_before = screen.marked == origin.marked && screen.before == origin.before;
        let is_new = |now: &str, then: &str| !now.is_empty() && now != then;
        screen.typed_at_prompt() != Some("") && !is_as_before
            || is_new(&screen.ghost, &origin.ghost)
            || is_new(&screen.below, &origin.below)
            || screen.has_text_after() && screen.after != origin.after
    }

    /// Whether a marked prompt has `text` and nothing else.
    pub(in crate::guard) fn has_only(&self, text: &str) -> bool {
        let screen = &*self.0;
        let is_it = |line: &str| strip_typed(line, text) == Some("");
        screen.typed_at_prompt().is_some_and(is_it)
            && !screen.has_text_after()
            && screen.below.is_empty()
    }

    /// Whether a marked prompt has `text`, wherever the caret is in it.
    pub(in crate::guard) fn has_whole(&self, text: &str) -> bool {
        let line = format!(
            "{}{}",
            self.0.typed_at_prompt().unwrap_or_default(),
            self.0.after
        );
        strip_typed(&line, text) == Some("")
    }

    /// Whether a marked prompt has `text`, and then only whole lines, as a background job prints them.
    pub(in crate::guard) fn has_noise_after(&self, text: &str) -> bool {
        let typed = self.0.typed_at_prompt();
        self.0.is_line_blank() && typed.is_some_and(|typed| typed.starts_with(text))
    }

    /// Whether the caret has left the line of a marked prompt, as for a question about completions.
    pub(in crate::guard) fn has_left_prompt(&self) -> bool {
        let typed = self.0.typed_at_prompt();
        self.0.marked.is_some() && typed.is_none_or(|typed| typed.contains('\n'))
    }

    /// Whether this is the prompt at which a command began, with nothing on it.
    pub(in crate::guard) fn is_back_at(&self, first: &Self) -> bool {
        self.0.before == first.0.before
    }

    /// Whether a new prompt has come that could as well be a first one as bash's second.
    pub(in crate::guard) fn may_be_first_prompt(&self, earlier: &Self) -> bool {
        self.0.before == "> " && !self.is_same_as(earlier)
    }

    /// Whether a new line has all that the line of `earlier` had, wherever the caret is in it.
    pub(in crate::guard) fn has_line_again(&self, earlier: &Self) -> bool {
        let line = |screen: &Screen| format!("{}{}", screen.before, screen.after);
        self.0.line != earlier.0.line && line(&self.0) == line(&earlier.0)
    }

    /// Whether the program wants more of the command that was entered on the screen `at`.
    pub(in crate::guard) fn wants_more_of(&self, at: &Self) -> bool {
        let (screen, at) = (&*self.0, &*at.0);
        let is_left_open = ["\\", "&&", "|"]
            .iter()
            .any(|end| at.before.trim_end().ends_with(end));
        // A redraw may have cleared the line that was entered.
        let follows = screen.is_just_below(at) || unframed(&screen.above).is_empty();
        is_left_open && !at.is_filled() || follows && is_continuation(&screen.before)
    }

    /// The line as it will be once `text` has been typed on it.
    pub(in crate::guard) fn line_with(&self, text: &str, origin: Option<&Self>) -> String {
        if self.0.has_text_after() {
            return text.to_owned();
        }
        tidy(&format!("{}{text}", command_so_far(&self.0, origin)))
    }

    /// The caret's line. `text` is all that has been typed on it since `origin`, if that is known.
    pub(in crate::guard) fn line(&self, origin: Option<&Self>, text: Option<&str>) -> String {
        let (screen, start) = (&*self.0, command_so_far(&self.0, origin));
        if let Some((origin, text)) = origin.zip(text) {
            match self.echo(origin, text) {
                // The agent's own text has what no cell can show, and none of the line editor's breaks.
                Echo::Exact { prompt, .. } => {
                    return tidy(&format!(
                        "{}{text}",
                        strip_typed(start, text).unwrap_or(&prompt)
                    ));
                }
                Echo::Missing if self.is_same_as(origin) => return tidy(&format!("{start}{text}")),
                Echo::Missing | Echo::Differs => {}
            }
        }
        // Faint text is a suggestion only if someone is known not to have typed it.
        let is_suggestion = text.is_some() || origin.is_none() && screen.after.is_empty();
        let ghost = if is_suggestion && !screen.enter_takes_ghost() {
            ""
        } else {
            &screen.ghost
        };
        // In a dialog the cursor may be the only sign of which button is chosen.
        let is_on_button = screen.alternate && screen.is_in_box() && screen.has_text_after();
        let mark = if is_on_button { "▸" } else { "" };
        tidy(&format!("{start}{mark}{ghost}{}", screen.after))
    }

    /// Whether some of it is concealed or private, so that none of it may be quoted to an agent.
    pub(in crate::guard) fn is_confidential(&self) -> bool {
        self.0.is_confidential
    }
}

/// From the end of a marked prompt to the caret, or else the caret's line so far.
fn command_so_far<'a>(screen: &'a Screen, origin: Option<&Guessed>) -> &'a str {
    // Output has come after the prompt, and left the caret at the start of a row.
    let begun_on = origin.map_or(screen, |origin| &origin.0);
    let is_displaced = begun_on.before.is_empty()
        && begun_on
            .typed_at_prompt()
            .is_some_and(|typed| !typed.is_empty());
    screen
        .typed_at_prompt()
        .filter(|_| !is_displaced)
        .unwrap_or(&screen.before)
}

fn tidy(line: &str) -> String {
    let line = line.trim_end_matches([' ', '\n']);
    let is_framed = line.starts_with(|c: char| is_frame(c) && !c.is_whitespace());
    if is_framed { unframed(line) } else { line }.to_owned()
}
