//! Moving between workspaces, and hearing of a change or a hold in another, with twenty of twenty panes each.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use crate::harness::{Agent, Sandbox, json};
use crate::sessions::Contender::Keyward;
use crate::sessions::{Panes, Session};
use crate::{report, time};

const WORKSPACES: usize = 20;
const PANES: usize = 20;
const ROUNDS: usize = 40;

pub fn twenty() {
    let panes = Panes::one(["sh", "-c", "echo in-w; exec cat"].map(String::from).into());
    let mut session = Session::start(Keyward, Sandbox::new(), &panes);
    session.drain(Duration::from_millis(200));
    for number in 1..WORKSPACES {
        let name = format!("x{number}");
        let script = format!("tty > tty-{name}; seq 100; echo in-{name}; exec cat");
        session
            .sandbox
            .run(&["new", "-d", "-w", &name, "--", "sh", "-c", &script]);
    }
    for workspace in session.sandbox.workspaces() {
        for _ in 1..PANES {
            let name = workspace["name"].as_str().unwrap();
            session
                .sandbox
                .run(&["do", "-w", name, "new-tab", "-d", "--", "cat"]);
        }
        session.drain(Duration::from_millis(5));
    }
    session.pty.write(b"\x02b");
    session.drain(Duration::from_secs(3));
    let changes: Vec<f64> = (0..ROUNDS).map(|round| hear(&mut session, round)).collect();
    report(
        "a change of status, to another workspace's sidebar",
        &changes,
    );
    let moves: Vec<f64> = (0..ROUNDS).map(|round| go(&mut session, round)).collect();
    report("a move, to the first full frame", &moves);
    for round in 0..WORKSPACES - 1 {
        go(&mut session, round);
        session.command("grant a@* write");
    }
    session.command("workspace w");
    session.drain(Duration::from_secs(1));
    let holds: Vec<f64> = (0..ROUNDS).map(|round| hold(&mut session, round)).collect();
    report(
        "an agent's request, to its hold in another workspace's window",
        &holds,
    );
    session.drain(Duration::from_secs(10));
    println!("idle CPU of all: {:.2} ms per second", session.idle_cpu());
}

fn other(round: usize) -> String {
    format!("x{}", 1 + round % (WORKSPACES - 1))
}

/// A program in another workspace reports that it is blocked, and then takes that back.
fn hear(session: &mut Session, round: usize) -> f64 {
    let path = session.sandbox.read(&format!("tty-{}", other(round)));
    let mut tty = File::options().write(true).open(path.trim()).unwrap();
    let taken = time(|| {
        tty.write_all(b"\x1b]7501;state=blocked\x07").unwrap();
        session.wait_for("blocked");
    });
    tty.write_all(b"\x1b]7501;state=clear\x07").unwrap();
    session.drain(Duration::from_millis(60));
    taken
}

fn go(session: &mut Session, round: usize) -> f64 {
    let name = other(round);
    session.drain(Duration::from_millis(60));
    time(|| {
        session.command(&format!("workspace {name}"));
        session.wait_for(&format!("in-{name}"));
    })
}

fn hold(session: &mut Session, round: usize) -> f64 {
    let socket = session
        .sandbox
        .path(&format!("run/{}/agent.sock", other(round)));
    let mut agent = Agent::connect(&socket);
    agent.call("hello", json!({"name": "a"})).ok();
    let params = json!({"sessionId": "1", "readId": agent.read_id("1")});
    let taken = time(|| {
        agent.send("terminal.enter", params);
        session.wait_for("[Enter pending]");
    });
    drop(agent);
    session.drain(Duration::from_millis(100));
    taken
}
