//! The file that a workspace keeps of itself, and coming back from it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use crate::harness::*;

const THREE: &str = r#"[[tabs]]
name = "code"
panes = [{ command = ["sleep", "1001"], name = "first" }, { cwd = "api" }, { private = true, command = ["sleep", "1002"] }]
"#;

pub fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path(".local/state/keyward/workspaces"));
    entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

pub fn contents(file: &PathBuf) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

/// Waits for a saved file that has `part`.
#[track_caller]
pub fn saved(sandbox: &Sandbox, part: &str) -> PathBuf {
    eventually(|| {
        let all: Vec<PathBuf> = files(sandbox);
        let is_it = |file: &&PathBuf| {
            file.extension().is_some_and(|end| end == "toml") && contents(file).contains(part)
        };
        let seen = || format!("{:?}", all.iter().map(contents).collect::<Vec<_>>());
        all.iter().find(is_it).cloned().ok_or_else(seen)
    })
}

pub fn start(sandbox: &Sandbox, layout: &str) {
    sandbox.write("api/file", "");
    sandbox.write("layout.toml", layout);
    let output = sandbox.run(&["new", "-d", "-w", "w", "--layout", "layout.toml"]);
    assert!(output.status.success(), "{output:?}");
}

/// Waits until the server has gone, and let go of its name.
pub fn wait_ended(server: i64) {
    until("the server has gone", || {
        // Linux shows the first thread's state, with an `l` while there are others.
        let state = process_field(server, "stat");
        state.is_empty() || state.starts_with('Z') && !state.contains('l')
    });
}

pub fn crash(sandbox: &Sandbox) {
    let server: i64 = sandbox.server_pid();
    kill(server, Signal::KILL);
    wait_ended(server);
}

fn children(server: i64) -> Vec<i64> {
    let mut pgrep = Command::new("pgrep");
    let list = text(
        &pgrep
            .args(["-P", &server.to_string()])
            .output()
            .unwrap()
            .stdout,
    );
    list.split_whitespace()
        .map(|pid| pid.parse().unwrap())
        .collect()
}

#[test]
fn a_crashed_workspace_comes_back_with_its_command_typed_and_no_grants() {
    let stage = Stage::shell("bash");
    stage.sandbox.write("api/file", "");
    stage.window.command("rename-tab code");
    stage
        .window
        .send("cd api; sh -c 'echo ran >> runs; read x'\r");
    let file: PathBuf = saved(&stage.sandbox, "read x");
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(contents(&file).starts_with("v = 1\n"));
    let sandbox: &Sandbox = &stage.sandbox;
    crash(sandbox);
    assert_eq!(
        text(&sandbox.run(&["ls"]).stdout),
        "w: 1 tab, 1 terminal, saved\n"
    );
    let window = sandbox.window(&["attach", "w"]);
    for part in ["1:code", "$ cd api; sh -c 'echo ran >> runs; read x'"] {
        window.wait_for(part);
    }
    let mut agent = sandbox.agent("a");
    agent.run("1", "true").fails("PERMISSION_DENIED");
    window.command("grant a@* write");
    window.command("grant a@* execute");
    window.command("rename-tab again");
    window.wait_for("1:again");
    agent.run("1", "true").dropped("line_not_empty");
    assert!(contents(&saved(sandbox, "again")).contains("read x"));
    assert_eq!(sandbox.read("api/runs"), "ran\n");
}

#[test]
fn an_agents_own_terminal_and_a_private_command_are_not_saved() {
    let mut stage = Stage::shell("bash");
    stage.window.command("grant a@* start");
    stage.window.send("sleep 1003\r");
    saved(&stage.sandbox, "1003");
    stage.agent.start(json!({}));
    stage.window.command("private");
    let file: PathBuf = saved(&stage.sandbox, "private = true");
    assert_eq!(contents(&file).matches("[[tabs]]").count(), 1);
    assert!(
        files(&stage.sandbox)
            .iter()
            .all(|file| !contents(file).contains("1003"))
    );
    stage.window.command("private");
    stage.window.wait_for("shared again");
    assert!(!text(&stage.sandbox.run(&["save"]).stdout).contains("1003"));
}

