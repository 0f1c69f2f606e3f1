//! History's unit of storage: some hundred lines, with their text and packed styles side by side.
//! A full block is shared between copies of a history, and compressed once it has gone cold.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub(super) struct Notes: u8 {
        /// No line break follows the line.
        const CONTINUED = 1;
        /// Some of the line is concealed or private.
        const UNREADABLE = 2;
        const TABS = 4;
    }
}

/// Where a line starts in its block.
#[derive(Clone, Copy)]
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
}

struct Compressed {
    text: Box<[u8]>,
    spans: Box<[u8]>,
    starts: Vec<LineStart>,
}

impl Compressed {
    fn of(block: &Block) -> Self {
        let compress = |bytes: &[u8]| {
            lz4_flex::block::compress_prepend_size(bytes)
                .as_slice()
                .into()
        };
        Self {
            text: compress(block.text.as_bytes()),
            spans: compress(&block.spans),
            starts: block.starts.clone(),
        }
    }

    fn expand(&self) -> Option<Block> {
        let expand = |bytes: &[u8]| lz4_flex::block::decompress_size_prepended(bytes).ok();
        Some(Block {
            text: String::from_utf8(expand(&self.text)?).ok()?,
            spans: expand(&self.spans)?,
            starts: self.starts.clone(),
        })
    }
}

#[derive(Clone)]
pub(super) struct FullBlock {
    /// The numbers of its lines.
    pub lines: Range<u64>,
    /// Its size when it is not compressed, which is what history's limit counts.
    pub bytes: usize,
    /// Empty only beside `compressed`. Each copy of a history expands for itself, on its own thread.
    expanded: OnceLock<Arc<Block>>,
    compressed: Option<Arc<Compressed>>,
}

impl FullBlock {
    pub fn new(first: u64, block: Block) -> Self {
        Self {
            lines: first..first + block.starts.len() as u64,
            bytes: block.bytes(),
            expanded: Arc::new(block).into(),
            compressed: None,
        }
    }

    pub fn block(&self) -> &Block {
        self.expanded.get_or_init(|| {
            let block = self.compressed.as_deref().and_then(Compressed::expand);
            Arc::new(block.expect("history reads back what it compressed"))
        })
    }

    pub fn is_expanded(&self) -> bool {
        self.expanded.get().is_some()
    }

    pub fn compress(&mut self) {
        if let Some(block) = self.expanded.take() {
            let compress = || Arc::new(Compressed::of(&block));
            self.compressed.get_or_insert_with(compress);
        }
    }
}
