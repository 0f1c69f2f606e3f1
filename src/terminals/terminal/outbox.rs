//! Input on its way to a PTY. Each piece goes in whole and in order, however slowly the program reads.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_bytes::ByteBuf;

use crate::sys::{INPUT_QUEUE, Pty};
use crate::term::encode::{PASTE_END, PASTE_START};

/// A program that has taken nothing for this long is not reading.
const STALL: Duration = Duration::from_secs(1);
/// The most that one turn of the loop writes.
const SLICE: usize = 64 << 10;

/// Becomes true when the last byte of a piece has reached the PTY.
pub type Receipt = Rc<Cell<bool>>;

#[derive(Default)]
pub struct Outbox {
    pieces: VecDeque<(Vec<u8>, Receipt)>,
    /// How much of the first piece is written.
    written: usize,
    backlog: usize,
    last_progress: Option<Instant>,
}

impl Outbox {
    pub fn with(pieces: Vec<ByteBuf>) -> Self {
        let mut outbox = Self::default();
        for piece in pieces {
            outbox.push(piece.into_vec());
        }
        outbox
    }

    pub fn unwritten(&self) -> Vec<ByteBuf> {
        let starts = [self.written].into_iter().chain(std::iter::repeat(0));
        self.pieces
            .iter()
            .zip(starts)
            .map(|((bytes, _), start)| ByteBuf::from(&bytes[start..]))
            .collect()
    }

    pub fn backlog(&self) -> usize {
        self.backlog
    }

    pub(super) fn push(&mut self, bytes: Vec<u8>) -> Receipt {
        self.backlog += bytes.len();
        self.pieces
            .push_back_mut((bytes, Receipt::default()))
            .1
            .clone()
    }

    /// Writes a slice of what waits. Says whether the kernel is full.
    pub fn flush(&mut self, pty: &Pty) -> bool {
        let goal = self.backlog.saturating_sub(SLICE);
        while let Some((bytes, receipt)) = self.pieces.front() {
            let count = pty.write(&bytes[self.written..bytes.len().min(self.written + SLICE)]);
            (self.written, self.backlog) = (self.written + count, self.backlog - count);
            if self.written == bytes.len() {
                receipt.set(true);
                self.pieces.pop_front();
                self.written = 0;
            } else if count == 0 {
                return true;
            }
            self.last_progress = Some(Instant::now());
            if self.backlog <= goal && self.backlog > 0 {
                break;
            }
        }
        false
    }

    /// Makes way for Ctrl-C. Where it is a signal, the kernel would discard earlier input anyway.
    /// Where it is only a key, the rest of a paste is given up only if the program has stopped reading.
    pub(super) fn clear_for_interrupt(&mut self, pty: &Pty) {
        // Behind a full queue the kernel does not even see Ctrl-C.
        if pty.line_mode().signals && (self.backlog > 0 || pty.unread() >= INPUT_QUEUE) {
            pty.discard_input();
        } else if self.backlog == 0
            || self
                .last_progress
                .is_some_and(|time| time.elapsed() < STALL)
        {
            return;
        }
        // A restart carries only the rest of a paste.
        let in_paste =
            self.pieces
                .front()
                .is_some_and(|(bytes, _)| match bytes.starts_with(PASTE_START) {
                    true => self.written > 0,
                    false => bytes.ends_with(PASTE_END),
                });
        *self = Self::default();
        if in_paste {
            self.push(PASTE_END.to_vec());
        }
    }
}
