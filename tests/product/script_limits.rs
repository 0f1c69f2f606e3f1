//! A script takes neither the person's keyboard nor their jobs unseen, and nothing gets past
//! disclosure: not to a script, a nested window, the desktop, the log or a file.

use std::process::{Child, Stdio};

use crate::harness::*;
use crate::scripting::{every_command, refusal, script};

const SECRET: &str = "hunter2hunter2";

fn begin(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    let mut command = sandbox.command(arguments);
    command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Gives its message if it failed.
fn outcome(child: Child) -> Result<(), String> {
    let output = child.wait_with_output().unwrap();
    output
        .status
        .success()
        .then_some(())
        .ok_or(text(&output.stderr))
}

#[test]
fn no_command_of_a_script_takes_the_keys_from_a_password() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    stage.sandbox.run(&["new", "-d", "-w", "other"]);
    probe.print("\r\nPassword: ");
    let bare = [
        "rename-tab",
        "rename-pane",
        "focus 2 -d",
        "break-pane -d",
        "join-pane 1 -d",
        "tab 2",
        "split down",
        "new-tab",
    ];
    let all = every_command();
    let lines = all
        .iter()
        .map(String::as_str)
        .filter(|line| line.trim() != "private");
    for line in lines.chain(bare) {
        let open =
            |command: &str| script(&stage.sandbox, &format!("-w w -t 1 {command} -d -- cat"));
        let (beside, apart) = (open("split right"), open("new-tab"));
        let line = line.replace(" 2", &format!(" {beside}"));
        let on_each =
            format!("for id in 1 {beside} {apart}; do $KEYWARD do -w w -t $id {line}; done");
        let tidy =
            format!("for id in {beside} {apart}; do $KEYWARD do -w w -t $id close-pane; done");
        for words in [on_each, tidy] {
            stage
                .sandbox
                .program("sh", &["-c", &words])
                .output()
                .unwrap();
            stage.window.send(&line);
            probe.receives(&line);
        }
    }
    let message = Sandbox::failure(stage.sandbox.command(&["-w", "w", "tmux", "new-window"]));
    assert!(message.contains("keyboard"), "{message}");
}

#[test]
fn a_script_moves_the_focus_once_the_person_has_paused_and_at_once_from_its_own_pane() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    script(&stage.sandbox, "split right -d");
    stage.window.send("a");
    probe.receives("a");
    let mover = begin(&stage.sandbox, &["do", "focus", "2"]);
    until("it has asked", || {
        stage
            .sandbox
            .audit()
            .iter()
            .any(|record| record["command"] == "focus 2")
    });
    stage.window.send("b");
    probe.receives("b");
    outcome(mover).unwrap();
    stage.window.send("$KEYWARD do focus 1; touch moved\r");
    until("it has moved, though the person goes on typing", || {
        stage.window.send(" ");
        stage.sandbox.path("moved").exists()
    });
    stage.window.command("private");
    stage.window.wait_for("terminal 1 is private");
    assert!(refusal(&stage.sandbox, "-t 2 focus 2").contains("keyboard"));
}

#[test]
fn ending_the_persons_job_is_held_and_ending_a_scripts_own_is_not() {
    let mut stage = Stage::shell("bash");
    stage.window.command("new-tab -- vim --clean");
    stage.set_hold(60);
    stage.agent.sees("2", "~");
    for (arguments, subject) in [
        (
            &["tmux", "respawn-pane", "-k", "-t", "%2"][..],
            "respawn 2 (vim)",
        ),
        (&["do", "-t", "2", "close-pane"], "close 2 (vim)"),
        (
            &["tmux", "kill-session", "-t", "w"],
            "quit 1 (bash), 2 (vim)",
        ),
    ] {
        let closer = begin(&stage.sandbox, arguments);
        stage.window.wait_for(subject);
        stage.window.send("l");
        assert!(outcome(closer).unwrap_err().contains("typed"));
        stage.window.wait_gone(subject);
    }
    let own = script(&stage.sandbox, "new-tab -d -- cat");
    script(&stage.sandbox, &format!("-t {own} close-pane"));
    let closer = begin(&stage.sandbox, &["do", "-t", "2", "close-pane"]);
    stage.send_hold("[Close pending]");
    outcome(closer).unwrap();
    assert_eq!(stage.agent.sessions().len(), 1);
}

