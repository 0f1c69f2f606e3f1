//! The emulator as a whole: output goes in, and its screen, history and replies are checked.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::survey::CursorLine;
use super::*;
use crate::keys::{Key, KeyEvent, Phase};
use crate::mouse::Mouse;

fn term(columns: u16, rows: u16, output: &str) -> Term {
    let mut term = Term::new(Size::new(columns, rows), 1000);
    term.feed(output);
    term
}

fn screen(term: &Term) -> String {
    let rows: Vec<&str> = (0..term.size().rows.into())
        .map(|row| term.row(row).text().trim_end())
        .collect();
    rows.join("\n").trim_end().to_owned()
}

fn all(term: &Term) -> String {
    term.document().copy(Position::default(), Position::END)
}

fn replies(output: &str) -> String {
    String::from_utf8(term(80, 24, output).take_replies()).unwrap()
}

#[test]
fn a_region_at_the_top_feeds_history_and_a_lower_one_does_not() {
    let numbers: String = (1..=100).map(|n| format!("{n}\r\n")).collect();
    assert_eq!(
        all(&term(20, 10, &format!("\x1b[1;5r{numbers}")))
            .lines()
            .count(),
        100
    );
    assert_eq!(
        all(&term(20, 10, &format!("\x1b[2;5r\x1b[2H{numbers}"))),
        "\n98\n99\n100"
    );
}

#[test]
fn lines_that_scroll_above_a_status_line_leave_it_alone() {
    let numbers: String = (1..=9).map(|n| format!("{n}\r\n")).collect();
    let mut term = term(20, 5, &format!("\x1b[5Hstatus\x1b[1;3r{numbers}"));
    assert_eq!(screen(&term), "8\n9\n\n\nstatus");
    term.feed("\x1b7\x1b[5HS\x1b8a\r\nb\r\n\x1b[Ac");
    assert_eq!(screen(&term), "a\nc\n\n\nStatus");
}

#[test]
fn the_scroll_region_outlasts_a_change_of_width_but_not_of_height() {
    let mut term = term(20, 3, "\x1b[3Hstatus\x1b[1;2r");
    term.resize(Size::new(30, 3));
    term.feed("1\r\n2\r\n3\r\n4");
    assert_eq!(screen(&term), "3\n4\nstatus");
    term.resize(Size::new(30, 4));
    assert_eq!(term.screen.grid.region(), 0..4);
}

#[test]
fn margins_confine_scrolling_editing_and_wrapping() {
    let after = |edits: &str| {
        screen(&term(
            6,
            3,
            &format!("aabbcc\r\nddeeff\r\ngghhii\x1b[?69h\x1b[3;4s{edits}"),
        ))
    };
    assert_eq!(after("\x1b[1;3H\x1b[M"), "aaeecc\nddhhff\ngg  ii");
    assert_eq!(after("\x1b[T"), "aa  cc\nddbbff\nggeeii");
    assert_eq!(
        after("\x1b[1;3H\x1b[P\x1b[2;3H\x1b[@"),
        "aab cc\ndd eff\ngghhii"
    );
    assert_eq!(after("\x1b[?6h123\r4"), "aa12cc\ndd4eff\ngghhii");
    assert_eq!(after("\x1b[3G\x1bE1\x1b[E2"), "aabbcc\ndd1eff\ngg2hii");
    assert_eq!(after("\x1b[?69l\x1b[M"), "ddeeff\ngghhii");
}

#[test]
fn a_redefined_colour_lasts_until_it_is_reset() {
    let term = term(
        9,
        1,
        "\x1b]4;1;rgb:10/20/30\x07\x1b[31ma\x1b]104\x07\x1b[31mb",
    );
    assert_eq!(
        term.row(0)
            .cells()
            .map(|cell| cell.style.fg)
            .collect::<Vec<_>>(),
        [Color::Rgb(16, 32, 48), Color::Indexed(1)]
    );
}

#[test]
fn queries_are_answered_in_order() {
    assert_eq!(
        replies(
            "\x1b]10;?\x07\x1b]11;?\x1b\\ab\x1b[6n\x1b[c\x1b[?2004$p\x1b[?9999$p\x1b[>1u\x1b[?u\x1b[18t"
        ),
        "\x1b]10;rgb:e5e5/e5e5/e5e5\x07\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[1;3R\x1b[?62;22;52c\
         \x1b[?2004;2$y\x1b[?9999;0$y\x1b[?1u\x1b[8;24;80t"
    );
    assert_eq!(
        replies("\x1b[4:3;38;2;1;2;3m\x1bP$qm\x1b\\"),
        "\x1bP1$r0;4:3;38;2;1;2;3m\x1b\\"
    );
}

