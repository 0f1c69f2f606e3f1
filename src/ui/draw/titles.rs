//! Each pane's title row, the borders between panes, and the panes' numbers.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};

use super::{Canvas, theme};
use crate::geometry::{Area, Point};
use crate::protocol::{TerminalId, wire_name};
use crate::text;
use crate::ui::board::symbol;
use crate::ui::facts::Hold;

const BAR_CELLS: usize = 5;

impl Canvas<'_> {
    /// Draws a pane's title. Says whether it shows the whole marker of a hold.
    pub(super) fn title(&mut self, id: TerminalId, area: Area, scrolled: Option<String>) -> bool {
        let (facts, theme, width) = (self.facts, self.theme, usize::from(area.width));
        let Some(terminal) = facts.terminals.get(&id) else {
            return false;
        };
        let (hold, focused) = (facts.hold_on(id), self.focus == Some(id));
        let number = format!(" {id} ");
        let mut right = hold
            .map(|hold| self.hold_marker(hold, width, number.len()))
            .unwrap_or_default();
        let zoomed = facts
            .workspace
            .tab_of(id)
            .filter(|tab| tab.zoomed() == Some(id))
            .map(|_| "zoomed".to_owned());
        let flash = terminal.flash.clone().filter(|_| hold.is_none());
        let attention = terminal
            .attention
            .filter(|_| !focused)
            .map(|state| format!("{} {}", symbol(state), wire_name(&state)));
        let notes = attention
            .into_iter()
            .chain(flash)
            .chain(scrolled)
            .chain(terminal.badges.iter().cloned())
            .chain(zoomed);
        for note in notes {
            let room = width.saturating_sub(number.len() + theme::width(&right) + 2);
            if room >= 6 {
                let note = format!(" {} ", text::fit(&note, room));
                right.insert(0, Span::styled(note, Style::new().bold()));
            }
        }
        let room = width.saturating_sub(theme::width(&right));
        let name = text::fit(
            &format!("{number}{}", terminal.program),
            room.saturating_sub(1),
        );
        let mut spans = vec![Span::styled(
            name,
            if focused { theme.strong } else { Style::new() },
        )];
        let detail_room = room.saturating_sub(theme::width(&spans) + 5);
        if detail_room >= 4 {
            spans.push(Span::styled(
                format!("  {}", text::fit(&terminal.detail, detail_room)),
                theme.quiet,
            ));
        }
        let (rule, style) = match (hold.is_some(), focused) {
            _ if hold.is_some_and(|hold| hold.needs_key) => ("═", theme.warning),
            (true, _) => (if focused { "━" } else { "─" }, theme.warning),
            (false, true) => ("━", theme.accent),
            (false, false) => ("─", theme.quiet),
        };
        if let Some(length) = room.checked_sub(theme::width(&spans) + 1) {
            spans.push(Span::styled(format!(" {}", rule.repeat(length)), style));
        }
        spans.extend(right);
        self.tile(area.row(area.top), vec![Text::from(spans)]);
        hold.is_some_and(|hold| hold.marker().len() <= width)
    }

    /// The marker, then as much as fits of the countdown and the agent. It comes before any title.
    fn hold_marker(&self, hold: &Hold, width: usize, spared: usize) -> Vec<Span<'static>> {
        let marker = Some(hold.marker())
            .filter(|marker| marker.len() <= width)
            .unwrap_or_else(|| "⏎".to_owned());
        let share = hold
            .left
            .unwrap_or(hold.length)
            .div_duration_f32(hold.length);
        let full = (share * BAR_CELLS as f32).ceil().min(BAR_CELLS as f32) as usize;
        let bar = Span::styled(
            format!(" {}{}", "█".repeat(full), "░".repeat(BAR_CELLS - full)),
            self.theme.warning,
        );
        let mut spans = vec![Span::styled(marker, self.theme.marker_of(hold))];
        let bar = Some(bar).filter(|_| !hold.needs_key);
        for extra in bar
            .into_iter()
            .chain([Span::raw(format!(" {} ", hold.agent))])
        {
            if spared + theme::width(&spans) + extra.width() < width {
                spans.push(extra);
            }
        }
        if theme::width(&spans) < width {
            spans.insert(0, Span::raw(" "));
        }
        spans
    }

    pub(super) fn border(&mut self, line: Area) {
        let has_title = |row: u16, column: u16| {
            self.arrangement
                .pane_at(Point { row, column })
                .is_some_and(|pane| pane.1.top == row)
        };
        let symbol = |row: u16| match (
            has_title(row, line.left.wrapping_sub(1)),
            has_title(row, line.left + 1),
        ) {
            _ if row == line.top => "┬",
            (true, true) => "┼",
            (true, false) => "┤",
            (false, true) => "├",
            (false, false) => "│",
        };
        let rows = (line.top..line.bottom())
            .map(|row| Text::styled(symbol(row), self.theme.quiet))
            .collect();
        self.tile(line, rows);
    }

    pub(super) fn numbers(&mut self) {
        for (id, area) in self.arrangement.panes.clone() {
            let (label, body) = (format!("   {id}   "), area.body());
            let (width, height) = ((label.len() as u16).min(body.width), body.height.min(3));
            let area = Area {
                left: body.left + (body.width - width) / 2,
                top: body.top + (body.height - height) / 2,
                width,
                height,
            };
            let row = |row: u16| {
                if row == height / 2 {
                    id.to_string()
                } else {
                    String::new()
                }
            };
            let rows = (0..height).map(|index| {
                Text::styled(
                    format!("{:^1$}", row(index), width.into()),
                    self.theme.selected.bold(),
                )
            });
            self.overlay(area, rows.collect());
        }
    }
}
