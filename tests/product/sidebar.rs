//! The sidebar and the picker, as the place to supervise from.

use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{Color, NamedColor};

use crate::harness::*;
use crate::status::BLOCKED;

const UP: u8 = 64;
const DOWN: u8 = 65;

fn turn_wheel(window: &Window, button: u8, times: usize) {
    window.send(&format!("\x1b[<{button};55;4M").repeat(times));
}

/// The narrowest sidebar, with room for seven of its panes `pane-a` to `pane-i`.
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
    lists(&window, "abcdefg", "2 below");
    turn_wheel(&window, DOWN, 20);
    lists(&window, "bcdefghi", "1 above");
    turn_wheel(&window, UP, 1);
    lists(&window, "abcdefgh", "1 below");
    let at = window.wait_for("pane-f");
    window.drag(at, at);
    window.wait_for("in f");
    window.resize(60, 21);
    lists(&window, "abcdefghi", "");
}

fn sidebar_of(rows: &[String]) -> Vec<String> {
    let parts = rows.iter().filter_map(|row| row.rsplit_once('│'));
    let words = parts.map(|(_, part)| part.split_whitespace().collect::<Vec<_>>().join(" "));
    words.filter(|words| !words.is_empty()).collect()
}

#[test]
fn what_is_at_rest_makes_way_for_what_is_blocked_in_another_group() {
    let sandbox = Sandbox::new();
    sandbox.write("report", BLOCKED);
    let window = crowded(&sandbox);
    let asks = ["--", "sh", "-c", "cat report; exec cat"];
    sandbox.run(&[&["-w", "w", "do", "new-tab", "-d"], &asks[..]].concat());
    window.wait_for("1 needs you");
    sandbox.run(&[&["new", "-d", "-w", "zed"], &asks[..]].concat());
    let expected = [
        "2 need you",
        "w +9",
        "! 10 cat now",
        "Allow rm?",
        "zed",
        "! 1 cat now",
        "Allow rm?",
    ];
    window.wait_until(|rows| sidebar_of(rows) == expected);
    let (column, row) = window.wait_for("!  1 cat");
    assert!(window.cell(column, row).flags.contains(Flags::INVERSE));
}

#[test]
fn an_agents_own_commands_call_nobody_and_what_is_blocked_comes_first() {
    let mut stage = Stage::shell("bash");
    stage.sandbox.write("report", BLOCKED);
    stage.window.command("new-tab");
    stage.window.send("until [ -e go ]; do sleep .05; done\r");
    stage.window.command("workspace other");
    stage.window.wait_for(" other ");
    stage.agent.run("1", "false").accepted();
    stage.sandbox.write("go", "");
    stage.window.wait_for("✓ w ");
    let asks = "cat report; echo asking; exec cat";
    for _ in 0..2 {
        stage
            .sandbox
            .run(&["-w", "w", "do", "new-tab", "-d", "--", "sh", "-c", asks]);
    }
    stage.window.wait_for("! w (2)");
    stage.window.prefix("b");
    stage.window.wait_for("3 need you");
    stage.window.prefix("\t");
    stage.window.wait_for("asking");
}

#[test]
fn an_agent_that_asks_for_a_grant_has_one_row_and_its_namesakes_take_one_grant() {
    let stage = Stage::shell("bash");
    stage.window.prefix("b");
    let asks = format!(
        "new-tab -d -- sh -c '{KEYWARD} --as claude request write && touch $KEYWARD_TERMINAL; exec cat'"
    );
    for _ in 0..2 {
        stage.window.command(&asks);
    }
    stage.window.wait_for("2 need you");
    assert_eq!(
        sidebar_of(&stage.window.rows()).len(),
        7,
        "{}",
        stage.window.screen()
    );
    stage.window.prefix("a");
    stage.window.wait_for("claude@*");
    stage.window.send("*w");
    until("both have it", || {
        ["2", "3"].iter().all(|id| stage.sandbox.path(id).exists())
    });
}

#[test]
fn the_preview_is_the_pane_as_it_is_around_its_cursor() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "screen",
        format!("\x1b[31ma[0] = x[i]\x1b[m{}\x1b[H", "\n~".repeat(20)),
    );
    sandbox.run(&[
        "new",
        "-d",
        "-w",
        "far",
        "--",
        "sh",
        "-c",
        "cat screen; exec cat",
    ]);
    let window = sandbox.window(&["new", "-w", "w"]);
    window.prefix("s");
    window.wait_for(" far ");
    window.send("far");
    let (column, row) = window.wait_for("a[0] = x[i]");
    let red = [Color::Named(NamedColor::Red), Color::Indexed(1)];
    assert!(red.contains(&window.cell(column, row).fg));
}
