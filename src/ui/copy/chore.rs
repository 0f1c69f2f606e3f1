//! Keys whose cost grows with a count or with the history. They act on a snapshot, off the loop.

use super::seek::Seek;
use super::targets::{self, Target};
use super::work::{Claim, Lease, Search, Work};
use super::{CopyMode, Outcome};
use crate::term::Position;

#[derive(Clone, Copy)]
pub(super) enum Chore {
    Repeat {
        motion: fn(&mut CopyMode),
        count: usize,
    },
    Seek(Seek),
    MatchBracket,
    Copy,
    FindTargets,
}

/// A chore that later keys are waiting for.
pub(super) struct Sent {
    chore: Chore,
    /// There once it has started.
    claim: Option<Claim>,
}

pub(super) enum Report {
    Moved { top: Position, cursor: Position },
    Copied(String),
    Targets(Vec<Target>),
}

impl Chore {
    pub fn run(self, mut mode: CopyMode, lease: &Lease) -> Report {
        match self {
            Self::Repeat { motion, count } => {
                for _ in 0..count {
                    let before = (mode.top, mode.cursor);
                    motion(&mut mode);
                    if (mode.top, mode.cursor) == before || !lease.is_wanted() {
                        break;
                    }
                }
            }
            Self::Seek(seek) => mode.cursor = mode.sought(seek, lease).unwrap_or(mode.cursor),
            Self::MatchBracket => mode.cursor = mode.other_bracket(lease).unwrap_or(mode.cursor),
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
    pub(super) fn send(&mut self, chore: Chore) {
        self.sent = Some(Sent { chore, claim: None });
    }

    pub(super) fn take_chore(&mut self) -> Option<Search> {
        let chore: Chore = self
            .sent
            .as_ref()
            .filter(|sent| sent.claim.is_none())?
            .chore;
        let claim = Claim::default();
        let search = Search::new(Work::Chore(Box::new(self.snapshot()), chore), &claim);
        self.sent = Some(Sent {
            chore,
            claim: Some(claim),
        });
        Some(search)
    }

    pub(super) fn finish_chore(&mut self, report: Report, lease: &Lease) -> Outcome {
        let claim: Option<&Claim> = self.sent.as_ref().and_then(|sent| sent.claim.as_ref());
        if !claim.is_some_and(|claim| claim.is_for(lease)) {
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
