//! The workspace's claim on its name: its locks, its folder and the sockets in it.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tokio::net::UnixListener;

use crate::paths::{self, Home};
use crate::protocol::{Code, Error, Result};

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
    pub agent: UnixListener,
    pub control: UnixListener,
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

    pub fn is_intact(&self) -> bool {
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

    /// Removes the sockets, and frees the name.
    pub fn release(&mut self) {
        if self.folder_lock.is_some() && self.is_intact() {
            let _ = fs::remove_dir_all(&self.home.folder);
        }
        if let Some((_, path)) = &self.spare_lock {
            let _ = fs::remove_file(path);
        }
        (self.folder_lock, self.spare_lock) = (None, None);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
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
