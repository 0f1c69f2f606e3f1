//! A host's command while it runs. It has a terminal of its own, on which ssh asks for a password, so
//! it can never ask on the person's unless keyward shows that.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;

use super::wire::{COMMAND, Lines, MAX_REPORT, Stamped};
use crate::geometry::Size;
use crate::protocol::{Signal, rpc};
use crate::sys::{self, BarePty, Pid};
use crate::text;

/// A command that is this many calls behind has stopped reading.
const MAX_UNSENT: usize = 16 << 10;
/// How much is kept of what it has said.
const MAX_SAID: usize = 4096;
/// How long one that has closed its output gets to say why, and to exit.
const EXIT_TIME: Duration = Duration::from_millis(200);

pub(super) struct Login {
    child: Child,
    terminal: AsyncFd<BarePty>,
    output: Lines,
    /// `None` once it has closed them.
    errors: Option<pipe::Receiver>,
    calls: mpsc::Sender<Stamped>,
    /// The end of what it has written to its terminal and its errors.
    said: Vec<u8>,
    has_asked: bool,
}

pub(super) enum Step {
    Line(Vec<u8>),
    /// It has said this many more bytes.
    Said(usize),
    Ended,
}

impl Login {
    pub fn start(words: &[String]) -> io::Result<Self> {
        let terminal = BarePty::open(Size::new(80, 24))?;
        let (input, output, errors) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .args(COMMAND)
            .stdin(input.0)
            .stdout(output.1)
            .stderr(errors.1);
        // A desktop's dialog would be a question in the background too.
        command.env("SSH_ASKPASS_REQUIRE", "never");
        terminal.control(&mut command);
        let receiver =
            |reader: io::PipeReader| pipe::Receiver::from_owned_fd(OwnedFd::from(reader));
        let (calls, unsent) = mpsc::channel(MAX_UNSENT);
        tokio::task::spawn_local(send_calls(
            unsent,
            pipe::Sender::from_owned_fd(input.1.into())?,
        ));
        Ok(Self {
            terminal: sys::register(terminal, Interest::READABLE)?,
            output: Lines::new(receiver(output.0)?, MAX_REPORT),
            errors: Some(receiver(errors.0)?),
            child: command.spawn()?,
            calls,
            said: Vec::new(),
            has_asked: false,
        })
    }

    /// It loses nothing by being cancelled.
    pub async fn next(&mut self) -> Step {
        let (mut asked, mut complaint) = ([0; 1024], [0; 1024]);
        let errors = async { self.errors.as_mut()?.read(&mut complaint).await.ok() };
        let said: &[u8] = tokio::select! {
            line = self.output.next() => return line.map_or(Step::Ended, Step::Line),
            Ok(count @ 1..) = self.terminal.async_io(Interest::READABLE, |terminal| terminal.read(&mut asked)) => {
                self.has_asked = true;
                &asked[..count]
            }
            Some(count) = errors => {
                self.errors.take_if(|_| count == 0);
                &complaint[..count]
            }
        };
        self.said.extend(said);
        self.said.drain(..self.said.len().saturating_sub(MAX_SAID));
        Step::Said(said.len())
    }

    /// Says whether it still reads.
    pub fn send(&self, call: Stamped) -> bool {
        self.calls.try_send(call).is_ok()
    }

    pub fn has_asked(&self) -> bool {
        self.has_asked
    }

    pub fn answer(&self, keys: &[u8]) {
        let _ = self.terminal.get_ref().write(keys);
    }

    /// As lines of plain text.
    pub fn said(&self) -> Vec<String> {
        let said = String::from_utf8_lossy(&self.said).replace("\x08 \x08", "\x08");
        let line = |line: &str| {
            let mut shown = String::new();
            for c in line.chars().filter(|&c| c != '\r') {
                if c == '\x08' {
                    _ = shown.pop()
                } else {
                    shown.push(c)
                }
            }
            text::visible(&shown)
        };
        said.split('\n').map(line).collect()
    }

    /// Why a command that has closed its output did so.
    pub async fn fault(mut self) -> String {
        if let Some(errors) = self.errors.take() {
            let _ = tokio::time::timeout(
                EXIT_TIME,
                errors.take(MAX_SAID as u64).read_to_end(&mut self.said),
            )
            .await;
        }
        let began = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && began.elapsed() < EXIT_TIME {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let last_words = self
            .said()
            .into_iter()
            .rfind(|line| !line.trim().is_empty());
        match self
            .child
            .try_wait()
            .ok()
            .flatten()
            .and_then(|status| status.code())
        {
            Some(127) => {
                "keyward is not on its PATH; install it there, or set PATH in `[hosts]`".into()
            }
            // That is how one without the subcommand complains.
            Some(2) if self.said().concat().contains(COMMAND[1]) => {
                "its keyward is too old; upgrade it".into()
            }
            _ => last_words.map_or("its command ended".into(), |words| text::label(&words)),
        }
    }
}

async fn send_calls(mut unsent: mpsc::Receiver<Stamped>, mut input: pipe::Sender) -> Option<()> {
    loop {
        let line: Vec<u8> = rpc::line(&unsent.recv().await?);
        input.write_all(&line).await.ok()?;
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = sys::signal_job(self.child.id() as Pid, Signal::Terminate);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
