//! The commands that print what is there.

use jiff::fmt::strtime::{BrokenDownTime, Config};

use super::client::Client;
use crate::cli::print;
use crate::stand_in::commands::{self, DECLARATIONS};
use crate::stand_in::line::Call;
use crate::stand_in::session::Place;
use crate::stand_in::target::Level;
use crate::stand_in::{Result, format, variables};
use crate::workspace::command::Command;

const SESSION: &str = "#{session_name}: #{session_windows} windows (created #{t:session_created})\
    #{?session_attached, (attached),}";
const WINDOW: &str = "#{window_index}: #{window_name}#{window_raw_flags} (#{window_panes} panes) \
    [#{window_width}x#{window_height}]";
const WINDOW_END: &str = " #{window_id}#{?window_active, (active),}";
const PANE: &str = "#{pane_index}: [#{pane_width}x#{pane_height}] #{pane_id}\
    #{?pane_active, (active),}#{?pane_dead, (dead),}";
const MESSAGE: &str = "[#{session_name}] #{window_index}:#{window_name}, current pane #{pane_index} \
    - (%H:%M %d-%b-%y)";

fn all_sessions(client: &Client) -> Result<Vec<Place>> {
    Ok(client.sessions()?.iter().map(Place::of_session).collect())
}

/// Prints a line for each of `places` that the call's filter lets through.
fn print_each(call: &Call, usual_format: &str, places: Vec<Place>) -> Result<()> {
    let format = call.flags.value('F').unwrap_or(usual_format);
    let mut lines = Vec::new();
    for place in places {
        if format::is_true(&variables::expand(
            call.flags.value('f').unwrap_or("1"),
            &place,
        )?) {
            lines.push(variables::expand(format, &place)?);
        }
    }
    if !lines.is_empty() {
        print(&lines.join("\n"));
    }
    Ok(())
}

pub fn list_sessions(client: &Client, call: &Call) -> Result<()> {
    print_each(call, SESSION, all_sessions(client)?)
}

pub fn list_windows(client: &Client, call: &Call) -> Result<()> {
    if call.flags.has('a') {
        let tabs = all_sessions(client)?.iter().flat_map(Place::tabs).collect();
        return print_each(call, &format!("#{{session_name}}:{WINDOW} "), tabs);
    }
    let session = client.find(call.target(), Level::Session)?;
    print_each(call, &[WINDOW, WINDOW_END].concat(), session.tabs())
}

pub fn list_panes(client: &Client, call: &Call) -> Result<()> {
    let (start, panes) = if call.flags.has('a') {
        let panes = all_sessions(client)?
            .iter()
            .flat_map(Place::all_panes)
            .collect();
        ("#{session_name}:#{window_index}.", panes)
    } else if call.flags.has('s') {
        (
            "#{window_index}.",
            client.find(call.target(), Level::Window)?.all_panes(),
        )
    } else {
        let place = client.find(call.target(), Level::Window)?;
        place.tab()?;
        ("", place.panes())
    };
    print_each(call, &[start, PANE].concat(), panes)
}

pub fn display_message(client: &mut Client, call: &Call) -> Result<()> {
    let place = client.find(call.target(), Level::Pane)?;
    let format = call
        .argument(0)
        .or(call.flags.value('F'))
        .unwrap_or(MESSAGE);
    let message = variables::expand(&with_time(format), &place)?;
    if call.flags.has('p') {
        print(&message);
        return Ok(());
    }
    client.run_in_session(
        &place,
        Command::Message {
            text: vec![message],
        },
    )
}

/// Fills in `%H` and the like, and leaves any other `%` as it is.
fn with_time(format: &str) -> String {
    if !format.contains('%') {
        return format.to_owned();
    }
    let now = BrokenDownTime::from(&jiff::ZonedDateTime::now());
    let filled = now.to_string_with_config(&Config::new().lenient(true), format);
    filled.unwrap_or_else(|_| format.to_owned())
}

pub fn list_clients(client: &Client, call: &Call) -> Result<()> {
    let sessions: Vec<Place> = match call.target() {
        Some(_) => vec![client.find(call.target(), Level::Session)?],
        None => all_sessions(client)?,
    };
    let format: &str = call
        .flags
        .value('F')
        .unwrap_or("#{client_name}: #{session_name}");
    for place in sessions {
        for number in 0..place.session().outline.windows {
            let look_up = |name: &str| match name {
                "client_name" => Some(format!("{}-{number}", place.session().home.name)),
                "client_session" => variables::look_up("session_name", &place),
                _ => variables::look_up(name, &place),
            };
            print(&format::expand(format, &look_up)?);
        }
    }
    Ok(())
}

pub fn list_commands(call: &Call) -> Result<()> {
    let only = call.argument(0).map(commands::find).transpose()?;
    for command in only.map_or(DECLARATIONS, std::slice::from_ref) {
        let alias: String = command
            .alias()
            .map(|alias| format!(" ({alias})"))
            .unwrap_or_default();
        let flags = commands::synopsis(&[command.flags, command.ignored_flags].concat());
        print(format!("{}{alias} {flags}", command.name).trim_end());
    }
    Ok(())
}
