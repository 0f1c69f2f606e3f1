//! The workspace's claim on its name: its locks, its folder and the sockets in it.
//! Programs keep the paths that they were given, so each former name stays as a link to the folder.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::os::unix::net;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tokio::net::UnixListener;

use crate::paths::{self, Home};
use crate::protocol::{Code, Error, Result};
use crate::sys::{Descriptor, Inherited};

/// Locks that say this process is the workspace of this name. Dropping it removes the sockets.
pub struct Claim {
    home: Home,
    former: Vec<Home>,
    folder_lock: Option<File>,
    spare_lock: Option<SpareLock>,
    /// The inodes of the sockets that this process made.
    sockets: [Option<u64>; 2],
    /// For agents, and then for control.
    listening: Vec<net::UnixListener>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClaimState {
    home: Home,
    former: Vec<Home>,
    folder_lock: Option<Descriptor>,
    spare_lock: Option<Descriptor>,
    #[serde(with = "paths::as_bytes")]
    spare_lock_path: PathBuf,
    sockets: [Option<u64>; 2],
    listening: Vec<Descriptor>,
}

impl ClaimState {
    pub fn name(&self) -> &str {
        &self.home.name
    }
}

/// A second lock, in the state folder, that holds while a cleaner has the first deleted.
struct SpareLock {
    file: File,
    path: PathBuf,
}

pub struct Listeners {
    pub agent: UnixListener,
    pub control: UnixListener,
}

fn inode(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|found| found.ino())
}

impl SpareLock {
    /// There is none where the state folder cannot be written.
    fn take(home: &Home) -> Result<Option<Self>> {
        let mut hasher = DefaultHasher::new();
        home.folder.hash(&mut hasher);
        let locks = paths::state_folder().join("locks");
        let path = locks.join(format!("{:x}", hasher.finish()));
        let Ok(file) = paths::create_private(&locks).and_then(|()| File::create(&path)) else {
            return Ok(None);
        };
        lock(&file, home)?;
        Ok(Some(Self { file, path }))
    }
}

impl Drop for SpareLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Claim {
    pub fn take(home: &Home) -> Result<Self> {
        let spare_lock: Option<SpareLock> = SpareLock::take(home)?;
        clear_dead_links(home)?;
        Ok(Self {
            home: home.clone(),
            former: Vec::new(),
            folder_lock: None,
            spare_lock,
            sockets: [None; 2],
            listening: Vec::new(),
        })
    }

    pub fn state(&self) -> ClaimState {
        ClaimState {
            home: self.home.clone(),
            former: self.former.clone(),
            folder_lock: self.folder_lock.as_ref().map(Descriptor::of),
            spare_lock: self
                .spare_lock
                .as_ref()
                .map(|lock| Descriptor::of(&lock.file)),
            spare_lock_path: self
                .spare_lock
                .as_ref()
                .map(|lock| lock.path.clone())
                .unwrap_or_default(),
            sockets: self.sockets,
            listening: self.listening.iter().map(Descriptor::of).collect(),
        }
    }

    pub fn from_state(state: ClaimState, inherited: &mut Inherited) -> io::Result<Self> {
        let spare_lock: Option<File> = state
            .spare_lock
            .map(|lock| inherited.take(lock))
            .transpose()?;
        Ok(Self {
            home: state.home,
            former: state.former,
            folder_lock: state
                .folder_lock
                .map(|lock| inherited.take(lock))
                .transpose()?,
            spare_lock: spare_lock.map(|file| SpareLock {
                file,
                path: state.spare_lock_path,
            }),
            sockets: state.sockets,
            listening: state
                .listening
                .into_iter()
                .map(|socket| inherited.take(socket))
                .collect::<io::Result<_>>()?,
        })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The sockets that `listen` made, for the event loop.
    pub fn listeners(&self) -> Result<Listeners> {
        let register = |index: usize| {
            let own = self
                .listening
                .get(index)
                .ok_or(io::ErrorKind::NotFound)?
                .try_clone()?;
            own.set_nonblocking(true)
                .and_then(|()| UnixListener::from_std(own))
        };
        let both = || {
            Ok(Listeners {
                agent: register(0)?,
                control: register(1)?,
            })
        };
        both().map_err(|error: io::Error| Error::unreachable(&self.home.folder, &error))
    }

    fn paths(&self) -> [PathBuf; 2] {
        [self.home.agent_socket(), self.home.control_socket()]
    }

    fn has_sockets(&self) -> bool {
        self.paths().map(|path| inode(&path)) == self.sockets
    }

    pub fn is_intact(&self) -> bool {
        self.has_sockets() && self.former.iter().all(|old| old.current() == self.home)
    }

    /// Makes the folder and the sockets, in place of any that a dead server left.
    pub fn listen(&mut self) -> Result<()> {
        self.home.create()?;
        self.folder_lock = None;
        let folder = File::open(&self.home.folder)
            .map_err(|error| Error::unreachable(&self.home.folder, &error))?;
        lock(&folder, &self.home)?;
        self.folder_lock = Some(folder);
        self.link_former_names();
        let [agent, control] = self.paths().map(|path| {
            let _ = fs::remove_file(&path);
            let bound = net::UnixListener::bind(&path);
            let private = bound.and_then(|bound| {
                fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).map(|()| bound)
            });
            private.map_err(|error| Error::unreachable(&path, &error))
        });
        self.sockets = self.paths().map(|path| inode(&path));
        self.listening = vec![agent?, control?];
        Ok(())
    }

