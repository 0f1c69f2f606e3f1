//! Holds that wait for the person's key, and the command that tells them that they are needed.

use crate::harness::*;
use crate::status::BLOCKED;

const NOTIFY: &str = "notify_command = \"sh -c 'cat >> ~/told'\"\n";

fn configured(config: &str) -> Stage {
    let sandbox = Sandbox::new();
    sandbox.config(config);
    Stage::shell_in(sandbox, "bash")
}

fn begin(stage: &mut Stage, line: &str) -> u64 {
    let params = json!({"sessionId": "1", "data": line});
    stage.agent.send("terminal.run", params)
}

/// Waits until the hold has long outlasted a timed one of a second.
fn outlasts_a_timer(stage: &mut Stage) {
    until("it has waited for three seconds", || {
        let left = stage.agent.sessions()[0]["hold"]["remainingMs"].as_u64();
        left.expect("the hold has ended") < 117_000
    });
}

#[track_caller]
fn told(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    eventually(|| {
        let all = sandbox.read("told");
        let lines: Vec<Value> = all.lines().flat_map(serde_json::from_str).collect();
        (lines.len() == count).then_some(lines).ok_or(all)
    })
}

#[test]
fn a_confirming_terminal_waits_for_the_key_and_only_typing_switches_that_off() {
    let mut stage = Stage::shell("bash");
    assert!(stage.sandbox.run(&["do", "confirm"]).status.success());
    let again = Sandbox::failure(stage.sandbox.command(&["do", "confirm"]));
    assert!(again.contains("must be typed"), "{again}");
    let request = begin(&mut stage, "echo $((6 * 7))");
    stage.window.wait_for("[Confirm Enter]");
    stage.window.wait_for("needs your key");
    outlasts_a_timer(&mut stage);
    assert!(!stage.window.screen().contains(['█', '░']));
    assert_eq!(stage.sandbox.workspaces()[0]["attention"], 1);
    stage.window.prefix("\r");
    assert_eq!(stage.agent.answer(request).accepted()["output"], "42");
    stage.window.command("confirm");
    stage.window.wait_for("on a timer again");
    stage.agent.run("1", "true").accepted();
}

#[test]
fn a_pattern_catches_a_line_however_it_was_typed_and_no_script_reloads_it_away() {
    let mut stage = configured("[agents]\nconfirm = ['^rm\\s+-\\w*r', '(?i)drop table']\n");
    stage.agent.run("1", "echo rm -r").accepted();
    stage.sandbox.config("");
    assert!(stage.sandbox.run(&["do", "reload"]).status.success());
    stage.agent.write("1", "rm -").accepted();
    stage.agent.write("1", "r gone").accepted();
    let read = stage.agent.settle("1")["readId"].clone();
    let params = json!({"sessionId": "1", "readId": read});
    let request = stage.agent.send("terminal.enter", params);
    stage.window.wait_for("[Confirm Enter]");
    stage.window.send("\x03");
    stage.agent.answer(request).dropped("typed");
    stage.window.send("exec bash --norc\r");
    stage.agent.sees("1", "bash-");
    let request = stage.begin_run("rm -r gone");
    stage.window.wait_for("[Confirm Enter]");
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
}

