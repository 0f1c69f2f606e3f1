//! Turns a copy of this process into a server that outlives its terminal.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The limit on descriptors before the server raised it. Its children get this one.
pub(super) static INHERITED_LIMIT: OnceLock<Rlimit> = OnceLock::new();

/// The two sides of a fork, joined by a pipe on which the server says how its start went.
pub enum Forked {
    Parent(PipeReader),
    Server(PipeWriter),
}

/// Forks rather than runs the binary again, which would take a millisecond more.
/// It must be called before the process has started a thread or opened a file that the server needs.
pub fn fork_daemon() -> io::Result<Forked> {
    let (reader, writer) = io::pipe()?;
    // SAFETY: the process has one thread, so the child may go on running any code.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => drop(reader),
        _ => return Ok(Forked::Parent(reader)),
    }
    rustix::process::setsid()?;
    close_inherited(writer.as_raw_fd());
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    rustix::stdio::dup2_stderr(&null)?;
    let limit = *INHERITED_LIMIT.get_or_init(|| getrlimit(Resource::Nofile));
    let wanted = limit.maximum.map_or(4096, |maximum| maximum.min(4096));
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: limit.current.map(|current| current.max(wanted)),
            ..limit
        },
    );
    super::os::adopt_orphans();
    Ok(Forked::Server(writer))
}

/// A pipe left open would keep whoever started keyward waiting for as long as the workspace lives.
fn close_inherited(keep: RawFd) {
    let Ok(entries) = std::fs::read_dir("/dev/fd") else {
        return;
    };
    let open: Vec<RawFd> = entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open
        .into_iter()
        .filter(|&descriptor| descriptor > 2 && descriptor != keep)
    {
        // SAFETY: nothing in this process owns these descriptors; they came from its parent.
        unsafe { libc::close(descriptor) };
    }
}
