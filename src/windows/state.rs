//! The windows as a restart carries them. Each comes back as from another workspace, to where it was.

use serde::{Deserialize, Serialize};

use super::Windows;
use crate::protocol::control::{CarriedState, Depth, LineModes};
use crate::sys::{Descriptor, Pid};
use crate::terminals::Detail;
use crate::workspace::Viewpoint;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowsState {
    /// The one that was used last is last.
    pub all: Vec<WindowState>,
    pub left_at: Viewpoint,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowState {
    pub tty: Descriptor,
    pub line_modes: LineModes,
    pub client: Client,
    pub has_focus: bool,
    pub viewpoint: Viewpoint,
    pub carried: CarriedState,
    /// Its keys were going to a prompt, a panel or copy mode, none of which comes back.
    pub was_mid_command: bool,
}

/// What a window's client has said of itself.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Client {
    pub socket: Descriptor,
    pub pid: Pid,
    /// It runs inside a keyward terminal, so it is not the person's.
    pub is_nested: bool,
    pub depth: Depth,
    pub no_color: bool,
}

impl Windows {
    pub fn state(&self, detail: Detail) -> WindowsState {
        WindowsState {
            all: self.all.iter().map(|window| window.state(detail)).collect(),
            left_at: self.left_at.clone(),
        }
    }

    pub fn set_left_at(&mut self, viewpoint: Viewpoint) {
        self.left_at = viewpoint;
    }
}
