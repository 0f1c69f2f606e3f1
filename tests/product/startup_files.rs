//! keyward in a shell's startup file, which each of its panes reads too.

use std::path::Path;

use crate::harness::*;

const FISH: &str = ".config/fish/config.fish";
const WARNING: &str = "runs keyward inside keyward";

/// A terminal emulator that starts `shell`, whose startup `file` ends with `line`.
fn open(shell: &str, file: &str, line: &str) -> (Sandbox, Window) {
    let sandbox = Sandbox::new();
    sandbox.write(file, format!("{}{line}\n", sandbox.read(file)));
    let folder = Path::new(KEYWARD).parent().unwrap().display();
    let mut command = sandbox.program(shell, &[]);
    command.env("SHELL", shell).env(
        "PATH",
        format!("{folder}:{}", std::env::var("PATH").unwrap()),
    );
    let window = Window::open(command, 100, 30);
    window.wait_for("━");
    (sandbox, window)
}

/// The first pane works, and so does a second into which a line is typed before it has started.
#[track_caller]
fn has_one_workspace_of_usable_shells(sandbox: &Sandbox, window: &Window) {
    window.wait_until(|rows| rows.iter().any(|row| row == "$" || row == "#"));
    window.send("echo first in $KEYWARD_TERMINAL\r");
    window.wait_for("first in 1");
    window.send("\x02cecho second in $KEYWARD_TERMINAL\r");
    window.wait_for("second in 2");
    assert_eq!(sandbox.workspaces().len(), 1);
}

#[test]
fn a_line_that_was_written_for_tmux_gives_one_workspace_and_the_persons_shell() {
    for (shell, file, line) in [
        ("bash", ".bashrc", r#"[ -z "$TMUX" ] && exec keyward"#),
        ("zsh", ".zshrc", r#"[ -z "$TMUX" ] && exec keyward"#),
        ("fish", FISH, "set -q TMUX; or exec keyward"),
    ] {
        let (sandbox, window) = open(shell, file, line);
        has_one_workspace_of_usable_shells(&sandbox, &window);
        window.wait_for(WARNING);
        window.wait_for(&format!("2 {shell}"));
        // Only a shell with marks has an output to copy.
        window.wait_until(|rows| rows.iter().any(|row| row == "$"));
        window.prefix("y");
        until("it is copied", || window.clipboard() == "second in 2");
    }
}

#[test]
fn a_line_with_no_test_gives_one_workspace_and_a_shell() {
    for (shell, file, line) in [
        ("bash", ".bashrc", "keyward new"),
        ("zsh", ".zshrc", "keyward new"),
        ("fish", FISH, "keyward new"),
        ("bash", ".bashrc", "keyward attach || keyward new"),
        ("bash", ".bashrc", "keyward && exit"),
        ("bash", ".bashrc", "keyward new -d; keyward attach"),
        ("bash", ".bashrc", "exec keyward new"),
    ] {
        let (sandbox, window) = open(shell, file, line);
        has_one_workspace_of_usable_shells(&sandbox, &window);
        window.wait_for(WARNING);
    }
}

#[test]
fn the_manuals_lines_start_keyward_once_and_close_the_terminal_after_it() {
    let manual: &str = include_str!("../../docs/guide/window.md");
    for (shell, file, start) in [
        ("bash", ".bashrc", "[[ $- =="),
        ("zsh", ".zshrc", "[[ $- =="),
        ("fish", FISH, "status is-interactive"),
    ] {
        let line: &str = manual.lines().find(|line| line.starts_with(start)).unwrap();
        let (sandbox, window) = open(shell, file, line);
        has_one_workspace_of_usable_shells(&sandbox, &window);
        assert!(!window.screen().contains(WARNING));
        window.prefix("d");
        assert_eq!(window.exit_code(), Some(0));
    }
}

#[test]
fn keyward_typed_in_a_shell_that_a_startup_file_put_in_place_still_moves_the_window() {
    let sandbox = Sandbox::new();
    sandbox.write(".bashrc", "PS1='dash$ ' exec dash");
    let window = sandbox.window(&["new", "-w", "one"]);
    window.wait_for("dash$");
    window.send("$KEYWARD new -w two\r");
    window.wait_until(|rows| rows[29].starts_with(" two "));
}

#[test]
fn the_doctors_shell_starts_no_workspace() {
    for variable in ["TMUX", "KEYWARD_TERMINAL"] {
        let sandbox = Sandbox::new();
        sandbox.write(
            ".bashrc",
            format!("[ -z \"${variable}\" ] && exec $KEYWARD"),
        );
        assert!(text(&sandbox.run(&["doctor"]).stdout).contains("bash sends them"));
        assert!(sandbox.workspaces().is_empty());
    }
}
