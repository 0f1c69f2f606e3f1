//! What real programs are doing, and what that does to text, Enter, keys and signals.

use crate::harness::*;

#[test]
fn text_during_sleep_cannot_lie_in_wait_for_the_next_question() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("f", "");
    stage.person_runs("sleep 100; rm -i f", "busy");
    stage.agent.write("1", "y").dropped("not_reading");
    stage.agent.enter("1").dropped("not_reading");
    stage
        .agent
        .read_when("1", |read| read["foreground"] == "sleep");
    stage
        .agent
        .call(
            "terminal.signal",
            json!({"sessionId": "1", "signal": "terminate"}),
        )
        .accepted();
    stage.agent.read_when("1", |read| {
        read["foreground"] == "rm" && read["input"] == ASKS_FOR_LINE
    });
    assert!(stage.sandbox.path("f").exists());
}

fn text_is_held_and_a_key_drops_it(stage: &mut Stage, key: &str) {
    stage.window.command("hold 60");
    stage.window.wait_for("hold 60s");
    let request = stage.agent.send(
        "terminal.write",
        json!({"sessionId": "1", "data": "yes please"}),
    );
    stage.window.wait_for("[Text pending]");
    stage.window.send(key);
    assert_eq!(stage.agent.answer(request).dropped("typed")["bytes"], 0);
}

#[test]
fn text_for_zshs_rm_question_is_held() {
    let mut stage = Stage::shell("zsh");
    stage.sandbox.write("d/f", "");
    stage.person_runs("rm d/*", "keys");
    stage.window.wait_for("sure you want");
    text_is_held_and_a_key_drops_it(&mut stage, "n");
    stage.agent.read_when("1", |read| read["input"] == "paste");
    assert!(stage.sandbox.path("d/f").exists());
}

#[test]
fn text_for_a_one_key_prompt_is_held_even_inside_tmux() {
    for wrapper in ["", "tmux new "] {
        let mut stage = Stage::shell("bash");
        stage
            .sandbox
            .write("ask", "read -n1 -p 'sure? ' key; echo $key > got");
        stage.window.send(&format!("{wrapper}bash ask\r"));
        stage.agent.read_when("1", |read| {
            read["input"] == "keys" && read["text"].as_str().unwrap().contains("sure?")
        });
        // The text names no read, so only output during its hold could drop it before the key does.
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1", "quietMs": 1200}))
            .ok();
        text_is_held_and_a_key_drops_it(&mut stage, "n");
        until("the answer is saved", || stage.sandbox.read("got") == "n\n");
    }
}

#[test]
fn held_text_and_keys_go_in_after_the_hold() {
    let mut stage = Stage::shell("bash");
    stage.window.send("seq 500 | less\r");
    stage.agent.read_when("1", |read| {
        read["input"] == "keys" && read["text"].as_str().unwrap().ends_with(':')
    });
    let written = stage.agent.write("1", "G").accepted();
    assert!(
        written["delivery"] == "keys" && written["read"]["text"].as_str().unwrap().contains("500"),
        "{written}"
    );
    let read = stage.agent.read_id("1");
    stage
        .agent
        .call(
            "terminal.key",
            json!({"sessionId": "1", "readId": read, "key": "nope"}),
        )
        .fails("TERMINAL_KEY_INVALID");
    stage
        .agent
        .call(
            "terminal.key",
            json!({"sessionId": "1", "readId": read, "key": "q"}),
        )
        .accepted();
    stage.window.wait_gone("(END)");
}

#[test]
fn a_password_prompt_takes_only_ctrl_c() {
    let mut stage = Stage::shell("bash");
    for command in [
        "read -s -p pw:",
        "python3 -c 'import getpass; getpass.getpass()'",
    ] {
        let read = stage.person_runs(command, "secret")["readId"].clone();
        stage.agent.write("1", "hunter2").fails("SECRET_PROMPT");
        stage.agent.enter("1").fails("SECRET_PROMPT");
        stage
            .agent
            .call(
                "terminal.key",
                json!({"sessionId": "1", "readId": read, "key": "y"}),
            )
            .fails("SECRET_PROMPT");
        stage
            .agent
            .call(
                "terminal.key",
                json!({"sessionId": "1", "readId": read, "key": "ctrl-c"}),
            )
            .accepted();
        stage.agent.read_when("1", |read| read["input"] == "paste");
    }
    assert!(!format!("{:?}", stage.sandbox.audit()).contains("hunter2"));
}

