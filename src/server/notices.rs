//! What the person is told: the notice in the status bar, and the agents panel's memory.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Server;
use crate::protocol::{AgentId, Grant, TerminalId};
use crate::text;
use crate::ui::view::{Notice, Tone};

const ANSWER_TIME: Duration = Duration::from_secs(3);
const OUTSIDE_TIME: Duration = Duration::from_secs(8);
/// However fast agents call, each notice stays long enough to be read.
const LEAST_TIME: Duration = Duration::from_millis(250);
const MAX_SEEN: usize = 64;
const MAX_RECENT: usize = 30;

pub struct Seen {
    pub agent: AgentId,
    pub wish: Option<Wish>,
}

/// A grant that an agent lacks.
pub struct Wish {
    pub grant: Grant,
    pub terminal: Option<TerminalId>,
    /// What to say after the agent's name.
    pub words: String,
    /// It asked, rather than being refused, so the status bar goes on saying so.
    pub is_request: bool,
}

#[derive(Default)]
pub struct Notices {
    shown: Option<(Notice, Instant)>,
    /// The latest from outside, while it waits for its turn.
    next: Option<String>,
    /// A notice that no others can push away. It stays until the panel is opened.
    pub standing: Option<String>,
    /// Agents that have called, the latest first.
    pub seen: VecDeque<Seen>,
    /// What agents did, the latest first.
    pub recent: VecDeque<String>,
}

impl Notices {
    pub fn shown(&self) -> Option<&Notice> {
        self.shown.as_ref().map(|(notice, _)| notice)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let (notice, since) = self.shown.as_ref()?;
        match notice.tone {
            Tone::Mistake => None,
            _ if self.next.is_some() => Some(*since + LEAST_TIME),
            Tone::Answer => Some(*since + ANSWER_TIME),
            Tone::Outside => Some(*since + OUTSIDE_TIME),
        }
    }

    /// Moves on to the next notice, or to none.
    pub fn advance(&mut self, now: Instant) {
        self.shown = self.next.take().map(|text| {
            (
                Notice {
                    text,
                    tone: Tone::Outside,
                },
                now,
            )
        });
    }

    pub fn see(&mut self, agent: &AgentId) -> &mut Seen {
        let known = self
            .seen
            .iter()
            .position(|seen| seen.agent == *agent)
            .and_then(|index| self.seen.remove(index));
        self.seen.truncate(MAX_SEEN - 1);
        self.seen.push_front_mut(known.unwrap_or_else(|| Seen {
            agent: agent.clone(),
            wish: None,
        }))
    }
}

/// Text from a program or an agent, made unable to pass for a hold's marker.
pub fn disarm(text: &str) -> String {
    let plain = |c: char| match c {
        '[' => '(',
        ']' => ')',
        '⏎' | '█' | '░' => '·',
        c => c,
    };
    let text: String = text::label(text).chars().map(plain).collect();
    ["Enter", "Text", "Key", "Interrupt", "Terminate"]
        .iter()
        .fold(text, |text, kind| {
            text.replace(&format!("{kind} pending"), "…")
        })
}

impl Server {
    fn show(&mut self, text: &str, tone: Tone) {
        self.notices.shown = Some((
            Notice {
                text: text::visible(text),
                tone,
            },
            Instant::now(),
        ));
        self.ui.dirty = true;
    }

    /// Answers something that the person did.
    pub(super) fn tell(&mut self, text: impl AsRef<str>) {
        self.show(text.as_ref(), Tone::Answer);
        self.notices.next = None;
    }

    pub(super) fn complain(&mut self, text: impl AsRef<str>) {
        self.show(text.as_ref(), Tone::Mistake);
    }

    /// Tells of something that an agent or a program did.
    pub(super) fn mention(&mut self, text: String) {
        match self.notices.shown() {
            None => self.show(&text, Tone::Outside),
            Some(shown) if shown.text == text => {}
            Some(_) => {
                self.notices.next = Some(text::visible(&text));
                self.wake_by(self.notices.deadline());
            }
        }
    }

    /// Tells of a fault, and keeps it in the panel and the diagnostic log.
    pub(super) fn warn(&mut self, text: String) {
        if self
            .notices
            .recent
            .front()
            .is_none_or(|last| !last.ends_with(&text))
        {
            tracing::warn!("{text}");
            self.remember(&text);
        }
        self.mention(text);
    }

    /// Adds to the panel's list of what agents did.
    pub(super) fn remember(&mut self, text: &str) {
        let time = jiff::ZonedDateTime::now().strftime("%H:%M:%S");
        self.notices.recent.truncate(MAX_RECENT - 1);
        self.notices
            .recent
            .push_front(format!("{time} {}", text::visible(text)));
        self.ui.dirty |= self.ui.shows_agents();
    }

    pub(super) fn dismiss_mistake(&mut self) {
        if self
            .notices
            .shown()
            .is_some_and(|notice| notice.tone == Tone::Mistake)
        {
            self.notices.advance(Instant::now());
            self.ui.dirty = true;
        }
    }

    pub(super) fn note_wish(&mut self, agent: &AgentId, wish: Wish) {
        self.mention(format!(
            "{agent} {} ({} to grant)",
            wish.words,
            self.ui.keys_for("agents")
        ));
        self.notices.see(agent).wish = Some(wish);
        self.ui.dirty |= self.ui.shows_agents();
    }
}
