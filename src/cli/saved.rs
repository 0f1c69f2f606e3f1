//! Layout files and saved workspaces, as the command line reads, prints and forgets them.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::print;
use crate::client::{agent, control};

use crate::paths::{self, Home};
use crate::persist::{Blueprint, Fault, Saved, Store};
use crate::protocol::{Code, Error, Result};
use crate::{git, server, text};

/// A workspace that has a file and no server.
pub struct Dormant {
    pub home: Home,
    pub saved: std::result::Result<Saved, Fault>,
    /// Milliseconds since 1970.
    pub saved_at: u64,
}

/// In order of name. `running` are the names to leave out.
pub fn dormant(running: &[String]) -> Result<Vec<Dormant>> {
    let mut all: Vec<Dormant> = Vec::new();
    for home in Store::homes()? {
        let store = Store::of(&home);
        if let Some(time) = store.saved_at().filter(|_| !running.contains(&home.name)) {
            let age = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            all.push(Dormant {
                home,
                saved: store.load(),
                saved_at: age.as_millis() as u64,
            });
        }
    }
    Ok(all)
}

/// The name of the workspace that was saved last, of those started in `project` if one is given.
pub fn latest(project: Option<&Path>) -> Result<Option<String>> {
    let survey = control::survey()?.into_iter();
    let running: Vec<String> = survey.map(|(home, _)| home.name).collect();
    let is_wanted = |saved: &Saved| {
        let folder: Option<&PathBuf> = saved.blueprint.folder.as_ref();
        let real: Option<PathBuf> = folder.and_then(|folder| folder.canonicalize().ok());
        project.is_none() || real.as_deref().and_then(git::project_of).as_deref() == project
    };
    let found = dormant(&running)?.into_iter();
    Ok(found
        .filter(|each| each.saved.as_ref().is_ok_and(is_wanted))
        .max_by_key(|each| each.saved_at)
        .map(|each| each.home.name))
}

pub fn unreadable(home: &Home, fault: &Fault) -> Error {
    let message: String = format!("workspace {} cannot be restored: {fault}", home.name);
    Error::new(Code::ConfigInvalid, message).resolve(format!(
        "Correct the file, or set it aside with `keyward kill {}`.",
        home.name
    ))
}

/// `file` may be the name of one in the config folder, which comes before a file of that name here.
pub fn read_layout(file: &Path, working_folder: &Path) -> Result<Blueprint> {
    let invalid = |fault: Fault| Error::new(Code::ConfigInvalid, fault.to_string());
    let named: PathBuf = paths::layouts_folder().join(file);
    let named: PathBuf = if named.extension().is_some_and(|end| end == "toml") && !file.exists() {
        named
    } else {
        named.with_added_extension("toml")
    };
    let is_name: bool = file.components().count() == 1;
    if is_name && named.exists() {
        return Blueprint::load(&named, working_folder).map_err(invalid);
    } else if is_name && (file.is_dir() || !file.exists()) {
        let message: String = format!(
            "there is no file ./{}, and no layout {}",
            file.display(),
            named.display()
        );
        let error = Error::new(Code::ConfigInvalid, text::visible(&message));
        return Err(error.resolve("Name a file, or put one there; `keyward save` prints one."));
    }
    let whole: PathBuf = working_folder.join(file).components().collect();
    // A pipe lies in no folder that means anything.
    let is_stream: bool = !whole.is_file() || whole.parent() == Some(Path::new("/dev"));
    let base: Option<&Path> = whole.parent().filter(|_| !is_stream);
    Blueprint::load(file, base.unwrap_or(working_folder)).map_err(invalid)
}

/// `keyward save`.
pub fn print_layout(name: Option<String>, json: bool) -> Result<()> {
    let home: Home = agent::home_of(name.as_deref())?;
    let layout: String = control::layout(&home)?;
    if json {
        print(&serde_json::json!({"layout": layout}).to_string());
    } else {
        print(layout.trim_end());
    }
    Ok(())
}

/// Ends a running workspace, which forgets itself, or forgets a saved one.
pub fn kill(home: &Home) -> Result<()> {
    let store = Store::of(home);
    let killed: Result<()> = control::kill(home);
    let had_died: bool = killed
        .as_ref()
        .is_err_and(|error| error.is(Code::WorkspaceNotFound))
        && server::clear_remains(home);
    match killed {
        Err(error) if error.is(Code::WorkspaceNotFound) && store.exists() => {
            store.forget().map_err(|error| {
                let message = format!("cannot forget workspace {}: {error}", home.name);
                Error::new(Code::WorkspaceUnreachable, message)
            })
        }
        _ if had_died => Ok(()),
        outcome => outcome,
    }
}
