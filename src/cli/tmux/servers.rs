//! Which workspaces a call can see. tmux's `-L` and `-S` name a server of its own, whose sessions
//! a script may list and kill at will. Here those are the workspaces called `SERVER.SESSION`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::paths::{self, Home};
use crate::tmux::line::Flags;
use crate::tmux::{Result, surroundings};

pub struct Server {
    /// What its workspaces' names start with. Empty for the default server, which has them all.
    prefix: String,
}

impl Server {
    pub fn named_in(flags: &Flags) -> Self {
        let prefix = match (flags.value('S').map(Path::new), flags.value('L')) {
            (Some(socket), _) if surroundings::home_at(socket).is_some() => String::new(),
            (Some(socket), _) => prefix_for(socket),
            (None, None | Some("default")) => String::new(),
            (None, Some(name)) => format!("{}.", name.replace('.', "_")),
        };
        Self { prefix }
    }

    pub fn is_default(&self) -> bool {
        self.prefix.is_empty()
    }

    pub fn home_of(&self, session: &str) -> Result<Home> {
        Home::named(&format!("{}{session}", self.prefix)).map_err(|error| error.in_full())
    }

    /// `None` if the workspace is not this server's.
    pub fn session_name<'a>(&self, home: &'a Home) -> Option<&'a str> {
        home.name.strip_prefix(&self.prefix)
    }

    pub fn not_running(&self) -> String {
        let name = self.prefix.strip_suffix('.').unwrap_or("default");
        format!("no server running on {name}")
    }
}

/// The file's name, and a hash that tells it from others of that name.
fn prefix_for(socket: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    std::path::absolute(socket)
        .unwrap_or_default()
        .hash(&mut hasher);
    let name = paths::name_after(&socket.with_extension("")).replace('.', "_");
    format!("{name}-{:04x}.", hasher.finish() as u16)
}
