//! The shell scripts: that nobody can notice them, which marks they send, and `shell-init`.

use std::process::Command;

use percent_encoding::percent_decode_str;

use keyward::program_folder::ProgramFolder;

use crate::harness::*;

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];
/// How every prompt here ends.
const PROMPT: &str = "@>";

/// A shell on a PTY with no keyward in between, so that its own bytes can be seen.
struct Session {
    window: Window,
    sandbox: Sandbox,
    /// The row of the prompt that the shell is waiting at.
    row: Option<usize>,
    /// How much of the output has been looked at for marks.
    seen: usize,
}

fn startup_file(shell: &str) -> &'static str {
    match shell {
        "bash" => ".bashrc",
        "zsh" => ".zshrc",
        _ => ".config/fish/config.fish",
    }
}

fn home(shell: &str, startup: &str) -> Sandbox {
    let usual = match shell {
        "fish" => {
            "set fish_greeting; set -g fish_autosuggestion_enabled 0
             function fish_prompt; echo -n '@> '; end"
        }
        _ => "PS1='@> '",
    };
    let sandbox = Sandbox::new();
    sandbox.write(startup_file(shell), format!("{usual}\n{startup}\n"));
    sandbox
}

fn script(shell: &str) -> String {
    let output = Sandbox::new().run(&["shell-init", shell]);
    assert!(output.status.success(), "{output:?}");
    text(&output.stdout)
}

impl Session {
    /// As without keyward.
    fn plain(shell: &str, startup: &str) -> Self {
        let sandbox = home(shell, startup);
        Self::open(sandbox.program(shell, &[]), sandbox)
    }

    /// As in a pane.
    fn marked(shell: &str, startup: &str) -> Self {
        let sandbox = home(shell, startup);
        let mut command = sandbox.program(shell, &[]);
        assert!(
            keyward::shell::add_marks(&mut command, &ProgramFolder::under(&sandbox.path("a $b")))
                .unwrap()
        );
        Self::open(command, sandbox)
    }

    fn open(command: Command, sandbox: Sandbox) -> Self {
        let mut session = Self {
            window: Window::open(command, 120, 200),
            sandbox,
            row: None,
            seen: 0,
        };
        session.wait_for_prompt();
        session
    }

    #[track_caller]
    fn wait_for_prompt(&mut self) {
        let last_row = |rows: &[String]| rows.iter().rposition(|row| !row.is_empty());
        let rows = self.window.wait_until(|rows| {
            let last = last_row(rows);
            last > self.row && last.is_some_and(|row| rows[row].ends_with(PROMPT))
        });
        self.row = last_row(&rows);
    }

    #[track_caller]
    fn enter(&mut self, line: &str) {
        self.window.send(&format!("{line}\r"));
        self.wait_for_prompt();
    }

    fn screen(&self) -> String {
        let home = self.sandbox.path("").display().to_string();
        let screen = self.window.screen();
        screen.trim_end().replace(home.trim_end_matches('/'), "~")
    }

    /// keyward's marks since the last call, up to the end of a prompt, without `;app=keyward`.
    #[track_caller]
    fn whole_marks(&mut self) -> Vec<String> {
        let (marks, seen) = eventually(|| {
            let raw = self.window.raw();
            let marks: Vec<String> = raw[self.seen..]
                .split("\x1b]133;")
                .filter_map(|rest| Some(rest.split_once(";app=keyward\x07")?.0.to_owned()))
                .collect();
            match marks.last() {
                Some(last) if last.starts_with('B') => Ok((marks, raw.len())),
                _ => Err(format!("{marks:?} in:\n{}", self.screen())),
            }
        });
        self.seen = seen;
        marks
    }

    /// The same in short, such as `C D;0 A B`. A bare `D` only ends the output early, so it is left out.
    #[track_caller]
    fn marks(&mut self) -> String {
        let aid = format!(";aid={}", self.window.pid());
        let mut marks = Vec::new();
        for mark in self.whole_marks() {
            let mark = mark.strip_suffix(&aid).expect("the shell's own pid");
            let mark = mark.split(";cmdline_url=").next().unwrap();
            if mark != "D" {
                marks.push(mark.to_owned());
            }
        }
        marks.join(" ")
    }

    #[track_caller]
    fn marks_of(&mut self, line: &str) -> String {
        self.enter(line);
        self.marks()
    }

