//! Starting, attaching to and listing workspaces.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{note, print, saved};
use crate::client::attach::{self, Client, Start};
use crate::client::{agent, control};
use crate::config::Config;
use crate::geometry::Size;
use crate::git;
use crate::paths::{self, Address, Home};
use crate::persist::{Contents, Store};
use crate::protocol::control::Status;
use crate::protocol::{Code, Error, Result};
use crate::server::{self, Plan, TmuxSession};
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
            Some(project) => of_project(&project)?,
            None => control::latest()?
                .filter(|(_, status)| status.windows == 0)
                .map(|(home, _)| home),
        },
    };
    match found {
        Some(home) => show(Start::Here(home), tty),
        None if name.is_some() => start_and_show(name, None, tty),
        None => start_and_show(
            saved::latest(git::project_of(&folder).as_deref())?,
            None,
            tty,
        ),
    }
}

pub fn new(
    name: Option<String>,
    layout: Option<PathBuf>,
    command: Vec<String>,
    detached: bool,
) -> Result<()> {
    let contents: Option<Contents> = match layout {
        Some(file) => Some(Contents::Layout(saved::read_layout(
            &file,
            &working_folder(),
        )?)),
        None if command.is_empty() => None,
        None => Some(Contents::Command(command)),
    };
    let name: Option<String> = match &contents {
        Some(Contents::Layout(blueprint)) => name.or(blueprint.name.clone()),
        _ => name,
    };
    if !detached {
        return start_and_show(name, contents, attach::own_tty()?);
    }
    print(&start(name, contents, DETACHED_SIZE)?.name);
    Ok(())
}

pub fn attach(name: Option<String>) -> Result<()> {
    if let Some(address) = name.as_deref().and_then(Address::parse) {
        return show(Start::Far(address), attach::own_tty()?);
    }
    let none = || Error::new(Code::WorkspaceNotFound, "no workspace is running");
    let home: Home = name.map_or_else(
        || match control::latest()? {
            Some((home, _)) => Ok(home),
            None => Home::named(&saved::latest(None)?.ok_or_else(none)?),
        },
        |name| Home::named(&name),
    )?;
    match control::status(&home) {
        Err(error) if error.is(Code::WorkspaceNotFound) && Store::of(&home).exists() => {
            start_and_show(Some(home.name), None, attach::own_tty()?)
        }
        status => status.and_then(|_| show(Start::Here(home), attach::own_tty()?)),
    }
}

/// Of the workspaces that were started in this repository, the one used last.
fn of_project(project: &Path) -> Result<Option<Home>> {
    let is_in_it = |status: &Status| {
        let folder = Path::new(&status.folder).canonicalize();
        folder.is_ok_and(|folder| git::project_of(&folder).as_deref() == Some(project))
    };
    let found = control::answering()?.filter(|(_, status)| is_in_it(status));
    Ok(found
        .max_by_key(|(_, status)| status.last_used)
        .map(|(home, _)| home))
}

fn show(start: Start, tty: Tty) -> Result<()> {
    let name: String = match &start {
        Start::Here(home) => home.name.clone(),
        Start::Far(address) => address.to_string(),
    };
    let outcome = match control::move_window(name)? {
        Some(outcome) => outcome,
        None => attach::attach(start, tty, Client::Keyward)?,
    };
    print(&format!("[{outcome}]"));
    Ok(())
}

fn start_and_show(name: Option<String>, contents: Option<Contents>, tty: Tty) -> Result<()> {
    let may_join: bool = contents.is_none();
    let saved: Option<Home> = name.as_deref().map(Home::named).transpose()?;
    let saved: Option<Home> = saved.filter(|home| {
        may_join && Store::of(home).exists() && control::quick_status(home).is_err()
    });
    let home = match (start(name, contents, tty.size().0), saved) {
        // Windows that open together after a reboot all restore it, and one is first.
        (Err(error), Some(home)) if error.is(Code::WorkspaceExists) => wait_for(home),
        (started, _) => started?,
    };
    show(Start::Here(home), tty)
}

