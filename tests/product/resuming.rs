//! What a restore offers: the line as it was typed, or the way that a program asks to be resumed.

use std::fs;

use crate::harness::*;
use crate::restoring::{contents, crash, files, saved, start};

#[test]
fn the_line_comes_back_as_typed_and_runs_where_it_was_typed() {
    for shell in ["bash", "zsh", "fish"] {
        let sandbox = Sandbox::new();
        sandbox.config(&format!("shell = '{shell}'"));
        sandbox.write(
            "shop/api/job",
            "echo \"$MODE $1\" >> ../runs; exec sleep 1000",
        );
        sandbox.write("shop/wrap", "cd api; MODE=dry exec sh job \"$@\"");
        let stage = Stage::shell_in(sandbox, shell);
        stage.window.send("cd shop\r");
        stage.window.wait_for("~/shop");
        stage.window.send("sh wrap 'a  b' | cat\r");
        saved(&stage.sandbox, "sh wrap");
        crash(&stage.sandbox);
        let window = stage.sandbox.window(&["attach", "w"]);
        window.wait_for("$ sh wrap 'a  b' | cat");
        window.send("\r");
        until(shell, || {
            stage.sandbox.read("shop/runs") == "dry a  b\n".repeat(2)
        });
    }
}

#[test]
fn a_startup_files_question_gets_nothing_and_a_guess_is_only_shown() {
    let stage = Stage::shell("bash");
    stage.window.send("yes > /dev/null | sleep 1000\r");
    saved(&stage.sandbox, "yes");
    crash(&stage.sandbox);
    stage.sandbox.write(
        ".bashrc",
        "PS1='$ '; read -t 1 -n1 -p 'Update now? [y/N] '; echo \"<$REPLY>\"",
    );
    let window = stage.sandbox.window(&["attach", "w"]);
    window.wait_for("<>");
    window.wait_for("$ yes > /dev/null");

    let sandbox = Sandbox::new();
    sandbox
        .window(&["new", "-w", "w", "dash"])
        .send("MODE=dry sleep 1005\r");
    saved(&sandbox, "1005");
    crash(&sandbox);
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("terminal 1 ran: sleep 1005");
    assert_eq!(window.rows()[1], "$");
}

#[test]
fn ten_panes_come_back_in_their_places_and_run_at_one_key() {
    let sandbox = Sandbox::new();
    let pane = |number: usize| {
        format!("{{ run = 'echo {number}$WORD >> runs; sleep 1000', env = {{ WORD = 'x' }} }},")
    };
    let tab = |first: usize| {
        format!(
            "[[tabs]]\npanes = [{}]\n",
            (first..first + 5).map(pane).collect::<String>()
        )
    };
    start(&sandbox, &(tab(0) + &tab(5)));
    let window = sandbox.window(&["attach", "w"]);
    for command in ["tab 2", "move-tab 7", "focus 8", "rename-pane here", "zoom"] {
        window.command(command);
    }
    until("all are saved", || {
        contents(&saved(&sandbox, "zoom")).matches("sleep").count() == 10
    });
    crash(&sandbox);
    fs::remove_file(sandbox.path("runs")).unwrap();
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("$ echo 7$WORD >> runs; sleep 1000");
    window.wait_for(" 7:");
    assert!(window.rows()[0].contains("8 here"));
    window.command("resume");
    window.wait_for("echo 9$WORD");
    assert!(!sandbox.path("runs").exists());
    window.send("\r");
    until("all have run", || {
        sandbox.read("runs").matches("x\n").count() == 10
    });
    window.command("resume");
    window.wait_for("no restored command waits");
}

#[test]
fn a_file_that_is_cut_at_any_line_gives_the_save_before() {
    let sandbox = Sandbox::new();
    start(&sandbox, "[[tabs]]\nname = 'one'\n[[tabs]]\nname = 'two'");
    saved(&sandbox, "two");
    sandbox.run(&["do", "new-tab", "-n", "three"]);
    let file = saved(&sandbox, "three");
    crash(&sandbox);
    let whole = contents(&file);
    for (end, _) in whole.trim_end().match_indices('\n') {
        fs::write(&file, &whole[..=end]).unwrap();
        assert_eq!(sandbox.workspaces()[0]["tabs"], 2, "{}", &whole[..=end]);
    }
}

#[test]
fn a_saved_workspace_is_in_the_picker_and_a_killed_one_is_nowhere() {
    let sandbox = Sandbox::new();
    start(&sandbox, "[[tabs]]\nname = 'kept'");
    saved(&sandbox, "kept");
    crash(&sandbox);
    let window = sandbox.window(&["new", "-w", "other"]);
    window.command("pick");
    window.wait_for("saved");
    window.send("saved\r");
    window.wait_for("1:kept");
    let pid = sandbox.workspaces()[1]["pid"].as_i64().unwrap();
    kill(pid, rustix::process::Signal::KILL);
    crate::restoring::wait_ended(pid);
    assert!(sandbox.run(&["kill", "w"]).status.success());
    assert!(!text(&sandbox.run(&["doctor"]).stdout).contains("workspace w"));
}

