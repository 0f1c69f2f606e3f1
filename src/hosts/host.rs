//! The task of one host. It keeps a login going, and joins that to the listing and to the window.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::carrier::Heard;
use super::distrust::{self, Pace};
use super::guest::Guest;
use super::keys::{self, Leave, Typed};
use super::listing::Listing;
use super::login::{Login, Step};
use super::wire::{self, Call, Happening, PATIENCE, Report, SILENCE, Stamp, Stamped, StayId};
use crate::guard::WindowId;
use crate::links::Message;
use crate::paths::Home;
use crate::waiting::{if_any, sleep_until};

/// How long a login gets, unless it has asked the person something.
const LOGIN_TIME: Duration = Duration::from_secs(45);
/// The time between logins doubles from the first of these, up to the second if the window waits for
/// the host, and otherwise the third.
const DELAYS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_secs(4),
    Duration::from_secs(120),
];
const LOST: &str = "the link is lost";

pub(super) enum Order {
    /// The window is in this workspace of this machine.
    Near(Home),
    /// It is on another host.
    Elsewhere,
    Visit(Box<Guest>),
    Resize,
}

#[derive(Clone, Copy)]
enum Phase {
    /// It has no login, and tries again at this time. With none it waits for the person to come.
    Down(Option<Instant>),
    LoggingIn {
        since: Instant,
        is_greeted: bool,
    },
    Live {
        stamp: Stamp,
        heard: Instant,
    },
    /// It has been silent for too long since then.
    Stalled(Stamp, Instant),
}

pub(super) struct Host {
    command: Vec<String>,
    phase: Phase,
    login: Option<Login>,
    pace: Pace,
    delay: Duration,
    listing: Listing,
    guest: Option<Guest>,
    last_stay: StayId,
    is_watching: bool,
    /// The person has pressed the stop key, and the host is not known to have heard.
    owes_stop: bool,
    /// The windows that have confirmed its holds from where the person is now.
    witnesses: BTreeSet<WindowId>,
}

impl Host {
    pub fn start(name: String, command: Vec<String>) -> mpsc::UnboundedSender<Order> {
        let ((sender, orders), (hear, heard)) = (mpsc::unbounded_channel(), mpsc::channel(1));
        let host = Self {
            command,
            phase: Phase::Down(Some(Instant::now())),
            login: None,
            pace: Pace::new(),
            delay: DELAYS[0],
            listing: Listing::new(name, hear),
            guest: None,
            last_stay: StayId::default(),
            is_watching: false,
            owes_stop: false,
            witnesses: BTreeSet::new(),
        };
        tokio::task::spawn_local(host.run(orders, heard));
        sender
    }

