//! Several workspaces from one window: moving between them, and the list of them all.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use rustix::process::Signal;

use crate::harness::*;
use crate::status::BLOCKED;

/// Starts a workspace whose program prints `output` and then writes its input to the file `name`.
fn start(sandbox: &Sandbox, name: &str, output: &str) {
    sandbox.write(&format!("{name}.out"), format!("this is {name}\n{output}"));
    let script = format!("cat {name}.out; exec cat > {name}");
    assert!(
        sandbox
            .run(&["new", "-d", "-w", name, "--", "sh", "-c", &script])
            .status
            .success()
    );
}

fn described(sandbox: &Sandbox, name: &str) -> Value {
    let mut all = sandbox.workspaces().into_iter();
    all.find(|workspace| workspace["name"] == name)
        .unwrap_or_default()
}

#[track_caller]
fn is_in(window: &Window, name: &str) {
    window.wait_until(|rows| rows.last().unwrap().starts_with(&format!(" {name} ")));
}

/// Waits until the window's workspace has heard of `name`.
fn knows_of(window: &Window, name: &str) {
    window.prefix("s");
    window.wait_for(&format!("  {name}  "));
    window.send("\x03");
}

#[test]
fn keys_typed_during_a_move_reach_the_new_workspace_alone() {
    let sandbox = Sandbox::new();
    start(&sandbox, "one", "");
    start(&sandbox, "two", "");
    let window = sandbox.window(&["attach", "one"]);
    window.send("before\r\x02:workspace two\rafter \x1b[200~pas");
    window.send("ted\x1b[201~ é\r\x02Lback\r");
    until("all has arrived", || {
        sandbox.read("one") == "before\nback\n" && sandbox.read("two") == "after pasted é\n"
    });
    window.prefix("d");
    assert_eq!(window.exit_code(), Some(0));
    window.wait_restored();
}

#[test]
fn a_tty_is_restored_when_its_client_is_killed_after_a_move() {
    let stage = Stage::shell("bash");
    stage.window.command("workspace new");
    is_in(&stage.window, "new");
    kill(stage.window.pid(), Signal::TERM);
    stage.window.wait_restored();
}

#[test]
fn an_agent_that_was_refused_with_no_window_anywhere_needs_the_person() {
    let (mut stage, probe) = Stage::probe("raw", 60);
    stage.window.prefix("d");
    stage.window.wait_restored();
    stage.agent.write("1", "x").fails("WORKSPACE_DETACHED");
    let window = stage.sandbox.window(&["new", "-w", "other"]);
    window.wait_for("! w ");
    assert_eq!(described(&stage.sandbox, "w")["attention"], 1);
    window.prefix("\t");
    window.wait_for("a@outside was refused while no window");
    window.command("quit -f");
    assert_eq!(probe.last_words(), "");
}

#[test]
fn next_attention_goes_to_what_has_waited_longest_and_then_to_each_in_turn() {
    let stage = Stage::shell("bash");
    for name in ["zed", "abe"] {
        start(&stage.sandbox, name, BLOCKED);
        stage.window.wait_for(&format!("! {name}"));
    }
    until("the outer terminal is told", || {
        stage.window.raw().contains("(blocked): Allow rm?\x1b\\")
    });
    for (name, other) in [("zed", "abe"), ("abe", "zed"), ("zed", "abe")] {
        stage.window.prefix("\t");
        is_in(&stage.window, name);
        stage.window.wait_for(&format!("! {other}"));
    }
}

#[test]
fn the_picker_filters_previews_and_goes_there() {
    let stage = Stage::shell("bash");
    stage.sandbox.write(".git/HEAD", "ref: refs/heads/topic\n");
    start(&stage.sandbox, "two", BLOCKED);
    stage.window.wait_for("! two");
    stage.window.prefix("sALLOW");
    stage.window.wait_for("this is two");
    stage.window.wait_until(|rows| {
        let shown = ["› two", "topic", "! blocked", "Allow rm?"];
        rows.iter()
            .any(|row| shown.iter().all(|words| row.contains(words)))
    });
    stage.window.wait_for("1 of 1");
    stage.window.send("\r");
    is_in(&stage.window, "two");
}

