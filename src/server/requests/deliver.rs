//! Takes an errand through the guard's steps. The guard decides; this file gathers the evidence,
//! keeps the log and writes.

use std::time::{Duration, Instant};

use super::ledger::Ledger;
use super::task::Task;
use crate::guard::{
    Ask, Author, Counts, Entry, Evidence, Input, PATIENCE, Released, Route, Setting, Step, Stop,
};
use crate::protocol::results::Delivery;
use crate::protocol::{Code, Error, Reason, TerminalId};
use crate::server::Server;
use crate::sys;
use crate::terminals::Receipt;

const POLL: Duration = Duration::from_millis(2);
const TAKE_BACK_AFTER: Duration = Duration::from_millis(200);
/// The machine has slept if its clocks have parted by more than this.
const SLEEP: Duration = Duration::from_secs(1);

/// What became of an errand.
pub struct Delivered {
    /// Why not all of it went in.
    pub stop: Option<Stop>,
    /// How much text went in, and how.
    pub bytes: usize,
    pub delivery: Option<Delivery>,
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
    Ended(Option<Stop>),
}

pub async fn deliver(task: &Task, id: TerminalId, route: Route, ask: Ask) -> Delivered {
    let ticket = task.call.ticket();
    let mut ledger = Ledger::new(task, id, route, &ask);
    let mut delivered = Delivered {
        stop: None,
        bytes: 0,
        delivery: None,
        counts: Counts::default(),
    };
    let run_text = ask
        .input
        .text()
        .filter(|_| ask.then_enter)
        .map(str::to_owned);
    let asked = task.admit(|guard| guard.ask(ticket, task.call.caller(), id, ask, Instant::now()));
    let asleep = sys::time_asleep();
    delivered.stop = asked
        .err()
        .map(Stop::Failed)
        .or(task.call.check().err().map(Stop::NotSent));
    while delivered.stop.is_none() {
        match task
            .shared
            .with(|server| advance(server, task, id, route, asleep, run_text.as_deref()))
        {
            Progress::Wait(until) => {
                if until.is_none_or(|until| until > Instant::now()) {
                    delivered.stop = task.pause(until).await.err().map(Stop::NotSent);
                }
                // A `cancel` that has reached the socket gets its turn first.
                tokio::task::yield_now().await;
            }
            Progress::Log(entry) => match ledger.open(entry).await {
                Ok(()) => task.shared.with(|server| server.guard.logged(ticket)),
                Err(error) => delivered.stop = Some(error.into()),
            },
            Progress::Written(written) => {
                delivered.stop = confirm(task, id, &written).await.err();
                delivered.counts = written.counts;
                let input = written.released.input();
                if delivered.stop.is_none() {
                    if let Some(text) = input.text() {
                        delivered.bytes += text.len();
                        delivered.delivery = Some(if written.setting.paste {
                            Delivery::Paste
                        } else {
                            Delivery::Keys
                        });
                    }
                    ledger.went_in(input.kind()).await;
                }
            }
            Progress::Ended(stop) => {
                delivered.stop = stop;
                break;
            }
        }
    }
    task.shared.with(|server| server.guard.withdraw(ticket));
    if let Some(stop) = &delivered.stop {
        ledger.stopped(stop).await;
    }
    delivered
}

/// Takes one step. If that is to write, it writes, with no system call since the last look.
fn advance(
    server: &mut Server,
    task: &Task,
    id: TerminalId,
    route: Route,
    asleep: Duration,
    run_text: Option<&str>,
) -> Progress {
    let ticket = task.call.ticket();
    server.catch_up(id);
    let mut evidence = server.terminals[id].evidence();
    evidence.is_echoed =
        run_text.is_some_and(|text| server.terminals[id].term_mut().has_before_cursor(text));
    if route == Route::Guarded {
        if !server.agents.is_listening(&task.call) {
            server.guard.cancel(ticket);
        }
        evidence.slept = sys::time_asleep().saturating_sub(asleep) > SLEEP;
        evidence.person_is_typing = server.windows.have_input_for(id, &server.workspace);
        for window in server.windows.iter_mut() {
            server
                .guard
                .window_has_shown(window.id(), window.probes().shown(Instant::now()));
        }
        evidence.look.setting = server.terminals[id].setting();
        server.read_output(id);
    }
    let (typed, counts) = (
        server.guard.agent_text(id).map(str::to_owned),
        server.guard.counts(id),
    );
    match server.guard.step(ticket, &evidence, Instant::now()) {
        Step::Wait(until) => Progress::Wait(until),
        Step::Log(entry) => Progress::Log(entry),
        Step::Send(released) => {
            Progress::Written(write(server, released, &evidence, counts, typed))
        }
        Step::Done => Progress::Ended(None),
        Step::Stop(stop) => Progress::Ended(Some(stop)),
    }
}

/// `counts` and `typed` are from before the release.
fn write(
    server: &mut Server,
    released: Released,
    evidence: &Evidence,
    counts: Counts,
    typed: Option<String>,
) -> Written {
    let (id, setting) = (released.terminal(), evidence.look.setting);
    let terminal = &mut server.terminals[id];
    let receipt = terminal.send_released(&released, setting);
    let (input, author) = (released.input(), Author::Agent(released.agent().clone()));
    let first_line = input
        .text()
        .and_then(|text| text.split(['\r', '\n']).next());
    for stroke in input.strokes() {
        terminal.note_stroke(
            &author,
            stroke,
            counts,
            typed.as_deref().unwrap_or_default(),
            first_line.unwrap_or_default(),
        );
    }
    if setting.canonical {
        server
            .guard
            .kernel_received(id, &terminal.encode(input, setting));
    }
    Written {
        released,
        receipt,
        setting,
        counts: server.guard.counts(id),
    }
}

/// Waits until the kernel has taken all of it, and takes back an Enter that nobody read.
async fn confirm(task: &Task, id: TerminalId, written: &Written) -> Result<(), Stop> {
    if matches!(written.released.input(), Input::Signal(_)) && !written.receipt.get() {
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
