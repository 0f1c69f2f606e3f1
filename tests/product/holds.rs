//! The promise: each way in which an Enter is sent or dropped, judged by the bytes that the child received.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::harness::*;

#[test]
fn the_main_job_from_the_command_line() {
    let sandbox = Sandbox::new();
    let window = sandbox.window(&[]);
    window.wait_for("$");
    assert!(Sandbox::failure(sandbox.command(&["read", "1"])).contains("PERMISSION_DENIED"));
    window.wait_for("cli@outside was refused read");
    window.prefix("aw");
    window.wait_for("granted cli@outside write");
    window.send("q");
    let written: Value = serde_json::from_slice(
        &sandbox
            .run(&["write", "1", "echo $((6*7))", "--json"])
            .stdout,
    )
    .unwrap();
    assert_eq!(
        (&written["delivery"], &written["read"]["draft"]),
        (&json!("paste"), &json!("cli@outside"))
    );
    let began = Instant::now();
    let enter = sandbox
        .command(&[
            "enter",
            "1",
            "--read",
            written["read"]["readId"].as_str().unwrap(),
        ])
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn();
    assert_eq!(window.wait_for("[Enter pending]").1, 0);
    window.wait_for("42");
    assert!(began.elapsed() >= Duration::from_secs(5) && enter.unwrap().wait().unwrap().success());
}

#[test]
fn an_undisturbed_enter_is_one_cr_in_a_write_of_its_own() {
    let (mut stage, mut probe) = Stage::probe("raw paste repeat", 1);
    let read = stage.agent.write("1", "ls é").accepted()["read"]["readId"].clone();
    let enter = json!({"sessionId": "1", "readId": read});
    stage.agent.call("terminal.enter", enter.clone()).accepted();
    assert_eq!(
        probe.receives("\x1b[200~ls é\x1b[201~\r").last().unwrap(),
        b"\r"
    );
    stage.agent.call("terminal.enter", enter).dropped("stale");
    probe.received_only("", &stage.window);
}

/// Holds an Enter for a minute, disturbs it, and checks the reason and that only `expected` arrived.
#[track_caller]
fn drops(reason: &str, expected: &str, disturb: impl FnOnce(&mut Stage, &mut Probe, u64)) {
    let (mut stage, mut probe) = Stage::probe("raw paste", 60);
    let request = stage.hold_enter();
    disturb(&mut stage, &mut probe, request);
    stage.agent.answer(request).dropped(reason);
    stage.window.wait_gone("[Enter pending]");
    probe.received_only(expected, &stage.window);
}

#[test]
fn a_dialog_drops_it() {
    drops("output", "", |_, probe, _| probe.print("Delete? [Y/n]"));
}

#[test]
fn one_invisible_byte_drops_it() {
    drops("output", "", |_, probe, _| probe.print("\0"));
}

#[test]
fn a_key_drops_it() {
    drops("typed", "n", |stage, _, _| stage.window.send("n"));
}

#[test]
fn a_paste_drops_it() {
    drops("typed", "\x1b[200~n\x1b[201~", |stage, _, _| {
        stage.window.paste("n")
    });
}

#[test]
fn another_agents_text_drops_it() {
    drops("agent_input", "\x1b[200~x\x1b[201~", |stage, _, _| {
        stage.window.command("grant b@outside write");
        stage.window.wait_until(|_| {
            stage.sandbox.agent("b").call("terminal.list", json!({})).0["result"].is_object()
        });
        stage.sandbox.agent("b").write("1", "x").accepted();
    });
}

#[test]
fn a_resize_drops_it() {
    drops("changed", "", |stage, _, _| stage.window.resize(90, 30));
}

#[test]
fn the_person_can_drop_it() {
    drops("cancelled", "", |stage, _, _| stage.window.prefix("\x7f"));
}

