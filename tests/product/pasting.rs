//! Pastes that the window's answers to keyward's queries fall into.

use crate::harness::*;

const ANSWERS: &str = "\x1b]4;1;rgb:aa/00/00\x1b\\\x1b]11;rgb:00/00/00\x1b\\\x1b[?62;22c";

/// Starts a workspace whose program writes its input to the file `name`.
fn start(sandbox: &Sandbox, name: &str) {
    let script = format!("echo this is {name}; exec cat > {name}");
    let started = sandbox.run(&["new", "-d", "-w", name, "--", "sh", "-c", &script]);
    assert!(started.status.success());
}

#[track_caller]
fn first_line(sandbox: &Sandbox, name: &str) -> String {
    until("a line has arrived", || sandbox.read(name).ends_with('\n'));
    sandbox.read(name)
}

/// A window in workspace `one` that has answered all so far, and leaves the rest to the test.
fn mute_window(sandbox: &Sandbox) -> Window {
    start(sandbox, "one");
    start(sandbox, "two");
    let window = sandbox.window(&["attach", "one"]);
    window.send("echoed");
    window.wait_for("echoed");
    window.mute(true);
    window
}

#[test]
fn a_paste_that_is_open_during_a_move_arrives_without_the_windows_answers() {
    let sandbox = Sandbox::new();
    let window = mute_window(&sandbox);
    window.send("\x02:workspace two\r\x1b[200~pas");
    window.wait_for("this is two");
    window.send(&format!("{ANSWERS}ted\x1b[201~\r"));
    assert_eq!(first_line(&sandbox, "two"), "pasted\n");
}

#[test]
fn answers_that_are_owed_to_the_last_workspace_stay_out_of_a_paste_too() {
    let sandbox = Sandbox::new();
    let window = mute_window(&sandbox);
    window.command("workspace two");
    window.wait_for("this is two");
    window.command("workspace one");
    window.wait_for("this is one");
    window.send(&format!("\x1b[200~ a{ANSWERS}b\x1b[20{ANSWERS}1~\r"));
    assert_eq!(first_line(&sandbox, "one"), "echoed ab\n");
}

#[test]
fn a_paste_that_comes_with_the_focus_arrives_without_the_colours() {
    let sandbox = Sandbox::new();
    let window = mute_window(&sandbox);
    window.send("\x1b[O\x1b[I\x1b[200~ a");
    until("it is asked again", || {
        window.raw().matches("\x1b]11;?").count() == 2
    });
    window.send("\x1b]11;rgb:00/00/00\x1b\\b\x1b[201~\r");
    assert_eq!(first_line(&sandbox, "one"), "echoed ab\n");
}