/// `report OWNER SKEW WORDS…` signs a report, and `report OWNER SKEW` one that clears.
const REPORT: &str = r#"
import base64, hashlib, os, sys, time
owner, skew, *words = sys.argv[1:]
what = "argv=" + ",".join(base64.b64encode(word.encode()).decode() for word in words) if words else "clear=1"
body = f"pid={owner}:time={int(time.time()) + int(skew)}:{what}"
mac = hashlib.sha256(f"{body}:{os.environ['OSC7577_TOKEN']}".encode()).hexdigest()
print(f"\033]7577;{body}:mac={mac}\033\\", end="", flush=True)
"#;

#[test]
fn a_program_says_how_to_resume_it_and_nothing_else_can() {
    let stage = Stage::shell("bash");
    let (sandbox, window) = (&stage.sandbox, &stage.window);
    sandbox.write("report", REPORT);
    let step = |number: u32, line: &str| {
        window.send(&format!("{line}; echo step-$(({number}))\r"));
        window.wait_for(&format!("step-{number}"));
        window.command(&format!("rename-tab after{number}"));
        contents(&saved(sandbox, &format!("after{number}")))
    };
    window.send("PS1=in-$((1+1)) dash\r");
    window.wait_for("in-2");
    assert!(step(1, "python3 report $$ 0 printf '<%s>' '$(touch x); a'").contains("touch x"));
    let server = sandbox.server_pid();
    for (number, line) in (2..).zip([
        "OSC7577_TOKEN=forged python3 report $$ 0 wrong",
        "python3 report $$ -30 wrong",
        &format!("python3 report {server} 0 wrong"),
        "sh -c 'python3 report $$ 0 wrong; sleep 1000' & sleep 0.5",
    ]) {
        assert!(!step(number, line).contains("wrong"), "{line}");
    }
    assert!(step(6, "python3 report $$ 0").contains("wrong"));
    assert!(step(7, "kill $!; wait").contains("run = "));
    sandbox.write(
        "sub/agent",
        "$KEYWARD resume-with -- printf '<%s>' '$(touch x); a'; read x",
    );
    window.send("cd sub; sh agent\r");
    saved(sandbox, "touch x");
    crash(sandbox);
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("$ printf '<%s>' '$(touch x); a'");
    window.wait_for("~/sub");
    window.send("\r");
    window.wait_for("<$(touch x); a>");
    assert!(!sandbox.path("sub/x").exists());
}

#[test]
fn each_pane_has_a_token_of_its_own_which_no_agent_reads() {
    let mut stage = Stage::shell("bash");
    stage.window.send("env | grep OSC7577 | tee one\r");
    stage.agent.sees("1", "OSC7577_TOKEN=[masked]");
    stage
        .window
        .send("$KEYWARD do new-tab -d -- sh -c 'env | grep OSC7577 > two'\r");
    until("it is written", || {
        stage.sandbox.read("two").ends_with('\n')
    });
    assert_ne!(stage.sandbox.read("one"), stage.sandbox.read("two"));
}

#[test]
fn saved_history_comes_back_masked_and_has_nothing_private() {
    let sandbox = Sandbox::new();
    sandbox.config("save_history = 5");
    let stage = Stage::shell_in(sandbox, "bash");
    let (sandbox, window) = (&stage.sandbox, &stage.window);
    let on_disk = || {
        let folders = files(sandbox)
            .into_iter()
            .filter_map(|path| fs::read_dir(path).ok());
        let all = folders
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .chain(files(sandbox));
        all.map(|file| contents(&file)).collect::<String>()
    };
    window.send("seq 100 120; echo API_TOKEN=abc$((6*7))defghij\r");
    window.command("new-tab");
    window.send("echo hidden-$((6*7))\r");
    until("both are saved", || {
        on_disk().contains("hidden-42") && on_disk().contains("120\nAPI_TOKEN=[masked]")
    });
    window.command("private");
    window.wait_for("is private");
    assert!(
        !on_disk().contains("hidden")
            && !on_disk().contains("abc42")
            && !on_disk().contains("\n110\n")
    );
    window.command("tab 1");
    until("it is saved", || {
        contents(&saved(sandbox, "private")).contains("number = 1\nfocus")
    });
    crash(sandbox);
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("API_TOKEN=[masked]");
    window.wait_for("restored");
    sandbox.run(&["kill", "w"]);
    assert!(files(sandbox).is_empty());
}

#[test]
fn a_job_that_began_in_private_is_not_saved_once_its_pane_is_shared() {
    let stage = Stage::shell("bash");
    stage.window.prefix("P");
    saved(&stage.sandbox, "private");
    stage
        .window
        .send("perl -le 'print 6 * 7; sleep 1000' hidden\r");
    stage.window.wait_for("42");
    stage.window.prefix("P");
    stage.window.command("rename-tab shared");
    assert!(!contents(&saved(&stage.sandbox, "shared")).contains("hidden"));
}
