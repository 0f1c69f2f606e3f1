//! The audit log. A thread of its own writes it, so that a slow disk never stalls the loop.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::paths::{self, AUDIT_GENERATIONS};
use crate::protocol::audit::{self, Event, Record};
use crate::protocol::rpc;

const ROTATE_BYTES: u64 = 16 << 20;
const BACKLOG: usize = 1 << 15;
const DISK_PATIENCE: Duration = Duration::from_secs(3);

/// If the record caused a rotation, the agent that wrote most of the full file.
type Written = io::Result<Option<String>>;
type Submission = (Record, oneshot::Sender<Written>);

pub struct Audit {
    workspace: String,
    queue: Option<mpsc::Sender<Submission>>,
}

impl Audit {
    pub fn new(workspace: &str) -> Self {
        Self {
            workspace: workspace.to_owned(),
            queue: None,
        }
    }

    pub fn rename(&mut self, workspace: &str) {
        workspace.clone_into(&mut self.workspace);
    }

    /// Queues a record now. The future says when it is in the file.
    pub fn write(&mut self, event: Event) -> impl Future<Output = Written> + use<> {
        let submitted = self.submit(event);
        async move {
            let answer = tokio::time::timeout(DISK_PATIENCE, submitted?).await?;
            answer.map_err(io::Error::other)?
        }
    }

    fn submit(&mut self, event: Event) -> io::Result<oneshot::Receiver<Written>> {
        let queue = match &mut self.queue {
            Some(queue) => queue,
            none => {
                let (queue, mut receiver) = mpsc::channel::<Submission>(BACKLOG);
                let mut writer = Writer {
                    path: paths::audit_file(),
                    bytes_by_agent: BTreeMap::new(),
                };
                std::thread::Builder::new()
                    .name("audit".into())
                    .spawn(move || {
                        while let Some((record, done)) = receiver.blocking_recv() {
                            let _ = done.send(writer.append(record));
                        }
                    })?;
                none.insert(queue)
            }
        };
        let time = format!("{:.3}", jiff::Timestamp::now());
        let (done, written) = oneshot::channel();
        let record = Record {
            v: audit::VERSION,
            time,
            workspace: self.workspace.clone(),
            event,
        };
        queue
            .try_send((record, done))
            .map_err(|_| io::Error::other("too many records are waiting for the disk"))?;
        Ok(written)
    }
}

struct Writer {
    path: PathBuf,
    bytes_by_agent: BTreeMap<String, u64>,
}

impl Writer {
    fn rotate(&self) -> io::Result<()> {
        let older = |generation| paths::rotated(&self.path, generation);
        for generation in (1..AUDIT_GENERATIONS).rev() {
            let _ = fs::rename(older(generation), older(generation + 1));
        }
        fs::rename(&self.path, older(1))
    }

    fn append(&mut self, record: Record) -> Written {
        let (mut file, mut length) = open_locked(&self.path)?;
        let (mut lines, mut heaviest) = (Vec::new(), None);
        if length >= ROTATE_BYTES {
            self.rotate()?;
            (file, length) = open_locked(&self.path)?;
            let bytes_by_agent = std::mem::take(&mut self.bytes_by_agent);
            let most = bytes_by_agent.iter().max_by_key(|(_, bytes)| **bytes);
            heaviest = most.map(|(agent, _)| agent.clone());
            rpc::write_line(
                &mut lines,
                &Record {
                    event: Event::Rotated { bytes_by_agent },
                    ..record.clone()
                },
            );
        }
        let mut last = *b"\n";
        if length > 0 && file.read_at(&mut last, length - 1).is_ok() && last != *b"\n" {
            lines.insert(0, b'\n');
        }
        rpc::write_line(&mut lines, &record);
        // Half a record would spoil the next one too.
        file.write_all(&lines)
            .inspect_err(|_| drop(file.set_len(length)))?;
        if let Some(agent) = record.event.agent() {
            *self.bytes_by_agent.entry(agent.to_owned()).or_default() += lines.len() as u64;
        }
        Ok(heaviest)
    }
}

/// Opens the file afresh, since other workspaces share and rotate it. Gives its length.
fn open_locked(path: &Path) -> io::Result<(File, u64)> {
    paths::create_private(path.parent().unwrap_or(path))?;
    loop {
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)?;
        file.lock()?;
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        if found.mode() & 0o077 != 0 {
            file.set_permissions(fs::Permissions::from_mode(0o600))?;
        }
        if fs::metadata(path).is_ok_and(|named| named.ino() == found.ino()) {
            return Ok((file, found.len()));
        }
    }
}