fn comes_back_exactly_in(shell: &str) {
    let sandbox = Sandbox::new();
    sandbox.config(&format!("shell = \"{shell}\""));
    sandbox.write("note", "printf '%s\\0' \"$@\" > new; mv new got; read x\n");
    let words = r#""a b", "", "it's \\ \"$HOME\" `x` !! * ~ {a,b} (x) #", "=x", "é", "a\nb\n", "\r\t\u001b[201~\u0003\u007f\u009b", [255, 97]"#;
    start(&sandbox, "[[tabs]]");
    let file: PathBuf = saved(&sandbox, "tabs");
    crash(&sandbox);
    let command = format!("command = [\"sh\", \"note\", {words}, \"END\"]");
    fs::write(
        &file,
        format!("v = 1\n[[tabs]]\ncwd = {:?}\n{command}", sandbox.path("")),
    )
    .unwrap();
    let window = sandbox.window(&["attach", "w"]);
    window.wait_until(|rows| rows.concat().contains("END"));
    assert!(!sandbox.path("got").exists());
    window.send("\r");
    let got: Vec<u8> = eventually(|| fs::read(sandbox.path("got")).map_err(|_| window.screen()));
    let plain = "a b\0\0it's \\ \"$HOME\" `x` !! * ~ {a,b} (x) #\0=x\0é\0a\nb\n\0\r\t\x1b[201~\x03\x7f\u{9b}\0";
    assert_eq!(got, [plain.as_bytes(), b"\xffa\0END\0"].concat());
    window.command("rename-tab running");
    assert!(contents(&saved(&sandbox, "running")).contains("END"));
}

#[test]
fn any_argument_comes_back_exactly_in_bash() {
    comes_back_exactly_in("bash");
}

#[test]
fn a_shell_with_no_marks_is_not_typed_into_and_a_notice_has_its_command() {
    let sandbox = Sandbox::new();
    sandbox.config("shell = 'dash'");
    start(&sandbox, "[[tabs]]\ncommand = ['sleep', '1004']");
    saved(&sandbox, "1004");
    crash(&sandbox);
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("terminal 1 ran: sleep 1004");
    assert!(!window.rows()[1].contains("sleep"));
}

#[test]
fn any_argument_comes_back_exactly_in_zsh_and_fish() {
    comes_back_exactly_in("zsh");
    comes_back_exactly_in("fish");
}

#[test]
fn a_panes_command_is_saved_as_it_was_given_whatever_it_becomes() {
    let sandbox = Sandbox::new();
    start(
        &sandbox,
        "[[tabs]]\ncommand = ['sh', '-c', 'cd api; MODE=dry exec sleep 1004']",
    );
    let file = contents(&saved(&sandbox, "MODE=dry exec"));
    assert!(!file.contains("/api"), "{file}");
}

