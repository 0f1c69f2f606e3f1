//! The screens, cursors and pens to and from their stored form. Rows come back queued, so a terminal
//! takes no cells of vt100's until its program edits one.

use std::ops::Range;

use super::{count, format};
use crate::geometry::Size;
use crate::term::grid::{Cursor, Grid, Row};
use crate::term::line::Line;
use crate::term::reflow::MAX_SPILLED;
use crate::term::screen::{Below, Pen, Primary, SavedCursor, Screen, usual_tab_stops};
use crate::term::style::{Flags, Style};
use crate::term::{packing, width};

impl From<&Screen> for format::Screen {
    fn from(screen: &Screen) -> Self {
        let [saved_on_primary, saved_on_alternate] =
            screen.saved.map(|saved| saved.map(Into::into));
        Self {
            size: screen.size,
            grid: (&screen.grid).into(),
            pen: screen.pen.into(),
            primary: screen.primary.as_ref().map(|primary| format::Primary {
                grid: (&primary.grid).into(),
                pen: primary.pen.into(),
            }),
            below: screen.below.rows.iter().map(Into::into).collect(),
            wraps_onto_below: screen.below.is_wrapped_onto,
            saved_on_primary,
            saved_on_alternate,
            region: Some(screen.grid.region()),
            margins: screen.margins.clone(),
            tab_stops: screen.tab_stops.clone(),
            modes: (&screen.modes).into(),
            history: (&screen.history).into(),
            cleared_to: screen.cleared_to,
            spilled: screen.spilled,
            last_char: screen.last_char,
        }
    }
}

impl From<format::Screen> for Screen {
    fn from(stored: format::Screen) -> Self {
        let size = stored.size.drawable();
        let part_of = |part: Option<Range<usize>>, whole: u16| {
            let whole = usize::from(whole);
            part.filter(|part| part.end <= whole && (2..whole).contains(&part.len()))
        };
        let mut in_use = grid(stored.grid, size);
        if let Some(region) = part_of(stored.region, size.rows) {
            in_use.set_region(region);
        }
        let mut tab_stops = stored.tab_stops;
        tab_stops.extend(usual_tab_stops(tab_stops.len()..size.columns.into()));
        let saved = [stored.saved_on_primary, stored.saved_on_alternate];
        Self {
            size,
            grid: in_use,
            primary: stored.primary.map(|primary| Primary {
                grid: grid(primary.grid, size),
                pen: primary.pen.into(),
            }),
            below: Below {
                rows: rows(stored.below, size).collect(),
                is_wrapped_onto: stored.wraps_onto_below,
            },
            pen: stored.pen.into(),
            saved: saved.map(|saved| saved.map(Into::into)),
            margins: part_of(stored.margins, size.columns),
            tab_stops,
            modes: stored.modes.into(),
            history: stored.history.into(),
            cleared_to: count(stored.cleared_to),
            spilled: stored.spilled.min(MAX_SPILLED as usize),
            last_char: stored.last_char,
        }
    }
}

impl From<&Grid> for format::Grid {
    fn from(grid: &Grid) -> Self {
        Self {
            rows: grid.copy_rows().map(|row| (&row).into()).collect(),
            cursor: grid.cursor().into(),
        }
    }
}

pub(super) fn grid(stored: format::Grid, size: Size) -> Grid {
    let cursor = Cursor {
        // A wrap may be pending at a margin too.
        wrap_pending: stored.cursor.wrap_pending,
        ..Cursor::from(stored.cursor).within(size)
    };
    Grid::new(size, rows(stored.rows, size), cursor)
}

impl From<&Row> for format::Row {
    fn from(row: &Row) -> Self {
        let (mut spans, mut at) = (Vec::new(), 0);
        for span in row.line.spans() {
            packing::pack_span(&mut spans, span.at - at, span.style);
            at = span.at;
        }
        Self {
            text: row.line.text().to_owned(),
            spans,
            wrapped: row.wrapped,
        }
    }
}

/// The rows, with only the whole cells that fit in them.
fn rows(stored: Vec<format::Row>, size: Size) -> impl Iterator<Item = Row> {
    stored.into_iter().map(move |stored| {
        let mut line = Line::default();
        if !width::has_controls(&stored.text) {
            for (text, style) in packing::unpack_line(&stored.text, &stored.spans).runs() {
                let (bytes, width) = width::fitting(text, usize::from(size.columns) - line.width());
                line.push_cells(&text[..bytes], width, style);
            }
        }
        let wrapped = stored.wrapped;
        Row { line, wrapped }
    })
}

impl From<Cursor> for format::Cursor {
    fn from(cursor: Cursor) -> Self {
        Self {
            row: cursor.row as u16,
            column: cursor.column as u16,
            wrap_pending: cursor.wrap_pending,
        }
    }
}

impl From<format::Cursor> for Cursor {
    fn from(stored: format::Cursor) -> Self {
        Self {
            wrap_pending: stored.wrap_pending,
            ..Self::at(stored.row.into(), stored.column.into())
        }
    }
}

impl From<SavedCursor> for format::SavedCursor {
    fn from(saved: SavedCursor) -> Self {
        Self {
            cursor: saved.cursor.into(),
            pen: saved.pen.into(),
            origin_mode: saved.origin_mode,
        }
    }
}

impl From<format::SavedCursor> for SavedCursor {
    fn from(stored: format::SavedCursor) -> Self {
        Self {
            cursor: stored.cursor.into(),
            pen: stored.pen.into(),
            origin_mode: stored.origin_mode,
        }
    }
}

impl From<Pen> for format::Pen {
    fn from(pen: Pen) -> Self {
        Self {
            fg: pen.style.fg,
            bg: pen.style.bg,
            underline_color: pen.style.underline_color,
            flags: pen.style.flags.bits(),
            link: pen.style.link,
            g0: pen.charsets[0],
            g1: pen.charsets[1],
            shifted_out: pen.shifted_out,
        }
    }
}

impl From<format::Pen> for Pen {
    fn from(stored: format::Pen) -> Self {
        Self {
            style: Style {
                fg: stored.fg,
                bg: stored.bg,
                underline_color: stored.underline_color,
                flags: Flags::from_bits_retain(stored.flags),
                link: stored.link,
            },
            charsets: [stored.g0, stored.g1],
            shifted_out: stored.shifted_out,
        }
    }
}
