//! The gate for text. A terminal gives up its text, title, command lines and status only for a
//! `Disclosure`, which says what one audience may have of them.

use std::ffi::OsString;

use super::Guard;
use crate::mask;
use crate::protocol::outline::Tenure;
use crate::protocol::{AgentId, TerminalId};

#[derive(Clone, Copy, Debug)]
pub enum Audience<'a> {
    /// One of the person's, here or in another workspace.
    Window,
    /// A window that runs inside a keyward terminal, and so may be an agent's.
    NestedWindow,
    Agent(&'a AgentId),
    Script(&'a AgentId),
    /// Notifications, which other programs show and keep.
    Desktop,
    Log,
    /// A file, or anyone who could read one.
    Disk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    /// What a read gives, with its secrets masked.
    Masked,
    Unmasked,
    /// The program's output as it wrote it, too.
    Raw,
    /// The emulator itself, with what is concealed or was private.
    Everything,
}

/// Leave to take one terminal's text now. Only `disclose` gives one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disclosure {
    terminal: TerminalId,
    extent: Extent,
}

/// Text from a program that has yet to pass the gate.
pub struct Undisclosed(String);

impl From<String> for Undisclosed {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Undisclosed {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Disclosure {
    pub fn terminal(self) -> TerminalId {
        self.terminal
    }

    pub fn masks(self) -> bool {
        self.extent == Extent::Masked
    }

    pub fn is_raw(self) -> bool {
        self.extent == Extent::Raw
    }

    pub fn is_everything(self) -> bool {
        self.extent == Extent::Everything
    }

    /// Whole lines from the terminal, as the audience may have them.
    pub fn text(self, text: &str) -> String {
        if self.masks() {
            mask::apply(text)
        } else {
            text.to_owned()
        }
    }

    pub fn words(self, words: &[OsString]) -> Vec<OsString> {
        if self.masks() {
            mask::apply_to_words(words)
        } else {
            words.to_vec()
        }
    }

    pub fn open(self, text: &Undisclosed) -> String {
        self.text(&text.0)
    }

    /// Raw output cannot be masked, so it is for the terminal's owner alone.
    pub fn open_raw(self, output: &Undisclosed) -> Option<&str> {
        self.is_raw().then_some(&output.0)
    }
}

impl Guard {
    /// `None` if the audience may know no more than the terminal's id and state.
    pub fn disclose(&self, audience: Audience<'_>, id: TerminalId) -> Option<Disclosure> {
        let terminal = self.terminals.get(&id)?;
        let as_read = if terminal.unmasked {
            Extent::Unmasked
        } else {
            Extent::Masked
        };
        let extent = match audience {
            Audience::Window => Extent::Everything,
            Audience::NestedWindow if self.admits_nested_windows() => Extent::Everything,
            Audience::NestedWindow => return None,
            _ if terminal.private => return None,
            Audience::Agent(agent) | Audience::Script(agent) if !self.may_read(agent, id) => {
                return None;
            }
            Audience::Agent(agent) if self.has_started(agent, id) => Extent::Raw,
            Audience::Script(agent) if self.tenure(agent.origin) == Tenure::Callers => Extent::Raw,
            Audience::Agent(_) | Audience::Script(_) => as_read,
            Audience::Desktop | Audience::Log | Audience::Disk => Extent::Masked,
        };
        Some(Disclosure {
            terminal: id,
            extent,
        })
    }

    /// Once the person has had a window here, the workspace is theirs.
    pub fn admits_nested_windows(&self) -> bool {
        !self.holds.has_had_window()
    }
}
