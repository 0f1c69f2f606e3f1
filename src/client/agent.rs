//! An agent's connection: finding the workspace, saying hello, and making calls.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::control;
use crate::paths::Home;
use crate::protocol::control::{Status, VERSION};
use crate::protocol::{
    Code, Effect, Error, MAX_REQUEST_BYTES, Reply, Request, Result, params, results, rpc,
};
use crate::sys;

pub struct Connection {
    reader: BufReader<UnixStream>,
    /// It goes out with the first request, which saves a round trip.
    hello: Option<Request>,
    last_id: u64,
}

/// The named workspace, else `KEYWARD_SOCKET`, else the one around this process, else the only one.
fn find(workspace: Option<&str>) -> Result<UnixStream> {
    if let Some(name) = workspace {
        return Ok(super::connect(&Home::named(name)?.agent_socket())?.0);
    }
    let own = std::env::var_os("KEYWARD_SOCKET").filter(|path| !path.is_empty());
    if let Some(path) = own.or_else(socket_of_host) {
        return Ok(super::connect(Path::new(&path))?.0);
    }
    let mut found = super::running(
        Home::all()?
            .into_iter()
            .map(|home| Ok((super::connect(&home.agent_socket())?, home.name))),
    )?;
    let position = |pid: sys::Pid| found.iter().position(|((_, server), _)| *server == pid);
    let chosen = match found.len() {
        0 => {
            return Err(Error::new(
                Code::WorkspaceNotFound,
                "no workspace is running",
            ));
        }
        1 => Some(0),
        _ => {
            sys::ancestry(std::process::id() as sys::Pid).find_map(|process| position(process.pid))
        }
    };
    chosen
        .map(|index| found.swap_remove(index).0.0)
        .ok_or_else(|| {
            let names: Vec<&str> = found.iter().map(|(_, name)| name.as_str()).collect();
            let error = Error::new(
                Code::WorkspaceNotFound,
                format!("several workspaces are running: {}", names.join(", ")),
            );
            error.resolve("Name one, with -w or a tool's `workspace`.")
        })
}

/// The workspace that a command means, by the same rules.
pub fn home_of(workspace: Option<&str>) -> Result<Home> {
    home_behind(&find(workspace)?)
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

/// Makes a new terminal start in this process's folder, or relative to it.
pub fn locate_here(request: &mut Request) {
    if let Request::Start(start) = request
        && let Ok(folder) = std::path::absolute(start.cwd.as_deref().unwrap_or("."))
    {
        start.cwd = folder
            .into_os_string()
            .into_string()
            .ok()
            .or(start.cwd.take());
    }
}

impl Connection {
    pub fn open(workspace: Option<&str>, hello: params::Hello) -> Result<Self> {
        Ok(Self::over(find(workspace)?, hello))
    }

    pub fn at(home: &Home, hello: params::Hello) -> Result<Self> {
        Ok(Self::over(super::connect(&home.agent_socket())?.0, hello))
    }

    fn over(socket: UnixStream, hello: params::Hello) -> Self {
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
        self.reader.get_ref()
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
        // If the server has refused the connection, its reason is waiting to be read.
        let _ = self.socket().write_all(&lines);
        let lost = || match request.effect() {
            Effect::Acts => Error::new(
                Code::DeliveryUncertain,
                "the connection was lost before the answer came",
            ),
            _ => Error::new(
                Code::WorkspaceNotFound,
                "the workspace closed the connection",
            ),
        };
        loop {
            let line = self.next_line().ok_or_else(lost)?;
            let response: rpc::Response<'_> = serde_json::from_str(&line).map_err(|_| lost())?;
            match (
                response.error,
                response
                    .result
                    .filter(|_| response.id == Some(self.last_id)),
            ) {
                (Some(error), _) => return Err(self.blame_version(error)),
                (None, Some(result)) => {
                    return request.parse_reply(result.get()).map_err(|_| lost());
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
                "This workspace runs keyward {version}, and this is keyward {VERSION}. Call it with \
                 keyward {version}, or have the person end it and start it again when its work is done."
            )),
            _ => error,
        }
    }

    /// The next message, or `None` when the connection has ended.
    pub fn next_line(&mut self) -> Option<String> {
        let mut line = String::new();
        self.reader
            .read_line(&mut line)
            .ok()
            .filter(|_| line.ends_with('\n'))
            .map(|_| line)
    }
}
