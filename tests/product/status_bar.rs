//! What the status bar says, and its prompt.

use crate::harness::*;

#[test]
fn no_notice_or_mistake_pushes_out_the_workspaces_name_at_80_columns() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.command(&["new", "-w", "billing-service"]), 80, 24);
    window.wait_for("$");
    window.send(&"\x02c".repeat(5));
    for (command, words) in [
        (format!("message {}", "long ".repeat(30)), "long long"),
        ("split over".to_owned(), "[-- CMD…]"),
    ] {
        window.command(&command);
        let rows: Vec<String> =
            window.wait_until(|rows| rows[23].contains(words) && !rows[23].starts_with(':'));
        assert!(rows[23].starts_with(" billing-service "), "{}", rows[23]);
    }
}

#[test]
fn tab_completes_the_names_of_running_and_saved_workspaces() {
    let stage = Stage::shell("bash");
    for name in ["shop", "Café", "Cafè", "saved"] {
        assert!(
            stage
                .sandbox
                .run(&["new", "-d", "-w", name])
                .status
                .success()
        );
    }
    let described = || {
        let mut all = stage.sandbox.workspaces().into_iter();
        all.find(|workspace| workspace["name"] == "saved")
            .unwrap_or_default()
    };
    kill(
        described()["pid"].as_i64().unwrap(),
        rustix::process::Signal::TERM,
    );
    until("it is saved", || described()["saved"] == true);
    stage.window.prefix(":workspace C\t");
    stage.window.wait_for("Cafè  Café");
    stage.window.wait_for(":workspace Caf");
    stage.window.send("\x15workspace s\t");
    stage.window.wait_for("saved  shop");
    stage.window.send("h\t\r");
    stage
        .window
        .wait_until(|rows| rows[29].starts_with(" shop "));
}

#[test]
fn the_hint_for_a_hold_names_a_key_that_works_from_the_focused_pane() {
    let mut stage = Stage::shell("bash");
    stage.window.command("split right");
    stage.begin_run("date");
    stage.window.wait_for("^B g go");
    stage.window.prefix("g");
    stage.window.wait_for("^B ⏎ send");
}
