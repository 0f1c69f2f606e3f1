//! A PTY and the child on it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::termios::{self, LocalModes, QueueSelector};
use serde::{Deserialize, Serialize};

use super::master::{MAX_PACKET, Master};
use super::{BarePty, Descriptor, Inherited, Pid};
use crate::geometry::Size;

const PACKET_STOP: u8 = 4;
const PACKET_START: u8 = 8;

pub struct Pty {
    master: Arc<Master>,
    /// Kept to count and take back unread input. It also keeps the master from reporting the end
    /// before the child exits. It is closed after the master, or macOS would wait for unread output.
    slave: OwnedFd,
    pub device: u64,
    pub child: Pid,
    is_stopped: AtomicBool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PtyState {
    master: Descriptor,
    slave: Descriptor,
    device: u64,
    child: Pid,
    is_stopped: bool,
}

pub enum Chunk<'a> {
    Output(&'a [u8]),
    /// The kernel had a notice, and no output.
    Notice,
    /// There is nothing to read now.
    Drained,
}

#[derive(Clone, Copy, Default)]
pub struct LineMode {
    pub canonical: bool,
    pub echo: bool,
    /// Ctrl-C makes a signal.
    pub signals: bool,
}

impl Pty {
    /// Runs `command` as the leader of a new session on a new PTY.
    pub fn spawn(mut command: Command, size: Size) -> io::Result<Self> {
        let pty = BarePty::open(size)?;
        ask_for_notices(&pty.master, true)?;
        let childs: OwnedFd = pty.for_program()?;
        command
            .stdin(childs.try_clone()?)
            .stdout(childs.try_clone()?)
            .stderr(childs);
        pty.control(&mut command);
        let child = command.spawn()?.id() as Pid;
        let BarePty { master, slave, .. } = pty;
        Ok(Self {
            device: rustix::fs::fstat(&slave)?.st_rdev as _,
            master: Master::new(master),
            slave,
            child,
            is_stopped: AtomicBool::new(false),
        })
    }

    pub fn state(&self) -> PtyState {
        PtyState {
            master: Descriptor::of(&self.master),
            slave: Descriptor::of(&self.slave),
            device: self.device,
            child: self.child,
            is_stopped: self.is_stopped(),
        }
    }

    /// After a crash a descriptor may have come to be another's, so its device is checked.
    pub fn adopt(state: PtyState, inherited: &mut Inherited) -> io::Result<Self> {
        let (master, slave): (OwnedFd, OwnedFd) =
            (inherited.take(state.master)?, inherited.take(state.slave)?);
        if rustix::fs::fstat(&slave)
            .is_ok_and(|file| file.st_rdev != state.device as rustix::fs::Dev)
        {
            return Err(Errno::NOTTY.into());
        }
        Ok(Self {
            master: Master::new(master),
            slave,
            device: state.device,
            child: state.child,
            is_stopped: state.is_stopped.into(),
        })
    }

