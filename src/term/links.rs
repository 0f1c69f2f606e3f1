//! The targets of OSC 8 links. Styles name them by a number that no other terminal uses.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};

use super::state::format;

const MAX_URI: usize = 4096;
/// Past this, the oldest links become ordinary text.
const MAX_BYTES: usize = 2 << 20;
const ENTRY_BYTES: usize = 64;

static NEXT: AtomicU32 = AtomicU32::new(1);

#[derive(Default)]
pub(super) struct Links {
    /// Each link's number and its `params;uri`, in order of number.
    entries: VecDeque<(u32, Box<str>)>,
    bytes: usize,
}

impl Links {
    /// The number for an OSC 8 command's `params;uri`, or 0 if it ends a link.
    pub fn intern(&mut self, command: &str) -> u32 {
        if !is_link(command) {
            return 0;
        }
        if let Some((number, _)) = self
            .entries
            .iter()
            .rev()
            .take(32)
            .find(|(_, known)| **known == *command)
        {
            return *number;
        }
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        self.add(number, command);
        number
    }

    fn add(&mut self, number: u32, command: &str) {
        self.entries.push_back((number, command.into()));
        self.bytes += command.len() + ENTRY_BYTES;
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.entries.pop_front()
        {
            self.bytes -= oldest.len() + ENTRY_BYTES;
        }
    }

    pub fn store(&self) -> Vec<format::Link> {
        let link = |(number, command): &(u32, Box<str>)| format::Link {
            number: *number,
            command: command.to_string(),
        };
        self.entries.iter().map(link).collect()
    }

    pub fn uri(&self, number: u32) -> Option<&str> {
        let index = self
            .entries
            .binary_search_by_key(&number, |entry| entry.0)
            .ok()?;
        Some(self.entries[index].1.split_once(';')?.1)
    }
}

fn is_link(command: &str) -> bool {
    let uri = command.split_once(';').map_or("", |(_, uri)| uri);
    !uri.is_empty() && command.len() <= MAX_URI && !uri.contains(crate::text::is_forbidden)
}

impl From<Vec<format::Link>> for Links {
    fn from(stored: Vec<format::Link>) -> Self {
        let mut links = Self::default();
        for link in stored.iter().filter(|link| is_link(&link.command)) {
            links.add(link.number, &link.command);
            // A damaged number must not bring the count near its end, past which it starts again.
            NEXT.fetch_max(link.number.min(u32::MAX / 2) + 1, Ordering::Relaxed);
        }
        links
    }
}
