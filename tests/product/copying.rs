//! History: scrolling, searching, selecting and copying.

use crate::harness::*;

fn stage_after(command: &str) -> Stage {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", command).accepted();
    stage
}

#[track_caller]
fn copied(stage: &Stage, expected: &str) {
    eventually(|| {
        Ok(stage.window.clipboard()).and_then(|text| {
            if text == expected {
                Ok(())
            } else {
                Err(format!("copied {text:?}"))
            }
        })
    });
}

#[test]
fn search_finds_and_marks_as_it_is_typed_and_copies_go_to_both_clipboards() {
    let stage = stage_after("seq -f 'line %g.' 5000");
    stage.window.prefix("[?^LINE");
    stage.window.wait_for("no match");
    stage.window.send("\x15^line 12[0-9]\\.");
    let (column, row) = stage.window.wait_for("line 129.");
    until("the match is marked", || {
        stage.window.cell(column, row).fg != stage.window.cell(column, row + 1).fg
    });
    stage.window.send("\rnvj$y");
    copied(&stage, "line 128.\nline 129.");
    stage.window.prefix("]");
    stage.window.wait_for("$ line 128.");
}

#[test]
fn prompts_can_be_jumped_between_and_the_last_output_copied() {
    let mut stage = stage_after("seq 100");
    stage.agent.run("1", "echo one; echo two").accepted();
    stage.window.prefix("y");
    copied(&stage, "one\ntwo");
    stage.window.prefix("[[[Vy");
    copied(&stage, "$ seq 100");
}

#[test]
fn the_mouse_selects_by_drag_word_and_line_with_rows_joined_and_graphemes_whole() {
    let long = format!("start {} end", "x".repeat(120));
    let stage = stage_after(&format!(
        "clear; echo 'a 中👩\u{200d}💻 src/main.rs b'; echo {long}"
    ));
    stage.window.wait_until(|rows| rows[2].starts_with("start"));
    stage.window.drag((3, 1), (4, 1));
    copied(&stage, "中👩\u{200d}💻");
    (0..2).for_each(|_| stage.window.drag((12, 1), (12, 1)));
    copied(&stage, "src/main.rs");
    stage.window.send(&"\x1b[<0;3;4M\x1b[<0;3;4m".repeat(3));
    copied(&stage, &long);
}

#[test]
fn an_agents_input_leaves_the_scrolled_view_and_its_selection_alone() {
    let mut stage = stage_after("seq -f 'line %g.' 200");
    stage.window.send(&"\x1b[<64;5;5M".repeat(20));
    stage.window.wait_for("copy 60/");
    let before = stage.window.wait_for("line 120.");
    stage.window.drag(before, (3, before.1));
    copied(&stage, "line");
    stage.window.wait_for("4 characters kept for ^B ]");
    let request = stage
        .agent
        .send("terminal.run", json!({"sessionId": "1", "data": "seq 50"}));
    stage.window.wait_for("[Enter pending]");
    assert_eq!(stage.agent.answer(request).accepted()["exitCode"], 0);
    stage.window.wait_gone("[Enter pending]");
    assert_eq!(stage.window.wait_for("line 120."), before);
    assert_ne!(
        stage.window.cell(0, before.1).flags,
        stage.window.cell(5, before.1).flags
    );
    stage.window.send(&"\x1b[<65;5;5M".repeat(20));
    stage.window.wait_gone("line 200.");
    stage.window.wait_for("49");
}

#[test]
fn a_copy_has_the_tabs_that_were_printed() {
    let stage = stage_after(r"clear; printf 'all:\n\tcc\tx\n'");
    stage.window.wait_for("cc      x");
    stage.window.prefix("[kVky");
    copied(&stage, "all:\n\tcc\tx");
}