#[test]
fn no_reply_repeats_a_programs_text_or_the_clipboard() {
    assert_eq!(replies("\x1b]2;rm -rf\x07\x1b[21t"), "");
    assert_eq!(
        replies("\x1b]52;c;cm0=\x07\x1b]52;rm;?\x07\x1b]52;p;?\x1b\\"),
        "\x1b]52;c;\x07\x1b]52;p;\x1b\\"
    );
    assert_eq!(
        replies("\x1bP$qrm\x1b\\\x1bP+qrm\x1b\\"),
        "\x1bP0$r\x1b\\\x1bP0+r\x1b\\"
    );
}

#[test]
fn styles_that_vt100_lacks_survive_an_edit_in_place() {
    let term = term(
        20,
        2,
        "abcdefghijklmnopqé\r\x1b[C\x1b[1;2;9;4:3;58;2;1;2;3;38:2::4:5:6mX\u{fffd}",
    );
    let cell = term.row(0).cells().nth(2).unwrap();
    assert_eq!(cell.text, "\u{fffd}");
    assert_eq!(
        (cell.style.fg, cell.style.underline_color),
        (Color::Rgb(4, 5, 6), Color::Rgb(1, 2, 3))
    );
    assert!(
        cell.style
            .flags
            .contains(Flags::BOLD | Flags::DIM | Flags::STRIKE)
            && cell.style.underline() == 3
    );
}

#[test]
fn cells_that_vt100_cannot_hold_survive_any_number_of_edits() {
    let edits = "\x1b[2Ge\u{301}\x1b[4G👩\u{200d}💻".repeat(3000);
    let term = term(20, 2, &format!("abcdefg\x1b[3G\u{100000}{edits}"));
    assert_eq!(screen(&term), "ae\u{301}\u{100000}👩\u{200d}💻fg");
}

#[test]
fn a_link_survives_wrapping_and_history() {
    let term = term(
        4,
        2,
        "\x1b]8;;https://example.com\x07abcdef\x1b]8;;\x07g\r\n\n\n",
    );
    let rows = term.document().line(0).wrap(4);
    let uri = |row: usize, byte: usize| term.link(rows[row].style_at(byte).link);
    assert_eq!(
        (uri(0, 0), uri(1, 1), uri(1, 2)),
        (
            Some("https://example.com"),
            Some("https://example.com"),
            None
        )
    );
}

#[test]
fn an_open_update_hides_the_blank_screen() {
    let mut term = term(20, 2, "old\x1b[?2026h\x1b[2J\x1b[H");
    assert_eq!(screen(&term), "old");
    term.feed("new\x1b[?2026l");
    assert_eq!(screen(&term), "new");
}

#[test]
fn output_is_cut_before_an_open_update_unless_nothing_would_be_left() {
    let (whole, open) = ("\x1b[?2026ha\x1b[?2026lb", "\x1b[?2026hc");
    assert_eq!(before_open_update(&format!("{whole}{open}")), whole);
    assert_eq!(before_open_update(whole), whole);
    assert_eq!(before_open_update(open), open);
}

#[test]
fn reads_leave_out_concealed_text_and_find_the_ghost() {
    let term = term(
        30,
        2,
        "a\x1b[8msecret\x1b[mb\r\n\n$ gi\x1b[2mt log\x1b[m\x1b[5D",
    );
    assert_eq!(
        term.transcript().last(9, Reading::WHOLE.at_most(99)).text,
        "a      b\n\n$ git log"
    );
    assert_eq!(
        term.cursor_line(),
        CursorLine {
            before: "$ gi".into(),
            after: String::new(),
            ghost: "t log".into()
        }
    );
}

#[test]
fn a_secret_is_masked_when_the_line_that_names_it_is_not_read() {
    let reading = Reading {
        masks: true,
        ..Reading::WHOLE
    };
    for (above, field) in [
        ("- name: DB_PASSWORD", "  value:"),
        ("machine h\r\nlogin u", "password"),
    ] {
        let term = term(30, 1, &format!("{above}\r\n{field} opensesame"));
        let masked = format!("{field} [masked]");
        assert_eq!(term.read_screen(reading).text, masked);
        assert_eq!(term.transcript().last(1, reading).text, masked);
    }
}

