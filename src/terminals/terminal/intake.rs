//! Takes a program's output from its PTY into the emulator.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::pace::Pace;
use super::{Command, Terminal};
use crate::guard::Undisclosed;
use crate::sys::{Chunk, MAX_PACKET, Pty};
use crate::term::{Event, Term, Untidy, before_open_update};
use crate::text::{self, Utf8Stream};

/// Line editors answer a key in up to this many writes.
const ECHO_WRITES: u8 = 3;
/// A third of a millisecond at the most.
const SLICE_COST: usize = Term::SLICE / 3;
const UPDATE_TIMEOUT: Duration = Duration::from_secs(1);

pub enum Intake {
    Output(Output),
    /// The kernel had a notice, and no output.
    Notice,
    /// There is nothing to read now.
    Drained,
}

pub struct Output {
    pub text: Undisclosed,
    pub notifications: Vec<Undisclosed>,
    /// All but those.
    pub events: Vec<Event>,
    /// The marked commands that have ended with it.
    pub ended: Vec<Command>,
    /// The person is waiting for it.
    pub is_echo: bool,
    pub at: Instant,
}

#[derive(Clone, Copy)]
struct OpenUpdate {
    number: u64,
    times_out: Instant,
}

pub(super) struct Reader {
    stream: Utf8Stream,
    left: String,
    taken_in: u64,
    pace: Pace,
    update: Option<OpenUpdate>,
    /// How many more pieces of output the person is waiting for: the first prompt, or a key's echo.
    echoes_due: u8,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            stream: Utf8Stream::default(),
            left: String::new(),
            taken_in: 0,
            pace: Pace::new(),
            update: None,
            echoes_due: ECHO_WRITES,
        }
    }
}

/// Output that has been read from the PTY, and that the emulator has yet to get.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Unfed {
    text: String,
    /// The start of one more character.
    bytes: Vec<u8>,
}

impl Reader {
    pub fn with(unfed: Unfed, open_update: Option<u64>) -> Self {
        let mut reader = Self {
            left: unfed.text,
            ..Self::default()
        };
        reader.stream.decode(&unfed.bytes);
        reader.follow_update(open_update, Instant::now());
        reader
    }

    pub fn unfed(&self) -> Unfed {
        Unfed {
            text: self.left.clone(),
            bytes: self.stream.unfinished().to_vec(),
        }
    }

    pub fn expect_echo(&mut self) {
        self.echoes_due = ECHO_WRITES;
    }

    /// Starts the clock of a synchronized update that has newly opened.
    fn follow_update(&mut self, open: Option<u64>, now: Instant) {
        if open != self.update.map(|update| update.number) {
            self.update = open.map(|number| OpenUpdate {
                number,
                times_out: now + UPDATE_TIMEOUT,
            });
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.update.map(|update| update.times_out)
    }
}

impl Terminal {
    /// Takes in one slice: of what is left from the last read of the PTY, or else of a new one.
    pub fn take_in(&mut self) -> Intake {
        let Some(pty) = self.pty() else {
            return Intake::Drained;
        };
        let mut buffer = [0; MAX_PACKET];
        // What is left may be the start of an update, whose end is cheaper to have at once.
        let chunk = match self.reader.left.len() < buffer.len() {
            true => pty.read(&mut buffer),
            false => Chunk::Drained,
        };
        let text = match chunk {
            Chunk::Notice => return Intake::Notice,
            Chunk::Drained if self.reader.left.is_empty() => return Intake::Drained,
            Chunk::Drained => std::mem::take(&mut self.reader.left),
            Chunk::Output(bytes) if self.reader.left.is_empty() => self.reader.stream.decode(bytes),
            Chunk::Output(bytes) => {
                std::mem::take(&mut self.reader.left) + &self.reader.stream.decode(bytes)
            }
        };
        Intake::Output(self.feed(text))
    }

