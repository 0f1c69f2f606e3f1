//! Holds of a workspace that the person is not in, shown and stopped from the one that they are.

use rustix::process::Signal;

use crate::harness::*;

fn server_of(stage: &Stage, name: &str) -> i64 {
    let mut all = stage.sandbox.workspaces().into_iter();
    all.find(|workspace| workspace["name"] == name).unwrap()["pid"]
        .as_i64()
        .unwrap()
}

fn go_away(stage: &Stage) {
    stage.window.command("workspace other");
    stage
        .window
        .wait_until(|rows| rows.last().unwrap().starts_with(" other "));
}

/// A probe in the workspace `w` with an Enter pending, and the person in `other`.
fn pending_elsewhere(hold_seconds: u32) -> (Stage, Probe, u64) {
    let (mut stage, probe) = Stage::probe("raw", hold_seconds);
    go_away(&stage);
    let request = stage.hold_enter();
    stage.window.wait_for("a@outside → w:1");
    (stage, probe, request)
}

#[track_caller]
fn received_nothing(stage: &Stage, probe: Probe) {
    stage.sandbox.run(&["kill", "w"]);
    assert_eq!(probe.last_words(), "");
}

#[test]
fn a_command_runs_in_another_workspace_after_its_hold_has_shown_here() {
    let mut stage = Stage::shell("bash");
    go_away(&stage);
    let params = json!({"sessionId": "1", "data": "echo $((6 * 7))"});
    let request = stage.agent.send("terminal.run", params);
    stage
        .window
        .wait_for("[Enter pending] a@outside → w:1  echo $((6 * 7))");
    assert_eq!(stage.agent.answer(request).accepted()["output"], "42");
    stage.window.wait_for("in w, a@outside → 1");
}

#[test]
fn a_far_hold_quotes_what_it_goes_to_and_a_long_one_is_paged_to_its_end() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    let rows: String = (1..=12).map(|n| format!("\r\nchoice {n}.")).collect();
    probe.print(&format!("{rows}\r\nWhich? "));
    stage.window.wait_for("Which?");
    go_away(&stage);
    let request = stage.hold_enter();
    for row in ["│ choice 1.", "│ choice 12."] {
        stage.window.wait_for(row);
    }
    stage.agent.answer(request).accepted();
    probe.receives("\r");
}

#[test]
fn a_move_drops_no_hold_and_going_to_one_gives_its_pane_the_keys() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let request = stage.hold_enter();
    go_away(&stage);
    stage.window.wait_for("→ w:1");
    stage.window.prefix("b");
    stage.window.command("workspace third");
    stage.window.wait_for(" third ");
    stage.window.wait_for("→ w:1");
    stage.window.prefix("gx");
    stage.agent.answer(request).dropped("typed");
    probe.receives("x");
}

#[test]
fn the_drop_key_and_the_stop_key_reach_every_workspace() {
    let (mut stage, probe, request) = pending_elsewhere(60);
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
    stage.window.wait_gone("[Enter pending]");
    let request = stage.hold_enter();
    stage.window.prefix("S");
    stage.agent.answer(request).dropped("revoked");
    stage.window.wait_for("revoked a@* in w");
    received_nothing(&stage, probe);
}

#[test]
fn a_far_hold_cannot_be_sent_from_here() {
    let (mut stage, probe, request) = pending_elsewhere(60);
    stage.window.wait_for(" 58s");
    stage.window.prefix("\r");
    stage.window.wait_for(" 57s");
    stage.window.prefix("d");
    stage.agent.answer(request).dropped("detached");
    stage.agent.write("1", "x").fails("WORKSPACE_DETACHED");
    received_nothing(&stage, probe);
}

#[test]
fn nothing_goes_in_while_the_persons_workspace_stalls() {
    let (mut stage, probe, request) = pending_elsewhere(4);
    let server = server_of(&stage, "other");
    stage.window.wait_for(" 3s");
    kill(server, Signal::STOP);
    let answer = stage.agent.answer(request);
    kill(server, Signal::CONT);
    answer.dropped("not_shown");
    received_nothing(&stage, probe);
}

#[test]
fn nothing_goes_in_when_the_persons_workspace_dies() {
    let (mut stage, probe, request) = pending_elsewhere(60);
    kill(server_of(&stage, "other"), Signal::KILL);
    stage.agent.answer(request).dropped("detached");
    received_nothing(&stage, probe);
}

#[test]
fn a_workspace_that_comes_back_releases_nothing_on_old_answers() {
    let (mut stage, probe) = Stage::probe("raw", 60);
    let server = server_of(&stage, "w");
    go_away(&stage);
    let request = stage.hold_enter();
    stage.window.wait_for(" 55s");
    kill(server, Signal::STOP);
    stage.window.wait_gone("→ w:1");
    kill(server, Signal::CONT);
    stage.window.wait_for(" 59s");
    kill(server, Signal::STOP);
    stage.window.prefix("\x7f");
    stage.window.wait_gone("→ w:1");
    kill(server, Signal::CONT);
    stage.agent.answer(request).dropped("cancelled");
    received_nothing(&stage, probe);
}

#[test]
fn a_window_that_is_not_the_persons_watches_no_workspace() {
    let (mut stage, probe) = Stage::probe("raw", 1);
    let id = stage.agent.start(json!({}));
    let nested = "env -u KEYWARD_SOCKET -u KEYWARD_TERMINAL $KEYWARD new -w x\r";
    stage.agent.write(&id, nested).accepted();
    stage.agent.sees(&id, "━");
    stage.set_hold(60);
    let request = stage.hold_enter();
    stage.window.wait_for(" 58s");
    assert!(!stage.agent.read(&id).to_string().contains("pending"));
    stage.window.prefix("d");
    stage.agent.answer(request).dropped("detached");
    stage.agent.enter("1").fails("WORKSPACE_DETACHED");
    received_nothing(&stage, probe);
}

#[test]
fn neither_the_sidebar_nor_another_window_resizes_a_held_terminal() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let columns = |stage: &mut Stage| stage.agent.sessions()[0]["columns"].clone();
    let request = stage.hold_enter();
    stage.window.prefix("b");
    stage.window.wait_for("needs you");
    let small = Window::open(stage.sandbox.command(&["attach", "w"]), 70, 20);
    small.wait_for("[Enter pending]");
    assert_eq!(columns(&mut stage), 100);
    small.wait_for(" 57s");
    small.prefix("\r");
    stage.agent.answer(request).accepted();
    probe.receives("\r");
    until("it has its new size", || columns(&mut stage) == 70);
}
