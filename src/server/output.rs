//! Reads each PTY, a short slice at a time, and passes its output to all that wait for it.

use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::unix::AsyncFd;
use tokio::sync::Notify;

use super::notices::disarm;
use super::person::TYPING;
use super::terminal::{ECHO_WRITES, Outgoing};
use super::{Server, Shared};
use crate::guard::Disturbance;
use crate::protocol::TerminalId;
use crate::sys::{Chunk, Pty};
use crate::term::Event;
use crate::ui::view::Attention;

/// One turn of the loop reads about this much from one PTY, or for this long.
const SLICE_BYTES: usize = 16 << 10;
const SLICE_TIME: Duration = Duration::from_micros(300);
/// More than the kernel buffers, so that a background flood cannot make draining endless.
const DRAIN_BYTES: usize = 256 << 10;
/// How long a flooding terminal stands aside for the echo of a key in another.
const ECHO_TIME: Duration = Duration::from_millis(1);
const UPDATE_TIMEOUT: Duration = Duration::from_secs(1);
/// How soon after output the foreground program and folder are looked up again.
const TITLE_DELAY: Duration = Duration::from_millis(150);

pub(super) async fn follow(
    shared: Shared,
    id: TerminalId,
    pty: Rc<AsyncFd<Pty>>,
    wake: Rc<Notify>,
) {
    loop {
        let state = shared.look(|server| {
            let terminal = server
                .terminals
                .get(&id)
                .filter(|terminal| terminal.pty.is_some())?;
            Some((
                !server.owner_is_behind(terminal),
                terminal.outbox.backlog() > 0,
            ))
        });
        let Some((may_read, must_write)) = state else {
            return;
        };
        let is_done = tokio::select! {
            Ok(mut ready) = pty.readable(), if may_read => {
                let drained = shared.with(|server| server.read_output(id));
                drained.then(|| ready.clear_ready()).is_some()
            }
            Ok(mut ready) = pty.writable(), if must_write => {
                let full = shared.with(|server| server.write_input(id));
                full.then(|| ready.clear_ready()).is_some()
            }
            () = wake.notified() => true,
        };
        if !is_done && shared.look(|server| server.awaits_echo_elsewhere(id)) {
            tokio::time::sleep(ECHO_TIME).await;
        } else if !is_done {
            tokio::task::yield_now().await;
        }
    }
}

impl Server {
    fn write_input(&mut self, id: TerminalId) -> bool {
        let Some(terminal) = self.terminals.get_mut(&id) else {
            return true;
        };
        let full = terminal
            .pty
            .as_ref()
            .is_none_or(|pty| terminal.outbox.flush(pty.get_ref()));
        terminal.changed.notify_waiters();
        full
    }

    fn awaits_echo_elsewhere(&self, id: TerminalId) -> bool {
        let is_silent =
            |focus: TerminalId| focus != id && self.terminals[&focus].echoes_due == ECHO_WRITES;
        self.typed_within(ECHO_TIME) && self.workspace.focus().is_some_and(is_silent)
    }

    /// Reads one slice, a shorter one while the person types. Says whether it ended by finding the PTY empty.
    pub(super) fn read_output(&mut self, id: TerminalId) -> bool {
        self.read_up_to(
            id,
            SLICE_BYTES,
            if self.typed_within(TYPING) {
                Duration::ZERO
            } else {
                SLICE_TIME
            },
        )
    }

    /// Reads all that the program has written so far.
    pub(super) fn drain_output(&mut self, id: TerminalId) {
        self.read_up_to(id, DRAIN_BYTES, Duration::MAX);
    }

    fn read_up_to(&mut self, id: TerminalId, most_bytes: usize, most_time: Duration) -> bool {
        let Some(pty) = self
            .terminals
            .get(&id)
            .and_then(|terminal| terminal.pty.clone())
        else {
            return true;
        };
        let (mut buffer, mut total, mut began) = ([0; 4097], 0, None);
        loop {
            match pty.get_ref().read(&mut buffer) {
                Chunk::Drained => return true,
                Chunk::Ignored => {}
                Chunk::Stopped(stopped) => self.terminals.at(id).stopped = stopped,
                Chunk::Output(bytes) => {
                    let now = Instant::now();
                    self.take_output(id, bytes, now);
                    total += bytes.len();
                    if total >= most_bytes || now - *began.get_or_insert(now) >= most_time {
                        return false;
                    }
                }
            }
        }
    }

    fn take_output(&mut self, id: TerminalId, bytes: &[u8], now: Instant) {
        let terminal = self.terminals.at(id);
        let text = terminal.stream.decode(bytes);
        terminal.term.feed(&text);
        terminal.counts.outputs += 1;
        terminal.last_activity = now;
        let replies = terminal.term.take_replies();
        if !replies.is_empty() {
            terminal.send(Outgoing::Report(replies));
        }
        let is_echo = terminal.echoes_due > 0;
        terminal.echoes_due = terminal.echoes_due.saturating_sub(1);
        self.draw_output(id, is_echo);

        let terminal = self.terminals.at(id);
        let open = terminal.term.open_update();
        terminal.update = open.map(|open| {
            terminal
                .update
                .filter(|known| known.0 == open)
                .unwrap_or((open, now + UPDATE_TIMEOUT))
        });
        terminal.look_again.get_or_insert(now + TITLE_DELAY);
        terminal.changed.notify_waiters();
        let (events, deadline) = (terminal.term.take_events(), terminal.deadline());
        self.ui.dirty |= terminal.draft.agent_text().is_some() && self.workspace.is_visible(id);
        self.wake_by(deadline);
        self.disturb(id, Disturbance::Output);
        self.publish(id, &text);
        for event in events {
            self.on_event(id, event);
        }
    }

    fn on_event(&mut self, id: TerminalId, event: Event) {
        let hidden = !self.workspace.is_visible(id) || self.windows.is_empty();
        let terminal = self.terminals.at(id);
        let attention = match event {
            Event::Bell | Event::Notification(_) => Some(Attention::Rang),
            Event::CommandFinished if terminal.driver().is_none() => Some(Attention::Finished),
            _ => None,
        };
        if hidden && attention > terminal.attention {
            terminal.attention = attention;
            self.ui.dirty = true;
        }
        // An agent's own terminal has no claim on the person's clipboard.
        let may_copy = terminal.driver().is_none();
        match event {
            Event::Bell => self.tell_windows(b"\x07"),
            Event::Notification(message) => {
                self.tell_windows(format!("\x1b]9;terminal {id}: {message}\x1b\\").as_bytes());
                self.mention(format!("terminal {id}: {}", disarm(&message)));
            }
            Event::Copy(base64) if may_copy => self.copy_encoded(&base64),
            Event::Retitled => self.ui.dirty |= !hidden,
            Event::Failed => self.warn(format!(
                "terminal {id}'s screen was reset after a fault in keyward"
            )),
            Event::Copy(_) | Event::CommandFinished | Event::PastesAsked => {}
        }
    }
}
