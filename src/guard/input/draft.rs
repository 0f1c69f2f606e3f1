//! keyward's own record of what has been typed in a terminal and not entered. It is forgotten only
//! on evidence, never for a redraw. Text that is not known to be an agent's is the person's.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::evidence::Look;
use super::job::Waiting;
use super::known::{Known, Setting};
use super::stroke::{Author, Stroke};
use crate::guard::guess::{Guessed, Memory};
use crate::protocol::AgentId;

/// A shell that has read a key and shown nothing for this long will show nothing.
const ECHO_TIME: Duration = Duration::from_millis(500);
/// No more than this of agents' typing is kept, and so no more may be sent without an Enter.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 10;

/// Typing that has had no Enter yet.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Unsent {
    author: Author,
    /// All that agents have typed, with keys by their names.
    record: String,
    /// What must be on the line, while all of that is one agent's text.
    text: Option<String>,
    /// The terminal before it began.
    origin: Look,
    job: i32,
    /// It came before the program had taken the last Enter, so it is for whatever reads next.
    is_ahead: bool,
    #[serde(with = "crate::age")]
    last_stroke: Instant,
    has_printed_since: bool,
    /// The last stroke was Escape.
    is_escaped: bool,
    /// The line has been seen to be exactly `text`, with no stroke since.
    is_verified: bool,
}

/// The last Enter or Ctrl-C. What it ended is still a draft until a first prompt comes back.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ended {
    author: Author,
    record: String,
    text: Option<String>,
    had_typing: bool,
    was_interrupt: bool,
    /// The terminal at that stroke, and the screen on which its command began.
    at: Look,
    first: Guessed,
    has_printed_since: bool,
    /// The program has been seen to want more of the command.
    was_continued: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::guard) struct Draft {
    unsent: Option<Unsent>,
    ended: Option<Ended>,
    memory: Memory,
}

impl Draft {
    pub fn author(&self, look: &Look) -> Option<Author> {
        if let Some(unsent) = &self.unsent {
            return Some(unsent.author.clone());
        }
        let is_there = |ended: &&Ended| ended.is_continued_on(look) || ended.is_still_on(look);
        match self.ended.as_ref().filter(is_there) {
            Some(ended) => Some(ended.author.clone()),
            None => self
                .memory
                .finds_text_on(&look.screen, look.setting.job)
                .then_some(Author::Person),
        }
    }

    /// Whether the author's next line would be joined to what it has typed.
    pub fn is_in_the_way(&self, look: &Look) -> bool {
        match &self.unsent {
            Some(_) if look.setting.prompt.is_some() || look.setting.canonical => true,
            Some(unsent) if !unsent.has_printed_since => true,
            Some(unsent) => unsent.may_be_on(&look.screen),
            None => self
                .ended
                .as_ref()
                .is_some_and(|ended| ended.is_given_back(look)),
        }
    }

    /// The line seems empty, so the next text is to be all that is on it. The record stays.
    pub fn begin_anew(&mut self, look: &Look) {
        if let Some(unsent) = &mut self.unsent {
            unsent.text = Some(String::new());
            unsent.origin = look.clone();
        }
    }

    /// All that agents have typed of the command and that has not been run.
    pub fn record(&self, look: &Look) -> String {
        let earlier = self.unfinished(look).map(|ended| ended.record.as_str());
        let later = self.unsent.as_ref().map(|unsent| unsent.record.as_str());
        let parts = earlier
            .into_iter()
            .chain(later)
            .filter(|part| !part.is_empty());
        parts.collect::<Vec<&str>>().join("\n")
    }

    /// The agent whose text, and nothing else, is on the line.
    pub fn agent_text(&self) -> Option<(&AgentId, &str)> {
        let unsent = self.unsent.as_ref()?;
        match &unsent.author {
            Author::Agent(agent) => Some((agent, unsent.text.as_deref()?)),
            Author::Person => None,
        }
    }

    /// The screen from before the unsent text.
    pub fn origin(&self) -> Option<&Guessed> {
        self.unsent.as_ref().map(|unsent| &unsent.origin.screen)
    }

    pub fn entered_on(&self) -> Option<&Guessed> {
        self.ended.as_ref().map(|ended| &ended.at.screen)
    }

