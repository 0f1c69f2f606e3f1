//! The few of tmux's options that the stand-in sets, shows or passes over.

use super::session::Place;
use super::{Result, format, quoted};
use crate::protocol::outline::Keep;
use crate::sys;

const REMAIN_ON_EXIT: &str = "remain-on-exit";
const KEEPS: [(&str, Keep); 3] = [
    ("on", Keep::Always),
    ("failed", Keep::Failed),
    ("off", Keep::Never),
];

/// An option that starts or ends in one of these ways says only how things look.
const STYLE_STARTS: [&str; 11] = [
    "status",
    "main-pane-",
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

/// What is always so in keyward.
const FIXED: [(&str, &str); 8] = [
    ("allow-passthrough", "on"),
    ("default-terminal", crate::term::TERM),
    ("escape-time", "0"),
    ("focus-events", "on"),
    ("mode-keys", "vi"),
    ("pane-base-index", "0"),
    ("set-clipboard", "on"),
    ("synchronize-panes", "off"),
];

pub enum Setting {
    /// It is of style, or is so already.
    Nothing,
    RemainOnExit(Keep),
}

/// With no `value` the option is unset.
pub fn setting(name: &str, value: Option<&str>, place: &Place) -> Result<Setting> {
    if name == REMAIN_ON_EXIT {
        let word = value.unwrap_or("off");
        let (_, keep) = KEEPS
            .iter()
            .find(|(known, _)| *known == word)
            .ok_or_else(|| format!("unknown value: {}", quoted(word)))?;
        return Ok(Setting::RemainOnExit(*keep));
    }
    let is_of_style = STYLE_STARTS.iter().any(|start| name.starts_with(start))
        || STYLE_ENDS.iter().any(|end| name.ends_with(end));
    let is_so_already = value.is_some() && value_of(name, place).as_deref() == value;
    if is_of_style && !name.starts_with('@') || is_so_already {
        return Ok(Setting::Nothing);
    }
    Err(format!(
        "keyward's stand-in for tmux cannot set the option {}. keyward's own are in its config.toml.",
        quoted(name)
    ))
}

pub fn value_of(name: &str, place: &Place) -> Option<String> {
    let outline = &place.session().outline;
    let value = match name {
        "base-index" => outline.first_tab_number.to_string(),
        "default-shell" => sys::login_shell(),
        "history-limit" => outline.history_lines.to_string(),
        "mouse" => if outline.mouse { "on" } else { "off" }.to_owned(),
        REMAIN_ON_EXIT => {
            let own = place.pane().ok()?.keep;
            KEEPS.iter().find(|(_, keep)| *keep == own)?.0.to_owned()
        }
        _ => FIXED.iter().find(|(known, _)| *known == name)?.1.to_owned(),
    };
    Some(value)
}

/// In a format, an option that is only ever on or off is 1 or 0.
pub(super) fn as_variable(name: &str, place: &Place) -> Option<String> {
    let value = value_of(name, place)?;
    let is_flag = ["focus-events", "mouse", "synchronize-panes"].contains(&name);
    Some(if is_flag {
        format::flag(value == "on")
    } else {
        value
    })
}
