//! The signals that end the server: those that leave it time to end in order, and those that do not.

use std::ffi::{CString, c_int};
use std::io::{self, Cursor, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::task::Poll;

use rustix::fs::{Mode, OFlags};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::process::signal_name;

const STOPS: [c_int; 10] = [
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
    libc::SIGVTALRM,
    libc::SIGPROF,
    libc::SIGXCPU,
];

/// The signals that ask the server to end.
pub struct Stops(Vec<(c_int, Signal)>);

impl Stops {
    pub fn listen() -> io::Result<Self> {
        // A file that reaches its size limit must give an error, not end the workspace.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        let mut listeners: Vec<(c_int, Signal)> = Vec::new();
        for number in STOPS {
            listeners.push((number, signal(SignalKind::from_raw(number))?));
        }
        Ok(Self(listeners))
    }

    /// Waits for one, and gives its name.
    pub async fn next(&mut self) -> String {
        std::future::poll_fn(|context| {
            for (number, listener) in &mut self.0 {
                if listener.poll_recv(context).is_ready() {
                    return Poll::Ready(signal_name(*number));
                }
            }
            Poll::Pending
        })
        .await
    }
}

/// Faults, and every other signal that ends a process and can be caught.
fn fatal_signals() -> Vec<c_int> {
    let mut numbers: Vec<c_int> = vec![
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGABRT,
        libc::SIGILL,
        libc::SIGFPE,
        libc::SIGTRAP,
        libc::SIGSYS,
    ];
    #[cfg(target_os = "linux")]
    {
        numbers.extend([libc::SIGIO, libc::SIGPWR, libc::SIGSTKFLT]);
        numbers.extend(libc::SIGRTMIN()..=libc::SIGRTMAX());
    }
    #[cfg(target_os = "macos")]
    numbers.push(libc::SIGEMT);
    numbers
}

/// All that the handler needs, made beforehand since it may not allocate.
struct LastWords {
    file: CString,
    before_time: String,
    after_time: String,
    names: Vec<(c_int, String)>,
}

/// Null, or words that are never freed, since a handler on any thread may be reading them.
static LAST_WORDS: AtomicPtr<LastWords> = AtomicPtr::new(std::ptr::null_mut());

/// From now on a fatal signal appends `BEFORE_TIME TIME AFTER_TIME NAME` to `file`, and then takes its course.
pub fn log_fatal_signals(file: &Path, before_time: &str, after_time: &str) {
    let named = |number: c_int| (number, signal_name(number));
    let words: &LastWords = Box::leak(Box::new(LastWords {
        file: CString::new(file.as_os_str().as_bytes()).unwrap_or_default(),
        before_time: before_time.to_owned(),
        after_time: after_time.to_owned(),
        names: fatal_signals().into_iter().map(named).collect(),
    }));
    LAST_WORDS.store(std::ptr::from_ref(words).cast_mut(), Ordering::Release);
    for (number, _) in &words.names {
        // SAFETY: zeros are a valid `sigaction`, and `die` is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = die as extern "C" fn(c_int) as libc::sighandler_t;
            // Rust gives each thread a spare stack, which serves when its own has overflowed.
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(*number, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn die(number: c_int) {
    // SAFETY: it is null, or points to words that never change or go.
    if let Some(words) = unsafe { LAST_WORDS.load(Ordering::Acquire).as_ref() } {
        let _ = words.write(number);
    }
    // SAFETY: both calls are async-signal-safe. The signal is blocked until this returns.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

impl LastWords {
    /// It takes no lock and allocates nothing. Its only calls are for the time, `open`, `write` and `close`.
    fn write(&self, number: c_int) -> io::Result<()> {
        let mut line = Cursor::new([0; 256]);
        let now = jiff::Timestamp::now();
        write!(line, "{} {now:.6} {}", self.before_time, self.after_time)?;
        for (_, name) in self.names.iter().filter(|(known, _)| *known == number) {
            writeln!(line, " {name}")?;
        }
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NONBLOCK;
        let file = rustix::fs::open(self.file.as_c_str(), flags, Mode::RUSR | Mode::WUSR)?;
        rustix::io::write(file, &line.get_ref()[..line.position() as usize])?;
        Ok(())
    }
}
