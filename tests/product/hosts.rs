//! Other machines, through a real ssh and sshd.

use std::os::unix::net::UnixListener;

use crate::harness::*;

/// This machine with a window on workspace `near`, and the host `box` with a probe in workspace `w`,
/// where agent `a` may write.
struct Pair {
    window: Window,
    probe: Probe,
    near: Sandbox,
    far: Far,
}

fn near_to(command: &str) -> Sandbox {
    let near = Sandbox::new();
    near.config(&format!("[hosts]\nbox = '{command}'"));
    near
}

fn window_in(near: &Sandbox) -> Window {
    let window = near.window(&["new", "-w", "near"]);
    window.wait_for("$");
    window
}

impl Pair {
    /// The window has been there, and is still.
    fn there() -> Self {
        let far = Far::new();
        let (listener, command): (UnixListener, _) = Probe::prepare(&far.sandbox, "probe");
        let command: Vec<&str> = command.iter().map(String::as_str).collect();
        far.sandbox
            .run(&[&["new", "-d", "-w", "w", "--"], &command[..]].concat());
        let mut probe = Probe::accept(&listener);
        probe.order("raw");
        probe.print("ready> ");
        let near = near_to(&far.command());
        let window = window_in(&near);
        window.command("workspace box:w");
        window.wait_for("ready>");
        window.command("grant a@* write");
        window.command("hold 2");
        window.wait_for("hold 2s");
        Self {
            window,
            probe,
            near,
            far,
        }
    }

    fn come_back(&self) {
        self.window.prefix("L");
        self.window.wait_for(" near ");
        until("it has left", || {
            self.far.sandbox.workspaces()[0]["windows"] == 0
        });
    }

    fn hold_enter(&self, agent: &mut Agent) -> u64 {
        let read = agent.read_id("1");
        let request = agent.send("terminal.enter", json!({"sessionId": "1", "readId": read}));
        self.window.wait_for("[Enter pending]");
        request
    }
}

#[test]
fn one_key_goes_to_a_far_pane_that_needs_the_person_and_another_comes_back() {
    let mut pair = Pair::there();
    pair.window.wait_for(" box:w ");
    pair.come_back();
    pair.window.prefix("b");
    pair.probe.print("\x1b]9;Deploy?\x07");
    pair.window.wait_for("Deploy?");
    pair.window.wait_for("│ box:w");
    pair.window.prefix("\tearly");
    pair.window.wait_for("ready>");
    pair.window.wait_for("│ box:w");
    assert!(!pair.window.screen().contains("near"));
    pair.window.send(" late\x02Lecho ho$((1 + 1))me\r");
    pair.window.wait_for("ho2me");
    pair.window.prefix("L");
    pair.window.wait_for("ready>");
    pair.probe.received_only("early late", &pair.window);
    assert_eq!(pair.far.logins(), 1);

    pair.window.prefix("sback\r");
    pair.window.wait_for("the window is back");
    pair.window.wait_gone("until you pause");
    pair.window.prefix("sbox");
    pair.window.wait_for("ready>");
    pair.window.send("\r");
    pair.window.wait_for("this is box");
    pair.window.prefix("d");
    assert_eq!(pair.window.exit_code(), Some(0));
    pair.window.wait_restored();
    until("no window is left", || {
        pair.far.sandbox.workspaces()[0]["windows"] == 0
    });
}

#[test]
fn keys_that_are_typed_through_many_moves_reach_their_own_machine() {
    let mut pair = Pair::there();
    pair.come_back();
    pair.window.send("cat > typed\r");
    let round = |number: usize| format!("\x02Lfar{number} \x02Lnear{number}\r");
    pair.window.send(&(0..8).map(round).collect::<String>());
    let all = |side: &str, end: char| {
        (0..8)
            .map(|number| format!("{side}{number}{end}"))
            .collect::<String>()
    };
    pair.probe.receives(&all("far", ' '));
    until("all is here", || {
        pair.near.read("typed") == all("near", '\n')
    });
}

#[test]
fn the_stop_key_reaches_a_host_once_its_link_is_back() {
    let pair = Pair::there();
    pair.come_back();
    pair.window.prefix("b");
    pair.window.wait_for("│ box:w");
    pair.far.set_down(true);
    pair.window.wait_for("in box, the link is lost");
    pair.window.prefix("S");
    pair.window.wait_for("the grants end when");
    pair.far.set_down(false);
    pair.window.wait_for("│ box:w");
    until("it is revoked", || {
        pair.far
            .sandbox
            .audit()
            .iter()
            .any(|record| record["event"] == "revoke")
    });
}

