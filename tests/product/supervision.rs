//! What the person sees of a hold, and the keys that control it.

use alacritty_terminal::term::cell::Flags;

use crate::harness::*;

#[test]
fn a_long_line_in_a_hidden_tab_is_shown_whole_at_any_width() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02c");
    let words: Vec<String> = (0..60).map(|number| format!("w{number}x")).collect();
    for columns in [40, 300] {
        stage.window.resize(columns, 18);
        stage
            .agent
            .read_when("1", |read| read["columns"] == columns);
        stage.agent.settle("1");
        let line = format!("true {}", words.join(" "));
        let request = stage
            .agent
            .send("terminal.run", json!({"sessionId": "1", "data": line}));
        stage.window.wait_for("[Enter pending] a@outside → 1");
        // On several pages, if need be, and before the Enter.
        for word in &words {
            stage.window.wait_until(|rows| {
                let screen = rows.join("\n");
                screen.contains("[Enter pending]") && screen.contains(word)
            });
        }
        assert_eq!(stage.agent.answer(request).accepted()["exitCode"], 0);
    }
}

#[test]
fn no_panel_or_prompt_covers_a_hold_and_the_keys_go_to_it_and_send_it() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02c\x02:hold 60\r");
    stage.window.wait_for("hold 60s");
    let line = format!("true {}the-end", "long ".repeat(50));
    let request = stage
        .agent
        .send("terminal.run", json!({"sessionId": "1", "data": line}));
    stage.window.wait_for("the-end");
    for (keys, sign) in [
        ("\x02a", "Agents"),
        ("q\x02?", "Keys and commands"),
        ("q\x02:zzz", ":zzz"),
    ] {
        stage.window.send(keys);
        stage.window.wait_for(sign);
        stage.window.wait_for("the-end");
    }
    stage.window.wait_for(" 58s");
    stage.window.send("\x03\x02g\x02\r");
    assert_eq!(stage.agent.answer(request).accepted()["exitCode"], 0);
    assert_eq!(stage.window.wait_for("✓ Enter sent").1, 0);
}

#[test]
fn the_strip_leaves_the_persons_cursor_clear_and_resizes_nothing() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02cseq 100\r\x02:hold 60\r");
    stage
        .window
        .wait_until(|rows| rows[28] == "$" && rows[29].contains("hold 60s"));
    stage.agent.send(
        "terminal.run",
        json!({"sessionId": "1", "data": "true long ".repeat(20)}),
    );
    assert_eq!(stage.window.wait_for("[Enter pending]").1, 1);
    stage.window.send("clear\r");
    stage
        .window
        .wait_until(|rows| rows[1] == "$" && rows[28].contains("true long"));
    assert_eq!(stage.agent.read("2")["rows"], 28);
}

#[test]
fn an_agents_text_is_marked_until_it_is_entered() {
    let mut stage = Stage::shell("bash");
    stage.agent.write("1", "true").accepted();
    stage.window.wait_for("a@outside typed");
    let is_marked = |column: usize| {
        stage
            .window
            .cell(column, 1)
            .flags
            .contains(Flags::UNDERLINE)
    };
    until("only the text is marked", || {
        (2..6).all(is_marked) && !is_marked(0)
    });
    stage.agent.enter("1").accepted();
    until("the mark is gone", || !is_marked(2));
}

#[test]
fn no_title_imitates_the_marker_and_no_narrow_pane_hides_it() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    probe.print(&format!(
        "\x1b]2;[Enter pending] {}\x07",
        "wide ".repeat(40)
    ));
    stage.window.wait_for("wide wide");
    assert!(!stage.window.screen().contains("pending"));
    stage.window.command("split right -d -- cat");
    stage.window.command("resize left 46");
    stage.agent.read_when("1", |read| read["columns"] == 4);
    stage.hold_enter();
    assert!(stage.window.rows()[0].contains('⏎'));
}
