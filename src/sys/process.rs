//! Processes: who their parents are, how they ended, and signals to them.

use std::ffi::{CStr, OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use rustix::process::WaitOptions;

use serde::{Deserialize, Serialize};

use crate::protocol::Signal;

pub type Pid = i32;

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// It has a controlling terminal.
    pub has_terminal: bool,
    pub name: String,
    /// When it started, in a unit of the system's own.
    pub started: u64,
}

impl Process {
    pub fn find(pid: Pid) -> Option<Self> {
        super::os::process(pid)
    }
}

/// Whether a job waits for its terminal's input.
pub enum Wait {
    By(super::Waiter),
    Not,
    Unknown,
}

pub fn group_of(pid: Pid) -> Option<Pid> {
    // SAFETY: getpgid takes any number and touches no memory. rustix's cannot be used, since it
    // rules out the group 0 that kernel threads and a container's first process have.
    let group = unsafe { libc::getpgid(pid) };
    (pid > 0 && group > 0).then_some(group)
}

/// Whether a process exists and cannot be looked at, as a setuid program under `hidepid`.
pub fn is_hidden(pid: Pid) -> bool {
    Process::find(pid).is_none() && group_of(pid).is_some()
}

pub(super) fn session_of(pid: Pid) -> Option<Pid> {
    // SAFETY: getsid takes any number and touches no memory.
    let session = unsafe { libc::getsid(pid) };
    (pid > 0 && session > 0).then_some(session)
}

/// Words that each end with a NUL, as a kernel keeps a process's arguments.
pub(super) fn split_words(bytes: &[u8]) -> impl Iterator<Item = OsString> {
    let words = bytes.split_inclusive(|&byte| byte == 0);
    words.map(|word| OsStr::from_bytes(word.strip_suffix(&[0]).unwrap_or(word)).to_owned())
}

/// The value of `name` among `NAME=VALUE` words.
pub(super) fn value_among(words: impl IntoIterator<Item = OsString>, name: &str) -> Option<String> {
    words.into_iter().find_map(|word| {
        let value = word.to_str()?.strip_prefix(name)?.strip_prefix('=')?;
        Some(value.to_owned())
    })
}

/// A process, its parent, and so on upwards.
pub fn ancestry(pid: Pid) -> impl Iterator<Item = Process> {
    let mut next = pid;
    std::iter::from_fn(move || Process::find(next).inspect(|process| next = process.parent))
        .take(4096)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exit {
    pub code: Option<i32>,
    pub signal: Option<String>,
}

impl Exit {
    /// That of a program whose terminal was closed.
    pub fn hung_up() -> Self {
        Self {
            code: None,
            signal: Some("SIGHUP".into()),
        }
    }
}

/// Collects one child that has ended, if there is one.
pub fn reap() -> Option<(Pid, Exit)> {
    let (pid, status) = rustix::process::wait(WaitOptions::NOHANG).ok()??;
    Some((
        pid.as_raw_pid(),
        Exit {
            code: status.exit_status(),
            signal: status.terminating_signal().map(signal_name),
        },
    ))
}

pub(super) fn signal_name(number: i32) -> String {
    macro_rules! named {
        ($($name:ident)*) => {
            match number {
                $(libc::$name => stringify!($name).to_owned(),)*
                _ => format!("SIG{number}"),
            }
        };
    }
    named!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV
        SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGIO SIGSYS)
}

pub fn signal_job(group: Pid, signal: Signal) -> io::Result<()> {
    let group = rustix::process::Pid::from_raw(group.max(0))
        .filter(|group| !group.is_init())
        .ok_or(rustix::io::Errno::SRCH)?;
    let signal = match signal {
        Signal::Interrupt => rustix::process::Signal::INT,
        Signal::Terminate => rustix::process::Signal::TERM,
    };
    Ok(rustix::process::kill_process_group(group, signal)?)
}

/// `$SHELL`, or else the shell in the user's account.
pub fn login_shell() -> String {
    let from_account = || {
        // SAFETY: only the main thread reads accounts, and the entry is copied before the next look-up.
        let shell = unsafe {
            libc::getpwuid(libc::getuid())
                .as_ref()?
                .pw_shell
                .as_ref()
                .map(|name| CStr::from_ptr(name))?
        };
        Some(shell.to_string_lossy().into_owned())
    };
    let named = |shell: &String| !shell.is_empty();
    std::env::var("SHELL")
        .ok()
        .filter(named)
        .or_else(from_account)
        .filter(named)
        .unwrap_or_else(|| "/bin/sh".into())
}

/// Whether no process is left in a process group.
pub fn has_job_gone(job: Pid) -> bool {
    rustix::process::Pid::from_raw(job.max(0)).is_some_and(|job| {
        rustix::process::test_kill_process_group(job) == Err(rustix::io::Errno::SRCH)
    })
}
