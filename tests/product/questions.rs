//! One hold answers one question, and the person sees all that it answers.

use crate::harness::*;
use crate::relays::logged_in;

const UNTIL_GO: &str = "until [ -e go ]; do sleep .05; done";

#[test]
fn a_far_job_that_tells_of_its_work_takes_no_line() {
    let mut stage = logged_in("");
    stage.window.send(&format!(
        "printf 'Build''ing... '; {UNTIL_GO}; read -p 'Deploy? [Y/n] '; echo \"<$REPLY>\"\r"
    ));
    assert_eq!(stage.agent.sees("1", "Building...")["input"], "busy");
    stage.agent.reply("1", "git status").dropped("not_reading");
    stage.sandbox.write("go", "");
    stage.agent.sees("1", "... Deploy?");
    stage.agent.reply("1", "n").accepted();
    stage.agent.sees("1", "<n>");
}

#[test]
fn the_enter_for_a_far_one_key_question_is_held_and_the_next_question_drops_it() {
    let mut stage = logged_in("");
    stage.sandbox.write(
        "ask",
        format!(
            "read -n1 -p 'Go on? '; {UNTIL_GO}; read -p 'Delete all? [Y/n] '; echo \"<$REPLY>\""
        ),
    );
    stage.agent.reply("1", "bash ask").accepted();
    let request = stage.begin_run("y");
    stage.send_hold("[Text pending]");
    stage.window.wait_for("[Enter pending]");
    stage.sandbox.write("go", "");
    assert_eq!(stage.agent.answer(request).dropped("output")["bytes"], 1);
    stage.agent.sees("1", "Delete all?");
    stage.set_hold(1);
    stage.agent.reply("1", "n").accepted();
    stage.agent.sees("1", "<n>");
}

#[test]
fn a_word_at_gits_one_key_question_goes_no_further_than_its_first_letter() {
    for mut stage in [Stage::shell("bash"), logged_in("")] {
        let ask = "git init -q r; cd r; echo old > f; git add f; echo mine > f\n\
            while read -n1 -p 'Discard this hunk [y,n,q,a,d,e,?]? ' k; echo; echo $k >> ../keys; [ $k != a ]; do :; done\n\
            git checkout -q f";
        stage.sandbox.write("ask", ask);
        stage.agent.reply("1", "bash ask").accepted();
        stage.agent.sees("1", "Discard");
        assert_eq!(
            stage.agent.reply("1", "cancel").dropped("changed")["bytes"],
            1
        );
        assert_eq!(
            stage.agent.keys("1", &["x", "a"]).dropped("changed")["keys"],
            1
        );
        assert_eq!(stage.sandbox.read("keys"), "c\nx\n");
        assert_eq!(stage.sandbox.read("r/f"), "mine\n");
    }
}

#[test]
fn a_line_that_its_pane_cannot_show_is_shown_from_the_record() {
    let mut stage = Stage::shell("zsh");
    stage.window.command("split down -d -l 23");
    stage.window.wait_for(" 2 ");
    stage.agent.settle("1");
    let line = format!(": {0}; touch x; : {0}", "a".repeat(340));
    stage.agent.write("1", &line).accepted();
    assert!(
        !stage.agent.settle("1")["text"]
            .as_str()
            .unwrap()
            .contains("touch")
    );
    stage.set_hold(60);
    stage.hold_enter();
    stage.window.wait_for("touch x;");
    assert!(stage.logged("enter")[0].contains(&line));
}

#[test]
fn the_chosen_item_of_a_hidden_menu_is_in_sight_and_not_in_the_log() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("items", "drop-database\nkeep\n");
    stage.agent.run("1", "fzf < items").accepted();
    stage.agent.sees("1", "2/2");
    stage.window.command("new-tab");
    stage.set_hold(60);
    stage.window.wait_gone("drop-database");
    stage.hold_enter();
    let (column, row) = stage.window.wait_for("drop-database");
    assert_ne!(
        stage.window.cell(column, row).bg,
        stage.window.cell(column, row - 1).bg
    );
    assert_eq!(stage.logged("enter")[1], ">");
}

#[test]
fn a_redraw_does_not_clear_the_persons_unfinished_command() {
    let mut stage = logged_in("");
    stage.window.send("touch mine \\\r");
    stage.agent.sees("1", "\n>");
    stage.window.send("\x0c");
    stage.agent.read_when("1", |read| read["text"] == ">");
    stage.agent.settle("1");
    stage
        .agent
        .reply("1", "git status")
        .dropped("line_not_empty");
    stage.window.send("\x03");
    stage.agent.sees("1", "far$");
    stage.agent.reply("1", "true").accepted();
}

#[test]
fn a_line_that_history_expansion_would_change_is_refused() {
    for mut stage in [Stage::shell("bash"), Stage::shell("zsh"), logged_in("")] {
        let refused = stage
            .agent
            .reply("1", "echo All tests pass!!")
            .dropped("would_expand");
        assert!(
            refused["bytes"] == 0 && refused["hint"].as_str().unwrap().contains("single quotes")
        );
        assert_eq!(
            stage.agent.reply("1", "echo 'pass!!'").accepted()["output"],
            "pass!!"
        );
        stage.agent.reply("1", "python3 -q").accepted();
        assert_eq!(
            stage.agent.reply("1", "print(\"a!!b\")").accepted()["output"],
            "a!!b"
        );
        stage.agent.reply("1", "exit()").accepted();
        stage.agent.write("1", "echo !").accepted();
        stage.agent.write("1", "!").dropped("would_expand");
    }
}

#[test]
fn a_far_request_for_a_passphrase_is_one_whatever_its_path() {
    let mut stage = logged_in("");
    stage.sandbox.write(
        "ask",
        "read -sp \"Enter passphrase for key '/home/tony/nas_key': \"",
    );
    assert_eq!(
        stage.agent.reply("1", "bash ask").accepted()["read"]["input"],
        "secret"
    );
}

#[test]
fn going_to_a_hold_under_a_popup_gives_its_pane_the_keys() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    stage.window.command("popup");
    stage.window.wait_for("┃$");
    let request = stage.hold_enter();
    stage.window.prefix("gx");
    stage.agent.answer(request).dropped("typed");
    probe.receives("x");
    stage.window.wait_gone("┃$");
    stage.window.prefix("o");
    stage.window.wait_for("┃$");
}
