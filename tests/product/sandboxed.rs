//! The manual's bubblewrap command, which is what makes the guard a boundary.

use crate::harness::*;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "bubblewrap needs Linux")]
fn an_agent_in_the_sandbox_has_only_its_socket_and_execute_leaves_it() {
    let page = include_str!("../../docs/agents/connecting.md");
    let block = page
        .split("```")
        .find(|block| block.starts_with("sh\nbwrap"))
        .unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("shop/enter", &block["sh\n".len()..]);
    sandbox.write("outside", "of-the-sandbox");
    let stage = Stage::shell_in(sandbox, "bash");
    let (sandbox, window) = (&stage.sandbox, &stage.window);
    window.command("split down");
    window.send("cd shop; PATH=${KEYWARD%/*}:$PATH sh enter\r");
    let step = std::cell::Cell::new(0);
    let inside = |line: &str| {
        let number = step.replace(step.get() + 1);
        window.send(&format!(
            "{{ {line}; }} > out 2>&1; echo status $? >> out; mv out out{number}\r"
        ));
        let file = format!("shop/out{number}");
        until(line, || sandbox.path(&file).exists());
        sandbox.read(&file)
    };

    assert_eq!(
        inside("find /tmp /run ~ -exec test -S {} ';' -print | sort -u"),
        format!("{}\nstatus 0\n", sandbox.path("run/w/agent.sock").display())
    );
    let server = sandbox.server_pid();
    for line in [
        "keyward attach w",
        "keyward do new-tab",
        "keyward kill w",
        "keyward tmux send-keys -t %1 x",
        "cat ~/outside",
        "cat ~/.local/state/keyward/audit.jsonl",
        "ls /dev/pts/[0-9]*",
        "true < /dev/tty",
        &format!("grep keyward /proc/{server}/cmdline"),
    ] {
        let output = inside(line);
        assert!(
            !output.ends_with("status 0\n") && !output.contains("command not found"),
            "{line}: {output}"
        );
    }
    assert_has(
        &sandbox.workspaces()[0],
        json!({"pid": server, "terminals": 2, "windows": 1}),
    );

    assert!(inside("keyward --as a run 1 'echo $((6 * 7))'").contains("42\n"));
    assert!(
        sandbox
            .audit()
            .iter()
            .any(|record| record["agent"] == "a@2" && record["kind"] == "enter")
    );
    let escape = "keyward --as a start -- cat ~/outside && keyward --as a wait 3 --pattern sandbox";
    assert!(inside(escape).contains("of-the-sandbox"));
}
