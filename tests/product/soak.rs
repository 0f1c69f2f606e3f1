//! Bounded endurance: nothing leaks, each hold gets its due verdict, and every byte that a child
//! gets has a known source.

use std::time::{Duration, Instant};

use crate::harness::*;

fn output_of(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    let output = sandbox.program(program, arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    text(&output.stdout)
}

fn descriptors_of(sandbox: &Sandbox, pid: &str) -> usize {
    let listed = if cfg!(target_os = "linux") {
        output_of(sandbox, "ls", &[&format!("/proc/{pid}/fd")])
    } else {
        output_of(sandbox, "/usr/sbin/lsof", &["-n", "-F", "f", "-p", pid])
    };
    listed.lines().count()
}

fn children_of(sandbox: &Sandbox, pid: &str) -> usize {
    let parents = output_of(sandbox, "ps", &["-A", "-o", "ppid="]);
    parents.lines().filter(|line| line.trim() == pid).count()
}

#[test]
fn a_thousand_terminals_and_ten_thousand_connections_leave_nothing_behind() {
    let mut stage = Stage::shell("bash");
    let server = stage.sandbox.server_pid().to_string();
    let before = descriptors_of(&stage.sandbox, &server);
    for number in 0..1000 {
        let id = stage
            .agent
            .start(json!({"command": [if number % 2 == 0 { "true" } else { "cat" }]}));
        stage
            .agent
            .call("terminal.close", json!({"sessionId": id}))
            .accepted();
        (0..10).for_each(|_| drop(stage.sandbox.agent("a")));
    }
    eventually(|| {
        let open = descriptors_of(&stage.sandbox, &server);
        let children = children_of(&stage.sandbox, &server);
        // The watch on the sockets' folder may have opened since the first count.
        (open <= before + 1 && children == 1)
            .then_some(())
            .ok_or(format!("{open} open, {children} children"))
    });
}

/// What must become of a held Enter.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// Its hold of one second runs out.
    Sent,
    /// It outlives what happens during its hold of a minute, and then the person sends it.
    Survives,
    Dropped(&'static str),
}

use Verdict::{Dropped, Sent, Survives};

/// A workspace with a probe in terminal 1 and two floods beside it, and the window that is in it.
struct Site {
    name: &'static str,
    window: Window,
    agent: Agent,
    probe: Probe,
    /// It follows a flood, and never reads.
    _subscriber: Agent,
}

struct Held {
    request: u64,
    asked: Instant,
    verdict: Verdict,
}

impl Site {
    fn start(sandbox: &Sandbox, name: &'static str) -> Self {
        let (listener, probe) = Probe::prepare(sandbox, name);
        let mut arguments = vec!["new", "-w", name, "--"];
        arguments.extend(probe.iter().map(String::as_str));
        let window = sandbox.window(&arguments);
        let mut probe = Probe::accept(&listener);
        probe.order("raw paste repeat");
        for command in [
            "grant a@* write",
            "split right -d -- sh -c 'while seq -f \"\u{4e2d} %050g\" 3000; do sleep 0.05; done'",
            "split down -d -- sh -c 'while head -c 20000 /dev/urandom; do sleep 0.05; done'",
            "hold 1",
        ] {
            window.command(command);
        }
        window.wait_for("hold 1s");
        let [agent, mut subscriber] = [(); 2].map(|()| {
            let mut agent = Agent::connect(&sandbox.path(&format!("run/{name}/agent.sock")));
            agent.call("hello", json!({"name": "a"})).ok();
            agent
        });
        subscriber
            .call("terminal.subscribe", json!({"sessionId": "2"}))
            .ok();
        Self {
            name,
            window,
            agent,
            probe,
            _subscriber: subscriber,
        }
    }

    fn set_hold(&self, seconds: u32) {
        self.window.command(&format!("hold {seconds}"));
        self.window.wait_for(&format!("hold {seconds}s"));
    }

    /// Since the probe's input is compared whole, a stray byte of the round before fails here.
    fn type_line(&mut self, round: usize) {
        let line = format!("{}-{round}.", self.name);
        let prompt = format!("{round}>");
        self.probe.print(&format!("\r\n{prompt} "));
        self.agent.read_when("1", |read| shows(read, &prompt));
        self.set_hold(1);
        self.agent.write("1", &line).accepted();
        self.probe.receives(&format!("\x1b[200~{line}\x1b[201~"));
        self.agent.read_when("1", |read| shows(read, &line));
    }

    fn hold_enter(&mut self, verdict: Verdict) -> Held {
        self.set_hold(if verdict == Sent { 1 } else { 60 });
        let params = json!({"sessionId": "1", "readId": self.agent.read_id("1")});
        let asked = Instant::now();
        let request = self.agent.send("terminal.enter", params);
        if verdict != Sent {
            until("it is held", || self.is_held());
        }
        Held {
            request,
            asked,
            verdict,
        }
    }

    fn is_held(&mut self) -> bool {
        !self.agent.sessions()[0]["hold"].is_null()
    }

    fn judge(&mut self, held: Held) {
        if held.verdict == Survives {
            assert!(self.is_held(), "the hold has ended");
            // The key does nothing until it has been in this window's sight for a second.
            until("it is sent", || {
                self.window.prefix("\r");
                !self.is_held()
            });
        }
        let answer = self.agent.answer(held.request);
        if let Dropped(reason) = held.verdict {
            answer.dropped(reason);
        } else {
            answer.accepted();
            assert!(held.asked.elapsed() >= Duration::from_secs(1));
            self.probe.receives("\r");
        }
    }
}

fn shows(read: &Value, part: &str) -> bool {
    read["text"].as_str().unwrap().contains(part)
}

#[track_caller]
fn move_to(window: &Window, name: &str) {
    window.command(&format!("workspace {name}"));
    // During a hold the status bar has no room for the name, but the probe's lines have it. Those
    // that the strip quotes from another workspace have a gutter.
    let is_its =
        |row: &String| row.contains(&format!("> {name}-")) && row.starts_with(char::is_numeric);
    window.wait_until(|rows| rows.iter().any(is_its));
}

/// What happens while each workspace has an Enter held, and the verdicts due `here` and `there`.
struct Scene {
    verdicts: [Verdict; 2],
    act: fn(sandbox: &Sandbox, here: &mut Site, there: &mut Site),
}

const SCENES: [Scene; 9] = [
    Scene {
        verdicts: [Sent, Sent],
        act: |_, _, _| {},
    },
    Scene {
        verdicts: [Dropped("output"), Sent],
        act: |_, here, _| {
            here.probe.print("\x1b[5n");
            here.probe.receives("\x1b[0n");
        },
    },
    Scene {
        verdicts: [Dropped("changed"), Sent],
        act: |_, here, _| {
            let columns = here.agent.read("1")["columns"].clone();
            here.window.resize(70, 24);
            here.agent.read_when("1", |read| read["columns"] != columns);
            here.window.resize(100, 30);
            here.agent.read_when("1", |read| read["columns"] == columns);
        },
    },
    Scene {
        verdicts: [Survives, Sent],
        act: |sandbox, here, _| {
            here.window.prefix("d");
            assert_eq!(here.window.exit_code(), Some(0));
            here.window = sandbox.window(&["attach", here.name]);
        },
    },
    Scene {
        verdicts: [Dropped("cancelled"), Dropped("cancelled")],
        act: |_, here, there| {
            here.window.send("\x02[kkq");
            there.window.prefix("\x7f");
        },
    },
    // The windows change places, and one is in `here` throughout.
    Scene {
        verdicts: [Survives, Survives],
        act: |_, here, there| {
            move_to(&there.window, here.name);
            move_to(&here.window, there.name);
            std::mem::swap(&mut here.window, &mut there.window);
        },
    },
    // A visitor types.
    Scene {
        verdicts: [Dropped("typed"), Survives],
        act: |_, here, there| {
            move_to(&there.window, here.name);
            there.window.send("n\r");
            here.probe.receives("n\r");
            move_to(&there.window, there.name);
        },
    },
    // Keys typed during a move reach only the workspace that it goes to.
    Scene {
        verdicts: [Survives, Dropped("typed")],
        act: |_, here, there| {
            here.window
                .send(&format!("\x02:workspace {}\rn\r", there.name));
            there.probe.receives("n\r");
            move_to(&here.window, here.name);
        },
    },
    // A visitor comes and goes.
    Scene {
        verdicts: [Survives, Survives],
        act: |_, here, there| {
            move_to(&here.window, there.name);
            move_to(&here.window, here.name);
        },
    },
];

fn kilobytes_of_servers(sandbox: &Sandbox) -> u64 {
    let mut total = 0;
    for workspace in sandbox.workspaces() {
        let resident = process_field(workspace["pid"].as_i64().unwrap(), "rss");
        total += resident.parse::<u64>().unwrap();
    }
    total
}

/// `KEYWARD_SOAK_ROUNDS` makes it longer.
#[test]
fn two_windows_move_between_two_flooded_workspaces_and_each_hold_gets_its_verdict() {
    let rounds =
        std::env::var("KEYWARD_SOAK_ROUNDS").map_or(SCENES.len(), |text| text.parse().unwrap());
    let sandbox = Sandbox::new();
    let mut sites = ["one", "two"].map(|name| Site::start(&sandbox, name));
    let mut settled_kilobytes = 0;
    for round in 0..rounds {
        println!("round {round}");
        // The scenes are odd in number, so each is played both ways round.
        sites.reverse();
        let ([here, there], scene) = (&mut sites, &SCENES[round % SCENES.len()]);
        here.type_line(round);
        there.type_line(round);
        let held_here = here.hold_enter(scene.verdicts[0]);
        let held_there = there.hold_enter(scene.verdicts[1]);
        (scene.act)(&sandbox, here, there);
        here.judge(held_here);
        there.judge(held_there);
        if round == rounds / 2 {
            settled_kilobytes = kilobytes_of_servers(&sandbox);
        }
    }
    for site in &mut sites {
        site.probe.received_only("", &site.window);
    }
    let kilobytes = kilobytes_of_servers(&sandbox);
    println!("the servers had {settled_kilobytes} kB halfway, and {kilobytes} kB at the end");
    assert!(kilobytes < settled_kilobytes + 12_000);
}
