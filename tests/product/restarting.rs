//! A restart, which nobody is to notice.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::harness::*;

fn restart(sandbox: &Sandbox) {
    let output = sandbox.run(&["restart", "w"]);
    assert!(
        text(&output.stdout).starts_with("w: restarted as keyward 0."),
        "{output:?}"
    );
}

/// Puts a file in the place of the installed binary, as a package manager does.
fn install(sandbox: &Sandbox, contents: impl AsRef<[u8]>) {
    sandbox.write("bin/new", contents);
    fs::set_permissions(sandbox.path("bin/new"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::rename(sandbox.path("bin/new"), sandbox.path("bin/keyward")).unwrap();
}

/// This process does not write the file, since a test that forks meanwhile would keep it open.
fn install_keyward(sandbox: &Sandbox) {
    let script = "mkdir -p bin && cp \"$KEYWARD\" bin/new && mv bin/new bin/keyward";
    assert!(
        sandbox
            .program("sh", &["-c", script])
            .status()
            .unwrap()
            .success()
    );
}

fn installed_window(sandbox: &Sandbox) -> Window {
    install_keyward(sandbox);
    let program = sandbox.path("bin/keyward");
    let window = Window::open(
        sandbox.program(program.to_str().unwrap(), &["new", "-w", "w"]),
        100,
        30,
    );
    window.wait_for("$");
    window
}

#[test]
fn no_byte_is_lost_of_a_flood_that_is_faster_than_the_emulator() {
    let sandbox = Sandbox::new();
    sandbox.config("history_lines = 1000000");
    let mut stage = Stage::shell_in(sandbox, "bash");
    // Each number comes with sequences that take the emulator long.
    let flood =
        r#"until (-e "enough") { print "\e[K\e[@" x 200, ++$i, "\n" for 1..50 } print "last"; <>"#;
    let id = stage.agent.start(json!({"command": ["perl", "-e", flood]}));
    for _ in 0..3 {
        restart(&stage.sandbox);
    }
    stage.sandbox.write("enough", "");
    stage.agent.sees(&id, "last");
    let all = json!({"sessionId": id, "lines": 100_000, "maxBytes": 1 << 20});
    let read = stage.agent.call("terminal.read", all).ok();
    let lines: Vec<&str> = read["text"].as_str().unwrap().lines().collect();
    let numbers = (1..lines.len()).map(|number| number.to_string());
    assert!(numbers.chain(["last".to_owned()]).eq(lines));
}

#[test]
fn no_byte_of_a_flood_or_of_typing_is_lost() {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    let flood = "i=0; while [ ! -e enough ]; do printf '\\033[3%dm€%d\\033[m\\n' $((i % 8)) $i; i=$((i + 1)); done";
    let id = stage.agent.start(
        json!({"command": ["sh", "-c", &format!("read go; {flood}; echo last $i; read go")]}),
    );
    stage.agent.write(&id, "\r").accepted();
    let pid = stage.sandbox.server_pid();
    let mut typed = String::new();
    for round in 0..5 {
        let mut restart = stage
            .sandbox
            .command(&["restart"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while restart.try_wait().unwrap().is_none() {
            let keys = format!("{round}é{}\x1b[A", typed.len());
            stage.window.send(&keys);
            typed += &keys;
        }
        assert!(restart.wait().unwrap().success());
        let read = stage
            .agent
            .call("terminal.read", json!({"sessionId": id, "lines": 2000}))
            .ok();
        let lines: Vec<&str> = read["text"]
            .as_str()
            .unwrap()
            .lines()
            .filter(|line| !line.is_empty())
            .collect();
        let number = |line: &str| line.strip_prefix('€').unwrap().parse::<u64>().unwrap();
        assert!(
            lines[..lines.len() - 1]
                .windows(2)
                .all(|pair| number(pair[0]) + 1 == number(pair[1]))
        );
    }
    stage.sandbox.write("enough", "");
    stage.agent.sees(&id, "last");
    probe.receives(&typed);
    assert_eq!(stage.sandbox.server_pid(), pid);
}

#[test]
fn sequences_pastes_and_updates_go_on_from_where_they_were_cut() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    for (first, rest, shown) in [
        (&b"\x1b[3"[..], &b"1mred"[..], "ready> red"),
        (b"\xe2\x82", b"\xac", "red€"),
        (b"\x1b]2;a ti", b"tle\x07!", "€!"),
        (b"\x1b[?2026h\x1b[Hone", b" two\x1b[?2026l", "one two"),
    ] {
        let hex = |bytes: &[u8]| {
            bytes
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>()
        };
        probe.order(&hex(first));
        restart(&stage.sandbox);
        probe.order(&hex(rest));
        stage.window.wait_for(shown);
    }
    assert_eq!(stage.agent.sessions()[0]["title"], "a title");

    stage.window.send("\x1b[200~one\r\x02");
    restart(&stage.sandbox);
    stage.window.send("two\x1b[201~");
    probe.receives("\x1b[200~one\r\x02two\x1b[201~");
}

#[test]
fn screens_windows_a_popup_and_a_private_pane_are_as_they_were() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("notes", "alpha\nbeta\n");
    stage.window.send("seq 300; vim -u NONE notes\r");
    stage.window.wait_for("beta");
    // With these meters and no process, it draws the same each time.
    let meters = "column_meters_0=Hostname\ncolumn_meter_modes_0=2\ncolumn_meters_1=Blank\ncolumn_meter_modes_1=2\n";
    stage.sandbox.write(".config/htop/htoprc", meters);
    stage.window.command("split right -- htop -p 99999999");
    stage.window.wait_for("F2Setup");
    stage.window.command("split down");
    stage.window.command("private");
    stage.window.send("echo hid$((1 + 1))\r");
    stage.window.wait_for("hid2");
    let second = stage.sandbox.window(&["attach", "w"]);
    second.command("new-tab");
    second.send("$KEYWARD do popup -- sh -c 'echo in\\side; read n; exit $n'; echo got $?\r");
    second.wait_for("inside");

    let screens = |agent: &mut Agent| ["1", "2"].map(|id| agent.settle(id)["text"].clone());
    let panes = |window: &Window| window.rows()[..29].to_vec();
    let (texts, sessions) = (screens(&mut stage.agent), stage.agent.sessions());
    let shown = [panes(&stage.window), panes(&second)];
    restart(&stage.sandbox);
    for (window, rows) in [&stage.window, &second].into_iter().zip(shown) {
        window.wait_for("restarted as keyward");
        assert_eq!(panes(window), rows);
    }
    assert_eq!(screens(&mut stage.agent), texts);
    assert_eq!(stage.agent.sessions(), sessions);
    stage
        .agent
        .call("terminal.read", json!({"sessionId": "3"}))
        .fails("TERMINAL_SESSION_NOT_FOUND");

    second.send("7\r");
    second.wait_for("got 7");
    stage.window.command("focus 1");
    stage.window.send("ddZZ");
    until("vim saves", || stage.sandbox.read("notes") == "beta\n");
    stage.window.wait_for("300");
    stage.agent.read_when("1", |read| read["input"] == "paste");
    assert_has(
        &stage.agent.commands("1")[0],
        json!({"exitCode": 0, "line": "seq 300; vim -u NONE notes"}),
    );
}

#[test]
fn a_hold_ends_and_reads_go_stale_but_grants_and_drafts_stay() {
    let mut stage = Stage::shell("bash");
    let mut waiter = stage.sandbox.agent("a");
    let wait = waiter.send(
        "terminal.wait",
        json!({"sessionId": "1", "pattern": "never"}),
    );
    let request = stage.begin_run("echo once >> runs");
    stage.window.wait_for("[Enter pending]");
    let read = stage.agent.read_id("1");
    restart(&stage.sandbox);
    stage.agent.answer(request).dropped("restarted");
    assert_eq!(waiter.answer(wait).ok()["ended"], "restarted");
    stage.window.wait_gone("[Enter pending]");

    stage.set_hold(1);
    stage
        .agent
        .call("terminal.enter", json!({"sessionId": "1", "readId": read}))
        .dropped("stale");
    assert_eq!(stage.agent.read("1")["draft"], "a@outside");
    stage.agent.enter("1").accepted();
    until("it has run", || stage.sandbox.read("runs") == "once\n");
    assert_eq!(
        stage.agent.run("1", "cat runs").accepted()["output"],
        "once"
    );
    stage.person_runs("head -1", ASKS_FOR_LINE);
    assert!(
        stage
            .sandbox
            .audit()
            .iter()
            .any(|record| record["event"] == "restart")
    );
}

#[test]
fn an_agents_own_terminal_stays_its_own_and_an_exit_meanwhile_is_told() {
    let mut stage = Stage::shell("bash");
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "echo $$ > pid; read n; echo bye; exit $n"]}));
    stage
        .agent
        .call("terminal.subscribe", json!({"sessionId": id}))
        .ok();
    restart(&stage.sandbox);
    stage
        .sandbox
        .agent("b")
        .write(&id, "1\r")
        .fails("PERMISSION_DENIED");
    stage.agent.write(&id, "5\r").accepted();
    restart(&stage.sandbox);
    let (output, lost, exit) = crate::owned::follow(&mut stage.agent);
    assert_eq!(
        (output.as_str(), lost, &exit["exitCode"]),
        ("5\r\nbye\r\n", 0, &json!(5))
    );
}

