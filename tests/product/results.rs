//! A result is about the command that the caller's Enter started, and says how that ended.

use crate::harness::*;

const UNTIL_GO: &str = "sh -c 'until [ -e go ]; do sleep .02; done'";

/// Runs the command line as agent `a`, and gives its status and both its streams.
fn command_line(stage: &Stage, arguments: &[&str]) -> (i32, String, String) {
    let mut command = stage.sandbox.command(arguments);
    let output = command.env("KEYWARD_AGENT", "a").output().unwrap();
    let status = output.status.code().unwrap();
    (status, text(&output.stdout), text(&output.stderr))
}

/// Enters a line, and does not wait for its command.
fn launch(stage: &mut Stage, id: &str, line: &str) {
    let params = json!({"sessionId": id, "data": line, "timeoutMs": 0});
    stage.agent.call("terminal.run", params).accepted();
}

fn what_the_person_runs_next_is_no_part_of_a_result(shell: &str) {
    let mut stage = Stage::shell(shell);
    let line = format!("touch began; {UNTIL_GO}; echo mine; false");
    let params = json!({"sessionId": "1", "data": line});
    let request = stage.agent.send("terminal.run", params);
    until("it runs", || stage.sandbox.path("began").exists());
    let mut other = stage.sandbox.agent("a");
    other.read_when("1", |read| read["input"] == "busy");
    stage.window.send("echo their''s\r");
    stage.window.wait_for("their''s");
    stage.sandbox.write("go", "");
    let result = stage.agent.answer(request).accepted();
    assert_has(
        &result,
        json!({"ended": "prompt", "exitCode": 1, "output": "mine"}),
    );
    stage.window.wait_for("theirs");
    stage.window.send("echo la''ter\r");
    stage.agent.sees("1", "later");
    assert_has(
        &stage.agent.wait(json!({"sessionId": "1"})),
        json!({"exitCode": 1, "output": "mine", "commandId": result["commandId"]}),
    );
    let commands = stage.agent.commands("1");
    let authors: Vec<&Value> = commands.iter().map(|command| &command["author"]).collect();
    assert_eq!(authors, ["a@outside", "person", "person"]);
}

#[test]
fn what_the_person_runs_next_is_no_part_of_a_result_in_bash() {
    what_the_person_runs_next_is_no_part_of_a_result("bash");
}

#[test]
fn what_the_person_runs_next_is_no_part_of_a_result_in_zsh() {
    what_the_person_runs_next_is_no_part_of_a_result("zsh");
}

#[test]
fn what_the_person_runs_next_is_no_part_of_a_result_in_fish() {
    what_the_person_runs_next_is_no_part_of_a_result("fish");
}

#[test]
fn a_rejected_line_is_a_failure_and_a_comment_is_not() {
    let mut stage = Stage::shell("bash");
    for (shell, line, complaint) in [
        ("bash", "echo \"done!ok\"", "event not found"),
        ("bash", "echo )", "syntax error"),
        ("zsh", "echo \"done!ok\"", "event not found"),
        ("zsh", "echo )", "parse error"),
        ("fish", "echo )", "Unexpected"),
    ] {
        let id = stage.agent.start(json!({"shell": shell}));
        stage.agent.run(&id, "true").accepted();
        for _ in 0..if shell == "fish" { 1 } else { 2 } {
            let (status, output, state) = command_line(&stage, &["run", &id, line]);
            assert!(
                status == 4 && output.contains(complaint),
                "{shell} {line}: {status} {output:?} {state}"
            );
        }
    }
    let id = stage.agent.start(json!({"shell": "bash"}));
    stage.agent.run(&id, "false").accepted();
    for line in ["# only a remark", ""] {
        let (status, output, state) = command_line(&stage, &["run", &id, line]);
        assert_eq!((status, &*output), (0, ""), "{state}");
    }
}

