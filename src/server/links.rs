//! The task of each link to another workspace. A workspace that starts links to all that run, and
//! each then tells the other of its changes.

use std::rc::Rc;
use std::time::Instant;

use tokio::io::BufReader;
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Notify;
use tokio::task::spawn_local;

use super::restart::Vital;
use super::{Server, Shared};
use crate::attention;
use crate::control::Purpose;
use crate::guard::{LinkId, Watcher};
use crate::links::{Message, WATCHER, wire};
use crate::paths::Home;
use crate::protocol::audit::Event;
use crate::protocol::board::{Place, Spot};
use crate::sys::Pid;

/// Links to each workspace that runs and has no link yet.
pub(super) fn seek(shared: &Shared) {
    shared.look(|server| server.link_to(|name| !server.neighbours.has(name)));
}

async fn call(shared: Shared, home: Home) {
    let own_name = shared.look(|server| server.home.name.clone());
    let linked = tokio::select! {
        linked = wire::call(&home, Purpose::Link(own_name.clone())) => linked,
        () = shared.ended() => None,
    };
    if let Some(socket) = linked.filter(|_| shared.look(|server| server.home.name == own_name)) {
        follow(&shared, socket, home.name).await;
    }
}

/// A far window's link can confirm holds, so it is logged as a window is.
pub(super) async fn follow_carried(shared: &Shared, socket: UnixStream, name: String, pid: Pid) {
    let is_watcher: bool = name == WATCHER;
    let log = |event: Event| is_watcher.then(|| shared.with(|server| server.log_aside(event)));
    if let Some(socket) = wire::admit(socket).await {
        log(Event::Attach {
            pid,
            tty: name.clone(),
        });
        follow(shared, socket, name).await;
        log(Event::Detach { pid });
    }
}

/// The name that a workspace has been given in place of this one.
fn new_name(name: &str) -> Option<String> {
    Some(Home::named(name).ok()?.current().name).filter(|new| new != name)
}

/// A link lasts only as long as both names. The workspace that is renamed makes it again.
pub(super) async fn follow(shared: &Shared, socket: UnixStream, name: String) {
    let _vital = Vital;
    if new_name(&name).is_some() {
        return;
    }
    let renaming: Rc<Notify> = shared.look(|server| server.renaming.clone());
    let renamed = renaming.notified();
    let wake = Rc::new(Notify::new());
    let id = shared.with(|server| {
        let id = server.neighbours.link(name.clone(), wake.clone());
        server.introduce_to(&name);
        id
    });
    let (reader, writer) = socket.into_split();
    tokio::select! {
        _ = listen(shared, id, &name, reader) => {}
        _ = speak(shared, id, &wake, writer) => {}
        () = renamed => {}
        () = shared.ended() => {}
    }
    shared.with(|server| {
        if let Some(new) = new_name(&name).filter(|_| !server.windows.are_nested()) {
            server.tell_of_renaming(format!("workspace {name} is now {new}"));
        }
        if server.neighbours.has_holds(id, Instant::now()) && new_name(&name).is_none() {
            server
                .windows
                .notices()
                .tell(format!("workspace {name} has gone, with its holds"));
        }
        server.guard.set_watching(id, false);
        server.neighbours.unlink(id);
        server.windows.redraw();
        server.post_board();
    });
}

async fn listen(shared: &Shared, id: LinkId, name: &str, reader: OwnedReadHalf) -> Option<()> {
    let mut reader = BufReader::new(reader);
    loop {
        let message = wire::receive(&mut reader).await?;
        shared.with(|server| server.hear(id, name, message));
        tokio::task::yield_now().await;
    }
}

async fn speak(
    shared: &Shared,
    id: LinkId,
    wake: &Notify,
    mut writer: OwnedWriteHalf,
) -> Option<()> {
    loop {
        while let Some(message) = shared.with(|server| server.neighbours.take_unsent(id)) {
            wire::send(&mut writer, &message).await?;
        }
        wake.notified().await;
    }
}

impl Server {
    /// Links to each other workspace that runs, and for whose name `wanted` holds.
    pub(super) fn link_to(&self, wanted: impl Fn(&str) -> bool) {
        for home in Home::all().unwrap_or_default() {
            if home.name != self.home.name && wanted(&home.name) {
                spawn_local(call(self.shared(), home));
            }
        }
    }

    fn hear(&mut self, link: LinkId, from: &str, message: Message) {
        match message {
            Message::Summary(summary) => {
                self.neighbours.heard(link, summary);
                self.post_board();
            }
            Message::Reload { is_from_script } => {
                let done = self.reload(is_from_script);
                self.tell_outcome(done);
            }
            Message::Describe => self.introduce_to(from),
            Message::Peek(id) => {
                let preview =
                    Message::Preview(id, attention::preview(&self.terminals, &self.guard, id));
                self.neighbours.send(preview, |name| name == from);
            }
            Message::Preview(id, preview) => {
                let place = Place {
                    workspace: from.to_owned(),
                    spot: Spot::Pane(id),
                };
                self.show_preview(&place, &preview);
            }
            Message::Watching(is_watching) => self.guard.set_watching(link, is_watching),
            Message::Holds(asked, holds) => {
                if self
                    .neighbours
                    .heard_holds(link, asked, holds, Instant::now())
                {
                    self.windows.redraw();
                }
            }
            Message::Outcome(words) => self
                .windows
                .notices()
                .mention(format!("in {}, {words}", from.trim_end_matches(':'))),
            Message::Drew(window, drawn) => {
                let link = Some(link);
                self.guard.window_drew(Watcher { link, window }, &drawn);
            }
            Message::Confirmed(window, asked, drawn) => {
                let asked = asked.and_then(|asked| self.neighbours.time_of(asked));
                self.guard.far_window_confirmed(
                    Watcher {
                        link: Some(link),
                        window,
                    },
                    &drawn,
                    asked,
                    Instant::now(),
                );
            }
            Message::DropHolds => self.guard.drop_holds(),
            Message::Stop => self.stop_agents(&[]),
        }
    }
}
