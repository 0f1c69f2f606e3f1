//! A program in a pane that the test controls, and that tells exactly which bytes it received.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};

use super::{PATIENCE, Sandbox, Window, eventually, text};

pub struct Probe {
    link: BufReader<UnixStream>,
    /// Each read that the program made.
    pub reads: Vec<Vec<u8>>,
}

impl Probe {
    /// The socket that the program will call, and the command that runs it.
    pub fn prepare(sandbox: &Sandbox, name: &str) -> (UnixListener, Vec<String>) {
        sandbox.write("probe.py", include_str!("probe.py"));
        let [script, socket] =
            ["probe.py", name].map(|name| sandbox.path(name).display().to_string());
        (
            UnixListener::bind(&socket).unwrap(),
            vec!["python3".into(), "-S".into(), script, socket],
        )
    }

    pub fn accept(listener: &UnixListener) -> Self {
        listener.set_nonblocking(true).unwrap();
        let link = eventually(|| listener.accept().map_err(|error| error.to_string())).0;
        link.set_nonblocking(false).unwrap();
        link.set_read_timeout(Some(PATIENCE)).unwrap();
        Self {
            link: BufReader::new(link),
            reads: Vec::new(),
        }
    }

    /// Takes one report, and says whether it was a read.
    #[track_caller]
    fn next(&mut self) -> bool {
        let mut line = String::new();
        assert!(
            self.link.read_line(&mut line).is_ok(),
            "the program got only {:?}",
            text(&self.reads.concat())
        );
        let is_read = !line.is_empty() && line != "done\n";
        if is_read {
            self.reads.push(
                (0..line.len() / 2)
                    .map(|at| u8::from_str_radix(&line[2 * at..2 * at + 2], 16).unwrap())
                    .collect(),
            );
        }
        is_read
    }

    /// Words among `raw`, `canonical`, `paste`, `repeat` (echo what is read), `noecho`, `cbreak`,
    /// `deaf`, `dawdle` (turn deaf when input comes), `listen` and `exit`.
    pub fn order(&mut self, words: &str) {
        self.link
            .get_ref()
            .write_all(format!("{words}\n").as_bytes())
            .unwrap();
        while self.next() {}
    }

    /// Returns once the program's write has.
    pub fn print(&mut self, output: &str) {
        self.order(
            &output
                .bytes()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>(),
        );
    }

    /// Asserts that the next bytes received are these.
    #[track_caller]
    pub fn receives(&mut self, expected: &str) -> Vec<Vec<u8>> {
        while self.reads.iter().map(Vec::len).sum::<usize>() < expected.len() && self.next() {}
        assert_eq!(text(&self.reads.concat()), expected);
        std::mem::take(&mut self.reads)
    }

    /// Asserts that nothing but `expected` has come, by having the person type after it.
    #[track_caller]
    pub fn received_only(&mut self, expected: &str, window: &Window) {
        window.send("§\n");
        self.receives(&format!("{expected}§\n"));
    }

    /// All that it received, once it has ended.
    pub fn last_words(mut self) -> String {
        while self.next() {}
        text(&self.reads.concat())
    }
}
