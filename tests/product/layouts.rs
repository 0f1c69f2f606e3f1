//! Layout files, and `keyward save`.

use crate::harness::*;

const LAYOUT: &str = r#"[[tabs]]
name = "code"
split = "right"
panes = [
  { command = ["sleep", "1000"], size = 60, name = "editor" },
  { split = "down", panes = [{ cwd = "api", private = true }, { cwd = "api" }] },
]

[[tabs]]
name = "logs"
"#;

fn start(sandbox: &Sandbox, layout: &str) -> String {
    sandbox.write("shop/api/file", "");
    sandbox.write("shop/layout.toml", layout);
    let output = sandbox.run(&["new", "-d", "-w", "w", "--layout", "shop/layout.toml"]);
    assert!(output.status.success(), "{output:?}");
    text(&output.stderr)
}

#[track_caller]
fn saved_with(sandbox: &Sandbox, part: &str) -> String {
    eventually(|| {
        let layout: String = text(&sandbox.run(&["save"]).stdout);
        if layout.contains(part) {
            Ok(layout)
        } else {
            Err(layout)
        }
    })
}

#[test]
fn a_layout_gives_tabs_sizes_folders_names_and_privacy() {
    let sandbox = Sandbox::new();
    start(&sandbox, LAYOUT);
    assert_has(
        &sandbox.workspaces()[0],
        json!({"tabs": 2, "terminals": 4, "saved": false}),
    );
    let window = sandbox.window(&["attach", "w"]);
    for part in ["1:code", "2:logs", "editor", "private", "~/shop/api"] {
        window.wait_for(part);
    }
    assert_eq!(
        window.rows()[1].chars().position(|c| "│┃".contains(c)),
        Some(59)
    );
    sandbox
        .agent("a")
        .run("3", "true")
        .fails("PERMISSION_DENIED");
}

#[test]
fn what_save_prints_builds_the_same_workspace_however_its_lines_end() {
    let sandbox = Sandbox::new();
    start(&sandbox, LAYOUT);
    let first: String = saved_with(&sandbox, "\"sleep\", \"1000\"");
    for layout in [
        first.clone(),
        format!("\u{feff}{}", LAYOUT.replace('\n', "\r\n")),
    ] {
        sandbox.run(&["kill", "w"]);
        start(&sandbox, &layout);
        saved_with(&sandbox, &first);
    }
}

#[test]
fn a_bad_layout_names_its_line_and_starts_nothing() {
    let nested = |depth: usize| {
        format!(
            "panes = {}[{{}}]{}",
            "[{ panes = ".repeat(depth),
            " }]".repeat(depth)
        )
    };
    let sandbox = Sandbox::new();
    for (line, expected) in [
        ("comand = [\"top\"]".to_owned(), "`command`"),
        ("command = \"top\"".to_owned(), "must list a program"),
        ("command = [\"a\\u0000\"]".to_owned(), "NUL"),
        ("split = \"right\"".to_owned(), "needs `panes`"),
        ("panes = []".to_owned(), "at least one pane"),
        ("panes = [{ size = nan }]".to_owned(), "percentage"),
        ("panes = [{ size = 100 }, {}]".to_owned(), "100%"),
        ("private = \"yes\"".to_owned(), "true or false"),
        (
            "grant = \"a@* execute\"".to_owned(),
            "unknown field `grant`",
        ),
        ("keys = \"ls\\r\"".to_owned(), "unknown field `keys`"),
        ("Command = [\"top\"]".to_owned(), "`command`"),
        ("run = \"a\\u001bb\"".to_owned(), "no control"),
        ("run = [\"ls\"]".to_owned(), "expected a string"),
        ("env = { PORT = 80 }".to_owned(), "text in quotes"),
        ("env = { \"A=B\" = \"c\" }".to_owned(), "no `=`"),
        ("name = code".to_owned(), "code"),
        (nested(30), "deep"),
        (nested(50_000), ""),
        (format!("panes = [{}]", "{},".repeat(300)), "256 panes"),
    ] {
        let layout = format!("[[tabs]]\ncommand = [\"touch\", \"ran\"]\n[[tabs]]\n{line}\n");
        sandbox.write("bad.toml", layout);
        let message = Sandbox::failure(sandbox.command(&["new", "-d", "--layout", "bad.toml"]));
        assert!(
            message.contains("line 4") && message.contains(expected),
            "{message}"
        );
    }
    let endless = Sandbox::failure(sandbox.command(&["new", "-d", "--layout", "/dev/zero"]));
    assert!(endless.contains("1 MiB"), "{endless}");
    assert!(sandbox.workspaces().is_empty() && !sandbox.path("ran").exists());
}

