//! What the mouse does: focus, tabs, borders, scrolling and selecting, unless a program wants it.

use std::time::{Duration, Instant};

use super::copy::{CopyMode, Unit};
use super::keyboard::go_to;
use super::{Action, Layer, Scene, Terms, View};
use crate::geometry::{Area, Point};
use crate::keys::{Key, KeyCode};
use crate::mouse::{Gesture, Mouse};
use crate::protocol::TerminalId;
use crate::term::Mode;
use crate::workspace::{Divider, Workspace};

const MULTIPLE_CLICK: Duration = Duration::from_millis(400);
const WHEEL_ROWS: isize = 3;
/// How often a drag that rests beyond its pane's edge scrolls by a row.
const EDGE_STEP: Duration = Duration::from_millis(30);

/// What a press took hold of. It keeps the pointer until the release.
enum Grab {
    Divider(Divider),
    Program(TerminalId, Area),
    Text(Selecting),
}

struct Selecting {
    id: TerminalId,
    body: Area,
    from: Point,
    begun: bool,
    was_in_copy_mode: bool,
    was_focused: bool,
    /// Only while there is more to scroll to.
    edge: Option<Edge>,
}

/// A drag that is above or below its pane.
#[derive(Clone, Copy)]
struct Edge {
    at: Point,
    next_step: Instant,
}

impl Selecting {
    /// Brings the selection's end to the pointer, a row further if that is beyond an edge.
    fn follow(&mut self, copy: &mut CopyMode, at: Point, now: Instant) {
        let rows: isize = match at.row {
            row if self.body.has_row(row) => 0,
            row if row < self.body.top => -1,
            _ => 1,
        };
        let has_moved: bool = copy.scroll_under(self.body.local(at), rows);
        self.edge = has_moved.then_some(Edge {
            at,
            next_step: now + EDGE_STEP,
        });
    }
}

#[derive(Default)]
pub(super) struct Pointer {
    grab: Option<Grab>,
    clicks: Option<Clicks>,
}

impl Pointer {
    fn is_selecting(&self, id: TerminalId) -> bool {
        matches!(&self.grab, Some(Grab::Text(selecting)) if selecting.id == id)
    }

    /// The rest of a drag in this terminal's text is to do nothing.
    pub fn stop_selecting(&mut self, id: TerminalId) {
        if self.is_selecting(id) {
            self.grab = None;
        }
    }
}

/// Presses that came in quick succession at one place.
#[derive(Clone, Copy)]
struct Clicks {
    at: Point,
    last: Instant,
    count: usize,
}

impl View {
    pub(super) fn mouse(
        &mut self,
        event: Mouse,
        scene: &Scene,
        workspace: &Workspace,
        terms: &dyn Terms,
        now: Instant,
    ) -> Vec<Action> {
        let gesture = event.gesture();
        let wheel = match gesture {
            Gesture::WheelUp => -WHEEL_ROWS,
            Gesture::WheelDown => WHEEL_ROWS,
            Gesture::Drag | Gesture::Release => {
                return Vec::from_iter(self.drag(event, workspace, terms, now));
            }
            _ => 0,
        };
        if let Some(place) = scene
            .place_at(event.at)
            .filter(|_| gesture == Gesture::Press)
        {
            self.close();
            return vec![Action::Visit(place)];
        }
        if let Layer::Picker(picker) = &mut self.layer {
            picker.step(wheel.signum(), &self.board);
        }
        if !matches!(self.layer, Layer::Terminal | Layer::Repeat(_)) {
            self.scroll = self.scroll.saturating_add_signed(wheel);
            self.dirty |= wheel != 0;
            if gesture != Gesture::Press {
                return Vec::new();
            }
            self.close();
            return scene.target_at(event.at).map(go_to).into_iter().collect();
        }
        if scene.is_on_sidebar(event.at) {
            self.sidebar_scroll = self.sidebar_scroll.saturating_add_signed(wheel.signum());
            self.dirty |= wheel != 0;
            return Vec::new();
        }
        let arrangement = self.viewpoint.arrangement(workspace);
        let pressed = gesture == Gesture::Press;
        let mut actions = Vec::new();
        if pressed && self.uses_mouse {
            let has_popup = self
                .viewpoint
                .tab(workspace)
                .is_some_and(|tab| self.viewpoint.popup_in(tab).is_some());
            let divider = arrangement.divider_at(event.at).filter(|_| !has_popup);
            self.pointer.grab = divider.cloned().map(Grab::Divider);
            let target = scene
                .target_at(event.at)
                .or(arrangement.pane_at(event.at).map(|pane| pane.0));
            actions.extend(
                target
                    .filter(|&id| Some(id) != self.viewpoint.focus(workspace))
                    .map(go_to),
            );
        }
        let Some((id, body)) = arrangement
            .pane_at(event.at)
            .map(|(id, area)| (id, area.body()))
        else {
            return actions;
        };
        let Some(term) = terms.term(id).filter(|_| body.contains(event.at)) else {
            return actions;
        };
        let is_free = !self.copies.contains_key(&id) && !event.has_shift();
        if is_free && term.modes().has(Mode::MOUSE) {
            if pressed {
                self.pointer.grab = Some(Grab::Program(id, body));
            }
            actions.push(Action::Mouse(
                id,
                Mouse {
                    at: body.local(event.at),
                    ..event
                },
            ));
        } else if wheel != 0
            && is_free
            && term.is_alternate()
            && term.modes().has(Mode::WHEEL_AS_ARROWS)
        {
            let arrow = Key::plain(if wheel < 0 {
                KeyCode::Up
            } else {
                KeyCode::Down
            });
            actions.extend((0..WHEEL_ROWS).map(|_| Action::Key(id, arrow.into())));
        } else if wheel != 0 && self.uses_mouse {
            self.wheel(id, wheel, workspace, terms);
        } else if pressed && event.is_left() && self.uses_mouse {
            self.press_text(id, body, event.at, workspace, terms, now);
        }
        actions
    }

