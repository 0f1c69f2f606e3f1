//! Brings a window from what it shows to what a scene says, in as few bytes as is cheap to find.

use std::io::Write;
use std::ops::Range;

use crossterm::QueueableCommand;
use crossterm::cursor::{Hide, Show};
use crossterm::terminal::{
    BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, SetTitle,
};

use super::Terms;
use super::scene::{Content, Cursor, Scene, hidden_rows};
use crate::geometry::{Point, Size};
use crate::protocol::control::Depth;
use crate::term::{Color, Flags, Line, Style, clusters, columns_of, push_decimal, sgr};

/// The input modes that the window should be in, for the sake of the programs that it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub mouse: bool,
    pub motion: bool,
    pub keypad: bool,
    pub kitty: u8,
}

struct PlacedCursor {
    at: Point,
    is_visible: bool,
    shape: u8,
}

pub struct Painter {
    depth: Depth,
    size: Size,
    shown: Vec<Line>,
    row: Line,
    pen: Style,
    /// Where the window's cursor is, if that is certain.
    at: Option<Point>,
    cursor_visible: bool,
    cursor_shape: u8,
    cursor_color: Color,
    modes: Option<Wanted>,
    title: String,
}

impl Painter {
    pub fn new(depth: Depth) -> Self {
        Self {
            depth,
            size: Size::default(),
            shown: Vec::new(),
            row: Line::default(),
            pen: Style::PLAIN,
            at: None,
            cursor_visible: true,
            cursor_shape: 0,
            cursor_color: Color::Default,
            modes: None,
            title: String::new(),
        }
    }

    /// Makes the next frame start from a cleared window.
    pub fn forget(&mut self) {
        self.size = Size::default();
    }

    /// Appends what draws `rows` of the scene and places the cursor.
    pub fn paint(
        &mut self,
        scene: &Scene,
        rows: Range<usize>,
        terms: &dyn Terms,
        out: &mut Vec<u8>,
    ) {
        let height = usize::from(scene.size.rows);
        let rows = if self.size == scene.size {
            rows.start..rows.end.min(height)
        } else {
            0..height
        };
        let mut begun = false;
        let mut begin = |painter: &mut Self, out: &mut Vec<u8>| {
            if rows.len() > 1 && !std::mem::replace(&mut begun, true) {
                let _ = out.queue(BeginSynchronizedUpdate);
                painter.show_cursor(false, out);
            }
        };
        if self.size != scene.size {
            begin(self, out);
            self.set_pen(Style::PLAIN, None, out);
            let _ = out.queue(Clear(ClearType::All));
            (self.size, self.shown, self.at) = (scene.size, vec![Line::default(); height], None);
        }
        let mut line = std::mem::take(&mut self.row);
        for row in rows.clone() {
            scene.compose(row as u16, terms, &mut line);
            if line != self.shown[row] {
                begin(self, out);
                self.paint_row(row, &line, scene, terms, out);
                std::mem::swap(&mut line, &mut self.shown[row]);
            }
        }
        self.row = line;
        self.place_cursor(scene, terms, out);
        self.color_cursor(scene, terms, out);
        if self.title != scene.title {
            self.title.clone_from(&scene.title);
            let _ = out.queue(SetTitle(&self.title));
        }
        if begun {
            let _ = out.queue(EndSynchronizedUpdate);
        }
    }

    fn paint_row(
        &mut self,
        row: usize,
        line: &Line,
        scene: &Scene,
        terms: &dyn Terms,
        out: &mut Vec<u8>,
    ) {
        let (changed, old_width) = (line.difference(&self.shown[row]), self.shown[row].width());
        let mut column = line.column_of(changed.start);
        self.go(
            Point {
                row: row as u16,
                column: column as u16,
            },
            out,
        );
        let mut may_have_spilled = false;
        for (text, style) in line.runs_in(changed) {
            let uri = (style.link != 0 && style.link != self.pen.link)
                .then(|| link(scene, terms, style.link))
                .flatten();
            self.set_pen(style, uri.as_deref(), out);
            if text.chars().all(is_certain) {
                out.extend(text.as_bytes());
                column += columns_of(text);
            } else {
                column = write_pinned(text, column, self.size.columns.into(), out);
                may_have_spilled = true;
            }
        }
        self.set_pen(Style::PLAIN, None, out);
        // A window that draws an emoji sequence wider leaves part of it after the line's end.
        let ends_early = column == line.width() && column < usize::from(self.size.columns);
        if line.width() < old_width || may_have_spilled && ends_early {
            let _ = out.queue(Clear(ClearType::UntilNewLine));
        }
        self.at = (column < usize::from(self.size.columns)).then_some(Point {
            row: row as u16,
            column: column as u16,
        });
    }

