//! Sizes and places, counted in character cells from the top left.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Size {
    pub const fn new(columns: u16, rows: u16) -> Self {
        Self { columns, rows }
    }

    /// The nearest size that keyward draws. Two columns hold any one character.
    pub fn drawable(self) -> Self {
        Self::new(self.columns.clamp(2, 1500), self.rows.clamp(1, 1000))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point {
    pub row: u16,
    pub column: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub left: u16,
    pub top: u16,
    pub width: u16,
    pub height: u16,
}

impl Area {
    pub fn right(self) -> u16 {
        self.left + self.width
    }

    pub fn bottom(self) -> u16 {
        self.top + self.height
    }

    pub fn size(self) -> Size {
        Size::new(self.width, self.height)
    }

    pub fn has_row(self, row: u16) -> bool {
        (self.top..self.bottom()).contains(&row)
    }

    pub fn contains(self, point: Point) -> bool {
        self.has_row(point.row) && (self.left..self.right()).contains(&point.column)
    }

    /// The one row at `top`, in the area's columns.
    pub fn row(self, top: u16) -> Self {
        Self {
            top,
            height: 1,
            ..self
        }
    }

    /// What a pane's area leaves for its terminal: all but the title row.
    pub fn body(self) -> Self {
        Self {
            top: self.top + 1,
            height: self.height.saturating_sub(1),
            ..self
        }
    }

    /// The nearest point inside the area, counted from its corner.
    pub fn local(self, point: Point) -> Point {
        Point {
            row: point
                .row
                .saturating_sub(self.top)
                .min(self.height.saturating_sub(1)),
            column: point
                .column
                .saturating_sub(self.left)
                .min(self.width.saturating_sub(1)),
        }
    }
}

/// A place in a terminal's text that scrolling and resizing do not move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u64,
    /// Columns from the start of the logical line.
    pub column: usize,
}

impl Position {
    pub const END: Self = Self {
        line: u64::MAX,
        column: 0,
    };

    pub fn start_of(line: u64) -> Self {
        Self { line, column: 0 }
    }
}
