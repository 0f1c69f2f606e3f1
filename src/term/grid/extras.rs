//! Styles and graphemes that vt100 lacks. They ride in its cells: one reserved background colour
//! says that the foreground is an index into a table. A style as vt100 holds it is called ink.

use indexmap::IndexSet;
use unicode_width::UnicodeWidthChar;

use crate::term::line::Cell;
use crate::term::style::{Color, Flags, Style};
use crate::term::width;

/// A program that uses this background gets it through the table too.
const RESERVED: Color = Color::Rgb(1, 2, 3);
const SINGLE_UNDERLINE: Flags = Flags::from_bits_retain(1 << 8);
const INTENSITY: Flags = Flags::BOLD.union(Flags::DIM);
const ORDINARY: Flags = INTENSITY
    .union(Flags::ITALIC)
    .union(Flags::INVERSE)
    .union(SINGLE_UNDERLINE);
/// vt100 may drop the marks of a cell past this many bytes.
const MAX_CELL_BYTES: usize = 18;

#[derive(PartialEq, Eq, Hash)]
struct Extra {
    style: Style,
    /// The cell's text, if vt100 has only a stand-in for it.
    text: Option<Box<str>>,
}

#[derive(Default)]
pub struct Extras(IndexSet<Extra>);

impl Extras {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The ink for a style, and for the text that a stand-in replaces.
    pub fn add(&mut self, style: Style, text: Option<Box<str>>) -> Style {
        let (index, _) = self.0.insert_full(Extra { style, text });
        let [_, r, g, b] = (index as u32).to_be_bytes();
        Style {
            fg: Color::Rgb(r, g, b),
            bg: RESERVED,
            ..Style::PLAIN
        }
    }

    /// What a cell of vt100's shows.
    #[inline]
    pub fn read<'a>(&'a self, cell: &'a vt100::Cell) -> Cell<'a> {
        let (style, text) = match ink_of_cell(cell) {
            Style {
                fg: Color::Rgb(r, g, b),
                bg: RESERVED,
                ..
            } => {
                let extra = &self.0[u32::from_be_bytes([0, r, g, b]) as usize];
                (extra.style, extra.text.as_deref())
            }
            ink => (ink, None),
        };
        let (text, style) = match cell.has_contents() {
            true => (text.unwrap_or_else(|| cell.contents()), style),
            false => (" ", style.blank()),
        };
        let width = 1 + usize::from(cell.is_wide());
        Cell { text, width, style }
    }
}

/// Whether vt100 has all of a style.
#[inline]
pub fn is_ordinary(style: Style) -> bool {
    ORDINARY.contains(style.flags)
        && !style.flags.contains(INTENSITY)
        && style.underline_color == Color::Default
        && style.link == 0
        && style.bg != RESERVED
}

/// Whether vt100 would keep all of `text`, in the same cells and as `columns` columns.
#[inline]
pub fn goes_in_as_it_is(text: &str, columns: usize) -> bool {
    let width_of = |c: char| match c {
        // The commonest characters skip the tables.
        ' '..='~' | '\u{2500}'..='\u{259f}' => Some(1),
        char::REPLACEMENT_CHARACTER | width::VS16 => None,
        _ => c
            .width()
            .filter(|&width| Some(width) == width::of_char(c))
            .filter(|&width| width > 0 || text.len() <= MAX_CELL_BYTES),
    };
    text.len() == columns || text.chars().map(width_of).sum::<Option<usize>>() == Some(columns)
}

/// What vt100 gets for a cell that cannot go in as it is.
pub fn stand_in(columns: usize) -> &'static str {
    if columns == 1 { "?" } else { "？" }
}

#[inline]
fn color(color: vt100::Color) -> Color {
    match color {
        vt100::Color::Default => Color::Default,
        vt100::Color::Idx(index) => Color::Indexed(index),
        vt100::Color::Rgb(r, g, b) => Color::Rgb(r, g, b),
    }
}

/// vt100's pen and its cells have the same methods, and no trait for them.
macro_rules! ink_of {
    ($source:expr) => {{
        let mut flags = Flags::empty();
        flags.set(Flags::BOLD, $source.bold());
        flags.set(Flags::DIM, $source.dim());
        flags.set(Flags::ITALIC, $source.italic());
        flags.set(Flags::INVERSE, $source.inverse());
        flags.set(SINGLE_UNDERLINE, $source.underline());
        Style {
            fg: color($source.fgcolor()),
            bg: color($source.bgcolor()),
            flags,
            ..Style::PLAIN
        }
    }};
}

#[inline]
pub fn ink_of_pen(screen: &vt100::Screen) -> Style {
    ink_of!(screen)
}

#[inline]
fn ink_of_cell(cell: &vt100::Cell) -> Style {
    ink_of!(cell)
}
