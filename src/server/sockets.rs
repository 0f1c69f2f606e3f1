//! Takes connections on the workspace's two sockets.

use std::fs::File;
use std::time::Duration;

use tokio::io::Interest;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::spawn_local;

use super::claim::Listeners;
use super::{Shared, connection, control, links};
use crate::protocol::{Code, Error};
use crate::sys::{self, FolderWatch};

/// Lets a cleaner finish with the folder before it is made again.
const CLEANER_TIME: Duration = Duration::from_millis(100);
const RETRY_TIME: Duration = Duration::from_secs(2);

/// Accepts connections for ever, and puts the sockets back whenever they are deleted.
pub(super) async fn serve(mut listeners: Listeners, shared: &Shared) {
    let busy = || shared.look(|server| server.handover.busy());
    loop {
        let serve_agent = |socket| {
            drop(spawn_local(connection::serve(
                shared.clone(),
                socket,
                busy(),
            )))
        };
        let serve_control =
            |socket| drop(spawn_local(control::serve(shared.clone(), socket, busy())));
        tokio::select! {
            () = accept(&listeners.agent, crate::agents::refuse, serve_agent) => {}
            () = accept(&listeners.control, control::refuse, serve_control) => {}
            () = damage(shared) => {}
        }
        match shared.with(|server| {
            server.handover.record_now();
            server
                .claim
                .listen()
                .and_then(|()| server.claim.listeners())
        }) {
            Ok(new) => {
                tracing::warn!("the sockets were deleted, and have been made again");
                listeners = new;
                links::seek(shared);
                shared.look(|server| server.launcher.link_ssh_agent());
            }
            Err(error) => {
                shared.with(|server| {
                    server
                        .windows
                        .notices()
                        .complain(format!("the sockets are gone: {error}"))
                });
                tokio::time::sleep(RETRY_TIME).await;
            }
        }
    }
}

async fn damage(shared: &Shared) {
    // Serving the first window matters more than watching.
    tokio::time::sleep(CLEANER_TIME).await;
    loop {
        let watch = shared
            .look(|server| FolderWatch::new(&server.home.folder))
            .and_then(|watch| sys::register(watch, Interest::READABLE));
        match &watch {
            _ if !shared.look(|server| server.claim.is_intact()) => return,
            Ok(watch) => drop(watch.readable().await),
            Err(_) => tokio::time::sleep(RETRY_TIME).await,
        }
        tokio::time::sleep(CLEANER_TIME).await;
    }
}

async fn accept(
    listener: &UnixListener,
    refuse: fn(&UnixStream, Error),
    serve: impl Fn(UnixStream),
) {
    // With no descriptor left, giving this one up lets the caller be told so.
    let mut spare = File::open("/dev/null").ok();
    loop {
        match listener.accept().await {
            Ok((socket, _)) => serve(socket),
            Err(error) => {
                drop(spare.take());
                if let Ok(Ok((socket, _))) =
                    tokio::time::timeout(Duration::ZERO, listener.accept()).await
                {
                    let refusal = Error::new(
                        Code::LimitExceeded,
                        format!("the workspace cannot take a connection: {error}"),
                    );
                    refuse(
                        &socket,
                        refusal.resolve("Close some terminals or connections, and try again."),
                    );
                }
                spare = File::open("/dev/null").ok();
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
    }
}
