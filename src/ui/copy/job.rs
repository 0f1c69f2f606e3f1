//! All that copy mode does off the server's loop, as values that can go to another thread and back.

use std::sync::{Arc, Weak};

use super::errand::{Errand, Report};
use super::finder::{Finder, Finding, Tally};
use super::{CopyMode, Outcome};
use crate::term::History;

/// Held by copy mode for as long as it wants a search's result.
#[derive(Default)]
pub(super) struct Claim(Arc<()>);

/// The search's half of a `Claim`.
pub(super) struct Ticket(Weak<()>);

impl Claim {
    pub fn ticket(&self) -> Ticket {
        Ticket(Arc::downgrade(&self.0))
    }

    pub fn is_for(&self, ticket: &Ticket) -> bool {
        ticket.0.ptr_eq(&Arc::downgrade(&self.0))
    }
}

impl Ticket {
    pub fn is_wanted(&self) -> bool {
        self.0.strong_count() > 0
    }
}

pub(super) enum Job {
    Find(Finder),
    Count { document: History, pattern: String },
    Errand(Box<CopyMode>, Errand),
}

enum Answer {
    Finding(Finding),
    Tally(Tally),
    Report(Report),
}

pub struct Search {
    job: Job,
    ticket: Ticket,
}

pub struct Found {
    answer: Answer,
    ticket: Ticket,
}

impl Search {
    pub(super) fn new(job: Job, claim: &Claim) -> Self {
        let ticket: Ticket = claim.ticket();
        Self { job, ticket }
    }

    /// Whether later input must wait for the result. None waits for the count of matches.
    pub fn holds_input(&self) -> bool {
        !matches!(self.job, Job::Count { .. })
    }

    /// Works to the end, or until the result is no longer wanted.
    pub fn run(self) -> Found {
        let Self { job, ticket } = self;
        let answer: Answer = match job {
            Job::Find(finder) => Answer::Finding(finder.run(&ticket)),
            Job::Count { document, pattern } => {
                Answer::Tally(Tally::count(&document, &pattern, &ticket))
            }
            Job::Errand(mode, errand) => Answer::Report(errand.run(*mode, &ticket)),
        };
        Found { answer, ticket }
    }
}

impl Found {
    pub fn held_input(&self) -> bool {
        !matches!(self.answer, Answer::Tally(_))
    }
}

impl CopyMode {
    /// A search that should start now. Ask until there is none, after each input and each `finish_search`.
    pub fn take_search(&mut self) -> Option<Search> {
        self.take_errand()
            .or_else(|| self.take_finder())
            .or_else(|| self.take_count())
    }

    /// Takes a search's result, unless a newer search has replaced it, and acts on the keys that waited for it.
    pub fn finish_search(&mut self, found: Found) -> Outcome {
        let Found { answer, ticket } = found;
        let mut outcome = Outcome::Stay;
        match answer {
            Answer::Finding(finding) => self.finish_finder(finding, &ticket),
            Answer::Tally(tally) => self.finish_count(tally, &ticket),
            Answer::Report(report) => outcome = self.finish_errand(report, &ticket),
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
