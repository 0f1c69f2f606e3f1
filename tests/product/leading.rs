//! One agent that leads others, and learns of each thing that they do once.

use crate::blocks::paste;
use crate::harness::*;

fn with_chat() -> Stage {
    let stage = Stage::shell("bash");
    stage
        .sandbox
        .write("chat.py", include_str!("harness/chat.py"));
    stage
}

fn chat_in_1(argument: &str) -> Stage {
    let mut stage = with_chat();
    stage
        .agent
        .run("1", &format!("python3 chat.py {argument}"))
        .accepted();
    stage
}

fn task(word: &str) -> String {
    let lines: Vec<String> = (1..=20).map(|n| format!("step {n}: {word}")).collect();
    lines.join("\n")
}

#[test]
fn each_dialog_and_each_finished_turn_is_given_once_and_can_be_told_apart() {
    for argument in ["reports", "silent"] {
        let mut stage = with_chat();
        let command = json!({"command": ["python3", "chat.py", argument]});
        let ids = [(); 2].map(|()| stage.agent.start(command.clone()));
        for (id, word) in ids.iter().zip(["ask", "work"]) {
            stage.agent.sees(id, "│ >");
            let request = paste(
                &mut stage.agent,
                id,
                &task(word),
                json!({"enter": true, "wait": false}),
            );
            assert!(stage.agent.answer(request).accepted()["ended"].is_null());
        }
        let next = |stage: &mut Stage| stage.agent.wait(json!({"sessionIds": ids}));
        stage.sandbox.write(&format!("go-{}", ids[1]), "");
        let done = next(&mut stage);
        assert_has(&done, json!({"sessionId": ids[1], "ended": "input"}));
        assert!(
            done["output"].to_string().contains("DONE: 20 lines"),
            "{done}"
        );
        assert_ne!(done["status"]["state"], "blocked", "a bell is no question");
        stage.sandbox.write(&format!("go-{}", ids[0]), "");
        let dialog = next(&mut stage);
        assert_eq!(
            (&dialog["sessionId"], &dialog["status"]["state"]),
            (&json!(ids[0]), &json!("blocked")),
            "{dialog}"
        );
        stage.agent.enter(&ids[0]).accepted();
        let done = next(&mut stage);
        assert_eq!(done["sessionId"], ids[0]);
        assert_eq!(done["status"]["state"] == "done", argument == "reports");
        let nothing = stage
            .agent
            .wait(json!({"sessionIds": ids, "timeoutMs": 1000}));
        assert_eq!(nothing["ended"], "timeout");
    }
}

#[test]
fn text_that_a_chat_shows_as_a_label_gets_a_held_enter() {
    let mut stage = chat_in_1("reports");
    stage.sandbox.write("go-1", "");
    let request = stage.begin_run(&"word ".repeat(200));
    stage.window.wait_for("[Enter pending]");
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
    stage.set_hold(1);
    let result = stage.agent.reply("1", &"word ".repeat(200)).accepted();
    assert!(
        result["output"].to_string().contains("1 lines, 1000 bytes"),
        "{result}"
    );
    assert_has(&result["read"], json!({"draft": null}));
    let request = paste(&mut stage.agent, "1", &task("work"), json!({"enter": true}));
    let result = stage.agent.answer(request).accepted();
    assert_eq!(result["status"]["state"], "done");
    assert!(
        result["output"].to_string().contains("20 lines"),
        "{result}"
    );
}

#[test]
fn a_spinner_does_not_drop_escape_and_no_key_passes_for_enter() {
    let mut stage = chat_in_1("reports");
    stage
        .agent
        .keys("1", &["shift-enter"])
        .fails("TERMINAL_KEY_INVALID");
    let read = stage.agent.settle("1")["readId"].clone();
    let params =
        json!({"sessionId": "1", "data": "say DONE at the end", "readId": read, "wait": false});
    stage.agent.call("terminal.run", params).accepted();
    assert!(stage.agent.sees("1", "Thinking")["draft"].is_null());
    let echo = stage
        .agent
        .wait(json!({"sessionId": "1", "pattern": "DONE", "timeoutMs": 300}));
    assert_eq!(
        (&echo["ended"], &echo["status"]["state"]),
        (&json!("timeout"), &json!("working"))
    );
    stage.agent.keys("1", &["escape"]).accepted();
    stage.agent.sees("1", "Interrupted");
}

