//! What the person is told of each pane: its labels, and its entry on the board that all
//! workspaces share.

mod labels;
mod notifier;
mod summary;

use std::rc::Rc;
use std::time::{Duration, Instant};

pub use labels::panes;
pub use notifier::Notifier;
pub use summary::{Surveyed, preview, summary};

use crate::links::Message;
use crate::protocol::board::Summary;

/// However fast things change, the other workspaces hear of it no more often than this.
const INTERVAL: Duration = Duration::from_millis(25);

/// This workspace's summary as the others last heard it, and when it is to be made again.
#[derive(Default)]
pub struct Published {
    summary: Rc<Summary>,
    made: Option<Instant>,
    due: Option<Instant>,
}

impl Published {
    /// Something may have changed.
    pub fn plan(&mut self, now: Instant) {
        self.due
            .get_or_insert(self.made.map_or(now, |made| made + INTERVAL));
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.due
    }

    /// Says whether the new summary differs.
    pub fn replace(&mut self, summary: Summary, now: Instant) -> bool {
        (self.made, self.due) = (Some(now), None);
        std::mem::replace(&mut self.summary, Rc::new(summary)) != self.summary
    }

    pub fn summary(&self) -> Rc<Summary> {
        self.summary.clone()
    }

    pub fn message(&self) -> Message {
        Message::Summary(Summary::clone(&self.summary))
    }
}
