//! Both sides of a PTY, with no child on it.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::termios::{self, InputModes, OptionalActions, Winsize};

use crate::geometry::Size;

/// Neither side ever waits.
pub struct BarePty {
    pub(super) master: OwnedFd,
    pub(super) slave: OwnedFd,
    path: PathBuf,
}

fn open_slave(path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(
        path,
        flags | OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?)
}

pub(super) fn set_size(master: impl AsFd, size: Size, (cell_width, cell_height): (u16, u16)) {
    let size = Winsize {
        ws_row: size.rows,
        ws_col: size.columns,
        ws_xpixel: size.columns.saturating_mul(cell_width),
        ws_ypixel: size.rows.saturating_mul(cell_height),
    };
    let _ = termios::tcsetwinsize(master, size);
}

impl BarePty {
    pub fn open(size: Size) -> io::Result<Self> {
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
        let slave: OwnedFd = open_slave(&path, OFlags::NONBLOCK)?;
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        Ok(Self {
            master,
            slave,
            path,
        })
    }

    /// The slave side again, as a program expects it.
    pub fn for_program(&self) -> io::Result<OwnedFd> {
        open_slave(&self.path, OFlags::empty())
    }

    /// Makes it the controlling terminal of `command`, but not its standard input or output. It
    /// must outlive the spawn.
    pub fn control(&self, command: &mut Command) {
        let slave: RawFd = self.slave.as_raw_fd();
        // SAFETY: the descriptor is open, and `become_leader` makes only system calls that are safe
        // between fork and exec.
        unsafe { command.pre_exec(move || become_leader(BorrowedFd::borrow_raw(slave))) };
    }

    pub fn resize(&self, size: Size, cell: (u16, u16)) {
        set_size(&self.master, size, cell);
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(rustix::io::read(&self.master, buffer)?)
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::write(&self.master, bytes)?)
    }
}

impl AsRawFd for BarePty {
    fn as_raw_fd(&self) -> RawFd {
        self.master.as_raw_fd()
    }
}

fn become_leader(terminal: BorrowedFd<'_>) -> io::Result<()> {
    rustix::process::setsid()?;
    rustix::process::ioctl_tiocsctty(terminal)?;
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
