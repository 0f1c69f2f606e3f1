//! The board as a list at the right edge: a group for each workspace, the most urgent first.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};
use ratatui::widgets::{Block, Borders, List, ListItem};

use super::board::{age, mark, name};
use super::{Canvas, theme};
use crate::geometry::Area;
use crate::protocol::board::Place;
use crate::protocol::status::State;
use crate::text;
use crate::ui::board::{Board, Row};

/// The columns before a row's name: the focus, its mark with a space on each side, and a gap.
const INDENT: usize = 5;
/// With fewer columns a row's mark has to say its state alone.
const COLUMNS_FOR_STATE: usize = 32;

/// How much is listed. Less is, only to bring all that is urgent into view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    /// Only what is urgent, one row each.
    Terse,
    /// That, with what each asks.
    Urgent,
    /// What works, too.
    Active,
    All,
}

impl Detail {
    fn lists(self, row: &Row<'_>) -> bool {
        let is_working = row.entry.state == Some(State::Working);
        row.is_urgent() || self == Self::All || self == Self::Active && is_working
    }
}

struct Item {
    lines: Vec<Text<'static>>,
    /// Where a click on it goes.
    place: Place,
    is_heading: bool,
    is_urgent: bool,
}

/// How many items, taken in this order, fit whole in `room` rows.
fn count_fitting<'a>(items: impl Iterator<Item = &'a Item>, room: usize) -> usize {
    let (mut count, mut used) = (0, 0);
    for item in items {
        used += item.lines.len();
        if used > room {
            break;
        }
        count += 1;
    }
    count
}

/// The items that show in `room` rows, from `first` on or as far down as there is more to see.
fn in_view(items: &[Item], first: usize, room: usize) -> Range<usize> {
    if count_fitting(items.iter(), room) == items.len() {
        return 0..items.len();
    }
    // The last row says how many are left out.
    let room = room.saturating_sub(1);
    let on_last_page = count_fitting(items.iter().rev(), room).max(1);
    let first = first.min(items.len() - on_last_page);
    first..first + count_fitting(items[first..].iter(), room)
}

fn left_out(above: &[Item], below: &[Item]) -> Option<String> {
    let count = |items: &[Item]| items.iter().filter(|item| !item.is_heading).count();
    match (count(above), count(below)) {
        (0, 0) => None,
        (0, below) => Some(format!(" {below} below")),
        (above, 0) => Some(format!(" {above} above")),
        (above, below) => Some(format!(" {above} above, {below} below")),
    }
}

/// `left` and then `aside`, as far as they fit, with `right` at the end of `width` columns.
fn spread(left: Span<'_>, aside: &str, right: Span<'static>, width: usize) -> Vec<Span<'static>> {
    let room = width.saturating_sub(right.width());
    let left = Span::styled(text::fit(&left.content, room), left.style);
    let room = room.saturating_sub(left.width());
    let aside = match room {
        6.. if !aside.is_empty() => text::fit(&format!("  {aside}"), room),
        _ => String::new(),
    };
    let gap = " ".repeat(room.saturating_sub(text::columns(&aside)));
    vec![left, Span::styled(aside + &gap, Style::new().dim()), right]
}

