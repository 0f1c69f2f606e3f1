//! What macOS does otherwise than Linux, each with something that stands in for it there.
//! Jobs that cannot be looked into are in `unseen`.

use crate::harness::*;

/// On macOS the master reports the end a moment before the child's exit is heard of. This child
/// draws that moment out.
const LINGERS: &str =
    "echo last words; exec <&- >&- 2>&-; touch closed; until [ -e go ]; do sleep .05; done; exit 3";

#[test]
fn a_revoked_slave_leaves_the_server_at_rest_and_the_pane_closes() {
    let sandbox = Sandbox::like_macos(Difference::RevokedSlave);
    let mut stage = Stage::running(sandbox, &["cat"], 1);
    let server = stage.sandbox.server_pid();
    stage.sandbox.write("lingers", LINGERS);
    stage.window.command("split right -- sh lingers");
    stage.window.wait_for("last words");
    until("it has closed", || stage.sandbox.path("closed").exists());
    // This is more than the kernel takes, so the server waits to write too.
    stage.window.paste(&"unread\n".repeat(100_000));
    stage.window.send("\x02oalive\r");
    stage.agent.sees("1", "alive\nalive");
    until("the server rests", || {
        process_field(server, "state").starts_with('S')
    });
    let request = stage.agent.send(
        "terminal.wait",
        json!({"sessionId": "2", "pattern": "never"}),
    );
    stage.sandbox.write("go", "");
    assert_has(
        &stage.agent.answer(request).ok(),
        json!({"ended": "exited", "exitCode": 3}),
    );
    stage.window.wait_gone("last words");
}

#[test]
fn a_terminal_respawned_after_its_slave_was_revoked_is_read_again() {
    let sandbox = Sandbox::like_macos(Difference::RevokedSlave);
    let stage = Stage::running(sandbox, &["sh", "-c", LINGERS], 1);
    until("it has closed", || stage.sandbox.path("closed").exists());
    for word in ["second", "third"] {
        let respawn = format!("respawn -- sh -c 'echo {word}$((1 + 1)); cat'");
        stage.window.command(&respawn);
        stage.window.wait_for(&format!("{word}2"));
    }
}

#[test]
fn programs_that_exit_at_once_keep_their_output_when_their_slaves_are_revoked() {
    let sandbox = Sandbox::like_macos(Difference::RevokedSlave);
    let mut stage = Stage::running(sandbox, &["cat"], 1);
    for _ in 0..20 {
        let command = ["sh", "-c", "seq 3000; exit 3"];
        let id = stage.agent.start(json!({"command": command}));
        let result = stage.agent.wait(json!({"sessionId": id, "pattern": "no"}));
        assert_has(&result, json!({"ended": "exited", "exitCode": 3}));
        assert!(result["output"].as_str().unwrap().ends_with("2999\n3000"));
        stage.agent.call("terminal.close", json!({"sessionId": id}));
    }
}

#[test]
fn ctrl_c_starts_output_that_ctrl_s_stopped() {
    let mut stage = Stage::shell("bash");
    stage.window.send("read -p 'Name? '\r");
    stage.agent.sees("1", "\nName?");
    stage.window.send("\x13");
    stage.agent.read_when("1", |read| read["input"] == "busy");
    stage.window.send("\x03");
    stage.agent.read_when("1", |read| read["input"] == "paste");
}

#[test]
fn a_sleeping_job_is_busy_though_its_screen_asks() {
    let mut stage = Stage::shell("bash");
    stage.window.send("printf 'Go on? '; sleep 100\r");
    stage.agent.read_when("1", |read| {
        read["foreground"] == "sleep" && read["input"] == "busy"
    });
    stage.agent.reply("1", "y").dropped("not_reading");
}

#[test]
fn a_soft_limit_of_256_descriptors_binds_the_panes_and_not_the_server() {
    let sandbox = Sandbox::new();
    let start = "ulimit -Sn 256; exec $KEYWARD new -w w cat";
    let window = Window::open(sandbox.program("bash", &["-c", start]), 100, 30);
    window.wait_for(" help");
    // Each takes two descriptors.
    (0..130).for_each(|_| window.command("new-tab -d -- cat"));
    window.command("new-tab -- sh -c 'echo limit $(ulimit -n); cat'");
    window.wait_for("limit 256");
    assert_eq!(sandbox.workspaces()[0]["terminals"], 132);
}

#[test]
fn a_window_attaches_with_dev_tty_for_its_input() {
    let sandbox = Sandbox::new();
    let start = "exec $KEYWARD new -w w < /dev/tty";
    let window = Window::open(sandbox.program("bash", &["-c", start]), 100, 30);
    window.wait_for("$");
    window.send("echo al''ive\r");
    window.wait_for("alive");
}
