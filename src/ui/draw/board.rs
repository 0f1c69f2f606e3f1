//! The board, as the picker's table, and the words that the sidebar shares with it.

use ratatui::layout::Constraint;
use ratatui::style::Style;
use ratatui::text::{Line as Text, Span};
use ratatui::widgets::{Row as Cells, Table};

use super::{Canvas, theme};
use crate::geometry::{Area, Point};

use crate::protocol::status::State;
use crate::text;
use crate::ui::board::{Board, Row, symbol};
use crate::ui::facts::Preview;
use crate::ui::picker::Picker;
use crate::ui::scene::{Content, Cursor, Tile};

const PICKER_WIDTH: u16 = 150;
/// A picker with fewer rows than this has no preview.
const ROWS_FOR_PREVIEW: u16 = 14;
/// A picker with fewer columns than this leaves out the branch and the age.
const COLUMNS_FOR_ALL: u16 = 76;
/// Its border and padding, on both sides.
const FRAME_COLUMNS: u16 = 4;
const GAP: u16 = 2;
const STATE: &str = "   state";
const POINTER: &str = "› ";
const FILTER_LABEL: &str = " Go to: ";
/// The border above the first row, and the table's heading.
const ABOVE_ROWS: u16 = 2;

/// How long a row has had its state.
pub(super) fn age(row: &Row<'_>) -> String {
    let minutes = (jiff::Timestamp::now().as_millisecond() - row.entry.since) / 60_000;
    match minutes {
        _ if row.entry.state.is_none() || row.entry.has_hold => String::new(),
        ..1 => "now".to_owned(),
        1..60 => format!("{minutes}m"),
        60..1440 => format!("{}h", minutes / 60),
        _ => format!("{}d", minutes / 1440),
    }
}

