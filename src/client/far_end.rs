//! What another machine's window runs on this one. It links to every workspace here, and attaches a
//! PTY that stands for that window, as any client does. All guarding is left to the servers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::mem::discriminant;
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::unix::pipe;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_local};

use super::control;
use super::travel::{self, Departure, Nudge, Traveller};
use crate::hosts::wire::{
    self, Arrival, BEAT, Call, Happening, Lines, MAX_REPORT, MAX_UNDRAWN, MESSAGE_TIME, Measure,
    PATIENCE, Report, SILENCE, Stamp, Stamped, StayId,
};
use crate::hosts::{Carrier, Heard};
use crate::links::{Message, WATCHER};
use crate::paths::{Address, Home};
use crate::protocol::board::BACK;
use crate::protocol::control::{CarriedState, FailedMove};
use crate::protocol::{Result, rpc};
use crate::sys::{self, BarePty, Tty};
use crate::text::Utf8Stream;
use crate::waiting::{if_any, sleep_until};

/// A window's arrival has what was typed after the command to move, which may be a paste.
const MAX_CALL: usize = 4 << 20;
/// The workspace that is started if none is named and none runs.
const FIRST_NAME: &str = "main";

struct Window {
    stay: StayId,
    pty: AsyncFd<BarePty>,
    tty: Rc<Tty>,
    nudges: mpsc::UnboundedSender<Nudge>,
    journey: JoinHandle<()>,
    text: Utf8Stream,
    undrawn: usize,
    has_attached: bool,
}

struct FarEnd {
    epoch: Instant,
    /// When a call last came in good time.
    heard: Instant,
    output: pipe::Sender,
    window: Option<Window>,
    happenings: mpsc::UnboundedSender<Report>,
    carriers: BTreeMap<String, Carrier>,
    hear: mpsc::Sender<Heard>,
    /// The workspaces that the client has been told of.
    listed: BTreeSet<String>,
    is_watching: bool,
    /// Of each workspace, the latest message of each kind.
    unsent: VecDeque<(String, Message)>,
    next_message: Instant,
}

/// Serves on standard input and output, until the link ends.
pub fn serve() -> io::Result<()> {
    travel::runtime()?.block_on(async {
        // Either may be a socket, which works as a pipe does.
        let own = |descriptor: std::os::fd::BorrowedFd<'_>| {
            rustix::io::ioctl_fionbio(descriptor, true)?;
            descriptor.try_clone_to_owned()
        };
        let mut calls = Lines::new(
            pipe::Receiver::from_owned_fd_unchecked(own(io::stdin().as_fd())?)?,
            MAX_CALL,
        );
        let mut output = pipe::Sender::from_owned_fd_unchecked(own(io::stdout().as_fd())?)?;
        output.write_all(wire::greeting().as_bytes()).await?;
        let ((happenings, mut happened), (hear, mut heard)) =
            (mpsc::unbounded_channel(), mpsc::channel(1));
        let mut next_beat = Instant::now();
        let mut end = FarEnd {
            epoch: next_beat,
            heard: next_beat,
            output,
            window: None,
            happenings,
            carriers: BTreeMap::new(),
            hear,
            listed: BTreeSet::new(),
            is_watching: false,
            unsent: VecDeque::new(),
            next_message: next_beat,
        };
        loop {
            let next_message: Option<Instant> = end.unsent.front().map(|_| end.next_message);
            let window: Option<&mut Window> = end
                .window
                .as_mut()
                .filter(|window| window.undrawn < MAX_UNDRAWN);
            tokio::select! {
                line = calls.next() => match line {
                    Some(line) => end.obey(serde_json::from_slice(&line)?).await?,
                    None => return Ok(()),
                },
                frames = if_any(window.map(Window::frames)) => end.send(&frames?).await?,
                Some(report) = happened.recv() => end.send(&report).await?,
                Some((workspace, message)) = heard.recv() => end.note(workspace, message).await?,
                () = sleep_until(next_message) => end.send_message().await?,
                () = sleep_until(Some(next_beat)) => {
                    next_beat = Instant::now() + BEAT;
                    end.beat().await?;
                }
            }
        }
    })
}

