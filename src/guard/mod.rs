//! All the rules that stand between an agent and a terminal. Nothing here does I/O or reads a
//! clock: events, evidence and a time go in, and decisions come out. There are three gates:
//! `input` for what agents type, `authority` for acts, and `disclosure` for text.

mod access;
mod actor;
mod authority;
mod closing;
mod confirm;
mod delay;
mod disclosure;
mod grants;
mod guess;
mod input;
#[cfg(test)]
mod promise;
mod reads;
mod scripts;
mod state;
mod tenure;
mod terminal;

use std::collections::BTreeMap;
use std::time::Duration;

pub use access::{Denial, Route};
pub use actor::{Actor, Caller, Manner, Person};
pub use authority::{Act, Effect, Extent, Keyboard, Permit, Refusal, Situation};
pub use closing::{ClosingStep, HeldClosing, ShownClosing};
pub use delay::Delayed;
pub use disclosure::{Audience, Disclosure, Undisclosed};
pub use grants::{Grantee, Loss};
pub use guess::{Caret, Marked, Question, Screen};
pub use input::arbiter::{Released, Step};
pub use input::evidence::{Evidence, Look};
pub use input::holds::Pending;
pub use input::job::{Job, Waiting, hands_over, is_relay, is_shell};
pub use input::known::{Counts, Known, MarkedPrompt, Report, Setting};
pub use input::piece::{Block, Input, OneLine, Piece};
pub use input::queue::PATIENCE;
pub use input::request::{Ask, Entry, Remarks, Stop, Ticket};
pub use input::sight::{Drawn, HoldId, LinkId, Watcher, WindowId};
pub use input::stroke::{Author, Stroke};
pub use input::subject::{spell_out, spell_out_lines};
pub use reads::{Fingerprint, Moment};
pub use state::GuardState;
pub use terminal::Opening;

use crate::protocol::TerminalId;

pub struct Guard {
    grants: grants::Grants,
    terminals: BTreeMap<TerminalId, terminal::TerminalState>,
    /// Every request for input that is in flight, oldest first.
    requests: BTreeMap<Ticket, input::request::InputRequest>,
    holds: input::holds::Holds,
    confirm_patterns: Vec<regex::Regex>,
    read_ids: reads::ReadIds,
    /// The workspace is its starter's, as `tenure` tells.
    is_lent: bool,
    news: News,
}

/// What has happened in the guard since it was last asked.
#[derive(Default)]
pub struct News {
    /// These requests should take their next step now.
    pub stirred: Vec<Ticket>,
    /// A hold has begun or ended, or its clock has started.
    pub holds_changed: bool,
}

impl Guard {
    /// `salt` sets this guard's read ids apart from those of an earlier workspace of the same name.
    pub fn new(hold_length: Duration, salt: u16) -> Self {
        let mut guard = Self {
            grants: grants::Grants::default(),
            terminals: BTreeMap::new(),
            requests: BTreeMap::new(),
            holds: Default::default(),
            confirm_patterns: Vec::new(),
            read_ids: reads::ReadIds::new(salt),
            is_lent: false,
            news: News::default(),
        };
        guard.set_hold_length(hold_length);
        guard
    }

    pub fn take_news(&mut self) -> News {
        self.news.holds_changed |= self.holds.take_changed();
        std::mem::take(&mut self.news)
    }

    fn terminal(&self, id: TerminalId) -> &terminal::TerminalState {
        self.terminals
            .get(&id)
            .expect("the guard is told of every terminal")
    }

    fn terminal_mut(&mut self, id: TerminalId) -> &mut terminal::TerminalState {
        self.terminals
            .get_mut(&id)
            .expect("the guard is told of every terminal")
    }
}
