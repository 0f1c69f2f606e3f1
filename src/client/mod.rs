//! The other end of both sockets: windows, agents' connections, and the MCP server.

pub mod agent;
pub mod attach;
pub mod control;
pub mod describe;
pub mod far_end;
pub mod mcp;
mod socket;
mod travel;
