//! tmux's `-L` and `-S` name a server of its own, whose sessions a script may list and kill at
//! will. Here those are workspaces called `SERVER.SESSION`, which no other server sees.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::paths::{self, Home};
use crate::stand_in::line::Flags;
use crate::stand_in::{Result, surroundings};

pub struct Server {
    /// Empty for the default, which has the person's workspaces.
    name: String,
}

impl Server {
    pub fn called(name: &str) -> Self {
        Self {
            name: name.to_owned(),
        }
    }

    /// `None` if the flags leave it to be that of the caller's workspace.
    pub fn named_in(flags: &Flags) -> Option<Self> {
        let name = match (flags.value('S').map(Path::new), flags.value('L')) {
            (Some(socket), _) if surroundings::home_at(socket).is_some() => return None,
            (Some(socket), _) => name_for(socket),
            (None, Some("default")) => String::new(),
            (None, name) => name?.replace('.', "_"),
        };
        Some(Self { name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_default(&self) -> bool {
        self.name.is_empty()
    }

    /// What its workspaces' names start with.
    pub fn prefix(&self) -> String {
        if self.is_default() {
            String::new()
        } else {
            format!("{}.", self.name)
        }
    }

    pub fn home_of(&self, session: &str) -> Result<Home> {
        Home::named(&(self.prefix() + session)).map_err(|error| error.to_string())
    }

    pub fn not_running(&self) -> String {
        let name = if self.is_default() {
            "default"
        } else {
            &self.name
        };
        format!("no server running on {name}")
    }
}

/// The file's name, and a hash that tells it from others of that name.
fn name_for(socket: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    std::path::absolute(socket)
        .unwrap_or_default()
        .hash(&mut hasher);
    let name = paths::name_after(&socket.with_extension("")).replace('.', "_");
    format!("{name}-{:04x}", hasher.finish() as u16)
}
