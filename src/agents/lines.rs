//! Splits a connection's bytes into lines, and never keeps more than one request's worth.

use std::io::ErrorKind;

use tokio::net::UnixStream;

use serde::{Deserialize, Serialize};

use crate::protocol::{Code, Error, MAX_REQUEST_BYTES, Result};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lines {
    #[serde(with = "serde_bytes")]
    buffer: Vec<u8>,
    start: usize,
    /// No line break lies before this.
    searched: usize,
    /// The rest of a line that was too long is being thrown away.
    skipping: bool,
}

impl Lines {
    pub fn take(&mut self) -> Option<Result<&[u8]>> {
        loop {
            let end =
                memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
            let line = self.start..end.unwrap_or(self.buffer.len());
            self.searched = end.map_or(line.end, |end| end + 1);
            let too_long = !self.skipping && line.len() > MAX_REQUEST_BYTES;
            let skipped = self.skipping || too_long;
            self.skipping = skipped && end.is_none();
            if skipped || end.is_some() {
                self.start = self.searched;
            }
            if too_long {
                return Some(Err(Error::new(
                    Code::LimitExceeded,
                    format!("a request may be at most {MAX_REQUEST_BYTES} bytes"),
                )));
            }
            end?;
            if !skipped && !self.buffer[line.clone()].trim_ascii().is_empty() {
                return Some(Ok(&self.buffer[line]));
            }
        }
    }

    /// Reads once. Says whether the client is still there.
    pub fn fill(&mut self, socket: &UnixStream) -> bool {
        self.buffer.drain(..self.start);
        self.searched -= std::mem::take(&mut self.start);
        self.buffer.shrink_to(self.buffer.len().max(4096) * 2);
        self.buffer.reserve(4096);
        socket.try_read_buf(&mut self.buffer).map_or_else(
            |error| error.kind() == ErrorKind::WouldBlock,
            |count| count > 0,
        )
    }

    pub fn has_more(&self) -> bool {
        self.searched < self.buffer.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_cut_anywhere_come_whole_and_a_long_one_costs_only_itself() {
        let stream = format!("a\n\r\n{}\nb\nhalf", "x".repeat(MAX_REQUEST_BYTES * 3));
        for size in [1000, 4096, stream.len()] {
            let (mut lines, mut seen) = (Lines::default(), Vec::new());
            for chunk in stream.as_bytes().chunks(size) {
                lines.buffer.extend(chunk);
                while let Some(line) = lines.take() {
                    seen.push(line.map(<[u8]>::to_vec).ok());
                }
            }
            assert_eq!(seen, [Some(b"a".to_vec()), None, Some(b"b".to_vec())]);
        }
    }
}
