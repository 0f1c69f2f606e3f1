//! Bounded endurance: nothing leaks, and every byte that a child gets has a known source.

use std::fs;

use crate::harness::*;

#[test]
fn a_thousand_terminals_and_ten_thousand_connections_leave_nothing_behind() {
    let mut stage = Stage::shell("bash");
    let server = stage.sandbox.server_pid();
    let descriptors = || fs::read_dir(format!("/proc/{server}/fd")).unwrap().count();
    let children = || {
        fs::read_to_string(format!("/proc/{server}/task/{server}/children"))
            .unwrap()
            .split_whitespace()
            .count()
    };
    let before = descriptors();
    for number in 0..1000 {
        let id = stage
            .agent
            .start(json!({"command": [if number % 2 == 0 { "true" } else { "cat" }]}));
        stage
            .agent
            .call("terminal.close", json!({"sessionId": id}))
            .accepted();
        (0..10).for_each(|_| drop(stage.sandbox.agent("a")));
    }
    // The watch on the sockets' folder may have opened since the first count.
    eventually(|| {
        (descriptors() <= before + 1 && children() == 1)
            .then_some(())
            .ok_or(format!("{} open, {} children", descriptors(), children()))
    });
}

/// `KEYWARD_SOAK_ROUNDS` makes it longer.
#[test]
fn floods_resizes_reattaches_and_agents_together() {
    let rounds = std::env::var("KEYWARD_SOAK_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let (mut stage, mut probe) = Stage::probe("raw paste repeat", 1);
    stage.window.command(
        "split right -d -- sh -c 'while seq -f \"\u{4e2d} %050g\" 3000; do sleep 0.02; done'",
    );
    stage
        .window
        .command("split down -d -- sh -c 'while head -c 20000 /dev/urandom; do sleep 0.02; done'");
    stage.agent.read_when("1", |read| read["rows"] == 14);
    let mut subscriber = stage.sandbox.agent("a");
    subscriber
        .call("terminal.subscribe", json!({"sessionId": "2"}))
        .ok();
    let (mut settled_kilobytes, mut enters) = (0, 0);
    for round in 0..rounds {
        let mut expected = format!("\x1b[200~{round}\x1b[201~");
        let read = stage.agent.write("1", &round.to_string()).accepted()["read"]["readId"].clone();
        let request = stage
            .agent
            .send("terminal.enter", json!({"sessionId": "1", "readId": read}));
        match round % 6 {
            1 => stage
                .window
                .resize(60 + round as u16 % 50, 20 + round as u16 % 13),
            2 => probe.print("\x1b[5n"),
            3 => stage.window.prefix("d"),
            4 => stage.window.send("\x02[kkq"),
            _ => {}
        }
        let answer = stage.agent.answer(request).0;
        if round % 6 == 2 {
            expected += "\x1b[0n";
        } else if round % 6 == 3 {
            stage.window.exit_code();
            stage.window = Window::open(stage.sandbox.command(&["attach"]), 100, 30);
            stage.window.wait_for("hold 1s");
        }
        if answer["result"]["accepted"] == true {
            (expected, enters) = (expected + "\r", enters + 1);
        }
        stage.window.send("\r");
        probe.receives(&(expected + "\r"));
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1", "quietMs": 100}))
            .ok();
        if round == rounds / 2 {
            settled_kilobytes = stage.sandbox.server_kilobytes();
        }
    }
    assert!(
        enters > 0 && stage.sandbox.server_kilobytes() < settled_kilobytes + 12_000,
        "{enters} {settled_kilobytes}"
    );
}
