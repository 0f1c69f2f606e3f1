//! The diagnostic log. It never holds screen text or keys.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use crate::paths;

const MAX_BYTES: u64 = 1 << 20;

pub fn install(workspace: &str) {
    let workspace = workspace.to_owned();
    let writer = move || Entry(workspace.clone());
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

/// Appends one line, after the workspace's name.
struct Entry(String);

impl Write for Entry {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let path = paths::diagnostic_file();
        paths::create_private(&paths::state_folder())?;
        if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_BYTES) {
            fs::rename(&path, paths::rotated(&path, 1))?;
        }
        let mut file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        file.write_all(&[self.0.as_bytes(), b" ", line].concat())
            .map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