#[test]
fn a_cursor_that_the_program_draws_is_no_highlight() {
    let menu = "\x1b[?25l\x1b[7mchosen\x1b[m\r\n\x1b[44m1\x1b[m 2\r\n";
    for field in ["> a\x1b[7m中\x1b[mc\r\n", "> a\x1b[47mb\x1b[mc\x1b[4G"] {
        let term = term(30, 5, &format!("{menu}{field}"));
        let (_, highlights) = term.read_screen_with_highlights(Reading::WHOLE);
        let texts: Vec<String> = highlights.into_iter().map(|each| each.text).collect();
        assert_eq!(texts, ["chosen", "1"], "{field:?}");
    }
}

#[test]
fn a_limit_keeps_the_end_of_a_read() {
    let term = term(10, 2, "one\r\ntwo\r\nthre\u{301}e\r\n");
    assert_eq!(
        term.transcript().last(9, Reading::WHOLE.at_most(3)),
        Excerpt {
            text: "e".into(),
            truncated: true,
            masked: 0
        }
    );
    assert_eq!(
        term.transcript().last(2, Reading::WHOLE.at_most(99)),
        Excerpt {
            text: "two\nthre\u{301}e".into(),
            truncated: false,
            masked: 0
        }
    );
}

#[test]
fn what_was_private_stays_unreadable_through_scrolling_and_resizing() {
    let mut term = term(10, 3, "key1\r\nkey2\r\nkey3\r\nkey4 \x1b[?1049hkey5");
    term.hide_from_agents();
    assert_eq!(term.read_screen(Reading::WHOLE).text, "");
    term.feed("\x1b[?1049lnew");
    term.resize(Size::new(4, 20));
    assert_eq!(
        term.transcript()
            .last(99, Reading::WHOLE.at_most(999))
            .text
            .trim(),
        "new"
    );
}

#[test]
fn hiding_leaves_a_blank_row_blank() {
    let mut term = term(10, 3, "key\r\n  \x1b[H");
    term.hide_from_agents();
    term.feed("\x1b[2Jnew");
    assert_eq!(all(&term), "key\nnew");
}

#[test]
fn a_prompt_resets_what_a_killed_program_left_on() {
    let term = term(
        20,
        4,
        "\x1b]133;A\x07\x1b]133;C\x07\x1b[?1049h\x1b[?1003h\x1b[>1u\x1b]133;D;137\x07",
    );
    assert!(!term.is_alternate() && !term.modes().has(Mode::MOUSE) && term.modes().kitty() == 0);
    assert_eq!(term.marks.finished().unwrap().exit_code, Some(137));
}

#[test]
fn long_strings_are_bounded_and_leave_no_text() {
    let mut term = term(20, 2, &format!("a\x1b]52;c;{}\x1b\\b", "A".repeat(5 << 20)));
    assert_eq!((screen(&term), term.take_events()), ("ab".into(), vec![]));
    term.feed(&format!(
        "\x1b]52;c;{}\x1b\\c\x1b]2;x;y\x07",
        "A".repeat(100_000)
    ));
    assert_eq!(term.take_events()[0], Event::Copy("A".repeat(100_000)));
    assert_eq!((screen(&term).as_str(), term.title()), ("abc", "x;y"));
}

#[test]
fn one_endless_line_keeps_only_its_end() {
    let mut term = Term::new(Size::new(80, 5), 10);
    term.feed(&"x".repeat(1 << 20));
    let text = all(&term);
    assert!((40_000..50_000).contains(&text.len()) && !text.contains('\n'));
}

#[test]
fn a_resize_keeps_both_cursors_on_their_text_and_the_rows_below() {
    let mut term = Term::new(Size::new(10, 5), 0);
    term.feed("1\r\n2\r\n3\r\n4\r\n5\x1b7\x1b[2;2H");
    term.resize(Size::new(10, 2));
    term.feed("x");
    assert_eq!(screen(&term), "2x\n3");
    term.resize(Size::new(10, 5));
    assert_eq!(screen(&term), "1\n2x\n3\n4\n5");
    term.feed("\x1b[4;2H\x1b7\x1b[5H");
    term.resize(Size::new(10, 3));
    term.feed("\x1b8y");
    assert_eq!(screen(&term), "3\n4y\n5");
}

#[test]
fn a_line_stored_in_pieces_is_wrapped_as_one() {
    let mut term = term(100, 60, &"x".repeat(5000));
    term.resize(Size::new(90, 60));
    assert_eq!(
        term.cursor(),
        Point {
            row: 55,
            column: 50
        }
    );
}

