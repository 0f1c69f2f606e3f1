//! What programs and the window see of each other through keyward.

use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{Color, Rgb};

use crate::harness::*;

#[test]
fn vim_and_its_text_survive_a_split_a_detach_and_a_new_size() {
    let stage = Stage::shell("bash");
    stage.window.send("vim -u NONE -N f\r");
    stage.window.wait_for("\"f\"");
    stage.window.send("ihéllo 中文\x1b");
    stage
        .window
        .wait_until(|rows| rows[1] == "héllo 中文" && !rows[28].contains("INSERT"));
    stage.window.send("\x02%\x02o\x02d");
    assert_eq!(stage.window.exit_code(), Some(0));
    stage.window.wait_restored();
    let window = Window::open(stage.sandbox.command(&[]), 70, 20);
    window.wait_until(|rows| {
        rows[1].starts_with("héllo 中文") && rows[17].starts_with('~') && rows[17].contains('│')
    });
    window.send("A!\x0f:wq\r");
    until("the file is saved", || {
        stage.sandbox.read("f") == "héllo 中文!\n"
    });
}

#[test]
fn queries_get_the_windows_colours_in_order_attached_or_not() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    for _ in 0..2 {
        probe.print("\x1b]10;?\x07\x1b]11;?\x1b\\\x1b[6n\x1b[c");
        probe.receives("\x1b]10;rgb:1212/3434/5656\x07\x1b]11;rgb:1212/3434/5656\x1b\\\x1b[1;8R\x1b[?62;22;52c");
        stage.window.prefix("d");
        stage.window.wait_restored();
    }
}

#[test]
fn each_program_gets_keys_and_the_mouse_as_it_asked() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    for (number, (setup, typed, expected)) in [
        ("", "\x1b[13;2u\x1b[13;2:3u\x1b[99;5u\x1b]x", "\r\x03\x1b]x"),
        ("", "\x1b", "\x1b"),
        ("\x1b[>4;2m", "\x1b[13;2u", "\x1b[27;2;13~"),
        (
            "\x1b[>4m\x1b[>1u",
            "\x1b[13;2u\x1b[13;2:3u\x1b[98;5u\x1b[98;5u",
            "\x1b[13;2u\x1b[98;5u",
        ),
        ("\x1b[=3u", "\x1b[97u\x1b[97;1:3u", "a\x1b[97;1:3u"),
        ("\x1b[=0u", "\x1b[46:62;4u\x1b[1089::99;5u", "\x1b>\x03"),
        (
            "",
            "\x1b[1089;5u\x1b[27;5;1089~\x1b[27;5;1042~\x1b[968;5u",
            "\x03\x03\x04\x03",
        ),
        (
            "",
            "\x1b\x1b[A\x1b[57376u\x1b[57388u",
            "\x1b[1;3A\x1b[1;2P\x1b[1;5P",
        ),
        (
            "\x1b=",
            "\x1b[57414u\x1b[57413u\x1bOM\x1bOq",
            "\r+\x1bOM\x1bOq",
        ),
        ("\x1b[<u\x1b[?1h", "\x1b[A", "\x1bOA"),
        ("\x1b[?1049h", "\x1b[<65;3;3M", "\x1bOB\x1bOB\x1bOB"),
        (
            "\x1b[?1000h",
            "\x1b[<0;3;3M\x1b[<32;4;3M\x1b[<0;4;3m",
            "\x1b[M #\"\x1b[M#$\"",
        ),
        (
            "\x1b[?2004h",
            "\x1b[200~a\x1b[20\x1b1~b\x1b[201~",
            "\x1b[200~a[201~b\x1b[201~",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        probe.print(&format!("{setup}<{number}>"));
        stage.window.wait_for(&format!("<{number}>"));
        stage.window.send(typed);
        probe.receives(expected);
    }
}

#[test]
fn neither_the_window_nor_a_read_sees_inside_an_update_and_an_open_one_times_out() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    probe.print("\x1b[?2026h\x1b[2J\x1b[Hhalf\x1b[6n");
    probe.receives("\x1b[1;5R");
    let request = stage.agent.send("terminal.read", json!({"sessionId": "1"}));
    probe.print("\rwhole\x1b[?2026l");
    assert_eq!(stage.agent.answer(request).ok()["text"], "whole");
    stage.window.wait_for("whole");
    assert!(!stage.window.raw().contains("half"));
    probe.print("\x1b[?2026h\rnever closed");
    assert_eq!(stage.agent.read("1")["text"], "never closed");
    stage.window.wait_for("never closed");
}

