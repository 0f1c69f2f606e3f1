//! Windows, servers and children that come, go, stall and are killed.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use alacritty_terminal::vte::ansi::{Color, Rgb};
use rustix::process::Signal;

use crate::harness::*;

#[test]
fn each_window_has_its_own_tab_and_using_one_leaves_the_others_hold() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let other = stage.sandbox.window(&["attach"]);
    other.command("new-tab -- cat");
    other.wait_for(" 2 cat");
    let request = stage.hold_enter();
    other.resize(60, 20);
    other.send("elsewhere\x02:");
    other.wait_for("elsewhere");
    stage.agent.read_when("2", |read| read["columns"] == 60);
    assert!(!stage.window.screen().contains("elsewhere"));
    stage.window.wait_for(" 58s");
    stage.window.prefix("\r");
    stage.agent.answer(request).accepted();
    probe.received_only("\r", &stage.window);
}

#[test]
fn of_windows_on_one_tab_the_last_used_sets_the_size() {
    let mut stage = Stage::shell("bash");
    let small = Window::open(stage.sandbox.command(&["attach", "-t", "w"]), 60, 20);
    stage.window.wait_for("a window attached from /dev/");
    stage.agent.read_when("1", |read| read["columns"] == 60);
    stage.window.send("shared");
    small.wait_for("$ shared");
    stage.agent.read_when("1", |read| read["columns"] == 100);
    stage.window.prefix("d");
    stage.agent.read_when("1", |read| read["columns"] == 60);
}

#[test]
fn a_huge_paste_arrives_whole() {
    let mut stage = Stage::shell("bash");
    stage.person_runs("stty -echo; cat > f", "secret");
    let text = format!("{}\n", "0123456789".repeat(9)).repeat(115_000);
    stage.window.paste(&text);
    until("the file is whole", || {
        stage
            .sandbox
            .path("f")
            .metadata()
            .is_ok_and(|file| file.len() == text.len() as u64)
    });
    assert!(stage.sandbox.read("f") == text);
}

#[test]
fn a_huge_paste_into_a_deaf_program_stalls_nothing_and_ctrl_c_gets_through() {
    let mut stage = Stage::shell("bash");
    stage.person_runs("sleep 100", "busy");
    stage.window.paste(&"touch ran\n".repeat(1 << 20));
    stage.window.send("\x02%echo li''ve\r");
    stage.window.wait_for("live");
    stage.window.send("\x02o\x03");
    assert_eq!(
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1"}))
            .ok()["ended"],
        "prompt"
    );
    assert_eq!(
        stage.agent.run("1", "test -e ran").accepted()["exitCode"],
        1
    );
}

#[test]
fn old_and_new_panes_follow_a_new_login() {
    let sandbox = Sandbox::new();
    let login = |name: &str, arguments: &[&str]| {
        sandbox.write(name, name);
        let mut command = sandbox.command(arguments);
        command
            .env("SSH_AUTH_SOCK", sandbox.path(name))
            .env("DISPLAY", name);
        let window = Window::open(command, 80, 24);
        window.wait_for("$");
        window
    };
    login("first", &[]).prefix("d");
    let (window, ask) = (
        login("second", &["attach"]),
        "echo $(cat $SSH_AUTH_SOCK)/$DISPLAY\r",
    );
    window.send(&format!("{ask}\x02\"{ask}"));
    window.wait_for("second/first");
    window.wait_for("second/second");
}

#[test]
fn a_client_of_another_version_is_told_what_to_do() {
    let mut stage = Stage::shell("bash");
    let mut socket = UnixStream::connect(stage.sandbox.path("run/w/control.sock")).unwrap();
    socket
        .write_all(b"{\"version\":\"9.9.9\",\"format\":99,\"purpose\":{\"Attach\":[]}}\n")
        .unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).unwrap();
    assert!(
        ["9.9.9", env!("CARGO_PKG_VERSION"), "keyward restart"]
            .iter()
            .all(|part| answer.contains(part)),
        "{answer}"
    );
    stage.agent.read("1");
}

#[test]
fn deleted_sockets_come_back_and_no_second_server_starts() {
    let mut stage = Stage::shell("bash");
    let server = stage.sandbox.server_pid();
    std::fs::remove_dir_all(stage.sandbox.path("run")).unwrap();
    assert!(
        Sandbox::failure(stage.sandbox.command(&["new", "-d", "-w", "w"]))
            .contains("already exists")
    );
    until("the sockets are back", || {
        stage.sandbox.workspaces().len() == 1
    });
    assert_eq!(stage.sandbox.server_pid(), server);
    let id = stage.sandbox.agent("a").start(json!({}));
    assert_eq!(stage.agent.run(&id, "true").accepted()["exitCode"], 0);
}

#[test]
fn a_killed_server_leaves_the_window_restored_and_the_name_free() {
    let stage = Stage::shell("bash");
    kill(stage.sandbox.server_pid(), Signal::KILL);
    stage.window.wait_for("lost the server");
    stage.window.wait_restored();
    assert_eq!(stage.window.exit_code(), Some(1));
    let listed: Vec<Value> = stage.sandbox.workspaces();
    assert!(listed.iter().all(|workspace| workspace["saved"] == true));
    stage.sandbox.window(&["new", "-w", "w"]).wait_for("$");
}

