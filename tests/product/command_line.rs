//! The commands: their output, their exit statuses, and how they find a workspace.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::harness::*;

#[test]
fn text_goes_to_standard_output_state_to_standard_error_and_the_status_tells_the_rest() {
    let stage = Stage::shell("bash");
    let run = |arguments: &[&str]| {
        let output = stage
            .sandbox
            .command(arguments)
            .env("KEYWARD_AGENT", "a")
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            text(&output.stdout),
            text(&output.stderr),
        )
    };
    assert_eq!(run(&["start", "--cwd", ".config"]).1, "2\n");
    let (status, output, state) = run(&["run", "2", "basename $PWD"]);
    assert!(
        status == 0
            && output == ".config\n"
            && state.contains("readId: r")
            && state.contains("Exit code 0")
    );
    assert!(run(&["list"]).1.contains("owned by a@outside"));
    for (arguments, expected) in [
        (&["run", "2", "false"][..], 4),
        (&["run", "2", "sleep 100", "--timeout", "0.1"], 3),
        (&["signal", "2", "terminate"], 0),
        (&["wait", "2"], 0),
        (&["resize", "2", "40", "10"], 0),
        (&["key", "2", "ctrl-l"], 0),
        (&["request", "write"], 0),
        (&["request", "read", "--as", "b", "--timeout", "0"], 3),
        (&["close", "2"], 0),
        (&["read", "2"], 1),
        (&["read"], 2),
    ] {
        assert_eq!(run(arguments).0, expected, "{arguments:?}");
    }
    let error: Value =
        serde_json::from_str(&run(&["enter", "1", "--read", "r0", "--json"]).1).unwrap();
    assert_eq!(error["error"]["data"]["code"], "READ_UNKNOWN");
}

#[test]
fn standard_input_is_the_text_of_a_dash_and_events_end_with_the_terminal() {
    let mut stage = Stage::shell("bash");
    stage.agent.start(
        json!({"command": ["sh", "-c", "while echo tick; do sleep 0.05; done & head -1; kill $!"]}),
    );
    let mut events = stage
        .sandbox
        .command(&["events", "2", "--as", "a"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(events.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("2 output \""));
    assert!(
        stage
            .sandbox
            .program("sh", &["-c", "echo hi | $KEYWARD write 2 - --as a"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(lines.last().unwrap(), "2 exit 0");
    assert!(events.wait().unwrap().success());
}

#[test]
fn with_several_workspaces_it_lists_them_and_stops() {
    let sandbox = Sandbox::new();
    assert!(Sandbox::failure(sandbox.command(&["list"])).contains("no workspace is running"));
    assert!(Sandbox::failure(sandbox.command(&[])).contains("not a terminal"));
    ["one", "two"]
        .iter()
        .for_each(|name| assert!(sandbox.run(&["new", "-d", "-s", name]).status.success()));
    assert_eq!(
        text(&sandbox.run(&["ls"]).stdout),
        "one: 1 tab, 1 terminal, detached\ntwo: 1 tab, 1 terminal, detached\n"
    );
    assert!(Sandbox::failure(sandbox.command(&["list"])).contains("one, two"));
    assert!(
        Sandbox::failure(sandbox.command(&["list", "-w", "two"])).contains("PERMISSION_DENIED")
    );
    Window::open(sandbox.command(&[]), 80, 24).wait_for(" two ");
    assert!(sandbox.run(&["kill", "one"]).status.success() && sandbox.workspaces().len() == 1);
}

#[test]
fn losing_the_connection_during_an_input_is_uncertain() {
    let (stage, _probe) = Stage::probe("raw", 60);
    let signal = stage
        .sandbox
        .command(&["signal", "1", "--as", "a"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    stage.window.wait_for("[Interrupt pending]");
    kill(stage.sandbox.server_pid(), rustix::process::Signal::KILL);
    assert!(text(&signal.wait_with_output().unwrap().stderr).contains("DELIVERY_UNCERTAIN"));
}

#[test]
fn it_describes_itself_and_checks_its_surroundings() {
    let stage = Stage::shell("bash");
    for (arguments, expected) in [
        (&["--help"][..], "Exit status"),
        (&["run", "--help"], "--timeout <SECONDS>"),
        (&["schema"], "\"terminal.run\""),
        (&["completions", "fish"], "-l pattern"),
        (&["man"], r"\-\-pattern"),
        (&["skill"], "name: keyward"),
        (&["doctor"], "ok   workspace w: both sockets answer"),
        (&["doctor"], "ok   prompt marks: bash sends them"),
    ] {
        let output = stage.sandbox.run(arguments);
        assert!(
            output.status.success() && text(&output.stdout).contains(expected),
            "{arguments:?}: {output:?}"
        );
    }
}

#[test]
fn only_an_agents_command_is_told_to_ask_the_person_for_a_workspace() {
    let sandbox = Sandbox::new();
    for line in [
        "kill nosuch",
        "attach nosuch",
        "attach",
        "save",
        "save -w nosuch",
        "do zoom",
    ] {
        let words: Vec<&str> = line.split(' ').collect();
        let said: String = Sandbox::failure(sandbox.command(&words));
        assert!(
            said.contains("`keyward ls` lists") && !said.contains("the person"),
            "{said}"
        );
    }
    assert!(Sandbox::failure(sandbox.command(&["list"])).contains("Ask the person"));
}