#[test]
fn a_program_that_ends_during_the_exec_is_reaped() {
    let sandbox = Sandbox::new();
    let window = installed_window(&sandbox);
    window.command("split right -- sh -c 'echo $$ > pid; echo doomed; exec sleep 1000'");
    window.wait_for("doomed");
    let pid = sandbox.read("pid").trim().to_owned();
    let wrapper = format!(
        "#!/usr/bin/env python3
import os, sys
if len(sys.argv) > 2:
    os.kill({pid}, 15)
    os.waitid(os.P_PID, {pid}, os.WEXITED | os.WNOWAIT)
os.execv({KEYWARD:?}, sys.argv)"
    );
    install(&sandbox, wrapper);
    until("it restarts", || sandbox.run(&["restart"]).status.success());
    until("it is reaped", || {
        process_field(pid.parse().unwrap(), "state").is_empty()
    });
    window.wait_gone("doomed");
}

#[test]
fn the_most_panes_that_there_can_be_carry_over() {
    let sandbox = Sandbox::new();
    let tab = format!(
        "[[tabs]]\npanes = [{}]\n",
        "{ command = ['cat'] },".repeat(4)
    );
    crate::restoring::start(&sandbox, &tab.repeat(64));
    restart(&sandbox);
    assert_eq!(sandbox.workspaces()[0]["terminals"], 256);
    let window = sandbox.window(&["attach", "w"]);
    window.command("focus 256");
    window.send("still here\r");
    window.wait_until(|rows| rows.join("").matches("still here").count() == 2);
}