#[test]
fn a_mistake_in_a_pattern_is_named_with_its_line() {
    for (list, why) in [
        ("['rm (']", "unclosed group"),
        ("[\"\\brm\"]", "use single quotes"),
        ("'rm'", "must be a list"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.config(&format!("[agents]\nconfirm = {list}\n"));
        let message = Sandbox::failure(sandbox.command(&["new", "-d"]));
        assert!(
            message.contains("line 2") && message.contains(why),
            "{message}"
        );
    }
}

#[test]
fn a_layout_sets_it_and_a_save_keeps_it_even_for_a_private_pane() {
    let sandbox = Sandbox::new();
    let layout = "[[tabs]]\nconfirm = true\npanes = [{}, { private = true }]\n[[tabs]]\n";
    sandbox.write("l.toml", layout);
    let window = sandbox.window(&["new", "-w", "w", "--layout", "l.toml"]);
    window.wait_for(" confirm ");
    let saved = text(&sandbox.run(&["save"]).stdout);
    assert_eq!(saved.matches("confirm = true").count(), 2, "{saved}");
}

#[test]
fn one_in_another_workspace_calls_the_person_there() {
    let mut stage = configured(&format!("{NOTIFY}[agents]\nconfirm = ['deploy']\n"));
    stage.window.command("workspace other");
    stage.window.wait_for(" other ");
    let request = begin(&mut stage, "API_TOKEN=hunter2hunter2 echo deploy");
    stage.window.wait_for("[Confirm Enter] a@outside → w:1");
    let message = "Enter from a@outside: API_TOKEN=[masked] echo deploy";
    let expected = json!({"workspace": "w", "sessionId": "1", "state": "blocked", "kind": "confirm", "message": message});
    assert_eq!(told(&stage.sandbox, 1), [expected]);
    outlasts_a_timer(&mut stage);
    stage.window.prefix("\t");
    stage.window.wait_for("═ [Confirm Enter]");
    until("it is sent", || {
        stage.window.prefix("\r");
        stage.agent.sessions()[0]["hold"].is_null()
    });
    assert_eq!(stage.agent.answer(request).accepted()["output"], "deploy");
}

#[test]
fn the_notify_command_hears_of_each_need_once_with_no_window_and_nothing_of_a_private_pane() {
    let sandbox = Sandbox::new();
    sandbox.config(NOTIFY);
    sandbox.write("report", BLOCKED);
    let asks = "command = ['sh', '-c', 'cat report; read x']";
    sandbox.write(
        "l.toml",
        format!("[[tabs]]\npanes = [{{ {asks} }}, {{ {asks}, private = true }}]\n"),
    );
    sandbox.run(&["new", "-d", "-w", "w", "--layout", "l.toml"]);
    told(&sandbox, 2);
    let mut asker = sandbox.agent("zed");
    asker.send(
        "agent.request",
        json!({"grant": "read", "reason": "$(touch x)"}),
    );
    let all = told(&sandbox, 3);

    let need = |id: Value, kind: Value, message: &str| json!({"workspace": "w", "sessionId": id, "state": "blocked", "kind": kind, "message": message});
    assert!(
        all.contains(&need(json!("1"), json!("permission"), "Allow rm?")),
        "{all:?}"
    );
    assert!(all.contains(&need(json!("2"), Value::Null, "")), "{all:?}");
    assert_eq!(
        all[2],
        need(
            Value::Null,
            json!("permission"),
            "asks for read: $(touch x)"
        )
    );
}

#[test]
fn a_notify_command_that_hangs_or_cannot_start_holds_nothing_up() {
    for (command, notice) in [
        ("sleep 20", "! "),
        ("no-such-program", "cannot start"),
        ("false", "failed"),
    ] {
        let mut stage = configured(&format!("notify_command = '{command}'\n"));
        stage.sandbox.write("report", BLOCKED);
        stage
            .window
            .command("new-tab -d -- sh -c 'cat report; read x'");
        stage.window.wait_for(notice);
        stage.agent.run("1", "true").accepted();
    }
}

#[test]
fn the_manuals_starter_list_catches_what_it_names_and_spares_ordinary_lines() {
    let page = include_str!("../../docs/reference/config.md");
    let source = page
        .split("```toml")
        .nth(2)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let config = keyward::config::Config::parse(source, |_, _| Ok(())).unwrap();
    let patterns = config.confirm_patterns();
    let is_caught = |line: &str| patterns.iter().any(|pattern| pattern.is_match(line));
    let dangerous = "rm b -rf|rm *.db|git -C api push -uf origin|git reset HEAD~1 --hard|make && sudo ls|\
        terraform -chdir=x destroy|psql -c 'TRUNCATE users'";
    let ordinary = "rm notes|git push origin fix-flags|git clean -n|cat src/shutdown.rs|echo yyyy-mm-dd|\
        docker run --rm -ti -f x";
    for (lines, expected) in [(dangerous, true), (ordinary, false)] {
        for line in lines.split('|') {
            assert_eq!(is_caught(line), expected, "{line}");
        }
    }
}

#[test]
fn a_failure_is_told_once_and_stays_until_its_own_pane_is_visited() {
    let stage = configured(NOTIFY);
    stage.window.command("new-tab");
    stage
        .window
        .send("sh -c 'echo be''gun; until [ -e go ]; do sleep .05; done; false'\r");
    stage.window.wait_for("begun");
    stage.window.command("workspace other");
    stage.window.wait_for(" other ");
    stage.sandbox.write("go", "");
    assert_eq!(told(&stage.sandbox, 1)[0]["state"], "error");
    let asks = "read -p 'Deploy? ' x";
    stage
        .sandbox
        .run(&["-w", "w", "do", "new-tab", "-d", "--", "bash", "-c", asks]);
    assert_eq!(told(&stage.sandbox, 2)[1]["message"], "Deploy?");
    stage.window.wait_for("! w");
    stage.window.prefix("\t");
    stage.window.wait_for("Deploy?");
    stage.window.wait_for("✗");
}
