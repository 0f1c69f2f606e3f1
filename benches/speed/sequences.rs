//! Looks for slow paths: a flood of each sequence, in each mode, on a full screen.
//! It reports the longest slices, and then sets the slowest floods beside the peers.

use keyward::term::Term;

use crate::emulator::SIZE;
use crate::loads::{self, Load};
use crate::time;

const FLOOD_BYTES: usize = 16 << 10;
/// A slow flood is timed only this far.
const MAX_SLICES: usize = 8;
const REPORTED: usize = 12;
/// How long keyward should need for a flood that goes through a PTY.
const PTY_MILLISECONDS: f64 = 100.0;

/// Each mode's name and what turns it on.
const MODES: [(&str, &str); 10] = [
    ("plain", ""),
    ("insert mode", "\x1b[4h"),
    ("no autowrap", "\x1b[?7l"),
    ("a region", "\x1b[5;40r"),
    ("margins", "\x1b[?69h\x1b[20;150s"),
    ("margins and insert mode", "\x1b[?69h\x1b[20;150s\x1b[4h"),
    ("a background", "\x1b[44m"),
    ("line drawing", "\x1b(0"),
    ("an update", "\x1b[?2026h"),
    ("the alternate screen", "\x1b[?1049h"),
];

/// The final bytes of the CSI sequences that take a count.
const COUNTED: &str = "@ABCDEFGHIJKLMPSTXZbdgr";

const OTHERS: [&str; 34] = [
    "x",
    "é",
    "中",
    "\u{301}",
    "❤\u{fe0f}",
    "👩\u{200d}💻",
    "\u{fffd}",
    "\n",
    "\r",
    "\t",
    "\x08",
    "\x07",
    "\x1bM",
    "\x1bE",
    "\x1b7\x1b8",
    "\x1b#8",
    "\x1bc",
    "\x1b(B",
    "\x1b[!p",
    "\x1b[4:3;38;2;1;2;3m",
    "\x1b[?3h",
    "\x1b[?25l",
    "\x1b[?1049h\x1b[?1049l",
    "\x1b[?2026h\x1b[?2026l",
    "\x1b[?2026;25h\x1b[?25;2026l",
    "\x1b[2;99s\x1b[S\x1b[3;99s\x1b[S",
    "\x1b[2G\x1b[@\u{301}",
    "\x1b[22t\x1b[23t",
    "\x1b]2;a title\x07",
    "\x1b]8;;https://example.com\x07",
    "\x1b]52;c;YWJj\x07",
    "\x1b]11;#123456\x07",
    "\x1b]133;A\x07",
    "\x1b[6n",
];

struct Timing {
    mode: &'static str,
    setup: String,
    piece: String,
    megabytes_per_second: f64,
    longest_slice: f64,
}

impl Timing {
    fn name(&self) -> String {
        format!("{:?} in {}", self.piece, self.mode).replace("\\u{1b}", "\\e")
    }
}

/// Each sequence alone, and after a character, which keeps the screen from going blank.
fn pieces() -> Vec<String> {
    let mut sequences: Vec<String> = OTHERS.map(String::from).into();
    for action in COUNTED.chars() {
        sequences.extend(["", "2", "99", "65535"].map(|count| format!("\x1b[{count}{action}")));
    }
    let with_text = |sequence: &String| [sequence.clone(), format!("é{sequence}")];
    sequences.iter().flat_map(with_text).collect()
}

/// Fills the screen with text that is not ASCII, in many colours.
fn full_screen() -> String {
    let mut screen = String::new();
    for row in 1..=SIZE.rows {
        screen += &format!("\x1b[{row}H");
        for word in 0..SIZE.columns / 5 {
            screen += &format!("\x1b[3{}mé中x ", word % 8);
        }
    }
    screen + "\x1b[m"
}

/// The time of each of a flood's first slices in milliseconds, and how many bytes they took.
fn slice_times(setup: &str, flood: &str, most: usize) -> (Vec<f64>, usize) {
    let mut term = Term::new(SIZE, 10_000);
    term.feed(setup);
    let (mut times, mut fed) = (Vec::new(), 0);
    while fed < flood.len() && times.len() < most {
        times.push(time(|| fed += term.feed_within(&flood[fed..], Term::SLICE)));
    }
    (times, fed)
}

fn measure(mode: &'static str, setup: &str, piece: String) -> Timing {
    let flood = piece.repeat(FLOOD_BYTES / piece.len());
    // Each slice counts at the better of two runs, since the other may have been interrupted.
    let [(first, bytes), (second, _)] = [(); 2].map(|()| slice_times(setup, &flood, MAX_SLICES));
    let times: Vec<f64> = first.iter().zip(second).map(|(a, b)| a.min(b)).collect();
    Timing {
        mode,
        setup: setup.to_owned(),
        piece,
        megabytes_per_second: bytes as f64 / 1e3 / times.iter().sum::<f64>(),
        longest_slice: crate::quantile(&times, 1.0),
    }
}

fn measure_all() -> Vec<Timing> {
    let mut timings = Vec::new();
    for (mode, switch) in MODES {
        // Entering the alternate screen clears it, so it is filled again.
        let refill = if switch.contains("1049") {
            full_screen()
        } else {
            String::new()
        };
        let setup = format!("{}{switch}{refill}\x1b[30;60H", full_screen());
        timings.extend(
            pieces()
                .into_iter()
                .map(|piece| measure(mode, &setup, piece)),
        );
    }
    timings
}

/// The first few of `timings`, with only one for each last byte, so that one path cannot hide the rest.
fn varied(timings: &[Timing]) -> Vec<&Timing> {
    let mut chosen: Vec<&Timing> = Vec::new();
    for timing in timings {
        let last = timing.piece.chars().last();
        if chosen.len() < REPORTED
            && chosen
                .iter()
                .all(|other| other.piece.chars().last() != last)
        {
            chosen.push(timing);
        }
    }
    chosen
}

pub fn longest_slices() {
    let mut timings = measure_all();
    println!("{} floods. Those with the longest slices:", timings.len());
    timings.sort_by(|a, b| b.longest_slice.total_cmp(&a.longest_slice));
    for timing in varied(&timings) {
        println!("{:>8.2} ms    {}", timing.longest_slice, timing.name());
    }
    let copy = format!("\x1b]52;c;{}\x07", "YWJj".repeat(1_000_000));
    let longest = crate::quantile(&slice_times("", &copy, usize::MAX).0, 1.0);
    println!("{longest:>8.2} ms    the largest copy");
    println!("The slowest:");
    timings.sort_by(|a, b| a.megabytes_per_second.total_cmp(&b.megabytes_per_second));
    for timing in varied(&timings) {
        println!(
            "{:>8.2} MB/s  {}",
            timing.megabytes_per_second,
            timing.name()
        );
    }
}

pub fn slowest_floods() {
    let mut timings = measure_all();
    // An answer would end the timing early, and an open update is not drawn.
    timings.retain(|timing| !timing.piece.ends_with('n') && !timing.setup.contains("2026"));
    timings.retain(|timing| loads::is_wanted(&timing.name()));
    timings.sort_by(|a, b| a.megabytes_per_second.total_cmp(&b.megabytes_per_second));
    let load = |timing: &Timing| {
        let bytes = timing.megabytes_per_second * 1e3 * PTY_MILLISECONDS;
        let flood = timing.piece.repeat(bytes as usize / timing.piece.len());
        Load {
            name: timing.name().leak(),
            bytes: format!("{}{flood}", timing.setup).into(),
        }
    };
    crate::compare::throughput(varied(&timings).into_iter().map(load).collect());
}
