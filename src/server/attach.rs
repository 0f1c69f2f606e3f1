//! A window's task, from taking its tty to giving it back.

use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::AsyncReadExt;
use tokio::io::unix::AsyncFd;
use tokio::net::UnixStream;
use tokio::sync::{Notify, oneshot};

use super::restart::Vital;
use super::sizing::Held;
use super::{Server, Shared, control};
use crate::guard::WindowId;
use crate::protocol::audit::Event;
use crate::protocol::control::{Answer, Attach, CarriedState};
use crate::sys::{self, Inherited, Pid, Tty};
use crate::waiting::sleep_until;
use crate::windows::{Arrival, Client, Window, WindowsState};

/// How long a leaving window gets to take the bytes that restore it.
const LEAVE_TIME: Duration = Duration::from_millis(500);
/// A read shorter than this emptied the tty, and whatever comes next makes it ready again.
const SHORT_READ: usize = 256;

/// What a window's task works with.
struct Stay {
    id: WindowId,
    tty: Rc<AsyncFd<Tty>>,
    wake: Rc<Notify>,
    /// Why the window has left.
    reason: oneshot::Receiver<Answer>,
}

/// Serves a window until it detaches, restores its tty, and gives the answer for its client.
pub async fn serve(
    shared: &Shared,
    control: &mut UnixStream,
    mut tty: Tty,
    client: Client,
    attach: Attach,
) -> io::Result<Answer> {
    if attach.carried.is_some() {
        tty.inherit(attach.line_modes);
    }
    let stay: Stay = shared.with(|server| {
        let stay: Stay = server.take_tty(tty, client, attach.carried.as_ref())?;
        if !client.is_nested {
            let nested = server.windows.iter().filter(|window| window.is_nested());
            for id in Vec::from_iter(nested.map(Window::id)) {
                server.detach(id, format!("the person has come to {}", server.home.name));
            }
        }
        server.launcher.follow_window(attach.variables);
        // It goes to its place first, so that no other pane counts as seen.
        if let Some(carried) = &attach.carried {
            server.unpack(stay.id, carried);
        }
        server.measure_window(stay.id, Held::Spare);
        server.welcome(stay.id, client.pid, stay.tty.get_ref().name());
        io::Result::Ok(stay)
    })?;
    Ok(follow(shared, control, stay).await)
}

/// Takes over the windows of the last server.
pub fn resume(
    server: &mut Server,
    windows: WindowsState,
    inherited: &mut Inherited,
    is_crash: bool,
) {
    server.windows.set_left_at(windows.left_at);
    for state in windows.all {
        let mut has_input: bool = false;
        let mut arrive = || -> io::Result<(UnixStream, Stay)> {
            let (control, mut tty) = (
                inherited.take_socket(state.client.socket)?,
                Tty::new(inherited.take(state.tty)?)?,
            );
            tty.inherit(state.line_modes);
            has_input = tty.has_input();
            let _ = tty.write(sys::HAND_OVER);
            Ok((
                control,
                server.take_tty(tty, state.client, Some(&state.carried))?,
            ))
        };
        let Ok((mut control, stay)) = arrive() else {
            continue;
        };
        if let Some(window) = server.windows.get_mut(stay.id) {
            window.set_focus(state.has_focus);
            window.view_mut().set_viewpoint(state.viewpoint);
            // What is left of a command, or of a paste, must not go to a program as keys.
            if state.was_mid_command {
                window
                    .view_mut()
                    .await_keys_and_pause("what you had open has closed".into());
            } else if is_crash && has_input {
                window
                    .view_mut()
                    .await_pause("keyward has crashed".into(), Instant::now());
            }
        }
        let (shared, busy) = (server.shared(), server.handover.busy());
        tokio::task::spawn_local(async move {
            let answer: Answer = follow(&shared, &mut control, stay).await;
            control::answer(&shared, control, Ok(answer)).await;
            drop(busy);
        });
    }
    server.look_up_jobs();
    server.publish();
}

