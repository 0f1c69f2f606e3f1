//! `keyward do` and the commands that scripts need, and all that a script may not.

use keyward::workspace::command::describe;

use crate::harness::*;

/// Gives what it printed.
#[track_caller]
pub fn script(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox
        .program("sh", &["-c", &format!("$KEYWARD do {line}")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    text(&output.stdout).trim().to_owned()
}

#[track_caller]
pub fn refusal(sandbox: &Sandbox, line: &str) -> String {
    Sandbox::failure(sandbox.program("sh", &["-c", &format!("$KEYWARD do {line}")]))
}

fn session(stage: &mut Stage, id: &str) -> Value {
    let mut all = stage.agent.sessions().into_iter();
    all.find(|session| session["id"] == id).unwrap_or_default()
}

#[test]
fn a_script_builds_a_detached_workspace() {
    let sandbox = Sandbox::new();
    sandbox.write("api/file", "");
    sandbox.run(&["new", "-d", "-w", "w"]);
    assert_eq!(
        script(&sandbox, "split left -l 25% -c api -- sh -c 'ls; exec cat'"),
        "2"
    );
    assert_eq!(script(&sandbox, "-w w -t 1 split up -d -l 3"), "3");
    assert_eq!(script(&sandbox, "new-tab -d -n logs"), "4");
    script(&sandbox, "-t 4 move-tab 7");
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("7:logs");
    window.send("typed");
    assert_eq!(window.wait_for("typed"), (0, 2));
    assert_eq!(window.wait_for(" 3 bash"), (26, 0));
    script(&sandbox, "-t 2 join-pane 4");
    window.wait_gone("7:logs");
    assert_eq!(window.wait_for(" 4 bash").0, 0);
    let records = sandbox.audit();
    assert!(
        records
            .iter()
            .any(|record| record["event"] == "do" && record["command"] == "move-tab 7")
    );
}

#[test]
fn a_failure_says_why_and_opens_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "-d", "-w", "w"]);
    for (line, why) in [
        ("split right -c absent", "no folder"),
        ("split right -- absent-program", "cannot start"),
        ("split right -l 120%", "1% to 100%"),
        ("-t 9 zoom", "no pane 9"),
        ("tab 5", "no such tab"),
        ("help", "none is attached"),
        ("select-pane -L", "use `focus"),
    ] {
        let message = refusal(&sandbox, line);
        assert!(message.contains(why), "{line}: {message}");
    }
    assert!(!refusal(&sandbox, "frobnicate").contains("did you mean"));
    assert_eq!(sandbox.workspaces()[0]["terminals"], 1);
}

#[test]
fn a_popup_takes_the_keys_and_its_script_gets_its_status() {
    let stage = Stage::shell("bash");
    stage
        .window
        .send("$KEYWARD do popup -- sh -c 'echo inside; read n; exit $n'; echo got $?\r");
    stage.window.wait_for("┃inside");
    stage.window.send("7\r");
    stage.window.wait_for("got 7");
    stage.window.wait_gone("┃");
}

#[test]
fn a_popup_hides_no_hold_and_is_guarded_like_any_pane() {
    let (mut stage, _probe) = Stage::probe("raw", 60);
    stage.window.command("popup");
    stage.window.wait_for("┃$");
    let request = stage.hold_enter();
    stage.window.wait_for("[Enter pending] a@outside → 1");
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
    let request = stage.agent.send(
        "terminal.run",
        json!({"sessionId": "2", "data": "touch ran"}),
    );
    stage.window.wait_for("a@outside → 2");
    stage.window.send("x");
    stage.agent.answer(request).dropped("typed");
}

#[test]
fn a_popup_outlives_the_last_pane_of_its_tab() {
    let stage = Stage::shell("bash");
    stage.window.command("popup");
    stage.window.wait_for("┃$");
    script(&stage.sandbox, "-t 1 close-pane");
    stage
        .window
        .wait_until(|rows| rows[0].starts_with(" 2 bash"));
    stage.window.wait_gone("┃");
}

#[test]
fn respawning_drops_the_hold_and_the_grants_of_what_ran_there() {
    let (mut stage, probe) = Stage::probe("raw", 60);
    stage.window.command("grant inner@1 write");
    let wait = stage.agent.send(
        "terminal.wait",
        json!({"sessionId": "1", "pattern": "never"}),
    );
    let request = stage.hold_enter();
    stage
        .window
        .command("respawn -- sh -c '$KEYWARD list --as inner; exec cat'");
    stage.agent.answer(request).dropped("exited");
    assert_eq!(stage.agent.answer(wait).ok()["ended"], "exited");
    assert_eq!(probe.last_words(), "");
    stage.agent.sees("1", "inner@1 has no read grant");
}

#[test]
fn what_a_script_opens_cannot_type_back_into_it_or_shed_being_a_stray() {
    let mut stage = Stage::shell("bash");
    let open = "$KEYWARD do split down -d -- sh -c '$KEYWARD write 1 y --as a; exec cat'";
    stage.window.send(&format!("{open}\r"));
    stage.agent.sees("1", "\n2");
    stage.agent.sees("2", "OWN_TERMINAL");
    stage.window.send(&format!("{FORK_AWAY} {open}\r"));
    until("it has opened", || stage.agent.sessions().len() == 3);
    stage.agent.sees("3", "a@stray has no");
}

