//! Carries a terminal through a restart. Each part turns itself into the types of `format`, and back.
//! What comes back may be damaged, so each part brings it within its own rules, and none fails.

pub(super) mod format;
mod screen;
#[cfg(test)]
mod tests;

pub use format::State;

use super::Term;
use super::screen::Screen;
use super::update::Update;
use crate::geometry::{Position, Size};
use crate::text;

/// No count gets this far, and nothing that is added to one overflows.
const MAX_COUNT: u64 = 1 << 62;

/// A stored line number or counter, made safe to add to.
pub(super) fn count(stored: u64) -> u64 {
    stored.min(MAX_COUNT)
}

pub(super) fn position(stored: Position) -> Position {
    Position {
        line: count(stored.line),
        column: stored.column.min(isize::MAX as usize / 2),
    }
}

fn title(mut stored: String) -> String {
    stored.retain(|c| !text::is_forbidden(c));
    stored
}

impl Term {
    /// All that it takes to make this terminal again. Compressed history is shared, not copied.
    pub fn state(&self) -> State {
        let open_sequence = self.scanner.as_ref().map(|scanner| scanner.open_sequence());
        State {
            screen: (&self.screen).into(),
            marks: (&self.marks).into(),
            reports: (&self.reports).into(),
            palette: self.palette.clone().into(),
            recolored: self.recolored.clone(),
            links: self.links.store(),
            history_lines: self.history_lines,
            readable_from: self.readable_from,
            widths: self.widths.into(),
            title: self.title.clone(),
            is_title_passing: self.is_title_passing,
            saved_titles: self.titles.clone(),
            folder: self.folder.clone(),
            update: self.update.as_ref().map(|_| format::Update {
                grid: self.shown().into(),
                is_cursor_visible: self.is_cursor_visible(),
            }),
            updates: self.updates,
            open_sequence: open_sequence.unwrap_or_default().to_owned(),
            replies: self.replies.clone(),
            events: self.events.clone(),
            resume_reports: self.resume_reports.clone(),
        }
    }

    /// The terminal that `state` was taken of, with every row damaged. Links keep their numbers,
    /// so make all such terminals before any terminal is fed.
    pub fn from_state(state: State) -> Self {
        // vte does not show its state, so it reads the sequence again, with nothing to harm.
        let mut scratch = Self::new(Size::default(), 0);
        scratch.feed(&state.open_sequence);
        let screen = Screen::from(state.screen);
        Self {
            scanner: scratch.scanner,
            marks: state.marks.into(),
            reports: state.reports.into(),
            palette: state.palette.into(),
            recolored: state.recolored,
            links: state.links.into(),
            history_lines: state.history_lines.min(isize::MAX as usize),
            readable_from: count(state.readable_from),
            widths: state.widths.into(),
            title: title(state.title),
            is_title_passing: state.is_title_passing,
            titles: state.saved_titles.into_iter().map(title).collect(),
            folder: state.folder,
            update: state.update.map(|update| Update::Copied {
                grid: Box::new(screen::grid(update.grid, screen.size)),
                is_cursor_visible: update.is_cursor_visible,
            }),
            updates: count(state.updates),
            is_busy: false,
            replies: state.replies,
            events: state.events,
            resume_reports: state.resume_reports,
            screen,
        }
    }
}