#[test]
fn a_continuation_prompt_is_shown_and_the_command_can_be_finished() {
    let mut stage = Stage::shell("bash");
    let zsh = stage.agent.start(json!({"shell": "zsh"}));
    for (id, prompt) in [("1", ">"), (&zsh, "quote>")] {
        let result = stage.agent.run(id, "echo it's").accepted();
        assert_has(
            &result,
            json!({"ended": "input", "exitCode": null, "output": prompt}),
        );
        let result = stage.agent.reply(id, "so'").accepted();
        assert_has(&result, json!({"exitCode": 0, "output": "its\nso"}));
    }
}

#[test]
fn a_wait_for_a_pattern_gives_the_line_or_ends_when_the_command_fails() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({"shell": "bash"}));
    let listening = ["wait", &id, "--pattern", "listening", "--timeout", "600"];
    launch(
        &mut stage,
        &id,
        "sleep .3; echo port in use; false # listening",
    );
    let (status, output, state) = command_line(&stage, &listening);
    assert!(
        status == 3 && output == "port in use\n" && state.contains("Exit code 1"),
        "{status} {output:?} {state}"
    );
    launch(&mut stage, &id, "(sleep .3; echo now listening on 80) &");
    assert_has(
        &stage
            .agent
            .wait(json!({"sessionId": id, "pattern": "listen"})),
        json!({"ended": "pattern"}),
    );
    launch(&mut stage, &id, "echo one; echo now listening on 80; cat");
    assert_has(
        &stage
            .agent
            .wait(json!({"sessionId": id, "pattern": "listen"})),
        json!({"ended": "pattern", "match": "now listening on 80", "exitCode": null}),
    );
    let again = ["wait", &id, "--pattern", "listening", "--timeout", "0.1"];
    assert_eq!(command_line(&stage, &again).0, 3);

    let absent = ["wait", &id, "--pattern", "absent", "--timeout", "0.1"];
    assert_eq!(command_line(&stage, &absent).0, 3);

    let dies = json!({"command": ["sh", "-c", "sleep .2; echo no; exit 1"]});
    let id = stage.agent.start(dies);
    let (status, output, _) = command_line(&stage, &["wait", &id, "--pattern", "listening"]);
    assert_eq!((status, &*output), (3, "no\n"));
}

#[test]
fn a_wait_on_several_terminals_answers_for_the_first_to_end() {
    let mut stage = Stage::shell("bash");
    let ids: Vec<String> = (0..5).map(|_| stage.agent.start(json!({}))).collect();
    for id in &ids {
        let line = format!("until [ -e go{id} ]; do sleep .05; done; echo {id}; (exit {id})");
        launch(&mut stage, id, &line);
    }
    let request = stage
        .agent
        .send("terminal.wait", json!({"sessionIds": ids}));
    stage.sandbox.write("go5", "");
    let first = json!({"sessionId": "5", "ended": "prompt", "exitCode": 5, "output": "5"});
    assert_has(&stage.agent.answer(request).ok(), first);
    for id in ["6", "3"] {
        stage.sandbox.write(&format!("go{id}"), "");
        stage.agent.read_when(id, |read| read["input"] == "paste");
    }
    assert_eq!(stage.agent.wait(json!({"sessionIds": ids}))["exitCode"], 6);
    let (_, output, state) = command_line(&stage, &["wait", "2", "3", "4"]);
    assert!(output == "3\n" && state.contains("sessionId: 3"), "{state}");
    let none = json!({"sessionIds": ["2", "4"], "timeoutMs": 50});
    assert_eq!(stage.agent.wait(none)["ended"], "timeout");
    for wrong in [
        json!({}),
        json!({"sessionIds": []}),
        json!({"sessionId": "2", "sessionIds": ["3"]}),
    ] {
        let answer = stage.agent.call("terminal.wait", wrong);
        answer.fails("INVALID_REQUEST");
    }
}

