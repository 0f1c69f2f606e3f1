//! The measures that every contender takes. Rounds alternate between contenders, since the machine drifts.

use std::process::Command;
use std::time::Duration;

use crate::children::{self, READY};
use crate::harness::Sandbox;
use crate::loads::{self, Load, Random};
use crate::sessions::{Contender, Panes, Session};
use crate::{median, milliseconds, quantile, time};

const LOAD_BYTES: usize = 20_000_000;

/// Each contender's result in each round.
pub fn take_turns<T>(
    contenders: Vec<Contender>,
    rounds: usize,
    mut measure: impl FnMut(Contender) -> T,
) -> Vec<(Contender, Vec<T>)> {
    let mut results: Vec<(Contender, Vec<T>)> = contenders
        .into_iter()
        .map(|each| (each, Vec::new()))
        .collect();
    for _ in 0..rounds {
        for (contender, samples) in &mut results {
            samples.push(measure(*contender));
        }
    }
    results
}

/// Prints one row: each contender's median over the rounds.
fn row(
    title: &str,
    floor: Option<Contender>,
    rounds: usize,
    measure: impl FnMut(Contender) -> f64,
) {
    let contenders: Vec<Contender> = Contender::installed().into_iter().chain(floor).collect();
    let results = take_turns(contenders, rounds, measure);
    print!("{title:<42}");
    for (contender, samples) in &results {
        let value: f64 = quantile(samples, 0.5);
        let digits: usize = if value < 10.0 { 3 } else { 1 };
        print!("  {} {value:.digits$}", contender.name());
    }
    println!();
}

fn emitter(sandbox: &Sandbox, load: &[u8], start: &str) -> Vec<String> {
    sandbox.write("load", load);
    children::command(&[
        "emit",
        sandbox.path("load").to_str().unwrap(),
        sandbox.path("result").to_str().unwrap(),
        start,
    ])
}

/// A program that prints this many log lines at once.
pub fn logger(sandbox: &Sandbox, lines: usize) -> Vec<String> {
    emitter(
        sandbox,
        loads::lines(loads::log_line, lines).as_bytes(),
        "now",
    )
}

pub fn flooder(sandbox: &Sandbox) -> Vec<String> {
    sandbox.write("flood", loads::generate(loads::log_line, 1 << 20));
    children::command(&["flood", sandbox.path("flood").to_str().unwrap()])
}

pub fn ready(contender: Contender, sandbox: Sandbox, panes: &Panes) -> Session {
    let mut session = Session::start(contender, sandbox, panes);
    if panes.programs.len() == 1 {
        session.wait_for(READY);
    }
    session.drain(Duration::from_millis(if contender == Contender::Zellij {
        1500
    } else {
        200
    }));
    session
}

pub fn megabytes_per_second(contender: Contender, load: &[u8]) -> f64 {
    let sandbox = Sandbox::new();
    let panes = Panes::one(emitter(&sandbox, load, "key"));
    let mut session = ready(contender, sandbox, &panes);
    session.pty.write(b"g");
    load.len() as f64 / 1e6 / session.emitted(1)
}

/// `KEYWARD_BENCH_ROUNDS` changes the number.
pub fn rounds() -> usize {
    std::env::var("KEYWARD_BENCH_ROUNDS").map_or(3, |text| text.parse().unwrap())
}

pub fn throughput(loads: Vec<Load>) {
    for Load { name, bytes } in loads.into_iter().filter(|load| loads::is_wanted(load.name)) {
        row(
            &format!("{name}, MB/s"),
            Some(Contender::Sink),
            rounds(),
            |contender| megabytes_per_second(contender, &bytes),
        );
    }
}

pub fn bulk() {
    throughput(loads::generated(&loads::BULK, LOAD_BYTES));
}

pub fn edits() {
    throughput(loads::generated(&loads::EDITS, LOAD_BYTES / 2));
}

pub fn recorded() {
    throughput(loads::recorded(LOAD_BYTES / 2));
}

pub fn tools() {
    throughput(loads::of_tools(LOAD_BYTES / 2));
}

