//! What 0.1.0 leaves behind. In `tests/upgrading` are a config file that it accepted, an audit log
//! that it wrote, and what its `keyward log` printed for that in UTC.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;

use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};

use crate::harness::*;

const CONFIG: &str = include_str!("../upgrading/config-0.1.0.toml");
const AUDIT: &str = include_str!("../upgrading/audit-0.1.0.jsonl");
const PRINTED: &str = include_str!("../upgrading/log-0.1.0.txt");
const AUDIT_FILE: &str = ".local/state/keyward/audit.jsonl";

#[test]
fn every_setting_of_an_old_config_takes_effect() {
    let sandbox = Sandbox::new();
    sandbox.config(CONFIG);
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
    let sandbox = Sandbox::new();
    sandbox.write(AUDIT_FILE, AUDIT);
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
    assert_eq!(log(&["log"]), PRINTED);
    assert_eq!(log(&["log", "--json"]), AUDIT);
    let _window = sandbox.window(&["new", "-w", "w"]);
    until("the new record follows the old", || {
        let printed = log(&["log"]);
        let new = printed.strip_prefix(PRINTED).unwrap();
        new.contains(" w attach from ")
    });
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
