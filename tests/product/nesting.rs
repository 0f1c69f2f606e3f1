//! Results one step away from the terminal's own shell: in a nested one, after `exec`, and over ssh.

use crate::harness::*;

/// A home in which every shell loads what `shell-init` prints.
fn marked_home() -> Sandbox {
    let sandbox = Sandbox::new();
    for (shell, file) in [
        ("bash", ".bashrc"),
        ("zsh", ".zshrc"),
        ("fish", ".config/fish/config.fish"),
    ] {
        let script = text(&sandbox.run(&["shell-init", shell]).stdout);
        sandbox.write(file, sandbox.read(file) + &script);
    }
    sandbox
}

/// Starts a marked shell with `line`, runs commands in it with no read, and leaves it.
#[track_caller]
fn visit(stage: &mut Stage, id: &str, line: &str) {
    let entered = stage.agent.run(id, line).accepted();
    assert_has(&entered, json!({"ended": "prompt", "exitCode": null}));
    for (line, output, code) in [("echo in; sh -c 'exit 3'", "in", 3), ("true", "", 0)] {
        assert_has(
            &stage.agent.run(id, line).accepted(),
            json!({"ended": "prompt", "output": output, "exitCode": code}),
        );
        assert_has(
            &stage.agent.commands(id).pop().unwrap(),
            json!({"line": line, "author": "a@outside", "exitCode": code}),
        );
    }
    let outer = |stage: &mut Stage| {
        let mut commands = stage.agent.commands(id).into_iter();
        commands
            .find(|command| command["commandId"] == entered["commandId"])
            .unwrap()
    };
    assert_has(&outer(stage), json!({"line": line, "durationMs": null}));
    let left = stage.agent.run(id, "exit 7").accepted();
    // Only fish gives a status as it goes.
    assert!(
        left["ended"] == "prompt" && left["exitCode"].as_i64().unwrap_or(7) == 7,
        "{left}"
    );
    assert_eq!(outer(stage)["exitCode"], 7);
    assert_eq!(stage.agent.run(id, "false").accepted()["exitCode"], 1);
}

#[test]
fn a_nested_shell_has_exit_codes_and_does_not_end_the_outer_command() {
    let mut stage = Stage::shell_in(marked_home(), "bash");
    visit(&mut stage, "1", "zsh");
    for outer in ["bash", "zsh", "fish"] {
        let id = stage.agent.start(json!({"shell": outer}));
        for inner in ["bash", "zsh", "fish"] {
            visit(&mut stage, &id, inner);
        }
    }
}

#[test]
fn a_far_shell_has_exit_codes_and_does_not_end_the_outer_command() {
    for (shell, is_guarded) in [("bash", true), ("zsh", false), ("fish", false)] {
        let mut stage = Stage::shell_in(marked_home(), "bash");
        let ssh = ssh_command(&stage.sandbox, shell);
        let owned = stage.agent.start(json!({}));
        visit(&mut stage, if is_guarded { "1" } else { &owned }, &ssh);
    }
}

#[test]
fn marks_go_on_after_exec() {
    let mut stage = Stage::shell_in(marked_home(), "bash");
    let id = stage.agent.start(json!({}));
    for shell in ["zsh", "fish", "bash", "bash"] {
        let result = stage.agent.run(&id, &format!("exec {shell}")).accepted();
        assert_eq!(result["ended"], "prompt", "{result}");
        assert_has(
            &stage.agent.run(&id, "echo in; false").accepted(),
            json!({"output": "in", "exitCode": 1}),
        );
    }
}

#[test]
fn marks_in_a_file_are_only_output() {
    let mut stage = Stage::shell("bash");
    let marks = |tag: &str| {
        let mark = |kind: &str| format!("\x1b]133;{kind}{tag}\x07");
        [mark("D;0"), mark("A"), "$ ".into(), mark("B")].concat()
    };
    let recording = format!("{}\n{}\n", marks(""), marks(";aid=1;app=keyward"));
    stage.sandbox.write("recording", recording);
    let id = stage.agent.start(json!({}));
    for line in ["cat recording", "cat recording; sleep .7"] {
        let result = stage.agent.run(&id, &format!("{line}; echo end; false"));
        assert_has(
            &result.accepted(),
            json!({"output": "$\n$\nend", "exitCode": 1}),
        );
    }
    assert_eq!(stage.agent.commands(&id).len(), 2);
}

/// An owned terminal that is logged in to a bash with no marks.
fn unmarked_far_shell() -> (Stage, String) {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("far", "PS1='far$ '");
    let ssh = ssh_command(&stage.sandbox, "bash --rcfile far");
    let id = stage.agent.start(json!({}));
    assert_eq!(stage.agent.run(&id, &ssh).accepted()["ended"], "input");
    stage.agent.sees(&id, "far$");
    (stage, id)
}

#[test]
fn with_no_marks_a_far_command_has_ended_when_paste_mode_is_back() {
    let (mut stage, id) = unmarked_far_shell();
    for (line, output) in [
        ("echo one; sleep 1; echo two; false", "one\ntwo"),
        ("true", ""),
    ] {
        assert_has(
            &stage.agent.run(&id, line).accepted(),
            json!({"ended": "input", "output": output, "exitCode": null}),
        );
    }
}

#[test]
fn a_far_label_is_no_question() {
    let (mut stage, id) = unmarked_far_shell();
    for (label, question) in [
        ("Building: ", "Delete? "),
        ("Status: ", "Enter a name: "),
        ("Step 2 (link) ", "Port [80]: "),
    ] {
        let line = format!("printf '{label}'; sleep 1.2; read -p '{question}' a");
        assert_has(
            &stage.agent.run(&id, &line).accepted(),
            json!({"ended": "input", "output": format!("{label}{}", question.trim_end())}),
        );
        stage.agent.run(&id, "n").accepted();
    }
}

#[test]
fn copying_output_in_an_unmarked_shell_says_which_line_to_add() {
    let mut stage = Stage::shell("bash");
    stage.window.send("echo outer\r");
    stage.agent.sees("1", "\nouter");
    stage.person_runs("zsh", "keys");
    stage.window.command("copy-output");
    stage.window.wait_for("shell-init zsh)\"` to ~/.zshrc");
}
