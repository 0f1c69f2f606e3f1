//! Draws the chrome with ratatui: titles, borders, the status bar and the panels.

mod panels;
mod status;
mod theme;
mod titles;

use ratatui::text::Line as Text;
use theme::Theme;

use super::scene::{Content, Cursor, Scene, Tile};
use super::view::View;
use super::{Layer, Ui};
use crate::geometry::{Area, Point, Size};
use crate::text;
use crate::workspace::{Arrangement, Axis};

/// One window's scene while it is being drawn.
struct Canvas<'a> {
    view: &'a View<'a>,
    theme: Theme,
    scene: Scene,
    arrangement: Arrangement,
}

impl Canvas<'_> {
    fn columns(&self) -> usize {
        self.scene.size.columns.into()
    }

    fn tile(&mut self, area: Area, rows: Vec<Text<'_>>) {
        self.scene
            .tiles
            .push(theme::render(area, ratatui::widgets::Paragraph::new(rows)));
    }

    fn overlay(&mut self, area: Area, rows: Vec<Text<'_>>) {
        self.scene
            .overlays
            .push(theme::render(area, ratatui::widgets::Paragraph::new(rows)));
    }
}

impl Ui {
    pub fn draw(&mut self, view: &View<'_>, size: Size, no_color: bool) -> Scene {
        let theme = Theme::new(view.config, no_color);
        let focus = view.workspace.focus();
        let program = focus
            .and_then(|id| view.terminals.get(&id))
            .map_or("", |terminal| &terminal.program);
        let title = text::label(&format!("{}: {program}", view.name));
        let scene = Scene {
            size,
            title,
            agent_text: theme::convert(theme.agent_text),
            ..Scene::default()
        };
        let mut canvas = Canvas {
            view,
            theme,
            scene,
            arrangement: view.workspace.visible(),
        };
        self.agents = view.agents.iter().map(|agent| agent.name.clone()).collect();
        self.copies.retain(|id, _| view.terminals.contains_key(id));
        let mut marked = Vec::new();
        for (id, area) in canvas
            .arrangement
            .panes
            .clone()
            .into_iter()
            .filter(|pane| pane.1.height > 0)
        {
            let body = area.body();
            let in_window = |point: Point| Point {
                row: body.top + point.row,
                column: body.left + point.column,
            };
            let (content, cursor) = match self.copies.get_mut(&id) {
                Some(copy) => {
                    copy.resize(body.size());
                    let (rows, cursor) = copy.draw(theme::convert(theme.selected));
                    (Content::Rows(rows), Cursor::At(in_window(cursor)))
                }
                None => {
                    let typed = view
                        .terminals
                        .get(&id)
                        .map_or(0, |terminal| terminal.agent_columns);
                    (Content::Terminal(id, typed), Cursor::Of(id, body))
                }
            };
            canvas.scene.tiles.push(Tile {
                area: body,
                content,
            });
            canvas.scene.targets.push((Area { height: 1, ..area }, id));
            if Some(id) == focus {
                canvas.scene.cursor = cursor;
            }
            let is_whole = area.right() <= size.columns && area.top + 1 < size.rows;
            if canvas.title(id, area, self.copies.get(&id).map(|copy| copy.depth())) && is_whole {
                marked.push(id);
            }
        }
        for divider in canvas
            .arrangement
            .dividers
            .clone()
            .iter()
            .filter(|divider| divider.axis == Axis::Right)
        {
            canvas.border(divider.line);
        }
        canvas.scene.tiles.sort_by_key(|tile| tile.area.left);
        if self.panel(&mut canvas) {
            canvas.scene.cursor = Cursor::Hidden;
            marked.clear();
        }
        if matches!(self.layer, Layer::Numbers(_)) {
            canvas.numbers();
        }
        self.status(&mut canvas, &marked);
        canvas.scene
    }
}