    /// Moves the folder, with the sockets still listening. If that fails, the name is as it was.
    pub fn rename(&mut self, new: &Home) -> Result<()> {
        let spare_lock: Option<SpareLock> = SpareLock::take(new)?;
        if self.former.contains(new) {
            let _ = fs::remove_file(&new.folder);
        } else {
            clear_dead_links(new)?;
            clear_dead_sockets(new);
        }
        let moved: io::Result<()> = fs::rename(&self.home.folder, &new.folder);
        if moved.is_ok() {
            self.former.retain(|old| old != new);
            self.former
                .insert(0, std::mem::replace(&mut self.home, new.clone()));
        }
        self.link_former_names();
        moved.map_err(|error| Error::unreachable(&new.folder, &error))?;
        self.spare_lock = spare_lock;
        Ok(())
    }

    /// A name that another workspace took while a cleaner had its link deleted is given up.
    fn link_former_names(&mut self) {
        let made: PathBuf = self.home.folder.join("link.new");
        self.former.retain(|old| {
            let _ = fs::remove_file(&made);
            symlink(&self.home.name, &made)
                .and_then(|()| fs::rename(&made, &old.folder))
                .is_ok()
        });
    }

    /// Removes the sockets, and frees the names.
    pub fn release(&mut self) {
        if self.folder_lock.is_some() && self.has_sockets() {
            remove_links_to(&self.home);
            let _ = fs::remove_dir_all(&self.home.folder);
        }
        (self.folder_lock, self.spare_lock) = (None, None);
        self.listening.clear();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

/// Removes the sockets and links that a killed server left. Says whether there were any.
pub fn clear_remains(home: &Home) -> bool {
    let has_remains: bool = home.control_socket().exists() && clear_dead_links(home).is_ok();
    if has_remains {
        clear_dead_sockets(home);
        let _ = fs::remove_dir(&home.folder);
    }
    has_remains
}

/// Removes the links from and to this name that a killed server left. It fails if the name is a
/// running workspace's, now or formerly.
fn clear_dead_links(home: &Home) -> Result<()> {
    check_unlocked(home)?;
    if home.current() != *home {
        let _ = fs::remove_file(&home.folder);
    }
    remove_links_to(home);
    Ok(())
}

/// Empties a folder of what a killed server left, and of nothing else.
fn clear_dead_sockets(home: &Home) {
    let is_servers = |kind: fs::FileType| kind.is_socket() || kind.is_symlink();
    if home.control_socket().exists() && !home.folder.is_symlink() {
        for entry in fs::read_dir(&home.folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(is_servers) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn remove_links_to(home: &Home) {
    for old in home.former_names() {
        let _ = fs::remove_file(old.folder);
    }
}

fn check_unlocked(home: &Home) -> Result<()> {
    let folder: Option<File> = home
        .folder
        .is_dir()
        .then(|| File::open(&home.folder).ok())
        .flatten();
    folder.map_or(Ok(()), |folder| lock(&folder, home))
}

fn lock(file: &File, home: &Home) -> Result<()> {
    let Err(TryLockError::WouldBlock) = file.try_lock() else {
        return Ok(());
    };
    let (name, current) = (&home.name, home.current().name);
    let message: String = if *name == current {
        format!("workspace {name} already exists")
    } else {
        format!("{name} is a former name of workspace {current}, whose panes use it until it ends")
    };
    Err(Error::new(Code::WorkspaceExists, message))
}
