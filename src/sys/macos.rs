//! macOS: processes from libproc, peers from socket options, and kqueue.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::Duration;

use super::{Pid, Process, Wait};

/// Asks libproc for one structure. `T` must be plain data, and the one that `flavor` names.
fn information<T>(pid: Pid, flavor: i32) -> Option<T> {
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    let size = size_of::<T>() as i32;
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a valid `T`.
    unsafe {
        (libc::proc_pidinfo(pid, flavor, 0, value.as_mut_ptr().cast(), size) == size)
            .then(|| value.assume_init())
    }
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
        information(pid, libc::PROC_PIDT_SHORTBSDINFO).filter(|_| pid > 0)?;
    let started = information::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO)
        .map(|long| long.pbi_start_tvsec);
    Some(Process {
        pid,
        parent: short.pbsi_ppid as Pid,
        group: short.pbsi_pgid as Pid,
        // SAFETY: getsid takes any number and touches no memory.
        session: unsafe { libc::getsid(pid) },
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

/// macOS does not say what a thread waits for, so none is ever found.
pub enum Waiter {}

impl Waiter {
    pub fn pid(&self) -> Pid {
        match *self {}
    }

    pub fn still_waits(&self) -> bool {
        match *self {}
    }
}

pub fn job_waits(_members: &[Pid], _device: u64) -> Wait {
    Wait::Unknown
}

/// A script has the name of the program that runs it here, so there is nothing more to learn.
pub fn program_of(_pid: Pid) -> Option<String> {
    None
}

/// Relays are known here only by their names.
pub fn holds_a_terminal(_pid: Pid) -> bool {
    false
}

pub fn folder_of(pid: Pid) -> Option<PathBuf> {
    let paths: libc::proc_vnodepathinfo = information(pid, libc::PROC_PIDVNODEPATHINFO)?;
    let path = c_text(paths.pvi_cdir.vip_path.as_flattened());
    Some(PathBuf::from(OsStr::from_bytes(&path))).filter(|folder| folder.is_dir())
}

/// The number of a process's arguments, its program's path, the arguments, and its variables.
fn start_of(pid: Pid) -> Option<Vec<u8>> {
    let mut query = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut buffer = vec![0u8; 1 << 20];
    let mut length = buffer.len();
    // SAFETY: the kernel writes at most `length` bytes.
    if unsafe {
        libc::sysctl(
            query.as_mut_ptr(),
            3,
            buffer.as_mut_ptr().cast(),
            &mut length,
            null_mut(),
            0,
        )
    } != 0
    {
        return None;
    }
    buffer.truncate(length);
    Some(buffer)
}

/// A process's program and arguments, unless they take more than `most` bytes.
pub fn arguments_of(pid: Pid, most: usize) -> Option<Vec<std::ffi::OsString>> {
    let buffer: Vec<u8> = start_of(pid)?;
    let (count, strings) = buffer.split_first_chunk::<4>()?;
    let after_path = super::process::split_words(strings).skip(1);
    let words: Vec<_> = after_path
        .skip_while(|padding| padding.is_empty())
        .take(u32::from_ne_bytes(*count) as usize)
        .collect();
    (words.iter().map(|word| word.len() + 1).sum::<usize>() <= most).then_some(words)
}

/// A variable as it was when the process started.
pub fn environment_variable(pid: Pid, name: &str) -> Option<String> {
    let buffer: Vec<u8> = start_of(pid)?;
    let strings = buffer.get(4..)?.split_inclusive(|&byte| byte == 0);
    let mut pairs =
        strings.filter_map(|string| CStr::from_bytes_with_nul(string).ok()?.to_str().ok());
    pairs.find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

pub(super) fn peer(socket: BorrowedFd<'_>) -> io::Result<(u32, Pid)> {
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
        Ok((uid, pid))
    }
}

/// Has the calling thread give way to the loop and to the programs in the panes.
pub fn lower_thread_priority() {
    // SAFETY: the call takes two plain values and changes only this thread.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

/// macOS gives every orphan to launchd, so there only its session tells where it came from.
pub(super) fn adopt_orphans() {}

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
