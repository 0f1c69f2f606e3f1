//! tmux's options: which of them the stand-in takes, and the value that each has at a place.

use std::path::Path;
use std::str::FromStr;

use super::session::Place;
use super::{Result, format, quoted};
use crate::protocol::outline::{Holder, Keep, Setting};
use crate::sys;
use crate::workspace::command::MAX_TAB_NUMBER;

pub const REMAIN_ON_EXIT: &str = "remain-on-exit";
pub const BASE_INDEX: &str = "base-index";
pub const MAX_HISTORY: usize = 10_000_000;
pub const HISTORY_LIMIT: &str = "history-limit";
pub const SYNCHRONIZE_PANES: &str = "synchronize-panes";
const KEEPS: [(&str, Keep); 3] = [
    ("on", Keep::Always),
    ("failed", Keep::Failed),
    ("off", Keep::Never),
];

/// An option that starts or ends in one of these ways says only how things look.
const STYLE_STARTS: [&str; 10] = [
    "status",
    "pane-border-",
    "pane-scrollbars",
    "window-status-",
    "popup-border-",
    "menu-border-",
    "set-titles",
    "visual-",
    "automatic-rename",
    "allow-rename",
];
const STYLE_ENDS: [&str; 4] = ["-style", "-format", "-colour", "-colours"];

/// Who may give an option another value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setter {
    Anyone,
    /// It would change the person's workspace, so only a session's starter may.
    Starter,
    Nobody,
}

struct Known {
    name: &'static str,
    /// `Holder::Session` if not.
    is_windows: bool,
    setter: Setter,
    /// The value that it has until it is set.
    usual: fn(Option<&Place>) -> String,
}

macro_rules! known {
    ($($name:expr, $is_windows:expr, $setter:ident, $usual:expr;)*) => {
        &[$(Known { name: $name, is_windows: $is_windows, setter: Setter::$setter, usual: $usual },)*]
    };
}

const SESSION: bool = false;
const WINDOW: bool = true;
const KNOWN: &[Known] = known! {
    "allow-passthrough", WINDOW, Nobody, |_| "on".into();
    BASE_INDEX, SESSION, Starter, |at| at.map_or(0, |at| at.session().outline.first_tab_number).to_string();
    "default-command", SESSION, Anyone, |_| String::new();
    "default-shell", SESSION, Anyone, |_| sys::login_shell();
    "default-terminal", SESSION, Nobody, |_| crate::term::TERM.into();
    "escape-time", SESSION, Nobody, |_| "0".into();
    "focus-events", SESSION, Nobody, |_| "on".into();
    HISTORY_LIMIT, SESSION, Starter, |at| at.map_or(10_000, |at| at.session().outline.history_lines).to_string();
    "main-pane-height", WINDOW, Anyone, |_| "24".into();
    "main-pane-width", WINDOW, Anyone, |_| "80".into();
    "mode-keys", WINDOW, Nobody, |_| "vi".into();
    "mouse", SESSION, Starter, |at| if at.is_none_or(|at| at.session().outline.mouse) { "on" } else { "off" }.into();
    "pane-base-index", WINDOW, Nobody, |_| "0".into();
    REMAIN_ON_EXIT, WINDOW, Anyone, |at| keep_word(at).into();
    "set-clipboard", SESSION, Nobody, |_| "on".into();
    SYNCHRONIZE_PANES, WINDOW, Starter, |_| "off".into();
};

fn known(name: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.name == name)
}

fn keep_word(place: Option<&Place>) -> &'static str {
    let own: Option<Keep> = place.and_then(|place| Some(place.pane().ok()?.keep));
    KEEPS
        .iter()
        .find(|(_, keep)| Some(*keep) == own)
        .map_or("off", |(word, _)| word)
}

/// With no `word` the option is unset.
pub fn keep_named(word: Option<&str>) -> Result<Keep> {
    let word: &str = word.unwrap_or("off");
    let found = KEEPS.iter().find(|(known, _)| *known == word);
    Ok(found
        .ok_or_else(|| format!("unknown value: {}", quoted(word)))?
        .1)
}

