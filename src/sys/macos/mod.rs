//! macOS: processes from libproc, peers from socket options, and kqueue.

mod waiting;

use std::ffi::{CStr, OsStr, OsString};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::Duration;

pub use waiting::{Waiter, job_waits};

use super::process::{session_of, split_words, value_among};
use super::socket::Peer;
use super::{Pid, Process};

/// About what a terminal's input queue holds.
pub const INPUT_QUEUE: usize = 1000;

const MAX_DESCRIPTORS: usize = 128;
const PROC_PIDFDVNODEPATHINFO: i32 = 2;
const PROC_FLAG_CONTROLT: u32 = 0x80;
const ARG_MAX: usize = 1 << 20;
const LAUNCHD: Pid = 1;

/// `vnode_fdinfowithpath`, which the libc crate lacks.
#[repr(C)]
struct OpenFile {
    _flags_and_offset: [u64; 3],
    vnode: libc::vnode_info_path,
}

unsafe extern "C" {
    fn devname(device: libc::dev_t, kind: libc::mode_t) -> *const libc::c_char;
}

/// Asks libproc for one structure. `T` must be plain data, and the one that `flavor` names.
fn information<T>(pid: Pid, flavor: i32, argument: u64) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    let size = size_of::<T>() as i32;
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a valid `T`.
    unsafe {
        (libc::proc_pidinfo(pid, flavor, argument, value.as_mut_ptr().cast(), size) == size)
            .then(|| value.assume_init())
    }
}

/// The same for a list of up to `most`, which is empty if it cannot be had.
fn list<T>(pid: Pid, flavor: i32, most: usize) -> Vec<T> {
    let mut entries: Vec<T> = Vec::with_capacity(most);
    let room = (most * size_of::<T>()) as i32;
    // SAFETY: the kernel writes at most `room` bytes, and libproc says how many, or 0 on failure.
    unsafe {
        let filled = libc::proc_pidinfo(pid, flavor, 0, entries.as_mut_ptr().cast(), room);
        entries.set_len(filled as usize / size_of::<T>());
    }
    entries
}

fn sysctl<const PARTS: usize>(mut name: [i32; PARTS], most: usize) -> Option<Vec<u8>> {
    let (mut bytes, mut length) = (vec![0u8; most], most);
    let (name, target) = (name.as_mut_ptr(), bytes.as_mut_ptr().cast());
    // SAFETY: the kernel writes at most `length` bytes.
    let status = unsafe { libc::sysctl(name, PARTS as u32, target, &mut length, null_mut(), 0) };
    bytes.truncate(length);
    (status == 0).then_some(bytes)
}

fn c_text(characters: &[libc::c_char]) -> Vec<u8> {
    characters
        .iter()
        .map(|&c| c as u8)
        .take_while(|&byte| byte != 0)
        .collect()
}

pub(super) fn process(pid: Pid) -> Option<Process> {
    // Only the short form may be read for another user's process, such as sudo.
    let short: libc::proc_bsdshortinfo =
        information(pid, libc::PROC_PIDT_SHORTBSDINFO, 0).filter(|_| pid > 0)?;
    let started = information::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO, 0)
        .map(|long| long.pbi_start_tvsec);
    Some(Process {
        pid,
        parent: short.pbsi_ppid as Pid,
        group: short.pbsi_pgid as Pid,
        session: session_of(pid).unwrap_or(0),
        has_terminal: short.pbsi_flags & PROC_FLAG_CONTROLT != 0,
        name: String::from_utf8_lossy(&c_text(&short.pbsi_comm)).into_owned(),
        started: started.unwrap_or(u64::MAX),
    })
}

pub fn job_members(_leader: Pid, group: Pid) -> Vec<Pid> {
    let mut pids: Vec<Pid> = vec![0; 1024];
    // SAFETY: the kernel writes at most the given number of bytes.
    unsafe {
        libc::proc_listpgrppids(
            group,
            pids.as_mut_ptr().cast(),
            size_of_val(&pids[..]) as i32,
        )
    };
    pids.retain(|&pid| pid > 0);
    pids
}

