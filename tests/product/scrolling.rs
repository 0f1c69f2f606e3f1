//! Scrolling with the mouse, and where keys go afterwards.

use std::time::{Duration, Instant};

use crate::harness::*;

const WHEEL_UP: &str = "\x1b[<64;5;5M";
const PRESS: &str = "\x1b[<0;1;10M";
/// The pointer is on the pane's title.
const DRAG_ABOVE: &str = "\x1b[<32;1;1M";
const RELEASE_ABOVE: &str = "\x1b[<0;1;1m";

/// A program that has printed 100 lines, and reports each byte that it gets.
fn stage_with_history() -> (Stage, Probe) {
    let (stage, mut probe) = Stage::probe("raw", 1);
    let lines: String = (1..=100).map(|n| format!("\r\nline {n}.")).collect();
    probe.print(&lines);
    stage.window.wait_for("line 100.");
    (stage, probe)
}

#[test]
fn a_line_typed_after_the_wheel_runs_whole() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "seq 200").accepted();
    stage.window.send(&WHEEL_UP.repeat(5));
    stage.window.wait_for("scroll 15/");
    stage.window.send("echo my note > out\r");
    until("it has run", || stage.sandbox.read("out") == "my note\n");
    stage.window.wait_for("$ echo my note > out");
}

#[test]
fn whatever_the_mouse_did_to_the_view_all_input_goes_to_the_program() {
    let (stage, mut probe) = stage_with_history();
    let click: &str = "\x1b[<0;2;6M\x1b[<0;2;6m";
    for mouse in [
        WHEEL_UP.to_owned(),
        [WHEEL_UP, click].concat(),
        [WHEEL_UP, click, click].concat(),
        [WHEEL_UP, PRESS, DRAG_ABOVE, RELEASE_ABOVE].concat(),
        [PRESS, DRAG_ABOVE].concat(),
    ] {
        for (sent, received) in [
            ("qvy/\r", "qvy/\r"),
            ("\x03", "\x03"),
            ("\x1b[A", "\x1b[A"),
            ("\x02\x02", "\x02"),
            ("\x1b[200~pasted\x1b[201~", "pasted"),
        ] {
            stage.window.send(&mouse);
            stage.window.wait_gone("line 100.");
            stage.window.send(sent);
            probe.receives(received);
            stage.window.wait_for("line 100.");
        }
    }
}

#[test]
fn a_key_ends_a_drag_so_that_its_release_holds_no_view_still() {
    let (stage, mut probe) = stage_with_history();
    stage
        .window
        .send(&[PRESS, DRAG_ABOVE, "a", DRAG_ABOVE, RELEASE_ABOVE].concat());
    probe.received_only("a", &stage.window);
    probe.print("\r\nlater");
    stage.window.wait_for("later");
}

#[test]
fn copy_mode_that_was_asked_for_keeps_its_keys_before_or_after_the_wheel() {
    let (stage, mut probe) = stage_with_history();
    let wheel_down: &str = "\x1b[<65;5;5M";
    for entry in [
        [WHEEL_UP, "\x02["].concat(),
        ["\x02[", WHEEL_UP].concat(),
        [WHEEL_UP, "\x02[", wheel_down, WHEEL_UP].concat(),
    ] {
        stage.window.send(&entry);
        stage.window.wait_for("copy 3/");
        stage.window.send("g");
        stage.window.wait_for("line 1.");
        stage.window.send("q");
        stage.window.wait_for("line 100.");
    }
    probe.received_only("", &stage.window);
}

#[test]
fn quick_select_in_a_scrolled_view_takes_keys_only_while_it_has_labels() {
    let (stage, mut probe) = stage_with_history();
    probe.print("\r\nsrc/main.rs\r\n\r\n\r\n\r\nend");
    stage.window.wait_for("end");
    stage.window.send(&[WHEEL_UP, "\x02f"].concat());
    stage.window.wait_for("quick select");
    stage.window.send("q");
    stage.window.wait_for("scroll 3/");
    stage.window.send("q");
    probe.received_only("q", &stage.window);
}

/// Waits until nothing has woken the server for ten steps of a drag. Only Linux counts that.
fn wait_for_rest(sandbox: &Sandbox) {
    let path: String = format!("/proc/{}/status", sandbox.server_pid());
    let wakings = || {
        let status: String = std::fs::read_to_string(&path).unwrap_or_default();
        let line = status.lines().find(|line| line.starts_with("voluntary"));
        line.map(str::to_owned)
    };
    let (mut last, mut since) = (wakings(), Instant::now());
    until("the server rests", || {
        if wakings() != last {
            (last, since) = (wakings(), Instant::now());
        }
        since.elapsed() > Duration::from_millis(300)
    });
}

#[test]
fn a_drag_that_rests_on_an_edge_scrolls_to_the_end_and_then_nothing_ticks() {
    let (stage, _probe) = stage_with_history();
    stage.window.send(&[PRESS, DRAG_ABOVE].concat());
    stage.window.wait_for("ready>");
    wait_for_rest(&stage.sandbox);
    stage.window.send(RELEASE_ABOVE);
    until("all above the press is copied", || {
        let copied: String = stage.window.clipboard();
        copied.starts_with("ready>") && copied.ends_with("line 80.\nl")
    });

    stage.window.send(&WHEEL_UP.repeat(30));
    stage.window.wait_for("ready>");
    stage.window.send(&[PRESS, "\x1b[<32;20;30M"].concat());
    stage.window.wait_for("line 100.");
    stage.window.send("\x1b[<0;20;30m");
    until("all below the press is copied", || {
        let copied: String = stage.window.clipboard();
        copied.starts_with("line 8.") && copied.ends_with("line 100.")
    });
}

#[test]
fn a_drag_stops_scrolling_when_it_comes_back_or_ends() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "seq 9000").accepted();
    let rows_up = |rows: &[String]| -> Option<u32> {
        let badge: &str = rows[0].split_once("copy ")?.1;
        badge.split_once('/')?.0.parse().ok()
    };
    for stop in ["\x1b[<32;1;5M", RELEASE_ABOVE] {
        stage.window.send(&["\x02[", PRESS, DRAG_ABOVE].concat());
        stage.window.wait_until(|rows| rows_up(rows) > Some(5));
        stage.window.send(stop);
        wait_for_rest(&stage.sandbox);
        assert!(rows_up(&stage.window.rows()) < Some(1000));
        stage.window.send("q");
        stage.window.wait_for("9000");
    }
}
