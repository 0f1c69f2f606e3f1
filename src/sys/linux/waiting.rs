//! Learns from `/proc` whether a job is waiting for its terminal's input.
//! Whatever cannot be read or is not understood gives no answer, never a guess.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use libc::c_long;

use super::{read_small, threads};
use crate::sys::{Pid, Wait, is_hidden};

/// `/dev/tty`, which stands for the job's own terminal.
const DEV_TTY: u64 = 5 << 8;
const MAX_DESCRIPTORS: usize = 4096;
/// A job with more threads would take too long to look into.
const MAX_THREADS: usize = 400;

/// Calls that wait for something other than a terminal.
const ELSEWHERE: &[c_long] = &[
    libc::SYS_nanosleep,
    libc::SYS_clock_nanosleep,
    libc::SYS_wait4,
    libc::SYS_waitid,
    libc::SYS_futex,
    libc::SYS_rt_sigsuspend,
    libc::SYS_rt_sigtimedwait,
    libc::SYS_accept,
    libc::SYS_accept4,
    libc::SYS_connect,
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_openat,
    libc::SYS_flock,
    libc::SYS_fcntl,
    libc::SYS_clone,
    libc::SYS_clone3,
    libc::SYS_execve,
    libc::SYS_fsync,
    libc::SYS_fdatasync,
    libc::SYS_exit_group,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_pause,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_vfork,
];

/// A thread that was found waiting on the terminal.
pub struct Waiter {
    thread: Thread,
    /// Its system call, with the arguments and the place that it was made from.
    call: String,
}

impl Waiter {
    pub fn pid(&self) -> Pid {
        self.thread.pid
    }

    pub fn still_waits(&self) -> bool {
        read_small(self.thread.file("syscall")).is_ok_and(|call| call == self.call)
    }
}

/// Whether any thread of `members` waits to read the terminal with this device number.
pub fn job_waits(members: &[Pid], device: u64) -> Wait {
    let all = members.iter().flat_map(|&pid| {
        threads(pid).map(move |thread| Thread {
            pid,
            thread,
            device,
        })
    });
    let mut is_known = !members.is_empty();
    for (count, thread) in all.enumerate() {
        if count == MAX_THREADS {
            return Wait::Unknown;
        }
        let call = read_small(thread.file("syscall")).unwrap_or_default();
        match thread.waits_in(&call) {
            Some(false) => {}
            // A stopped thread still shows the call that it was in.
            _ if thread.is_asleep() == Some(false) => {}
            Some(true) => return Wait::By(Waiter { thread, call }),
            None => is_known = false,
        }
    }
    // A hidden process lists no threads, just as one that has gone.
    is_known = is_known && !members.iter().copied().any(is_hidden);
    if is_known { Wait::Not } else { Wait::Unknown }
}

/// True if one is true, false if all are false, and otherwise unknown.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut known = true;
    for answer in answers {
        if answer == Some(true) {
            return answer;
        }
        known &= answer.is_some();
    }
    known.then_some(false)
}

struct Thread {
    pid: Pid,
    thread: Pid,
    device: u64,
}

impl Thread {
    fn file(&self, name: &str) -> String {
        format!("/proc/{}/task/{}/{name}", self.pid, self.thread)
    }

    fn is_asleep(&self) -> Option<bool> {
        match read_small(self.file("stat")) {
            Ok(stat) => Some(stat.rsplit_once(") ")?.1.starts_with('S')),
            Err(error) => (error.kind() == ErrorKind::NotFound).then_some(false),
        }
    }

    /// Whether `call`, a line of the thread's `syscall` file, waits on the terminal.
    fn waits_in(&self, call: &str) -> Option<bool> {
        let mut words = call.split_whitespace();
        let number: c_long = match words.next()? {
            "running" => return Some(false),
            number => number.parse().ok()?,
        };
        let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        let (first, second) = (argument()?, argument()?);
        match number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_preadv2 | libc::SYS_splice => {
                self.is_terminal(first)
            }
            libc::SYS_restart_syscall => self.resumes_waiting(first, second),
            libc::SYS_ppoll => self.polls(first, second),
            libc::SYS_pselect6 => self.selects(first, second),
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => self.epolls(first),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => self.polls(first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => self.selects(first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => self.epolls(first),
            _ => ELSEWHERE.contains(&number).then_some(false),
        }
    }

    /// A poll, a sleep and a futex wait are resumed under one number, with their own arguments.
    /// Only a poll can wait on the terminal, and the kernel function that it sleeps in says so.
    fn resumes_waiting(&self, first: u64, second: u64) -> Option<bool> {
        match read_small(self.file("wchan")).as_deref() {
            // The kernel does not name it. If it is a poll, `second` counts its descriptors.
            Ok("" | "0") | Err(_) => (second == 0).then_some(false),
            Ok(function) if function.contains("poll") => self.polls(first, second),
            Ok(_) => Some(false),
        }
    }

    fn is_terminal(&self, descriptor: u64) -> Option<bool> {
        let path = self.file(&format!("fd/{}", descriptor as u32));
        let target = fs::metadata(&path).ok()?;
        if target.file_type().is_char_device() {
            return Some([self.device, DEV_TTY].contains(&target.rdev()));
        }
        // Another epoll set could hold the terminal in turn.
        (fs::read_link(path).ok()?.as_os_str() != "anon_inode:[eventpoll]").then_some(false)
    }

    fn memory(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; if address == 0 { 0 } else { length }];
        File::open(self.file("mem"))
            .ok()?
            .read_exact_at(&mut bytes, address)
            .ok()?;
        Some(bytes)
    }

    fn polls(&self, address: u64, count: u64) -> Option<bool> {
        let count = Some(count as u32 as usize).filter(|&count| count <= MAX_DESCRIPTORS)?;
        let entries = self.memory(address, count * 8)?;
        any(entries
            .as_chunks::<8>()
            .0
            .iter()
            .filter_map(|&[a, b, c, d, e, f, ..]| {
                let descriptor = u64::try_from(i32::from_ne_bytes([a, b, c, d])).ok()?;
                (i16::from_ne_bytes([e, f]) & (libc::POLLIN | libc::POLLRDNORM) != 0)
                    .then(|| self.is_terminal(descriptor))
            }))
    }

    fn selects(&self, count: u64, address: u64) -> Option<bool> {
        let count = Some(count as u32 as usize).filter(|&count| count <= MAX_DESCRIPTORS)?;
        let set = self.memory(address, count.div_ceil(8))?;
        let is_set = |descriptor: &usize| {
            set.get(descriptor / 8)
                .is_some_and(|byte| byte >> (descriptor % 8) & 1 != 0)
        };
        any((0..count)
            .filter(is_set)
            .map(|descriptor| self.is_terminal(descriptor as u64)))
    }

    fn epolls(&self, descriptor: u64) -> Option<bool> {
        let listing =
            fs::read_to_string(self.file(&format!("fdinfo/{}", descriptor as u32))).ok()?;
        any(listing
            .lines()
            .filter_map(|line| line.strip_prefix("tfd:"))
            .map(|entry| {
                let words: Vec<&str> = entry.split_whitespace().collect();
                let reads =
                    u32::from_str_radix(words.get(2)?, 16).ok()? & libc::EPOLLIN as u32 != 0;
                if reads {
                    self.is_terminal(words[0].parse().ok()?)
                } else {
                    Some(false)
                }
            }))
    }
}
