//! The left of the status bar: the workspace's name and its tabs, in as much detail as fits.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Canvas, Spans, theme};
use crate::config::USUAL_HOLD_SECONDS;
use crate::geometry::Area;
use crate::protocol::TerminalId;
use crate::text;
use crate::ui::board::symbol;
use crate::workspace::Tab;

const NAME_COLUMNS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Every tab has its name and its owner's.
    Full,
    /// Every tab has the start of its name.
    Brief,
    /// Only the current tab has a name.
    Numbers,
    /// Only the tabs that are current, held or need the person are there.
    Least,
}

struct Label {
    spans: Spans,
    /// Where a click on it goes.
    target: Option<TerminalId>,
}

impl Label {
    fn plain(text: String, style: Style) -> Self {
        Self {
            spans: vec![Span::styled(text, style)],
            target: None,
        }
    }
}

fn width_of(labels: &[Label]) -> usize {
    labels.iter().map(|label| theme::width(&label.spans)).sum()
}

impl Canvas<'_> {
    /// The workspace's name, for a bar with no hold in it.
    pub(super) fn name(&self) -> Span<'static> {
        let name: String = text::fit(
            &self.named(self.facts.name),
            NAME_COLUMNS.min(self.columns() / 3),
        );
        Span::styled(format!(" {name} "), self.theme.strong)
    }

    /// In as much detail as fits in `wished` columns, and never in more than `most`.
    pub(super) fn tabs(&mut self, wished: usize, most: usize) -> Spans {
        let labels = [Detail::Full, Detail::Brief, Detail::Numbers]
            .into_iter()
            .map(|detail| self.labels(detail))
            .find(|labels| width_of(labels) <= wished)
            .unwrap_or_else(|| self.labels(Detail::Least));
        let mut spans = Vec::new();
        for label in labels {
            let (left, width) = (theme::width(&spans), theme::width(&label.spans));
            if left + width > most {
                continue;
            }
            if let Some(id) = label.target {
                let area = Area {
                    left: left as u16,
                    top: self.scene.size.rows - 1,
                    width: width as u16,
                    height: 1,
                };
                self.scene.targets.push((area, id));
            }
            spans.extend(label.spans);
        }
        spans
    }

    pub(super) fn least_tabs_width(&self) -> usize {
        width_of(&self.labels(Detail::Least))
    }

    fn labels(&self, detail: Detail) -> Vec<Label> {
        let facts = self.facts;
        let mut labels = Vec::new();
        let name_room = match detail {
            Detail::Full => Some(NAME_COLUMNS),
            Detail::Brief => Some(16),
            Detail::Numbers => Some(8),
            Detail::Least => None,
        };
        // Only a hold takes room from the name.
        if facts.holds.is_empty() {
            let spans: Spans = vec![self.name()];
            labels.push(Label {
                spans,
                target: None,
            });
        } else if let Some(room) = name_room {
            let name = format!(" {} ", text::fit(&self.named(facts.name), room));
            labels.push(Label::plain(name, self.theme.strong));
        }
        if facts.hold_seconds != USUAL_HOLD_SECONDS {
            let hold = format!(" hold {}s ", facts.hold_seconds);
            labels.push(Label::plain(hold, Style::new().bold()));
        }
        for tab in facts.workspace.tabs() {
            labels.extend(self.tab_label(tab, detail));
        }
        labels
    }

    fn tab_label(&self, tab: &Tab, detail: Detail) -> Option<Label> {
        let (facts, theme) = (self.facts, self.theme);
        let focus = self.viewpoint.focus_in(tab);
        let terminal = facts.terminals.get(&focus)?;
        let is_current = self.focus.is_some_and(|id| tab.has(id));
        let hold = tab.terminals().into_iter().find_map(|id| facts.hold_on(id));
        let attention = tab
            .terminals()
            .iter()
            .filter_map(|id| facts.terminals.get(id)?.attention)
            .max();
        if detail == Detail::Least && !is_current && hold.is_none() && attention.is_none() {
            return None;
        }
        let name = tab.name().unwrap_or(&terminal.headline);
        let name = match detail {
            Detail::Full => format!(":{}", text::fit(name, 20)),
            Detail::Numbers if !is_current => String::new(),
            Detail::Brief | Detail::Numbers => format!(":{}", text::fit(name, 6)),
            Detail::Least => String::new(),
        };
        let owner = match (&terminal.owner, detail) {
            (Some(owner), Detail::Full) => format!(" ({owner})"),
            (Some(_), Detail::Brief) => "@".to_owned(),
            _ => String::new(),
        };
        let style = if is_current {
            theme.selected
        } else {
            Style::new()
        };
        let text = format!(" {}{name}{owner} ", tab.number());
        let mut spans = vec![Span::styled(text, style)];
        if let Some(state) = attention {
            spans.extend([
                Span::styled(symbol(state), theme.mark_of(state)),
                Span::raw(" "),
            ]);
        }
        if let Some(hold) = hold {
            spans.push(Span::styled("⏎ ", theme.marker_of(hold)));
        }
        Some(Label {
            spans,
            target: Some(focus),
        })
    }
}
