//! Whose unsent text is on a terminal's line. Text that is not known to be an agent's is the
//! person's, however it got there.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use super::evidence::Look;
use crate::guard::guess::echo::strip_typed;
use crate::guard::guess::prompts::{is_continuation, is_prompt, is_question};
use crate::guard::guess::screen::{Caret, Screen, is_frame, unframed};
use crate::keys::{Key, KeyCode, Mods};
use crate::protocol::AgentId;

/// A shell that has read a key and shown nothing for this long will show nothing.
const ECHO_TIME: Duration = Duration::from_millis(500);
const MAX_KNOWN_BYTES: usize = 64 << 10;
const KEPT_PROMPTS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    Agent(AgentId),
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person => f.write_str("person"),
            Self::Agent(agent) => agent.fmt(f),
        }
    }
}

/// What an input does to the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke<'a> {
    Text(&'a str),
    /// A key that is named by a character. It may type that, or act.
    Character(char),
    /// It may put unknown text there, as a paste, completion or history recall does.
    Recall,
    Enter,
    Interrupt,
    Escape,
    Other,
}

impl Stroke<'_> {
    pub fn of_key(key: Key) -> Self {
        match (key.code, key.control()) {
            (KeyCode::Enter, _) if key.mods.is_empty() => Self::Enter,
            (_, Some('j' | 'm')) => Self::Enter,
            (_, Some('c')) => Self::Interrupt,
            (KeyCode::Escape, _) | (_, Some('[')) => Self::Escape,
            (_, Some('i' | 'n' | 'p' | 'r' | 't' | 'v' | 'y' | '_')) => Self::Recall,
            (KeyCode::Char(_), _) if !key.mods.contains(Mods::CTRL) => Self::Recall,
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::Tab | KeyCode::Enter, _) => {
                Self::Recall
            }
            _ => Self::Other,
        }
    }

    /// The character that it types, if it is just one.
    fn character(self) -> Option<char> {
        match self {
            Self::Character(c) => Some(c),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        }
    }
}

/// Typing that has had no Enter yet.
struct Unsent {
    author: Author,
    /// Known while all of it is one agent's text.
    text: Option<String>,
    /// The screen before it began.
    origin: Screen,
    job: i32,
    /// It came before the program had taken the last Enter, so it is for whatever reads next.
    is_ahead: bool,
    last_stroke: Instant,
    has_printed_since: bool,
    /// The last stroke was Escape.
    is_escaped: bool,
    /// The line has been seen to be exactly `text`, with no stroke since.
    is_verified: bool,
    /// Known while it is one key of an agent's, pressed on an empty line in raw mode.
    lone_key: Option<char>,
}

/// The last Enter, until the next stroke. What it entered may be only the start of a command.
struct Entered {
    author: Author,
    text: Option<String>,
    job: i32,
    serial: Option<u64>,
    /// The line as it was then.
    line: String,
    /// The prompt at which the command began, and the number of its line.
    first_prompt: String,
    first_line: u64,
    /// How many lines below it had anything on them.
    lines_below: usize,
    has_printed_since: bool,
}

/// Where someone began to type, in a program that does not mark its prompts.
struct BarePrompt {
    job: i32,
    text: String,
    line: u64,
}

/// What the kernel and the job say of the input so far.
#[derive(Clone, Copy, Default)]
pub(in crate::guard) struct InputProgress {
    /// The program has read all of it.
    pub is_read: bool,
    /// Some of it is an unfinished line in the kernel.
    pub is_in_kernel: bool,
    /// The job is known to be no relay.
    pub is_direct: bool,
    /// The job is known to wait on the terminal.
    pub is_waiting: bool,
}

#[derive(Default)]
pub(in crate::guard) struct Draft {
    unsent: Option<Unsent>,
    entered: Option<Entered>,
    /// The latest last.
    prompts: VecDeque<BarePrompt>,
}

