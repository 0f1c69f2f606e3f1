//! Lines that have left the screen, kept as logical lines so that any width can show them.
//! Lines are numbered from the terminal's start, and a clone shares all their storage.

use std::collections::VecDeque;
use std::sync::Arc;

use super::line::{Line, Span};
use super::style::{Flags, Style, take};

const BLOCK_LINES: u64 = 128;
/// A longer line is stored in pieces that each count as a line, which bounds memory.
const PIECE_BYTES: usize = 4096;

/// Where a line starts in its block. The top bit of each offset is a flag.
#[derive(Clone, Copy)]
struct Entry {
    /// Flagged if no line break follows the line.
    text: u32,
    /// Flagged if some of the line is concealed or private.
    spans: u32,
}

const FLAG: u32 = 1 << 31;

impl Entry {
    fn starts(self) -> (usize, usize) {
        ((self.text & !FLAG) as usize, (self.spans & !FLAG) as usize)
    }
}

#[derive(Clone, Default)]
struct Block {
    text: String,
    /// For each style change, its distance from the one before and the packed style.
    spans: Vec<u8>,
    entries: Vec<Entry>,
}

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

#[derive(Clone, Default)]
pub struct History {
    full: VecDeque<Arc<Block>>,
    newest: Block,
    /// The number of the first line in the oldest block.
    base: u64,
    first: u64,
    /// The last line, while it goes on in the screen's first row, and its last change of style.
    open: Option<(Extent, Span)>,
}

impl History {
    pub fn first(&self) -> u64 {
        self.first
    }

    /// One past the last line.
    pub fn end(&self) -> u64 {
        self.base + self.full.len() as u64 * BLOCK_LINES + self.newest.entries.len() as u64
    }

    /// The line that the next row will belong to, and how much of it is here already.
    pub(super) fn next(&self) -> (u64, Extent) {
        (
            self.end() - u64::from(self.open.is_some()),
            self.open.map(|open| open.0).unwrap_or_default(),
        )
    }

    #[inline]
    pub(super) fn push(&mut self, row: &Line, wrapped: bool) {
        let (extent, mut last) = self.open.unwrap_or_else(|| {
            self.begin_line();
            (
                Extent::default(),
                Span {
                    at: 0,
                    style: Style::PLAIN,
                },
            )
        });
        let block = &mut self.newest;
        let entry = block.entries.last_mut().expect("a line has begun");
        entry.text = entry.text & !FLAG | if wrapped { FLAG } else { 0 };
        let length = row.text().len() - if wrapped { 0 } else { row.trailing_blanks() };
        block.text.push_str(&row.text()[..length]);
        let starts_plain = row.spans().first().is_none_or(|span| span.at > 0);
        let reset = (starts_plain && last.style != Style::PLAIN).then_some(Span {
            at: 0,
            style: Style::PLAIN,
        });
        for &Span { at, style } in reset.iter().chain(row.spans()) {
            if at == 0 && style == last.style || at as usize >= length {
                continue;
            }
            if style.flags.intersects(Flags::UNREADABLE) {
                entry.spans |= FLAG;
            }
            let at = at + extent.bytes as u32;
            match at - last.at {
                near @ ..255 => block.spans.push(near as u8),
                far => block.spans.extend([255, far as u8, (far >> 8) as u8]),
            }
            style.pack(&mut block.spans);
            last = Span { at, style };
        }
        self.open = extent.after(row, wrapped).map(|extent| (extent, last));
    }

    #[inline]
    fn begin_line(&mut self) {
        if self.newest.entries.len() as u64 == BLOCK_LINES {
            // The clone is exactly as large as its contents, and the buffers stay for the next block.
            self.full.push_back(Arc::new(self.newest.clone()));
            self.newest.text.clear();
            self.newest.spans.clear();
            self.newest.entries.clear();
        }
        let block = &mut self.newest;
        block.entries.push(Entry {
            text: block.text.len() as u32,
            spans: block.spans.len() as u32,
        });
    }

    /// Ends the last line, whose continuation is gone from the screen.
    pub(super) fn close(&mut self) {
        self.open = None;
        if let Some(entry) = self.newest.entries.last_mut() {
            entry.text &= !FLAG;
        }
    }

    /// Takes back the last line, and says whether it is continued.
    pub(super) fn pop(&mut self) -> Option<(Line, bool)> {
        let number = self
            .end()
            .checked_sub(1)
            .filter(|&number| number >= self.first)?;
        let line = self.line(number);
        if self.newest.entries.is_empty() {
            self.newest = Arc::unwrap_or_clone(self.full.pop_back()?);
        }
        let entry = self.newest.entries.pop()?;
        self.newest.text.truncate(entry.starts().0);
        self.newest.spans.truncate(entry.starts().1);
        self.open = None;
        Some((line, entry.text & FLAG != 0))
    }

    /// Forgets all but the last `lines` whole lines.
    pub(super) fn keep(&mut self, lines: usize) {
        self.first = self.first.max(self.next().0.saturating_sub(lines as u64));
        while self.base + BLOCK_LINES <= self.first && self.full.pop_front().is_some() {
            self.base += BLOCK_LINES;
        }
    }

    fn find(&self, number: u64) -> (&Entry, &str, &[u8]) {
        let offset = number - self.base;
        let block = self
            .full
            .get((offset / BLOCK_LINES) as usize)
            .map_or(&self.newest, |block| block);
        let index = (offset % BLOCK_LINES) as usize;
        let (entry, next) = (&block.entries[index], block.entries.get(index + 1));
        let (start, end) = (
            entry.starts(),
            next.map_or((block.text.len(), block.spans.len()), |next| next.starts()),
        );
        (
            entry,
            &block.text[start.0..end.0],
            &block.spans[start.1..end.1],
        )
    }

    /// The text of a line in `first()..end()`.
    pub fn text(&self, number: u64) -> &str {
        self.find(number).1
    }

    pub fn line(&self, number: u64) -> Line {
        let (_, text, mut packed) = self.find(number);
        let (mut spans, mut at) = (Vec::new(), 0);
        while !packed.is_empty() {
            at += match take(&mut packed) {
                [255] => u32::from(u16::from_le_bytes(take(&mut packed))),
                [near] => u32::from(near),
            };
            spans.push(Span {
                at,
                style: Style::unpack(&mut packed),
            });
        }
        Line::from_parts(text, spans)
    }

    /// Whether the next line is a further piece of this one.
    pub fn is_continued(&self, number: u64) -> bool {
        self.find(number).0.text & FLAG != 0
    }

    pub(super) fn has_unreadable(&self, number: u64) -> bool {
        self.find(number).0.spans & FLAG != 0
    }
}