    fn set_pen(&mut self, mut style: Style, uri: Option<&str>, out: &mut Vec<u8>) {
        style.flags -= Flags::TAB | Flags::PRIVATE;
        match uri {
            _ if style.link == self.pen.link => {}
            Some(uri) => _ = write!(out, "\x1b]8;id=keyward{};{uri}\x1b\\", style.link),
            None => out.extend(b"\x1b]8;;\x1b\\"),
        }
        if style
            != (Style {
                link: style.link,
                ..self.pen
            })
        {
            sgr::write(out, style, self.depth);
        }
        self.pen = style;
    }

    fn go(&mut self, to: Point, out: &mut Vec<u8>) {
        if self.at.replace(to) != Some(to) {
            out.extend(b"\x1b[");
            push_decimal(out, usize::from(to.row) + 1);
            out.push(b';');
            push_decimal(out, usize::from(to.column) + 1);
            out.push(b'H');
        }
    }

    fn show_cursor(&mut self, visible: bool, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.cursor_visible, visible) != visible {
            let _ = if visible {
                out.queue(Show)
            } else {
                out.queue(Hide)
            };
        }
    }

    fn place_cursor(&mut self, scene: &Scene, terms: &dyn Terms, out: &mut Vec<u8>) {
        let is_inside = |at: Point| at.row < self.size.rows && at.column < self.size.columns;
        let Some(cursor) = cursor_of(scene, terms).filter(|cursor| is_inside(cursor.at)) else {
            return self.show_cursor(false, out);
        };
        self.go(cursor.at, out);
        if self.cursor_shape != cursor.shape {
            self.cursor_shape = cursor.shape;
            let _ = write!(out, "\x1b[{} q", cursor.shape);
        }
        self.show_cursor(cursor.is_visible, out);
    }

    fn color_cursor(&mut self, scene: &Scene, terms: &dyn Terms, out: &mut Vec<u8>) {
        let term = match scene.cursor {
            Cursor::Of(id, _) => terms.term(id),
            _ => None,
        };
        let color = term.map_or(Color::Default, |term| term.cursor_color());
        if std::mem::replace(&mut self.cursor_color, color) == color {
            return;
        }
        match color {
            Color::Rgb(r, g, b) => _ = write!(out, "\x1b]12;rgb:{r:02x}/{g:02x}/{b:02x}\x1b\\"),
            _ => out.extend(b"\x1b]112\x1b\\"),
        }
    }

    pub fn set_modes(&mut self, wanted: Wanted, out: &mut Vec<u8>) {
        let old = self.modes.replace(wanted);
        if old.is_none_or(|old| (old.mouse, old.motion) != (wanted.mouse, wanted.motion)) {
            out.extend(match (wanted.mouse, wanted.motion) {
                (_, true) => &b"\x1b[?1000h\x1b[?1002h\x1b[?1003h\x1b[?1006h"[..],
                (true, _) => b"\x1b[?1003l\x1b[?1000h\x1b[?1002h\x1b[?1006h",
                _ => b"\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l",
            });
        }
        if old.unwrap_or_default().keypad != wanted.keypad {
            out.extend(if wanted.keypad { b"\x1b=" } else { b"\x1b>" });
        }
        if old.unwrap_or_default().kitty != wanted.kitty {
            // Without the shifted and base keys, Alt-> and Ctrl-C on another layout could not be
            // passed on.
            let _ = write!(out, "\x1b[={}u", wanted.kitty | 5);
        }
    }
}

fn cursor_of(scene: &Scene, terms: &dyn Terms) -> Option<PlacedCursor> {
    match scene.cursor {
        Cursor::Hidden => None,
        Cursor::At(at) => Some(PlacedCursor {
            at,
            is_visible: true,
            shape: 0,
        }),
        Cursor::Of(id, area) => {
            let term = terms.term(id)?;
            let Point { row, column } = term.cursor();
            let at = Point {
                row: area.top + row - hidden_rows(term, area).min(row),
                column: area.left + column,
            };
            Some(PlacedCursor {
                at,
                is_visible: term.is_cursor_visible() && area.contains(at),
                shape: term.modes().cursor_shape,
            })
        }
    }
}

fn link(scene: &Scene, terms: &dyn Terms, number: u32) -> Option<String> {
    let tiles = scene.tiles.iter().chain(&scene.overlays);
    let live = tiles.filter_map(|tile| match tile.content {
        Content::Terminal(id, _) => Some(id),
        Content::Rows(_) => None,
    });
    let titled = scene.targets.iter().map(|(_, id)| *id);
    live.chain(titled)
        .find_map(|id| Some(terms.term(id)?.link(number)?.to_owned()))
}

/// Whether every window gives this character the width that keyward does.
fn is_certain(c: char) -> bool {
    matches!(c,
        ' '..='\u{ac}' | '\u{ae}'..='\u{2ff}' | '\u{391}'..='\u{482}' | '\u{2010}'..='\u{2027}'
        | '\u{2500}'..='\u{25fc}' | '\u{3041}'..='\u{3096}' | '\u{30a0}'..='\u{30ff}'
        | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}'
    )
}

