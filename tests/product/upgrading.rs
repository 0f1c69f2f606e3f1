//! What each release leaves behind. In `tests/upgrading` are config files that it accepted, and the
//! files and state that it wrote. Each `log-` is what its `keyward log` printed for its audit log in UTC.
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;

use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};

use crate::harness::*;

const AUDIT_FILE: &str = ".local/state/keyward/audit.jsonl";

fn sample_path(name: &str) -> String {
    format!("{}/tests/upgrading/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(sample_path(name)).unwrap()
}

#[test]
fn every_setting_of_an_old_config_takes_effect() {
    let sandbox = Sandbox::new();
    sandbox.config(&sample("config-0.1.0.toml"));
    let window = sandbox.window(&["new", "-w", "w"]);
    window.wait_for("500");
    window.wait_for("hold 7s");
    assert_eq!(window.cell(1, 0).fg, Color::Named(NamedColor::Magenta));
    assert!(!window.raw().contains("?1000h"), "the mouse is off");

    // With no grant, it reads ten lines of history and the screen's 27.
    let mut agent = sandbox.agent("a");
    let read = agent.call("terminal.read", json!({"sessionId": "1", "lines": 999}));
    assert_eq!(read.ok()["text"].as_str().unwrap().lines().count(), 37);

    window.send("\x01:grant a@* write\r");
    window.wait_for("granted");
    agent.send("terminal.signal", json!({"sessionId": "1"}));
    let (column, row) = window.wait_for(" pending]");
    let orange = Rgb {
        r: 0xff,
        g: 0x88,
        b: 0,
    };
    assert_eq!(window.cell(column, row).bg, Color::Spec(orange));

    // The file binds Shift-Up, `|` and Ctrl-r, and unbinds `c`.
    window.send("\x01\x1b[1;2A");
    window.wait_gone(" pending]");
    window.send("\x01c\x01|\x01\x12");
    window.wait_for("1:renamed");
    window.wait_for("│");
    assert_has(&sandbox.workspaces()[0], json!({"tabs": 1, "terminals": 2}));
}

#[test]
fn every_record_of_an_old_audit_log_is_printed_and_new_ones_follow() {
    for version in ["0.1.0", "0.2.0"] {
        check_log(
            &sample(&format!("audit-{version}.jsonl")),
            &sample(&format!("log-{version}.txt")),
        );
    }
}

fn check_log(audit: &str, old: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(AUDIT_FILE, audit);
    let log = |arguments: &[&str]| {
        let output = sandbox
            .command(arguments)
            .env("TZ", "UTC")
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        text(&output.stdout)
    };
    assert_eq!(log(&["log"]), old);
    assert_eq!(log(&["log", "--json"]), audit);
    let _window = sandbox.window(&["new", "-w", "w"]);
    until("the new record follows the old", || {
        let printed = log(&["log"]);
        let new = printed.strip_prefix(old).unwrap();
        new.contains(" w attach from ")
    });
}

#[test]
fn the_settings_that_the_second_release_added_take_effect() {
    let sandbox = Sandbox::new();
    sandbox.config(&sample("config-0.2.0.toml"));
    let window = sandbox.window(&["new", "-w", "w"]);
    window.wait_for("in-shim");
    window.wait_for("year 2");
    window.drag((0, 1), (1, 1));
    until("it is copied", || sandbox.read("copied") == "in");
    window.send("\x1b[1;3D\x1b[104;5u\x02\x1b[24~");
    window.wait_for("hello");
    window.wait_for("1:direct");
}

/// The places, names, folders and privacy of the samples' panes.
fn check_panes(sandbox: &Sandbox) -> Window {
    let window = sandbox.window(&["attach", "w"]);
    assert_eq!(window.wait_for(" 1 first  /usr "), (0, 0));
    assert_eq!(window.wait_for("┬"), (59, 0));
    assert_eq!(window.wait_for("private").1, 0);
    assert_eq!(window.wait_for("/usr/lib").1, 15);
    window.wait_for("1:code");
    window.wait_for("2:shell");
    window
}

#[test]
fn an_old_layout_builds_what_it_did() {
    let sandbox = Sandbox::new();
    crate::restoring::start(&sandbox, &sample("layout-0.2.0.toml"));
    let bare = |layout: &str| layout.replace(".0,", "").replace([' ', '\n', ','], "");
    eventually(|| {
        let saved = text(&sandbox.run(&["save"]).stdout);
        (bare(&saved) == bare(&sample("layout-0.2.0.toml")))
            .then_some(())
            .ok_or(saved)
    });
    check_panes(&sandbox);
}

#[test]
fn an_old_saved_workspace_comes_back_with_its_commands_typed() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "-d", "-w", "w"]);
    let file = crate::restoring::saved(&sandbox, "tabs");
    sandbox.run(&["kill", "w"]);
    std::fs::write(file, sample("saved-0.2.0.toml")).unwrap();
    let window = check_panes(&sandbox);
    for text in ["$ sleep 1001", "$ sh -c 'sleep 1002; echo ", "/usr/bin"] {
        window.wait_for(text);
    }
    window.command("tab 2");
    window.wait_for("/usr/share");
}

#[test]
fn the_state_of_an_earlier_server_can_be_taken() {
    let state = std::fs::File::open(sample_path("state-0.3.0")).unwrap();
    let answer = Sandbox::new()
        .command(&["take-state"])
        .stdin(state)
        .output()
        .unwrap();
    assert_eq!(
        text(&answer.stdout),
        format!("takes {}\n", env!("CARGO_PKG_VERSION"))
    );
}

/// Answers each connection's lines with what a server of 0.1.0 answered.
fn replay(sandbox: &Sandbox, socket: &str, answers: Vec<Value>) {
    let listener = UnixListener::bind(sandbox.path(socket)).unwrap();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            for (answer, _) in answers.iter().zip(BufReader::new(&connection).lines()) {
                let _ = writeln!(&connection, "{answer}");
            }
        }
    });
}

#[test]
fn a_call_that_an_old_server_refuses_says_what_to_do() {
    let sandbox = Sandbox::new();
    keyward::paths::create_private(&sandbox.path("run/old")).unwrap();
    let status = json!({"Status": {
        "version": "0.1.0", "pid": 0, "tabs": 1, "terminals": 1, "windows": 0, "lastUsed": 0,
    }});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "result": {
        "agent": "cli@outside", "workspace": "old", "protocol": 1, "grants": ["read"],
    }});
    let refusal = json!({"jsonrpc": "2.0", "id": 2, "error": {
        "code": -32602,
        "message": "the params of terminal.read: unknown field `commandId`",
        "data": {"code": "INVALID_REQUEST", "resolution": "Correct the request."},
    }});
    replay(&sandbox, "run/old/control.sock", vec![status]);
    replay(&sandbox, "run/old/agent.sock", vec![hello, refusal]);
    // The status is asked for in haste, which a busy machine can miss.
    eventually(|| {
        let message = Sandbox::failure(sandbox.command(&["read", "1"]));
        let is_told = message.contains("runs keyward 0.1.0");
        is_told.then_some(()).ok_or(message)
    });
}
