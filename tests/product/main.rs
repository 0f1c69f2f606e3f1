//! The real binary, on real PTYs, with real programs. There is a file for each area.

mod access;
mod accidents;
mod audit;
mod command_line;
mod config;
mod copying;
mod dialogs;
mod docs;
mod faults;
mod harness;
mod holds;
mod input_states;
mod lifecycle;
mod limits;
mod masking;
mod mcp;
mod owned;
mod panes;
mod relays;
mod running;
mod shells;
mod sight;
mod soak;
mod supervision;
mod terminal;
