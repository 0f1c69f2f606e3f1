//! How two workspaces make a link, and pass messages over it.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use super::Message;
use crate::paths::Home;

use crate::control::{Opening, Purpose};
use crate::protocol::rpc;
use crate::sys::{self, Pid};

const MAX_MESSAGE: u64 = 4 << 20;
/// The answer to a link that is accepted. Nothing more is sent until it has come.
const ACCEPTED: u8 = b'\n';

/// Whether no other workspace runs.
pub fn is_alone(own: &Home) -> bool {
    let runs = |home: &Home| std::os::unix::net::UnixStream::connect(home.control_socket()).is_ok();
    let homes = Home::all().unwrap_or_default();
    !homes.iter().any(|home| home.name != own.name && runs(home))
}

/// Gives the link, if the other workspace accepts.
pub async fn call(other: &Home, purpose: Purpose) -> Option<UnixStream> {
    let mut socket = UnixStream::connect(other.control_socket()).await.ok()?;
    let line: Vec<u8> = rpc::line(&Opening::new(purpose));
    socket.write_all(&line).await.ok()?;

    (socket.read_u8().await.ok()? == ACCEPTED).then_some(socket)
}

/// Accepts a caller that says it is the workspace `name`, if it is the process that listens there.
pub async fn accept(socket: UnixStream, name: &str, pid: Pid) -> Option<UnixStream> {
    let listener = UnixStream::connect(Home::named(name).ok()?.control_socket()).await;
    if sys::peer(&listener.ok()?).ok()? != pid {
        return None;
    }
    admit(socket).await
}

pub async fn admit(mut socket: UnixStream) -> Option<UnixStream> {
    socket.write_u8(ACCEPTED).await.ok()?;
    Some(socket)
}

pub async fn receive(reader: &mut BufReader<OwnedReadHalf>) -> Option<Message> {
    let mut line = Vec::new();
    reader
        .take(MAX_MESSAGE)
        .read_until(b'\n', &mut line)
        .await
        .ok()?;
    serde_json::from_slice(&line).ok()
}

pub async fn send(writer: &mut OwnedWriteHalf, message: &Message) -> Option<()> {
    let line: Vec<u8> = rpc::line(message);
    writer.write_all(&line).await.ok()
}
