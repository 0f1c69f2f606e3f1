//! `terminal.commands`, and reading part of what a terminal has shown: by command, by pattern, with styles.

use crate::harness::*;

#[track_caller]
fn read_text(stage: &mut Stage, params: Value) -> String {
    let read = stage.agent.call("terminal.read", params).ok();
    read["text"].as_str().unwrap().to_owned()
}

#[track_caller]
fn next_command(follower: &mut Agent) -> Value {
    loop {
        let notification = follower.notification();
        if notification["method"] == "terminal.command" {
            return notification["params"].clone();
        }
    }
}

#[test]
fn each_command_is_a_record_and_subscribers_hear_of_its_end() {
    for shell in ["bash", "zsh", "fish"] {
        let mut stage = Stage::shell(shell);
        let mut follower = stage.sandbox.agent("a");
        follower.call("terminal.subscribe", json!({})).ok();
        stage.window.send("cd /usr\r");
        let home = stage.sandbox.path("").canonicalize().unwrap();
        assert_has(
            &next_command(&mut follower),
            json!({"sessionId": "1", "line": "cd /usr", "author": "person", "cwd": home, "exitCode": 0}),
        );
        stage.agent.settle("1");
        let line = format!("sleep .2; sh -c 'exit 3' {}", "é".repeat(120));
        let result = stage.agent.run("1", &line).accepted();
        let record = json!({
            "commandId": result["commandId"], "line": line, "author": "a@outside", "cwd": "/usr", "exitCode": 3,
        });
        assert_has(&next_command(&mut follower), record.clone());
        stage.window.send("\rcat\r");
        stage
            .agent
            .read_when("1", |read| read["foreground"] == "cat");
        stage.agent.settle("1");
        let commands = stage.agent.commands("1");
        assert_eq!(commands.len(), 3, "{commands:?}");
        assert_has(&commands[1], record);
        assert!(commands[1]["durationMs"].as_u64().unwrap() >= 100);
        assert!(commands[1]["startedAt"].as_str().unwrap().ends_with('Z'));
        assert_has(
            &commands[2],
            json!({"line": "cat", "author": "person", "durationMs": null, "exitCode": null}),
        );
        let listed = stage
            .sandbox
            .run(&["commands", "1", "--last", "2", "--as", "a"]);
        let listed = text(&listed.stdout);
        assert!(
            listed.lines().count() == 2 && listed.contains("exit 3") && listed.contains("running"),
            "{listed}"
        );
    }
}

#[test]
fn a_line_typed_ahead_is_the_persons_though_an_agent_pressed_a_later_enter() {
    let mut stage = Stage::shell("bash");
    stage.window.send("sleep .3\recho ahead\r");
    stage.agent.sees("1", "\nahead");
    stage.agent.run("1", "true").accepted();
    let commands = stage.agent.commands("1");
    let authors: Vec<&Value> = commands.iter().map(|command| &command["author"]).collect();
    assert_eq!(authors, ["person", "person", "a@outside"]);
}

#[test]
fn a_command_that_ends_its_shell_has_ended() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    let result = stage.agent.run(&id, "exit 5").accepted();
    assert_has(&result, json!({"ended": "exited", "exitCode": 5}));
    let record = stage.agent.commands(&id).remove(0);
    assert!(
        record["exitCode"] == 5 && record["durationMs"].is_u64(),
        "{record}"
    );
    assert_has(&next_command(&mut follower), record);
}

#[test]
fn command_lines_are_masked_and_private_time_leaves_no_record() {
    for shell in ["bash", "zsh"] {
        let mut stage = Stage::shell(shell);
        let mut follower = stage.sandbox.agent("a");
        follower.call("terminal.subscribe", json!({})).ok();
        stage.window.send("export DB_PASSWORD=hunter2\r");
        let masked = "export DB_PASSWORD=[masked]";
        assert_eq!(next_command(&mut follower)["line"], masked);
        let earlier = stage.agent.commands("1").remove(0);
        assert_eq!(earlier["line"], masked);

        stage.window.prefix("P");
        stage.window.send("echo unto''ld; false\r");
        stage.window.wait_for("untold");
        stage.window.send("cat # unspoken\runto");
        stage.window.wait_for("unspoken");
        stage.window.prefix("P");
        until("it is public", || stage.agent.sessions().len() == 1);
        stage.window.send("\x03");
        stage.agent.wait(json!({"sessionId": "1"}));
        stage.window.prefix("P");
        stage.window.send("true unto");
        stage.window.wait_for("true unto");
        stage.window.prefix("P");
        until("it is public", || stage.agent.sessions().len() == 1);
        stage.window.send("\r");
        stage.agent.settle("1");
        stage.window.send("echo public\r");
        stage.agent.sees("1", "\npublic");
        let mut seen = format!("{:?}", stage.agent.commands("1"));
        while !seen.ends_with("public\"") {
            seen += &next_command(&mut follower)["line"].to_string();
        }
        for id in 1..6 {
            let params = json!({"sessionId": "1", "commandId": id.to_string()});
            seen += &stage.agent.call("terminal.read", params).0.to_string();
        }
        assert!(
            !["unto", "unspoken", "export"]
                .iter()
                .any(|word| seen.contains(word)),
            "{shell}: {seen}"
        );
    }
}

