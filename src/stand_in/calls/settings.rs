//! The commands that set and show options and the environment.

use super::client::Client;
use crate::cli::print;
use crate::protocol::outline::{Holder, Setting};
use crate::stand_in::commands::Verb;
use crate::stand_in::line::Call;
use crate::stand_in::options::{self, BASE_INDEX, REMAIN_ON_EXIT, SYNCHRONIZE_PANES};
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, quoted, variables};
use crate::text;
use crate::workspace::command::{Command, Reach, Variable};

fn is_global(call: &Call) -> bool {
    call.flags.has('g') || call.flags.has('s')
}

/// Tools set and ask how a session is to be before they start the first.
fn place_of(client: &Client, call: &Call) -> Result<Option<Place>> {
    let found: Result<Place> = client.find(call.target(), Level::Pane);
    if is_global(call) && call.target().is_none() {
        return Ok(found
            .ok()
            .filter(|place| place.terminal_in_session().is_ok()));
    }
    found.map(Some)
}

fn holder_of(call: &Call, place: &Place) -> Result<Holder> {
    let is_windows: bool = call.flags.has('w')
        || matches!(call.verb(), Verb::SetWindowOption | Verb::ShowWindowOptions)
        || call.argument(0).is_some_and(options::is_windows);
    Ok(if is_global(call) {
        Holder::Global
    } else if call.flags.has('p') {
        Holder::Pane(place.terminal()?)
    } else if is_windows {
        Holder::Tab(place.tab()?.id)
    } else {
        Holder::Session
    })
}

/// With no `value` it is unset.
fn store(holder: Holder, name: &str, value: Option<String>) -> Command {
    let name: String = name.to_owned();
    match value {
        Some(_) => Command::Set(Setting {
            holder,
            name,
            value,
        }),
        None => Command::Unset(holder, name),
    }
}

pub fn set_option(client: &mut Client, call: &Call) -> Result<()> {
    let (place, name) = (place_of(client, call)?, call.arguments[0].as_str());
    let old: Option<String> = options::value_of(name, place.as_ref());
    let value: Option<String> = match call.argument(1) {
        _ if call.flags.has('u') => None,
        None => Some(
            if old.as_deref() == Some("on") {
                "off"
            } else {
                "on"
            }
            .to_owned(),
        ),
        Some(format) if call.flags.has('F') => Some(variables::expand(
            format,
            place.as_ref().ok_or("no current session")?,
        )?),
        Some(more) if call.flags.has('a') => Some(old.unwrap_or_default() + more),
        Some(value) => Some(value.to_owned()),
    };
    let is_global: bool = is_global(call);
    // A global option is for the sessions that this caller goes on to start, too.
    if is_global && options::check_setting(name, value.as_deref(), None).is_ok() {
        client.set_for_new_sessions(Setting {
            holder: Holder::Global,
            name: name.to_owned(),
            value: value.clone(),
        });
    }
    match options::check_setting(name, value.as_deref(), place.as_ref()) {
        Err(_) if call.flags.has('q') => return Ok(()),
        checked => checked?,
    }
    let Some(place) = place else { return Ok(()) };
    let holder: Holder = holder_of(call, &place)?;
    match (name, value.as_deref()) {
        (REMAIN_ON_EXIT, word) if is_global => keep_pane(client, &place, holder, word)?,
        (REMAIN_ON_EXIT, word) => return keep_pane(client, &place, holder, word),
        (SYNCHRONIZE_PANES, Some("on")) => {
            let text =
                vec!["tmux's synchronize-panes is on, but your keys go to one pane".to_owned()];
            client.run_in_tab(&place, Command::Message { text })?;
        }
        _ => {}
    }
    client.run_in_session(&place, store(holder, name, value))
}

fn keep_pane(client: &mut Client, place: &Place, holder: Holder, word: Option<&str>) -> Result<()> {
    let when = options::keep_named(word)?;
    let within = |within: Option<Reach>| Command::KeepPane { when, within };
    match holder {
        Holder::Pane(_) => client.run_in_pane(place, within(None)),
        Holder::Tab(_) => client.run_in_tab(place, within(Some(Reach::Tab))),
        _ => client.run_in_session(place, within(Some(Reach::Workspace))),
    }
}

pub fn show_options(client: &Client, call: &Call) -> Result<()> {
    let show = |name: &str, value: &str| {
        let line: String = match value {
            _ if call.flags.has('v') => value.to_owned(),
            _ => format!("{name} {}", in_quotes_if_needed(value)),
        };
        print(&text::visible(&line));
    };
    let (is_global, place) = (is_global(call), place_of(client, call)?);
    let mut held: Vec<&Setting> = Vec::new();
    if let Some(place) = &place {
        held.extend(options::held_by(holder_of(call, place)?, place));
    }
    let Some(name) = call.argument(0) else {
        held.sort_by_key(|each| &each.name);
        held.iter()
            .for_each(|each| show(&each.name, each.value.as_deref().unwrap_or_default()));
        return Ok(());
    };
    let value: Option<String> = match held.iter().find(|each| each.name == name) {
        Some(own) => own.value.clone(),
        None if name.starts_with('@') && !call.flags.has('A') => None,
        // A new session counts from 0, whatever the caller's workspace does.
        None => options::value_of(
            name,
            place.as_ref().filter(|_| !is_global || name != BASE_INDEX),
        ),
    };
    match value {
        Some(value) => show(name, &value),
        None if call.flags.has('q') => {}
        None => return Err(format!("invalid option: {}", quoted(name))),
    }
    Ok(())
}

fn in_quotes_if_needed(value: &str) -> String {
    if value.is_empty() {
        "''".to_owned()
    } else if value.contains([' ', '#', '\'', '"', ';', '$', '{', '}', '%']) {
        format!(
            "\"{}\"",
            value
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('$', "\\$")
        )
    } else {
        value.to_owned()
    }
}

pub fn set_environment(client: &mut Client, call: &Call) -> Result<()> {
    let (place, name) = (
        client.find(call.target(), Level::Session)?,
        call.arguments[0].clone(),
    );
    let value: Option<String> = call.argument(1).map(str::to_owned);
    Variable::new(name.clone(), value.clone().unwrap_or_default())?;
    let holder = Holder::Environment;
    let command: Command = match (value, call.flags.has('u'), call.flags.has('r')) {
        (None, true, _) => Command::Unset(holder, name),
        (None, _, true) => Command::Set(Setting {
            holder,
            name,
            value: None,
        }),
        (None, ..) => return Err("no value specified".into()),
        (value, false, false) => Command::Set(Setting {
            holder,
            name,
            value,
        }),
        (Some(_), ..) => return Err("can't specify a value with -u or -r".into()),
    };
    client.run_in_session(&place, command)
}

pub fn show_environment(client: &Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Session)?;
    let mut all: Vec<&Setting> = options::held_by(Holder::Environment, &place).collect();
    if let Some(name) = call.argument(0) {
        all.retain(|each| each.name == name);
        if all.is_empty() {
            return Err(format!("unknown variable: {}", quoted(name)));
        }
    }
    all.sort_by_key(|each| &each.name);
    for Setting { name, value, .. } in all {
        print(&text::visible(&match value {
            Some(value) => format!("{name}={value}"),
            None => format!("-{name}"),
        }));
    }
    Ok(())
}
