//! What is let through of a far workspace's messages, and how fast a host is listened to.

use std::time::{Duration, Instant};

use super::wire::{Happening, MESSAGE_TIME, Report};
use crate::links::Message;
use crate::paths;
use crate::protocol::board::{Entry, Need, Summary};
use crate::text;
use crate::ui::facts::Hold;
use crate::windows::disarm;

pub const MAX_WORKSPACES: usize = 64;
/// For all of a host's workspaces together.
pub const MAX_ENTRIES: usize = 1024;
/// Any more wait their turn.
const MAX_HOLDS: usize = 8;
const LONGEST_HOLD: Duration = Duration::from_secs(120);
const MAX_DRIVERS: usize = 16;

/// A report with names that are names, and text that is text. `None` for a line that is no report, or
/// one that a far end has no business to send.
pub fn read(line: &[u8]) -> Option<Report> {
    let named = |name: String| Some(name).filter(|name| paths::is_name(name));
    Some(match serde_json::from_slice(line).ok()? {
        Report::Told(name, message) => Report::Told(named(name)?, clean(message)?),
        Report::Window(stay, Happening::At(name)) => {
            Report::Window(stay, Happening::At(named(name)?))
        }
        Report::Window(stay, Happening::Left(why)) => {
            Report::Window(stay, Happening::Left(disarm(&why)))
        }
        report @ (Report::Beat(_)
        | Report::Gone(_)
        | Report::Stopped
        | Report::Window(_, Happening::Frames(_) | Happening::Cut)) => report,
    })
}

/// A `Line` needs nothing, since it cannot hold a control character.
fn clean(message: Message) -> Option<Message> {
    Some(match message {
        Message::Summary(summary) => Message::Summary(Summary {
            name: String::new(),
            is_attached: false,
            drivers: summary
                .drivers
                .iter()
                .take(MAX_DRIVERS)
                .map(|driver| disarm(driver))
                .collect(),
            entries: summary
                .entries
                .into_iter()
                .take(MAX_ENTRIES)
                .map(clean_entry)
                .collect(),
        }),
        Message::Holds(asked, holds) => Message::Holds(
            asked,
            holds.into_iter().take(MAX_HOLDS).map(clean_hold).collect(),
        ),
        Message::Outcome(words) => Message::Outcome(disarm(&words)),
        preview @ Message::Preview(..) => preview,
        _ => return None,
    })
}

fn clean_entry(entry: Entry) -> Entry {
    let clean_need = |need: Need| Need {
        kind: need.kind.as_deref().map(disarm),
        title: disarm(&need.title),
        message: disarm(&need.message),
        ..need
    };
    Entry {
        tab: disarm(&entry.tab),
        title: disarm(&entry.title),
        branch: disarm(&entry.branch),
        message: disarm(&entry.message),
        since: entry.since.max(0),
        need: entry.need.map(clean_need),
        ..entry
    }
}

fn clean_hold(hold: Hold) -> Hold {
    Hold {
        subject: Vec::from_iter(hold.subject.split('\n').map(text::visible)).join("\n"),
        left: hold.left.map(|left| left.min(LONGEST_HOLD)),
        length: hold.length.min(LONGEST_HOLD),
        ..hold
    }
}

/// Keeps a host to a rate, by not reading from it.
pub(super) struct Pace {
    /// When all that it has sent will have been paid for.
    even_at: Instant,
}

impl Pace {
    /// It may be this far ahead.
    const CREDIT: Duration = Duration::from_secs(1);
    const BYTE_TIME: Duration = Duration::from_nanos(60);
    const LEAST_TIME: Duration = Duration::from_micros(200);

    pub fn new() -> Self {
        Self {
            even_at: Instant::now(),
        }
    }

    pub fn count(&mut self, bytes: usize) {
        self.spend(Self::LEAST_TIME + Self::BYTE_TIME * bytes as u32);
    }

    /// For what makes work for a workspace's server, on top of that.
    pub fn count_message(&mut self, bytes: usize) {
        self.spend(MESSAGE_TIME / 2 + 4 * Self::BYTE_TIME * bytes as u32);
    }

    fn spend(&mut self, time: Duration) {
        self.even_at = self.even_at.max(Instant::now()) + time;
    }

    pub async fn rest(&self) {
        if let Some(ahead) = self
            .even_at
            .checked_duration_since(Instant::now() + Self::CREDIT)
        {
            tokio::time::sleep(ahead).await;
        }
    }
}
