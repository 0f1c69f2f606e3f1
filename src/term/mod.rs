//! The terminal emulator: output goes in, and a screen, history and replies come out.
//! It does no I/O and reads no clock.

mod block;
mod changes;
mod colors;
mod cost;
mod document;
pub mod encode;
mod erase;
mod follow;
mod grid;
mod history;
mod line;
mod links;
mod marks;
mod modes;
mod motion;
mod osc;
mod packing;
mod palette;
mod passage;
mod print;
mod prompt;
mod read;
mod reflow;
mod region;
mod replies;
mod reports;
mod scan;
mod screen;
mod scroll;
mod sequence;
pub mod sgr;
mod state;
mod style;
mod survey;
#[cfg(test)]
mod tests;
mod transcript;
mod translate;
mod update;
mod width;
mod wire;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use colors::DefaultColors;
pub use follow::{Follower, NewText};
pub use history::History;
pub use line::{Cell, Line};
pub use marks::{Marks, Prompt};
pub use modes::{Mode, Modes};
pub use palette::Palette;
pub use passage::{Excerpt, Reading};
pub use reports::Reports;
pub use sgr::push_decimal;
pub use state::State;
pub use style::{Color, Flags, Style};
pub use transcript::{Transcript, hash_of};
pub use update::before_open_update;
pub use width::{cells_of, clusters, columns_of};

pub use crate::geometry::Position;
use crate::geometry::{Point, Size};
use screen::Screen;

/// The terminfo entry whose claims the emulator keeps.
pub const TERM: &str = "xterm-256color";
const MAX_EVENTS: usize = 16;
/// Compressing this many blocks of history takes less time than a slice of output.
const TIDIED_BLOCKS: usize = 4;

/// Something for the person, rather than for the screen.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Event {
    Bell,
    Notification(String),
    /// Text for the clipboard, in base64.
    Copy(String),
    Retitled,
    /// The program has said something of its status.
    Reported,
    /// The program turned bracketed paste on, whether or not it was on already.
    PastesAsked,
    /// The emulator panicked, and the screen was reset.
    Failed,
}

/// When `Term::tidy` has more to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untidy {
    Now,
    /// Output has come since the last call.
    AfterPause,
    AfterOutput,
}

pub struct Term {
    screen: Screen,
    /// Absent only while it is scanning.
    scanner: Option<Box<scan::Scanner>>,
    pub marks: Marks,
    pub reports: Reports,
    pub palette: Palette,
    /// The colours that the program has redefined, by their index in a `Palette`.
    recolored: BTreeMap<usize, [u16; 3]>,
    links: links::Links,
    history_lines: usize,
    /// No agent reads a line before this one.
    readable_from: u64,
    widths: passage::Widths,
    title: String,
    /// It was set by a marked command, and ends with that.
    is_title_passing: bool,
    titles: Vec<String>,
    folder: Option<String>,
    update: Option<update::Update>,
    updates: u64,
    /// Output has come since `tidy` last ran.
    is_busy: bool,
    replies: Vec<u8>,
    events: Vec<Event>,
    resume_reports: Vec<String>,
}

impl Term {
    pub fn new(size: Size, history_lines: usize) -> Self {
        Self {
            screen: Screen::new(size.drawable(), History::default()),
            scanner: None,
            marks: Marks::default(),
            reports: Reports::default(),
            palette: Palette::default(),
            recolored: BTreeMap::new(),
            links: links::Links::default(),
            history_lines,
            readable_from: 0,
            widths: passage::Widths::default().change(size.drawable().columns, 0),
            title: String::new(),
            is_title_passing: false,
            titles: Vec::new(),
            folder: None,
            update: None,
            updates: 0,
            is_busy: false,
            replies: Vec::new(),
            events: Vec::new(),
            resume_reports: Vec::new(),
        }
    }

    /// A budget for `feed_within` that takes a millisecond at the most.
    pub const SLICE: usize = 100_000;

    pub fn feed(&mut self, output: &str) {
        self.feed_within(output, usize::MAX);
    }

