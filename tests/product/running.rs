//! `terminal.run` and `terminal.wait`, and the prompt marks behind them.

use std::time::{Duration, Instant};

use crate::harness::*;

#[track_caller]
fn check_results(stage: &mut Stage, id: &str) {
    let wrapped = "w".repeat(250);
    for (line, output, code) in [
        ("echo one; echo two", "one\ntwo", 0),
        ("printf partial; sh -c 'exit 3'", "partial", 3),
        ("true", "", 0),
        (&format!("echo {wrapped}"), &wrapped, 0),
    ] {
        let result = stage.agent.run(id, line).accepted();
        assert_eq!(
            (&result["ended"], &result["output"], &result["exitCode"]),
            (&json!("prompt"), &json!(output), &json!(code)),
            "{result}"
        );
    }
}

#[test]
fn each_shell_gives_output_and_exit_code_guarded_and_owned() {
    for shell in ["bash", "zsh", "fish"] {
        let mut stage = Stage::shell(shell);
        check_results(&mut stage, "1");
        let id = stage.agent.start(json!({"shell": shell}));
        check_results(&mut stage, &id);
        stage.agent.run(&id, "cd /usr").accepted();
        assert_eq!(stage.agent.sessions()[1]["cwd"], "/usr");
    }
}

#[test]
fn marks_survive_themes_hooks_and_other_marks() {
    let marks = r"\033]133;D;0\007\033]133;A\007";
    for (shell, file, theme) in [
        (
            "bash",
            ".bashrc",
            format!("set -u; PROMPT_COMMAND='PS1=\"[$?]\\ntheme> \"; printf \"{marks}hook\\n\";'"),
        ),
        (
            "zsh",
            ".zshrc",
            format!(
                "theme() {{ PS1=$'[%?]\\ntheme> '; RPS1=right; printf '{marks}hook\\n' }}; precmd_functions=(theme)"
            ),
        ),
        (
            "fish",
            ".config/fish/config.fish",
            format!("function fish_prompt; echo \"[$status]\"; printf '{marks}theme> '; end"),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, &theme);
        let mut stage = Stage::shell_in(sandbox, shell);
        let id = stage.agent.start(json!({"shell": shell}));
        check_results(&mut stage, &id);
        let read = stage.agent.read(&id);
        assert!(
            read["text"].as_str().unwrap().contains("[3]\ntheme>") && read["draft"].is_null(),
            "{read}"
        );
        assert_eq!(stage.sandbox.read(file), theme);
    }
}

#[test]
fn the_persons_unfinished_line_is_left_alone() {
    let mut stage = Stage::shell("bash");
    stage.window.send("echo mine\x01");
    stage.agent.read_when("1", |read| {
        read["text"] == "$ echo mine" && read["cursor"]["column"] == 2
    });
    assert_eq!(
        stage.agent.run("1", "ls").dropped("line_not_empty")["read"]["text"],
        "$ echo mine"
    );
}

#[test]
fn a_run_that_lost_its_enter_resumes_and_runs_once() {
    let mut stage = Stage::shell("bash");
    stage
        .agent
        .run(
            "1",
            "(until [ -e go ]; do sleep 0.02; done; echo noise; sleep 100) &",
        )
        .accepted();
    stage.window.command("hold 60");
    stage.window.wait_for("hold 60s");
    let request = stage.agent.send(
        "terminal.run",
        json!({"sessionId": "1", "data": "echo a >> f"}),
    );
    stage.window.wait_for("[Enter pending]");
    stage.sandbox.write("go", "");
    assert_eq!(stage.agent.answer(request).dropped("output")["bytes"], 11);
    stage.window.command("hold 1");
    stage.window.wait_for("hold 1s");
    stage.agent.run("1", "echo b").dropped("line_not_empty");
    assert_eq!(
        stage.agent.run("1", "echo a >> f").accepted()["exitCode"],
        0
    );
    assert_eq!(stage.sandbox.read("f"), "a\n");
}

#[test]
fn a_menu_that_ignores_text_gets_no_enter() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    stage.agent.run("1", "ready>").fails("READ_REQUIRED");
    let read = stage.agent.read_id("1");
    stage
        .agent
        .call(
            "terminal.run",
            json!({"sessionId": "1", "data": "ready>", "readId": read}),
        )
        .dropped("not_echoed");
    probe.received_only("\x1b[200~ready>\x1b[201~", &stage.window);
}

#[test]
fn an_owners_run_sends_its_cr_alone_after_the_echo() {
    let mut stage = Stage::shell("bash");
    let (listener, command) = Probe::prepare(&stage.sandbox, "probe");
    let id = stage.agent.start(json!({"command": command}));
    let mut probe = Probe::accept(&listener);
    probe.order("raw paste repeat");
    let params = json!({"sessionId": id, "data": "go", "timeoutMs": 0});
    stage.agent.call("terminal.run", params).accepted();
    assert_eq!(
        probe.receives("\x1b[200~go\x1b[201~\r").last().unwrap(),
        b"\r"
    );
}

