//! An agent's connection: finding the workspace, saying hello, and making calls.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::control;
use super::socket::{Socket, is_timeout, workspace_at};
use crate::daemon::Daemon;
use crate::paths::Home;
use crate::protocol::control::{Status, VERSION};
use crate::protocol::{
    Code, Effect, Error, MAX_REQUEST_BYTES, Reply, Request, Result, params, results, rpc,
};
use crate::sys;

pub struct Connection {
    reader: BufReader<Socket>,
    /// It goes out with the first request, which saves a round trip.
    hello: Option<Request>,
    last_id: u64,
}

/// The named workspace, else `KEYWARD_SOCKET`, else the one around this process, else the only one
/// that is the person's.
/// Under a daemon that a terminal started, the second and third are only that terminal's.
fn find(workspace: Option<&str>) -> Result<Socket> {
    if let Some(name) = workspace {
        return Socket::connect(&Home::named(name)?.agent_socket());
    }
    let me = std::process::id() as sys::Pid;
    let daemon = Daemon::above(&Vec::from_iter(sys::ancestry(me)));
    let own = std::env::var_os("KEYWARD_SOCKET").filter(|path| !path.is_empty());
    let own = own.or_else(socket_of_host).map(PathBuf::from);
    let inherited = daemon.as_ref().and_then(socket_from_terminal);
    if let Some(path) = own.as_ref().filter(|_| own != inherited) {
        return Socket::connect(path);
    }
    let mut paths: Vec<PathBuf> = Home::all()?.iter().map(Home::agent_socket).collect();
    // A sandbox may show no other.
    let own = own.and_then(|own| Some(Home::around(&own)?.folder.join(own.file_name()?)));
    paths.extend(own.filter(|own| !paths.contains(own)));
    let mut found: Vec<(PathBuf, Socket)> = Vec::new();
    for path in paths {
        match Socket::connect(&path) {
            Err(error) if error.is(Code::WorkspaceNotFound) => continue,
            socket => found.push((path, socket?)),
        }
    }
    let missing = |why: &str| Error::new(Code::WorkspaceNotFound, why);
    let around = sys::ancestry(me)
        .take_while(|_| daemon.is_none())
        .find_map(|process| {
            found
                .iter()
                .position(|(_, socket)| socket.server() == process.pid)
        });
    if let Some(index) = around {
        return Ok(found.swap_remove(index).1);
    }
    let is_unseen = |path: &Path| {
        Home::around(path)
            .is_some_and(|home| control::quick_status(&home).is_ok_and(|status| status.unseen))
    };
    found.retain(|(path, _)| !is_unseen(path));
    if found.len() > 1 {
        let names: Vec<String> = found.iter().map(|(path, _)| workspace_at(path)).collect();
        let several = missing(&format!(
            "several workspaces are running: {}",
            names.join(", ")
        ));
        return Err(several.resolve("Name one, with -w or a tool's `workspace`."));
    }
    found
        .pop()
        .map(|(_, socket)| socket)
        .ok_or_else(|| missing("no workspace is running"))
}

/// The socket that a daemon knows only because a terminal of that workspace started it.
fn socket_from_terminal(daemon: &Daemon) -> Option<PathBuf> {
    sys::environment_variable(daemon.pid(), "KEYWARD_TERMINAL")?;
    sys::environment_variable(daemon.pid(), "KEYWARD_SOCKET").map(PathBuf::from)
}

/// The workspace that a command means, by the same rules.
pub fn home_of(workspace: Option<&str>) -> Result<Home> {
    home_behind(find(workspace)?.stream())
}

fn home_behind(socket: &UnixStream) -> Result<Home> {
    let socket = socket.peer_addr().ok();
    let home = socket.and_then(|socket| Home::around(socket.as_pathname()?));
    home.ok_or_else(|| Error::new(Code::WorkspaceNotFound, "the workspace has ended"))
}

