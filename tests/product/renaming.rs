//! `rename-workspace`, and all that knew the old name.

use rustix::process::Signal;

use crate::harness::*;

#[track_caller]
fn is_in(window: &Window, name: &str) {
    window.wait_until(|rows| rows.last().unwrap().starts_with(&format!(" {name} ")));
}

#[track_caller]
fn rename(window: &Window, name: &str) {
    window.command(&format!("rename-workspace {name}"));
    is_in(window, name);
}

fn names(sandbox: &Sandbox) -> Vec<String> {
    let all = sandbox.workspaces().into_iter();
    all.map(|each| each["name"].as_str().unwrap().to_owned())
        .collect()
}

fn server_of(sandbox: &Sandbox, name: &str) -> i64 {
    let mut all = sandbox.workspaces().into_iter();
    all.find(|each| each["name"] == name).unwrap()["pid"]
        .as_i64()
        .unwrap()
}

fn files_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(sandbox.path(folder))
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<String> = entries
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    files.sort();
    files
}

#[track_caller]
fn wait_saved(sandbox: &Sandbox, name: &str) {
    until("it is saved", || {
        let files: Vec<String> = files_in(sandbox, ".local/state/keyward/workspaces");
        files
            .iter()
            .any(|file| file.starts_with(&format!("{name}@")) && file.ends_with(".toml"))
    });
}