    async fn run(
        mut self,
        mut orders: mpsc::UnboundedReceiver<Order>,
        mut heard: mpsc::Receiver<Heard>,
    ) {
        loop {
            let deadline: Option<Instant> = self.deadline();
            let step = async {
                self.pace.rest().await;
                if_any(self.login.as_mut().map(Login::next)).await
            };
            tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some(order) => self.obey(order).await,
                    None => return,
                },
                typed = if_any(self.guest.as_mut().map(Guest::typed)) => self.pass_on_keys(typed).await,
                Some((workspace, message)) = heard.recv() => self.pass_on_message(workspace, message),
                () = sleep_until(deadline) => self.time_out().await,
                step = step => self.take(step).await,
            }
        }
    }

    fn has_asked(&self) -> bool {
        matches!(self.phase, Phase::LoggingIn { .. })
            && self.login.as_ref().is_some_and(Login::has_asked)
    }

    fn deadline(&self) -> Option<Instant> {
        match self.phase {
            Phase::Down(retry) => retry,
            Phase::LoggingIn { .. } if self.has_asked() => self.guest.is_none().then(Instant::now),
            Phase::LoggingIn { since, .. } => Some(since + LOGIN_TIME),
            Phase::Live { heard, .. } => Some(heard + SILENCE),
            Phase::Stalled(_, heard) => Some(heard + PATIENCE),
        }
    }

    async fn time_out(&mut self) {
        match self.phase {
            Phase::Down(_) => match Login::start(&self.command) {
                Ok(login) => {
                    self.login = Some(login);
                    self.phase = Phase::LoggingIn {
                        since: Instant::now(),
                        is_greeted: false,
                    };
                }
                Err(error) => {
                    self.fail(&format!("`{}` cannot be run: {error}", self.command[0]))
                        .await
                }
            },
            Phase::LoggingIn { .. } if self.has_asked() => {
                self.fail("it asks something, such as a password; go there to answer")
                    .await;
                self.phase = Phase::Down(None);
            }
            Phase::LoggingIn { .. } => self.fail("it does not answer").await,
            Phase::Live { stamp, heard } => {
                self.phase = Phase::Stalled(stamp, heard);
                self.call(Call::Close);
                self.list_trouble(LOST, true);
                self.show_waiting("").await;
            }
            Phase::Stalled(..) => self.fail(LOST).await,
        }
    }

    /// Ends the login. A window that has been there waits for the next.
    async fn fail(&mut self, why: &str) {
        self.list_trouble(why, matches!(self.phase, Phase::Live { .. }));
        self.login = None;
        self.phase = Phase::Down(Some(Instant::now() + self.delay));
        self.delay = (2 * self.delay).min(DELAYS[if self.guest.is_some() { 1 } else { 2 }]);

        self.listing.forget(|_| true);
        match self.guest.take_if(|guest| !guest.has_arrived()) {
            Some(guest) => guest.send_back(why).await,
            None => self.show_waiting(if why == LOST { "" } else { why }).await,
        }
    }

    fn list_trouble(&mut self, why: &str, was_live: bool) {
        self.listing.set_trouble(Some(why.to_owned()));
        if was_live {
            self.listing.tell("the link is lost, and no hold goes in");
        }
    }

    async fn show_waiting(&mut self, why: &str) {
        if let Some(guest) = &mut self.guest {
            guest.wait(why, None).await;
        }
    }

    async fn show_login(&mut self) {
        if let (Some(guest), Phase::LoggingIn { .. } | Phase::Down(_)) =
            (&mut self.guest, self.phase)
        {
            let said: Vec<String> = self.login.as_ref().map(Login::said).unwrap_or_default();
            if !guest.has_arrived() || self.login.as_ref().is_some_and(Login::has_asked) {
                guest.wait("", Some(said)).await;
            }
        }
    }

    /// If the command has stopped reading, the far end hears no more, and so cuts the window off.
    fn call(&mut self, call: Call) {
        if let (Some(login), Phase::Live { stamp, .. } | Phase::Stalled(stamp, _)) =
            (&self.login, self.phase)
            && !login.send(Stamped(stamp, call))
        {
            self.phase = Phase::Stalled(stamp, Instant::now() - PATIENCE);
        }
    }

    async fn obey(&mut self, order: Order) {
        let mut leave: Option<Leave> = None;
        let near: Option<Home> = match order {
            Order::Resize => {
                if let Some(guest) = &self.guest {
                    self.call(guest.resize());
                }
                return;
            }
            Order::Near(home) => Some(home),
            Order::Elsewhere => None,
            Order::Visit(mut guest) => {
                leave = guest.early_leave();
                self.guest = Some(*guest);
                None
            }
        };
        // A move starts the time of each hold again.
        for window in std::mem::take(&mut self.witnesses) {
            for workspace in self.listing.workspaces() {
                self.call(Call::Tell(workspace, Message::Drew(window, Vec::new())));
            }
        }
        self.is_watching = near.is_some() || self.guest.is_some();
        self.call(Call::Watching(self.is_watching));
        self.listing.move_to(near);
        match self.phase {
            _ if self.guest.is_none() => {}
            Phase::Live { .. } => self.begin_stay().await,
            Phase::Stalled(..) => self.show_waiting("").await,
            Phase::LoggingIn { .. } => self.show_login().await,
            Phase::Down(_) => {
                self.phase = Phase::Down(Some(Instant::now()));
                self.show_login().await;
            }
        }
        self.let_go(leave).await;
    }

    async fn let_go(&mut self, leave: Option<Leave>) {
        if let Some(leave) = leave
            && let Some(guest) = self.guest.take()
        {
            self.call(Call::Close);
            guest.obey(leave).await;
        }
    }

    async fn begin_stay(&mut self) {
        if let Some(guest) = &mut self.guest {
            self.last_stay.0 += 1;
            let open: Call = guest.begin_stay(self.last_stay).await;
            self.call(open);
        }
    }

    /// Of what the person's workspace tells its neighbours, only their sight of a hold and what narrows
    /// leave this machine, with the questions for a list and a preview.
    fn pass_on_message(&mut self, workspace: String, message: Option<Message>) {
        let Some(message) = message else {
            return self.listing.mend();
        };
        if let Message::Confirmed(window, ..) = message {
            self.witnesses.insert(window);
        }
        if let Message::Stop = message {
            self.owes_stop = true;
            self.call(Call::Stop);
            if !matches!(self.phase, Phase::Live { .. }) {
                self.listing.tell("the grants end when the link is back");
            }
        } else if message.is_from_person() {
            self.call(Call::Tell(workspace, message));
        }
    }

    async fn pass_on_keys(&mut self, typed: Option<Typed>) {
        let Some(mut typed) = typed else {
            return self.let_go(Some(Leave::Detach)).await;
        };
        let has_asked: bool = self.has_asked();
        let Some(guest) = &mut self.guest else { return };
        if guest.stay().is_none()
            && !guest.has_arrived()
            && typed.uses.iter().any(keys::is_interrupt)
        {
            typed.leave = Some(Leave::Back(Default::default()));
        } else if let Some(login) = self
            .login
            .as_ref()
            .filter(|_| has_asked && !guest.is_typing())
        {
            login.answer(&Vec::from_iter(
                typed.uses.iter().flat_map(keys::plain_bytes),
            ));
        } else if !typed.uses.is_empty() {
            guest.note_key();
        }
        if guest.stay().is_some() {
            self.call(Call::Keys(typed.bytes));
        }
        self.let_go(typed.leave).await;
    }

    async fn take(&mut self, step: Step) {
        match (step, self.phase) {
            (Step::Said(bytes), _) => {
                self.pace.count_message(bytes);
                self.show_login().await;
            }
            (Step::Ended, Phase::LoggingIn { .. }) if let Some(login) = self.login.take() => {
                self.fail(&login.fault().await).await
            }
            (Step::Ended, _) => self.fail(LOST).await,
            (
                Step::Line(line),
                Phase::LoggingIn {
                    since,
                    is_greeted: false,
                },
            ) => {
                self.pace.count(line.len());
                match wire::read_greeting(&line) {
                    Some(Ok(())) => {
                        self.phase = Phase::LoggingIn {
                            since,
                            is_greeted: true,
                        }
                    }
                    Some(Err(why)) => self.fail(&why).await,
                    None => {}
                }
            }
            (Step::Line(line), _) => {
                self.pace.count(line.len());
                match distrust::read(&line) {
                    Some(report) => self.hear(report, line.len()).await,
                    None => {
                        self.fail("it sent something that keyward does not take")
                            .await
                    }
                }
            }
        }
    }

    async fn hear(&mut self, report: Report, bytes: usize) {
        if !matches!(report, Report::Window(..)) {
            self.pace.count_message(bytes);
        }
        match report {
            Report::Beat(stamp) => {
                let before = std::mem::replace(
                    &mut self.phase,
                    Phase::Live {
                        stamp,
                        heard: Instant::now(),
                    },
                );
                if self.owes_stop {
                    self.call(Call::Stop);
                }
                self.call(Call::Watching(self.is_watching));
                match before {
                    Phase::Live { .. } => self.delay = DELAYS[0],
                    _ => self.listing.set_trouble(None),
                }
                if self
                    .guest
                    .as_ref()
                    .is_some_and(|guest| guest.stay().is_none())
                {
                    self.begin_stay().await;
                }
            }
            Report::Told(workspace, message) => self.listing.pass_on(workspace, message),
            Report::Stopped => self.owes_stop = false,
            Report::Gone(workspace) => self.listing.forget(|name| name == workspace),
            Report::Window(stay, happening) => {
                let Some(guest) = self
                    .guest
                    .as_mut()
                    .filter(|guest| guest.stay() == Some(stay))
                else {
                    return;
                };
                match happening {
                    Happening::At(workspace) => guest.set_workspace(workspace),
                    Happening::Frames(frames) => {
                        if let Some(call) = guest.draw(&frames).await {
                            self.call(call);
                        }
                    }
                    Happening::Cut => {
                        guest.note_key();
                        self.show_waiting("").await;
                    }
                    Happening::Left(why) => {
                        if let Some(guest) = self.guest.take() {
                            guest.send_back(&why).await;
                        }
                    }
                }
            }
        }
    }
}