/// Some hosts take every variable with `KEY` in its name from the programs that they start, and keep
/// it themselves.
fn socket_of_host() -> Option<OsString> {
    const GENERATIONS: usize = 4;
    if std::env::var_os("KEYWARD_RUNTIME_DIR").is_some() {
        return None;
    }
    let mut hosts = sys::ancestry(std::process::id() as sys::Pid)
        .skip(1)
        .take(GENERATIONS);
    let path = hosts.find_map(|host| sys::environment_variable(host.pid, "KEYWARD_SOCKET"))?;
    Path::new(&path).exists().then(|| path.into())
}

/// Makes a request's folder this process's, or relative to it.
pub fn locate_here(request: &mut Request) {
    if let Request::Start(params::Start { cwd, .. })
    | Request::ResumeWith(params::ResumeWith { cwd, .. }) = request
        && let Ok(folder) = std::path::absolute(cwd.as_deref().unwrap_or("."))
    {
        *cwd = folder.into_os_string().into_string().ok().or(cwd.take());
    }
}

impl Connection {
    pub fn open(workspace: Option<&str>, hello: params::Hello) -> Result<Self> {
        Ok(Self::over(find(workspace)?, hello))
    }

    pub fn at(home: &Home, hello: params::Hello) -> Result<Self> {
        Ok(Self::over(Socket::connect(&home.agent_socket())?, hello))
    }

    fn over(socket: Socket, hello: params::Hello) -> Self {
        Self {
            reader: BufReader::new(socket),
            hello: Some(Request::Hello(hello)),
            last_id: 0,
        }
    }

    /// Says hello by itself, before any call, for a caller that wants the answer.
    pub fn greet(&mut self) -> Result<results::Hello> {
        let hello = self.hello.take().expect("no call has been made");
        match self.call(&hello)? {
            Reply::Hello(answer) => Ok(answer),
            _ => unreachable!("a reply is parsed as its request's"),
        }
    }

    pub fn socket(&self) -> &UnixStream {
        self.reader.get_ref().stream()
    }

    /// Makes one call, and never repeats it.
    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        let mut lines = Vec::new();
        for request in self.hello.take().iter().chain([request]) {
            let start = lines.len();
            self.last_id += 1;
            rpc::write_message(&mut lines, Some(&self.last_id.into()), request);
            if lines.len() - start > MAX_REQUEST_BYTES {
                return Err(Error::new(
                    Code::LimitExceeded,
                    format!("a request may be at most {MAX_REQUEST_BYTES} bytes"),
                ));
            }
        }
        let lost = |cause: Error| match request.effect() {
            Effect::Acts => {
                let message = format!(
                    "{}, and the request may have been carried out",
                    cause.message
                );
                Error::new(Code::DeliveryUncertain, message)
            }
            _ => cause,
        };
        let closed = || {
            lost(Error::new(
                Code::WorkspaceNotFound,
                "the workspace closed the connection",
            ))
        };
        // If the server has refused the connection, its reason is waiting to be read.
        if is_timeout(&self.reader.get_mut().write_all(&lines)) {
            return Err(self.reader.get_ref().unanswered());
        }
        loop {
            let line = self.next_line().map_err(lost)?.ok_or_else(closed)?;
            let response: rpc::Response<'_> = serde_json::from_str(&line).map_err(|_| closed())?;
            match (
                response.error,
                response
                    .result
                    .filter(|_| response.id == Some(self.last_id)),
            ) {
                (Some(error), _) => return Err(self.blame_version(error)),
                (None, Some(result)) => {
                    return request.parse_reply(result.get()).map_err(|_| closed());
                }
                (None, None) => {}
            }
        }
    }

    /// A server of another version may refuse a request that no caller could correct.
    fn blame_version(&self, error: Error) -> Error {
        if !error.is(Code::InvalidRequest) {
            return error;
        }
        match home_behind(self.socket()).and_then(|home| control::quick_status(&home)) {
            Ok(Status { version, .. }) if version != VERSION => error.resolve(format!(
                "This workspace runs keyward {version}, and this is keyward {VERSION}. Ask the person to run \
                 `keyward restart`, which ends no program."
)),
            _ => error,
        }
    }

    /// The next message, or `None` when the connection has ended.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        let mut line = String::new();
        if is_timeout(&self.reader.read_line(&mut line)) {
            return Err(self.reader.get_ref().unanswered());
        }
        Ok(line.ends_with('\n').then_some(line))
    }
}
