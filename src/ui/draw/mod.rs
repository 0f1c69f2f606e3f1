//! Draws the chrome with ratatui: titles, borders, the status bar and the panels.

mod agents;
mod board;
mod help;
mod panels;
mod question;
mod sidebar;
mod status;
mod strip;
mod tabs;
mod theme;
mod titles;

use ratatui::text::{Line as Text, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};
use theme::Theme;

use super::facts::{Facts, Hold, Notice};
use super::scene::{Content, Cursor, Scene, Tile};
use super::{Layer, View};
use crate::geometry::{Area, Point, Size};
use crate::guard::{HoldId, WindowId};
use crate::protocol::TerminalId;
use crate::text;
use crate::workspace::{Arrangement, Axis, Viewpoint};

type Spans = Vec<Span<'static>>;

/// The window that a scene is for.
#[derive(Clone, Copy)]
pub struct Surface {
    pub window: WindowId,
    pub size: Size,
    pub no_color: bool,
}

/// One window's scene while it is being drawn.
struct Canvas<'a> {
    facts: &'a Facts<'a>,
    notice: Option<&'a Notice>,
    /// `HOST:` for a window of another machine, and otherwise empty.
    host: String,
    window: WindowId,
    viewpoint: Viewpoint,
    focus: Option<TerminalId>,
    arrangement: Arrangement,
    theme: Theme,
    scene: Scene,
    /// The terminals whose titles show the whole marker of a hold.
    marked: Vec<TerminalId>,
    /// The holds whose panes are not wholly in view, so that the strip must have their rows.
    unseen: &'a [HoldId],
}

impl Canvas<'_> {
    fn columns(&self) -> usize {
        self.scene.size.columns.into()
    }

    /// A workspace of this machine, as the window's own machine calls it.
    fn named(&self, workspace: &str) -> String {
        format!("{}{workspace}", self.host)
    }

    /// The border of a panel.
    fn frame(&self) -> Block<'static> {
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme.accent)
            .padding(Padding::horizontal(1))
    }

    fn tile(&mut self, area: Area, rows: Vec<Text<'_>>) {
        let tile = theme::render(area, Paragraph::new(rows));
        self.scene.tiles.push(tile);
    }

    fn overlay(&mut self, area: Area, rows: Vec<Text<'_>>) {
        let tile = theme::render(area, Paragraph::new(rows));
        self.scene.overlays.push(tile);
    }
}

impl View {
    /// What hides a hold's pane is known only once all is drawn, and may be the strip itself.
    pub fn draw(&mut self, facts: &Facts<'_>, notice: Option<&Notice>, surface: Surface) -> Scene {
        let mut unseen: Vec<HoldId> = Vec::new();
        loop {
            let scene = self.draw_with(facts, notice, surface, &unseen);
            let is_hidden = |hold: &&Hold| {
                hold.far.is_none()
                    && !hold.rows.is_empty()
                    && !scene.shows(hold.terminal, &facts.terminals[&hold.terminal], &hold.rows)
            };
            let hidden = facts.holds.iter().filter(is_hidden).map(|hold| hold.id);
            let more: Vec<HoldId> = hidden.filter(|id| !unseen.contains(id)).collect();
            if more.is_empty() {
                return scene;
            }
            unseen.extend(more);
        }
    }

