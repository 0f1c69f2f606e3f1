//! The signals that end the server: those that leave it time to end in order, and those that do not.

use std::ffi::{CStr, CString, c_int};
use std::io::{self, Cursor, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicPtr, Ordering};
use std::task::Poll;

use rustix::fs::{Mode, OFlags};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::handover::{Descriptor, set_inheritable};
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
    names: Vec<(c_int, CString)>,
    /// What a recovery runs, and its first two arguments.
    program: CString,
    arguments: [CString; 2],
}

/// Null, or words that are never freed, since a handler on any thread may be reading them.
static LAST_WORDS: AtomicPtr<LastWords> = AtomicPtr::new(std::ptr::null_mut());

/// The record that a recovery hands over, or -1, and the time before which there is to be none.
static RECORD: AtomicI32 = AtomicI32::new(-1);
static NOT_BEFORE: AtomicI64 = AtomicI64::new(0);

/// With a `record`, a fatal signal at or after that time runs this program again. Its arguments are
/// the `verb` that `log_fatal_signals` was given, the record's descriptor and the signal's name.
pub fn recover_from(record: Option<Descriptor>, not_before: i64) {
    NOT_BEFORE.store(not_before, Ordering::SeqCst);
    RECORD.store(record.map_or(-1, |record| record.0), Ordering::SeqCst);
}

/// From now on a fatal signal that is not recovered from appends `BEFORE_TIME TIME AFTER_TIME NAME` to
/// `file`, and then takes its course.
pub fn log_fatal_signals(file: &Path, before_time: &str, after_time: &str, verb: &str) {
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let path = |path: &Path| text(path.as_os_str().as_bytes());
    let named = |number: c_int| (number, text(signal_name(number).as_bytes()));
    let words: &LastWords = Box::leak(Box::new(LastWords {
        file: path(file),
        before_time: before_time.to_owned(),
        after_time: after_time.to_owned(),
        names: fatal_signals().into_iter().map(named).collect(),
        program: path(super::os::own_program()),
        arguments: [path(crate::installed::path()), text(verb.as_bytes())],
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
        for (_, name) in words.names.iter().filter(|(known, _)| *known == number) {
            words.recover(name);
            let _ = words.write(name);
        }
    }
    // SAFETY: both calls are async-signal-safe. The signal is blocked until this returns.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
}

impl LastWords {
    /// It takes no lock and allocates nothing. Its only calls are for the time, `fcntl` and `execv`.
    fn recover(&self, signal: &CStr) {
        let record: i32 = RECORD.load(Ordering::SeqCst);
        if record < 0 || jiff::Timestamp::now().as_second() < NOT_BEFORE.load(Ordering::SeqCst) {
            return;
        }
        let mut digits = [0; 12];
        let _ = write!(&mut digits[..], "{record}");
        let [name, verb] = &self.arguments;
        let arguments = [
            name.as_ptr(),
            verb.as_ptr(),
            digits.as_ptr().cast(),
            signal.as_ptr(),
            std::ptr::null(),
        ];
        set_inheritable(true);
        // SAFETY: it is async-signal-safe. Each argument ends with a NUL, and the list with a null.
        unsafe { libc::execv(self.program.as_ptr(), arguments.as_ptr()) };
    }

    /// It takes no lock and allocates nothing. Its only calls are for the time, `open`, `write` and `close`.
    fn write(&self, signal: &CStr) -> io::Result<()> {
        let mut line = Cursor::new([0; 256]);
        let now = jiff::Timestamp::now();
        write!(line, "{} {now:.6} {}", self.before_time, self.after_time)?;
        writeln!(line, " {}", signal.to_str().unwrap_or_default())?;
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NONBLOCK;
        let file = rustix::fs::open(self.file.as_c_str(), flags, Mode::RUSR | Mode::WUSR)?;
        rustix::io::write(file, &line.get_ref()[..line.position() as usize])?;
        Ok(())
    }
}
