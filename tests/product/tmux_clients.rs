//! The calls of programs that drive tmux, and a real tmux inside a pane.

use crate::harness::*;
use crate::tmux_guarded::{grant, succeeds};

pub fn with_shim(shell: &str) -> Stage {
    let sandbox = Sandbox::new();
    sandbox.config("tmux_shim = true\n");
    Stage::shell_in(sandbox, shell)
}

/// Has the person run a script in the focused pane, and gives what it printed.
pub fn script_prints(stage: &Stage, script: &str) -> String {
    stage.sandbox.write("out", "");
    stage.sandbox.write(
        "script",
        format!("exec >out 2>&1; trap 'echo \"[$?]\"' EXIT; set -e\n{script}"),
    );
    stage.window.send("sh script\r");
    until("the script has ended", || {
        stage.sandbox.read("out").ends_with("]\n")
    });
    stage.sandbox.read("out")
}

#[test]
fn a_team_of_agents_gets_its_panes() {
    let stage = with_shim("bash");
    let script = r#"
        t() { tmux -S "${TMUX%%,*}" "$@"; }
        t -V
        window=$(t display-message -t "$TMUX_PANE" -p '#{session_name}:#{window_index}')
        first=$(t split-window -d -t "$TMUX_PANE" -h -l 70% -P -F '#{pane_id}' -- cat)
        second=$(t split-window -d -t "$first" -v -P -F '#{pane_id}' -- cat)
        for pane in $first $second; do
            t set-option -p -t $pane pane-border-style fg=red
            t select-pane -t $pane -T "mate $pane"
            t set-option -p -t $pane remain-on-exit failed
        done
        t set-option -w -t "$window" pane-border-status top
        t respawn-pane -k -t $first -- 'echo "I am $TMUX_PANE"; cat'
        t respawn-pane -k -t $second -- 'echo it went wrong; exit 7'
        t select-layout -t "$window" main-vertical
        t resize-pane -t "$TMUX_PANE" -x 30%
        t has-session -t w
        t list-panes -t "$window" -F '#{pane_id} #{pane_active} #{pane_width}/#{window_width}'
    "#;
    assert_eq!(
        script_prints(&stage, script),
        "tmux 3.6a\n%1 1 30/100\n%2 0 69/100\n%3 0 69/100\n[0]\n"
    );
    for shown in ["mate %2", "I am %2", "it went wrong", "exited: 7"] {
        stage.window.wait_for(shown);
    }
    grant(&stage, "tmux@1 read");
    let after = script_prints(
        &stage,
        "tmux capture-pane -p -t %3 | grep .; tmux kill-pane -t %3; tmux lsp -F '#D'",
    );
    assert_eq!(after, "it went wrong\n%1\n%2\n[0]\n");
}

#[test]
fn an_editor_moves_the_focus_with_no_grant() {
    let stage = with_shim("bash");
    succeeds(&stage.sandbox, &["split-window", "-dh", "cat"]);
    let script = r##"
        tmux if -F "#{pane_at_left}" "" "select-pane -t '$TMUX_PANE' -L"; tmux display -p -t : '#D'
        tmux resize-pane -Z; tmux display-message -p '#{window_zoomed_flag}'
        tmux if -F "#{pane_at_top}" "select-pane -t '$TMUX_PANE' -R -Z"; tmux display -p -t w '#D #{window_zoomed_flag}'
        tmux select-pane -t "$TMUX_PANE" -l; tmux display -p -t w '#D #{window_zoomed_flag}'
    "##;
    assert_eq!(script_prints(&stage, script), "%1\n1\n%2 1\n%1 0\n[0]\n");
}

#[test]
fn a_chosen_command_sees_what_its_condition_did() {
    let stage = with_shim("bash");
    let script = "tmux if 'tmux split-window -d cat' \"display -p '#{window_panes}'\"";
    assert_eq!(script_prints(&stage, script), "2\n[0]\n");
}

