//! A terminal that goes through its stored form, at any point of its output, must not be told from
//! one that does not.

use std::fmt::Write;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::geometry::Size;
use crate::term::tests::piece;
use crate::term::{
    Event, Line, Palette, Position, Reading, State, Style, Term, Transcript, Untidy,
};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

/// Sets all that a program can, and leaves much of it open.
const RICH: &str = "\x1b]133;A;aid=1\x07$ \x1b]133;B;aid=1\x07ls\r\n\x1b]7;file://h/a\x07\
    \x1b]133;C;aid=1;cmdline_url=ls\x07\x1b]8;;https://example.com\x1b\\a link that wraps\x1b]8;;\x07\
    \r\n\ta\x1b[8mhid\x1b[0;4:3;58;5;9m中👩\u{200d}💻e\u{301}\r\n\n\n\x1b]2;one\x07\x1b[22t\x1b]2;two\x07\
    \x1b]4;1;#123\x07\x1b]11;#456\x07\x1b[3G\x1bH\x1b[>5u\x1b[>4;2m\x1b[3 q\x1b)0\x0eq\x1b7\x0f\
    \x1b]7501;state=blocked:id=a:progress=5\x07\x1b]9;4;1;7\x07\x1b]99;d=0;half\x07\x1b]7577;a;b\x07\
    \x1b]133;A;aid=2;app=keyward\x07> \x1b]133;B;aid=2;app=keyward\x07\x1bP$qm\x1b\\\x1bP+q544e\x1b\\\
    \x1b_apc\x1b\\\x1bPtmux;\x1b\x1b]9;note\x07\x1b\\\x1b[1?xodd\x1b[1\n;2H\x1b[?1049;2004;1002;1006h\
    \x1b[>1u\x1b[31;44malt\x1b7\x1b[2;4r\x1b[?69;6h\x1b[2;7s\x1b[4h\x1b[?2026hfilled";

/// Brings out what shows only in how later output is taken.
const PROBES: [&str; 5] = [
    "\u{301}x\x1b[2b\ty\x1b[6n\x1bP$qm\x1b\\\x1bP$qr\x1b\\\x1b]99;;rest\x07",
    "\x1b[?2026l\x1b[31mqq\x0eq\n\n\n\n\nlong enough to wrap",
    "\x1b8q\x1b[?u\x1b[<u\x1b[?u\x1b[23t\x1b]4;1;?\x07\x1b[14t",
    "\x1b[?1049lq\x1b8q\x1b[?u",
    "\x1b]133;D;3;aid=1\x07\x1b]133;A;aid=1\x07$ \x1b]133;B;aid=1\x07typed",
];

fn bytes_of(term: &Term) -> Vec<u8> {
    rmp_serde::to_vec_named(&term.state()).unwrap()
}

fn carried(term: &Term) -> Term {
    Term::from_state(rmp_serde::from_slice(&bytes_of(term)).unwrap())
}

fn term(size: Size, output: &str) -> Term {
    let mut term = Term::new(size, 100);
    term.marks.expect_shell(1);
    term.feed(output);
    term
}

/// All that can be seen now. Links go by their targets, since no two terminals share a number.
fn seen(term: &mut Term) -> String {
    let show = |line: &Line| {
        let run = |(text, style): (&str, Style)| {
            format!(
                "{text:?} {:?} {:?}",
                Style { link: 0, ..style },
                term.link(style.link)
            )
        };
        let mut line = line.clone();
        line.trim();
        line.runs().map(run).collect::<String>()
    };
    let (mut all, document) = (String::new(), term.document());
    for row in 0..term.size().rows.into() {
        writeln!(all, "{} {}", show(term.row(row)), term.is_wrapped(row)).unwrap();
    }
    for number in document.first()..document.end() {
        let line = show(&document.line(number));
        writeln!(all, "{number} {line} {}", document.is_continued(number)).unwrap();
    }
    let reading = Reading {
        masks: true,
        styled: true,
        ..Reading::WHOLE
    };
    let prompts: Vec<_> = term.marks.all().collect();
    let mut add = |part: &dyn std::fmt::Debug| writeln!(all, "{part:?}").unwrap();
    add(&(
        term.size(),
        term.cursor(),
        term.is_cursor_visible(),
        term.position(),
    ));
    add(&(term.modes(), term.is_alternate(), term.open_update()));
    add(&(
        term.title(),
        term.folder(),
        &term.palette,
        term.default_colors(),
    ));
    add(&(prompts, term.marks.revision(), term.marks.are_own()));
    add(&(term.reports.most_urgent(), term.reports.progress()));
    add(&(
        term.read_screen(reading),
        term.transcript().last(999, reading),
    ));
    add(&(term.survey(term.marks.waiting()), term.fingerprint()));
    add(&(
        term.take_replies(),
        term.take_events(),
        term.take_resume_reports(),
    ));
    // Whether a cell ends in a non-joiner depends on when its row was read.
    all.replace("\\u{200c}", "")
}

