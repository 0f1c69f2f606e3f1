//! All the rules that stand between an agent and a terminal. Nothing here does I/O or reads a
//! clock: events, evidence and a time go in, and decisions come out. Start with `arbiter`.

mod access;
mod arbiter;
mod draft;
mod echo;
mod errand;
mod events;
mod evidence;
mod grants;
mod input;
mod kernel_line;
#[cfg(test)]
mod promise;
mod prompts;
mod queue;
mod reads;
mod run;
mod screen;
mod sight;
mod subject;
mod ward;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use access::{Caller, Denial, Route};
pub use arbiter::{Released, Step};
pub use draft::{Author, Stroke};
pub use errand::{Ask, Entry, Pending, Remarks, Stop, Ticket};
pub use evidence::{
    Counts, Evidence, Job, Look, Question, Setting, Waiting, hands_over, is_relay, is_shell,
};
pub use grants::{Grantee, Loss};
pub use input::{Input, OneLine, Piece};
pub use queue::PATIENCE;
pub use reads::{Fingerprint, Moment, ReadId};
pub use screen::{Caret, Marked, Screen};
pub use sight::{Drawn, HoldId, WindowId};
pub use subject::spell_out;
pub use ward::{Opening, Owner};

use crate::protocol::TerminalId;

pub struct Guard {
    grants: grants::Grants,
    wards: BTreeMap<TerminalId, ward::Ward>,
    /// Every request for input that is in flight, oldest first.
    errands: BTreeMap<Ticket, errand::Errand>,
    windows: BTreeSet<WindowId>,
    holds_begun: u64,
    hold_length: Duration,
    read_ids: reads::ReadIds,
    news: News,
}

/// What has happened in the guard since it was last asked.
#[derive(Default)]
pub struct News {
    /// These errands should take their next step now.
    pub stirred: Vec<Ticket>,
    /// A hold has begun or ended, or its clock has started.
    pub holds_changed: bool,
}

impl Guard {
    /// `salt` sets this guard's read ids apart from those of an earlier workspace of the same name.
    pub fn new(hold_length: Duration, salt: u16) -> Self {
        Self {
            grants: grants::Grants::default(),
            wards: BTreeMap::new(),
            errands: BTreeMap::new(),
            windows: BTreeSet::new(),
            holds_begun: 0,
            hold_length,
            read_ids: reads::ReadIds::new(salt),
            news: News::default(),
        }
    }

    pub fn hold_length(&self) -> Duration {
        self.hold_length
    }

    /// Holds that have begun keep the length that they had.
    pub fn set_hold_length(&mut self, length: Duration) {
        self.hold_length = length;
    }

    pub fn take_news(&mut self) -> News {
        std::mem::take(&mut self.news)
    }

    fn ward(&self, id: TerminalId) -> &ward::Ward {
        self.wards
            .get(&id)
            .expect("the guard is told of every terminal")
    }

    fn ward_mut(&mut self, id: TerminalId) -> &mut ward::Ward {
        self.wards
            .get_mut(&id)
            .expect("the guard is told of every terminal")
    }
}