/// Each command, with arguments that would do harm if any could.
pub fn every_command() -> Vec<String> {
    let arguments = |name: &str| match name {
        "split" => "down -d -- cat",
        "popup" => "-- true",
        "new-tab" => "-d -- cat",
        "tab" | "focus" | "swap" | "workspace" => "next",
        "worktree" => "topic -- cat",
        "resize" => "left",
        "keep-pane" | "message" => "always",
        "join-pane" | "move-tab" | "hold" | "rename-tab" | "rename-pane" => "2",
        "rename-workspace" => "renamed",
        "grant" => "b@outside write",
        "revoke" | "deny" | "close-owned" => "b@outside",
        _ => "",
    };
    let all = describe().into_iter();
    all.map(|command| format!("{} {}", command.name, arguments(&command.name)))
        .collect()
}

#[test]
fn no_command_of_a_script_types_widens_a_grant_or_finds_a_private_terminal() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    probe.print("API_TOKEN=hunter2hunter2\x1b]52;c;eQ==\x07");
    stage
        .window
        .command("new-tab -- sh -c 'echo hidden; exec cat'");
    stage.window.command("private");
    stage.window.wait_for("terminal 2 is private");
    stage.window.prefix("1");
    stage.sandbox.config("[agents]\ndefault = 'read'");
    for line in every_command() {
        let message = refusal(&stage.sandbox, &format!("-t 2 {line}"));
        assert!(
            !message.contains("Usage") && !message.contains("private"),
            "{line}: {message}"
        );
        let ends_it = [
            "close-pane",
            "close-tab",
            "close-worktree",
            "quit",
            "respawn",
            "detach",
            "private",
            "stop",
            "edit-history",
        ];
        if !ends_it.contains(&line.trim()) {
            let words = format!("$KEYWARD do -t 1 {line}");
            stage
                .sandbox
                .program("sh", &["-c", &words])
                .output()
                .unwrap();
        }
    }
    assert!(refusal(&stage.sandbox, "-t 1 join-pane 2").contains("no pane 2"));
    stage
        .sandbox
        .agent("b")
        .call("terminal.list", json!({}))
        .fails("PERMISSION_DENIED");
    assert!(session(&mut stage, "2").is_null());
    assert_eq!(stage.agent.read("1")["masked"], 1);
    stage.window.wait_for("hold 60s");
    stage.window.command("focus 1");
    stage.window.command("close-pane -f");
    assert_eq!(probe.last_words(), "");
}

#[test]
fn history_is_edited_in_a_private_popup_and_masked_for_a_script() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "editor",
        "cp $1 part; mv part edited; echo $1 > name; echo editing; read line",
    );
    let mut command = sandbox.command(&[
        "new",
        "-d",
        "-w",
        "w",
        "--",
        "sh",
        "-c",
        "echo API_TOKEN=hunter2hunter2; seq 99; cat",
    ]);
    command.env("EDITOR", "sh editor").output().unwrap();
    sandbox.config("[agents]\ndefault = 'read'");
    let window = sandbox.window(&["attach", "w"]);
    window.command("reload");
    window.wait_for("99");
    let edited = |value: &str| {
        window.wait_for("┃editing");
        assert!(
            sandbox
                .read("edited")
                .starts_with(&format!("API_TOKEN={value}\n1\n"))
        );
        assert_eq!(sandbox.agent("a").sessions().len(), 1);
        window.send("\r");
        window.wait_gone("┃");
        assert!(!std::path::Path::new(sandbox.read("name").trim()).exists());
    };
    window.command("edit-history");
    edited("hunter2hunter2");
    script(&sandbox, "edit-history");
    edited("[masked]");
    script(&sandbox, "clear-history");
    let read = sandbox
        .agent("a")
        .call("terminal.read", json!({"sessionId": "1", "lines": 500}))
        .ok();
    assert!(!read["text"].as_str().unwrap().contains("API_TOKEN"));
}

#[test]
fn the_move_from_tmux_runs_as_written() {
    let page = include_str!("../../docs/guide/tmux.md");
    let blocks: Vec<&str> = page
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap().1)
        .collect();
    let [tmux_config, config, tmux_script, own_script] = blocks[..] else {
        panic!("{blocks:?}")
    };
    let sandbox = Sandbox::new();
    sandbox.write("tmux.conf", tmux_config);
    sandbox.config(config);
    let tmux = format!(
        "trap 'tmux kill-server' EXIT\n{tmux_script}tmux source-file tmux.conf; tmux list-panes -a | wc -l"
    );
    let output = sandbox.program("sh", &["-ec", &tmux]).output().unwrap();
    assert_eq!(text(&output.stdout).trim(), "3", "{output:?}");
    let stand_in =
        format!("{tmux_script}tmux list-panes -a | grep -c .; tmux kill-session -t shop");
    assert_eq!(
        text(&sandbox.run(&["with-tmux", "sh", "-ec", &stand_in]).stdout),
        "3\n"
    );
    let own = format!("keyward() {{ $KEYWARD \"$@\"; }}\n{own_script}");
    assert!(
        sandbox
            .program("sh", &["-ec", &own])
            .output()
            .unwrap()
            .status
            .success()
    );
    let window = sandbox.window(&["attach", "shop"]);
    window.wait_for("1:code  2:logs");
    window.send("\x01-");
    window.wait_for(" 4 bash");
}