#[test]
fn text_that_the_kernel_would_cut_is_refused_whole() {
    let mut stage = Stage::shell("bash");
    let capacity = if IS_LINUX { 4095 } else { 1023 };
    let long = format!("echo {} | wc -c", "x".repeat(4083));
    let counted = stage.agent.run("1", &long).accepted();
    assert_eq!(counted["output"].as_str().unwrap().trim(), "4084");
    stage.person_runs("printf 'Text? '; cat > f", ASKS_FOR_LINE);
    stage.agent.sees("1", "\nText?");
    stage
        .agent
        .write("1", &long)
        .fails("TERMINAL_LINE_TOO_LONG");
    let most = capacity - 300;
    stage.agent.write("1", &"y".repeat(most)).accepted();
    stage
        .agent
        .write("1", &"z".repeat(301))
        .fails("TERMINAL_LINE_TOO_LONG");
    stage.agent.write("1", &"y".repeat(300)).accepted();
    stage.agent.enter("1").accepted();
    until("the line arrives whole", || {
        stage.sandbox.read("f") == "y".repeat(capacity) + "\n"
    });
}

#[test]
fn a_line_with_a_control_character_is_refused_whole() {
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    for data in [
        "",
        "ls\n",
        "a\tb",
        "\x1b[201~",
        "a\u{202e}b",
        &"x".repeat(4097),
    ] {
        stage.agent.write("1", data).fails("TERMINAL_DATA_INVALID");
    }
    probe.received_only("", &stage.window);
}

#[test]
fn a_suggestion_is_a_ghost_and_no_draft() {
    let mut stage = Stage::shell("fish");
    stage.agent.run("1", "echo remembered").accepted();
    stage.agent.write("1", "echo rem").accepted();
    let read = stage
        .agent
        .read_when("1", |read| read["ghost"] == "embered");
    assert_eq!(read["draft"], "a@outside");
    let (mut stage, mut probe) = Stage::probe("raw paste", 1);
    probe.print("\x1b[2mtry this\x1b[m\x1b[8D");
    assert!(
        stage
            .agent
            .read_when("1", |read| read["ghost"] == "try this")["draft"]
            .is_null()
    );
}

#[test]
fn stopped_output_is_busy_until_it_is_started() {
    let mut stage = Stage::shell("bash");
    stage.person_runs("printf 'Text? '; cat", ASKS_FOR_LINE);
    stage.agent.sees("1", "\nText?");
    stage.window.send("\x13");
    stage.agent.read_when("1", |read| read["input"] == "busy");
    stage.agent.write("1", "x").dropped("not_reading");
    stage.window.send("\x11");
    stage
        .agent
        .read_when("1", |read| read["input"] == ASKS_FOR_LINE);
}

