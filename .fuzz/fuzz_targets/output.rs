//! A program's output, with resizes and reads between its pieces. Each 0xff starts a new piece.
#![no_main]

use keyward::geometry::Size;
use keyward::term::{Event, Position, Term, columns_of};
use keyward::text::Utf8Stream;

const READING: keyward::term::Reading = keyward::term::Reading {
    max_bytes: 300,
    masks: true,
    styled: false,
};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut term, mut stream) = (Term::new(Size::new(20, 6), 30), Utf8Stream::default());
    for piece in data.split(|&byte| byte == 0xff) {
        match *piece {
            [0, columns, rows, ..] => {
                term.resize(Size::new((columns % 40).into(), (rows % 12).into()))
            }
            [1, ..] => term.hide_from_agents(),
            [2, budget, ref bytes @ ..] => {
                let text = stream.decode(bytes);
                let mut rest = text.as_str();
                while !rest.is_empty() {
                    rest = &rest[term.feed_within(rest, budget.into())..];
                }
            }
            _ => term.feed(&stream.decode(piece)),
        }
        assert!(!term.take_events().contains(&Event::Failed));
        let text = term.document().copy(Position::default(), Position::END);
        assert!(!text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')));
        term.cursor_line();
        term.read_screen(READING);
        let size = term.size();
        for row in 0..size.rows {
            let line = term.row(row.into());
            assert!(line.width() <= size.columns.into());
            assert_eq!(line.width(), columns_of(line.text()));
        }
    }
});