#[test]
fn waiting_never_ends_on_old_output_or_the_echo() {
    let mut stage = Stage::shell("bash");
    let line = "sleep 1; echo DONE; false";
    for _ in 0..2 {
        let began = Instant::now();
        let result = stage.agent.run("1", line).accepted();
        assert!(
            began.elapsed() >= Duration::from_secs(2)
                && result["exitCode"] == 1
                && result["output"] == "DONE",
            "{result}"
        );
    }
    for explicit in [false, true] {
        let (before, began) = (stage.agent.read_id("1"), Instant::now());
        stage.agent.write("1", line).accepted();
        stage.agent.enter("1").accepted();
        let result = stage
            .agent
            .call(
                "terminal.wait",
                json!({"sessionId": "1", "pattern": "DONE", "since": explicit.then_some(before)}),
            )
            .ok();
        assert!(
            began.elapsed() >= Duration::from_secs(2)
                && result["ended"] == "pattern"
                && result["output"] == "DONE",
            "{result}"
        );
        assert_eq!(
            stage
                .agent
                .call("terminal.wait", json!({"sessionId": "1"}))
                .ok()["exitCode"],
            1
        );
    }
}

#[test]
fn a_wait_says_what_ended_it() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({"shell": "dash"}));
    let result = stage.agent.run(&id, "echo unmarked; false").accepted();
    assert!(
        result["ended"] == "input"
            && result["exitCode"].is_null()
            && result["output"] == "unmarked",
        "{result}"
    );
    stage.agent.write(&id, "echo found; sleep 100\r").accepted();
    let mut ended = |mut params: Value| {
        params["sessionId"] = id.as_str().into();
        stage.agent.call("terminal.wait", params).ok()["ended"].clone()
    };
    assert_eq!(ended(json!({"pattern": "^found$"})), "pattern");
    assert_eq!(
        ended(json!({"pattern": "sleep", "timeoutMs": 100})),
        "timeout"
    );
    assert_eq!(ended(json!({"quietMs": 50})), "quiet");
    assert_eq!(ended(json!({"timeoutMs": 900})), "timeout");
    stage.agent.run(&id, "ls").dropped("not_reading");
    stage
        .agent
        .call("terminal.wait", json!({"sessionId": id, "pattern": "("}))
        .fails("INVALID_REQUEST");
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "seq 300000; exit 7"]}));
    assert_eq!(
        stage
            .agent
            .call(
                "terminal.wait",
                json!({"sessionId": id, "pattern": "^299999$"})
            )
            .ok()["ended"],
        "pattern"
    );
    let result = stage
        .agent
        .call("terminal.wait", json!({"sessionId": id}))
        .ok();
    assert!(result["ended"] == "exited" && result["exitCode"] == 7 && result["truncated"] == true);
}

#[test]
fn text_typed_ahead_stays_the_persons() {
    for shell in ["bash", "dash"] {
        let mut stage = Stage::running(Sandbox::new(), &[shell], 1);
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1"}))
            .ok();
        stage.person_runs("until [ -e go ]; do sleep 0.02; done", "busy");
        stage.window.send("touch mine ");
        stage.window.wait_for("touch mine");
        stage.sandbox.write("go", "");
        stage.agent.read_when("1", |read| {
            read["input"] != "busy" && read["foreground"] == shell
        });
        assert_eq!(
            stage.agent.write("1", "ls").accepted()["read"]["draft"],
            "person"
        );
        let read = stage.agent.read_id("1");
        stage
            .agent
            .call(
                "terminal.run",
                json!({"sessionId": "1", "data": "ls", "readId": read}),
            )
            .dropped("line_not_empty");
    }
}

#[test]
fn lines_that_a_shell_rejects_or_wants_more_of_are_no_dead_end() {
    let mut stage = Stage::shell("bash");
    for (shell, wrong, complaint) in [
        ("bash", "echo \"a!zzz\"", "event not found"),
        ("bash", "echo )", "syntax error"),
        ("fish", "echo )", "Unexpected"),
    ] {
        let id = stage.agent.start(json!({"shell": shell}));
        let result = stage.agent.run(&id, wrong).accepted();
        assert!(
            result["ended"] == "prompt" && result["output"].as_str().unwrap().contains(complaint),
            "{result}"
        );
        assert_eq!(
            result["exitCode"],
            json!((complaint == "syntax error").then_some(2))
        );
        assert_eq!(
            result["read"]["draft"],
            json!((shell == "fish").then_some("a@outside"))
        );
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": id, "quietMs": 500}))
            .ok();
        stage
            .agent
            .call("terminal.key", json!({"sessionId": id, "key": "ctrl-c"}))
            .accepted();
        assert_eq!(
            stage
                .agent
                .call("terminal.wait", json!({"sessionId": id}))
                .ok()["ended"],
            "prompt"
        );
        assert_eq!(
            stage.agent.run(&id, "echo a &&").accepted()["ended"],
            "input"
        );
        assert_eq!(stage.agent.run(&id, "echo b").accepted()["output"], "a\nb");
    }
}

#[test]
fn output_is_found_after_a_clear_and_has_no_prompt_in_it() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({"shell": "zsh"}));
    stage.agent.run(&id, "seq 9").accepted();
    assert_eq!(
        stage
            .agent
            .run(&id, "printf '\\e[1;1H\\e[0J'; echo ❤\u{fe0f}")
            .accepted()["output"],
        "❤\u{fe0f}"
    );
    stage.agent.run("1", "echo one").accepted();
    stage.person_runs("echo two", "paste");
    assert_eq!(
        stage
            .agent
            .call(
                "terminal.wait",
                json!({"sessionId": "1", "pattern": "^t.{2}$"})
            )
            .ok()["output"],
        "one\ntwo"
    );
}
