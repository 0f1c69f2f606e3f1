//! The guard at questions, menus and fields that programs draw in their own ways.

use crate::harness::*;

/// A raw program that has drawn `screen`.
fn showing(screen: &str, shown: &str) -> (Stage, Probe) {
    let (mut stage, mut probe) = Stage::probe("raw", 1);
    probe.print(&format!("\x1b[H\x1b[2J{screen}"));
    stage.agent.sees("1", shown);
    (stage, probe)
}

#[test]
fn a_shells_question_about_completions_takes_no_paste() {
    let sandbox = Sandbox::new();
    sandbox.write(".inputrc", "set completion-query-items 2");
    for name in ["file-a", "file-b", "file-c"] {
        sandbox.write(name, "");
    }
    let mut stage = Stage::shell_in(sandbox, "bash");
    stage.agent.write("1", "ls file-").accepted();
    stage.agent.keys("1", &["tab", "tab"]).accepted();
    assert_eq!(stage.agent.sees("1", "(y or n)")["input"], "keys");
    assert_eq!(stage.agent.write("1", "y").accepted()["delivery"], "keys");
    assert_eq!(stage.agent.sees("1", "file-c")["input"], "paste");
}

#[test]
fn a_password_field_is_known_by_the_label_in_its_box() {
    let rows = "│ Enter your password: │\r\n│                      │\r\n│ ____________________ │";
    let (mut stage, _probe) = showing(&format!("{rows}\x1b[3G"), "___");
    stage.agent.write("1", "hunter2").fails("SECRET_PROMPT");
}

#[test]
fn a_password_field_that_follows_an_enter_is_known() {
    let (mut stage, mut probe) = showing("\x1b[?25lOverwrite?\r\n", "Overwrite?");
    stage.agent.enter("1").accepted();
    probe.print("\x1b[?25l◆  Enter your password\r\n│  \x1b[7m_\x1b[m\r\n");
    assert_eq!(stage.agent.sees("1", "password")["input"], "secret");
}

#[test]
fn enter_on_a_button_is_logged_with_the_button_marked() {
    let rows = "│ Delete it all? │\r\n│                │\r\n│  <Yes>  <No>   │";
    let (mut stage, _probe) = showing(&format!("\x1b[?1049h\x1b[5H{rows}\x1b[11G"), "<No>");
    stage.agent.enter("1").accepted();
    assert_eq!(stage.logged("enter"), ["<Yes>  ▸<No>"]);
}

#[test]
fn a_field_that_comes_filled_in_is_not_empty() {
    let (mut stage, _probe) = showing("\x1b[?25lFolder?\r\n│  ./x█\r\n", "./x");
    stage.agent.reply("1", "bar").dropped("line_not_empty");
}

#[test]
fn a_cursor_that_an_earlier_program_drew_is_not_where_input_goes() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("old", "> old\x1b[7m \x1b[m\n");
    stage
        .sandbox
        .write("menu", "\x1b[?25lWhich?\n  keep\n> delete\n");
    stage.agent.run("1", "cat old").accepted();
    stage.agent.run("1", "cat menu; read -sn1").accepted();
    stage.set_hold(60);
    stage.hold_enter();
    stage.window.wait_for("→ 1  Which?");
}

#[test]
fn a_suggestion_that_enter_would_accept_is_part_of_the_line() {
    let (mut stage, mut probe) = showing("> ", ">");
    let read = stage.agent.read_id("1");
    let params = json!({"sessionId": "1", "data": "process.exi", "readId": read});
    let request = stage.agent.send("terminal.run", params);
    probe.receives("process.exi");
    probe.print("process.exi\x1b[90mt\x1b[m\x08");
    let result = stage.agent.answer(request).dropped("not_echoed");
    assert_eq!(result["line"], "> process.exit");
}

#[test]
fn modes_that_go_off_and_on_around_a_paste_do_not_stop_a_run() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    let read = stage.agent.read_id("1");
    let params = json!({"sessionId": "1", "data": "ls", "readId": read, "timeoutMs": 0});
    let request = stage.agent.send("terminal.run", params);
    probe.receives("\x1b[200~ls\x1b[201~");
    probe.print("\x1b[?2004l");
    probe.print("\x1b[?2004h");
    probe.print("ls");
    stage.agent.answer(request).accepted();
    probe.receives("\r");
}