#[test]
fn a_panic_resets_only_the_screen() {
    let mut term = term(20, 2, "kept\r\n\nlost\x1b[?2004h");
    term.contain(|_| panic!("on purpose"));
    term.feed("on");
    assert_eq!(
        (all(&term), term.take_events()),
        ("kept\non".into(), vec![Event::PastesAsked, Event::Failed])
    );
    assert!(term.modes().has(Mode::PASTE));
}

#[test]
fn keys_are_encoded_as_each_program_asked() {
    let encoded = |setup: &str, name: &str, phase: Phase| {
        let event = KeyEvent {
            phase,
            ..name.parse::<Key>().unwrap().into()
        };
        String::from_utf8(encode::key(&event, term(9, 9, setup).modes())).unwrap()
    };
    for (setup, name, expected) in [
        ("", "shift-enter", "\r"),
        ("\x1b[>4;2m", "shift-enter", "\x1b[27;2;13~"),
        ("\x1b[>4;1m", "shift-enter", "\x1b[27;2;13~"),
        ("\x1b[>4;1m", "ctrl-c", "\x03"),
        ("\x1b[>1u", "shift-enter", "\x1b[13;2u"),
        ("\x1b[>1u", "enter", "\r"),
        ("\x1b[>1u", "escape", "\x1b[27u"),
        ("\x1b[>1u", "A", "A"),
        ("\x1b[>1u", "ctrl-c", "\x1b[99;5u"),
        ("\x1b[>31u", "A", "\x1b[97:65;2;65u"),
        ("\x1b[>1u\x1b[<u", "ctrl-c", "\x03"),
        ("", "alt-x", "\x1bx"),
        ("", "up", "\x1b[A"),
        ("\x1b[?1h", "up", "\x1bOA"),
        ("", "ctrl-up", "\x1b[1;5A"),
        ("", "f1", "\x1bOP"),
        ("", "shift-f5", "\x1b[15;2~"),
        ("", "f13", "\x1b[1;2P"),
        ("", "f20", "\x1b[19;2~"),
        ("\x1b[>1u", "f13", "\x1b[57376u"),
        ("", "shift-tab", "\x1b[Z"),
    ] {
        assert_eq!(
            encoded(setup, name, Phase::Press),
            expected,
            "{setup:?} {name}"
        );
    }
    assert_eq!(
        encoded("", "a", Phase::Release) + &encoded("\x1b[>1u", "a", Phase::Release),
        ""
    );
    assert_eq!(encoded("\x1b[>3u", "a", Phase::Release), "\x1b[97;1:3u");
}

#[test]
fn the_mouse_is_reported_as_asked() {
    let release = Mouse {
        code: 0,
        released: true,
        at: Point { row: 1, column: 2 },
    };
    let report = |setup: &str| encode::mouse(release, term(9, 9, setup).modes());
    assert_eq!(report(""), b"");
    assert_eq!(report("\x1b[?1000h"), b"\x1b[M##\"");
    assert_eq!(report("\x1b[?1000;1006h"), b"\x1b[<0;3;2m");
    assert_eq!(report("\x1b[?1000;1015h"), b"\x1b[35;3;2M");
}

#[test]
fn pasted_text_cannot_close_the_paste() {
    let pasted = encode::paste(
        b"a\x1b[20\x1b[201~1~\xc2\x1b\x9b201~",
        term(9, 9, "\x1b[?2004h").modes(),
    );
    assert_eq!(pasted, b"\x1b[200~a[20[201~1~201~\x1b[201~");
}

fn column_after(output: &str) -> u16 {
    term(40, 2, output).cursor().column
}

#[test]
fn widths_are_the_c_librarys() {
    for (text, columns) in [
        ("কালা", 4),
        ("தமிழ் பா", 7),
        ("ಕೀ", 2),
        ("a\u{ad}b", 3),
        ("\u{3164}", 2),
        ("ｶﾞ", 2),
        ("e\u{301}\u{200b}", 1),
        ("\u{1112}\u{1161}\u{11ab}", 2),
    ] {
        assert_eq!(column_after(text), columns, "{text}");
    }
}

#[test]
fn an_emoji_sequence_is_one_wide_cell_wherever_it_is_cut() {
    for emoji in ["👩‍💻", "👍🏽", "☝🏽", "🏳️‍🌈", "🏃🏽‍♀️", "👨‍👩‍👧‍👦", "👩🏽‍❤️‍💋‍👨🏿"]
    {
        for (cut, _) in emoji.char_indices() {
            let mut term = term(9, 2, &format!("abcdef\r\x1b[C{}", &emoji[..cut]));
            term.feed(&format!("{}\x1b[6n", &emoji[cut..]));
            assert_eq!(term.take_replies(), b"\x1b[1;4R", "{emoji} at {cut}");
            assert_eq!(screen(&term), format!("a{emoji}def"));
        }
    }
    assert_eq!(column_after("a🏽中\u{200d}中"), 7);
}

