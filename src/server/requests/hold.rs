//! A hold from its start to its release. The arbiter decides; this file gathers what it judges by.

use std::time::{Duration, Instant};

use super::deliver::{Sent, Stop};
use crate::guard::{Input, Snapshot, Verdict};
use crate::protocol::{Reason, TerminalId};
use crate::server::Server;
use crate::server::call::Call;
use crate::sys;

/// How often a hold looks for changes that print nothing.
const WATCH: Duration = Duration::from_millis(50);
/// How many of those looks pass between two frames of the countdown.
const LOOKS_PER_FRAME: u32 = 4;
/// Bounds the reading of a window that is in the middle of a paste.
const WINDOW_READS: usize = 64;

pub struct Holding {
    id: TerminalId,
    /// Its place in the count that windows report against.
    number: u64,
    asleep: Duration,
}

impl Server {
    pub(super) fn begin_hold(
        &mut self,
        call: &Call,
        id: TerminalId,
        input: Input,
        seen: &Snapshot,
    ) -> Result<Holding, Stop> {
        self.arbiter.reserve(call.ticket, &call.agent, id)?;
        self.arbiter.hold(
            call.ticket,
            input,
            seen,
            Instant::now(),
            Duration::from_secs(self.hold_seconds),
        );
        self.holds_begun += 1;
        self.terminals.at(id).look_up_job();
        self.ui.dirty = true;
        Ok(Holding {
            id,
            number: self.holds_begun,
            asleep: sys::time_asleep(),
        })
    }

    /// Reads what the person has typed and the server has not yet seen.
    pub(super) fn drain_windows(&mut self, id: TerminalId) {
        for window in self
            .windows
            .iter()
            .map(|window| window.id)
            .collect::<Vec<_>>()
        {
            (0..WINDOW_READS).find(|_| self.read_window(window) == 0);
        }
        if self.ui.keyboard_target(&self.workspace) == Some(id)
            && self
                .windows
                .iter()
                .any(|window| window.decoder.may_be_typing())
        {
            self.person_used(id);
        }
    }

    /// Judges the hold and, if it is released, writes it.
    fn try_release(
        &mut self,
        call: &Call,
        holding: &Holding,
        now: Instant,
        is_due: bool,
    ) -> Result<Option<Sent>, Stop> {
        let id = holding.id;
        let stops_a_job = self
            .arbiter
            .hold_on(id)
            .is_some_and(|hold| hold.input.stops_a_job());
        if is_due
            && self
                .connections
                .get(&call.connection)
                .is_none_or(|connection| !connection.is_listened_to())
        {
            return Err(Reason::Cancelled.into());
        }
        let slept = sys::time_asleep().saturating_sub(holding.asleep) > Duration::from_secs(1);
        let mut seen = self.terminals.at(id).snapshot();
        if is_due {
            self.drain_windows(id);
            if self.ui.dirty {
                self.fit_terminals();
            }
        }
        seen.stamp = self.terminals.at(id).stamp();
        let shown = !slept
            && self
                .windows
                .iter()
                .any(|window| window.sight.has_shown(holding.number, now));
        // The last look. Anything that it finds drops the call, and from its end to the write there is no system call.
        if !stops_a_job {
            self.read_output(id);
        }
        call.check()?;
        seen.stopped = self.terminals.at(id).stopped;
        match self.arbiter.judge(call.ticket, now, &seen, shown) {
            Verdict::NotYet => Ok(None),
            Verdict::Drop(reason) => Err(reason.into()),
            Verdict::Send(released) => {
                Ok(Some(self.send_released(call, id, released, Some(&seen))))
            }
        }
    }
}

pub async fn see_through(call: &Call, holding: Holding) -> Result<Sent, Stop> {
    let deadline = || {
        call.check()?;
        call.shared
            .look(|server| server.arbiter.hold_on(holding.id).map(|hold| hold.deadline))
            .ok_or(Reason::Cancelled)
    };
    for look in 1u32.. {
        call.pause(Some(deadline()?.min(Instant::now() + WATCH)))
            .await?;
        // A `cancel` that has reached the socket gets its turn first.
        tokio::task::yield_now().await;
        let (deadline, now) = (deadline()?, Instant::now());
        let sent = call.shared.with(|server| {
            let sent = server.try_release(call, &holding, now, now >= deadline);
            server.ui.dirty |= look % LOOKS_PER_FRAME == 0 || !matches!(sent, Ok(None));
            sent
        })?;
        if let Some(sent) = sent {
            return Ok(sent);
        }
    }
    Err(Reason::NotShown.into())
}
