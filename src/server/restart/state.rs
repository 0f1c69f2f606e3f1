//! The state that one server hands to the next. It is a stored format, which later releases must read:
//! a line with its version, and then MessagePack with the names of fields.
//!
//! Every type in it is part of that format. A field may be added, with `#[serde(default)]`. Anything
//! else takes a new `VERSION`, and a way to read the old. Each type refuses fields that it does not
//! know, so that an older binary cannot take a newer state and lose some of it.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::agents::AgentsState;
use crate::attention::Notifier;
use crate::config::ConfigState;
use crate::daemon::Enclosure;
use crate::guard::GuardState;
use crate::installed::Build;
use crate::persist::{Offers, Sightings};
use crate::protocol::TerminalId;
use crate::server::Server;
use crate::server::claim::ClaimState;
use crate::stand_in::pipes::PipeState;
use crate::starter::Starter;
use crate::sys::{self, Descriptor, Manner};
use crate::terminals::{Detail, LauncherState, TerminalsState};
use crate::windows::WindowsState;
use crate::workspace::Workspace;

const OPENING: &str = "keyward state ";
const VERSION: &str = "1";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub manner: Manner,
    pub claim: ClaimState,
    pub config: ConfigState,
    #[serde(with = "crate::paths::as_bytes")]
    pub folder: PathBuf,
    pub enclosure: Option<Enclosure>,
    pub starter: Option<Starter>,
    pub created_at: jiff::Timestamp,
    pub last_used: jiff::Timestamp,
    /// The binary that the person knows of as installed.
    pub known_build: Option<Build>,
    pub crashes: Vec<jiff::Timestamp>,
    pub guard: GuardState,
    pub workspace: Workspace,
    pub terminals: TerminalsState,
    pub launcher: LauncherState,
    pub windows: WindowsState,
    pub callers: Vec<Caller>,
    pub sightings: Sightings,
    pub offers: Offers,
    /// A crash loses it.
    pub passing: Option<Passing>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Passing {
    pub agents: AgentsState,
    pub pipes: Vec<PipeState>,
    pub notifier: Notifier,
    pub clipboard: String,
}

/// Someone on `control.sock` who waits for an answer.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caller {
    pub socket: Descriptor,
    pub awaits: Awaited,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Awaited {
    Popup(TerminalId),
    Restart,
}

impl State {
    pub(in crate::server) fn of(server: &Server, detail: Detail) -> Self {
        let is_whole: bool = detail == Detail::Whole;
        Self {
            manner: Manner::of_this_process(),
            claim: server.claim.state(),
            config: server.config.state(),
            folder: server.folder.clone(),
            enclosure: server.enclosure,
            starter: server.starter.clone(),
            created_at: server.created_at,
            last_used: server.last_used,
            known_build: server.handover.known_build,
            crashes: server.handover.crashes.clone(),
            guard: if is_whole {
                server.guard.state()
            } else {
                server.guard.state_for_crash()
            },
            workspace: server.workspace.clone(),
            terminals: server.terminals.state(detail),
            launcher: server.launcher.state(),
            windows: server.windows.state(detail),
            callers: server.handover.callers.clone(),
            sightings: server.saver.sightings().clone(),
            offers: server.offers.clone(),
            passing: is_whole.then(|| Passing {
                agents: server.agents.state_for_restart(),
                pipes: server.pipes.state(),
                notifier: server.notifier.clone(),
                clipboard: server.clipboard.text().to_owned(),
            }),
        }
    }

    /// It has private screens, so the file is one with no name.
    pub fn write(&self) -> io::Result<File> {
        let mut out = BufWriter::with_capacity(64 << 10, sys::unnamed_file()?);
        writeln!(out, "{OPENING}{VERSION}")?;
        rmp_serde::encode::write_named(&mut out, self).map_err(io::Error::other)?;
        let mut file: File = out.into_inner()?;
        file.rewind()?;
        Ok(file)
    }

    pub fn read(mut file: impl Read) -> Result<Self, String> {
        let mut bytes: Vec<u8> = Vec::new();
        file.read_to_end(&mut bytes)
            .map_err(|error| error.to_string())?;
        let known: Option<&[u8]> = bytes.strip_prefix(format!("{OPENING}{VERSION}\n").as_bytes());
        rmp_serde::from_slice(known.ok_or("the state is of a later version")?)
            .map_err(|error| error.to_string())
    }
}
