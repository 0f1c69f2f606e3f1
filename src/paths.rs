//! Where keyward keeps its files, and the names that workspaces may have.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::protocol::{Code, Error, Result};
use crate::text;

/// The shortest limit on a socket's path among the systems that keyward runs on.
const MAX_SOCKET_PATH: usize = if cfg!(target_os = "linux") { 107 } else { 103 };
const MAX_NAME: usize = 48;

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn xdg(name: &str, in_home: &str) -> PathBuf {
    let base = variable(name).filter(|path| path.is_absolute());
    base.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(in_home))
        .join("keyward")
}

pub fn config_file() -> PathBuf {
    xdg("XDG_CONFIG_HOME", ".config").join("config.toml")
}

pub fn layouts_folder() -> PathBuf {
    config_file().with_file_name("layouts")
}

pub fn state_folder() -> PathBuf {
    xdg("XDG_STATE_HOME", ".local/state")
}

pub fn audit_file() -> PathBuf {
    state_folder().join("audit.jsonl")
}

pub fn diagnostic_file() -> PathBuf {
    state_folder().join("server.log")
}

/// How many rotated audit files are kept.
pub const AUDIT_GENERATIONS: usize = 4;

/// The file that was current `generation` rotations ago.
pub fn rotated(file: &Path, generation: usize) -> PathBuf {
    file.with_added_extension(generation.to_string())
}

/// A folder as a person writes it: from `base`, or from their home if it starts with `~`.
pub fn resolve(written: &Path, base: &Path) -> PathBuf {
    let whole = match (written.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(written),
    };
    whole.components().collect()
}

/// As `resolve`, for a folder that must be there.
pub fn existing_folder(written: &Path, base: &Path) -> std::result::Result<PathBuf, String> {
    let folder = resolve(written, base);
    if !folder.is_dir() {
        let shown = text::label(&folder.to_string_lossy());
        return Err(format!("there is no folder {shown}"));
    }
    Ok(folder)
}

pub fn create_private(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Opens a log in the state folder for appending. A pipe in its place gives an error, and no wait.
pub fn open_log(path: &Path) -> std::io::Result<fs::File> {
    create_private(&state_folder())?;
    fs::File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
}

pub fn usual_runtime_folder() -> PathBuf {
    format!("/tmp/keyward-{}", rustix::process::geteuid().as_raw()).into()
}

/// The folder that holds every workspace's folder. If it exists, it is this user's alone.
pub fn runtime_folder() -> Result<PathBuf> {
    let folder = variable("KEYWARD_RUNTIME_DIR").unwrap_or_else(usual_runtime_folder);
    // Collecting drops a trailing slash, through which a link would be followed.
    let folder: PathBuf = std::path::absolute(&folder)
        .unwrap_or(folder)
        .components()
        .collect();
    check_private(&folder)?;
    Ok(folder)
}

fn check_private(folder: &Path) -> Result<()> {
    let fault = match fs::symlink_metadata(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(Error::unreachable(folder, &error)),
        Ok(found) if found.is_symlink() => "is a symbolic link",
        Ok(found) if !found.is_dir() => "is not a folder",
        Ok(found) if found.uid() != rustix::process::geteuid().as_raw() => {
            "is owned by another user"
        }
        Ok(found) if found.mode() & 0o022 != 0 => "can be written by other users",
        Ok(_) => return Ok(()),
    };
    let error = Error::new(
        Code::WorkspaceUnreachable,
        format!("the runtime folder {} {fault}", folder.display()),
    );
    Err(error
        .resolve("Remove it, or set KEYWARD_RUNTIME_DIR to a folder of your own with mode 0700."))
}

/// A workspace of another machine, written `HOST:NAME`. With no name it is the latest there.
#[derive(Clone, Default)]
pub struct Address {
    pub host: String,
    pub workspace: String,
}

impl Address {
    pub fn parse(name: &str) -> Option<Self> {
        let (host, workspace) = name.split_once(':')?;
        Some(Self {
            host: host.to_owned(),
            workspace: workspace.to_owned(),
        })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.host, self.workspace)
    }
}

/// One workspace's folder of sockets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Home {
    pub name: String,
    #[serde(with = "as_bytes")]
    pub folder: PathBuf,
}

