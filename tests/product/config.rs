//! The config file, at the start and on `reload`.

use alacritty_terminal::vte::ansi::{Color, NamedColor};

use crate::harness::*;

#[test]
fn each_option_takes_effect_in_a_file_saved_on_windows() {
    let sandbox = Sandbox::new();
    sandbox.config(
        "\u{feff}prefix = \"Ctrl-A\"\r\nshell = \"sh -c 'seq 500; cat'\"\r\nhistory_lines = 10\r\nmouse = false\r\n\
         [agents]\r\ndefault = \"read\"\r\nhold_seconds = 7\r\n[colors]\r\naccent = \"Magenta\"\r\n[keys]\r\n\"|\" = \"split right\"\r\n",
    );
    let window = sandbox.window(&["new", "-w", "w"]);
    window.wait_for("500");
    window.wait_for("hold 7s");
    assert_eq!(window.cell(1, 0).fg, Color::Named(NamedColor::Magenta));
    assert!(!window.raw().contains("?1000h"));
    assert_eq!(
        text(&sandbox.run(&["read", "1", "--lines", "999"]).stdout)
            .lines()
            .count(),
        37
    );
    sandbox
        .agent("a")
        .write("1", "x")
        .fails("PERMISSION_DENIED");
    window.send("\x01|");
    window.wait_for("│");
}

#[test]
fn a_mistake_stops_a_start_and_never_a_running_workspace() {
    let stage = Stage::shell("bash");
    stage.sandbox.config("prefix = \"ctrl-a\"\nmuose = true\n");
    let expected = "line 2: there is no option `muose`; did you mean `mouse`?";
    assert!(Sandbox::failure(stage.sandbox.command(&["new", "-d"])).contains(expected));
    stage.window.command("reload");
    stage.window.wait_for(expected);
    stage.sandbox.config("prefix = \"ctrl-a\"\n");
    stage.window.command("reload");
    stage.window.wait_for("config reloaded");
    stage.window.send("\x01c");
    stage.window.wait_for("2:bash");
}

#[test]
fn no_configured_key_grants_or_shortens_the_hold() {
    let sandbox = Sandbox::new();
    for command in ["grant a@* write", "hold 1", "send-now", "hand-back"] {
        sandbox.config(&format!("[keys]\nc = \"{command}\"\n"));
        assert!(Sandbox::failure(sandbox.command(&["new", "-d"])).contains("must be typed"));
    }
}

#[test]
fn no_color_takes_colour_from_the_chrome_alone() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["new", "sh", "-c", "printf '\\033[31mred'; cat"]);
    command.env("NO_COLOR", "1");
    let window = Window::open(command, 80, 24);
    window.wait_for("red");
    let plain = Color::Named(NamedColor::Foreground);
    assert!((0..80).all(|column| window.cell(column, 0).fg == plain && window.cell(column, 23).fg == plain));
    assert_eq!(window.cell(0, 1).fg, Color::Named(NamedColor::Red));
}