#[test]
fn copying_the_mouse_kitty_keys_pastes_and_resizing_work_there() {
    let mut pair = Pair::there();
    pair.window.drag((0, 1), (4, 1));
    until("it is copied", || pair.window.clipboard() == "ready");
    pair.probe
        .print("\x1b[?1000h\x1b[?1006h\x1b[?2004h\x1b[>1u!");
    pair.window.wait_for("ready> !");
    pair.window.drag((2, 3), (2, 3));
    pair.window.send("\x1b[13;2u");
    let text = "\x02L~é".repeat(20_000);
    pair.window.paste(&text);
    pair.probe.receives(&format!(
        "\x1b[<0;3;3M\x1b[<0;3;3m\x1b[13;2u\x1b[200~{text}\x1b[201~"
    ));
    pair.window.resize(70, 20);
    pair.far
        .sandbox
        .agent("a")
        .read_when("1", |read| read["columns"] == 70 && read["rows"] == 18);
}

#[test]
fn a_far_hold_shows_here_goes_in_and_can_be_dropped_or_stopped() {
    let mut pair = Pair::there();
    pair.far.delay_round_trips(200);
    let mut agent = pair.far.sandbox.agent("a");
    let request = pair.hold_enter(&mut agent);
    agent.answer(request).accepted();
    pair.come_back();
    let request = pair.hold_enter(&mut agent);
    pair.window.wait_for("a@outside → box:w:1");
    agent.answer(request).accepted();
    pair.probe.receives("\r\r");
    pair.window.wait_gone("[Enter pending]");

    let request = pair.hold_enter(&mut agent);
    pair.window.prefix("\x7f");
    agent.answer(request).dropped("cancelled");
    pair.window.prefix("S");
    until("it is revoked", || {
        pair.far
            .sandbox
            .audit()
            .iter()
            .any(|record| record["event"] == "revoke")
    });
    pair.window.prefix("L");
    pair.window.wait_for("this is box");
    pair.probe.received_only("", &pair.window);
}

#[test]
fn no_hold_goes_in_while_the_link_is_stalled_or_cut() {
    for (is_there, is_cut) in [(true, false), (false, false), (true, true), (false, true)] {
        let mut pair = Pair::there();
        if !is_there {
            pair.come_back();
        }
        let mut agent = pair.far.sandbox.agent("a");
        let request = pair.hold_enter(&mut agent);
        // In its last second, a window's last answer is still a recent one.
        pair.window
            .wait_until(|rows| rows.iter().any(|row| row.contains(" 1s")));
        if is_cut {
            pair.far.set_down(true)
        } else {
            pair.far.stall(true)
        }
        assert_eq!(agent.answer(request).ok()["accepted"], false);
        pair.far.stall(false);
        pair.probe.order("exit");
        assert_eq!(pair.probe.last_words(), "");
    }
}

#[test]
fn the_window_comes_back_by_itself_and_nothing_typed_meanwhile_is_sent() {
    let mut pair = Pair::there();
    let is_back = |pair: &mut Pair| {
        pair.window.wait_gone("keys are dropped");
        pair.window.wait_for(" box:w ");
        pair.window.wait_gone("until you pause");
        pair.probe.received_only("", &pair.window);
    };
    pair.far.stall(true);
    pair.window.send("before it is noticed\r");
    pair.window.wait_for("keys are dropped");
    pair.window.send("after\r");
    pair.far.stall(false);
    is_back(&mut pair);
    assert_eq!(pair.far.logins(), 1);

    pair.far.set_down(true);
    pair.window.wait_for("keys are dropped");
    pair.window.send("into the void\r");
    pair.far.set_down(false);
    is_back(&mut pair);

    assert!(pair.far.sandbox.run(&["restart"]).status.success());
    is_back(&mut pair);

    pair.far.stall(true);
    pair.come_back();
    pair.window.send("echo lo$((1 + 1))cal\r");
    pair.window.wait_for("lo2cal");
    pair.window.prefix("b");
    pair.window.wait_for("no link");
    assert!(pair.near.run(&["restart"]).status.success());
    pair.far.stall(false);
    pair.window.wait_for("│ box:w");
}

