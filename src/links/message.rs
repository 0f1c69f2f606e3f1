//! What passes between two workspaces, one to a line. Of a person's say over agents, a link carries
//! only their windows' sight of a hold, and what narrows.

use serde::{Deserialize, Serialize};

use crate::guard::{Drawn, WindowId};
use crate::protocol::TerminalId;
use crate::protocol::board::Summary;
use crate::ui::facts::{Asked, Hold, Preview};

#[derive(Clone, Serialize, Deserialize)]
pub enum Message {
    Summary(Summary),
    /// Asks for a `Summary`, whether or not it has changed.
    Describe,
    /// The config file is to be read again.
    Reload {
        is_from_script: bool,
    },
    /// Asks for a `Preview`.
    Peek(TerminalId),
    Preview(TerminalId, Preview),

    /// Whether the person has a window on the sender, or one on its way from there.
    Watching(bool),
    /// All of the sender's holds, for a workspace that is watching.
    Holds(Asked, Vec<Hold>),
    /// For the status bar, such as what became of one of them.
    Outcome(String),
    /// A window has been sent a frame with no more of the receiver's holds than these.
    Drew(WindowId, Vec<Drawn>),
    /// A window has answered for a frame with these, which was drawn from the `Holds` of that time.
    /// All that the person typed before the answer has been acted on.
    Confirmed(WindowId, Option<Asked>, Vec<Drawn>),
    DropHolds,
    Stop,
}

/// What becomes of a message while an earlier one of its kind is still unsent.
pub(super) enum Repeat {
    /// It tells of a state, and only the latest matters.
    Replaces,
    /// The earlier one does its work, and must stay ahead of any confirmation.
    IsNeedless,
    /// Each counts. They cease when the receiver stops sending its holds.
    Follows,
}

impl Message {
    /// Whether it is something for the person to see. Nothing else comes from another machine.
    pub fn is_for_person(&self) -> bool {
        matches!(
            self,
            Self::Summary(_) | Self::Preview(..) | Self::Holds(..) | Self::Outcome(_)
        )
    }

    /// Whether it is the person's doing, and says nothing of its sender. Nothing else goes to another machine.
    pub fn is_from_person(&self) -> bool {
        self.narrows() || matches!(self, Self::Describe | Self::Peek(_) | Self::Confirmed(..))
    }

    /// Whether it can only keep input out, and so counts however late it comes.
    pub fn narrows(&self) -> bool {
        matches!(self, Self::Drew(..) | Self::DropHolds | Self::Stop)
    }

    pub(super) fn repeat(&self) -> Repeat {
        match self {
            Self::DropHolds | Self::Stop => Repeat::IsNeedless,
            Self::Drew(..) | Self::Confirmed(..) => Repeat::Follows,
            _ => Repeat::Replaces,
        }
    }
}