#[test]
fn two_waits_for_one_pattern_get_its_matches_in_turn() {
    for end in ["\\n", ""] {
        let mut stage = Stage::shell("bash");
        let job = format!(
            "for n in 1 2 3; do printf \"\\rcompiled $n{end}\"; until [ -e $n ]; do sleep .05; done; done"
        );
        let started = stage
            .sandbox
            .run(&["--as", "a", "run", "1", &job, "--no-wait"]);
        assert!(started.status.success(), "{started:?}");
        let params = json!({"sessionId": "1", "pattern": "compiled \\d"});
        for n in 1..=3 {
            assert_eq!(
                stage.agent.wait(params.clone())["match"],
                format!("compiled {n}")
            );
            stage.sandbox.write(&n.to_string(), "");
        }
    }
}

#[test]
fn a_long_output_keeps_its_first_lines_and_says_what_is_lost() {
    let mut stage = Stage::shell("bash");
    let line = "seq 100000 | sed 's/^500$/error: here/'";
    let params = json!({"sessionId": "1", "data": line, "maxBytes": 200});
    let ran = stage.agent.call("terminal.run", params).accepted();
    let output = ran["output"].as_str().unwrap();
    assert!(
        output.starts_with("1\n2\n") && output.ends_with("\n100000"),
        "{ran}"
    );
    assert_eq!(ran["linesLeftOut"], 100_001 - output.lines().count());
    let id = ran["commandId"].as_str().unwrap();
    let grep = |stage: &mut Stage, pattern: &str| {
        let params =
            json!({"sessionId": "1", "commandId": id, "grep": pattern, "maxBytes": 1 << 20});
        stage.agent.call("terminal.read", params).ok()
    };
    assert_eq!(grep(&mut stage, "error")["text"], "error: here");
    let all = grep(&mut stage, "^(\\d+|error.*)$");
    let found = all["text"].as_str().unwrap().lines().count() as u64;
    assert_eq!(found + all["linesLost"].as_u64().unwrap(), 100_000);
    let said = stage.sandbox.run(&[
        "--as",
        "a",
        "read",
        "1",
        "--command",
        id,
        "--grep",
        "^5000$",
    ]);
    assert!(
        text(&said.stderr).contains("neither searched nor given"),
        "{said:?}"
    );
    stage.window.command("clear-history");
    until("it is forgotten", || {
        grep(&mut stage, "error")["text"] == ""
    });
}

#[test]
fn many_waits_on_one_flood_each_find_their_line() {
    let mut stage = Stage::shell("bash");
    let flood = "until [ -e go ]; do sleep .05; done; seq 150000; cat";
    let id = stage.agent.start(json!({"command": ["sh", "-c", flood]}));
    let lines: Vec<String> = (1..=60).map(|n| (n * 2401).to_string()).collect();
    let wait = |line: &String| {
        let params = json!({"sessionId": id, "pattern": format!("^{line}$"), "maxBytes": 100});
        stage.agent.send("terminal.wait", params)
    };
    let requests: Vec<u64> = lines.iter().map(wait).collect();
    stage.agent.read(&id);
    stage.sandbox.write("go", "");
    for (request, line) in requests.into_iter().zip(lines) {
        assert_has(
            &stage.agent.answer(request).ok(),
            json!({"match": line, "linesLost": null}),
        );
    }
}

#[test]
fn a_new_terminal_takes_a_name_and_variables() {
    let mut stage = Stage::shell("bash");
    let words = "--as a start --name fixer --env API_TOKEN=hunter2hunter2 --env B=x=y";
    let id = text(&stage.sandbox.run(&Vec::from_iter(words.split(' '))).stdout);
    stage.window.wait_for("2:fixer");
    assert_eq!(
        stage.agent.run(id.trim(), "echo $B").accepted()["output"],
        "x=y"
    );
    assert!(stage.logged("start")[0].contains("[masked]"));
    stage
        .agent
        .call("terminal.start", json!({"env": {"A=": "b"}}))
        .fails("INVALID_REQUEST");
}

#[test]
fn reports_follow_their_protocol_at_its_edges() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    let steps = [
        (
            "\x1b]7501;state=idle:state=blocked:id=a\x07",
            json!("blocked"),
        ),
        ("\x1b]7501;state=clear:id=\x07", json!("blocked")),
        ("\x1bc", Value::Null),
    ];
    for (number, (output, state)) in steps.into_iter().enumerate() {
        probe.print(&format!("{output}\r\nstep {number}."));
        stage.agent.sees("1", &format!("step {number}."));
        assert_eq!(stage.agent.sessions()[0]["status"]["state"], state);
    }
}
