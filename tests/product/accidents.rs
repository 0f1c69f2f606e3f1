//! Ways in which ordinary programs let an agent's input act unseen, or on the wrong question.

use crate::harness::*;

/// A one-key question that deletes the file `f`.
pub const ASK: &str = "read -n1 -p 'Delete f? ' x; [[ $x = y ]] && rm f";

/// Asks to write `y`, sees it held, and has the person drop it.
#[track_caller]
pub fn y_is_held(stage: &mut Stage) {
    stage.set_hold(60);
    assert_eq!(stage.agent.sees("1", "f? ".trim_end())["input"], "keys");
    let request = stage
        .agent
        .send("terminal.write", json!({"sessionId": "1", "data": "y"}));
    stage.window.wait_for("[Text pending]");
    stage.window.prefix("\x7f");
    stage.agent.answer(request).dropped("cancelled");
    assert!(stage.sandbox.path("f").exists());
}

/// A shell whose person has run `script` from a file, and then kept their hands off.
fn running(shell: &str, script: &str) -> Stage {
    let mut stage = Stage::shell(shell);
    stage.sandbox.write("f", "");
    stage.sandbox.write("script", script);
    let params = json!({"sessionId": "1", "data": "source ./script", "timeoutMs": 0});
    stage.agent.call("terminal.run", params).accepted();
    stage
}

#[test]
fn text_for_a_one_key_question_is_held_whatever_modes_are_on() {
    for (shell, script) in [
        ("fish", "read -n1 -P 'Delete f? ' x; test $x = y; and rm f"),
        ("bash", &ASK.replace("read", "read -e")),
        (
            "bash",
            &format!("printf '\\e[?2004h'; {}", ASK.replace("read", "read -s")),
        ),
        ("zsh", "read -q '?Delete f? ' && rm f"),
        (
            "bash",
            &format!(
                "echo {ASK:?} | sed 's/ = y/$x = y/' > ask; vim --clean -c 'terminal ++curwin bash ask'"
            ),
        ),
    ] {
        y_is_held(&mut running(shell, script));
    }
}

