//! Lines that have left the screen, kept as logical lines so that any width can show them.
//! Lines are numbered from the terminal's start, and a clone shares all their storage.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, FullBlock, LineStart, Notes};
use super::line::{Line, Span};
use super::packing::{pack_span, unpack_line};
use super::state::{count, format};
use super::style::Flags;
use super::width;

/// A block takes no further line once it is this large, so each line's offsets fit in a `LineStart`.
const BLOCK_BYTES: usize = 16 << 10;
/// A longer line is stored in pieces that each count as a line.
const PIECE_BYTES: usize = 4096;
/// History may take this much for each line that it is to keep, styles included.
const BYTES_PER_LINE: usize = 1024;
const LEAST_BYTES: usize = 1 << 20;

/// How many lines at the start of a command's output outlast the rest.
pub(super) const HEAD_LINES: u64 = 1000;
/// No more blocks than this are kept for that, and the oldest go first.
const HEAD_BLOCKS: usize = 64;

/// How much of a logical line has come so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub bytes: usize,
    pub columns: usize,
}

impl Extent {
    /// The extent after one more row, or `None` if that row ends the line or its piece.
    #[inline]
    pub fn after(self, row: &Line, wrapped: bool) -> Option<Self> {
        let bytes = self.bytes + row.text().len();
        (wrapped && bytes < PIECE_BYTES).then(|| Self {
            bytes,
            columns: self.columns + row.width(),
        })
    }
}

/// The last line, while it goes on in the screen's first row.
#[derive(Clone, Copy, Default)]
struct OpenLine {
    extent: Extent,
    /// Its last change of style.
    last: Span,
}

#[derive(Clone, Default)]
pub struct History {
    full: VecDeque<FullBlock>,
    full_bytes: usize,
    newest: Block,
    /// The number of the first line in `newest`.
    newest_first: u64,
    first: u64,
    /// Blocks from before `full` in which some command's output starts. There are gaps between them.
    heads: Arc<VecDeque<FullBlock>>,
    /// Lines before this one were cleared, and are not to be had even from there.
    cleared_to: u64,
    open: Option<OpenLine>,
}

impl History {
    pub fn first(&self) -> u64 {
        self.first
    }

    /// One past the last line.
    pub fn end(&self) -> u64 {
        self.newest_first + self.newest.starts.len() as u64
    }

    /// The line that the next row will belong to, and how much of it is here already.
    pub(super) fn next(&self) -> (u64, Extent) {
        (
            self.end() - u64::from(self.open.is_some()),
            self.open.map(|open| open.extent).unwrap_or_default(),
        )
    }

    /// Appends a row. Unless it is wrapped, its trailing blanks are left out.
    #[inline]
    pub(super) fn push(&mut self, row: &Line, wrapped: bool) {
        if self.open.is_none() {
            self.begin_line();
        }
        let OpenLine { extent, mut last } = self.open.unwrap_or_default();
        let block = &mut self.newest;
        let start = block.starts.last_mut().expect("a line has begun");
        start.notes.set(Notes::CONTINUED, wrapped);
        let length = row.text().len() - if wrapped { 0 } else { row.trailing_blanks() };
        if extent.bytes > 0 {
            width::keep_apart(&mut block.text, row.text());
        }
        let offset = (block.text.len() - usize::from(start.text)) as u32;
        block.text.push_str(&row.text()[..length]);
        let mut add = |Span { at, style }: Span| {
            if at == 0 && style == last.style || at as usize >= length {
                return;
            }
            if style.is_unreadable() {
                start.notes |= Notes::UNREADABLE;
            }
            if style.flags.intersects(Flags::TAB) {
                start.notes |= Notes::TABS;
            }
            let at = at + offset;
            pack_span(&mut block.spans, at - last.at, style);
            last = Span { at, style };
        };
        if extent.bytes > 0 && row.spans().first().is_none_or(|span| span.at > 0) {
            add(Span::default());
        }
        row.spans().iter().copied().for_each(add);
        self.open = extent
            .after(row, wrapped)
            .map(|extent| OpenLine { extent, last });
    }

    #[inline]
    fn begin_line(&mut self) {
        if self.newest.bytes() >= BLOCK_BYTES {
            self.begin_block();
        }
        let block = &mut self.newest;
        block.starts.push(LineStart {
            text: block.text.len() as u16,
            spans: block.spans.len() as u16,
            notes: Notes::empty(),
        });
    }

    fn begin_block(&mut self) {
        // The clone is exactly as large as its contents, and the buffers stay for the next block.
        self.full
            .push_back(FullBlock::new(self.newest_first, self.newest.clone()));
        self.full_bytes += self.newest.bytes();
        self.newest_first = self.end();
        self.newest.text.clear();
        self.newest.spans.clear();
        self.newest.starts.clear();
    }

    /// Ends the last line, whose continuation is gone from the screen.
    pub(super) fn close(&mut self) {
        self.open = None;
        if let Some(start) = self.newest.starts.last_mut() {
            start.notes -= Notes::CONTINUED;
        }
    }

    /// Takes back the last line, and says whether it is continued.
    pub(super) fn pop(&mut self) -> Option<(Line, bool)> {
        if self.end() == self.first {
            return None;
        }
        let line = self.line(self.end() - 1);
        if self.newest.starts.is_empty() {
            let full = self.full.pop_back()?;
            self.full_bytes -= full.bytes;
            (self.newest_first, self.newest) = (full.lines.start, full.block().clone());
        }
        let start = self.newest.starts.pop()?;
        self.newest.text.truncate(start.text.into());
        self.newest.spans.truncate(start.spans.into());
        self.open = None;
        Some((line, start.notes.contains(Notes::CONTINUED)))
    }

