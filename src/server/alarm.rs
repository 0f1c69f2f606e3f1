//! The one timer that everything with a deadline shares. Nothing ticks while nothing happens.

use std::rc::Rc;
use std::time::Instant;

use tokio::sync::Notify;

use super::restart::Vital;
use super::{Server, Shared};
use crate::waiting::sleep_until;

#[derive(Default)]
pub struct Alarm {
    at: Option<Instant>,
    changed: Rc<Notify>,
}

impl Alarm {
    /// Has `tick` run no later than `deadline`.
    pub fn set_by(&mut self, deadline: Option<Instant>) {
        if deadline.is_some_and(|deadline| self.at.is_none_or(|at| deadline < at)) {
            self.at = deadline;
            self.ring();
        }
    }

    /// Has the task that keeps time look again.
    pub fn ring(&self) {
        self.changed.notify_one();
    }
}

pub(super) async fn keep_time(shared: Shared) {
    let _vital = Vital;
    let changed = shared.look(|server| server.alarm.changed.clone());
    while !shared.look(|server| server.has_ended) {
        let deadline = shared.look(|server| server.alarm.at);
        tokio::select! {
            () = sleep_until(deadline) => shared.with(|server| {
                server.alarm.at = None;
                Server::tick(server);
            }),
            () = changed.notified() => {}
        }
    }
}
