//! The few of tmux's options that the stand-in sets, shows or passes over.

use super::session::Place;
use super::{Result, quoted};
use crate::protocol::outline::Keep;

const REMAIN_ON_EXIT: &str = "remain-on-exit";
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

/// What is always so in keyward.
const FIXED: [(&str, &str); 7] = [
    ("allow-passthrough", "on"),
    ("default-terminal", crate::term::TERM),
    ("escape-time", "0"),
    ("focus-events", "on"),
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
    let is_so_already = value.is_some() && value_of(name, place).ok().as_deref() == value;
    if is_of_style && !name.starts_with('@') || is_so_already {
        return Ok(Setting::Nothing);
    }
    Err(format!(
        "keyward's stand-in for tmux cannot set the option {}. keyward's own are in its config.toml.",
        quoted(name)
    ))
}

pub fn value_of(name: &str, place: &Place) -> Result<String> {
    let value = match name {
        "base-index" => return Ok(place.session().outline.first_tab_number.to_string()),
        REMAIN_ON_EXIT => {
            let own = place.pane()?.keep;
            KEEPS
                .iter()
                .find(|(_, keep)| *keep == own)
                .map(|(word, _)| *word)
        }
        _ => FIXED
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| *value),
    };
    let unknown = || format!("keyward's stand-in for tmux has no option {}", quoted(name));
    value.map(str::to_owned).ok_or_else(unknown)
}