    /// The screen on which the command began, which may be some lines ago.
    pub fn first_screen<'a>(&'a self, look: &'a Look) -> &'a Guessed {
        let first = self.unfinished(look).map(|ended| &ended.first);
        first.or(self.origin()).unwrap_or(&look.screen)
    }

    /// Whether nothing asks, nor did where the typing that is on the line began.
    pub fn seems_busy(&self, screen: &Guessed, setting: Setting) -> bool {
        let is_being_answered = |unsent: &Unsent| {
            let origin = &unsent.origin.screen;
            !origin.seems_busy(&self.memory) && screen.goes_on_from(origin, unsent.text.as_deref())
        };
        let is_at_known_prompt =
            setting.alternate && self.memory.finds_text_on(screen, setting.job);
        screen.seems_busy(&self.memory)
            && !is_at_known_prompt
            && !self.unsent.as_ref().is_some_and(is_being_answered)
    }

    /// Whether the program has printed on past an agent's text, as when it asks something else.
    pub fn is_left_behind(&self, screen: &Guessed) -> bool {
        self.unsent.as_ref().is_some_and(|unsent| {
            let origin = &unsent.origin.screen;
            unsent.has_printed_since && !screen.goes_on_from(origin, unsent.text.as_deref())
        })
    }

    /// Whether keys such as Tab have taken the caret off the line of a marked prompt. A shell leaves
    /// paste mode on while it asks whether to list its completions, and takes any byte for the answer.
    pub fn has_keys_led_away(&self, screen: &Guessed) -> bool {
        self.unsent
            .as_ref()
            .is_some_and(|unsent| unsent.text.is_none())
            && screen.has_left_prompt()
    }

    pub fn is_verified(&self) -> bool {
        self.unsent
            .as_ref()
            .is_some_and(|unsent| unsent.is_verified)
    }

    pub fn verify(&mut self) {
        if let Some(unsent) = &mut self.unsent {
            unsent.is_verified = true;
        }
    }

    pub fn printed(&mut self) {
        if let Some(unsent) = &mut self.unsent {
            unsent.has_printed_since = true;
        }
        if let Some(ended) = &mut self.ended {
            ended.has_printed_since = true;
        }
    }

    /// The unsent text is gone, and what follows its prompt now is the program's.
    pub fn discard(&mut self) {
        if let Some(unsent) = self.unsent.take() {
            self.memory.forget_prompt_of(&unsent.origin.screen);
        }
    }

    /// The Enter whose command the line goes on with.
    fn unfinished(&self, look: &Look) -> Option<&Ended> {
        let look = self.unsent.as_ref().map_or(look, |unsent| &unsent.origin);
        self.ended
            .as_ref()
            .filter(|ended| ended.is_continued_on(look) || ended.is_given_back(look))
    }

    /// Notes a stroke. `look` is from before its echo, and `written` is what it adds to the record.
    pub fn note(
        &mut self,
        typist: &Author,
        stroke: Stroke<'_>,
        written: &str,
        look: &Look,
        now: Instant,
    ) {
        let present = self.author(look);
        self.memory
            .note(&look.screen, look.setting.job, present.is_none());
        let adds_text = matches!(stroke, Stroke::Text(_) | Stroke::Recall);
        let author = match &present {
            Some(author) if *author == Author::Person || !adds_text => author.clone(),
            _ => typist.clone(),
        };
        if matches!(stroke, Stroke::Enter | Stroke::Interrupt) {
            return self.end(author, present.is_some(), stroke == Stroke::Interrupt, look);
        }
        let is_empty = present.is_none() || author != Author::Person && !self.is_in_the_way(look);
        let is_ahead = self
            .ended
            .as_ref()
            .is_some_and(|ended| !ended.has_printed_since);
        let unsent = match &mut self.unsent {
            Some(unsent) => unsent,
            None if !adds_text => return,
            None => self.unsent.insert(Unsent {
                author: author.clone(),
                record: String::new(),
                text: is_empty.then(String::new),
                origin: look.clone(),
                job: look.setting.job,
                is_ahead,
                last_stroke: now,
                has_printed_since: false,
                is_escaped: false,
                is_verified: false,
            }),
        };
        let has_room = unsent.record.len() < MAX_RECORD_BYTES;
        match (&mut unsent.text, stroke) {
            (Some(text), Stroke::Text(added)) if has_room && unsent.author == *typist => {
                text.push_str(added)
            }
            (text, _) => *text = None,
        }
        if has_room {
            unsent.record.push_str(written);
        }
        unsent.author = author;
        unsent.last_stroke = now;
        unsent.has_printed_since = false;
        unsent.is_escaped = stroke == Stroke::Escape;
        unsent.is_verified = false;
    }

