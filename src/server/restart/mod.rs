//! Replaces the server by `exec`: with the installed binary when it is asked to, and with itself when
//! it crashes. The process stays the programs' parent, and so can still see them wait.
//! `state` is what is handed over, and `resume` is the new server's side.

mod resume;
mod state;

use std::fs::File;
use std::io;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

pub use resume::{VERB, take_state};
use state::State;
pub(super) use state::{Awaited, Caller};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use super::{Server, Shared};
use crate::installed::{self, Build};
use crate::protocol::audit::Event;
use crate::protocol::{Code, Error, Reason, Signal};
use crate::sys::{self, Descriptor, Pid};
use crate::terminals::Detail;
use crate::text;

/// How long the new binary gets to answer, and work that is under way gets to finish.
const PATIENCE: Duration = Duration::from_secs(5);
/// A key that follows the prefix, or a line at a prompt, is waited for this long.
const KEY_PATIENCE: Duration = Duration::from_secs(2);
/// The record for a crash follows a change of modes within this time.
const RECORD_DELAY: Duration = Duration::from_millis(100);
/// This many crashes within `CRASH_TIME` end the server for good.
const MAX_CRASHES: usize = 3;
const CRASH_TIME: jiff::SignedDuration = jiff::SignedDuration::from_secs(60);

/// Work that a restart would cut short has one for as long as it lasts.
#[derive(Clone, Default)]
pub(super) struct Busy(Rc<()>);

#[derive(Default)]
pub(super) struct Handover {
    is_restarting: bool,
    busy: Busy,
    callers: Vec<Caller>,
    known_build: Option<Build>,
    /// The latest last.
    crashes: Vec<jiff::Timestamp>,
    record: Option<File>,
    record_due: Option<Instant>,
}

/// A panic that unwinds through one is a crash. Others are contained where they happen: that of an
/// emulator, a window's view or an agent's request.
pub(super) struct Vital;

impl Drop for Vital {
    fn drop(&mut self) {
        if std::thread::panicking() {
            std::process::abort();
        }
    }
}

impl Handover {
    pub fn new() -> Self {
        Self {
            known_build: Build::installed(),
            ..Self::default()
        }
    }

    pub fn busy(&self) -> Busy {
        self.busy.clone()
    }

    pub fn is_restarting(&self) -> bool {
        self.is_restarting
    }

    /// The record is made again before any other work.
    pub fn record_now(&mut self) {
        self.record_due = Some(Instant::now());
    }

    pub fn record_soon(&mut self, now: Instant) {
        self.record_due.get_or_insert(now + RECORD_DELAY);
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.record_due
    }

    /// Whether the installed binary is another than when this was last asked.
    pub fn finds_new_build(&mut self) -> bool {
        Build::installed().is_some_and(|build| self.known_build.replace(build) != Some(build))
    }
}

/// Waits for an answer that the next server is to give, should there be one first.
pub(super) async fn owing<T>(
    shared: &Shared,
    caller: Caller,
    answer: impl Future<Output = T>,
) -> T {
    let change = |change: &dyn Fn(&mut Vec<Caller>)| {
        shared.with(|server| {
            change(&mut server.handover.callers);
            server.handover.record_now();
        })
    };
    change(&|callers| callers.push(caller));
    let answer: T = answer.await;
    change(&|callers| callers.retain(|other| *other != caller));
    answer
}

impl Server {
    /// Keeps ready what a crash hands over. A record that cannot be brought up to date is given up,
    /// since it might have a private pane as shared.
    pub(super) fn keep_record(&mut self, now: Instant) {
        if self
            .handover
            .record_due
            .take_if(|due| *due <= now)
            .is_none()
        {
            return;
        }
        let write = || State::of(self, Detail::Lasting).write().ok();
        let record: Option<File> = (!self.has_ended).then(write).flatten();
        // A crash before this time would be one too many.
        let earlier = self.handover.crashes.iter().nth_back(MAX_CRASHES - 2);
        let not_before: i64 = earlier.map_or(0, |crash| (*crash + CRASH_TIME).as_second());
        sys::recover_from(record.as_ref().map(Descriptor::of), not_before);
        self.handover.record = record;
    }

