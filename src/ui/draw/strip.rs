//! Shows each hold's whole subject: in the status bar if it fits, and otherwise in a strip over the
//! panes. What this reports as drawn is what the guard counts as in sight, so nothing is ever cut.

use ratatui::style::Style;

use super::{Canvas, theme};
use crate::geometry::Area;

use crate::term::{Line, columns_of};
use crate::text;
use crate::ui::facts::{Hold, Sighted};
use crate::ui::scene::{Content, Cursor, Tile};

/// A narrower window has no room for a marker.
const LEAST_COLUMNS: usize = 19;
/// The strip takes this fraction of the window's rows at most, or this many if there are that many.
const SHARE: usize = 3;
const LEAST_ROWS: usize = 3;
/// What begins each row of a subject that has rows of its own.
const GUTTER: &str = "▌ ";
/// What begins each row that is quoted from a pane.
const QUOTE: &str = "│ ";

fn styled(pieces: &[(&str, Style)]) -> Line {
    let mut line = Line::default();
    for (text, style) in pieces {
        line.push(text, theme::convert(*style));
    }
    line
}

impl Canvas<'_> {
    /// A hold on one row, whole, as the status bar has it. The marker is left to the pane's title
    /// if that shows it.
    pub(super) fn hold_in_bar(&self, hold: &Hold) -> Line {
        let marker = if hold.far.is_none() && self.marked.contains(&hold.terminal) {
            String::new()
        } else {
            hold.marker()
        };
        styled(&[
            (
                &format!(
                    "{marker} {} → {} ",
                    hold.agent,
                    hold.place(self.columns() / 4)
                ),
                self.theme.marker_of(hold),
            ),
            (&format!(" {} ", hold.subject), Style::new().bold()),
            (&format!(" {} ", hold.wait()), self.theme.marker_of(hold)),
        ])
    }

    /// The marker, who asks, where, and for how long, in as much detail as fits.
    fn heading(&self, hold: &Hold, note: &str) -> Line {
        let (marker, columns) = (hold.marker(), self.columns());
        let end = format!(" → {} {:>3}{note} ", hold.place(columns / 4), hold.wait());
        let agent = text::fit(
            &hold.agent.to_string(),
            columns.saturating_sub(marker.len() + columns_of(&end) + 1),
        );
        styled(&[(
            &format!("{marker} {agent}{end}"),
            self.theme.marker_of(hold),
        )])
    }

    /// The subject in rows under a heading. They break between words where they can.
    fn subject_rows(&self, hold: &Hold) -> Vec<Line> {
        let room = self.columns() - columns_of(GUTTER);
        let pieces = hold
            .subject
            .lines()
            .flat_map(|line| text::wrap_words(line, room));
        pieces
            .map(|piece| styled(&[(GUTTER, self.theme.warning), (piece, Style::new().bold())]))
            .collect()
    }

    /// Whether the hold needs its pane in sight, and that is not wholly in view.
    pub(super) fn must_quote(&self, hold: &Hold) -> bool {
        !hold.rows.is_empty() && (hold.far.is_some() || self.unseen.contains(&hold.id))
    }

    /// What the hold goes to, if its pane is not wholly in view.
    fn pane_rows(&self, hold: &Hold) -> Vec<Line> {
        let rows = hold.rows.iter().filter(|_| self.must_quote(hold));
        let mut quoted: Vec<&Line> = rows.map(|(_, row)| row).collect();
        // An editor fills its screen with rows such as `~`.
        quoted.dedup_by(|row, above| row == above && !row.text().contains(char::is_alphanumeric));
        let pieces = quoted
            .into_iter()
            .flat_map(|row| row.wrap(self.columns() - columns_of(QUOTE)));
        pieces
            .map(|piece| {
                let mut row = styled(&[(QUOTE, self.theme.warning)]);
                row.append(&piece);
                row
            })
            .collect()
    }

    /// A hold's rows in a strip of at most `room`, and which page of it they are.
    fn entry(&self, hold: &Hold, room: usize) -> (Vec<Line>, Sighted) {
        let mut heading = self.heading(hold, "");
        let widths = self
            .facts
            .holds
            .iter()
            .map(|hold| self.heading(hold, "").width());
        heading.pad(
            widths.max().unwrap_or(0),
            theme::convert(self.theme.marker_of(hold)),
        );
        let mut rows = self.pane_rows(hold);
        let is_short = heading.width() + 1 + text::columns(&hold.subject) <= self.columns();
        if is_short && rows.is_empty() && !hold.subject.contains('\n') {
            heading.append(&styled(&[(
                &format!(" {}", hold.subject),
                Style::new().bold(),
            )]));
            return (vec![heading], hold.sighted(0, 1));
        }
        // The subject stays in sight while the pane's rows take their turns, if they have room to.
        let mut fixed = self.subject_rows(hold);
        if fixed.len() > room / 2 || room < 3 {
            rows.splice(..0, fixed.drain(..));
        }
        let each = room.saturating_sub(1 + fixed.len()).max(1);
        let pages = rows.len().div_ceil(each).max(1);
        let page = hold
            .pages
            .get(&self.window)
            .copied()
            .filter(|&page| page < pages)
            .unwrap_or(0);
        let mut entry = vec![heading];
        entry.extend(rows.into_iter().skip(page * each).take(each));
        if pages > 1 {
            entry[0] = self.heading(hold, &format!("  {}/{pages}", page + 1));
            entry.resize_with(each + 1, || styled(&[(GUTTER, self.theme.warning)]));
        }
        entry.extend(fixed);
        let rule = "━".repeat(self.columns().saturating_sub(entry[0].width()));
        entry[0].append(&styled(&[(&rule, self.theme.warning)]));
        (entry, hold.sighted(page, pages))
    }

    /// The strip's rows. Holds come oldest first, and those that do not fit wait their turn. One that
    /// needs the person's key comes last, so that it keeps none waiting for minutes.
    pub(super) fn strip_rows(&mut self) -> Vec<Line> {
        let above_bar = usize::from(self.scene.size.rows).saturating_sub(1);
        let room = (above_bar / SHARE).max(LEAST_ROWS).min(above_bar);
        let mut rows = Vec::new();
        let mut holds: Vec<&Hold> = self.facts.holds.iter().collect();
        holds.sort_by_key(|hold| hold.needs_key);
        for hold in holds {
            if self.columns() < LEAST_COLUMNS {
                break;
            }
            let (entry, drawn) = self.entry(hold, room);
            if rows.len() + entry.len() > room {
                break;
            }
            rows.extend(entry);
            self.scene.holds.push(drawn);
        }
        rows
    }

    /// Lays the strip over all else, above the `taken` rows at the bottom. If the person's cursor
    /// is there it goes to the top, below the titles.
    pub(super) fn place_strip(&mut self, rows: Vec<Line>, taken: u16) {
        let (height, size) = (rows.len() as u16, self.scene.size);
        let at = |top: u16| Area {
            left: 0,
            top,
            width: size.columns,
            height,
        };
        let cursor_row = match self.scene.cursor {
            Cursor::Hidden => None,
            Cursor::At(point) => Some(point.row),
            Cursor::Of(id, body) => Some(
                body.top
                    + self.facts.terminals[&id]
                        .cursor_row
                        .min(body.height.saturating_sub(1)),
            ),
        };
        let lowest = at(size.rows.saturating_sub(taken + height));
        let is_clear = |area: &Area| {
            area.bottom() <= lowest.bottom() && cursor_row.is_none_or(|row| !area.has_row(row))
        };
        let area = [lowest, at(1), at(0)]
            .into_iter()
            .find(is_clear)
            .unwrap_or(lowest);
        self.scene.strip = area;
        self.scene.overlays.push(Tile {
            area,
            content: Content::Rows(rows),
        });
    }

    /// Puts a whole row over the status bar, starting at `left`.
    pub(super) fn place_in_bar(&mut self, line: Line, left: usize, hold: &Hold) {
        let area = Area {
            left: left as u16,
            top: self.scene.size.rows - 1,
            width: line.width() as u16,
            height: 1,
        };
        self.scene.overlays.push(Tile {
            area,
            content: Content::Rows(vec![line]),
        });
        self.scene.holds.push(hold.sighted(0, 1));
    }
}
