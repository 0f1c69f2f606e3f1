//! The plain types that cross a socket or reach the audit log.
//! The schema, the command line and the MCP tools all derive from these.

pub mod audit;
pub mod board;
pub mod control;
mod error;
mod methods;
mod names;
pub mod outline;
pub mod params;
pub mod results;
pub mod rpc;
pub mod status;

pub use error::{Code, Error, Result};
pub use methods::{Effect, METHODS, Method, Reply, Request, schema};
pub(crate) use names::as_string;
pub use names::{
    AgentId, AgentName, Grant, HoldKind, InputState, Origin, Reason, Signal, TerminalId,
};

pub const VERSION: u32 = 1;

pub const MAX_TERMINALS: usize = 256;
pub const MAX_CONNECTIONS: usize = 256;
pub const MAX_IN_FLIGHT: usize = 64;
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_OWNED: usize = 8;
pub const DEFAULT_READ_BYTES: usize = 32 << 10;
pub const MAX_READ_BYTES: usize = 1 << 20;

/// A value's name on the wire, such as `agent_input`.
pub fn wire_name(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value)
        .unwrap_or_default()
        .trim_matches('"')
        .to_owned()
}
