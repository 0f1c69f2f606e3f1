//! Keys that need no prefix, the clock, and the command that takes copies.

use crate::harness::*;

fn configured(config: &str) -> Stage {
    let sandbox = Sandbox::new();
    sandbox.config(config);
    Stage::shell_in(sandbox, "bash")
}

#[test]
fn a_direct_key_runs_its_command_unless_a_named_program_is_in_front() {
    let mut stage = configured(
        "[direct_keys]\r\nF2 = 'split right'\r\n'ctrl-h' = { Command = 'focus left', unless = ['cat'] }\r\n",
    );
    stage.window.send("\x1bOQ");
    stage.window.wait_for(" 2 bash");
    stage.window.send("cat -v\r");
    stage
        .agent
        .read_when("2", |read| read["foreground"] == "cat");
    stage.window.send("\x1b[104;5u");
    stage.agent.sees("2", "^H");
    stage.window.send("\x03");
    stage
        .agent
        .read_when("2", |read| read["foreground"] == "bash");
    stage.window.send("\x1b[104;5uleft");
    stage.agent.sees("1", "$ left");
}

#[test]
fn no_direct_key_types_grants_or_takes_a_key_that_typing_needs() {
    let sandbox = Sandbox::new();
    for (line, why) in [
        ("f2 = 'paste'", "needs the prefix"),
        ("f2 = 'send-prefix'", "needs the prefix"),
        ("f2 = 'grant a@* write'", "must be typed"),
        ("f2 = { command = 'send-now' }", "must be typed"),
        (
            "f2 = { command = 'zoom', unless = 'vim' }",
            "must be a list",
        ),
        ("w = 'agents'", "needed for typing"),
    ] {
        sandbox.config(&format!("[direct_keys]\n{line}"));
        let message = Sandbox::failure(sandbox.command(&["new", "-d"]));
        assert!(
            message.contains("line 2") && message.contains(why),
            "{message}"
        );
    }
}

#[test]
fn a_direct_key_shares_no_private_terminal() {
    let mut stage = configured("[direct_keys]\nf2 = 'private'");
    stage.window.send("\x1bOQ\x1bOQ");
    stage.window.wait_for("must be typed");
    assert!(stage.agent.sessions().is_empty());
}

#[test]
fn the_clock_ticks() {
    let stage = configured("status_right = 'at %H:%M:%S'");
    let shown = |rows: &[String]| Some(rows.last()?.split_once(" at ")?.1.to_owned());
    let first = shown(&stage.window.wait_until(|rows| shown(rows).is_some()));
    stage
        .window
        .wait_until(|rows| shown(rows).is_some() && shown(rows) != first);
}

#[test]
fn a_copy_is_claimed_only_once_its_command_has_taken_it() {
    for (command, answer) in [
        ("sh -c 'cat > $HOME/clipboard'", "copied 5 characters"),
        ("false", "`false` failed"),
        ("absent-program", "cannot start"),
    ] {
        let mut stage = configured(&format!("copy_command = \"{command}\""));
        stage.agent.run("1", "echo '$(x);'").accepted();
        stage.window.prefix("y");
        stage.window.wait_for(answer);
        let expected = if answer.starts_with("copied") {
            "$(x);"
        } else {
            ""
        };
        assert_eq!(stage.sandbox.read("clipboard"), expected);
    }
}