/// A script has the name of the program that runs it here, so there is nothing more to learn.
pub fn program_of(_pid: Pid) -> Option<String> {
    None
}

fn descriptors(pid: Pid) -> Vec<libc::proc_fdinfo> {
    list(pid, libc::PROC_PIDLISTFDS, MAX_DESCRIPTORS)
}

fn path_of(pid: Pid, descriptor: i32) -> Option<Vec<u8>> {
    let mut file = MaybeUninit::<OpenFile>::zeroed();
    let (target, size) = (file.as_mut_ptr().cast(), size_of::<OpenFile>() as i32);
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a valid `OpenFile`.
    let file = unsafe {
        (libc::proc_pidfdinfo(pid, descriptor, PROC_PIDFDVNODEPATHINFO, target, size) == size)
            .then(|| file.assume_init())
    }?;
    Some(c_text(file.vnode.vip_path.as_flattened()))
}

/// Whether a process has the master side of a PTY open, and so runs programs of its own on one.
pub fn holds_a_terminal(pid: Pid) -> bool {
    descriptors(pid)
        .into_iter()
        .filter(|open| open.proc_fdtype == libc::PROX_FDTYPE_VNODE as u32)
        .any(|open| path_of(pid, open.proc_fd).is_some_and(|path| path == b"/dev/ptmx"))
}

/// Whether a process's standard input and output are both `/dev/null`.
pub fn has_null_stdio(pid: Pid) -> bool {
    (0..2).all(|descriptor| path_of(pid, descriptor).is_some_and(|path| path == b"/dev/null"))
}

/// The path of a tty. `/dev/tty` will not do for the server: here it means the terminal of whoever
/// uses it, not of whoever opened it.
pub fn tty_path(tty: BorrowedFd<'_>) -> Option<PathBuf> {
    let name = rustix::termios::ttyname(tty, Vec::new()).ok()?;
    if name.as_bytes() != b"/dev/tty" {
        return Some(OsStr::from_bytes(name.as_bytes()).into());
    }
    let me: libc::proc_bsdinfo = information(std::process::id() as Pid, libc::PROC_PIDTBSDINFO, 0)?;
    // SAFETY: devname gives null or a C string, which is copied before the next call.
    let name = unsafe { CStr::from_ptr(devname(me.e_tdev as _, libc::S_IFCHR).as_ref()?) };
    Some(Path::new("/dev").join(OsStr::from_bytes(name.to_bytes())))
}

pub fn folder_of(pid: Pid) -> Option<PathBuf> {
    let paths: libc::proc_vnodepathinfo = information(pid, libc::PROC_PIDVNODEPATHINFO, 0)?;
    let path = c_text(paths.pvi_cdir.vip_path.as_flattened());
    Some(PathBuf::from(OsStr::from_bytes(&path))).filter(|folder| folder.is_dir())
}

/// What a process was started with. Some of Apple's own programs keep their variables hidden.
struct Start {
    arguments: Vec<OsString>,
    variables: Vec<OsString>,
}

impl Start {
    fn of(pid: Pid) -> Option<Self> {
        let bytes = sysctl([libc::CTL_KERN, libc::KERN_PROCARGS2, pid], ARG_MAX)?;
        let (count, strings) = bytes.split_first_chunk::<4>()?;
        let after_path = split_words(strings).skip(1);
        let mut words = after_path.skip_while(|padding| padding.is_empty());
        let count = u32::from_ne_bytes(*count) as usize;
        Some(Self {
            arguments: words.by_ref().take(count).collect(),
            variables: words.collect(),
        })
    }
}

