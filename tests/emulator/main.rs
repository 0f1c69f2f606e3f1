//! The emulator against outside references: recordings of real programs, and Alacritty's emulator.

mod differential;
mod recordings;