pub fn number<T: FromStr + PartialOrd>(word: &str, most: T) -> Result<T> {
    let number: Option<T> = word.parse().ok().filter(|number| *number <= most);
    number.ok_or_else(|| format!("value is invalid: {}", quoted(word)))
}

/// Whether it is a window's option, whatever the flags say.
pub fn is_windows(name: &str) -> bool {
    known(name).is_some_and(|known| known.is_windows) || name.starts_with("automatic-rename")
}

/// With no `value` the option is unset. With no `place` it is for a session that is yet to start.
pub fn check_setting(name: &str, value: Option<&str>, place: Option<&Place>) -> Result<()> {
    match (name, value) {
        (HISTORY_LIMIT, Some(word)) => _ = number(word, MAX_HISTORY)?,
        (BASE_INDEX, Some(word)) => _ = number(word, MAX_TAB_NUMBER)?,
        (REMAIN_ON_EXIT, word) => _ = keep_named(word)?,
        ("mouse" | SYNCHRONIZE_PANES, Some(word)) if word != "on" && word != "off" => {
            return Err(format!("bad value: {}", quoted(word)));
        }
        ("default-shell", Some(shell)) if !Path::new(shell).is_file() => {
            return Err(format!("not a suitable shell: {}", quoted(shell)));
        }
        _ => {}
    }
    let is_of_style: bool = STYLE_STARTS.iter().any(|start| name.starts_with(start))
        || STYLE_ENDS.iter().any(|end| name.ends_with(end));
    let setter: Setter = match known(name) {
        Some(known) => known.setter,
        None if is_of_style || name.starts_with('@') => Setter::Anyone,
        None => Setter::Nobody,
    };
    let is_so_already: bool =
        known(name).is_some() && (value.is_none() || value_of(name, place).as_deref() == value);
    let whose: &str = match setter {
        _ if is_so_already => return Ok(()),
        Setter::Anyone => return Ok(()),
        Setter::Starter if place.is_none_or(|place| place.session().is_callers()) => return Ok(()),
        Setter::Starter => " in a workspace of the person's",
        Setter::Nobody => "",
    };
    Err(format!(
        "keyward's stand-in for tmux cannot set the option {}{whose}. keyward's own are in its config.toml.",
        quoted(name)
    ))
}

/// What has been set for the pane, else for its tab, its session or all.
pub fn set_value_of<'a>(name: &str, place: &'a Place) -> Option<&'a str> {
    let pane = place.terminal().ok().map(Holder::Pane);
    let tab = place.tab().ok().map(|tab| Holder::Tab(tab.id));
    let mut holders = pane
        .into_iter()
        .chain(tab)
        .chain([Holder::Session, Holder::Global]);
    holders.find_map(|holder| {
        held_by(holder, place)
            .find(|each| each.name == name)?
            .value
            .as_deref()
    })
}

pub fn held_by(holder: Holder, place: &Place) -> impl Iterator<Item = &Setting> {
    place
        .session()
        .outline
        .settings
        .iter()
        .filter(move |each| each.holder == holder)
}

/// With no `place`, it is the value that a new session would have.
pub fn value_of(name: &str, place: Option<&Place>) -> Option<String> {
    // What is in force for a pane is in its outline.
    let set: Option<&str> = place
        .filter(|_| name != REMAIN_ON_EXIT)
        .and_then(|place| set_value_of(name, place));
    set.map(str::to_owned)
        .or_else(|| Some((known(name)?.usual)(place)))
}

/// In a format, an option that is only ever on or off is 1 or 0.
pub(super) fn as_variable(name: &str, place: &Place) -> Option<String> {
    let value = value_of(name, Some(place))?;
    let is_flag = ["focus-events", "mouse", SYNCHRONIZE_PANES].contains(&name);
    Some(if is_flag {
        format::flag(value == "on")
    } else {
        value
    })
}
