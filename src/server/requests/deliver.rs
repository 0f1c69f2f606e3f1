//! Takes a request through the guard's steps. The guard decides; this file gathers the evidence,
//! keeps the log and writes.

use std::time::{Duration, Instant};

use super::input_log::InputLog;
use super::task::Task;
use crate::guard::{
    Ask, Author, Counts, Entry, Evidence, Known, PATIENCE, Piece, Released, Remarks, Route,
    Setting, Step, Stop,
};
use crate::protocol::{Code, Error, Reason, TerminalId};
use crate::server::output::Drain;
use crate::server::{Server, Shared};
use crate::sys;
use crate::terminals::{Receipt, Rigor};

const POLL: Duration = Duration::from_millis(2);
/// How often text that lies in the kernel is checked against its job.
const UNREAD_WATCH: Duration = Duration::from_millis(20);
const TAKE_BACK_AFTER: Duration = Duration::from_millis(200);
/// The machine has slept if its clocks have parted by more than this.
const SLEEP: Duration = Duration::from_secs(1);

/// What became of a request.
#[derive(Default)]
pub struct Delivered {
    /// Why not all of it went in.
    pub stop: Option<Stop>,
    /// How much text went in, and how many keys.
    pub bytes: usize,
    pub keys: usize,
    pub remarks: Remarks,
    /// The terminal's counts just after the last write.
    pub counts: Counts,
}

struct Written {
    released: Released,
    receipt: Receipt,
    setting: Setting,
    counts: Counts,
}

enum Progress {
    Wait(Option<Instant>),
    Log(Entry),
    Written(Written),
    Ended(Result<(), Stop>),
}

pub async fn deliver(task: &Task, id: TerminalId, route: Route, ask: Ask) -> Delivered {
    let ticket = task.call.ticket();
    let mut input_log = InputLog::new(task, id, route, &ask);
    let mut delivered = Delivered::default();
    let ended =
        match task.admit(|guard| guard.ask(ticket, task.call.caller(), id, ask, Instant::now())) {
            Ok(()) => take_steps(task, id, route, &mut input_log, &mut delivered).await,
            Err(error) => Err(error.into()),
        };
    delivered.remarks = task.shared.with(|server| server.guard.withdraw(ticket));
    if let Err(stop) = ended {
        input_log.stopped(&stop).await;
        delivered.stop = Some(stop);
    }
    delivered
}

async fn take_steps(
    task: &Task,
    id: TerminalId,
    route: Route,
    input_log: &mut InputLog<'_>,
    delivered: &mut Delivered,
) -> Result<(), Stop> {
    let asleep = sys::time_asleep();
    task.call.check()?;
    loop {
        match task
            .shared
            .with(|server| advance(server, task, id, route, asleep))
        {
            Progress::Wait(Some(until)) if until <= Instant::now() => {}
            Progress::Wait(until) => {
                // Whatever abandons the call stops its input too, and the next step says so.
                let _ = task.pause(until).await;
                // A `cancel` that has reached the socket gets its turn first.
                tokio::task::yield_now().await;
            }
            Progress::Log(entry) => {
                input_log.open(entry).await?;
                task.shared
                    .with(|server| server.guard.logged(task.call.ticket()));
            }
            Progress::Written(written) => {
                confirm(task, id, &written).await?;
                let piece = written.released.piece();
                delivered.counts = written.counts;
                delivered.bytes += piece.text().map_or(0, str::len);
                delivered.keys += usize::from(matches!(piece, Piece::Key(_) | Piece::Enter));
                input_log.went_in(written.released.completes()).await;
            }
            Progress::Ended(ended) => return ended,
        }
    }
}

/// Takes one step. If that is to write, it writes, with no system call since the last look.
fn advance(
    server: &mut Server,
    task: &Task,
    id: TerminalId,
    route: Route,
    asleep: Duration,
) -> Progress {
    let ticket = task.call.ticket();
    let is_guarded = route == Route::Guarded;
    if task.call.check().is_err() || !server.agents.is_listening(&task.call, is_guarded) {
        server.guard.cancel(ticket);
    }
    match server.guard.ending(ticket) {
        Some(Step::Stop(stop)) => return Progress::Ended(Err(stop)),
        Some(_) => return Progress::Ended(Ok(())),
        None => {}
    }
    server.catch_up(id);
    let mut evidence = server.terminals[id].evidence(if is_guarded {
        Rigor::Full
    } else if server.guard.has_unsent_text(id) || server.guard.is_signal(ticket) {
        Rigor::Quick
    } else {
        Rigor::CanonicalOnly
    });
    if is_guarded {
        evidence.known.slept = sys::time_asleep().saturating_sub(asleep) > SLEEP;
        evidence.known.person_is_typing = server.windows.have_input_for(id, &server.workspace);
        let is_same = server.terminals[id].setting() == evidence.known.setting;
        evidence.known.drained = server.read_output(id) == Drain::Silent && is_same;
        if !evidence.known.drained {
            // The guard has been told of that output, so it must not be shown the screen from before it.
            let fresh = server.terminals[id].evidence(Rigor::Quick);
            let Known {
                slept,
                person_is_typing,
                ..
            } = evidence.known;
            evidence = Evidence {
                known: Known {
                    slept,
                    person_is_typing,
                    ..fresh.known
                },
                ..fresh
            };
        }
    }
    let typed = server.guard.agent_text(id).map(str::to_owned);
    let counts = server.guard.counts(id);
    match server.guard.step(ticket, &evidence, Instant::now()) {
        Step::Wait(until) => Progress::Wait(until),
        Step::Log(entry) => Progress::Log(entry),
        Step::Send(released) => Progress::Written(write(
            server,
            released,
            evidence.known.setting,
            counts,
            typed,
        )),
        Step::Done => Progress::Ended(Ok(())),
        Step::Stop(stop) => Progress::Ended(Err(stop)),
    }
}

