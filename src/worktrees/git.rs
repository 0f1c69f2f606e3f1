//! Runs git without holding up the server's loop.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::oneshot;

use crate::sys::{Exit, Pid};

/// With these, git would act on another repository than its folder's.
const REDIRECTIONS: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
];
/// How much is kept of the end of what git and its hooks say.
const MAX_COMPLAINT: usize = 4096;
/// A pipe holds no more than this.
const PIPE_BYTES: usize = 1 << 20;
const CHUNK_BYTES: usize = 16 << 10;

/// The runs that have yet to end. The server reaps all of its children, and passes these on.
#[derive(Clone, Default)]
pub struct Exits(Rc<RefCell<HashMap<Pid, oneshot::Sender<Exit>>>>);

impl Exits {
    pub fn pass_on(&self, pid: Pid, exit: &Exit) {
        if let Some(run) = self.0.borrow_mut().remove(&pid) {
            let _ = run.send(exit.clone());
        }
    }
}

pub struct Git {
    exits: Exits,
    set_environment: Box<dyn Fn(&mut Command)>,
}

impl Git {
    pub fn new(exits: Exits, set_environment: impl Fn(&mut Command) + 'static) -> Self {
        Self {
            exits,
            set_environment: Box::new(set_environment),
        }
    }

    /// Gives what git printed or, if it failed, what it said of that.
    pub(super) async fn run(
        &self,
        folder: &Path,
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Vec<u8>, String> {
        let mut command = Command::new("git");
        command.arg("--no-optional-locks").arg("-C").arg(folder);
        command.args(words).stdin(Stdio::null()).process_group(0);
        (self.set_environment)(&mut command);
        for name in REDIRECTIONS {
            command.env_remove(name);
        }
        self.finish(command).await.map_err(|error| {
            format!("cannot run git: {error}. It must be on the workspace's PATH")
        })?
    }

    pub(super) async fn text<const N: usize>(
        &self,
        folder: &Path,
        words: [&str; N],
    ) -> Result<String, String> {
        let printed: Vec<u8> = self.run(folder, words).await?;
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    async fn finish(&self, mut command: Command) -> io::Result<Result<Vec<u8>, String>> {
        let mut printed = Stream::new(usize::MAX, |pipe| _ = command.stdout(pipe))?;
        let mut said = Stream::new(MAX_COMPLAINT, |pipe| _ = command.stderr(pipe))?;
        let (sender, exit) = oneshot::channel::<Exit>();
        let pid = command.spawn()?.id() as Pid;
        self.exits.0.borrow_mut().insert(pid, sender);
        // It ends with git, though something that a hook started may keep the pipes open.
        let exit: Exit = tokio::select! {
            exit = exit => exit.map_err(io::Error::other)?,
            error = printed.follow() => return Err(error),
            error = said.follow() => return Err(error),
        };
        let said: Vec<u8> = said.finish();
        Ok(match (exit.code, String::from_utf8_lossy(&said).trim()) {
            (Some(0), _) => Ok(printed.finish()),
            (Some(code), "") => Err(format!("git or a hook of its exited with {code}")),
            (None, "") => Err(format!("git died of {}", exit.signal.unwrap_or_default())),
            (_, words) => Err(words.to_owned()),
        })
    }
}

/// One of git's outputs.
struct Stream {
    pipe: Receiver,
    /// The last `limit` bytes.
    bytes: Vec<u8>,
    limit: usize,
}

impl Stream {
    fn new(limit: usize, connect: impl FnOnce(io::PipeWriter)) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        connect(writer);
        Ok(Self {
            pipe: Receiver::from_owned_fd(OwnedFd::from(reader))?,
            bytes: Vec::new(),
            limit,
        })
    }

    /// Reads until it is cancelled, or fails.
    async fn follow(&mut self) -> io::Error {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            match self.pipe.read(&mut chunk).await {
                Ok(0) => std::future::pending().await,
                Ok(count) => self.keep(&chunk[..count]),
                Err(error) => return error,
            }
            tokio::task::yield_now().await;
        }
    }

    /// Takes what is in the pipe now, which the runtime may not yet know of.
    fn finish(mut self) -> Vec<u8> {
        let mut chunk = vec![0; CHUNK_BYTES];
        for _ in 0..PIPE_BYTES / CHUNK_BYTES {
            match rustix::io::read(&self.pipe, &mut chunk[..]) {
                Ok(count @ 1..) => self.keep(&chunk[..count]),
                _ => break,
            }
        }
        self.bytes
    }

    fn keep(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        self.bytes
            .drain(..self.bytes.len().saturating_sub(self.limit));
    }
}

/// The records that git prints for `-z`.
pub(super) fn records(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = printed.split(|&byte| byte == 0);
    all.filter(|record| !record.is_empty())
}

pub(super) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
