//! `pipe-pane`: the commands that are given a terminal's output as its program wrote it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tokio::net::unix::pipe;
use tokio::sync::Notify;

use crate::guard::{Audience, Guard, Undisclosed};
use crate::protocol::{AgentId, TerminalId};
use crate::sys::{Descriptor, Inherited};
use crate::terminals::Launcher;

/// A command that is this far behind has its pipe closed, so that it sees no gap.
const MAX_BEHIND: usize = 16 << 20;

struct Pipe {
    reader: AgentId,
    writer: pipe::Sender,
    unsent: RefCell<VecDeque<u8>>,
    /// It takes no more, and ends when all has been sent.
    is_closed: Cell<bool>,
    wake: Notify,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipeState {
    terminal: TerminalId,
    reader: AgentId,
    writer: Descriptor,
    #[serde(with = "serde_bytes")]
    unsent: Vec<u8>,
}

#[derive(Default)]
pub struct Pipes(BTreeMap<TerminalId, Rc<Pipe>>);

async fn feed(pipe: Rc<Pipe>) {
    while !(pipe.is_closed.get() && pipe.unsent.borrow().is_empty()) {
        if pipe.unsent.borrow().is_empty() {
            pipe.wake.notified().await;
            continue;
        }
        let _ = pipe.writer.writable().await;
        let mut unsent = pipe.unsent.borrow_mut();
        match pipe.writer.try_write(unsent.as_slices().0) {
            Ok(count) => drop(unsent.drain(..count)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(_) => return pipe.is_closed.set(true),
        }
    }
}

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
        launcher.start_helper(
            Command::new("/bin/sh")
                .args(["-c", line])
                .current_dir(folder),
            input,
        )?;
        self.add(id, reader, writer.into(), Vec::new())
    }

    fn add(
        &mut self,
        id: TerminalId,
        reader: AgentId,
        writer: OwnedFd,
        unsent: Vec<u8>,
    ) -> io::Result<()> {
        let pipe = Rc::new(Pipe {
            reader,
            writer: pipe::Sender::from_owned_fd(writer)?,
            unsent: RefCell::new(unsent.into()),
            is_closed: Cell::new(false),
            wake: Notify::new(),
        });
        tokio::task::spawn_local(feed(pipe.clone()));
        self.0.insert(id, pipe);
        Ok(())
    }

    /// Says whether there was one.
    pub fn close(&mut self, id: TerminalId) -> bool {
        self.0.remove(&id).is_some_and(|pipe| {
            pipe.wake.notify_one();
            !pipe.is_closed.replace(true)
        })
    }

    pub fn close_all(&mut self) {
        while let Some(&id) = self.0.keys().next() {
            self.close(id);
        }
    }

    /// A pipe ends when its reader may no longer have all of the output.
    pub fn pass_on(&mut self, id: TerminalId, output: &Undisclosed, guard: &Guard) {
        let Some(pipe) = self.0.get(&id) else { return };
        let disclosure = guard.disclose(Audience::Script(&pipe.reader), id);
        let keeps_up: bool = !pipe.is_closed.get() && pipe.unsent.borrow().len() < MAX_BEHIND;
        match disclosure
            .and_then(|disclosure| disclosure.open_raw(output))
            .filter(|_| keeps_up)
        {
            Some(raw) => {
                pipe.unsent.borrow_mut().extend(raw.as_bytes());
                pipe.wake.notify_one();
            }
            None => _ = self.close(id),
        }
    }

    pub fn state(&self) -> Vec<PipeState> {
        let state = |(&terminal, pipe): (&TerminalId, &Rc<Pipe>)| PipeState {
            terminal,
            reader: pipe.reader.clone(),
            writer: Descriptor::of(&pipe.writer),
            unsent: pipe.unsent.borrow().clone().into(),
        };
        self.0.iter().map(state).collect()
    }

    pub fn from_state(all: Vec<PipeState>, inherited: &mut Inherited) -> Self {
        let mut pipes = Self::default();
        for pipe in all {
            let _ = inherited
                .take(pipe.writer)
                .and_then(|writer| pipes.add(pipe.terminal, pipe.reader, writer, pipe.unsent));
        }
        pipes
    }
}
