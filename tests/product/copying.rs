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
    stage.window.wait_for("scroll 60/");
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

/// A window that shows `text` from its first row on, above the prompt.
fn stage_showing(text: &str) -> Stage {
    let stage = stage_after(&format!("clear; printf '{text}\\n'; echo $((6 * 7))."));
    stage.window.wait_for("42.");
    stage
}

/// Each case starts at the top left of the view. Neighbours must copy different text.
#[track_caller]
fn each_copies(stage: &Stage, cases: &[(&str, &str)]) {
    for (keys, expected) in cases {
        stage.window.prefix(&format!("[H{keys}"));
        copied(stage, expected);
    }
}

#[test]
fn vi_motions_take_counts_and_step_by_whole_graphemes() {
    let stage = stage_showing(r"f(a, [中,文]) x,y z,w end\n{ one\n  (two) }");
    each_copies(
        &stage,
        &[
            ("v3ly", "f(a,"),
            ("vf文y", "f(a, [中,文"),
            ("v2t,y", "f(a, [中"),
            ("vt,;;y", "f(a, [中,文]) x"),
            ("v3f,,y", "f(a, [中,"),
            ("v9f,y", "f"),
            ("$vF,y", ",w end"),
            ("$vT,;y", "y z,w end"),
            ("v2Ey", "f(a, [中,文])"),
            ("$v3By", "x,y z,w end"),
            ("2WvWy", "x,y z"),
            ("$Wy", "end"),
            ("v%y", "f(a, [中,文])"),
            ("f]v%y", "[中,文]"),
            ("jv%y", "{ one\n  (two) }"),
            ("fxvlloBy", "[中,文]) x,y"),
            ("2HV10l0y", "{ one"),
        ],
    );
}

#[test]
fn a_character_is_found_on_a_later_row_of_a_wrapped_line_but_not_on_the_next_line() {
    let long: String = format!("a{}!", "文".repeat(150));
    let stage = stage_showing(&format!(r"{long}\n?"));
    each_copies(&stage, &[("vf!y", &long), ("vf?y", "a")]);
}

#[test]
fn motions_cross_a_line_too_long_to_be_kept_in_one_piece() {
    let stage = stage_after(r"clear; printf '<%05000d> z\n' 0");
    stage.window.wait_for("> z");
    let zeros: String = "0".repeat(5000);
    for (keys, expected) in [
        ("vEy", format!("<{zeros}>")),
        ("l4999lv4999hy", zeros.clone()),
        ("fzvBy", format!("<{zeros}> z")),
    ] {
        stage.window.prefix(&format!("[k0{keys}"));
        copied(&stage, &expected);
    }
}

#[test]
fn a_rectangle_takes_whole_graphemes_from_each_row() {
    let stage = stage_showing(r"abcdef\n中文字\n\nuvwxyz12\n0123");
    each_copies(
        &stage,
        &[
            ("l\x163jly", "bc\n中文\n\nvw"),
            ("2lv3jl\x16y", "cd\n文\n\nwx"),
            ("2l\x164j$y", "cdef\n文字\n\nwxyz12\n23"),
            ("4l\x16\x16jy", "ef\n中文字"),
        ],
    );
    stage.window.prefix("[Hl\x163jl");
    let plain = stage.window.cell(0, 1).flags;
    until("only the rectangle is marked", || {
        let marked = |column: usize| stage.window.cell(column, 4).flags != plain;
        [0, 1, 2, 3].map(marked) == [false, true, true, false]
    });
}

#[test]
fn a_rectangle_follows_the_rows_of_a_wrapped_line() {
    let stage = stage_showing(&"x".repeat(300));
    each_copies(&stage, &[("\x16jly", "xx\nxx")]);
}

#[test]
fn matches_are_counted_and_the_one_at_the_cursor_is_copied() {
    let stage = stage_after("clear; seq -f 'id-%g x' 3000");
    stage.window.prefix("[?^id-[0-9]*00\\b\r");
    stage.window.wait_for("match 30 of 30");
    stage.window.send("3n");
    stage.window.wait_for("match 27 of 30");
    stage.window.send("j");
    stage.window.wait_for("30 matches");
    stage.window.send("3000001Ny");
    copied(&stage, "id-2800");
    stage.window.prefix("[k$#");
    stage.window.wait_for("match 2999 of 3000");
}

#[test]
fn a_count_beyond_the_history_stops_at_its_end() {
    let stage = stage_after("seq 3000");
    stage.window.prefix("[12");
    stage.window.wait_for(", 12");
    stage.window.send("99999999999999999999999kjV2999jy");
    let lines: Vec<String> = (1..=3000).map(|number: u32| number.to_string()).collect();
    copied(&stage, &lines.join("\n"));
}

#[test]
fn quick_select_copies_the_target_whose_label_is_typed() {
    let url: String = format!("https://example.org/{}", "x".repeat(150));
    let stage = stage_showing(&format!(
        r"中文 src/main.rs:3 at 5e2e710\n({url}). \033[8mhidden/path\033[m"
    ));
    let (column, row) = stage.window.wait_for("https");
    stage.window.prefix("f");
    stage.window.wait_for("(attps");
    stage.window.wait_for("drc/main.rs:3 at se2e710");
    let flags = |column: usize| stage.window.cell(column, row).flags;
    assert_ne!(flags(column), flags(column + 1));
    assert_ne!(flags(column + 1), flags(column - 1));
    stage.window.send("za");
    copied(&stage, &url);
    stage.window.prefix("fd");
    copied(&stage, "src/main.rs");
    stage.window.prefix("fs");
    copied(&stage, "5e2e710");
    stage.window.prefix("fqecho $((7 * 7))\r");
    stage.window.wait_for("49");
}

#[test]
fn quick_select_has_longer_labels_for_many_targets_and_says_when_there_is_none() {
    let mut stage = stage_showing("words");
    stage.window.prefix("f");
    stage.window.wait_for("no URL, path or hash");
    stage.agent.run("1", "clear; echo ./{10..39}x").accepted();
    stage.window.prefix("f");
    stage.window.wait_for("yk10x");
    stage.window.wait_for("a/39x");
    stage.window.send("y");
    stage.window.wait_for("k/10x");
    stage.window.send("k");
    copied(&stage, "./10x");
}

#[test]
fn labels_leave_a_hold_in_sight() {
    let mut stage = stage_showing("src/main.rs");
    stage.window.prefix("f");
    stage.window.wait_for("arc/main.rs");
    let run = json!({"sessionId": "1", "data": "echo held/line"});
    let request = stage.agent.send("terminal.run", run);
    stage.window.wait_for("[Enter pending]");
    stage.window.wait_for("echo held/line");
    stage.agent.answer(request).accepted();
    stage.window.send("a");
    copied(&stage, "src/main.rs");
}

#[test]
fn a_slash_filters_the_help() {
    let stage = Stage::shell("bash");
    stage.window.prefix("?/RECT q");
    stage.window.wait_for("filter: RECT q");
    stage.window.wait_for("Nothing matches");
    stage.window.send("\x7f\r");
    stage.window.wait_for("Select a rectangle");
    stage.window.wait_gone("After the prefix");
    stage.window.send("\x03");
    stage.window.wait_for("After the prefix");
    stage.window.send("q");
    stage.window.wait_gone("Keys and commands");
}
