//! Agents' everyday jobs where nothing says what a job waits for, as on macOS: at a shell that takes
//! pastes, and at one that takes none, as macOS's own bash.

use crate::accidents::{ASK, y_is_held};
use crate::harness::*;

const UNTIL_GO: &str = "sh -c 'touch began; until [ -e go ]; do sleep .05; done'";

fn stage_with(shell: &str) -> Stage {
    Stage::shell_in(Sandbox::like_macos(Difference::HiddenWaits), shell)
}

/// A bash with neither paste mode nor `PS0`, as far as keyward can tell.
fn old_bash() -> Stage {
    let sandbox = Sandbox::like_macos(Difference::HiddenWaits);
    sandbox.write(".inputrc", "set enable-bracketed-paste off");
    let script = text(&sandbox.run(&["shell-init", "bash"]).stdout);
    let version = "BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]";
    assert!(script.contains(version));
    let script = script.replace(version, "302");
    sandbox.write("rc", format!("PS1='$ '\n{script}"));
    sandbox.config("shell = 'env bash --rcfile rc'");
    let mut stage = Stage::running(sandbox, &["env", "bash", "--rcfile", "rc"], 1);
    let first = stage.agent.wait(json!({"sessionId": "1"}));
    assert_eq!(first["ended"], "prompt");
    stage
}

fn in_each_shell(job: impl Fn(&mut Stage)) {
    job(&mut stage_with("zsh"));
    job(&mut old_bash());
}

/// Runs a line in terminal 1, and checks the answer.
#[track_caller]
fn run(stage: &mut Stage, line: &str, expected: Value) -> Value {
    let result = stage.agent.reply("1", line).accepted();
    assert_has(&result, expected);
    result
}

#[test]
fn a_reader_that_asks_nothing_is_busy() {
    let mut stage = stage_with("bash");
    stage.person_runs("cat", "busy");
    stage.window.send("said\r");
    assert_eq!(stage.agent.sees("1", "said\nsaid")["input"], "busy");
    stage.agent.write("1", "x").dropped("not_reading");
}

#[test]
fn with_no_paste_mode_text_is_held_and_a_run_takes_one_hold() {
    let mut stage = old_bash();
    assert_eq!(stage.agent.read("1")["input"], "keys");
    assert_has(
        &stage.runs_in_one_hold("echo $((6 * 7))"),
        json!({"ended": "prompt", "output": "42", "exitCode": 0}),
    );
    let request = stage
        .agent
        .send("terminal.write", json!({"sessionId": "1", "data": "ls"}));
    stage.window.wait_for("[Text pending]");
    stage.window.prefix("\x7f");
    assert_eq!(stage.agent.answer(request).dropped("cancelled")["bytes"], 0);
}

#[test]
fn a_failing_command_gives_its_output_and_code() {
    in_each_shell(|stage| {
        let expected = json!({"ended": "prompt", "output": "no such test", "exitCode": 3});
        run(stage, "sh -c 'echo no such test; exit 3'", expected);
    });
}

#[test]
fn a_question_ends_the_run_and_takes_its_answer() {
    in_each_shell(|stage| {
        let line = r#"sh -c 'printf "Go on? [Y/n] "; read x; echo got $x'"#;
        let asked = json!({"ended": "input", "output": "Go on? [Y/n]"});
        run(stage, line, asked);
        let answered = json!({"ended": "prompt", "output": "got n", "exitCode": 0});
        run(stage, "n", answered);
    });
}

#[test]
fn a_repl_answers_each_line_however_slow() {
    in_each_shell(|stage| {
        run(stage, "python3 -q", json!({"ended": "input"}));
        let slow = "__import__('time').sleep(1.5) or 6 * 7";
        run(stage, slow, json!({"ended": "input", "output": "42"}));
        run(stage, "exit(4)", json!({"ended": "prompt", "exitCode": 4}));
    });
}

#[test]
fn a_pager_ends_the_run_and_takes_keys() {
    in_each_shell(|stage| {
        stage.sandbox.write("short", "one line\n");
        // Its last row is a colon, the file's name, or (END).
        for line in ["seq 500 | less", "seq 500 > long; less long", "less short"] {
            run(stage, line, json!({"ended": "input"}));
            stage.agent.keys("1", &["q"]).accepted();
            let left = stage.agent.wait(json!({"sessionId": "1"}));
            assert_has(&left, json!({"ended": "prompt", "exitCode": 0}));
        }
    });
}

#[test]
fn an_editor_ends_the_run_and_takes_keys() {
    in_each_shell(|stage| {
        run(stage, "vim --clean f", json!({"ended": "input"}));
        stage.agent.keys("1", &["Z", "Q"]).accepted();
        assert_eq!(
            stage.agent.wait(json!({"sessionId": "1"}))["ended"],
            "prompt"
        );
    });
}

#[test]
fn a_menu_ends_the_run_and_takes_keys() {
    in_each_shell(|stage| {
        let menu = r"printf '\e[?25l'; stty -icanon -echo; printf 'Which one?\n> red\n  blue\n'
            head -c1; stty icanon echo; printf '\e[?25h\n'";
        stage.sandbox.write("menu", menu);
        run(stage, "bash menu", json!({"ended": "input"}));
        stage.agent.keys("1", &["j"]).accepted();
        let chosen = stage.agent.wait(json!({"sessionId": "1"}));
        assert_has(&chosen, json!({"ended": "prompt", "exitCode": 0}));
    });
}