    pub fn read<'a>(&self, buffer: &'a mut [u8; MAX_PACKET]) -> Chunk<'a> {
        match self.master.read(buffer) {
            length @ 2.. => {
                // macOS gives no notice of a start that follows a flush, such as Ctrl-C's. Output
                // shows it there. Linux has output from before the stop, and then takes no more.
                if self.is_stopped() && self.is_slave_ready(PollFlags::OUT) {
                    self.is_stopped.store(false, Ordering::Relaxed);
                }
                Chunk::Output(&buffer[1..length])
            }
            1 => {
                if buffer[0] & (PACKET_STOP | PACKET_START) != 0 {
                    let is_stopped = buffer[0] & PACKET_STOP != 0;
                    self.is_stopped.store(is_stopped, Ordering::Relaxed);
                }
                Chunk::Notice
            }
            0 => Chunk::Drained,
        }
    }

    /// Has a second thread read on, until `read` finds nothing. Till then, there may be output
    /// though the descriptor is not readable.
    pub fn read_ahead(&self) {
        self.master.read_ahead();
    }

    pub fn is_reading_ahead(&self) -> bool {
        self.master.is_reading_ahead()
    }

    /// Says how many reads it takes to get all that has left the kernel.
    pub fn stop_reading_ahead(&self) -> usize {
        self.master.stop_reading_ahead()
    }

    /// Whether Ctrl-S has stopped output, as of the last `read`.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    fn is_slave_ready(&self, way: PollFlags) -> bool {
        let mut slave = [PollFd::new(&self.slave, way)];
        poll(&mut slave, Some(&Timespec::default())).is_ok() && slave[0].revents().contains(way)
    }

    /// Writes what the kernel takes now, and says how much that was.
    pub fn write(&self, bytes: &[u8]) -> usize {
        rustix::io::retry_on_intr(|| rustix::io::write(&self.master, bytes)).unwrap_or(0)
    }

    /// Shows a short text as if the program had printed it.
    pub fn print(&self, text: &str) {
        let _ = rustix::io::write(&self.slave, text.as_bytes());
    }

    pub fn resize(&self, size: Size, cell: (u16, u16)) {
        super::bare_pty::set_size(&self.master, size, cell);
    }

    pub fn line_mode(&self) -> LineMode {
        termios::tcgetattr(&self.master).map_or(LineMode::default(), |modes| LineMode {
            canonical: modes.local_modes.contains(LocalModes::ICANON),
            echo: modes.local_modes.contains(LocalModes::ECHO),
            signals: modes.local_modes.contains(LocalModes::ISIG),
        })
    }

    /// The foreground process group, or 0.
    pub fn job(&self) -> Pid {
        termios::tcgetpgrp(&self.master).map_or(0, |group| group.as_raw_pid())
    }

    /// How many bytes the program could read now.
    pub fn unread(&self) -> usize {
        // Until it is polled, the slave may not count bytes that were just written.
        self.is_slave_ready(PollFlags::IN);
        rustix::io::ioctl_fionread(&self.slave).unwrap_or(0) as usize
    }

    /// Reads one finished line out from under the program. Says whether there was one.
    pub fn take_back(&self) -> bool {
        rustix::io::read(&self.slave, &mut [0; 4096]).is_ok_and(|length| length > 0)
    }

    /// The slave's path.
    pub fn name(&self) -> Option<String> {
        rustix::pty::ptsname(&self.master, [])
            .ok()?
            .into_string()
            .ok()
    }

    pub fn discard_input(&self) {
        let _ = termios::tcflush(&self.slave, QueueSelector::IFlush);
    }
}

impl AsFd for Pty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }
}

impl AsRawFd for Pty {
    fn as_raw_fd(&self) -> i32 {
        self.as_fd().as_raw_fd()
    }
}

/// Packet mode, in which each read starts with a byte that is 0 or a notice.
fn ask_for_notices(master: impl AsFd, wanted: bool) -> io::Result<()> {
    // SAFETY: TIOCPKT reads one int, which outlives the call.
    match unsafe {
        libc::ioctl(
            master.as_fd().as_raw_fd(),
            libc::TIOCPKT as _,
            &i32::from(wanted),
        )
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    fn cat() -> Pty {
        Pty::spawn(Command::new("cat"), Size::new(80, 24)).unwrap()
    }

    #[track_caller]
    fn until(mut holds: impl FnMut() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(40);
        while !holds() {
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn has_output(pty: &Pty) -> bool {
        matches!(pty.read(&mut [0; MAX_PACKET]), Chunk::Output(_))
    }

    fn stop(pty: &Pty) {
        pty.write(b"\x13");
        until(|| !has_output(pty) && pty.is_stopped());
    }

    #[test]
    fn output_that_is_read_ahead_comes_whole_and_in_order() {
        let mut command = Command::new("seq");
        command.arg("100000");
        let pty = Pty::spawn(command, Size::new(80, 24)).unwrap();
        until(|| {
            let is_ahead = pty.stop_reading_ahead() > 1;
            pty.read_ahead();
            is_ahead
        });
        let mut output: Vec<u8> = Vec::new();
        until(|| {
            while let Chunk::Output(bytes) = pty.read(&mut [0; MAX_PACKET]) {
                output.extend(bytes);
                pty.read_ahead();
            }
            assert!(!pty.is_reading_ahead());
            output.ends_with(b"100000\r\n")
        });
        let expected: String = (1..=100_000).map(|n| format!("{n}\r\n")).collect();
        assert!(output == expected.as_bytes());
    }

    #[test]
    fn output_shows_a_start_that_had_no_notice() {
        let pty = cat();
        stop(&pty);
        ask_for_notices(&pty.master, false).unwrap();
        pty.write(b"\x11");
        until(|| rustix::io::write(&pty.slave, b"on").is_ok());
        ask_for_notices(&pty.master, true).unwrap();
        until(|| has_output(&pty));
        assert!(!pty.is_stopped());
    }

    #[test]
    #[cfg_attr(not(target_os = "linux"), ignore = "macOS keeps such output back")]
    fn output_from_before_a_stop_is_no_start() {
        let pty = cat();
        rustix::io::write(&pty.slave, b"early").unwrap();
        pty.write(b"\x13");
        until(|| !pty.is_slave_ready(PollFlags::OUT));
        until(|| has_output(&pty));
        assert!(pty.is_stopped());
    }
}
