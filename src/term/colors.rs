//! The colours that a program redefines for its own terminal, and what it is told of the window's.
//! OSC 4, 10, 11 and 12 set and ask; 104, 110, 111 and 112 reset.

use std::ops::Range;

use super::{Color, Line, Mode, Palette, Style, Term};

/// The commands from 10 to 12 set the colours whose indexes in a `Palette` are this much higher.
const COMMAND_TO_INDEX: usize = Palette::FOREGROUND - 10;

impl Term {
    /// Takes the window's colours, and tells a program that asked if the default ones have changed.
    pub fn set_palette(&mut self, palette: Palette) {
        let has_changed = [Palette::FOREGROUND, Palette::BACKGROUND]
            .into_iter()
            .any(|index| palette.color(index) != self.palette.color(index));
        self.palette = palette;
        if has_changed && self.modes().has(Mode::THEME_REPORTS) {
            self.report_theme();
        }
    }

    pub(super) fn report_theme(&mut self) {
        let theme = if self.palette.is_dark() { 1 } else { 2 };
        self.reply(&format!("\x1b[?997;{theme}n"));
    }

    /// The default colours that the program has set.
    pub fn default_colors(&self) -> DefaultColors {
        DefaultColors {
            fg: self.own_color(Palette::FOREGROUND, Color::Default),
            bg: self.own_color(Palette::BACKGROUND, Color::Default),
        }
    }

    /// The cursor's colour. It is `Default` unless the program has set it.
    pub fn cursor_color(&self) -> Color {
        self.own_color(Palette::CURSOR, Color::Default)
    }

    fn own_color(&self, index: usize, otherwise: Color) -> Color {
        let rgb = |color: &[u16; 3]| color.map(|channel| (channel >> 8) as u8);
        self.recolored
            .get(&index)
            .map(rgb)
            .map_or(otherwise, |[r, g, b]| Color::Rgb(r, g, b))
    }

    /// A redefined colour is this terminal's alone, so text gets it as a true colour when it is printed.
    #[inline]
    pub(super) fn recolor_pen(&mut self) {
        if self.recolored.is_empty() {
            return;
        }
        let recolored = |color: Color| match color {
            Color::Indexed(index) => self.own_color(index.into(), color),
            _ => color,
        };
        let Style { fg, bg, .. } = self.screen.pen.style;
        (self.screen.pen.style.fg, self.screen.pen.style.bg) = (recolored(fg), recolored(bg));
    }

    /// OSC 4, with pairs of an index and a value.
    pub(super) fn change_indexed_colors(&mut self, pairs: &str, terminator: &str) {
        let mut parts = pairs.split(';');
        while let (Some(index), Some(value)) = (parts.next(), parts.next()) {
            if let Ok(index) = index.parse::<u8>() {
                self.change_color(&format!("4;{index}"), index.into(), value, terminator);
            }
        }
    }

    /// OSC 10, 11 or 12. Each further value is for the next of them.
    pub(super) fn change_default_colors(&mut self, command: usize, values: &str, terminator: &str) {
        for (command, value) in (command..=12).zip(values.split(';')) {
            self.change_color(
                &command.to_string(),
                command + COMMAND_TO_INDEX,
                value,
                terminator,
            );
        }
    }

    /// Sets a colour, or answers with it. `name` is what the answer starts with.
    fn change_color(&mut self, name: &str, index: usize, value: &str, terminator: &str) {
        if value == "?" {
            let own = self.recolored.get(&index).copied();
            let [r, g, b] = own.unwrap_or_else(|| self.palette.color(index));
            self.reply(&format!(
                "\x1b]{name};rgb:{r:04x}/{g:04x}/{b:04x}{terminator}"
            ));
        } else if let Some(color) = Palette::parse(value) {
            self.recolored.insert(index, color);
            self.screen.grid.damage_all();
        }
    }

    /// OSC 104, for the indexes named or for all.
    pub(super) fn reset_indexed_colors(&mut self, indexes: &str) {
        if indexes.is_empty() {
            self.recolored
                .retain(|&index, _| index >= Palette::FOREGROUND);
        }
        for index in indexes.split(';').flat_map(str::parse::<u8>) {
            self.recolored.remove(&index.into());
        }
    }

    /// Undoes what OSC `command`, from 10 to 12, did.
    pub(super) fn reset_default_color(&mut self, command: usize) {
        self.recolored.remove(&(command + COMMAND_TO_INDEX));
        self.screen.grid.damage_all();
    }
}

/// What a terminal shows where its rows have `Color::Default`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DefaultColors {
    fg: Color,
    bg: Color,
}

impl DefaultColors {
    /// Gives these colours to `columns` of a line that is about to be drawn, filling it out that far.
    pub fn apply(self, line: &mut Line, columns: Range<usize>) {
        if self == Self::default() {
            return;
        }
        let or = |color: Color, default: Color| match color {
            Color::Default => default,
            _ => color,
        };
        line.pad(columns.end, Style::PLAIN);
        line.restyle(columns, |style| Style {
            fg: or(style.fg, self.fg),
            bg: or(style.bg, self.bg),
            ..style
        });
    }
}
