//! Identity, grants and private terminals.

use crate::harness::*;

fn denied(stage: &Stage, name: &str) {
    stage
        .sandbox
        .agent(name)
        .call("terminal.read", json!({"sessionId": "1"}))
        .fails("PERMISSION_DENIED");
}

#[test]
fn hello_comes_first_and_names_the_agent() {
    let stage = Stage::shell("bash");
    let mut agent = Agent::connect(&stage.sandbox.path("run/w/agent.sock"));
    agent
        .call("terminal.list", json!({}))
        .fails("HELLO_REQUIRED");
    agent
        .call("hello", json!({"name": "a@1"}))
        .fails("INVALID_REQUEST");
    let hello = agent.call("hello", json!({"name": "a"})).ok();
    assert_eq!(
        hello,
        json!({"agent": "a@outside", "workspace": "w", "protocol": 1, "grants": ["read", "write", "execute"]})
    );
    agent
        .call("terminal.read", json!({"sessionId": ""}))
        .fails("TERMINAL_SESSION_ID_INVALID");
    agent
        .call("terminal.read", json!({"sessionId": "9"}))
        .fails("TERMINAL_SESSION_NOT_FOUND");
}

#[test]
fn an_agent_cannot_type_into_its_own_terminal_or_attach() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.run(&["new", "-d", "-w", "other"]);
    let mut output = |line: &str| {
        stage.agent.run("1", line).accepted()["output"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(
        output("env -u KEYWARD_SOCKET KEYWARD_TERMINAL=7 $KEYWARD list --as a --json")
            .contains(r#""agent":"a@1""#)
    );
    assert!(output("$KEYWARD write 1 y --as a").contains("OWN_TERMINAL"));
    assert!(output("$KEYWARD attach w").contains("cannot attach"));
}

#[test]
fn no_paste_grants() {
    let stage = Stage::shell("bash");
    stage.window.prefix(":");
    stage.window.paste("grant b@outside read");
    stage.window.send("\r");
    stage.window.wait_for("must be typed");
    stage.window.prefix(":\x1b[A\r");
    stage.window.paste("\x02:grant b@outside read\r");
    stage.window.wait_for("grant b@outside");
    denied(&stage, "b");
}

#[test]
fn a_request_shows_a_notice_catches_no_keys_and_ends_with_the_grant() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    let mut asker = stage.sandbox.agent("b");
    assert_eq!(
        asker
            .call("agent.request", json!({"grant": "read", "timeoutMs": 1}))
            .ok()["granted"],
        false
    );
    let request = asker.send(
        "agent.request",
        json!({"grant": "write", "reason": "to \x1b[2Jtest [Enter pending]"}),
    );
    stage
        .window
        .wait_for("b@outside asks for write: to (2Jtest (…)");
    stage.window.send("w");
    probe.received_only("w", &stage.window);
    stage.window.prefix("aw");
    assert_eq!(asker.answer(request).ok()["granted"], true);
    stage.window.send("x");
    assert_eq!(asker.receive(), None);
    denied(&stage, "b");
}

#[test]
fn a_grant_can_cover_listed_terminals() {
    let stage = Stage::shell("bash");
    stage.window.command("new-tab -- sh -c 'printf name?; cat'");
    stage.window.wait_until(|rows| rows[1] == "name?");
    stage.window.command("grant b@outside write 2");
    stage.window.wait_for("granted b@outside write 2");
    let mut agent = stage.sandbox.agent("b");
    assert_eq!(
        agent
            .sessions()
            .iter()
            .map(|session| session["id"].clone())
            .collect::<Vec<_>>(),
        ["2"]
    );
    denied(&stage, "b");
    stage.window.command("grant b@outside read");
    stage.window.wait_for("granted b@outside read");
    agent.read("1");
    agent.write("1", "x").fails("PERMISSION_DENIED");
    agent
        .call("terminal.start", json!({}))
        .fails("PERMISSION_DENIED");
    agent.write("2", "x").accepted();
    agent.write("1", "x").fails("PERMISSION_DENIED");
    assert_eq!(
        agent
            .call("agent.request", json!({"grant": "write", "timeoutMs": 0}))
            .ok()["granted"],
        false
    );
}

#[test]
fn a_private_terminal_does_not_exist_and_its_past_stays_hidden() {
    let mut stage = Stage::shell("bash");
    stage.agent.call("terminal.subscribe", json!({})).ok();
    let waiting = stage.agent.send(
        "terminal.wait",
        json!({"sessionId": "1", "pattern": "secret"}),
    );
    stage.agent.sessions();
    stage.window.prefix("P");
    stage
        .agent
        .answer(waiting)
        .fails("TERMINAL_SESSION_NOT_FOUND");
    stage
        .window
        .send("printf '\\e]2;secret\\a'; seq -f 'secret%g' 100\r");
    stage.window.wait_for("secret100");
    stage
        .agent
        .call("terminal.read", json!({"sessionId": "1"}))
        .fails("TERMINAL_SESSION_NOT_FOUND");
    assert!(stage.agent.sessions().is_empty());
    stage.window.prefix("P");
    stage.window.wait_for("shared again");
    stage.window.resize(70, 60);
    stage.window.send("echo pub''lic\r");
    stage.agent.read_when("1", |read| {
        read["text"].as_str().unwrap().contains("public")
    });
    let history = stage
        .agent
        .call("terminal.read", json!({"sessionId": "1", "lines": 1000}))
        .ok();
    let waited = stage
        .agent
        .call("terminal.wait", json!({"sessionId": "1"}))
        .ok();
    let seen = format!(
        "{history}{waited}{:?}{}",
        stage.agent.sessions(),
        stage.agent.notification()
    );
    assert!(!seen.contains("secret"), "{seen}");
    stage.window.wait_for("secret100");
}

#[test]
fn a_terminal_that_has_gone_is_not_there_for_a_later_agent() {
    let stage = Stage::shell("bash");
    stage
        .window
        .command("new-tab -- sh -c 'echo token; exit 9'");
    stage.window.wait_for("exited with 9");
    stage
        .sandbox
        .agent("a")
        .call("terminal.read", json!({"sessionId": "2"}))
        .fails("TERMINAL_SESSION_NOT_FOUND");
}

#[test]
fn the_panel_opens_on_the_agent_that_the_bar_names_and_its_rows_stay() {
    let stage = Stage::shell("bash");
    denied(&stage, "abe");
    denied(&stage, "zed");
    stage.window.wait_for("zed@outside was refused");
    stage.window.prefix("a");
    let row = stage.window.wait_for("› zed@outside");
    denied(&stage, "aaron");
    stage.window.wait_for("  aaron@outside");
    stage.window.send("w");
    stage.window.wait_for("zed@outside    write");
    assert_eq!(stage.window.wait_for("› zed@outside"), row);
    denied(&stage, "abe");
}

#[test]
fn a_denied_request_is_answered_at_once() {
    let stage = Stage::shell("bash");
    let mut asker = stage.sandbox.agent("b");
    let request = asker.send(
        "agent.request",
        json!({"grant": "write", "timeoutMs": 3_600_000}),
    );
    stage.window.wait_for("b@outside asks for write");
    stage.window.prefix("an");
    assert_eq!(
        asker.answer(request).ok(),
        json!({"granted": false, "denied": true})
    );
}

#[test]
fn a_process_that_forks_away_is_a_stray_that_only_its_own_grant_covers() {
    let mut stage = Stage::shell("bash");
    stage.window.command("grant a@outside write");
    // macOS knows an orphan only by its variables.
    let unset = if IS_LINUX { "-u KEYWARD_TERMINAL" } else { "" };
    let stray =
        |call: &str| format!("env {unset} {FORK_AWAY} sh -c '$KEYWARD {call} --as a 2>&1' | cat");
    let refused = stage.agent.run("1", &stray("write 1 y")).accepted();
    assert!(
        refused["output"]
            .as_str()
            .unwrap()
            .contains("a@stray has no write grant"),
        "{refused}"
    );
    stage.window.command("grant a@stray write");
    stage.window.wait_for("granted a@stray");
    let mut output = |line: &str| stage.agent.run("1", line).accepted()["output"].to_string();
    assert!(output(&stray("list")).contains("You are a@stray"));
    assert!(output(&stray("write 1 y").replace(unset, "")).contains("OWN_TERMINAL"));
}

#[test]
fn no_agent_reaches_its_own_terminal_through_one_that_it_started() {
    let mut stage = Stage::shell("bash");
    let inner = "$KEYWARD start --as a -- sh -c \"$KEYWARD write 1 y --as a; cat\"; cat";
    stage
        .agent
        .run("1", &format!("$KEYWARD start --as a -- sh -c '{inner}'"))
        .accepted();
    stage.agent.read_when("2", |read| {
        read["text"]
            .as_str()
            .unwrap()
            .contains("Started terminal 3")
    });
    stage.agent.sees("3", "OWN_TERMINAL");
}

#[test]
fn interrupting_an_agent_in_its_own_terminal_drops_its_holds() {
    for key in ["\x1b", "\x03"] {
        let (stage, mut probe) = Stage::probe("raw", 60);
        let call = "stty -isig; $KEYWARD signal 1 --as a; cat";
        stage.window.command(&format!("new-tab -- sh -c '{call}'"));
        stage.window.wait_for("[Interrupt pending]");
        stage.window.send(key);
        stage.window.wait_for("Nothing was sent (cancelled)");
        stage.window.prefix("1");
        probe.received_only("", &stage.window);
    }
}

#[test]
fn a_pane_split_from_a_private_one_is_private() {
    let mut stage = Stage::shell("bash");
    stage.window.send("\x02P\x02%\x02c");
    stage.window.wait_for(" 3 bash");
    let sessions = stage.agent.sessions();
    assert!(sessions.len() == 1 && sessions[0]["id"] == "3");
}