#[test]
fn emoji_that_were_written_apart_stay_apart() {
    let term = term(9, 2, "\x1b[3G🏽x\r👍");
    let widths: Vec<usize> = term.row(0).cells().map(|cell| cell.width).collect();
    assert_eq!(widths, [2, 2, 1]);
    let mut wrapped = self::term(2, 2, "👍x\r🏽");
    wrapped.resize(Size::new(9, 2));
    assert_eq!(wrapped.row(0).width(), 4);
}

#[test]
fn history_is_bounded_in_bytes_styles_included() {
    let color = |n: u32| format!("\x1b[38;2;{0};0;0;48;2;0;{0};0mx", n % 256);
    let some: String = (0..1024).map(color).collect();
    let mut term = Term::new(Size::new(80, 5), 100);
    for _ in 0..300 {
        term.feed(&some);
    }
    // By the count of lines alone, all 300 KiB would stay. Each cell takes nine bytes.
    let document = term.document();
    assert!((100_000..130_000).contains(&all(&term).len()));
    let last = document.line(document.end() - 1);
    assert_eq!(last.cells().last().unwrap().style.bg, Color::Rgb(0, 255, 0));
}

fn with_tabs(term: &Term) -> Vec<String> {
    let document = term.document();
    let text_of = |number: u64| {
        let line = document.line(number);
        let runs = line.runs_with_tabs(0..line.text().len());
        let text: String = runs.map(|(run, _)| run).collect();
        assert!(document.plain_text(number).0.is_none() || !text.contains('\t'));
        text
    };
    (document.first()..document.end()).map(text_of).collect()
}

#[test]
fn tabs_survive_history_and_a_resize() {
    let lines = ["all:", "\tcc\tx", "\t\t中\t \ta\t", "1234567\t\tb", "end"];
    let mut term = term(40, 2, &lines.join("\r\n"));
    assert_eq!(with_tabs(&term), lines);
    term.resize(Size::new(5, 30));
    assert_eq!(with_tabs(&term), lines);
}

#[test]
fn a_tab_that_only_moves_the_cursor_or_is_written_over_is_no_tab() {
    let line = |output: &str| with_tabs(&term(40, 1, output)).concat();
    assert_eq!(line("abcdefghij\r\tX"), "abcdefghXj");
    assert_eq!(line("\ta\x1b[4GX"), "   X    a");
    assert_eq!(line("            \ra\tb"), "a\tb");
}

#[test]
fn a_tab_is_kept_in_a_row_that_is_being_edited() {
    let line = |output: &str| with_tabs(&term(40, 1, output)).concat();
    assert_eq!(line("a    \r\x1b[@\x1b[3G\tb"), " a\tb");
    assert_eq!(line("a   c\r\x1b[@\x1b[3G\tb"), " a   c  b");
    assert_eq!(line("éééé中\x1b[5Gx\tb"), "ééééx\tb");
}

#[test]
fn each_screen_has_its_own_saved_cursor() {
    for mode in [47, 1047] {
        let (enter, leave) = (format!("\x1b[?{mode}h"), format!("\x1b[?{mode}l"));
        assert_eq!(
            replies(&format!(
                "\x1b[2;3H\x1b7{enter}\x1b[6;7H\x1b7{leave}\x1b8\x1b[6n{enter}\x1b8\x1b[6n"
            )),
            "\x1b[2;3R\x1b[6;7R"
        );
    }
}

#[test]
fn the_alignment_test_resets_the_margins_and_goes_home() {
    let setup = "\x1b[2;3r\x1b[?69h\x1b[2;3s\x1b[?6h\x1b[2;2H";
    let term = term(4, 4, &format!("{setup}\x1b#8abcd\r\n\n\nx"));
    assert_eq!(screen(&term), "abcd\nEEEE\nEEEE\nxEEE");
}

