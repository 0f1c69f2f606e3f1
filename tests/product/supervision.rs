//! What the person sees of a hold, and the keys that control it.

use alacritty_terminal::term::cell::Flags;

use crate::harness::*;

#[test]
fn a_hold_in_a_hidden_tab_shows_with_its_line_visibly_cut_at_any_width() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02c\x02:hold 60\r");
    stage.window.wait_for("hold 60s");
    for columns in [40, 300] {
        stage.window.resize(columns, 30);
        stage
            .agent
            .read_when("1", |read| read["columns"] == columns);
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1", "quietMs": 300}))
            .ok();
        let request = stage.agent.send(
            "terminal.run",
            json!({"sessionId": "1", "data": "true long".repeat(40)}),
        );
        let parts = ["[Enter pending]", "a@", "→ 1", "true", "…", "s"];
        stage.window.wait_until(|rows| {
            parts.iter().all(|part| rows[29].contains(part))
                && (columns == 40 || rows[29].contains('⏎'))
        });
        stage.window.prefix("\x7f");
        stage.agent.answer(request).dropped("cancelled");
    }
}

#[test]
fn the_panel_has_the_whole_line_and_the_keys_go_to_a_hold_and_send_it() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02c\x02:hold 60\r");
    stage.window.wait_for("hold 60s");
    let request = stage.agent.send(
        "terminal.run",
        json!({"sessionId": "1", "data": format!("true {}the-end", "long ".repeat(50))}),
    );
    stage.window.wait_for("⏎");
    stage.window.prefix("a");
    stage.window.wait_for("the-end");
    stage.window.send("q\x02:");
    stage.window.wait_until(|rows| {
        rows[28] == ":" && (10..59).any(|seconds| rows[29].contains(&format!(" {seconds}s")))
    });
    stage.window.send("\x03\x02g\x02\r");
    assert_eq!(stage.agent.answer(request).accepted()["exitCode"], 0);
    assert_eq!(stage.window.wait_for("✓ Enter sent").1, 0);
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