#[test]
fn the_persons_draft_holds_text_until_it_is_gone() {
    let mut stage = Stage::shell("bash");
    stage.window.send("mine");
    stage.agent.read_when("1", |read| read["draft"] == "person");
    text_is_held_and_a_key_drops_it(&mut stage, "\x15");
    stage.agent.read_when("1", |read| read["draft"].is_null());
    stage.window.command("hold 1");
    stage.window.wait_for("hold 1s");
    assert_eq!(
        stage.agent.write("1", "true").accepted()["read"]["draft"],
        "a@outside"
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn each_way_of_waiting_is_told_from_not_waiting() {
    let mut stage = Stage::shell("bash");
    for (waiting, input) in [
        ("select.select([0],[],[])", "line"),
        ("p=select.poll();p.register(0,1);p.poll()", "line"),
        ("e=select.epoll();e.register(0,1);e.poll()", "line"),
        ("threading.Thread(target=input).start()", "line"),
        ("open('/dev/tty').read()", "line"),
        ("select.select([os.pipe()[0]],[],[])", "busy"),
        ("os.read(os.pipe()[0],1)", "busy"),
        (
            "os.write(1,b'? ');e=select.epoll();f=select.epoll();e.register(f);e.poll()",
            "keys",
        ),
    ] {
        let script = format!("import os,select,threading\nprint('set',flush=True)\n{waiting}");
        let id = stage
            .agent
            .start(json!({"command": ["sh", "-c", "python3 -c \"$0\" | cat", script]}));
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": id, "pattern": "set"}))
            .ok();
        stage.agent.read_when(&id, |read| read["input"] == input);
        stage
            .agent
            .call("terminal.close", json!({"sessionId": id}))
            .accepted();
    }
}

#[test]
fn an_enter_that_an_uninspectable_job_leaves_unread_is_taken_back() {
    let mut stage = Stage::shell_in(Sandbox::like_macos(Difference::HiddenWaits), "bash");
    stage.sandbox.write(
        "opaque.py",
        "import os\nos.write(1, b'set? ')\nos.read(os.pipe()[0], 1)",
    );
    stage.person_runs("python3 opaque.py; head -1 > got", "keys");
    stage.window.wait_for("set");
    stage.agent.write("1", "yes").accepted();
    stage.agent.enter("1").dropped("not_reading");
    stage.window.wait_for("taken back");
    stage.agent.write("1", "yes").dropped("not_reading");
    stage
        .agent
        .call(
            "terminal.signal",
            json!({"sessionId": "1", "signal": "terminate"}),
        )
        .accepted();
    stage
        .agent
        .read_when("1", |read| read["foreground"] == "head");
    stage.window.send("no\r");
    until("the next reader gets the person's line", || {
        stage.sandbox.read("got") == "no\n"
    });
}

#[test]
fn a_signal_stops_a_noisy_loop_but_not_the_next_command() {
    let mut stage = Stage::shell("bash");
    stage
        .window
        .send("while true; do sh -c 'while echo noise; do sleep 0.05; done'; done\r");
    stage
        .window
        .wait_until(|rows| rows.iter().any(|row| row == "noise"));
    let read = stage.agent.read_id("1");
    stage
        .agent
        .call(
            "terminal.signal",
            json!({"sessionId": "1", "signal": "kill"}),
        )
        .fails("TERMINAL_SIGNAL_INVALID");
    stage
        .agent
        .call("terminal.signal", json!({"sessionId": "1", "readId": read}))
        .accepted();
    stage.window.command("hold 60");
    assert_eq!(
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1"}))
            .ok()["ended"],
        "prompt"
    );
    stage.person_runs("until [ -e done ]; do sleep 0.05; done", "busy");
    stage
        .agent
        .read_when("1", |read| read["foreground"] == "sleep");
    let request = stage
        .agent
        .send("terminal.signal", json!({"sessionId": "1"}));
    stage.window.wait_for("[Interrupt pending]");
    stage.sandbox.write("done", "");
    stage.agent.answer(request).dropped("changed");
}

#[test]
fn text_is_a_paste_in_bashs_vi_command_mode_too() {
    let mut stage = Stage::shell("bash");
    stage.agent.run("1", "set -o vi").accepted();
    let read = stage.agent.read_id("1");
    stage
        .agent
        .call(
            "terminal.key",
            json!({"sessionId": "1", "readId": read, "key": "escape"}),
        )
        .accepted();
    assert_eq!(
        stage.agent.write("1", "#x").accepted()["read"]["text"],
        "$ set -o vi\n$ #x"
    );
}

#[test]
fn ctrl_c_as_a_key_neither_cuts_a_paste_nor_leaves_it_open() {
    let (mut stage, mut probe) = Stage::probe("raw paste dawdle", 1);
    stage.agent.write("1", &"x".repeat(4096)).accepted();
    stage.window.send("\x03");
    stage.set_hold(2);
    probe.order("listen");
    probe.receives(&format!("\x1b[200~{}\x1b[201~\x03", "x".repeat(4096)));
}
