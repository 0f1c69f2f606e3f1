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

#[test]
fn a_list_of_keys_stops_when_the_program_prints_on_whatever_its_words() {
    for ask in [
        "echo \"d deletes $f, k keeps it\"",
        "printf \"$f (d)elete (k)eep \"",
    ] {
        let mut stage = Stage::shell("bash");
        let script = format!("for f in a b c; do {ask}; read -sn1 k; echo $k >> keys; done");
        stage.sandbox.write("ask", script);
        stage.agent.reply("1", "bash ask").accepted();
        let result = stage.agent.keys("1", &["k", "d", "d"]).dropped("changed");
        assert_eq!(result["keys"], 1);
        assert_eq!(stage.sandbox.read("keys"), "k\n");
    }
}

#[test]
fn no_bound_key_runs_a_line_that_an_earlier_key_of_its_list_recalled() {
    let mut stage = Stage::shell("zsh");
    let bind = "bindkey -e; bindkey '^[r' accept-line; echo ran >> runs";
    stage.agent.run("1", bind).accepted();
    stage
        .agent
        .keys("1", &["up", "alt-a"])
        .fails("TERMINAL_KEY_INVALID");
    stage.agent.settle("1");
    assert_eq!(
        stage.agent.keys("1", &["up", "alt-r"]).dropped("changed")["keys"],
        1
    );
    assert_eq!(stage.sandbox.read("runs"), "ran\n");
}

#[test]
fn a_long_command_is_on_every_page_and_a_pane_in_view_is_not_quoted() {
    let mut stage = logged_in("");
    stage.agent.reply("1", "seq -f 'old %g' 60").accepted();
    let line = format!("echo {}", "long ".repeat(20).trim_end());
    let request = stage.begin_run(&line);
    let has_line = |rows: &[String]| {
        rows.iter()
            .any(|row| row.starts_with('▌') && row.contains("echo long"))
    };
    let rows = stage.window.wait_until(has_line);
    assert!(!rows.join("\n").contains("│ old"), "{rows:#?}");
    stage.window.prefix("c");
    for page in [" 1/", " 2/"] {
        let rows = stage.window.wait_until(|rows| {
            rows.iter()
                .any(|row| row.contains(page) && row.contains("pending]"))
        });
        assert!(
            has_line(&rows) && rows.join("\n").contains("│ old"),
            "{rows:#?}"
        );
    }
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
}

#[test]
fn an_agent_is_told_when_the_person_enters_its_line() {
    let mut stage = Stage::shell("bash");
    let request = stage.begin_run("echo $((6 * 7))");
    stage.window.wait_for("[Enter pending]");
    stage.window.send("\r");
    let hint = stage.agent.answer(request).dropped("typed")["hint"].to_string();
    assert!(hint.contains("Do not send it again"), "{hint}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a job that is seen to wait")]
fn text_in_the_kernel_is_discarded_when_the_same_job_asks_something_else() {
    let mut stage = Stage::shell("bash");
    let ask = "import os, select, sys\n\
        print('Name: ', end='', flush=True)\n\
        while not os.path.exists('go'): select.select([0], [], [], 0.05)\n\
        print('<%s>' % input('\\nWipe the disk? [y/N] '))";
    stage.sandbox.write("ask.py", ask);
    stage.agent.reply("1", "python3 ask.py").accepted();
    stage.agent.write("1", "yes").accepted();
    stage.sandbox.write("go", "");
    stage.window.wait_for("was discarded");
    stage.window.send("\r");
    stage.window.wait_for("<>");
}

#[test]
fn a_line_that_a_far_fish_gives_back_is_still_the_agents() {
    let mut stage = logged_in("");
    let fish = "fish -C 'function fish_prompt; echo -n \"> \"; end'";
    stage.agent.reply("1", fish).accepted();
    stage.agent.settle("1");
    stage.agent.reply("1", "echo $?").accepted();
    let read = stage.agent.settle("1");
    assert_eq!(read["draft"], "a@outside", "{read}");
    stage.agent.keys("1", &["ctrl-c"]).accepted();
    stage.agent.read_when("1", |read| read["draft"].is_null());
    stage.agent.settle("1");
    stage.agent.reply("1", "math 6 x 7").accepted();
    stage.agent.sees("1", "42");
}

#[test]
fn the_log_does_not_get_the_rest_of_a_secret_that_is_typed_in_two_parts() {
    let mut stage = Stage::shell("bash");
    for part in ["API_TOKEN=", "hunter2hunter2"] {
        stage.agent.write("1", part).accepted();
    }
    assert_eq!(stage.logged("text"), ["API_TOKEN=", "[masked]"]);
}
