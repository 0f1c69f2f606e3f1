//! No way out gives an agent a secret from a terminal that it does not own.

use crate::harness::*;

/// Made up, and joined here so that no scanner takes it for real.
fn token() -> String {
    format!("ghp_{}", "Zx81kQm4Tt7bLw02NcVy5RhJ9pAs3DfG6uEi")
}

#[track_caller]
fn assert_masked(seen: &str) {
    let token = token();
    let has_part = (4..token.len() - 6).any(|at| seen.contains(&token[at..at + 6]));
    assert!(!has_part && !seen.contains("hunter2"), "{seen}");
}

fn with_secrets() -> Stage {
    let sandbox = Sandbox::new();
    let wrapped = format!("{}{}", "- ".repeat(40), token());
    sandbox.write(
        "secrets",
        format!("{wrapped}\n{}={}\n", "DB_PASSWORD", "hunter2"),
    );
    Stage::shell_in(sandbox, "bash")
}

#[test]
fn reads_outputs_titles_and_patterns_see_only_the_mask() {
    let mut stage = with_secrets();
    let before = stage.agent.read_id("1");
    let line = r#"cat secrets; printf '\e]2;%s\a' "$(tail -1 secrets)""#;
    let result = stage.agent.run("1", line).accepted();
    assert!(
        result["output"]
            .as_str()
            .unwrap()
            .ends_with("- [masked]\nDB_PASSWORD=[masked]")
    );
    assert_eq!(result["read"]["masked"], 2);
    assert_masked(&format!("{result}{:?}", stage.agent.sessions()));
    for max_bytes in (1..80).step_by(4) {
        for mut params in [json!({}), json!({"lines": 3}), json!({"since": before})] {
            (params["sessionId"], params["maxBytes"]) = (json!("1"), json!(max_bytes));
            assert_masked(&stage.agent.call("terminal.read", params).ok().to_string());
        }
    }
    let guess = json!({"sessionId": "1", "pattern": "=hunt", "timeoutMs": 200});
    assert_eq!(
        stage.agent.call("terminal.wait", guess).ok()["ended"],
        "timeout"
    );
}

#[test]
fn a_secret_whose_start_has_scrolled_off_the_screen_is_masked() {
    let mut stage = with_secrets();
    stage.agent.run("1", "head -1 secrets; seq 26").accepted();
    let read = stage.agent.read("1");
    assert!(
        read["text"].as_str().unwrap().starts_with("[masked]\n1\n"),
        "{read}"
    );
    let make = "ssh-keygen -q -t rsa -b 4096 -N '' -f id; head -45 id";
    stage.agent.run("1", make).accepted();
    assert_eq!(stage.agent.read("1")["text"], "[masked]\n$");
}

#[test]
fn events_leave_out_secrets_concealed_text_and_clipboards() {
    let mut stage = with_secrets();
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    let in_pieces = "head -1 secrets | fold -w7 | while read -r x; do printf %s \"$x\"; done";
    stage.sandbox.write(
        "script",
        format!(
            "{in_pieces}; echo; grep --color=always 02N secrets; tail -1 secrets\n\
            printf '\\e[8mhidden\\e[m\\e]52;c;Y2xpcA==\\a'; echo fini''shed"
        ),
    );
    stage.agent.run("1", "bash script").accepted();
    let seen = events_until(&mut follower, "finished");
    assert_masked(&seen);
    assert!(
        seen.contains("[masked]") && !seen.contains("hidden") && !seen.contains("Y2xp"),
        "{seen:?}"
    );
    assert!(!seen.contains(['\x1b', '\r']), "{seen:?}");
}

/// The output that `follower` is sent, up to and with `end`.
fn events_until(follower: &mut Agent, end: &str) -> String {
    let mut seen = String::new();
    while !seen.contains(end) {
        seen += follower.notification()["params"]["data"]
            .as_str()
            .unwrap_or_default();
    }
    seen
}

#[test]
fn events_leave_out_what_a_pager_shows() {
    let stage = with_secrets();
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    stage.window.send("less secrets\r");
    assert_masked(&events_until(&mut follower, "DB_PASSWORD=[masked]"));
}

#[test]
fn events_give_an_unfinished_line_at_rest_and_before_its_command_or_terminal_ends() {
    let stage = with_secrets();
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    stage.window.command("split down");
    until("there are two", || follower.sessions().len() == 2);
    stage
        .window
        .send("printf 'go o''n? '; read; printf do''ne\r");
    events_until(&mut follower, "go on?");
    let mut output_before = |keys: &str, method: &str| {
        stage.window.send(keys);
        let events = std::iter::repeat_with(|| follower.notification());
        let before = events.take_while(|event| event["method"] != method);
        before
            .filter_map(|event| event["params"]["data"].as_str().map(str::to_owned))
            .collect::<String>()
    };
    assert!(output_before("yes\r", "terminal.command").starts_with(" yes\ndone"));
    assert!(output_before("exec printf la''st\r", "terminal.exit").ends_with("\nlast"));
}

