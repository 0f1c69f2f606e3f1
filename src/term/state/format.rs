//! The stored form of a terminal, which later releases must read. It is written with field names.
//! A field may be added, with a default. None may be renamed, or given another type or meaning.
//!
//! These are thereby part of the format too: the bytes of `packing.rs`, LZ4's block format, the bits
//! of `Flags` and `Notes`, the indexes of a `Palette`, and how serde writes `Color`, `Event`, `Size`,
//! `Position` and `Status`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::geometry::{Position, Size};
use crate::protocol::status::Status;
use crate::term::{Color, Event};

/// All of a `Term`, from `Term::state`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub(super) screen: Screen,
    pub(super) marks: Marks,
    pub(super) reports: Reports,
    pub(super) palette: Palette,
    pub(super) recolored: BTreeMap<usize, [u16; 3]>,
    /// Oldest first.
    pub(super) links: Vec<Link>,
    pub(super) history_lines: usize,
    pub(super) readable_from: u64,
    pub(super) widths: Widths,
    pub(super) title: String,
    pub(super) is_title_passing: bool,
    pub(super) saved_titles: Vec<String>,
    pub(super) folder: Option<String>,
    /// What is shown while a synchronized update is open.
    pub(super) update: Option<Update>,
    /// How many updates have begun.
    pub(super) updates: u64,
    /// The output since the start of a sequence or string that has not ended.
    pub(super) open_sequence: String,
    #[serde(with = "serde_bytes")]
    pub(super) replies: Vec<u8>,
    pub(super) events: Vec<Event>,
    pub(super) resume_reports: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Screen {
    pub size: Size,
    /// The screen in use.
    pub grid: Grid,
    pub pen: Pen,
    /// The primary screen, while the alternate one is in use.
    pub primary: Option<Primary>,
    /// Rows below the primary screen that a shrinking left no room for.
    pub below: Vec<Row>,
    pub wraps_onto_below: bool,
    pub saved_on_primary: Option<SavedCursor>,
    pub saved_on_alternate: Option<SavedCursor>,
    pub region: Option<Range<usize>>,
    pub margins: Option<Range<usize>>,
    /// One for each column that the terminal has or has had.
    pub tab_stops: Vec<bool>,
    pub modes: Modes,
    pub history: History,
    /// A taller screen brings back no line before this one.
    pub cleared_to: u64,
    /// How many lines of history do not count against its limit.
    pub spilled: usize,
    /// The last character printed, which REP repeats and a grapheme may go on from.
    pub last_char: Option<char>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Primary {
    pub grid: Grid,
    pub pen: Pen,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    pub grid: Grid,
    pub is_cursor_visible: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grid {
    pub rows: Vec<Row>,
    pub cursor: Cursor,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub text: String,
    /// Its changes of style, packed as history's are.
    #[serde(with = "serde_bytes")]
    pub spans: Vec<u8>,
    pub wrapped: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub row: u16,
    pub column: u16,
    pub wrap_pending: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedCursor {
    pub cursor: Cursor,
    pub pen: Pen,
    pub origin_mode: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pen {
    pub fg: Color,
    pub bg: Color,
    pub underline_color: Color,
    pub flags: u16,
    pub link: u32,
    /// The final bytes that designated the character sets, or 0.
    pub g0: u8,
    pub g1: u8,
    pub shifted_out: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Modes {
    /// The numbers of those that are on, as SM and DECSET have them.
    pub ansi: Vec<u16>,
    pub private: Vec<u16>,
    pub cursor_shape: u8,
    pub modify_other_keys: u8,
    /// The stacks of kitty's keyboard flags, newest last.
    pub kitty: Vec<u8>,
    pub other_screen_kitty: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// Oldest first, with no gaps, up to `newest`.
    pub full: Vec<Arc<Block>>,
    pub newest: Block,
    /// The number of the oldest line that is kept.
    pub first: u64,
    /// Earlier blocks in which some command's output starts.
    pub heads: Vec<Arc<Block>>,
    /// Lines before this one are not to be had even from those.
    pub cleared_to: u64,
    /// If the last line goes on in the screen's first row, the bytes of the rows that made it.
    pub open_bytes: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    pub first_line: u64,
    /// `text` and `spans` are each an LZ4 block, after its expanded size in four little-endian bytes.
    pub is_compressed: bool,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub spans: Vec<u8>,
    /// For each line, where its text and its spans start, in two little-endian bytes each, and its notes.
    #[serde(with = "serde_bytes")]
    pub starts: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    pub lines: History,
    pub readable_from: u64,
    pub widths: Widths,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Widths {
    /// Latest first.
    pub columns: Vec<u16>,
    pub since_line: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    /// What styles name it by.
    pub number: u32,
    /// OSC 8's `params;uri`.
    pub command: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Palette {
    pub colors: BTreeMap<usize, [u16; 3]>,
    pub cell_size: Option<(u16, u16)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reports {
    /// The latest last.
    pub records: Vec<Record>,
    pub progress: Option<Status>,
    /// The parts of a notification that has more to come.
    pub notification: String,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub status: Status,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub prompts: Vec<Prompt>,
    pub own_shell: Option<i32>,
    pub has_heard_own: bool,
    pub is_scripted: bool,
    pub unvouched: Vec<Unvouched>,
    pub revision: u64,
    pub last_status: Option<i32>,
    pub prompt_text: String,
    pub is_input_guessed: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    pub serial: u64,
    pub start: Position,
    pub input: Option<Position>,
    pub entered: bool,
    pub output: Option<Position>,
    pub announcement: Option<Announcement>,
    pub end: Option<Position>,
    pub exit_code: Option<i32>,
    pub status: Option<i32>,
    pub is_abandoned: bool,
    pub was_private: bool,
    pub presumed_output: Option<Position>,
    pub shell: Option<i32>,
    pub holder: Option<i32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Announcement {
    pub line: Option<String>,
    pub folder: Option<String>,
}

/// A nested shell's mark, which nobody has vouched for yet.
#[derive(Serialize, Deserialize)]
pub struct Unvouched {
    pub mark: Mark,
    pub at: Position,
    pub shell: i32,
}

#[derive(Serialize, Deserialize)]
pub enum Mark {
    Prompt,
    Input { before: String },
    Output(Announcement),
    Finished { status: Option<i32> },
}