#[test]
fn fish_is_seen_to_want_the_rest_of_a_command() {
    let mut stage = stage_with("fish");
    run(&mut stage, "echo a &&", json!({"ended": "input"}));
    run(&mut stage, "echo b", json!({"output": "a\nb"}));
}

#[test]
fn a_password_prompt_ends_the_run_and_is_the_persons_to_answer() {
    in_each_shell(|stage| {
        let line = "python3 -c 'import getpass; print(len(getpass.getpass()))'";
        let asked = run(stage, line, json!({"ended": "input"}));
        assert_eq!(asked["read"]["input"], "secret");
        stage.agent.reply("1", "hunter2").fails("SECRET_PROMPT");
        stage.window.send("sesame\r");
        stage.agent.sees("1", "\n6");
        let ended = stage.agent.wait(json!({"sessionId": "1"}));
        assert_has(&ended, json!({"ended": "prompt", "exitCode": 0}));
    });
}

#[test]
fn a_long_quiet_command_is_waited_for_and_takes_no_text() {
    in_each_shell(|stage| {
        let line = format!("echo building; {UNTIL_GO}; echo built");
        let request = stage
            .agent
            .send("terminal.run", json!({"sessionId": "1", "data": line}));
        until("it runs", || stage.sandbox.path("began").exists());
        let mut other = stage.sandbox.agent("a");
        other.wait(json!({"sessionId": "1", "quietMs": 1500}));
        other.reply("1", "ls").dropped("not_reading");
        stage.sandbox.write("go", "");
        assert_has(
            &stage.agent.answer(request).accepted(),
            json!({"ended": "prompt", "output": "building\nbuilt", "exitCode": 0}),
        );
    });
}

#[test]
fn a_line_for_a_job_that_only_seems_to_ask_never_reaches_the_shell() {
    in_each_shell(|stage| {
        let line = format!("printf 'Go on? '; {UNTIL_GO}");
        let params = json!({"sessionId": "1", "data": line, "timeoutMs": 0});
        stage.agent.call("terminal.run", params).accepted();
        until("it runs", || stage.sandbox.path("began").exists());
        stage.agent.settle("1");
        stage.agent.reply("1", "touch ran").dropped("not_reading");
        stage.sandbox.write("go", "");
        stage
            .agent
            .read_when("1", |read| read["text"].as_str().unwrap().ends_with("\n$"));
        run(stage, "test -e ran", json!({"exitCode": 1}));
    });
}

#[test]
fn a_server_is_waited_for_by_a_pattern_and_then_stopped() {
    in_each_shell(|stage| {
        let line = "sh -c 'sleep 1; echo listening on $((79 + 1)); sleep 100'";
        let params = json!({"sessionId": "1", "data": line, "timeoutMs": 0});
        stage.agent.call("terminal.run", params).accepted();
        let found = stage
            .agent
            .wait(json!({"sessionId": "1", "pattern": "on [0-9]+"}));
        assert_has(
            &found,
            json!({"ended": "pattern", "match": "listening on 80"}),
        );
        stage.agent.keys("1", &["ctrl-c"]).accepted();
        let stopped = stage.agent.wait(json!({"sessionId": "1"}));
        assert_has(&stopped, json!({"ended": "prompt", "exitCode": 130}));
    });
}

#[test]
fn an_owned_terminal_runs_commands_and_answers_questions() {
    in_each_shell(|stage| {
        let id = stage.agent.start(json!({}));
        stage.agent.sees(&id, "$");
        let line = r#"sh -c 'sleep 1; printf "Name? "; read x; echo hi $x; exit 2'"#;
        assert_has(
            &stage.agent.run(&id, line).accepted(),
            json!({"ended": "input", "output": "Name?"}),
        );
        assert_has(
            &stage.agent.run(&id, "you").accepted(),
            json!({"ended": "prompt", "output": "hi you", "exitCode": 2}),
        );
    });
}

#[test]
fn commands_run_behind_ssh() {
    in_each_shell(|stage| {
        stage.sandbox.write("far", "PS1='far$ '");
        let ssh = ssh_command(&stage.sandbox, "bash --rcfile far");
        run(stage, &ssh, json!({"ended": "input"}));
        let answered = json!({"ended": "input", "output": "42"});
        run(stage, "sleep 1; echo $((6 * 7))", answered);
        run(stage, "exit 5", json!({"ended": "prompt", "exitCode": 5}));
    });
}

#[test]
fn a_relay_of_no_known_name_is_known_by_its_pty() {
    let mut stage = stage_with("bash");
    stage.sandbox.write("f", "");
    let ask = format!("printf '\\e[?2004h'; {ASK}");
    stage.sandbox.write("ask", ask);
    let relay = "python3 -c 'import pty; pty.spawn([\"bash\", \"ask\"])'";
    run(&mut stage, relay, json!({"ended": "input"}));
    y_is_held(&mut stage);
}