async fn follow(shared: &Shared, control: &mut UnixStream, stay: Stay) -> Answer {
    let Stay {
        id,
        tty,
        wake,
        mut reason,
    } = stay;
    let _vital = Vital;
    shared.with(|server| server.act_on_input(id));
    let mut resizes = [0; 64];
    let reason = loop {
        let must_write = shared.look(|server| {
            server
                .windows
                .get(id)
                .is_some_and(|window| !window.is_ready())
        });
        let deadline = shared.look(|server| server.windows.get(id)?.input_deadline());
        tokio::select! {
            biased;
            reason = &mut reason => break reason.unwrap_or(Answer::Closed(String::new())),
            Ok(mut ready) = tty.readable() => {
                if shared.with(|server| server.read_window(id)) < SHORT_READ {
                    ready.clear_ready();
                } else {
                    tokio::task::yield_now().await;
                }
            }
            Ok(mut ready) = tty.writable(), if must_write => {
                if shared.with(|server| server.windows.catch_up(id)) {
                    ready.clear_ready();
                }
            }
            message = control.read(&mut resizes) => shared.with(|server| match message {
                Ok(1..) => server.measure_window(id, Held::Resize),
                _ => server.detach(id, format!("detached from {}", server.home.name)),
            }),
            () = sleep_until(deadline) => shared.with(|server| server.expire_input(id)),
            () = wake.notified() => shared.with(|server| server.act_on_input(id)),
        }
    };
    if matches!(reason, Answer::Moved(_)) {
        tty.get_ref().stay_raw();
        restore(&tty, sys::HAND_OVER).await;
    } else {
        restore(&tty, sys::LEAVE).await;
    }
    reason
}

async fn restore(tty: &AsyncFd<Tty>, sequences: &[u8]) {
    let leave = sys::write_all(tty, sequences, Tty::write);
    if tokio::time::timeout(LEAVE_TIME, leave).await.is_err() {
        tty.get_ref().discard_output();
        let _ = tty.get_ref().write(sequences);
    }
}

impl Server {
    fn take_tty(
        &mut self,
        tty: Tty,
        client: Client,
        carried: Option<&CarriedState>,
    ) -> io::Result<Stay> {
        tty.make_raw()?;
        let (tty, wake) = (
            Rc::new(sys::register(tty, sys::BOTH_WAYS)?),
            Rc::new(Notify::new()),
        );
        let (farewell, reason) = oneshot::channel();
        let window = self.windows.attach(Arrival {
            tty: tty.clone(),
            client,
            config: &self.config,
            carried,
            wake: wake.clone(),
            farewell,
        });
        window.measure();
        let id: WindowId = window.id();
        if !client.is_nested {
            if self.guard.is_lent() {
                self.become_persons();
            }
            self.guard.window_attached(id);
        }
        Ok(Stay {
            id,
            tty,
            wake,
            reason,
        })
    }

    fn welcome(&mut self, id: WindowId, pid: Pid, tty: String) {
        self.look_up_jobs();
        self.publish();
        self.post_board();
        for agent in self.roster.take_turned_away() {
            let news = format!("{agent} was refused while no window was attached");
            self.roster.remember(&news);
            self.windows.notices().mention(news);
        }
        if self.windows.iter().len() > 1 {
            self.windows
                .notices()
                .tell(format!("a window attached from {tty} (pid {pid})"));
        }
        if self.guard.is_lent() {
            self.windows
                .notices()
                .mention("a tool drives this session unguarded; `keyward attach` makes it yours");
        }
        self.log_aside(Event::Attach { pid, tty });
        if self.has_ended {
            self.detach(id, format!("workspace {} ended", self.home.name));
        }
    }

    fn measure_window(&mut self, id: WindowId, held: Held) {
        let Some(window) = self.windows.get_mut(id) else {
            return;
        };
        let cell_size = window.measure();
        self.terminals.set_cell_size(cell_size);
        self.fit_tabs_to(id, held);
        self.windows.answer_input();
    }

    /// Reads and acts on some of what the person typed. Says how many bytes that was.
    pub(super) fn read_window(&mut self, id: WindowId) -> usize {
        let count = self.windows.get_mut(id).map_or(0, Window::read);
        self.act_on_input(id);
        count
    }

    fn expire_input(&mut self, id: WindowId) {
        if let Some(window) = self.windows.get_mut(id) {
            window.expire_input();
        }
        self.act_on_input(id);
    }

    pub(super) fn detach(&mut self, id: WindowId, reason: String) {
        self.let_go(id, Answer::Closed(reason));
    }

    /// Lets go of a window, whether it detaches or moves on. `answer` is for its client.
    pub(super) fn let_go(&mut self, id: WindowId, answer: Answer) {
        let Some(window) = self.windows.detach(id) else {
            return;
        };
        if matches!(answer, Answer::Moved(_)) {
            self.neighbours.note_move(Instant::now());
            self.review_presence(Instant::now());
        }
        self.guard.window_detached(id);
        self.neighbours.window_drew(id, window.holds_drawn(), &[]);
        self.log_aside(Event::Detach { pid: window.pid() });
        self.last_used = jiff::Timestamp::now();
        if let Some(other) = self.windows.iter().last().map(Window::id) {
            self.take_back_tabs(window.tab_size(), other);
        }
        window.leave(answer);
        self.post_board();
        self.lay_out();
    }
}