/// Gives a server that has taken its name a moment to listen.
fn wait_for(home: Home) -> Home {
    for _ in 0..100 {
        if !control::status(&home).is_err_and(|error| error.is(Code::WorkspaceNotFound)) {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    home
}

/// Starts a server under `name` or, given none, under the first free name made from that of
/// the repository or folder. Given no `contents`, it has what was saved under `name`, or a shell.
fn start(name: Option<String>, contents: Option<Contents>, size: Size) -> Result<Home> {
    let config = load_config()?;
    let folder = working_folder();
    let (stem, mut number) = (
        paths::name_after(git::project_of(&folder).as_deref().unwrap_or(&folder)),
        1,
    );
    loop {
        let made = if number == 1 {
            stem.clone()
        } else {
            format!("{stem}-{number}")
        };
        let home = Home::named(name.as_ref().unwrap_or(&made))?;
        let store = Store::of(&home);
        if name.is_none() && store.exists() {
            number += 1;
            continue;
        }
        let mut plan = Plan {
            home: home.clone(),
            config: config.clone(),
            folder: folder.clone(),
            contents: contents.clone().unwrap_or(Contents::Command(Vec::new())),
            notices: Vec::new(),
            size,
            tmux_session: None,
        };
        if contents.is_none() && store.exists() {
            let mut saved = store
                .load()
                .map_err(|fault| saved::unreadable(&home, &fault))?;
            store.add_histories(&mut saved.blueprint);
            if saved.is_in_doubt {
                plan.notices.push(
                    "a pane was made private after the last save, so all are private now".into(),
                );
            }
            plan.contents = Contents::Saved(saved.blueprint);
            if let Some(damage) = saved.damage {
                plan.notices.push(format!(
                    "restored from the save before a damaged one: {damage}"
                ));
            }
        }
        if let Contents::Layout(blueprint) | Contents::Saved(blueprint) = &plan.contents
            && let Some(own) = blueprint.folder.as_ref().filter(|own| own.is_dir())
        {
            plan.folder = own.clone();
        }
        match fork(plan) {
            Err(error) if error.is(Code::WorkspaceExists) && name.is_none() => number += 1,
            started => {
                for notice in started? {
                    note(&format!("keyward: {notice}"));
                }
                return Ok(home);
            }
        }
    }
}

/// `folder` starts at the caller's own.
pub fn start_tmux_session(
    home: Home,
    session: TmuxSession,
    command: Vec<String>,
    folder: &Path,
    size: Size,
) -> Result<()> {
    let folder = paths::existing_folder(folder, &working_folder())
        .map_err(|why| Error::new(Code::TerminalCwdInvalid, why))?;
    let plan = Plan {
        home,
        config: load_config()?,
        folder,
        contents: Contents::Command(command),
        notices: Vec::new(),
        size,
        tmux_session: Some(session),
    };
    fork(plan).map(drop)
}

fn load_config() -> Result<Config> {
    Config::load(&paths::config_file(), Command::check_binding)
        .map_err(|why| Error::new(Code::ConfigInvalid, why))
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

/// Gives what the server has to tell the person.
fn fork(plan: Plan) -> Result<Vec<String>> {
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

/// One that fails keeps none of the others from being restarted.
pub fn restart(name: Option<String>, is_for_all: bool, json: bool) -> Result<()> {
    let homes: Vec<Home> = match is_for_all {
        true => control::survey()?
            .into_iter()
            .map(|(home, _)| home)
            .collect(),
        false => vec![agent::home_of(name.as_deref())?],
    };
    let mut failure: Option<Error> = None;
    for home in homes {
        match control::restart(&home) {
            Ok(version) if json => {
                _ = print(&serde_json::json!({"name": home.name, "version": version}).to_string())
            }
            Ok(version) => _ = print(&format!("{}: restarted as keyward {version}", home.name)),
            Err(mut error) => {
                error.message = format!("workspace {}: {}", home.name, error.message);
                failure
                    .replace(error)
                    .inspect(|earlier| note(&format!("keyward: {}", earlier.message)));
            }
        }
    }
    failure.map_or(Ok(()), Err)
}

pub fn list(json: bool) -> Result<()> {
    let count = |number: usize, noun: &str| {
        format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
    };
    let mut entries = Vec::new();
    let mut running: Vec<String> = Vec::new();
    for (home, status) in control::survey()? {
        running.push(home.name.clone());
        let words = status.as_ref().map_or_else(ToString::to_string, |status| {
            let state = if status.unseen {
                "started by a tool and not yet seen"
            } else if status.windows == 0 {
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
        entry["saved"] = false.into();
        entries.push(entry);
        if !json {
            print(&format!("{}: {words}", home.name));
        }
    }
    for dormant in saved::dormant(&running)? {
        let (words, mut entry) = match &dormant.saved {
            Ok(saved) => {
                let tabs = &saved.blueprint.tabs;
                let terminals: usize = tabs.iter().map(|tab| tab.root.panes().len()).sum();
                let folder: PathBuf = saved.blueprint.folder.clone().unwrap_or_default();
                let entry = serde_json::json!({
                    "tabs": tabs.len(),
                    "terminals": terminals,
                    "windows": 0,
                    "attention": 0,
                    "lastUsed": dormant.saved_at,
                    "folder": folder.to_string_lossy(),
                });
                let (tabs, terminals) = (count(tabs.len(), "tab"), count(terminals, "terminal"));
                (format!("{tabs}, {terminals}, saved"), entry)
            }
            Err(fault) => (
                format!("saved, but cannot be restored: {fault}"),
                serde_json::json!({"error": saved::unreadable(&dormant.home, fault)}),
            ),
        };
        entry["name"] = dormant.home.name.as_str().into();
        entry["saved"] = true.into();
        entries.push(entry);
        if !json {
            print(&format!("{}: {words}", dormant.home.name));
        }
    }
    if json {
        print(&serde_json::json!({"workspaces": entries}).to_string());
    } else if entries.is_empty() {
        note("no workspace is running");
    }
    Ok(())
}
