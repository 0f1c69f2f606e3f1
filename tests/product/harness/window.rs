//! The person's terminal: a real PTY, shown by Alacritty's emulator.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{Processor, Rgb};
use keyward::geometry::Size;
use keyward::sys::{Chunk, MAX_PACKET, Pty};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::eventually;

pub const COLOR: Rgb = Rgb {
    r: 0x12,
    g: 0x34,
    b: 0x56,
};

const PAUSE: Duration = Duration::from_millis(20);

struct Listener(Sender<Event>);

impl EventListener for Listener {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

struct Shared {
    pty: Pty,
    term: Mutex<Term<Listener>>,
    /// The last megabyte or so of what was drawn.
    raw: Mutex<Vec<u8>>,
    clipboard: Mutex<String>,
    color: Mutex<Rgb>,
    stalled: AtomicBool,
    mute: AtomicBool,
}

pub struct Window(Arc<Shared>);

impl Window {
    pub fn open(command: Command, columns: u16, rows: u16) -> Self {
        let (sender, events) = channel();
        let term = Mutex::new(Term::new(
            Config::default(),
            &TermSize::new(columns.into(), rows.into()),
            Listener(sender),
        ));
        let pty = Pty::spawn(command, Size::new(columns, rows)).unwrap();
        let shared = Arc::new(Shared {
            pty,
            term,
            raw: Mutex::default(),
            clipboard: Mutex::default(),
            color: Mutex::new(COLOR),
            stalled: false.into(),
            mute: false.into(),
        });
        let weak = Arc::downgrade(&shared);
        std::thread::spawn(move || {
            let mut parser: Processor = Processor::new();
            while let Some(shared) = weak.upgrade() {
                let stalled = shared.stalled.load(Ordering::SeqCst);
                let wanted = if stalled {
                    PollFlags::empty()
                } else {
                    PollFlags::IN
                };
                let mut watched = [PollFd::new(&shared.pty, wanted)];
                let _ = poll(&mut watched, Some(&PAUSE.try_into().unwrap()));
                // On macOS the PTY ends with its program, and then no poll waits.
                if watched[0].revents().contains(PollFlags::HUP) {
                    std::thread::sleep(PAUSE);
                }
                if !stalled && let Chunk::Output(bytes) = shared.pty.read(&mut [0; MAX_PACKET]) {
                    let mut raw = shared.raw.lock().unwrap();
                    let excess = if raw.len() > 2 << 20 { 1 << 20 } else { 0 };
                    raw.drain(..excess);
                    raw.extend(bytes);
                    parser.advance(&mut *shared.term.lock().unwrap(), bytes);
                }
                for event in events
                    .try_iter()
                    .filter(|_| !shared.mute.load(Ordering::SeqCst))
                {
                    match event {
                        Event::PtyWrite(reply) => drop(shared.pty.write(reply.as_bytes())),
                        Event::ColorRequest(_, reply) => {
                            shared
                                .pty
                                .write(reply(*shared.color.lock().unwrap()).as_bytes());
                        }
                        Event::ClipboardStore(_, text) => *shared.clipboard.lock().unwrap() = text,
                        _ => {}
                    }
                }
            }
        });
        Self(shared)
    }

    pub fn pid(&self) -> i64 {
        self.0.pty.child.into()
    }

    pub fn send(&self, keys: &str) {
        let mut rest = keys.as_bytes();
        while !rest.is_empty() {
            rest = &rest[eventually(|| {
                Some(self.0.pty.write(rest))
                    .filter(|&count| count > 0)
                    .ok_or("the window's input is not read".into())
            })..];
            let _ = poll(
                &mut [PollFd::new(&self.0.pty, PollFlags::OUT)],
                Some(&Timespec {
                    tv_sec: 0,
                    tv_nsec: 50_000_000,
                }),
            );
        }
    }

    pub fn prefix(&self, keys: &str) {
        self.send(&format!("\x02{keys}"));
    }

    pub fn command(&self, line: &str) {
        self.prefix(&format!(":{line}\r"));
    }

