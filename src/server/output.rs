//! Reads each PTY, a short slice at a time, and passes its output to all that wait for it.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::person::TYPING;
use super::restart::Vital;
use super::{Server, Shared, tidying};
use crate::guard::{Audience, Undisclosed};
use crate::protocol::TerminalId;
use crate::protocol::board::{Place, Spot};
use crate::term::Event;
use crate::terminals::{Intake, Output, Terminal};
use crate::windows::disarm;

/// One turn of the loop reads about this much from one PTY, or for this long.
const SLICE_BYTES: usize = 16 << 10;
const SLICE_TIME: Duration = Duration::from_micros(300);
/// More than the kernel buffers, so that a background flood cannot make draining endless.
pub const DRAIN_BYTES: usize = 256 << 10;
/// How long a flooding terminal stands aside for the echo of a key in another.
const ECHO_TIME: Duration = Duration::from_millis(1);

/// How reading a PTY ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drain {
    /// The PTY had nothing at all.
    Silent,
    /// It had something, and now has nothing.
    Drained,
    /// It may have more.
    Unfinished,
}

/// Does all that a terminal's output calls for, while it has the PTY that it has now.
pub(super) async fn follow(shared: Shared, id: TerminalId) {
    let _vital = Vital;
    tokio::select! {
        () = serve(shared.clone(), id) => tidying::tidy(&shared, id).await,
        () = tidying::keep_tidy(&shared, id) => {}
    }
}

/// Serves the PTY that the terminal has now, until the terminal lets go of it or it has no more.
///
/// macOS revokes the slave as the child exits, and the master then reports the end. The event loop
/// never clears that readiness, so waiting for it again would spin and starve every other task.
async fn serve(shared: Shared, id: TerminalId) {
    let readiness = || shared.look(|server| server.terminals.get(id).and_then(Terminal::readiness));
    let Some((pty, wake)) = readiness() else {
        return;
    };
    let mut takes_input = true;
    while readiness().is_some_and(|(current, _)| Rc::ptr_eq(&current, &pty)) {
        let may_read = shared.look(|server| !server.agents.is_owner_behind(id, &server.guard));
        let must_write = shared.look(|server| server.terminals[id].backlog() > 0);
        let has_left = shared.look(|server| server.terminals[id].has_output_left());
        let is_done = tokio::select! {
            () = std::future::ready(()), if may_read && has_left => {
                shared.with(|server| server.read_in_turn(id));
                false
            }
            Ok(mut ready) = pty.readable(), if may_read => {
                let is_drained = shared.with(|server| server.read_in_turn(id)) != Drain::Unfinished;
                if is_drained && ready.ready().is_read_closed() {
                    return;
                }
                if is_drained {
                    ready.clear_ready();
                }
                is_drained
            }
            Ok(mut ready) = pty.writable(), if must_write && takes_input => {
                takes_input = !ready.ready().is_write_closed();
                let is_full = shared.with(|server| server.terminals.get_mut(id).is_none_or(Terminal::flush));
                if is_full {
                    ready.clear_ready();
                }
                is_full
            }
            () = wake.notified() => true,
        };
        if !is_done {
            give_way(&shared, id).await;
        }
    }
}

async fn give_way(shared: &Shared, id: TerminalId) {
    if shared.look(|server| server.awaits_echo_elsewhere(id)) {
        tokio::time::sleep(ECHO_TIME).await;
    } else {
        tokio::task::yield_now().await;
    }
}

impl Server {
    fn awaits_echo_elsewhere(&self, id: TerminalId) -> bool {
        if !self.windows.used_within(ECHO_TIME) {
            return false;
        }
        let focus = self.windows.viewpoint().focus(&self.workspace);
        focus.is_some_and(|focus| focus != id && self.terminals[focus].owes_echo())
    }

    /// Reads one slice for a terminal's own task. Many floods in a row would keep the loop from
    /// hearing of a key, so the windows are read between them, and then its echo comes first.
    fn read_in_turn(&mut self, id: TerminalId) -> Drain {
        if self.awaits_echo_elsewhere(id) {
            return Drain::Unfinished;
        }
        let drain = self.read_output(id);
        if drain == Drain::Unfinished {
            self.look_in_on_windows();
        }
        drain
    }