/// `None` for a row that is at rest.
pub(super) fn mark(row: &Row<'_>) -> Option<&'static str> {
    match row.entry.state {
        _ if row.entry.has_hold => Some("⏎"),
        Some(state) if row.need().is_some() || state == State::Working => Some(symbol(state)),
        _ => None,
    }
}

pub(super) fn name(row: &Row<'_>) -> String {
    match row.entry.spot.terminal() {
        Some(id) if !row.entry.tab.is_empty() => format!("{id} {}", row.entry.title),
        _ => row.entry.title.clone(),
    }
}

struct Column {
    heading: &'static str,
    width: u16,
    cell: fn(&Row<'_>) -> String,
}

/// The picker's columns, each as wide as `rows` need, within its share of the `width`.
fn columns_for(rows: &[Row<'_>], width: u16) -> Vec<Column> {
    let column = |heading: &'static str, width: u16, cell: fn(&Row<'_>) -> String| Column {
        heading,
        width,
        cell,
    };
    let mut columns = vec![
        column("workspace", width / 7, |row| row.workspace.name.clone()),
        column("tab", width / 9, |row| row.entry.tab.clone()),
        column("pane", width / 4, name),
    ];
    let is_wide = width >= COLUMNS_FOR_ALL;
    if is_wide {
        columns.push(column("branch", width / 8, |row| row.entry.branch.clone()));
    }
    columns.push(column(STATE, 11, |row| {
        format!(" {} {} ", mark(row).unwrap_or(" "), row.state())
    }));
    if is_wide {
        columns.push(column("for", 3, age));
    }
    columns.push(column("", width, |row| row.entry.message.clone()));
    let mut left = width.saturating_sub(FRAME_COLUMNS + GAP);
    for column in &mut columns {
        let widths = rows.iter().map(|row| text::columns(&(column.cell)(row)));
        let needed = widths.max().unwrap_or(0).max(column.heading.len());
        column.width = column.width.min(needed as u16).min(left);
        left = left.saturating_sub(column.width + GAP);
    }
    columns
}

impl Canvas<'_> {
    pub(super) fn mark_style(&self, row: &Row<'_>) -> Style {
        match row.need() {
            _ if row.entry.has_hold && !row.needs_key() => self.theme.marker,
            Some(state) => self.theme.mark_of(state),
            None => Style::new(),
        }
    }

    /// Draws the picker, leaving `spared` rows free above the status bar.
    pub(super) fn picker(&mut self, picker: &Picker, board: &Board, spared: usize) {
        let size = self.scene.size;
        let rows = picker.rows(board);
        let width = size.columns.min(PICKER_WIDTH);
        let height = size.rows.saturating_sub(1 + spared as u16);
        let preview_rows = if height < ROWS_FOR_PREVIEW {
            0
        } else {
            height * 2 / 5
        };
        let area = Area {
            left: (size.columns - width) / 2,
            top: 0,
            width,
            height: height - preview_rows,
        };
        let room = usize::from(area.height.saturating_sub(ABOVE_ROWS + 1));
        let chosen = picker
            .chosen()
            .and_then(|place| rows.iter().position(|row| row.is_at(place)));
        let first = chosen.map_or(0, |chosen| chosen - chosen % room.max(1));
        let shown = &rows[first..rows.len().min(first + room)];
        for (row, top) in shown.iter().zip(ABOVE_ROWS..) {
            self.scene.places.push((area.row(top), row.place()));
        }
        let filter = picker.filter();
        let title = vec![
            Span::styled(FILTER_LABEL, self.theme.strong),
            Span::raw(format!("{} ", filter.text())),
        ];
        let footer = format!(
            " {} of {}  type to filter  ⏎ go  Esc close ",
            chosen.map_or(0, |at| at + 1),
            rows.len()
        );
        let block = self
            .frame()
            .title(Text::from(title))
            .title_bottom(text::fit(&footer, width.saturating_sub(2).into()));
        let table = self.table(shown, chosen.map(|chosen| chosen - first), width);
        self.scene
            .overlays
            .push(theme::render(area, table.block(block)));
        let column = 1 + FILTER_LABEL.len() + text::columns(filter.before());
        self.scene.cursor = Cursor::At(Point {
            row: 0,
            column: area.left + column.min(usize::from(width - 1)) as u16,
        });
        if preview_rows > 0 {
            let below = Area {
                top: area.height,
                height: preview_rows,
                ..area
            };
            self.preview(picker.preview(), below);
        }
    }

    fn preview(&mut self, preview: &Preview, area: Area) {
        let frame = self.frame().title(" Preview ");
        self.scene.overlays.push(theme::render(area, frame));
        let area = Area {
            left: area.left + FRAME_COLUMNS / 2,
            top: area.top + 1,
            width: area.width.saturating_sub(FRAME_COLUMNS),
            height: area.height - 2,
        };
        let content = Content::Rows(preview.around_cursor(area.height.into()).to_vec());
        self.scene.overlays.push(Tile { area, content });
    }

    fn table(&self, rows: &[Row<'_>], chosen: Option<usize>, width: u16) -> Table<'static> {
        let columns = columns_for(rows, width);
        let line = |is_chosen: bool, state: Style, cell: &dyn Fn(&Column) -> String| {
            let mut cells: Vec<Span<'static>> = Vec::new();
            for column in &columns {
                let pointer = match cells.len() {
                    0 if is_chosen => POINTER,
                    0 => "  ",
                    _ => "",
                };
                let words = text::fit(&cell(column), column.width.into());
                let style = if column.heading == STATE {
                    state
                } else {
                    Style::new()
                };
                cells.push(Span::styled(format!("{pointer}{words}"), style));
            }
            Cells::new(cells)
        };
        let cells = |(index, row): (usize, &Row<'_>)| {
            let is_chosen = Some(index) == chosen;
            let (style, state) = match is_chosen {
                true => (self.theme.selected, Style::new()),
                false if row.is_urgent() => (Style::new().bold(), self.mark_style(row)),
                false => (Style::new(), Style::new()),
            };
            line(is_chosen, state, &|column| (column.cell)(row)).style(style)
        };
        let mut widths: Vec<u16> = columns.iter().map(|column| column.width).collect();
        widths[0] += GAP;
        Table::new(
            rows.iter().enumerate().map(cells),
            widths.into_iter().map(Constraint::Length),
        )
        .column_spacing(GAP)
        .header(
            line(false, Style::new(), &|column| column.heading.to_owned()).style(self.theme.quiet),
        )
    }
}
