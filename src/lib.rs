//! keyward: a terminal multiplexer that AI agents can read and type into, with a guarded Enter.
//!
//! The modules are public for keyward's own tests, benchmarks and fuzz targets. The stable
//! interfaces are the command line, the socket protocol and MCP; see `docs/reference/architecture.md`.

#![deny(unsafe_code)]

pub mod age;
pub mod agents;
pub mod attention;
pub mod cli;
pub mod client;
pub mod config;
pub mod control;
pub mod daemon;
pub mod environment;
pub mod geometry;
pub mod git;
pub mod guard;
pub mod hosts;
pub mod installed;
pub mod keys;
pub mod links;
pub mod mask;
pub mod mouse;
pub mod paths;
pub mod per_agent;
pub mod persist;
pub mod program_folder;
pub mod protocol;
pub mod server;
pub mod shell;
pub mod stand_in;
pub mod starter;
#[allow(unsafe_code)]
pub mod sys;
pub mod term;
pub mod terminals;
pub mod text;
pub mod ui;
pub mod waiting;
pub mod windows;
pub mod workspace;
pub mod worktrees;
