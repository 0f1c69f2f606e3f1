//! tmux's `-L` and `-S` name a server of its own, whose sessions a script may list and kill at
//! will. Here those are workspaces called `SERVER.SESSION`, which no other server sees.

use std::path::Path;

use crate::paths::{self, Home};
use crate::stand_in::line::Flags;
use crate::stand_in::{Result, surroundings};
use crate::text;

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

    /// The workspace of a session's name. Where no workspace can have that name, or a renamed one
    /// still answers to it, one is made up.
    pub fn home_of(&self, session: &str) -> Result<Home> {
        let named =
            |name: &str| Home::named(&(self.prefix() + name)).map_err(|error| error.to_string());
        let mut name: String = session.to_owned();
        let mut home: Result<Home> = named(&name).or_else(|_| named(&paths::name_for(&name)));
        while home.as_ref().is_ok_and(|home| home.current() != *home) {
            name.push(' ');
            home = named(&paths::name_for(&name));
        }
        home
    }

    /// What `Identity` is to have for a session of this name in this workspace.
    pub fn session_name(&self, session: &str, home: &Home) -> Option<String> {
        (home.name != self.prefix() + session).then(|| session.to_owned())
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
    let path = std::path::absolute(socket).unwrap_or_default();
    let hash = text::lasting_hash(path.as_os_str().as_encoded_bytes()) as u16;
    let name = paths::name_after(&socket.with_extension("")).replace('.', "_");
    format!("{name}-{hash:04x}")
}
