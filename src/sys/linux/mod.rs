//! Linux: processes from `/proc`, peers from `SO_PEERCRED`, and inotify.

mod waiting;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::inotify;
use rustix::time::{ClockId, clock_gettime};
pub use waiting::{Waiter, job_waits};

use super::process::{group_of, session_of, split_words, value_among};
use super::socket::Peer;
use super::{Pid, Process};

/// About what a terminal's input queue holds.
pub const INPUT_QUEUE: usize = 4000;

/// Reads a `/proc` file in one call, without the sizing calls that `fs::read` makes.
fn read_small(path: String) -> io::Result<String> {
    let mut buffer = [0; 1024];
    let length = File::open(path)?.read(&mut buffer)?;
    Ok(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

pub(super) fn process(pid: Pid) -> Option<Process> {
    let stat = read_small(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').take(20).collect();
    let pid_at = |index: usize| fields.get(index)?.parse().ok();
    let started = fields.get(19)?.parse().ok()?;
    Some(Process {
        pid,
        parent: pid_at(1)?,
        group: pid_at(2)?,
        session: pid_at(3)?,
        has_terminal: fields[4] != "0",
        name: name.to_owned(),
        started,
    })
}

/// The entries of a folder that are numbers, or none if it cannot be read.
fn numbered(folder: String) -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn threads(pid: Pid) -> impl Iterator<Item = Pid> {
    numbered(format!("/proc/{pid}/task"))
}

/// Those that one of its threads has started.
fn children(pid: Pid, thread: Pid) -> io::Result<Vec<Pid>> {
    let mut list = String::with_capacity(256);
    File::open(format!("/proc/{pid}/task/{thread}/children"))?.read_to_string(&mut list)?;
    let children = list.split(' ').filter_map(|child| child.parse().ok());
    Ok(children.collect())
}

/// The server adopts orphans, so the whole session lies below it.
fn session_members(leader: Pid) -> io::Result<Vec<Pid>> {
    let server = std::process::id() as Pid;
    let mut found = children(server, server)?;
    found.retain(|&pid| session_of(pid) == Some(leader));
    let mut next = 0;
    while let Some(&pid) = found.get(next) {
        for thread in threads(pid) {
            found.extend(children(pid, thread).unwrap_or_default());
        }
        next += 1;
    }
    Ok(found)
}

/// The processes of `group`, which is in the session that `leader` leads.
pub fn job_members(leader: Pid, group: Pid) -> Vec<Pid> {
    // Not every kernel lists children.
    let mut found = session_members(leader).unwrap_or_else(|_| numbered("/proc".into()).collect());
    // `hidepid` can keep the job's first process out of either list.
    found.extend(Some(group).filter(|first| !found.contains(first)));
    found.retain(|&pid| group_of(pid) == Some(group));
    found
}

/// The file name of the program that a process runs.
pub fn program_of(pid: Pid) -> Option<String> {
    let path = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
    Some(path.file_name()?.to_string_lossy().into_owned())
}

/// Whether a process has the master side of a PTY open, and so runs programs of its own on one.
pub fn holds_a_terminal(pid: Pid) -> bool {
    const MAX_DESCRIPTORS: usize = 128;
    let Ok(descriptors) = fs::read_dir(format!("/proc/{pid}/fd")) else {
        return false;
    };
    let mut targets = descriptors
        .take(MAX_DESCRIPTORS)
        .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets.any(|target| target.starts_with("/dev") && target.ends_with("ptmx"))
}

/// Whether a process's standard input and output are both `/dev/null`.
pub fn has_null_stdio(pid: Pid) -> bool {
    let target = |descriptor| fs::read_link(format!("/proc/{pid}/fd/{descriptor}"));
    (0..2).all(|descriptor| target(descriptor).is_ok_and(|path| path == Path::new("/dev/null")))
}

pub fn folder_of(pid: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd"))
        .ok()
        .filter(|folder| folder.is_dir())
}

/// A process's program and arguments, unless they take more than `most` bytes.
pub fn arguments_of(pid: Pid, most: usize) -> Option<Vec<OsString>> {
    let mut bytes: Vec<u8> = Vec::new();
    let file: File = File::open(format!("/proc/{pid}/cmdline")).ok()?;
    file.take(most as u64 + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() <= most).then(|| split_words(&bytes).collect())
}

/// A variable as it was when the process started.
pub fn environment_variable(pid: Pid, name: &str) -> Option<String> {
    let all = fs::read(format!("/proc/{pid}/environ")).ok()?;
    value_among(split_words(&all), name)
}

pub fn tty_path(tty: BorrowedFd<'_>) -> Option<PathBuf> {
    let name = rustix::termios::ttyname(tty, Vec::new()).ok()?;
    Some(OsString::from_vec(name.into_bytes()).into())
}

pub(super) fn peer(socket: BorrowedFd<'_>) -> io::Result<Peer> {
    let mut credentials = libc::ucred {
        pid: 0,
        uid: u32::MAX,
        gid: 0,
    };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    let target = (&raw mut credentials).cast();
    // SAFETY: the kernel writes at most `length` bytes. rustix's wrapper cannot hold a pid of 0.
    match unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            target,
            &mut length,
        )
    } {
        0 => Ok(Peer {
            user: credentials.uid,
            pid: credentials.pid,
        }),
        _ => Err(io::Error::last_os_error()),
    }
}

/// The path by which a process runs its own program again, even if that has been deleted.
pub(super) fn own_program() -> &'static Path {
    Path::new("/proc/self/exe")
}

pub(super) fn own_name() -> String {
    let name = rustix::thread::name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

pub(super) fn set_own_name(name: &str) {
    let _ = rustix::thread::set_name(&std::ffi::CString::new(name).unwrap_or_default());
}

/// A file with no name, for what must not reach the disk.
pub fn unnamed_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("keyward-state", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

/// Has the calling thread give way to the loop and to the programs in the panes.
pub fn lower_thread_priority() {
    // On Linux each thread has a niceness of its own.
    let _ = rustix::process::nice(5);
}

/// Keeps a process that forks away inside the server's tree, where its origin can be found.
pub(super) fn adopt_orphans() {
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Whether a process has forked away from one of the server's terminals.
pub fn has_forked_away(process: &Process, _is_marked: impl Fn() -> bool) -> bool {
    process.parent as u32 == std::process::id()
}

/// How long the machine has been suspended since it booted, which `Instant` does not count.
pub fn time_asleep() -> Duration {
    let read = |clock: ClockId| Duration::try_from(clock_gettime(clock)).unwrap_or_default();
    let awake = read(ClockId::Monotonic);
    read(ClockId::Boottime).saturating_sub(awake)
}

/// Becomes readable when something in a folder, or the folder, is removed or renamed.
pub struct FolderWatch(OwnedFd);

impl FolderWatch {
    pub fn new(folder: &Path) -> io::Result<Self> {
        use inotify::{CreateFlags, WatchFlags};
        let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let changes = WatchFlags::DELETE
            | WatchFlags::MOVED_FROM
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE_SELF;
        inotify::add_watch(&watch, folder, changes)?;
        inotify::add_watch(
            &watch,
            folder.parent().unwrap_or(folder),
            WatchFlags::MOVE_SELF | WatchFlags::DELETE,
        )?;
        Ok(Self(watch))
    }
}

impl AsRawFd for FolderWatch {
    fn as_raw_fd(&self) -> i32 {
        self.0.as_raw_fd()
    }
}