#[test]
fn a_binary_that_cannot_take_the_state_changes_nothing() {
    let sandbox = Sandbox::new();
    let window = installed_window(&sandbox);
    let refuses = |why: &str| {
        eventually(|| {
            let message = Sandbox::failure(sandbox.command(&["restart"]));
            (message.contains(why) && message.contains("runs on as it was"))
                .then_some(())
                .ok_or(message)
        })
    };
    fs::remove_file(sandbox.path("bin/keyward")).unwrap();
    refuses("cannot be run: No such file");
    install(&sandbox, &fs::read(KEYWARD).unwrap()[..1 << 20]);
    refuses("damaged, too old or not keyward");
    install(
        &sandbox,
        "#!/bin/sh\necho \"error: unrecognized subcommand '$1'\" >&2; exit 2",
    );
    refuses("damaged, too old or not keyward");
    install(
        &sandbox,
        format!("#!/bin/sh\n{{ echo keyward state 2; tail -n +2; }} | {KEYWARD} \"$@\""),
    );
    refuses("the state is of a later version");
    window.command("restart");
    window.wait_for("it was not restarted");
    window.send("echo al$((1 + 1))ve\r");
    window.wait_for("al2ve");
}

#[test]
fn after_an_upgrade_the_person_is_told_and_new_workspaces_start() {
    let sandbox = Sandbox::new();
    let window = installed_window(&sandbox);
    install_keyward(&sandbox);
    window.send("true\r");
    window.wait_for(":restart");
    window.command("workspace new");
    until("it starts", || sandbox.workspaces().len() == 2);
    sandbox.run(&["do", "-w", "w", "restart"]);
    let output = sandbox.run(&["restart", "--all"]);
    assert_eq!(
        text(&output.stdout).matches("restarted").count(),
        2,
        "{output:?}"
    );
    window.send("echo al$((1 + 1))ve\r");
    window.wait_for("al2ve");
    window.command("restart");
    window.command("workspace w");
    window.wait_for("$ true");
    window.prefix("d");
    assert_eq!(window.exit_code(), Some(0));
    window.wait_restored();
}
