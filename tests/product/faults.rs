//! Surroundings that are wrong: each gives a clear error, and all that runs goes on.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::harness::*;

const NOBODY: u32 = 65534;

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[test]
fn bad_names_and_runtime_folders_are_refused() {
    let sandbox = Sandbox::new();
    for name in ["../x", "", ".", "a/b", "a b", &"n".repeat(49)] {
        assert!(
            Sandbox::failure(sandbox.command(&["new", "-d", "-w", name]))
                .contains("cannot name a workspace"),
            "{name}"
        );
    }
    ["real", "open"]
        .into_iter()
        .for_each(|name| fs::create_dir(sandbox.path(name)).unwrap());
    fs::set_permissions(sandbox.path("open"), fs::Permissions::from_mode(0o777)).unwrap();
    symlink(sandbox.path("real"), sandbox.path("link")).unwrap();
    let foreign = if is_root() {
        chown(sandbox.path("real"), Some(NOBODY), None)
            .map(|()| "real")
            .unwrap()
    } else {
        "/usr"
    };
    for (folder, fault) in [
        ("link/", "symbolic link"),
        ("open", "other users"),
        (foreign, "another user"),
        (&"d".repeat(100), "too long"),
    ] {
        let mut command = sandbox.command(&["new", "-d"]);
        command.env("KEYWARD_RUNTIME_DIR", sandbox.path(folder));
        assert!(Sandbox::failure(command).contains(fault), "{folder}");
    }
}

#[test]
fn of_many_racing_for_one_name_one_wins() {
    let sandbox = Sandbox::new();
    let start = |_| {
        sandbox
            .command(&["new", "-d", "-w", "w"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let outputs: Vec<_> = (0..8)
        .map(start)
        .collect::<Vec<_>>()
        .into_iter()
        .map(|child| child.wait_with_output().unwrap())
        .collect();
    assert_eq!(
        outputs
            .iter()
            .filter(|output| text(&output.stderr).contains("already exists"))
            .count(),
        7
    );
    assert_eq!(sandbox.workspaces().len(), 1);
}

#[test]
fn a_missing_shell_or_folder_is_reported_and_ends_nothing() {
    let mut stage = Stage::shell("bash");
    let mut command = stage.sandbox.command(&["new", "-d"]);
    command.env("SHELL", "/no/shell");
    assert!(Sandbox::failure(command).contains("cannot start `/no/shell`"));
    stage.window.command("split right -- no-such-program");
    stage.window.wait_for("cannot start `no-such-program`");
    let output = stage
        .agent
        .run(
            "1",
            "mkdir gone; cd gone; rmdir ../gone; $KEYWARD new -d -w x",
        )
        .accepted()["output"]
        .clone();
    assert!(
        output.as_str().unwrap().contains("no longer exists"),
        "{output}"
    );
    stage.window.prefix("%");
    stage.window.wait_for("2 bash  ~");
}

#[test]
fn out_of_descriptors_each_caller_is_told_and_the_workspace_recovers() {
    let sandbox = Sandbox::new();
    let window = Window::open(
        sandbox.program("bash", &["-c", "ulimit -n 40; exec $KEYWARD new -w w cat"]),
        100,
        30,
    );
    window.wait_for(" help");
    (0..20).for_each(|_| window.command("new-tab -d -- cat"));
    window.wait_for("Too many open files");
    let mut agents: Vec<Agent> = Vec::new();
    let refusal = loop {
        let mut agent = Agent::connect(&sandbox.path("run/w/agent.sock"));
        agent.send("hello", json!({"name": "a"}));
        let answer = agent.receive().unwrap();
        if answer["error"].is_object() {
            break answer;
        }
        agents.push(agent);
    };
    assert_eq!(refusal["error"]["data"]["code"], "LIMIT_EXCEEDED");
    drop(agents);
    window.send("\x02n\x02xy\x02n\x02xy\x021alive\r");
    window.wait_for("alive");
    until("it serves again", || {
        text(&sandbox.run(&["list"]).stderr).contains("PERMISSION_DENIED")
    });
}

#[test]
fn a_socket_that_is_forbidden_is_named_and_left_alone() {
    let stage = Stage::shell("bash");
    let socket = stage.sandbox.path("run/w/agent.sock");
    fs::set_permissions(stage.sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o000)).unwrap();
    stage
        .sandbox
        .program("cp", &[KEYWARD, "keyward"])
        .status()
        .unwrap();
    let mut command = stage
        .sandbox
        .program(stage.sandbox.path("keyward").to_str().unwrap(), &["list"]);
    command.env("KEYWARD_SOCKET", &socket).uid(if is_root() {
        NOBODY
    } else {
        rustix::process::getuid().as_raw()
    });
    let message = Sandbox::failure(command);
    assert!(
        message.contains("sandbox")
            && message.contains(socket.to_str().unwrap())
            && socket.exists(),
        "{message}"
    );
}

#[test]
fn with_no_usable_state_folder_the_workspace_still_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(".local/state", "a file");
    let window = sandbox.window(&[]);
    window.wait_for("audit log cannot be written");
    window.wait_for("this shell has no prompt marks");
    let refusal = Sandbox::failure(sandbox.command(&["with-tmux", "true"]));
    assert!(refusal.contains("tmux cannot be written") && refusal.contains("XDG_STATE_HOME"));
    window.send("echo al''ive\r");
    window.wait_for("alive");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "would take all of the Mac's PTYs")]
fn out_of_ptys_the_person_is_told_and_the_workspace_goes_on() {
    let sandbox = Sandbox::like_macos(Difference::FewPtys);
    let window = sandbox.window(&["new", "-w", "w", "cat"]);
    window.wait_for(" help");
    window.send("\x02c\x02c");
    window.wait_for("has a PTY and descriptors");
    window.send("\x021alive\r");
    window.wait_for("alive");
}