    /// Forgets all but the last `lines` whole lines, and more if those take too many bytes.
    /// `has_head` says which blocks to set aside.
    pub(super) fn keep(&mut self, lines: usize, has_head: impl Fn(&Range<u64>) -> bool) {
        self.first = self.first.max(self.next().0.saturating_sub(lines as u64));
        let most_bytes = lines.saturating_mul(BYTES_PER_LINE).max(LEAST_BYTES);
        while let Some(oldest) = self.full.front() {
            let end = oldest.lines.end;
            if end > self.first && self.full_bytes <= most_bytes {
                break;
            }
            self.full_bytes -= oldest.bytes;
            self.first = self.first.max(end);
            if let Some(mut block) = self.full.pop_front().filter(|block| has_head(&block.lines)) {
                let heads = Arc::make_mut(&mut self.heads);
                heads.drain(..heads.len().saturating_sub(HEAD_BLOCKS - 1));
                block.compress();
                heads.push_back(block);
            }
        }
        if lines == 0 && self.cleared_to < self.first {
            (self.heads, self.cleared_to) = (Arc::default(), self.first);
        }
    }

    /// A history of the forgotten lines from `from` on that were set aside, and where they end.
    pub(super) fn head_from(&self, from: u64) -> Option<(Self, u64)> {
        let (wanted_end, mut end) = (self.first.min(from + HEAD_LINES), from);
        let mut head = Self::default();
        for block in self.heads.iter().chain(&self.full) {
            if block.lines.contains(&end) && end < wanted_end {
                end = block.lines.end;
                head.full.push_back(block.clone());
            }
        }
        head.newest_first = end;
        if end >= self.newest_first {
            (head.newest_first, head.newest) = (self.newest_first, self.newest.clone());
        }
        head.first = head
            .full
            .front()
            .map_or(head.newest_first, |block| block.lines.start);
        let end = head.end().min(wanted_end);
        (self.cleared_to <= from && from < end).then_some((head, end))
    }

    /// Compresses up to `most` full blocks, and says how many. The newest go first, as they stay longest.
    pub(super) fn compress(&mut self, most: usize) -> usize {
        let expanded = self.full.iter_mut().rev().filter(|full| full.can_shrink());
        expanded.take(most).map(FullBlock::compress).count()
    }

    /// A copy without the lines before `first`. It costs no more for a long history.
    pub(super) fn since(&self, first: u64) -> Self {
        let after = self.full.partition_point(|full| full.lines.start <= first);
        let full: VecDeque<FullBlock> = self
            .full
            .range(after.saturating_sub(1)..)
            .cloned()
            .collect();
        Self {
            full_bytes: full.iter().map(|full| full.bytes).sum(),
            full,
            newest: self.newest.clone(),
            first: first.max(self.first),
            heads: Arc::default(),
            ..*self
        }
    }

    fn find(&self, number: u64) -> (Notes, &str, &[u8]) {
        if number >= self.newest_first {
            return self.newest.line((number - self.newest_first) as usize);
        }
        let full = &self.full[self.full.partition_point(|full| full.lines.start <= number) - 1];
        full.block().line((number - full.lines.start) as usize)
    }

    /// The text of a line in `first()..end()`.
    pub fn text(&self, number: u64) -> &str {
        self.find(number).1
    }

    pub fn line(&self, number: u64) -> Line {
        let (_, text, packed) = self.find(number);
        unpack_line(text, packed)
    }

    /// Whether the next line is a further piece of this one.
    pub fn is_continued(&self, number: u64) -> bool {
        self.find(number).0.contains(Notes::CONTINUED)
    }

    /// A line's text, unless it has tabs or unreadable parts, and whether it is continued.
    pub(super) fn plain_text(&self, number: u64) -> (Option<&str>, bool) {
        let (notes, text, _) = self.find(number);
        let is_plain = !notes.intersects(Notes::UNREADABLE | Notes::TABS);
        (is_plain.then_some(text), notes.contains(Notes::CONTINUED))
    }
}

impl From<&History> for format::History {
    fn from(history: &History) -> Self {
        Self {
            full: history.full.iter().map(FullBlock::store).collect(),
            newest: history.newest.store(history.newest_first, false),
            first: history.first,
            heads: history.heads.iter().map(FullBlock::store).collect(),
            cleared_to: history.cleared_to,
            open_bytes: history.open.map(|open| open.extent.bytes),
        }
    }
}

impl From<format::History> for History {
    fn from(stored: format::History) -> Self {
        let mut history = Self {
            newest: Block::expand(&stored.newest),
            newest_first: count(stored.newest.first_line),
            cleared_to: stored.cleared_to,
            ..Self::default()
        };
        let mut oldest = history.newest_first;
        for block in stored.full.into_iter().rev().map(FullBlock::from) {
            if block.lines.end == oldest && !block.lines.is_empty() {
                oldest = block.lines.start;
                history.full_bytes += block.bytes;
                history.full.push_front(block);
            }
        }
        history.first = stored.first.clamp(oldest, history.end());
        let heads = stored.heads.into_iter().map(FullBlock::from);
        history.heads = Arc::new(heads.filter(|head| head.lines.end <= oldest).collect());
        if let Some(bytes) = stored.open_bytes.filter(|&bytes| bytes < PIECE_BYTES)
            && history.end() > history.newest_first.max(history.first)
        {
            let line = history.line(history.end() - 1);
            let columns = line.width();
            history.open = Some(OpenLine {
                extent: Extent { bytes, columns },
                last: line.spans().last().copied().unwrap_or_default(),
            });
        }
        history
    }
}
