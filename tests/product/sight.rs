//! A hold's clock runs only while the person can see all of it.

use std::time::{Duration, Instant};

use crate::harness::*;

#[test]
fn holds_that_do_not_fit_wait_their_turn_and_each_is_shown_for_a_whole_hold() {
    let mut stage = Stage::shell("bash");
    stage.window.resize(100, 12);
    let ids = ["2", "3", "4", "5"];
    let mut requests = Vec::new();
    for id in ids {
        stage.window.command("new-tab -d");
        stage.window.wait_for(&format!("{id}:bash"));
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": id}))
            .ok();
    }
    for id in ids {
        let line = format!("touch ran{id} # {} end{id}", "long ".repeat(20));
        requests.push(
            stage
                .agent
                .send("terminal.run", json!({"sessionId": id, "data": line})),
        );
    }
    stage.window.wait_for(" waiting ");
    // The last moment at which each was known not to have been drawn.
    let mut unseen_at = ids.map(|_| Some(Instant::now()));
    let mut seen = ids.map(|_| false);
    until("all have run", || {
        let (now, screen) = (Instant::now(), stage.window.screen());
        for (index, id) in ids.iter().enumerate() {
            let has_run = stage.sandbox.path(&format!("ran{id}")).exists();
            seen[index] |= screen.contains(&format!("end{id}"));
            if has_run {
                assert!(seen[index], "{id} ran unseen");
                let since = unseen_at[index].take().filter(|_| index > 0);
                assert!(since.is_none_or(|since| since.elapsed() > Duration::from_millis(700)));
            } else if !seen[index] {
                unseen_at[index] = Some(now);
            }
        }
        unseen_at.iter().all(Option::is_none)
    });
    for request in requests {
        stage.agent.answer(request).accepted();
    }
}

#[test]
fn a_window_that_answers_late_has_shown_it_only_from_then() {
    let (mut stage, mut probe) = Stage::probe("raw", 3);
    stage.window.stall(true);
    let (read, asked) = (stage.agent.read_id("1"), Instant::now());
    let request = stage
        .agent
        .send("terminal.enter", json!({"sessionId": "1", "readId": read}));
    until("most of the hold has passed", || {
        asked.elapsed() > Duration::from_secs(2)
    });
    let resumed = Instant::now();
    stage.window.stall(false);
    let result = stage.agent.answer(request).ok();
    if result["accepted"] == true {
        probe.receives("\r");
        assert!(resumed.elapsed() >= Duration::from_secs(3));
    } else {
        assert_eq!(result["reason"], "not_shown");
    }
    probe.received_only("", &stage.window);
}

#[test]
fn a_window_that_stalls_midway_has_not_shown_it_and_can_show_the_next() {
    let (mut stage, mut probe) = Stage::probe("raw", 3);
    let request = stage.hold_enter();
    stage.window.mute(true);
    stage.agent.answer(request).dropped("not_shown");
    stage.window.mute(false);
    stage.agent.enter("1").accepted();
    probe.received_only("\r", &stage.window);
}

#[test]
fn a_paged_line_cannot_be_sent_before_its_last_page() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02c");
    stage.window.resize(40, 8);
    stage.agent.read_when("1", |read| read["columns"] == 40);
    stage.agent.settle("1");
    let line = format!("touch ran # {}the-end", "long ".repeat(30));
    let request = stage
        .agent
        .send("terminal.run", json!({"sessionId": "1", "data": line}));
    stage.window.wait_for("2/3");
    stage.window.send("\x02g\x02\r");
    stage.window.wait_for("3/3");
    assert!(!stage.sandbox.path("ran").exists());
    stage.agent.answer(request).accepted();
}

#[test]
fn a_window_with_no_room_for_a_hold_has_not_shown_it() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage.window.resize(12, 5);
    stage.agent.read_when("1", |read| read["columns"] == 12);
    stage.agent.enter("1").dropped("not_shown");
    probe.received_only("", &stage.window);
}
