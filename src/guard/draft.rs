//! Whose unsent text is on a terminal's line, and how much of the kernel's line buffer it fills.

use std::time::{Duration, Instant};

use super::Stamp;
use crate::keys::{Key, KeyCode, Mods};
use crate::protocol::{AgentId, Code, Error, Result};

/// What the kernel keeps of one line in canonical mode.
const KERNEL_LINE: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};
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

/// The line that the cursor is on, as the screen shows it.
pub struct LineState {
    pub stamp: Stamp,
    pub text: String,
    /// At a marked shell prompt, whether nothing stands after the prompt.
    pub prompt_is_empty: Option<bool>,
    /// How many marked prompts there have been, and how many commands.
    pub marks: (u64, u64),
    /// The program has read all input so far.
    pub input_read: bool,
    pub now: Instant,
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
    /// The unfinished line that the kernel holds in canonical mode.
    kernel_line: Vec<u8>,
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

    /// Notes an input. `line` is from before its echo.
    pub fn typed(&mut self, author: Author, stroke: Stroke<'_>, line: LineState) {
        self.review(&line);
        let touched = (line.stamp.outputs, line.now);
        let added = if let Stroke::Text(text) = stroke {
            Some(text)
        } else {
            None
        };
        match (&mut self.unsent, stroke) {
            (None, Stroke::Enter | Stroke::Interrupt | Stroke::Other) => {}
            (None, _) => {
                let (text, job) = (added.map(str::to_owned), line.stamp.job);
                self.unsent = Some(Unsent {
                    author,
                    text,
                    line_before: line.text,
                    job,
                    touched,
                    finished: None,
                    entered: false,
                });
            }
            (Some(_), Stroke::Enter | Stroke::Interrupt) if line.prompt_is_empty.is_none() => {
                self.unsent = None
            }
            (Some(unsent), _) => {
                let known = unsent
                    .text
                    .take()
                    .filter(|text| unsent.author == author && text.len() < KERNEL_LINE * 16);
                unsent.text = known.zip(added).map(|(known, added)| known + added);
                (unsent.touched, unsent.entered) = (touched, stroke == Stroke::Enter);
                if matches!(stroke, Stroke::Enter | Stroke::Interrupt) {
                    unsent.finished = Some(line.marks);
                } else if stroke != Stroke::Other {
                    unsent.finished = None;
                    if unsent.author != Author::Person {
                        unsent.author = author;
                    }
                }
            }
        }
    }

    /// Notes one more key of the person's draft, if it is that, with no need to look at the screen.
    pub fn extend_persons(&mut self, job: i32, outputs: u64, now: Instant) -> bool {
        let is_open = |unsent: &&mut Unsent| {
            unsent.author == Author::Person && unsent.job == job && unsent.finished.is_none()
        };
        self.unsent
            .as_mut()
            .filter(is_open)
            .map(|unsent| unsent.touched = (outputs, now))
            .is_some()
    }

    /// Clears the draft if `line` shows that it is gone.
    pub fn review(&mut self, line: &LineState) {
        self.unsent.take_if(|unsent| {
            // Text typed ahead is still in the kernel's buffer, for whichever job reads next.
            if !self.kernel_line.is_empty() {
                unsent.job = line.stamp.job;
            }
            if let Some((_, commands)) = unsent.finished.take_if(|marks| *marks != line.marks) {
                // fish gives a line that it rejects back for editing.
                let is_rejected = unsent.entered
                    && commands == line.marks.1
                    && line.prompt_is_empty == Some(false);
                return !is_rejected || unsent.author == Author::Person;
            }
            let echoed = line.input_read && line.stamp.outputs != unsent.touched.0;
            match line.prompt_is_empty {
                Some(empty) => {
                    empty && (echoed || line.input_read && line.now >= unsent.touched.1 + ECHO_TIME)
                }
                None => {
                    line.stamp.job != unsent.job
                        || echoed && line.text == unsent.line_before && self.kernel_line.is_empty()
                }
            }
        });
        if !line.stamp.canonical {
            self.kernel_line.clear();
        }
    }

    /// Follows bytes written in canonical mode into the kernel's line, given the usual editing characters.
    pub fn count(&mut self, bytes: &[u8]) {
        let line = &mut self.kernel_line;
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        for &byte in bytes {
            match byte {
                // Enter, and the interrupt, end-of-file, kill, suspend and quit characters.
                b'\r' | b'\n' | 0x03 | 0x04 | 0x15 | 0x1a | 0x1c => line.clear(),
                0x7f => line.truncate(
                    line.iter()
                        .rposition(|byte| byte & 0xc0 != 0x80)
                        .unwrap_or(0),
                ),
                0x17 => {
                    let word_end = line.iter().rposition(in_word).unwrap_or(0);
                    line.truncate(
                        line[..word_end]
                            .iter()
                            .rposition(|byte| !in_word(byte))
                            .map_or(0, |at| at + 1),
                    );
                }
                // Ctrl-Q and Ctrl-S start and stop output.
                0x11 | 0x13 => {}
                _ if line.len() < KERNEL_LINE => line.push(byte),
                _ => {}
            }
        }
    }

    /// Refuses text that the kernel would echo whole and then cut.
    pub fn check_fit(&self, bytes: usize, stamp: &Stamp) -> Result<()> {
        if !stamp.canonical || self.kernel_line.len() + bytes <= KERNEL_LINE {
            return Ok(());
        }
        let used = self.kernel_line.len();
        let message = format!(
            "the kernel keeps {KERNEL_LINE} bytes of this line; it has {used} and this is {bytes} more"
        );
        Err(Error::new(Code::TerminalLineTooLong, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str, outputs: u64, prompt_is_empty: Option<bool>) -> LineState {
        let stamp = Stamp {
            outputs,
            ..Stamp::default()
        };
        LineState {
            stamp,
            text: text.into(),
            prompt_is_empty,
            marks: (0, 0),
            input_read: true,
            now: Instant::now(),
        }
    }

    #[test]
    fn the_persons_mark_wins_and_lasts_until_the_line_is_as_before() {
        let mut draft = Draft::default();
        draft.typed(Author::Person, Stroke::Recall, line(">", 0, None));
        draft.review(&line(">", 0, None));
        draft.typed(
            Author::Agent("a@1".parse().unwrap()),
            Stroke::Text("b"),
            line(">a", 1, None),
        );
        assert_eq!(
            (draft.author(), draft.agent_text()),
            (Some(&Author::Person), None)
        );
        draft.review(&line(">", 2, None));
        assert_eq!(draft.author(), None);
    }

    #[test]
    fn the_kernels_line_is_followed_through_editing() {
        let mut draft = Draft::default();
        draft.count("old\x15rm -f é\x7fa b.c \x17".as_bytes());
        assert_eq!(draft.kernel_line, b"rm -f a b.");
    }

    #[test]
    fn at_a_marked_prompt_enter_clears_it_only_once_the_command_starts() {
        let mut draft = Draft::default();
        draft.typed(Author::Person, Stroke::Recall, line("$", 0, Some(true)));
        draft.typed(
            Author::Person,
            Stroke::Enter,
            line("$ echo '", 1, Some(false)),
        );
        draft.review(&line(">", 2, Some(false)));
        assert_eq!(draft.author(), Some(&Author::Person));
        draft.review(&LineState {
            marks: (0, 1),
            ..line("", 3, None)
        });
        assert_eq!(draft.author(), None);
    }
}