#[track_caller]
fn succeeds(sandbox: &Sandbox, line: &str) {
    let output = sandbox.run(&Vec::from_iter(line.split(' ')));
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn old_panes_and_connected_agents_go_on_working_through_several_names() {
    let sandbox = Sandbox::new();
    sandbox.config("tmux_shim = true");
    let mut stage = Stage::shell_in(sandbox, "bash");
    succeeds(&stage.sandbox, "new -d -w other");
    for name in ["shop", "café", "w", "last-one"] {
        rename(&stage.window, name);
        let line: &str = "$KEYWARD do rename-pane old && tmux display -p '#S'";
        assert_eq!(stage.agent.run("1", line).accepted()["output"], name);
        let mut expected: [&str; 2] = [name, "other"];
        expected.sort();
        assert_eq!(names(&stage.sandbox), expected);
    }
    let id: String = stage.agent.start(json!({}));
    let socket = stage.sandbox.path("run/last-one/agent.sock");
    assert_eq!(
        stage.agent.run(&id, "echo $KEYWARD_SOCKET").accepted()["output"],
        socket.to_str().unwrap()
    );
    assert_eq!(stage.sandbox.agent("a").sessions().len(), 2);
    let records: Vec<Value> = stage.sandbox.audit();
    let last = records.iter().rfind(|record| record["event"] == "rename");
    assert_has(last.unwrap(), json!({"workspace": "last-one", "from": "w"}));

    stage.window.send("$KEYWARD attach other\r");
    is_in(&stage.window, "other");
    for name in ["last-one", "other"] {
        succeeds(&stage.sandbox, &format!("kill {name}"));
    }
    assert_eq!(files_in(&stage.sandbox, "run"), [""; 0]);
    assert_eq!(names(&stage.sandbox), [""; 0]);
}

#[test]
fn a_bad_or_taken_name_is_refused_and_nothing_changes() {
    let mut stage = Stage::shell("bash");
    for name in ["saved", "runs", "was"] {
        succeeds(&stage.sandbox, &format!("new -d -w {name}"));
    }
    succeeds(&stage.sandbox, "do -w was rename-workspace is");
    succeeds(&stage.sandbox, "tmux new-session -d -s unsaved");
    wait_saved(&stage.sandbox, "saved");
    kill(server_of(&stage.sandbox, "saved"), Signal::KILL);
    stage.sandbox.write("run/notes/todo", "keep");
    for (name, why) in [
        ("notes", "not empty"),
        ("saved", "already, running or saved"),
        ("runs", "already"),
        ("unsaved", "already exists"),
        ("was", "a former name of workspace is"),
        ("../up", "cannot name a workspace"),
        ("''", "cannot name a workspace"),
        ("last", "has a meaning of its own"),
        ("", "Usage: rename-workspace NAME"),
    ] {
        stage.window.command(&format!("rename-workspace {name}"));
        stage.window.wait_for(why);
        stage.window.prefix("\x03");
        stage.window.wait_gone(why);
    }
    assert_eq!(
        names(&stage.sandbox),
        ["is", "runs", "unsaved", "w", "saved"]
    );
    let said: String = Sandbox::failure(stage.sandbox.command(&["new", "-d", "-w", "was"]));
    assert!(said.contains("a former name of workspace is"), "{said}");
    assert_eq!(stage.sandbox.read("run/notes/todo"), "keep");
    stage.agent.run("1", "true").accepted();
    succeeds(&stage.sandbox, "kill saved");
    rename(&stage.window, "saved");
}

#[test]
fn a_killed_workspace_is_restored_under_its_new_name_and_its_old_one_is_free() {
    for (signal, death) in [
        (Signal::KILL, "no closing line"),
        (Signal::ABORT, "by SIGABRT"),
    ] {
        let stage = Stage::shell("bash");
        stage.window.command("rename-tab kept");
        wait_saved(&stage.sandbox, "w");
        rename(&stage.window, "mid");
        rename(&stage.window, "shop");
        until("the tab's name is saved", || {
            let folder: &str = ".local/state/keyward/workspaces";
            let saves = files_in(&stage.sandbox, folder).into_iter();
            saves.filter(|file| file.ends_with(".toml")).any(|file| {
                stage
                    .sandbox
                    .read(&format!("{folder}/{file}"))
                    .contains("kept")
            })
        });
        crate::signals::use_up_recoveries(&stage.sandbox, Signal::ABORT);
        kill(stage.sandbox.server_pid(), signal);
        stage.window.wait_for("lost the server of workspace shop");
        assert_eq!(names(&stage.sandbox), ["shop"]);
        assert!(text(&stage.sandbox.run(&["doctor"]).stdout).contains(death));
        succeeds(&stage.sandbox, "new -d -w w");
        stage.sandbox.window(&["attach", "shop"]).wait_for("1:kept");
        assert_eq!(files_in(&stage.sandbox, "run"), ["shop", "w"]);
    }
}

#[test]
fn other_workspaces_and_a_windows_last_one_follow_the_name() {
    let stage = Stage::shell("bash");
    stage.window.command("workspace other");
    is_in(&stage.window, "other");
    stage.window.prefix("s");
    stage.window.wait_for("of 2");
    succeeds(&stage.sandbox, "do -w w rename-workspace shop");
    stage.window.wait_for("workspace w is now shop");
    stage.window.wait_for("  shop  ");
    stage.window.wait_for("of 2");
    stage.window.send("\x03\x02L");
    is_in(&stage.window, "shop");
    stage.window.command("workspace w");
    stage.window.wait_for("this is workspace shop");
    succeeds(&stage.sandbox, "do -w other rename-workspace side");
    stage.window.command("quit -f");
    is_in(&stage.window, "side");
}

#[test]
fn a_scripts_renaming_drops_the_hold_and_the_next_has_the_new_name() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let request = stage.hold_enter();
    succeeds(&stage.sandbox, "do rename-workspace shop");
    stage.agent.answer(request).dropped("cancelled");
    stage.window.prefix("a");
    stage
        .window
        .wait_for("cli@outside renamed workspace w to shop");
    stage.window.send("q");
    probe.received_only("", &stage.window);

    stage.window.command("workspace other");
    is_in(&stage.window, "other");
    stage.hold_enter();
    stage.window.wait_for("a@outside → shop:1");
}

#[test]
fn a_former_name_comes_back_after_a_cleaner() {
    let stage = Stage::shell("bash");
    rename(&stage.window, "shop");
    let answers = || stage.sandbox.run(&["save", "-w", "w"]).status.success();
    std::fs::remove_dir_all(stage.sandbox.path("run")).unwrap();
    until("the folder and the link are back", answers);
    if IS_LINUX {
        std::fs::remove_file(stage.sandbox.path("run/w")).unwrap();
        until("the link is back", answers);
    }
}
