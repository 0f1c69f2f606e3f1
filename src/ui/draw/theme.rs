//! The chrome's few styles, and the way from a ratatui widget to rows of a scene.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use crate::config::Config;
use crate::geometry::Area;
use crate::protocol::status::State;
use crate::term::{self, Flags, Line};
use crate::ui::facts::Hold;
use crate::ui::scene::{Content, Tile};

/// Colours come from the person's own palette, and none carries meaning alone.
#[derive(Clone, Copy)]
pub struct Theme {
    pub quiet: Style,
    pub accent: Style,
    pub strong: Style,
    pub selected: Style,
    /// The warning colour is for holds and agents' text only.
    pub warning: Style,
    pub marker: Style,
    /// What has stopped until the person answers.
    pub urgent: Style,
    pub agent_text: Style,
}

impl Theme {
    pub fn new(config: &Config, no_color: bool) -> Self {
        let colored = |color: Color| {
            if no_color {
                Style::new()
            } else {
                Style::new().fg(color)
            }
        };
        let (accent, warning) = (colored(config.accent), colored(config.warning));
        // Yellow text is faint on a light theme, and so would be the background's colour on yellow.
        let marker = if no_color {
            Style::new().reversed().bold()
        } else {
            Style::new().fg(Color::Indexed(16)).bg(config.warning)
        };
        Self {
            quiet: Style::new().dim(),
            accent,
            strong: accent.bold(),
            selected: accent.reversed(),
            warning,
            marker,
            urgent: Style::new().reversed().bold(),
            agent_text: Style::new().bold().underlined(),
        }
    }

    /// A hold that waits for the person's key has the looks of what is blocked, and not of a timer.
    pub fn marker_of(&self, hold: &Hold) -> Style {
        if hold.needs_key {
            self.urgent
        } else {
            self.marker
        }
    }

    pub fn mark_of(&self, state: State) -> Style {
        if state == State::Blocked {
            self.urgent
        } else {
            Style::new().bold()
        }
    }
}

pub fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

fn color(color: Option<Color>) -> term::Color {
    use Color::{Black, Blue, Cyan, DarkGray, Gray, Green, Magenta, Red, White, Yellow};
    use Color::{LightBlue, LightCyan, LightGreen, LightMagenta, LightRed, LightYellow};
    const BASIC: [Color; 16] = [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ];
    match color {
        Some(Color::Rgb(r, g, b)) => term::Color::Rgb(r, g, b),
        Some(Color::Indexed(index)) => term::Color::Indexed(index),
        named => BASIC
            .iter()
            .position(|&basic| Some(basic) == named)
            .map_or(term::Color::Default, |index| {
                term::Color::Indexed(index as u8)
            }),
    }
}

pub fn convert(style: Style) -> term::Style {
    let mut converted = term::Style {
        fg: color(style.fg),
        bg: color(style.bg),
        ..term::Style::PLAIN
    };
    for (modifier, flag) in [
        (Modifier::BOLD, Flags::BOLD),
        (Modifier::DIM, Flags::DIM),
        (Modifier::REVERSED, Flags::INVERSE),
    ] {
        converted
            .flags
            .set(flag, style.add_modifier.contains(modifier));
    }
    converted.set_underline(style.add_modifier.contains(Modifier::UNDERLINED).into());
    converted
}

pub fn render(area: Area, widget: impl Widget) -> Tile {
    let mut buffer = Buffer::empty(Rect::new(0, 0, area.width, area.height));
    widget.render(buffer.area, &mut buffer);
    let rows = buffer.content.chunks(area.width.max(1).into()).map(line_of);
    Tile {
        area,
        content: Content::Rows(rows.collect()),
    }
}

fn line_of(cells: &[Cell]) -> Line {
    let mut line = Line::default();
    while let Some(cell) = cells.get(line.width()) {
        let mut symbol = cell.symbol();
        let style = convert(cell.style());
        let room = symbol.width().max(1);
        let end = line.width() + room;
        // Where ratatui gives a cluster fewer columns than keyward does, only its start has room.
        if term::columns_of(symbol) > room {
            symbol = &symbol[..symbol.ceil_char_boundary(1)];
        }
        line.push(symbol, style);
        line.pad(end, style);
    }
    line
}
