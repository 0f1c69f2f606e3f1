//! A window's layout as tmux has it, a tree of cells: its layout strings, and its five presets.

use std::fmt::Write;

use super::{Result, quoted};
use crate::geometry::{Area, Size};
use crate::protocol::TerminalId;
use crate::workspace::{Axis, Layout, Length, Preset};

const MAX_DEPTH: usize = 64;

/// A border of one column or row lies between a cell's parts. A pane has no parts.
pub struct Cell {
    size: Size,
    axis: Axis,
    parts: Vec<Cell>,
}

fn length(size: Size, axis: Axis) -> u16 {
    match axis {
        Axis::Right => size.columns,
        Axis::Down => size.rows,
    }
}

fn with_length(size: Size, axis: Axis, length: u16) -> Size {
    match axis {
        Axis::Right => Size::new(length, size.rows),
        Axis::Down => Size::new(size.columns, length),
    }
}

fn checksum(body: &str) -> u16 {
    body.bytes().fold(0, |sum: u16, byte| {
        sum.rotate_right(1).wrapping_add(byte.into())
    })
}

impl Cell {
    fn pane(size: Size) -> Self {
        Self {
            size,
            axis: Axis::Right,
            parts: Vec::new(),
        }
    }

    /// `count` parts of one length, but that the first few have what is left over.
    fn even(size: Size, axis: Axis, count: u16, part: impl Fn(Size, u16) -> Self) -> Self {
        let room: u16 = length(size, axis).saturating_sub(count - 1);
        let own = |index: u16| room / count + u16::from(index < room % count);
        let parts = (0..count).map(|index| part(with_length(size, axis, own(index)), index));
        Self {
            size,
            axis,
            parts: parts.collect(),
        }
    }

    /// `main` is the length of the main pane, if one has been set.
    pub fn preset(preset: Preset, size: Size, panes: u16, main: Option<Length>) -> Self {
        let pane = |size: Size, _: u16| Self::pane(size);
        let (axis, across, usual) = match preset {
            Preset::EvenHorizontal => return Self::even(size, Axis::Right, panes, pane),
            Preset::EvenVertical => return Self::even(size, Axis::Down, panes, pane),
            Preset::Tiled => return Self::tiled(size, panes),
            _ if panes == 1 => return Self::pane(size),
            Preset::MainVertical => (Axis::Right, Axis::Down, 80),
            Preset::MainHorizontal => (Axis::Down, Axis::Right, 24),
        };
        let room: u16 = length(size, axis).saturating_sub(1);
        // A window that grows keeps its proportions here, so the usual length must leave the others room.
        let usual: u16 = if usual <= room - room / 4 {
            usual
        } else {
            Length::Percent(60).cells_of(room)
        };
        let main: u16 = main
            .map_or(usual, |main| main.cells_of(room))
            .min(room.saturating_sub(1));
        let others = Self::even(
            with_length(size, axis, room - main),
            across,
            panes - 1,
            pane,
        );
        Self {
            size,
            axis,
            parts: vec![Self::pane(with_length(size, axis, main)), others],
        }
    }

    /// There are as many rows as columns, or one more. The last cell each way has what is left over.
    fn tiled(size: Size, panes: u16) -> Self {
        let rows: u16 = (panes - 1).isqrt() + 1;
        let columns: u16 = panes.div_ceil(rows);
        let lengths = |axis: Axis, of: u16, count: u16| -> Vec<u16> {
            let whole: u16 = length(size, axis);
            let each: u16 = whole.saturating_sub(of - 1) / of;
            let last: u16 = whole.saturating_sub((each + 1) * (count - 1));
            (1..=count)
                .map(|number| if number == count { last } else { each })
                .collect()
        };
        let row = |(index, height): (u16, u16)| {
            let widths: Vec<u16> =
                lengths(Axis::Right, columns, columns.min(panes - index * columns));
            let parts = widths
                .into_iter()
                .map(|width| Self::pane(Size::new(width, height)));
            Self {
                size: Size::new(size.columns, height),
                axis: Axis::Right,
                parts: parts.collect(),
            }
        };
        let heights: Vec<u16> = lengths(Axis::Down, rows, panes.div_ceil(columns));
        Self {
            size,
            axis: Axis::Down,
            parts: (0..).zip(heights).map(row).collect(),
        }
    }

    /// Reads a layout string, such as `89ca,120x39,0,0{60x39,0,0,2,59x39,61,0,5}`.
    pub fn parse(text: &str) -> Result<Self> {
        let whole = || {
            let (sum, mut body) = text.split_once(',')?;
            (u16::from_str_radix(sum, 16).ok()? == checksum(body)).then_some(())?;
            Self::take_from(&mut body, 0).filter(|_| body.is_empty())
        };
        whole().ok_or_else(|| format!("invalid layout: {}", quoted(text)))
    }

