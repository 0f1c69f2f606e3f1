//! Follows the cursor through raw output, so that text drawn in pieces is judged beside what stands
//! to its left. It knows neither the screen's size nor its scrolling, so it only ever adds to the mask.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::{CONTEXT, Findings, run_length};

const ROWS: usize = 128;
const COLUMNS: usize = 1024;
/// The second cell of a wide character.
const SPACER: char = '\0';
/// How many pieces are withheld after one that added to a secret, if the line is never entered.
const DOUBTED_PIECES: usize = 256;

/// What comes after a piece of text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PieceEnd {
    Line,
    Move,
}

#[derive(Clone, Copy)]
pub(super) enum Motion {
    Down(isize),
    Right(isize),
    ToColumn(usize),
    To { row: usize, column: usize },
    EraseRest,
    EraseRow,
}

impl Motion {
    pub fn of(sequence: &str) -> Option<Self> {
        let (parameters, action) = sequence
            .strip_prefix("\x1b[")?
            .split_at_checked(sequence.len().checked_sub(3)?)?;
        let number = |index: usize| -> u16 {
            let field = parameters.split(';').nth(index);
            field.and_then(|field| field.parse().ok()).unwrap_or(0)
        };
        let count = || number(0).max(1) as isize;
        let place = |index: usize| usize::from(number(index).saturating_sub(1));
        Some(match action {
            "A" => Self::Down(-count()),
            "B" => Self::Down(count()),
            "C" => Self::Right(count()),
            "D" => Self::Right(-count()),
            "G" => Self::ToColumn(place(0)),
            "H" | "f" => Self::To {
                row: place(0),
                column: place(1),
            },
            "J" | "K" if number(0) == 0 => Self::EraseRest,
            "J" | "K" => Self::EraseRow,
            _ => return None,
        })
    }
}

pub(super) struct Canvas {
    /// A ring, since only the distance between rows is known.
    cells: Vec<Vec<char>>,
    row: usize,
    column: usize,
    /// Whether the cursor has moved since the last line feed. If not, the output reads as it looks.
    has_moved: bool,
    /// A secret that is being typed can go on anywhere, as when it wraps. So the first word of this
    /// many more pieces is withheld.
    doubted_pieces: usize,
}

impl Default for Canvas {
    fn default() -> Self {
        Self {
            cells: vec![Vec::new(); ROWS],
            row: 0,
            column: 0,
            has_moved: false,
            doubted_pieces: 0,
        }
    }
}

impl Canvas {
    /// Draws a piece that has no line break or move in it, and gives the bytes of it to mask.
    pub fn draw(&mut self, piece: &str, ending: PieceEnd) -> Vec<Range<usize>> {
        let mut secrets = Vec::new();
        if ending == PieceEnd::Line && !self.has_moved {
            if !piece.is_empty() {
                self.doubted_pieces = 0;
            }
        } else if !piece.is_empty() {
            secrets = self.judge(piece, ending);
        }
        self.write(piece);
        secrets
    }

    fn judge(&mut self, piece: &str, ending: PieceEnd) -> Vec<Range<usize>> {
        let (line, start) = self.in_context(piece);
        let mut findings = Findings::in_lines(&line);
        if ending == PieceEnd::Move {
            findings.secrets.extend(open_word(&line, &findings));
        }
        findings.secrets.extend(continued_word(&line, start));
        let adds_to_secret = findings
            .secrets
            .iter()
            .any(|secret| secret.start < start && secret.end > start);
        let mut secrets = within_piece(findings.secrets, start);
        secrets.extend(self.doubted_word(piece));
        self.doubted_pieces = if adds_to_secret && self.has_moved && ending == PieceEnd::Move {
            DOUBTED_PIECES
        } else {
            self.doubted_pieces.saturating_sub(1)
        };
        secrets
    }

