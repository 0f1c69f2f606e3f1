//! What a flood loses while the person types in the pane beside it.

use std::time::{Duration, Instant};

use crate::compare::{ready, rounds, take_turns};
use crate::harness::Sandbox;
use crate::sessions::{Contender, Panes, Session};
use crate::{children, loads, quantile};

/// The flood is timed in laps of this size, so output that is merely buffered does not count.
const LAP_BYTES: usize = 2_000_000;
const SPELL: Duration = Duration::from_secs(3);
/// Ten keys a second, as from a quick typist.
const KEY_GAP: Duration = Duration::from_millis(100);
/// Longer than keyward makes way after a key, and than a flood needs to fill history.
const PAUSE: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Person {
    Watches,
    Types,
}

/// One session's megabytes a second.
struct Speeds {
    watched: f64,
    typed_beside: f64,
}

/// Megabytes a second over the laps that lie wholly within one spell.
fn speed(session: &mut Session, person: Person) -> f64 {
    let first: usize = session.timings().len() + 1;
    let began = Instant::now();
    let mut keys = b"{}".iter().cycle();
    while began.elapsed() < SPELL || session.timings().len() <= first {
        let pressed = Instant::now();
        if person == Person::Types {
            let key: u8 = *keys.next().unwrap();
            session.pty.write(&[key]);
            session.drain_until(|bytes| bytes.contains(&key));
        }
        session.drain(KEY_GAP.saturating_sub(pressed.elapsed()));
    }
    let laps: &[f64] = &session.timings()[first..];
    (laps.len() * LAP_BYTES) as f64 / 1e6 / laps.iter().sum::<f64>()
}

fn measure(contender: Contender) -> Speeds {
    let sandbox = Sandbox::new();
    sandbox.write("load", loads::generate(loads::log_line, LAP_BYTES));
    let [file, result] = ["load", "result"].map(|name| sandbox.path(name).display().to_string());
    let panes = Panes::side_by_side(vec![
        children::command(&["echo"]),
        children::command(&["laps", &file, &result]),
    ]);
    let mut session = ready(contender, sandbox, &panes);
    session.drain(PAUSE);
    Speeds {
        watched: speed(&mut session, Person::Watches),
        typed_beside: speed(&mut session, Person::Types),
    }
}

pub fn cost_to_a_flood() {
    for (contender, speeds) in take_turns(Contender::installed(), rounds(), measure) {
        let median = |figure: fn(&Speeds) -> f64| {
            quantile(&speeds.iter().map(figure).collect::<Vec<f64>>(), 0.5)
        };
        println!(
            "{:<8} a flood, MB/s {:.1}  while the person types, MB/s {:.1}  ratio {:.2}",
            contender.name(),
            median(|round| round.watched),
            median(|round| round.typed_beside),
            median(|round| round.typed_beside / round.watched)
        );
    }
}
