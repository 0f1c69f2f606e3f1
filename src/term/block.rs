//! History's unit of storage: some hundred lines, with their text and packed styles side by side.
//! A full block is shared between copies of a history, and compressed once it has gone cold.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::state::{count, format};
use super::width;

/// No block's text or spans come near this, so a greater size is damage.
const MAX_BYTES: usize = 1 << 20;
const STORED_START_BYTES: usize = 5;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Notes: u8 {
        /// No line break follows the line.
        const CONTINUED = 1;
        /// Some of the line is concealed or private.
        const UNREADABLE = 2;
        const TABS = 4;
    }
}

/// Where a line starts in its block.
#[derive(Clone, Copy, Default)]
pub(super) struct LineStart {
    pub text: u16,
    pub spans: u16,
    pub notes: Notes,
}

#[derive(Clone, Default)]
pub(super) struct Block {
    pub text: String,
    pub spans: Vec<u8>,
    pub starts: Vec<LineStart>,
}

impl Block {
    #[inline]
    pub fn bytes(&self) -> usize {
        self.text.len() + self.spans.len() + size_of_val(self.starts.as_slice())
    }

    /// The notes, text and packed spans of a line.
    pub fn line(&self, index: usize) -> (Notes, &str, &[u8]) {
        let start = self.starts[index];
        let (text_end, spans_end) = match self.starts.get(index + 1) {
            Some(next) => (next.text.into(), next.spans.into()),
            None => (self.text.len(), self.spans.len()),
        };
        (
            start.notes,
            &self.text[start.text.into()..text_end],
            &self.spans[start.spans.into()..spans_end],
        )
    }

    pub fn store(&self, first_line: u64, is_compressed: bool) -> format::Block {
        let store = |bytes: &[u8]| match is_compressed {
            // The copy is no larger than its contents.
            true => lz4_flex::block::compress_prepend_size(bytes)
                .as_slice()
                .to_vec(),
            false => bytes.to_vec(),
        };
        let starts = self.starts.iter().flat_map(|start| {
            let ([a, b], [c, d]) = (start.text.to_le_bytes(), start.spans.to_le_bytes());
            [a, b, c, d, start.notes.bits()]
        });
        format::Block {
            first_line,
            is_compressed,
            text: store(self.text.as_bytes()),
            spans: store(&self.spans),
            starts: starts.collect(),
        }
    }

    /// The lines of a stored block. Those of a damaged one are blank.
    pub fn expand(stored: &format::Block) -> Self {
        Self::expand_if_sound(stored).unwrap_or_else(|| Self {
            starts: vec![LineStart::default(); stored.starts.len() / STORED_START_BYTES],
            ..Self::default()
        })
    }

    fn expand_if_sound(stored: &format::Block) -> Option<Self> {
        let expand = |bytes: &[u8]| match stored.is_compressed {
            _ if expanded_size(stored, bytes) == 0 => Some(Vec::new()),
            true => lz4_flex::block::decompress_size_prepended(bytes).ok(),
            false => Some(bytes.to_vec()),
        };
        let text = String::from_utf8(expand(&stored.text)?).ok()?;
        let spans = expand(&stored.spans)?;
        let start = |&[a, b, c, d, notes]: &[u8; STORED_START_BYTES]| LineStart {
            text: u16::from_le_bytes([a, b]),
            spans: u16::from_le_bytes([c, d]),
            notes: Notes::from_bits_truncate(notes),
        };
        let starts: Vec<LineStart> = stored.starts.as_chunks().0.iter().map(start).collect();
        let is_inside = |start: &LineStart| {
            text.is_char_boundary(start.text.into()) && usize::from(start.spans) <= spans.len()
        };
        let is_sound = starts.is_sorted_by(|a, b| a.text <= b.text && a.spans <= b.spans)
            && starts.iter().all(is_inside)
            && !width::has_controls(&text);
        is_sound.then_some(Self {
            text,
            spans,
            starts,
        })
    }
}

/// The size of a stored block's text or spans once expanded, or 0 if that cannot be right.
fn expanded_size(stored: &format::Block, bytes: &[u8]) -> usize {
    let size = match stored.is_compressed {
        true => bytes
            .first_chunk()
            .map_or(0, |&size| u32::from_le_bytes(size) as usize),
        false => bytes.len(),
    };
    if size <= MAX_BYTES { size } else { 0 }
}

#[derive(Clone)]
pub(super) struct FullBlock {
    /// The numbers of its lines.
    pub lines: Range<u64>,
    /// Its size when it is not compressed, which is what history's limit counts.
    pub bytes: usize,
    /// Empty only beside `stored`. Each copy of a history expands for itself, on its own thread.
    expanded: OnceLock<Arc<Block>>,
    /// Compressed, unless it came through a restart before it had gone cold.
    stored: Option<Arc<format::Block>>,
}

impl FullBlock {
    pub fn new(first: u64, block: Block) -> Self {
        Self {
            lines: first..first + block.starts.len() as u64,
            bytes: block.bytes(),
            expanded: Arc::new(block).into(),
            stored: None,
        }
    }

    pub fn block(&self) -> &Block {
        self.expanded.get_or_init(|| {
            Arc::new(
                self.stored
                    .as_deref()
                    .map(Block::expand)
                    .unwrap_or_default(),
            )
        })
    }

    fn has_compressed(&self) -> bool {
        self.stored
            .as_ref()
            .is_some_and(|stored| stored.is_compressed)
    }

    pub fn can_shrink(&self) -> bool {
        self.expanded.get().is_some() || !self.has_compressed()
    }

    pub fn compress(&mut self) {
        if !self.has_compressed() {
            self.stored = Some(Arc::new(self.block().store(self.lines.start, true)));
        }
        self.expanded.take();
    }

    /// The block as it is, since there is no time to compress it.
    pub fn store(&self) -> Arc<format::Block> {
        let as_it_is = || Arc::new(self.block().store(self.lines.start, false));
        self.stored.clone().unwrap_or_else(as_it_is)
    }
}

impl From<Arc<format::Block>> for FullBlock {
    fn from(stored: Arc<format::Block>) -> Self {
        let first = count(stored.first_line);
        let lines = stored.starts.len() / STORED_START_BYTES;
        Self {
            lines: first..first + lines as u64,
            bytes: expanded_size(&stored, &stored.text)
                + expanded_size(&stored, &stored.spans)
                + lines * size_of::<LineStart>(),
            expanded: OnceLock::new(),
            stored: Some(stored),
        }
    }
}
