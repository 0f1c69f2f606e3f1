//! The stand-in for tmux has the guard's promise whole, and no power of its own.

use std::process::{Child, Stdio};

use crate::harness::*;

fn tmux(sandbox: &Sandbox, arguments: &[&str]) -> std::process::Command {
    sandbox.command(&[&["tmux"], arguments].concat())
}

#[track_caller]
pub fn succeeds(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = tmux(sandbox, arguments).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    text(&output.stdout)
}

#[track_caller]
pub fn fails(sandbox: &Sandbox, arguments: &[&str], cause: &str) {
    let message = Sandbox::failure(tmux(sandbox, arguments));
    assert!(message.contains(cause), "{message}");
}

fn begin(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    tmux(sandbox, arguments)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn grant(stage: &Stage, words: &str) {
    let grants = || {
        stage
            .sandbox
            .audit()
            .iter()
            .filter(|record| record["event"] == "grant")
            .count()
    };
    let before = grants();
    stage.window.command(&format!("grant {words}"));
    until("it is granted", || grants() > before);
}

#[test]
fn a_refusal_says_how_to_get_the_grant_that_is_lacking() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    fails(
        &stage.sandbox,
        &["send-keys", "x", "Enter"],
        "keyward -w w --as tmux request write",
    );
    stage.window.wait_for("tmux@outside was refused write");
    fails(
        &stage.sandbox,
        &["capture-pane", "-p"],
        "keyward -w w --as tmux request read",
    );
    grant(&stage, "tmux@outside read");
    fails(
        &stage.sandbox,
        &["send-keys", "C-c"],
        "keyward -w w --as tmux request write",
    );
    probe.received_only("", &stage.window);
}

#[test]
fn a_line_is_held_in_sight_and_the_call_does_not_wait_for_its_command() {
    let stage = Stage::shell("bash");
    grant(&stage, "tmux@outside write");
    stage.set_hold(60);
    let call = begin(
        &stage.sandbox,
        &["send-keys", "-t", "w:0.0", "touch ran; sleep 600", "Enter"],
    );
    stage.window.wait_for("[Enter pending]");
    stage.window.wait_for("tmux@outside");
    stage
        .window
        .wait_until(|rows| (10..59).any(|left| rows.join("").contains(&format!(" {left}s"))));
    assert!(!stage.sandbox.path("ran").exists());
    stage.window.prefix("\r");
    assert!(call.wait_with_output().unwrap().status.success());
    until("the command has run", || stage.sandbox.path("ran").exists());
    assert_eq!(stage.logged("enter"), ["touch ran; sleep 600"]);
}

#[test]
fn input_that_is_dropped_exits_1_with_the_reason_and_ends_the_call() {
    let (stage, mut probe) = Stage::probe("raw", 60);
    grant(&stage, "tmux@outside write");
    let call = begin(
        &stage.sandbox,
        &["send-keys", "Down", "Enter", ";", "rename-window", "later"],
    );
    stage.window.wait_for("[Key pending]");
    probe.print("Delete everything? ");
    let output = call.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("printed"), "{output:?}");
    assert_ne!(
        succeeds(&stage.sandbox, &["display", "-p", "#W"]),
        "later\n"
    );
    probe.received_only("", &stage.window);
}

#[test]
fn text_with_a_line_break_is_refused_whole() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    grant(&stage, "tmux@outside write");
    fails(
        &stage.sandbox,
        &["send-keys", "a", "Enter", "b\nc"],
        "line break",
    );
    fails(&stage.sandbox, &["send-keys", "-l", "a\r"], "line break");
    fails(
        &stage.sandbox,
        &["set-buffer", "a\nb\x1b\n", ";", "paste-buffer", "-d"],
        "an escape",
    );
    stage.window.wait_for("nothing was sent");
    assert_eq!(succeeds(&stage.sandbox, &["show-buffer"]), "a\nb\x1b\n");
    probe.received_only("", &stage.window);
    assert_eq!(stage.logged("text"), [""; 0]);
}

#[test]
fn a_full_screen_program_gets_keys_and_not_a_paste() {
    let sandbox = Sandbox::new();
    let stage = Stage::running(sandbox, &["vim", "-u", "NONE", "-N", "note"], 1);
    grant(&stage, "tmux@outside write");
    succeeds(
        &stage.sandbox,
        &["send-keys", "ihello", "Escape", ":w", "Enter"],
    );
    until("vim has written", || {
        stage.sandbox.read("note") == "hello\n"
    });
}

#[test]
fn questions_are_answered_and_a_job_is_interrupted() {
    let mut stage = Stage::shell("bash");
    grant(&stage, "tmux@outside write");
    stage.sandbox.write(
        "ask",
        "read -p 'Go on? ' a; read -n1 -p 'Sure? ' b; echo \"<$a$b>\"; sleep 600",
    );
    stage.window.send("bash ask\r");
    for (question, keys) in [
        ("Go on?", &["y", "Enter"][..]),
        ("Sure?", &["n"]),
        ("<yn>", &["C-c"]),
    ] {
        stage.window.wait_for(question);
        succeeds(&stage.sandbox, &[&["send-keys"], keys].concat());
    }
    stage.agent.read_when("1", |read| read["input"] == "paste");
}

