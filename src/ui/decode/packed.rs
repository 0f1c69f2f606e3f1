//! The input that a window takes from one workspace to the next.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Awaited, Decoder, Received};

#[derive(Default, Serialize, Deserialize)]
pub struct PackedInput {
    typed: Vec<Received>,
    /// The start of one more input.
    unfinished: Vec<u8>,
    awaited: Awaited,
}

impl PackedInput {
    /// Clicks stay behind, since they were aimed at what the window leaves.
    pub fn pack<'a>(
        received: impl IntoIterator<Item = &'a Received>,
        decoder: &Decoder,
    ) -> serde_json::Value {
        let is_typed =
            |input: &&Received| crate::ui::is_use(input) && !matches!(input, Received::Mouse(_));
        serde_json::json!(Self {
            typed: received.into_iter().filter(is_typed).cloned().collect(),
            unfinished: decoder.unfinished(),
            awaited: decoder.awaited,
        })
    }

    /// Brings a new decoder to where the old one was, and gives what was typed.
    pub fn unpack(packed: &serde_json::Value, decoder: &mut Decoder) -> Vec<Received> {
        let mut input: Self = Self::deserialize(packed).unwrap_or_default();
        decoder.awaited = input.awaited;
        decoder.feed(&input.unfinished, Instant::now(), &mut input.typed);
        input.typed
    }
}