    /// Feeds `output` until its cost reaches `budget`, and says how many bytes that was.
    /// A byte of text costs 1, and a sequence more if it does more. Some output is always fed.
    pub fn feed_within(&mut self, output: &str, budget: usize) -> usize {
        // Output that makes the emulator fail is not tried again.
        let mut used = output.len();
        self.is_busy = true;
        self.contain(|term| {
            let mut scanner = term.scanner.take().unwrap_or_default();
            used = scanner.scan(term, output, budget);
            term.scanner = Some(scanner);
            term.copy_screen_for_update();
            term.trim_history(term.history_lines + term.screen.spilled);
        });
        used
    }

    pub fn resize(&mut self, size: Size) {
        if size.drawable() != self.size() {
            self.end_update();
            self.contain(|term| {
                let columns = size.drawable().columns;
                if columns != term.size().columns {
                    term.widths = term.widths.change(columns, term.position().line);
                    term.crop_prompt(columns.into());
                }
                term.screen.resize(size.drawable());
            });
        }
    }

    /// Takes a short step towards using less memory, and changes nothing that can be read.
    /// History is compressed, and then a screen that is at rest gives up vt100's cells.
    pub fn tidy(&mut self) -> Untidy {
        if self.screen.history.compress(TIDIED_BLOCKS) == TIDIED_BLOCKS {
            return Untidy::Now;
        }
        if std::mem::take(&mut self.is_busy) {
            return Untidy::AfterPause;
        }
        self.screen.grids().for_each(grid::Grid::free_cells);
        Untidy::AfterOutput
    }

    /// Runs `work`. Should it panic, this screen is reset and nothing else is harmed.
    fn contain(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            let modes = self.screen.modes.clone();
            self.screen = Screen::new(self.size(), std::mem::take(&mut self.screen.history));
            self.screen.modes = modes;
            self.update = None;
            self.emit(Event::Failed);
        }
    }

    /// Keeps the newest event of each kind, and a few notifications.
    fn emit(&mut self, event: Event) {
        let kind = std::mem::discriminant(&event);
        if !matches!(event, Event::Notification(_)) || self.events.len() >= MAX_EVENTS {
            self.events
                .retain(|old| std::mem::discriminant(old) != kind);
        }
        self.events.push(event);
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub fn take_replies(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.replies)
    }

    /// The rows that changed since the last call.
    pub fn take_damage(&mut self) -> Range<usize> {
        self.screen.grid.take_damage()
    }

    pub fn set_history_lines(&mut self, lines: usize) {
        self.history_lines = lines;
        self.trim_history(lines);
    }

    pub fn size(&self) -> Size {
        self.screen.size
    }

    /// A row as it should be seen now.
    pub fn row(&self, row: usize) -> &Line {
        self.shown().line(row)
    }

    pub fn is_wrapped(&self, row: usize) -> bool {
        self.shown().is_wrapped(row)
    }

    pub fn cursor(&self) -> Point {
        let cursor = self.shown().cursor();
        Point {
            row: cursor.row as u16,
            column: cursor.column as u16,
        }
    }

    /// The cursor's place in the primary screen's text.
    pub fn position(&self) -> Position {
        let grid = self.screen.primary_grid();
        reflow::position(&self.screen.history, grid, grid.cursor())
    }

    /// The place in `document()` of a point on the screen.
    pub fn position_of(&self, point: Point) -> Position {
        let cursor = grid::Cursor::at(point.row.into(), point.column.into()).within(self.size());
        if !self.is_alternate() {
            return reflow::position(&self.screen.history, &self.screen.grid, cursor);
        }
        let at = reflow::position(&History::default(), &self.screen.grid, cursor);
        Position {
            line: at.line + self.screen.history.end(),
            ..at
        }
    }

    pub fn modes(&self) -> &Modes {
        &self.screen.modes
    }

    pub fn is_alternate(&self) -> bool {
        self.screen.primary.is_some()
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// The folder that the program reported with OSC 7.
    pub fn folder(&self) -> Option<&str> {
        self.folder.as_deref()
    }

    pub fn link(&self, number: u32) -> Option<&str> {
        self.links.uri(number)
    }
}
