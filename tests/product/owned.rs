//! Terminals that an agent owns, and subscriptions.

use crate::harness::*;

/// The output up to the exit, the bytes reported lost, and the exit.
pub fn follow(agent: &mut Agent) -> (String, u64, Value) {
    let (mut output, mut lost) = (String::new(), 0);
    loop {
        let notification = agent.notification();
        let params = &notification["params"];
        match notification["method"].as_str().unwrap() {
            "terminal.output" => output += params["data"].as_str().unwrap(),
            "terminal.error" if params["code"] == "OUTPUT_LOST" => {
                lost += params["bytes"].as_u64().unwrap()
            }
            _ => return (output, lost, params.clone()),
        }
    }
}

#[test]
fn an_owner_needs_no_window_and_its_text_goes_in_as_it_is() {
    let mut stage = Stage::shell("bash");
    stage.window.prefix("d");
    stage.window.exit_code();
    let (listener, command) = Probe::prepare(&stage.sandbox, "probe");
    let session = stage
        .agent
        .call("terminal.start", json!({"command": command}))
        .ok();
    assert_eq!(
        (&session["columns"], &session["rows"], &session["owner"]),
        (&json!(120), &json!(32), &json!("a@outside"))
    );
    let mut probe = Probe::accept(&listener);
    probe.order("raw paste");
    let mut agent = stage.sandbox.agent("a");
    let most = "é\x1b\r\n\t\0\x03".repeat(8192);
    assert_eq!(agent.write("2", &most).accepted()["bytes"], 65536);
    probe.receives(&most);
    agent
        .write("2", &(most + "x"))
        .fails("TERMINAL_DATA_INVALID");
    agent
        .call(
            "terminal.resize",
            json!({"sessionId": "2", "columns": 50, "rows": 10}),
        )
        .accepted();
    assert_eq!(agent.read("2")["columns"], 50);
    agent
        .call("terminal.close", json!({"sessionId": "1"}))
        .fails("PERMISSION_DENIED");
    agent
        .call("terminal.close", json!({"sessionId": "2"}))
        .accepted();
    assert_eq!(probe.last_words(), "");
    agent.write("2", "x").fails("TERMINAL_SESSION_NOT_FOUND");
}

#[test]
fn a_bad_start_says_why_and_an_agent_owns_eight() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("script", "#!/no/such/interpreter\n");
    stage
        .sandbox
        .program("chmod", &["+x", "script"])
        .status()
        .unwrap();
    for (params, code) in [
        (json!({"cwd": "/no/such/folder"}), "TERMINAL_CWD_INVALID"),
        (json!({"cwd": "script"}), "TERMINAL_CWD_INVALID"),
        (
            json!({"command": ["no-such-program"]}),
            "TERMINAL_START_FAILED",
        ),
        (json!({"command": ["./script"]}), "TERMINAL_START_FAILED"),
        (json!({"command": []}), "INVALID_REQUEST"),
        (json!({"columns": 19}), "INVALID_REQUEST"),
    ] {
        stage.agent.call("terminal.start", params).fails(code);
    }
    (0..8).for_each(|_| drop(stage.agent.start(json!({"command": ["cat"]}))));
    stage
        .agent
        .call("terminal.start", json!({}))
        .fails("LIMIT_EXCEEDED");
}

#[test]
fn it_is_guarded_for_others_and_for_its_owner_once_the_person_types() {
    let mut stage = Stage::shell("bash");
    stage.agent.start(json!({"command": ["cat"]}));
    stage.window.wait_for("2:cat (a@outside)");
    stage.window.command("grant b@* write");
    stage.window.wait_for("granted b");
    stage
        .sandbox
        .agent("b")
        .write("2", "raw\n")
        .fails("TERMINAL_DATA_INVALID");
    stage.window.send("\x022mine\r");
    stage.window.wait_for("taken over from a@outside");
    stage
        .agent
        .write("2", "raw\n")
        .fails("TERMINAL_DATA_INVALID");
    stage
        .agent
        .call("terminal.enter", json!({"sessionId": "2"}))
        .fails("READ_REQUIRED");
    stage
        .agent
        .call("terminal.close", json!({"sessionId": "2"}))
        .fails("PERMISSION_DENIED");
    stage.window.command("hand-back");
    stage.window.wait_for("owned by a@outside");
    stage.agent.write("2", "raw\n").accepted();
}

#[test]
fn an_exit_by_signal_is_named_and_the_screen_stays() {
    let mut stage = Stage::shell("bash");
    stage.agent.call("terminal.subscribe", json!({})).ok();
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "echo last words; exec sleep 100"]}));
    stage
        .agent
        .call(
            "terminal.wait",
            json!({"sessionId": id, "pattern": "words"}),
        )
        .ok();
    stage
        .agent
        .call("terminal.signal", json!({"sessionId": id}))
        .accepted();
    assert_eq!(
        follow(&mut stage.agent),
        (
            "last words\r\n".into(),
            0,
            json!({"sessionId": id, "exitCode": null, "signal": "SIGINT"})
        )
    );
    assert_eq!(
        (
            &stage.agent.read(&id)["text"],
            &stage.agent.sessions()[1]["state"]
        ),
        (&json!("last words"), &json!("exited"))
    );
    stage.agent.write(&id, "x").fails("TERMINAL_SESSION_EXITED");
    stage
        .agent
        .call("terminal.signal", json!({"sessionId": id}))
        .dropped("exited");
}

#[test]
fn a_slow_owner_loses_nothing_and_another_slow_subscriber_is_told_what_it_lost() {
    let mut stage = Stage::shell("bash");
    stage.window.command("grant b@* read");
    stage.window.wait_for("granted b");
    let mut other = stage.sandbox.agent("b");
    other.call("terminal.subscribe", json!({})).ok();
    stage.agent.call("terminal.subscribe", json!({})).ok();
    let id = stage
        .agent
        .start(json!({"command": ["seq", "-f", "中文 %070.0f", "100000"]}));
    let stalled = stage
        .sandbox
        .agent("b")
        .call("terminal.wait", json!({"sessionId": id, "quietMs": 700}))
        .ok();
    assert_eq!(stalled["ended"], "quiet");
    let expected: String = (1..=100_000)
        .map(|number| format!("中文 {number:070}\r\n"))
        .collect();
    let (output, lost, exit) = follow(&mut stage.agent);
    assert!(output == expected && lost == 0 && exit["exitCode"] == 0);
    let (output, lost, _) = follow(&mut other);
    let as_read = expected.replace('\r', "");
    assert!(lost > 0 && output.len() as u64 + lost == as_read.len() as u64);
}
