//! A server that is stopped: each caller is told so soon, and no input goes in late.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::harness::*;

fn begin(sandbox: &Sandbox, line: &str) -> Child {
    let mut command = sandbox.program("sh", &["-c", &format!("exec $KEYWARD {line}")]);
    command.env("KEYWARD_AGENT", "a");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[track_caller]
fn fails_with(mut child: Child, words: &str) {
    until("it ends", || child.try_wait().unwrap().is_some());
    let output = child.wait_with_output().unwrap();
    let message = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        message.contains("w does not answer") && message.contains(words),
        "{message}"
    );
}

#[test]
fn each_command_gives_up_after_five_seconds_and_nothing_is_done_later() {
    let mut stage = Stage::shell("bash");
    stage.agent.start(json!({"command": ["cat"]}));
    // As JSON this is more than a socket takes.
    stage.sandbox.write("large", "\x01".repeat(100_000));
    let (stopped, began) = (stage.sandbox.stop_server(), Instant::now());
    let calls = [
        ("list", "kill -CONT"),
        ("status working", "kill -CONT"),
        ("wait 1 --timeout 3600", "kill -CONT"),
        ("with-tmux tmux send-keys late", "kill -CONT"),
        ("write 2 - < large", "kill -CONT"),
        ("write 1 late", "DELIVERY_UNCERTAIN"),
        ("write 2 late", "DELIVERY_UNCERTAIN"),
        ("start", "DELIVERY_UNCERTAIN"),
        ("close 2", "DELIVERY_UNCERTAIN"),
    ];
    for (child, words) in calls.map(|(line, words)| (begin(&stage.sandbox, line), words)) {
        fails_with(child, words);
        assert!(began.elapsed() > Duration::from_millis(4500));
    }
    assert!(began.elapsed() < Duration::from_secs(15));
    drop(stopped);
    for (terminal, shown) in [("1", "$ next"), ("2", "next")] {
        stage.agent.write(terminal, "next").accepted();
        assert_eq!(stage.agent.sees(terminal, "next")["text"], shown);
    }
    assert_eq!(stage.agent.sessions().len(), 2);
}

#[test]
fn requests_of_a_client_that_has_hung_up_are_not_carried_out() {
    let mut stage = Stage::shell("bash");
    stage.agent.start(json!({"command": ["cat"]}));
    let mut other = stage.sandbox.agent("a");
    let stopped = stage.sandbox.stop_server();
    other.send("terminal.close", json!({"sessionId": "2"}));
    other.send("terminal.start", json!({}));
    // Closing is not enough while another test's child has yet to exec.
    other
        .reader
        .get_ref()
        .shutdown(std::net::Shutdown::Both)
        .unwrap();
    drop(stopped);
    stage.agent.write("2", "next").accepted();
    stage.agent.sees("2", "next");
    assert_eq!(stage.agent.sessions().len(), 2);
}

#[test]
fn long_calls_last_while_the_server_lives_and_end_when_it_stops() {
    let stage = Stage::shell("bash");
    let mut waits = [
        "wait 1 --pattern never --timeout 3600",
        "events",
        "do popup -- cat",
    ]
    .map(|line| begin(&stage.sandbox, line));
    // A wait that outlasts a caller's patience is the measure of time.
    let outlasting = begin(&stage.sandbox, "wait 1 --pattern never --timeout 7");
    assert_eq!(
        outlasting.wait_with_output().unwrap().status.code(),
        Some(3)
    );
    assert!(
        waits
            .iter_mut()
            .all(|wait| wait.try_wait().unwrap().is_none())
    );
    let _stopped = stage.sandbox.stop_server();
    waits
        .into_iter()
        .for_each(|wait| fails_with(wait, "kill -CONT"));
}

#[test]
fn a_hold_whose_time_ran_out_while_the_server_was_stopped_is_dropped() {
    let (mut stage, mut probe) = Stage::probe("raw", 3);
    let read = stage.agent.read_id("1");
    let enter = format!("enter 1 --read {}", read.as_str().unwrap());
    let enter = begin(&stage.sandbox, &enter);
    stage.window.wait_for("[Enter pending]");
    let stopped = stage.sandbox.stop_server();
    fails_with(enter, "DELIVERY_UNCERTAIN");
    drop(stopped);
    stage.window.wait_gone("[Enter pending]");
    probe.received_only("", &stage.window);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "macOS refuses when the queue is full"
)]
fn a_full_queue_of_connections_holds_nobody_up() {
    let stage = Stage::shell("bash");
    let _stopped = stage.sandbox.stop_server();
    let path = stage.sandbox.path("run/w/agent.sock");
    while keyward::sys::connect(&path, Duration::from_millis(50)).is_ok() {}
    fails_with(begin(&stage.sandbox, "list"), "kill -CONT");
}
