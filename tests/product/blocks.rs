//! Several lines in one call, and what an agent may do about its own line and a far job.

use crate::harness::*;
use crate::relays::logged_in;

const HEREDOC: &str = "cat > out <<'END'\nall:\n\techo a\tb!!\n\n    done\nEND";

pub fn paste(agent: &mut Agent, id: &str, data: &str, more: Value) -> u64 {
    let read = agent.settle(id)["readId"].clone();
    let mut params = json!({"sessionId": id, "data": data, "readId": read});
    params
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    agent.send("terminal.paste", params)
}

fn enters(stage: &mut Stage, id: &str, data: &str) -> Answer {
    let request = paste(&mut stage.agent, id, data, json!({"enter": true}));
    stage.agent.answer(request)
}

#[test]
fn a_heredoc_with_tabs_takes_one_call_and_acts_only_once_it_has_shown_line_by_line() {
    for mut stage in [Stage::shell("bash"), Stage::shell("zsh"), logged_in("")] {
        stage.set_hold(60);
        let request = paste(&mut stage.agent, "1", HEREDOC, json!({"enter": true}));
        let rows = [
            " cat > out <<'END' ↵",
            "▌ ⇥   echo a⇥   b!! ↵",
            "▌     done ↵",
            "▌ END",
        ];
        for row in rows {
            stage.window.wait_for(row);
        }
        assert!(!stage.agent.read("1")["text"].to_string().contains("END"));
        until("it is sent", || {
            stage.window.prefix("\r");
            stage.sandbox.read("out") == "all:\n\techo a\tb!!\n\n    done\n"
        });
        stage.agent.answer(request).accepted();
        assert_eq!(stage.logged("text").last().unwrap(), HEREDOC);
    }
}

#[test]
fn fish_takes_a_block_and_so_does_an_owned_terminal_with_no_hold() {
    let mut stage = Stage::shell("fish");
    let block = "for n in 1 2\n\techo line $n\nend";
    assert_eq!(
        enters(&mut stage, "1", block).accepted()["output"],
        "line 1\nline 2"
    );
    // fish 3 takes the tabs out of a paste.
    let request = paste(&mut stage.agent, "1", "echo 'a\tb'", json!({"enter": true}));
    let result = stage.agent.answer(request).ok();
    assert!(
        result["reason"] == "not_echoed" || result["output"] == "a\tb",
        "{result}"
    );
    stage.window.mute(true);
    let id = stage.agent.start(json!({"shell": "bash"}));
    assert_eq!(
        enters(&mut stage, &id, &HEREDOC.replace('\n', "\r\n")).accepted()["exitCode"],
        0
    );
    assert!(stage.sandbox.read("out").starts_with("all:\n\techo"));
}

#[test]
fn without_enter_a_block_is_still_held_and_nothing_runs() {
    let mut stage = Stage::shell("bash");
    let request = paste(&mut stage.agent, "1", "touch a\ntouch b\n", json!({}));
    stage.window.wait_for("[Text pending]");
    assert_eq!(
        stage.agent.answer(request).accepted()["read"]["draft"],
        "a@outside"
    );
    assert!(!stage.sandbox.path("a").exists());
    stage.agent.enter("1").accepted();
    until("both have run", || stage.sandbox.path("b").exists());
}

#[test]
fn a_block_is_refused_where_it_could_act_or_join_the_persons_text() {
    let mut stage = Stage::shell("bash");
    for data in [
        "a\x1b[201~\nb",
        "a\u{9b}201~",
        "a\rb",
        "",
        &"a\n".repeat(8193),
    ] {
        enters(&mut stage, "1", data).fails("TERMINAL_DATA_INVALID");
    }
    enters(&mut stage, "1", "true\necho !!").dropped("would_expand");
    stage.window.send("mine");
    stage.agent.sees("1", "mine");
    enters(&mut stage, "1", "a\nb").dropped("line_not_empty");
    stage.window.send("\x03");
    stage.agent.read_when("1", |read| read["draft"].is_null());
    stage.agent.reply("1", "python3 -q").accepted();
    enters(&mut stage, "1", "def f():\n  pass\n").fails("TERMINAL_DATA_INVALID");
    let run = stage.sandbox.command(&["--as", "a", "run", "1", "a\nb"]);
    assert!(Sandbox::failure(run).contains("terminal.paste"));
}

#[test]
fn an_agents_next_run_replaces_its_own_dropped_line() {
    for shell in ["bash", "zsh", "fish"] {
        let mut stage = Stage::shell(shell);
        let request = stage.begin_run("touch wrong é");
        stage.window.wait_for("[Enter pending]");
        stage.window.prefix("\x7f");
        stage.agent.answer(request).dropped("cancelled");
        stage.set_hold(1);
        assert_eq!(
            stage.agent.run("1", "echo right").accepted()["output"],
            "right"
        );
        assert_eq!(stage.logged("enter").last().unwrap(), "echo right");
    }
}

#[test]
fn an_interrupt_behind_a_relay_stops_the_far_job_and_not_the_relay() {
    let mut stage = logged_in("");
    stage.window.send("echo a''sleep; sleep 100\r");
    stage.agent.sees("1", "asleep");
    let signal = |name: &str| json!({"sessionId": "1", "signal": name});
    stage
        .agent
        .call("terminal.signal", signal("terminate"))
        .fails("TERMINAL_SIGNAL_INVALID");
    stage
        .agent
        .call("terminal.signal", signal("interrupt"))
        .accepted();
    let read = stage
        .agent
        .read_when("1", |read| read["text"].as_str().unwrap().ends_with("far$"));
    assert_eq!(read["foreground"], "ssh");
}

#[test]
fn a_run_does_not_join_the_agents_own_block_at_a_prompt_without_marks() {
    let mut stage = logged_in("");
    let request = paste(&mut stage.agent, "1", "cd .\nrm -f x ", json!({}));
    stage.agent.answer(request).accepted();
    stage.agent.settle("1");
    stage
        .agent
        .reply("1", "cat notes")
        .dropped("line_not_empty");
}
