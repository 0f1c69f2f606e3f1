//! Thirty panes from a layout file, beside the tmux script that makes the same.

use crate::harness::Sandbox;
use crate::{quantile, time};

const TABS: usize = 5;
const PANES: usize = 6;
const ROUNDS: usize = 15;

/// The median time of `start` as a shell script, in milliseconds. It ends when every pane is there.
fn time_script(sandbox: &Sandbox, start: &str, stop: &str) -> Option<f64> {
    let succeeds = |script: &str| {
        let output = sandbox.program("sh", &["-ec", script]).output();
        output.is_ok_and(|output| output.status.success())
    };
    let mut times: Vec<f64> = Vec::new();
    for round in 0..ROUNDS {
        let mut is_up: bool = false;
        times.push(time(|| is_up = succeeds(&format!("N=w{round}\n{start}"))));
        succeeds(&format!("N=w{round}\n{stop}"));
        if !is_up {
            return None;
        }
    }
    Some(quantile(&times, 0.5))
}

pub fn thirty_panes() {
    let sandbox = Sandbox::new();
    let panes: String = "{ command = [\"sleep\", \"1000\"] },".repeat(PANES);
    sandbox.write(
        "layout.toml",
        format!("[[tabs]]\npanes = [{panes}]\n").repeat(TABS),
    );
    let mut script = String::new();
    for tab in 0..TABS {
        let open: &str = if tab == 0 {
            "-f /dev/null new-session -d"
        } else {
            "new-window"
        };
        script += &format!("tmux -L $N {open} sleep 1000\n");
        for left in (1..PANES).rev() {
            let percent: usize = 100 * left / (left + 1);
            script += &format!("tmux -L $N split-window -h -l {percent}% sleep 1000\n");
        }
    }
    for (name, start, stop) in [
        (
            "keyward",
            "$KEYWARD new -d -w $N --layout layout.toml",
            "$KEYWARD kill $N",
        ),
        ("tmux", &script, "tmux -L $N kill-server"),
    ] {
        match time_script(&sandbox, start, stop) {
            Some(median) => println!("{name}: {} panes in {median:.1} ms", TABS * PANES),
            None => println!("{name}: did not start"),
        }
    }
}
