//! The unfinished line that the kernel holds in canonical mode, followed from the bytes written.

use serde::{Deserialize, Serialize};

use crate::protocol::{Code, Error, Result};

/// What the kernel keeps of one line.
const CAPACITY: usize = if cfg!(target_os = "linux") {
    4095
} else {
    1023
};

const ERASE: u8 = 0x7f;
const ERASE_WORD: u8 = 0x17;
/// Enter, and the interrupt, end-of-file, kill, suspend and quit characters.
const ENDINGS: [u8; 7] = [b'\r', b'\n', 0x03, 0x04, 0x15, 0x1a, 0x1c];
/// Ctrl-Q and Ctrl-S.
const FLOW_CONTROL: [u8; 2] = [0x11, 0x13];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::guard) struct KernelLine(Vec<u8>);

impl KernelLine {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Follows `bytes` into the line, given the usual editing characters.
    pub fn receive(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                ERASE => self.erase_character(),
                ERASE_WORD => self.erase_word(),
                _ if ENDINGS.contains(&byte) => self.clear(),
                _ if FLOW_CONTROL.contains(&byte) || self.0.len() == CAPACITY => {}
                _ => self.0.push(byte),
            }
        }
    }

    fn erase_character(&mut self) {
        let start = self.0.iter().rposition(|byte| byte & 0xc0 != 0x80);
        self.0.truncate(start.unwrap_or(0));
    }

    fn erase_word(&mut self) {
        let in_word =
            |byte: &mut u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
        while self.0.pop_if(|byte| !in_word(byte)).is_some() {}
        while self.0.pop_if(in_word).is_some() {}
    }

    /// Refuses text that the kernel would echo whole and then cut.
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        let used = self.0.len();
        if used + bytes <= CAPACITY {
            return Ok(());
        }
        let message = format!(
            "the kernel keeps {CAPACITY} bytes of this line; it has {used} and this is {bytes} more"
        );
        Err(Error::new(Code::TerminalLineTooLong, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_followed_through_editing() {
        let mut line = KernelLine::default();
        line.receive("old\x15rm -f é\x7fa b.c \x17".as_bytes());
        assert_eq!(line.0, b"rm -f a b.");
    }
}
