//! The bytes in which history keeps a line's changes of style. They are part of the stored
//! format of a terminal, so their meaning must not change, and damaged ones may be read.

use super::line::{Line, Span};
use super::style::{Color, Flags, Style};

/// The first byte of a packed span is its distance from the one before. From `STYLED` on, a style
/// follows, and below that the span is plain. `FAR` is followed by the distance in four bytes.
const STYLED: u8 = 128;
const FAR: u8 = 255;

/// A style's first byte, its tag, says what follows. It has two bits for each colour, at these places.
const COLOR_SHIFTS: [u8; 3] = [0, 2, 4];
const COLOR_BITS: u8 = 3;
const DEFAULT: u8 = 0;
const INDEXED: u8 = 1;
const RGB: u8 = 3;
/// In the foreground's place: the rest of the tag is its index, and the style has nothing else.
const ALONE: u8 = 2;
const HAS_FLAGS: u8 = 64;
const HAS_LINK: u8 = 128;

#[inline]
pub(super) fn pack_span(out: &mut Vec<u8>, distance: u32, style: Style) {
    match u8::try_from(distance) {
        Ok(near @ ..STYLED) if style == Style::PLAIN => return out.push(near),
        Ok(near) if near < FAR - STYLED => out.push(STYLED + near),
        _ => {
            out.push(FAR);
            out.extend(distance.to_le_bytes());
        }
    }
    pack_style(out, style);
}

/// The line with those of its spans that come before any damage.
pub(super) fn unpack_line(text: &str, mut packed: &[u8]) -> Line {
    let (mut spans, mut at) = (Vec::new(), 0u32);
    while let Some((distance, style)) = unpack_span(&mut packed) {
        at = at.saturating_add(distance);
        if at as usize >= text.len() || !text.is_char_boundary(at as usize) {
            break;
        }
        spans.push(Span { at, style });
    }
    Line::from_parts(text, spans)
}

fn unpack_span(packed: &mut &[u8]) -> Option<(u32, Style)> {
    let distance = match take(packed)? {
        [near @ ..STYLED] => return Some((near.into(), Style::PLAIN)),
        [FAR] => u32::from_le_bytes(take(packed)?),
        [near] => u32::from(near - STYLED),
    };
    Some((distance, unpack_style(packed)?))
}

#[inline]
fn only_foreground(index: u8) -> Style {
    Style {
        fg: Color::Indexed(index),
        ..Style::PLAIN
    }
}

/// Appends one to sixteen bytes. Most styles are a basic colour alone, which fits in the tag.
fn pack_style(out: &mut Vec<u8>, style: Style) {
    if let Color::Indexed(index @ ..64) = style.fg
        && style == only_foreground(index)
    {
        return out.push(index << 2 | ALONE);
    }
    let tag = out.len();
    out.push(0);
    let colors = [style.fg, style.bg, style.underline_color];
    for (shift, color) in COLOR_SHIFTS.into_iter().zip(colors) {
        match color {
            Color::Default => {}
            Color::Indexed(index) => {
                out[tag] |= INDEXED << shift;
                out.push(index);
            }
            Color::Rgb(r, g, b) => {
                out[tag] |= RGB << shift;
                out.extend([r, g, b]);
            }
        }
    }
    if !style.flags.is_empty() {
        out[tag] |= HAS_FLAGS;
        out.extend(style.flags.bits().to_le_bytes());
    }
    if style.link != 0 {
        out[tag] |= HAS_LINK;
        out.extend(style.link.to_le_bytes());
    }
}

fn unpack_style(packed: &mut &[u8]) -> Option<Style> {
    let [tag] = take(packed)?;
    if tag & COLOR_BITS == ALONE {
        return Some(only_foreground(tag >> 2));
    }
    let mut style = Style::PLAIN;
    let [fg, bg, underline] =
        COLOR_SHIFTS.map(|shift| unpack_color(packed, (tag >> shift) & COLOR_BITS));
    (style.fg, style.bg, style.underline_color) = (fg?, bg?, underline?);
    if tag & HAS_FLAGS != 0 {
        style.flags = Flags::from_bits_retain(u16::from_le_bytes(take(packed)?));
    }
    if tag & HAS_LINK != 0 {
        style.link = u32::from_le_bytes(take(packed)?);
    }
    Some(style)
}

fn unpack_color(packed: &mut &[u8], kind: u8) -> Option<Color> {
    match kind {
        DEFAULT => Some(Color::Default),
        INDEXED => take(packed).map(|[index]| Color::Indexed(index)),
        _ => take(packed).map(|[r, g, b]| Color::Rgb(r, g, b)),
    }
}

fn take<const N: usize>(packed: &mut &[u8]) -> Option<[u8; N]> {
    let first;
    (first, *packed) = packed.split_first_chunk()?;
    Some(*first)
}
