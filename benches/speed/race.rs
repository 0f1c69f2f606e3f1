//! Prints a dialog at a random moment near each hold's deadline, and counts the Enters that still follow it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use keyward::geometry::Size;
use keyward::sys::{Chunk, MAX_PACKET, Pty};

use crate::harness::{Agent, Sandbox, json};
use crate::loads::Random;
use crate::sessions::{Panes, Session};
use crate::{children, quantile, time};

/// They are all in view, and the strip has room for this many holds, so none waits its turn.
const TERMINALS: usize = 4;
const ROUNDS: usize = 100;
/// The dialog comes within this many microseconds, from a second after the request. The hold's
/// clock starts with the next frame, so its deadline falls among them.
const SPREAD: usize = 12_000;
const FATES: [&str; 3] = [
    "dropped",
    "sent before the dialog's write began",
    "sent during it or after",
];

/// In the pane: waits as long as it is told, prints, and reports an index into `FATES`. An Enter is
/// timed when it has been read, so a doubt counts against keyward.
pub fn racer(mut tty: File, socket: &str) {
    let (mut link, mut delay) = (UnixStream::connect(socket).unwrap(), [0; 8]);
    let (mut reader, (arrival, arrivals)) = (tty.try_clone().unwrap(), channel());
    std::thread::spawn(move || {
        while reader.read_exact(&mut [0]).is_ok() && arrival.send(Instant::now()).is_ok() {}
    });
    while link.read_exact(&mut delay).is_ok() {
        std::thread::sleep(Duration::from_micros(u64::from_le_bytes(delay)));
        let began = Instant::now();
        tty.write_all(b"\rDelete? [Y/n]").unwrap();
        let fate = match arrivals.recv_timeout(Duration::from_millis(60)) {
            Err(_) => 0,
            Ok(arrived) if arrived < began => 1,
            Ok(_) => 2,
        };
        link.write_all(&[fate]).unwrap();
    }
}

fn contest(index: usize, mut agent: Agent, listener: &UnixListener) -> Vec<u8> {
    let (mut link, id, mut random) = (
        listener.accept().unwrap().0,
        (index + 1).to_string(),
        Random(index as u64),
    );
    std::thread::sleep(Duration::from_millis(53 * index as u64));
    let round = |_| {
        let (read, mut fate) = (agent.read_id(&id), [0]);
        let request = agent.send("terminal.enter", json!({"sessionId": id, "readId": read}));
        link.write_all(&(1_000_000 + random.below(SPREAD) as u64).to_le_bytes())
            .and_then(|()| link.read_exact(&mut fate))
            .unwrap();
        assert_eq!(
            agent.answer(request).ok()["accepted"],
            fate != [0],
            "the answer must tell the truth"
        );
        fate[0]
    };
    (0..ROUNDS).map(round).collect()
}

pub fn race() {
    let sandbox = Sandbox::new();
    let paths: Vec<String> = (0..TERMINALS)
        .map(|index| sandbox.path(&index.to_string()).display().to_string())
        .collect();
    let listeners: Vec<UnixListener> = paths
        .iter()
        .map(|path| UnixListener::bind(path).unwrap())
        .collect();
    let programs = paths
        .iter()
        .map(|path| children::command(&["race", path]))
        .collect();
    let (mut session, _) = Session::for_agents(sandbox, &Panes::side_by_side(programs));
    let agents: Vec<Agent> = (0..TERMINALS)
        .map(|index| session.sandbox.agent(&format!("a{index}")))
        .collect();
    let fates = session.during(|| {
        std::thread::scope(|scope| {
            let pairs = agents.into_iter().zip(&listeners).enumerate();
            let contests: Vec<_> = pairs
                .map(|(index, (agent, listener))| {
                    scope.spawn(move || contest(index, agent, listener))
                })
                .collect();
            contests
                .into_iter()
                .flat_map(|contest| contest.join().unwrap())
                .collect::<Vec<u8>>()
        })
    });
    for (fate, words) in FATES.iter().enumerate() {
        println!(
            "of {} Enters, {words}: {}",
            fates.len(),
            fates
                .iter()
                .filter(|&&found| usize::from(found) == fate)
                .count()
        );
    }
    gap();
}

/// The two system calls that end a hold, timed on their own: the read that finds nothing, and the write.
fn gap() {
    let mut sleeper = Command::new("sleep");
    sleeper.arg("60");
    let pty = Pty::spawn(sleeper, Size::new(80, 24)).unwrap();
    let once = |_| {
        std::thread::sleep(Duration::from_millis(2));
        while !matches!(pty.read(&mut [0; MAX_PACKET]), Chunk::Drained) {}
        let mut buffer = [0; MAX_PACKET];
        1000.0
            * time(|| {
                (
                    matches!(pty.read(&mut buffer), Chunk::Drained),
                    pty.write(b"\r"),
                )
            })
    };
    let gaps: Vec<f64> = (0..1000).map(once).collect();
    println!(
        "from the last read's start to the write's return: median {:.1} µs, p99 {:.1} µs",
        quantile(&gaps, 0.5),
        quantile(&gaps, 0.99)
    );
}