    fn wheel(&mut self, id: TerminalId, rows: isize, workspace: &Workspace, terms: &dyn Terms) {
        let is_selecting: bool = self.pointer.is_selecting(id);
        if (rows < 0 || self.copies.contains_key(&id))
            && let Some(copy) = self.still_view(id, workspace, terms)
        {
            copy.scroll(rows);
            if copy.is_at_bottom() && !copy.takes_keys() && !is_selecting {
                self.leave_copy_mode(id);
            }
        }
    }

    fn press_text(
        &mut self,
        id: TerminalId,
        body: Area,
        at: Point,
        workspace: &Workspace,
        terms: &dyn Terms,
        now: Instant,
    ) {
        let earlier = self
            .pointer
            .clicks
            .filter(|clicks| clicks.at == at && now - clicks.last < MULTIPLE_CLICK);
        let count = earlier.map_or(1, |clicks| clicks.count % 3 + 1);
        self.pointer.clicks = Some(Clicks {
            at,
            last: now,
            count,
        });
        let (from, was_in_copy_mode) = (body.local(at), self.copies.contains_key(&id));
        let unit = [None, Some(Unit::Word), Some(Unit::Line)][count - 1];
        if (was_in_copy_mode || unit.is_some())
            && let Some(copy) = self.still_view(id, workspace, terms)
        {
            copy.point_at(from);
            copy.select(unit);
        }
        let was_focused = self.viewpoint.focus(workspace) == Some(id);
        self.pointer.grab = Some(Grab::Text(Selecting {
            id,
            body,
            from,
            begun: unit.is_some(),
            was_in_copy_mode,
            was_focused,
            edge: None,
        }));
    }

    /// When a drag that rests on an edge is to scroll again.
    pub(super) fn drag_deadline(&self) -> Option<Instant> {
        match &self.pointer.grab {
            Some(Grab::Text(selecting)) => Some(selecting.edge?.next_step),
            _ => None,
        }
    }

    pub(super) fn continue_drag(&mut self, now: Instant) {
        if let Some(Grab::Text(selecting)) = &mut self.pointer.grab
            && let Some(edge) = selecting.edge.take_if(|edge| edge.next_step <= now)
            && let Some(copy) = self.copies.get_mut(&selecting.id)
        {
            selecting.follow(copy, edge.at, now);
            self.dirty = true;
        }
    }

    fn drag(
        &mut self,
        event: Mouse,
        workspace: &Workspace,
        terms: &dyn Terms,
        now: Instant,
    ) -> Option<Action> {
        let mut grab = self.pointer.grab.take()?;
        let action = match &mut grab {
            Grab::Divider(divider) => {
                (!event.released).then(|| Action::Drag(divider.clone(), event.at))
            }
            Grab::Program(id, body) => Some(Action::Mouse(
                *id,
                Mouse {
                    at: body.local(event.at),
                    ..event
                },
            )),
            Grab::Text(selecting) => self.drag_text(selecting, event, workspace, terms, now),
        };
        self.pointer.grab = (!event.released).then_some(grab);
        action
    }

    fn drag_text(
        &mut self,
        selecting: &mut Selecting,
        event: Mouse,
        workspace: &Workspace,
        terms: &dyn Terms,
        now: Instant,
    ) -> Option<Action> {
        let Selecting { id, body, from, .. } = *selecting;
        if !selecting.begun && event.at.row == body.top + from.row && body.local(event.at) == from {
            return (event.released && selecting.was_focused && !selecting.was_in_copy_mode)
                .then_some(Action::Touch(id));
        }
        let copy = self.still_view(id, workspace, terms)?;
        if !std::mem::replace(&mut selecting.begun, true) {
            copy.point_at(from);
            copy.select(Some(Unit::Grapheme));
        }
        if !event.released {
            selecting.follow(copy, event.at, now);
            return None;
        }
        copy.point_at(body.local(event.at));
        let text = copy.selected_text()?;
        if !selecting.was_in_copy_mode {
            self.leave_copy_mode(id);
        }
        Some(Action::Copy(text))
    }
}