    fn end(&mut self, author: Author, had_typing: bool, was_interrupt: bool, look: &Look) {
        let (record, first) = (self.record(look), self.first_screen(look).clone());
        let given_back = self.ended.take().filter(|ended| ended.is_given_back(look));
        self.ended = Some(Ended {
            author,
            record,
            text: match self.unsent.take() {
                Some(unsent) => unsent.text,
                None => given_back.and_then(|ended| ended.text),
            },
            had_typing,
            was_interrupt,

            at: look.clone(),
            first,
            has_printed_since: false,
            was_continued: false,
        });
    }

    /// Forgets the unsent text if there is evidence that it is gone. `known` is `None` where there
    /// was no time to look into the job.
    pub fn review(&mut self, look: &Look, known: Option<&Known>, is_in_kernel: bool, now: Instant) {
        let Some(unsent) = &mut self.unsent else {
            if let Some(ended) = &mut self.ended {
                ended.was_continued = ended.is_continued_on(look);
            }
            return;
        };
        if is_in_kernel {
            // Text typed ahead is there for whichever job reads next.
            unsent.job = look.setting.job;
            return;
        }
        if unsent.is_ahead && unsent.job != look.setting.job {
            unsent.job = look.setting.job;
            unsent.is_ahead = false;
        }
        let has_read = known.filter(|known| !known.unread);
        if look.setting.prompt.is_some() {
            if has_read.is_some() && unsent.is_off_marked_prompt(&look.screen, now) {
                self.unsent = None;
            }
        } else if unsent.has_lost_its_reader(look) {
            self.unsent = None;
        } else if has_read.is_some_and(|known| unsent.was_used(known, &look.screen)) {
            self.discard();
        }
    }
}

impl Unsent {
    fn may_be_on(&self, screen: &Guessed) -> bool {
        let typed = self.text.as_deref().unwrap_or(&self.record);
        screen.may_have_typing(
            &self.origin.screen,
            Some(typed).filter(|typed| !typed.is_empty()),
        )
    }

    fn is_off_marked_prompt(&self, screen: &Guessed, now: Instant) -> bool {
        // fish prints changes of mode before the echo of a paste.
        let is_echo_due = self.text.is_some() && screen.is_same_as(&self.origin.screen);
        let is_settled =
            self.has_printed_since && !is_echo_due || now >= self.last_stroke + ECHO_TIME;
        is_settled && !screen.has_text_at_prompt(&self.origin.screen)
    }

    /// Whether the program that it was typed for has made way for another.
    fn has_lost_its_reader(&self, look: &Look) -> bool {
        let (now, then): (Setting, Setting) = (look.setting, self.origin.setting);
        let has_new_editor = now.paste && !then.paste && !self.may_be_on(&look.screen);
        now.job != self.job || then.alternate && !now.alternate || has_new_editor
    }

    /// Whether the kernel shows that the job has read all of it, and it is on no line.
    fn was_used(&self, known: &Known, screen: &Guessed) -> bool {
        let (now, then): (Setting, Setting) = (known.setting, self.origin.setting);
        if known.job.is_relay {
            return false;
        }
        if now.canonical {
            // The kernel's line is empty, unless its editing keys are not the usual ones.
            return !then.canonical || !self.may_be_on(screen);
        }
        let was_answer = then.prompt.is_none()
            && !then.paste
            && screen.asks_anew(&self.origin.screen)
            && !self.may_be_on(screen);
        // In an editor, what was typed before Escape is in the file.
        known.job.waiting == Waiting::Yes && (was_answer || self.is_escaped && now.alternate)
    }
}