#[test]
fn the_agent_can_cancel_it() {
    drops("cancelled", "", |stage, _, request| {
        drop(stage.agent.call("cancel", json!({"id": request})).ok())
    });
}

#[test]
fn making_the_terminal_private_drops_it() {
    drops("cancelled", "", |stage, _, _| stage.window.prefix("P"));
}

#[test]
fn revoking_drops_it_and_closes_the_connection() {
    for keys in [":revoke a@outside write\r", "S", ":grant a@* write 1\r"] {
        let (mut stage, mut probe) = Stage::probe("raw", 60);
        let request = stage.hold_enter();
        stage.window.prefix(keys);
        stage.agent.answer(request).dropped("revoked");
        assert_eq!(stage.agent.receive(), None);
        probe.received_only("", &stage.window);
    }
}

#[test]
fn detaching_drops_it_and_guarded_input_needs_a_window() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 60);
    let request = stage.hold_enter();
    stage.window.prefix("d");
    stage.agent.answer(request).dropped("detached");
    stage.agent.write("1", "x").fails("WORKSPACE_DETACHED");
    probe.received_only("", &stage.sandbox.window(&["attach"]));
}

#[test]
fn closing_the_pane_or_the_workspace_sends_no_byte() {
    let enders: [fn(&Stage); 3] = [
        |stage| stage.window.prefix("xy"),
        |stage| drop(stage.sandbox.run(&["kill", "w"])),
        |stage| kill(stage.sandbox.server_pid(), Signal::TERM),
    ];
    for end in enders {
        let (mut stage, probe) = Stage::probe("raw", 60);
        let request = stage.hold_enter();
        end(&stage);
        stage.agent.answer(request).dropped("exited");
        assert_eq!(probe.last_words(), "");
    }
}

#[test]
fn the_programs_exit_drops_it() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    stage.window.command("new-tab -d");
    let request = stage.hold_enter();
    probe.order("exit");
    stage.agent.answer(request).dropped("exited");
    stage.agent.write("1", "x").fails("TERMINAL_SESSION_EXITED");
}

#[test]
fn an_agent_that_disconnects_loses_its_hold() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    stage.hold_enter();
    stage.agent = stage.sandbox.agent("a");
    stage.window.wait_gone("[Enter pending]");
    stage.window.prefix("\r");
    probe.received_only("", &stage.window);
}

#[test]
fn echo_going_off_in_silence_drops_it() {
    let (mut stage, mut probe) = Stage::probe("canonical", 60);
    let request = stage.hold_enter();
    probe.order("noecho");
    assert_eq!(
        stage.agent.answer(request).dropped("changed")["read"]["input"],
        "secret"
    );
    probe.received_only("", &stage.window);
}

#[test]
fn unread_input_refuses_it() {
    let (mut stage, mut probe) = Stage::probe("raw paste dawdle", 1);
    stage.agent.write("1", "x").accepted();
    stage.agent.enter("1").dropped("not_reading");
    probe.order("listen");
    probe.received_only("\x1b[200~x\x1b[201~", &stage.window);
}

#[test]
fn a_window_that_stops_answering_has_not_shown_it() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage.window.mute(true);
    stage.agent.enter("1").dropped("not_shown");
    probe.received_only("", &stage.window);
}

#[test]
fn a_deadline_that_the_server_slept_through_sends_nothing() {
    let (mut stage, mut probe) = Stage::probe("raw", 3);
    let server = stage.sandbox.server_pid();
    let request = stage.hold_enter();
    // Until its clock runs, it has no deadline.
    stage.window.wait_for(" 2s");
    kill(server, Signal::STOP);
    let stopped = Instant::now();
    until("the deadline is long past", || {
        stopped.elapsed() > Duration::from_millis(4200)
    });
    kill(server, Signal::CONT);
    stage.agent.answer(request).dropped("not_shown");
    probe.received_only("", &stage.window);
}