    fn draw_with(
        &mut self,
        facts: &Facts<'_>,
        notice: Option<&Notice>,
        surface: Surface,
        unseen: &[HoldId],
    ) -> Scene {
        let Surface {
            window,
            size,
            no_color,
        } = surface;
        self.dirty = false;
        self.list_agents(facts);
        let theme = Theme::new(facts.config, no_color);
        let focus = self.viewpoint.focus(facts.workspace);
        let program = focus.map_or("", |id| &facts.terminals[&id].program);
        let sidebar = self.sidebar_width(size);
        let host: String = self
            .host
            .as_ref()
            .map(|host| format!("{host}:"))
            .unwrap_or_default();
        let mut canvas = Canvas {
            facts,
            notice: notice.filter(|_| self.pause.is_none()),
            window,
            viewpoint: self.viewpoint.clone(),
            focus,
            arrangement: self.viewpoint.arrangement(facts.workspace),
            theme,
            scene: Scene {
                size,
                title: text::label(&format!("{host}{}: {program}", facts.name)),
                agent_text: theme::convert(theme.agent_text),
                sidebar: (sidebar > 0).then(|| size.columns - sidebar),
                ..Scene::default()
            },
            host,
            marked: Vec::new(),
            unseen,
        };
        let Arrangement { panes, dividers } = canvas.arrangement.clone();
        let popup = self
            .viewpoint
            .tab(facts.workspace)
            .and_then(|tab| Some((self.viewpoint.popup_in(tab)?, tab.popup_area())));
        for (id, area) in panes {
            if area.height > 0 && Some((id, area)) != popup {
                self.pane(&mut canvas, id, area);
            }
        }
        for divider in dividers {
            if divider.axis == Axis::Right {
                canvas.border(divider.line);
            }
        }
        canvas.scene.tiles.sort_by_key(|tile| tile.area.left);
        if let Some((id, area)) = popup.filter(|(_, area)| area.height > 0) {
            self.popup(&mut canvas, id, area);
        }
        if sidebar > 0 {
            self.sidebar_scroll = canvas.sidebar(&self.board, sidebar, self.sidebar_scroll);
        }
        // Under a panel no title can be seen, so the strip has every hold and the panel makes room.
        let mut strip = None;
        if self.has_panel() {
            let rows = strip.insert(canvas.strip_rows()).len();
            canvas.scene.cursor = Cursor::Hidden;
            canvas.scene.places.clear();
            match &self.layer {
                Layer::Picker(picker) => canvas.picker(picker, &self.board, rows),
                _ => self.panel(&mut canvas, rows),
            }
        }
        if matches!(self.layer, Layer::Numbers(_)) {
            canvas.numbers();
        }
        self.status(&mut canvas, strip);
        canvas.scene
    }

    /// Draws a pane in a border, over the others.
    fn popup(&mut self, canvas: &mut Canvas<'_>, id: TerminalId, area: Area) {
        let around = Area {
            left: area.left - 1,
            width: area.width + 2,
            height: area.height + 1,
            ..area
        };
        let border = Block::bordered()
            .border_type(BorderType::Thick)
            .border_style(canvas.theme.accent);
        canvas.scene.overlays.push(theme::render(around, border));
        // It may cover the markers in other titles, so the status bar is to have them.
        canvas.marked.clear();
        let under = canvas.scene.tiles.len();
        self.pane(canvas, id, area);
        let own = canvas.scene.tiles.split_off(under);
        canvas.scene.overlays.extend(own);
    }

    fn pane(&mut self, canvas: &mut Canvas<'_>, id: TerminalId, area: Area) {
        let body = area.body();
        let (content, cursor) = match self.copies.get_mut(&id) {
            Some(copy) => {
                copy.resize(body.size());
                let (rows, at) = copy.draw(theme::convert(canvas.theme.selected));
                let at = Point {
                    row: body.top + at.row,
                    column: body.left + at.column,
                };
                (Content::Rows(rows), Cursor::At(at))
            }
            None => {
                let typed = canvas.facts.terminals[&id].agent_columns;
                (Content::Terminal(id, typed), Cursor::Of(id, body))
            }
        };
        canvas.scene.tiles.push(Tile {
            area: body,
            content,
        });
        canvas.scene.targets.push((area.row(area.top), id));
        if Some(id) == canvas.focus {
            canvas.scene.cursor = cursor;
        }
        let size = canvas.scene.size;
        let is_whole = area.right() <= canvas.scene.sidebar.unwrap_or(size.columns)
            && area.top + 1 < size.rows;
        let scrolled = self.copies.get(&id).map(|copy| copy.badge());
        if canvas.title(id, area, scrolled) && is_whole {
            canvas.marked.push(id);
        }
    }
}
