//! Which variables a pane has of its launcher's, and of the latest window's.

use std::os::unix::net::UnixListener;

use crate::harness::*;

/// The environment of a pane that is opened in a new window with these variables.
fn pane_after_attach(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Vec<String> {
    let mut attach = sandbox.command(&["attach"]);
    attach.envs(variables.iter().copied());
    let window = Window::open(attach, 100, 30);
    window.wait_for("━");
    sandbox.write("env", "");
    window.command("new-tab -- sh -c 'env > env.new; mv env.new env'");
    until("it has written", || !sandbox.read("env").is_empty());
    sandbox.read("env").lines().map(str::to_owned).collect()
}

fn value<'a>(pane: &'a [String], name: &str) -> Option<&'a str> {
    let prefix: String = format!("{name}=");
    pane.iter().find_map(|line| line.strip_prefix(&prefix))
}

fn start(sandbox: &Sandbox, variables: &[(&str, &str)]) {
    let mut start = sandbox.command(&["new", "-d"]);
    start.envs(variables.iter().copied());
    assert!(start.output().unwrap().status.success());
}

#[test]
fn a_new_pane_has_the_new_windows_editor_and_sockets_or_none() {
    let sandbox = Sandbox::new();
    let path = |name: &str| sandbox.path(name).display().to_string();
    let (login, old, new) = (path(""), path("old.sock"), path("new.sock"));
    let _sockets = [&old, &new].map(|socket| UnixListener::bind(socket).unwrap());
    let names = [
        "VSCODE_IPC_HOOK_CLI",
        "VSCODE_GIT_IPC_HANDLE",
        "GIT_ASKPASS",
        "SOME_DESKTOPS_SOCKET",
    ];
    let window = |socket| {
        [
            &names.map(|name| (name, socket))[..],
            &[("XDG_RUNTIME_DIR", &*login)],
        ]
        .concat()
    };
    start(&sandbox, &window(&*old));
    let (in_editor, elsewhere) = (
        pane_after_attach(&sandbox, &window(&*new)),
        pane_after_attach(&sandbox, &[]),
    );
    for name in names {
        assert_eq!(value(&in_editor, name), Some(&*new), "{name}");
        assert_eq!(value(&elsewhere, name), None, "{name}");
    }
}

#[test]
fn no_pane_has_an_outer_tty_or_an_agents_session_but_settings_stay() {
    let sandbox = Sandbox::new();
    let outer = [
        ("GPG_TTY", "/dev/pts/77"),
        ("SOME_PROMPTS_TTY", "/dev/ttys007"),
        ("CLAUDE_CODE_CHILD_SESSION", "1"),
        ("KITTY_PUBLIC_KEY", "1:abc"),
        ("VSCODE_INJECTION", "1"),
    ];
    let settings = [
        ("CLAUDE_CODE_USE_BEDROCK", "1"),
        ("CODEX_HOME", "/opt/codex"),
        ("ESPPORT", "/dev/ttyUSB0"),
        ("PROJECT", "shop"),
    ];
    start(&sandbox, &[&outer[..], &settings].concat());
    let pane: Vec<String> =
        pane_after_attach(&sandbox, &[&outer[..], &[("PROJECT", "other")]].concat());
    for (name, _) in outer {
        assert_eq!(value(&pane, name), None, "{name}");
    }
    for (name, setting) in settings {
        assert_eq!(value(&pane, name), Some(setting), "{name}");
    }
}
