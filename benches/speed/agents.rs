//! keyward as an agent meets it: on the socket, over MCP, and while other panes flood.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use keyward::geometry::Size;
use keyward::sys::{Chunk, MAX_PACKET, Pty};
use rustix::event::{PollFd, PollFlags, poll};

use crate::compare::{flooder, logger, press_keys};
use crate::harness::{Agent, Probe, Sandbox, Value, json};
use crate::sessions::{Panes, Session};
use crate::{children, loads, median, quantile, report, time};

/// One exchange of lines, without the cost of parsing the answer.
fn exchange(to: &mut impl Write, from: &mut impl BufRead, request: &str) {
    let mut answer = String::new();
    to.write_all(request.as_bytes())
        .and_then(|()| from.read_line(&mut answer))
        .unwrap();
    assert!(answer.contains("\"result\""), "{answer}");
}

fn request(method: &str, params: Value) -> String {
    format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    )
}

pub fn read_time(agent: &mut Agent, params: Value, count: usize) -> f64 {
    let (mut socket, line) = (
        agent.reader.get_ref().try_clone().unwrap(),
        request("terminal.read", params),
    );
    median(count, || exchange(&mut socket, &mut agent.reader, &line))
}

pub fn calls() {
    let sandbox = Sandbox::new();
    let panes = Panes::one(logger(&sandbox, 100));
    let (mut session, mut agent) = Session::for_agents(sandbox, &panes);
    let mcp: Command = session.sandbox.command(&["mcp", "--as", "a0"]);
    let load: Vec<u8> = loads::generate(loads::log_line, 100_000_000);
    session.sandbox.write("big", &load);
    let bare_shell = Pty::spawn(session.sandbox.program("bash", &[]), Size::new(120, 32)).unwrap();
    session.during(move || {
        let read: f64 = read_time(&mut agent, json!({"sessionId": "1"}), 2000);
        println!("screen read on an open socket: {:.0} µs", read * 1000.0);
        println!("MCP adds: {:.2} ms", mcp_read_time(mcp) - read);

        let shell: String = agent.start(json!({"shell": "bash"}));
        let run: f64 = median(300, || agent.run(&shell, "true").accepted());
        let own: f64 = shells_own_time(&bare_shell);
        println!("run 'true' in an owned terminal: {run:.2} ms, of which bash takes {own:.2} ms");

        let speed: f64 = load.len() as f64 / 1e3 / time_to_receive(&mut agent, "big");
        println!("a subscriber receives: {speed:.0} MB/s");
    });
}

fn mcp_read_time(mut command: Command) -> f64 {
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut mcp = command.spawn().unwrap();
    let mut to = mcp.stdin.take().unwrap();
    let mut from = BufReader::new(mcp.stdout.take().unwrap());
    let greeting = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    });
    exchange(&mut to, &mut from, &request("initialize", greeting));
    let tool = json!({"name": "read_terminal", "arguments": {"sessionId": "1"}});
    let call: String = request("tools/call", tool);
    let taken: f64 = median(1000, || exchange(&mut to, &mut from, &call));
    drop(to);
    mcp.wait().unwrap();
    taken
}

/// The time until a subscriber has had all that `cat` prints of a file.
fn time_to_receive(agent: &mut Agent, file: &str) -> f64 {
    agent.call("terminal.subscribe", json!({})).ok();
    time(|| {
        agent.start(json!({"command": ["cat", file]}));
        let mut lines = (&mut agent.reader).split(b'\n').map(Result::unwrap);
        lines.find(|line| line.starts_with(br#"{"jsonrpc":"2.0","method":"terminal.exit"#))
    })
}

fn shells_own_time(pty: &Pty) -> f64 {
    let prompt = || {
        while !matches!(pty.read(&mut [0; MAX_PACKET]), Chunk::Output(bytes) if bytes.ends_with(b"$ "))
        {
            poll(&mut [PollFd::new(pty, PollFlags::IN)], None).unwrap();
        }
    };
    prompt();
    median(300, || {
        pty.write(b"true\r");
        prompt();
    })
}

pub fn under_flood() {
    let sandbox = Sandbox::new();
    let (listener, probe) = Probe::prepare(&sandbox, "probe");
    let programs = vec![
        probe,
        flooder(&sandbox),
        flooder(&sandbox),
        flooder(&sandbox),
        children::command(&["echo"]),
    ];
    let (mut session, mut agent) = Session::for_agents(sandbox, &Panes::side_by_side(programs));
    let (began, frames) = (Instant::now(), session.frames);
    let lateness = session.during(move || {
        let mut probe = Probe::accept(&listener);
        probe.order("raw");
        let hold = |_| {
            let read = agent.read_id("1");
            let mut request = 0;
            let taken = time(|| {
                request = agent.send("terminal.enter", json!({"sessionId": "1", "readId": read}));
                probe.receives("\r")
            });
            probe.print(".");
            agent.answer(request).accepted();
            taken - crate::milliseconds(Duration::from_secs(1))
        };
        (0..20).map(hold).collect::<Vec<f64>>()
    });
    report("Enter after its deadline, beside three floods", &lateness);
    println!(
        "frames drawn meanwhile: {:.0} a second",
        (session.frames - frames) as f64 / began.elapsed().as_secs_f64()
    );
}

/// Typing, while an agent reads a megabyte of history in a tight loop.
pub fn beside_a_pest() {
    let sandbox = Sandbox::new();
    let panes = Panes::in_tabs(vec![children::command(&["echo"]), logger(&sandbox, 10_000)]);
    let (mut session, mut agent) = Session::for_agents(sandbox, &panes);
    let (alone, done) = (press_keys(&mut session, 300), AtomicBool::new(false));
    let pestered = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                read_time(
                    &mut agent,
                    json!({"sessionId": "2", "lines": 10_000, "maxBytes": 1 << 20}),
                    1,
                );
            }
        });
        let times = press_keys(&mut session, 300);
        done.store(true, Ordering::Relaxed);
        times
    });
    for (when, times) in [
        ("alone", alone),
        ("beside an agent in a tight loop", pestered),
    ] {
        println!(
            "key echo {when}: median {:.2} ms, p99 {:.2} ms",
            quantile(&times, 0.5),
            quantile(&times, 0.99)
        );
    }
}
