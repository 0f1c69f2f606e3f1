//! Jobs of which Linux tells less than usual: those that `hidepid` hides, and those that were
//! stopped and resumed.

use crate::harness::*;

/// Takes the name that hides it, and then runs its argument.
const HIDE: &str = r#"import os, sys, time, tty
open("/proc/self/comm", "w").write("hidden")
exec(sys.argv[1])"#;
const POLL: &str =
    "python3 -c 'import select; p = select.poll(); p.register(0, 1); p.poll(); print(input() * 2)'";

fn under_hidepid() -> Stage {
    let sandbox = Sandbox::like_macos(Difference::HiddenProcesses);
    sandbox.write("hide", HIDE);
    Stage::shell_in(sandbox, "bash")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has hidepid")]
fn a_hidden_job_that_asks_can_be_answered_alone_or_in_a_pipeline() {
    let asks = r#"python3 -u hide 'print(input("Go" + " on? ") * 2)'"#;
    for rest in ["", " | cat"] {
        let mut stage = under_hidepid();
        stage.window.send(&format!("{asks}{rest}\r"));
        assert_eq!(stage.agent.sees("1", "Go on?")["input"], "keys");
        stage.agent.reply("1", "yes").accepted();
        stage.agent.sees("1", "yesyes");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has hidepid")]
fn a_hidden_member_of_a_pipeline_may_be_a_relay() {
    // Paste mode is the word of a job that is seen, and may be left over behind a relay.
    let reads =
        r#"tty.setraw(0); os.write(2, b"\x1b[?2004h" + b"Which" + b" one? "); os.read(0, 1)"#;
    for (program, input) in [("seen", "paste"), ("hidden", "keys")] {
        let mut stage = under_hidepid();
        stage.sandbox.write("hide", HIDE.replace("hidden", program));
        stage
            .window
            .send(&format!("python3 hide '{reads}' | cat\r"));
        assert_eq!(stage.agent.sees("1", "Which one?")["input"], input);
    }
}

/// Has the person run `command`, stop it once it sleeps in the kernel function `asleep`, and resume
/// it. Gives the terminal's `input` then.
fn resumed(stage: &mut Stage, command: &str, asleep: &str) -> Value {
    stage
        .sandbox
        .write("job", format!("echo $$ > pid; exec {command}"));
    stage.window.send("sh job\r");
    let pid: i64 = eventually(|| {
        let written = stage.sandbox.read("pid");
        written.trim().parse().map_err(|_| written)
    });
    let call = || std::fs::read_to_string(format!("/proc/{pid}/syscall")).unwrap();
    let is_in = |number: i64| call().starts_with(&format!("{number} "));
    until("it sleeps", || {
        process_field(pid, "wchan:40").contains(asleep)
    });
    stage.window.send("\x1a");
    stage.agent.sees("1", "Stopped");
    stage.window.send("fg >/dev/null; echo ended\r");
    until("it runs again", || {
        process_field(pid, "state") == "S" && (is_in(RESTART) || cfg!(target_arch = "aarch64"))
    });
    // With a question on the screen, a job that cannot be told is `keys` and not `busy`.
    std::fs::write(format!("/proc/{pid}/fd/1"), "Go on? ").unwrap();
    stage.agent.sees("1", "Go on?")["input"].clone()
}

/// The number of `restart_syscall` on x86_64. On arm64 a poll is a `ppoll`, which keeps its own.
const RESTART: i64 = 219;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux shows a job's calls")]
fn a_resumed_sleep_does_not_wait_for_input() {
    for sandbox in [
        Sandbox::new(),
        Sandbox::like_macos(Difference::UnnamedSleeps),
    ] {
        let mut stage = Stage::shell_in(sandbox, "bash");
        assert_eq!(resumed(&mut stage, "sleep 100", "sleep"), "busy");
        stage.agent.reply("1", "y").dropped("not_reading");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux shows a job's calls")]
fn a_resumed_poll_waits_for_input_only_if_it_is_on_the_terminal() {
    let mut stage = Stage::shell("bash");
    assert_eq!(resumed(&mut stage, POLL, "poll"), "line");
    stage.agent.reply("1", "yes").accepted();
    stage.agent.sees("1", "yesyes");
    let on_a_pipe = POLL.replace("register(0", "register(__import__(\"os\").pipe()[0]");
    assert_eq!(
        resumed(&mut Stage::shell("bash"), &on_a_pipe, "poll"),
        "busy"
    );
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    ignore = "only there does a resumed poll lose its number"
)]
fn a_resumed_call_that_the_kernel_does_not_name_is_unknown() {
    let mut stage = Stage::shell_in(Sandbox::like_macos(Difference::UnnamedSleeps), "bash");
    assert_eq!(resumed(&mut stage, POLL, "poll"), "keys");
}