    /// Reads the windows, unless that was done a moment ago.
    fn look_in_on_windows(&mut self) {
        for id in self.windows.due_for_reading(Instant::now()) {
            self.read_window(id);
        }
    }

    /// Reads one slice, a shorter one while the person types.
    pub(super) fn read_output(&mut self, id: TerminalId) -> Drain {
        let time = if self.windows.used_within(TYPING) {
            Duration::ZERO
        } else {
            SLICE_TIME
        };
        self.read_up_to(id, SLICE_BYTES, time)
    }

    /// Reads one slice, unless that would get ahead of a slow owner.
    pub(super) fn catch_up(&mut self, id: TerminalId) {
        if !self.agents.is_owner_behind(id, &self.guard) {
            self.read_output(id);
        }
    }

    /// Reads all that the program has written so far.
    pub(super) fn drain_output(&mut self, id: TerminalId) {
        self.read_up_to(id, DRAIN_BYTES, Duration::MAX);
    }

    fn read_up_to(&mut self, id: TerminalId, most_bytes: usize, most_time: Duration) -> Drain {
        if let Some(terminal) = self
            .terminals
            .get(id)
            .filter(|terminal| terminal.exit().is_none())
        {
            self.agents.prepare_for_output(terminal, &self.guard);
        }
        let (mut so_far, mut bytes) = (Drain::Silent, 0);
        let mut began: Option<Instant> = None;
        loop {
            match self
                .terminals
                .get_mut(id)
                .map_or(Intake::Drained, Terminal::take_in)
            {
                Intake::Drained => return so_far,
                Intake::Notice => {}
                Intake::Output(output) => {
                    bytes += output.text.bytes();
                    let spent = output.at - *began.get_or_insert(output.at);
                    self.pass_on(id, output);
                    if bytes >= most_bytes || spent >= most_time {
                        return Drain::Unfinished;
                    }
                }
            }
            so_far = Drain::Drained;
        }
    }

    fn pass_on(&mut self, id: TerminalId, output: Output) {
        let is_shown = self.windows.show(id, &self.workspace);
        if is_shown && output.is_echo {
            self.contain(|server| {
                server.windows.paint_echo(
                    id,
                    &server.workspace,
                    &mut server.terminals,
                    &server.guard,
                )
            });
        } else if is_shown {
            self.windows.repaint();
        }
        if is_shown && self.guard.agent_text(id).is_some() {
            self.windows.redraw();
        }
        self.guard.printed(id);
        self.review_status(id);
        let terminal = &self.terminals[id];
        self.agents.publish(terminal, &output.text, &self.guard);
        self.pipes.pass_on(id, &output.text, &self.guard);
        if !output.ended.is_empty() {
            self.agents.publish_rest(terminal, &self.guard);
        }
        self.alarm.set_by(self.agents.next_rest());
        for command in &output.ended {
            self.agents.publish_command(id, command, &self.guard);
        }
        for message in &output.notifications {
            self.notify(id, message);
        }
        for event in output.events {
            self.on_event(id, event);
        }
        self.type_offer(id, output.at);
        self.saver.save_soon(output.at);
        self.handover.record_soon(output.at);
    }

    fn notify(&mut self, id: TerminalId, message: &Undisclosed) {
        let words = |audience: Audience<'_>| match self.guard.disclose(audience, id) {
            Some(disclosure) => format!("terminal {id}: {}", disclosure.open(message)),
            None => format!("terminal {id} needs you"),
        };
        let place = Place {
            workspace: self.home.name.clone(),
            spot: Spot::Pane(id),
        };
        self.windows
            .notify(place, &words(Audience::Desktop), Instant::now());
        self.windows
            .notices()
            .mention(disarm(&words(Audience::Window)));
    }

    fn on_event(&mut self, id: TerminalId, event: Event) {
        // An agent's own terminal has no claim on the person's clipboard.
        let is_persons = self.guard.driver(id).is_none();
        match event {
            Event::Bell => self.windows.send(b"\x07"),
            Event::Copy(base64) if is_persons => {
                self.with_clipboard(|clipboard, to| clipboard.copy_encoded(&base64, to))
            }
            Event::Retitled => self.windows.redraw(),
            Event::Failed => self.warn(format!(
                "terminal {id}'s screen was reset after a fault in keyward"
            )),
            Event::Copy(_) | Event::Notification(_) | Event::Reported | Event::PastesAsked => {}
        }
    }
}
