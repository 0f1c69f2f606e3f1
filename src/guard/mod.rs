//! The rules that stand between an agent and a terminal. Nothing here does I/O or reads a clock:
//! events and a time go in, and decisions come out. Start with `arbiter`.

mod arbiter;
mod draft;
mod grants;
mod input;
#[cfg(test)]
mod promise;
mod queue;
mod reads;
mod snapshot;

pub use arbiter::{Arbiter, Disturbance, Hold, Released, Route, Ticket, Verdict};
pub use draft::{Author, Draft, LineState, Stroke};
pub use grants::{Grantee, Grants, Ownership};
pub use input::{Input, OneLine};
pub use queue::{PATIENCE, Queue, Turn};
pub use reads::Reads;
pub use snapshot::{Snapshot, Stamp, Waiting, is_relay};