/// All that can be seen now, and after each probe and a resize.
fn probed(term: &mut Term) -> Vec<String> {
    let mut all = vec![seen(term)];
    term.marks.vouch(|shell, _| Some(shell));
    for probe in PROBES {
        term.feed(probe);
        all.push(seen(term));
    }
    term.resize(Size::new(30, 12));
    all.push(seen(term));
    all
}

/// Compares the terminal that was carried with the one that it was taken of, after `rest`.
fn assert_carries(mut term: Term, rest: &str) {
    let mut after = carried(&term);
    term.feed(rest);
    after.feed(rest);
    assert_eq!(probed(&mut after), probed(&mut term), "before {rest:?}");
}

#[test]
fn output_of_every_kind_may_be_cut_at_any_character() {
    let size = Size::new(12, 5);
    let whole = probed(&mut term(size, RICH));
    for cut in (0..=RICH.len()).filter(|&cut| RICH.is_char_boundary(cut)) {
        let mut before = term(size, &RICH[..cut]);
        let mut after = carried(&before);
        after.feed(&RICH[cut..]);
        assert_eq!(probed(&mut after), whole, "carried at {cut}");
        before.feed(&RICH[cut..]);
        assert_eq!(probed(&mut before), whole, "left at {cut}");
    }
}

#[test]
fn recordings_may_be_cut_again_and_again() {
    for entry in fs::read_dir(RECORDINGS).unwrap() {
        let path = entry.unwrap().path();
        let Some(stem) = path.to_str().unwrap().strip_suffix(".bytes") else {
            continue;
        };
        let (columns, rows) = stem.rsplit_once('.').unwrap().1.split_once('x').unwrap();
        let size = Size::new(columns.parse().unwrap(), rows.parse().unwrap());
        let output = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let (mut kept, mut restarted, mut rest) = (term(size, ""), term(size, ""), &*output);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(output.len() / 40));
            kept.feed(piece);
            restarted.feed(piece);
            assert_eq!(seen(&mut restarted), seen(&mut kept), "{stem}");
            restarted = carried(&restarted);
        }
    }
}

/// A command whose output history has let go of, but for its head.
fn after_a_long_command() -> Term {
    let line = |n: u32| format!("\x1b[3{}m{n}\x1b[m\t中 {}\r\n", n % 8, "word ".repeat(60));
    let output: String = (0..1300).map(line).collect();
    let start = "\x1b]133;A;aid=1\x07\x1b]133;C;aid=1\x07";
    term(
        Size::new(40, 5),
        &format!("{start}{output}{}", "open ".repeat(99)),
    )
}

#[test]
fn history_and_the_heads_of_commands_are_carried_compressed_or_not() {
    let head = |transcript: Transcript| {
        let (head, end) = transcript.head_from(Position::default()).unwrap();
        head.between(Position::default(), end, Reading::WHOLE).text
    };
    for steps in [0, 9] {
        let mut term = after_a_long_command();
        (0..steps).for_each(|_| _ = term.tidy());
        let expected = head(term.transcript());
        assert_eq!(expected.lines().count(), 1000);
        let mut after = carried(&term);
        assert_eq!(head(after.transcript()), expected);
        while after.tidy() != Untidy::AfterOutput {}
        assert!(
            after
                .state()
                .screen
                .history
                .full
                .iter()
                .all(|block| block.is_compressed)
        );
        assert_eq!(head(after.transcript()), expected);
        let stored = rmp_serde::to_vec_named(&term.transcript()).unwrap();
        assert_eq!(head(rmp_serde::from_slice(&stored).unwrap()), expected);
        assert_carries(term, "more");
    }
}

