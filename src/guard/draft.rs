//! Whose unsent text is on a terminal's line.

use std::time::{Duration, Instant};

use super::evidence::Look;
use super::input::Input;
use super::ward::Ward;
use crate::keys::{Key, KeyCode, Mods};
use crate::protocol::AgentId;

const MAX_KNOWN_BYTES: usize = 64 << 10;
/// A shell that has read a key and shown nothing for this long will show nothing.
const ECHO_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    Agent(AgentId),
}

/// What an input does to the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke<'a> {
    Text(&'a str),
    /// It may put unknown text there, as a paste, completion or history recall does.
    Recall,
    Enter,
    Interrupt,
    Other,
}

impl Stroke<'_> {
    pub fn of_key(key: Key) -> Self {
        match (key.code, key.control()) {
            (KeyCode::Enter, _) if key.mods.is_empty() => Self::Enter,
            (_, Some('j' | 'm')) => Self::Enter,
            (_, Some('c')) => Self::Interrupt,
            (_, Some('i' | 'n' | 'p' | 'r' | 't' | 'v' | 'y' | '_')) => Self::Recall,
            (KeyCode::Char(_), _) if !key.mods.contains(Mods::CTRL) => Self::Recall,
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::Tab | KeyCode::Enter, _) => {
                Self::Recall
            }
            _ => Self::Other,
        }
    }
}

struct Unsent {
    author: Author,
    /// Known while all of it is one agent's text.
    text: Option<String>,
    line_before: String,
    job: i32,
    /// The output counter and the time at the latest input.
    touched: (u64, Instant),
    /// The marks counted at an Enter or Ctrl-C, after which the shell may still ask for more lines.
    finished: Option<(u64, u64)>,
    /// The last input was Enter.
    entered: bool,
}

#[derive(Default)]
pub struct Draft {
    unsent: Option<Unsent>,
}

impl Draft {
    pub fn author(&self) -> Option<&Author> {
        self.unsent.as_ref().map(|unsent| &unsent.author)
    }

    /// The agent whose text, and nothing else, is on the line.
    pub fn agent_text(&self) -> Option<(&AgentId, &str)> {
        match self.unsent.as_ref()? {
            Unsent {
                author: Author::Agent(agent),
                text: Some(text),
                ..
            } => Some((agent, text)),
            _ => None,
        }
    }

    /// Whether the agent has entered all of its draft, and the shell is asking for a further line.
    pub fn awaits_more_from(&self, agent: &AgentId) -> bool {
        self.unsent.as_ref().is_some_and(|unsent| {
            unsent.entered
                && unsent.finished.is_some()
                && unsent.author == Author::Agent(agent.clone())
        })
    }
}

impl Ward {
    /// Whose text is on the line. Text at a prompt that nobody was seen to type counts as the person's.
    pub fn author(&self, look: &Look) -> Option<Author> {
        self.draft
            .author()
            .cloned()
            .or(look.screen.has_text_at_prompt.then_some(Author::Person))
    }

    /// Whether `agent` may type a new line: nothing is there, or the shell asks it to go on.
    pub fn is_clear_for(&self, agent: &AgentId, look: &Look) -> bool {
        self.author(look).is_none() || self.draft.awaits_more_from(agent)
    }

    /// Notes an agent's input. `look` is from before its echo.
    pub fn note_input(&mut self, agent: &AgentId, input: &Input, look: &Look, now: Instant) {
        // Text that was already at the prompt must not come to pass for the agent's.
        if self.draft.author().is_none() && self.author(look).is_some() {
            self.note_stroke(&Author::Person, Stroke::Recall, look, now);
        }
        for stroke in input.strokes() {
            self.note_stroke(&Author::Agent(agent.clone()), stroke, look, now);
        }
    }

    pub fn note_stroke(&mut self, author: &Author, stroke: Stroke<'_>, look: &Look, now: Instant) {
        self.review_draft(look, false, now);
        let (line, touched) = (&look.screen, (self.counts.outputs, now));
        let added = if let Stroke::Text(text) = stroke {
            Some(text)
        } else {
            None
        };
        match (&mut self.draft.unsent, stroke) {
            (None, Stroke::Enter | Stroke::Interrupt | Stroke::Other) => {}
            (None, _) => {
                self.draft.unsent = Some(Unsent {
                    author: author.clone(),
                    text: added.map(str::to_owned),
                    line_before: line.text.clone(),
                    job: look.setting.job,
                    touched,
                    finished: None,
                    entered: false,
                });
            }
            (Some(_), Stroke::Enter | Stroke::Interrupt) if line.prompt_is_empty.is_none() => {
                self.draft.unsent = None
            }
            (Some(unsent), _) => {
                let known = unsent
                    .text
                    .take()
                    .filter(|text| unsent.author == *author && text.len() < MAX_KNOWN_BYTES);
                unsent.text = known.zip(added).map(|(known, added)| known + added);
                (unsent.touched, unsent.entered) = (touched, stroke == Stroke::Enter);
                if matches!(stroke, Stroke::Enter | Stroke::Interrupt) {
                    unsent.finished = Some(line.marks);
                } else if stroke != Stroke::Other {
                    unsent.finished = None;
                    if unsent.author != Author::Person {
                        unsent.author = author.clone();
                    }
                }
            }
        }
    }

    /// Clears the draft if `look` shows that it is gone.
    pub fn review_draft(&mut self, look: &Look, input_read: bool, now: Instant) {
        if self.is_draft_gone(look, input_read, now) {
            self.draft.unsent = None;
        }
        if !look.setting.canonical {
            self.kernel_line.clear();
        }
    }

    fn is_draft_gone(&mut self, look: &Look, input_read: bool, now: Instant) -> bool {
        let (Some(unsent), line) = (&mut self.draft.unsent, &look.screen) else {
            return false;
        };
        // Text typed ahead is still in the kernel's buffer, for whichever job reads next.
        if !self.kernel_line.is_empty() {
            unsent.job = look.setting.job;
        }
        if let Some((_, commands)) = unsent.finished.take_if(|marks| *marks != line.marks) {
            // fish gives a line that it rejects back for editing.
            let is_rejected =
                unsent.entered && commands == line.marks.1 && line.prompt_is_empty == Some(false);
            return !is_rejected || unsent.author == Author::Person;
        }
        let echoed = input_read && self.counts.outputs != unsent.touched.0;
        match line.prompt_is_empty {
            Some(empty) => empty && (echoed || input_read && now >= unsent.touched.1 + ECHO_TIME),
            None => {
                look.setting.job != unsent.job
                    || echoed && line.text == unsent.line_before && self.kernel_line.is_empty()
            }
        }
    }
}