    fn may_be_handed_over(&self) -> bool {
        // The tasks of windows and of these callers are carried over.
        let carried: usize = self.windows.iter().len() + self.handover.callers.len();
        Rc::strong_count(&self.handover.busy.0) - 1 <= carried && self.agents.have_no_calls()
    }
}

/// It returns only if the server goes on as it is, and then says why.
pub(super) async fn restart(shared: &Shared) -> Error {
    // One that is under way does for this one too, unless it fails.
    while shared.with(|server| std::mem::replace(&mut server.handover.is_restarting, true)) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let Err(why) = replace_server(shared).await;
    shared.with(|server| {
        server.handover.is_restarting = false;
        server.agents.set_paused(false);
    });
    let advice =
        "The workspace runs on as it was. Install keyward again if need be, and repeat this.";
    Error::new(
        Code::WorkspaceUnreachable,
        format!("it was not restarted: {}", text::visible(&why)),
    )
    .resolve(advice)
}

async fn replace_server(shared: &Shared) -> Result<std::convert::Infallible, String> {
    let write = || shared.look(|server| State::of(server, Detail::Whole).write());
    let unwritable = |error: io::Error| format!("its state cannot be written: {error}");
    let (program, build) = (installed::path().display(), Build::installed());
    let version: String = ask_binary(write().map_err(unwritable)?)
        .await
        .map_err(|why| format!("{program} {why}"))?;

    shared.with(|server| server.agents.set_paused(true));
    let (began, mut is_logged) = (Instant::now(), false);
    loop {
        let is_settled: bool = shared.with(|server| {
            server.guard.stop_for_restart();
            server.agents.drop_calls(Reason::Restarted, |_| true);
            let is_mid_command: bool = server
                .windows
                .iter()
                .any(|window| window.view().is_mid_command());
            server.may_be_handed_over() && !(is_mid_command && began.elapsed() < KEY_PATIENCE)
        });
        if is_settled && is_logged {
            break;
        } else if is_settled {
            // The log is written in order, so all that came before this is in it too.
            let _ = shared
                .with(|server| {
                    server.log(Event::Restart {
                        version: version.clone(),
                    })
                })
                .await;
            is_logged = true;
        } else if began.elapsed() > PATIENCE {
            return Err("a command is still at work there, such as a `worktree`".into());
        } else {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
    if Build::installed() != build || shared.look(|server| server.has_ended) {
        return Err(format!(
            "{program} has changed meanwhile, or the workspace has ended"
        ));
    }
    shared.with(|server| {
        for terminal in server.terminals.iter_mut() {
            terminal.stop_reading_ahead();
            server.agents.publish_rest(terminal, &server.guard);
        }
    });
    let state: File = write().map_err(unwritable)?;
    let mut command = Command::new(installed::path());
    command.args([VERB, &Descriptor::of(&state).0.to_string()]);
    Err(format!(
        "{program} cannot be run: {}",
        sys::hand_over(command)
    ))
}

/// Has the installed binary read the state. Gives its version, or the end of a sentence about it.
async fn ask_binary(state: File) -> Result<String, String> {
    let start = || -> io::Result<(Pid, pipe::Receiver)> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(installed::path());
        command
            .arg(VERB)
            .stdin(state)
            .stdout(writer)
            .stderr(Stdio::null());
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok((
            command.spawn()?.id() as Pid,
            pipe::Receiver::from_owned_fd(reader.into())?,
        ))
    };
    let (pid, output) = start().map_err(|error| format!("cannot be run: {error}"))?;
    let mut answer = String::new();
    if tokio::time::timeout(PATIENCE, output.take(1024).read_to_string(&mut answer))
        .await
        .is_err()
    {
        let _ = sys::signal_job(pid, Signal::Terminate);
    }
    match answer.trim_end().split_once(' ') {
        Some((resume::TAKES, version)) => Ok(text::label(version)),
        Some((resume::REFUSES, why)) => Err(format!("cannot take its state: {why}")),
        _ => Err(
            "does not say that it can take its state, so it is damaged, too old or not keyward"
                .into(),
        ),
    }
}