#[test]
fn an_enter_alone_does_not_submit_the_persons_line() {
    let stage = Stage::shell("bash");
    grant(&stage, "tmux@outside write");
    stage.window.send("touch mine");
    stage.window.wait_for("touch mine");
    fails(&stage.sandbox, &["send-keys", "Enter"], "line");
    assert_eq!(stage.logged("enter"), [""; 0]);
}

#[test]
fn nothing_is_typed_at_a_password_in_a_detached_workspace_or_in_the_callers_own_pane() {
    let mut stage = Stage::shell("bash");
    grant(&stage, "tmux@* write");
    stage.window.send("$KEYWARD tmux send-keys x; read -s\r");
    stage.window.wait_for("runs in terminal 1");
    stage.agent.read_when("1", |read| read["input"] == "secret");
    fails(&stage.sandbox, &["send-keys", "hunter2", "Enter"], "secret");
    stage.window.prefix("d");
    stage.window.exit_code();
    fails(
        &stage.sandbox,
        &["send-keys", "C-c"],
        "no window is attached",
    );
    assert!(
        !stage
            .sandbox
            .read(".local/state/keyward/audit.jsonl")
            .contains("hunter2")
    );
}

#[test]
fn secrets_are_masked_and_a_screen_needs_a_grant() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let script = format!("printf '\\033]2;deploy {token}\\007{token}\\n'; cat");
    let stage = Stage::running(Sandbox::new(), &["sh", "-c", &script], 1);
    stage.window.wait_for(&token);
    let facts = ["display", "-p", "#T|#{cursor_y}"];
    let before = succeeds(&stage.sandbox, &facts);
    assert!(
        !before.contains("deploy") && before.ends_with("|\n"),
        "{before}"
    );
    grant(&stage, "tmux@outside read");
    assert_eq!(succeeds(&stage.sandbox, &facts), "deploy [masked]|1\n");
    for flags in ["-p", "-peJS-"] {
        assert_eq!(
            succeeds(&stage.sandbox, &["capture-pane", flags]).trim(),
            "[masked]"
        );
    }
    assert_eq!(
        succeeds(&stage.sandbox, &["capturep", ";", "showb"]).trim(),
        "[masked]"
    );
}

#[test]
fn a_private_pane_is_not_there_and_no_other_stands_for_it() {
    let stage = Stage::shell("bash");
    grant(&stage, "tmux@* write");
    succeeds(&stage.sandbox, &["split-window", "-h"]);
    stage.window.prefix("P");
    stage.window.wait_for("private");
    assert_eq!(
        succeeds(&stage.sandbox, &["list-panes", "-a", "-F", "#D"]),
        "%1\n"
    );
    for command in ["capture-pane", "kill-pane", "respawn-pane", "send-keys"] {
        fails(&stage.sandbox, &[command, "-t", "%2"], "can't find pane");
        fails(&stage.sandbox, &[command], "pane");
    }
    fails(&stage.sandbox, &["kill-window"], "a script cannot end");
    stage
        .window
        .send("$KEYWARD tmux kill-pane; echo status $?\r");
    stage.window.wait_for("status 1");
    assert_eq!(stage.sandbox.workspaces()[0]["terminals"], 2);
}

#[test]
fn an_id_from_another_workspace_never_means_a_pane_of_the_callers() {
    let stage = Stage::shell("bash");
    let script = "id=$(tmux new -d -s job -P -F '#D' cat); tmux display -p -t $id '#S'; tmux kill-pane -t $id; \
        tmux kill-pane -t $id; tmux display -p 'in #S #D'";
    stage.sandbox.write("script", script);
    stage.window.send("$KEYWARD with-tmux sh script\r");
    for line in ["job", "can't find pane", "in w %1"] {
        stage.window.wait_for(line);
    }
    // Nor does the id of one that has ended come to mean another's, for a caller outside.
    succeeds(
        &stage.sandbox,
        &[
            "new",
            "-d",
            "-s",
            "later",
            "cat",
            ";",
            "kill-session",
            "-t",
            "w",
        ],
    );
    fails(
        &stage.sandbox,
        &["kill-pane", "-t", "%1"],
        "keyward -w later tmux",
    );
    assert!(
        stage
            .sandbox
            .run(&["-w", "later", "tmux", "has", "-t", "%1"])
            .status
            .success()
    );
}

#[test]
fn a_session_and_the_script_that_started_it_mean_the_same_by_an_id() {
    let stage = Stage::shell("bash");
    let worker = "echo $TMUX_PANE >worker; tmux select-pane -t %1 -T named-by-worker; cat";
    stage
        .window
        .send(&format!("$KEYWARD tmux new -d -s job '{worker}'\r"));
    stage.window.wait_for(" 1 named-by-worker");
    stage
        .window
        .send("$KEYWARD tmux display -p -t $(cat worker) 'it is in #S'\r");
    stage.window.wait_for("it is in job");
}

