//! Where a popup lies over its tab.

use clap::Args;
use serde::{Deserialize, Serialize};

use super::Length;
use crate::geometry::{Area, Size};

/// A border on each side, around the two columns that hold any one character.
const LEAST_WIDTH: u16 = 4;
/// A title, one row and a border.
const LEAST_HEIGHT: u16 = 3;

/// A popup's size and corner, border included. By default it has the middle four fifths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
pub struct Frame {
    #[arg(short = 'w', value_name = "WIDTH")]
    width: Option<Length>,
    #[arg(short = 'h', value_name = "HEIGHT")]
    height: Option<Length>,
    #[arg(short = 'x', value_name = "COLUMN")]
    left: Option<u16>,
    #[arg(short = 'y', value_name = "ROW")]
    top: Option<u16>,
}

impl Frame {
    /// An edge that is not given leaves it in the middle.
    pub fn new(size: Size, left: Option<u16>, top: Option<u16>) -> Self {
        Self {
            width: Some(Length::Cells(size.columns)),
            height: Some(Length::Cells(size.rows)),
            left,
            top,
        }
    }

    /// The popup's own area within `whole`. Its border lies around that, except at the top, which
    /// is its title.
    pub fn area_in(self, whole: Area) -> Area {
        let width = fit(self.width, LEAST_WIDTH, whole.width);
        let height = fit(self.height, LEAST_HEIGHT, whole.height);
        Area {
            left: place(self.left, whole.width - width) + 1,
            top: place(self.top, whole.height - height),
            width: width.saturating_sub(2),
            height: height.saturating_sub(1),
        }
    }
}

fn fit(length: Option<Length>, least: u16, room: u16) -> u16 {
    let wanted = length.unwrap_or(Length::Percent(80)).cells_of(room);
    wanted.max(least).min(room)
}

fn place(wanted: Option<u16>, spare: u16) -> u16 {
    wanted.unwrap_or(spare / 2).min(spare)
}
