//! Turns a copy of this process into a server that outlives its terminal.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// More than all terminals, windows and connections can take.
pub(super) const MAX_DESCRIPTORS: u64 = 4096;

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
    let wanted = limit
        .maximum
        .map_or(MAX_DESCRIPTORS, |maximum| maximum.min(MAX_DESCRIPTORS));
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

/// All but standard input, output and error.
pub(super) fn open_descriptors() -> Vec<RawFd> {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let mut listed: Vec<RawFd> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    // The listing has its own descriptor too, which is closed by now.
    // SAFETY: the call only reads a flag.
    listed.retain(|&number| number > 2 && unsafe { libc::fcntl(number, libc::F_GETFD) } != -1);
    listed
}

/// A pipe left open would keep whoever started keyward waiting for as long as the workspace lives.
fn close_inherited(keep: RawFd) {
    for descriptor in open_descriptors()
        .into_iter()
        .filter(|&number| number != keep)
    {
        // SAFETY: nothing in this process owns these descriptors; they came from its parent.
        unsafe { libc::close(descriptor) };
    }
}
