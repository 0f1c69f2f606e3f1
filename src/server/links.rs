//! The task of each link to another workspace. A workspace that starts links to all that run, and
//! each then tells the other of its changes.

use std::rc::Rc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Notify;
use tokio::task::spawn_local;

use super::{Server, Shared};
use crate::links::LinkId;
use crate::paths::Home;
use crate::protocol::board::{Message, Place, Spot};
use crate::protocol::control::{Opening, Purpose};
use crate::protocol::rpc;
use crate::sys::{self, Pid};

const MAX_MESSAGE: u64 = 4 << 20;
/// The answer to a link that is accepted. Nothing more is sent until it has come.
const ACCEPTED: u8 = b'\n';

/// Links to each workspace that runs and has no link yet.
pub(super) fn seek(shared: &Shared) {
    for home in Home::all().unwrap_or_default() {
        if shared.look(|server| server.home.name != home.name && !server.neighbours.has(&home.name))
        {
            spawn_local(call(shared.clone(), home));
        }
    }
}

/// Whether no other workspace runs.
pub(super) fn is_alone(own: &Home) -> bool {
    let runs = |home: &Home| std::os::unix::net::UnixStream::connect(home.control_socket()).is_ok();
    let homes = Home::all().unwrap_or_default();
    !homes.iter().any(|home| home.name != own.name && runs(home))
}

async fn call(shared: Shared, home: Home) -> Option<()> {
    let mut socket = UnixStream::connect(home.control_socket()).await.ok()?;
    let (name, mut line) = (shared.look(|server| server.home.name.clone()), Vec::new());
    rpc::write_line(&mut line, &Opening::new(Purpose::Link(name)));
    socket.write_all(&line).await.ok()?;
    let answer = tokio::select! {
        answer = socket.read_u8() => answer.ok()?,
        () = shared.ended() => return None,
    };
    if answer == ACCEPTED {
        let pid = sys::peer(&socket).ok()?;
        follow(&shared, socket, home.name, pid).await;
    }
    Some(())
}

/// Serves a caller that says it is the workspace `name`, if it is the process that listens there.
pub(super) async fn accept(
    shared: &Shared,
    mut socket: UnixStream,
    name: String,
    pid: Pid,
) -> Option<()> {
    let listener = UnixStream::connect(Home::named(&name).ok()?.control_socket()).await;
    if sys::peer(&listener.ok()?).ok()? == pid {
        socket.write_u8(ACCEPTED).await.ok()?;
        follow(shared, socket, name, pid).await;
    }
    Some(())
}

async fn follow(shared: &Shared, socket: UnixStream, name: String, pid: Pid) {
    let wake = Rc::new(Notify::new());
    let id = shared.with(|server| {
        let id = server.neighbours.link(name.clone(), pid, wake.clone());
        server.introduce_to(&name);
        id
    });
    let (reader, writer) = socket.into_split();
    tokio::select! {
        _ = listen(shared, id, &name, reader) => {}
        _ = speak(shared, id, &wake, writer) => {}
        () = shared.ended() => {}
    }
    shared.with(|server| {
        server.neighbours.unlink(id);
        server.post_board();
    });
}

async fn listen(shared: &Shared, id: LinkId, name: &str, reader: OwnedReadHalf) -> Option<()> {
    let mut reader = BufReader::new(reader);
    loop {
        let mut line = Vec::new();
        (&mut reader)
            .take(MAX_MESSAGE)
            .read_until(b'\n', &mut line)
            .await
            .ok()?;
        let message = serde_json::from_slice(&line).ok()?;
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
            let mut line = Vec::new();
            rpc::write_line(&mut line, &*message);
            writer.write_all(&line).await.ok()?;
        }
        wake.notified().await;
    }
}

impl Server {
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
                let preview = Message::Preview(id, self.preview(id));
                self.neighbours.send(preview, |name, _| name == from);
            }
            Message::Preview(id, lines) => {
                let place = Place {
                    workspace: from.to_owned(),
                    spot: Spot::Pane(id),
                };
                self.show_preview(&place, &lines);
            }
        }
    }
}
