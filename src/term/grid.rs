//! The cells of rows that a program edits in place, held by vt100. No other file names it.
//!
//! vt100 cannot hold every style or every cell's text, so both are kept in tables here,
//! and a cell carries their numbers as its foreground and background colours.

use std::collections::HashMap;
use std::io::Write;
use std::num::NonZeroU16;

use unicode_width::UnicodeWidthChar;

use super::line::Line;
use super::style::Style;
use super::width;
use crate::geometry::Size;

/// Past this many table entries the grid asks to be replaced.
const CROWDED: usize = 16_384;

pub(super) struct Grid {
    parser: vt100::Parser,
    columns: u16,
    styles: Vec<Style>,
    numbers: HashMap<Style, usize>,
    texts: Vec<Box<str>>,
    pen: Style,
    /// Sequences that vt100 has yet to see.
    script: Vec<u8>,
}

impl Grid {
    pub fn new(size: Size) -> Self {
        let at_least_one = |count: u16| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN);
        Self {
            parser: vt100::Parser::new(at_least_one(size.rows), at_least_one(size.columns), 0),
            columns: size.columns,
            styles: Vec::new(),
            numbers: HashMap::new(),
            texts: Vec::new(),
            pen: Style::PLAIN,
            script: Vec::new(),
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.styles.len() + self.texts.len() > CROWDED
    }

    /// Writes `line`, which must fit, from `column` on.
    pub fn write(&mut self, row: u16, column: usize, line: &Line) {
        self.go(row, column);
        for (mut text, style) in line.runs() {
            self.set_pen(style);
            if text.is_ascii() {
                self.script.extend(text.as_bytes());
                continue;
            }
            while let Some(c) = text.chars().next() {
                let (bytes, columns) = width::first_cell(text);
                let cell;
                (cell, text) = text.split_at(bytes);
                if bytes == c.len_utf8()
                    && c != char::REPLACEMENT_CHARACTER
                    && c.width() == Some(columns)
                {
                    self.script.extend(cell.as_bytes());
                } else {
                    self.set_number(b"\x1b[48;2", self.texts.len());
                    self.texts.push(cell.into());
                    self.script.extend(
                        if columns == 2 {
                            "中\x1b[49m"
                        } else {
                            "x\x1b[49m"
                        }
                        .as_bytes(),
                    );
                }
            }
        }
        self.flush();
    }

    pub fn erase_from(&mut self, row: u16, column: usize) {
        self.edit(row, column, 0, 'K');
    }

    pub fn insert(&mut self, row: u16, column: usize, count: usize) {
        self.edit(row, column, count, '@');
    }

    pub fn delete(&mut self, row: u16, column: usize, count: usize) {
        self.edit(row, column, count, 'P');
    }

    pub fn read(&self, row: u16, line: &mut Line) {
        line.clear();
        let screen = self.parser.screen();
        let mut column = 0;
        while let Some(cell) = screen.cell(row, column) {
            let style = number(cell.fgcolor()).map_or(Style::PLAIN, |index| self.styles[index]);
            let columns = 1 + u16::from(cell.is_wide());
            if cell.has_contents() && column + columns <= self.columns {
                let kept = number(cell.bgcolor()).filter(|_| cell.contents() != " ");
                let text = kept.map_or_else(|| cell.contents(), |index| &self.texts[index]);
                line.pad(column.into(), Style::PLAIN);
                line.push_cells(text, columns.into(), style);
            } else if style.blank() != Style::PLAIN {
                line.pad(column.into(), Style::PLAIN);
                line.push_cells(" ", 1, style.blank());
            }
            column += columns;
        }
    }

    fn edit(&mut self, row: u16, column: usize, count: usize, action: char) {
        self.go(row, column);
        self.set_pen(Style::PLAIN);
        let _ = write!(self.script, "\x1b[{count}{action}");
        self.flush();
    }

    fn go(&mut self, row: u16, column: usize) {
        self.script.extend(b"\x1b[");
        push_decimal(&mut self.script, usize::from(row) + 1);
        self.script.push(b';');
        push_decimal(&mut self.script, column + 1);
        self.script.push(b'H');
    }

    fn set_pen(&mut self, style: Style) {
        if std::mem::replace(&mut self.pen, style) == style {
            return;
        }
        if style == Style::PLAIN {
            return self.script.extend(b"\x1b[m");
        }
        let index = *self.numbers.entry(style).or_insert_with(|| {
            self.styles.push(style);
            self.styles.len() - 1
        });
        self.set_number(b"\x1b[38;2", index);
    }

    fn set_number(&mut self, opening: &[u8], index: usize) {
        self.script.extend(opening);
        for shift in [16, 8, 0] {
            self.script.push(b';');
            push_decimal(&mut self.script, (index >> shift) & 255);
        }
        self.script.push(b'm');
    }

    fn flush(&mut self) {
        self.parser.process(&self.script);
        self.script.clear();
    }
}

fn number(color: vt100::Color) -> Option<usize> {
    let vt100::Color::Rgb(high, middle, low) = color else {
        return None;
    };
    Some(u32::from_be_bytes([0, high, middle, low]) as usize)
}

/// Appends `value` in decimal, several times faster than `write!`.
pub fn push_decimal(out: &mut Vec<u8>, value: usize) {
    if value >= 10 {
        push_decimal(out, value / 10);
    }
    out.push(b'0' + (value % 10) as u8);
}