impl FarEnd {
    async fn send(&mut self, report: &Report) -> io::Result<()> {
        let line: Vec<u8> = rpc::line(report);
        // A hold that is too large to send is not shown there, and so does not go in.
        if line.len() < MAX_REPORT {
            tokio::time::timeout(PATIENCE, self.output.write_all(&line)).await??;
        }
        Ok(())
    }

    async fn beat(&mut self) -> io::Result<()> {
        if self.heard.elapsed() > PATIENCE + SILENCE {
            return Err(io::ErrorKind::TimedOut.into());
        } else if self.heard.elapsed() > SILENCE {
            self.cut_off().await?;
        }
        self.link();
        self.send(&Report::Beat(Stamp(self.epoch.elapsed()))).await
    }

    fn link(&mut self) {
        for home in Home::all().unwrap_or_default() {
            self.carriers
                .entry(home.name.clone())
                .or_insert_with_key(|name| {
                    let carrier =
                        Carrier::open(home, WATCHER.to_owned(), name.clone(), self.hear.clone());
                    carrier.send(Message::Watching(self.is_watching));
                    carrier
                });
        }
    }

    fn set_watching(&mut self, is_watching: bool) {
        if std::mem::replace(&mut self.is_watching, is_watching) != is_watching {
            self.carriers
                .retain(|_, carrier| carrier.send(Message::Watching(is_watching)));
        }
    }

    /// The person may see nothing of this machine, so they count as gone.
    async fn cut_off(&mut self) -> io::Result<()> {
        self.set_watching(false);
        match self.window.take() {
            Some(window) => {
                self.send(&Report::Window(window.stay, Happening::Cut))
                    .await
            }
            None => Ok(()),
        }
    }

    async fn obey(&mut self, Stamped(stamp, call): Stamped) -> io::Result<()> {
        let is_late: bool = self.epoch.elapsed().saturating_sub(stamp.0) > SILENCE;
        match call {
            Call::Tell(workspace, message) if !is_late || message.narrows() => {
                self.carriers
                    .retain(|name, carrier| *name != workspace || carrier.send(message.clone()));
            }
            Call::Stop => {
                self.link();
                self.carriers
                    .retain(|_, carrier| carrier.send(Message::Stop));
                self.send(&Report::Stopped).await?;
            }
            Call::Open(arrival) if is_late => {
                self.send(&Report::Window(arrival.stay, Happening::Cut))
                    .await?
            }
            Call::Watching(is_watching) if !is_late => {
                self.heard = Instant::now();
                self.set_watching(is_watching);
            }
            _ if is_late => self.cut_off().await?,
            Call::Open(arrival) => {
                self.window = Some(Window::open(*arrival, self.happenings.clone())?)
            }
            Call::Close if let Some(window) = self.window.take() => window.close().await,
            Call::Keys(keys) => self.type_in(&keys).await?,
            Call::Resize(measure) if let Some(window) = &self.window => window.resize(measure),
            Call::Drawn(bytes) if let Some(window) = &mut self.window => {
                window.undrawn = window.undrawn.saturating_sub(bytes)
            }
            _ => {}
        }
        Ok(())
    }

    /// A server that takes no keys is as good as a lost link.
    async fn type_in(&mut self, keys: &[u8]) -> io::Result<()> {
        let Some(window) = &self.window else {
            return Ok(());
        };
        let typing = sys::write_all(&window.pty, keys, BarePty::write);
        match tokio::time::timeout(SILENCE, typing).await {
            Ok(()) => Ok(()),
            Err(_) => self.cut_off().await,
        }
    }

    async fn note(&mut self, workspace: String, message: Option<Message>) -> io::Result<()> {
        let Some(message) = message else {
            self.carriers.retain(|_, carrier| carrier.is_open());
            if !self.carriers.contains_key(&workspace) && self.listed.remove(&workspace) {
                self.unsent.retain(|(name, _)| *name != workspace);
                self.link();
                return self.send(&Report::Gone(workspace)).await;
            }
            return Ok(());
        };
        if message.is_for_person() {
            self.listed.insert(workspace.clone());
            let is_older = |(name, old): &&mut (String, Message)| {
                *name == workspace && discriminant(old) == discriminant(&message)
            };
            match self.unsent.iter_mut().find(is_older) {
                Some((_, old)) => *old = message,
                None => self.unsent.push_back((workspace, message)),
            }
        }
        Ok(())
    }

