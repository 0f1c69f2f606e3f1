//! A window's life, from taking its tty to giving it back.

use std::io::{ErrorKind, Write};
use std::rc::Rc;
use std::time::Duration;

use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncReadExt, Interest};
use tokio::net::UnixStream;
use tokio::sync::oneshot;

use super::{Window, sight};
use crate::protocol::Reason;
use crate::protocol::audit::Event;
use crate::protocol::control::Attach;
use crate::server::{Server, Shared, sleep_until};
use crate::sys::{self, Pid, Tty};
use crate::ui::Painter;

/// How long a leaving window gets to take the bytes that restore it.
const LEAVE_TIME: Duration = Duration::from_millis(500);

const SHORT_READ: usize = 256;

/// Serves a window until it detaches, restores its tty, and says why it left.
pub async fn serve(
    shared: &Shared,
    control: &mut UnixStream,
    tty: Tty,
    pid: Pid,
    attach: Attach,
) -> std::io::Result<String> {
    tty.make_raw()?;
    let tty = Rc::new(sys::register(tty, sys::BOTH_WAYS)?);
    let (farewell, mut reason) = oneshot::channel();
    let (id, wake) = shared.with(|server| server.attach(tty.clone(), pid, attach, farewell));
    let mut resizes = [0; 64];
    let reason = loop {
        let window = |server: &Server| {
            server
                .windows
                .iter()
                .find(|window| window.id == id)
                .map(|w| (!w.is_ready(), w.decoder.deadline()))
        };
        let (must_write, deadline) = shared.look(window).unwrap_or_default();
        tokio::select! {
            biased;
            reason = &mut reason => break reason.unwrap_or_default(),
            Ok(mut ready) = tty.readable() => {
                // A short read emptied the tty, and whatever comes next makes it ready again.
                if shared.with(|server| server.read_window(id)) < SHORT_READ {
                    ready.clear_ready();
                } else {
                    tokio::task::yield_now().await;
                }
            }
            Ok(mut ready) = tty.writable(), if must_write => {
                if shared.with(|server| server.catch_window_up(id)) {
                    ready.clear_ready();
                }
            }
            message = control.read(&mut resizes) => shared.with(|server| match message {
                Ok(1..) => server.measure_window(id),
                _ => server.detach(id, format!("detached from {}", server.home.name)),
            }),
            () = sleep_until(deadline) => shared.with(|server| server.expire_input(id)),
            () = wake.notified() => {}
        }
    };
    let mut rest = sys::LEAVE;
    let leave = async {
        while let Ok(count @ 1..) = tty
            .async_io(Interest::WRITABLE, |tty| tty.write(rest))
            .await
        {
            rest = &rest[count..];
        }
    };
    if tokio::time::timeout(LEAVE_TIME, leave).await.is_err() {
        tty.get_ref().discard_output();
        let _ = tty.get_ref().write(sys::LEAVE);
    }
    Ok(reason)
}

impl Server {
    fn attach(
        &mut self,
        tty: Rc<AsyncFd<Tty>>,
        pid: Pid,
        attach: Attach,
        farewell: oneshot::Sender<String>,
    ) -> (u64, Rc<tokio::sync::Notify>) {
        let (id, name) = (self.next_serial(), tty.get_ref().name());
        let mut unsent = sys::ENTER.to_vec();
        unsent.extend(b"\x1b]10;?\x1b\\\x1b]11;?\x1b\\");
        for index in 0..16 {
            let _ = write!(unsent, "\x1b]4;{index};?\x1b\\");
        }
        unsent.extend(sight::PROBE);
        let mut window = Window {
            id,
            pid,
            tty,
            size: Default::default(),
            no_color: attach.no_color,
            has_focus: true,
            decoder: Default::default(),
            painter: Painter::new(attach.depth),
            scene: Default::default(),
            scene_is_stale: true,
            damaged: 0..0,
            sight: sight::Sight::new(),
            unsent,
            extras: Vec::new(),
            wake: Rc::default(),
            farewell,
        };
        window.flush();
        let wake = window.wake.clone();
        self.windows.push(window);
        self.adopt_session(attach.session);
        self.measure_window(id);
        // Titles are not kept up while nobody is looking. A child that has printed nothing may not have started yet.
        for terminal in self
            .terminals
            .values_mut()
            .filter(|terminal| terminal.counts.outputs > 0)
        {
            terminal.look_up_job();
        }
        if self.windows.len() > 1 {
            self.tell(format!("a window attached from {name} (pid {pid})"));
        }
        self.log_aside(Event::Attach { pid, tty: name });
        if self.has_ended {
            self.detach(id, format!("workspace {} ended", self.home.name));
        }
        (id, wake)
    }

    /// Reads a window's size, which becomes the workspace's.
    fn measure_window(&mut self, id: u64) {
        let Some(window) = self.window(id) else {
            return;
        };
        let (size, cell_size) = window.tty.get_ref().size();
        window.size = size;
        window.painter.forget();
        self.workspace.size = size;
        self.change_palette(|palette| palette.cell_size = cell_size);
        (self.ui.dirty, self.frames.urgent) = (true, true);
    }

    /// Writes what a slow window is owed. Says whether it is still full.
    fn catch_window_up(&mut self, id: u64) -> bool {
        let full = self.window(id).is_none_or(Window::flush);
        self.frames.due |= !full;
        full
    }

    /// Reads some of what the person typed. Says how many bytes that was.
    pub(in crate::server) fn read_window(&mut self, id: u64) -> usize {
        let Some(window) = self.window(id) else {
            return 0;
        };
        let mut buffer = [0; 4096];
        match window.tty.get_ref().read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Ok(count @ 1..) => {
                let mut inputs = Vec::new();
                window
                    .decoder
                    .feed(&buffer[..count], std::time::Instant::now(), &mut inputs);
                if window.decoder.is_midway() {
                    window.wake.notify_one();
                }
                self.take_inputs(id, inputs);
                return count;
            }
            _ => self.detach(id, "the terminal hung up".into()),
        }
        0
    }

    fn expire_input(&mut self, id: u64) {
        let mut inputs = Vec::new();
        self.window(id)
            .into_iter()
            .for_each(|window| window.decoder.expire(&mut inputs));
        self.take_inputs(id, inputs);
    }

    pub(in crate::server) fn detach(&mut self, id: u64, reason: String) {
        let Some(index) = self.windows.iter().position(|window| window.id == id) else {
            return;
        };
        let window = self.windows.remove(index);
        let _ = window.farewell.send(reason);
        self.log_aside(Event::Detach { pid: window.pid });
        self.last_used = jiff::Timestamp::now().as_millisecond();
        self.ui.dirty = true;
        match self.windows.last() {
            Some(other)
                if self
                    .windows
                    .iter()
                    .all(|window| window.size != self.workspace.size) =>
            {
                self.workspace.size = other.size
            }
            Some(_) => {}
            None => {
                self.ui.close();
                self.drop_guarded(Reason::Detached);
            }
        }
    }
}
