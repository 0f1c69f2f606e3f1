//! The guard behind a real ssh, where only the screen can be seen.

use crate::accidents::{ASK, y_is_held};
use crate::harness::*;

/// A local bash that is logged in to a far one, and runs `then` when the connection ends.
fn logged_in(then: &str) -> Stage {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("f", "");
    stage.sandbox.write("far", "PS1='far$ '");
    let ssh = ssh_command(&stage.sandbox, "bash --rcfile far");
    stage.sandbox.write("script", format!("{ssh}; {then}"));
    stage.agent.run("1", "source ./script").accepted();
    assert_eq!(stage.agent.sees("1", "far$")["input"], "keys");
    stage
}

#[test]
fn a_command_takes_one_call_and_one_hold() {
    let mut stage = logged_in("");
    let result = stage.runs_in_one_hold("echo $((6 * 7))");
    assert!(
        result["output"] == "42" && result["exitCode"].is_null(),
        "{result}"
    );
}

#[test]
fn a_running_command_is_busy_and_a_run_ends_at_its_question() {
    let mut stage = logged_in("");
    let line = "touch began; until [ -e go ]; do sleep .05; done; read -p 'Delete? ' a";
    let read = stage.agent.read_id("1");
    let request = stage.agent.send(
        "terminal.run",
        json!({"sessionId": "1", "data": line, "readId": read}),
    );
    until("it runs", || stage.sandbox.path("began").exists());
    let mut other = stage.sandbox.agent("a");
    other
        .call("terminal.wait", json!({"sessionId": "1", "quietMs": 900}))
        .ok();
    assert_eq!(
        other.reply("1", "ls").dropped("not_reading")["read"]["input"],
        "busy"
    );
    stage.sandbox.write("go", "");
    let result = stage.agent.answer(request).accepted();
    assert!(
        result["ended"] == "input" && result["output"] == "Delete?",
        "{result}"
    );
}

#[test]
fn a_far_password_prompt_takes_no_text() {
    let mut stage = logged_in("");
    stage.agent.reply("1", "read -sp 'Password: '").accepted();
    stage.agent.reply("1", "hunter2").fails("SECRET_PROMPT");
    assert!(!format!("{:?}", stage.sandbox.audit()).contains("hunter2"));
}

#[test]
fn paste_mode_left_on_by_a_cut_connection_is_not_believed() {
    let mut stage = logged_in(ASK);
    stage.window.send("\r~.");
    y_is_held(&mut stage);
    stage.set_hold(1);
    assert_eq!(stage.agent.write("1", "y").accepted()["delivery"], "keys");
    until("the y itself was the answer", || {
        !stage.sandbox.path("f").exists()
    });
}
