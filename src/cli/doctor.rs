//! `keyward doctor`: tries each thing that keyward depends on, and says what to do about those that fail.

use std::process::Command;
use std::time::{Duration, Instant};

use super::print;
use crate::client::agent::Connection;
use crate::client::control;
use crate::config::Config;
use crate::geometry::Size;
use crate::paths::{self, Home};
use crate::program_folder::ProgramFolder;
use crate::protocol::control::VERSION;
use crate::protocol::{Code, Request, params};
use crate::shell::Shell;
use crate::sys::{self, Chunk, Pty};
use crate::term::{self, Term};
use crate::text::{self, Utf8Stream};
use crate::{server, shell, workspace};

const SIZE: Size = Size::new(80, 24);
const PROMPT_WAIT: Duration = Duration::from_secs(8);

type Finding = Result<String, String>;

/// Gives the exit status.
pub fn examine() -> u8 {
    let mut failed = false;
    let mut report = |what: &str, finding: Finding| {
        failed |= finding.is_err();
        let (verdict, detail) = match finding {
            Ok(detail) => ("ok", detail),
            Err(detail) => ("FAIL", detail),
        };
        print(&text::visible(&format!("{verdict:<5}{what}: {detail}")));
    };
    report("version", Ok(format!("keyward {VERSION}")));
    let file = paths::config_file();
    let config = Config::load(&file, workspace::command::Command::check_binding);
    let absence: &str = if file.exists() {
        ""
    } else {
        " (absent; using the defaults)"
    };
    let place: String = format!("{}{absence}", file.display());
    report("config", config.clone().map(|_| place));
    report(
        "runtime folder",
        paths::runtime_folder()
            .map(|folder| folder.display().to_string())
            .map_err(|error| error.to_string()),
    );
    for home in Home::all().unwrap_or_default() {
        if home.control_socket().exists() {
            report(&format!("workspace {}", home.name), sockets(&home));
        }
    }
    report("audit log", audit_log());
    let mut words = config.map(|config| config.shell).unwrap_or_default();
    if words.is_empty() {
        words.push(sys::login_shell());
    }
    report("prompt marks", marks(&words));
    report("nested shells and ssh", Ok(nested_marks(&words[0])));
    failed.into()
}

fn sockets(home: &Home) -> Finding {
    let status = match control::status(home) {
        Err(error) if error.is(Code::WorkspaceNotFound) => {
            return Ok(format!(
                "not running; {}",
                server::explain_death(&home.name)
            ));
        }
        status => status.map_err(|error| error.to_string())?,
    };
    let hello = params::Hello {
        name: "doctor".into(),
        require_read: false,
    };
    let greeted = Connection::open(Some(&home.name), hello.clone())
        .and_then(|mut agent| agent.call(&Request::Hello(hello)));
    greeted.map_err(|error| error.to_string())?;
    if status.version != VERSION {
        return Err(format!(
            "its server is keyward {}; `keyward restart` brings it up to date",
            status.version
        ));
    }
    Ok(format!(
        "both sockets answer (keyward {}, pid {})",
        status.version, status.pid
    ))
}

fn audit_log() -> Finding {
    let path = paths::audit_file();
    let opened = paths::open_log(&path);
    opened.map(|_| path.display().to_string()).map_err(|error| {
        format!(
            "{} cannot be written: {error}. Agents' input is refused until it can; XDG_STATE_HOME moves it",
            path.display()
        )
    })
}

/// Starts the person's shell as a pane would, and waits for its first marked prompt.
fn marks(shell: &[String]) -> Finding {
    let folder = ProgramFolder::under(&paths::state_folder());
    let mut command = Command::new(&shell[0]);
    command.args(&shell[1..]).env("TERM", term::TERM);
    // A startup file that runs keyward unless one of these is set is to start no workspace here.
    command.envs([("KEYWARD_TERMINAL", "0"), ("TMUX", "/dev/null/doctor,0,0")]);
    let has_scripts = shell::add_marks(&mut command, &folder).map_err(|error| error.to_string())?;
    match Pty::spawn(command, SIZE) {
        Err(error) => Err(format!(
            "cannot start {}: {error}. Set SHELL, or `shell` in the config file",
            shell[0]
        )),
        Ok(pty) if Shell::of(&shell[0]).is_some() && shows_marks(&pty) => {
            Ok(format!("{} sends them", shell[0]))
        }
        Ok(_) if !has_scripts => Ok(format!(
            "none for `{}`, so agents get no exit codes. {}",
            shell.join(" "),
            shell::init_hint(&shell[0])
        )),
        Ok(_) => Err(format!(
            "{} sent none; check whether its startup files wait for input or exec another shell. {}",
            shell[0],
            shell::init_hint("")
        )),
    }
}

fn nested_marks(program: &str) -> String {
    format!(
        "they send marks only if their startup file loads them. {} On a host without keyward, \
         paste what `keyward shell-init` prints for its shell.",
        shell::init_hint(program)
    )
}

fn shows_marks(pty: &Pty) -> bool {
    let mut term = Term::new(SIZE, 0);
    let mut stream = Utf8Stream::default();
    let began = Instant::now();
    term.marks.expect_shell(pty.child);
    while began.elapsed() < PROMPT_WAIT {
        match pty.read(&mut [0; sys::MAX_PACKET]) {
            Chunk::Output(bytes) => term.feed(&stream.decode(bytes)),
            _ => std::thread::sleep(Duration::from_millis(5)),
        }
        pty.write(&term.take_replies());
        if term.marks.are_own() && term.marks.waiting().is_some() {
            return true;
        }
    }
    false
}
