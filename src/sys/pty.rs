//! A PTY and the child on it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, QueueSelector, Winsize};

use super::Pid;
use crate::geometry::Size;

const PACKET_STOP: u8 = 4;
const PACKET_START: u8 = 8;

pub struct Pty {
    master: OwnedFd,
    /// Kept to count and take back unread input. It also keeps the master from reporting the end
    /// before the child exits. It is closed after the master, or macOS would wait for unread output.
    slave: OwnedFd,
    pub device: u64,
    pub child: Pid,
}

pub enum Chunk<'a> {
    Output(&'a [u8]),
    /// Ctrl-S or Ctrl-Q took effect.
    Stopped(bool),
    /// A notice from the kernel that keyward has no use for.
    Ignored,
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
        let size = portable_pty::PtySize {
            rows: size.rows,
            cols: size.columns,
            ..Default::default()
        };
        let pair = portable_pty::native_pty_system()
            .openpty(size)
            .map_err(io::Error::other)?;
        let (descriptor, path) = pair
            .master
            .as_raw_fd()
            .zip(pair.master.tty_name())
            .ok_or(Errno::NOTTY)?;
        // portable-pty's own writer sends a newline when dropped, and its spawn hides a failed exec.
        // SAFETY: `pair` keeps the descriptor open.
        let master = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
        let open = |flags: OFlags| {
            rustix::fs::open(
                &path,
                flags | OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
                Mode::empty(),
            )
        };
        let (slave, childs) = (open(OFlags::NONBLOCK)?, open(OFlags::empty())?);
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        // SAFETY: TIOCPKT reads one int, which outlives the call.
        if unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCPKT as _, &1i32) } != 0 {
            return Err(io::Error::last_os_error());
        }
        command
            .stdin(childs.try_clone()?)
            .stdout(childs.try_clone()?)
            .stderr(childs);
        // SAFETY: `become_leader` makes only system calls that are safe between fork and exec.
        let child = unsafe { command.pre_exec(become_leader) }.spawn()?.id() as Pid;
        Ok(Self {
            device: rustix::fs::fstat(&slave)?.st_rdev as _,
            master,
            slave,
            child,
        })
    }

    pub fn read<'a>(&self, buffer: &'a mut [u8]) -> Chunk<'a> {
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer)) {
            Ok(length @ 2..) => Chunk::Output(&buffer[1..length]),
            Ok(1) if buffer[0] & (PACKET_STOP | PACKET_START) != 0 => {
                Chunk::Stopped(buffer[0] & PACKET_STOP != 0)
            }
            Ok(1) => Chunk::Ignored,
            _ => Chunk::Drained,
        }
    }

    /// Writes what the kernel takes now, and says how much that was.
    pub fn write(&self, bytes: &[u8]) -> usize {
        rustix::io::retry_on_intr(|| rustix::io::write(&self.master, bytes)).unwrap_or(0)
    }

    pub fn resize(&self, size: Size, (cell_width, cell_height): (u16, u16)) {
        let (ws_xpixel, ws_ypixel) = (
            size.columns.saturating_mul(cell_width),
            size.rows.saturating_mul(cell_height),
        );
        let _ = termios::tcsetwinsize(
            &self.master,
            Winsize {
                ws_row: size.rows,
                ws_col: size.columns,
                ws_xpixel,
                ws_ypixel,
            },
        );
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
        let _ = poll(
            &mut [PollFd::new(&self.slave, PollFlags::IN)],
            Some(&Timespec::default()),
        );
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
        self.master.as_raw_fd()
    }
}

fn become_leader() -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
    // A server started in the background or under nohup has these ignored, and exec would keep that.
    for signal in [
        libc::SIGHUP,
        libc::SIGINT,
        libc::SIGQUIT,
        libc::SIGTERM,
        libc::SIGTSTP,
        libc::SIGTTIN,
        libc::SIGTTOU,
    ] {
        // SAFETY: restoring a default action installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    if let Some(limit) = super::daemon::INHERITED_LIMIT.get() {
        let _ = rustix::process::setrlimit(rustix::process::Resource::Nofile, *limit);
    }
    Ok(())
}
