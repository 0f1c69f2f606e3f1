//! The files that keyward has other programs run lie where agents' sandboxes cannot write.

use std::fs;

use crate::harness::*;

const PROGRAMS: &str = ".local/state/keyward/programs";

#[test]
fn nothing_under_the_runtime_folder_is_run_or_sourced() {
    for shell in ["bash", "zsh", "fish"] {
        let sandbox = Sandbox::new();
        sandbox.config("tmux_shim = true");
        let mut stage = Stage::shell_in(sandbox, shell);
        let line = "sh -c 'command -v tmux; echo $PATH; tmux display -p in:#S'";
        let result = stage.agent.run("1", line).accepted();
        assert_eq!(result["exitCode"], 0, "{result}");
        let output = result["output"].as_str().unwrap();
        let [programs, runtime] = [PROGRAMS, "run"].map(|name| stage.sandbox.path(name));
        assert!(output.starts_with(programs.to_str().unwrap()), "{output}");
        assert!(output.ends_with("in:w") && !output.contains(runtime.to_str().unwrap()));
        // The shell has its marks and its tmux, and there is nothing here that it could have run.
        let others = ["run", "!", "-type", "d", "!", "-type", "s"];
        let found = stage.sandbox.program("find", &others).output().unwrap();
        assert!(
            found.status.success() && found.stdout.is_empty(),
            "{found:?}"
        );
    }
}

#[test]
fn each_installed_keyward_has_its_own_link_until_it_is_deleted() {
    let sandbox = Sandbox::new();
    let link_of = |name: &str| {
        let program = sandbox.path(name);
        assert!(
            sandbox
                .program("cp", &[KEYWARD, name])
                .status()
                .unwrap()
                .success()
        );
        let arguments = ["with-tmux", "sh", "-c", "command -v tmux"];
        let output = sandbox
            .program(program.to_str().unwrap(), &arguments)
            .output();
        text(&output.unwrap().stdout).trim().to_owned()
    };
    let [first, second] = ["first", "second"].map(link_of);
    assert_eq!(fs::read_link(&first).unwrap(), sandbox.path("first"));
    assert_eq!(link_of("second"), second);
    fs::remove_file(sandbox.path("first")).unwrap();
    link_of("third");
    assert_eq!(fs::read_link(&second).unwrap(), sandbox.path("second"));
    assert_eq!(fs::read_dir(sandbox.path(PROGRAMS)).unwrap().count(), 2);
}