#[test]
fn no_cluster_moves_a_border_and_no_size_loses_text() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage
        .window
        .command("split right -d -- sh -c 'yes next | head -20; cat'");
    stage.window.wait_for("│next");
    let clusters = [
        "❤\u{fe0f}",
        "👨\u{200d}👩\u{200d}👧",
        "🇯🇵",
        "中文",
        "e\u{301}",
        "👍🏽",
    ];
    let text: String = clusters
        .iter()
        .map(|cluster| format!("\r\n{}{cluster}{cluster}", "x".repeat(47)))
        .collect();
    probe.print(&format!("{text}\r\nend"));
    stage.window.wait_for("end");
    let before = stage.agent.read("1")["text"].clone();
    for (columns, rows, border) in [
        (100, 30, 50),
        (98, 30, 49),
        (5, 4, 0),
        (1, 1, 0),
        (100, 30, 50),
    ] {
        stage.window.resize(columns, rows);
        stage.agent.read_when("1", |read| {
            read["rows"] == rows.max(3) - 2 && (border == 0 || read["columns"] == border)
        });
        let is_straight = |row: usize| {
            stage.window.cell(border, row).c == '│' && stage.window.cell(border + 1, row).c == 'n'
        };
        until(&stage.window.screen(), || {
            border == 0 || (1..20).all(is_straight)
        });
    }
    assert_eq!(stage.agent.read("1")["text"], before);
}

#[test]
fn styles_and_links_reach_the_window_and_colours_are_reduced_where_need_be() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    stage.window.command("split right -d -- cat");
    stage.window.wait_for("│");
    let link = format!(
        "\x1b]8;;https://example.com\x07{}\x1b]8;;\x07",
        "L".repeat(60)
    );
    probe.print(&format!(
        "\r\x1b[9;4:3;38;2;255;0;0mS\x1b[m\x1b[44m\x1b[K\x1b[m\r\n{link}{}end",
        "\r\n".repeat(40)
    ));
    stage.window.wait_for("end");
    stage.window.prefix("[g");
    stage.window.wait_for("LLL");
    let uri = |column: usize, row: usize| {
        stage
            .window
            .cell(column, row)
            .hyperlink()
            .map(|link| link.uri().to_owned())
    };
    until("both rows have the link", || {
        uri(49, 2).is_some() && uri(9, 3).as_deref() == Some("https://example.com")
    });
    assert_eq!((uri(50, 2), uri(10, 3)), (None, None));
    let cell = stage.window.cell(0, 1);
    assert!(
        cell.flags.contains(Flags::STRIKEOUT | Flags::UNDERCURL)
            && cell.fg == Color::Spec(Rgb { r: 255, g: 0, b: 0 })
    );
    assert_ne!(stage.window.cell(49, 1).bg, stage.window.cell(51, 1).bg);
    let mut command = stage.sandbox.command(&["attach"]);
    command.env_remove("COLORTERM");
    let older = Window::open(command, 100, 30);
    older.wait_for("end");
    older.prefix("[g");
    older.wait_for("LLL");
    assert_eq!(older.cell(0, 1).fg, Color::Indexed(196));
}

#[test]
fn a_large_copy_reaches_the_window_and_a_query_learns_nothing() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    probe.print("\x1b]52;c;");
    (0..100).for_each(|_| probe.print(&"YWJj".repeat(340)));
    probe.print("\x07\x1b]52;c;?\x07");
    until("the copy arrives", || {
        stage.window.clipboard() == "abc".repeat(34_000)
    });
    probe.received_only("\x1b]52;c;\x07", &stage.window);
}

#[test]
fn the_next_prompt_resets_what_a_killed_vim_left_on() {
    let mut stage = Stage::shell("bash");
    stage
        .window
        .send("vim -u NONE -N -c 'set mouse=a ttymouse=sgr' -c 'redraw' -c 'call system(\"kill -9 \" . getpid())'\r");
    stage.window.wait_until(|rows| rows[2] == "$");
    stage.agent.read_when("1", |read| {
        read["alternateScreen"] == false && read["input"] == "paste"
    });
    stage.window.drag((4, 9), (4, 9));
    stage.window.send("typed");
    stage.window.wait_for("$ typed");
}

