//! Watches what the person types for a far window. The keys that come back and that detach are acted on
//! here, so that they work whatever the host and its link do.

use std::time::Instant;

use crate::keys::{Key, KeyCode};
use crate::ui::{self, Decoder, Keymap, PackedInput, Received};

const BACK: &str = "workspace last";
const DETACH: &str = "detach";

pub(super) enum Leave {
    /// With what was typed after the command.
    Back(serde_json::Value),
    Detach,
}

pub(super) struct Keys {
    keymap: Keymap,
    decoder: Decoder,
    is_pasting: bool,
    is_after_prefix: bool,
}

/// One read of the tty, up to any command to leave.
#[derive(Default)]
pub(super) struct Typed {
    pub bytes: Vec<u8>,
    /// The keys and pastes among them.
    pub uses: Vec<Received>,
    pub leave: Option<Leave>,
}

impl Keys {
    pub fn new(keymap: Keymap) -> Self {
        Self {
            keymap,
            decoder: Decoder::default(),
            is_pasting: false,
            is_after_prefix: false,
        }
    }

    pub fn hint(&self) -> String {
        format!("{} goes back", self.keymap.keys_for(BACK))
    }

    pub fn note_probe(&mut self) {
        self.decoder.awaited().add_probe();
    }

    pub fn read(&mut self, mut rest: &[u8], now: Instant) -> Typed {
        let (mut typed, mut inputs) = (Typed::default(), Vec::new());
        if self
            .decoder
            .deadline()
            .is_some_and(|deadline| deadline <= now)
        {
            self.decoder.expire(&mut inputs);
        }
        while !rest.is_empty() {
            // No piece has more than one key's end, and a paste ends with a tilde.
            let last = rest
                .iter()
                .position(|&byte| byte == b'~' || !self.is_pasting);
            let piece: &[u8] = rest
                .split_off(..last.map_or(rest.len(), |last| last + 1))
                .unwrap_or_default();
            self.decoder.feed(piece, now, &mut inputs);
            for input in inputs.drain(..).filter(ui::is_use) {
                if let Some(command) = self.command_for(&input) {
                    let mut later: Vec<Received> = Vec::new();
                    self.decoder.feed(rest, now, &mut later);
                    typed.leave = Some(self.leave(command, &later));
                    return typed;
                }
                typed.uses.push(input);
            }
            typed.bytes.extend(piece);
        }
        typed
    }

    fn command_for(&mut self, input: &Received) -> Option<&'static str> {
        self.is_pasting = *input == Received::PasteBegan;
        let key: Option<Key> = key_of(input);
        let was_after_prefix: bool = self.is_after_prefix;
        self.is_after_prefix = !was_after_prefix && key == Some(self.keymap.prefix());
        let binding = self.keymap.find(key.filter(|_| was_after_prefix)?)?;
        [BACK, DETACH]
            .into_iter()
            .find(|command| *command == binding.command)
    }

    fn leave(&self, command: &str, later: &[Received]) -> Leave {
        match command {
            BACK => Leave::Back(PackedInput::pack(later, &self.decoder)),
            _ => Leave::Detach,
        }
    }

    /// Looks at what the window brings, and takes out any command to leave with all that follows it.
    pub fn read_packed(&mut self, packed: &mut serde_json::Value) -> Option<Leave> {
        let inputs: Vec<Received> = PackedInput::unpack(packed, &mut self.decoder);
        let (at, command) = inputs
            .iter()
            .enumerate()
            .find_map(|(at, input)| Some((at, self.command_for(input)?)))?;
        *packed = PackedInput::pack(&inputs[..at], &Decoder::default());
        Some(self.leave(command, &inputs[at + 1..]))
    }
}

fn key_of(input: &Received) -> Option<Key> {
    match input {
        Received::Key(event) => Some(event.meaning()),
        _ => None,
    }
}

pub(super) fn is_interrupt(input: &Received) -> bool {
    key_of(input) == Some(Key::ctrl('c'))
}

/// As a program that reads a line expects it.
pub(super) fn plain_bytes(input: &Received) -> Vec<u8> {
    match (input, key_of(input)) {
        (Received::Paste(text), _) => text.clone(),
        (_, Some(key)) if key.code == KeyCode::Enter => b"\r".into(),
        (_, Some(key)) if key.code == KeyCode::Backspace => b"\x7f".into(),
        (_, Some(key)) if key == Key::ctrl('u') => b"\x15".into(),
        (_, key) => String::from_iter(key.and_then(|key| key.printable())).into(),
    }
}
