//! A session that the stand-in starts is its starter's until the person has seen it.

use crate::harness::*;
use crate::tmux_clients::{script_prints, with_shim};
use crate::tmux_guarded::{fails, grant, succeeds};

fn captured_with(sandbox: &Sandbox, target: &str, part: &str) -> String {
    eventually(|| {
        let screen = succeeds(sandbox, &["capture-pane", "-p", "-t", target]);
        if screen.contains(part) {
            Ok(screen)
        } else {
            Err(screen)
        }
    })
}

#[test]
fn its_starter_types_ahead_and_captures_until_the_person_has_seen_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".bashrc", "sleep 0.3; PS1='$ '\n");
    let line = "echo API_TOKEN=$((6*7))abcdef1234";
    succeeds(
        &sandbox,
        &["new", "-d", "-s", "w", ";", "send-keys", line, "Enter"],
    );
    captured_with(&sandbox, "w", "API_TOKEN=42abcdef1234");
    succeeds(&sandbox, &["pipe-pane", "-t", "w", "cat >> piped-#I"]);
    succeeds(
        &sandbox,
        &["send-keys", "-t", "w", "echo before-$((1+1))", "C-m"],
    );
    until("it is piped", || {
        sandbox.read("piped-0").contains("before-2\r\n")
    });
    let mut early = sandbox.agent("early");
    early.read("1");
    assert_has(&sandbox.workspaces()[0], json!({"unseen": true}));
    assert!(Sandbox::failure(sandbox.command(&["list"])).contains("no workspace is running"));
    assert!(!sandbox.path(".local/state/keyward/workspaces").exists());

    let window = sandbox.window(&["attach", "w"]);
    window.send("echo after-$((1+1))\r");
    window.wait_for("after-2");
    fails(&sandbox, &["send-keys", "-t", "w", "x"], "no write grant");
    fails(
        &sandbox,
        &["capture-pane", "-p", "-t", "w"],
        "no read grant",
    );
    fails(
        &sandbox,
        &["pipe-pane", "-t", "w", "cat"],
        "until the person has seen it",
    );
    early
        .call("terminal.read", json!({"sessionId": "1"}))
        .fails("PERMISSION_DENIED");
    early.write("1", "x").fails("PERMISSION_DENIED");
    assert!(!sandbox.read("piped-0").contains("after"));
    until("it is saved", || {
        sandbox.path(".local/state/keyward/workspaces").exists()
    });
    assert_eq!(
        sandbox
            .audit()
            .iter()
            .filter(|record| record["agent"] == "tmux@starter" && record["event"] == "input")
            .count(),
        2
    );

    let mut killing = sandbox
        .command(&["tmux", "kill-session", "-t", "w"])
        .spawn()
        .unwrap();
    window.wait_for("[Close pending]");
    window.send("x");
    assert_eq!(killing.wait().unwrap().code(), Some(1));
    window.prefix("d");
    window.exit_code();
    fails(&sandbox, &["send-keys", "-t", "w", "x"], "no write grant");
}

#[test]
fn a_second_caller_learns_only_its_name() {
    let stage = with_shim("bash");
    let sandbox = &stage.sandbox;
    sandbox.config("[agents]\ndefault = 'read'");
    succeeds(
        sandbox,
        &[
            "new",
            "-d",
            "-s",
            "job",
            "-e",
            "WORD=hidden",
            "echo hidden; cat",
        ],
    );
    captured_with(sandbox, "job", "hidden");
    succeeds(sandbox, &["capture-pane", "-t", "job"]);
    let script = r#"
        tmux has -t job; tmux lsp -a -F '#S'; tmux lsb; tmux showenv -t job
        for call in 'capturep -p' 'send x' kill-session 'splitw cat' 'pipep cat' 'setenv A b' 'neww -d'; do
            tmux ${call%% *} -t job $(echo $call | cut -sd' ' -f2-) 2>&1 | grep -c 'belongs to the caller'
        done
        for call in list 'read 1' 'write 1 x' save 'do new-tab'; do
            $KEYWARD -w job $call 2>&1 | grep -c PERMISSION_DENIED
        done
    "#;
    assert_eq!(
        script_prints(&stage, script),
        format!("w\n{}[0]\n", "1\n".repeat(12))
    );
    let mut named = sandbox.command(&["tmux", "capture-pane", "-p", "-t", "job:0"]);
    named.env("KEYWARD_AGENT", "other");
    assert!(Sandbox::failure(named).contains("belongs to the caller"));
    assert!(succeeds(sandbox, &["show-buffer"]).contains("hidden"));
    // The person's workspace is still the only one.
    assert!(text(&sandbox.run(&["save"]).stdout).contains("[[tabs]]"));
}

