//! The keys after the prefix, and the commands that they run.

use crate::config::Config;
use crate::keys::{Key, KeyCode};

const BUILT_IN: [(&str, &str); 51] = [
    ("c", "new-tab"),
    ("%", "split right"),
    ("\"", "split down"),
    ("d", "detach"),
    ("a", "agents"),
    ("g", "go-to-hold"),
    ("enter", "send-now"),
    ("backspace", "drop-holds"),
    ("S", "stop"),
    ("P", "private"),
    ("n", "tab next"),
    ("p", "tab previous"),
    ("l", "tab last"),
    ("w", "pick"),
    (",", "rename-tab"),
    ("&", "close-tab"),
    ("o", "focus next"),
    (";", "focus last"),
    ("left", "focus left"),
    ("right", "focus right"),
    ("up", "focus up"),
    ("down", "focus down"),
    ("ctrl-left", "resize left"),
    ("ctrl-right", "resize right"),
    ("ctrl-up", "resize up"),
    ("ctrl-down", "resize down"),
    ("alt-left", "resize left 5"),
    ("alt-right", "resize right 5"),
    ("alt-up", "resize up 5"),
    ("alt-down", "resize down 5"),
    ("q", "numbers"),
    ("z", "zoom"),
    ("{", "swap previous"),
    ("}", "swap next"),
    ("!", "break-pane"),
    ("space", "layout"),
    ("x", "close-pane"),
    ("[", "copy-mode"),
    ("pageup", "copy-mode -u"),
    ("]", "paste"),
    ("y", "copy-output"),
    ("f", "quick-select"),
    (":", "prompt"),
    ("?", "help"),
    ("R", "reload"),
    ("s", "pick"),
    ("b", "sidebar"),
    ("tab", "next-attention"),
    ("(", "workspace previous"),
    (")", "workspace next"),
    ("L", "workspace last"),
];

#[derive(Clone, Debug)]
pub struct Binding {
    pub key: Key,
    pub command: String,
    /// It comes from the config file, so it does not count as the person's typing.
    pub configured: bool,
}

/// The built-in keys with the config file's over them.
pub fn bindings(config: &Config) -> Vec<Binding> {
    let named = BUILT_IN
        .iter()
        .filter_map(|(name, command)| Some((name.parse().ok()?, (*command).to_owned())));
    let digits = ('0'..='9')
        .zip(0..)
        .map(|(digit, tab)| (Key::plain(KeyCode::Char(digit)), format!("tab {tab}")));
    let built_in = named
        .chain(digits)
        .filter(|(key, _)| *key != config.prefix)
        .chain([(config.prefix, "send-prefix".into())]);
    let kept = built_in.filter(|(key, _)| config.keys.iter().all(|(bound, _)| bound != key));
    let configured = config
        .keys
        .iter()
        .filter(|(_, command)| !command.is_empty())
        .cloned();
    let binding = |configured: bool| {
        move |(key, command): (Key, String)| Binding {
            key,
            command,
            configured,
        }
    };
    kept.map(binding(false))
        .chain(configured.map(binding(true)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::command::Command;

    #[test]
    fn every_built_in_key_runs_a_command() {
        let all = bindings(&Config::default());
        assert_eq!(all.len(), BUILT_IN.len() + 11);
        assert!(
            all.iter()
                .all(|binding| Command::read(&binding.command).is_ok())
        );
    }
}