#[test]
fn long_output_keeps_its_start_and_its_end() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    let params = json!({"sessionId": id, "data": "seq 5000", "maxBytes": 400});
    let ran = stage.agent.call("terminal.run", params).accepted();
    let waited = stage.agent.wait(json!({"sessionId": id, "maxBytes": 400}));
    for result in [ran, waited] {
        let output = result["output"].as_str().unwrap();
        let left_out = 5000 - (output.lines().count() - 1);
        assert!(
            output.len() <= 400
                && output.starts_with("1\n2\n")
                && output.ends_with("4999\n5000")
                && output.contains(&format!(" {left_out} lines left out")),
            "{output}"
        );
        assert_has(
            &result,
            json!({"truncated": true, "linesLeftOut": left_out}),
        );
    }
    for max_bytes in [1, 7, 30, 60] {
        let params =
            json!({"sessionId": id, "data": "printf 'é%.0s' {1..999}", "maxBytes": max_bytes});
        let result = stage.agent.call("terminal.run", params).accepted();
        let output = result["output"].as_str().unwrap();
        assert!(output.len() <= max_bytes, "{result}");
        assert!(max_bytes == 1 || output.ends_with('é'), "{result}");
    }
}

#[test]
fn an_empty_run_presses_enter_and_waits() {
    let mut stage = Stage::shell("bash");
    let asks = "read -p 'Go on? [Y/n] ' answer; echo \"got <$answer>\"";
    assert_eq!(stage.agent.run("1", asks).accepted()["ended"], "input");
    assert_has(
        &stage.agent.reply("1", "").accepted(),
        json!({"ended": "prompt", "exitCode": 0, "output": "got <>"}),
    );
    stage.agent.write("1", "echo written").accepted();
    assert_eq!(stage.agent.run("1", "").accepted()["output"], "written");
    stage.window.send("touch mine");
    stage.agent.sees("1", "touch mine");
    stage.agent.run("1", "").dropped("line_not_empty");
}

#[test]
fn several_lines_are_one_paste_and_only_for_an_owner() {
    let mut stage = Stage::shell("bash");
    let lines = "echo one\necho two\nsh -c 'exit 3'";
    stage.agent.run("1", lines).fails("TERMINAL_DATA_INVALID");
    for shell in ["bash", "zsh", "fish"] {
        let id = stage.agent.start(json!({"shell": shell}));
        for lines in [lines.to_owned(), format!("{lines}\n")] {
            assert_has(
                &stage.agent.run(&id, &lines).accepted(),
                json!({"ended": "prompt", "exitCode": 3, "output": "one\ntwo"}),
            );
            assert_eq!(
                stage.agent.commands(&id).pop().unwrap()["line"],
                lines.trim()
            );
        }
    }
    let id = stage.agent.start(json!({"shell": "dash"}));
    stage.agent.run(&id, lines).fails("TERMINAL_DATA_INVALID");
}

#[test]
fn after_several_lines_in_one_write_a_wait_is_about_them_all() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    stage.agent.run(&id, "true").accepted();
    let lines = "sleep .2; echo one\rsleep .2; echo two; false\r";
    stage.agent.write(&id, lines).accepted();
    let result = stage.agent.wait(json!({"sessionId": id}));
    let output = result["output"].as_str().unwrap();
    assert!(
        result["exitCode"] == 1 && output.ends_with("one\ntwo"),
        "{result}"
    );
}

#[test]
fn a_subshell_is_a_command_though_its_shell_does_not_mark_its_start() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    let as_in_old_bash = "bind 'set enable-bracketed-paste off'; \
        __keyward_version=302 PS0= PROMPT_COMMAND=:";
    stage.agent.run(&id, as_in_old_bash).accepted();
    for code in [0, 3, 3] {
        let line = format!("(echo in; exit {code})");
        assert_has(
            &stage.agent.run(&id, &line).accepted(),
            json!({"output": "in", "exitCode": code, "rejected": null}),
        );
        assert_eq!(stage.agent.commands(&id).pop().unwrap()["line"], line);
    }
}