#[test]
fn what_runs_in_the_session_is_guarded_as_anywhere() {
    let sandbox = Sandbox::new();
    let inside = "tmux send-keys -t %1 x; tmux wait-for -S tried; cat";
    succeeds(
        &sandbox,
        &[
            "new", "-d", "-s", "s", "cat", ";", "splitw", inside, ";", "wait-for", "tried",
        ],
    );
    captured_with(&sandbox, "s:0.1", "no write grant");
}

#[test]
fn its_starter_may_attach_on_a_pty_of_its_own_and_that_is_not_the_persons_window() {
    let stage = with_shim("bash");
    stage.sandbox.write(
        "drive.py",
        r#"
import os, pty, subprocess, time
def tmux(*words): return subprocess.run(["tmux", *words], capture_output=True, text=True)
tmux("new", "-d", "-s", "squad", "cat")
pid, own = pty.fork()
if pid == 0: os.execvp("tmux", ["tmux", "attach", "-t", "squad"])
os.read(own, 1)
os.write(own, b"typed\r")
while tmux("capture-pane", "-p", "-t", "squad").stdout.count("typed") < 2: time.sleep(0.01)
print(tmux("kill-session", "-t", "squad").returncode)
"#,
    );
    assert_eq!(script_prints(&stage, "python3 drive.py"), "0\n[0]\n");

    let sandbox = Sandbox::new();
    succeeds(&sandbox, &["new", "-d", "-s", "s", "cat"]);
    let own = sandbox.window(&["tmux", "attach", "-t", "s"]);
    own.send("typed");
    captured_with(&sandbox, "s", "typed");
    let _persons = sandbox.window(&["attach", "s"]);
    own.wait_for("the person has come");
    Window::open(sandbox.command(&["tmux", "attach", "-t", "s"]), 200, 10)
        .wait_for("the person has not used");
}

#[test]
fn a_session_that_is_started_and_shown_from_one_terminal_is_the_persons() {
    let sandbox = Sandbox::new();
    let script = "tmux new -d -s s cat; tmux attach -t s";
    let _window = sandbox.window(&["with-tmux", "sh", "-c", script]);
    assert_has(&sandbox.workspaces()[0], json!({"unseen": false}));
}

#[test]
fn a_scripts_variable_reaches_no_pane_that_the_person_opens() {
    let stage = with_shim("bash");
    let script = r#"tmux setenv WORD set; tmux neww -d 'echo "<$WORD>" > its; tmux wait -S it'; tmux wait it; cat its"#;
    assert_eq!(script_prints(&stage, script), "<set>\n[0]\n");
    stage.window.prefix("c");
    stage.window.send("echo \"<$WORD>\" is\\ mine\r");
    stage.window.wait_for("<> is mine");
    fails(
        &stage.sandbox,
        &["set", "history-limit", "1"],
        "of the person's",
    );
}

#[test]
fn any_name_is_taken_and_listed_as_given() {
    let sandbox = Sandbox::new();
    let long = "x".repeat(120);
    for name in ["tax forms", "fix/login", "c++", &long, "-x", "日本 語"] {
        succeeds(&sandbox, &["new", "-d", "-s", name, "cat"]);
        fails(
            &sandbox,
            &["new", "-d", "-s", name, "cat"],
            "duplicate session",
        );
        assert_eq!(succeeds(&sandbox, &["ls", "-F", "#S"]), format!("{name}\n"));
        let renamed = format!("{name} 2");
        succeeds(&sandbox, &["rename-session", "-t", name, "--", &renamed]);
        succeeds(&sandbox, &["new", "-d", "-s", name, "cat"]);
        succeeds(&sandbox, &["kill-session", "-t", &format!("={name}")]);
        assert_eq!(
            succeeds(&sandbox, &["ls", "-F", "#S"]),
            format!("{renamed}\n")
        );
        succeeds(&sandbox, &["kill-session", "-t", &renamed]);
    }
}

