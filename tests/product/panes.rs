//! Tabs and panes, by tmux's keys and by the mouse.

use crate::harness::*;

/// Each terminal's id and size, with a star on the focused one.
#[track_caller]
fn expect(stage: &mut Stage, expected: &str) {
    let describe = |s: &Value| {
        format!(
            "{}:{}x{}{}",
            s["id"].as_str().unwrap(),
            s["columns"],
            s["rows"],
            if s["focused"] == true { "*" } else { "" }
        )
    };
    eventually(|| {
        let found = stage
            .agent
            .sessions()
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(" ");
        if found == expected {
            Ok(())
        } else {
            Err(format!("{found}, not {expected}"))
        }
    });
}

#[test]
fn tmuxs_keys_arrange_panes() {
    let mut stage = Stage::shell("bash");
    for (keys, expected) in [
        ("", "1:100x28*"),
        ("\x02%", "1:50x28 2:49x28*"),
        ("\x02\"", "1:50x28 2:49x14 3:49x13*"),
        ("\x02\x1b[A", "1:50x28 2:49x14* 3:49x13"),
        ("\x02\x1b[D", "1:50x28* 2:49x14 3:49x13"),
        ("\x02\x1b[1;5C\x1b[1;5C", "1:52x28* 2:47x14 3:47x13"),
        ("\x02;\x02z", "1:52x28 2:100x28* 3:47x13"),
        ("\x02o", "1:52x28 2:47x14 3:47x13*"),
        ("\x02}", "1:47x13 2:47x14 3:52x28*"),
        ("\x02 \x02 ", "1:100x9 2:100x8 3:100x9*"),
        ("\x02q2", "1:100x9 2:100x8* 3:100x9"),
        ("\x02!", "1:100x9 2:100x28* 3:100x18"),
        ("\x02l\x02xn\x02xy", "1:100x28* 2:100x28"),
        ("\x02c\x02p", "1:100x28 2:100x28* 4:100x28"),
        ("\x02&y\x02wj\r", "1:100x28 4:100x28*"),
    ] {
        stage.window.send(keys);
        expect(&mut stage, expected);
    }
}

#[test]
fn the_mouse_focuses_drags_borders_and_clicks_tabs() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02%\x02c\x02,logs\r");
    stage.window.wait_for("2:logs");
    let tab = stage.window.wait_for("1:bash");
    stage.window.drag(tab, tab);
    stage.window.wait_for("│");
    stage.window.drag((50, 9), (30, 9));
    stage.window.drag((5, 5), (5, 5));
    expect(&mut stage, "1:30x28* 2:69x28 3:100x28");
}

#[test]
fn moving_one_border_leaves_the_others() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02%\x02%\x02q1\x02:resize left 20\r");
    expect(&mut stage, "1:30x28* 2:44x28 3:24x28");
}

#[test]
fn titles_follow_the_program_and_new_panes_open_in_its_folder() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("shop/f", "");
    stage
        .window
        .send("cd shop; printf '\\e]2;my; title\\a'; cat\r");
    stage.window.wait_for("1 cat  my; title  ~/shop");
    stage.window.prefix("x");
    stage.window.wait_for("close pane 1 and kill cat?");
    stage.window.send("n\x02%");
    stage.window.wait_for("2 bash  ~/shop");
    assert_eq!(
        stage.agent.sessions()[1]["cwd"],
        json!(stage.sandbox.path("shop"))
    );
}

#[test]
fn hints_help_completion_and_history_lead_the_way() {
    let stage = Stage::shell("bash");
    stage.window.prefix("");
    stage.window.wait_for("? all keys");
    stage.window.send("?");
    stage.window.wait_for("new-tab: Open a tab");
    stage.window.send("Gq\x02:re\t");
    stage.window.wait_for(
        "resize  rename-tab  rename-pane  rename-workspace  reload  restart  resume  revoke",
    );
    stage.window.send("\x15spl\tr\t\r");
    stage.window.wait_for(" 2 bash");
    stage.window.prefix(":\x1b[A\r");
    stage.window.wait_for(" 3 bash");
    stage.window.command("zom");
    stage.window.wait_for("did you mean `zoom`?");
}

#[test]
fn a_hidden_tab_shows_that_it_rang_or_finished_and_notifications_reach_the_window() {
    let stage = Stage::shell("bash");
    let gate = "until [ -e go ]; do sleep 0.02; done";
    stage.window.send(&format!("{gate}\r"));
    stage.window.command(&format!(
        "new-tab -d -- sh -c \"{gate}; printf '\\033]777;notify;agent;needs you\\007'; exec cat\""
    ));
    stage.window.prefix("c");
    stage.window.wait_for("3:bash");
    stage.sandbox.write("go", "");
    stage.window.wait_for("1:bash ✓  2:cat !");
    assert!(
        stage
            .window
            .raw()
            .contains("\x1b]9;terminal 2: agent: needs you\x1b\\")
    );
    stage.window.prefix("2");
    stage.window.wait_for("1:bash ✓  2:cat  3:");
}
