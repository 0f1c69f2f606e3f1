//! Replacing this process with another program that goes on with its descriptors.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Rlimit;
use serde::{Deserialize, Serialize};

use super::daemon::{INHERITED_LIMIT, MAX_DESCRIPTORS, open_descriptors};

/// A descriptor's number, by which the next program takes it from `Inherited`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Descriptor(pub RawFd);

impl Descriptor {
    pub fn of(open: impl AsFd) -> Self {
        Self(open.as_fd().as_raw_fd())
    }
}

/// All that the last program had open. What has not been taken is closed when this is dropped.
pub struct Inherited(BTreeMap<Descriptor, OwnedFd>);

impl Inherited {
    /// It must be called once, before this process has opened anything.
    pub fn all() -> Self {
        // SAFETY: each is open, and nothing in this process owns it yet.
        let own = |number: RawFd| (Descriptor(number), unsafe { OwnedFd::from_raw_fd(number) });
        let all = Self(open_descriptors().into_iter().map(own).collect());
        set_inheritable(false);
        // A signal's handler has that signal blocked, and `exec` keeps it so.
        // SAFETY: zeros are a valid set to empty, and the call only reads it.
        unsafe {
            let mut none: libc::sigset_t = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        }
        all
    }

    pub fn take<T: From<OwnedFd>>(&mut self, descriptor: Descriptor) -> io::Result<T> {
        Ok(self
            .0
            .remove(&descriptor)
            .ok_or(rustix::io::Errno::BADF)?
            .into())
    }

    pub fn take_socket(&mut self, descriptor: Descriptor) -> io::Result<tokio::net::UnixStream> {
        tokio::net::UnixStream::from_std(self.take(descriptor)?)
    }
}

/// It is safe in a signal's handler.
pub(super) fn set_inheritable(is_inheritable: bool) {
    let flags = if is_inheritable { 0 } else { libc::FD_CLOEXEC };
    for number in 3..MAX_DESCRIPTORS as RawFd {
        // SAFETY: it changes only a flag, and fails for a number that is not open.
        unsafe { libc::fcntl(number, libc::F_SETFD, flags) };
    }
}

/// It returns only if the program cannot be run, and then all is as it was.
pub fn hand_over(mut command: Command) -> io::Error {
    set_inheritable(true);
    let error: io::Error = command.exec();
    set_inheritable(false);
    // SAFETY: ignoring a signal installs no handler. The library gave this one its default back.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    error
}

/// What `exec` would lose of the process itself.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manner {
    name: String,
    /// As in `INHERITED_LIMIT`.
    descriptor_limit: Option<(Option<u64>, Option<u64>)>,
}

impl Manner {
    pub fn of_this_process() -> Self {
        Self {
            name: super::os::own_name(),
            descriptor_limit: INHERITED_LIMIT
                .get()
                .map(|limit| (limit.current, limit.maximum)),
        }
    }

    pub fn adopt(&self) {
        super::os::set_own_name(&self.name);
        if let Some((current, maximum)) = self.descriptor_limit {
            let _ = INHERITED_LIMIT.set(Rlimit { current, maximum });
        }
    }
}