#[test]
fn events_are_unmasked_while_the_person_says_so() {
    let stage = with_secrets();
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    stage.window.command("unmask");
    stage.window.wait_for("unmasked");
    stage.window.send("cat secrets\r");
    events_until(&mut follower, "\nDB_PASSWORD=hunter2\n");
}

#[test]
fn events_leave_out_a_secret_typed_in_fish() {
    let stage = Stage::shell_in(Sandbox::new(), "fish");
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    let mut typed = String::new();
    for key in "export API_TOKEN=".chars() {
        typed.push(key);
        stage.window.send(&key.to_string());
        stage.window.wait_for(typed.trim_end());
    }
    for key in "жщюжщю".chars() {
        typed.push(key);
        stage.window.send(&key.to_string());
        stage.window.wait_for(&typed);
    }
    stage.window.send("\recho fini''shed\r");
    let seen = events_until(&mut follower, "finished");
    assert!(
        seen.contains("[masked]") && !seen.contains(['ж', 'щ', 'ю']),
        "{seen:?}"
    );
}

/// Runs `command` on a file with long secrets, and looks at it by every way out.
fn assert_wrapped_secrets_are_masked(command: &str) {
    let mut stage = with_secrets();
    let long = token()[4..].repeat(4);
    let late = format!("{} {}", "w".repeat(28), token());
    let lines = format!(
        "OPENAI_API_KEY={long}\n{late}\n{} {late}\nthe last line\n",
        "w".repeat(36)
    );
    stage.sandbox.write("wrapped", lines);
    let mut follower = stage.sandbox.agent("a");
    follower.call("terminal.subscribe", json!({})).ok();
    stage.window.send(&format!("{command}\r"));
    assert_masked(&events_until(&mut follower, "the last line"));
    stage.window.wait_for(&long[..12]);
    for mut params in [
        json!({}),
        json!({"lines": 50}),
        json!({"styled": true}),
        json!({"lines": 50, "grep": "."}),
    ] {
        params["sessionId"] = json!("1");
        let read = stage.agent.call("terminal.read", params).ok().to_string();
        assert!(
            read.contains("the last line") && read.contains("[masked]"),
            "{command}: {read}"
        );
        assert_masked(&read);
    }
    let guess = json!({"sessionId": "1", "pattern": "Zx81|6uEi", "timeoutMs": 100});
    assert_eq!(
        stage.agent.call("terminal.wait", guess).ok()["ended"],
        "timeout"
    );
}

#[test]
fn a_secret_that_vim_wraps_is_masked_to_its_end() {
    for settings in [
        "",
        "| set showbreak=>\\  breakindent",
        "| set linebreak",
        "| vsplit",
        "| set hlsearch | /Tt7b",
    ] {
        assert_wrapped_secrets_are_masked(&format!(
            "vim -u NONE -i NONE -Nn -c 'set number {settings}' wrapped"
        ));
    }
}

#[test]
fn a_secret_that_a_pager_wraps_is_masked_to_its_end() {
    assert_wrapped_secrets_are_masked("less -N wrapped");
    assert_wrapped_secrets_are_masked("fold -w40 wrapped | xargs -d '\\n' printf '| %-40s |\\n'");
}

#[test]
fn a_secret_in_either_of_two_tmux_panes_is_masked_to_its_end() {
    // tmux ends as its terminal does, since no client is then attached.
    let tmux = "tmux -u -S socket -f /dev/null new cat \\; set -g exit-unattached on \\; split -h";
    for side in ["", "-b"] {
        assert_wrapped_secrets_are_masked(&format!("{tmux} {side} 'cat wrapped -'"));
    }
}

#[test]
fn an_owner_sees_its_own_and_only_typing_unmasks_for_others() {
    let mut stage = with_secrets();
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "cat secrets -"]}));
    assert_eq!(stage.agent.sees(&id, "hunter2")["masked"], 0);
    stage.agent.run("1", "cat secrets").accepted();
    stage.window.prefix(":");
    stage.window.paste("unmask");
    stage.window.send("\r");
    stage.window.wait_for("must be typed");
    assert_eq!(stage.agent.read("1")["masked"], 2);
    stage.window.command("unmask");
    stage.window.wait_for("unmasked");
    stage.agent.sees("1", "hunter2");
    stage.window.command("unmask");
    stage.agent.read_when("1", |read| read["masked"] == 2);
}
