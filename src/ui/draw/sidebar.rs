//! The board as a list at the right edge, the most urgent first.

use std::ops::Range;

use ratatui::text::{Line as Text, Span};
use ratatui::widgets::{Block, Borders, List, ListItem};

use super::board::{age, mark};
use super::{Canvas, theme};
use crate::geometry::Area;
use crate::text;
use crate::ui::board::{Board, Row};

/// How many items, taken in this order, fit whole in `room` rows.
fn count_fitting<'a>(items: impl Iterator<Item = &'a ListItem<'static>>, room: usize) -> usize {
    let (mut count, mut used) = (0, 0);
    for item in items {
        used += item.height();
        if used > room {
            break;
        }
        count += 1;
    }
    count
}

/// The items that show in `room` rows, from `first` on or as far down as there is more to see.
fn in_view(items: &[ListItem<'static>], first: usize, room: usize) -> Range<usize> {
    if count_fitting(items.iter(), room) == items.len() {
        return 0..items.len();
    }
    // The last row says how many are left out.
    let room = room.saturating_sub(1);
    let on_last_page = count_fitting(items.iter().rev(), room).max(1);
    let first = first.min(items.len() - on_last_page);
    first..first + count_fitting(items[first..].iter(), room)
}

fn left_out(above: usize, below: usize) -> Option<String> {
    match (above, below) {
        (0, 0) => None,
        (0, _) => Some(format!(" {below} below")),
        (_, 0) => Some(format!(" {above} above")),
        _ => Some(format!(" {above} above, {below} below")),
    }
}

impl Canvas<'_> {
    /// Draws the sidebar, scrolled past `first` entries if it can be. Says how many it is past.
    pub(super) fn sidebar(&mut self, board: &Board, width: u16, first: usize) -> usize {
        let size = self.scene.size;
        let area = Area {
            left: size.columns - width,
            top: 0,
            width,
            height: size.rows - 1,
        };
        let rows = board.by_urgency();
        let focus = self.focus.map(|id| board.place_of(id));
        let mut items = Vec::new();
        for row in &rows {
            let is_focus = focus.as_ref().is_some_and(|focus| row.is_at(focus));
            items.push(self.sidebar_item(row, is_focus, usize::from(width - 2)));
        }
        let shown = in_view(&items, first, area.body().height.into());
        let mut top = area.body().top;
        for index in shown.clone() {
            let height = items[index].height() as u16;
            let place = Area {
                top,
                height,
                ..area
            };
            self.scene.places.push((place, rows[index].place()));
            top += height;
        }
        let heading = match rows.iter().filter(|row| row.entry.needs_person).count() {
            0 => " Nothing needs you".to_owned(),
            1 => " 1 needs you".to_owned(),
            count => format!(" {count} need you"),
        };
        let style = self.theme.strong.not_dim();
        let mut block = Block::new()
            .borders(Borders::LEFT)
            .border_style(self.theme.quiet)
            .title(Span::styled(heading, style));
        if let Some(footer) = left_out(shown.start, rows.len() - shown.end) {
            block = block.title_bottom(Span::styled(footer, style));
        }
        let list = List::new(items.drain(shown.clone())).block(block);
        self.scene.overlays.push(theme::render(area, list));
        shown.start
    }

    /// Its title and state, then where it is, and then what it asks.
    fn sidebar_item(&self, row: &Row<'_>, is_focus: bool, width: usize) -> ListItem<'static> {
        let state = format!(" {} {}", row.state(), age(row));
        let room = width.saturating_sub(3 + text::columns(state.trim_end()));
        let title = text::fit(&row.entry.title, room);
        let gap = " ".repeat(room.saturating_sub(text::columns(&title)));
        let first = format!(
            "{}{} {title}{gap}{}",
            if is_focus { '›' } else { ' ' },
            mark(row).unwrap_or(" "),
            state.trim_end()
        );
        let indented = |words: &str| {
            format!(
                "   {}",
                text::fit(words.trim_end(), width.saturating_sub(3))
            )
        };
        let place = format!(
            "{} {}  {}",
            row.workspace.name, row.entry.tab, row.entry.branch
        );
        let mut lines = vec![
            Text::styled(first, self.style_of(row)),
            Text::styled(indented(&place), self.theme.quiet),
        ];
        if mark(row).is_some() && !row.entry.message.is_empty() {
            lines.push(Text::raw(indented(&row.entry.message)));
        }
        ListItem::new(lines)
    }
}
