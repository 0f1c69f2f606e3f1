//! The diagnostic log: faults, and a line for each server's start and end. It never holds screen
//! text or keys. All workspaces share it, and a line is `WORKSPACE TIME LEVEL MESSAGE`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, PoisonError};

use crate::paths;
use crate::protocol::control::VERSION;
use crate::sys;

const MAX_BYTES: u64 = 1 << 20;
/// The first words of the messages that open and close a run.
const STARTED: &str = "started";
const ENDED: &str = "ended";

/// The name that this process's lines begin with.
static WORKSPACE: Mutex<String> = Mutex::new(String::new());

fn set_name(workspace: &str) {
    sys::log_fatal_signals(
        &paths::diagnostic_file(),
        workspace,
        &format!("ERROR {ENDED} by"),
        super::restart::VERB,
    );
    *WORKSPACE.lock().unwrap_or_else(PoisonError::into_inner) = workspace.to_owned();
}

pub fn install(workspace: &str) {
    set_name(workspace);
    let writer = || {
        Entry(
            WORKSPACE
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone(),
        )
    };
    let _ = tracing_subscriber::fmt()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false)
        .try_init();
    // A panic's message can quote the text that it was working on.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked")
    }));
}

pub fn log_start() {
    tracing::info!("{STARTED} as keyward {VERSION}, pid {}", std::process::id());
}

/// Closes the run under one name, and opens it under the other.
pub fn rename(old: &str, new: &str) {
    tracing::info!("{ENDED} under this name, and goes on as {new}");
    set_name(new);
    tracing::info!("{STARTED} under this name, and was {old}");
}

pub fn log_end(signal: Option<&str>) {
    match signal {
        Some(signal) => tracing::warn!("{ENDED} by {signal}"),
        None => tracing::info!("{ENDED}"),
    }
}

/// What the log tells of a workspace's last server, which has died and left its sockets.
pub fn explain_death(workspace: &str) -> String {
    let log: String = read_log().unwrap_or_default();
    for line in log.lines().rev() {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [name, ..] if name != workspace => {}
            [_, time, _, ENDED, "by", signal] => {
                return format!("the last run was ended by {signal} at {time}");
            }
            [_, _, _, STARTED, ..] => break,
            _ => {}
        }
    }
    "the last run left no closing line: it got SIGKILL, perhaps for lack of memory, or the machine stopped"
        .to_owned()
}

fn read_log() -> io::Result<String> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(paths::diagnostic_file())?;
    let mut bytes: Vec<u8> = Vec::new();
    file.take(2 * MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Appends one line, after the workspace's name.
struct Entry(String);

impl Write for Entry {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let path = paths::diagnostic_file();
        if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_BYTES) {
            fs::rename(&path, paths::rotated(&path, 1))?;
        }
        paths::open_log(&path)?.write_all(&[self.0.as_bytes(), b" ", line].concat())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
