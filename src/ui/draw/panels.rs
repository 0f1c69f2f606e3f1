//! A panel: rows in a border, which scroll. `agents` and `help` fill one in.

use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};
use ratatui::widgets::Paragraph;

use super::{Canvas, theme};
use crate::geometry::Area;
use crate::protocol::TerminalId;
use crate::text;
use crate::ui::{Layer, View};

const MAX_WIDTH: usize = 110;
/// With more rows than this, a panel leaves the first title in view.
const ROWS_FOR_MARGIN: usize = 8;

struct PanelRow {
    text: Text<'static>,
    /// Where a click on it goes.
    target: Option<TerminalId>,
}

pub(super) struct Panel {
    /// The columns inside the border.
    width: usize,
    rows: Vec<PanelRow>,
    /// A row that must stay in view.
    selected: Option<usize>,
}

impl Panel {
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn add_row(&mut self, text: Text<'static>) {
        self.rows.push(PanelRow { text, target: None });
    }

    /// Adds `text` whole, on as many rows as it takes.
    pub fn add(&mut self, indent: usize, text: &str, style: Style) {
        for piece in text::wrap_words(text, self.width.saturating_sub(indent)) {
            let margin = Span::raw(" ".repeat(indent));
            let words = Span::styled(piece.to_owned(), style);
            self.add_row(Text::from(vec![margin, words]));
        }
    }

    pub fn heading(&mut self, text: &str, style: Style) {
        if !self.is_empty() {
            self.add_row(Text::default());
        }
        self.add(0, text, style);
    }

    /// Adds a row that can be chosen. Only the one that is chosen has a `highlight`.
    pub fn choice(&mut self, text: &str, highlight: Option<Style>, target: Option<TerminalId>) {
        if highlight.is_some() {
            self.selected = Some(self.rows.len());
        }
        let pointer = if highlight.is_some() { '›' } else { ' ' };
        let text = text::fit(&format!("{pointer} {text}"), self.width);
        let padding = " ".repeat(self.width.saturating_sub(text::columns(&text)));
        let text = Text::styled(text + &padding, highlight.unwrap_or_default());
        self.rows.push(PanelRow { text, target });
    }
}

impl View {
    /// Draws the open panel, leaving `spared` rows free above the status bar.
    pub(super) fn panel(&mut self, canvas: &mut Canvas<'_>, spared: usize) {
        let width = canvas.columns().min(MAX_WIDTH);
        let mut panel = Panel {
            width: width.saturating_sub(4),
            rows: Vec::new(),
            selected: None,
        };
        let (title, footer) = match &self.layer {
            Layer::Agents(selected) => {
                canvas.fill_agents(&mut panel, &self.agents, selected.as_ref());
                (" Agents ", " ↑↓ choose  ⏎ go there  PgDn more  q close ")
            }
            Layer::Help(filter) => {
                self.fill_help(&mut panel, &filter.words(), canvas.theme);
                (" Keys and commands ", " ↑↓ PgDn scroll  / filter  q close ")
            }
            Layer::Resume(offers) => {
                for offer in offers {
                    panel.add(
                        0,
                        &format!("{}  {}", offer.terminal, offer.folder),
                        canvas.theme.quiet,
                    );
                    offer
                        .line
                        .lines()
                        .for_each(|line| panel.add(3, &text::visible(line), Style::new()));
                }
                (" Resume ", " ⏎ run them all  ↑↓ scroll  q close ")
            }
            _ => return,
        };
        let available = usize::from(canvas.scene.size.rows).saturating_sub(1 + spared);
        // A panel grows and shrinks at its bottom, so that its rows stay where they are.
        let top = usize::from(available > ROWS_FOR_MARGIN);
        let height = (panel.rows.len() + 2).min(available - top);
        let area = Area {
            left: ((canvas.columns() - width) / 2) as u16,
            top: top as u16,
            width: width as u16,
            height: height as u16,
        };
        let inside = height.saturating_sub(2);
        self.scroll = self.scroll.min(panel.rows.len().saturating_sub(inside));
        let first = match panel.selected {
            Some(selected) if self.scroll == 0 => (selected + 1).saturating_sub(inside),
            _ => self.scroll,
        };
        let shown = panel.rows.into_iter().skip(first).take(inside);
        let mut texts = Vec::new();
        for (row, top) in shown.zip(area.top + 1..) {
            if let Some(id) = row.target {
                canvas.scene.targets.push((area.row(top), id));
            }
            texts.push(row.text);
        }
        let block = canvas
            .frame()
            .title(Span::styled(title, canvas.theme.strong))
            .title_bottom(text::fit(footer, width.saturating_sub(2)));
        let tile = theme::render(area, Paragraph::new(texts).block(block));
        canvas.scene.overlays.push(tile);
    }
}
