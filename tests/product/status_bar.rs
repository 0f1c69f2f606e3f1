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