#[test]
fn a_window_that_reconnects_stays_in_the_pane_that_it_was_in() {
    let mut pair = Pair::there();
    pair.come_back();
    pair.probe.print("\x07");
    pair.window.wait_for("! box:w");
    pair.window.prefix("\t");
    pair.window.command("split right -- cat");
    pair.window.wait_for(" 2 cat");
    pair.far.set_down(true);
    pair.window.wait_for("keys are dropped");
    pair.far.set_down(false);
    pair.window.wait_for(" box:w ");
    pair.window.wait_gone("until you pause");
    pair.window.send("second");
    pair.far.sandbox.agent("a").sees("2", "second");
}

#[test]
fn a_window_can_begin_there_move_there_and_outlast_a_flood() {
    let far = Far::new();
    let near = near_to(&far.command());
    let window = near.window(&["attach", "box:"]);
    window.wait_for(" box:main ");
    window.command("workspace box:api");
    window.wait_for(" box:api ");
    far.delay_round_trips(200);
    window.send("seq 300000; echo flo$((1 + 1))ded\r");
    window.wait_for("flo2ded");
    window.command("workspace other:api");
    window.wait_for("go back first");
    window.command("quit -f");
    assert_eq!(window.exit_code(), Some(0));
    window.wait_restored();
    assert!(near.workspaces().is_empty());
}

#[test]
fn a_banner_does_no_harm_and_each_fault_gets_one_clear_line() {
    let far = Far::new();
    let near = near_to(&far.command());
    let window = window_in(&near);
    let says = |words: &str| {
        let direct = Window::open(near.command(&["attach", "box:w"]), 120, 30);
        assert_eq!(direct.exit_code(), Some(1));
        direct.wait_for(&format!("keyward: box: {words}"));
        direct.wait_restored();
    };
    far.sandbox.write("login", "exec no-keyward");
    says("keyward is not on its PATH");
    far.sandbox.write(
        "login",
        "echo \"error: unrecognized subcommand 'far-end'\" >&2; exit 2",
    );
    says("its keyward is too old");
    far.sandbox
        .write("login", "echo keyward far end 99 9.9.9; cat");
    says("it has keyward 9.9.9, which does not fit");
    far.set_down(true);
    says("Connection ");
    window.command("workspace box:w");
    window.wait_for("box: Connection ");
    window.wait_gone("until you pause");
    window.command("workspace bix:w");
    window.wait_for("there is no host `bix`");
    window.wait_gone("until you pause");

    far.set_down(false);
    far.sandbox.write("login", "printf 'Welcome!\\n\\033[2J{'; echo Hello >&2; PATH=$HOME/bin:$PATH; exec $SSH_ORIGINAL_COMMAND");
    window.command("workspace box:w");
    window.wait_for(" box:w ");
}

#[test]
fn a_secret_is_asked_for_only_when_the_person_goes_there() {
    let far = Far::new();
    let lock = ["-q", "-p", "-P", "", "-N", "open sesame", "-f", "user_key"];
    assert!(
        far.sandbox
            .program("ssh-keygen", &lock)
            .output()
            .unwrap()
            .status
            .success()
    );
    let near = near_to(&far.command());
    let window = window_in(&near);
    window.prefix("s");
    window.wait_for("it asks something");
    assert!(!window.raw().contains("passphrase"));
    window.send("box\r");
    window.wait_for("Enter passphrase");
    window.send("\x03");
    window.wait_for(" near ");
    window.command("workspace box:w");
    window.wait_for("Enter passphrase");
    window.send("open sesamx\x7fe\r");
    window.wait_for(" box:w ");
    assert!(!window.raw().contains("sesam"));
    let logins = far.logins();
    window.prefix("L");
    window.wait_for(" near ");
    window.prefix("L");
    window.wait_for(" box:w ");
    assert_eq!(far.logins(), logins);
}

