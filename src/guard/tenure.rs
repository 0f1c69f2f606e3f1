//! A session that the stand-in for tmux starts is its starter's until the person's window first
//! shows it. The starter could have run any command there anyway, so it owns every terminal.

use super::Guard;
use crate::protocol::Origin;
use crate::protocol::outline::Tenure;

impl Guard {
    /// It can be done only before the person has had a window here.
    pub fn lend_to_starter(&mut self) {
        self.is_lent = !self.holds.has_had_window();
    }

    pub fn is_lent(&self) -> bool {
        self.is_lent
    }

    /// Whose the workspace is, for a caller from `origin`. What runs in it is guarded as anywhere.
    pub fn tenure(&self, origin: Origin) -> Tenure {
        match origin {
            Origin::Starter if self.is_lent => Tenure::Callers,
            Origin::Outside if self.is_lent => Tenure::Anothers,
            _ => Tenure::Persons,
        }
    }

    /// From now on each job is as if the person had started it.
    pub(super) fn end_loan(&mut self) {
        if std::mem::take(&mut self.is_lent) {
            for terminal in self.terminals.values_mut() {
                terminal.is_scripts = false;
            }
        }
    }
}
