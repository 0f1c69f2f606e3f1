//! A window's tty, and the state to give it back in.

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use rustix::termios::{self, OptionalActions, Termios};

use crate::geometry::Size;
use crate::protocol::control::LineModes;

/// The alternate screen, no autowrap, pastes, focus and theme reports, the title saved, and
/// both ways of telling keys apart.
pub const ENTER: &[u8] =
    b"\x1b[?1049h\x1b[r\x1b[?7l\x1b[?2004h\x1b[?1004h\x1b[?2031h\x1b[22;0t\x1b[>4;2m\x1b[>5u";
/// Ends any sequence that was cut short, and undoes `ENTER` and all that frames set.
pub const LEAVE: &[u8] =
    b"\x1b\\\x1b[?2026l\x1b[<u\x1b[>4m\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l\x1b[?1004l\
    \x1b[?2031l\x1b[?2004l\x1b>\x1b]8;;\x1b\\\x1b[0m\x1b[0 q\x1b]112\x1b\\\x1b]7501;state=clear\x1b\\\
    \x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t";
/// Undoes only what frames set, for the next workspace to draw on.
pub const HAND_OVER: &[u8] =
    b"\x1b\\\x1b[?2026l\x1b[=5u\x1b>\x1b]8;;\x1b\\\x1b[0m\x1b[0 q\x1b]112\x1b\\\x1b[?25h";

/// Dropping it restores the modes and flags that it had when this was made.
pub struct Tty {
    descriptor: OwnedFd,
    modes: Termios,
    flags: OFlags,
    stays_raw: Cell<bool>,
}

impl Tty {
    pub fn new(descriptor: OwnedFd) -> io::Result<Self> {
        Ok(Self {
            modes: termios::tcgetattr(&descriptor)?,
            flags: fcntl_getfl(&descriptor)?,
            descriptor,
            stays_raw: Cell::new(false),
        })
    }

    /// The modes that it is to be given back in.
    pub fn line_modes(&self) -> LineModes {
        let modes = &self.modes;
        [
            modes.input_modes.bits() as _,
            modes.output_modes.bits() as _,
            modes.control_modes.bits() as _,
            modes.local_modes.bits() as _,
        ]
    }

    /// It was handed over raw, and is to be given back in these modes.
    pub fn inherit(&mut self, [input, output, control, local]: LineModes) {
        self.modes.input_modes = termios::InputModes::from_bits_retain(input as _);
        self.modes.output_modes = termios::OutputModes::from_bits_retain(output as _);
        self.modes.control_modes = termios::ControlModes::from_bits_retain(control as _);
        self.modes.local_modes = termios::LocalModes::from_bits_retain(local as _);
        self.flags -= OFlags::NONBLOCK;
    }

    /// Leaves it raw when this is dropped, so that keys typed during a move are not cooked.
    pub fn stay_raw(&self) {
        self.stays_raw.set(true);
    }

    /// Raw mode, and reads and writes that never wait.
    pub fn make_raw(&self) -> io::Result<()> {
        let mut modes = self.modes.clone();
        modes.make_raw();
        termios::tcsetattr(&self.descriptor, OptionalActions::Now, &modes)?;
        Ok(fcntl_setfl(
            &self.descriptor,
            self.flags | OFlags::NONBLOCK,
        )?)
    }

    /// Its size, and a cell's size in pixels if it says.
    pub fn size(&self) -> (Size, Option<(u16, u16)>) {
        match termios::tcgetwinsize(&self.descriptor) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                let cell = (size.ws_xpixel / size.ws_col, size.ws_ypixel / size.ws_row);
                (
                    Size::new(size.ws_col, size.ws_row).drawable(),
                    Some(cell).filter(|cell| cell.0 > 0 && cell.1 > 0),
                )
            }
            _ => (Size::new(80, 24), None),
        }
    }

    pub fn name(&self) -> String {
        let path = super::tty_path(self.as_fd()).unwrap_or_default();
        path.display().to_string()
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(rustix::io::retry_on_intr(|| {
            rustix::io::read(&self.descriptor, &mut *buffer)
        })?)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::retry_on_intr(|| {
            rustix::io::write(&self.descriptor, bytes)
        })?)
    }

    pub fn has_input(&self) -> bool {
        // Unlike a count, a poll takes in what is still on its way through the kernel.
        poll(
            &mut [PollFd::new(self, PollFlags::IN)],
            Some(&Timespec::default()),
        ) == Ok(1)
    }

    /// Throws away what the far end has not taken, so that a few last bytes have room.
    pub fn discard_output(&self) {
        let _ = termios::tcflush(&self.descriptor, termios::QueueSelector::OFlush);
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if self.stays_raw.get() {
            return;
        }
        let _ = termios::tcsetattr(&self.descriptor, OptionalActions::Now, &self.modes);
        let _ = fcntl_setfl(&self.descriptor, self.flags);
    }
}

impl AsFd for Tty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

impl AsRawFd for Tty {
    fn as_raw_fd(&self) -> i32 {
        self.descriptor.as_raw_fd()
    }
}