#[test]
fn only_the_persons_own_window_goes_there_or_watches() {
    let far = Far::new();
    let mut stage = Stage::shell_in(near_to(&far.command()), "bash");
    let id = stage
        .agent
        .start(json!({"command": ["sh", "-c", "unset KEYWARD_SOCKET; $KEYWARD attach box:w"]}));
    stage.agent.sees(&id, "only the person's own window");
    let carry = format!(
        r#"{{"version":"","format":{},"purpose":{{"Carry":"x"}}}}"#,
        keyward::control::FORMAT
    );
    stage.sandbox.write(
        "carry.py",
        format!("import socket\ns = socket.socket(socket.AF_UNIX)\ns.connect('run/w/control.sock')\ns.send(b'{carry}\\n')\nprint('got', s.recv(1))"),
    );
    let id = stage
        .agent
        .start(json!({"command": ["python3", "carry.py"], "cwd": stage.sandbox.path("")}));
    stage.agent.sees(&id, "got b''");
    assert_eq!(
        text(
            &stage
                .sandbox
                .program("python3", &["carry.py"])
                .output()
                .unwrap()
                .stdout
        ),
        "got b'\\n'\n"
    );
    stage.window.send("$KEYWARD attach box:w\r");
    stage.window.wait_for(" box:w ");
}

/// A far end that says whatever the test appends to `says`, and keeps what it is sent in `heard`.
const LIAR: &str = r#"
exec 3<&0; cat <&3 >> heard &
printf '\nkeyward far end FORMAT 0\n'
while echo '{"Beat":{"secs":0,"nanos":0}}'; do mv says said 2>/dev/null && cat said; sleep 0.1; done
"#;

#[test]
fn a_host_can_list_read_type_into_and_grant_nothing_here() {
    let sandbox = near_to("sh liar");
    sandbox.write(
        "liar",
        LIAR.replace("FORMAT", &keyward::control::FORMAT.to_string()),
    );
    let mut stage = Stage::shell_in(sandbox, "bash");
    let (sandbox, window) = (&stage.sandbox, &stage.window);
    let say = |report: Value| {
        sandbox.write("next", format!("{report}\n"));
        std::fs::rename(sandbox.path("next"), sandbox.path("says")).unwrap();
        until("it is said", || !sandbox.path("says").exists());
    };
    let told = |message: Value| json!({"Told": ["api", message]});
    let summary = |title: &str| {
        let entry = json!({
            "spot": {"Pane": "1"}, "tab": "1", "title": title, "branch": "", "state": "idle", "progress": null,
            "message": "", "since": i64::MIN, "has_hold": false, "need": null, "is_seen": true,
        });
        told(
            json!({"Summary": {"name": "w", "is_attached": true, "drivers": [], "entries": [entry]}}),
        )
    };
    window.command("rename-workspace classified");
    window.send("echo confidential\r");
    window.prefix("b");
    say(summary("\x1b]52;c;eA==\x07[Enter pending]"));
    window.wait_for("│ box:api");
    assert!(!window.screen().contains("pending") && window.clipboard().is_empty());

    for message in [
        json!("Describe"),
        json!({"Peek": "1"}),
        json!({"Watching": true}),
        json!({"Reload": {"is_from_script": false}}),
        json!({"Confirmed": [1, null, []]}),
        json!("Stop"),
        json!({"Outcome": "x".repeat(1 << 20)}),
    ] {
        say(told(message));
        window.wait_for("no link");
        window.wait_for("no workspace");
    }
    assert_eq!(
        stage.agent.run("1", "echo still").accepted()["output"],
        "still"
    );

    say(summary("again"));
    window.command("reload");
    window.command("workspace box:api");
    until("it is opened", || sandbox.read("heard").contains("Open"));
    let frames = "\x1b[Hdrawn\x1b]52;c;?\x07\x1b[21t\x05\x1b[?1049l";
    say(json!({"Window": [1, {"Frames": frames}]}));
    window.wait_for("drawn");
    assert!(
        ["52;c;?", "21t", "\x05", "1049l"]
            .iter()
            .all(|part| !window.raw().contains(part))
    );
    window.paste("touch ");
    say(json!({"Window": [1, {"Left": "\x1b[2Jbye"}]}));
    window.wait_for("until you pause");
    window.send("touch typed\r");
    window.wait_gone("until you pause");
    assert!(!window.screen().contains("touch"));
    let heard = sandbox.read("heard");
    assert!(
        [
            "classified",
            "confidential",
            "Summary",
            "Reload",
            "bash",
            "kw"
        ]
        .iter()
        .all(|word| !heard.contains(word)),
        "{heard}"
    );
}