    /// Asserts that commands are marked, each once, with their status.
    #[track_caller]
    fn check_marks(&mut self) {
        self.seen = 0;
        self.whole_marks();
        // A shell under errexit lives through the second.
        for (line, expected) in [("true", "C D;0 A B"), ("false && true", "C D;1 A B")] {
            assert_eq!(self.marks_of(line), expected, "{}", self.screen());
        }
    }
}

/// Types the lines into a shell with the scripts and one without, and compares their screens.
#[track_caller]
fn check_unnoticed(shell: &str, startup: &str, lines: &[&str]) {
    let mut plain = Session::plain(shell, startup);
    let mut marked = Session::marked(shell, startup);
    for line in lines {
        plain.enter(line);
        marked.enter(line);
    }
    assert_eq!(marked.screen(), plain.screen(), "{shell}: {startup}");
    marked.check_marks();
}

/// Lines that bash and zsh both take, even under errexit.
const LINES: [&str; 6] = [
    "echo one two",
    "echo $_",
    "test -f absent && echo x",
    "",
    "echo $?",
    "printf partial",
];

const BASH_HOOK: &str = r#"hook() { echo "hook $? ${PIPESTATUS[*]} ${later:+$_}"; later=1; }"#;
const BASH_PIPELINE: [&str; 3] = ["false | (exit 3) | true", "", "echo ${PIPESTATUS[*]}"];

#[test]
fn bash_options_and_traps_do_not_notice_the_hooks() {
    for startup in [
        "set -Eeuo pipefail; trap 'echo ERR' ERR",
        "set -Eeuo pipefail; trap 'echo ERR' ERR; PROMPT_COMMAND='echo hook $?'",
        "trap 'echo debug $BASH_COMMAND' DEBUG",
        "shopt -u promptvars; shopt -s extdebug nocasematch; set -o noclobber -o vi; IFS=:",
        "set -o posix",
    ] {
        check_unnoticed("bash", startup, &LINES);
    }
    check_unnoticed("bash", "set -a", &["true", "env | grep -c _keyward"]);
    check_unnoticed("bash", "", &["exec >log", "true", "cat log >&2"]);
}

#[test]
fn tracing_shows_only_the_persons_commands() {
    for (shell, startup, switch) in [
        ("bash", "", "set -x"),
        ("bash", "PROMPT_COMMAND='echo hook'", "set -x"),
        ("bash", "", "set -v"),
        ("bash", "", "set -T; trap 'echo return' RETURN"),
        ("zsh", "", "set -x"),
        ("zsh", "", "set -v"),
    ] {
        check_unnoticed(shell, startup, &[&[switch], &LINES[..]].concat());
    }
    check_unnoticed("bash", "", &["set -v", "true", "set +v"]);
    let trap = "trap 'echo $ZSH_DEBUG_CMD >>log' DEBUG";
    check_unnoticed("zsh", "", &[trap, "true", "", "cat log"]);
    check_unnoticed("fish", "", &["set fish_trace 1", "echo hi", "false", ""]);
}

#[test]
fn a_traced_command_gives_only_its_own_trace() {
    let mut stage = Stage::shell("bash");
    let id = stage.agent.start(json!({"shell": "bash"}));
    stage.agent.run(&id, "set -x").accepted();
    let result = stage.agent.run(&id, "echo hi").accepted();
    assert_eq!(result["output"], "+ echo hi\nhi");
}

#[test]
fn bash_hooks_and_prompts_see_the_commands_results() {
    for setting in [
        "PROMPT_COMMAND=hook",
        "PROMPT_COMMAND='hook;'",
        "PROMPT_COMMAND=(true hook)",
        "PS1='$? ${PIPESTATUS[*]} @> '",
    ] {
        let lines = [&LINES[..], &BASH_PIPELINE].concat();
        check_unnoticed("bash", &format!("{BASH_HOOK}; {setting}"), &lines);
    }
}

#[test]
fn a_debug_trap_does_not_take_a_hook_for_the_next_command() {
    // Timers work this way: the first command after the prompt starts the clock.
    let timer = r#"trap 'first=${first:-$BASH_COMMAND}' DEBUG
        show() { PS1="[${later:+$first}] @> "; later=1; unset first; }; PROMPT_COMMAND=show"#;
    check_unnoticed("bash", timer, &["true", "false", ". ~/.bashrc", "true"]);
}

