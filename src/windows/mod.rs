//! The attached windows: what the person types in them, and when they are drawn.

mod clipboard;
mod frames;
mod notices;
mod notifications;
mod probe;
mod state;
mod window;

use std::time::{Duration, Instant};

pub use clipboard::{Clipboard, Outlets};
pub use notices::{Notices, disarm};
pub use state::{Client, WindowsState};
pub use window::{Arrival, Window};

use crate::guard::WindowId;
use crate::protocol::TerminalId;

use crate::ui::Board;
use crate::workspace::{Viewpoint, Workspace};

/// Bounds the reading of a window that is in the middle of a paste.
const MAX_READS: usize = 64;
const READ_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Windows {
    /// The one that was used last is last.
    all: Vec<Window>,
    last_id: u64,
    /// Where the last window was when it left, and where the next one starts.
    left_at: Viewpoint,
    last_use: Option<Instant>,
    last_read: Option<Instant>,
    pace: frames::Pace,
    notices: Notices,
    board: Board,
    notified: notifications::Notified,
}

impl Windows {
    /// The new window looks at what the last one used does.
    pub fn attach(&mut self, arrival: Arrival<'_>) -> &mut Window {
        self.last_id += 1;
        let window = Window::new(WindowId(self.last_id), arrival, self.viewpoint().clone());
        self.all.push_mut(window)
    }

    pub fn detach(&mut self, id: WindowId) -> Option<Window> {
        let index = self.all.iter().position(|window| window.id() == id)?;
        let window = self.all.remove(index);
        self.left_at = window.view().viewpoint().clone();
        if self.all.is_empty() {
            self.board = Board::default();
        }
        self.redraw();
        Some(window)
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The one that was used last comes last.
    pub fn iter(&self) -> std::slice::Iter<'_, Window> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Window> {
        self.all.iter_mut()
    }

    pub fn get(&self, id: WindowId) -> Option<&Window> {
        self.all.iter().find(|window| window.id() == id)
    }

    pub fn get_mut(&mut self, id: WindowId) -> Option<&mut Window> {
        self.all.iter_mut().find(|window| window.id() == id)
    }

    /// Whether the windows run inside a keyward terminal. Such windows and the person's are never
    /// attached together.
    pub fn are_nested(&self) -> bool {
        self.all.iter().any(Window::is_nested)
    }

    /// Where the person is, or last was.
    pub fn viewpoint(&self) -> &Viewpoint {
        self.all
            .last()
            .map_or(&self.left_at, |window| window.view().viewpoint())
    }

    /// Takes a window to a terminal or, with none, the next that attaches. Says whether it has a
    /// pane.
    pub fn go_to(
        &mut self,
        window: Option<WindowId>,
        id: TerminalId,
        workspace: &mut Workspace,
    ) -> bool {
        match window.and_then(|window| self.get_mut(window)) {
            Some(window) => window.view_mut().go_to(id, workspace),
            None => self.left_at.go_to(id, workspace),
        }
    }

    /// Like `go_to`, but changes no window's tab.
    pub fn prefer(&mut self, window: Option<WindowId>, id: TerminalId, workspace: &mut Workspace) {
        match window.and_then(|window| self.get_mut(window)) {
            Some(window) => window.view_mut().prefer(id, workspace),
            None => self.left_at.prefer(id, workspace),
        }
    }

    /// Whether some window has the terminal's pane in view.
    pub fn show(&self, id: TerminalId, workspace: &Workspace) -> bool {
        self.all
            .iter()
            .any(|window| window.view().viewpoint().shows(id, workspace))
    }

    /// The terminals that have the keyboard's focus, in a window that has it too.
    pub fn focused(&self, workspace: &Workspace) -> Vec<TerminalId> {
        let focused = self.all.iter().filter(|window| window.has_focus());
        focused
            .filter_map(|window| window.view().viewpoint().focus(workspace))
            .collect()
    }

    /// Notes a key, a paste or a click.
    pub fn note_use(&mut self, id: WindowId, now: Instant) {
        self.last_use = Some(now);
        if let Some(index) = self.all.iter().position(|window| window.id() == id) {
            self.all[index..].rotate_left(1);
        }
        self.notices.dismiss_mistake(now);
    }

    /// The windows to read now without being told that they have input, which a busy loop is not.
    pub fn due_for_reading(&mut self, now: Instant) -> Vec<WindowId> {
        if self
            .last_read
            .is_some_and(|last| now < last + READ_INTERVAL)
        {
            return Vec::new();
        }
        self.last_read = Some(now);
        self.all.iter().map(Window::id).collect()
    }

    /// When the person last typed, pasted or clicked.
    pub fn last_use(&self) -> Option<Instant> {
        self.last_use
    }

    pub fn used_within(&self, time: Duration) -> bool {
        self.last_use.is_some_and(|last| last.elapsed() < time)
    }

    /// Reads every window dry, and acts on none of it. Says whether the person has done something
    /// that could yet turn out to concern `terminal`.
    pub fn have_input_for(&mut self, terminal: TerminalId, workspace: &Workspace) -> bool {
        let mut found = false;
        for window in &mut self.all {
            for _ in 0..MAX_READS {
                if window.read() == 0 {
                    break;
                }
            }
            found |= window.has_input_for(terminal, workspace);
        }
        found
    }

    pub fn notices(&mut self) -> &mut Notices {
        &mut self.notices
    }

    /// Sends a sequence of keyward's own making to every window.
    pub fn send(&mut self, sequence: &[u8]) {
        for window in &mut self.all {
            window.send_with_next_frame(sequence);
        }
        self.pace.is_due = true;
    }
}