pub fn shapes() {
    throughput(loads::generated(&loads::SHAPES, LOAD_BYTES / 2));
}

fn echo_times(contender: Contender, flooded: bool, keys: usize) -> Vec<f64> {
    let sandbox = Sandbox::new();
    let mut programs: Vec<Vec<String>> = vec![children::command(&["echo"])];
    programs.extend(flooded.then(|| flooder(&sandbox)));
    let mut session = ready(contender, sandbox, &Panes::side_by_side(programs));
    press_keys(&mut session, keys)
}

/// The time from each key to its echo.
pub fn press_keys(session: &mut Session, keys: usize) -> Vec<f64> {
    let mut random = Random(3);
    let press = |number: usize| {
        let key = b"{}"[number % 2];
        session.drain(Duration::from_micros(8000 + random.below(4000) as u64));
        time(|| {
            session.pty.write(&[key]);
            session.drain_until(|bytes| bytes.contains(&key));
        })
    };
    (0..keys).map(press).collect()
}

pub fn echo() {
    row(
        "key echo, median ms",
        Some(Contender::Relay),
        5,
        |contender| quantile(&echo_times(contender, false, 100), 0.5),
    );
    row(
        "key echo beside a flooding pane, p99 ms",
        None,
        3,
        |contender| quantile(&echo_times(contender, true, 300), 0.99),
    );
}

fn time_client(session: &mut Session, mut command: Command) -> f64 {
    let run = move || assert!(command.status().unwrap().success(), "{command:?}");
    session.during(|| median(60, run))
}

pub fn commands() {
    let echo = || Panes::one(children::command(&["echo"]));
    row(
        "screen read from the command line, ms",
        Some(Contender::Sink),
        5,
        |contender| {
            let sandbox = Sandbox::new();
            let panes = Panes::one(logger(&sandbox, 100));
            let mut session = Session::start(contender, sandbox, &panes);
            session.emitted(1);
            let command = session.client(match contender {
                Contender::Keyward => &["read", "1"],
                Contender::Zellij => &["action", "dump-screen"],
                _ => &["capture-pane", "-p"],
            });
            time_client(&mut session, command)
        },
    );
    row("a script's command, ms", None, 5, |contender| {
        let mut session = ready(contender, Sandbox::new(), &echo());
        let command = session.client(match contender {
            Contender::Keyward => &["do", "rename-tab", "x"],
            Contender::Zellij => &["action", "rename-tab", "x"],
            _ => &["rename-window", "x"],
        });
        time_client(&mut session, command)
    });
    row(
        "start to first output, ms",
        Some(Contender::Relay),
        15,
        |contender| {
            let mut session = Session::start(contender, Sandbox::new(), &echo());
            session.wait_for(READY);
            milliseconds(session.launched.elapsed())
        },
    );
}

pub fn filled(contender: Contender, count: usize, lines: usize) -> Session {
    filled_with(contender, count, &loads::lines(loads::colored_line, lines))
}

/// Panes that have each printed `load`, and then rested.
fn filled_with(contender: Contender, count: usize, load: &str) -> Session {
    let sandbox = Sandbox::new();
    let mut panes = Panes::in_tabs(vec![emitter(&sandbox, load.as_bytes(), "now"); count]);
    panes.history_lines = panes.history_lines.max(load.lines().count());
    let mut session = Session::start(contender, sandbox, &panes);
    session.emitted(count);
    session.drain(Duration::from_secs(2));
    session
}

pub fn memory() {
    row(
        "20 panes of 10,000 coloured lines, MB",
        None,
        1,
        |contender| filled(contender, 20, 10_000).megabytes(),
    );
    let log: String = loads::real_log(10_000);
    let title = format!("a further pane with a log of {} KiB, KiB", log.len() >> 10);
    row(&title, None, 1, |contender| {
        let [one, many] = [1, 21].map(|count| filled_with(contender, count, &log).megabytes());
        (many - one) * 1024.0 / 20.0
    });
    row("idle CPU, ms per second", None, 1, |contender| {
        filled(contender, 1, 100).idle_cpu()
    });
}
