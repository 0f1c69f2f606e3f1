//! The guard behind a real ssh or tmux, where only the screen can be seen.

use crate::accidents::{ASK, y_is_held};
use crate::harness::*;

/// A local bash that is logged in to a far one, and runs `then` when the connection ends.
pub fn logged_in(then: &str) -> Stage {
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

/// A bash inside a tmux whose server ends with its client. Ctrl-R recalls a line there on Enter.
fn in_tmux() -> Stage {
    let sandbox = Sandbox::new();
    let pick = "read -s < /dev/tty; READLINE_LINE='touch mine'; READLINE_POINT=10";
    sandbox.write(
        "rc",
        format!("PS1='$ '\npick() {{ {pick}; }}\nbind -x '\"\\C-r\": pick'"),
    );
    let options = "set -g exit-unattached on\nset -g prefix C-a\nset -g assume-paste-time 0\nset -g status-right ''\n\
        set -g automatic-rename off\nset -g default-command 'exec bash --rcfile rc'";
    sandbox.write("options", options);
    let mut stage = Stage::running(sandbox, &["tmux", "-u", "-S", "socket", "-f", "options"], 1);
    stage.agent.sees("1", "$");
    stage
}

#[test]
fn a_command_that_runs_in_tmux_is_busy() {
    let mut stage = in_tmux();
    stage.person_runs(
        "until [ -e go ]; do sleep .05; done; read -p 'Delete? '",
        "busy",
    );
    stage.agent.reply("1", "yes").dropped("not_reading");
    stage.sandbox.write("go", "");
    stage.agent.read_when("1", |read| read["input"] == "keys");
}

#[test]
fn a_line_recalled_in_tmux_is_the_persons() {
    let mut stage = in_tmux();
    stage.window.send("\x12");
    stage
        .agent
        .read_when("1", |read| !read["text"].as_str().unwrap().contains('$'));
    stage.window.send("\n");
    stage.agent.sees("1", "$ touch mine");
    stage.agent.reply("1", "echo hi").dropped("line_not_empty");
}

#[test]
fn enter_in_a_pane_of_tmux_shows_all_of_its_line_and_none_of_its_neighbours() {
    let mut stage = in_tmux();
    stage.window.send("left\x01%");
    stage.agent.sees("1", "│$");
    let line = format!(": start {}end", "abc ".repeat(30));
    stage.window.send(&line);
    stage.agent.sees("1", "end");
    stage.agent.settle("1");
    stage.agent.enter("1").accepted();
    assert_eq!(stage.logged("enter"), [format!("$ {line}")]);
}