#[test]
fn a_missing_folder_or_program_costs_only_its_pane() {
    let sandbox = Sandbox::new();
    let panes = r#"{ cwd = "gone", command = ["touch", "ran"] }, { command = ["no-such-program"] }, { command = ["sleep", "1000"] }"#;
    let notices: String = start(&sandbox, &format!("[[tabs]]\npanes = [{panes}]"));
    assert!(
        notices.contains("terminal 1 is a shell: there is no folder"),
        "{notices}"
    );
    assert!(
        notices.contains("terminal 2 is a shell: cannot start"),
        "{notices}"
    );
    saved_with(&sandbox, "sleep");
    assert_eq!(sandbox.workspaces()[0]["terminals"], 3);
    assert!(!sandbox.path("shop/ran").exists());
}

#[test]
fn save_reveals_nothing_private_and_masks_secrets() {
    let sandbox = Sandbox::new();
    start(
        &sandbox,
        r#"[[tabs]]
name = "hidden-tab"
panes = [{ private = true, name = "hidden-name", cwd = "api", command = ["sh", "-c", "read x", "hidden-word"] }]
[[tabs]]
command = ["sh", "-c", "read x", "API_KEY=f9Xq27LmZp41", "postgres://me:hunter2x@db/x", "shown"]
"#,
    );
    let layout: String = saved_with(&sandbox, "shown");
    for secret in ["hidden", "/api", "f9Xq27", "hunter2x"] {
        assert!(!layout.contains(secret), "{layout}");
    }
    assert!(
        layout.contains("{ private = true }") && layout.contains("API_KEY=[masked]"),
        "{layout}"
    );
}

#[test]
fn a_layout_does_not_touch_a_workspace_that_runs() {
    let (stage, mut probe) = Stage::probe("raw", 1);
    stage.sandbox.write("layout.toml", LAYOUT);
    let again = stage
        .sandbox
        .command(&["new", "-d", "-w", "w", "--layout", "layout.toml"]);
    assert!(Sandbox::failure(again).contains("WORKSPACE_EXISTS"));
    let other = stage
        .sandbox
        .run(&["new", "-d", "-w", "x", "--layout", "layout.toml"]);
    assert!(other.status.success());
    assert_eq!(stage.sandbox.workspaces()[0]["terminals"], 1);
    probe.received_only("", &stage.window);
}

#[test]
fn a_named_layout_gives_its_name_variables_and_lines_and_their_shells_stay() {
    for shell in ["bash", "zsh", "fish"] {
        let sandbox = Sandbox::new();
        sandbox.config(&format!("shell = '{shell}'"));
        sandbox.write("shop", "not a layout");
        sandbox.write("api/file", "");
        sandbox.write(
            ".config/keyward/layouts/shop.toml",
            r#"name = "store"
            env = { A = "top", B = "top", C = "top" }
            [[tabs]]
            env = { B = "tab", C = "tab" }
            panes = [{ cwd = "api", env = { C = "pané" }, run = "echo \"$A $B $C é\" > said" }]
            "#,
        );
        let window = sandbox.window(&["new", "--layout", "shop"]);
        until("it has run", || {
            sandbox.read("api/said") == "top tab pané é\n"
        });
        assert_has(
            &sandbox.workspaces()[0],
            json!({"name": "store", "terminals": 1}),
        );
        window.send("echo still-$C\r");
        window.wait_for("still-pané");
        window.prefix("c");
        window.wait_gone("still-");
        window.send("echo later-$C\r");
        window.wait_for("later-top");
        let missing = Sandbox::failure(sandbox.command(&["new", "-d", "--layout", "api"]));
        assert!(missing.contains("layouts/api.toml"), "{missing}");
    }
}

#[test]
fn a_layouts_line_answers_no_question_of_a_startup_file() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".bashrc",
        "PS1='$ '; read -n1 -p 'Update? '; echo \"<$REPLY>\"",
    );
    start(&sandbox, "[[tabs]]\nrun = 'yes > /dev/null'");
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("Update?");
    window.send("n");
    window.wait_for("<n>");
    window.wait_for("no empty marked prompt for: yes");
}

#[test]
fn a_pane_whose_command_fails_stays_with_its_error() {
    let sandbox = Sandbox::new();
    start(
        &sandbox,
        "[[tabs]]\npanes = [{ command = ['sh', '-c', 'echo it broke; exit 3'] }, { command = ['true'] }]",
    );
    let window = sandbox.window(&["attach", "w"]);
    window.wait_for("it broke");
    window.wait_for("exited: 3");
    until("the other has closed", || {
        sandbox.workspaces()[0]["terminals"] == 1
    });
}
