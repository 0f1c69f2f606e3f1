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

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn keys_that_turn_pages_are_not_in_the_way_of_a_run() {
    for pager in ["more long", "less long", "less -X long"] {
        let mut stage = asking(pager, "line 20");
        stage.agent.keys("1", &["space", "space"]).accepted();
        stage.agent.sees("1", "line 70");
        assert_has(
            &stage.agent.reply("1", "q").accepted(),
            json!({"oneKey": true, "ended": "prompt"}),
        );
        assert_eq!(stage.agent.read("1")["draft"], Value::Null);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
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
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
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

#[test]
fn a_run_of_one_key_is_an_answer_and_waits_for_what_follows() {
    for flags in ["-n1", "-sn1"] {
        let script = format!("read {flags} -p 'Go on? ' a; echo; echo \"<$a>\"; exit 7");
        let mut stage = asking(&script, "Go on?");
        let result = stage.agent.reply("1", "n").accepted();
        assert_has(
            &result,
            json!({"oneKey": true, "ended": "prompt", "exitCode": 7}),
        );
        assert!(
            result["output"].as_str().unwrap().contains("<n>"),
            "{result}"
        );
        assert_eq!(stage.logged("enter"), ["bash script"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn each_of_several_one_key_questions_gets_its_own_key_and_no_enter() {
    let script = "for q in 'Go on' 'Go on' Sure; do read -n1 -p \"$q? \" a; echo; all+=$a; done; echo \"<$all>\"";
    let mut stage = asking(script, "Go on?");
    for key in ["a", "b"] {
        assert_has(
            &stage.agent.reply("1", key).accepted(),
            json!({"oneKey": true, "ended": "input"}),
        );
    }
    let result = stage.agent.reply("1", "c").accepted();
    assert!(
        result["output"].as_str().unwrap().contains("<abc>"),
        "{result}"
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn an_owners_run_of_one_key_is_an_answer_too() {
    let mut stage = Stage::shell("bash");
    let script =
        "read -n1 -p 'Go on? ' a; echo; read -n1 -p 'Sure? ' b; echo; read -p \"<$a$b> Name: \"";
    let id = stage
        .agent
        .start(json!({"command": ["bash", "-c", script]}));
    stage.agent.sees(&id, "Go on?");
    for key in ["y", "n"] {
        assert_eq!(stage.agent.run(&id, key).accepted()["oneKey"], true);
    }
    stage.agent.sees(&id, "<yn> Name:");
}

#[test]
fn one_key_that_is_echoed_gets_its_enter_and_one_that_is_ignored_is_no_answer() {
    let (mut stage, mut probe) = Stage::probe("raw repeat", 1);
    let read = stage.agent.read_id("1");
    let params = json!({"sessionId": "1", "data": "n", "readId": read, "timeoutMs": 0});
    let result = stage.agent.call("terminal.run", params).accepted();
    assert_eq!(result["oneKey"], Value::Null);
    probe.receives("n\r");

    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage.agent.reply("1", "n").dropped("not_echoed");
    probe.received_only("n", &stage.window);
}
