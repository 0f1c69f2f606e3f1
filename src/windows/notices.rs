//! What the person is told in the status bar.

use std::time::{Duration, Instant};

use crate::protocol::{AgentId, HoldKind};
use crate::text;
use crate::ui::facts::{Notice, Tone};

const ANSWER_TIME: Duration = Duration::from_secs(3);
const OUTSIDE_TIME: Duration = Duration::from_secs(8);
/// However fast agents call, each notice stays long enough to be read.
const LEAST_TIME: Duration = Duration::from_millis(250);

struct Shown {
    notice: Notice,
    since: Instant,
}

#[derive(Default)]
pub struct Notices {
    shown: Option<Shown>,
    /// The latest from outside, while it waits for its turn.
    next: Option<Notice>,
    /// A notice that no others can push away. It stays until the panel is opened.
    pinned: Option<String>,
    changed: bool,
}

impl Notices {
    /// Answers something that the person did.
    pub fn tell(&mut self, text: impl AsRef<str>) {
        self.show(
            Some(Notice::new(text.as_ref(), Tone::Answer)),
            Instant::now(),
        );
        self.next = None;
    }

    pub fn complain(&mut self, text: impl AsRef<str>) {
        self.show(
            Some(Notice::new(text.as_ref(), Tone::Mistake)),
            Instant::now(),
        );
    }

    /// Tells of something that an agent or a program did.
    pub fn mention(&mut self, text: impl AsRef<str>) {
        self.queue(Notice::new(text.as_ref(), Tone::Outside));
    }

    /// Tells of something that the person can answer in the agents panel, which will open on
    /// `agent`.
    pub fn mention_wish(&mut self, text: &str, agent: AgentId) {
        self.queue(Notice {
            agent: Some(agent),
            ..Notice::new(text, Tone::Outside)
        });
    }

    fn queue(&mut self, notice: Notice) {
        match self.current() {
            None => self.show(Some(notice), Instant::now()),
            Some(current) if current.text == notice.text => {}
            Some(_) => self.next = Some(notice),
        }
    }

    pub fn pinned(&self) -> Option<&str> {
        self.pinned.as_deref()
    }

    pub fn set_pinned(&mut self, text: String) {
        self.pinned = Some(text);
        self.changed = true;
    }

    pub fn take_pinned(&mut self) -> Option<String> {
        self.pinned.take()
    }

    fn show(&mut self, notice: Option<Notice>, now: Instant) {
        self.shown = notice.map(|notice| Shown { notice, since: now });
        self.changed = true;
    }

    fn advance(&mut self, now: Instant) {
        let next = self.next.take();
        self.show(next, now);
    }

    pub(super) fn current(&self) -> Option<&Notice> {
        self.shown.as_ref().map(|shown| &shown.notice)
    }

    pub(super) fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        let shown = self.shown.as_ref()?;
        let time = match shown.notice.tone {
            Tone::Mistake => return None,
            _ if self.next.is_some() => LEAST_TIME,
            Tone::Answer => ANSWER_TIME,
            Tone::Outside => OUTSIDE_TIME,
        };
        Some(shown.since + time)
    }

    pub(super) fn tick(&mut self, now: Instant) {
        if self.deadline().is_some_and(|deadline| deadline <= now) {
            self.advance(now);
        }
    }

    pub(super) fn dismiss_mistake(&mut self, now: Instant) {
        if self
            .current()
            .is_some_and(|notice| notice.tone == Tone::Mistake)
        {
            self.advance(now);
        }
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
    let mut text: String = text::label(text).chars().map(plain).collect();
    use HoldKind::{Close, Enter, Interrupt, Key, Terminate, Text};
    for kind in [Enter, Text, Key, Interrupt, Terminate, Close] {
        for marker in [format!("{kind} pending"), format!("Confirm {kind}")] {
            text = text.replace(&marker, "…");
        }
    }
    text
}