#[test]
fn a_long_string_is_finished_or_dropped_as_it_would_have_been() {
    for bytes in [100_000, 5 << 20] {
        let start = format!("\x1b]52;c;{}", "A".repeat(bytes));
        assert_carries(term(Size::new(12, 5), &start), "AAAA\x1b\\text");
    }
}

#[test]
fn a_later_link_gets_a_number_of_its_own() {
    let mut state = term(Size::new(12, 5), "\x1b]8;;https://a\x07").state();
    state.links[0].number += 1_000_000;
    let number = state.links[0].number;
    let mut term = Term::from_state(state);
    term.feed("\x1b]8;;https://b\x07b");
    assert!(term.row(0).style_at(0).link > number);
    assert_eq!(term.link(number), Some("https://a"));
}

/// The file holds the first form of the format. It is never written again.
#[test]
fn the_state_that_an_earlier_release_wrote_is_read() {
    let mut expected = term(
        Size::new(12, 5),
        &format!("{}{RICH}\x1b]2;th", "old line\r\n".repeat(1300)),
    );
    while expected.tidy() != Untidy::AfterOutput {}
    let stored = fs::read(format!("{RECORDINGS}/first.state")).unwrap();
    let mut read = Term::from_state(rmp_serde::from_slice(&stored).unwrap());
    assert_eq!(probed(&mut read), probed(&mut expected));
}

#[test]
fn fields_that_are_missing_or_unknown_do_no_harm() {
    let stored = rmp_serde::to_vec_named(&serde_json::json!({"title": "kept", "later": [1]}));
    let state: State = rmp_serde::from_slice(&stored.unwrap()).unwrap();
    let mut term = Term::from_state(state);
    assert_eq!(term.title(), "kept");
    assert!(!probed(&mut term).concat().contains("Failed"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn generated_output_may_be_cut_anywhere(
        steps in prop::collection::vec((piece(), any::<[u8; 3]>()), 1..50),
    ) {
        let [mut kept, mut restarted] = [(); 2].map(|()| term(Size::new(12, 5), ""));
        for (piece, [step, a, b]) in steps {
            let (start, rest) = piece.split_at(piece.floor_char_boundary(usize::from(a) % piece.len()));
            kept.feed(&piece);
            restarted.feed(start);
            restarted = carried(&restarted);
            restarted.feed(rest);
            for term in [&mut kept, &mut restarted] {
                match step {
                    0..20 => term.resize(Size::new(u16::from(a % 20), u16::from(b % 8))),
                    20..24 => term.hide_from_agents(),
                    24..28 => term.clear_history(),
                    28..32 => term.palette.set(Palette::BACKGROUND, [a.into(); 3]),
                    _ => {}
                }
            }
        }
        prop_assert_eq!(probed(&mut carried(&restarted)), probed(&mut kept));
    }

    #[test]
    fn damaged_state_is_refused_or_harmless(changes in prop::collection::vec(any::<(usize, u8)>(), 4)) {
        let sound = fs::read(format!("{RECORDINGS}/first.state")).unwrap();
        for (at, byte) in changes {
            let mut stored = sound.clone();
            stored[at % sound.len()] = byte;
            if let Ok(state) = rmp_serde::from_slice::<State>(&stored) {
                let mut term = Term::from_state(state);
                for probe in PROBES {
                    term.feed(probe);
                    prop_assert!(!term.take_events().contains(&Event::Failed));
                }
                term.resize(Size::new(3, 400));
                prop_assert!(!seen(&mut term).contains("Failed"));
            }
        }
    }
}