    async fn send_message(&mut self) -> io::Result<()> {
        self.next_message = Instant::now() + MESSAGE_TIME;
        match self.unsent.pop_front() {
            Some((workspace, message)) => self.send(&Report::Told(workspace, message)).await,
            None => Ok(()),
        }
    }
}

impl Window {
    fn open(arrival: Arrival, happenings: mpsc::UnboundedSender<Report>) -> io::Result<Self> {
        let Arrival {
            stay,
            workspace,
            measure: (size, cell),
            looks,
            carried,
        } = arrival;
        let pty = BarePty::open(size)?;
        pty.resize(size, cell.unwrap_or_default());
        let tty = Rc::new(Tty::new(pty.for_program()?)?);
        tty.make_raw()?;
        let (nudges, nudged) = mpsc::unbounded_channel();
        let traveller = Traveller::new(tty.clone(), looks, false, nudged);
        let tell =
            move |happening: Happening| drop(happenings.send(Report::Window(stay, happening)));
        let journey = spawn_local(async move {
            let outcome = journey(traveller, workspace, carried, &tell).await;
            tell(Happening::Left(
                outcome.unwrap_or_else(|error| error.for_person().to_string()),
            ));
        });
        Ok(Self {
            stay,
            pty: sys::register(pty, sys::BOTH_WAYS)?,
            tty,
            nudges,
            journey,
            text: Utf8Stream::default(),
            undrawn: 0,
            has_attached: false,
        })
    }

    /// It loses nothing by being cancelled.
    async fn frames(&mut self) -> io::Result<Report> {
        let mut buffer = [0; 4096];
        let count: usize = self
            .pty
            .async_io(Interest::READABLE, |pty| pty.read(&mut buffer))
            .await?;
        let frames: String = self.text.decode(&buffer[..count]);
        self.undrawn += frames.len();
        self.has_attached = true;
        Ok(Report::Window(self.stay, Happening::Frames(frames)))
    }

    /// Lets the server take what was typed before.
    async fn close(mut self) {
        let began = Instant::now();
        if !self.has_attached {
            let _ = tokio::time::timeout(BEAT, self.frames()).await;
        }
        while self.tty.has_input() && began.elapsed() < BEAT {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    fn resize(&self, (size, cell): Measure) {
        self.pty.get_ref().resize(size, cell.unwrap_or_default());
        let _ = self.nudges.send(Nudge::Resized);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.journey.abort();
    }
}

/// Takes the window among this machine's workspaces, and says why it has left them.
async fn journey(
    mut traveller: Traveller,
    name: String,
    mut carried: CarriedState,
    tell: &impl Fn(Happening),
) -> Result<String> {
    let folder = std::env::home_dir().unwrap_or_default().into_os_string();
    let mut home: Home = match name.as_str() {
        "" if let Some((latest, _)) = control::latest()? => latest,
        "" => travel::reach(FIRST_NAME, Some(&folder))?,
        name => travel::reach(name, Some(&folder))?,
    };
    loop {
        let at = |home: &Home| tell(Happening::At(home.current().name));
        let request = match traveller.travel(&mut home, Some(carried), at).await? {
            Departure::Closed(reason) => return Ok(reason),
            Departure::Away(request) => request,
        };
        carried = request.carried;
        let own = Address::parse(&request.to)
            .filter(|address| Some(&address.host) == carried.host.as_ref());
        let next: std::result::Result<Home, String> = match own {
            Some(address) => travel::reach(&address.workspace, Some(&request.folder))
                .map_err(|error| error.to_string()),
            None if request.to == BACK => {
                return Ok(carried.ended.map_or("the window is back".into(), |name| {
                    format!("workspace {name} ended")
                }));
            }
            None => Err("to go to another host, go back first".into()),
        };
        match next {
            Ok(next) => home = next,
            Err(why) => {
                (carried.spot, carried.came_from) = (None, None);
                carried.failed_move = Some(FailedMove {
                    workspace: request.to,
                    why,
                })
            }
        }
    }
}