#[test]
fn a_startup_file_that_is_read_again_leaves_the_marks() {
    for (shell, startup) in [
        ("bash", "PROMPT_COMMAND=('echo a $?' 'echo b $?')"),
        ("bash", "PROMPT_COMMAND='echo a $?'"),
        ("bash", "PROMPT_COMMAND=\"echo a;${PROMPT_COMMAND-}\""),
        ("bash", "PROMPT_COMMAND=\"${PROMPT_COMMAND:-:}; echo a\""),
        ("bash", "PROMPT_COMMAND+=('PS1=\"theme @> \"')"),
        ("bash", "unset PROMPT_COMMAND PS0"),
        (
            "zsh",
            "theme() { PS1='%? @> ' }; precmd_functions=(theme); preexec_functions=()",
        ),
        ("fish", ""),
    ] {
        let again = format!("source ~/{}", startup_file(shell));
        check_unnoticed(shell, startup, &["false", &again, "false", &again]);
        let mut session = Session::marked(shell, startup);
        session.marks();
        assert_eq!(session.marks_of(&again), "C D;0 A B", "{startup}");
    }
}

#[test]
fn bash_hooks_that_a_command_removes_come_back() {
    let mut session = Session::marked("bash", "");
    session.enter("PROMPT_COMMAND=(true)");
    session.check_marks();
}

#[test]
fn read_only_hooks_are_left_alone() {
    let mut session = Session::marked("bash", "readonly PROMPT_COMMAND='echo audit'");
    session.enter("true");
    assert_eq!(session.screen(), "audit\n@> true\naudit\n@>");
}

#[test]
fn a_themes_copy_of_the_hooks_sends_no_status() {
    let theme =
        "copy=${PROMPT_COMMAND[*]}; theme() { true; eval \"$copy\"; }; PROMPT_COMMAND=theme";
    let startup = format!("PROMPT_COMMAND=true\n{}\n{theme}", script("bash"));
    Session::marked("bash", &startup).check_marks();
}

#[test]
fn bash_without_ps0_marks_commands_from_a_trap() {
    let (script, version) = (script("bash"), "BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]");
    assert!(script.contains(version));
    let old = script.replace(version, "302");
    for startup in [
        "",
        "shopt -u promptvars",
        "trap 'echo debug $BASH_COMMAND' DEBUG",
        &format!("{BASH_HOOK}; PROMPT_COMMAND=hook"),
    ] {
        let mut plain = Session::plain("bash", startup);
        let mut marked = Session::plain("bash", &format!("{startup}\n{{ {old} }} >/dev/null"));
        // The order of two traps' output from a pipeline is not fixed.
        let pipeline = &BASH_PIPELINE[..if startup.starts_with("trap") { 0 } else { 3 }];
        for line in [&["true"], &LINES[..], pipeline].concat() {
            plain.enter(line);
            marked.enter(line);
        }
        assert_eq!(marked.screen(), plain.screen());
        marked.marks();
        assert_eq!(marked.marks_of("true"), "C D;0 A B");
        assert_eq!(marked.marks_of("true; true"), "C D;0 A B");
        assert_eq!(marked.marks_of(""), "D;0 A B");
    }
}

#[test]
fn zsh_options_traps_and_prompts_do_not_notice_the_hooks() {
    for startup in [
        "PS1='@> %'",
        "PS1='100%% @> %'",
        "unsetopt prompt_percent; PS1='100% @> '",
        "setopt err_exit no_unset pipe_fail; trap 'echo ERR' ZERR",
        "setopt ksh_arrays sh_word_split glob_subst all_export warn_create_global no_prompt_sp",
        "emulate sh",
        "PROMPT_EOL_MARK='<end>'; RPS1=; precmd() { echo hook $? $pipestatus }",
    ] {
        check_unnoticed("zsh", startup, &LINES);
    }
    let exported = "export PS1 PROMPT_EOL_MARK=";
    check_unnoticed("zsh", exported, &["env | grep -c app=", "echo $PS1 end"]);
    check_unnoticed("zsh", "", &["exec >log", "true", "cat log >&2"]);
}

#[test]
fn fish_prompts_can_be_copied_and_wrapped() {
    let venv = "python3 -m venv --without-pip --prompt v v; source v/bin/activate.fish";
    check_unnoticed("fish", "", &[venv, "false", "deactivate", "true"]);

    let lines = "function fish_prompt; echo $status $pipestatus; echo; echo '@> '; end";
    check_unnoticed("fish", lines, &["false | true", "false", "printf partial"]);

    // This one copies the prompt while keyward's wrapper is in place.
    let wraps = "function later
            function wrap --on-event fish_prompt
                functions -e wrap; functions -c fish_prompt old
                function fish_prompt; echo -n '(w) '; old; end
            end
        end";
    check_unnoticed("fish", wraps, &["later", "true", "false"]);

    let shown = "functions fish_prompt | string match -v '#*'";
    check_unnoticed("fish", "", &[shown]);
}

