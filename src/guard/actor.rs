//! Who does something in a workspace.

use super::WindowId;
use crate::protocol::{AgentId, TerminalId};
use crate::sys::Tty;

/// Shows that input was read from a window. A terminal takes the person's keys only with one.
#[derive(Clone, Copy, Debug)]
pub struct Person {
    window: WindowId,
}

impl Person {
    /// It takes the window's tty to make one, and only the window has that.
    pub fn at(window: WindowId, _: &Tty) -> Self {
        Self { window }
    }

    #[cfg(test)]
    pub fn imagined(window: WindowId) -> Self {
        Self { window }
    }

    pub fn window(self) -> WindowId {
        self.window
    }
}

/// How the person gave a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Typed,
    /// By a configured key, a paste or the mouse.
    Indirect,
    /// By a key that needs no prefix.
    DirectKey,
}

/// An agent or a script, and where the kernel says that its connection comes from.
#[derive(Clone, Debug)]
pub struct Caller {
    pub agent: AgentId,
    /// The terminal that it runs in.
    pub runs_in: Option<TerminalId>,
}

#[derive(Clone, Debug)]
pub enum Actor {
    Person(Person, Manner),
    /// `keyward do`, or the stand-in for tmux.
    Script(Caller),
    Agent(Caller),
    /// keyward itself, as it brings back a saved workspace.
    Restore,
}
