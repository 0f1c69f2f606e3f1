//! An attached window: the tty that its client handed over, and what has been drawn on it.

mod attach;
mod sight;

use std::io::ErrorKind;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

pub(super) use attach::serve;
use tokio::io::unix::AsyncFd;
use tokio::sync::{Notify, oneshot};

use super::Server;
use crate::geometry::Size;
use crate::sys::{Pid, Tty};
use crate::ui::{Decoder, Painter, Scene, Terms, Wanted};

/// A stalled window misses bells, notifications and copies past this backlog.
const MAX_BACKLOG: usize = 8 << 20;

pub struct Window {
    pub id: u64,
    pid: Pid,
    pub tty: Rc<AsyncFd<Tty>>,
    pub size: Size,
    pub no_color: bool,
    pub has_focus: bool,
    pub decoder: Decoder,
    pub painter: Painter,
    pub scene: Scene,
    pub scene_is_stale: bool,
    pub damaged: Range<usize>,
    pub sight: sight::Sight,
    /// What the tty has not taken yet. No frame is drawn while there is any, so a slow window skips frames.
    unsent: Vec<u8>,
    /// Bells and the like, which go with the next frame.
    extras: Vec<u8>,
    pub wake: Rc<Notify>,
    farewell: oneshot::Sender<String>,
}

impl Window {
    pub fn is_ready(&self) -> bool {
        self.unsent.is_empty()
    }

    pub fn damage(&mut self, rows: Range<usize>) {
        if self.damaged.is_empty() {
            self.damaged = rows;
        } else if !rows.is_empty() {
            self.damaged = self.damaged.start.min(rows.start)..self.damaged.end.max(rows.end);
        }
    }

    /// Takes a new scene, which has the markers of the first `holds` holds.
    pub fn show(&mut self, scene: Scene, holds: u64) {
        (self.scene, self.scene_is_stale, self.damaged) = (scene, false, 0..self.size.rows.into());
        self.extras.extend(self.sight.drew(holds, self.size));
    }

    pub fn paint(&mut self, rows: Range<usize>, wanted: Wanted, terms: &mut dyn Terms) {
        self.painter.set_modes(wanted, &mut self.unsent);
        self.painter
            .paint(&self.scene, rows, terms, &mut self.unsent);
        self.unsent.extend(std::mem::take(&mut self.extras));
        if self.flush() {
            self.wake.notify_one();
        }
    }

    /// Writes what the tty takes. Says whether it is full.
    fn flush(&mut self) -> bool {
        while !self.unsent.is_empty() {
            match self.tty.get_ref().write(&self.unsent) {
                Ok(count @ 1..) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.sight.stalled_since.get_or_insert_with(Instant::now);
                    return true;
                }
                _ => self.unsent.clear(),
            }
            self.sight.stalled_since = None;
        }
        self.unsent.shrink_to(64 << 10);
        false
    }
}

impl Server {
    pub(super) fn window(&mut self, id: u64) -> Option<&mut Window> {
        self.windows.iter_mut().find(|window| window.id == id)
    }

    /// Sends a sequence of keyward's own making to every window.
    pub(super) fn tell_windows(&mut self, sequence: &[u8]) {
        for window in &mut self.windows {
            if window.extras.len() < MAX_BACKLOG && !window.extras.ends_with(sequence) {
                window.extras.extend(sequence);
            }
        }
        self.frames.due = true;
    }
}
