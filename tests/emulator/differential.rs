//! Random text and sequences, cut at random places, must give the cells, history and cursor that
//! `alacritty_terminal` gives. The generator avoids these intended differences:
//!
//! - CUU, CUD, CNL and CPL stop at the margins, as in xterm. Alacritty runs past them.
//! - DECSC saves origin mode and the shift state, and leaving origin mode homes the cursor, as in xterm.
//! - DECALN resets the margins and homes the cursor, as in xterm.
//! - A tab at the last column stays there, as in xterm. Alacritty wraps.
//! - CBT with no stop to its left goes to the first column, and BS there clears a pending wrap.
//! - ED 1 on the second row clears the first. Alacritty leaves it.
//! - DCH past the end of the row leaves what is before the cursor. Alacritty erases some of it.
//! - Erasing, shifting or overwriting half a wide character removes all of it.
//! - An emoji with VS16, a skin tone or joiners is one cell of two columns, as in tmux and kitty.
//! - A combining mark in the first column has no cell to join and is dropped.
//! - Bytes that are not UTF-8 always show as U+FFFD.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::{self, cell, test::TermSize};
use alacritty_terminal::vte::ansi;
use keyward::geometry::{Point, Size};
use keyward::term::{Cell, Color, Flags, Style, Term};
use keyward::text::Utf8Stream;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

type Reference = term::Term<VoidListener>;

const COLUMNS: usize = 14;
const ROWS: usize = 6;
const FLAGS: [(cell::Flags, Flags); 6] = [
    (cell::Flags::BOLD, Flags::BOLD),
    (cell::Flags::DIM, Flags::DIM),
    (cell::Flags::ITALIC, Flags::ITALIC),
    (cell::Flags::INVERSE, Flags::INVERSE),
    (cell::Flags::HIDDEN, Flags::CONCEAL),
    (cell::Flags::STRIKEOUT, Flags::STRIKE),
];

fn styles() -> impl Strategy<Value = String> {
    "\x1b\\[(|0|1|2|3|4|4:3|7|8|9|22|23|24|27|3[0-79]|4[0-79]|9[0-7]|38;5;200|48;2;1;2;3|38:2::9:8:7)m"
}

fn editing() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => "[a-z _~é]{1,20}",
        2 => " {4,9}x?|[─│]{1,16}",
        3 => "\r|\n|\r\n|a\x08|\r\t|e\u{301}x|\x0elqk\x0f",
        3 => styles(),
        3 => "\x1b\\[[0-9]?[@CDGILMSTX`ad]",
        2 => "\x1b\\[[0-7];1?[0-9]H|\x1b\\[[012]?K|\x1b\\[[02]?J|\x1b\\[[1-3]?G\x1b\\[[0-9]P|x\x1b\\[[0-9]b",
        1 => "\x1b\\[[1-2];[3-6]r|\x1b\\[r|\x1b\\[r\x1b\\[3H\x1b\\[[0-9][ABEF]|\x1b\\[3;4H\x1b\\[1J",
        1 => "\x1b\\[(4|\\?7|\\?1049)[hl]|\x1b[78DEMH]|\x1b[()][0B]|\x1b\\[3?g|\x1b#8\x1b\\[r",
        1 => "\x1b\\]2;title(\x07|\x1b\\\\)|\x1bP1;2zdata\x1b\\\\|\x1b_apc\x1b\\\\|\x1b\\[1\x18",
    ]
}

fn wide_text() -> impl Strategy<Value = String> {
    prop_oneof![
        "[a-z 中文😀é]{1,20}",
        "\r\n|e\u{301}|中\u{301}|🇯🇵",
        "\x1b\\[(0|1|31|35)m"
    ]
}

/// Edits of wide characters that never part one from its other half.
fn wide_editing() -> impl Strategy<Value = String> {
    let place = || {
        (1..=ROWS, 0..COLUMNS / 2).prop_map(|(row, pair)| format!("\x1b[{row};{}H", 2 * pair + 1))
    };
    prop_oneof![
        4 => "(中|文|😀|ab|é_|中\u{301}){1,9}",
        2 => place(),
        4 => (place(), "\x1b\\[[246][@X]|\x1b\\[[13]G\x1b\\[[246]P|\x1b\\[[02]K").prop_map(|(place, edit)| place + &edit),
        1 => "\r\n|\x1b\\[[12][LMST]",
        2 => "\x1b\\[(0|1|31|44)m",
    ]
}

/// Lines that are edited and scrolled away. Nothing clears the screen or deletes its first row,
/// since Alacritty saves other rows then.
fn scrolling() -> impl Strategy<Value = String> {
    prop_oneof![
        6 => "[a-z _é]{1,30}",
        5 => "\r\n|\n|\r|\x1b[DE]|\x1b\\[[1-3]S",
        3 => styles(),
        3 => "\x1b\\[[1-9][@CDGX]|\x1b\\[[12]G\x1b\\[[1-9]P|\x1b\\[[012]K|\x1b\\[[3-6];[1-9]H",
        1 => "\x1b\\[[12];[3-6]r|\x1b\\[r|\x1b\\[\\?1049[hl]",
    ]
}