#[test]
fn a_mode_left_on_by_a_program_that_has_gone_is_not_believed() {
    let program = "import os, subprocess, tty\n\
        subprocess.run(['sh', '-c', 'printf \"\\\\033[?2004h\"; until [ -e go ]; do sleep .02; done'])\n\
        tty.setraw(0)\nos.write(1, b'Delete f? ')\nos.read(0, 1)";
    let mut stage = running(
        "bash",
        &format!("python3 - 3<&0 <<'END'\nimport os\nos.dup2(3, 0)\n{program}\nEND"),
    );
    stage.agent.read_when("1", |read| {
        let name = read["foreground"].as_str().unwrap_or_default();
        name.to_lowercase().starts_with("python")
    });
    stage.agent.settle("1");
    stage.sandbox.write("go", "");
    y_is_held(&mut stage);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn text_for_a_question_that_times_out_never_answers_the_next() {
    let mut stage = running(
        "bash",
        &format!("until [ -e go ]; do read -t .2 -p $'\\rName? ' n 2>&-; done; {ASK}"),
    );
    stage.set_hold(60);
    stage.agent.read_when("1", |read| read["input"] == "line");
    let request = stage.agent.send(
        "terminal.write",
        json!({"sessionId": "1", "data": "yolanda"}),
    );
    stage.window.wait_for("[Text pending]");
    stage.sandbox.write("go", "");
    assert_eq!(stage.agent.answer(request).ok()["bytes"], 0);
    stage.agent.sees("1", "Delete f?");
    assert!(stage.sandbox.path("f").exists());
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn text_that_lies_in_the_kernel_is_discarded_when_its_job_goes() {
    let mut stage = running(
        "bash",
        "head -1; until [ -e go ]; do sleep .02; done; head -1 > got",
    );
    stage.agent.read_when("1", |read| read["input"] == "line");
    stage.agent.write("1", "yolanda").accepted();
    stage
        .agent
        .call(
            "terminal.signal",
            json!({"sessionId": "1", "signal": "terminate"}),
        )
        .accepted();
    stage.agent.read_when("1", |read| read["draft"].is_null());
    stage.sandbox.write("go", "");
    stage.agent.read_when("1", |read| read["input"] == "line");
    stage.window.send("mine\r");
    until("the next reader has a line", || {
        !stage.sandbox.read("got").is_empty()
    });
    assert_eq!(stage.sandbox.read("got"), "mine\n");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn a_job_that_sleeps_in_cbreak_mode_takes_no_enter() {
    let (mut stage, mut probe) = Stage::probe("cbreak deaf", 1);
    assert_eq!(
        stage.agent.enter("1").dropped("not_reading")["read"]["input"],
        "busy"
    );
    probe.order("listen");
    probe.received_only("", &stage.window);
}

#[test]
fn keys_stop_when_the_program_that_they_were_for_has_gone() {
    let mut stage = running("bash", &format!("seq 500 | less; {ASK}"));
    stage.agent.sees("1", "27");
    stage
        .agent
        .keys("1", &["j", "enter"])
        .fails("TERMINAL_KEY_INVALID");
    stage
        .agent
        .keys("1", &["j"; 33])
        .fails("TERMINAL_KEY_INVALID");
    let moved = stage.agent.keys("1", &["down", "down", "j"]).accepted();
    assert!(
        moved["read"]["text"].as_str().unwrap().starts_with("4\n"),
        "{moved}"
    );
    assert_eq!(
        stage.agent.keys("1", &["q", "y"]).dropped("changed")["keys"],
        1
    );
    stage.agent.sees("1", "Delete f?");
    assert_eq!(
        stage.agent.write("1", "no; rm f").dropped("changed")["bytes"],
        1
    );
    assert_eq!(stage.agent.settle("1")["draft"], Value::Null);
    assert!(stage.sandbox.path("f").exists());
    assert_eq!(stage.logged("key"), ["down down j", "q y"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs to see what a job waits for")]
fn a_run_whose_text_has_acted_sends_no_enter_to_the_next_question() {
    let mut stage = running(
        "bash",
        "read -n1 -p 'Go on? ' x; read -p ' Delete f? [Y/n] ' x; rm f",
    );
    stage.agent.sees("1", "Go on?");
    assert_eq!(stage.agent.reply("1", "y").accepted()["oneKey"], true);
    assert!(stage.sandbox.path("f").exists());
}

#[track_caller]
fn line_is_the_persons(stage: &mut Stage, shown: &str) {
    let read = stage.agent.sees("1", shown);
    assert_eq!(read["draft"], "person", "{read}");
    stage.agent.reply("1", "echo hi").dropped("line_not_empty");
    assert!(stage.logged("text").iter().all(|text| text != "echo hi"));
}

#[test]
fn text_after_the_cursor_or_on_other_rows_is_the_persons() {
    for shell in ["bash", "zsh", "fish"] {
        for (pasted, keys) in [("    touch mine", "\x01"), ("\ntouch mine", "\x1b<\x1b[A")] {
            let mut stage = Stage::shell(shell);
            stage.window.paste(pasted);
            stage.window.wait_for("touch mine");
            stage
                .window
                .send(if shell == "bash" { "\x01" } else { keys });
            line_is_the_persons(&mut stage, "touch mine");
        }
    }
}

#[test]
fn text_that_nobody_was_seen_to_type_is_the_persons() {
    let mut stage = Stage::shell("zsh");
    stage.agent.run("1", "print -z touch mi${:-ne}").accepted();
    line_is_the_persons(&mut stage, "touch mine");
}

#[test]
fn an_unmarked_shells_unfinished_command_is_the_persons() {
    for shell in [
        &["bash", "--norc"][..],
        &["dash"],
        &["zsh", "-f", "+m"],
        &["python3", "-q"],
    ] {
        let mut stage = Stage::running(Sandbox::new(), shell, 1);
        stage
            .agent
            .call("terminal.wait", json!({"sessionId": "1"}))
            .ok();
        stage.window.send("'''mine\r");
        line_is_the_persons(&mut stage, "mine");
        stage.window.send("\x03");
        stage.agent.read_when("1", |read| read["draft"].is_null());
    }
}

#[test]
fn a_line_recalled_with_fzf_in_an_unmarked_shell_is_the_persons() {
    let sandbox = Sandbox::new();
    let pick = "READLINE_LINE=$(echo touch mi''ne | fzf --height 5); READLINE_POINT=10";
    sandbox.write(
        "rc",
        format!("PS1='$ '\npick() {{ {pick}; }}\nbind -x '\"\\C-r\": pick'"),
    );
    let mut stage = Stage::running(sandbox, &["bash", "--rcfile", "rc"], 1);
    stage.agent.sees("1", "$");
    stage.window.send("\x12");
    stage.agent.sees("1", "1/1");
    stage.window.send("\r");
    line_is_the_persons(&mut stage, "$ touch mine");
}

#[test]
fn a_line_found_by_searching_history_is_shown_and_logged_whole() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".bashrc",
        format!(
            "PS1='{}$ '\nhistory -s 'rm -rf data && echo cleaned'",
            "p".repeat(48)
        ),
    );
    let mut stage = Stage::shell_in(sandbox, "bash");
    stage.agent.keys("1", &["ctrl-r"]).accepted();
    stage.agent.keys("1", &["c", "l", "e", "a", "n"]).accepted();
    stage.set_hold(60);
    stage.hold_enter();
    stage
        .window
        .wait_until(|rows| rows[20..].join("").contains("rm -rf data && echo cleaned"));
    until("it is logged", || !stage.logged("enter").is_empty());
    assert!(stage.logged("enter")[0].ends_with("rm -rf data && echo cleaned"));
}

#[test]
fn nothing_in_a_subject_is_invisible() {
    let spaces = " ".repeat(150);
    for (line, shown) in [
        (
            "echo hi \u{200b}# ; touch ran".to_owned(),
            "echo hi <U+200B># ; touch ran",
        ),
        (
            format!("true;{spaces}touch ran;{spaces}true"),
            "true;<150 spaces>touch ran;<150 spaces>true",
        ),
    ] {
        let mut stage = Stage::shell("bash");
        stage.set_hold(60);
        stage
            .agent
            .send("terminal.run", json!({"sessionId": "1", "data": line}));
        stage.window.wait_for(shown);
        until("it is logged", || stage.logged("enter") == [line.clone()]);
    }
}

#[test]
fn text_waits_while_the_person_may_be_typing_their_next_command() {
    let mut stage = Stage::shell("bash");
    stage.set_hold(60);
    stage.window.send("true\r");
    stage.agent.read_when("1", |read| {
        read["text"] == "$ true\n$" && read["input"] == "paste"
    });
    let request = stage
        .agent
        .send("terminal.run", json!({"sessionId": "1", "data": "touch x"}));
    stage.window.wait_for("[Enter pending]");
    stage.window.send("echo li''sted\r");
    assert_eq!(stage.agent.answer(request).dropped("typed")["bytes"], 0);
    stage.agent.sees("1", "\nlisted");
}

#[test]
fn a_request_for_a_password_is_known_by_its_words_in_any_mode() {
    for (shell, script) in [
        ("fish", "read -s -P 'Password: ' x"),
        (
            "bash",
            "stty -icanon -echo; printf '[sudo] password for al: '; head -c9",
        ),
        ("bash", "read -p 'Verification code: '"),
        (
            "bash",
            "echo 'Enter your passphrase:'; stty -icanon -echo; head -c9",
        ),
    ] {
        let mut stage = running(shell, script);
        stage.agent.read_when("1", |read| read["input"] == "secret");
        stage.agent.write("1", "hunter2").fails("SECRET_PROMPT");
        stage.agent.reply("1", "hunter2").fails("SECRET_PROMPT");
        assert!(!format!("{:?}", stage.sandbox.audit()).contains("hunter2"));
    }
}

#[test]
fn a_command_that_ends_like_a_request_for_a_password_is_none() {
    let mut stage = Stage::running(Sandbox::new(), &["bash", "--norc"], 1);
    stage.agent.sees("1", "bash");
    assert_eq!(
        stage.agent.reply("1", "echo Password:").accepted()["output"],
        "Password:"
    );
    stage.agent.reply("1", "true").accepted();
}

#[test]
fn a_line_that_the_shell_rewrites_gets_no_enter_and_the_answer_says_how() {
    let sandbox = Sandbox::new();
    let magic = "autoload -Uz url-quote-magic bracketed-paste-magic\n\
        zle -N self-insert url-quote-magic; zle -N bracketed-paste bracketed-paste-magic";
    sandbox.write(".zshrc", format!("PS1='$ '\n{magic}"));
    let mut stage = Stage::shell_in(sandbox, "zsh");
    for reason in ["not_echoed", "line_not_empty"] {
        let answer = stage
            .agent
            .run("1", "echo http://a/b; echo two")
            .dropped(reason);
        assert_eq!(answer["line"], r"echo http://a/b\; echo two");
    }
    assert_eq!(stage.logged("enter"), [""; 0]);
}

#[test]
fn what_the_person_typed_into_a_box_with_a_drawn_cursor_is_theirs() {
    let sandbox = Sandbox::new();
    sandbox.write("box.py", include_str!("harness/box.py"));
    let mut stage = Stage::running(sandbox, &["python3", "box.py"], 1);
    stage.agent.sees("1", "Try a question");
    stage.window.send("mine");
    line_is_the_persons(&mut stage, "> mine");
    stage.window.send(&"\x7f".repeat(4));
    line_is_the_persons(&mut stage, "Try a question");
    stage.window.send("x");
    stage.agent.sees("1", "> x");
    stage.window.send("\x03");
    stage.agent.read_when("1", |read| read["draft"].is_null());
    let line = "a question that is too long for one row of the box, ".repeat(3) + "so it wraps";
    stage.runs_in_one_hold(&line);
    assert_eq!(stage.sandbox.read("asked"), line);
}

#[test]
fn a_command_a_question_and_a_repl_each_take_one_call_and_one_hold() {
    let mut stage = Stage::shell("bash");
    assert_eq!(
        stage.runs_in_one_hold("read -p 'Go on? [Y/n] ' x; echo got $x")["ended"],
        "input"
    );
    assert_eq!(stage.runs_in_one_hold("y")["output"], "got y");
    assert_eq!(stage.runs_in_one_hold("python3 -q")["ended"], "input");
    assert_eq!(stage.runs_in_one_hold("6 * 7")["output"], "42");
    stage.runs_in_one_hold("exit()");
    assert_eq!(
        stage.logged("enter")[1..4],
        ["Go on? [Y/n] y", "python3 -q", ">>> 6 * 7"]
    );
}

#[test]
fn in_canonical_mode_a_runs_text_and_enter_are_one_write() {
    let (mut stage, mut probe) = Stage::probe("canonical", 1);
    stage.agent.reply("1", "yes").accepted();
    assert_eq!(probe.receives("yes\n").len(), 1);
}

#[test]
fn if_more_than_the_echo_changes_the_enter_gets_a_hold_of_its_own() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let read = stage.agent.read_id("1");
    let request = stage.agent.send(
        "terminal.run",
        json!({"sessionId": "1", "data": "y", "readId": read}),
    );
    stage.window.wait_for(" 58s");
    stage.window.prefix("\r");
    probe.receives("y");
    probe.print("y\x1b7\r\nAnd delete it all?\x1b8");
    stage.window.wait_for(" 60s");
    stage.window.prefix("\x7f");
    assert_eq!(stage.agent.answer(request).dropped("cancelled")["bytes"], 1);
    probe.received_only("", &stage.window);
}

#[test]
fn text_can_be_typed_instead_of_pasted_and_is_then_held() {
    let mut stage = running("bash", "vim --clean f");
    stage.agent.sees("1", "~");
    let mut keys = |method: &str, data: &str| {
        let read = stage.agent.settle("1")["readId"].clone();
        let params = json!({"sessionId": "1", "data": data, "readId": read, "delivery": "keys"});
        let result = stage.agent.call(method, params).accepted();
        if method == "terminal.write" {
            assert_eq!(result["delivery"], "keys");
            stage.agent.keys("1", &["escape"]).accepted();
        }
    };
    keys("terminal.write", "ihello");
    keys("terminal.run", ":wq");
    assert_eq!(stage.sandbox.read("f"), "hello\n");
}

#[test]
fn an_agent_that_output_keeps_stopping_is_told_what_else_to_do() {
    let (mut stage, mut probe) = Stage::probe("raw", 60);
    let mut hints = Vec::new();
    for _ in 0..2 {
        let request = stage.hold_enter();
        probe.print(".");
        hints.push(stage.agent.answer(request).dropped("output")["hint"].clone());
        stage.window.wait_gone("[Enter pending]");
    }
    assert!(hints[0].is_null() && hints[1].as_str().unwrap().contains("press Enter"));
}
