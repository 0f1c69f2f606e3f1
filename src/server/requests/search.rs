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

use crate::terminals::{Form, Source, Terminal, Watch};

const MAX_PATTERN_BYTES: usize = 4096;
/// Lines this far above the screen are searched again, for a pattern that spans lines.
const OVERLAP: u64 = 100;
/// The most snapshots that wait for a search that is slower than the output.
const MAX_WAITING: usize = 64;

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

struct Snapshot {
    source: Source,
    /// The blanks before the cursor.
    blanks: String,
}

pub struct Search {
    pattern: Arc<Regex>,
    waiting: VecDeque<Snapshot>,
    running: Option<JoinHandle<Option<String>>>,
    /// The count of outputs at the last snapshot, and where the next one need start.
    outputs: Option<u64>,
    next_from: Position,
}

impl Search {
    pub fn new(pattern: Arc<Regex>) -> Self {
        Self {
            pattern,
            waiting: VecDeque::new(),
            running: None,
            outputs: None,
            next_from: Position::default(),
        }
    }

    /// Whether all output up to this count has been searched.
    pub fn has_searched(&self, outputs: u64) -> bool {
        self.running.is_none() && self.outputs == Some(outputs)
    }

    /// Starts on any new output. While a search runs, that is put off unless history would lose it.
    pub fn keep_up(
        &mut self,
        watch: &Watch,
        terminal: &Terminal,
        disclosure: Disclosure,
        outputs: u64,
        is_drafting: bool,
    ) {
        let Range {
            start: oldest,
            end: top,
        } = terminal.history_lines();
        let is_at_risk =
            self.next_from.line < oldest.midpoint(top) && self.waiting.len() < MAX_WAITING;
        if self.outputs != Some(outputs) && (self.running.is_none() || is_at_risk) {
            let source = watch.everything(
                terminal,
                self.next_from,
                is_drafting,
                disclosure,
                Form::plain(usize::MAX),
            );
            self.waiting.push_back(Snapshot {
                source,
                blanks: terminal.blanks_before_cursor(),
            });
            self.outputs = Some(outputs);
            self.next_from = Position::start_of(top.saturating_sub(OVERLAP));
        }
        if self.running.is_none()
            && let Some(Snapshot { source, blanks }) = self.waiting.pop_front()
        {
            let pattern = self.pattern.clone();
            self.running = Some(tokio::task::spawn_blocking(move || {
                source.find(&pattern, &blanks)
            }));
        }
    }

    /// Waits for the search that runs, and gives the line that it found. With none, it waits for ever.
    pub async fn finished(&mut self) -> Option<String> {
        let Some(running) = &mut self.running else {
            return std::future::pending().await;
        };
        let found = running.await.ok().flatten();
        self.running = None;
        found
    }
}