#[test]
fn a_call_with_no_target_means_the_active_pane_and_new_sessions_count_as_they_say() {
    let stage = with_shim("bash");
    let script = r#"
        tmux split-window cat; tmux display -p '#{pane_id}'; tmux last-pane; tmux display -p '#{pane_id}'
        tmux show-option -g base-index; tmux new -d -s s -P -F '#I' cat
    "#;
    assert_eq!(
        script_prints(&stage, script),
        "%2\n%1\nbase-index 0\n0\n[0]\n"
    );
    let nested = format!("{}#{{l:a b}}{}", "#{q:".repeat(30), "}".repeat(30));
    fails(&stage.sandbox, &["display", "-p", &nested], "1 MiB");
    stage.window.command("clock");
    stage.window.wait_for("no command `clock`");
    stage.window.command("linkw");
    stage
        .window
        .wait_for("`link-window` is a command of tmux that keyward lacks");
}

#[test]
fn an_editors_lines_go_to_the_persons_shell_as_one_held_block() {
    let stage = Stage::shell("bash");
    grant(&stage, "tmux@outside write");
    succeeds(
        &stage.sandbox,
        &["setb", "echo one > a\necho two >> a\n", ";", "pasteb", "-d"],
    );
    until("both have run", || stage.sandbox.read("a") == "one\ntwo\n");
    assert_eq!(stage.logged("text"), ["echo one > a\necho two >> a"]);
}

#[test]
fn tmuxp_builds_its_project_and_runs_each_command() {
    let sandbox = Sandbox::new();
    sandbox.write("api/file", "");
    sandbox.write(
        "shop.yaml",
        "session_name: my shop
environment: {WHO: session}
windows:
- window_name: code
  layout: main-vertical
  options: {main-pane-width: 30}
  panes: [echo $WHO > one, {shell_command: [cd api, pwd > two], focus: true}, echo 3 > three]
- window_name: logs
  start_directory: api
  panes: [echo 4 > four]
",
    );
    let output = sandbox.run(&["with-tmux", "tmuxp", "load", "-d", "shop.yaml"]);
    assert!(output.status.success(), "{output:?}");
    until("each has run", || {
        ["one", "three", "api/four"].map(|file| sandbox.read(file)) == ["session\n", "3\n", "4\n"]
            && sandbox.read("api/two").ends_with("/api\n")
    });
    let panes = succeeds(
        &sandbox,
        &["lsp", "-a", "-F", "#S|#W|#{pane_left}|#{pane_active}"],
    );
    assert_eq!(
        panes,
        "my shop|code|0|0\nmy shop|code|31|1\nmy shop|code|31|0\nmy shop|logs|0|1\n"
    );
}

#[test]
fn its_starters_background_jobs_count_and_an_orphans_session_is_nobodys() {
    let stage = with_shim("bash");
    let script = "tmux new -d -s s cat; sh -c '(sleep 0.1; tmux send -t s: late; tmux wait -S sent) &'; tmux wait sent; \
        until tmux capturep -pt s: | grep late; do :; done";
    assert_eq!(script_prints(&stage, script), "late\n[0]\n");
    let orphan = format!("{FORK_AWAY} $KEYWARD tmux new -d -s orphans cat");
    stage
        .sandbox
        .program("sh", &["-c", &orphan])
        .status()
        .unwrap();
    until("it has started", || stage.sandbox.workspaces().len() == 3);
    fails(
        &stage.sandbox,
        &["send", "-t", "orphans", "x"],
        "belongs to the caller",
    );
}

#[test]
fn global_options_are_for_the_starters_later_sessions() {
    let sandbox = Sandbox::new();
    let first = "start ; set -g base-index 1 ; set -g remain-on-exit on ; set -gq bogus 1 ; new -d -s a true";
    succeeds(&sandbox, &first.split(' ').collect::<Vec<_>>());
    succeeds(&sandbox, &["new", "-d", "-s", "b", "echo over"]);
    captured_with(&sandbox, "b:1", "over");
    assert_eq!(succeeds(&sandbox, &["lsw", "-a", "-F", "#S#I"]), "a1\nb1\n");
}
