//! The sidebar, with more entries than it has rows for.

use crate::harness::*;

const UP: u8 = 64;
const DOWN: u8 = 65;

fn turn_wheel(window: &Window, button: u8, times: usize) {
    window.send(&format!("\x1b[<{button};55;4M").repeat(times));
}

/// The narrowest sidebar, with room for four of its panes `pane-a` to `pane-i`.
fn crowded(sandbox: &Sandbox) -> Window {
    let window = Window::open(sandbox.command(&["new", "-w", "w", "--", "cat"]), 60, 11);
    window.wait_for("━");
    window.command("rename-pane pane-a");
    for letter in 'b'..='i' {
        window.command(&format!("new-tab -- sh -c 'echo in {letter}; exec cat'"));
        window.wait_for(&format!("in {letter}"));
        window.command(&format!("rename-pane pane-{letter}"));
    }
    window.prefix("b");
    window
}

/// Waits until the sidebar lists these panes, and ends with `footer`.
#[track_caller]
fn lists(window: &Window, letters: &str, footer: &str) {
    window.wait_until(|rows| {
        let above_bar = &rows[..rows.len() - 1];
        let sidebar: Vec<&str> = above_bar
            .iter()
            .filter_map(|row| Some(row.rsplit_once('│')?.1))
            .collect();
        let listed: String = sidebar
            .iter()
            .filter_map(|row| row.split_once("pane-")?.1.chars().next())
            .collect();
        listed == letters && sidebar.last().is_some_and(|last| last.trim() == footer)
    });
}

#[test]
fn the_sidebar_counts_what_it_leaves_out_and_follows_the_wheel() {
    let sandbox = Sandbox::new();
    let window = crowded(&sandbox);
    lists(&window, "abcd", "5 below");
    turn_wheel(&window, DOWN, 2);
    lists(&window, "cdef", "2 above, 3 below");
    turn_wheel(&window, DOWN, 20);
    lists(&window, "fghi", "5 above");
    turn_wheel(&window, UP, 1);
    lists(&window, "efgh", "4 above, 1 below");
    let at = window.wait_for("pane-f");
    window.drag(at, at);
    window.wait_for("in f");
    window.resize(60, 21);
    lists(&window, "abcdefghi", "");
}