#[test]
fn a_failure_in_long_output_is_found_by_command_and_pattern() {
    let mut stage = Stage::shell("bash");
    let suite =
        "seq -f 'test %g ... ok, and that took no time at all' 4500 | sed '2000s/ok/FAILED/'";
    stage.window.send(&format!("{suite}; false\r"));
    stage.agent.sees("1", "test 4500");
    stage.window.send("echo FAIL''ED elsewhere\r");
    stage.agent.sees("1", "FAILED elsewhere");
    let id = stage.agent.commands("1")[0]["commandId"].clone();
    let params = json!({"sessionId": "1", "commandId": id, "grep": "FAILED", "context": 1});
    let found = read_text(&mut stage, params);
    let starts: Vec<&str> = found.lines().map(|line| &line[..16]).collect();
    assert_eq!(
        starts,
        ["test 1999 ... ok", "test 2000 ... FA", "test 2001 ... ok"]
    );
    let everywhere = read_text(&mut stage, json!({"sessionId": "1", "grep": "FAILED"}));
    assert_eq!(everywhere.lines().count(), 3, "{everywhere}");
    let params = json!({"sessionId": "1", "commandId": id, "maxBytes": 100});
    let end = stage.agent.call("terminal.read", params).ok();
    assert!(end["truncated"] == true && end["text"].as_str().unwrap().ends_with("at all"));
    for mut wrong in [
        json!({"commandId": "99"}),
        json!({"commandId": id, "lines": 1}),
        json!({"grep": "("}),
        json!({"context": 1}),
    ] {
        wrong["sessionId"] = json!("1");
        let answer = stage.agent.call("terminal.read", wrong);
        answer.fails("INVALID_REQUEST");
    }
}

#[test]
fn styles_highlights_and_patterns_give_away_no_secret_and_no_concealed_text() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write(
        "shown",
        "\x1b[31mred\x1b[m plain\n\x1b[7;8mhidden\x1b[m end\nDB_PASSWORD=hun\x1b[7mter2\x1b[m\n\
         \x1b[44m chosen \x1b[m\n",
    );
    let id = stage.agent.run("1", "cat shown").accepted()["commandId"].clone();
    for mut params in [
        json!({}),
        json!({"lines": 9}),
        json!({"commandId": id}),
        json!({"grep": "^red plain|end|DB"}),
    ] {
        (params["sessionId"], params["styled"]) = (json!("1"), json!(true));
        let styled = read_text(&mut stage, params.clone());
        assert!(
            styled.contains("31mred\x1b[") && styled.contains("[masked]"),
            "{styled:?}"
        );
        for max_bytes in (1..120).step_by(3) {
            params["maxBytes"] = json!(max_bytes);
            let read = stage.agent.call("terminal.read", params.clone()).ok();
            let seen = read.to_string();
            assert!(
                !["hidden", "hun", "ter2"]
                    .iter()
                    .any(|word| seen.contains(word)),
                "{seen}"
            );
        }
    }
    for guess in ["hidden", "=hun"] {
        let params = json!({"sessionId": "1", "grep": guess});
        assert_eq!(read_text(&mut stage, params), "");
    }
    assert_eq!(
        stage.agent.read("1")["highlights"],
        json!([{"row": 3, "text": "[masked]"}, {"row": 4, "text": "chosen"}])
    );
}

#[test]
fn a_record_has_the_agents_line_as_it_was_typed() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "printf abc").accepted();
    stage.agent.run("1", "echo 'one").accepted();
    stage.agent.reply("1", "two'").accepted();
    let listed = stage
        .agent
        .call("terminal.commands", json!({"sessionId": "1"}))
        .ok();
    assert_eq!(listed["commands"][1]["line"], "echo 'one\ntwo'");
}