    /// Shows the saved history of the pane that this one restores, before its program has printed.
    pub fn show_history(&mut self, history: &str) {
        for line in history.lines() {
            let plain: String = line
                .chars()
                .filter(|&c| c == '\t' || !text::is_forbidden(c))
                .collect();
            self.term.feed(&(plain + "\r\n"));
        }
        self.term.feed("\x1b[2m── restored ──\x1b[m\r\n");
    }

    pub fn tidy(&mut self) -> Untidy {
        self.term.tidy()
    }

    pub fn bytes_taken_in(&self) -> u64 {
        self.reader.taken_in
    }

    /// Whether some output may have left the kernel, and not been taken in yet.
    pub fn has_output_left(&self) -> bool {
        !self.reader.left.is_empty() || self.pty().is_some_and(Pty::is_reading_ahead)
    }

    /// Brings what has been read ahead to where a restart's state has it.
    pub fn stop_reading_ahead(&mut self) {
        let Some(pty) = self.pty.as_ref().map(|pty| pty.get_ref()) else {
            return;
        };
        for _ in 0..pty.stop_reading_ahead() {
            if let Chunk::Output(bytes) = pty.read(&mut [0; MAX_PACKET]) {
                self.reader.left += &self.reader.stream.decode(bytes);
            }
        }
    }

    pub(in crate::terminals) fn send_replies(&mut self) {
        let replies = self.term.take_replies();
        if !replies.is_empty() {
            self.report(replies);
        }
    }

    /// Says how much of `text` was taken. The echo of the person's typing ahead ends a slice.
    fn feed_slice(&mut self, text: &str) -> usize {
        let Some(echo) = self.find_echo(text) else {
            return self.term.feed_within(before_open_update(text), SLICE_COST);
        };
        let used = self.term.feed_within(&text[..echo.start], SLICE_COST);
        if used < echo.start {
            return used;
        }
        let from = self.term.position();
        self.term.feed(&text[echo.clone()]);
        self.note_echo(from, self.term.position());
        echo.end
    }

    fn feed(&mut self, mut text: String) -> Output {
        let began: Instant = Instant::now();
        let used = self.feed_slice(&text);
        self.reader.taken_in += used as u64;
        if used < text.len() {
            self.reader.left = text.split_off(used);
            self.wake_reader();
        }
        let now = Instant::now();
        if self.reader.pace.is_busy_after(began..now)
            && let Some(pty) = self.pty()
        {
            pty.read_ahead();
            self.wake_reader();
        }
        self.vouch_for_marks();
        self.term.guess_input();
        let mut events = self.term.take_events();
        if events.contains(&Event::PastesAsked) {
            self.note_paste_request();
        }
        if events.contains(&Event::Retitled) {
            self.note_title();
        }
        self.send_replies();
        self.take_resume_reports();
        let is_echo = self.reader.echoes_due > 0;
        self.reader.echoes_due = self.reader.echoes_due.saturating_sub(1);
        self.reader.follow_update(self.term.open_update(), now);
        self.last_activity = now;
        self.label.look_again_soon(now);
        self.changed.notify_waiters();
        let ended = self.follow_marks(now);
        self.follow_status(&events, &ended, now);
        let mut notifications = Vec::new();
        events.retain(|event| {
            if let Event::Notification(message) = event {
                notifications.push(message.clone().into());
            }
            !matches!(event, Event::Notification(_))
        });
        Output {
            text: text.into(),
            notifications,
            events,
            ended,
            is_echo,
            at: now,
        }
    }

    /// What remains of a character that the program's last write cut short.
    pub fn last_text(&mut self) -> Undisclosed {
        self.reader.stream.finish().into()
    }

    /// Whether it has printed nothing since the person's last key.
    pub fn owes_echo(&self) -> bool {
        self.reader.echoes_due == ECHO_WRITES
    }

    /// Shows a synchronized update that has stayed open too long. Says whether there was one.
    pub fn end_overdue_update(&mut self, now: Instant) -> bool {
        if self.reader.deadline().is_none_or(|deadline| deadline > now) {
            return false;
        }
        self.reader.update = None;
        self.term.end_update();
        self.changed.notify_waiters();
        true
    }
}
