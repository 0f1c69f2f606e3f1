//! All that copy mode does off the server's loop, as values that can go to another thread and back.

use std::sync::{Arc, Weak};

use super::chore::{Chore, Report};
use super::finder::{Finder, Finding, Tally};
use super::{CopyMode, Outcome};
use crate::term::History;

/// Held by copy mode for as long as it wants a search's result.
#[derive(Default)]
pub(super) struct Claim(Arc<()>);

/// The search's half of a `Claim`.
pub(super) struct Lease(Weak<()>);

impl Claim {
    pub fn lease(&self) -> Lease {
        Lease(Arc::downgrade(&self.0))
    }

    pub fn is_for(&self, lease: &Lease) -> bool {
        lease.0.ptr_eq(&Arc::downgrade(&self.0))
    }
}

impl Lease {
    pub fn is_wanted(&self) -> bool {
        self.0.strong_count() > 0
    }
}

pub(super) enum Work {
    Find(Finder),
    Count { document: History, pattern: String },
    Chore(Box<CopyMode>, Chore),
}

enum Answer {
    Finding(Finding),
    Tally(Tally),
    Report(Report),
}

pub struct Search {
    work: Work,
    lease: Lease,
}

pub struct Found {
    answer: Answer,
    lease: Lease,
}

impl Search {
    pub(super) fn new(work: Work, claim: &Claim) -> Self {
        let lease: Lease = claim.lease();
        Self { work, lease }
    }

    /// Whether later input must wait for the result. None waits for the count of matches.
    pub fn holds_input(&self) -> bool {
        !matches!(self.work, Work::Count { .. })
    }

    /// Works to the end, or until the result is no longer wanted.
    pub fn run(self) -> Found {
        let Self { work, lease } = self;
        let answer: Answer = match work {
            Work::Find(finder) => Answer::Finding(finder.run(&lease)),
            Work::Count { document, pattern } => {
                Answer::Tally(Tally::count(&document, &pattern, &lease))
            }
            Work::Chore(mode, chore) => Answer::Report(chore.run(*mode, &lease)),
        };
        Found { answer, lease }
    }
}

impl Found {
    pub fn held_input(&self) -> bool {
        !matches!(self.answer, Answer::Tally(_))
    }
}

impl CopyMode {
    /// A search that should start now. Ask until there is none, after each input and each
    /// `finish_search`.
    pub fn take_search(&mut self) -> Option<Search> {
        self.take_chore()
            .or_else(|| self.take_finder())
            .or_else(|| self.take_count())
    }

    /// Takes a search's result, unless a newer search has replaced it, and acts on the keys that
    /// waited for it.
    pub fn finish_search(&mut self, found: Found) -> Outcome {
        let Found { answer, lease } = found;
        let mut outcome = Outcome::Stay;
        match answer {
            Answer::Finding(finding) => self.finish_finder(finding, &lease),
            Answer::Tally(tally) => self.finish_count(tally, &lease),
            Answer::Report(report) => outcome = self.finish_chore(report, &lease),
        }
        while outcome == Outcome::Stay
            && !self.is_waiting()
            && let Some(key) = self.later_keys.pop_front()
        {
            outcome = self.press(key);
        }
        outcome
    }
}
