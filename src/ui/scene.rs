//! What goes where in one window. It changes with the layout and the chrome, and not with output.

use std::ops::Range;

use super::Terms;
use super::facts::{Pane, Sighted};
use crate::geometry::{Area, Point, Size};

use crate::protocol::TerminalId;
use crate::protocol::board::Place;
use crate::term::{Flags, Line, Mode, Style, Term};

pub(super) enum Content {
    Rows(Vec<Line>),
    /// A live terminal, and how many columns before its cursor an agent typed.
    Terminal(TerminalId, usize),
}

pub(super) struct Tile {
    pub area: Area,
    pub content: Content,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Cursor {
    #[default]
    Hidden,
    At(Point),
    Of(TerminalId, Area),
}

#[derive(Default)]
pub struct Scene {
    pub(super) size: Size,
    /// They do not overlap, and are in order from left to right.
    pub(super) tiles: Vec<Tile>,
    /// Drawn over the tiles, the last on top.
    pub(super) overlays: Vec<Tile>,
    pub(super) cursor: Cursor,
    /// Places where a click goes to a terminal.
    pub(super) targets: Vec<(Area, TerminalId)>,
    /// The board's rows, which lie over those.
    pub(super) places: Vec<(Area, Place)>,
    /// The first column of the sidebar, if there is one.
    pub(super) sidebar: Option<u16>,
    /// Where the holds' subjects lie over the panes.
    pub(super) strip: Area,
    pub(super) agent_text: Style,
    pub(super) title: String,
    /// The holds whose subjects it shows.
    pub(super) holds: Vec<Sighted>,
}

/// How many of a terminal's top rows do not fit in an area that must show its cursor.
pub(super) fn hidden_rows(term: &Term, area: Area) -> u16 {
    (term.cursor().row + 1).saturating_sub(area.height)
}

impl Scene {
    pub fn holds(&self) -> &[Sighted] {
        &self.holds
    }

    /// Whether all of a terminal is in the window, with nothing over these rows of it. The strip may
    /// lie over old output, which could as well have scrolled away.
    pub(super) fn shows(&self, id: TerminalId, pane: &Pane, rows: &[(u16, Line)]) -> bool {
        let mut layers = self.tiles.iter().chain(&self.overlays);
        let is_it =
            |tile: &&Tile| matches!(tile.content, Content::Terminal(shown, _) if shown == id);
        let Some(&Tile { area, .. }) = layers.find(is_it) else {
            return false;
        };
        let is_old = |(row, line): &&(u16, Line)| {
            let stands_out = |style: Style| {
                style.blank() != Style::PLAIN || style.flags.contains(Flags::INVERSE)
            };
            !pane.is_alternate
                && *row < pane.cursor_row / 2
                && !line.runs().any(|(_, style)| stands_out(style))
        };
        let size = pane.size;
        let covers = |tile: &Tile| {
            let over = tile.area;
            let mut needed = rows.iter().filter(|row| over != self.strip || !is_old(row));
            over.left < area.right()
                && area.left < over.right()
                && needed.any(|(row, _)| over.has_row(area.top + row))
        };
        size.columns <= area.width
            && size.rows <= area.height
            && area.right() <= self.sidebar.unwrap_or(self.size.columns)
            && area.bottom() < self.size.rows
            && !layers.any(covers)
    }

    pub(super) fn target_at(&self, point: Point) -> Option<TerminalId> {
        self.targets
            .iter()
            .rfind(|(area, _)| area.contains(point))
            .map(|target| target.1)
    }

    pub(super) fn place_at(&self, point: Point) -> Option<Place> {
        let found = self.places.iter().rfind(|(area, _)| area.contains(point));
        found.map(|(_, place)| place.clone())
    }

    pub(super) fn is_on_sidebar(&self, point: Point) -> bool {
        self.sidebar.is_some_and(|left| point.column >= left) && point.row + 1 < self.size.rows
    }

    /// The window's rows that show `rows` of a terminal.
    pub fn rows_showing(&self, id: TerminalId, size: Size, rows: Range<usize>) -> Range<usize> {
        let tile = self
            .tiles
            .iter()
            .chain(&self.overlays)
            .find(|tile| matches!(tile.content, Content::Terminal(shown, _) if shown == id));
        let Some(Tile { area, content }) = tile else {
            return 0..0;
        };
        let top = usize::from(area.top);
        if size.rows > area.height || !matches!(content, Content::Terminal(_, 0)) {
            return top..area.bottom().into();
        }
        top + rows.start..top + rows.end
    }

    /// Puts one row of the window together in `out`.
    pub(super) fn compose(&self, row: u16, terms: &dyn Terms, out: &mut Line) {
        let columns = usize::from(self.size.columns);
        out.clear();
        for tile in self.tiles.iter().filter(|tile| tile.area.has_row(row)) {
            self.append(tile, row, terms, out);
        }
        for tile in self.overlays.iter().filter(|tile| tile.area.has_row(row)) {
            let under = std::mem::take(out);
            out.append_columns(&under, 0..tile.area.left.into());
            self.append(tile, row, terms, out);
            out.pad(usize::from(tile.area.right()).min(columns), Style::PLAIN);
            out.append_columns(&under, tile.area.right().into()..columns);
        }
        out.trim();
    }

    fn append(&self, Tile { area, content }: &Tile, row: u16, terms: &dyn Terms, out: &mut Line) {
        let (left, row) = (usize::from(area.left), row - area.top);
        let width = usize::from(area.width.min(self.size.columns.saturating_sub(area.left)));
        if width == 0 {
            return;
        }
        out.pad(left, Style::PLAIN);
        match *content {
            Content::Rows(ref rows) => rows
                .get(usize::from(row))
                .into_iter()
                .for_each(|line| out.append_columns(line, 0..width)),
            Content::Terminal(id, typed) => {
                let Some(term) = terms.term(id) else { return };
                let (row, size, cursor) =
                    (row + hidden_rows(term, *area), term.size(), term.cursor());
                if row >= size.rows {
                    return;
                }
                out.append_columns(term.row(row.into()), 0..width);
                term.default_colors().apply(out, left..left + width);
                if term.modes().has(Mode::REVERSE_VIDEO) {
                    out.pad(left + width, Style::PLAIN);
                    out.restyle(left..left + width, |style| Style {
                        flags: style.flags ^ Flags::INVERSE,
                        ..style
                    });
                }
                if let Some(rows_up) = cursor.row.checked_sub(row).filter(|_| typed > 0) {
                    let end = usize::from(cursor.column)
                        + usize::from(rows_up) * usize::from(size.columns);
                    let Style { fg, flags, .. } = self.agent_text;
                    out.restyle(left + end.saturating_sub(typed)..left + end, |style| {
                        Style {
                            fg,
                            flags: flags | (style.flags & Flags::CONCEAL),
                            ..style
                        }
                    });
                }
            }
        }
    }
}
