//! What each command can do, which is all that the guard knows of it.

use super::{Command, PaneChoice};
use crate::guard::{Act, Effect, Extent};
use crate::protocol::TerminalId;

impl Act for Command {
    /// There is no catch-all here, so that a new command cannot be forgotten.
    fn effects(&self) -> Vec<Effect> {
        use Effect::*;
        match self {
            Self::NewTab { pane, .. } | Self::Split { pane, .. } if pane.background => vec![Start],
            Self::NewTab { .. } | Self::Split { .. } => vec![Start, TakeKeyboard],
            Self::Worktree(new) if new.background => vec![Start],
            Self::Worktree(_) => vec![Start, TakeKeyboard],
            Self::CloseWorktree(_) => vec![End(Extent::Tab), Start],
            Self::Popup { .. } => vec![Start, TakeKeyboard, Displace(Extent::Tab)],
            Self::Respawn(_) => vec![End(Extent::Pane), Start],
            Self::ClosePane(_) => vec![End(Extent::Pane)],
            Self::CloseTab(_) => vec![End(Extent::Tab)],
            Self::Quit(_) => vec![End(Extent::Workspace)],
            Self::CloseOwned { agent, .. } => vec![End(Extent::OwnedBy(agent.clone()))],

            Self::Focus {
                background: true, ..
            }
            | Self::Zoom => vec![Displace(Extent::Tab)],
            Self::BreakPane { background: true }
            | Self::JoinPane {
                background: true, ..
            } => {
                vec![Displace(Extent::Pane)]
            }
            Self::Focus { .. }
            | Self::BreakPane { .. }
            | Self::JoinPane { .. }
            | Self::Tab { .. }
            | Self::GoToHold
            | Self::CopyMode { .. }
            | Self::Numbers
            | Self::Help
            | Self::Detach => vec![TakeKeyboard],
            Self::Workspace { .. } => vec![Leave, TakeKeyboard],
            Self::Pick
            | Self::Resume
            | Self::NextAttention
            | Self::QuickSelect
            | Self::Prompt
            | Self::Agents => {
                vec![Prompt]
            }

            Self::RenameTab { name } | Self::RenamePane { name } if name.is_empty() => vec![Prompt],

            Self::Paste | Self::SendPrefix | Self::EnterOffers(_) => vec![Type],
            Self::CopyOutput => vec![Read],
            Self::EditHistory => vec![Read, Start, TakeKeyboard, Displace(Extent::Tab)],

            Self::Grant { .. }
            | Self::Hold { .. }
            | Self::SendNow
            | Self::Unmask
            | Self::HandBack => {
                vec![Widen]
            }
            Self::Private => vec![TogglePrivacy],
            Self::Confirm => vec![ToggleConfirm],

            // It drops the holds and can take no name that leads elsewhere, so no hold can pass for
            // another workspace's.
            Self::RenameWorkspace { .. } => vec![Arrange],

            Self::Pipe(_) => vec![AsStarter],
            Self::KeepPane { .. }
            | Self::SetLayout(_)
            | Self::SizeTab(_)
            | Self::Set(_)
            | Self::Unset(..)
            | Self::Sidebar
            | Self::Resize { .. }
            | Self::Swap { .. }
            | Self::MoveTab { .. }
            | Self::Layout { .. }
            | Self::RenameTab { .. }
            | Self::RenamePane { .. }
            | Self::ClearHistory
            | Self::Message { .. }
            | Self::Reload
            | Self::Restart
            | Self::Revoke { .. }
            | Self::Deny { .. }
            | Self::DropHolds
            | Self::Stop => vec![Arrange],
        }
    }

    fn other_terminal(&self) -> Option<TerminalId> {
        match *self {
            Self::JoinPane { id, .. }
            | Self::Focus {
                which: PaneChoice::Id(id),
                ..
            } => Some(id),
            _ => None,
        }
    }
}
