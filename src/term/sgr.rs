//! A style as an SGR sequence, reduced to what a window can show.

use super::palette;
use super::style::{Color, SGR_FLAGS, Style};
use crate::protocol::control::Depth;

/// Appends the sequence that sets `style`, whatever the style was before.
pub fn write(out: &mut Vec<u8>, style: Style, depth: Depth) {
    out.extend(b"\x1b[0");
    for &(flag, on, _) in &SGR_FLAGS {
        if style.flags.contains(flag) {
            numbers(out, b';', &[on as u8]);
        }
    }
    match style.underline() {
        0 => {}
        kind @ 2.. if depth == Depth::True => {
            out.extend(b";4");
            numbers(out, b':', &[kind as u8]);
        }
        _ => out.extend(b";4"),
    }
    for (color, base) in [(style.fg, 30), (style.bg, 40)] {
        match reduce(color, depth) {
            Color::Default => {}
            Color::Indexed(index @ ..8) => numbers(out, b';', &[base + index]),
            Color::Indexed(index @ ..16) => numbers(out, b';', &[base + 52 + index]),
            Color::Indexed(index) => numbers(out, b';', &[base + 8, 5, index]),
            Color::Rgb(r, g, b) => numbers(out, b';', &[base + 8, 2, r, g, b]),
        }
    }
    match style.underline_color {
        Color::Indexed(index) if depth == Depth::True => {
            out.extend(b";58:5");
            numbers(out, b':', &[index]);
        }
        Color::Rgb(r, g, b) if depth == Depth::True => {
            out.extend(b";58:2:");
            numbers(out, b':', &[r, g, b]);
        }
        _ => {}
    }
    out.push(b'm');
}

/// The sequence that sets all of `style`.
pub(super) fn sequence(style: Style) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, style, Depth::True);
    String::from_utf8(bytes).unwrap_or_default()
}

/// Appends `value` in decimal, several times faster than `write!`.
#[inline]
pub fn push_decimal(out: &mut Vec<u8>, value: usize) {
    let digit = |value: usize| b'0' + (value % 10) as u8;
    match value {
        ..10 => out.push(digit(value)),
        10..100 => out.extend([digit(value / 10), digit(value)]),
        100..1000 => out.extend([digit(value / 100), digit(value / 10), digit(value)]),
        _ => out.extend(value.to_string().as_bytes()),
    }
}

fn numbers(out: &mut Vec<u8>, separator: u8, values: &[u8]) {
    for &value in values {
        out.push(separator);
        push_decimal(out, value.into());
    }
}

fn reduce(color: Color, depth: Depth) -> Color {
    match (color, depth) {
        (Color::Rgb(r, g, b), Depth::Indexed) => Color::Indexed(palette::nearest_of_256([r, g, b])),
        (Color::Rgb(r, g, b), Depth::Basic) => Color::Indexed(palette::nearest([r, g, b], 0..16)),
        (Color::Indexed(index @ 16..), Depth::Basic) => {
            Color::Indexed(palette::nearest(palette::rgb(index), 0..16))
        }
        _ => color,
    }
}