impl Home {
    pub fn named(name: &str) -> Result<Self> {
        if !is_name(name) {
            let message = format!(
                "`{}` cannot name a workspace",
                text::visible(text::head(name, 80))
            );
            let rule: String = match Address::parse(name) {
    Some(_) => "Only `attach` and `:workspace` take HOST:NAME. Run other commands on that host, as by ssh.".into(),
    None => format!("Use 1 to {MAX_NAME} letters, digits, `.`, `_` or `-`, and start with neither `.` nor `-`."),
};
            return Err(Error::new(Code::InvalidRequest, message).resolve(rule));
        }
        let home = Self {
            name: name.to_owned(),
            folder: runtime_folder()?.join(name),
        };
        if home.control_socket().as_os_str().len() > MAX_SOCKET_PATH {
            let path = home.control_socket();
            let message = format!(
                "the socket path {} is too long (over {MAX_SOCKET_PATH} bytes)",
                path.display()
            );
            let error = Error::new(Code::WorkspaceUnreachable, message);
            return Err(
                error.resolve("Use a shorter workspace name or a shorter KEYWARD_RUNTIME_DIR.")
            );
        }
        Ok(home)
    }

    /// The same workspace under the name that it has now, if this is a former one.
    pub fn current(&self) -> Self {
        let target: PathBuf = fs::read_link(&self.folder).unwrap_or_default();
        match target.to_str().filter(|name| is_name(name)) {
            Some(name) => Self {
                name: name.to_owned(),
                folder: self.folder.with_file_name(name),
            },
            None => self.clone(),
        }
    }

    /// The links that lead to it from the names that it has had.
    pub fn former_names(&self) -> Vec<Self> {
        let mut homes: Vec<Self> = Self::entries().unwrap_or_default();
        homes.retain(|home| home != self && home.current() == *self);
        homes
    }

    /// The workspace that has a socket at this path, under its current name.
    pub fn around(socket: &Path) -> Option<Self> {
        let folder = socket.parent()?;
        let home = Self {
            name: folder.file_name()?.to_string_lossy().into_owned(),
            folder: folder.to_owned(),
        };
        Some(home.current())
    }

    /// Like `around`, but only for an `agent.sock` in this process's runtime folder.
    pub fn with_agent_socket(socket: &Path) -> Option<Self> {
        let home: Self = Self::named(socket.parent()?.file_name()?.to_str()?).ok()?;
        (home.agent_socket() == socket).then(|| home.current())
    }

    /// Every workspace that has a folder, running or not, in order of name.
    pub fn all() -> Result<Vec<Self>> {
        let mut homes: Vec<Self> = Self::entries()?;
        homes.retain(|home| !home.folder.is_symlink());
        Ok(homes)
    }

    fn entries() -> Result<Vec<Self>> {
        let runtime = runtime_folder()?;
        let entries = match fs::read_dir(&runtime) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|error| Error::unreachable(&runtime, &error))?,
        };
        let home = |entry: fs::DirEntry| {
            Some(Self {
                name: entry.file_name().into_string().ok()?,
                folder: entry.path(),
            })
        };
        let mut homes: Vec<Self> = entries.flatten().filter_map(home).collect();
        homes.retain(|home| !home.name.starts_with('.'));
        homes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(homes)
    }

    /// Makes the folder, and the runtime folder above it, with mode 0700.
    pub fn create(&self) -> Result<()> {
        for folder in [self.folder.parent().unwrap_or(&self.folder), &self.folder] {
            create_private(folder).map_err(|error| Error::unreachable(folder, &error))?;
            check_private(folder)?;
            rustix::fs::chmod(folder, rustix::fs::Mode::RWXU)
                .map_err(|error| Error::unreachable(folder, &error.into()))?;
        }
        Ok(())
    }

    pub fn agent_socket(&self) -> PathBuf {
        self.folder.join("agent.sock")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.folder.join("control.sock")
    }
}

pub fn is_name(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name.chars().all(fits_name)
}

fn fits_name(c: char) -> bool {
    c.is_alphanumeric() || "._-".contains(c)
}

/// A workspace name that stands for any text.
pub fn name_for(words: &str) -> String {
    let plain: String = words
        .chars()
        .map(|c| if fits_name(c) { c } else { '-' })
        .collect();
    let start: &str = text::head(plain.trim_start_matches(['.', '-']), 24);
    let hash = text::lasting_hash(words.as_bytes()) as u32;
    format!("{start}_{hash:08x}")
}

/// A workspace name made from a folder's.
pub fn name_after(folder: &Path) -> String {
    let name: String = folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .filter(|&c| fits_name(c))
        .collect();
    Some(text::head(name.trim_start_matches(['.', '-']), 16))
        .filter(|name| !name.is_empty())
        .unwrap_or("main")
        .to_owned()
}

/// Stores a path that need not be UTF-8, for `#[serde(with)]`.
pub mod as_bytes {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;
    use std::path::{Path, PathBuf};

    pub fn serialize<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_encoded_bytes())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<PathBuf, D::Error> {
        Ok(OsString::from_vec(serde_bytes::deserialize(deserializer)?).into())
    }
}