#[test]
fn a_click_on_a_request_in_the_sidebar_opens_the_panel_on_it() {
    let stage = Stage::shell("bash");
    stage.window.prefix("b");
    stage.window.command("workspace other");
    is_in(&stage.window, "other");
    let mut asker = stage.sandbox.agent("zed");
    let request = asker.send(
        "agent.request",
        json!({"grant": "read", "reason": "to look"}),
    );
    let at = stage.window.wait_for("  asks for read: to look");
    stage.window.drag(at, at);
    stage.window.wait_for("› zed@outside");
    stage.window.send("r");
    assert_eq!(asker.answer(request).ok()["granted"], true);
}

#[test]
fn previous_and_next_go_round_by_name() {
    let stage = Stage::shell("bash");
    start(&stage.sandbox, "abe", "");
    start(&stage.sandbox, "zed", "");
    for (key, name) in [(")", "zed"), (")", "abe"), ("(", "zed"), ("L", "abe")] {
        knows_of(&stage.window, name);
        stage.window.prefix(key);
        is_in(&stage.window, name);
    }
}

#[test]
fn keyward_in_a_pane_moves_the_window_even_back_to_the_workspace_that_started_this_one() {
    let stage = Stage::shell("bash");
    stage.window.send("$KEYWARD new -w two\r");
    is_in(&stage.window, "two");
    stage.window.send("$KEYWARD attach w\r");
    is_in(&stage.window, "w");
    stage.window.wait_for("[the window is in workspace two]");
    let two = described(&stage.sandbox, "two");
    assert!(two["windows"] == 0 && two["attention"] == 0, "{two}");
}

#[test]
fn next_attention_gets_past_a_request() {
    let stage = Stage::shell("bash");
    let mut asker = stage.sandbox.agent("zed");
    asker.send("agent.request", json!({"grant": "read"}));
    stage.window.wait_for("asks for read");
    stage.sandbox.write("report", BLOCKED);
    stage
        .window
        .command("new-tab -- sh -c 'cat report; echo second; exec cat'");
    stage.window.wait_for(" ! ");
    stage.window.prefix("1");
    stage.window.prefix("\t");
    stage.window.wait_for("› zed@outside");
    stage.window.prefix("\t");
    stage.window.wait_gone("› zed@outside");
    stage.window.wait_for("second");
}

#[test]
fn an_agents_command_does_not_move_the_window() {
    let mut stage = Stage::shell("bash");
    start(&stage.sandbox, "two", "");
    assert_eq!(
        stage.agent.run("1", "$KEYWARD attach two").accepted()["exitCode"],
        1
    );
    assert_eq!(described(&stage.sandbox, "two")["windows"], 0);
}

#[test]
fn a_workspace_that_is_stopped_or_killed_breaks_no_other() {
    let stage = Stage::shell("bash");
    start(&stage.sandbox, "two", BLOCKED);
    stage.window.wait_for("! two");
    let server = described(&stage.sandbox, "two")["pid"].as_i64().unwrap();
    kill(server, Signal::STOP);
    stage.window.prefix("\t");
    stage.window.wait_for("workspace two does not answer");
    stage.window.send("echo $((6 * 7))\r");
    stage.window.wait_for("42");
    stage.window.wait_gone("! two");
    kill(server, Signal::CONT);
    stage.window.wait_for("! two");
    kill(server, Signal::KILL);
    stage.window.wait_gone("! two");
}

#[test]
fn only_a_workspace_is_told_of_another() {
    let stage = Stage::shell("bash");
    start(&stage.sandbox, "two", "");
    let opening =
        json!({"version": "0", "format": keyward::control::FORMAT, "purpose": {"Link": "two"}});
    let mut socket = UnixStream::connect(stage.sandbox.path("run/w/control.sock")).unwrap();
    writeln!(socket, "{opening}").unwrap();
    assert_eq!(socket.read(&mut [0; 16]).unwrap(), 0);
}

#[test]
fn reload_reaches_every_workspace() {
    let stage = Stage::shell("bash");
    start(&stage.sandbox, "two", BLOCKED);
    stage.window.wait_for("! two");
    let other = stage.sandbox.window(&["attach", "two"]);
    stage.sandbox.config("prefix = 'ctrl-a'");
    stage.window.prefix("R");
    other.wait_for("^A ? help");
}

#[test]
fn keyward_alone_goes_to_the_workspace_of_its_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/HEAD", "");
    sandbox.write("shop/src/main.rs", "");
    start(&sandbox, "detached", "");
    let open = |folder: &str| {
        let mut command = sandbox.command(&[]);
        command.current_dir(sandbox.path(folder));
        let window = Window::open(command, 100, 30);
        is_in(&window, "shop");
        window
    };
    let _windows = [open("shop/src"), open("shop")];
    assert_eq!(described(&sandbox, "shop")["windows"], 2);
}