#[test]
fn a_program_sets_and_resets_the_default_and_cursor_colours() {
    let drawn = |term: &Term| {
        let mut line = term.row(0).clone();
        term.default_colors().apply(&mut line, 0..3);
        let colors = line.cells().map(|cell| (cell.style.fg, cell.style.bg));
        colors.collect::<Vec<_>>()
    };
    let (fg, bg, red) = (Color::Rgb(1, 2, 3), Color::Rgb(4, 5, 6), Color::Indexed(1));
    let mut term = term(
        3,
        1,
        "a\x1b[31mb\x1b]10;#010203;rgb:04/05/06;#f00\x07\x1b]104\x07",
    );
    assert_eq!(drawn(&term), [(fg, bg), (red, bg), (fg, bg)]);
    assert_eq!(term.cursor_color(), Color::Rgb(0xf0, 0, 0));
    term.feed("\x1b]11;?\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07\x1b]11;?\x07");
    assert_eq!(
        term.take_replies(),
        b"\x1b]11;rgb:0404/0505/0606\x07\x1b]11;rgb:0000/0000/0000\x07"
    );
    assert_eq!(term.default_colors(), DefaultColors::default());
    assert_eq!(term.cursor_color(), Color::Default);
}

#[test]
fn only_a_program_that_asked_is_told_when_the_theme_changes() {
    let mut light = Palette::default();
    light.set(Palette::BACKGROUND, [0xffff; 3]);
    let mut term = term(9, 1, "\x1b[?996n");
    term.set_palette(light.clone());
    assert_eq!(term.take_replies(), b"\x1b[?997;1n");
    term.feed("\x1b[?2031h\x1b[?2031$p");
    for palette in [light.clone(), Palette::default(), light] {
        term.set_palette(palette);
    }
    assert_eq!(
        term.take_replies(),
        b"\x1b[?2031;1$y\x1b[?997;1n\x1b[?997;2n"
    );
}

#[test]
fn without_paste_mode_each_line_break_is_an_enter() {
    let pasted = encode::paste(b"one\ntwo\r\n\nthree\r", &Modes::default());
    assert_eq!(pasted, b"one\rtwo\r\rthree\r");
}

#[test]
fn a_resize_at_a_prompt_loses_none_of_a_background_jobs_output() {
    let mut term = term(20, 6, "");
    term.marks.expect_shell(1);
    term.feed(
        "\x1b]133;A;aid=1\x07$ \x1b]133;B;aid=1\x07a job says hello\r\nand then goodbye\r\nls",
    );
    term.resize(Size::new(8, 6));
    assert_eq!(all(&term), "$ a job says hello\nand then goodbye\nls");
}

#[test]
fn an_edit_of_half_a_wide_character_blanks_the_other_half() {
    for (edit, expected) in [
        ("\x1b[3Gx", "a x文字"),
        ("\x1b[4Gx", "a中x 字"),
        ("\x1b[3G漢", "a 漢 字"),
        ("\x1b[3G\x1b[X", "a  文字"),
        ("\x1b[5G\x1b[K", "a中"),
        ("\x1b[4G\x1b[1K", "     字"),
        ("\x1b[3G\x1b[P", "a 文字"),
        ("\x1b[2G\x1b[3P", "a 字"),
        ("\x1b[3G\x1b[@", "a   文字"),
        ("\x1b[2G\x1b[2@", "a  中文"),
    ] {
        // The second time, the characters are in the queue.
        for before in ["", "\n"] {
            let term = term(8, 1, &format!("{before}a中文字{edit}"));
            assert_eq!(screen(&term), expected, "{before:?} {edit:?}");
        }
    }
}

#[test]
fn a_slice_of_costly_output_ends_early_and_the_slices_add_up() {
    for costly in [
        "\x1b[4hé\x1b[9999b",
        "\x1b[?69h\x1b[9;99Hx\x1b[2;90s\x1b[S\x1b[3;90s\x1b[T",
        "\x1b#8\x1b[2J",
        "\x1b[44m\x1b[99L",
    ] {
        let output = costly.repeat(4000 / costly.len());
        let mut sliced = term(200, 50, "");
        let (mut rest, mut slices) = (output.as_str(), 0);
        while !rest.is_empty() {
            rest = &rest[sliced.feed_within(rest, Term::SLICE)..];
            slices += 1;
        }
        assert!(slices > 2, "{costly:?}");
        assert!(
            state(&sliced) == state(&term(200, 50, &output)),
            "{costly:?}"
        );
    }
    let plain = "a line of a log\r\n".repeat(1000);
    assert_eq!(
        term(200, 50, "").feed_within(&plain, Term::SLICE),
        plain.len()
    );
    assert_eq!(term(200, 50, "").feed_within("\x1b[mab", 0), 3);
}

#[test]
fn a_string_may_end_in_the_middle_of_a_character() {
    // The second byte of this character is 0x9c, the one-byte form of ST.
    let mut term = term(20, 2, "\x1bPq\u{1c820}on");
    assert!(term.take_events().is_empty() && screen(&term).ends_with("on"));
}

