//! How a tab's area is divided among its panes. A pane's area includes its title row,
//! so only panes side by side need a border between them.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::geometry::{Area, Point};
use crate::protocol::TerminalId;

/// A title row and one row of text, or two columns.
const LEAST: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Axis {
    Right,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Preset {
    EvenHorizontal,
    EvenVertical,
    MainHorizontal,
    MainVertical,
    Tiled,
}

/// How long a pane is to be, along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Length {
    Cells(u16),
    Percent(u16),
}

impl Length {
    pub fn cells_of(self, room: u16) -> u16 {
        match self {
            Self::Cells(cells) => cells,
            Self::Percent(percent) => (u32::from(room) * u32::from(percent) / 100) as u16,
        }
    }
}

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match (word.trim_end_matches('%').parse(), word.ends_with('%')) {
            (Ok(percent @ 1..=100), true) => Ok(Self::Percent(percent)),
            (Ok(cells @ 1..), false) => Ok(Self::Cells(cells)),
            _ => Err("a length is a number of cells, or 1% to 100%"),
        }
    }
}

/// Where a new pane goes beside an old one. With no length it takes half.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub side: Direction,
    pub length: Option<Length>,
}

impl Cut {
    pub fn axis(self) -> Axis {
        match self.side {
            Direction::Left | Direction::Right => Axis::Right,
            Direction::Up | Direction::Down => Axis::Down,
        }
    }

