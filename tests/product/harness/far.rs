//! Another machine: a sandbox behind a real sshd on the loopback address, with a line to it that a
//! test can cut, stall and delay.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::{KEYWARD, Sandbox, ssh};

#[derive(Default)]
struct Line {
    is_down: AtomicBool,
    is_stalled: AtomicBool,
    /// Each way.
    delay_ms: AtomicU64,
    connections: Mutex<Vec<TcpStream>>,
    logins: AtomicU64,
}

pub struct Far {
    pub sandbox: Sandbox,
    port: u16,
    line: Arc<Line>,
}

impl Far {
    /// A login there runs the script `login`, which a test may replace.
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("bin")).unwrap();
        std::os::unix::fs::symlink(KEYWARD, sandbox.path("bin/keyward")).unwrap();
        let home = sandbox.path("").display().to_string();
        let command = format!("env KEYWARD_RUNTIME_DIR={home}run SHELL=bash sh {home}login");
        sandbox.write("login", "PATH=$HOME/bin:$PATH; exec $SSH_ORIGINAL_COMMAND");
        let sshd = ssh::prepare_server(&sandbox, &command);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, line) = (
            listener.local_addr().unwrap().port(),
            Arc::new(Line::default()),
        );
        let weak = Arc::downgrade(&line);
        thread::spawn(move || {
            for outer in listener.incoming().flatten() {
                let Some(line) = weak.upgrade() else { return };
                if !line.is_down.load(SeqCst) {
                    serve(outer, &sshd, line);
                }
            }
        });
        Self {
            sandbox,
            port,
            line,
        }
    }

    /// For `[hosts]`.
    pub fn command(&self) -> String {
        format!(
            "ssh -F /dev/null -p {} -i {} -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 127.0.0.1",
            self.port,
            self.sandbox.path("user_key").display()
        )
    }

    /// Cuts every connection, and takes no more until it is up again.
    pub fn set_down(&self, is_down: bool) {
        self.line.is_down.store(is_down, SeqCst);
        for connection in self.line.connections.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    pub fn stall(&self, is_stalled: bool) {
        self.line.is_stalled.store(is_stalled, SeqCst);
    }

    pub fn delay_round_trips(&self, milliseconds: u64) {
        self.line.delay_ms.store(milliseconds / 2, SeqCst);
    }

    pub fn logins(&self) -> u64 {
        self.line.logins.load(SeqCst)
    }
}

impl Drop for Far {
    fn drop(&mut self) {
        self.stall(false);
        self.set_down(true);
    }
}

/// Starts sshd for one connection, as inetd would.
fn serve(outer: TcpStream, sshd: &[String], line: Arc<Line>) {
    outer.set_nodelay(true).unwrap();
    line.logins.fetch_add(1, SeqCst);
    line.connections
        .lock()
        .unwrap()
        .push(outer.try_clone().unwrap());
    let (inner, its) = UnixStream::pair().unwrap();
    let its = OwnedFd::from(its);
    let mut server = Command::new(&sshd[0])
        .args(&sshd[1..])
        .stdin(its.try_clone().unwrap())
        .stdout(its)
        .spawn()
        .unwrap();
    let (from_outer, from_inner, other) = (
        outer.try_clone().unwrap(),
        inner.try_clone().unwrap(),
        line.clone(),
    );
    thread::spawn(move || {
        pass_on(from_inner, &outer, &other);
        let _ = outer.shutdown(Shutdown::Both);
    });
    thread::spawn(move || {
        pass_on(from_outer, &inner, &line);
        let _ = inner.shutdown(Shutdown::Both);
        server.wait()
    });
}

fn pass_on(mut from: impl Read + Send + 'static, mut to: impl Write, line: &Line) {
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer)
            && sender
                .send((Instant::now(), buffer[..count].to_vec()))
                .is_ok()
        {}
    });
    for (sent, chunk) in chunks {
        thread::sleep(
            Duration::from_millis(line.delay_ms.load(SeqCst)).saturating_sub(sent.elapsed()),
        );
        while line.is_stalled.load(SeqCst) {
            thread::sleep(Duration::from_millis(5));
        }
        if to.write_all(&chunk).is_err() {
            return;
        }
    }
}