impl Ended {
    fn is_continued_on(&self, look: &Look) -> bool {
        let (now, then): (Setting, Setting) = (look.setting, self.at.setting);
        if let Some(prompt) = now.prompt {
            return prompt.entered && then.prompt.is_some_and(|old| old.serial == prompt.serial);
        }
        now.is_same_job(then)
            && (now.paste, now.alternate) == (then.paste, then.alternate)
            && !look.screen.is_back_at(&self.first)
            && !(self.was_interrupt && look.screen.may_be_first_prompt(&self.at.screen))
            && (self.was_continued || look.screen.wants_more_of(&self.at.screen))
    }

    /// Whether nothing shows that the program has taken the line.
    fn is_still_on(&self, look: &Look) -> bool {
        let is_unmoved =
            look.setting.is_same_job(self.at.setting) && look.screen.is_same_as(&self.at.screen);
        self.had_typing && is_unmoved && !look.setting.canonical || self.is_given_back(look)
    }

    /// fish gives a line that it rejects back for editing, at the next prompt.
    fn is_given_back(&self, look: &Look) -> bool {
        let (now, Some(text)) = (look.setting, &self.text) else {
            return false;
        };
        match now.prompt.zip(self.at.setting.prompt) {
            Some((now, then)) => {
                !now.entered && now.serial <= then.serial + 1 && look.screen.has_whole(text)
            }
            None => {
                now.paste
                    && now.is_same_job(self.at.setting)
                    && !text.is_empty()
                    && look.screen.has_line_again(&self.at.screen)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::Job;

    /// Plays steps behind a relay. Each is a screen, or else a stroke of the person's. A screen with
    /// `$` or `>` before its cursor has paste mode on.
    fn has_draft(steps: &[&str]) -> bool {
        let (mut draft, mut look, now) = (Draft::default(), Look::default(), Instant::now());
        for &step in steps {
            let stroke = match step {
                "type" => Stroke::Recall,
                "enter" => Stroke::Enter,
                "ctrl-c" => Stroke::Interrupt,
                "ctrl-l" | "ctrl-u" => Stroke::Other,
                screen => {
                    look.screen = Guessed::sketch(screen);
                    look.setting.alternate = screen.starts_with('⎇');
                    look.setting.paste = screen.lines().last().unwrap().contains(['$', '>']);
                    draft.printed();
                    continue;
                }
            };
            draft.review(&look, None, false, now);
            draft.note(&Author::Person, stroke, "", &look, now);
        }
        let job = Job {
            is_relay: true,
            ..Job::default()
        };
        let known = Known {
            setting: look.setting,
            job,
            ..Known::default()
        };
        draft.review(&look, Some(&known), false, now);
        draft.author(&look).is_some()
    }

    #[test]
    fn no_redraw_clears_a_draft() {
        for steps in [
            &["$ ‸", "type", "$ ls‸", "ctrl-u", "$ ‸"][..],
            &[
                "$ ‸",
                "type",
                "$ a \\‸",
                "enter",
                "$ a \\\n> ‸",
                "ctrl-l",
                "> ‸",
            ],
            &["$ ‸", "type", "$ 'a‸", "enter", "ctrl-l", "> ‸"],
            &["$ ‸", "type", "$ a &&‸", "enter", "more$ ‸"],
            &[
                "$ ‸",
                "type",
                "$ 'a‸",
                "enter",
                "$ 'a\n> ‸",
                "ctrl-l",
                "noise\n> ‸",
            ],
            &["$ ‸", "type", "$ ls‸", "ctrl-c", "$ ls‸"],
            &["Building ‸", "type", "Building ls\n$ ls‸"],
        ] {
            assert!(has_draft(steps), "{steps:?}");
        }
    }

    #[test]
    fn a_first_prompt_after_enter_or_ctrl_c_or_from_another_reader_clears_it() {
        for steps in [
            &["$ ‸", "type", "$ ls‸", "enter", "$ ls\nf\n$ ‸"][..],
            &["$ ‸", "type", "$ ask‸", "enter", "$ ask\nName? ‸"],
            &[
                "$ ‸",
                "type",
                "$ a \\‸",
                "enter",
                "> ‸",
                "ctrl-c",
                "> ^C\n$ ‸",
            ],
            &["⎇text\n:‸", "type", "$ less f\n$ ‸"],
            &["Go on? ‸", "type", "Go on? y\n$ ‸"],
        ] {
            assert!(!has_draft(steps), "{steps:?}");
        }
    }
}
