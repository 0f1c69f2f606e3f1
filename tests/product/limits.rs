//! Each limit of the protocol refuses quickly, and nobody else notices.

use std::io::Write;

use crate::harness::*;

fn error_code(agent: &mut Agent) -> Value {
    agent.receive().unwrap()["error"]["data"]["code"].clone()
}

#[test]
fn a_bad_request_costs_only_itself() {
    let mut stage = Stage::shell("bash");
    let mut half = stage.sandbox.agent("a");
    half.send_bytes(br#"{"jsonrpc":"2.0","id":9,"method":"terminal.wri"#);
    let before = stage.sandbox.server_kilobytes();
    for (line, code) in [
        (b"\xff\0nonsense".to_vec(), "INVALID_REQUEST"),
        (
            format!(
                r#"{{"jsonrpc":"2.0","id":1,"method":"cancel","params":{{"id":{}{}}}}}"#,
                "[".repeat(200_000),
                "]".repeat(200_000)
            )
            .into(),
            "INVALID_REQUEST",
        ),
        (vec![b'x'; 100 << 20], "LIMIT_EXCEEDED"),
    ] {
        stage.agent.send_bytes(&line);
        assert!(stage.sandbox.server_kilobytes() < before + 10_000);
        stage.agent.send_bytes(b"\n");
        assert_eq!(error_code(&mut stage.agent), code);
        stage.agent.read("1");
    }
}

#[test]
fn requests_in_flight_and_connections_are_limited() {
    let mut stage = Stage::shell("bash");
    let waits: Vec<u64> = (0..64)
        .map(|_| {
            stage.agent.send(
                "terminal.wait",
                json!({"sessionId": "1", "pattern": "never"}),
            )
        })
        .collect();
    stage
        .agent
        .call("terminal.list", json!({}))
        .fails("LIMIT_EXCEEDED");
    stage.agent.call("cancel", json!({"id": waits[0]})).ok();
    assert_eq!(stage.agent.answer(waits[0]).ok()["ended"], "cancelled");
    let others: Vec<Agent> = (1..256).map(|_| stage.sandbox.agent("a")).collect();
    assert!(Sandbox::failure(stage.sandbox.command(&["list"])).contains("at most 256 connections"));
    drop(others);
    until("there is room again", || {
        stage.sandbox.run(&["list", "--as", "a"]).status.success()
    });
}

#[test]
fn a_workspace_has_256_terminals() {
    let mut stage = Stage::shell("bash");
    (0..256).for_each(|_| stage.window.command("new-tab -d -- cat"));
    stage.window.wait_for("at most 256 terminals");
    stage
        .agent
        .call("terminal.start", json!({}))
        .fails("LIMIT_EXCEEDED");
    assert_eq!(stage.agent.sessions().len(), 256);
}

#[test]
fn a_client_that_never_reads_is_not_served_without_bound() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "seq -f '%090g' 10000").accepted();
    let (before, deaf) = (stage.sandbox.server_kilobytes(), stage.sandbox.agent("a"));
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "terminal.read", "params": {"sessionId": "1", "lines": 10000, "maxBytes": 1 << 20}});
    let mut socket = deaf.reader.get_ref();
    socket
        .set_write_timeout(Some(std::time::Duration::from_millis(500)))
        .unwrap();
    assert!(
        socket
            .write_all(format!("{request}\n").repeat(100_000).as_bytes())
            .is_err()
    );
    stage.agent.run("1", "true").accepted();
    assert!(stage.sandbox.server_kilobytes() < before + 10_000);
}

#[test]
fn refusals_in_a_tight_loop_hide_neither_the_tabs_nor_a_hold() {
    let (mut stage, _probe) = Stage::probe("raw", 60);
    let refuse = |stage: &Stage, count: usize| {
        for number in 0..count {
            stage
                .sandbox
                .agent(&format!("pest{number}"))
                .call(
                    "agent.request",
                    json!({"grant": "write", "reason": "x".repeat(500), "timeoutMs": 0}),
                )
                .ok();
        }
    };
    refuse(&stage, 300);
    stage.window.wait_until(|rows| {
        rows[29].to_lowercase().contains("1:python") && rows[29].contains("pest")
    });
    stage.hold_enter();
    refuse(&stage, 300);
    stage
        .window
        .wait_until(|rows| rows[29].contains("a@outside → 1"));
}
