//! Starts each contender on a 200×50 PTY, and drains the other end as a terminal would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use keyward::geometry::Size;
use keyward::sys::{Chunk, MAX_PACKET, Pty};
use memchr::memmem;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, waitpid};

use crate::children;
use crate::harness::{self, Agent, KEYWARD, Sandbox};

const IDLE_TIME: Duration = Duration::from_secs(16);
const GIVE_UP: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    Keyward,
    Tmux,
    Zellij,
    Rmux,
    /// The program straight on the PTY.
    Sink,
    Relay,
}

use Contender::{Keyward, Relay, Rmux, Sink, Tmux, Zellij};

impl Contender {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// keyward and the installed peers. `KEYWARD_BENCH_PEERS` narrows those.
    pub fn installed() -> Vec<Self> {
        let wanted = |peer: &Self| {
            std::env::var("KEYWARD_BENCH_PEERS")
                .ok()
                .is_none_or(|names| names.contains(&peer.name()))
        };
        let runs = |peer: &Self| Command::new(peer.name()).arg("-V").output().is_ok();
        [Keyward]
            .into_iter()
            .chain([Tmux, Zellij, Rmux].into_iter().filter(wanted).filter(runs))
            .collect()
    }
}

/// The first program has the focus. The others are beside it, or each in a tab.
pub struct Panes {
    pub programs: Vec<Vec<String>>,
    pub side_by_side: bool,
    pub history_lines: usize,
}

impl Panes {
    pub fn one(program: Vec<String>) -> Self {
        Self::in_tabs(vec![program])
    }

    pub fn in_tabs(programs: Vec<Vec<String>>) -> Self {
        Self {
            programs,
            side_by_side: false,
            history_lines: 10_000,
        }
    }

    pub fn side_by_side(programs: Vec<Vec<String>>) -> Self {
        Self {
            side_by_side: true,
            ..Self::in_tabs(programs)
        }
    }

    /// Writes every contender's files, with the same length of history in each.
    fn configure(&self, sandbox: &Sandbox) {
        let lines: usize = self.history_lines;
        sandbox.config(&format!(
            "history_lines = {lines}\n[agents]\ndefault = \"read\"\n"
        ));
        sandbox.write("mux.conf", format!("set -g history-limit {lines}\n"));
        let options =
            "show_startup_tips false\nshow_release_notes false\nsession_serialization false";
        sandbox.write(
            "config.kdl",
            format!("{options}\nscroll_buffer_size {lines}\n"),
        );
    }

    fn zellij_layout(&self) -> String {
        let mut inner = String::new();
        for program in &self.programs {
            let words: String = program[1..]
                .iter()
                .map(|word| format!("{word:?} "))
                .collect();
            let pane: String = format!("pane command={:?} {{ args {words}; }}\n", program[0]);
            inner += &if self.side_by_side {
                pane
            } else {
                format!("tab {{\n{pane}}}\n")
            };
        }
        if self.side_by_side {
            inner = format!("pane split_direction=\"vertical\" {{\n{inner}}}\n");
        }
        format!("layout {{\n{inner}}}\n")
    }
}

pub struct Session {
    contender: Contender,
    pub pty: Pty,
    pub sandbox: Sandbox,
    pub launched: Instant,
    /// How many frames keyward has drawn.
    pub frames: usize,
}

fn contenders_command(contender: Contender, sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = match contender {
        Keyward => sandbox.program(KEYWARD, &[]),
        Tmux | Rmux => sandbox.program(&contender.name(), &["-S", "socket", "-f", "mux.conf"]),
        Zellij => sandbox.program("zellij", &["--config", "config.kdl"]),
        Sink | Relay => sandbox.program("/bin/true", &[]),
    };
    command
        .args(arguments)
        .env("TMPDIR", sandbox.path(""))
        .env("ZELLIJ_SOCKET_DIR", sandbox.path("z"));
    command
}