/// A process's program and arguments, unless they take more than `most` bytes.
pub fn arguments_of(pid: Pid, most: usize) -> Option<Vec<OsString>> {
    let words = Start::of(pid)?.arguments;
    (words.iter().map(|word| word.len() + 1).sum::<usize>() <= most).then_some(words)
}

/// A variable as it was when the process started.
pub fn environment_variable(pid: Pid, name: &str) -> Option<String> {
    value_among(Start::of(pid)?.variables, name)
}

pub(super) fn peer(socket: BorrowedFd<'_>) -> io::Result<Peer> {
    let (socket, mut uid, mut gid, mut pid): (i32, u32, u32, Pid) =
        (socket.as_raw_fd(), u32::MAX, 0, 0);
    let mut length = size_of::<Pid>() as libc::socklen_t;
    // SAFETY: each call writes only to the integers that it is given.
    let failed = unsafe {
        libc::getpeereid(socket, &mut uid, &mut gid) != 0
            || libc::getsockopt(
                socket,
                libc::SOL_LOCAL,
                libc::LOCAL_PEERPID,
                (&raw mut pid).cast(),
                &mut length,
            ) != 0
    };
    if failed {
        Err(io::Error::last_os_error())
    } else {
        Ok(Peer { user: uid, pid })
    }
}

/// Has the calling thread give way to the loop and to the programs in the panes.
pub fn lower_thread_priority() {
    // SAFETY: the call takes two plain values and changes only this thread.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

/// macOS gives every orphan to launchd.
pub(super) fn adopt_orphans() {}

/// Whether a process has forked away from one of the server's terminals. Only a variable tells it
/// from launchd's other children, and `is_marked` says whether it has that.
pub fn has_forked_away(process: &Process, is_marked: impl Fn() -> bool) -> bool {
    process.parent == LAUNCHD && is_marked()
}

/// How long the machine has been suspended since it booted, which `Instant` does not count.
pub fn time_asleep() -> Duration {
    let read = |clock: libc::clockid_t| {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: the call writes one timespec.
        unsafe { libc::clock_gettime(clock, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let awake = read(libc::CLOCK_UPTIME_RAW);
    read(libc::CLOCK_MONOTONIC_RAW).saturating_sub(awake)
}

/// Becomes readable when something in a folder, or the folder, is added, removed or renamed.
pub struct FolderWatch {
    queue: OwnedFd,
    _folder: File,
}

impl FolderWatch {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let folder = File::open(folder)?;
        // SAFETY: kqueue takes nothing and returns a new descriptor, which becomes ours.
        let queue = match unsafe { libc::kqueue() } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
        };
        let change = libc::kevent {
            ident: folder.as_raw_fd() as usize,
            filter: libc::EVFILT_VNODE,
            flags: libc::EV_ADD | libc::EV_CLEAR,
            fflags: libc::NOTE_WRITE | libc::NOTE_DELETE | libc::NOTE_RENAME,
            data: 0,
            udata: null_mut(),
        };
        // SAFETY: the call reads one change and asks for no events.
        match unsafe { libc::kevent(queue.as_raw_fd(), &change, 1, null_mut(), 0, null()) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(Self {
                queue,
                _folder: folder,
            }),
        }
    }
}

impl AsRawFd for FolderWatch {
    fn as_raw_fd(&self) -> i32 {
        self.queue.as_raw_fd()
    }
}

/// There is no path to a program that has been deleted, so it is whichever is installed.
pub(super) fn own_program() -> &'static Path {
    crate::installed::path()
}

/// A process is always called after its program's file.
pub(super) fn own_name() -> String {
    String::new()
}

pub(super) fn set_own_name(_: &str) {}

/// It is in the user's own temporary folder, and loses its name before anything is written.
pub fn unnamed_file() -> io::Result<File> {
    let path = std::env::temp_dir().join(format!("keyward-state-{}", std::process::id()));
    let file = File::options()
        .read(true)
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(&path)?;
    std::fs::remove_file(path).map(|()| file)
}
