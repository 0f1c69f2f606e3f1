//! Programs that act on one key, and what is left on the line after it.

use crate::harness::*;

/// Has the agent start `script` in bash, and waits until it shows `question`.
fn asking(script: &str, question: &str) -> Stage {
    let mut stage = Stage::shell("bash");
    let lines: String = (1..=300).map(|number| format!("line {number}\n")).collect();
    stage.sandbox.write("long", lines);
    stage.sandbox.write("script", script);
    stage.agent.run("1", "bash script").accepted();
    stage.agent.sees("1", question);
    stage
}

#[track_caller]
fn line_is_empty(stage: &mut Stage) {
    stage.agent.read_when("1", |read| read["draft"].is_null());
}

#[test]
fn a_key_that_turns_a_page_leaves_nothing_on_the_line() {
    for pager in ["more long", "less long", "less -X long"] {
        let mut stage = asking(pager, "line 20");
        stage.agent.keys("1", &["space", "space"]).accepted();
        stage.agent.sees("1", "line 70");
        line_is_empty(&mut stage);
    }
}

#[test]
fn a_run_answers_the_question_that_follows_a_one_key_question() {
    for between in ["echo", "true"] {
        let script =
            format!("read -n1 -p 'Go on? ' a; {between}; read -p 'Name: ' b; echo \"<$a$b>\"");
        let mut stage = asking(&script, "Go on?");
        stage.agent.keys("1", &["y"]).accepted();
        stage.agent.sees("1", "Name:");
        let result = stage.agent.reply("1", "es").accepted();
        assert!(
            result["output"].as_str().unwrap().contains("<yes>"),
            "{result}"
        );
    }
}

#[test]
fn a_key_that_a_line_editor_may_have_kept_is_still_on_the_line() {
    for output in [
        "x",
        "x\r\nnoise\r\n",
        "\r\x1b[Knoise\r\n",
        "\r\x1b[Knoise\r\n? Name x",
    ] {
        let (mut stage, mut probe) = Stage::probe("raw", 1);
        stage.agent.keys("1", &["x"]).accepted();
        probe.receives("x");
        probe.print(output);
        assert_eq!(stage.agent.settle("1")["draft"], "a@outside", "{output:?}");
        stage.agent.reply("1", "ls").dropped("line_not_empty");
    }
}
