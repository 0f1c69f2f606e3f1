//! A client of `agent.sock` that shares no code with keyward's own.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::{PATIENCE, Value, eventually, json};

pub struct Agent {
    pub reader: BufReader<UnixStream>,
    unclaimed: VecDeque<Value>,
    last_id: u64,
}

#[derive(Debug)]
pub struct Answer(pub Value);

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.0["result"].is_object(), "{}", self.0);
        self.0["result"].clone()
    }

    #[track_caller]
    pub fn accepted(self) -> Value {
        assert_eq!(self.0["result"]["accepted"], true, "{}", self.0);
        self.ok()
    }

    #[track_caller]
    pub fn dropped(self, reason: &str) -> Value {
        let result = &self.0["result"];
        assert!(
            result["accepted"] == false && result["reason"] == reason && result["read"].is_object(),
            "{}",
            self.0
        );
        self.ok()
    }

    #[track_caller]
    pub fn fails(self, code: &str) {
        let data = &self.0["error"]["data"];
        assert!(
            data["code"] == code && data["resolution"].is_string(),
            "{}",
            self.0
        );
    }
}

impl Agent {
    pub fn connect(path: &Path) -> Self {
        let socket = UnixStream::connect(path).unwrap();
        // macOS refuses this once the server has hung up, and then no read waits.
        let _ = socket.set_read_timeout(Some(PATIENCE));
        Self {
            reader: BufReader::new(socket),
            unclaimed: VecDeque::new(),
            last_id: 0,
        }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        let _ = self.reader.get_ref().write_all(bytes);
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_bytes(
            format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
            )
            .as_bytes(),
        );
        self.last_id
    }

    /// The next message off the socket, or `None` if it has closed.
    #[track_caller]
    pub fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        if let Err(error) = self.reader.read_line(&mut line) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
        serde_json::from_str(&line).ok()
    }

    #[track_caller]
    fn claim(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let mut message = self
            .unclaimed
            .iter()
            .position(&wanted)
            .and_then(|index| self.unclaimed.remove(index));
        while !message.as_ref().is_some_and(&wanted) {
            self.unclaimed.extend(message);
            message = Some(self.receive().expect("the connection closed"));
        }
        message.unwrap()
    }

    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Answer {
        Answer(self.claim(|message| message["id"] == id))
    }

    #[track_caller]
    pub fn notification(&mut self) -> Value {
        self.claim(|message| message["method"].is_string())
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Answer {
        let id = self.send(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn read(&mut self, terminal: &str) -> Value {
        self.call("terminal.read", json!({"sessionId": terminal}))
            .ok()
    }

    #[track_caller]
    pub fn read_id(&mut self, terminal: &str) -> Value {
        self.read(terminal)["readId"].clone()
    }

    #[track_caller]
    pub fn read_when(&mut self, terminal: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(|| {
            Ok(self.read(terminal)).and_then(|read| {
                if holds(&read) {
                    Ok(read)
                } else {
                    Err(read.to_string())
                }
            })
        })
    }

    #[track_caller]
    pub fn write(&mut self, terminal: &str, data: &str) -> Answer {
        self.call(
            "terminal.write",
            json!({"sessionId": terminal, "data": data}),
        )
    }

    /// Asks for Enter on a fresh read.
    #[track_caller]
    pub fn enter(&mut self, terminal: &str) -> Answer {
        let read = self.read_id(terminal);
        self.call(
            "terminal.enter",
            json!({"sessionId": terminal, "readId": read}),
        )
    }

    #[track_caller]
    pub fn run(&mut self, terminal: &str, data: &str) -> Answer {
        self.call("terminal.run", json!({"sessionId": terminal, "data": data}))
    }

    /// Runs a line on a fresh read.
    #[track_caller]
    pub fn reply(&mut self, terminal: &str, data: &str) -> Answer {
        let read = self.read_id(terminal);
        self.call(
            "terminal.run",
            json!({"sessionId": terminal, "data": data, "readId": read}),
        )
    }

    #[track_caller]
    pub fn keys(&mut self, terminal: &str, keys: &[&str]) -> Answer {
        let read = self.read_id(terminal);
        self.call(
            "terminal.key",
            json!({"sessionId": terminal, "keys": keys, "readId": read}),
        )
    }

    /// Waits until the terminal shows `text` and has fallen quiet, and reads it.
    #[track_caller]
    pub fn sees(&mut self, terminal: &str, text: &str) -> Value {
        self.read_when(terminal, |read| {
            read["text"].as_str().unwrap().contains(text)
        });
        self.settle(terminal)
    }

    #[track_caller]
    pub fn settle(&mut self, terminal: &str) -> Value {
        self.call(
            "terminal.wait",
            json!({"sessionId": terminal, "quietMs": 300}),
        )
        .ok()["read"]
            .clone()
    }

    #[track_caller]
    pub fn wait(&mut self, params: Value) -> Value {
        self.call("terminal.wait", params).ok()
    }

    #[track_caller]
    pub fn commands(&mut self, terminal: &str) -> Vec<Value> {
        let listed = self.call("terminal.commands", json!({"sessionId": terminal}));
        listed.ok()["commands"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn start(&mut self, params: Value) -> String {
        self.call("terminal.start", params).ok()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn sessions(&mut self) -> Vec<Value> {
        self.call("terminal.list", json!({})).ok()["sessions"]
            .as_array()
            .unwrap()
            .clone()
    }
}