#[test]
fn the_agents_panel_goes_to_an_agent_and_closes_what_one_owns() {
    let mut stage = Stage::shell("bash");
    stage.window.send("$KEYWARD list --as inner\r");
    stage.agent.sees("1", "PERMISSION_DENIED");
    stage.agent.start(json!({"command": ["cat"]}));
    stage.window.prefix("2");
    stage.window.prefix("a");
    stage.window.wait_for("in tab 1, bash");
    stage.window.wait_for("› inner@1");
    stage.window.send("\r");
    stage.window.wait_for("PERMISSION_DENIED");
    stage.window.prefix("ajjc");
    stage
        .window
        .wait_for("close every terminal of a@outside and kill cat?");
    stage.window.send("y");
    until("it has closed", || stage.agent.sessions().len() == 1);
}

#[test]
fn a_pane_in_ssh_shows_no_local_branch() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "ref: refs/heads/topic\n");
    let stage = Stage::shell_in(sandbox, "bash");
    let ssh: String = ssh_command(&stage.sandbox, "sh -c 'echo far; read line'");
    stage.window.prefix("s");
    stage.window.wait_for("topic");
    stage.window.send(&format!("\x03{ssh}\r\x02s"));
    stage.window.wait_until(|rows| {
        let has = |word: &str| rows.iter().any(|row| row.contains(word));
        has("1 of 1") && has(" ssh ") && !has("topic")
    });
    stage.window.send("\x03\r\x02s");
    stage.window.wait_for("topic");
}

#[test]
fn a_lost_server_is_named_though_the_windows_first_workspace_has_ended() {
    let sandbox = Sandbox::new();
    let window = sandbox.window(&["new", "-w", "one"]);
    window.command("workspace two");
    is_in(&window, "two");
    assert!(sandbox.run(&["kill", "one"]).status.success());
    kill(sandbox.server_pid(), Signal::KILL);
    window.wait_for("lost the server of workspace two");
    assert_eq!(window.exit_code(), Some(1));
    window.wait_restored();
}

const IGNORING: &str = "two ended; keys are ignored";

#[test]
fn when_a_workspace_ends_its_window_goes_back_without_the_keys_typed_for_it() {
    let sandbox = Sandbox::new();
    start(&sandbox, "one", "");
    let window = sandbox.window(&["attach", "one"]);
    let endings: [&dyn Fn(); 4] = [
        &|| window.send("exit\r"),
        &|| window.send("\x02:quit -f\rrm -rf build\r\x02x"),
        &|| window.send("\x02:quit -f\r\x1b[200~half a"),
        &|| drop(sandbox.run(&["kill", "two"])),
    ];
    for (round, end) in endings.into_iter().enumerate() {
        window.command("workspace two");
        is_in(&window, "two");
        window.wait_for("$");
        end();
        window.wait_for(IGNORING);
        is_in(&window, "one");
        window.send("y\x04late\r\x1b[201~");
        window.wait_gone(IGNORING);
        window.send("meant\r");
        until("only that has arrived", || {
            sandbox.read("one") == "meant\n".repeat(round + 1)
        });
    }
    window.prefix("d");
    assert_eq!(window.exit_code(), Some(0));
    window.wait_restored();
}

#[test]
fn a_key_that_is_ignored_after_a_workspace_has_ended_still_stops_a_hold() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    stage.window.command("workspace two");
    is_in(&stage.window, "two");
    let request = stage.hold_enter();
    stage.window.send("\x02:quit -f\r\x02\x7f");
    stage.agent.answer(request).dropped("cancelled");
    stage.window.wait_for(IGNORING);
    stage.window.wait_gone(IGNORING);
    probe.received_only("", &stage.window);
}

#[test]
fn a_window_whose_last_workspace_has_ended_too_is_given_back_and_starts_none() {
    let sandbox = Sandbox::new();
    let window = sandbox.window(&["new", "-w", "one"]);
    window.command("workspace two");
    is_in(&window, "two");
    assert!(sandbox.run(&["kill", "one"]).status.success());
    window.command("quit -f");
    window.wait_for("[workspace two ended]");
    assert_eq!(window.exit_code(), Some(0));
    window.wait_restored();
    until("none runs", || sandbox.workspaces().is_empty());
}