impl Draft {
    pub fn author(&self, look: &Look) -> Option<Author> {
        if let Some(unsent) = &self.unsent {
            return Some(unsent.author.clone());
        }
        if let Some(entered) = &self.entered
            && (entered.is_continued_on(&look.screen, look.setting.job)
                || entered.is_given_back(&look.screen))
        {
            return Some(entered.author.clone());
        }
        self.has_unexplained_text(look).then_some(Author::Person)
    }

    /// Whether `agent` may type a new line: nothing is there, or the program asks it to go on.
    pub fn is_clear_for(&self, agent: &AgentId, look: &Look) -> bool {
        match self.author(look) {
            None => true,
            Some(Author::Agent(author)) if author == *agent => {
                self.unsent.is_none() && self.continued(look).is_some()
            }
            Some(_) => false,
        }
    }

    /// The agent whose text, and nothing else, has been typed on the line.
    pub fn agent_text(&self) -> Option<(&AgentId, &str)> {
        let unsent = self.unsent.as_ref()?;
        match &unsent.author {
            Author::Agent(agent) => Some((agent, unsent.text.as_deref()?)),
            Author::Person => None,
        }
    }

    /// The screen from before the unsent text.
    pub fn origin(&self) -> Option<&Screen> {
        self.unsent.as_ref().map(|unsent| &unsent.origin)
    }

    /// The number of the line on which the unfinished command began.
    pub fn first_line(&self, look: &Look) -> Option<u64> {
        let continued = self.continued(look).map(|entered| entered.first_line);
        continued.or(self.origin().map(|origin| origin.line))
    }

    /// Whether the line above the caret's is one on which Enter was pressed.
    pub fn follows_enter(&self, screen: &Screen) -> bool {
        self.entered.as_ref().is_some_and(|entered| {
            !unframed(&entered.line).is_empty() && entered.is_line_above(screen)
        })
    }

    /// Whether the last Enter was at a shell's prompt, and no program has since taken the screen.
    pub fn awaits_next_prompt(&self, look: &Look) -> bool {
        self.entered.as_ref().is_some_and(|entered| {
            entered.job == look.setting.job
                && is_prompt(&entered.first_prompt)
                && look.screen.lines_below() <= entered.lines_below
        })
    }

    /// Whether keys such as Tab have taken the caret off the line of a marked prompt.
    pub fn has_keys_led_away(&self, screen: &Screen) -> bool {
        let has_keys = self
            .unsent
            .as_ref()
            .is_some_and(|unsent| unsent.text.is_none());
        let is_on_its_line = screen
            .typed_at_prompt()
            .is_some_and(|typed| !typed.contains('\n'));
        has_keys && screen.marked.is_some() && !is_on_its_line
    }

    pub fn is_lone_key(&self) -> bool {
        self.unsent
            .as_ref()
            .is_some_and(|unsent| unsent.lone_key.is_some())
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
        if let Some(entered) = &mut self.entered {
            entered.has_printed_since = true;
        }
    }

    /// The unsent text was thrown away before any program read it.
    pub fn discard(&mut self) {
        self.unsent = None;
        self.prompts.clear();
    }

    /// The Enter whose command the line goes on with.
    fn continued(&self, look: &Look) -> Option<&Entered> {
        let screen = self.origin().unwrap_or(&look.screen);
        self.entered
            .as_ref()
            .filter(|entered| entered.is_continued_on(screen, look.setting.job))
    }

    fn prompts_of(&self, look: &Look) -> impl Iterator<Item = &BarePrompt> {
        let job = look.setting.job;
        self.prompts.iter().filter(move |prompt| prompt.job == job)
    }