#[test]
fn empty_rejected_and_continued_lines_are_marked() {
    for (shell, empty, rejected) in [
        ("bash", "D;0 A B", "D;2 A B"),
        ("zsh", "D;0 A B", "D;1 A B"),
    ] {
        let mut session = Session::marked(shell, "");
        session.marks();
        assert_eq!(session.marks_of(""), empty);
        assert_eq!(session.marks_of("echo )"), rejected);
        assert!(session.marks_of("echo \"a!zzz\"").ends_with("A B"));
        session.window.send("echo 'a\r");
        session
            .window
            .wait_until(|rows| rows[session.row.unwrap() + 1].ends_with('>'));
        assert_eq!(session.marks_of("b'"), "C D;0 A B");
    }
    let mut fish = Session::marked("fish", "");
    fish.marks();
    assert_eq!(fish.marks_of(""), "A B");
    fish.window.send("echo )\r");
    assert!(fish.marks().starts_with("A B"));
}

#[test]
fn the_command_line_is_sent_encoded_up_to_its_limit() {
    let odd = "true 'é;%41 \"$x\" \\a\n]133;A'";
    let sized = |bytes: usize| format!("true é{}", "x".repeat(bytes - "true é".len()));
    for shell in ["zsh", "fish"] {
        let mut session = Session::marked(shell, "");
        session.marks();
        for (line, is_sent) in [(odd, true), (&sized(4096), true), (&sized(4097), false)] {
            session.window.paste(line);
            session.enter("");
            let marks = session.whole_marks();
            let start = marks.iter().find(|mark| mark.starts_with('C')).unwrap();
            let sent = start
                .split(';')
                .find_map(|part| part.strip_prefix("cmdline_url="))
                .map(|encoded| percent_decode_str(encoded).decode_utf8().unwrap());
            assert_eq!(sent.as_deref(), is_sent.then_some(line), "{shell}");
        }
    }
}

#[test]
fn a_folders_name_stays_text() {
    let name = "odd \x07\x1b]133;A\x07\u{9c}é%41\\e$(touch ran)`touch ran`\n;#?";
    for shell in SHELLS {
        // fish itself puts the folder in the title.
        let untitled = if shell == "fish" {
            "function fish_title; end"
        } else {
            ""
        };
        let mut session = Session::marked(shell, untitled);
        session.sandbox.write(&format!("{name}/file"), "");
        session.marks();
        assert_eq!(session.marks_of("cd odd*"), "C D;0 A B");
        let raw = session.window.raw();
        let url = raw.rsplit("\x1b]7;file://").next().unwrap();
        let path = &url[url.find('/').unwrap()..url.find('\x07').unwrap()];
        assert!(path.bytes().all(|byte| byte.is_ascii_graphic()), "{path}");
        let folder = session.sandbox.path(name);
        assert_eq!(
            percent_decode_str(path).decode_utf8().unwrap(),
            folder.to_str().unwrap(),
            "{shell}"
        );
        assert!(!folder.join("ran").exists());
    }
}

#[test]
fn shell_init_marks_a_shell_once_however_often_it_is_loaded() {
    for shell in SHELLS {
        let script = script(shell);
        Session::plain(shell, &script).check_marks();
        Session::plain(shell, &script.repeat(2)).check_marks();
        let mut session = Session::marked(shell, &script);
        session.check_marks();
        session.enter(&format!("source ~/{}", startup_file(shell)));
        session.check_marks();
    }
}

#[test]
fn the_hinted_line_marks_nested_and_replaced_shells() {
    for shell in SHELLS {
        let hint = keyward::shell::init_hint(shell);
        assert!(hint.contains(startup_file(shell)), "{hint}");
        let line = hint.split('`').nth(1).unwrap();
        let mut session = Session::marked(shell, &line.replace("keyward", KEYWARD));
        session.enter(&format!("exec {shell}"));
        session.check_marks();

        // With no variables but these, as after ssh or `sudo -i`.
        session.enter(&format!(
            "env -i HOME=$HOME TERM=$TERM \"PATH=$PATH\" {shell}"
        ));
        session.whole_marks();
        session.enter("sh -c 'echo $PPID >pid; exit 7'");
        let pid = session.sandbox.read("pid");
        let marks = session.whole_marks();
        let aid = format!(";aid={}", pid.trim());
        assert!(marks.contains(&format!("D;7{aid}")), "{marks:?}");
        assert!(marks.iter().all(|mark| mark.ends_with(&aid)), "{marks:?}");
    }
}

