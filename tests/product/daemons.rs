//! Agents whose tools and hooks all run in one daemon, as Codex's do.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use crate::harness::*;

/// The process in which the host runs commands. It ends when this is dropped.
struct Runner(BufReader<UnixStream>);

impl Runner {
    fn start(sandbox: &Sandbox, start: impl FnOnce()) -> Self {
        sandbox.write("host.py", include_str!("harness/host.py"));
        let listener = UnixListener::bind(sandbox.path("host.sock")).unwrap();
        listener.set_nonblocking(true).unwrap();
        start();
        let link = eventually(|| listener.accept().map_err(|error| error.to_string())).0;
        link.set_nonblocking(false).unwrap();
        link.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(link))
    }

    /// Has terminal 1 start it. Terminal 2 runs the host too, and terminal 3 a shell.
    fn in_pane(stage: &mut Stage, mode: &str) -> Self {
        let line = format!("python3 host.py {mode}\r");
        let runner = Self::start(&stage.sandbox, || stage.window.send(&line));
        stage.agent.sees("1", "host is up");
        open_others(stage);
        runner
    }

    #[track_caller]
    fn says(&mut self, line: &str, expected: &str) -> String {
        writeln!(self.0.get_ref(), "export KEYWARD_AGENT=a; {line}").unwrap();
        let mut output = Vec::new();
        self.0.read_until(0, &mut output).unwrap();
        assert!(text(&output).contains(expected), "{}", text(&output));
        text(&output)
    }

    /// Calls a tool of a `keyward mcp` that gets none of a terminal's variables.
    #[track_caller]
    fn tool_says(&mut self, tool: &str, arguments: Value, expected: &str) {
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
        ]
        .map(|message| format!("echo '{message}'"))
        .join("; ");
        let answered = r#"until grep -qs '"id":2' answers; do sleep .05; done"#;
        let server = "env -u KEYWARD_SOCKET -u KEYWARD_TERMINAL $KEYWARD mcp";
        let line =
            format!("rm -f answers; ({messages}; {answered}) | {server} > answers; cat answers");
        self.says(&line, expected);
    }
}

fn open_others(stage: &mut Stage) {
    stage.window.command("new-tab -d -- python3 host.py");
    stage.window.command("new-tab -d -- bash");
    stage.window.command("grant a@stray write");
    stage.window.wait_for("granted a@stray");
    stage.agent.sees("2", "host is up");
    stage.agent.sees("3", "$");
}

fn end_starter(stage: &mut Stage) {
    stage.window.send("\x04");
    stage.agent.read_when("1", |read| read["input"] == "paste");
}

#[test]
fn a_daemons_child_has_no_pane_and_reaches_none_that_runs_the_same_program() {
    let mut stage = Stage::shell("bash");
    let mut daemon = Runner::in_pane(&mut stage, "daemon");
    daemon.says("$KEYWARD write 1 y", "OWN_TERMINAL");
    for is_orphan in [false, true] {
        if is_orphan {
            end_starter(&mut stage);
        }
        daemon.says("$KEYWARD list", "You are a@stray");
        daemon.says("$KEYWARD status working", "runs in none");
        daemon.says("$KEYWARD write 2 y", "OWN_TERMINAL");
        let typing = json!({"sessionId": "2", "data": "y"});
        daemon.tool_says("run_command", typing, "--no-daemon");
        daemon.says("$KEYWARD write 3 y --json", r#""accepted":true"#);
    }
    daemon.says("$KEYWARD write 1 y --json", r#""accepted":true"#);
    assert_eq!(stage.agent.read("2")["text"], "host is up");
}

#[test]
fn with_several_workspaces_a_daemons_child_must_name_one() {
    let mut stage = Stage::shell("bash");
    let mut daemon = Runner::in_pane(&mut stage, "daemon");
    assert!(
        stage
            .sandbox
            .run(&["new", "-d", "-w", "x"])
            .status
            .success()
    );
    for is_orphan in [false, true] {
        if is_orphan {
            end_starter(&mut stage);
        }
        daemon.says("$KEYWARD list", "several workspaces");
        daemon.tool_says("list_terminals", json!({}), "several workspaces");
        daemon.tool_says("list_terminals", json!({"workspace": "w"}), "a@stray");
        let chosen = "KEYWARD_SOCKET=$KEYWARD_RUNTIME_DIR/x/agent.sock $KEYWARD list";
        daemon.says(chosen, "a@outside");
        // As in a sandbox that shows only the socket.
        daemon.says("KEYWARD_RUNTIME_DIR=none $KEYWARD list", "You are a@stray");
    }
}

#[test]
fn a_daemon_from_outside_reaches_no_pane_that_runs_the_same_program() {
    let mut stage = Stage::shell("bash");
    let mut daemon = Runner::start(&stage.sandbox, || {
        let mut host = stage.sandbox.program("python3", &["host.py", "daemon"]);
        assert!(host.output().unwrap().status.success());
    });
    open_others(&mut stage);
    daemon.says("$KEYWARD list", "You are a@outside");
    daemon.says("$KEYWARD write 2 y", "OWN_TERMINAL");
    daemon.says("$KEYWARD write 3 y --json", r#""accepted":true"#);
}

#[test]
fn a_command_in_a_session_of_its_own_keeps_its_pane_and_workspace() {
    let mut stage = Stage::shell("bash");
    let mut tool = Runner::in_pane(&mut stage, "command");
    assert!(
        stage
            .sandbox
            .run(&["new", "-d", "-w", "x"])
            .status
            .success()
    );
    tool.says("$KEYWARD list", "You are a@1");
    tool.tool_says("list_terminals", json!({}), "a@1");
    let silenced = "{ $KEYWARD list; true; } 2>&1 </dev/null >/dev/null";
    let detach = "perl -MPOSIX -e 'setsid; exec @ARGV'";
    tool.says(&format!("{detach} bash -c '{silenced}'"), "You are a@1");
    tool.says("$KEYWARD write 1 y", "OWN_TERMINAL");
    tool.says("$KEYWARD write 2 y --json", r#""accepted":true"#);
}
