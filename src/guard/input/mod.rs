//! The gate for an agent's input. Start with `arbiter`.

pub(super) mod arbiter;
pub(super) mod draft;
mod erasing;
mod events;
pub(super) mod evidence;
pub(super) mod holds;
pub(super) mod job;
pub(super) mod kernel_line;
pub(super) mod known;
pub(super) mod piece;
pub(super) mod queue;
pub(super) mod request;
mod run;
pub(super) mod sight;
pub(super) mod stroke;
pub(super) mod subject;
mod typing;