fn color(color: ansi::Color) -> Color {
    match color {
        ansi::Color::Named(name) => {
            u8::try_from(name as usize).map_or(Color::Default, Color::Indexed)
        }
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}

fn reference_row(reference: &Reference, row: i32) -> Vec<(String, Style)> {
    let spacers = cell::Flags::WIDE_CHAR_SPACER | cell::Flags::LEADING_WIDE_CHAR_SPACER;
    let cells = (0..COLUMNS).map(|column| &reference.grid()[Line(row)][Column(column)]);
    let convert = |cell: &cell::Cell| {
        let flags = FLAGS
            .iter()
            .filter(|flag| cell.flags.contains(flag.0))
            .map(|flag| flag.1)
            .collect();
        let mut style = Style {
            fg: color(cell.fg),
            bg: color(cell.bg),
            flags,
            ..Style::PLAIN
        };
        let underline = cell.flags & cell::Flags::ALL_UNDERLINES;
        style.set_underline(if underline == cell::Flags::UNDERCURL {
            3
        } else {
            (!underline.is_empty()).into()
        });
        let text: String = [cell.c]
            .iter()
            .chain(cell.zerowidth().unwrap_or_default())
            .collect();
        (text.replace('\t', " "), style)
    };
    cells
        .filter(|cell| !cell.flags.intersects(spacers))
        .map(convert)
        .collect()
}

fn trimmed(mut cells: Vec<(String, Style)>) -> Vec<(String, Style)> {
    while cells
        .pop_if(|cell| cell.0 == " " && cell.1 == Style::PLAIN)
        .is_some()
    {}
    cells
}

fn cells_of(line: &keyward::term::Line) -> Vec<(String, Style)> {
    let convert = |mut cell: Cell| {
        cell.style.flags -= Flags::TAB;
        (cell.text.to_owned(), cell.style)
    };
    line.cells().map(convert).collect()
}

/// Both emulators, after the same output.
fn feed(output: &str, chunk_size: usize) -> (Term, Reference) {
    let size = TermSize::new(COLUMNS, ROWS);
    let mut reference = Reference::new(term::Config::default(), &size, VoidListener);
    ansi::Processor::<ansi::StdSyncHandler>::new().advance(&mut reference, output.as_bytes());
    let mut ours = Term::new(Size::new(COLUMNS as u16, ROWS as u16), 1000);
    let mut stream = Utf8Stream::default();
    for chunk in output.as_bytes().chunks(chunk_size) {
        ours.feed(&stream.decode(chunk));
    }
    (ours, reference)
}

/// Alacritty keeps history as rows, so ours is wrapped again to compare them.
fn compare_history(ours: &Term, reference: &Reference) -> Result<(), TestCaseError> {
    let (document, top) = (ours.document(), ours.position_of(Point::default()));
    let mut rows = Vec::new();
    for number in document.first()..=top.line {
        let mut line = document.line(number);
        if number == top.line && top.column == 0 {
            break;
        } else if number == top.line {
            line = keyward::term::Line::default();
            line.append_columns(&document.line(number), 0..top.column);
        }
        rows.extend(line.wrap(COLUMNS).iter().map(|row| trimmed(cells_of(row))));
    }
    let saved = -(reference.grid().history_size() as i32)..0;
    let mut expected: Vec<_> = saved
        .map(|row| trimmed(reference_row(reference, row)))
        .collect();
    // A wrapped line's blank last row is only trailing blanks here, and so is not kept.
    rows.retain(|row| !row.is_empty());
    expected.retain(|row| !row.is_empty());
    prop_assert_eq!(rows, expected);
    Ok(())
}

fn compare_screen(ours: &Term, reference: &Reference) -> Result<(), TestCaseError> {
    for row in 0..ROWS {
        let expected = trimmed(reference_row(reference, row as i32));
        prop_assert_eq!(trimmed(cells_of(ours.row(row))), expected, "row {}", row);
    }
    let cursor = reference.grid().cursor.point;
    prop_assert_eq!(
        (ours.cursor().row, ours.cursor().column),
        (cursor.line.0 as u16, cursor.column.0 as u16)
    );
    Ok(())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn editing_matches_alacritty(pieces in prop::collection::vec(editing(), 1..60), chunk_size in 1..40usize) {
        let (ours, reference) = feed(&pieces.concat(), chunk_size);
        compare_screen(&ours, &reference)?;
    }

    #[test]
    fn wide_text_matches_alacritty(pieces in prop::collection::vec(wide_text(), 1..60), chunk_size in 1..40usize) {
        let (ours, reference) = feed(&pieces.concat(), chunk_size);
        compare_screen(&ours, &reference)?;
        compare_history(&ours, &reference)?;
    }

    #[test]
    fn wide_editing_matches_alacritty(pieces in prop::collection::vec(wide_editing(), 1..60), chunk_size in 1..40usize) {
        let (ours, reference) = feed(&pieces.concat(), chunk_size);
        compare_screen(&ours, &reference)?;
    }

    #[test]
    fn scrolling_matches_alacritty(pieces in prop::collection::vec(scrolling(), 1..60), chunk_size in 1..40usize) {
        let (ours, reference) = feed(&(pieces.concat() + "\x1b[?1049l"), chunk_size);
        compare_screen(&ours, &reference)?;
        compare_history(&ours, &reference)?;
    }
}
