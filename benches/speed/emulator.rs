//! The emulator on its own, beside vt100 given the same bytes:
//! in memory, and as the only reader of a PTY.

use std::num::NonZeroU16;

use keyward::geometry::Size;
use keyward::term::{Term, Untidy, before_open_update};
use keyward::text::Utf8Stream;
use vt100::capture::{BasicFormattedCaptureState, RowContents};

use crate::compare::megabytes_per_second;
use crate::harness::Sandbox;
use crate::loads::{self, Load};
use crate::sessions::{Contender, Panes, Session};
use crate::{children, quantile, time};

pub const SIZE: Size = Size::new(200, 48);
const LOAD_BYTES: usize = 5_000_000;
/// The most that one read of a PTY gives.
const READ_BYTES: usize = 4095;

/// Takes the rows that scroll off vt100's screen, in the quickest way that it offers.
#[derive(Default)]
pub struct ScrolledRows {
    text: String,
    state: BasicFormattedCaptureState,
}

impl vt100::Callbacks for ScrolledRows {
    fn on_scroll(&mut self, row: RowContents<'_>, _is_alternate: bool) {
        self.text.clear();
        row.write_formatted_basic(&mut self.text, &mut self.state)
            .unwrap();
    }
}

pub fn bare_vt100() -> vt100::Parser<ScrolledRows> {
    let [rows, columns] = [SIZE.rows, SIZE.columns].map(|count| NonZeroU16::new(count).unwrap());
    vt100::Parser::new_with_callbacks(rows, columns, 0, ScrolledRows::default())
}

fn chosen_loads() -> Vec<Load> {
    let mut all = loads::generated(&loads::BULK, LOAD_BYTES);
    all.extend(loads::generated(&loads::EDITS, LOAD_BYTES));
    all.extend(loads::generated(&loads::SHAPES, LOAD_BYTES));
    all.extend(loads::recorded(LOAD_BYTES));
    all.retain(|load| loads::is_wanted(load.name));
    all
}

/// Megabytes a second in the best of five rounds, which is the one least disturbed.
fn best_speed(bytes: &[u8], mut consume: impl FnMut(&[u8])) -> f64 {
    let round = |_| time(|| bytes.chunks(READ_BYTES).for_each(&mut consume));
    let times: Vec<f64> = (0..5).map(round).collect();
    bytes.len() as f64 / 1e3 / quantile(&times, 0.0)
}

pub fn in_memory() {
    for Load { name, bytes } in chosen_loads() {
        // The kernel puts a CR before each LF.
        let bytes = String::from_utf8(bytes).unwrap().replace('\n', "\r\n");
        let mut term = Term::new(SIZE, 10_000);
        let mut stream = Utf8Stream::default();
        let mut left = String::new();
        let ours = best_speed(bytes.as_bytes(), |chunk| {
            // As in the server, the start of an open update waits for the next read.
            let mut text = match left.is_empty() {
                true => stream.decode(chunk),
                false => std::mem::take(&mut left) + &stream.decode(chunk),
            };
            left = text.split_off(before_open_update(&text).len());
            term.feed(&text);
        });
        let mut parser = bare_vt100();
        let bare = best_speed(bytes.as_bytes(), |chunk| parser.process(chunk));
        println!("{name:<32} MB/s  keyward {ours:.0}  vt100 alone {bare:.0}");
    }
    if loads::is_wanted("restart") {
        restart();
    }
}

/// Writes the state of twenty terminals with full history, and reads it back.
fn restart() {
    let output = loads::lines(loads::colored_line, 10_050).replace('\n', "\r\n");
    let mut terms: Vec<Term> = (0..20)
        .map(|_| Term::new(Size::new(200, 50), 10_000))
        .collect();
    terms.iter_mut().for_each(|term| term.feed(&output));
    for history in ["just printed", "compressed"] {
        let mut bytes = 0;
        let carry = |term: &Term| {
            let stored = rmp_serde::to_vec_named(&term.state()).unwrap();
            (
                Term::from_state(rmp_serde::from_slice(&stored).unwrap()),
                stored,
            )
        };
        let taken = crate::median(9, || {
            let carried: Vec<(Term, Vec<u8>)> = terms.iter().map(carry).collect();
            bytes = carried.iter().map(|(_, stored)| stored.len()).sum();
            carried
        });
        println!(
            "a restart of 20 terminals, history {history}: {taken:.1} ms, {} KiB",
            bytes >> 10
        );
        for term in &mut terms {
            while term.tidy() != Untidy::AfterOutput {}
        }
    }
}

fn speed_of_vt100_on_a_pty(load: &[u8]) -> f64 {
    let sandbox = Sandbox::new();
    sandbox.write("load", load);
    let [file, result] = ["load", "result"].map(|name| sandbox.path(name).display().to_string());
    let panes = Panes::one(children::command(&["vt100", &file, &result]));
    let seconds = Session::start(Contender::Sink, sandbox, &panes).emitted(1);
    load.len() as f64 / 1e6 / seconds
}

pub fn vt100_alone() {
    for Load { name, bytes } in chosen_loads() {
        let mut speeds: [Vec<f64>; 3] = Default::default();
        for _ in 0..5 {
            speeds[0].push(megabytes_per_second(Contender::Keyward, &bytes));
            speeds[1].push(speed_of_vt100_on_a_pty(&bytes));
            speeds[2].push(megabytes_per_second(Contender::Sink, &bytes));
        }
        let [ours, bare, sink] = speeds.map(|rounds| quantile(&rounds, 0.5));
        println!("{name:<32} MB/s  keyward {ours:.0}  vt100 alone {bare:.0}  sink {sink:.0}");
    }
}