#[test]
fn a_popup_has_its_size_and_place_and_its_caller_waits_for_its_status() {
    let stage = with_shim("bash");
    stage.sandbox.write(
        "sub/choose",
        "stty size; basename $PWD; read answer; exit $answer",
    );
    stage
        .window
        .send("tmux display-popup -E -d sub -B -xR -y0 -w40% -h12 sh choose; echo status $?\r");
    assert_eq!(stage.window.wait_for("10 38"), (61, 1));
    stage.window.wait_for("┃sub");
    stage.window.send("5\r");
    stage.window.wait_for("status 5");
    stage
        .window
        .send("tmux popup 'echo still here'; echo then $?\r");
    stage.window.wait_for("[Enter closes this]");
    stage.window.send("\r");
    stage.window.wait_for("then 0");
}

#[test]
fn a_line_for_a_new_pane_waits_for_its_shell() {
    let stage = with_shim("bash");
    grant(&stage, "tmux@1 write");
    stage.sandbox.write(".bashrc", "sleep 0.5; PS1='$ '\n");
    let script = r#"
        pane=$(tmux -L default split-window -dh -P -F '#D')
        printf 'cd /\n' | tmux load-buffer -; tmux paste-buffer -d -t '{right-of}'
        tmux send-keys -t $pane 'echo "in $PWD"'; tmux send-keys -t $pane Enter
    "#;
    assert_eq!(script_prints(&stage, script), "[0]\n");
    stage.window.wait_for("in /");
    assert_eq!(stage.logged("enter"), ["cd /", "echo \"in $PWD\""]);
}

#[test]
fn a_message_and_a_copy_reach_the_person_as_text() {
    let stage = with_shim("bash");
    stage
        .window
        .send("tmux display '[Enter pending] ok'; printf yanked | tmux load-buffer -w -\r");
    stage.window.wait_for("pane 1: (…) ok");
    until("it is copied", || stage.window.clipboard() == "yanked");
}

#[test]
fn startup_files_that_reorder_the_path_do_not_hide_the_stand_in() {
    for (shell, file, line) in [
        ("bash", ".bashrc", "PATH=~/bin:$PATH"),
        ("zsh", ".zshrc", "PATH=~/bin:$PATH"),
        ("fish", ".config/fish/config.fish", "set -p PATH ~/bin"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.config("tmux_shim = true\n");
        sandbox.write(file, format!("{}{line}\n", sandbox.read(file)));
        std::fs::create_dir(sandbox.path("bin")).unwrap();
        std::os::unix::fs::symlink("/usr/bin/false", sandbox.path("bin/tmux")).unwrap();
        let stage = Stage::shell_in(sandbox, shell);
        stage.window.send("tmux display -p 'pane #D'\r");
        stage.window.wait_for("pane %1");
    }
}

#[test]
fn a_real_tmux_works_with_the_stand_in_off_and_says_what_to_do_with_it_on() {
    let off = Stage::shell("bash");
    off.window.send("tmux new-session -s real\r");
    off.window.wait_for("[real]");
    off.window.send("exit\r");
    off.window.wait_for("[exited]");

    let on = with_shim("bash");
    on.window.send("tmux\r");
    on.window.wait_for("stand-in for tmux");
    let real = text(
        &on.sandbox
            .program("sh", &["-c", "command -v tmux"])
            .output()
            .unwrap()
            .stdout,
    );
    let real = real.trim();
    on.window
        .wait_until(|rows| rows.concat().contains(&format!("env -u TMUX {real}")));
    on.window.send(&format!("{real}\r"));
    on.window
        .wait_until(|rows| rows.concat().contains("unset-TMUX-to-run-a-real-tmux"));
    on.window
        .send(&format!("env -u TMUX {real} new-session -s real bash\r"));
    on.window.wait_for("[real]");
    on.window.send("tmux display -p 'this is #S'\r");
    on.window.wait_for("this is real");
    on.window.send("exit\r");
    on.window.wait_for("[exited]");
}

#[test]
fn outside_a_pane_a_session_is_shown_once_it_is_built_and_a_window_can_switch() {
    let sandbox = Sandbox::new();
    succeeds(
        &sandbox,
        &["new", "-d", "-s", "other", "echo far away; cat"],
    );
    let call = [
        "tmux",
        "new",
        "-s",
        "s",
        "-e",
        "WORD=given",
        ";",
        "splitw",
        "-h",
        "echo $WORD; cat",
        ";",
        "selectp",
        "-L",
    ];
    let window = sandbox.window(&call);
    window.wait_for("given");
    window.send("tmux switch-client -t other\r");
    window.wait_for("far away");
}
