//! Times keyward beside tmux, zellij and rmux, whichever are installed, and beside the floors.
//! `cargo bench` runs everything; `cargo bench -- bulk echo` runs the sections named.

mod agents;
mod children;
mod compare;
mod emulator;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/product/harness/mod.rs"]
mod harness;
mod hosts;
mod layouts;
mod loads;
mod race;
mod scale;
mod sequences;
mod sessions;
mod stand_in;
mod typing;
mod workspaces;

use std::time::{Duration, Instant};

const SECTIONS: &[(&str, fn())] = &[
    ("bulk", compare::bulk),
    ("edits", compare::edits),
    ("recorded", compare::recorded),
    ("tools", compare::tools),
    ("shapes", compare::shapes),
    ("typing", typing::cost_to_a_flood),
    ("emulator", emulator::in_memory),
    ("vt100", emulator::vt100_alone),
    ("sequences", sequences::longest_slices),
    ("slowest", sequences::slowest_floods),
    ("echo", compare::echo),
    ("commands", compare::commands),
    ("layout", layouts::thirty_panes),
    ("stand-in", stand_in::calls),
    ("memory", compare::memory),
    ("agents", agents::calls),
    ("flood", agents::under_flood),
    ("pest", agents::beside_a_pest),
    ("window", scale::window),
    ("scale", scale::tenfold),
    ("restart", scale::restart),
    ("workspaces", workspaces::twenty),
    ("hosts", hosts::far_window),
    ("race", race::race),
];

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    if let ["child", words @ ..] = &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        return children::run(words);
    }
    for (name, section) in SECTIONS
        .iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}");
        section();
    }
}

/// The value that this share of the samples is at or below.
fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted: Vec<f64> = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

/// Prints the median and the worst of some times in milliseconds.
fn report(what: &str, times: &[f64]) {
    let [median, worst] = [0.5, 1.0].map(|share| quantile(times, share));
    println!(
        "{what}: median {median:.1} ms, worst of {} {worst:.1} ms",
        times.len()
    );
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    std::hint::black_box(work());
    milliseconds(began.elapsed())
}

/// The median time of `count` runs, in milliseconds.
fn median<T>(count: usize, mut work: impl FnMut() -> T) -> f64 {
    let times: Vec<f64> = (0..count).map(|_| time(&mut work)).collect();
    quantile(&times, 0.5)
}
