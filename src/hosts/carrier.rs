//! One end of a link that is carried between machines: a connection to a workspace of this one.

use std::time::Duration;

use tokio::io::BufReader;
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use super::wire::BEAT;
use crate::control::Purpose;
use crate::links::{Message, wire};
use crate::paths::Home;

/// A workspace that is this far behind has stopped reading.
const MAX_UNSENT: usize = 64;
/// The end of a link is told this much later, so that one which is made again at once does not spin.
const REST: Duration = Duration::from_millis(100);

/// A message from the link with this key, or `None` when that has ended.
pub type Heard = (String, Option<Message>);

/// When it is dropped, what the workspace has already sent is still heard.
pub struct Carrier(mpsc::Sender<Message>);

impl Carrier {
    /// The workspace at `home` gets a neighbour called `name`.
    pub fn open(home: Home, name: String, key: String, heard: mpsc::Sender<Heard>) -> Self {
        let (sender, unsent) = mpsc::channel(MAX_UNSENT);
        tokio::task::spawn_local(async move {
            match wire::call(&home, Purpose::Carry(name)).await {
                Some(socket) => carry(socket, unsent, &key, &heard).await,
                None => {
                    tokio::time::sleep(BEAT).await;
                    drop(unsent)
                }
            }
            tokio::time::sleep(REST).await;
            let _ = heard.send((key, None)).await;
        });
        Self(sender)
    }

    /// Says whether the link still works.
    pub fn send(&self, message: Message) -> bool {
        self.0.try_send(message).is_ok()
    }

    pub fn is_open(&self) -> bool {
        !self.0.is_closed()
    }
}

async fn carry(
    socket: UnixStream,
    mut unsent: mpsc::Receiver<Message>,
    key: &str,
    heard: &mpsc::Sender<Heard>,
) {
    let (reader, mut writer) = socket.into_split();
    let speak = async {
        while let Some(message) = unsent.recv().await {
            wire::send(&mut writer, &message).await;
        }
        drop(writer);
        std::future::pending().await
    };
    let listen = async {
        let mut reader = BufReader::new(reader);
        while let Some(message) = wire::receive(&mut reader).await {
            let _ = heard.send((key.to_owned(), Some(message))).await;
        }
    };
    tokio::select! {
        () = speak => {}
        () = listen => {}
    }
}
