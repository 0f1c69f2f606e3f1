//! The audit log, and `keyward log`.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::harness::*;

const LOG: &str = ".local/state/keyward/audit.jsonl";

#[test]
fn it_has_agents_input_and_never_the_persons_keys_or_the_screen() {
    let mut stage = Stage::shell("bash");
    stage.person_runs("echo personal", "paste");
    stage
        .agent
        .call("terminal.wait", json!({"sessionId": "1"}))
        .ok();
    stage.agent.run("1", "echo $((6*7))x").accepted();
    let records = stage.sandbox.audit();
    let events: Vec<&str> = records
        .iter()
        .map(|record| record["event"].as_str().unwrap())
        .collect();
    assert_eq!(
        events,
        [
            "attach", "grant", "grant", "input", "outcome", "input", "outcome"
        ]
    );
    assert!(records.iter().all(|record| record["v"] == 1
        && record["workspace"] == "w"
        && record["time"].is_string()));
    assert!(
        !stage.sandbox.read(LOG).contains("personal") && !stage.sandbox.read(LOG).contains("42x")
    );
    assert_eq!(
        stage
            .sandbox
            .path(LOG)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert!(
        text(&stage.sandbox.run(&["log"]).stdout)
            .contains("w a@outside → 1 enter: echo $((6*7))x\n")
    );
    assert_eq!(
        text(&stage.sandbox.run(&["log", "--json"]).stdout),
        stage.sandbox.read(LOG)
    );
}

#[test]
fn following_it_shows_escapes_as_text() {
    let mut stage = Stage::shell("bash");
    let mut follower = stage
        .sandbox
        .command(&["log", "--follow"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let id = stage.agent.start(json!({"command": ["cat"]}));
    stage.agent.write(&id, "\x1b[2J\u{202e}\n").accepted();
    let line = BufReader::new(follower.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap)
        .find(|line| line.contains("text:"));
    follower.kill().and_then(|()| follower.wait()).unwrap();
    assert!(line.unwrap().ends_with(r"text: \u{1b}[2J\u{202e}\n"));
}

#[test]
fn input_that_cannot_be_logged_is_not_sent_and_all_else_goes_on() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    until("the grants are logged", || stage.sandbox.audit().len() == 3);
    std::fs::remove_file(stage.sandbox.path(LOG)).unwrap();
    std::fs::create_dir(stage.sandbox.path(LOG)).unwrap();
    stage.agent.write("1", "x").fails("AUDIT_FAILED");
    stage.agent.enter("1").fails("AUDIT_FAILED");
    stage
        .agent
        .call("terminal.start", json!({}))
        .fails("AUDIT_FAILED");
    stage.window.wait_for("audit log cannot be written");
    probe.received_only("", &stage.window);
    assert_eq!(stage.sandbox.run(&["doctor"]).status.code(), Some(1));
    std::fs::remove_dir(stage.sandbox.path(LOG)).unwrap();
    stage.agent.write("1", "x").accepted();
}

#[test]
fn a_full_disk_refuses_input_and_leaves_no_half_record() {
    let sandbox = Sandbox::new();
    let window = Window::open(
        sandbox.program("bash", &["-c", "ulimit -f 4; exec $KEYWARD new -w w cat"]),
        100,
        30,
    );
    window.wait_for(" help");
    window.command("grant a@* write");
    window.wait_for("granted");
    let mut agent = sandbox.agent("a");
    agent.write("1", &"x".repeat(4000)).fails("AUDIT_FAILED");
    agent.write("1", "short").accepted();
    assert!(
        sandbox
            .audit()
            .iter()
            .any(|record| record["data"] == "short")
    );
}

#[test]
fn an_agent_that_fills_the_log_is_named_and_older_records_stay() {
    let mut stage = Stage::shell("bash");
    stage.agent.write("1", "the first record").accepted();
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "stty raw -echo; echo set; cat > /dev/null"]}));
    stage
        .agent
        .call("terminal.wait", json!({"sessionId": id, "pattern": "set"}))
        .ok();
    let mut filler = std::fs::File::options()
        .append(true)
        .open(stage.sandbox.path(LOG))
        .unwrap();
    let record =
        json!({"v": 1, "time": "", "workspace": "x".repeat(16 << 20), "event": "detach", "pid": 1});
    std::io::Write::write_all(&mut filler, format!("{record}\n").as_bytes()).unwrap();
    stage.agent.write(&id, "more").accepted();
    stage.window.prefix("a");
    stage
        .window
        .wait_for("the audit log was rotated; a@outside wrote the most");
    assert_eq!(stage.sandbox.audit()[0]["event"], "rotated");
    assert!(text(&stage.sandbox.run(&["log", "-w", "w"]).stdout).contains("the first record"));
}