#[test]
fn shell_init_does_nothing_in_a_script_or_on_a_dumb_terminal() {
    for shell in SHELLS {
        let sandbox = home(shell, &format!("{}\necho read on", script(shell)));
        let list = match shell {
            "bash" => "declare -F",
            "zsh" => "functions +",
            _ => "functions -an",
        };
        let line = format!("source ~/{}; {list}", startup_file(shell));
        let output = sandbox.program(shell, &["-c", &line]).output().unwrap();
        let printed = text(&output.stdout);
        assert!(
            printed.contains("read on") && !printed.contains("keyward") && output.stderr.is_empty(),
            "{output:?}"
        );

        let mut command = sandbox.program(shell, &[]);
        command.env("TERM", "dumb");
        let mut session = Session::open(command, sandbox);
        session.enter("true");
        session.window.wait_for("read on");
        assert!(!session.window.raw().contains("133;"), "{shell}");
    }
}

#[test]
fn a_login_bash_is_marked_and_otherwise_the_same() {
    // Debian's /etc/profile sets PATH, so that shows whether it was read.
    let report = "{ echo $read $- $0 $PATH $HISTFILE $MAILCHECK; shopt; set -o; history; \
        env | grep -v -e ^KEYWARD_TERMINAL -e ^OSC7577 -e ^_= | sort; } >out; echo reported";
    for (option, files) in [
        ("-l", &[".bash_profile", ".bash_login", ".profile"][..]),
        ("--login", &[".bash_login", ".profile"]),
        ("-il", &[".profile"]),
        ("-i", &[".profile"]),
    ] {
        let sandbox = Sandbox::new();
        for file in [files, &[".bashrc"]].concat() {
            sandbox.write(
                file,
                format!("read+={file}; PROMPT_COMMAND=true; PS1='@> '"),
            );
        }
        sandbox.write(".bash_history", "echo earlier\n");
        sandbox.write("report", report);
        let mut stage = Stage::shell_in(sandbox, "zsh");
        let marked = stage.agent.start(json!({"command": ["bash", option]}));
        let plain = stage
            .agent
            .start(json!({"command": ["env", "bash", option]}));
        let reports = [&marked, &plain].map(|id| {
            stage.agent.read_when(id, |read| read["text"] == PROMPT);
            stage.agent.run(id, ". report").accepted();
            stage.agent.read_when(id, |read| {
                read["text"].as_str().unwrap().contains("reported")
            });
            stage.sandbox.read("out")
        });
        assert_eq!(reports[0], reports[1], "{option}");
        let read = if option == "-i" { ".bashrc" } else { files[0] };
        assert!(reports[0].starts_with(&format!("{read} ")), "{reports:?}");
        let result = stage.agent.run(&marked, "shopt -q login_shell").accepted();
        assert_eq!(result["exitCode"], i32::from(option == "-i"));
    }
}

#[test]
fn a_login_bash_gets_back_the_variables_that_started_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".profile", "echo $ENV $HISTFILE $PROMPT_COMMAND; PS1='@> '");
    let mut command = sandbox.program("bash", &["-l"]);
    command.envs([("ENV", "e"), ("HISTFILE", "h"), ("PROMPT_COMMAND", "true")]);
    assert!(
        keyward::shell::add_marks(&mut command, &ProgramFolder::under(&sandbox.path("a $b")))
            .unwrap()
    );
    let mut session = Session::open(command, sandbox);
    assert!(session.screen().ends_with("e h true\n@>"));
    session.check_marks();
}

#[test]
fn doctor_says_which_line_to_add() {
    let sandbox = Sandbox::new();
    for (shell, expected) in [
        (
            "zsh",
            "Add `eval \"$(keyward shell-init zsh)\"` to ~/.zshrc.",
        ),
        ("bash -l", "prompt marks: bash sends them"),
        (
            "dash",
            "none for `dash`, so agents get no exit codes. Add what `keyward shell-init",
        ),
    ] {
        sandbox.config(&format!("shell = '{shell}'"));
        let output = sandbox.run(&["doctor"]);
        assert!(
            output.status.success() && text(&output.stdout).contains(expected),
            "{output:?}"
        );
    }
}
