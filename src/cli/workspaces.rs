//! Starting, attaching to and listing workspaces.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{note, print};
use crate::client::{attach, control};
use crate::config::Config;
use crate::geometry::Size;
use crate::git;
use crate::paths::{self, Home};
use crate::protocol::control::Status;
use crate::protocol::{Code, Error, Result};
use crate::server::{self, Plan};
use crate::sys::{self, Forked, Tty};
use crate::workspace::command::Command;

const DETACHED_SIZE: Size = Size::new(80, 24);

/// `keyward` alone.
pub fn resume(name: Option<String>) -> Result<()> {
    let (tty, folder) = (
        attach::own_tty()?,
        std::env::current_dir().unwrap_or_default(),
    );
    let found = match &name {
        Some(name) => Some(Home::named(name)?).filter(|home| control::status(home).is_ok()),
        None => match git::project_of(&folder) {
            Some(project) => of_project(project)?,
            None => latest()?
                .filter(|(_, status)| status.windows == 0)
                .map(|(home, _)| home),
        },
    };
    match found {
        Some(home) => show(&home, tty),
        None => start_and_show(name, Vec::new(), tty),
    }
}

pub fn new(name: Option<String>, command: Vec<String>, detached: bool) -> Result<()> {
    if !detached {
        return start_and_show(name, command, attach::own_tty()?);
    }
    print(&start(name, command, DETACHED_SIZE)?.name);
    Ok(())
}

pub fn attach(name: Option<String>) -> Result<()> {
    let none = || Error::new(Code::WorkspaceNotFound, "no workspace is running");
    let home = name.map_or_else(
        || latest()?.map(|(home, _)| home).ok_or_else(none),
        |name| Home::named(&name),
    );
    let shown = home.and_then(|home| {
        control::status(&home)?;
        show(&home, attach::own_tty()?)
    });
    shown.map_err(|error| match error.message.contains("running") {
        true => error.resolve("`keyward ls` lists the workspaces, and `keyward new` starts one."),
        false => error,
    })
}

/// Of the workspaces that were started in this repository, the one used last.
fn of_project(project: &Path) -> Result<Option<Home>> {
    let is_in_it = |status: &Status| {
        let folder = Path::new(&status.folder).canonicalize();
        folder.is_ok_and(|folder| git::project_of(&folder) == Some(project))
    };
    let found = answering()?.filter(|(_, status)| is_in_it(status));
    Ok(found
        .max_by_key(|(_, status)| status.last_used)
        .map(|(home, _)| home))
}

fn answering() -> Result<impl Iterator<Item = (Home, Status)>> {
    let all = control::survey()?.into_iter();
    Ok(all.filter_map(|(home, status)| Some((home, status.ok()?))))
}

/// The workspace that was used last, and a detached one before any other.
fn latest() -> Result<Option<(Home, Status)>> {
    Ok(answering()?.max_by_key(|(_, status)| (status.windows == 0, status.last_used)))
}

fn show(home: &Home, tty: Tty) -> Result<()> {
    let outcome = match control::move_window(home)? {
        Some(outcome) => outcome,
        None => attach::attach(home, tty)?,
    };
    print(&format!("[{outcome}]"));
    Ok(())
}

fn start_and_show(name: Option<String>, command: Vec<String>, tty: Tty) -> Result<()> {
    let home = start(name, command, tty.size().0)?;
    match show(&home, tty) {
        // Its command was over before there was anything to show, and the server took its folder away.
        Err(error) if error.is(Code::WorkspaceNotFound) && !home.folder.exists() => {
            _ = print(&format!("[workspace {} ended]", home.name))
        }
        shown => shown?,
    }
    Ok(())
}

/// Starts a server under `name` or, given none, under the first free name made from that of
/// the repository or folder.
fn start(name: Option<String>, command: Vec<String>, size: Size) -> Result<Home> {
    let config = Config::load(&paths::config_file(), Command::check_binding)
        .map_err(|why| Error::new(Code::ConfigInvalid, why))?;
    let folder = working_folder();
    let (stem, mut number) = (
        paths::name_after(git::project_of(&folder).unwrap_or(&folder)),
        1,
    );
    loop {
        let made = if number == 1 {
            stem.clone()
        } else {
            format!("{stem}-{number}")
        };
        let home = Home::named(name.as_ref().unwrap_or(&made))?;
        match fork(Plan {
            home: home.clone(),
            config: config.clone(),
            folder: folder.clone(),
            command: command.clone(),
            size,
        }) {
            Err(error) if error.is(Code::WorkspaceExists) && name.is_none() => number += 1,
            started => return started.map(|()| home),
        }
    }
}

fn working_folder() -> PathBuf {
    let Ok(real) = std::env::current_dir() else {
        note(
            "keyward: the current folder no longer exists, so the workspace starts in your home folder",
        );
        return std::env::home_dir()
            .filter(|home| home.is_dir())
            .unwrap_or_else(|| "/".into());
    };
    // The shell's spelling keeps the links that the person went through.
    let spelled = std::env::var_os("PWD").map(PathBuf::from);
    spelled
        .filter(|path| path.is_absolute() && path.canonicalize().is_ok_and(|path| path == real))
        .unwrap_or(real)
}

fn fork(plan: Plan) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::WorkspaceUnreachable,
            format!("the server cannot start: {cause}"),
        )
    };
    match sys::fork_daemon().map_err(|error| failed(&error))? {
        Forked::Server(report) => {
            server::run(plan, report);
            std::process::exit(0)
        }
        Forked::Parent(report) => {
            let line = BufReader::new(report)
                .lines()
                .next()
                .and_then(std::io::Result::ok)
                .unwrap_or_default();
            serde_json::from_str(&line)
                .map_err(|_| failed(&"it ended at once; it may be out of descriptors"))?
        }
    }
}

pub fn list(json: bool) -> Result<()> {
    let count = |number: usize, noun: &str| {
        format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
    };
    let mut entries = Vec::new();
    for (home, status) in control::survey()? {
        let words = status.as_ref().map_or_else(ToString::to_string, |status| {
            let state = if status.windows == 0 {
                "detached"
            } else {
                "attached"
            };
            let attention = match status.attention {
                0 => String::new(),
                count => format!(", {count} waiting for you"),
            };
            format!(
                "{}, {}, {state}{attention}",
                count(status.tabs, "tab"),
                count(status.terminals, "terminal")
            )
        });
        let mut entry = status.map_or_else(
            |error| serde_json::json!({"error": error}),
            |status| serde_json::json!(status),
        );
        entry["name"] = home.name.as_str().into();
        entries.push(entry);
        if !json {
            print(&format!("{}: {words}", home.name));
        }
    }
    if json {
        print(&serde_json::json!({"workspaces": entries}).to_string());
    } else if entries.is_empty() {
        note("no workspace is running");
    }
    Ok(())
}
