//! `wait-for`. A channel is a folder in the runtime folder, with a socket for each call that waits
//! there, or a mark that it was signalled while none did.

use std::fs::{self, File};
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::client::Client;
use crate::stand_in::line::Call;
use crate::stand_in::{Result, surroundings};
use crate::{paths, text};

const SIGNALLED: &str = "signalled";
/// How often a call that waits looks whether its server still has a session.
const LOOK_AGAIN: Timespec = Timespec {
    tv_sec: 1,
    tv_nsec: 0,
};

fn failed(error: io::Error) -> String {
    format!("cannot use the channel: {error}")
}

/// The folder of one server's channels.
pub fn folder_of(server: &str) -> Result<PathBuf> {
    let runtime_folder = paths::runtime_folder().map_err(|error| error.to_string())?;
    let name = format!("wait-{:04x}", text::lasting_hash(server.as_bytes()) as u16);
    Ok(surroundings::folder_in(&runtime_folder).join(name))
}

pub fn wait_for(client: &Client, call: &Call) -> Result<()> {
    client.sessions()?;
    let all: PathBuf = folder_of(client.server().name())?;
    let channel: PathBuf = all.join(format!(
        "{:016x}",
        text::lasting_hash(call.arguments[0].as_bytes())
    ));
    paths::create_private(&all).map_err(failed)?;
    let lock: File = File::open(&all).map_err(failed)?;
    lock.lock()
        .and_then(|()| paths::create_private(&channel))
        .map_err(failed)?;
    if call.flags.has('S') {
        return signal(&channel).map_err(failed);
    } else if fs::remove_file(channel.join(SIGNALLED)).is_ok() {
        let _ = fs::remove_dir(channel);
        return Ok(());
    }
    let listener =
        UnixListener::bind(channel.join(std::process::id().to_string())).map_err(failed)?;
    drop(lock);
    // As in tmux, the end of the server ends the wait.
    while poll(
        &mut [PollFd::new(&listener, PollFlags::IN)],
        Some(&LOOK_AGAIN),
    ) != Ok(1)
        && client.sessions().is_ok()
    {}
    Ok(())
}

fn signal(channel: &Path) -> io::Result<()> {
    let mut has_woken: bool = false;
    for entry in fs::read_dir(channel)? {
        has_woken |= UnixStream::connect(entry?.path()).is_ok();
    }
    if has_woken {
        return fs::remove_dir_all(channel);
    }
    fs::write(channel.join(SIGNALLED), "")
}
