//! Takes one input from being asked for to being in the PTY, or to the reason why it is not.

use std::time::{Duration, Instant};

use super::access::Target;
use super::hold::{self, Holding};
use super::record::{log_input, log_outcome};
use crate::guard::{
    Arbiter, Disturbance, Input, PATIENCE, Released, Route, Snapshot, Stamp, Turn, Waiting,
};
use crate::protocol::results::Delivery;
use crate::protocol::{Code, Error, Reason, TerminalId, wire_name};
use crate::server::Server;
use crate::server::call::Call;
use crate::server::terminal::{Outgoing, Receipt};
use crate::term::Mode;

/// How often a waiting text looks at whether the program has read what came before it.
const POLL: Duration = Duration::from_millis(2);
/// A program that has just printed its question needs a moment to start reading.
const GRACE: Duration = Duration::from_millis(40);
const TAKE_BACK_AFTER: Duration = Duration::from_millis(200);

pub enum Stop {
    NotSent(Reason),
    Failed(Error),
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Self::NotSent(reason)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Sent {
    receipt: Receipt,
    pub delivery: Delivery,
    /// The terminal's counters just after the write.
    pub counts: Stamp,
    /// Nothing showed that anyone is reading, so the line may have to be taken back.
    unproven: bool,
}

/// One input, and the conditions on it.
pub struct Errand {
    pub target: Target,
    pub input: Input,
    /// The stamp of the read that it names.
    pub read: Option<Stamp>,
    pub needs_empty_line: bool,
}

enum Step {
    Wait(Option<Instant>),
    Log,
    Holding(Holding),
    Sent(Sent),
}

/// Sends an input under the guard's rules, logs it, and shows the person what became of it.
pub async fn deliver(call: &Call, errand: Errand) -> Result<Sent, Stop> {
    let Errand {
        target: Target { id, ownership },
        ref input,
        ..
    } = errand;
    let (kind, data) = call.with_terminal(id, |terminal| match input {
        Input::Text(_) | Input::Raw(_) => ("text", input.text().map(str::to_owned)),
        Input::Enter => (
            "enter",
            terminal.draft.agent_text().map(|(_, text)| text.to_owned()),
        ),
        Input::Key(key) => match terminal.draft.agent_text().filter(|_| input.submits()) {
            Some((_, text)) => ("key", Some(format!("{key} after {text}"))),
            None => ("key", Some(key.to_string())),
        },
        Input::Signal(signal) => ("signal", Some(wire_name(signal))),
    });
    let outcome = attempt(call, &errand, &mut Some((kind, data.clone()))).await;
    call.shared.with(|server| {
        server.leave_queue(call);
        server.show_outcome(
            call,
            id,
            input.kind(),
            data.as_deref(),
            &outcome,
            ownership.is_some(),
        );
    });
    log_outcome(call, Some(id), kind, outcome.as_ref().err()).await;
    outcome
}

/// `record` is what has yet to be logged.
async fn attempt(
    call: &Call,
    errand: &Errand,
    record: &mut Option<(&str, Option<String>)>,
) -> Result<Sent, Stop> {
    let Errand {
        target: Target { id, ownership },
        ref input,
        ..
    } = *errand;
    let queues = input.text().is_some() || ownership.is_some() && !input.stops_a_job();
    call.check()?;
    let asked = call.with_terminal(id, |terminal| {
        queues
            .then(|| terminal.queue.join(call.ticket, ownership.is_some()))
            .transpose()
            .map(|_| (Instant::now(), terminal.counts.outputs))
    })?;
    let sent = loop {
        call.check()?;
        let step = call
            .shared
            .with(|server| server.step(call, errand, queues, asked, record.is_none()))?;
        if matches!(step, Step::Log | Step::Holding(_))
            && let Some((kind, data)) = record.take()
        {
            log_input(call, Some(id), kind, data).await?;
        }
        match step {
            Step::Wait(None) => call.next_change(id, None).await?,
            Step::Wait(until) => call.pause(until).await?,
            Step::Log => {}
            Step::Holding(holding) => break hold::see_through(call, holding).await?,
            Step::Sent(sent) => break sent,
        }
    };
    confirm(call, id, input, &sent).await.map(|()| sent)
}

/// Waits until the kernel has taken all of it, and takes back an Enter that nobody read.
async fn confirm(call: &Call, id: TerminalId, input: &Input, sent: &Sent) -> Result<(), Stop> {
    let began = Instant::now();
    if matches!(input, Input::Signal(_)) && !sent.receipt.get() {
        if call.with_terminal(id, |terminal| {
            terminal.stamp().job != sent.counts.job || terminal.foreground().is_none()
        }) {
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
    if call
        .until(id, began + PATIENCE, |_| sent.receipt.get())
        .await
        != Ok(true)
    {
        return Err(Error::new(
            Code::DeliveryUncertain,
            "the program has taken only part of the input, and may yet get the rest",
        )
        .into());
    }
    if sent.unproven && input.submits() {
        take_back_if_unread(call, id).await
    } else {
        Ok(())
    }
}

/// Once a line is in, not even a cancellation may leave it lying in wait.
async fn take_back_if_unread(call: &Call, id: TerminalId) -> Result<(), Stop> {
    let (began, mut most) = (Instant::now(), 1);
    loop {
        let fate = call.with_terminal(id, |terminal| {
            match terminal.pty().map(|pty| (pty, pty.unread())) {
                Some((pty, unread)) if unread >= most && pty.line_mode().canonical => {
                    most = unread;
                    (began.elapsed() >= TAKE_BACK_AFTER).then(|| pty.take_back())
                }
                _ => Some(false),
            }
        });
        match fate {
            Some(true) => {
                call.shared.with(|server| {
                    server.flash(id, "nothing read the line: it was taken back".to_owned())
                });
                return Err(Reason::NotReading.into());
            }
            Some(false) => return Ok(()),
            None => tokio::time::sleep(POLL).await,
        }
    }
}

impl Server {
    /// Decides the next thing to do. If that is to write, it writes, with nothing in between.
    fn step(
        &mut self,
        call: &Call,
        errand: &Errand,
        queues: bool,
        asked: (Instant, u64),
        logged: bool,
    ) -> Result<Step, Stop> {
        let Errand {
            target: Target { id, ownership },
            ref input,
            ref read,
            needs_empty_line,
        } = *errand;
        let now = Instant::now();
        if queues && self.terminals.at(id).queue.turn(call.ticket, false, now) == Turn::Behind {
            return Ok(Step::Wait(None));
        }
        if ownership.is_none() {
            self.drain_windows(id);
        }
        if ownership.is_some() {
            self.catch_up(id);
        } else if !input.stops_a_job() {
            self.read_output(id);
        }
        call.check()?;
        let still_owns = self.ownership(call, id);
        let terminal = self.terminals.at(id);
        if terminal.exit.is_some() {
            return Err(Reason::Exited.into());
        }
        let (route, seen, blocked) = if ownership.is_some() {
            // An owner needs no read, but one that it names must be fresh.
            if read.is_some_and(|read| terminal.stamp().objection(&read, input).is_some()) {
                return Err(Reason::Stale.into());
            }
            (
                Route::AtOnce(Released::to_owner(
                    still_owns.ok_or(Reason::Typed)?,
                    input.clone(),
                )),
                None,
                terminal.outbox.backlog() > 0,
            )
        } else {
            let seen = terminal.snapshot();
            (
                Arbiter::route(input, read.as_ref(), &seen)?,
                Some(seen),
                seen.unread,
            )
        };
        match route {
            Route::Refused(Reason::NotReading)
                if now < asked.0 + GRACE && terminal.counts.outputs == asked.1 =>
            {
                return Ok(Step::Wait(Some(now + POLL)));
            }
            Route::Refused(reason) => return Err(reason.into()),
            _ if needs_empty_line && !terminal.is_clear_for(&call.agent) => {
                return Err(Reason::LineNotEmpty.into());
            }
            _ if matches!(input, Input::Text(_)) => terminal
                .draft
                .check_fit(terminal.encode(input).len(), &terminal.stamp())?,
            _ if matches!(input, Input::Key(_)) && terminal.encode(input).is_empty() => {
                return Err(Error::new(
                    Code::TerminalKeyInvalid,
                    "this program has no way to be told of that key",
                )
                .into());
            }
            _ => {}
        }
        let turn = if queues {
            terminal.queue.turn(call.ticket, blocked, now)
        } else {
            Turn::Begin
        };
        Ok(match (turn, route, seen) {
            (Turn::Expired, ..) => return Err(Reason::NotReading.into()),
            (Turn::Behind | Turn::Blocked, ..) => Step::Wait(Some(now + POLL)),
            (_, Route::Held, Some(seen)) => {
                Step::Holding(self.begin_hold(call, id, input.clone(), &seen)?)
            }
            (_, Route::AtOnce(released), _) if logged => {
                Step::Sent(self.send_released(call, id, released, seen.as_ref()))
            }
            _ => Step::Log,
        })
    }

    pub(super) fn send_released(
        &mut self,
        call: &Call,
        id: TerminalId,
        released: Released,
        seen: Option<&Snapshot>,
    ) -> Sent {
        let terminal = self.terminals.at(id);
        let receipt = terminal.send(Outgoing::Agent(&call.agent, released));
        let delivery = if terminal.term.modes().has(Mode::PASTE) {
            Delivery::Paste
        } else {
            Delivery::Keys
        };
        let unproven =
            seen.is_some_and(|seen| seen.stamp.canonical && seen.waiting == Waiting::Unknown);
        let sent = Sent {
            receipt,
            delivery,
            counts: terminal.counts,
            unproven,
        };
        // It has begun, so the person's typing no longer cancels it; the outbox keeps the order from here.
        self.leave_queue(call);
        self.disturb(id, Disturbance::AgentInput(call.ticket));
        sent
    }
}
