//! Runs the real binary in a folder of its own, with a window on a real PTY.

mod agent;
mod far;
mod like_macos;
mod probe;
mod ssh;
mod window;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use agent::{Agent, Answer};
pub use far::Far;
pub use like_macos::Difference;
pub use probe::Probe;
pub use serde_json::{Value, json};
pub use ssh::ssh_command;
pub use window::Window;

pub const KEYWARD: &str = env!("CARGO_BIN_EXE_keyward");
pub const IS_LINUX: bool = cfg!(target_os = "linux");
pub const LANG: &str = if IS_LINUX { "C.UTF-8" } else { "en_US.UTF-8" };
/// The `input` of a job that has asked for a line. Only Linux can see that it waits.
pub const ASKS_FOR_LINE: &str = if IS_LINUX { "line" } else { "keys" };
/// Runs the command that follows as an orphan in a session of its own.
pub const FORK_AWAY: &str =
    "perl -MPOSIX -e '$parent = $$; exit if fork; setsid; 1 while getppid == $parent; exec @ARGV'";
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Waits for `check` to give something. On a timeout it fails with what `check` last said.
#[track_caller]
pub fn eventually<T>(mut check: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match check() {
            Ok(found) => return found,
            Err(state) if began.elapsed() > PATIENCE => panic!("timed out: {state}"),
            Err(_) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()).ok_or_else(|| what.to_owned()));
}

/// Checks the fields that `expected` has.
#[track_caller]
pub fn assert_has(value: &Value, expected: Value) {
    for (name, field) in expected.as_object().unwrap() {
        assert_eq!(&value[name], field, "`{name}` of {value}");
    }
}

pub fn kill(pid: i64, signal: rustix::process::Signal) {
    let _ =
        rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal);
}

/// What `ps` says of a process, which is nothing once it has been reaped.
pub fn process_field(pid: i64, field: &str) -> String {
    let arguments = ["-o", &format!("{field}="), "-p", &pid.to_string()];
    let output = Command::new("ps").args(arguments).output().unwrap();
    text(&output.stdout).trim().to_owned()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Dropping it resumes the server.
pub struct StoppedServer(i64);

impl Drop for StoppedServer {
    fn drop(&mut self) {
        kill(self.0, rustix::process::Signal::CONT);
    }
}

/// A home, runtime, config and state folder. Dropping it ends its workspaces.
pub struct Sandbox {
    folder: tempfile::TempDir,
    preload: Option<PathBuf>,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self {
            folder: tempfile::Builder::new()
                .prefix("kw")
                // Sockets need short paths. On macOS this is a link, which a kernel's answers resolve.
                .tempdir_in(fs::canonicalize("/tmp").unwrap())
                .unwrap(),
            preload: None,
        };
        sandbox.write(".bashrc", "PS1='$ '\n");
        sandbox.write(".zshrc", "PS1='$ '\n");
        sandbox.write(
            ".config/fish/config.fish",
            "set fish_greeting\nfunction fish_prompt; echo -n '$ '; end\n",
        );
        // Without this folder, fish starts a long job to fill it.
        sandbox.write(".local/share/fish/generated_completions/none", "");
        sandbox.write(".cache/fish/generated_completions/none", "");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        text(&fs::read(self.path(name)).unwrap_or_default())
    }

    pub fn config(&self, contents: &str) {
        self.write(".config/keyward/config.toml", contents);
    }

    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env_clear()
            .stdin(Stdio::null());
        command.envs([
            ("TERM", "xterm-256color"),
            ("COLORTERM", "truecolor"),
            ("SHELL", "bash"),
            ("LANG", LANG),
            // From 3.13 on, Python has another.
            ("PYTHON_BASIC_REPL", "1"),
        ]);
        if !IS_LINUX {
            // Otherwise each copy would go to the Mac's own clipboard.
            command.env("SSH_CONNECTION", "test");
        }
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path())
            .env("KEYWARD", KEYWARD);
        command
            .env("KEYWARD_RUNTIME_DIR", self.path("run"))
            .env("TMUX_TMPDIR", self.folder.path());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(KEYWARD, arguments);
        if let Some(library) = &self.preload {
            command.env("LD_PRELOAD", library);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Runs a command that must fail, and gives its message.
    #[track_caller]
    pub fn failure(mut command: Command) -> String {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        text(&output.stderr)
    }

    pub fn workspaces(&self) -> Vec<Value> {
        let listed: Value =
            serde_json::from_slice(&self.run(&["ls", "--json"]).stdout).unwrap_or_default();
        listed["workspaces"].as_array().cloned().unwrap_or_default()
    }

    pub fn server_pid(&self) -> i64 {
        self.workspaces()[0]["pid"].as_i64().unwrap()
    }

    pub fn stop_server(&self) -> StoppedServer {
        let pid = self.server_pid();
        kill(pid, rustix::process::Signal::STOP);
        until("it stops", || process_field(pid, "state").starts_with('T'));
        StoppedServer(pid)
    }

    pub fn server_kilobytes(&self) -> u64 {
        process_field(self.server_pid(), "rss").parse().unwrap()
    }

    pub fn window(&self, arguments: &[&str]) -> Window {
        let window = Window::open(self.command(arguments), 100, 30);
        window.wait_for("━");
        window
    }

    pub fn agent(&self, name: &str) -> Agent {
        let mut agent = Agent::connect(&self.path("run/w/agent.sock"));
        agent.call("hello", json!({"name": name})).ok();
        agent
    }

    pub fn audit(&self) -> Vec<Value> {
        self.read(".local/state/keyward/audit.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for workspace in self.workspaces() {
            self.run(&["kill", workspace["name"].as_str().unwrap()]);
        }
        let log = self.read(".local/state/keyward/server.log");
        assert!(
            std::thread::panicking() || !log.contains("panicked"),
            "{log}"
        );
    }
}

