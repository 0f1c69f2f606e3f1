//! Finds where input would go on the screen, and the line that it would join.

use std::ops::Range;

use super::Term;
use super::line::Line;
use super::marks::Prompt;
use super::passage::{Passage, Reading};
use super::region::Region;
use super::style::{Flags, Style};
use super::width;
use crate::geometry::{Point, Position};
use crate::guard::{Caret, Marked, Screen};

/// Shells keep a right-hand prompt at least this far from what is typed, and this near the edge.
const RIGHT_PROMPT_GAP: usize = 1;
const RIGHT_PROMPT_MARGIN: usize = 2;
/// A prompt with more lines than this between it and the cursor has been left behind.
const MAX_COMMAND_LINES: u64 = 500;
/// How many of history's pieces of a very long line are joined to it.
const MAX_PIECES: usize = 4;

/// The logical line that the caret is on, as an agent may see it.
#[derive(Debug, PartialEq, Eq)]
pub struct CursorLine {
    pub before: String,
    /// What follows the caret, less the suggestion.
    pub after: String,
    /// Faint text right after the caret.
    pub ghost: String,
}

/// A logical line, cut at the caret.
struct Split {
    line: Line,
    rows: Range<usize>,
    /// The bytes of the suggestion, which starts at the caret.
    ghost: Range<usize>,
    /// Where a right-hand prompt starts, or the line ends.
    end: usize,
}

impl Term {
    /// Where the next character will go, and what shows that.
    pub(super) fn caret(&self) -> (Point, Caret) {
        let cursor = self.cursor();
        if self.is_cursor_visible() {
            return (cursor, Caret::Cursor);
        }
        let drawn_in = |row: u16| {
            Some(Point {
                row,
                column: drawn_cursor(self.row(row.into()))? as u16,
            })
        };
        let rows = std::iter::once(cursor.row).chain((0..self.size().rows).rev());
        // A program that has gone may have left its cursor on the screen.
        let began = self
            .marks
            .running()
            .and_then(|command| command.output)
            .filter(|&began| began <= self.position());
        let is_left_over = |point: &Point| {
            !self.is_alternate() && began.is_some_and(|began| self.position_of(*point) < began)
        };
        match rows.filter_map(drawn_in).find(|point| !is_left_over(point)) {
            Some(point) => (point, Caret::Drawn),
            None => (cursor, Caret::Hidden),
        }
    }

    fn split_at(&self, caret: Point) -> Split {
        let region = Region::around(self, caret);
        let (row, height) = (usize::from(caret.row), usize::from(self.size().rows));
        let top = (0..row)
            .rfind(|&above| !region.is_wrapped(above))
            .map_or(0, |above| above + 1);
        let bottom = (row..height)
            .find(|&row| !region.is_wrapped(row))
            .unwrap_or(height - 1);
        let mut line = if top == 0 {
            self.scrolled_off_start()
        } else {
            Line::default()
        };
        for above in top..row {
            line.append(&region.row(above));
        }
        let is_past_edge = caret == self.cursor() && self.screen.cursor().wrap_pending;
        let column =
            line.width() + usize::from(caret.column) - region.left() + usize::from(is_past_edge);
        for rest in row..=bottom {
            line.append(&region.row(rest));
        }
        line.pad(column, Style::PLAIN);
        let at = line.locate(column).0;
        let mut end = line.text().trim_end().len().max(at);
        if row == bottom && self.may_have_right_prompt(row) {
            end = at + right_prompt_start(&line, at..end);
        }
        Split {
            ghost: at..ghost_end(&line, at..end),
            line,
            rows: top..bottom + 1,
            end,
        }
    }

    fn may_have_right_prompt(&self, row: usize) -> bool {
        let line = self.row(row);
        let end = line.column_of(line.text().trim_end().len());
        end + RIGHT_PROMPT_MARGIN >= usize::from(self.size().columns) && !self.is_alternate()
    }

    /// The start of the first row's line, where that is in history.
    fn scrolled_off_start(&self) -> Line {
        let history = self.history();
        let oldest = history.first().max(self.readable_from);
        let earlier = (oldest..history.end()).rev().take(MAX_PIECES);
        let pieces =
            earlier.take_while(|&number| !self.is_alternate() && history.is_continued(number));
        let start = pieces.last().unwrap_or(history.end());
        let mut line = Line::default();
        for number in start..history.end() {
            line.append(&history.line(number));
        }
        line
    }

    pub fn cursor_line(&self) -> CursorLine {
        let Split {
            line, ghost, end, ..
        } = self.split_at(self.caret().0);
        let readable = |bytes: Range<usize>| {
            let mut passage = Passage::new(Reading::WHOLE, self.widths);
            passage.push(&line, bytes);
            passage.finish().text
        };
        CursorLine {
            before: readable(0..ghost.start),
            after: readable(ghost.end..end).trim_end().to_owned(),
            ghost: readable(ghost).trim_end().to_owned(),
        }
    }

    /// All before the terminal's own cursor on its line.
    pub(super) fn text_before_cursor(&self) -> String {
        let split = self.split_at(self.cursor());
        split.line.text()[..split.ghost.start].to_owned()
    }