#[test]
fn reads_take_lines_since_and_a_limit() {
    let mut stage = Stage::shell("bash");
    let since = stage.agent.read_id("1");
    stage
        .agent
        .run(
            "1",
            "printf '\\e[2J\\e[1;5r'; seq 100; printf '\\e[r\\e[6H'",
        )
        .accepted();
    let mut read = |mut params: Value| {
        params["sessionId"] = "1".into();
        stage.agent.call("terminal.read", params)
    };
    assert_eq!(read(json!({"lines": 4})).ok()["text"], "99\n100\n\n$");
    assert!(
        read(json!({"since": since})).ok()["text"]
            .as_str()
            .unwrap()
            .contains("1\n2\n3\n4\n5\n6\n")
    );
    let cut = read(json!({"lines": 100, "maxBytes": 6})).ok();
    assert_eq!(
        (&cut["text"], &cut["truncated"]),
        (&json!("100\n\n$"), &json!(true))
    );
    read(json!({"lines": 1, "since": since})).fails("INVALID_REQUEST");
}

#[test]
fn widening_under_a_wrapped_command_line_keeps_the_output_above() {
    let mut stage = Stage::shell("bash");
    stage.window.resize(40, 30);
    stage.agent.read_when("1", |read| read["columns"] == 40);
    stage
        .agent
        .call("terminal.wait", json!({"sessionId": "1", "quietMs": 200}))
        .ok();
    stage.agent.run("1", "seq 3").accepted();
    let line = "x".repeat(135);
    stage.agent.write("1", &line).accepted();
    stage.window.resize(160, 30);
    stage
        .window
        .wait_until(|rows| rows[1..7] == ["$ seq 3", "1", "2", "3", &format!("$ {line}"), ""]);
}

/// Resizes the window, and waits until the shell has redrawn and taken one more key.
fn resize_and_type(stage: &mut Stage, columns: u16, key: &str) {
    // A redraw for the old width that crossed the resize would be the shell's fault.
    let quiet = json!({"sessionId": "1", "quietMs": 300});
    stage.agent.call("terminal.wait", quiet.clone()).ok();
    stage.window.resize(columns, 30);
    stage
        .agent
        .read_when("1", |read| read["columns"] == columns);
    stage.agent.call("terminal.wait", quiet).ok();
    stage.window.send(key);
    stage.window.wait_for(key);
}

#[test]
fn a_resize_leaves_one_copy_of_the_prompt_and_of_what_is_typed() {
    for (shell, two_line_prompt) in [
        (
            "bash",
            r#"PS1='TOP$(printf "%$((COLUMNS-3))s" | tr " " -)\n> '"#,
        ),
        (
            "zsh",
            r"setopt promptsubst; PS1=$'TOP${(l:COLUMNS-3::-:)}\n> '",
        ),
        (
            "fish",
            r"function fish_prompt; echo TOP(string repeat -n (math $COLUMNS - 3) -- -); echo '> '; end",
        ),
    ] {
        let mut stage = Stage::shell(shell);
        stage
            .window
            .send(&format!("{two_line_prompt}; clear; seq -f out%g 3\r"));
        stage.window.wait_for("TOP---");
        stage.window.send(&format!("echo {}", "x".repeat(130)));
        stage
            .window
            .wait_until(|rows| rows.concat().matches('x').count() == 130);
        for (columns, key) in [(49, "J"), (100, "K"), (31, "L"), (160, "M")] {
            resize_and_type(&mut stage, columns, key);
            stage.window.wait_until(|rows| {
                let shown = rows[1..29].concat();
                ["out1out2out3TOP", "TOP", "> ", "x"].map(|text| shown.matches(text).count())
                    == [1, 1, 1, 130]
            });
        }
    }
}

#[test]
fn zsh_edits_a_line_with_spacing_vowel_signs_in_place() {
    let stage = Stage::shell("zsh");
    stage.window.send("echo কালা\x01: ");
    stage
        .window
        .wait_until(|rows| rows[1].starts_with("$ : echo "));
}

/// Only glibc is told to give freed pages back.
#[cfg(target_env = "gnu")]
#[test]
fn a_pane_at_rest_takes_less_memory_than_its_text_and_is_still_read() {
    let sandbox = Sandbox::new();
    sandbox.config("history_lines = 100000\n");
    let mut stage = Stage::shell_in(sandbox, "bash");
    let before = stage.sandbox.server_kilobytes();
    // Some 20 MB.
    stage
        .window
        .send("seq -f '%0200g' 100000; echo $((6 * 7))done\r");
    stage.window.wait_for("42done");
    until("history is compressed", || {
        stage.sandbox.server_kilobytes() < before + 8_000
    });
    let params = json!({"sessionId": "1", "grep": "^0+777$"});
    let found = stage.agent.call("terminal.read", params).ok();
    assert!(
        found["text"]
            .as_str()
            .unwrap()
            .contains(&format!("{:0200}", 777))
    );
}
