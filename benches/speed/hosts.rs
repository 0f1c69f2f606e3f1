//! A window on another machine beside plain ssh, both through one sshd on the loopback address.

use std::time::Duration;

use crate::compare::press_keys;
use crate::harness::{Far, Sandbox};
use crate::sessions::Contender::{Keyward, Sink};
use crate::sessions::{Panes, Session};
use crate::{children, quantile, report, time};

const ROUNDS: usize = 20;

pub fn far_window() {
    let far = Far::new();
    let echo: Vec<String> = children::command(&["echo"]);
    let mut start = far.sandbox.command(&["new", "-d", "-w", "w", "--"]);
    assert!(start.args(&echo).output().unwrap().status.success());

    let mut ssh: Vec<String> = shell_words::split(&far.command()).unwrap();
    ssh.extend(["-tt".to_owned()].into_iter().chain(echo));
    let mut plain = Session::start(Sink, Sandbox::new(), &Panes::one(ssh));
    plain.wait_for(children::READY);

    let mut session = Session::start(Keyward, Sandbox::new(), &Panes::one(vec!["cat".into()]));
    session.drain(Duration::from_millis(200));
    session
        .sandbox
        .config(&format!("[hosts]\nbox = '{}'", far.command()));
    session.command("workspace box:w");
    session.wait_for("this is box");
    for (name, session) in [("plain ssh", &mut plain), ("keyward", &mut session)] {
        let times: Vec<f64> = press_keys(session, 300);
        let [median, p99] = [0.5, 0.99].map(|share| quantile(&times, share));
        println!("key echo through {name}: median {median:.2} ms, p99 {p99:.2} ms");
    }
    for round_trip in [0, 200] {
        far.delay_round_trips(round_trip);
        let mut go = |sign: &str| {
            session.drain(Duration::from_millis(300));
            time(|| {
                session.pty.write(b"\x02L");
                session.wait_for(sign);
            })
        };
        let (back, there): (Vec<f64>, Vec<f64>) =
            (0..ROUNDS).map(|_| (go("cat"), go("box:w"))).unzip();
        report(
            &format!("a move there, with round trips of {round_trip} ms"),
            &there,
        );
        report("and back", &back);
    }
    session.pty.write(b"\x02L");
    println!(
        "idle CPU of this machine's window, server and ssh: {:.2} ms per second",
        session.idle_cpu()
    );
}