#[test]
fn a_window_killed_or_hung_up_leaves_the_workspace_running() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    let windows = || stage.sandbox.workspaces()[0]["windows"].clone();
    for signal in [Signal::KILL, Signal::TERM, Signal::HUP] {
        kill(
            Window::open(stage.sandbox.command(&["attach"]), 80, 24).pid(),
            signal,
        );
        let window = stage.sandbox.window(&["attach"]);
        kill(window.pid(), signal);
        window.exit_code();
        until("it has left", || windows() == 1);
    }
    drop(stage.sandbox.window(&["attach"]));
    until("it has left", || windows() == 1);
    probe.received_only("", &stage.window);
}

#[test]
fn a_stalled_window_slows_nobody_and_catches_up() {
    let mut stage = Stage::shell("bash");
    let other = stage.sandbox.window(&["attach"]);
    stage.window.stall(true);
    other.send("seq -f '%090g' 200000; echo fin''ished\r");
    other.wait_for("finished");
    stage.agent.run("1", "true").accepted();
    stage.window.stall(false);
    stage
        .window
        .wait_until(|rows| rows[1..29] == other.rows()[1..29]);
}

#[test]
fn a_terminal_ends_with_its_child_whatever_that_leaves_behind() {
    let mut stage = Stage::shell("bash");
    for script in [
        "trap '' HUP; yes & exit 3",
        &format!("{FORK_AWAY} sleep 2; exit 3"),
        "(sleep 0.3; kill -CONT $$) & kill -STOP $$; exit 3",
    ] {
        let id = stage.agent.start(json!({"command": ["sh", "-c", script]}));
        let result = stage
            .agent
            .call("terminal.wait", json!({"sessionId": id}))
            .ok();
        assert_eq!(
            (&result["ended"], &result["exitCode"]),
            (&json!("exited"), &json!(3)),
            "{script}"
        );
    }
    stage.window.send("\x02:close-tab -f\r\x02:quit\ry");
    stage.window.wait_for("[workspace w ended]");
    until("its folder is gone", || {
        !stage.sandbox.path("run/w").exists()
    });
}

#[test]
fn another_window_coming_and_going_does_not_close_the_prompt() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    stage.window.prefix(":rename-tab ");
    stage.window.wait_for(":rename-tab");
    drop(stage.sandbox.window(&["attach"]));
    until("it has left", || {
        stage.sandbox.workspaces()[0]["windows"] == 1
    });
    stage.window.send("reboot\r");
    stage.window.wait_for("1:reboot");
    probe.received_only("", &stage.window);
}

#[test]
fn panes_have_the_last_logins_session_and_no_launchers_identity() {
    let sandbox = Sandbox::new();
    let mut start = sandbox.command(&["new", "-d", "-w", "w"]);
    start.envs([
        ("CLAUDECODE", "1"),
        ("GIT_EDITOR", "true"),
        ("WT_SESSION", "x"),
        ("SSH_TTY", "x"),
        ("PAGER", "most"),
    ]);
    assert!(start.output().unwrap().status.success());
    let mut attach = sandbox.command(&["attach"]);
    attach.env("XDG_SESSION_TYPE", "wayland");
    let window = Window::open(attach, 100, 30);
    window.wait_for("$");
    window.send("\x02cecho =$CLAUDECODE$GIT_EDITOR$WT_SESSION$SSH_TTY=$XDG_SESSION_TYPE=$PAGER\r");
    window.wait_for("==wayland=most");
}

#[test]
fn programs_hear_when_the_window_changes_its_theme() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    probe.print("\x1b[?2031h");
    for (level, news, report) in [
        (0xff, "\x1b[?997;2n", "\x1b[?997;2n"),
        (0, "\x1b[O\x1b[I", "\x1b[?997;1n"),
    ] {
        stage.window.set_color(Rgb {
            r: level,
            g: level,
            b: level,
        });
        stage.window.send(news);
        probe.receives(report);
        probe.print("\x1b]11;?\x07");
        let channel = format!("{level:02x}{level:02x}");
        probe.receives(&format!("\x1b]11;rgb:{channel}/{channel}/{channel}\x07"));
    }
}

#[test]
fn a_programs_own_background_fills_its_pane_alone() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    stage.window.command("split right -d -- cat");
    stage.window.wait_for("│");
    probe.print("\x1b]11;#102030\x07");
    let own = Color::Spec(Rgb {
        r: 0x10,
        g: 0x20,
        b: 0x30,
    });
    until("the pane has it", || stage.window.cell(40, 20).bg == own);
    assert_ne!(stage.window.cell(60, 20).bg, own);
    probe.print("\x1b]111\x07");
    until("it is reset", || stage.window.cell(40, 20).bg != own);
}

#[test]
fn costly_output_arrives_whole_though_it_is_taken_in_slices() {
    let mut stage = Stage::shell("bash");
    let script = r"printf '\033[4h'; for i in $(seq 2000); do printf '\033[Hé\033[3000b'; done; printf '\033[4l\033[2J\033[Hend'";
    let id = stage.agent.start(json!({"command": ["sh", "-c", script]}));
    let result = stage
        .agent
        .call("terminal.wait", json!({"sessionId": id}))
        .ok();
    assert!(
        result["ended"] == "exited" && result["read"]["text"] == "end",
        "{}",
        result["read"]
    );
}