impl Canvas<'_> {
    /// Draws the sidebar, scrolled past `first` items if it can be. Says how many it is past.
    pub(super) fn sidebar(&mut self, board: &Board, width: u16, first: usize) -> usize {
        let size = self.scene.size;
        let area = Area {
            left: size.columns - width,
            top: 0,
            width,
            height: size.rows - 1,
        };
        let (groups, room) = (board.grouped(), usize::from(area.body().height));
        let focus = self.focus.map(|id| board.place_of(id));
        let items_in = |detail: Detail| -> Vec<Item> {
            let groups = groups.iter();
            let items = |rows: &Vec<Row<'_>>| {
                self.group(rows, detail, focus.as_ref(), usize::from(width - 2))
            };
            groups.flat_map(items).collect()
        };
        let shows_urgent = |items: &Vec<Item>| {
            let below = &items[in_view(items, 0, room).end..];
            below.iter().all(|item| !item.is_urgent)
        };
        let mut choices = [Detail::All, Detail::Active, Detail::Urgent]
            .into_iter()
            .map(&items_in);
        let items = choices
            .find(shows_urgent)
            .unwrap_or_else(|| items_in(Detail::Terse));
        let shown = in_view(&items, first, room);
        let mut top = area.body().top;
        for item in &items[shown.clone()] {
            let height = item.lines.len() as u16;
            let row = Area {
                top,
                height,
                ..area
            };
            self.scene.places.push((row, item.place.clone()));
            top += height;
        }
        let heading = match board.attention() {
            0 => " Nothing needs you".to_owned(),
            1 => " 1 needs you".to_owned(),
            count => format!(" {count} need you"),
        };
        let style = Style::new().bold().not_dim();
        let mut block = Block::new()
            .borders(Borders::LEFT)
            .border_style(self.theme.quiet)
            .title(Span::styled(heading, style));
        if let Some(footer) = left_out(&items[..shown.start], &items[shown.end..]) {
            block = block.title_bottom(Span::styled(footer, style));
        }
        let listed = items[shown.clone()]
            .iter()
            .map(|item| ListItem::new(item.lines.clone()));
        self.scene
            .overlays
            .push(theme::render(area, List::new(listed).block(block)));
        shown.start
    }

    /// A workspace's name and branch, with a count of what is not listed, and then its rows.
    fn group(
        &self,
        rows: &[Row<'_>],
        detail: Detail,
        focus: Option<&Place>,
        width: usize,
    ) -> Vec<Item> {
        let Some(first) = rows.first() else {
            return Vec::new();
        };
        let (workspace, branch) = (&first.workspace.name, &first.workspace.entries[0].branch);
        let listed: Vec<&Row<'_>> = rows.iter().filter(|row| detail.lists(row)).collect();
        let folded = match rows.len() - listed.len() {
            0 => String::new(),
            count => format!(" +{count}"),
        };
        let style = match focus {
            Some(focus) if focus.workspace == *workspace => self.theme.strong,
            _ => Style::new().bold(),
        };
        let title = Span::styled(format!(" {}", self.named(workspace)), style);
        let heading = spread(title, branch, Span::styled(folded, self.theme.quiet), width);
        let mut items = vec![Item {
            lines: vec![Text::from(heading)],
            place: first.place(),
            is_heading: true,
            is_urgent: false,
        }];
        for row in listed {
            let is_focus = focus.is_some_and(|focus| row.is_at(focus));
            let mut lines = vec![self.sidebar_row(row, is_focus, branch, width)];
            if detail > Detail::Terse && row.is_urgent() && !row.entry.message.is_empty() {
                let message = text::fit(&row.entry.message, width.saturating_sub(INDENT));
                lines.push(Text::raw(" ".repeat(INDENT) + &message));
            }
            items.push(Item {
                lines,
                place: row.place(),
                is_heading: false,
                is_urgent: row.is_urgent(),
            });
        }
        items
    }

    /// Its mark and name, its branch unless that is the `usual` one, and its state.
    fn sidebar_row(
        &self,
        row: &Row<'_>,
        is_focus: bool,
        usual: &str,
        width: usize,
    ) -> Text<'static> {
        let state = match (mark(row), width) {
            (None, _) => String::new(),
            (Some(_), COLUMNS_FOR_STATE..) => format!(" {} {:>3}", row.state(), age(row)),
            (Some(_), _) => format!(" {}", age(row)),
        };
        let mut style = if row.is_urgent() {
            Style::new().bold()
        } else {
            Style::new()
        };
        if is_focus {
            style = style.patch(self.theme.accent);
        }
        let branch = Some(&*row.entry.branch).filter(|branch| *branch != usual);
        let mut spans = vec![
            Span::styled(if is_focus { "›" } else { " " }, self.theme.strong),
            Span::styled(
                format!(" {} ", mark(row).unwrap_or(" ")),
                self.mark_style(row),
            ),
            Span::raw(" "),
        ];
        spans.extend(spread(
            Span::styled(name(row), style),
            branch.unwrap_or_default(),
            Span::styled(state.trim_end().to_owned(), self.theme.quiet),
            width.saturating_sub(INDENT),
        ));
        Text::from(spans)
    }
}
