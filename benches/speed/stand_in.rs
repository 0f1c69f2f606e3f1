//! The stand-in for tmux beside tmux itself: the same calls, on a small session and a large one.

use std::process::Command;

use crate::harness::{KEYWARD, Sandbox, text, until};
use crate::{quantile, time};

const ROUNDS: usize = 100;
const CALLS: [&str; 6] = [
    "display-message -p -t s: #{pane_id}",
    "select-pane -t s:0.0",
    "list-panes -a -F #{pane_id}:#{pane_current_command}",
    "capture-pane -p -t s:",
    "capture-pane -p -t s: -S -1500",
    "send-keys -t s:0 x BSpace",
];

/// A session whose windows have 1,800 lines each. It is ended on drop.
struct Side {
    sandbox: Sandbox,
    /// The words that call it.
    program: &'static [&'static str],
}

impl Side {
    fn start(program: &'static [&'static str], windows: usize) -> Self {
        let side = Self {
            sandbox: Sandbox::new(),
            program,
        };

        side.sandbox.write(
            "fill",
            "seq -f 'line %g of the output of some command' 1800; exec cat",
        );
        side.call("new-session -d -s s sh fill");
        for _ in 1..windows {
            side.call("new-window -t s: sh fill");
        }
        until("it is full", || side.call(CALLS[3]).contains("line 1800"));
        side
    }

    fn command(&self, call: &str) -> Command {
        let mut command: Command = self.sandbox.program(self.program[0], &self.program[1..]);
        command.args(call.split(' '));
        command
    }

    fn call(&self, call: &str) -> String {
        let output = self.command(call).output().expect("tmux is installed");
        assert!(output.status.success(), "{call}: {output:?}");
        text(&output.stdout)
    }
}

impl Drop for Side {
    fn drop(&mut self) {
        let _ = self.command("kill-session -t s").output();
    }
}

/// tmuxp builds five windows of six panes, and types a command in each.
fn load_project() {
    let window: String = format!("- {{layout: tiled, panes: [{}]}}\n", "echo up,".repeat(6));
    let mut times: [Vec<f64>; 2] = Default::default();
    for _ in 0..5 {
        for (before, times) in [&[KEYWARD, "with-tmux"][..], &["env"]]
            .iter()
            .zip(&mut times)
        {
            let sandbox = Sandbox::new();
            sandbox.write(
                "p.yaml",
                format!("session_name: s\nwindows:\n{}", window.repeat(5)),
            );
            let run = |line: &str| {
                let mut command: Command = sandbox.program(before[0], &before[1..]);
                let output = command
                    .args(line.split(' '))
                    .output()
                    .expect("it is installed");
                assert!(output.status.success(), "{line}: {output:?}");
            };
            times.push(time(|| run("tmuxp load -d p.yaml")));
            run("tmux kill-session -t s");
        }
    }
    let [own, real] = times.map(|times| quantile(&times, 0.5));
    println!("tmuxp, 30 panes: stand-in {own:.0} ms, tmux {real:.0} ms");
}

pub fn calls() {
    load_project();
    for windows in [2, 200] {
        let sides: [Side; 2] =
            [&[KEYWARD, "tmux"][..], &["tmux"]].map(|program| Side::start(program, windows));
        for call in CALLS {
            let mut times: [Vec<f64>; 2] = Default::default();
            for _ in 0..ROUNDS {
                for (side, times) in sides.iter().zip(&mut times) {
                    times.push(time(|| side.call(call)));
                }
            }
            let [own, real] = times.map(|times| quantile(&times, 0.5));
            println!("{windows} windows, {call}: stand-in {own:.2} ms, tmux {real:.2} ms");
        }
    }
}
