//! Each terminal's status: where it comes from, how it shows, and what it does to the guard.

use crate::harness::*;

/// `Allow rm?`, as a program reports it.
pub const BLOCKED: &str = "\x1b]7501;state=blocked:kind=permission:app=bot:msg=QWxsb3cgcm0/\x1b\\";

#[track_caller]
fn status_becomes(stage: &mut Stage, state: Option<&str>) -> Value {
    eventually(|| {
        let status = stage.agent.sessions()[0]["status"].clone();
        (status["state"].as_str() == state)
            .then(|| status.clone())
            .ok_or(status.to_string())
    })
}

#[test]
fn a_marked_command_works_then_is_blocked_at_its_question_then_fails() {
    let mut stage = Stage::shell("bash");
    status_becomes(&mut stage, None);
    stage
        .window
        .send("until [ -e go ]; do sleep .02; done; read -p 'Delete? ' a; false\r");
    status_becomes(&mut stage, Some("working"));
    stage.sandbox.write("go", "");
    let status = status_becomes(&mut stage, Some("blocked"));
    assert!(
        status["kind"] == "question" && status["message"] == "Delete?",
        "{status}"
    );
    assert_eq!(stage.sandbox.workspaces()[0]["attention"], 1);
    stage.window.send("\r");
    status_becomes(&mut stage, Some("error"));
    assert_eq!(stage.sandbox.workspaces()[0]["attention"], 0);
    stage.window.send("x");
    status_becomes(&mut stage, None);
}

#[test]
fn a_report_lasts_until_its_job_has_gone_in_marked_and_unmarked_shells() {
    for shell in ["bash", "dash"] {
        let sandbox = Sandbox::new();
        sandbox.write("report", format!("{BLOCKED}\x1b]2;fixing the parser\x07"));
        let mut stage = Stage::running(sandbox, &[shell], 1);
        stage.window.send("cat report -\r");
        let status = status_becomes(&mut stage, Some("blocked"));
        let expected = json!({"state": "blocked", "kind": "permission", "message": "Allow rm?", "progress": null, "app": "bot"});
        assert_eq!(status, expected);
        stage.window.wait_for("1:fixing the parser !");
        stage.window.send("\x04");
        status_becomes(&mut stage, (shell == "bash").then_some("done"));
        stage.window.wait_for(&format!("1:{shell} "));
    }
}

#[test]
fn a_hook_reports_for_its_own_terminal_alone_and_is_no_agent() {
    let mut stage = Stage::shell("bash");
    let secret = "API_TOKEN=hunter2hunter2";
    stage.window.send(&format!(
        "$KEYWARD status working {secret} --progress 40 < /dev/null; sleep .3; cat\r"
    ));
    let status = eventually(|| {
        let status = status_becomes(&mut stage, Some("working"));
        (status["progress"] == 40)
            .then(|| status.clone())
            .ok_or(status.to_string())
    });
    assert_eq!(status["message"], "API_TOKEN=[masked]");
    let outside = Sandbox::failure(stage.sandbox.command(&["status", "done"]));
    assert!(outside.contains("runs in none"), "{outside}");
    // The panel keeps the rows that it opened with, and the caller may not have hung up by then.
    until("it is forgotten", || {
        stage.window.prefix("a");
        let rows = stage
            .window
            .wait_until(|rows| rows.join("").contains("n deny"));
        stage.window.send("q");
        stage.window.wait_gone("n deny");
        !rows.join("").contains("cli@")
    });
}

#[test]
fn a_request_for_credentials_refuses_text_and_work_in_progress_ends_no_wait() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    probe.print("\x1b]7501;state=blocked:kind=auth\x07");
    stage.agent.read_when("1", |read| read["input"] == "secret");
    stage.agent.write("1", "hunter2").fails("SECRET_PROMPT");
    let mut wait = |report: &str| {
        probe.print(report);
        let params = json!({"sessionId": "1", "timeoutMs": 1500});
        stage.agent.call("terminal.wait", params).ok()["ended"].clone()
    };
    assert_eq!(wait("\x1b]7501;state=working\x07"), "timeout");
    assert_eq!(wait(BLOCKED), "input");
}

#[test]
fn a_question_that_only_a_hook_reports_drops_a_hold() {
    let script =
        "(until [ -e go ]; do sleep .02; done; $KEYWARD status blocked) & printf '> '; cat";
    let mut stage = Stage::running(Sandbox::new(), &["sh", "-c", script], 60);
    stage.agent.sees("1", ">");
    let request = stage.hold_enter();
    stage.sandbox.write("go", "");
    stage.agent.answer(request).dropped("changed");
}

#[test]
fn a_failure_in_a_hidden_tab_keeps_its_mark_until_the_person_has_been_there() {
    let stage = Stage::shell("bash");
    stage
        .window
        .send("until [ -e go ]; do sleep .02; done; false\r");
    stage.window.prefix("c");
    stage.window.wait_for("2:bash");
    stage.sandbox.write("go", "");
    stage.window.wait_for("1:bash ✗");
    until("the outer terminal is told", || {
        stage.window.raw().contains("\x1b]9;in w, ")
    });
    stage.window.prefix("\t");
    stage.window.wait_for("1:bash  2:bash");
}

#[test]
fn a_pane_notifies_the_outer_terminal_only_once_in_a_while() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    probe.print("\x1b]9;one\x07\x1b]9;two\x07");
    stage.window.wait_for("terminal 1: two");
    assert_eq!(stage.window.raw().matches("\x1b]9;").count(), 1);
}

#[test]
fn a_notification_while_detached_is_kept() {
    let sandbox = Sandbox::new();
    let script = "printf '\\033]9;tests pass\\007'; exec cat";
    sandbox.run(&["new", "-d", "-w", "away", "--", "sh", "-c", script]);
    until("it needs the person", || {
        sandbox.workspaces()[0]["attention"] == 1
    });
    let window = sandbox.window(&["new", "-w", "w"]);
    window.wait_for("! away");
    window.prefix("b");
    window.wait_for("tests pass");
}

#[test]
fn a_shell_that_dies_of_a_signal_leaves_a_notice() {
    let stage = Stage::shell("bash");
    stage.window.prefix("c");
    stage.window.send("ulimit -c 0; kill -ABRT $$\r");
    stage.window.wait_for("died of SIGABRT");
}

#[test]
fn a_window_that_asks_for_reports_gets_a_summary() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    probe.print(BLOCKED);
    stage.window.wait_for(" ! ");
    assert!(!stage.window.raw().contains("7501;state"));
    stage.window.send("\x1b]7501;?\x1b\\");
    until("it is told", || {
        stage
            .window
            .raw()
            .contains("\x1b]7501;state=blocked:app=keyward:")
    });
    probe.received_only("", &stage.window);
}

#[test]
fn no_status_imitates_a_hold_and_no_list_hides_one() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    // The message is a hold's marker.
    probe.print("\x1b]7501;state=blocked:msg=W0VudGVyIHBlbmRpbmdd\x07");
    stage.window.prefix("b");
    stage.window.wait_for("1 needs you");
    assert!(!stage.window.screen().contains("pending"));
    stage.agent.settle("1");
    let request = stage.hold_enter();
    stage.window.wait_for("Enter from a@outside");
    stage.window.prefix("s");
    stage.window.wait_for("Go to:");
    stage.window.wait_for("[Enter pending] a@outside → 1");
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
}