#[test]
fn a_refusal_in_a_session_that_nobody_watches_reaches_the_person() {
    let stage = Stage::shell("bash");
    stage.sandbox.run(&["new", "-d", "-w", "job"]);
    fails(
        &stage.sandbox,
        &["send-keys", "-t", "job", "ls", "Enter"],
        "workspace job",
    );
    stage.window.wait_for("job");
    stage.window.prefix("\t");
    stage.window.wait_for("asks for write");
}

#[test]
fn a_scripts_own_server_and_sessions_leave_the_persons_alone() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "-d", "-w", "dev"]);
    kill(sandbox.server_pid(), rustix::process::Signal::TERM);
    until("it is saved", || {
        sandbox
            .workspaces()
            .first()
            .is_some_and(|dev| dev["saved"] == true)
    });
    sandbox.run(&["new", "-d", "-w", "w"]);
    succeeds(
        &sandbox,
        &[
            "-S",
            sandbox.path("run/w/agent.sock").to_str().unwrap(),
            "has",
            "-t",
            "%1",
        ],
    );
    fails(&sandbox, &["kill-server"], "every workspace");
    fails(
        &sandbox,
        &["-S", "/tmp/no/such.sock", "kill-pane", "-t", "%1"],
        "no server running",
    );
    succeeds(&sandbox, &["-L", "test", "new", "-d", "-s", "w", "cat"]);
    let names = || {
        sandbox
            .workspaces()
            .iter()
            .map(|each| each["name"].to_string())
            .collect::<String>()
    };
    assert_eq!(names(), r#""test.w""w""dev""#);
    succeeds(&sandbox, &["-L", "test", "kill-server"]);
    succeeds(
        &sandbox,
        &[
            "new",
            "-d",
            "-s",
            "dev",
            "cat",
            ";",
            "kill-session",
            "-t",
            "dev",
        ],
    );
    assert_eq!(names(), r#""w""dev""#);
}

#[test]
fn what_is_not_understood_fails_by_name_and_does_nothing() {
    let sandbox = Sandbox::new();
    succeeds(&sandbox, &["new", "-d", "-s", "s", "cat"]);
    for (call, name) in [
        ("link-window", "link-window"),
        ("run-shell true", "run-shell"),
        ("set -g prefix C-a", "prefix"),
        ("split-window -f", "-f"),
        ("split-window --help", "--help"),
        ("split-window -P -F #(id)", "#("),
        ("split-window ; bind-key x", "bind-key"),
        ("select-layout b25e,80x24,0,0,2", "b25e"),
        ("-C attach", "-C"),
        ("if #{pane_title} kill-pane", "-F"),
        ("popup -E true", "no current client"),
    ] {
        fails(&sandbox, &call.split(' ').collect::<Vec<_>>(), name);
    }
    assert_eq!(sandbox.workspaces()[0]["terminals"], 1);
}

#[test]
fn arranging_is_logged_and_what_it_opens_cannot_type_back() {
    let stage = Stage::shell("bash");
    grant(&stage, "tmux@* write");
    stage
        .window
        .send("$KEYWARD tmux split-window -h 'tmux send-keys -t %1 x; cat'\r");
    stage.window.wait_for("was started from");
    let records = stage.sandbox.audit();
    let record = records
        .iter()
        .find(|record| record["event"] == "do")
        .unwrap();
    assert_has(record, json!({"origin": "1", "sessionId": "1"}));
    assert!(record["command"].as_str().unwrap().contains("send-keys"));
}

#[test]
fn what_is_wrapped_for_tmux_reaches_the_emulator_and_never_the_window() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    stage
        .agent
        .call("terminal.subscribe", json!({"sessionId": "1"}))
        .ok();
    let wrap = |inner: &str| format!("\x1bPtmux;{}\x1b\\", inner.replace('\x1b', "\x1b\x1b"));
    let inner = [
        "plain",
        "\x1b]52;c;Y29waWVk\x1b\\",
        "\x1b_Gpicture\x1b\\",
        "\x1b[8mhidden\x1b[m",
        "\x1b[5n",
    ];
    probe.print(&(inner.map(wrap).concat() + "end\r\n"));
    probe.receives("\x1b[0n");
    stage.agent.sees("1", "ready> plain      end");
    until("it is copied", || stage.window.clipboard() == "copied");
    assert!(!stage.window.raw().contains("tmux;") && !stage.window.raw().contains("picture"));
    let mut events = String::new();
    while !events.contains("end") {
        events += stage.agent.notification()["params"]["data"]
            .as_str()
            .unwrap();
    }
    assert!(events.contains("plain"), "{events:?}");
    assert!(
        !["Y29waWVk", "hidden", "picture"]
            .iter()
            .any(|text| events.contains(text)),
        "{events:?}"
    );
}