fn read_timings(path: &Path) -> Vec<f64> {
    let text: String = fs::read_to_string(path).unwrap_or_default();
    text.lines().filter_map(|line| line.parse().ok()).collect()
}

impl Session {
    pub fn start(contender: Contender, sandbox: Sandbox, panes: &Panes) -> Self {
        panes.configure(&sandbox);
        let programs: &[Vec<String>] = &panes.programs;
        let program = |words: &[String]| {
            sandbox.program(
                &words[0],
                &words[1..].iter().map(String::as_str).collect::<Vec<_>>(),
            )
        };
        let mut command = match contender {
            Keyward => contenders_command(contender, &sandbox, &["new", "-w", "w", "--"]),
            Tmux | Rmux => contenders_command(contender, &sandbox, &["new-session"]),
            Zellij => contenders_command(
                contender,
                &sandbox,
                &["--layout-string", &panes.zellij_layout()],
            ),
            Sink => program(&programs[0]),
            Relay => program(&children::command(&["relay"])),
        };
        if !matches!(contender, Zellij | Sink) {
            command.args(&programs[0]);
        }
        let launched = Instant::now();
        let mut session = Self {
            contender,
            pty: Pty::spawn(command, Size::new(200, 50)).unwrap(),
            sandbox,
            launched,
            frames: 0,
        };
        if programs.len() > 1 {
            session.drain(Duration::from_millis(300));
        }
        for program in &programs[1..] {
            match (contender, panes.side_by_side) {
                (Keyward, true) => {
                    session.command(&format!("split right -d -- {}", shell_words::join(program)))
                }
                (Keyward, false) => {
                    session.command(&format!("new-tab -d -- {}", shell_words::join(program)))
                }
                (Tmux | Rmux, true) => {
                    _ = session
                        .client(&["split-window", "-d", "-h"])
                        .args(program)
                        .status()
                }
                (Tmux | Rmux, false) => {
                    _ = session.client(&["new-window", "-d"]).args(program).status()
                }
                _ => {}
            }
            session.drain(Duration::from_millis(5));
        }
        session
    }

    /// keyward with a hold of one second, and agents `a0` to `a9` that may do anything.
    pub fn for_agents(sandbox: Sandbox, panes: &Panes) -> (Self, Agent) {
        let mut session = Self::start(Keyward, sandbox, panes);
        session.drain(Duration::from_millis(200));
        for number in 0..10 {
            session.command(&format!("grant a{number}@* write"));
            session.command(&format!("grant a{number}@* execute"));
        }
        session.command("hold 1");
        session.drain(Duration::from_millis(200));
        let agent = session.sandbox.agent("a0");
        (session, agent)
    }

    pub fn command(&self, line: &str) {
        self.pty.write(format!("\x02:{line}\r").as_bytes());
    }