/// `counts` and `typed` are from before the release.
fn write(
    server: &mut Server,
    released: Released,
    setting: Setting,
    counts: Counts,
    typed: Option<String>,
) -> Written {
    let id = released.terminal();
    let terminal = &mut server.terminals[id];
    let receipt = terminal.send_released(&released, setting);
    let (piece, author) = (released.piece(), Author::Agent(released.agent().clone()));
    for stroke in piece.strokes() {
        terminal.note_stroke(
            &author,
            stroke,
            counts,
            setting,
            typed.as_deref().unwrap_or_default(),
            piece.text().unwrap_or_default(),
        );
    }
    if setting.canonical {
        server
            .guard
            .kernel_received(id, &terminal.encode(piece, setting));
    }
    let counts = server.guard.counts(id);
    watch_unread_text(server, id);
    Written {
        released,
        receipt,
        setting,
        counts,
    }
}

/// Throws away text in the kernel once its question has gone. Any later input has a watch of its own.
pub(in crate::server) fn watch_unread_text(server: &Server, id: TerminalId) {
    if server.guard.has_unread_text(id) {
        tokio::task::spawn_local(watch(
            server.shared(),
            id,
            server.guard.counts(id).agent_inputs,
        ));
    }
}

async fn watch(shared: Shared, id: TerminalId, agent_inputs: u64) {
    let is_there = |server: &Server| {
        server.guard.has_unread_text(id) && server.guard.counts(id).agent_inputs == agent_inputs
    };
    while shared.look(is_there) {
        let changes = shared.with(|server| {
            let terminal = &mut server.terminals[id];
            if server
                .guard
                .must_discard(id, &terminal.evidence(Rigor::Quick), Instant::now())
            {
                terminal.discard_input();
                let notice = format!(
                    "an agent's text in terminal {id} was discarded: its question has gone"
                );
                server.windows.notices().mention(notice);
            }
            terminal.changes()
        });
        let _ = tokio::time::timeout(UNREAD_WATCH, changes.notified()).await;
    }
}

/// Waits until the kernel has taken all of it, and takes back an Enter that nobody read.
async fn confirm(task: &Task, id: TerminalId, written: &Written) -> Result<(), Stop> {
    if matches!(written.released.piece(), Piece::Signal(_)) && !written.receipt.get() {
        let is_gone = task.with_terminal(id, |terminal| {
            terminal.setting().job != written.setting.job || terminal.foreground().is_none()
        });
        if is_gone {
            return Err(Reason::Changed.into());
        }
        let error = Error::new(
            Code::PermissionDenied,
            "the system would not deliver the signal to the foreground job",
        );
        return Err(error
            .resolve("It may belong to another user, as under sudo. Send the key ctrl-c instead.")
            .into());
    }
    if !task
        .until(id, Instant::now() + PATIENCE, |_| written.receipt.get())
        .await
    {
        let message = "the program has taken only part of the input, and may yet get the rest";
        return Err(Error::new(Code::DeliveryUncertain, message).into());
    }
    if written.released.is_unproven() && is_taken_back(task, id).await {
        let notice = format!(
            "{} → {id}  nothing read the line: it was taken back",
            task.agent()
        );
        task.shared
            .with(|server| server.windows.notices().tell(notice));
        return Err(Reason::NotReading.into());
    }
    Ok(())
}

/// Once a line is in, not even a cancellation may leave it lying in wait.
async fn is_taken_back(task: &Task, id: TerminalId) -> bool {
    let deadline = Instant::now() + TAKE_BACK_AFTER;
    let mut most = 1;
    loop {
        let unread = task.with_terminal(id, |terminal| terminal.unread_line_bytes());
        if unread < most {
            return false;
        }
        if Instant::now() >= deadline {
            return task.with_terminal(id, |terminal| terminal.take_back_line());
        }
        most = unread;
        tokio::time::sleep(POLL).await;
    }
}
