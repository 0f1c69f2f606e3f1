//! A crash of the server, which its programs outlive.

use rustix::process::Signal;

use crate::harness::*;
use crate::restoring::{contents, saved};

pub const FATAL_SIGNALS: &[(Signal, &str)] = &[
    (Signal::SEGV, "SIGSEGV"),
    (Signal::BUS, "SIGBUS"),
    (Signal::ABORT, "SIGABRT"),
    (Signal::ILL, "SIGILL"),
    (Signal::FPE, "SIGFPE"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::SYS, "SIGSYS"),
    #[cfg(target_os = "linux")]
    (Signal::IO, "SIGIO"),
];

/// Returns once the server has recovered.
pub fn crash(sandbox: &Sandbox, signal: Signal) {
    let count = || {
        sandbox
            .read(".local/state/keyward/server.log")
            .matches("and recovered")
            .count()
    };
    let before = count();
    let pid = sandbox.server_pid();
    kill(pid, signal);
    until("it recovers", || count() > before);
    assert_eq!(sandbox.server_pid(), pid);
}

#[test]
fn programs_windows_and_privacy_outlive_each_fatal_signal() {
    for &(signal, name) in FATAL_SIGNALS {
        let stage = Stage::shell("bash");
        stage.sandbox.write("notes", "alpha\nbeta\n");
        stage.window.send("vim -u NONE notes\r");
        stage.window.wait_for("beta");
        stage.window.command("split right");
        stage.window.send("word=kept; echo $word$word\r");
        stage.window.wait_for("keptkept");
        stage.window.command("private");
        stage.window.wait_for("private");
        crash(&stage.sandbox, signal);

        stage.window.wait_for(&format!("keyward crashed ({name})"));
        stage.window.wait_for("beta");
        stage.window.send("echo $word-$word\r");
        stage.window.wait_for("kept-kept");
        let mut agent = stage.sandbox.agent("a");
        agent
            .call("terminal.list", json!({}))
            .fails("PERMISSION_DENIED");
        stage.window.command("grant a@* read");
        stage.window.wait_for("granted");
        assert_eq!(agent.sessions().len(), 1);
        assert!(
            stage
                .sandbox
                .audit()
                .iter()
                .any(|record| record["event"] == "crash" && record["signal"] == name)
        );
        stage.window.command("focus 1");
        stage.window.send("ddZZ");
        until("vim saves", || stage.sandbox.read("notes") == "beta\n");
    }
}

#[test]
fn a_hold_is_lost_and_nothing_is_added_to_a_line_that_is_forgotten() {
    let mut stage = Stage::shell("bash");
    stage.begin_run("touch never");
    stage.window.wait_for("[Enter pending]");
    crash(&stage.sandbox, Signal::SEGV);
    assert_eq!(stage.agent.receive(), None);
    stage.window.wait_for("$ touch never");
    stage.window.command("grant a@* write");
    stage.set_hold(1);
    stage.agent = stage.sandbox.agent("a");
    let answer = stage.agent.run("1", "; touch mixed");
    assert_ne!(answer.0["result"]["accepted"], true, "{answer:?}");

    stage.window.send("\x03");
    stage.window.wait_for("^C");
    stage.agent.settle("1");
    assert_eq!(
        stage.agent.run("1", "echo fine").accepted()["output"],
        "fine"
    );
    assert!(!stage.sandbox.path("never").exists() && !stage.sandbox.path("mixed").exists());
}

#[test]
fn a_crash_after_a_restart_is_outlived_too() {
    let stage = Stage::shell("bash");
    assert!(stage.sandbox.run(&["restart"]).status.success());
    crash(&stage.sandbox, Signal::ABORT);
    assert!(stage.sandbox.run(&["restart"]).status.success());
    stage.window.send("echo al$((1 + 1))ve\r");
    stage.window.wait_for("al2ve");
}

#[test]
fn the_next_keys_for_a_mode_that_has_closed_reach_no_program() {
    let restart = |sandbox: &Sandbox| assert!(sandbox.run(&["restart"]).status.success());
    let ends: [&dyn Fn(&Sandbox); 2] = [&restart, &|sandbox| crash(sandbox, Signal::SEGV)];
    for end in ends {
        let (stage, mut probe) = Stage::probe("raw", 1);
        stage.window.prefix(":rename-tab ");
        stage.window.wait_for(":rename-tab");
        end(&stage.sandbox);
        stage.window.wait_for("what you had open has closed");
        // A second one must not forget it.
        end(&stage.sandbox);
        stage.window.send("name\r");
        stage.window.wait_gone("what you had open has closed");
        probe.received_only("", &stage.window);
    }
}

#[test]
fn the_typed_line_is_still_saved_after_a_crash() {
    let stage = Stage::shell("bash");
    stage.window.send("MODE=dry sleep 1000\r");
    saved(&stage.sandbox, "MODE=dry");
    crash(&stage.sandbox, Signal::SEGV);
    stage.window.command("rename-tab after");
    assert!(contents(&saved(&stage.sandbox, "after")).contains("MODE=dry"));
}
