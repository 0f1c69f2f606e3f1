//! Searching and resizing when there is a lot, and whether cost stays linear at ten times the size.

use std::time::Duration;

use keyward::geometry::Size;

use crate::agents::read_time;
use crate::compare::{filled, megabytes_per_second};
use crate::harness::{Agent, json, kill};
use crate::sessions::Contender::Keyward;
use crate::sessions::Session;
use crate::{median, quantile, report, time};

/// The time from `act` to the end of the frame that answers it.
fn to_frame(session: &mut Session, act: impl FnOnce(&Session)) -> f64 {
    session.drain(Duration::from_millis(30));
    let frames = session.frames;
    time(|| {
        act(session);
        while session.frames == frames {
            session.drain_until(|_| true);
        }
    })
}

pub fn window() {
    let mut session = filled(Keyward, 1, 100_000);
    session.pty.write(b"\x02[?");
    for pattern in ["no such text", r"\d+ (retry|pool)+ x"] {
        let keys: Vec<f64> = pattern
            .bytes()
            .map(|key| to_frame(&mut session, |session| _ = session.pty.write(&[key])))
            .collect();
        println!(
            "search over 100,000 lines for /{pattern}/: slowest key {:.1} ms",
            quantile(&keys, 1.0)
        );
        session.pty.write(b"\x15");
    }
    let mut session = filled(Keyward, 20, 10_000);
    let resize = |step: u16| {
        to_frame(&mut session, |session| {
            session
                .pty
                .resize(Size::new(60 + step * 37 % 140, 50), (0, 0))
        })
    };
    let resizes: Vec<f64> = (0..30).map(resize).collect();
    report("resize with 20 full panes", &resizes);
}

/// The pause is the longest that a read waits for its answer meanwhile.
pub fn restart() {
    for panes in [20, 256] {
        let mut session = filled(Keyward, panes, 10_000);
        let (mut wholes, mut pauses) = (Vec::new(), Vec::new());
        let mut agent: Agent = session.sandbox.agent("a");
        for _ in 0..10 {
            let mut command = session.client(&["restart"]);
            session.during(|| {
                let mut reads: Vec<f64> = Vec::new();
                wholes.push(time(|| {
                    let mut restart = command.spawn().unwrap();
                    while restart.try_wait().unwrap().is_none() {
                        reads.push(time(|| agent.read("1")));
                    }
                    assert!(restart.wait().unwrap().success());
                }));
                pauses.push(quantile(&reads, 1.0));
            });
            session.drain(Duration::from_millis(300));
        }
        report(&format!("`restart` with {panes} full panes"), &wholes);
        report("its pause", &pauses);
        let pid: i64 = session.sandbox.server_pid();
        let crash = time(|| {
            kill(pid, rustix::process::Signal::SEGV);
            session.wait_for("crashed");
        });
        println!("from a crash to the window's next frame: {crash:.1} ms");
    }
}

pub fn tenfold() {
    for (terminals, lines) in [(20, 1000), (200, 1000), (1, 10_000), (1, 100_000)] {
        let mut session = filled(Keyward, terminals, lines);
        let (megabytes, cpu, mut agent) = (
            session.megabytes(),
            session.cpu_milliseconds(),
            session.sandbox.agent("a"),
        );
        let (list, history) = session.during(move || {
            (
                median(20, || agent.sessions()),
                read_time(
                    &mut agent,
                    json!({"sessionId": "1", "lines": lines / 10, "maxBytes": 1 << 20}),
                    20,
                ),
            )
        });
        println!(
            "{terminals} × {lines} lines: {megabytes:.1} MB, {cpu:.0} ms of CPU to fill, list {list:.2} ms, a tenth of history read in {history:.2} ms"
        );
    }
    for count in [10, 100] {
        let mut session = filled(Keyward, 1, 100);
        let mut agents: Vec<Agent> = (0..count)
            .map(|number| session.sandbox.agent(&format!("a{number}")))
            .collect();
        let round = session.during(move || {
            median(50, || {
                agents
                    .iter_mut()
                    .for_each(|agent| _ = agent.send("terminal.read", json!({"sessionId": "1"})));
                agents.iter_mut().for_each(|agent| _ = agent.receive());
            })
        });
        println!("{count} agents reading at once: {round:.1} ms a round");
    }
    for megabytes in [10, 100] {
        println!(
            "one line of {megabytes} MB: {:.0} MB/s",
            megabytes_per_second(Keyward, &b"0123456789".repeat(megabytes * 100_000))
        );
    }
}