    fn has_unexplained_text(&self, look: &Look) -> bool {
        let screen = &look.screen;
        if screen.alternate {
            // A shell in a multiplexer is known only by its prompt.
            return self.prompts_of(look).any(|prompt| {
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
        let own = || self.prompts_of(look);
        let is_outgrown = |prompt: &BarePrompt| {
            let is_there = screen.before.starts_with(&prompt.text) || screen.line == prompt.line;
            is_there && screen.before.trim_end().len() > prompt.text.len()
        };
        own().all(|prompt| prompt.text != screen.before) && own().any(is_outgrown)
    }

    /// Notes a stroke. `look` is from before its echo.
    pub fn note(&mut self, typist: &Author, stroke: Stroke<'_>, look: &Look, now: Instant) {
        let present = self.author(look);
        if present.is_none() {
            self.remember_prompt(look);
        }
        let adds_text = matches!(
            stroke,
            Stroke::Text(_) | Stroke::Character(_) | Stroke::Recall
        );
        let author = match &present {
            Some(author) if *author == Author::Person || !adds_text => author.clone(),
            _ => typist.clone(),
        };
        match stroke {
            Stroke::Enter => return self.enter(author, look),
            Stroke::Interrupt => {
                self.unsent = None;
                self.entered = None;
                return;
            }
            _ => {}
        }
        let known = match &self.unsent {
            Some(unsent) => unsent.text.clone().filter(|_| unsent.author == *typist),
            None if !adds_text => return,
            None if present.is_none()
                || author != Author::Person && self.continued(look).is_some() =>
            {
                Some(String::new())
            }
            None => None,
        };
        let text = match (known, stroke) {
            (Some(known), Stroke::Text(added)) if known.len() < MAX_KNOWN_BYTES => {
                Some(known + added)
            }
            _ => None,
        };
        let is_ahead = self
            .entered
            .as_ref()
            .is_some_and(|entered| !entered.has_printed_since);
        let may_be_lone = present.is_none() && author != Author::Person && !look.setting.canonical;
        let earlier = self.unsent.take();
        self.unsent = Some(Unsent {
            author,
            text,
            job: earlier
                .as_ref()
                .map_or(look.setting.job, |unsent| unsent.job),
            is_ahead: earlier.as_ref().map_or(is_ahead, |unsent| unsent.is_ahead),
            origin: earlier.map_or_else(|| look.screen.clone(), |unsent| unsent.origin),
            last_stroke: now,
            has_printed_since: false,
            is_escaped: stroke == Stroke::Escape,
            is_verified: false,
            lone_key: stroke.character().filter(|_| may_be_lone),
        });
    }

    fn enter(&mut self, author: Author, look: &Look) {
        let screen = &look.screen;
        let origin = self.origin().unwrap_or(screen);
        let (first_prompt, first_line) = match self.continued(look) {
            Some(earlier) => (earlier.first_prompt.clone(), earlier.first_line),
            None => (origin.before.clone(), origin.line),
        };
        let given_back = self
            .entered
            .take()
            .filter(|entered| entered.is_given_back(screen));
        let text = match self.unsent.take() {
            Some(unsent) => unsent.text,
            None => given_back.and_then(|entered| entered.text),
        };
        self.entered = Some(Entered {
            author,
            text,
            job: look.setting.job,
            serial: screen.marked.as_ref().map(|marked| marked.serial),
            line: screen.before.trim_end().to_owned(),
            first_prompt,
            first_line,
            lines_below: screen.lines_below(),
            has_printed_since: false,
        });
    }

    fn remember_prompt(&mut self, look: &Look) {
        let (screen, job) = (&look.screen, look.setting.job);
        if screen.marked.is_some()
            || screen.alternate && !is_prompt(&screen.before)
            || unframed(&screen.before).is_empty()
        {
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

    /// Forgets the unsent text if the evidence shows that it is gone.
    pub fn review(&mut self, look: &Look, progress: InputProgress, now: Instant) {
        let Some(unsent) = &mut self.unsent else {
            return;
        };
        if progress.is_in_kernel {
            // Text typed ahead is there for whichever job reads next.
            unsent.job = look.setting.job;
            return;
        }
        if unsent.is_ahead && unsent.job != look.setting.job {
            unsent.job = look.setting.job;
            unsent.is_ahead = false;
        }
        if unsent.was_taken_as_key(look, progress) {
            // What follows that prompt now is the program's, and nobody's typing.
            let line = unsent.origin.line;
            self.prompts.retain(|prompt| prompt.line != line);
            self.unsent = None;
            return;
        }
        let is_bare = |prompt: &BarePrompt| {
            prompt.job == look.setting.job && prompt.text == look.screen.before
        };
        if unsent.is_gone(look, progress, self.prompts.iter().any(is_bare), now) {
            self.unsent = None;
        }
    }
}

impl Unsent {
    /// Whether it is a lone key that the program has acted on, as a pager or a one-key question
    /// does: it has read the key and waits again, on a new line that cannot have the key on it.
    fn was_taken_as_key(&self, look: &Look, progress: InputProgress) -> bool {
        let (screen, origin) = (&look.screen, &self.origin);
        let Some(key) = self.lone_key else {
            return false;
        };
        let is_done_with = progress.is_read && progress.is_direct && progress.is_waiting;
        if !is_done_with
            || !self.has_printed_since
            || screen.marked.is_some()
            || origin.marked.is_some()
        {
            return false;
        }
        if look.setting.canonical {
            // The line is now the kernel's, and that has nothing.
            return true;
        }
        let may_be_echo = screen.before.starts_with(origin.before.trim_end())
            || screen.before.trim_end().ends_with(key);
        let asks_anew =
            is_question(&screen.before) || differ_only_in_digits(&screen.before, &origin.before);
        screen.caret == Caret::Cursor && !screen.has_text_after() && !may_be_echo && asks_anew
    }

    fn is_gone(
        &self,
        look: &Look,
        progress: InputProgress,
        is_at_bare_prompt: bool,
        now: Instant,
    ) -> bool {
        let (screen, origin) = (&look.screen, &self.origin);
        // fish prints changes of mode before the echo of a paste.
        let is_echo_due = self.text.is_some()
            && self.author != Author::Person
            && now < self.last_stroke + ECHO_TIME
            && screen == origin;
        let is_echoed = progress.is_read && self.has_printed_since && !is_echo_due;
        let has_nothing_more = (screen.ghost.is_empty() || screen.ghost == origin.ghost)
            && (!screen.has_text_after() || screen.after == origin.after)
            && (screen.below.is_empty()
                || screen.below == origin.below
                || screen.marked.is_none() && screen.caret == Caret::Drawn);
        if let Some(marked) = &screen.marked {
            let is_settled = is_echoed || progress.is_read && now >= self.last_stroke + ECHO_TIME;
            let is_as_before =
                origin.marked.as_ref() == Some(marked) && screen.before == origin.before;
            return is_settled
                && has_nothing_more
                && (marked.typed.as_deref() == Some("") || is_as_before);
        }
        if look.setting.job != self.job {
            return true;
        }
        if screen.alternate && screen.caret == Caret::Cursor && self.is_escaped {
            // In a full-screen editor, what was typed before Escape is in the file and not on a
            // line.
            return progress.is_read && progress.is_direct;
        }
        let is_as_before = match screen.caret {
            Caret::Hidden => screen.text() == origin.text(),
            _ => {
                (screen.before == origin.before || is_at_bare_prompt)
                    && (has_nothing_more || screen.alternate && screen.after == origin.after)
            }
        };
        is_echoed && is_as_before
    }
}

impl Entered {
    fn is_line_above(&self, screen: &Screen) -> bool {
        screen.line_above().starts_with(&self.line)
    }

    fn is_continued_on(&self, screen: &Screen, job: i32) -> bool {
        match &screen.marked {
            Some(marked) => marked.entered && self.serial == Some(marked.serial),
            None => {
                job == self.job
                    && is_continuation(&screen.before)
                    && screen.before != self.first_prompt
                    && self.is_line_above(screen)
            }
        }
    }

    /// fish gives a line that it rejects back for editing, at the next prompt.
    fn is_given_back(&self, screen: &Screen) -> bool {
        let (Some(marked), Some(text)) = (&screen.marked, &self.text) else {
            return false;
        };
        let line = format!(
            "{}{}",
            marked.typed.as_deref().unwrap_or_default(),
            screen.after
        );
        self.serial
            .is_some_and(|serial| marked.serial <= serial + 1)
            && strip_typed(&line, text) == Some("")
    }
}

/// As `--More--(9%)` and `--More--(18%)` do.
fn differ_only_in_digits(one: &str, other: &str) -> bool {
    let without_digits = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    without_digits(one) == without_digits(other)
}
