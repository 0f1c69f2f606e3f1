//! Signals that end the server: what its log says, and what the person is left with.

use std::fs;

use rustix::process::Signal;

use crate::harness::*;

const LOG: &str = ".local/state/keyward/server.log";

/// Starts workspace `w` with a window and a tab named `kept`, and waits until that is saved.
fn start(sandbox: &Sandbox) -> Window {
    let script = "ulimit -c 0; exec \"$KEYWARD\" new -w w -- cat";
    let window = Window::open(sandbox.program("sh", &["-c", script]), 100, 30);
    window.wait_for("━");
    window.command("rename-tab kept");
    until("it is saved", || {
        let files = fs::read_dir(sandbox.path(".local/state/keyward/workspaces"));
        files.into_iter().flatten().flatten().any(|file| {
            file.path().extension().is_some_and(|end| end == "toml")
                && fs::read_to_string(file.path()).is_ok_and(|saved| saved.contains("kept"))
        })
    });
    window
}

/// Crashes as often as a server outlives in a minute.
pub fn use_up_recoveries(sandbox: &Sandbox, signal: Signal) {
    (0..2).for_each(|_| crate::crashing::crash(sandbox, signal));
}

/// Checks that the signal leaves its line, a sane tty and a workspace that comes back.
#[track_caller]
fn ends_by(signal: Signal, name: &str, windows_exit_code: i32) {
    let sandbox = Sandbox::new();
    let window = start(&sandbox);
    if windows_exit_code != 0 {
        use_up_recoveries(&sandbox, signal);
    }
    kill(sandbox.server_pid(), signal);
    assert_eq!(window.exit_code(), Some(windows_exit_code), "{name}");
    window.wait_restored();
    let log = sandbox.read(LOG);
    let last: Vec<&str> = log.lines().last().unwrap().split_whitespace().collect();
    assert_eq!((last[0], &last[3..]), ("w", &["ended", "by", name][..]));
    assert!(last[1].parse::<jiff::Timestamp>().is_ok(), "{log}");
    restore(&sandbox).wait_for("1:kept");
    assert!(!sandbox.read(LOG).contains("no closing line"), "{name}");
}

/// A dying server's descriptors close one by one, so its name may be taken for a moment more.
fn restore(sandbox: &Sandbox) -> Window {
    until("it starts again", || {
        sandbox.run(&["new", "-d", "-w", "w"]).status.success()
    });
    sandbox.window(&["attach", "w"])
}

#[test]
fn a_signal_that_asks_for_the_end_is_logged_and_ends_the_server_in_order() {
    for (signal, name) in [
        (Signal::TERM, "SIGTERM"),
        (Signal::HUP, "SIGHUP"),
        (Signal::INT, "SIGINT"),
        (Signal::QUIT, "SIGQUIT"),
        (Signal::USR1, "SIGUSR1"),
        (Signal::USR2, "SIGUSR2"),
        (Signal::ALARM, "SIGALRM"),
        (Signal::VTALARM, "SIGVTALRM"),
        (Signal::PROF, "SIGPROF"),
        (Signal::XCPU, "SIGXCPU"),
    ] {
        ends_by(signal, name, 0);
    }
}

#[test]
fn a_third_crash_in_a_minute_is_logged_and_the_window_restores_its_own_tty() {
    for &(signal, name) in crate::crashing::FATAL_SIGNALS {
        ends_by(signal, name, 1);
    }
}

#[test]
fn doctor_and_the_next_start_say_how_a_server_died() {
    let sandbox = Sandbox::new();
    for (signal, account) in [
        (Signal::ABORT, "the last run was ended by SIGABRT at 2"),
        (Signal::KILL, "the last run left no closing line"),
    ] {
        let window = start(&sandbox);
        use_up_recoveries(&sandbox, Signal::ABORT);
        kill(sandbox.server_pid(), signal);
        window.exit_code();
        eventually(|| {
            let findings = text(&sandbox.run(&["doctor"]).stdout);
            let is_told = findings.contains(&format!("workspace w: not running; {account}"));
            is_told.then_some(()).ok_or(findings)
        });
        restore(&sandbox).wait_for("1:kept");
        assert!(sandbox.read(LOG).contains(account));
        sandbox.run(&["kill", "w"]);
        assert!(sandbox.read(LOG).ends_with(" ended\n"));
    }
}

#[test]
fn signals_that_mean_no_end_leave_the_server_running() {
    let sandbox = Sandbox::new();
    let window = start(&sandbox);
    for signal in [Signal::PIPE, Signal::XFSZ, Signal::WINCH, Signal::URG] {
        kill(sandbox.server_pid(), signal);
    }
    window.command("rename-tab alive");
    window.wait_for("1:alive");
    assert!(!sandbox.read(LOG).contains("ended"));
}