    /// The new pane's part of `area`.
    fn share_of(self, area: Area) -> f32 {
        let axis = self.axis();
        let room = axis.span(area).1.saturating_sub(axis.gap());
        let title = u16::from(axis == Axis::Down);
        match self.length {
            Some(Length::Cells(cells)) => {
                (f32::from(cells.saturating_add(title)) / f32::from(room.max(1))).min(1.0)
            }
            Some(Length::Percent(percent)) => f32::from(percent) / 100.0,
            None => 0.5,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    Pane(TerminalId),
    /// `share` is the first side's part of the room.
    Split {
        axis: Axis,
        share: f32,
        sides: Box<[Layout; 2]>,
    },
}

/// The border column, or the title row, between the sides of a split.
#[derive(Clone, Debug, PartialEq)]
pub struct Divider {
    pub axis: Axis,
    pub line: Area,
    /// The side taken at each split from the root.
    path: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Arrangement {
    pub panes: Vec<(TerminalId, Area)>,
    pub dividers: Vec<Divider>,
}

impl Axis {
    fn gap(self) -> u16 {
        u16::from(self == Self::Right)
    }

    /// Where `area` starts along the axis, and its length.
    fn span(self, area: Area) -> (u16, u16) {
        if self == Self::Right {
            (area.left, area.width)
        } else {
            (area.top, area.height)
        }
    }

    fn with_span(self, area: Area, start: u16, length: u16) -> Area {
        match self {
            Self::Right => Area {
                left: start,
                width: length,
                ..area
            },
            Self::Down => Area {
                top: start,
                height: length,
                ..area
            },
        }
    }

    pub fn can_split(self, area: Area) -> bool {
        self.span(area).1 >= 2 * LEAST + self.gap()
    }
}

impl Layout {
    fn split(axis: Axis, share: f32, first: Self, second: Self) -> Self {
        Self::Split {
            axis,
            share,
            sides: Box::new([first, second]),
        }
    }

    /// Equal parts along `axis`.
    fn even(axis: Axis, mut parts: Vec<Self>) -> Self {
        let (count, second) = (parts.len(), parts.split_off(parts.len().div_ceil(2)));
        if second.is_empty() {
            return parts.remove(0);
        }
        Self::split(
            axis,
            parts.len() as f32 / count as f32,
            Self::even(axis, parts),
            Self::even(axis, second),
        )
    }

    pub fn preset(&self, preset: Preset) -> Self {
        let panes: Vec<Self> = self.ids().into_iter().map(Self::Pane).collect();
        let main = |axis: Axis, across: Axis| {
            Self::split(
                axis,
                0.6,
                panes[0].clone(),
                Self::even(across, panes[1..].to_vec()),
            )
        };
        match preset {
            Preset::MainHorizontal if panes.len() > 1 => main(Axis::Down, Axis::Right),
            Preset::MainVertical if panes.len() > 1 => main(Axis::Right, Axis::Down),
            Preset::EvenVertical => Self::even(Axis::Down, panes),
            Preset::Tiled => {
                let rows = panes.chunks((panes.len() - 1).isqrt() + 1);
                Self::even(
                    Axis::Down,
                    rows.map(|row| Self::even(Axis::Right, row.to_vec()))
                        .collect(),
                )
            }
            _ => Self::even(Axis::Right, panes),
        }
    }

    pub fn ids(&self) -> Vec<TerminalId> {
        match self {
            Self::Pane(id) => vec![*id],
            Self::Split { sides, .. } => sides.iter().flat_map(Self::ids).collect(),
        }
    }

    /// Puts what `change` gives in place of each pane.
    fn replace(&mut self, change: &impl Fn(TerminalId) -> Self) {
        match self {
            Self::Pane(id) => *self = change(*id),
            Self::Split { sides, .. } => sides.iter_mut().for_each(|side| side.replace(change)),
        }
    }

    /// `area` is the one that `old` has.
    pub fn add_beside(&mut self, old: TerminalId, area: Area, cut: Cut, new: TerminalId) {
        let (axis, share) = (cut.axis(), cut.share_of(area));
        self.replace(&|id| match cut.side {
            _ if id != old => Self::Pane(id),
            Direction::Left | Direction::Up => {
                Self::split(axis, share, Self::Pane(new), Self::Pane(id))
            }
            Direction::Right | Direction::Down => {
                Self::split(axis, 1.0 - share, Self::Pane(id), Self::Pane(new))
            }
        });
    }

    pub fn swap(&mut self, a: TerminalId, b: TerminalId) {
        self.replace(&|id| match id {
            _ if id == a => Self::Pane(b),
            _ if id == b => Self::Pane(a),
            _ => Self::Pane(id),
        });
    }

    /// The layout with the pane's room given to its neighbour, or `None` if it was the only one.
    pub fn without(&self, gone: TerminalId) -> Option<Self> {
        match self {
            Self::Pane(id) => (*id != gone).then(|| self.clone()),
            Self::Split { axis, share, sides } => {
                match (sides[0].without(gone), sides[1].without(gone)) {
                    (Some(first), Some(second)) => Some(Self::split(*axis, *share, first, second)),
                    (first, second) => first.or(second),
                }
            }
        }
    }

    fn least(&self, along: Axis) -> u16 {
        match self {
            Self::Pane(_) => LEAST,
            Self::Split { axis, sides, .. } if *axis == along => {
                sides[0].least(along) + along.gap() + sides[1].least(along)
            }
            Self::Split { sides, .. } => sides[0].least(along).max(sides[1].least(along)),
        }
    }

    fn halves(axis: Axis, share: f32, sides: &[Self; 2], area: Area) -> [Area; 2] {
        let (start, length) = axis.span(area);
        let room = length.saturating_sub(axis.gap());
        let wanted = (f32::from(room) * share).round() as u16;
        let first = wanted
            .min(room.saturating_sub(sides[1].least(axis)))
            .max(sides[0].least(axis))
            .min(room);
        [
            axis.with_span(area, start, first),
            axis.with_span(area, start + length - (room - first), room - first),
        ]
    }

    pub fn arrange(&self, area: Area) -> Arrangement {
        let mut arrangement = Arrangement::default();
        self.place(area, &mut Vec::new(), &mut arrangement);
        arrangement
    }

    fn place(&self, area: Area, path: &mut Vec<usize>, out: &mut Arrangement) {
        match self {
            Self::Pane(id) => out.panes.push((*id, area)),
            Self::Split { axis, share, sides } => {
                let halves = Self::halves(*axis, *share, sides, area);
                let (start, length) = axis.span(halves[0]);
                let line = axis.with_span(area, start + length, axis.span(area).1.min(1));
                out.dividers.push(Divider {
                    axis: *axis,
                    line,
                    path: path.clone(),
                });
                for (index, side) in sides.iter().enumerate() {
                    path.push(index);
                    side.place(halves[index], path, out);
                    path.pop();
                }
            }
        }
    }

    /// Moves one divider. Those inside its split stay where they are, room allowing.
    pub fn move_divider(&mut self, area: Area, divider: &Divider, to: Point) {
        let before = self.arrange(area).dividers;
        self.move_along(area, &divider.path, to);
        let is_inside = |inner: &&Divider| {
            inner.axis == divider.axis
                && inner.path.len() > divider.path.len()
                && inner.path.starts_with(&divider.path)
        };
        for inner in before.iter().filter(is_inside) {
            self.move_along(
                area,
                &inner.path,
                Point {
                    row: inner.line.top,
                    column: inner.line.left,
                },
            );
        }
    }

    fn move_along(&mut self, area: Area, path: &[usize], to: Point) {
        let Self::Split { axis, share, sides } = self else {
            return;
        };
        if let Some((&side, rest)) = path.split_first() {
            let half = Self::halves(*axis, *share, sides, area)[side];
            return sides[side].move_along(half, rest, to);
        }
        let (start, length) = axis.span(area);
        let wanted = match axis {
            Axis::Right => to.column.saturating_sub(start),
            Axis::Down => to.row.saturating_sub(start),
        };
        *share = (f32::from(wanted) / f32::from(length.saturating_sub(axis.gap()).max(1))).min(1.0);
    }

    /// Moves the pane's far edge, or its near one if it is last, as tmux does.
    pub fn resize(&mut self, area: Area, id: TerminalId, direction: Direction, cells: u16) {
        let arrangement = self.arrange(area);
        let Some(pane) = arrangement.area_of(id) else {
            return;
        };
        let (axis, far, near) = match direction {
            Direction::Left | Direction::Right => {
                let at = |column: u16| Point {
                    row: pane.top,
                    column,
                };
                (Axis::Right, at(pane.right()), at(pane.left.wrapping_sub(1)))
            }
            _ => (
                Axis::Down,
                Point {
                    row: pane.bottom(),
                    column: pane.left,
                },
                Point {
                    row: pane.top,
                    column: pane.left,
                },
            ),
        };
        let divider_at = |point: Point| {
            arrangement
                .divider_at(point)
                .filter(|divider| divider.axis == axis)
        };
        if let Some(divider) = divider_at(far).or(divider_at(near)) {
            let shift = |at: u16| match direction {
                Direction::Left | Direction::Up => at.saturating_sub(cells),
                _ => at.saturating_add(cells),
            };
            self.move_divider(
                area,
                divider,
                Point {
                    row: shift(divider.line.top),
                    column: shift(divider.line.left),
                },
            );
        }
    }
}

impl Arrangement {
    pub fn area_of(&self, id: TerminalId) -> Option<Area> {
        self.panes
            .iter()
            .find(|pane| pane.0 == id)
            .map(|pane| pane.1)
    }

    pub fn pane_at(&self, point: Point) -> Option<(TerminalId, Area)> {
        self.panes
            .iter()
            .copied()
            .rfind(|pane| pane.1.contains(point))
    }

    pub fn divider_at(&self, point: Point) -> Option<&Divider> {
        self.dividers
            .iter()
            .rfind(|divider| divider.line.contains(point))
    }

    /// The panes that touch this one on that side, or else those on the tab's opposite edge.
    pub fn neighbours(&self, id: TerminalId, direction: Direction) -> Vec<TerminalId> {
        let Some(from) = self.area_of(id) else {
            return Vec::new();
        };
        let in_line = |area: &Area| match direction {
            Direction::Left | Direction::Right => {
                area.top < from.bottom() && from.top < area.bottom()
            }
            _ => area.left < from.right() && from.left < area.right(),
        };
        let distance = |area: &Area| match direction {
            Direction::Left => from.left.wrapping_sub(area.right()),
            Direction::Right => area.left.wrapping_sub(from.right()),
            Direction::Up => from.top.wrapping_sub(area.bottom()),
            Direction::Down => area.top.wrapping_sub(from.bottom()),
        };
        let others = || {
            self.panes
                .iter()
                .filter(|pane| pane.0 != id && in_line(&pane.1))
        };
        let nearest = others().map(|pane| distance(&pane.1)).min();
        others()
            .filter(|pane| Some(distance(&pane.1)) == nearest)
            .map(|pane| pane.0)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_any_size_panes_and_borders_cover_each_cell_once() {
        let row = Layout::even(
            Axis::Right,
            (1..=7).map(|id| Layout::Pane(TerminalId(id))).collect(),
        );
        for (preset, width, height) in Preset::value_variants()
            .iter()
            .flat_map(|p| (0..300).map(move |n| (*p, n % 25, n / 25)))
        {
            let Arrangement { panes, dividers } = row.preset(preset).arrange(Area {
                left: 0,
                top: 0,
                width,
                height,
            });
            let borders = dividers
                .iter()
                .filter(|divider| divider.axis == Axis::Right)
                .map(|divider| divider.line);
            let areas: Vec<Area> = panes.iter().map(|pane| pane.1).chain(borders).collect();
            for point in (0..26 * 13).map(|n| Point {
                row: n / 26,
                column: n % 26,
            }) {
                let covering = areas.iter().filter(|area| area.contains(point)).count();
                assert_eq!(
                    covering,
                    usize::from(point.row < height && point.column < width),
                    "{preset:?} {width}x{height}"
                );
            }
        }
    }
}