/// Writes text, and after each grapheme that windows measure differently moves the cursor to where
/// keyward has it. Gives the column reached.
fn write_pinned(text: &str, mut column: usize, columns: usize, out: &mut Vec<u8>) -> usize {
    let sequence = |out: &mut Vec<u8>, number: usize, action: u8| {
        out.extend(b"\x1b[");
        push_decimal(out, number);
        out.push(action);
    };
    for (grapheme, width) in clusters(text) {
        let certain = grapheme.chars().all(is_certain);
        if !certain && width > 1 {
            sequence(out, width, b'X');
        }
        out.extend(grapheme.as_bytes());
        column += width;
        if !certain && column < columns {
            sequence(out, column + 1, b'G');
        }
    }
    column
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    use super::*;
    use crate::geometry::Area;
    use crate::protocol::TerminalId;
    use crate::term::Term;
    use crate::ui::scene::Tile;

    const PANE: Size = Size::new(11, 4);
    const WINDOW: Size = Size::new(22, 4);
    const IDS: [TerminalId; 2] = [TerminalId(0), TerminalId(1)];

    struct Panes([Term; 2]);

    impl Terms for Panes {
        fn term(&self, id: TerminalId) -> Option<&Term> {
            self.0.get(usize::from(id == IDS[1]))
        }
    }

    /// Two panes with nothing between them. The first has the cursor.
    fn scene() -> Scene {
        let area = |index: u16| Area {
            left: index * PANE.columns,
            top: 0,
            width: PANE.columns,
            height: PANE.rows,
        };
        let tile = |index: u16| Tile {
            area: area(index),
            content: Content::Terminal(IDS[usize::from(index)], 0),
        };
        Scene {
            size: WINDOW,
            tiles: vec![tile(0), tile(1)],
            cursor: Cursor::Of(IDS[0], area(0)),
            ..Scene::default()
        }
    }

    /// What a person can see of each cell in a row: its text, its style and its link's target.
    fn visible(term: &Term, row: usize) -> Vec<(String, Style, Option<String>)> {
        let mut line = term.row(row).clone();
        line.pad(term.size().columns.into(), Style::PLAIN);
        let mut cells = Vec::new();
        for cell in line.cells() {
            let style = Style {
                flags: cell.style.flags - Flags::TAB,
                link: 0,
                ..cell.style
            };
            let target = term.link(cell.style.link).map(str::to_owned);
            cells.push((cell.text.replace('\u{200c}', ""), style, target));
        }
        cells
    }

    fn output() -> impl Strategy<Value = String> {
        prop_oneof![
            4 => "[a-c ]{1,12}",
            3 => "中|文字|é|e\u{301}|❤\u{fe0f}|👩\u{200d}💻|👍|🏽|🇯🇵|কা|─",
            2 => "\r\n|\r|\t|\x1b\\[[1-4];1?[0-9]H",
            2 => "\x1b\\[(0|1|7|9|31|44|4:3|38;2;1;2;3|58;5;9)m",
            2 => "\x1b\\[[0-2]?[@PXKJLM]",
            1 => "\x1b\\]8;;(|a:1|a:2)\x07|\x1b\\[\\?(25|2026)[hl]|\x1b\\]12;#123456\x07|\x1b\\]112\x07",
        ]
    }

    /// Each frame has the index of a pane, and its output.
    fn play(frames: Vec<(usize, Vec<String>)>) {
        let (scene, mut painter) = (scene(), Painter::new(Depth::True));
        let mut panes = Panes(IDS.map(|_| Term::new(PANE, 0)));
        let mut window = Term::new(WINDOW, 0);
        window.feed("\x1b[?7l");
        for (pane, pieces) in frames {
            panes.0[pane].feed(&pieces.concat());
            let (damage, mut frame) = (panes.0[pane].take_damage(), Vec::new());
            painter.paint(&scene, damage, &panes, &mut frame);
            window.feed(str::from_utf8(&frame).unwrap());
            for row in 0..PANE.rows.into() {
                let both = [visible(&panes.0[0], row), visible(&panes.0[1], row)];
                assert_eq!(visible(&window, row), both.concat(), "row {row}");
            }
            let cursor =
                |term: &Term| (term.cursor(), term.is_cursor_visible(), term.cursor_color());
            assert_eq!(cursor(&window), cursor(&panes.0[0]));
        }
    }

    #[test]
    fn a_window_that_is_sent_each_frame_shows_the_panes() {
        let config = Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        };
        let frame = (0..2usize, prop::collection::vec(output(), 1..6));
        let result = TestRunner::new(config).run(&prop::collection::vec(frame, 1..20), |frames| {
            play(frames);
            Ok(())
        });
        result.unwrap();
    }
}