    pub fn paste(&self, text: &str) {
        self.send(&format!("\x1b[200~{text}\x1b[201~"));
    }

    /// Presses the left button at one cell, and lets go at another. Cells are (column, row), from 0.
    pub fn drag(&self, from: (usize, usize), to: (usize, usize)) {
        let report = |code: u8, (column, row): (usize, usize), last: char| {
            format!("\x1b[<{code};{};{}{last}", column + 1, row + 1)
        };
        let motion = if from == to {
            String::new()
        } else {
            report(32, to, 'M')
        };
        self.send(&(report(0, from, 'M') + &motion + &report(0, to, 'm')));
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.0
            .term
            .lock()
            .unwrap()
            .resize(TermSize::new(columns.max(2).into(), rows.into()));
        self.0.pty.resize(Size::new(columns, rows), (0, 0));
    }

    /// Stops reading, as a dead ssh link does.
    pub fn stall(&self, stalled: bool) {
        self.0.stalled.store(stalled, Ordering::SeqCst);
    }

    /// Changes the colour that it gives for every query.
    pub fn set_color(&self, color: Rgb) {
        *self.0.color.lock().unwrap() = color;
    }

    /// Stops answering queries.
    pub fn mute(&self, mute: bool) {
        self.0.mute.store(mute, Ordering::SeqCst);
    }

    pub fn cell(&self, column: usize, row: usize) -> Cell {
        self.0.term.lock().unwrap().grid()[Line(row as i32)][Column(column)].clone()
    }

    pub fn rows(&self) -> Vec<String> {
        let term = self.0.term.lock().unwrap();
        let row = |row: usize| {
            let cells = term.grid()[Line(row as i32)]
                .into_iter()
                .filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER));
            let characters = cells.flat_map(|cell| {
                [cell.c]
                    .into_iter()
                    .chain(cell.zerowidth().unwrap_or_default().iter().copied())
            });
            characters.collect::<String>().trim_end().to_owned()
        };
        (0..term.screen_lines()).map(row).collect()
    }

    pub fn screen(&self) -> String {
        self.rows().join("\n")
    }

    pub fn raw(&self) -> String {
        super::text(&self.0.raw.lock().unwrap())
    }

    pub fn clipboard(&self) -> String {
        self.0.clipboard.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&[String]) -> bool) -> Vec<String> {
        eventually(|| {
            Ok(self.rows()).and_then(|rows| {
                if holds(&rows) {
                    Ok(rows)
                } else {
                    Err(format!("the window shows:\n{}", rows.join("\n")))
                }
            })
        })
    }

    /// Gives the cell at which the text starts, for text that is all narrow characters.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> (usize, usize) {
        let rows = self.wait_until(|rows| rows.iter().any(|row| row.contains(text)));
        let row = rows.iter().position(|row| row.contains(text)).unwrap();
        (
            rows[row][..rows[row].find(text).unwrap()].chars().count(),
            row,
        )
    }

    #[track_caller]
    pub fn wait_gone(&self, text: &str) {
        self.wait_until(|rows| rows.iter().all(|row| !row.contains(text)));
    }

    /// Waits for the client to end, and gives its exit code.
    #[track_caller]
    pub fn exit_code(&self) -> Option<i32> {
        let wait = || {
            waitpid(Pid::from_raw(self.0.pty.child), WaitOptions::NOHANG)
                .unwrap()
                .ok_or_else(|| self.screen())
        };
        eventually(wait).1.exit_status()
    }

    #[track_caller]
    pub fn wait_restored(&self) {
        let keywards = TermMode::ALT_SCREEN
            | TermMode::MOUSE_MODE
            | TermMode::BRACKETED_PASTE
            | TermMode::FOCUS_IN_OUT;
        eventually(|| {
            let (modes, line) = (*self.0.term.lock().unwrap().mode(), self.0.pty.line_mode());
            let restored = !modes.intersects(keywards)
                && modes.contains(TermMode::LINE_WRAP | TermMode::SHOW_CURSOR);
            (restored && line.canonical && line.echo)
                .then_some(())
                .ok_or(format!("{modes:?}"))
        });
    }
}
