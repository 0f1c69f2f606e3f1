//! What everyday programs cost an agent in calls and holds, locally and over ssh.

use crate::harness::*;
use crate::relays::logged_in;

/// Each stage, with whether its jobs are known to wait.
fn here_and_there() -> [(Stage, bool); 2] {
    [(Stage::shell("bash"), IS_LINUX), (logged_in(""), false)]
}

#[track_caller]
fn answers(stage: &mut Stage, is_known: bool, line: &str) -> Value {
    if is_known {
        return stage.runs_in_one_hold(line);
    }
    let request = stage.begin_run(line);
    stage.send_hold("[Text pending]");
    stage.send_hold("[Enter pending]");
    stage.agent.answer(request).accepted()
}

#[test]
fn a_question_and_pdb_take_a_second_hold_only_where_they_cannot_be_seen() {
    for (mut stage, is_known) in here_and_there() {
        stage
            .sandbox
            .write("bug.py", "n = input('Go on? [Y/n] ')\nbreakpoint()\npass");
        stage.runs_in_one_hold("python3 bug.py");
        answers(&mut stage, is_known, "y");
        assert_eq!(answers(&mut stage, is_known, "p n * 2")["output"], "'yy'");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs gdb")]
fn gdb_takes_one_hold_by_its_paste_mode() {
    for (mut stage, _) in here_and_there() {
        stage.runs_in_one_hold("gdb -q -nx");
        assert_eq!(stage.runs_in_one_hold("print 6 * 7")["output"], "$1 = 42");
    }
}

#[test]
fn vim_takes_text_and_a_command() {
    for (mut stage, _) in here_and_there() {
        stage.sandbox.write("f", "old\n".repeat(99));
        stage.agent.reply("1", "vim --clean f").accepted();
        stage.agent.keys("1", &["G", "o"]).accepted();
        stage.agent.settle("1");
        stage.agent.write("1", "a new line").accepted();
        stage.agent.keys("1", &["escape"]).accepted();
        let read = stage.agent.read_when("1", |read| {
            !read["text"].as_str().unwrap().contains("INSERT")
        });
        assert_eq!(read["input"], "keys");
        let read = stage.agent.settle("1")["readId"].clone();
        let params = json!({"sessionId": "1", "data": ":wq", "readId": read, "delivery": "keys"});
        stage.agent.call("terminal.run", params).accepted();
        assert!(stage.sandbox.read("f").ends_with("old\na new line\n"));
        stage.agent.settle("1");
        stage.agent.reply("1", "true").accepted();
    }
}

#[test]
fn less_turns_pages_searches_and_quits() {
    for (mut stage, _) in here_and_there() {
        stage
            .agent
            .reply("1", "seq 500 > long; less long")
            .accepted();
        stage.agent.keys("1", &["space", "j"]).accepted();
        stage.agent.sees("1", "55");
        stage.agent.reply("1", "/400").accepted();
        stage.agent.sees("1", "401");
        assert_eq!(stage.agent.reply("1", "q").accepted()["oneKey"], true);
        stage.agent.reply("1", "true").accepted();
    }
}

#[test]
fn fzf_takes_a_query_and_a_choice() {
    for (mut stage, _) in here_and_there() {
        stage.agent.reply("1", "seq 20 | fzf > chosen").accepted();
        stage.agent.sees("1", "20/20");
        stage.agent.write("1", "17").accepted();
        stage.agent.sees("1", "1/20");
        stage.agent.enter("1").accepted();
        until("it has chosen", || stage.sandbox.read("chosen") == "17\n");
    }
}

#[test]
fn a_wizard_takes_a_field_and_a_choice() {
    for (mut stage, _) in here_and_there() {
        stage
            .sandbox
            .write("box.py", include_str!("harness/box.py"));
        stage.agent.reply("1", "python3 box.py").accepted();
        assert_eq!(stage.runs_in_one_hold("my app")["ended"], "input");
        assert_eq!(stage.sandbox.read("asked"), "my app");
        stage.set_hold(1);
        let moved = stage.agent.keys("1", &["down", "down"]).accepted();
        assert_eq!(moved["read"]["highlights"][0]["text"], "No");
        stage.agent.enter("1").accepted();
    }
}
