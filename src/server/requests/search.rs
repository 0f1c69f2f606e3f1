//! Looks for a wait's pattern in a terminal's output as it comes, beside the loop.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};
use tokio::task::JoinHandle;

use crate::geometry::Position;
use crate::guard::Disclosure;
use crate::protocol::{Error, Result};
use crate::server::aside;

use crate::terminals::{Source, Stretch, Terminal, Watch, matching_line};
use crate::waiting::if_any;

const MAX_PATTERN_BYTES: usize = 4096;
/// Lines this far above the screen are searched again, for a pattern that spans lines.
const OVERLAP: u64 = 100;
const STRETCH_LINES: u64 = 1024;
/// The most that wait for a search that is slower than the output. A snapshot is that search's own.
const MAX_SNAPSHOTS: usize = 16;
const MAX_STRETCHES: usize = 256;
/// How many of them are searched before other waits have their turn.
const AT_ONCE: usize = 16;

pub async fn compile(pattern: String) -> Result<Arc<Regex>> {
    let invalid = |why: &str| {
        Error::malformed(-32602, &format!("the pattern cannot be used: {why}"))
            .resolve("Give a regular expression in Rust's syntax.")
    };
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(&format!("it is over {MAX_PATTERN_BYTES} bytes")));
    }
    match aside::run(move || {
        RegexBuilder::new(&pattern)
            .multi_line(true)
            .size_limit(2 << 20)
            .build()
    })
    .await
    {
        Ok(pattern) => Ok(Arc::new(pattern)),
        Err(error) => Err(invalid(
            error.to_string().lines().last().unwrap_or_default(),
        )),
    }
}

enum Text {
    /// With the blanks before the cursor.
    Snapshot(Source, String),
    Stretch(Arc<Stretch>),
}

impl Text {
    fn find(&self, pattern: &Regex) -> Option<String> {
        match self {
            Self::Snapshot(source, blanks) => source.find(pattern, blanks),
            Self::Stretch(text) => matching_line(pattern, text.trim_end()),
        }
    }
}

pub struct Search {
    pattern: Arc<Regex>,
    waiting: VecDeque<Text>,
    running: Option<JoinHandle<Option<String>>>,
    /// The count of outputs at the last snapshot.
    outputs: Option<u64>,
    /// The lines before this one have been searched, or wait to be.
    next_line: u64,
    /// From this line on, all is new to the caller. `None` before the first snapshot.
    new_from: Option<u64>,
    lines_lost: u64,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.running.iter().for_each(JoinHandle::abort);
    }
}

impl Search {
    pub fn new(pattern: Arc<Regex>) -> Self {
        Self {
            pattern,
            waiting: VecDeque::new(),
            running: None,
            outputs: None,
            next_line: 0,
            new_from: None,
            lines_lost: 0,
        }
    }

    /// Whether all output up to this count has been searched.
    pub fn has_searched(&self, outputs: u64) -> bool {
        self.running.is_none() && self.outputs == Some(outputs)
    }

    /// How many lines left history before they could be searched.
    pub fn lines_lost(&self) -> u64 {
        self.lines_lost
    }

    /// Starts on any new output. While a search runs, that is put off unless history would lose it.
    pub fn keep_up(
        &mut self,
        watch: &Watch,
        terminal: &Terminal,
        disclosure: Disclosure,
        outputs: u64,
        draft: Option<&str>,
    ) {
        let history = terminal.history_lines();
        self.take_stretches(terminal, &history, disclosure);
        let is_idle = self.running.is_none() && self.waiting.is_empty();
        let is_at_risk = self.next_line < history.start.midpoint(history.end)
            && self.waiting.len() < MAX_SNAPSHOTS;
        if self.outputs != Some(outputs) && (is_idle || is_at_risk) {
            let from = Position::start_of(self.next_line.saturating_sub(OVERLAP));
            let source = watch.searched(terminal, from, draft, disclosure);
            self.lines_lost += source
                .lines_lost()
                .min(history.start.saturating_sub(self.next_line));
            self.waiting
                .push_back(Text::Snapshot(source, terminal.blanks_before_cursor()));
            self.outputs = Some(outputs);
            self.next_line = history.end;
            self.new_from
                .get_or_insert(history.end + u64::from(terminal.size().rows));
        }
        if self.running.is_none() && !self.waiting.is_empty() {
            let texts = Vec::from_iter(self.waiting.drain(..self.waiting.len().min(AT_ONCE)));
            let pattern = self.pattern.clone();
            let find = move || texts.into_iter().find_map(|text| text.find(&pattern));
            self.running = Some(tokio::task::spawn_local(aside::search_in_turn(find)));
        }
    }

    /// A flood is searched in the stretches that all waits on the terminal share.
    fn take_stretches(
        &mut self,
        terminal: &Terminal,
        history: &Range<u64>,
        disclosure: Disclosure,
    ) {
        while let Some(new_from) = self.new_from.filter(|_| self.waiting.len() < MAX_STRETCHES) {
            let from = self.next_line.max(history.start);
            let start = from - from % STRETCH_LINES;
            let lines = start.saturating_sub(OVERLAP)..start + STRETCH_LINES;
            if lines.start < new_from || lines.end > history.end {
                return;
            }
            self.lines_lost += from - self.next_line;
            self.next_line = lines.end;
            self.waiting
                .push_back(Text::Stretch(terminal.stretch(lines, disclosure)));
        }
    }

    /// Waits for the search that runs, and gives the line that it found. With none, it waits for ever.
    pub async fn finished(&mut self) -> Option<String> {
        let found = if_any(self.running.as_mut()).await.ok().flatten();
        self.running = None;
        found
    }
}
