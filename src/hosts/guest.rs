//! The person's window while it is on a host, or waits for one.

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::sync::oneshot;

use super::drawing::Drawing;
use super::keys::{Keys, Leave, Typed};
use super::wire::{Arrival, Call, MAX_UNDRAWN, StayId};
use crate::paths::Address;
use crate::protocol::board::BACK;
use crate::protocol::control::{CarriedState, Looks};
use crate::sys::{self, Tty};
use crate::text;
use crate::ui::Keymap;

/// A key that may have been lost this lately may be the start of what the person is still typing.
const TYPING_TIME: Duration = Duration::from_secs(1);

/// How the window has left a host.
pub enum Return {
    /// By the person's key, from this workspace, with what they typed after it.
    Back(Address, serde_json::Value),
    Detached(Address),
    /// The host has let go of it, for this reason.
    SentBack(Address, String),
    /// It never got there.
    Failed(String),
}

pub(super) struct Guest {
    address: Address,
    tty: AsyncFd<Rc<Tty>>,
    looks: Looks,
    /// For the next stay. It names no workspace of this machine.
    carried: CarriedState,
    keys: Keys,
    drawing: Drawing,
    /// `None` while it waits for the link.
    stay: Option<StayId>,
    has_arrived: bool,
    /// How much has been drawn that the far end has not been told of.
    drawn: usize,
    /// When the person last typed something for the host itself.
    last_key: Option<Instant>,
    done: oneshot::Sender<Return>,
}

impl Guest {
    pub fn new(
        address: Address,
        (tty, looks): (Rc<Tty>, Looks),
        carried: CarriedState,
        keymap: Keymap,
        done: oneshot::Sender<Return>,
    ) -> io::Result<Self> {
        tty.make_raw()?;
        let carried = CarriedState {
            spot: carried.spot,
            has_sidebar: carried.has_sidebar,
            input: carried.input,
            came_from: Some(BACK.to_owned()),
            host: Some(address.host.clone()),
            ..CarriedState::default()
        };
        Ok(Self {
            address,
            tty: sys::register(tty, sys::BOTH_WAYS)?,
            looks,
            carried,
            keys: Keys::new(keymap),
            drawing: Drawing::default(),
            stay: None,
            has_arrived: false,
            drawn: 0,
            last_key: None,
            done,
        })
    }

    pub fn stay(&self) -> Option<StayId> {
        self.stay
    }

    pub fn has_arrived(&self) -> bool {
        self.has_arrived
    }

    pub fn set_workspace(&mut self, name: String) {
        self.address.workspace = name;
    }

    pub async fn begin_stay(&mut self, stay: StayId) -> Call {
        self.write(sys::HAND_OVER).await;
        (self.stay, self.drawing, self.drawn) = (Some(stay), Drawing::default(), 0);

        self.carried.spot = self.carried.spot.take().filter(|_| !self.has_arrived);
        let carried = CarriedState {
            interruption: self
                .is_typing()
                .then(|| format!("the link to {} is up", self.address.host)),
            ..self.carried.clone()
        };
        // Nothing that was typed is sent twice.
        self.carried.input.take();

        Call::Open(Box::new(Arrival {
            stay,
            workspace: self.address.workspace.clone(),
            measure: self.tty.get_ref().size(),
            looks: self.looks,
            carried,
        }))
    }

    pub fn resize(&self) -> Call {
        Call::Resize(self.tty.get_ref().size())
    }

    /// Gives a call now and then, for the far end to send more.
    pub async fn draw(&mut self, frames: &str) -> Option<Call> {
        let allowed = self.drawing.filter(frames);
        (0..allowed.probes).for_each(|_| self.keys.note_probe());
        self.write(allowed.text.as_bytes()).await;
        self.has_arrived = true;
        self.drawn += frames.len();
        (self.drawn >= MAX_UNDRAWN / 4).then(|| Call::Drawn(std::mem::take(&mut self.drawn)))
    }

    /// Ends any stay, and says why in the last row. What a login has `said` takes the place of the rest.
    pub async fn wait(&mut self, why: &str, said: Option<Vec<String>>) {
        self.stay = None;
        self.carried.input.take();
        let size = self.tty.get_ref().size().0;
        let (columns, rows) = (usize::from(size.columns), usize::from(size.rows));
        let state: &str = if self.has_arrived {
            "link lost, keys are dropped"
        } else {
            "connecting"
        };
        let words = format!(
            " {}: {state}; {}  {why}",
            self.address.host,
            self.keys.hint()
        );
        let mut out = format!(
            "\x1b[{rows}H\x1b[7m{:columns$}\x1b[0m",
            text::fit(&words, columns)
        );
        if let Some(said) = said.or((!self.has_arrived).then(Vec::new)) {
            let lines: Vec<&str> = said
                .iter()
                .flat_map(|line| text::wrap(line, columns))
                .collect();
            out = format!(
                "\x1b[2J{out}\x1b[H{}",
                lines[lines.len().saturating_sub(rows - 1)..].join("\r\n")
            );
        }
        self.write(&[sys::HAND_OVER, out.as_bytes()].concat()).await;
    }

    /// `None` if the terminal has gone. It loses nothing by being cancelled.
    pub async fn typed(&mut self) -> Option<Typed> {
        let mut buffer = [0; 4096];
        let read = self
            .tty
            .async_io(Interest::READABLE, |tty| tty.read(&mut buffer));
        let count: usize = read.await.ok().filter(|&count| count > 0)?;
        Some(self.keys.read(&buffer[..count], Instant::now()))
    }

    pub fn is_typing(&self) -> bool {
        self.last_key.is_some_and(|at| at.elapsed() < TYPING_TIME)
    }

    /// The person may have asked to leave before the window has even come.
    pub fn early_leave(&mut self) -> Option<Leave> {
        self.keys.read_packed(&mut self.carried.input)
    }

    pub fn note_key(&mut self) {
        self.last_key = Some(Instant::now());
    }

    async fn write(&self, bytes: &[u8]) {
        sys::write_all(&self.tty, bytes, |tty, bytes| tty.write(bytes)).await;
    }

    pub async fn obey(self, leave: Leave) {
        match leave {
            Leave::Back(input) => self.leave(|address| Return::Back(address, input)).await,
            Leave::Detach => self.leave(Return::Detached).await,
        }
    }

    pub async fn send_back(self, why: &str) {
        let why = format!("{}: {why}", self.address.host);
        match self.has_arrived {
            true => self.leave(|address| Return::SentBack(address, why)).await,
            false => self.leave(|_| Return::Failed(why)).await,
        }
    }

    async fn leave(self, how: impl FnOnce(Address) -> Return) {
        self.write(sys::HAND_OVER).await;
        drop(self.tty);
        let _ = self.done.send(how(self.address));
    }
}
