//! The workspace's claim on its name, and its two listening sockets.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::Interest;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::spawn_local;

use super::{Shared, connection, control, links};
use crate::paths::{self, Home};
use crate::protocol::{Code, Error, Result};
use crate::sys::{self, FolderWatch};

/// Lets a cleaner finish with the folder before it is made again.
const CLEANER_TIME: Duration = Duration::from_millis(100);
const RETRY_TIME: Duration = Duration::from_secs(2);

/// Locks that say this process is the workspace of this name. Dropping it removes the sockets.
pub struct Claim {
    home: Home,
    folder_lock: Option<File>,
    /// A second lock, in the state folder, that holds while a cleaner has the first deleted.
    spare_lock: Option<(File, PathBuf)>,
    /// The inodes of the sockets that this process made.
    sockets: [Option<u64>; 2],
}

pub struct Listeners {
    agent: UnixListener,
    control: UnixListener,
}

fn inode(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|found| found.ino())
}

impl Claim {
    pub fn take(home: &Home) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        home.folder.hash(&mut hasher);
        let locks = paths::state_folder().join("locks");
        let path = locks.join(format!("{:x}", hasher.finish()));
        let spare_lock = paths::create_private(&locks)
            .and_then(|()| File::create(&path))
            .ok()
            .map(|file| (file, path));
        if let Some((file, _)) = &spare_lock {
            lock(file, home)?;
        }
        Ok(Self {
            home: home.clone(),
            folder_lock: None,
            spare_lock,
            sockets: [None; 2],
        })
    }

    fn paths(&self) -> [PathBuf; 2] {
        [self.home.agent_socket(), self.home.control_socket()]
    }

    fn is_intact(&self) -> bool {
        self.paths().map(|path| inode(&path)) == self.sockets
    }

    /// Makes the folder and the sockets, in place of any that a dead server left.
    pub fn listen(&mut self) -> Result<Listeners> {
        self.home.create()?;
        self.folder_lock = None;
        let folder = File::open(&self.home.folder)
            .map_err(|error| Error::unreachable(&self.home.folder, &error))?;
        lock(&folder, &self.home)?;
        self.folder_lock = Some(folder);
        let [agent, control] = self.paths().map(|path| {
            let _ = fs::remove_file(&path);
            let bound = UnixListener::bind(&path);
            let private = bound.and_then(|bound| {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).map(|()| bound)
            });
            private.map_err(|error| Error::unreachable(&path, &error))
        });
        self.sockets = self.paths().map(|path| inode(&path));
        Ok(Listeners {
            agent: agent?,
            control: control?,
        })
    }

    /// Accepts connections for ever, and puts the sockets back whenever they are deleted.
    pub(super) async fn serve(&mut self, mut listeners: Listeners, shared: &Shared) {
        loop {
            let serve_agent = |socket| drop(spawn_local(connection::serve(shared.clone(), socket)));
            let serve_control = |socket| drop(spawn_local(control::serve(shared.clone(), socket)));
            tokio::select! {
                () = accept(&listeners.agent, crate::agents::refuse, serve_agent) => {}
                () = accept(&listeners.control, control::refuse, serve_control) => {}
                () = self.damage() => {}
            }
            match self.listen() {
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

    async fn damage(&self) {
        // Serving the first window matters more than watching.
        tokio::time::sleep(CLEANER_TIME).await;
        loop {
            let watch = FolderWatch::new(&self.home.folder)
                .and_then(|watch| sys::register(watch, Interest::READABLE));
            match &watch {
                _ if !self.is_intact() => return,
                Ok(watch) => drop(watch.readable().await),
                Err(_) => tokio::time::sleep(RETRY_TIME).await,
            }
            tokio::time::sleep(CLEANER_TIME).await;
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.folder_lock.is_some() && self.is_intact() {
            let _ = fs::remove_dir_all(&self.home.folder);
        }
        if let Some((_, path)) = &self.spare_lock {
            let _ = fs::remove_file(path);
        }
    }
}

fn lock(file: &File, home: &Home) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::new(
            Code::WorkspaceExists,
            format!("workspace {} already exists", home.name),
        )),
        _ => Ok(()),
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
