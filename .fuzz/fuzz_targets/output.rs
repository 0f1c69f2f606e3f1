//! A program's output, with resizes and reads between its pieces. Each 0xff starts a new piece, whose
//! first byte may name another step. One terminal gets each piece whole. Another gets it cut up and
//! is read and restarted in between, and the two must stay the same.
#![no_main]

use keyward::geometry::{Point, Size};
use keyward::term::{Event, Flags, Line, Position, Reading, Style, Term, Untidy, columns_of};
use keyward::text::Utf8Stream;

/// Printed only where no agent may read it.
const HIDDEN: char = 'Ж';
/// Whether one of these ends a cell depends on the order in which cells were written.
const NON_JOINER: char = '\u{200c}';

fn cells(line: &Line) -> Vec<(String, Style)> {
    let mut cells: Vec<(String, Style)> = Vec::new();
    for mut cell in line.cells() {
        cell.style.flags -= Flags::TAB;
        // No two terminals give a link the same number.
        cell.style.link = cell.style.link.min(1);
        cells.push((cell.text.replace(NON_JOINER, ""), cell.style));
    }
    let is_blank = |cell: &mut (String, Style)| cell.0 == " " && cell.1 == Style::PLAIN;
    while cells.pop_if(is_blank).is_some() {}
    cells
}

fn rows(term: &Term) -> Vec<Line> {
    let numbers = 0..usize::from(term.size().rows);
    numbers.map(|row| term.row(row).clone()).collect()
}

fn all_text(term: &Term) -> String {
    term.document().copy(Position::default(), Position::END)
}

fn assert_same(whole: &mut Term, cut: &mut Term) {
    assert_eq!(whole.take_replies(), cut.take_replies());
    let events: Vec<Event> = whole.take_events();
    assert!(!events.contains(&Event::Failed));
    assert_eq!(events, cut.take_events());
    assert_eq!(whole.title(), cut.title());
    assert_eq!(whole.modes().set, cut.modes().set);
    assert_eq!(
        all_text(whole).replace(NON_JOINER, ""),
        all_text(cut).replace(NON_JOINER, "")
    );
    if whole.open_update().is_none() {
        assert_eq!(whole.cursor(), cut.cursor());
        for row in 0..whole.size().rows.into() {
            assert_eq!(cells(whole.row(row)), cells(cut.row(row)));
            assert_eq!(whole.is_wrapped(row), cut.is_wrapped(row));
        }
    }
}

fn check_screen(term: &mut Term, before: &[Line]) {
    let (size, cursor, damage) = (term.size(), term.cursor(), term.take_damage());
    assert!(cursor.row < size.rows && cursor.column < size.columns);
    for (row, line) in rows(term).iter().enumerate() {
        assert!(line.width() <= size.columns.into());
        assert_eq!(line.width(), columns_of(line.text()));
        assert_eq!(
            line.width(),
            line.cells().map(|cell| cell.width).sum::<usize>()
        );
        assert!(!line.text().contains(char::is_control));
        assert!(damage.contains(&row) || cells(line) == cells(&before[row]));
    }
}

fn assert_readable(text: &str) {
    let is_wrong = |c: char| c == HIDDEN || c.is_control() && !matches!(c, '\n' | '\t');
    assert!(!text.contains(is_wrong), "{text:?}");
}

fn without_styles(styled: &str) -> String {
    let mut parts = styled.split("\x1b[");
    let mut plain: String = parts.next().unwrap().to_owned();
    for part in parts {
        let (parameters, text) = part.split_once('m').unwrap();
        assert!(parameters.bytes().all(|byte| matches!(byte, b'0'..=b';')));
        plain += text;
    }
    plain
}

/// Checks one way of reading under a limit, with styles and without.
fn check_read(read: impl Fn(Reading) -> String, limit: u8) {
    let reading = Reading {
        masks: limit % 2 == 1,
        ..Reading::WHOLE
    };
    let styled = Reading {
        styled: true,
        ..reading
    };
    let whole: String = read(reading);
    assert_readable(&whole);
    assert_eq!(without_styles(&read(styled)).trim_end(), whole.trim_end());
    for reading in [reading, styled] {
        let end: String = read(reading.at_most(limit.into()));
        assert!(end.len() <= limit.into());
        let end: String = without_styles(&end);
        assert!(whole.trim_end().ends_with(end.trim_end()), "{end:?}");
    }
}