    /// What is known of a piece that has yet to end.
    pub fn preview(&self, piece: &str) -> Findings {
        let mut findings = Findings::default();
        if self.has_moved && !piece.is_empty() {
            let (line, start) = self.in_context(piece);
            let mut in_line = Findings::in_lines(&line);
            if let Some(word) = continued_word(&line, start) {
                in_line.leave_undecided(word.start);
                in_line.secrets.push(word);
            }
            findings.secrets = within_piece(in_line.secrets, start);
            findings.undecided = in_line
                .undecided
                .filter(|&from| from < line.len())
                .map(|from| from.saturating_sub(start));
        }
        if let Some(word) = self.doubted_word(piece) {
            if word.end == piece.len() {
                findings.leave_undecided(0);
            }
            findings.secrets.push(word);
        }
        findings
    }

    fn doubted_word(&self, piece: &str) -> Option<Range<usize>> {
        if self.doubted_pieces == 0 {
            return None;
        }
        let length = run_length(piece.as_bytes(), |byte| byte > b' ');
        (length > 0).then_some(0..length)
    }

    /// The piece after what is to its left, and where it starts in that. A last space is left out,
    /// since programs print one only to make a full row wrap.
    fn in_context(&self, piece: &str) -> (String, usize) {
        let row = &self.cells[self.row];
        let mut line: String = (self.column.saturating_sub(CONTEXT)..self.column)
            .map(|column| row.get(column).copied().unwrap_or(' '))
            .filter(|&cell| cell != SPACER)
            .collect();
        let start = line.len();
        line.push_str(piece.strip_suffix(' ').unwrap_or(piece));
        (line, start)
    }

    pub fn write(&mut self, piece: &str) {
        let row = &mut self.cells[self.row];
        for c in piece.chars() {
            let width = match c {
                '\t' => 8 - self.column % 8,
                _ => c.width().unwrap_or(0),
            };
            let end = self.column + width;
            if end > COLUMNS {
                return;
            }
            if row.len() < end {
                row.resize(end, ' ');
            }
            if let [first, rest @ ..] = &mut row[self.column..end] {
                *first = c;
                rest.fill(SPACER);
            }
            self.column = end;
        }
    }

    pub fn apply(&mut self, motion: Motion) {
        let before = (self.row, self.column);
        match motion {
            Motion::Down(count) => self.row = self.row.wrapping_add_signed(count) % ROWS,
            Motion::Right(count) => self.column = self.column.saturating_add_signed(count),
            Motion::ToColumn(column) => self.column = column,
            Motion::To { row, column } => (self.row, self.column) = (row % ROWS, column),
            Motion::EraseRest => self.cells[self.row].truncate(self.column),
            Motion::EraseRow => self.cells[self.row].clear(),
        }
        self.column = self.column.min(COLUMNS);
        self.has_moved |= before != (self.row, self.column);
    }

    pub fn feed_line(&mut self) {
        self.row = (self.row + 1) % ROWS;
        self.cells[self.row].clear();
        self.has_moved = false;
    }

    /// The line editor has given up the terminal, so nothing more is typed on its line.
    pub fn end_editing(&mut self) {
        self.doubted_pieces = 0;
    }
}

/// The word that `line` ends with, if it could still become a secret. A port or a count could not.
fn open_word(line: &str, findings: &Findings) -> Option<Range<usize>> {
    let from = findings.undecided?;
    let word = &line[from..];
    let is_open = !word.contains(' ') && !word.bytes().all(|byte| byte.is_ascii_digit());
    is_open.then_some(from..line.len())
}

/// The word that the character at `start` leaves open. That character may be a typed key, and the
/// rest only a shell's suggestion.
fn continued_word(line: &str, start: usize) -> Option<Range<usize>> {
    let length = run_length(&line.as_bytes()[start..], |byte| byte > b' ');
    if start == 0 || length == 0 || line[..start].ends_with(' ') {
        return None;
    }
    let typed = &line[..line.ceil_char_boundary(start + 1)];
    let word = open_word(typed, &Findings::in_lines(typed))?;
    Some(word.start..start + length)
}

fn within_piece(secrets: Vec<Range<usize>>, start: usize) -> Vec<Range<usize>> {
    secrets
        .into_iter()
        .filter(|secret| secret.end > start)
        .map(|secret| secret.start.saturating_sub(start)..secret.end - start)
        .collect()
}