    fn take_from(rest: &mut &str, depth: usize) -> Option<Self> {
        let columns: u64 = take_number(rest, "")?;
        let rows: u64 = take_number(rest, "x")?;
        take_number(rest, ",").and(take_number(rest, ","))?;
        let mut cell = Self::pane(Size::new(columns.try_into().ok()?, rows.try_into().ok()?));
        // A number after those is a pane's id, unless it begins the next cell's size.
        let mut after_id: &str = rest;
        if take_number(&mut after_id, ",").is_some() && !after_id.starts_with('x') {
            *rest = after_id;
        }
        let (axis, closing) = match rest.chars().next() {
            Some('{') => (Axis::Right, '}'),
            Some('[') => (Axis::Down, ']'),
            _ => return Some(cell),
        };
        cell.axis = axis;
        while depth < MAX_DEPTH && (cell.parts.is_empty() || rest.starts_with(',')) {
            *rest = &rest[1..];
            cell.parts.push(Self::take_from(rest, depth + 1)?);
        }
        *rest = rest.strip_prefix(closing)?;
        Some(cell)
    }

    pub fn panes(&self) -> usize {
        self.parts.iter().map(Self::panes).sum::<usize>().max(1)
    }

    /// Its layout, with these terminals in its first panes. The other panes are left out.
    pub fn layout(&self, ids: &mut impl Iterator<Item = TerminalId>) -> Option<Layout> {
        if self.parts.is_empty() {
            return ids.next().map(Layout::Pane);
        }
        let mut sides: Vec<(f32, Layout)> = Vec::new();
        for part in &self.parts {
            sides.extend(
                part.layout(ids)
                    .map(|side| (f32::from(length(part.size, self.axis)), side)),
            );
        }
        // Here a pane's title takes the place of the border above it, and counts as part of it.
        let title: f32 = f32::from(self.axis == Axis::Down);
        let (mut rest_length, mut rest) = sides.pop()?;
        while let Some((own, side)) = sides.pop() {
            let share: f32 = (own + title) / (own + rest_length + 2.0 * title).max(1.0);
            rest = Layout::Split {
                axis: self.axis,
                share,
                sides: Box::new([side, rest]),
            };
            rest_length += own + 1.0;
        }
        Some(rest)
    }
}

fn take_number(rest: &mut &str, before: &str) -> Option<u64> {
    let digits: &str = rest.strip_prefix(before)?;
    let end: usize = digits
        .find(|c: char| !c.is_ascii_digit())
        .unwrap_or(digits.len());
    *rest = &digits[end..];
    digits[..end].parse().ok()
}

/// The layout string of these panes, which are in order and each have the number of their id.
pub fn layout_string(panes: &[(Area, u64)]) -> String {
    let mut body = String::new();
    describe(panes, &mut body);
    format!("{:04x},{body}", checksum(&body))
}

fn describe(panes: &[(Area, u64)], out: &mut String) {
    let least =
        |edge: fn(&Area) -> u16| panes.iter().map(|(area, _)| edge(area)).min().unwrap_or(0);
    let most = |edge: fn(&Area) -> u16| panes.iter().map(|(area, _)| edge(area)).max().unwrap_or(0);
    let (left, top) = (least(|area| area.left), least(|area| area.top));
    let (right, bottom) = (most(|area| area.right()), most(|area| area.bottom()));
    let _ = write!(out, "{}x{},{left},{top}", right - left, bottom - top);
    let side_by_side = parted(panes, |area| (area.left, area.right()));
    let stacked = parted(panes, |area| (area.top, area.bottom()));
    let (parts, opening, closing) = match (side_by_side.len(), stacked.len()) {
        (2.., _) => (side_by_side, '{', '}'),
        (_, 2..) => (stacked, '[', ']'),
        _ => return out.extend(panes.first().map(|(_, id)| format!(",{id}"))),
    };
    for (index, part) in parts.into_iter().enumerate() {
        out.push(if index == 0 { opening } else { ',' });
        describe(part, out);
    }
    out.push(closing);
}

/// Cuts the panes wherever all before the cut end before all after it begin.
fn parted(mut panes: &[(Area, u64)], span: fn(&Area) -> (u16, u16)) -> Vec<&[(Area, u64)]> {
    let mut parts: Vec<&[(Area, u64)]> = Vec::new();
    while !panes.is_empty() {
        let mut end: u16 = 0;
        let is_cut = |&count: &usize| {
            end = end.max(span(&panes[count - 1].0).1);
            panes[count..].iter().all(|(area, _)| span(area).0 > end)
        };
        let count: usize = (1..panes.len()).find(is_cut).unwrap_or(panes.len());
        parts.push(&panes[..count]);
        panes = &panes[count..];
    }
    parts
}
