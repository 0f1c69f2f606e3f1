//! One tab: its panes, their layout, and the size that it has from the window that last used it.

use clap::ValueEnum;

use serde::{Deserialize, Serialize};

use super::Frame;
use super::command::Step;
use super::layout::{Arrangement, Cut, Direction, Divider, Layout, Preset};
use crate::geometry::{Area, Point, Size};
use crate::protocol::TerminalId;
use crate::protocol::outline::Keep;

/// Unlike a tab's number, it is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TabId(pub(super) u64);

impl From<TabId> for u64 {
    fn from(id: TabId) -> Self {
        id.0
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tab {
    id: TabId,
    /// A tab keeps its number.
    number: u16,
    name: Option<String>,
    layout: Layout,
    /// The panes of `layout`, oldest first. There is always one.
    panes: Vec<TerminalId>,
    zoomed: Option<TerminalId>,
    /// It floats over the panes, and has the focus for as long as it is there.
    popup: Option<TerminalId>,
    popup_frame: Frame,
    /// Of the whole window, with its status bar.
    size: Size,
    presets_tried: usize,
    /// With none, the workspace decides.
    keep: Option<Keep>,
}

impl Tab {
    pub(super) fn new(id: TabId, number: u16, pane: TerminalId, size: Size) -> Self {
        Self {
            id,
            number,
            name: None,
            layout: Layout::Pane(pane),
            panes: vec![pane],
            zoomed: None,
            popup: None,
            popup_frame: Frame::default(),
            size,
            presets_tried: 0,
            keep: None,
        }
    }

    /// All of a window of this size but the status bar.
    pub fn area_in(size: Size) -> Area {
        Area {
            left: 0,
            top: 0,
            width: size.columns,
            height: size.rows.saturating_sub(1),
        }
    }

    pub fn area(&self) -> Area {
        Self::area_in(self.size)
    }

    pub fn id(&self) -> TabId {
        self.id
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn rename(&mut self, name: Option<String>) {
        self.name = name;
    }

    pub(super) fn keep(&self) -> Option<Keep> {
        self.keep
    }

    pub fn set_keep(&mut self, keep: Keep) {
        self.keep = Some(keep);
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Says whether the size changed.
    pub fn set_size(&mut self, size: Size) -> bool {
        std::mem::replace(&mut self.size, size) != size
    }

    /// Oldest first.
    pub fn panes(&self) -> &[TerminalId] {
        &self.panes
    }

    /// From the top left.
    fn panes_in_order(&self) -> Vec<TerminalId> {
        self.layout.ids()
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Gives a new tab all its panes at once.
    pub fn fill(&mut self, layout: Layout) {
        self.panes = layout.ids();
        self.layout = layout;
    }

    pub fn has(&self, id: TerminalId) -> bool {
        self.panes.contains(&id) || self.popup == Some(id)
    }

    /// Its panes in order, and then its popup.
    pub fn terminals(&self) -> Vec<TerminalId> {
        self.panes_in_order()
            .into_iter()
            .chain(self.popup)
            .collect()
    }

    pub fn popup(&self) -> Option<TerminalId> {
        self.popup
    }

    pub fn open_popup(&mut self, id: TerminalId, frame: Frame) {
        self.popup = Some(id);
        self.popup_frame = frame;
    }

    pub fn popup_area(&self) -> Area {
        self.popup_frame.area_in(self.area())
    }

    pub(super) fn set_number(&mut self, number: u16) {
        self.number = number;
    }

    pub fn zoomed(&self) -> Option<TerminalId> {
        self.zoomed
    }

    /// The panes that are not behind a zoomed one, and the popup.
    pub fn shown(&self) -> impl Iterator<Item = TerminalId> {
        let panes = if self.zoomed.is_some() {
            self.zoomed.as_slice()
        } else {
            &self.panes
        };
        panes.iter().copied().chain(self.popup)
    }

    /// A popup comes last.
    pub fn arrangement(&self) -> Arrangement {
        let mut arrangement = match self.zoomed {
            Some(id) => Layout::Pane(id).arrange(self.area()),
            None => self.layout.arrange(self.area()),
        };
        arrangement
            .panes
            .extend(self.popup.map(|id| (id, self.popup_area())));
        arrangement
    }

    pub fn beside(&self, id: TerminalId, step: Step) -> TerminalId {
        let ids = self.panes_in_order();
        let index = ids.iter().position(|&pane| pane == id).unwrap_or(0);
        ids[step.from(index, ids.len())]
    }

    pub(super) fn neighbours(&self, id: TerminalId, direction: Direction) -> Vec<TerminalId> {
        self.layout.arrange(self.area()).neighbours(id, direction)
    }

    /// The area that `split` would give the new pane, if there is room.
    pub fn room_for(&self, old: TerminalId, cut: Cut, new: TerminalId) -> Option<Area> {
        let area = self.layout.arrange(self.area()).area_of(old)?;
        if !cut.axis().can_split(area) {
            return None;
        }
        let mut layout = self.layout.clone();
        layout.add_beside(old, area, cut, new);
        layout.arrange(self.area()).area_of(new)
    }

    pub fn split(&mut self, old: TerminalId, cut: Cut, new: TerminalId) {
        let area = self.layout.arrange(self.area()).area_of(old);
        self.layout
            .add_beside(old, area.unwrap_or_default(), cut, new);
        self.panes.push(new);
        self.zoomed = None;
    }

    /// A popup takes the place of the last pane.
    pub(super) fn remove(&mut self, id: TerminalId) {
        self.popup.take_if(|popup| *popup == id);
        if let Some(layout) = self.layout.without(id) {
            self.layout = layout;
            self.panes.retain(|&pane| pane != id);
        } else if let Some(popup) = self.popup.take() {
            (self.layout, self.panes) = (Layout::Pane(popup), vec![popup]);
        }
        if self.zoomed == Some(id) || self.panes.len() == 1 {
            self.zoomed = None;
        }
    }

    /// Brings a pane into view.
    pub(super) fn reveal(&mut self, id: TerminalId) {
        if self.popup != Some(id) {
            self.zoomed.take_if(|zoomed| *zoomed != id);
        }
    }

    pub fn toggle_zoom(&mut self, id: TerminalId) {
        let zooms = self.zoomed != Some(id) && self.panes.len() > 1;
        self.zoomed = zooms.then_some(id);
    }

    pub fn resize(&mut self, id: TerminalId, direction: Direction, cells: u16) {
        self.zoomed = None;
        self.layout.resize(self.area(), id, direction, cells);
    }

    pub fn drag(&mut self, divider: &Divider, to: Point) {
        self.zoomed = None;
        self.layout.move_divider(self.area(), divider, to);
    }

    pub fn swap(&mut self, id: TerminalId, step: Step) {
        self.zoomed = None;
        self.layout.swap(id, self.beside(id, step));
    }

    pub fn set_layout(&mut self, layout: Layout) -> Result<(), &'static str> {
        if layout.ids() != self.layout.ids() {
            return Err("the layout is not one of this tab's panes");
        }
        (self.layout, self.zoomed) = (layout, None);
        Ok(())
    }

    /// Applies a preset or, given none, the next in turn.
    pub fn apply_preset(&mut self, preset: Option<Preset>) {
        let all = Preset::value_variants();
        self.layout = self
            .layout
            .preset(preset.unwrap_or(all[self.presets_tried % all.len()]));
        self.presets_tried += 1;
        self.zoomed = None;
    }
}