#[test]
fn a_shutdown_empties_nothing_whichever_dies_first() {
    for (signal, dead_first) in [
        (Signal::HUP, 3),
        (Signal::KILL, 3),
        (Signal::HUP, 2),
        (Signal::TERM, 1),
        (Signal::TERM, 0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.config("shell = \"zsh\"");
        start(&sandbox, THREE);
        let file: PathBuf = saved(&sandbox, "1001");
        let (before, server) = (contents(&file), sandbox.server_pid());
        for child in children(server).into_iter().take(dead_first) {
            kill(child, signal);
            until("it is reaped", || process_field(child, "stat").is_empty());
        }
        kill(server, Signal::TERM);
        wait_ended(server);
        assert_eq!(contents(&file), before, "{signal:?} to {dead_first}");
        assert_has(
            &sandbox.workspaces()[0],
            json!({"saved": true, "terminals": 3}),
        );
    }
}

#[test]
fn quit_kill_and_the_last_exit_forget_it() {
    let endings: [fn(&Sandbox, &Window); 5] = [
        |_, window| window.command("quit -f"),
        |_, window| window.send("exit 3\r"),
        |_, window| window.send("\x04"),
        |sandbox, _| drop(sandbox.run(&["kill", "w"])),
        |sandbox, _| {
            crash(sandbox);
            assert!(sandbox.run(&["kill", "w"]).status.success());
        },
    ];
    for end in endings {
        let stage = Stage::shell("bash");
        saved(&stage.sandbox, "tabs");
        let server: i64 = stage.sandbox.server_pid();
        end(&stage.sandbox, &stage.window);
        wait_ended(server);
        assert_eq!(files(&stage.sandbox), Vec::<PathBuf>::new());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_at_any_moment_of_a_save_leaves_a_whole_file() {
    use rustix::fs::inotify::WatchFlags as On;

    let sandbox = Sandbox::new();
    start(&sandbox, THREE);
    let file: PathBuf = saved(&sandbox, "1001");
    crash(&sandbox);
    let steps = [
        On::CREATE,
        On::MODIFY,
        On::CLOSE_WRITE,
        On::DELETE,
        On::MOVED_TO,
    ];
    for (round, step) in steps.into_iter().enumerate() {
        // Every restored server saves, and is killed one more visible step into it each time.
        let _ = fs::remove_file(file.with_added_extension("new"));
        fs::write(file.with_added_extension("previous"), "").unwrap();
        let watch = rustix::fs::inotify::init(rustix::fs::inotify::CreateFlags::CLOEXEC).unwrap();
        assert!(sandbox.run(&["new", "-d", "-w", "w"]).status.success());
        let server: i64 = sandbox.server_pid();
        rustix::fs::inotify::add_watch(&watch, file.parent().unwrap(), step).unwrap();
        let window = sandbox.window(&["attach", "w"]);
        window.command(&format!("rename-tab round{round}"));
        let mut waited = [rustix::event::PollFd::new(
            &watch,
            rustix::event::PollFlags::IN,
        )];
        let poll = || rustix::event::poll(&mut waited, Some(&PATIENCE.try_into().unwrap()));
        assert_eq!(rustix::io::retry_on_intr(poll), Ok(1));
        kill(server, Signal::KILL);
        wait_ended(server);
        assert!(contents(&file).contains("1001") && contents(&file).ends_with("# end\n"));
        assert_has(
            &sandbox.workspaces()[0],
            json!({"saved": true, "terminals": 3}),
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_keeps_the_last_save_which_is_tried_again_and_shares_no_private_pane() {
    use rustix::process::{Pid, Resource, Rlimit};

    let stage = Stage::shell("bash");
    let file: PathBuf = saved(&stage.sandbox, "tabs");
    let (before, server) = (
        contents(&file),
        Pid::from_raw(stage.sandbox.server_pid() as i32),
    );
    let limit = |current: Option<u64>| {
        let limit = Rlimit {
            current,
            maximum: None,
        };
        rustix::process::prlimit(server, Resource::Fsize, limit).unwrap();
    };
    limit(Some(20));
    stage.window.command("rename-tab lost");
    stage.window.wait_for("cannot be saved");
    assert_eq!(contents(&file), before);
    limit(None);
    saved(&stage.sandbox, "lost");

    // The pane's privacy never reaches the file.
    limit(Some(20));
    stage.window.command("private");
    stage.window.wait_for("is private");
    crash(&stage.sandbox);
    stage
        .sandbox
        .window(&["attach", "w"])
        .wait_for("so all are private now");
    assert!(text(&stage.sandbox.run(&["save"]).stdout).contains("{ private = true }"));
}

#[test]
fn a_damaged_file_is_kept_and_the_save_before_it_comes_back() {
    let stage = Stage::shell("bash");
    for name in ["older", "newer"] {
        stage.window.command(&format!("rename-tab {name}"));
        saved(&stage.sandbox, name);
    }
    crash(&stage.sandbox);
    fs::write(saved(&stage.sandbox, "newer"), "v = 1\n[[ta").unwrap();
    let window = stage.sandbox.window(&["attach", "w"]);
    window.wait_for("damaged");
    saved(&stage.sandbox, "older");
    assert!(
        files(&stage.sandbox)
            .iter()
            .any(|file| contents(file) == "v = 1\n[[ta")
    );
}

#[test]
fn a_newer_file_is_left_alone() {
    let sandbox = Sandbox::new();
    start(&sandbox, THREE);
    let file: PathBuf = saved(&sandbox, "1001");
    crash(&sandbox);
    fs::write(&file, "v = 2\nother = 1\n").unwrap();
    assert!(Sandbox::failure(sandbox.command(&["new", "-d", "-w", "w"])).contains("newer keyward"));
    sandbox
        .window(&["new", "-w", "w", "bash"])
        .wait_for("cannot be saved");
    sandbox.run(&["kill", "w"]);
    assert_eq!(contents(&file), "v = 2\nother = 1\n");
}

#[test]
fn bare_keyward_and_the_workspace_command_restore() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write("other/.git/HEAD", "");
    start(&sandbox, THREE);
    saved(&sandbox, "1001");
    crash(&sandbox);
    let bare_in = |folder: &str| {
        let mut command = sandbox.command(&[]);
        command.current_dir(sandbox.path(folder));
        Window::open(command, 100, 30)
    };
    bare_in("api").wait_for("$ sleep 1001");
    crash(&sandbox);
    let window = bare_in("other");
    window.wait_for("$");
    assert_has(
        &sandbox.workspaces()[1],
        json!({"name": "w", "saved": true}),
    );
    window.command("workspace w");
    window.wait_for("$ sleep 1001");
    window.wait_for("private");
}

#[test]
fn runtime_folders_that_share_a_state_folder_keep_their_own_files() {
    let sandbox = Sandbox::new();
    start(&sandbox, THREE);
    let file: PathBuf = saved(&sandbox, "1001");
    let elsewhere = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        text(
            &command
                .env("KEYWARD_RUNTIME_DIR", sandbox.path("run2"))
                .output()
                .unwrap()
                .stdout,
        )
    };
    assert_eq!(elsewhere(&["ls"]), "");
    elsewhere(&["new", "-d", "-w", "w", "sleep", "1005"]);
    saved(&sandbox, "1005");
    elsewhere(&["kill", "w"]);
    assert!(contents(&file).contains("1001"));
}