fn check_reads(term: &Term, limit: u8, row: u8, column: u8) {
    let transcript = term.transcript();
    let point = Point {
        row: u16::from(row % 12),
        column: u16::from(column % 40),
    };
    let (from, to) = (term.position_of(point), term.position());
    check_read(|reading| term.read_screen(reading).text, limit);
    check_read(|reading| transcript.last(row.into(), reading).text, limit);
    check_read(|reading| transcript.between(from, to, reading).text, limit);
    let pieces = transcript.pieces(from, to, Reading::WHOLE);
    assert_eq!(
        pieces
            .map(|piece| piece.text)
            .collect::<String>()
            .trim_end(),
        transcript.between(from, to, Reading::WHOLE).text.trim_end()
    );
    let (screen, highlights) = term.read_screen_with_highlights(Reading::WHOLE);
    for highlight in highlights {
        assert!(highlight.row < term.size().rows && screen.text.contains(&highlight.text));
    }
    let line = term.cursor_line();
    assert_readable(&[line.before, line.ghost, line.after].concat());
    for survey in [term.survey(None), term.survey(term.marks.waiting())] {
        assert!(survey.is_confidential || !survey.before.contains(HIDDEN));
    }
    transcript.first_redrawn(&term.fingerprint());
}

/// Wrapping afresh loses nothing. It is compared at a size that has room for all of the screen.
fn check_reflow(term: &mut Term, size: Size) {
    let roomy = Size::new(40, 200);
    term.set_history_lines(10_000);
    term.resize(roomy);
    let before: String = all_text(term);
    term.resize(size);
    term.resize(roomy);
    // A prompt and the alternate screen are cropped, since their programs draw them again.
    if !term.is_alternate() && !term.marks.are_own() {
        assert_eq!(all_text(term), before);
    }
}

/// Feeds `text` in slices of this cost or, for none, a character at a time.
fn feed_cut(term: &mut Term, mut text: &str, budget: usize) {
    // Even an empty feed brings history within its limit.
    term.feed("");
    while let Some(c) = text.chars().next() {
        let offered: &str = if budget == 0 {
            &text[..c.len_utf8()]
        } else {
            text
        };
        let used: usize = term.feed_within(offered, budget);
        assert!(used > 0);
        text = &text[used..];
        // Reading a row and tidying both change how it is held.
        if text.len() % 3 == 0 {
            term.row(term.cursor().row.into());
        }
        if text.len() % 7 == 0 {
            while term.tidy() != Untidy::AfterOutput {}
        }
        if text.len() % 11 == 0 {
            *term = Term::from_state(term.state());
        }
    }
}

fn size_of(columns: u8, rows: u8) -> Size {
    Size::new((columns % 40).into(), (rows % 12).into())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [columns, rows, budget, ref steps @ ..] = *data else {
        return;
    };
    let first_size: Size = size_of(columns, rows);
    let mut terms: [Term; 2] = [(); 2].map(|()| Term::new(first_size, 30));
    let mut stream = Utf8Stream::default();
    for term in &mut terms {
        term.marks.expect_shell(1);
    }
    for step in steps.split(|&byte| byte == 0xff) {
        let before: Vec<Line> = self::rows(&terms[0]);
        let mut output = String::new();
        match *step {
            [0, columns, rows, ..] => {
                for term in &mut terms {
                    term.resize(size_of(columns, rows));
                }
            }
            [1, ..] => {
                for term in &mut terms {
                    term.feed(&format!("\x18{HIDDEN}"));
                    term.hide_from_agents();
                    term.take_damage();
                }
                continue;
            }
            // The space is what a repeat would print.
            [2, ..] => output = format!("\x18\x1b[8m{HIDDEN} \x1b[28m"),
            [3, limit, row, column, ..] => check_reads(&terms[0], limit, row, column),
            [4, ..] => terms.iter_mut().for_each(Term::end_update),
            [5, ..] => terms.iter_mut().for_each(Term::clear_history),
            _ => output = stream.decode(step).replace(HIDDEN, ""),
        }
        let [whole, cut] = &mut terms;
        whole.feed(&output);
        feed_cut(cut, &output, usize::from(budget).saturating_sub(128));
        assert_same(whole, cut);
        check_screen(whole, &before);
    }
    let [whole, cut] = &mut terms;
    check_reads(whole, budget, columns, rows);
    check_reflow(cut, size_of(rows, budget));
    assert!(!cut.take_events().contains(&Event::Failed));
});
