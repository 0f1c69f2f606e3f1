//! The front pass: splits output into text, controls and sequences. Runs of text and
//! simple CSI sequences are recognised here, and vte parses all else.

use memchr::{memchr, memmem};

use super::sequence::{Params, csi};
use super::{Term, cost, update};

/// The longest OSC or DCS string. It holds an OSC 52 copy of three megabytes.
const MAX_SEQUENCE: usize = 4 << 20;
/// After a string this long, the scanner is made afresh to free its buffers.
const LONG_STRING: usize = 4096;
const ESC: u8 = 0x1b;
/// Programs that see `TMUX` wrap output in `DCS tmux;` and ST, and double each ESC. A second ESC only
/// starts its sequence again, so it is enough to end the DCS after this much of its data.
const WRAPPER: (u8, &[u8]) = (b't', b"mux;");
/// The most text, or bytes of one sequence, that is handled before the cost is looked at again.
const MAX_STEP: usize = 512;

#[derive(Default)]
pub(super) struct Scanner {
    vte: vte::Parser,
    params: Params,
    /// What there is so far of the sequence that vte is in. With none, vte is known to be in its
    /// ground state.
    sequence: String,
    /// The DCS query being received: its intermediate byte and data.
    query: Option<(u8, Vec<u8>)>,
}

impl Scanner {
    /// The output that takes a new scanner to where this one is.
    pub fn open_sequence(&self) -> &str {
        &self.sequence
    }

    /// Carries out `text` until its cost reaches `budget`, and says how many bytes that was.
    pub fn scan(&mut self, term: &mut Term, text: &str, budget: usize) -> usize {
        let (mut at, mut spent) = (0, 0);
        // Where the open update is known to end.
        let mut update_end = 0;
        // Reads since the last scan are not this slice's work.
        term.screen.grid.take_cost();
        while at < text.len() {
            at += self.step(term, &text[at..]);
            if term.update_lacks_copy() && at > update_end {
                match memmem::find(&text.as_bytes()[at..], update::END) {
                    Some(distance) => update_end = at + distance,
                    None => term.copy_screen_for_update(),
                }
            }
            spent += term.screen.grid.take_cost();
            if at + spent >= budget {
                break;
            }
        }
        at
    }

    /// Carries out the control, sequence or run of text that `text` starts with, and gives its length.
    #[inline]
    fn step(&mut self, term: &mut Term, text: &str) -> usize {
        let bytes = text.as_bytes();
        match bytes[0] {
            _ if !self.sequence.is_empty() => self.step_vte(term, text),
            ESC => match self.params.read_simple(bytes) {
                Some(length) => {
                    let private: &[u8] = if bytes[2] == b'?' { b"?" } else { &[] };
                    term.csi(&self.params, private, bytes[length - 1], &bytes[..length]);
                    length
                }
                None => self.step_vte(term, text),
            },
            byte @ (..0x20 | 0x7f) => {
                term.control(byte);
                1
            }
            _ => {
                let most = bytes.len().min(term.screen.longest_run(MAX_STEP));
                let length = text.ceil_char_boundary(text_length(&bytes[..most]));
                term.screen.print(&text[..length]);
                length
            }
        }
    }

    /// Lets vte read to the end of its sequence. An ESC is only ever the first byte that it gets,
    /// so that each new sequence is noticed.
    fn step_vte(&mut self, term: &mut Term, text: &str) -> usize {
        let piece = &text.as_bytes()[..text.floor_char_boundary(MAX_STEP)];
        let mut piece = &piece[..memchr(ESC, &piece[1..]).map_or(piece.len(), |at| at + 1)];
        let too_long = self.sequence.len() > MAX_SEQUENCE;
        if too_long {
            match piece
                .iter()
                .position(|byte| matches!(*byte, 0x07 | 0x18 | 0x1a | ESC))
            {
                Some(0) => piece = &piece[..1],
                end => return end.unwrap_or(piece.len()),
            }
        }
        term.screen.grid.charge(cost::SEQUENCE);
        let mut sink = Sink {
            term,
            query: &mut self.query,
            too_long,
            ended: false,
        };
        // vte may end a string at a byte inside a character, whose rest is then dropped.
        let length = text.ceil_char_boundary(self.vte.advance_until_terminated(&mut sink, piece));
        if sink.ended || piece[0] == ESC {
            self.sequence.clear();
        }
        if !sink.ended {
            self.sequence.push_str(&text[..length]);
        } else if self.sequence.capacity() > LONG_STRING {
            *self = Self::default();
        }
        length
    }
}

/// The number of bytes before the first C0 control or DEL, found eight at a time.
#[inline]
fn text_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let below_space = word.wrapping_sub(ONES * 0x20);
        let delete = (word ^ (ONES * 0x7f)).wrapping_sub(ONES);
        let found = (below_space | delete) & !word & (ONES * 0x80);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8
        + rest
            .iter()
            .take_while(|byte| !byte.is_ascii_control())
            .count()
}

struct Sink<'a> {
    term: &'a mut Term,
    query: &'a mut Option<(u8, Vec<u8>)>,
    too_long: bool,
    /// vte is back in its ground state.
    ended: bool,
}

impl vte::Perform for Sink<'_> {
    fn terminated(&self) -> bool {
        self.ended
    }

    fn print(&mut self, c: char) {
        self.ended = true;
        if !c.is_control() {
            self.term.screen.print(c.encode_utf8(&mut [0; 4]));
        }
    }

    fn execute(&mut self, byte: u8) {
        self.ended |= matches!(byte, 0x18 | 0x1a);
        self.term.control(byte);
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, action: u8) {
        self.ended = true;
        self.term.escape(intermediates, action);
    }

    fn csi_dispatch(
        &mut self,
        groups: &vte::Params,
        intermediates: &[u8],
        overflowed: bool,
        action: char,
    ) {
        self.ended = true;
        let (params, action) = (Params::of(groups), action as u8);
        // vt100 reads no more than two numbers, apart from a style's, which it is told before text.
        let bytes = csi(&[params.get(0).into(), params.get(1).into()], action);
        let bytes: &[u8] = if action == b'm' { &[] } else { &bytes };
        if !overflowed {
            self.term.csi(&params, intermediates, action, bytes);
        }
    }

    fn osc_dispatch(&mut self, parts: &[&[u8]], bell_terminated: bool) {
        self.ended = bell_terminated;
        if !self.too_long {
            let terminator = if bell_terminated { "\x07" } else { "\x1b\\" };
            self.term.osc(parts, terminator);
        }
    }

    fn hook(&mut self, _: &vte::Params, intermediates: &[u8], _: bool, action: char) {
        *self.query = match (intermediates, action) {
            (&[kind @ (b'$' | b'+')], 'q') => Some((kind, Vec::new())),
            (&[], 't') => Some((WRAPPER.0, Vec::new())),
            _ => None,
        };
    }

    fn put(&mut self, byte: u8) {
        if let Some((kind, data)) = self.query.as_mut().filter(|(_, data)| data.len() < 1024) {
            data.push(byte);
            self.ended = (*kind, &data[..]) == WRAPPER;
        }
    }

    fn unhook(&mut self) {
        if let Some((kind, data)) = self.query.take().filter(|(kind, _)| *kind != WRAPPER.0) {
            self.term.answer_dcs(kind, &String::from_utf8_lossy(&data));
        }
    }
}