    /// The screen for the guard. `prompt` is the one that a shell in the foreground waits at.
    pub fn survey(&self, prompt: Option<&Prompt>) -> Screen {
        // A shell hides the cursor only for a moment, and draws none of its own.
        let (point, caret) = if prompt.is_some() {
            (self.cursor(), Caret::Cursor)
        } else {
            self.caret()
        };
        let (split, height) = (self.split_at(point), usize::from(self.size().rows));
        let (text, position) = (split.line.text(), self.position_of(point));
        let before = &text[..split.ghost.start];
        let is_unreadable = |line: &Line| line.has_style(Style::is_unreadable);
        let region = Region::around(self, point);
        let mut below = text_of(&region, split.rows.end..height);
        below.truncate(below.trim_end().len());
        Screen {
            above: text_of(&region, 0..split.rows.start),
            before: before.to_owned(),
            ghost: text[split.ghost.clone()].trim_end().to_owned(),
            after: text[split.ghost.end..split.end].trim_end().to_owned(),
            below,
            line: position.line,
            caret,
            is_line_inverse: caret == Caret::Cursor
                && ends_inverse(&split.line, before.trim_end().len()),
            alternate: self.is_alternate(),
            marked: prompt.map(|prompt| Marked {
                serial: prompt.serial,
                typed: self.typed_at(prompt, position, before),
            }),
            is_confidential: is_unreadable(&split.line)
                || (0..height).any(|row| is_unreadable(self.row(row))),
        }
    }

    /// All from a prompt's end to the cursor, if the prompt is still as it was printed.
    fn typed_at(&self, prompt: &Prompt, cursor: Position, before: &str) -> Option<String> {
        let (input, printed) = (prompt.input?, self.marks.prompt_text());
        if self.is_alternate() || cursor.line.checked_sub(input.line)? > MAX_COMMAND_LINES {
            return None;
        }
        if cursor == input {
            return Some(String::new());
        }
        let whole = if cursor.line == input.line {
            before.to_owned()
        } else {
            let mut lines = self.document().copy(Position::start_of(input.line), cursor);
            let blanks = &before[before.trim_end_matches(' ').len()..];
            if blanks == before {
                lines.push('\n');
            }
            lines + blanks
        };
        // A line's trailing blanks are not kept, and with nothing typed those are the prompt's.
        let after_blank_line = || {
            whole
                .strip_prefix(printed.trim_end())
                .filter(|rest| rest.starts_with('\n'))
        };
        whole
            .strip_prefix(printed)
            .or_else(after_blank_line)
            .map(str::to_owned)
    }
}

/// Whether a word in reverse video ends at this byte.
fn ends_inverse(line: &Line, end: usize) -> bool {
    let last = line.runs_in(0..end).last();
    last.is_some_and(|(text, style)| {
        style.flags.contains(Flags::INVERSE) && text.contains(char::is_alphanumeric)
    })
}

fn text_of(region: &Region<'_>, rows: Range<usize>) -> String {
    let mut text = String::new();
    for row in rows {
        if region.is_wrapped(row) {
            text.push_str(region.row(row).text());
        } else {
            text.push_str(region.row(row).text().trim_end_matches(' '));
            text.push('\n');
        }
    }
    text
}

/// The column of a lone cell in reverse video, or of a lone block that ends the row, which is how
/// programs draw a cursor of their own.
fn drawn_cursor(row: &Line) -> Option<usize> {
    let is_inverse = |style: Style| style.flags.contains(Flags::INVERSE);
    if !row.has_style(is_inverse) {
        let before = row.text().trim_end().strip_suffix('█')?;
        return (!before.contains('█')).then(|| row.column_of(before.len()));
    }
    // This is how zsh shows that output ended without a line break.
    if row.runs().any(|(text, style)| {
        matches!(text, "%" | "#") && is_inverse(style) && style.flags.contains(Flags::BOLD)
    }) {
        return None;
    }
    let (mut column, mut found) = (0, None);
    for cell in row.cells() {
        if is_inverse(cell.style) && found.replace(column).is_some() {
            return None;
        }
        column += cell.width;
    }
    found
}

/// How far into `bytes`, which end at the right edge, a right-hand prompt starts. That is after the
/// widest gap, if the gap follows the caret or a suggestion.
fn right_prompt_start(line: &Line, bytes: Range<usize>) -> usize {
    let text = &line.text()[bytes.clone()];
    let mut offset = 0;
    for (run, style) in line.runs_in(bytes) {
        let starts_with_gap = run.starts_with(' ') && !style.is_faint();
        let gap = run.find("  ").or(starts_with_gap.then_some(0));
        match gap {
            Some(at) if at == 0 || style.is_faint() => {
                let rest = &text[offset + at..];
                let prompt = rest.trim_start();
                // A command that was pasted after a few spaces has fewer of them than of its own text.
                let is_far = rest.len() - prompt.len() >= RIGHT_PROMPT_GAP
                    && width::columns_of(prompt) < line.width() * 3 / 5;
                return if is_far { offset + at } else { text.len() };
            }
            _ if style.is_faint() => offset += run.len(),
            _ => break,
        }
    }
    text.len()
}

/// Where the faint text at the start of `bytes` ends.
fn ghost_end(line: &Line, bytes: Range<usize>) -> usize {
    let (mut end, mut reached) = (bytes.start, bytes.start);
    for (index, (text, style)) in line.runs_in(bytes).enumerate() {
        reached += text.len();
        // Programs that draw their own cursor put it on the suggestion's first letter.
        let is_under_cursor = index == 0
            && style.flags.contains(Flags::INVERSE)
            && width::cells_of(text).count() == 1;
        if style.is_faint() {
            end = reached;
        } else if text != " " && !is_under_cursor {
            break;
        }
    }
    end
}
