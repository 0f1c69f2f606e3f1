//! The programs that run inside the panes. They are this binary again, with `child` and a role.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Instant;

use keyward::geometry::Size;
use keyward::sys::{Chunk, MAX_PACKET, Pty};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{self, LocalModes, OptionalActions};

pub const READY: &str = "READY";
const CURSOR_QUERY: &[u8] = b"\x1b[6n";
pub const CURSOR_REPORT: &[u8] = b"\x1b[1;1R";

pub fn command(words: &[&str]) -> Vec<String> {
    let this = std::env::current_exe().unwrap().display().to_string();
    [&this, "child"]
        .iter()
        .chain(words)
        .map(|&word| word.to_owned())
        .collect()
}

/// The terminal, with keys unbuffered and unechoed. Output is processed as it is for any program.
fn terminal() -> File {
    let tty = File::from(std::io::stdin().as_fd().try_clone_to_owned().unwrap());
    let mut modes = termios::tcgetattr(&tty).unwrap();
    modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
    termios::tcsetattr(&tty, OptionalActions::Now, &modes).unwrap();
    tty
}

fn wait_for(tty: &mut File, wanted: u8) {
    let mut byte = [0];
    while byte != [wanted] {
        tty.read_exact(&mut byte)
            .unwrap_or_else(|_| std::process::exit(0));
    }
}

/// Prints `load`, and adds to the file `result` the seconds until a cursor query after it is answered.
fn print_timed(tty: &mut File, load: &[u8], result: &str) {
    let began = Instant::now();
    for chunk in load.chunks(128 << 10).chain([CURSOR_QUERY]) {
        tty.write_all(chunk).unwrap();
    }
    wait_for(tty, b'R');
    // One write, so that the lines of children that end together do not mix.
    let line = format!("{}\n", began.elapsed().as_secs_f64());
    let results = File::options().append(true).create(true).open(result);
    results.unwrap().write_all(line.as_bytes()).unwrap();
}

pub fn run(words: &[&str]) {
    let mut tty = terminal();
    match *words {
        // Prints a file, at once or at the key `g`.
        ["emit", file, result, start] => {
            let load = fs::read(file).unwrap();
            if start == "key" {
                tty.write_all(READY.as_bytes()).unwrap();
                wait_for(&mut tty, b'g');
            }
            print_timed(&mut tty, &load, result);
            wait_for(&mut tty, b'q');
        }
        ["laps", file, result] => {
            let load = fs::read(file).unwrap();
            loop {
                print_timed(&mut tty, &load, result);
            }
        }
        ["flood", file] => {
            let load = fs::read(file).unwrap();
            while tty.write_all(&load).is_ok() {}
        }
        ["echo"] => {
            let mut key = [0];
            tty.write_all(READY.as_bytes()).unwrap();
            while tty
                .read_exact(&mut key)
                .and_then(|()| tty.write_all(&[8, key[0]]))
                .is_ok()
            {}
        }
        ["race", socket] => crate::race::racer(tty, socket),
        ["relay", program, ref arguments @ ..] => {
            let mut inner = Command::new(program);
            inner.args(arguments);
            relay(tty, &Pty::spawn(inner, Size::new(200, 50)).unwrap());
        }
        ["vt100", file, result] => {
            let words = command(&["emit", file, result, "now"]);
            let mut emitter = Command::new(&words[0]);
            emitter.args(&words[1..]);
            parse_only(&Pty::spawn(emitter, Size::new(200, 50)).unwrap());
        }
        _ => panic!("no such role"),
    }
}

/// The least that any multiplexer must do: copy bytes each way.
fn relay(mut tty: File, pty: &Pty) {
    let mut buffer = [0; MAX_PACKET];
    loop {
        let mut both = [
            PollFd::new(&tty, PollFlags::IN),
            PollFd::new(pty, PollFlags::IN),
        ];
        poll(&mut both, None).unwrap();
        if !both[0].revents().is_empty() {
            let Ok(count @ 1..) = tty.read(&mut buffer) else {
                return;
            };
            pty.write(&buffer[..count]);
        } else if let Chunk::Output(bytes) = pty.read(&mut buffer) {
            tty.write_all(bytes).unwrap();
        }
    }
}

/// The least that a multiplexer whose screen is vt100 must do. It draws nothing.
fn parse_only(pty: &Pty) {
    let mut parser = crate::emulator::bare_vt100();
    let mut buffer = [0; MAX_PACKET];
    loop {
        let Chunk::Output(bytes) = pty.read(&mut buffer) else {
            poll(&mut [PollFd::new(pty, PollFlags::IN)], None).unwrap();
            continue;
        };
        parser.process(bytes);
        if ends_with_query(bytes, true) {
            pty.write(CURSOR_REPORT);
        }
    }
}

/// Whether a read ends with a cursor query. One straight from a child may have only the last of it.
pub fn ends_with_query(bytes: &[u8], is_from_child: bool) -> bool {
    let is_rest: bool = is_from_child && !bytes.is_empty() && CURSOR_QUERY.ends_with(bytes);
    is_rest || bytes.ends_with(CURSOR_QUERY)
}