fn tidy(term: &mut Term) {
    while term.tidy() != Untidy::AfterOutput {}
}

#[test]
fn the_colour_that_marks_an_extra_is_a_colour_too() {
    let term = term(9, 2, "\x1b[9mx\x1b[0;38;2;0;0;0;48;2;1;2;3my\x1b[X");
    let styles: Vec<Style> = term.row(0).cells().map(|cell| cell.style).collect();
    let pen = Style {
        fg: Color::Rgb(0, 0, 0),
        bg: Color::Rgb(1, 2, 3),
        ..Style::PLAIN
    };
    assert_eq!(styles[1..], [pen, pen.blank()]);
}

#[test]
fn an_extra_that_is_in_use_outlasts_any_number_that_are_not() {
    let mut term = term(4, 2, "\x1b[9m\u{fffd}\x1b[m");
    for n in 0..20_000 {
        term.feed(&format!("\x1b[2H\x1b[58;2;{};{};0mx", n / 256, n % 256));
    }
    let cell = term.row(0).cells().next().unwrap();
    assert_eq!((cell.text, cell.style.flags), ("\u{fffd}", Flags::STRIKE));
    assert_eq!(
        term.row(1).style_at(0).underline_color,
        Color::Rgb(78, 31, 0)
    );
}

#[test]
fn the_half_of_a_wide_character_that_is_left_takes_nothing_from_the_new_text() {
    let term = term(9, 2, "\x1b[44m中\r\x1b[0;4m\u{fffd}");
    let left = term.row(0).cells().nth(1).unwrap();
    assert_eq!((left.text, left.style.bg), (" ", Color::Indexed(4)));
    assert_eq!(left.style.underline(), 0);
}

#[test]
fn compressed_history_is_read_and_wrapped_afresh_as_before() {
    let line = |n: u32| format!("\x1b[3{}m{n}\x1b[m\t中 {}\r\n", n % 8, "word ".repeat(30));
    let output: String = (0..1000).map(line).collect();
    let [mut tidied, mut untouched] = [(); 2].map(|()| term(40, 5, &output));
    assert_eq!(tidied.tidy(), Untidy::Now);
    tidy(&mut tidied);
    let lines = |term: &Term| {
        let document = term.document();
        let numbers = document.first()..document.end();
        numbers
            .map(|number| document.line(number))
            .collect::<Vec<Line>>()
    };
    assert_eq!(lines(&tidied), lines(&untouched));
    for term in [&mut tidied, &mut untouched] {
        term.resize(Size::new(200, 400));
    }
    assert!(state(&tidied) == state(&untouched));
}

#[test]
fn one_step_makes_few_scrolls_between_margins() {
    let mut term = term(80, 24, "\x1b#8\x1b[?69h\x1b[2;3s\x1b[24;2H");
    assert_eq!(term.feed_within(&"x".repeat(500), 0), 2);
    term.feed("\x1b[H\x1b[2Gy\x1b[9999b");
    assert_eq!(term.cursor(), Point { row: 1, column: 2 });
}

#[test]
fn a_full_cell_can_still_be_kept_apart_from_the_next() {
    let full = "❤\u{200d}".repeat(8);
    let term = term(9, 2, &format!("{full}\x1b[3G❤x"));
    assert_eq!(columns_of(term.row(0).text()), 4);
    assert_eq!(term.row(0).wrap(2).len(), 2);
}

#[test]
fn a_line_in_pieces_is_not_taken_for_redrawn() {
    let term = term(100, 60, &format!("{}\r\nnext\r\n", "x".repeat(5000)));
    assert_eq!(term.transcript().first_redrawn(&term.fingerprint()), None);
}

#[test]
fn text_after_a_malformed_sequence_is_no_part_of_it() {
    let mut term = term(20, 2, "\x1b[1?xone\r\n");
    // Were it part of one, a slice would not end with its first run of text.
    assert_eq!(term.feed_within("two\r\n", 0), 3);
}

#[test]
fn the_last_resume_reports_are_kept_whole_or_not_at_all() {
    let kept = |bodies: &[String]| {
        let report = |body: &String| format!("\x1b]7577;{body}\x1b\\");
        term(9, 2, &bodies.iter().map(report).collect::<String>()).take_resume_reports()
    };
    let many: Vec<String> = (0..20).map(|n| format!("a={n};b")).collect();
    assert_eq!(kept(&many), many[4..]);
    let longest = "x".repeat(8192);
    let too_long = [
        format!("{longest}x"),
        format!("{longest};"),
        "a;".repeat(20),
    ];
    assert!(kept(&too_long).is_empty());
    assert_eq!(kept(std::slice::from_ref(&longest)), [longest]);
}