/// A workspace `w` with a window, and an agent `a` that may write and execute.
pub struct Stage {
    pub agent: Agent,
    pub window: Window,
    pub sandbox: Sandbox,
}

impl Stage {
    /// With a shell at its prompt, and a hold of one second.
    pub fn shell(shell: &str) -> Self {
        Self::shell_in(Sandbox::new(), shell)
    }

    pub fn shell_in(sandbox: Sandbox, shell: &str) -> Self {
        let mut stage = Self::running(sandbox, &[shell], 1);
        assert_eq!(
            stage
                .agent
                .call("terminal.wait", json!({"sessionId": "1"}))
                .ok()["ended"],
            "prompt"
        );
        stage
    }

    /// With a program that reports each byte it gets, in the state that `setup` gives (see `Probe::order`).
    pub fn probe(setup: &str, hold_seconds: u32) -> (Self, Probe) {
        let sandbox = Sandbox::new();
        let (listener, command) = Probe::prepare(&sandbox, "probe");
        let stage = Self::running(
            sandbox,
            &command.iter().map(String::as_str).collect::<Vec<_>>(),
            hold_seconds,
        );
        let mut probe = Probe::accept(&listener);
        probe.order(setup);
        probe.print("ready> ");
        stage.window.wait_for("ready>");
        (stage, probe)
    }

    pub fn running(sandbox: Sandbox, command: &[&str], hold_seconds: u32) -> Self {
        let window = sandbox.window(&[&["new", "-w", "w", "--"], command].concat());
        for command in ["grant a@* write", "grant a@* execute"] {
            window.command(command);
        }
        window.command(&format!("hold {hold_seconds}"));
        window.wait_for("now held");
        Self {
            agent: sandbox.agent("a"),
            window,
            sandbox,
        }
    }

    /// Asks for Enter in terminal 1 on a fresh read, and waits until the hold shows.
    pub fn hold_enter(&mut self) -> u64 {
        let read = self.agent.read_id("1");
        let request = self
            .agent
            .send("terminal.enter", json!({"sessionId": "1", "readId": read}));
        self.window.wait_for("[Enter pending]");
        request
    }

    pub fn set_hold(&self, seconds: u32) {
        self.window.command(&format!("hold {seconds}"));
        self.window.wait_for(&format!("hold {seconds}s"));
    }

    /// Asks to run a line in terminal 1, with holds that never end by themselves.
    pub fn begin_run(&mut self, line: &str) -> u64 {
        self.set_hold(60);
        let read = self.agent.read_id("1");
        self.agent.send(
            "terminal.run",
            json!({"sessionId": "1", "data": line, "readId": read}),
        )
    }

    /// Sends such a hold, once it has shown for long enough.
    #[track_caller]
    pub fn send_hold(&self, marker: &str) {
        self.window.wait_for(marker);
        self.window
            .wait_until(|rows| (10..59).any(|left| rows.join("").contains(&format!(" {left}s"))));
        self.window.prefix("\r");
        self.window.wait_gone(marker);
    }

    /// A second hold would leave it unanswered.
    #[track_caller]
    pub fn runs_in_one_hold(&mut self, line: &str) -> Value {
        let request = self.begin_run(line);
        self.send_hold("[Enter pending]");
        self.agent.answer(request).accepted()
    }

    /// The data of each logged input of this kind.
    pub fn logged(&self, kind: &str) -> Vec<String> {
        let records = self.sandbox.audit().into_iter();
        let inputs = records.filter(|record| record["event"] == "input" && record["kind"] == kind);
        inputs
            .map(|record| record["data"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Types a command as the person would, and waits until terminal 1 is in this input state.
    pub fn person_runs(&mut self, command: &str, input: &str) -> Value {
        self.window.send(&format!("{command}\r"));
        self.agent.read_when("1", |read| {
            read["input"] == input
                && read["draft"].is_null()
                && read["text"].as_str().unwrap().contains(command)
        })
    }
}