#[test]
fn looking_scrolling_and_other_panes_do_not_drop_it_but_a_click_does() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    stage.window.command("split right -d -- cat");
    probe.print("\x1b[?1003h\x1b[?1006h\x1b[?1004h!");
    stage
        .window
        .wait_until(|rows| rows[1].contains("ready> !") && rows[1].contains('│'));
    let request = stage.hold_enter();
    stage
        .window
        .send("\x1b[<35;5;5M\x1b[O\x1b[I\x02[kq\x02oelsewhere\x02o\x1b[O");
    stage.window.wait_for("elsewhere");
    stage
        .window
        .wait_until(|rows| (10..59).any(|seconds| rows[29].contains(&format!(" {seconds}s"))));
    stage.window.prefix("\r");
    stage.agent.answer(request).accepted();
    probe.receives("\r\x1b[O");
    let request = stage.hold_enter();
    stage.window.drag((4, 4), (4, 4));
    stage.agent.answer(request).dropped("typed");
    probe.receives("\x1b[<0;5;4M\x1b[<0;5;4m");
}

#[test]
fn a_terminal_has_one_hold_and_an_agent_four() {
    let (mut stage, _probe) = Stage::probe("raw", 60);
    (0..4).for_each(|_| stage.window.command("new-tab -d -- cat"));
    stage.window.wait_for("5:cat");
    stage.hold_enter();
    stage.agent.enter("1").fails("HOLD_CONFLICT");
    for id in ["2", "3", "4"] {
        stage
            .agent
            .send("terminal.signal", json!({"sessionId": id}));
    }
    stage
        .agent
        .call("terminal.signal", json!({"sessionId": "5"}))
        .fails("HOLD_LIMIT");
}

#[test]
fn a_read_belongs_to_one_agent_and_one_terminal() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage.window.command("grant b@* write");
    stage.window.command("new-tab -d -- cat");
    stage.window.wait_for("2:cat");
    let read = stage.agent.read_id("1");
    stage
        .agent
        .call("terminal.enter", json!({"sessionId": "1"}))
        .fails("READ_REQUIRED");
    stage
        .agent
        .call("terminal.enter", json!({"sessionId": "2", "readId": read}))
        .fails("READ_UNKNOWN");
    stage
        .sandbox
        .agent("b")
        .call("terminal.enter", json!({"sessionId": "1", "readId": read}))
        .fails("READ_UNKNOWN");
    stage
        .sandbox
        .agent("a")
        .call(
            "terminal.key",
            json!({"sessionId": "1", "readId": read, "key": "ctrl-u"}),
        )
        .accepted();
    probe.received_only("\x15", &stage.window);
}

#[test]
fn texts_keep_their_order_and_typing_cancels_those_that_wait() {
    let (mut stage, mut probe) = Stage::probe("raw paste dawdle", 1);
    let mut write = |data: &str| {
        stage
            .agent
            .send("terminal.write", json!({"sessionId": "1", "data": data}))
    };
    let requests: Vec<u64> = (0..16).map(|number| write(&number.to_string())).collect();
    stage.agent.answer(requests[0]).accepted();
    stage
        .agent
        .send("terminal.write", json!({"sessionId": "1", "data": "16"}));
    stage.agent.write("1", "too many").fails("LIMIT_EXCEEDED");
    stage.window.send("k");
    requests[1..]
        .iter()
        .for_each(|&request| drop(stage.agent.answer(request).dropped("typed")));
    probe.order("listen");
    probe.received_only("\x1b[200~0\x1b[201~k", &stage.window);
    stage.window.send("\r");
    probe.receives("\r");
    (0..9).for_each(|number| {
        _ = stage.agent.send(
            "terminal.write",
            json!({"sessionId": "1", "data": number.to_string()}),
        )
    });
    probe.receives(
        &(0..9)
            .map(|number| format!("\x1b[200~{number}\x1b[201~"))
            .collect::<String>(),
    );
}
