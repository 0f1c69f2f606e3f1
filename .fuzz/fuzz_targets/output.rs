//! A program's output, with resizes and reads between its pieces. Each 0xff starts a new piece.
#![no_main]

use keyward::geometry::Size;
use keyward::term::{Event, Term};
use keyward::text::Utf8Stream;

libfuzzer_sys::const READING: keyward::term::Reading = keyward::term::Reading { max_bytes: 300, masks: true };

fuzz_target!(|data: &[u8]| {
    let (mut term, mut stream) = (Term::new(Size::new(20, 6), 30), Utf8Stream::default());
    for piece in data.split(|&byte| byte == 0xff) {
        match *piece {
            [0, columns, rows, ..] => {
                term.resize(Size::new((columns % 40).into(), (rows % 12).into()))
            }
            [1, ..] => term.hide_from_agents(),
            _ => term.feed(&stream.decode(piece)),
        }
        assert!(!term.take_events().contains(&Event::Failed));
        let text =
            term.transcript().last(50, READING).text + &term.read_screen(READING).text + &term.cursor_line().before;
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
        let size = term.size();
        assert!((0..size.rows).all(|row| term.row(row.into()).width() <= size.columns.into()));
    }
});
