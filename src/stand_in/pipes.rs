//! `pipe-pane`: the commands that are given a terminal's output as its program wrote it.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::mpsc;

use crate::guard::{Audience, Guard, Undisclosed};
use crate::protocol::{AgentId, TerminalId};
use crate::terminals::Launcher;

/// A command that is this many slices of output behind has its pipe closed, so that it sees no gap.
const MAX_BEHIND: usize = 4096;

struct Pipe {
    reader: AgentId,
    slices: mpsc::Sender<String>,
}

#[derive(Default)]
pub struct Pipes(BTreeMap<TerminalId, Pipe>);

impl Pipes {
    pub fn open(
        &mut self,
        id: TerminalId,
        reader: AgentId,
        line: &str,
        folder: &Path,
        launcher: &Launcher,
    ) -> io::Result<()> {
        let (input, writer) = io::pipe()?;
        let mut writer = pipe::Sender::from_owned_fd(writer.into())?;
        launcher.start_helper(
            Command::new("/bin/sh")
                .args(["-c", line])
                .current_dir(folder),
            input,
        )?;
        let (slices, mut waiting) = mpsc::channel::<String>(MAX_BEHIND);
        tokio::task::spawn_local(async move {
            while let Some(slice) = waiting.recv().await
                && writer.write_all(slice.as_bytes()).await.is_ok()
            {}
        });
        self.0.insert(id, Pipe { reader, slices });
        Ok(())
    }

    /// Says whether there was one.
    pub fn close(&mut self, id: TerminalId) -> bool {
        self.0
            .remove(&id)
            .is_some_and(|pipe| !pipe.slices.is_closed())
    }

    /// A pipe ends when its reader may no longer have all of the output.
    pub fn pass_on(&mut self, id: TerminalId, output: &Undisclosed, guard: &Guard) {
        let Some(pipe) = self.0.get(&id) else { return };
        let disclosure = guard.disclose(Audience::Script(&pipe.reader), id);
        let raw: Option<&str> = disclosure.and_then(|disclosure| disclosure.open_raw(output));
        if raw.is_none_or(|raw| pipe.slices.try_send(raw.to_owned()).is_err()) {
            self.close(id);
        }
    }
}
