//! Keys whose cost grows with a count or with the history. They act on a snapshot, off the loop.

use super::job::{Claim, Job, Search, Ticket};
use super::seek::Seek;
use super::targets::{self, Target};
use super::{CopyMode, Outcome};
use crate::term::Position;

#[derive(Clone, Copy)]
pub(super) enum Errand {
    Repeat {
        motion: fn(&mut CopyMode),
        count: usize,
    },
    Seek(Seek),
    MatchBracket,
    Copy,
    FindTargets,
}

/// An errand that later keys are waiting for.
pub(super) struct Sent {
    errand: Errand,
    /// There once it has started.
    claim: Option<Claim>,
}

pub(super) enum Report {
    Moved { top: Position, cursor: Position },
    Copied(String),
    Targets(Vec<Target>),
}

impl Errand {
    pub fn run(self, mut mode: CopyMode, ticket: &Ticket) -> Report {
        match self {
            Self::Repeat { motion, count } => {
                for _ in 0..count {
                    let before = (mode.top, mode.cursor);
                    motion(&mut mode);
                    if (mode.top, mode.cursor) == before || !ticket.is_wanted() {
                        break;
                    }
                }
            }
            Self::Seek(seek) => mode.cursor = mode.sought(seek, ticket).unwrap_or(mode.cursor),
            Self::MatchBracket => mode.cursor = mode.other_bracket(ticket).unwrap_or(mode.cursor),
            Self::Copy => return Report::Copied(mode.selected_text().unwrap_or_default()),
            Self::FindTargets => {
                return Report::Targets(targets::find(&mode.document, mode.shown()));
            }
        }
        Report::Moved {
            top: mode.top,
            cursor: mode.cursor,
        }
    }
}

impl CopyMode {
    pub(super) fn send(&mut self, errand: Errand) {
        self.sent = Some(Sent {
            errand,
            claim: None,
        });
    }

    pub(super) fn take_errand(&mut self) -> Option<Search> {
        let errand: Errand = self
            .sent
            .as_ref()
            .filter(|sent| sent.claim.is_none())?
            .errand;
        let claim = Claim::default();
        let search = Search::new(Job::Errand(Box::new(self.snapshot()), errand), &claim);
        self.sent = Some(Sent {
            errand,
            claim: Some(claim),
        });
        Some(search)
    }

    pub(super) fn finish_errand(&mut self, report: Report, ticket: &Ticket) -> Outcome {
        let claim: Option<&Claim> = self.sent.as_ref().and_then(|sent| sent.claim.as_ref());
        if !claim.is_some_and(|claim| claim.is_for(ticket)) {
            return Outcome::Stay;
        }
        self.sent = None;
        match report {
            Report::Moved { top, cursor } => {
                (self.top, self.cursor) = (top, cursor);
                self.resize(self.size);
                Outcome::Stay
            }
            Report::Copied(text) => Outcome::CopyAndLeave(text),
            Report::Targets(targets) => self.label(targets),
        }
    }
}
