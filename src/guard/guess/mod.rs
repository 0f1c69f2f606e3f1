//! All that reads the screen's text.

pub(super) mod echo;
pub(super) mod prompts;
pub(super) mod screen;