fn text() -> impl Strategy<Value = String> {
    let odd = [
        "中",
        "文字",
        "😀",
        "e\u{301}",
        "\u{301}",
        "❤\u{fe0f}",
        "👩\u{200d}💻",
        "🇯🇵",
        "\u{fffd}",
        "\u{17d8}",
        "কা",
        "👍",
        "🏽",
        "☝🏽",
        "\u{200d}",
        "\u{30000}\u{100001}",
        "\r\n",
    ];
    prop_oneof![3 => "[a-z ]{1,25}", 3 => prop::sample::select(odd.to_vec()).prop_map(String::from)]
}

pub(super) fn piece() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => text(),
        2 => "[\r\n\t\x08]",
        2 => "\x1b\\[(|0|1|7|31|42|4:3|38;5;99)m",
        4 => "\x1b\\[[0-9]?(;[0-9])?[@A-MPSTXZbdr]",
        1 => "\x1b\\[(4|\\?6|\\?7|\\?1049)[hl]",
        1 => "\x1b[78DEM]|\x1b\\[\\?69(l|h\x1b\\[[1-5];[4-9]s)",
    ]
}

/// Each cell of the screen with its style, each line of history, and the cursor.
fn state(term: &Term) -> (Vec<(String, Style)>, Vec<String>, Point) {
    let plain = |text: &str| text.replace(width::NON_JOINER, "");
    let mut cells = Vec::new();
    for row in 0..term.size().rows {
        let mut line = term.row(row.into()).clone();
        line.pad(term.size().columns.into(), Style::PLAIN);
        for mut cell in line.cells() {
            cell.style.flags -= Flags::TAB;
            cells.push((plain(cell.text), cell.style));
        }
    }
    let document = term.document();
    let lines =
        (document.first()..document.end()).map(|number| plain(document.text(number).trim_end()));
    (cells, lines.collect(), term.cursor())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_makes_no_difference_where_output_is_cut(pieces in prop::collection::vec(piece(), 1..60)) {
        let mut fast = term(12, 5, &pieces.concat());
        let mut slow = term(12, 5, "");
        for c in pieces.concat().chars() {
            slow.feed(c.encode_utf8(&mut [0; 4]));
        }
        prop_assert!(!fast.take_events().contains(&Event::Failed));
        prop_assert_eq!(state(&fast), state(&slow));
        for row in 0..5 {
            prop_assert_eq!(columns_of(fast.row(row).text()), fast.row(row).width());
        }
    }

    #[test]
    fn it_makes_no_difference_when_rows_are_read_or_cells_freed(
        steps in prop::collection::vec((piece(), 0..4), 1..60),
    ) {
        let [mut left_alone, mut watched] = [(); 2].map(|()| term(12, 5, ""));
        for (piece, step) in steps {
            left_alone.feed(&piece);
            watched.feed(&piece);
            match step {
                0 => tidy(&mut watched),
                _ => drop(all(&watched)),
            }
        }
        prop_assert!(!watched.take_events().contains(&Event::Failed));
        prop_assert_eq!(state(&left_alone), state(&watched));
    }

    #[test]
    fn resizing_loses_no_text(
        pieces in prop::collection::vec(text(), 1..60),
        sizes in prop::collection::vec((1..30u16, 1..9u16), 1..6),
    ) {
        let mut term = term(12, 5, &format!("\x1b[1m{}", pieces.concat()));
        let before = (all(&term), term.position());
        for (columns, rows) in sizes.into_iter().chain([(1, 1), (12, 5)]) {
            term.resize(Size::new(columns, rows));
            prop_assert_eq!(&all(&term), &before.0);
        }
        prop_assert_eq!(term.position(), before.1);
    }

    #[test]
    fn no_output_or_size_makes_it_panic(steps in prop::collection::vec((piece(), any::<[u8; 3]>()), 1..80)) {
        let mut term = term(12, 5, "");
        for (piece, noise) in steps {
            term.feed(&piece);
            match noise {
                [0..30, columns, rows] => term.resize(Size::new(u16::from(columns % 9), u16::from(rows % 5))),
                [30..60, ..] => term.feed(&String::from_utf8_lossy(&[0x1b, noise[1], noise[2]])),
                _ => drop((term.cursor_line(), all(&term))),
            }
            prop_assert!(!term.take_events().contains(&Event::Failed));
        }
    }
}