#[test]
fn no_script_ends_a_private_pane_even_with_no_window() {
    let stage = Stage::shell("bash");
    stage.window.command("new-tab");
    stage.window.command("private");
    stage.window.command("detach");
    stage.window.exit_code();
    Sandbox::failure(stage.sandbox.command(&["tmux", "kill-session", "-t", "w"]));
    refusal(&stage.sandbox, "-t 1 quit");
    assert_eq!(stage.sandbox.workspaces()[0]["terminals"], 2);
}

#[test]
fn a_nested_window_reaches_no_other_workspace_and_confirms_no_hold() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.run(&[
        "new",
        "-d",
        "-w",
        "other",
        "--",
        "sh",
        "-c",
        "echo hidden; cat",
    ]);
    let id = stage.agent.start(json!({}));
    let nested = "env -u KEYWARD_SOCKET -u KEYWARD_TERMINAL $KEYWARD";
    let refused = stage
        .agent
        .run(&id, &format!("{nested} attach other"))
        .accepted();
    assert!(
        refused["output"]
            .as_str()
            .unwrap()
            .contains("inside a keyward terminal"),
        "{refused}"
    );
    stage
        .agent
        .write(&id, &format!("{nested} new -w x\r"))
        .accepted();
    stage.agent.sees(&id, "━");
    for (keys, shown) in [
        ("\x02s", " of 1 "),
        ("\x03\x02:workspace other\r", "reaches no other workspace"),
        ("\x02:grant b@* write\r", "granted"),
    ] {
        stage.agent.write(&id, keys).accepted();
        let screen = stage.agent.sees(&id, shown);
        assert!(!screen["text"].as_str().unwrap().contains("hidden"));
    }
    stage.window.mute(true);
    let run = stage
        .sandbox
        .run(&["-w", "x", "--as", "b", "run", "1", "true"]);
    assert!(text(&run.stderr).contains("not_shown"), "{run:?}");
    stage.window.command("workspace x");
    stage.agent.sees(&id, "the person has come");
}

#[test]
fn notifications_the_log_and_files_get_no_secret_and_nothing_of_a_private_pane() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("hidden-folder/f", "");
    let wait = "until [ -e ~/go ]; do sleep .05; done";
    stage.window.command("new-tab -c hidden-folder");
    stage.window.command("private");
    stage.window.send(&format!(
        "echo hidden-word; {wait}; printf '\\e]9;hidden-call\\a'\r"
    ));
    stage.window.command("new-tab -c ~");
    stage.window.send(&format!(
        "env API_TOKEN={SECRET} sh -c '{wait}' --password={SECRET}\r"
    ));
    stage.window.wait_for("--password");
    stage.window.command("tab 1");
    stage.window.command("rename-tab all-there");
    stage
        .agent
        .run("1", &format!("export API_TOKEN={SECRET}"))
        .accepted();
    script(
        &stage.sandbox,
        &format!("-t 1 new-tab -d -e API_TOKEN={SECRET}"),
    );
    assert!(refusal(&stage.sandbox, "-t 1 edit-history").contains("no read grant"));
    assert!(refusal(&stage.sandbox, "-t 1 copy-output").contains("no read grant"));
    let files = || {
        let mut all = stage
            .sandbox
            .program("grep", &["-rh", "-D", "skip", "", "run", ".local/state"]);
        text(&all.output().unwrap().stdout)
    };
    until("it is saved", || {
        files().contains("all-there") && files().contains("private = true")
    });
    let stored = files();
    stage.sandbox.write("go", "");
    let notified = eventually(|| {
        let raw = stage.window.raw();
        let all = raw
            .split("\x1b]9;")
            .skip(1)
            .map(|rest| rest.split('\x1b').next().unwrap());
        let all = Vec::from_iter(all).join("\n");
        (all.contains("terminal 2") && all.contains("API_TOKEN="))
            .then(|| all.clone())
            .ok_or(all)
    });
    for out in [stored, notified] {
        assert!(!out.contains(SECRET) && !out.contains("hidden-"), "{out}");
    }
}