    pub fn client(&self, arguments: &[&str]) -> Command {
        let mut command = contenders_command(self.contender, &self.sandbox, arguments);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// Reads and answers queries until `done`, which sees each chunk and, now and then, an empty one.
    pub fn drain_until(&mut self, mut done: impl FnMut(&[u8]) -> bool) {
        let (mut buffer, began) = ([0; MAX_PACKET], Instant::now());
        loop {
            let bytes = match self.pty.read(&mut buffer) {
                Chunk::Output(bytes) => bytes,
                _ if poll(
                    &mut [PollFd::new(&self.pty, PollFlags::IN)],
                    Some(&Timespec {
                        tv_sec: 0,
                        tv_nsec: 5_000_000,
                    }),
                ) == Ok(0) =>
                {
                    &[]
                }
                _ => continue,
            };
            if children::ends_with_query(bytes, self.contender == Sink) {
                self.pty.write(children::CURSOR_REPORT);
            }
            if self.contender != Sink {
                memmem::find_iter(bytes, b"\x1b[c")
                    .for_each(|_| _ = self.pty.write(b"\x1b[?62;22c"));
                self.frames += memmem::find_iter(bytes, b"\x1b[?2026l").count();
            }
            if done(bytes) {
                return;
            }
            assert!(
                !bytes.is_empty() || began.elapsed() < GIVE_UP,
                "{:?} is stuck",
                self.contender
            );
        }
    }

    pub fn drain(&mut self, duration: Duration) {
        let began = Instant::now();
        self.drain_until(|_| began.elapsed() >= duration);
    }

    pub fn wait_for(&mut self, text: &str) {
        self.drain_until(|bytes| memmem::find(bytes, text.as_bytes()).is_some());
    }

    /// Keeps the window drained while `work` runs.
    pub fn during<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let worker = scope.spawn(work);
            self.drain_until(|_| worker.is_finished());
            worker.join().unwrap()
        })
    }

    /// The seconds that the children have reported so far, oldest first.
    pub fn timings(&self) -> Vec<f64> {
        read_timings(&self.sandbox.path("result"))
    }

    /// Waits for `count` timings, and gives the longest.
    pub fn emitted(&mut self, count: usize) -> f64 {
        let path: PathBuf = self.sandbox.path("result");
        let mut last_look = Instant::now();
        self.drain_until(|_| {
            if last_look.elapsed() < Duration::from_millis(50) {
                return false;
            }
            last_look = Instant::now();
            read_timings(&path).len() >= count
        });
        crate::quantile(&self.timings(), 1.0)
    }

    /// The processes that this session started, found by the home folder that only they have.
    fn processes(&self) -> Vec<i64> {
        let home = format!(
            "HOME={}\0",
            self.sandbox
                .path("")
                .display()
                .to_string()
                .trim_end_matches('/')
        );
        let pids = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|pid| {
            memmem::find(
                &fs::read(format!("/proc/{pid}/environ")).unwrap_or_default(),
                home.as_bytes(),
            )
            .is_some()
        })
        .collect()
    }

    /// Sums something over the multiplexer's own processes, servers and clients alike.
    fn total(&self, measure: impl Fn(i64) -> Option<f64>) -> f64 {
        let is_own = |pid: &i64| {
            fs::read_to_string(format!("/proc/{pid}/comm"))
                .is_ok_and(|name| name.contains(&self.contender.name()))
        };
        self.processes()
            .into_iter()
            .filter(is_own)
            .filter_map(measure)
            .sum()
    }

    pub fn megabytes(&self) -> f64 {
        self.total(|pid| {
            let rollup = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
            Some(
                rollup
                    .split("Pss:")
                    .nth(1)?
                    .split_whitespace()
                    .next()?
                    .parse::<f64>()
                    .ok()?
                    / 1024.0,
            )
        })
    }

    /// Milliseconds of CPU in a second in which nothing happens.
    pub fn idle_cpu(&mut self) -> f64 {
        // A thread that ends takes its time out of the sum, and spare ones end after ten seconds.
        self.drain(Duration::from_secs(12));
        let before: f64 = self.cpu_milliseconds();
        self.drain(IDLE_TIME);
        (self.cpu_milliseconds() - before) / IDLE_TIME.as_secs_f64()
    }

    pub fn cpu_milliseconds(&self) -> f64 {
        let of_thread = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat"))
                .ok()?
                .split(' ')
                .next()?
                .parse::<f64>()
                .ok()
        };
        self.total(|pid| {
            Some(
                fs::read_dir(format!("/proc/{pid}/task"))
                    .ok()?
                    .flatten()
                    .filter_map(of_thread)
                    .sum::<f64>()
                    / 1e6,
            )
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.processes()
            .into_iter()
            .for_each(|pid| harness::kill(pid, Signal::KILL));
        harness::kill(self.pty.child.into(), Signal::KILL);
        let _ = waitpid(Pid::from_raw(self.pty.child), WaitOptions::empty());
    }
}