#[test]
fn the_quickest_commands_have_their_own_results_in_a_nested_shell_too() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    stage.sandbox.write(
        "nested",
        format!(
            "PS1='$ '\n{}",
            text(&stage.sandbox.run(&["shell-init", "bash"]).stdout)
        ),
    );
    for _ in 0..2 {
        for number in 0..50 {
            let result = stage
                .agent
                .run(&id, &format!("expr {number} | cat"))
                .accepted();
            assert_has(
                &result,
                json!({"output": number.to_string(), "exitCode": 0}),
            );
            assert!(result["commandId"].is_string(), "{result}");
        }
        stage.agent.run(&id, "bash --rcfile nested").accepted();
    }
}

#[test]
fn a_job_that_only_looks_like_a_question_does_not_end_a_wait() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({}));
    assert_has(
        &stage
            .agent
            .run(&id, "printf 'Ready? '; sleep 1.2; echo yes")
            .accepted(),
        json!({"ended": "prompt", "output": "Ready? yes"}),
    );
}

#[test]
fn a_command_for_vim_goes_as_keys() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("todo", "pick a\npick b\n");
    let opened = stage.agent.run("1", "vim -u NONE -N todo").accepted();
    assert_eq!(opened["ended"], "input");
    let mut last = opened;
    for command in [":2s/pick/fixup/", ":wq"] {
        let read = &last["read"]["readId"];
        let params = json!({"sessionId": "1", "data": command, "readId": read, "delivery": "keys"});
        last = stage.agent.call("terminal.run", params).accepted();
    }
    assert_has(&last, json!({"ended": "prompt", "exitCode": 0}));
    assert_eq!(stage.sandbox.read("todo"), "pick a\nfixup b\n");
}

#[test]
fn a_program_that_draws_its_own_cursor_takes_a_prompt_and_shows_its_question() {
    let mut stage = Stage::shell("bash");
    stage
        .sandbox
        .write("box.py", include_str!("harness/box.py"));
    let opened = stage.agent.run("1", "python3 box.py").accepted();
    assert_eq!(opened["ended"], "input");
    let before = stage.agent.read_id("1");
    let asked = stage.agent.reply("1", "tidy up").accepted();
    assert_has(
        &asked,
        json!({"ended": "input", "output": "Allow rm?\n Yes\n No"}),
    );
    assert_eq!(stage.sandbox.read("asked"), "tidy up");
    assert_eq!(
        asked["read"]["highlights"],
        json!([{"row": 2, "text": "Yes"}])
    );
    for (since, found) in [
        (Value::Null, Value::Null),
        (before.clone(), json!("Allow rm?")),
    ] {
        let params =
            json!({"sessionId": "1", "pattern": "Allow", "since": since, "timeoutMs": 200});
        assert_eq!(stage.agent.wait(params)["match"], found);
    }
    let since = json!({"sessionId": "1", "since": before});
    let read = stage.agent.call("terminal.read", since).ok();
    assert_eq!(read["text"], "Allow rm?\n Yes\n No");
    let moved = stage.agent.keys("1", &["down"]).accepted();
    assert_eq!(
        moved["read"]["highlights"],
        json!([{"row": 3, "text": "No"}])
    );
}

#[test]
fn a_command_that_has_been_reported_does_not_answer_a_wait_for_a_later_one() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "echo old; (exit 3)").accepted();
    stage.person_runs(&format!("{UNTIL_GO}; echo new"), "busy");
    let request = stage.agent.send("terminal.wait", json!({"sessionId": "1"}));
    stage.agent.read("1");
    stage.sandbox.write("go", "");
    assert_has(
        &stage.agent.answer(request).ok(),
        json!({"exitCode": 0, "output": "new"}),
    );
}
